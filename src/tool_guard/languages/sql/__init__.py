"""SQL and the commands of its clients. We are not told the dialect, so that every reading of the text counts."""

from __future__ import annotations

from tool_guard.core.effects import Kind
from tool_guard.languages.actions import Actions
from tool_guard.languages.sql.clients import client_command
from tool_guard.languages.sql.statements import judge
from tool_guard.languages.sql.tokens import readings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tool_guard.core.trace import Command, Trace


def analyse(text: str, command: Command, trace: Trace) -> None:
    actions = Actions("SQL", command, trace)
    for reading in readings(text.removeprefix("\ufeff")):
        for line in reading.commands:
            if actions.is_new("client", line):
                client_command(line, actions)
        for statement in reading.statements:
            judge(statement, actions)
        if not reading.is_whole:
            actions.add(Kind.UNKNOWN, "SQL with a quote or a comment that does not end")
    actions.note_gaps(text)
