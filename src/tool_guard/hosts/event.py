"""What a host reports and what the hook answers, in no host's dialect."""

from __future__ import annotations

from tool_guard.core.calls import Call, InputError
from tool_guard.core.declarations import DECLARED
from tool_guard.core.system import one_form

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from typing import Any, Literal, Protocol, TypeAlias

    from tool_guard.core.calls import Verdict
    from tool_guard.wiring.host import Wiring

    Payload: TypeAlias = Mapping[str, Any]
    Kind: TypeAlias = Literal["call", "result", "prompt", "command", "start", "end", "settings", "other"]

    class SettingsWatch(Protocol):
        """For a host that reads its settings again while it runs."""

        def settings_files(self, project: str) -> list[str]: ...

        def wiring(self, project: str) -> dict[str, str]: ...

        def switches_off(self, path: str, before: Mapping[str, str]) -> str: ...


class Adapter:
    """A host's code, which its `__init__.py` gives as `ADAPTER`.

    `read` raises InputError for a payload of the wrong shape. The hook adds `hook_entry`: whom its entry was made for.
    `write` gives the JSON to print, if any. It is called for every event, with an empty reply too.
    """

    def __init__(
        self, read: Callable[[Payload], Event], write: Callable[[Event, Reply], dict[str, Any] | None]
    ) -> None:
        self.read = read
        self.write = write

    def wiring(self) -> Wiring:
        """`WIRING` in the host's `wiring.py`, which is too slow for the hook to load."""
        found: Wiring = __import__(f"{self.read.__module__}.wiring", fromlist=["WIRING"]).WIRING
        return found


class Event:
    """One run of the hook. `name` is the host's own word for it, and `detail` depends on the kind:

    call      a tool is about to run
    result    it is over: `ran`, `failed`, or `refused` by the host
    prompt    text reaches the model, and the model may have written it
    command   the words after `/tool-guard`, which only the user can have typed
    start     `startup`, `resume`, `clear`, `compact` or `fork`
    end       the reason: `clear` when the conversation is discarded
    settings  the path of a settings file that has changed

    `implied` is a command that the call will run with no event of its own. `unattended` says that nobody is watching.
    `output` is what the model is about to be shown of a result, in the host's own form.
    `parent_id` names the call that this one is a second report of. `process` identifies the running host.
    The hook fills in `host`, and `entry`, which tells apart the hook entries that one host may run for one call.
    """

    def __init__(
        self,
        kind: Kind,
        name: str,
        session: str,
        cwd: str,
        *,
        host: str = "",
        project: str = "",
        call: Call | None = None,
        implied: Call | None = None,
        call_id: str = "",
        parent_id: str = "",
        detail: str = "",
        output: Any = None,
        transcript: str = "",
        process: str = "",
        can_ask: bool = False,
        can_rewrite: bool = False,
        unattended: bool = False,
        watch: Callable[[], SettingsWatch] | None = None,
    ) -> None:
        self.kind = kind
        self.name = name
        self.session = session
        self.cwd = cwd
        self.host = host
        self.entry = ""
        self.project = project or cwd
        self.names_project = bool(project)
        self.call = call
        self.implied = implied
        self.call_id = call_id
        self.parent_id = parent_id
        self.detail = one_form(detail) if kind == "settings" else detail
        self.output = output
        self.transcript = one_form(transcript)
        self.process = process
        self.can_ask = can_ask
        self.can_rewrite = can_rewrite
        self.unattended = unattended
        self.watch = watch


class Reply:
    """`deny` blocks the call, prompt or change, and `reason` is the whole text to show for it.

    The verdict is `ask` only if the event `can_ask`, and `input` (all of the tool's new input) or `output` is set only
    if it `can_rewrite`. `notice` is for the user and `context` for the model, where the host can pass them on.
    """

    def __init__(
        self,
        verdict: Verdict = "defer",
        reason: str = "",
        *,
        input: Mapping[str, Any] | None = None,
        notice: str = "",
        context: str = "",
    ) -> None:
        self.verdict = verdict
        self.reason = reason
        self.input = input
        self.output: Any = None
        self.notice = notice
        self.context = context


def envelope(
    event: Event, reply: Reply, specific: dict[str, Any], beside: dict[str, Any] | None = None
) -> dict[str, Any] | None:
    """The form of Claude Code's replies, which other hosts took over. None where there is nothing to say."""
    answer = dict(beside or ())
    if specific:
        answer["hookSpecificOutput"] = {"hookEventName": event.name, **specific}
    if reply.notice:
        answer["systemMessage"] = reply.notice
    return answer or None


def declared_event(host: str, name: str, payload: Payload) -> tuple[Kind, str]:
    """The kind and the detail of the host's event of this name, in any letter case."""
    for declared, meaning in DECLARED[host]["events"].items():
        if declared.lower() == name.lower():
            kind, _, detail = meaning.partition(" ")
            if kind != "result" and detail:
                return kind, text_field(payload, detail)
            return kind, "startup" if kind == "start" else detail
    return "other", ""


def plain_call(payload: Payload, cwd: str) -> Call:
    """From the fields of Claude Code's payloads, which other hosts took over."""
    tool = text_field(payload, "tool_name", required=True)
    return Call(tool, object_field(payload, "tool_input"), cwd, text_field(payload, "agent_type") or None)


def text_field(payload: Payload, key: str, required: bool = False) -> str:
    """A string, which is empty when an optional field is absent or null."""
    value = payload.get(key)
    if required and value in (None, ""):
        raise InputError(f"`{key}` is missing")
    if not isinstance(value, str | None):
        raise InputError(f"`{key}` must be a string")
    return value or ""


def object_field(payload: Payload, key: str) -> dict[str, Any]:
    value = payload.get(key)
    if not isinstance(value, dict):
        raise InputError(f"`{key}` must be an object" if key in payload else f"`{key}` is missing")
    return value


def folder_field(payload: Payload, key: str) -> str:
    folder = one_form(text_field(payload, key, required=True))
    if folder[0] != "/" or "\0" in folder:
        raise InputError(f"`{key}` must be an absolute path")
    return folder
