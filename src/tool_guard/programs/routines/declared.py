"""The commands that a project names in its manifest, for PDM, Hatch, Composer, Deno or their kin to run."""

from __future__ import annotations

from tool_guard.core.trace import IN_PROJECT_CODE, Command
from tool_guard.programs.manifests import nearest, read, strings, table

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping

    from tool_guard.programs.description import Rule
    from tool_guard.programs.run import Action, Run

_COMMAND_KEYS = ("run", "depends", "shell", "command", "composite", "chain", "depends-on", "dependencies")


def _run_declared(run: Run, rule: Rule) -> None:
    """`declared file keys words`: follows the entry that the first word names, and raises `declared`."""
    (file, keys), words = run.terms(rule, 0, 2), run.terms(rule, 2)
    trace = run.trace
    path = nearest([file], run.cwd, trace)
    if not path or not words:
        return
    folder = path.removesuffix(f"/{file}")
    entries: dict[str, list[str]] = {}
    for name, entry in _entries(read(path, trace), keys):
        entries.setdefault(name, []).extend(_commands(entry))
    name = words[0] if words[0] in entries else words[0].partition(":")[2]  # Hatch's `environment:script`
    if name not in entries:
        return
    run.values["declared"] = []
    pending, seen = [name, f"pre_{name}", f"post_{name}"], {name}
    for step in pending:
        for line in entries.get(step, ()):
            first = line.partition(" ")[0]
            if first in entries and first not in seen:
                seen.add(first)
                pending.append(first)
            with trace.setting(excused=IN_PROJECT_CODE):
                script = f'{line} "$@"' if words[1:] else line
                trace.code("sh", script, Command(["sh", *words[1:]], folder, run.command.env, run.command.stdin))


def _entries(content: dict[str, object], keys: str) -> Iterator[tuple[str, object]]:
    """A `*` among the keys stands for each table there."""
    outer, star, inner = keys.partition(".*.")
    tables = [table(each, inner) for each in table(content, outer).values()] if star else [table(content, keys)]
    for each in tables:
        yield from each.items()


def _commands(entry: object) -> list[str]:
    """A list is several commands to Hatch and the words of one to others, so it is read both ways."""
    fields = entry if isinstance(entry, dict) else {"cmd": entry}
    words = strings(fields.get("cmd"))
    lines = [*words, " ".join(words), *[line for key in _COMMAND_KEYS for line in strings(fields.get(key))]]
    return [line.removeprefix("- ").removeprefix("@") for line in dict.fromkeys(lines) if line]


ACTIONS: Mapping[str, Action] = {"declared": _run_declared}
