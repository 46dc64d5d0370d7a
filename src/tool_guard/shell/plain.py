"""Most commands are one pipeline of programs with nothing to expand, which needs no tree and no shell state.

Whatever this does not take goes to `flow`, and a test holds the two to the same effects.
"""

from __future__ import annotations

from tool_guard.shell import BUILTINS, RESERVED
from tool_guard.trace import Command

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tool_guard.trace import Trace

_SPECIAL = frozenset(";&()<>'\"\\$`*?[]{}~#")
_NOT_PROGRAMS = frozenset([*BUILTINS, *RESERVED, "time"])
_QUOTED = "\0"
_LONGEST = 4096


def run_plain(script: str, cwd: str, trace: Trace) -> bool:
    """Judge a call's own script if it is plain. Otherwise return False, with nothing recorded."""
    stages = _stages(script)
    text = None
    for argv, source in stages:
        text = trace.run(Command(argv, cwd, {}, text), source)
    return bool(stages)


def _stages(script: str) -> list[tuple[list[str], str]]:
    """Each command's arguments and its text."""
    if len(script) > _LONGEST or not (script.isascii() and script.isprintable()):
        return []
    quote = '"' if '"' in script.partition("'")[0] else "'"
    pieces = script.split(quote)
    bare, quoted = _QUOTED.join(pieces[::2]), pieces[-2::-2]
    if len(pieces) % 2 == 0 or not _SPECIAL.isdisjoint(bare) or " =" in bare:  # zsh expands `=word`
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
