"""Programs that print a path which the rest of the call goes on to use."""

from __future__ import annotations

from os.path import basename, dirname

from tool_guard.model import BELOW, UNKNOWN, is_known

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tool_guard.programs.description import Rule
    from tool_guard.programs.effects import Run


def scratch_(run: Run, rule: Rule) -> None:
    """`scratch template`: makes a file or folder under a fresh name, and prints it."""
    trace = run.trace
    for template in run.terms(rule)[:1]:
        path = trace.absolute(f"{template}{len(trace.effects)}", run.cwd)
        trace.touch("write", path, run.cwd, ("create", *run.marks(rule)))
        if is_known(path):
            trace.note_scratch(path)
        # Where it fails it prints nothing, and `$(mktemp bad) rm x` runs rm.
        if "XXX" in template and trace.files.is_folder(dirname(path)):
            run.output = path + "\n"


def pathname_(run: Run, rule: Rule) -> None:
    """`pathname:base paths [suffix]`, `:folder`, `:real`, or `:repository` for the top of the git work tree."""
    suffix = "".join(run.terms(rule, 1))
    lines = [_derive(run, rule.marks[0], path, suffix) for path in run.terms(rule, 0, 1)]
    run.output = "".join([f"{line}\n" for line in lines]) or None


def _derive(run: Run, how: str, path: str, suffix: str) -> str:
    trace = run.trace
    if BELOW in path and how in ("folder", "real"):
        return path.partition(BELOW)[0] + BELOW + "*" if how == "folder" else trace.absolute(path, run.cwd)
    if not is_known(path):
        return UNKNOWN
    if how == "base":
        name = basename(path.rstrip("/")) or "/"
        return name if name == suffix else name.removesuffix(suffix)
    if how == "folder":
        return dirname(path.rstrip("/") or "/") or "."
    place = trace.absolute(path, run.cwd)
    if trace.remote or not is_known(place) or not trace.files.is_folder(dirname(place)):
        return UNKNOWN
    place = trace.resolve(place)
    while how == "repository" and not trace.files.exists(f"{place}/.git"):
        place = place.rpartition("/")[0]
        if not place:
            return UNKNOWN
    return place
