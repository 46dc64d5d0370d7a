"""One folder per host. `host.json` declares its names, `__init__.py` reads and answers it, `wiring.py` installs."""

from __future__ import annotations

import sys

from tool_guard.core.declarations import DECLARED

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tool_guard.hosts.event import Adapter, Payload

HOSTS = tuple(DECLARED)


def sender(entry: str, payload: Payload) -> str:
    """The host that sent a payload. Some run the entries written for another, so the entry's name is only a default."""
    for host in (entry, *HOSTS):
        for sign in DECLARED[host]["recognised_by"]:
            if all(_holds(condition, payload) for condition in sign.split()):
                return host
    return entry


def _holds(condition: str, payload: Payload) -> bool:
    """`key`, `!key` or `key=value`."""
    key, _, value = condition.partition("=")
    if key[0] == "!":
        return key[1:] not in payload
    return payload.get(key) == value if value else key in payload


def adapter(name: str) -> Adapter:
    """Found by its name, so that a folder alone adds a host."""
    module = f"{__name__}.{name}"
    __import__(module)
    found: Adapter = sys.modules[module].ADAPTER
    return found
