"""What is in force, in a few lines: for the user after a command, and for the agent so that it wastes no calls."""

from __future__ import annotations

from tool_guard.core.declarations import trait
from tool_guard.core.display import one_line
from tool_guard.policy.layer import tool_key
from tool_guard.tools import common_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from tool_guard.guard import Guard

STOPPED = {"deny": "denied", "gate": "gated"}
OTHER_TOOLS = "\0other"  # a name that no policy lists
_MAIN_TOOLS = ("Read", "Grep", "Glob", "Edit", "Write", "Bash", "WebFetch", "WebSearch", "Agent")
_MAX_LISTED = 20


def named_tools(guard: Guard) -> list[str]:
    """The tools that any layer lists or has a pattern for."""
    names = [name for layer in guard.layers for tier in layer.policy.data.get("tools", {}).values() for name in tier]
    return [common_name(name.removeprefix("!")) for name in (*names, *[tool for _, tool, _ in patterns(guard) if tool])]


def tools(guard: Guard, usual: Sequence[str] = _MAIN_TOOLS) -> list[str]:
    return list({tool_key(name): name for name in (*usual, *named_tools(guard))}.values())


def patterns(guard: Guard) -> Iterator[tuple[str, str, str]]:
    """The tier, tool and regex of each pattern, the session's first."""
    for layer in reversed(guard.layers):
        for tier, rules in layer.policy.data.get("patterns", {}).items():
            for rule in rules:
                yield tier, rule.get("tool", ""), one_line(rule["match"], 80)


def scopes(guard: Guard) -> Iterator[str]:
    shells = {"read-only": "only reads", "any": "is held to that", "sandboxed": "runs in a sandbox"}
    for layer in guard.layers:
        scope = layer.policy.data.get("scope")
        if scope is not None:
            writes = f"writes only under {_listed(scope['write'])}" if scope.get("write") else "no writes"
            yield f"Scope: {writes}; the shell {shells[scope.get('shell', 'read-only')]}"


def can_search(guard: Guard, host: str) -> bool:
    """Some hosts search through the shell, and are given Grep only where a lasting policy denies that."""
    tier, layer = guard.tier("Bash")
    is_named = any(each.name == layer and each.policy.tier("bash") for each in guard.layers)  # or it is the default
    has_grep = not trait(host, "searches_by_shell") or layer != "session" or not is_named
    return tier != "deny" or (has_grep and guard.tier("Grep")[0] != "deny")


def in_force(guard: Guard, verb: str) -> list[str]:
    heading = "the session's commands are cleared." if verb == "reset" else "done."
    if not guard.layers:
        return [f"Tool Guard: {heading} No policy applies here."]
    lines = [*_standing(guard), "Built-in guards and the policy's rules apply to every call."]
    return [f"Tool Guard: {heading} From the next call:", *[f"  {line}" for line in lines]]


def briefing(guard: Guard) -> str:
    if not guard.layers:
        return "Tool Guard: the user has lifted this session's restrictions."
    lines = [
        "Tool Guard checks each tool call by what it does. In force now, replacing any earlier notice:",
        *_standing(guard),
        "Risky calls (secrets, destruction, uploads, sudo, publishing, agent settings) need the user's approval.",
        "A result that starts with `🔒 Tool Guard: requesting` means that the call was not approved and did not run.",
        "When a call is stopped, do not try another route: tell the user. Only they can change these limits.",
    ]
    return "\n".join(lines)


def _standing(guard: Guard) -> list[str]:
    tiers = {tool: guard.tier(tool)[0] for tool in tools(guard)}
    others = guard.tier(OTHER_TOOLS)[0]
    granted = [tool for tool in tiers if tool_key(tool) in guard.granted and tiers[tool] == "allow"]
    groups = {
        "Allowed": [tool for tool in tiers if others in STOPPED and tiers[tool] not in STOPPED and tool not in granted],
        "Granted": granted,
        "Ask first": [tool for tool in tiers if tiers[tool] == "gate"],
        "Denied": [tool for tool in tiers if tiers[tool] == "deny"],
    }
    if others in STOPPED:
        groups["Denied" if others == "deny" else "Ask first"].append("every other tool")
    for tier, label in (("gate", "Ask first where it matches"), ("deny", "Denied where it matches")):
        groups[label] = [f"{tool or 'any tool'} `{regex}`" for its, tool, regex in patterns(guard) if its == tier]
    broken = [f"Every call asks: {one_line(str(layer.error), 400)}" for layer in guard.layers if layer.error]
    return [*[f"{label}: {_listed(names)}" for label, names in groups.items() if names], *scopes(guard), *broken]


def _listed(names: Sequence[str]) -> str:
    return ", ".join([one_line(name, 120) for name in first_few(names, _MAX_LISTED)])


def first_few(items: Sequence[str], most: int) -> list[str]:
    return [*items[:most], f"and {len(items) - most:,} more"] if items[most:] else [*items]
