"""Reads and builds JSON-RPC messages. The SDK's types say what is valid; what is passed on keeps its own bytes."""

import json
import re
from typing import Any

from tool_guard.core.jsontext import loads
from tool_guard.core.limits import MAX_PAYLOAD
from tool_guard.integrations import needs_extra

with needs_extra("mcp"):
    from mcp import types
    from mcp.types.version import MODERN_PROTOCOL_VERSIONS

Message = dict[str, Any]
Id = int | str

INVALID_REQUEST = types.INVALID_REQUEST
CONNECTION_CLOSED = types.CONNECTION_CLOSED
INTERNAL_ERROR = types.INTERNAL_ERROR
ENDS = 300  # how much of each end of an unreadable line is searched for an id
APPROVE = "approve"
_ENVELOPE = ("jsonrpc", "id", "method", "params", "result", "error")
_CALL_FIELDS = ("name", "arguments")
_ID = re.compile(rb'"id"\s*:\s*(0|-?[1-9]\d{0,17}|"[\w .:-]{0,200}")\s*[,}]')
_FORM = {"type": "object", "properties": {APPROVE: {"type": "boolean", "title": "Run this call", "default": True}}}


def from_client(line: bytes) -> Message:
    """Raises ValueError for anything that a server might read differently from us."""
    if len(line) > MAX_PAYLOAD:
        raise ValueError(f"it is larger than the limit of {MAX_PAYLOAD >> 20} MB")
    message = loads(line)
    if isinstance(message, list):
        raise ValueError("batches are not supported, so send each request by itself")
    _check(message)
    _check_spelling(message, _ENVELOPE)
    if is_call(message):
        params = message.get("params") or {}
        name, arguments = params.get("name"), params.get("arguments")
        if message.get("id") is None or not isinstance(name, str) or not isinstance(arguments, dict | None):
            raise ValueError("a tool call needs an `id`, a `name` that is text, and `arguments` that are an object")
        _check_spelling(params, _CALL_FIELDS)
    return dict(message)


def from_server(line: bytes) -> list[Message]:
    """Raises ValueError for what is not MCP."""
    try:
        parsed = json.loads(line.decode(errors="replace"))
    except RecursionError:
        raise ValueError("it nests too deeply") from None
    batch = parsed if isinstance(parsed, list) and parsed else [parsed]
    for message in batch:
        _check(message)
    return batch


def _check(message: Any) -> None:
    if not isinstance(message, dict):
        raise ValueError("it is not a JSON object")
    if "method" in message:
        kind: Any = types.JSONRPCRequest if message.get("id") is not None else types.JSONRPCNotification
    else:
        kind = types.JSONRPCError if "error" in message else types.JSONRPCResponse
    try:
        kind.model_validate(message)
    except ValueError:
        raise ValueError("it is not a JSON-RPC 2.0 message") from None


def _check_spelling(fields: Message, names: tuple[str, ...]) -> None:
    """Some JSON libraries match keys without regard to case."""
    for key in fields:
        if key not in names and key.casefold() in names:
            raise ValueError(f"`{key}` must be spelled `{key.casefold()}`")


def is_call(message: Message) -> bool:
    return bool(message.get("method", "").strip().casefold() == "tools/call")


def waiting_ids(line: bytes) -> list[Id | None]:
    """The requests in a line that was refused, as far as can be told, so that the client is not left waiting."""
    try:
        parsed = json.loads(line) if len(line) <= MAX_PAYLOAD else None
    except (ValueError, RecursionError):
        parsed = None
    if parsed is None:
        return [*_ids_in(_ends(line))[:1]] or [None]
    requests = [each for each in (parsed if isinstance(parsed, list) else [parsed]) if isinstance(each, dict)]
    ids: list[Id | None] = [each["id"] for each in requests if "method" in each and type(each.get("id")) in (int, str)]
    return ids or [None]


def answered_ids(line: bytes) -> list[Id]:
    """The ids at the ends of a line that is not MCP, if it resembles a response."""
    ends = _ends(line)
    return _ids_in(ends) if b'"jsonrpc"' in ends and b'"method"' not in ends else []


def _ends(line: bytes) -> bytes:
    return line[:ENDS] + b" " + line[-ENDS:]


def _ids_in(text: bytes) -> list[Id]:
    return [loads(found) for found in _ID.findall(text)]


def is_stateless(params: Message) -> bool:
    """From protocol 2026-07-28 there is no handshake, and a server asks its questions in a result."""
    return member(params, "_meta").get(types.PROTOCOL_VERSION_META_KEY) in MODERN_PROTOCOL_VERSIONS


def has_forms(params: Message, handshake: Message) -> bool:
    stated = member(member(params, "_meta"), types.CLIENT_CAPABILITIES_META_KEY)
    modes = (stated if is_stateless(params) else member(handshake, "capabilities")).get("elicitation")
    return isinstance(modes, dict) and (not modes or "form" in modes)


def member(parent: Any, key: str) -> Message:
    """The object under a key, or an empty one."""
    value = parent.get(key) if isinstance(parent, dict) else None
    return value if isinstance(value, dict) else {}


def question(text: str) -> Message:
    """The form has a field because some clients accept an empty one without showing it."""
    return {"method": "elicitation/create", "params": {"message": text, "requestedSchema": _FORM}}


def is_approval(answer: Message) -> bool:
    return answer.get("action") == "accept" and member(answer, "content").get(APPROVE, True) is True


def refusal(id: Id, text: str, stateless: bool) -> bytes:
    """A failed result and not an error, so that the model reads it."""
    result = types.CallToolResult(content=[types.TextContent(text=text)], is_error=True)
    fields = result.model_dump(by_alias=True, exclude_none=True, exclude=None if stateless else {"result_type"})
    return encode({"id": id, "result": fields})


def error(id: Id | None, code: int, text: str) -> bytes:
    return encode({"id": id, "error": {"code": code, "message": f"Tool Guard: {text}"}})


def encode(message: Message) -> bytes:
    return json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n"
