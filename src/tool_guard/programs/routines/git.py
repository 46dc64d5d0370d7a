"""What git.txt cannot say as data: settings that run commands, pathspecs, and steps that keep or lose work."""

from __future__ import annotations

from tool_guard.core.disk import absolute
from tool_guard.core.effects import GitStep, Kind, Mark, Step
from tool_guard.core.globs import fits_stars
from tool_guard.core.search import TRACKED, Search
from tool_guard.core.text import BELOW, UNKNOWN, Origin, first_of, gap_from, is_known, without_origins, word_set
from tool_guard.core.trace import Command

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from tool_guard.programs.description import Rule
    from tool_guard.programs.run import Action, Run

_SUBMODULE_PATHS = ("config", "-z", "--no-includes", "--file=.gitmodules", "--get-regexp", r"^submodule\..*\.path$")
# From git-config(1). A key in neither list is unknown.
_COMMANDS = word_set("""
    core.pager pager.* core.editor sequence.editor core.sshcommand core.askpass core.fsmonitor core.gitproxy
    diff.external diff.*.command diff.*.textconv filter.* merge.*.driver *tool.*.cmd credential*.helper gpg*.program
    interactive.difffilter remote.*.uploadpack remote.*.receivepack uploadpack.packobjectshook
""")
_HARMLESS = word_set("""
    color.* advice.* user.* author.* committer.* column.* i18n.* core.quotepath core.abbrev core.autocrlf
    core.eol core.safecrlf core.filemode core.ignorecase core.whitespace core.longpaths diff.noprefix diff.renames
    diff.renamelimit diff.algorithm diff.context diff.mnemonicprefix diff.colormoved log.date log.decorate log.follow
    format.pretty grep.* status.* blame.date init.defaultbranch commit.gpgsign tag.gpgsign push.default pull.rebase
    pull.ff push.autosetupremote rebase.autosquash rebase.autostash merge.conflictstyle merge.ff rerere.enabled
    gc.auto safe.directory protocol.version http.postbuffer versionsort.* tag.sort branch.sort
""")
STEP_FLAGS = ("all", "untracked", "ignored", "partial", "hard", "new", "kept", "amend", "over", "holds")
_ELSEWHERE = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_NAMESPACE")
_PICKING = frozenset(["-z", "-l", "-i", "-w", "-I", "-E", "-F", "-P"])
_ONLY_NAMES = ("--name-only", "-z", "--no-renames", "--no-ext-diff", "--no-textconv")
# A subcommand that shows a patch -> the one that names the files in it.
_NAMING = {
    "diff": ("diff", "--ignore-submodules=dirty"),
    "status": ("diff", "--ignore-submodules=dirty", "HEAD"),
    "log": ("log", "--format=", "--root", "--cc"),
    "show": ("show", "--format=", "--root"),
    "stash show": ("show", "--format=", "-m"),
}


def works_here(env: Mapping[str, str]) -> bool:
    """Whether no variable sends git to another repository or index."""
    return env.keys().isdisjoint(_ELSEWHERE)


def _setting(run: Run, rule: Rule) -> None:
    """`setting values`, each a `key=value` given with `git -c`."""
    for setting in run.terms(rule):
        key, _, value = setting.partition("=")
        key = key.lower()
        shell = Command(["sh"], run.cwd, run.command.env, UNKNOWN)
        if key.startswith("alias.") and key[6:] in run.invocation.operands[:1]:
            _run_alias(run, value, shell)
        elif any(fits_stars(pattern, key) for pattern in _COMMANDS):
            if value.lower() not in ("", "true", "false", "0", "1"):
                run.trace.code("sh", value.removeprefix("!"), shell)
                if value not in ("cat", "less", ":"):
                    run.trace.add(Kind.UNKNOWN, f"git with {key} set")
        elif key.startswith("remote.") and (key.endswith(".mirror") or (key.endswith(".push") and value[:1] == "+")):
            run.values["force"] = []
        elif not (is_known(key) and any(fits_stars(pattern, key) for pattern in _HARMLESS)):
            run.trace.add(Kind.UNKNOWN, f"git with {key[:60]} set")


def _run_alias(run: Run, value: str, shell: Command) -> None:
    arguments = run.command.argv[run.command.argv.index(run.invocation.operands[0]) + 1 :]
    shell.argv = ["sh", *arguments]
    run.trace.code("sh", f'{value[1:] if value[:1] == "!" else "git " + value} "$@"', shell)


def _pathspec(run: Run, rule: Rule) -> None:
    """`pathspec name specs` gives `name` the paths that they stand for. git matches `*` across folders itself."""
    paths = [glob_as_path(spec) for spec in run.terms(rule, 1) if not spec.startswith((":!", ":^", ":(exclude"))]
    if paths:
        run.values[rule.terms[0][0]] = paths


def _changes(run: Run, rule: Rule) -> None:
    """`changes paths`: shows a patch. git can name its files, given the `revisions` and the options named `picks`."""
    values, paths = run.values, run.terms(rule)
    command, revisions = " ".join(run.invocation.words), values.get("revisions", [])
    picks = [_as_argument(spelling, value) for _, spelling, value in run.invocation.given_as("picks")]
    is_foreseen = "reshuffled" not in values and all(map(is_known, run.command.argv))
    # An earlier part of the call may move a revision, and `:/text` or `@{12:00}` is no path in one.
    is_foreseen &= not any(each[:2] == ":/" or ("{" in each and ":" in each) for each in revisions)
    revisions = [each for each in revisions if ":" not in each and each not in paths]
    is_foreseen &= not (set(revisions) - {"HEAD"} and run.trace.count((Kind.REPO, Kind.FETCH)))
    lists = [TRACKED]
    if command in _NAMING and is_foreseen:
        if command == "stash show":
            revisions = [f"stash@{{{each}}}" if each.isdecimal() else each for each in revisions] or ["stash"]
        lists = [(*_NAMING[command], *_ONLY_NAMES, *picks, *revisions, "--", *paths)]
    elif all(map(is_known, paths)):
        lists = [(*TRACKED, "--", *(paths or [":/"]))]
    if run.trace.count((Kind.REPO,)):  # as after `git add`, which has not happened yet
        lists += [("diff", *_ONLY_NAMES, "HEAD"), (*TRACKED, "--others", "--exclude-standard", "--", ":/")]
    run.trace.touch(Kind.READ, ".", run.cwd, (Mark.HISTORY, Mark.RECURSIVE), Search(git_lists=tuple(lists)))


def _step(run: Run, rule: Rule) -> None:
    """`step:NAME,flags revisions paths` holds for the `repo` and `destroy` rules after it."""
    (name, *flags), folder = run.marks(rule), without_origins(run.cwd)
    revisions, paths = [*map(without_origins, run.terms(rule, 0, 1))], [*map(without_origins, run.terms(rule, 1))]
    if name == Step.SWITCH:  # the second term is where a new branch starts
        revisions, paths = revisions + paths, []
    if not works_here(run.command.env) or "tree" in run.values:
        folder = UNKNOWN
    run.step = lambda phrase: GitStep(without_origins(phrase), Step(name), flags, folder, revisions, paths)


def _listed(run: Run, rule: Rule) -> None:
    """`listed specs`: later paths stand only for the files that git lists there, tracked ones or the `others`."""
    marks, specs = run.marks(rule), run.terms(rule)
    options = ["--others"] if "others" in marks else []
    if "only_ignored" in marks:
        options += ["--ignored", "--exclude-standard"]
    elif options and "ignored" not in marks:
        options += ["--exclude-standard"]
    options += [f"--exclude={pattern}" for pattern in run.values.get("excluded", ())]
    if all(map(is_known, (*specs, *options))) and works_here(run.command.env):
        folder = run.trace.world.resolve(run.cwd) if is_known(run.cwd) else ""
        run.search = Search(git_lists=(("-C", folder, *TRACKED, *options, "--", *specs),)) if folder else None


def _files(run: Run, rule: Rule) -> None:
    """`files patterns specs`: prints the names of files, which git is asked for if `xargs` goes on to use them."""
    invocation, patterns = run.invocation, [f"-e{pattern}" for pattern in run.terms(rule, 0, 1)]
    options = [spelling for spelling, _ in invocation.given if spelling not in ("-e", "-C")]
    words = [run.cwd, *invocation.words, "-z", *options, *patterns, "--", *run.terms(rule, 1)]
    if all(map(is_known, words)) and _PICKING.issuperset(options) and works_here(run.command.env):
        run.output = gap_from(Origin.GIT_FILES, "\0".join(words))


def _current(run: Run, rule: Rule) -> None:
    """`current`: prints the branch, unless the call may have left it. git is asked if a substitution uses it."""
    trace = run.trace
    trace.budget.spend(len(trace.effects) // 8)
    steps = [effect.on for effect in trace.effects if effect.kind in (Kind.REPO, Kind.DESTROY, Kind.UNKNOWN)]
    is_kept = all(isinstance(each, GitStep) and each.step in (Step.STAGE, Step.COMMIT) for each in steps)
    if is_kept and is_known(run.cwd) and not trace.remote and works_here(run.command.env):
        run.output = gap_from(Origin.BRANCH, run.cwd)


def _submodules(run: Run, rule: Rule) -> None:
    """`submodules`: later `code` rules take place in each that is checked out, at any depth."""
    world = run.trace.world
    outer = world.repository(world.resolve(run.cwd)) if is_known(run.cwd) else None
    is_sure = outer is not None and works_here(run.command.env)
    tops = [outer.top] if outer and is_sure else []
    for top in tops:
        repository = world.repository(top) if world.disk.exists(f"{top}/.gitmodules") else None
        entries = repository.ask(*_SUBMODULE_PATHS) if repository else []
        is_sure &= entries is not None
        paths = [world.resolve(absolute(entry.partition("\n")[2], top)) for entry in entries or ()]
        run.trace.budget.spend(len(paths) * len(tops))
        tops += [path for path in dict.fromkeys(paths) if path not in tops and world.disk.exists(f"{path}/.git")]
    # Where there is none yet, the call may clone one.
    run.values["members"] = (tops[1:] or [f"{run.cwd}/submodule"]) if is_sure else [UNKNOWN]


def _as_argument(option: str, value: str | None) -> str:
    return f"-{value}" if option == "-NUM" else option if value is None else option + "=" * (option[1] == "-") + value


def glob_as_path(spec: str) -> str:
    if spec[:1] == ":":
        spec = spec.partition(")")[2] if spec[:2] == ":(" else spec.lstrip(":/")
    wild = first_of(spec, "*?[")
    if wild == len(spec) or BELOW in spec:
        return spec or "."
    return f"{spec[:wild].rpartition('/')[0] or '.'}/{BELOW}{spec.rpartition('/')[2]}"


ACTIONS: Mapping[str, Action] = {
    "setting": _setting,
    "pathspec": _pathspec,
    "changes": _changes,
    "step": _step,
    "listed": _listed,
    "files": _files,
    "current": _current,
    "submodules": _submodules,
}
