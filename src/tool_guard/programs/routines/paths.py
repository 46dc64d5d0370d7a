"""Paths that a program works out by itself: those that it prints, and those that it replaces unasked."""

from __future__ import annotations

from posixpath import basename, dirname

from tool_guard.core.disk import absolute, is_within
from tool_guard.core.effects import Kind, Mark, marks_among
from tool_guard.core.project import work_tree
from tool_guard.core.text import BELOW, UNKNOWN, gap_of, is_known, word_set

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from tool_guard.programs.description import Rule
    from tool_guard.programs.run import Action, Run

_OUTPUT = word_set("dist build _build _site target coverage test-results storybook-static")


def _scratch(run: Run, rule: Rule) -> None:
    """`scratch template`: makes a file or folder under a fresh name, and prints it."""
    trace = run.trace
    for template in run.terms(rule)[:1]:
        path = absolute(f"{template}{trace.world.changes}", run.cwd)
        trace.touch(Kind.WRITE, path, run.cwd, (Mark.CREATE, *marks_among(run.marks(rule))))
        if is_known(path):
            trace.world.note_fresh(path)
        # Where it fails it prints nothing, and `$(mktemp bad) rm x` runs rm.
        if "XXX" in template and trace.world.disk.is_folder(dirname(path)):
            run.output = path + "\n"


def _pathname(run: Run, rule: Rule) -> None:
    """`pathname:base paths [suffix]`, `:folder`, `:real`, or `:repository` for the top of the git work tree."""
    suffix = "".join(run.terms(rule, 1))
    lines = [_derive(run, rule.marks[0], path, suffix) for path in run.terms(rule, 0, 1)]
    run.output = "".join([f"{line}\n" for line in lines]) or None


def _derive(run: Run, how: str, path: str, suffix: str) -> str:
    trace = run.trace
    if BELOW in path and how in ("folder", "real"):
        return path.partition(BELOW)[0] + BELOW + "*" if how == "folder" else absolute(path, run.cwd)
    if not is_known(path):
        return gap_of(path)
    if how == "base":
        name = basename(path.rstrip("/")) or path[:1]
        return name if name == suffix else name.removesuffix(suffix)
    if how == "folder":
        return dirname(path.rstrip("/") or path[:1]) or "."
    place = absolute(path, run.cwd)
    if trace.remote or not is_known(place) or not trace.world.disk.is_folder(dirname(place)):
        return UNKNOWN
    place = trace.world.resolve(place)
    return (work_tree(trace.world.disk, place) or UNKNOWN) if how == "repository" else place


def _clear(run: Run, rule: Rule) -> None:
    """`clear folders`: a tool empties its output folder, which counts where that may hold something else."""
    world = run.trace.world
    for folder in filter(None, run.terms(rule)):
        real, root = world.resolve(absolute(folder, run.cwd)), world.disk.root
        if is_within(real, root):
            is_for_output = not _OUTPUT.isdisjoint(real[len(root) :].split("/"))
        else:
            is_for_output = real.startswith(("/tmp/", "/private/tmp/")) and not is_within(root, real)
        if not is_for_output and (world.exists(real) or not is_known(real)):
            run.trace.touch(Kind.DELETE, folder, run.cwd, (Mark.RECURSIVE,), None, "name a new folder for the output")


def _pieces(run: Run, rule: Rule) -> None:
    """`pieces prefix ending`: writes any file that is there and has only a counter between the two."""
    world, ending = run.trace.world, "".join(run.terms(rule, 1)[-1:])
    for prefix in run.terms(rule, 0, 1)[-1:]:
        folder, _, start = absolute(prefix, run.cwd).rpartition("/")
        for name in sorted(world.names_in(world.resolve(folder or "/"))) if is_known(folder) else ():
            counter, path = name[len(start) :].removesuffix(ending), f"{folder}/{name}"
            if counter.isalnum() and name == start + counter + ending and not world.is_folder(path):
                run.trace.touch(Kind.WRITE, path, "/")


ACTIONS: Mapping[str, Action] = {"scratch": _scratch, "pathname": _pathname, "clear": _clear, "pieces": _pieces}
