"""grep, ripgrep and their kin: which files they open, and which lines they print."""

from __future__ import annotations

from tool_guard.core.effects import Kind, Mark
from tool_guard.core.search import MOST_GLOBS, TRACKED, Exclusion, Search
from tool_guard.core.text import is_known
from tool_guard.core.trace import STANDARD_INPUT

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from tool_guard.programs.description import Rule
    from tool_guard.programs.run import Action, Run


def _search(run: Run, rule: Rule) -> None:
    """`search patterns paths`, shaped by the options that docs/programs.md names."""
    values = run.values
    patterns, paths, marks = run.terms(rule, 0, 1), run.terms(rule, 1), run.marks(rule)
    shows_any = not patterns or "any_line" in values or not all(map(is_known, patterns))
    search = Search(
        None if shows_any else patterns,
        "fixed" if "fixed" in marks else "perl" if "perl" in marks else "extended" if "extended" in marks else "basic",
        "ignore_case" in values,
        skips_hidden="visible" in marks and "hidden" not in values,
        skips_ignored="all" if "visible" in marks and "ignored" not in values else "",
        git_lists=(TRACKED,) if "tracked" in marks else (),
    )
    if "visible" in marks:
        is_anchored = is_known(run.cwd) and not any(".." in path for path in paths)
        globs = [*values.get("include", ()), *values.get("include_last", ())]
        search.with_globs(globs, run.trace.world.resolve(run.cwd) if globs and is_anchored else "")
    elif not values.keys().isdisjoint(("include", "exclude", "exclude_folders")):
        _narrow_as_grep(search, run)
    kind = run.input_kind = Kind.USE if "names_only" in values else Kind.READ
    if len(run.stdin) > 1 and "around" not in values:
        run.filter_input(search.may_match)
    kept = [Mark.SEARCH]
    if "recursive" in marks:
        kept += [Mark.RECURSIVE, Mark.FOLLOW] if "follow" in values else [Mark.RECURSIVE]
    for path in paths:
        if path and path not in STANDARD_INPUT:
            run.take_in(path, kind)
            run.trace.touch(kind, path, run.cwd, kept, search)


def _narrow_as_grep(search: Search, run: Run) -> None:
    """The last option that fits a file decides. Where none fits, the file is taken unless the first one includes."""
    filters = [(name, glob or "") for name, _, glob in run.invocation.given_as("include", "exclude", "exclude_from")]
    later = [glob for name, glob in filters if name == "include"]
    search.include = () if filters and filters[0][0] != "include" else run.values.get("include", ())
    exclude = [Exclusion(glob.rstrip("/"), False, True) for glob in run.values.get("exclude_folders", ())]
    for name, glob in filters[:MOST_GLOBS]:
        if name == "include":
            later = later[1:]
        elif name == "exclude":
            exclude.append(Exclusion(glob, True, False, later))
    search.exclude = exclude


ACTIONS: Mapping[str, Action] = {"search": _search}
