"""The OpenAI Agents SDK. With no `on_ask`, an `ask` becomes one of the run's interruptions."""

import json
from collections.abc import Awaitable, Callable, Iterable
from copy import copy
from dataclasses import replace
from functools import partial
from inspect import isawaitable
from typing import Any

from tool_guard.guard import Guard
from tool_guard.integrations import needs_extra
from tool_guard.integrations.ruling import Ruling, rule_on, strictest

with needs_extra("openai"):
    from agents import ApplyPatchTool, FunctionTool, RunContextWrapper, ShellCommandRequest, ShellTool, Tool
    from agents.editor import ApplyPatchEditor, ApplyPatchOperation
    from agents.tool_context import ToolContext

Judge = Callable[..., Ruling]
_PATCH_TOOLS = {"create_file": "Write", "update_file": "Edit", "delete_file": "Delete"}


def guarded_tools(guard: Guard, tools: Iterable[Tool], *, agent: str | None = None) -> list[Tool]:
    """Copies of the tools that run only what the guard permits. `agent` is the type that their calls are judged as.

    Raises TypeError for a kind of tool whose calls cannot be held back, such as one that runs on OpenAI's side.
    """
    judge = partial(rule_on, guard, agent=agent)
    guarded: list[Tool] = []
    for tool in tools:
        if isinstance(tool, FunctionTool):
            guarded.append(_function_tool(tool, judge))
        elif isinstance(tool, ShellTool) and tool.executor is not None:
            guarded.append(_shell_tool(tool, tool.executor, judge))
        elif isinstance(tool, ApplyPatchTool):
            editor = _Editor(tool, judge)
            guarded.append(replace(tool, editor=editor, needs_approval=_needs_approval(tool, editor.ruling)))
        else:
            raise TypeError(f"Tool Guard cannot hold back the calls of a {type(tool).__name__}: leave it out")
    return guarded


def _function_tool(tool: FunctionTool, judge: Judge) -> FunctionTool:
    ruling_on = partial(judge, tool.name, declared=tool.params_json_schema.get("properties", ()))

    async def invoke(context: ToolContext[Any], arguments: str) -> Any:
        try:
            ruling = ruling_on(json.loads(arguments or "{}"))
        except (ValueError, RecursionError):
            ruling = ruling_on(arguments)
        if refusal := await _refusal(ruling, context, tool.qualified_name, context.tool_call_id):
            return refusal
        arguments = json.dumps(ruling.input) if ruling.confined else arguments
        return ruling.masked(await tool.on_invoke_tool(context, arguments))

    guarded = copy(tool)
    guarded.on_invoke_tool = invoke
    guarded.needs_approval = _needs_approval(tool, ruling_on)
    return guarded


def _shell_tool(tool: ShellTool, executor: Callable[[ShellCommandRequest], Any], judge: Judge) -> ShellTool:
    def rulings(commands: list[str]) -> list[Ruling]:
        """One for each command, then one for all: an executor may give them a shell each, or the same one."""
        together = ["\n".join(commands)] if len(commands) != 1 else []
        return [judge("Bash", {"command": command}) for command in [*commands, *together]]

    async def execute(request: ShellCommandRequest) -> Any:
        action = request.data.action
        found = rulings(action.commands)
        whole = replace(strictest(found), call=found[-1].call)  # an approval is for all of the commands
        if refusal := await _refusal(whole, request.ctx_wrapper, tool.name, request.data.call_id):
            raise PermissionError(refusal)
        to_run = found[: len(action.commands)]
        # In a shared shell, a command that only reads may define a function that the next one calls.
        if found[-1].confined and not all(ruling.confined for ruling in to_run):
            to_run = found[-1:]
        action = replace(action, commands=[ruling.input["command"] for ruling in to_run])
        output = await _result(executor(replace(request, data=replace(request.data, action=action))))
        return found[-1].masked(output)

    needs_approval = _needs_approval(tool, lambda action: strictest(rulings(action.commands)))
    return replace(tool, executor=execute, needs_approval=needs_approval)


class _Editor(ApplyPatchEditor):
    def __init__(self, tool: ApplyPatchTool, judge: Judge) -> None:
        self._tool = tool
        self._judge = judge

    def ruling(self, operation: ApplyPatchOperation) -> Ruling:
        steps = [(_PATCH_TOOLS[operation.type], operation.path)]
        if operation.move_to:
            steps += [("Delete", operation.path), ("Write", operation.move_to)]
        return strictest([self._judge(tool, {"file_path": path}) for tool, path in steps])

    async def _apply(self, operation: ApplyPatchOperation) -> Any:
        call_id, ruling = operation.call_id or "", self.ruling(operation)
        if refusal := await _refusal(ruling, operation.ctx_wrapper, self._tool.name, call_id):
            raise PermissionError(refusal)
        return ruling.masked(await _result(getattr(self._tool.editor, operation.type)(operation)))

    create_file = update_file = delete_file = _apply


def _needs_approval(
    tool: FunctionTool | ShellTool | ApplyPatchTool, ruling_on: Callable[[Any], Ruling]
) -> Callable[[RunContextWrapper[Any], Any, str], Awaitable[bool]]:
    """Nobody is asked about a call that is denied anyway. The tool's own setting holds for those that are not."""

    async def needs_approval(context: RunContextWrapper[Any], input: Any, call_id: str) -> bool:
        ruling = ruling_on(input)
        if ruling.verdict == "ask" and ruling.guard.on_ask is None:
            return True
        own = tool.needs_approval
        return ruling.verdict != "deny" and bool(await _result(own(context, input, call_id)) if callable(own) else own)

    return needs_approval


async def _refusal(ruling: Ruling, context: RunContextWrapper[Any] | None, tool: str, call_id: str) -> str:
    """A call is judged again as it starts, since an earlier call of the same turn may have changed the files."""
    ruling = await ruling.answered()
    is_approved = ruling.verdict == "ask" and context is not None and context.is_tool_approved(tool, call_id) is True
    return "" if is_approved or ruling.verdict in ("allow", "defer") else ruling.refusal


async def _result(value: Any) -> Any:
    return await value if isawaitable(value) else value
