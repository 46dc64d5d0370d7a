"""`~`, `~+`, `~-` and `~user`."""

from __future__ import annotations

from tool_guard.model import UNKNOWN
from tool_guard.shell.expand import QUOTED, TYPED
from tool_guard.shell.values import text_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tool_guard.shell.expand import Run
    from tool_guard.shell.flow import Shell

_VARIABLES = {"": "HOME", "+": "PWD", "-": "OLDPWD", "0": "PWD", "+0": "PWD"}


def expand_tildes(shell: Shell, text: str, first: bool, last: bool, assigns: bool, value: bool) -> list[Run]:
    """Expand in a piece of unquoted text, which may be the `first` or `last` of its word."""
    runs: list[Run] = []
    if first and assigns and not value:
        name, equals, text = text.partition("=")
        runs.append((name + equals, TYPED))
    entries = text.split(":") if assigns else [text]
    shell.trace.step(len(entries))
    for index, entry in enumerate(entries):
        if index:
            runs.append((":", TYPED))
        if entry[:1] == "~" and (index or first) and ("/" in entry or last or index < len(entries) - 1):
            user = entry[1:].partition("/")[0].partition(":")[0]
            home = _home(shell, user)
            if home is not None:
                runs.append((home, QUOTED))
                entry = entry[1 + len(user) :]
        runs.append((entry, TYPED))
    return runs


def _home(shell: Shell, user: str) -> str | None:
    if user in _VARIABLES:
        folder = text_of(shell, _VARIABLES[user])
        return folder if folder is not None else None if user else shell.trace.files.home
    if user.lstrip("+-").isdigit():
        return UNKNOWN
    if shell.trace.remote:
        return "/root" if user == "root" else f"/home/{user}"
    import pwd

    shell.trace.step(20)
    try:
        return pwd.getpwnam(user).pw_dir
    except (KeyError, ValueError):
        return None
