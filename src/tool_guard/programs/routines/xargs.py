"""Programs that build commands from their input."""

from __future__ import annotations

from tool_guard.model import BELOW, FETCHED, UNKNOWN, is_known
from tool_guard.trace import Command, Matched, Several, content_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tool_guard.programs.description import Rule
    from tool_guard.programs.effects import Run

_MOST_ITEMS = 200
_MOST_TEXT = 64 * 1024


def xargs_(run: Run, rule: Rule) -> None:
    """`xargs command`, with the options `replace`, `delimiter`, `null`, `file` and `each`."""
    values = run.values
    argv = run.terms(rule) or ["echo"]
    placeholder = (values["replace"] or ["{}"])[-1] if "replace" in values else None
    items = _items(run, by_line=placeholder is not None)
    if placeholder:
        commands = [[_substitute(word, placeholder, item) for word in argv] for item in items]
    else:
        commands = [[*argv, *map(_in_any_number, items)]]
        if "each" in values and len(items) > 1:
            commands += [[*argv, item] for item in items]
    for words in commands:
        run.fetched |= FETCHED in run.trace.run(Command(words, run.cwd, run.command.env))
    if argv[0] != "echo":
        run.input_kind = "use"


def parallel_(run: Run, rule: Rule) -> None:
    """`parallel words`: a shell command, then `:::` and its items unless they come from the input."""
    import shlex

    words = run.terms(rule)
    cut = next((at for at, word in enumerate(words) if word.startswith(":::")), len(words))
    given = [word for word in words[cut:] if not word.startswith(":::")]
    items = [UNKNOWN] if "::::" in words or len(given) > _MOST_ITEMS else given or _items(run, by_line=True)
    template = " ".join(words[:cut])
    if "{=" in template:
        run.trace.add("opaque", "Perl code inside a parallel command")
    for item in items:
        text = item
        if template:
            quoted = '"$1"' if not is_known(item) else shlex.quote(item)
            text = template.replace("{}", quoted) if "{}" in template else f"{template} {quoted}"
        run.trace.code("sh", text, Command(["sh", item], run.cwd, run.command.env))


def _in_any_number(item: str) -> str:
    return Several(item) if BELOW in item else item


def _substitute(word: str, placeholder: str, item: str) -> str:
    return item if word == placeholder else word.replace(placeholder, item)


def _items(run: Run, by_line: bool) -> list[str]:
    values, trace = run.values, run.trace
    source = run.command.stdin
    if values.get("file"):
        source = content_of(trace.absolute(values["file"][-1], run.cwd))
    text = UNKNOWN if source is None else trace.text(source)
    if len(text) > _MOST_TEXT or UNKNOWN in text or FETCHED in text:
        return [_Unseen(FETCHED if FETCHED in text else UNKNOWN)]
    if BELOW in text:
        items = text.split("\n")
    elif "null" in values:
        items = text.split("\0")
    elif values.get("delimiter"):
        items = text.split(values["delimiter"][-1].replace("\\n", "\n").replace("\\t", "\t"))
    else:
        items = _unquoted(text, by_line)
    items = [item for item in items if item]
    return [_Unseen(UNKNOWN), *items[:_MOST_ITEMS]] if len(items) > _MOST_ITEMS else items


def _unquoted(text: str, by_line: bool) -> list[str]:
    import shlex

    try:
        return [" ".join(shlex.split(line)) for line in text.split("\n")] if by_line else shlex.split(text)
    except ValueError:
        return [_Unseen(UNKNOWN)]


class _Unseen(Matched, Several):
    """An input that cannot be seen may name any number of files, as `*` does."""

    pattern = "*"
    total = 0
