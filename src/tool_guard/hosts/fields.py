"""Readings of a payload that several hosts need."""

from __future__ import annotations

from tool_guard.core.calls import InputError
from tool_guard.core.disk import Disk
from tool_guard.core.jsontext import dumps, loads
from tool_guard.core.system import os
from tool_guard.hosts.event import object_field
from tool_guard.tools import FIELDS, common_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Iterable
    from typing import Any

    from tool_guard.core.calls import Call
    from tool_guard.hosts.event import Payload

_MAX_CONFIG = 1024 * 1024
# The fields, of any host, that move or narrow what a tool is judged to do.
_NARROWING = {
    "Bash": FIELDS["working_folder"],
    "Read": ["offset", "limit"],
    "Grep": [*FIELDS["searched_folder"], *FIELDS["file_filter"], *FIELDS["text_pattern"], "output_mode"],
    "Glob": FIELDS["searched_folder"],
}


def mcp_name(server: str, tool: str) -> str:
    return f"mcp__{server}__{tool}"


def settings_at(path: str, key: str, parse: Callable[[bytes], Any] = loads) -> dict[str, Any]:
    """The object under a key of a host's JSON file. It is empty for a file that cannot be read."""
    try:
        found = parse((Disk().text(path, _MAX_CONFIG) or "{}").removeprefix("\ufeff").encode())[key]
    except (ValueError, LookupError, TypeError, RecursionError):
        return {}
    return found if isinstance(found, dict) else {}


def mcp_servers(path: str, key: str = "mcpServers") -> dict[str, dict[str, Any]]:
    """The servers in a host's MCP settings, by name."""
    return {name: server for name, server in settings_at(path, key, _loosely).items() if isinstance(server, dict)}


def _loosely(content: bytes) -> Any:
    try:
        return loads(content)
    except ValueError:
        from tool_guard.wiring.jsonedit import parse_loosely  # slow to import

        return parse_loosely(content.decode())


def split_mcp_name(joined: str, separator: str, servers: Iterable[str]) -> str | None:
    """The common name for `server-tool` or `server_tool`, where either half may itself hold the separator."""
    for server in sorted(servers, key=len, reverse=True):
        if joined.startswith((spelled := in_tool_name(server)) + separator):
            return mcp_name(spelled, joined[len(spelled) + 1 :])
    return None


def in_tool_name(server: str) -> str:
    """Hosts replace what a model's API does not accept in a name."""
    return "".join([letter if letter.isalnum() or letter == "-" else "_" for letter in server])


def heeded(tool: str, input: dict[str, Any], own: Collection[str]) -> dict[str, Any]:
    """For a host that ignores a field which it does not know: the input without the narrowing ones of other hosts."""
    narrowing = _NARROWING.get(common_name(tool), ())
    return {field: value for field, value in input.items() if field in own or field not in narrowing}


def working_folder(call: Call, *fields: str) -> str:
    """Where a shell command runs, when its input may name a folder. Policies are sought from there too."""
    if common_name(call.tool) == "Bash":
        for field in fields:
            folder = call.input.get(field)
            if folder and isinstance(folder, str) and "\0" not in folder:
                return os.path.normpath(os.path.join(call.cwd, folder))
    return call.cwd


def before_confinement(call: Call) -> str:
    """The command that an earlier hook entry put in a sandbox, if it did: a sandbox cannot start inside another."""
    command = call.input.get("command")
    if not isinstance(command, str) or "sandbox/start.py" not in command:
        return ""
    from tool_guard.sandbox.confine import original_command

    original = original_command(command)
    return "" if original == command else original


def in_place_of_result(output: object) -> str:
    """For a host that replaces an output only by refusing it, which the model would take for a failed call."""
    text = output if isinstance(output, str) else dumps(output).decode()
    return f"Tool Guard: this call ran, so do not repeat it. Its output follows, with secrets masked.\n{text}"


def input_field(payload: Payload, key: str) -> dict[str, Any]:
    """A tool's input, which may come as an object, as the JSON text of one, or as the bare text of a patch."""
    value = payload.get(key)
    if not isinstance(value, str):
        return object_field(payload, key)
    if value.lstrip().startswith("*** Begin Patch"):
        return {"command": value}
    try:
        return object_field({key: loads(value.encode(errors="replace"))}, key)
    except ValueError as error:
        raise InputError(f"`{key}` is not valid JSON: {error}") from None
