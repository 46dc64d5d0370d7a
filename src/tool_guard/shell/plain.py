"""Most calls only start programs, with nothing to expand, or save a here-document. They need no tree and no state.

Whatever this does not take goes to `flow`, and a test holds the two to the same effects.
"""

from __future__ import annotations

from tool_guard.model import Part
from tool_guard.shell import BUILTINS, RESERVED
from tool_guard.trace import Command

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypeAlias

    from tool_guard.trace import Trace

    # A command's arguments, its text, whether the one before is piped into it, and the (path, text) that it saves.
    Step: TypeAlias = tuple[list[str], str, bool, tuple[str, str] | None]

_SPECIAL = b";&()<>'\"\\$`*?[]{}~#"
_NOT_PROGRAMS = frozenset([*BUILTINS, *RESERVED, "time"])
_QUOTED = "\0"
_LONGEST_LINE = 4096
_MOST_LINES = 32


def run_plain(script: str, cwd: str, trace: Trace) -> bool:
    """Judge a call's own script if it is plain. Otherwise return False, with nothing recorded."""
    steps: list[Step] = []
    if not script.isascii() or not (_read_lines(script, steps) if "\n" in script else _read_line(script, steps)):
        return False
    output = None
    for argv, source, is_piped, saved in steps:
        if saved is None:
            output = trace.run(Command(argv, cwd, {}, output if is_piped else None), source)
            continue
        outer, trace.part = trace.part, Part(f"> {saved[0]}", (), trace.part)
        trace.touch("write", saved[0], cwd)
        trace.part = outer
        trace.note_text(saved[0], cwd, trace.run(Command(argv, cwd, {}, saved[1]), source))
    return True


def _read_lines(script: str, steps: list[Step]) -> bool:
    rest: str | None = script
    for _ in range(0 if "\0" in script else _MOST_LINES):
        if not rest:
            return rest is not None
        line, _newline, rest = rest.partition("\n")
        if "<<" in line:
            rest = _read_saving(line, rest, steps)
        elif line and (line[0] != "#" or line[-1] == "\\") and not _read_line(line, steps):
            return False
    return False


def _read_saving(line: str, rest: str, steps: list[Step]) -> str | None:
    """`cat <<'EOF' > file` or `cat > file <<'EOF'`. Returns what follows its text, or None for any other form."""
    words = line.replace("<< ", "<<").split(" ")
    if len(words) != 4 or words[0] != "cat":
        return None
    opener, operator, path = words[1:] if words[1][:1] == "<" else (words[3], words[1], words[2])
    delimiter = opener[3:-1]
    text, closed, after = f"\n{rest}\n".partition(f"\n{delimiter}\n")
    if opener != f"<<'{delimiter}'" or not delimiter.isalnum() or not closed or operator != ">":
        return None
    if (
        not path.isprintable()
        or _has_special(path)
        or "|" in path
        or path[:1] in "=!"
        or "dev/" in path
        or "proc/" in path
    ):
        return None
    steps.append((words[:1], line, False, (path, text and text[1:] + "\n")))
    return after


def _has_special(text: str) -> bool:
    return len(text.encode().translate(None, _SPECIAL)) != len(text)


def _read_line(line: str, steps: list[Step]) -> bool:
    """Pipelines joined by `&&`."""
    if len(line) > _LONGEST_LINE or not line.isprintable():
        return False
    quote = '"' if '"' in line and '"' in line.partition("'")[0] else "'"
    bare, quoted = line, []
    if quote in line:
        pieces = line.split(quote)
        bare, quoted = _QUOTED.join(pieces[::2]), pieces[-2::-2]
        if len(pieces) % 2 == 0 or (quote == '"' and ("$" in line or "`" in line or "\\" in line)):
            return False
    for pipeline in bare.split("&&"):
        if _has_special(pipeline) or " =" in pipeline:  # zsh expands `=word`
            return False
        is_piped = False
        for source in pipeline.split("|"):
            argv = source.split()
            if not argv or argv[0] in _NOT_PROGRAMS or "=" in argv[0] or _QUOTED in argv[0]:
                return False
            source = source.strip()
            for at, word in enumerate(argv) if _QUOTED in source else ():
                while _QUOTED in word:
                    text = quoted.pop()
                    argv[at] = word = word.replace(_QUOTED, text, 1)
                    source = source.replace(_QUOTED, f"{quote}{text}{quote}", 1)
            steps.append((argv, source, is_piped, None))
            is_piped = True
    return True
