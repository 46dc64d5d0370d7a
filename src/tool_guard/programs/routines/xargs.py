"""Programs that build commands from their input."""

from __future__ import annotations

from itertools import islice, product

from tool_guard.core.disk import absolute
from tool_guard.core.effects import Kind
from tool_guard.core.text import (
    BELOW,
    FETCHED,
    UNKNOWN,
    Origin,
    Several,
    gap_from,
    gap_of,
    is_known,
    is_several,
    origins_in,
    without_origins,
)
from tool_guard.core.trace import Command
from tool_guard.shell.syntax.escapes import decode, quote

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from tool_guard.programs.description import Rule
    from tool_guard.programs.run import Action, Run

_MOST_ITEMS = 200
_MOST_TEXT = 64 * 1024
_DERIVED_ITEM = r"(?<!\$)\{(?!\})-?\d*(?:\.|/|//|/\.)?\}"  # `{.}`, `{//}`, `{2}`: a part of an item, or one of several


def _xargs(run: Run, rule: Rule) -> None:
    """`xargs command`, with the options `replace`, `insert`, `delimiter`, `null`, `file` and `each`."""
    values = run.values
    argv = run.terms(rule) or ["echo"]
    placeholder = (values["replace"] or ["{}"])[-1] if "replace" in values else None
    commands: list[list[str]] = []
    items: list[str] = []
    if placeholder:
        items = [item for line in _lines(run, is_split=False) for item in line]
        commands = [[_substitute(word, placeholder, item) for word in argv] for item in items]
    if not placeholder or _may_append(run):
        lines = _lines(run, is_split=True)
        items = [item for line in lines for item in line]
        at = argv.index(mark) if (mark := "".join(values.get("insert", ())[-1:])) and mark in argv else len(argv)
        batches = [items]
        if "each" in values:
            counts_items = any(spelling == "-n" for spelling, _ in run.invocation.given)
            smaller = _batches([[item] for item in items] if counts_items else lines, (values["each"] or ["1"])[-1])
            batches += [batch for batch in smaller if batch != items]
        commands += [[*argv[:at], *map(_in_any_number, batch), *argv[at + 1 :]] for batch in batches]
    with run.trace.setting(repeating=run.trace.repeating or any(map(is_several, items)), is_filled_in=True):
        for words in commands:
            run.fetched |= FETCHED in run.trace.run(Command(words, run.cwd, run.command.env))
    if argv[0] != "echo":
        run.input_kind = Kind.USE


def _may_append(run: Run) -> bool:
    """GNU's xargs forgets `-I` at a later `-L` or `-n`, other than `-n 1`. BSD's does not."""
    given = [each for each in run.invocation.given if each[0] in ("-I", "-i", "-n", "-L", "-l") and each != ("-n", "1")]
    return given[-1][0] not in ("-I", "-i")


def _parallel(run: Run, rule: Rule) -> None:
    """`parallel words`: a shell command, then each `:::` and its items, unless they come from the input."""
    import re

    sources: list[list[str]] = [[]]
    for word in run.terms(rule):
        if word.startswith(":::"):
            sources.append([UNKNOWN] if word.startswith("::::") else [])  # four colons name files of items
        else:
            sources[-1].append(word)
    template = " ".join(sources.pop(0))
    if "{=" in template:
        run.trace.add(Kind.OPAQUE, "Perl code inside a parallel command")
    template, derived = re.subn(_DERIVED_ITEM, '"$1"', template)
    if template and not derived and "{}" not in template:
        template += " {}"
    for job in _jobs(run, [source for source in sources if source]):
        items = [quote(item) if is_known(item) else f'"${{{at}}}"' for at, item in enumerate(job, 2)]
        text = template.replace("{}", " ".join(items)) if template else " ".join(job)
        with run.trace.setting(is_filled_in=True):
            run.trace.code("sh", text, Command(["sh", UNKNOWN, *job], run.cwd, run.command.env))


def _jobs(run: Run, sources: list[list[str]]) -> list[list[str]]:
    """A job takes an item from each source, and with `-n`, `-m` or `-X` those of several jobs."""
    jobs = [list(job) for job in islice(product(*sources), _MOST_ITEMS + 1)] if sources else _lines(run, False)
    if sources and len(jobs) > _MOST_ITEMS:
        return [[UNKNOWN] * len(sources)]
    given = dict(run.invocation.given)
    if "-m" in given or "-X" in given:
        return [*jobs, [item for job in jobs for item in job]]
    return _batches(jobs, given.get("-n") or "1")


def _batches(lines: list[list[str]], count: str) -> list[list[str]]:
    """The items of so many lines at a time."""
    size = int(count) if count.isdecimal() and len(count) < 10 else 0
    if not size:
        return [*lines, [Several(UNKNOWN)]]
    return [[item for line in lines[at : at + size] for item in line] for at in range(0, len(lines), size)]


def _in_any_number(item: str) -> str:
    return Several(item) if BELOW in item else item


def _substitute(word: str, placeholder: str, item: str) -> str:
    return item if word == placeholder else word.replace(placeholder, item)


def _from_git(text: str, run: Run) -> str:
    """The names that `git ls-files` or `git grep -l` printed, unless the call may have changed them."""
    world, query = run.trace.world, dict(origins_in(text)).get(Origin.GIT_FILES)
    if not query or without_origins(text) != UNKNOWN or world.changes or run.trace.count((Kind.REPO,)):
        return text
    folder, *arguments = query.split("\0")
    repository = world.repository(world.resolve(folder))
    names = repository.ask(*arguments, folder=folder) if repository else None
    return text if names is None else ("\0" if arguments.count("-z") > 1 else "\n").join(names)


def _lines(run: Run, is_split: bool) -> list[list[str]]:
    """The items on each line of the input. There is one to a line unless blanks split it."""
    values, trace = run.values, run.trace
    source = run.command.stdin
    if values.get("file"):
        source = gap_from(Origin.CONTENT, absolute(values["file"][-1], run.cwd))
    text = UNKNOWN if source is None else _from_git(trace.world.text(source), run)
    delimiter = "\0" if "null" in values else decode((values.get("delimiter") or ["\n"])[-1], "format")[0]
    if len(text) > _MOST_TEXT or UNKNOWN in text or FETCHED in text or len(delimiter) != 1 or not is_known(delimiter):
        return [[Several(gap_of(text))]]
    if BELOW in text or "null" in values or "delimiter" in values:
        lines = [[item] for item in text.split("\n" if BELOW in text else delimiter) if item]
    else:
        text = text.replace(" \n", " ").replace("\t\n", " ") if is_split else text  # a blank continues the line
        lines = [items for line in text.split("\n") if (items := _unquoted(line, is_split))]
    items = [item for line in lines for item in line]
    return [[item] for item in (Several(UNKNOWN), *items[:_MOST_ITEMS])] if len(items) > _MOST_ITEMS else lines


def _unquoted(line: str, is_split: bool) -> list[str]:
    import shlex

    words = shlex.shlex(line.lstrip(" \t"), posix=True)
    words.whitespace, words.whitespace_split, words.commenters = " \t" if is_split else "", True, ""
    try:
        return [word for word in words if word]
    except ValueError:
        return [Several(UNKNOWN)]


ACTIONS: Mapping[str, Action] = {"xargs": _xargs, "parallel": _parallel}
