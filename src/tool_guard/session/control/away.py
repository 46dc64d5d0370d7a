"""While the user is away nothing waits for an answer, and they get an account when they return."""

import time

from tool_guard.core.display import counted, one_line
from tool_guard.session.control.summary import first_few
from tool_guard.session.notices import command_prefix
from tool_guard.state import sessions
from tool_guard.state.sessions import Session
from tool_guard.state.undo import store

_MOST_SHOWN = 10


def leave(session: Session) -> None:
    session.away = session.away or time.time_ns()


def come_back(id: str, host: str) -> str:
    """Ends it, and returns the account."""

    def end(session: Session) -> tuple[int, list[str]]:
        ended = session.away, session.refused
        session.away, session.refused = 0, []
        return ended

    since, refused = sessions.update(id, end)
    if not since:
        return ""
    saves, prefix = _saves_since(id, since), command_prefix(host)
    lines = [f"Tool Guard: while you were away it refused {counted(len(refused), 'call')}, and asks again from now on."]
    saved = [f"saved:   {each['id']}  {one_line(each['call'], 100)}" for each in saves]
    for items in ([f"refused: {each}" for each in refused], saved):
        lines += [f"  {item}" for item in first_few(items, _MOST_SHOWN)]
    if refused:
        lines.append("Tell the agent to try one again, and you will be asked.")
    if saves:
        lines.append(f"`{prefix} undo ID` brings back what a call took.")
    if not (refused or saves):
        lines.append(f"To hand over work as you leave, type `{prefix} away` and the task on one line.")
    return "\n".join(lines)


def _saves_since(id: str, since: int) -> list[dict[str, str]]:
    """Of the calls that ran and deleted something, then of the others."""
    found = {}
    for name in store.names():
        if name < f"{since:016x}":
            break
        try:
            facts = store.load(name).facts
        except OSError:
            continue
        if facts["session"] == id and facts["kind"] == "call" and not facts["is_asked"]:
            found[facts["other_ids"][0]] = facts
    return sorted(found.values(), key=lambda facts: (not facts["deletes"], facts["time"]))
