"""Actions that run the scripts of package.json, in one package or across a workspace.

A script may start a package manager, which comes back here. All of that is one `_Job`, in which each script is
followed once. The scripts that a command picks count as started before the first is read, so that members which
call each other stay side by side, and do not nest.
"""

from __future__ import annotations

from tool_guard.core.disk import absolute
from tool_guard.core.effects import Kind
from tool_guard.core.globs import fits_stars
from tool_guard.core.text import FETCHED, UNKNOWN, is_known, without_origins
from tool_guard.core.trace import IN_PROJECT_CODE, Command
from tool_guard.programs.manifests import read, strings, table
from tool_guard.programs.routines.starting import run_file
from tool_guard.programs.workspaces import Packages

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

    from tool_guard.programs.description import Rule
    from tool_guard.programs.run import Action, Run

MOST_SCRIPTS = 1500
DEEPEST = 10
# Where Turborepo and Nx say which tasks a task brings with it.
_TASK_FILES = {
    "turbo.json": ("tasks", "pipeline"),
    "turbo.jsonc": ("tasks",),
    "nx.json": ("targetDefaults",),
    "project.json": ("targets",),
}


class _Job:
    """What one command in the call sets going. It is not kept for the next, since files may change in between.

    `with job:` goes one script deeper.
    """

    def __init__(self, run: Run) -> None:
        self.owner = run
        self.packages = Packages(run.trace)
        self.started: set[object] = set()
        self.depth = 0

    def __enter__(self) -> None:
        self.depth += 1

    def __exit__(self, *_: object) -> None:
        self.depth -= 1

    @staticmethod
    def of(run: Run) -> _Job:
        job = run.trace.package_job
        if not isinstance(job, _Job) or not (job.depth or job.owner is run):
            job = run.trace.package_job = _Job(run)
        return job

    def start(self, run: Run, wanted: Iterable[tuple[str, str]], arguments: Sequence[str]) -> bool:
        """Follow the scripts, each given as a folder and a name or pattern. True if any is declared."""
        # As sets, so that a script which passes its arguments on to itself comes to an end.
        given = frozenset(arguments), frozenset(run.command.env.items())
        is_declared, new = False, []
        for folder, pattern in wanted:
            scripts = table(self.packages.manifest(folder), "scripts")
            for name in _names(pattern, scripts):
                is_declared |= name in scripts
                runs_any = name in scripts or f"pre{name}" in scripts or f"post{name}" in scripts
                if runs_any and (folder, name, given) not in self.started:
                    self.started.add((folder, name, given))
                    new.append((f"{folder}/package.json", name))
        if new and (self.depth >= DEEPEST or len(self.started) > MOST_SCRIPTS):
            run.trace.add(Kind.UNREAD, f"more than {MOST_SCRIPTS:,} package scripts, or a chain of more than {DEEPEST}")
            return is_declared
        with self:
            for path, name in new:
                command = Command([path, name, *arguments], run.cwd, run.command.env, run.command.stdin)
                run_file("package", path, command, run.trace)
        return is_declared


def _names(pattern: str, scripts: Collection[str]) -> list[str]:
    """The scripts that `build`, `build:*`, pnpm's `/^build:/` or a name with a gap may mean."""
    if pattern in scripts:
        return [pattern]
    if len(pattern) > 2 and pattern[0] == pattern[-1] == "/":
        pattern = f"*{pattern[1:-1]}*".replace("*^", "").replace("$*", "").replace(".*", "*").replace(".+", "*")
        pattern = pattern if all(letter.isalnum() or letter in "*:-_" for letter in pattern) else "*"
    elif not pattern.isascii():
        pattern = without_origins(pattern).replace(UNKNOWN, "*").replace(FETCHED, "*")
    return [name for name in scripts if fits_stars(pattern, name)] if "*" in pattern else [pattern]


def _pick_members(run: Run, rule: Rule) -> None:
    """`members filters`: later `scripts`, `exec` and `code` rules take place in each package that the filters pick."""
    marks, filters = run.marks(rule), run.terms(rule)
    workspace = _Job.of(run).packages.workspace(run.cwd, "pnpm" in marks)
    run.trace.budget.spend(len(filters) * len(workspace.names) // 64)
    folders = workspace.picked(filters, run.trace.world.resolve(run.cwd)) if filters or "root" not in marks else []
    if "root" in marks or "with_root" in marks or not folders:
        folders = list(dict.fromkeys([workspace.root, *folders]))
    run.values["members"] = folders


def _run_scripts(run: Run, rule: Rule) -> None:
    """`scripts names arguments`. It raises `undeclared` when no package has such a script."""
    names, arguments = run.terms(rule, 0, 1), run.terms(rule, 1)
    if run.invocation.doubtful_start and names[:1] == run.values.get("first"):
        names = names + arguments[:1]  # the first word may be the value of an option that is not described
    job = _Job.of(run)
    folders = run.values.get("members") or [job.packages.nearest(run.cwd)]
    _doubt_gaps(run, names)
    if job.start(run, [(folder, name) for folder in folders for name in names], arguments):
        run.values.pop("undeclared", None)
    else:
        run.values["undeclared"] = []
        run.trace.touch(Kind.USE, "package.json", folders[0])
        run.trace.add(Kind.RUN, " ".join(["the package script", *names[:1]]))


def _doubt_gaps(run: Run, names: Sequence[str]) -> None:
    if not all(map(is_known, names)):
        run.trace.add(Kind.UNKNOWN, "a package script whose name cannot be worked out")


def _run_tasks(run: Run, rule: Rule) -> None:
    """`tasks names arguments`: as `scripts`, after the tasks that those depend on, which count in every member."""
    words = [word for listed in run.terms(rule, 0, 1) for word in listed.split(",")]
    is_qualified = "qualified" in rule.marks
    names = {name for word in words for name in _task_names(word, is_qualified)}
    _doubt_gaps(run, words)
    job = _Job.of(run)
    workspace = job.packages.workspace(run.cwd, False)
    needs: dict[str, set[str]] = {}
    for folder in workspace.names:
        for task, settings in _task_settings(folder, job.packages):
            needs.setdefault(task.rpartition("#")[2], set()).update(_prerequisites(settings, is_qualified))
            if task[:3] == "//#":
                needs.setdefault(task, set())
    needed: set[str] = set()
    pending = list(names)
    while pending:
        new = needs.get(pending.pop(), set()) - needed
        needed |= new
        pending += new
    root = workspace.root
    is_root_a_project = not workspace.members or "nx" in job.packages.manifest(root)
    in_root = [name for name in names | needed if is_root_a_project or f"//#{name}" in needs]
    picked = [folder for folder in run.values.get("members", workspace.members) if folder != root]
    job.start(run, [(folder, name) for folder in workspace.members for name in sorted(needed)], ())
    wanted = [(folder, name) for folder in picked for name in sorted(names)]
    job.start(run, [(root, name) for name in sorted(in_root)] + wanted, run.terms(rule, 1))
    for folder in [root, *workspace.members] if is_qualified else ():
        own = needed | (names if folder in (root, *picked) else set())
        for task, settings in _task_settings(folder, job.packages):
            if task in own and (folder, task) not in job.started:
                _run_target(run, job, settings, root, folder, task)


def _run_target(run: Run, job: _Job, settings: object, root: str, folder: str, task: str) -> None:
    """The commands of a target of Nx, which start at the workspace's root."""
    options = table(settings, "options") | (settings if isinstance(settings, dict) else {})
    listed = options.get("commands")
    lines = [options.get("command"), *(listed if isinstance(listed, list) else ())]
    for line in strings([each.get("command") if isinstance(each, dict) else each for each in lines]):
        line, cwd = (
            text.replace("{projectRoot}", "." + folder[len(root) :]).replace("{workspaceRoot}", ".")
            for text in (line, str(options.get("cwd", ".")))
        )
        job.started.add((folder, task))
        with job, run.trace.setting(excused=IN_PROJECT_CODE):
            run.trace.code("sh", line, Command(["sh"], absolute(cwd, root), run.command.env))


def _task_names(word: str, is_qualified: bool) -> list[str]:
    """`web#build` is `build`. In Nx's `web:db:reset:ci`, any start of what follows the project may be the task."""
    parts = word.split(":")[:8]
    after_project = [":".join(parts[1:end]) for end in range(2, len(parts) + 1)] if is_qualified else []
    return [word.rpartition("#")[2], *after_project]


def _task_settings(folder: str, packages: Packages) -> Iterator[tuple[str, object]]:
    yield from table(packages.manifest(folder), "nx.targets").items()
    for name, keys in _TASK_FILES.items():
        content = read(f"{folder}/{name}", packages.trace)
        for key in keys:
            yield from table(content, key).items()


def _prerequisites(settings: object, is_qualified: bool) -> Iterator[str]:
    for key in ("dependsOn", "with"):
        listed = settings.get(key) if isinstance(settings, dict) else None
        for item in listed if isinstance(listed, list) else ():
            for word in strings(item.get("target") if isinstance(item, dict) else item):
                yield from _task_names(word.removeprefix("^"), is_qualified)


ACTIONS: Mapping[str, Action] = {"members": _pick_members, "scripts": _run_scripts, "tasks": _run_tasks}
