"""A permission gate for AI coding agents: allow, ask or deny, by what a tool call does."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tool_guard.core.calls import Decision
    from tool_guard.core.effects import Effect
    from tool_guard.guard import Guard
    from tool_guard.tools import Tool

__version__ = "0.2.2"
__all__ = ["Decision", "Effect", "Guard", "Tool"]

# A program that was emptied or cut short ends with 0, like a hook with no objection. So a hook entry puts `CONFIRM`
# after its host's name, and then takes no status but `CONFIRMED` for an answer.
CONFIRM = ":confirm"
CONFIRMED = 99


def __getattr__(name: str) -> object:
    # Every hook call imports this package, so its exports load on first use.
    if name not in __all__:
        raise AttributeError(f"module 'tool_guard' has no attribute {name!r}")
    from tool_guard.core.calls import Decision
    from tool_guard.core.effects import Effect
    from tool_guard.guard import Guard
    from tool_guard.tools import Tool

    return {"Decision": Decision, "Effect": Effect, "Guard": Guard, "Tool": Tool}[name]
