"""The Claude Agent SDK. Its permission callback misses calls that need no prompt, so a hook judges every call."""

from collections import OrderedDict
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any

from tool_guard.guard import Guard
from tool_guard.integrations import needs_extra
from tool_guard.integrations.ruling import Ruling, rule_on

with needs_extra("claude"):
    from claude_agent_sdk import (
        CanUseTool,
        ClaudeAgentOptions,
        HookCallback,
        HookContext,
        HookMatcher,
        PermissionResult,
        PermissionResultAllow,
        PermissionResultDeny,
        ToolPermissionContext,
    )

_REMEMBERED_CALLS = 256


def guarded_options(
    guard: Guard, options: ClaudeAgentOptions | None = None, *, agent: str | None = None
) -> ClaudeAgentOptions:
    """A copy of the options under which the guard judges every call. The caller's hooks and callback still apply.

    `agent` is the type that the main agent's calls are judged as; a sub-agent's are judged as its own.
    """
    options = options or ClaudeAgentOptions()
    gate = _Gate(guard, agent, options.can_use_tool)
    hooks = dict(options.hooks or {})
    theirs = [replace(each, hooks=list(map(gate.checked, each.hooks))) for each in hooks.get("PreToolUse", [])]
    hooks["PreToolUse"] = [*theirs, HookMatcher(hooks=[gate.before_tool], on_failure="block")]
    theirs = [replace(each, hooks=list(map(gate.masking, each.hooks))) for each in hooks.get("PostToolUse", [])]
    hooks["PostToolUse"] = [*theirs, HookMatcher(hooks=[gate.after_tool])]
    # The SDK takes a prompt tool or a callback, not both.
    callback = None if options.permission_prompt_tool_name else gate.can_use_tool
    return replace(options, hooks=hooks, can_use_tool=callback, cwd=options.cwd or guard.root)


@dataclass
class _HookedCall:
    """What the hook learned of a call, for the callback, which is told neither the agent's type nor the folder."""

    agent: str | None
    cwd: str
    rulings: list[Ruling]
    asked_by_caller: bool = False


class _Gate:
    def __init__(self, guard: Guard, agent: str | None, callback: CanUseTool | None) -> None:
        self._guard = guard
        self._agent = agent
        self._callback = callback
        self._calls: OrderedDict[str, _HookedCall] = OrderedDict()

    async def before_tool(self, event: Any, call_id: str | None, context: HookContext) -> Any:
        return self._answer(event, None, {})

    def checked(self, hook: HookCallback) -> HookCallback:
        """Hooks run side by side, so an input that one of the caller's puts in place has to be judged too."""

        async def run(event: Any, call_id: str | None, context: HookContext) -> Any:
            output: Any = await hook(event, call_id, context)
            said = (output or {}).get("hookSpecificOutput") or {}
            if said.get("permissionDecision") == "ask":
                self._seen(event).asked_by_caller = True
            if said.get("updatedInput") is None or said.get("permissionDecision") == "deny":
                return output
            return output | self._answer(event, said["updatedInput"], said)

        return run

    async def after_tool(self, event: Any, call_id: str | None, context: HookContext) -> Any:
        output = self._masked(event, event["tool_response"])
        said = {"hookEventName": "PostToolUse", "updatedToolOutput": output}
        return {} if output is event["tool_response"] else {"hookSpecificOutput": said}

    def masking(self, hook: HookCallback) -> HookCallback:
        """One of the caller's sees the output as it was, and what it puts in its place may be what the model gets."""

        async def run(event: Any, call_id: str | None, context: HookContext) -> Any:
            output: Any = await hook(event, call_id, context)
            said = (output or {}).get("hookSpecificOutput")
            return output | {"hookSpecificOutput": self._masked(event, said)} if said else output

        return run

    def _masked(self, event: Any, output: Any) -> Any:
        seen = self._seen(event)
        ran = [ruling.decision for ruling in seen.rulings if ruling.input == event["tool_input"]]
        return self._guard.mask(output, ran[-1] if ran else None, agent=seen.agent)

    def _seen(self, event: Any) -> _HookedCall:
        agent = event.get("agent_type") or self._agent
        seen = self._calls.setdefault(event["tool_use_id"], _HookedCall(agent, event["cwd"], []))
        if len(self._calls) > _REMEMBERED_CALLS:
            self._calls.popitem(last=False)
        return seen

    def _answer(self, event: Any, new_input: Any, said: dict[str, Any]) -> dict[str, Any]:
        """The hook's output: what was `said` already, made as strict as the guard's verdict."""
        said = {**said, "hookEventName": "PreToolUse"}
        try:
            seen = self._seen(event)
            input = event["tool_input"] if new_input is None else new_input
            ruling = rule_on(self._guard, event["tool_name"], input, seen.agent, seen.cwd)
            seen.rulings.append(ruling)
            if ruling.confined:
                said["updatedInput"] = ruling.input
            if ruling.verdict in ("ask", "deny"):
                reason = ruling.question if ruling.verdict == "ask" else ruling.refusal
                said |= {"permissionDecision": ruling.verdict, "permissionDecisionReason": reason}
            elif ruling.verdict == "allow" and new_input is None and self._callback is None:
                said["permissionDecision"] = "allow"  # a grant would skip the caller's own callback
        except Exception as error:  # the SDK runs a call whose hook raises
            said |= {"permissionDecision": "deny", "permissionDecisionReason": f"Tool Guard failed: {error!r}"}
        return {"hookSpecificOutput": said}

    async def can_use_tool(self, tool: str, input: dict[str, Any], context: ToolPermissionContext) -> PermissionResult:
        seen = self._calls.get(context.tool_use_id or "")
        if seen is None:
            return PermissionResultDeny(message="Tool Guard's hook did not see this call, so it is refused.")
        ruling = await self._ruling_on(tool, input, seen).answered()
        if not self._may_go_on(ruling):
            return PermissionResultDeny(message=ruling.refusal)
        if self._callback is None:
            if seen.asked_by_caller:
                return PermissionResultDeny(message=context.decision_reason or "A hook asked for an approval.")
            return PermissionResultAllow(updated_input=ruling.input)
        theirs = deepcopy(input)  # the callback may change it in place
        result = await self._callback(tool, theirs, context)
        if not isinstance(result, PermissionResultAllow):
            return result
        final = theirs if result.updated_input is None else result.updated_input
        if final != input:
            ruling = await self._ruling_on(tool, final, seen).answered()
            if not self._may_go_on(ruling):
                return PermissionResultDeny(message=ruling.refusal)
        return replace(result, updated_input=ruling.input)

    def _ruling_on(self, tool: str, input: dict[str, Any], seen: _HookedCall) -> Ruling:
        """A command that the hook has confined comes back in that form, and is not judged as a new one."""
        known = (ruling for ruling in seen.rulings if ruling.confined and ruling.input == input)
        return next(known, None) or rule_on(self._guard, tool, input, seen.agent, seen.cwd)

    def _may_go_on(self, ruling: Ruling) -> bool:
        return self._callback is not None if ruling.verdict == "ask" else ruling.verdict != "deny"
