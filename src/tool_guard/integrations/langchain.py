"""LangChain. An `ask` becomes an interrupt, in the form that its human-in-the-loop middleware uses."""

from collections.abc import Awaitable, Callable
from typing import Any

from tool_guard.guard import Guard
from tool_guard.integrations import needs_extra
from tool_guard.integrations.ruling import rule_on

with needs_extra("langchain"):
    from langchain.agents.middleware import AgentMiddleware, ToolCallRequest
    from langchain.agents.middleware.human_in_the_loop import HITLRequest
    from langchain_core.messages import ToolMessage
    from langgraph.types import Command, interrupt

Result = ToolMessage | Command[Any]


class GuardMiddleware(AgentMiddleware):
    """Judges each tool call. List it last, so that it sees a call as other middleware has left it.

    `agent` is the type that the calls are judged as.
    """

    def __init__(self, guard: Guard, *, agent: str | None = None) -> None:
        super().__init__()
        self.guard = guard
        self.agent = agent

    def wrap_tool_call(self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Result]) -> Result:
        outcome = self._screen(request)
        return outcome if isinstance(outcome, ToolMessage) else handler(outcome)

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[Result]]
    ) -> Result:
        outcome = self._screen(request)
        return outcome if isinstance(outcome, ToolMessage) else await handler(outcome)

    def _screen(self, request: ToolCallRequest) -> ToolCallRequest | ToolMessage:
        """The call to run, or the message that the model gets in place of its result."""
        call = request.tool_call
        ruling = rule_on(self.guard, call["name"], call["args"], self.agent)
        refusal = ruling.refusal if ruling.verdict == "deny" else ""
        if ruling.verdict == "ask":
            review = HITLRequest(
                action_requests=[{"name": call["name"], "args": call["args"], "description": ruling.question}],
                review_configs=[{"action_name": call["name"], "allowed_decisions": ["approve", "reject"]}],
            )
            match interrupt(review):
                case {"decisions": [{"type": "approve"}]}:
                    pass
                case {"decisions": [{"message": str(message)}]}:
                    refusal = f"{ruling.refusal}\nThe user said: {message}"
                case _:
                    refusal = ruling.refusal
        if refusal:
            return ToolMessage(refusal, name=call["name"], tool_call_id=call["id"], status="error")
        return request.override(tool_call={**call, "args": ruling.input})
