"""git's settings that run commands, and its pathspecs."""

from __future__ import annotations

from tool_guard.model import BELOW, UNKNOWN, is_known
from tool_guard.programs.values import fits
from tool_guard.trace import Command

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tool_guard.programs.description import Rule
    from tool_guard.programs.effects import Run

# From git-config(1). A key in neither list is unknown.
_COMMANDS = """core.pager pager.* core.editor sequence.editor core.sshcommand core.askpass core.fsmonitor core.gitproxy
    diff.external diff.*.command diff.*.textconv filter.* merge.*.driver *tool.*.cmd credential*.helper gpg*.program
    interactive.difffilter remote.*.uploadpack remote.*.receivepack uploadpack.packobjectshook""".split()  # noqa: SIM905
_HARMLESS = """color.* advice.* user.* author.* committer.* column.* i18n.* core.quotepath core.abbrev core.autocrlf
    core.eol core.safecrlf core.filemode core.ignorecase core.whitespace core.longpaths diff.noprefix diff.renames
    diff.renamelimit diff.algorithm diff.context diff.mnemonicprefix diff.colormoved log.date log.decorate log.follow
    format.pretty grep.* status.* blame.date init.defaultbranch commit.gpgsign tag.gpgsign push.default pull.rebase
    pull.ff push.autosetupremote rebase.autosquash rebase.autostash merge.conflictstyle merge.ff rerere.enabled
    gc.auto safe.directory protocol.version http.postbuffer versionsort.* tag.sort branch.sort""".split()  # noqa: SIM905


def setting_(run: Run, rule: Rule) -> None:
    """`setting values`, each a `key=value` given with `git -c`."""
    for setting in run.terms(rule):
        key, _, value = setting.partition("=")
        key = key.lower()
        shell = Command(["sh"], run.cwd, run.command.env, UNKNOWN)
        if key.startswith("alias.") and key[6:] in run.invocation.operands[:1]:
            _run_alias(run, value, shell)
        elif any(fits(key, pattern) for pattern in _COMMANDS):
            if value.lower() not in ("", "true", "false", "0", "1"):
                run.trace.code("sh", value.removeprefix("!"), shell)
                if value not in ("cat", "less", ":"):
                    run.trace.add("unknown", f"git with {key} set")
        elif key.startswith("remote.") and (key.endswith(".mirror") or (key.endswith(".push") and value[:1] == "+")):
            run.values["force"] = []
        elif not (is_known(key) and any(fits(key, pattern) for pattern in _HARMLESS)):
            run.trace.add("unknown", f"git with {key[:60]} set")


def _run_alias(run: Run, value: str, shell: Command) -> None:
    arguments = run.command.argv[run.command.argv.index(run.invocation.operands[0]) + 1 :]
    shell.argv = ["sh", *arguments]
    run.trace.code("sh", f'{value[1:] if value[:1] == "!" else "git " + value} "$@"', shell)


def pathspec_(run: Run, rule: Rule) -> None:
    """`pathspec name specs` gives `name` the paths that they stand for. git matches `*` across folders itself."""
    paths = [glob_as_path(spec) for spec in run.terms(rule, 1) if not spec.startswith((":!", ":^", ":(exclude"))]
    if paths:
        run.values[rule.terms[0][0]] = paths


def glob_as_path(spec: str) -> str:
    if spec[:1] == ":":
        spec = spec.partition(")")[2] if spec[:2] == ":(" else spec.lstrip(":/")
    wild = min([at for at in map(spec.find, "*?[") if at >= 0], default=-1)
    if wild < 0 or BELOW in spec:
        return spec or "."
    return f"{spec[:wild].rpartition('/')[0] or '.'}/{BELOW}{spec.rpartition('/')[2]}"
