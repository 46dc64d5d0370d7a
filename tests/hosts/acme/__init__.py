"""A made-up host. The tests copy this folder into an installation's `hosts/`."""

from tool_guard.core.calls import Call
from tool_guard.hosts.event import Adapter, Event, declared_event


def read(payload):
    kind, _ = declared_event("acme", payload["event"], payload)
    call = Call(payload["tool"], payload["input"], payload["cwd"])
    return Event(kind, payload["event"], "", call.cwd, call=call, can_ask=True)


def write(event, reply):
    return None if reply.verdict == "defer" else {"acme": reply.verdict, "because": reply.reason}


ADAPTER = Adapter(read, write)
