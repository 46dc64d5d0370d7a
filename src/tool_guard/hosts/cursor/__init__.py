"""Cursor's hook events and replies.

It reports a command or an MCP call twice. Only `preToolUse` can rewrite a command, only `beforeShellExecution` can ask
about one, and only `beforeMCPExecution` names a tool's server.
"""

from __future__ import annotations

from tool_guard.core.calls import Call
from tool_guard.core.disk import is_within
from tool_guard.core.jsontext import as_list
from tool_guard.core.system import WINDOWS, one_form, os
from tool_guard.hosts.event import Adapter, Event, declared_event, folder_field, text_field
from tool_guard.hosts.fields import before_confinement, input_field, mcp_name, mcp_servers, settings_at, working_folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from tool_guard.hosts.event import Payload, Reply

_SYSTEM_FOLDERS = ("C:/ProgramData/Cursor",) if WINDOWS else ("/etc/cursor", "/Library/Application Support/Cursor")
_FORGED = "Tool Guard: this is not the sandbox that the policy gives the command. Send the command without it."


def read(payload: Payload) -> Event:
    name = text_field(payload, "hook_event_name", required=True).lower()
    kind, detail = declared_event("cursor", name, payload)
    project, cwd = _folders(payload)
    call = _call(name, payload, project, cwd) if kind in ("call", "result") else None
    can_ask = False
    if call and name == "beforeshellexecution":
        can_ask = _has_dialog(payload)
        if original := before_confinement(call):
            call.input, detail = {**call.input, "command": original}, call.input["command"]
    elif call and name == "pretooluse":
        if call.tool == "Shell":
            can_ask = _has_dialog(payload) and _hears_again(payload, project, "beforeShellExecution")
        elif call.tool.startswith("mcp__") and _hears_again(payload, project, "beforeMCPExecution"):
            kind = "other"
    return Event(
        kind,
        name,
        text_field(payload, "conversation_id") or text_field(payload, "session_id"),
        working_folder(call, "cwd", "working_directory") if call else cwd,
        project=project,
        call=call,
        call_id=text_field(payload, "tool_use_id"),
        detail="refused" if payload.get("failure_type") == "permission_denied" else detail,
        output=_mcp_output(payload) if call and call.tool.startswith("mcp__") else None,
        can_ask=can_ask,
        can_rewrite=name in ("pretooluse", "posttooluse") or bool(detail),
    )


def _mcp_output(payload: Payload) -> object:
    """The only output that a hook can replace. It comes as JSON text."""
    text = text_field(payload, "tool_output")
    return input_field(payload, "tool_output") if text.startswith('{"content":') else text


def _has_dialog(payload: Payload) -> bool:
    """Only the editor surely has a person to ask. The SDK (1.0.0) answers yes itself, and the CLI (a date) may."""
    major = text_field(payload, "cursor_version").partition(".")[0]
    return major.isdecimal() and 3 <= int(major) < 2000


def _hears_again(payload: Payload, project: str, event: str) -> bool:
    """Whether this very entry also stands under the later event, in whichever of Cursor's files it came from."""
    twinned = []
    for folder in (*_SYSTEM_FOLDERS, os.path.expanduser("~/.cursor"), f"{project}/.cursor"):
        hooks = settings_at(f"{folder}/hooks.json", "hooks")
        if not hooks and os.path.exists(f"{folder}/hooks.json"):
            return False
        ours = [entry for entry in as_list(hooks.get("preToolUse")) if "tool-guard" in str(entry).replace("_", "-")]
        twinned += [entry in as_list(hooks.get(event)) and "'matcher'" not in str(entry) for entry in ours]
    return payload.get("hook_entry") == "cursor" and bool(twinned) and all(twinned)


def _folders(payload: Payload) -> tuple[str, str]:
    """The workspace's root and the working folder. A relative one is left to the tool's input, which has it too."""
    listed = payload.get("workspace_roots")
    roots = [folder_field({"workspace_roots": root}, "workspace_roots") for root in as_list(listed)]
    cwd = roots[0] if roots and one_form(text_field(payload, "cwd"))[:1] != "/" else folder_field(payload, "cwd")
    return next((root for root in roots if is_within(cwd, root)), roots[0] if roots else cwd), cwd


def _call(event: str, payload: Payload, project: str, cwd: str) -> Call:
    if event == "beforereadfile":
        return Call("Read", {"file_path": text_field(payload, "file_path", required=True)}, cwd)
    if event == "beforeshellexecution":
        return Call("Shell", {"command": text_field(payload, "command", True), "cwd": text_field(payload, "cwd")}, cwd)
    tool, input = text_field(payload, "tool_name", required=True), input_field(payload, "tool_input")
    if tool.startswith("MCP:") or (event == "beforemcpexecution" and not tool.startswith("mcp__")):
        tool = mcp_name(text_field(payload, "mcp_server_name") or _server(payload, project), tool.removeprefix("MCP:"))
    elif tool == "Shell":  # so that one approval code fits both reports of it
        input = {name: value for name, value in input.items() if name != "timeout"}
    elif tool == "Grep":  # it shows lines unless told otherwise, follows links, and does not say if it ignores case
        input = {**input, "output_mode": input.get("output_mode") or "content", "-i": True, "follow": True}
    return Call(tool, input, cwd)


def _server(payload: Payload, project: str) -> str:
    """Some versions give a server's address or command in place of its name. `preToolUse` gives none of these."""
    given = text_field(payload, "url") or text_field(payload, "command")
    for folder in (os.path.expanduser("~"), project) if given else ():
        for name, server in mcp_servers(f"{folder}/.cursor/mcp.json").items():
            command = " ".join(map(str, [server.get("command"), *as_list(server.get("args"))]))
            if given in (name, server.get("url"), command):
                return name
    return "unknown"


def write(event: Event, reply: Reply) -> dict[str, Any] | None:
    """Never nothing: an entry that fails closed blocks on that."""
    answer: dict[str, Any] = {"additional_context": reply.context} if reply.context else {}
    verdict, reason = reply.verdict, reply.reason
    is_last_word = event.name == "beforeshellexecution"
    # The line that was unwrapped runs as it stands, and the agent may have written it.
    if is_last_word and event.detail and verdict != "deny" and (reply.input or {}).get("command") != event.detail:
        verdict, reason = "deny", _FORGED
    if event.kind == "call" and (verdict == "deny" or (verdict == "ask" and is_last_word)):
        answer |= {"permission": verdict, "user_message": reason, "agent_message": reason}
    elif reply.input is not None and not is_last_word:
        answer["updated_input"] = reply.input
    elif reply.output is not None:
        answer["updated_mcp_tool_output"] = reply.output
    return answer


ADAPTER = Adapter(read, write)
