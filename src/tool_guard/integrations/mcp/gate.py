"""The policy's side of the proxy. Policies are read for each call, so a change applies at once."""

import re
import sys
from collections.abc import Mapping, Sequence
from typing import Any, Literal
from urllib.parse import unquote

from tool_guard.core.calls import STRICTNESS, Call
from tool_guard.core.system import os
from tool_guard.core.text import word_set
from tool_guard.guard import Guard
from tool_guard.hosts.event import Event, Reply
from tool_guard.hosts.fields import mcp_name
from tool_guard.policy.layer import Layer
from tool_guard.session.calls import settle
from tool_guard.session.context import guard_for, session_of
from tool_guard.session.events import follow
from tool_guard.session.outputs import mask_output
from tool_guard.state.policies import Policies
from tool_guard.state.sessions import StateError

HOST = "mcp-proxy"
_RUNNERS = re.compile(r"npx|bunx|uvx|pipx|uv|npm|pnpm|yarn|bun|deno|node|python[\d.]*|docker|podman|env|run|exec|dlx")
_FILE_URI = re.compile(r"file:(?://[^/]*)?([^?#]*)")
_FILLER = word_set("mcp server index main cli app dist build src bin js mjs ts py")


def server_name(command: Sequence[str]) -> str:
    """`filesystem` for `npx -y @modelcontextprotocol/server-filesystem`. Never the name that a server gives itself."""
    words = [word for word in command if word[:1] != "-" and "=" not in word]
    program = next((word for word in words if not _RUNNERS.fullmatch(os.path.basename(word))), "")
    for part in reversed(program.split("/")):
        pieces = re.findall(r"[a-z0-9]+", re.split("[@:]", part.lstrip("@").lower())[0])
        if name := "-".join(piece for piece in pieces if piece not in _FILLER):
            return name
    return "server"


class Gate:
    """Judges one server's calls, as a session of its own, which `tool-guard session` can restrict.

    A server may resolve a relative path from its own working folder, a folder on its command line or one of the
    client's roots. So a call is judged from each, under the policies of all, and the strictest verdict stands.
    """

    def __init__(self, name: str, project: str, command: Sequence[str]) -> None:
        self.name = name
        self._project = project
        named = [os.path.abspath(os.path.expanduser(word)) for word in command[1:] if word]
        self._folders = dict.fromkeys([project, os.getcwd(), *filter(os.path.isdir, named)])
        self._guard = Guard([], project)
        self._remembered: dict[str, str] = {}
        self._notice = ""
        self._session = f"mcp-{name}-{os.urandom(4).hex()}"

    def __enter__(self) -> None:
        self._tell(follow(self._event("start", detail="startup")).notice)

    def __exit__(self, *_: object) -> None:
        follow(self._event("end", detail="clear"))  # nothing can resume it

    def add_roots(self, answer: Mapping[str, Any]) -> None:
        roots = answer.get("roots")
        uris = [root.get("uri") for root in roots if isinstance(root, dict)] if isinstance(roots, list) else []
        paths = [unquote(found[1]) if (found := _FILE_URI.match(uri)) else uri for uri in uris if isinstance(uri, str)]
        folders = [os.path.abspath(os.path.expanduser(path)) for path in paths if "\0" not in path]
        self._folders = self._folders | dict.fromkeys(filter(os.path.isdir, folders))

    def guard(self) -> Guard:
        """The same one for as long as the policies read the same, since a guard's first call is its slowest."""
        policies = Policies(self._project, self._project, self._remembered, self._folders)
        if list(map(_content, policies.layers)) != list(map(_content, self._guard.layers)):
            self._guard = Guard(policies.layers, policies.root)
        self._guard.policies = policies
        self._remembered |= policies.seen
        return self._guard

    def shown(self, tools: Sequence[Any]) -> list[Any]:
        """A tool's annotations are the server's own claims, and play no part."""
        if not (guard := self._in_session(self.guard())):
            return list(tools)  # each call is denied, with the mend
        names = [str(tool.get("name")) if isinstance(tool, dict) else "" for tool in tools]
        return [tool for tool, name in zip(tools, names, strict=True) if guard.tier(self._known_as(name))[0] != "deny"]

    def settle(self, params: Mapping[str, Any], can_ask: bool) -> tuple[Reply, Event]:
        """The reply to a call, and the event under which it is logged."""
        guard = self.guard()
        call = self._strictest_reading((self._in_session(guard) if len(self._folders) > 1 else None) or guard, params)
        event = self._event("call", call=call, call_id=os.urandom(8).hex(), can_ask=can_ask)
        reply = settle(event, guard)
        self._tell(reply.notice)
        return reply, event

    def is_denied(self, params: Mapping[str, Any]) -> bool:
        guard = self._in_session(self.guard())
        return not guard or guard.judge(self._strictest_reading(guard, params)).verdict == "deny"

    def record(self, asked: Event, approved: bool) -> None:
        outcome = "ran" if approved else "refused"
        self._tell(follow(self._event("result", call=asked.call, call_id=asked.call_id, detail=outcome)).notice)

    def masked(self, output: Any, asked: Event | None) -> Any:
        """What to send in place of a server's output, or None when it can stay. `asked` is the call that it answers."""
        its_call = {"call": asked.call, "call_id": asked.call_id} if asked else {}
        reply = Reply()
        mask_output(self._event("result", output=output, can_rewrite=True, **its_call), reply, self.guard())
        self._tell(reply.notice)
        return reply.output

    def _event(self, kind: Literal["start", "call", "result", "end"], **fields: Any) -> Event:
        return Event(kind, kind, self._session, self._project, host=HOST, process=str(os.getpid()), **fields)

    def _in_session(self, guard: Guard) -> Guard | None:
        """None when the session's file cannot be read."""
        try:
            return guard_for(session_of(self._event("call")), self._project, self._project, guard)
        except StateError:
            return None

    def _strictest_reading(self, guard: Guard, params: Mapping[str, Any]) -> Call:
        tool, arguments = self._known_as(params["name"]), params.get("arguments") or {}
        calls = [Call(tool, arguments, folder) for folder in self._folders]
        return calls[0] if len(calls) == 1 else max(calls, key=lambda call: STRICTNESS[guard.judge(call).verdict])

    def _known_as(self, tool: str) -> str:
        return mcp_name(self.name, tool)

    def _tell(self, notice: str) -> None:
        if notice and notice != self._notice:
            self._notice = notice
            print(notice, file=sys.stderr)


def _content(layer: Layer) -> tuple[object, ...]:
    return layer.name, layer.path, layer.trusted, str(layer.error), layer.policy.data, layer.programs, layer.paths
