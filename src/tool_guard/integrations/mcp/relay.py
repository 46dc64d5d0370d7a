"""What to send where, for each line from the client or the server. It reads and writes no pipe itself."""

import json
import os
from dataclasses import dataclass
from typing import Literal

from tool_guard.core.display import one_line
from tool_guard.hosts.event import Event
from tool_guard.integrations.mcp import messages
from tool_guard.integrations.mcp.gate import Gate
from tool_guard.integrations.mcp.messages import Id, Message, member

Sends = list[tuple[Literal["client", "server"], bytes]]

_BOM = b"\xef\xbb\xbf"
_OURS = "tool-guard-"
_MAX_QUESTIONS = 100
_RETRY_FIELDS = ("requestState", "inputResponses")
_NO_OUTPUT = ("initialize", "server/discover", "ping", "tools/list", "prompts/list", "resources/list")
_DECLINED = (
    "Tool Guard: the user did not approve this call, so it did not run. Do not try another route to the same result."
    " Tell the user what you wanted to do and why."
)


@dataclass
class _Judged:
    """A call, and the event under which it was judged and logged."""

    request: Message
    event: Event


class Relay:
    def __init__(self, gate: Gate) -> None:
        self._gate = gate
        self._handshake: Message = {}
        self._questions: dict[str, _Judged] = {}  # calls that wait for the user
        self._approved: dict[Id, _Judged] = {}  # calls that were approved, while the server has them
        # Those that the server has answered with questions of its own, each with the state that its retry will bring.
        self._resumable: list[tuple[object, _Judged]] = []
        self._abandoned: set[Id] = set()
        self._ending = ""
        self.waiting: dict[Id, str] = {}  # the method of each request that the server has yet to answer

    def from_client(self, line: bytes) -> Sends:
        # Between tokens a carriage return is white space to us, and the end of a message to some servers.
        line = line.removeprefix(_BOM).replace(b"\r", b" ").rstrip() + b"\n"
        try:
            message = messages.from_client(line)
        except ValueError as error:
            text = f"the message was not passed on: {one_line(str(error), 200)}"
            return [("client", messages.error(id, messages.INVALID_REQUEST, text)) for id in messages.waiting_ids(line)]
        try:
            return self._route(message, line)
        except Exception as error:
            text = f"the message was not passed on: internal error: {error!r}"
            id = message.get("id") if "method" in message else None
            return [("client", messages.error(id, messages.INTERNAL_ERROR, text))]

    def from_server(self, line: bytes) -> Sends:
        """Raises ValueError for a line that is not MCP."""
        line = line.removeprefix(_BOM).strip()
        batch = messages.from_server(line)
        sends: Sends = []
        for message in batch:
            id = None if "method" in message else message["id"]
            if id in self._abandoned:
                self._abandoned.remove(id)
                continue
            is_changed = self._mask(message, id)
            is_changed |= id is not None and self._answered(id, member(message, "result"))
            sends.append(("client", messages.encode(message) if is_changed or line[:1] == b"[" else line + b"\n"))
        return sends

    def _mask(self, message: Message, id: Id | None) -> bool:
        """Whatever may reach a model: an answer, or a request to sample one. Returns whether it had to be changed."""
        if message.get("method") not in (None, "sampling/createMessage"):
            return False
        if id is not None and self.waiting.get(id) in _NO_OUTPUT:
            return False
        body = member(message, "params" if "method" in message else "error" if "error" in message else "result")
        shown = {name: value for name, value in body.items() if name != "requestState"}  # which must return unchanged
        masked = self._gate.masked(shown, self._approved[id].event if id in self._approved else None)
        body.update(masked or {})
        return masked is not None

    def may_answer(self, line: bytes) -> list[Id]:
        """The open requests to which a line that is not MCP looks like the answer."""
        return [id for id in messages.answered_ids(line) if id in self.waiting]

    def salvage(self, line: bytes) -> Sends:
        """Take such a line for the answer, without any stray text in front of it."""
        ids = self.may_answer(line)
        try:
            sends = self.from_server(line[line.find(b"{") :]) if ids else []
        except ValueError:
            return self._abandon(ids, "the server's answer cannot be read. The request may have been carried out.")
        self._abandoned.update([id for id in ids if id not in self.waiting])
        return sends

    def _abandon(self, ids: list[Id], reason: str) -> Sends:
        """Fail those of the requests that the server has still not answered."""
        failed = [id for id in ids if self.waiting.pop(id, None) is not None]
        self._abandoned.update(failed)
        return [("client", messages.error(id, messages.CONNECTION_CLOSED, reason)) for id in failed]

    def end(self, reason: str) -> Sends:
        """The server is gone: fail every request, now and from now on."""
        self._ending = reason
        sends: Sends = []
        for token, asked in self._questions.items():
            if not messages.is_stateless(asked.request["params"]):
                self.waiting[asked.request["id"]] = "tools/call"
                sends.append(_withdrawal(token))
        self._questions.clear()
        return sends + self._abandon(list(self.waiting), reason)

    def _route(self, message: Message, line: bytes) -> Sends:
        method, id, params = message.get("method"), message.get("id"), member(message, "params")
        if self._ending:
            is_request = method and id is not None
            return [("client", messages.error(id, messages.CONNECTION_CLOSED, self._ending))] if is_request else []
        for answer in (member(message, "result"), *member(params, "inputResponses").values()):
            if isinstance(answer, dict):
                self._gate.add_roots(answer)
        if messages.is_call(message):
            return self._call(message, line)
        if method is None and isinstance(id, str) and id.startswith(_OURS):
            return self._elicited(id, message)
        if method == "initialize":
            self._handshake = params
        elif method == "notifications/cancelled" and isinstance(cancelled := params.get("requestId"), int | str):
            self.waiting.pop(cancelled, None)
            self._approved.pop(cancelled, None)
            for token, asked in self._questions.items():
                if asked.request["id"] == cancelled:
                    self._gate.record(self._questions.pop(token).event, approved=False)
                    return [_withdrawal(token)]
        return self._forward(message, line)

    def _forward(self, message: Message, line: bytes) -> Sends:
        if "method" in message and message.get("id") is not None:
            self.waiting[message["id"]] = message["method"]
            self._abandoned.discard(message["id"])
        return [("server", line)]

    def _answered(self, id: Id, result: Message) -> bool:
        """Note the server's answer. Returns whether it had to be changed."""
        method, approved = self.waiting.pop(id, None), self._approved.pop(id, None)
        if approved is not None and result.get("resultType") == "input_required":
            self._resumable = [*self._resumable[-_MAX_QUESTIONS:], (result.get("requestState"), approved)]
        tools = result.get("tools")
        if method != "tools/list" or not isinstance(tools, list):
            return False
        result["tools"] = self._gate.shown(tools)
        return len(result["tools"]) < len(tools)

    def _call(self, request: Message, line: bytes, may_ask: bool = True) -> Sends:
        params = request["params"]
        state = params.get("requestState")
        if isinstance(state, str) and state.startswith(_OURS):
            return self._retried(state, request)
        for at, (awaited, earlier) in enumerate(self._resumable if "inputResponses" in params else ()):
            if state == awaited and _identity(request) == _identity(earlier.request):
                del self._resumable[at]
                return self._run_approved(request, earlier.event)
        reply, event = self._gate.settle(params, may_ask and messages.has_forms(params, self._handshake))
        if reply.verdict == "deny":
            return _refusal(request, reply.reason)
        if reply.verdict == "ask":
            return self._ask(request, reply.reason, event)
        if reply.verdict == "allow":
            self._approved[request["id"]] = _Judged(request, event)
        return self._forward(request, line)

    def _ask(self, request: Message, prompt: str, event: Event) -> Sends:
        stateless = messages.is_stateless(request["params"])
        if len(self._questions) >= _MAX_QUESTIONS:
            if not stateless:
                return _refusal(request, f"Tool Guard: {_MAX_QUESTIONS} calls already wait for the user's approval.")
            del self._questions[next(iter(self._questions))]  # such a client need not say that it has given up
        token = _OURS + os.urandom(16).hex()
        self._questions[token] = _Judged(request, event)
        if not stateless:
            return [("client", messages.encode({"id": token, **messages.question(prompt)}))]
        result = {"resultType": "input_required", "inputRequests": {token: messages.question(prompt)}}
        return [("client", messages.encode({"id": request["id"], "result": {**result, "requestState": token}}))]

    def _elicited(self, token: str, response: Message) -> Sends:
        asked = self._questions.pop(token, None)
        if asked is None:
            return []
        if "error" in response:  # the client cannot ask after all, so the user gets a code
            self._gate.record(asked.event, approved=False)
            return self._call(asked.request, messages.encode(asked.request), may_ask=False)
        return self._decided(asked, asked.request, member(response, "result"))

    def _retried(self, token: str, request: Message) -> Sends:
        """A stateless client sends the call again with the user's answer. The server sees it as first sent."""
        asked = self._questions.pop(token, None)
        params = request["params"]
        if asked is None or _identity(request) != _identity(asked.request):
            return _refusal(request, "Tool Guard: that approval is used up, or is for another call. Send it afresh.")
        first = {name: value for name, value in asked.request["params"].items() if name in _RETRY_FIELDS}
        rest = {name: value for name, value in params.items() if name not in _RETRY_FIELDS}
        answer = member(member(params, "inputResponses"), token)
        return self._decided(asked, {**request, "params": rest | first}, answer)

    def _decided(self, asked: _Judged, request: Message, answer: Message) -> Sends:
        is_approved = messages.is_approval(answer)
        self._gate.record(asked.event, is_approved)
        return self._run_approved(request, asked.event) if is_approved else _refusal(request, _DECLINED)

    def _run_approved(self, request: Message, event: Event) -> Sends:
        if self._gate.is_denied(request["params"]):
            return _refusal(request, "Tool Guard: this call came to be denied while it waited, so it did not run.")
        self._approved[request["id"]] = _Judged(request, event)
        return self._forward(request, messages.encode(request))


def _identity(request: Message) -> str:
    """As text, since `1`, `1.0` and `true` are equal in Python."""
    return json.dumps([request["params"]["name"], request["params"].get("arguments") or {}], sort_keys=True)


def _refusal(request: Message, text: str) -> Sends:
    return [("client", messages.refusal(request["id"], text, messages.is_stateless(request["params"])))]


def _withdrawal(token: str) -> tuple[Literal["client"], bytes]:
    return "client", messages.encode({"method": "notifications/cancelled", "params": {"requestId": token}})
