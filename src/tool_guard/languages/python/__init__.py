"""Python, through the interpreter's own syntax tree. Neither `ast` nor `re` is imported: each would slow the hook."""

from __future__ import annotations

from tool_guard.core.effects import Kind
from tool_guard.languages.actions import Actions
from tool_guard.languages.python.statements import Program

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tool_guard.core.trace import Command, Trace

_PLAIN_ENCODINGS = ("utf-8", "utf8", "utf_8", "ascii", "latin", "iso-8859", "cp125")


def analyse(text: str, command: Command, trace: Trace) -> None:
    actions = Actions("Python", command, trace)
    text = text.removeprefix("\ufeff")
    if _hides_behind_encoding(text):
        actions.give_up("Python code in an encoding that changes its meaning")
    program = Program(actions, text)
    # A file that the call writes and runs counts as `run` whatever it holds, so it need not be proved read-only.
    if command.argv and command.argv[0].endswith(".py") and not actions.script:
        from tool_guard.languages.python.vocabulary import may_have_effects

        if not may_have_effects(text) and not program.modules.may_be_imported(text):
            actions.add(Kind.RUN, "Python code")
            return
    try:
        program.run(text)
    except (RecursionError, MemoryError):
        actions.give_up("Python code that is too large or too deeply nested to follow")
    actions.finish(text)


def _hides_behind_encoding(text: str) -> bool:
    """Under `# coding: utf-7`, what looks like a comment can be code."""
    for line in text.split("\n", 2)[:2]:
        if line.lstrip().startswith("#"):
            _, found, name = line.replace("coding=", "coding:").partition("coding:")
            if found and not name.strip().lower().startswith(_PLAIN_ENCODINGS):
                return True
    return False
