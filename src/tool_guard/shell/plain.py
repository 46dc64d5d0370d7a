"""Most calls are one pipeline with nothing to expand, or a here-document saved to a file. Neither needs a tree.

Whatever this does not take goes to `flow`, and a test holds the two to the same effects.
"""

from __future__ import annotations

from tool_guard.model import Part
from tool_guard.shell import BUILTINS, RESERVED
from tool_guard.trace import Command

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tool_guard.trace import Trace

_SPECIAL = b";&()<>'\"\\$`*?[]{}~#"
_NOT_PROGRAMS = frozenset([*BUILTINS, *RESERVED, "time"])
_QUOTED = "\0"
_LONGEST = 4096


def run_plain(script: str, cwd: str, trace: Trace) -> bool:
    """Judge a call's own script if it is plain. Otherwise return False, with nothing recorded."""
    if "\n" in script:
        return _run_saving(script, cwd, trace)
    stages = _stages(script)
    text = None
    for argv, source in stages:
        text = trace.run(Command(argv, cwd, {}, text), source)
    return bool(stages)


def _run_saving(script: str, cwd: str, trace: Trace) -> bool:
    """`cat <<'EOF' > file` or `cat > file <<'EOF'`, and then its text and nothing more."""
    line, _, rest = script.partition("\n")
    words = line.replace("<< ", "<<").split(" ")
    if len(words) != 4 or words[0] != "cat" or not script.isascii() or "\0" in script:
        return False
    opener, operator, path = words[1:] if words[1][:1] == "<" else (words[3], words[1], words[2])
    delimiter = opener[3:-1]
    text, closed, after = f"\n{rest}\n".partition(f"\n{delimiter}\n")
    if opener != f"<<'{delimiter}'" or not delimiter.isalnum() or not closed or after.strip("\n"):
        return False
    is_plain = path.isprintable() and not _has_special(path) and "|" not in path and path[:1] not in "=!"
    if operator not in (">", ">>") or not is_plain or "dev/" in path or "proc/" in path:
        return False
    outer = trace.part
    trace.part = Part(f"{operator} {path}", (), outer)
    trace.touch("write", path, cwd)
    trace.part = outer
    trace.run(Command(words[:1], cwd, {}, text[1:] + "\n"), line)
    return True


def _has_special(text: str) -> bool:
    return len(text.encode().translate(None, _SPECIAL)) != len(text)


def _stages(script: str) -> list[tuple[list[str], str]]:
    """Each command's arguments and its text."""
    if len(script) > _LONGEST or not (script.isascii() and script.isprintable()):
        return []
    quote = '"' if '"' in script and '"' in script.partition("'")[0] else "'"
    pieces = script.split(quote)
    bare, quoted = _QUOTED.join(pieces[::2]), pieces[-2::-2]
    if len(pieces) % 2 == 0 or _has_special(bare) or " =" in bare:  # zsh expands `=word`
        return []
    if quote == '"' and ("$" in script or "`" in script or "\\" in script):
        return []
    stages = []
    for source in bare.split("|"):
        argv = source.split()
        if not argv or argv[0] in _NOT_PROGRAMS or "=" in argv[0] or _QUOTED in argv[0]:
            return []
        source = source.strip()
        if _QUOTED in source:
            for at, word in enumerate(argv):
                while _QUOTED in word:
                    text = quoted.pop()
                    argv[at] = word = word.replace(_QUOTED, text, 1)
                    source = source.replace(_QUOTED, f"{quote}{text}{quote}", 1)
        stages.append((argv, source))
    return stages
