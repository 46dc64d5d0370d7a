"""What every adapter does with a call before it speaks its library's language."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

from tool_guard.core.calls import STRICTNESS, Call, Decision
from tool_guard.guard import Guard, put_to_user
from tool_guard.policy.explain.wording import refusal
from tool_guard.session.prompts.prompt import approval_prompt


@dataclass(frozen=True)
class Ruling:
    """`input` is what the tool must be run with: where `confined`, its command has been put in the sandbox."""

    call: Call
    input: dict[str, Any]
    decision: Decision
    guard: Guard
    confined: bool = False

    @property
    def verdict(self) -> str:
        return self.decision.verdict

    @property
    def refusal(self) -> str:
        """For the model."""
        return refusal(self.decision, self.call.tool, self.guard.root)

    @property
    def question(self) -> str:
        """For the person who decides."""
        return approval_prompt(self.call, self.decision, self.guard.root)

    def masked(self, output: Any) -> Any:
        """For the model, once the call has run: so if it was an `ask`, the user has approved it."""
        return self.guard.mask(output, self.decision, agent=self.call.agent)

    async def answered(self) -> "Ruling":
        """With an `ask` settled by the guard's `on_ask`, if it has one."""
        decision = await put_to_user(self.guard.on_ask, self.call.tool, self.call.input, self.decision)
        return replace(self, decision=decision)

    def along_with(self, other: "Ruling") -> "Ruling":
        """For a call that has two readings: the stricter verdict, and confined if either is."""
        decision = strictest([self, other]).decision
        input = self.input | other.input if other.confined and not self.confined else self.input
        return replace(self, decision=decision, input=input, confined=self.confined or other.confined)


def strictest(rulings: list[Ruling]) -> Ruling:
    return max(rulings, key=lambda ruling: STRICTNESS[ruling.verdict])


def rule_on(
    guard: Guard,
    tool: str,
    input: Any,
    agent: str | None = None,
    cwd: str | None = None,
    declared: Collection[str] = (),
) -> Ruling:
    """`declared` names the tool's arguments. It may ignore any other, such as a `workdir` that the model made up."""
    decision, confined = guard.check_and_confine(tool, input, agent, cwd)
    given = dict(input) if isinstance(input, Mapping) else {}
    call = Call(tool, given, cwd or guard.root, agent)
    ruling = Ruling(call, given if confined is None else confined, decision, guard, confined is not None)
    heeded = {name: value for name, value in given.items() if name in declared}
    return ruling.along_with(rule_on(guard, tool, heeded, agent, cwd)) if declared and heeded != given else ruling
