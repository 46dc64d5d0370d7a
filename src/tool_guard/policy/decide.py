"""Effects and policies to a Decision: the order within one layer, then across layers, then the built-in guards."""

from __future__ import annotations

from tool_guard.loader import on_demand
from tool_guard.model import LOOKS, STRICTNESS, Decision, is_known
from tool_guard.policy.case import CHANGES, ON_PATHS, Case
from tool_guard.policy.guards import guard_stop
from tool_guard.tools import BOOKKEEPING

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Sequence

    from tool_guard.model import Effect
    from tool_guard.policy.layer import Layer

# A trusted `allow` beats `defer`, which is no objection.
_WEIGHT = STRICTNESS | {"defer": 0, "allow": 1}
# Of two equal verdicts the more telling is shown. Below zero, a rule says nothing about this call in particular.
_TELLING = {"default": -2, "tools.gate": -1, "broken policy": 1}
_APPROVED = {"read-only": "it only reads", "remote-read": "it only queries", "routine": "it is routine work"}
_BY_DEFAULT = {
    "allow": "and the default is to allow",
    "defer": "so the host decides",
    "ask": "and the default is to ask",
    "deny": "and whatever is not allowed is denied",
}


def decide(case: Case, layers: Sequence[Layer], granted: Collection[str]) -> Decision:
    """`granted` holds the keys of the tools whose gate the user has lifted for the session."""
    if case.call.agent:
        layers = [*layers, *[entry for layer in layers for entry in layer.entries_for(case.call.agent)]]
    if not layers:
        return Decision("defer", "no policy", "none", "no policy applies here", case.effects)
    may_grant = True
    scoped = False
    for layer in layers:
        may_grant = may_grant and layer.policy.session_grants
        scoped = scoped or layer.policy.scope is not None
    decision = _across(case, layers, granted if may_grant else ())
    if decision.verdict != "deny":
        stop = guard_stop(case, layers)
        if stop is not None and (stop.verdict == "deny" or decision.verdict != "ask" or _weight(decision)[1] < 0):
            decision = stop
        if decision.grantable:
            lifted = may_grant and _across(case, layers, {*granted, decision.grantable.lower()}).verdict != "ask"
            decision.grantable = decision.grantable if lifted else ""
    if scoped and decision.verdict != "deny":
        from tool_guard.policy.scope import sandbox_folders

        decision.sandbox = sandbox_folders(case, layers)
    decision.effects = case.effects
    return decision


def _across(case: Case, layers: Sequence[Layer], granted: Collection[str]) -> Decision:
    best = _within(case, layers[0], granted)
    for layer in layers[1:]:
        decision = _within(case, layer, granted)
        if _weight(decision) > _weight(best):
            best = decision
    return best


def _weight(decision: Decision) -> tuple[int, int]:
    return _WEIGHT[decision.verdict], _TELLING.get(decision.rule, 0)


def _within(case: Case, layer: Layer, granted: Collection[str]) -> Decision:
    """One layer's verdict. The steps are those of docs/policy.md, and the first that applies decides."""
    if layer.error is not None:
        return Decision("ask", "broken policy", layer.name, f"a policy cannot be used. {layer.error}")
    policy = layer.policy
    rules = policy.rules
    tier = ""
    stop: Decision | None = None
    if policy.tools or policy.tool_globs:
        standing: tuple[str, Decision | None] = on_demand("policy.tiers").tool_standing(case, layer, granted)
        tier, stop = standing
        if stop is not None and stop.verdict == "deny":
            return stop
    hit = (
        (rules and rules.stop(case, layer, "deny"))
        or (policy.scope and policy.scope.stop(case, layer))
        or (rules and rules.stop(case, layer, "gate"))
    )
    if hit:
        return hit
    left = case.effects
    if rules is not None:
        left, allowed = rules.left_uncovered(case, layer)
        if allowed is not None and not left:
            return _grant(case, layer, allowed)
    if stop is not None and (tier or policy.default != "deny"):
        return stop
    if tier == "granted":
        reason = f"the user granted {case.analysis.tool} for this session"
        return _at_edge(case, layer, Decision("allow", "session grant", "session", reason))
    if tier == "allow":
        return _grant(case, layer, Decision("allow", "tools.allow", layer.name, f"{case.analysis.tool} is allowed"))
    if case.tool in BOOKKEEPING:
        return Decision("defer", "bookkeeping", layer.name, f"{case.analysis.tool} is the host's own bookkeeping")
    kind = _approved_as(left, policy.approve) if policy.approve else ""
    if kind:
        return _grant(case, layer, Decision("allow", f"approve: {kind}", layer.name, _APPROVED[kind]))
    reason = f"no rule covers this use of {case.analysis.tool}, {_BY_DEFAULT[policy.default]}"
    decision = Decision(policy.default, "default", layer.name, reason)
    if policy.default == "deny":
        from tool_guard.policy.tiers import permitted

        decision.instead = permitted(policy)
    return _grant(case, layer, decision) if policy.default == "allow" else decision


def _approved_as(effects: Sequence[Effect], approve: Collection[str]) -> str:
    """The widest kind of call that the effects need, if all that they need are approved. Every kind may also look."""
    widest = "read-only"
    for effect in effects:
        kind = effect.kind
        if kind in LOOKS and not effect.remote:
            continue
        if kind in LOOKS or (kind == "fetch" and is_known(effect.target)):
            needed = "remote-read"
        elif not effect.remote and (kind in ("run", "repo") or (kind in CHANGES and "/.git/" not in effect.real)):
            needed = "routine"
        else:
            return ""
        if needed not in approve:
            return ""
        widest = widest if widest == "routine" else needed
    return widest if widest in approve else ""


def _grant(case: Case, layer: Layer, allowed: Decision) -> Decision:
    if layer.trusted:
        return _at_edge(case, layer, allowed)
    allowed.verdict = "defer"
    allowed.reason += f", but the {layer.name} layer is not trusted to grant"
    return allowed


def _at_edge(case: Case, layer: Layer, allowed: Decision) -> Decision:
    """A grant stops at the project's edge, unless the policy names the place."""
    is_near = case.site.is_near
    for effect in case.effects:
        if effect.kind not in ON_PATHS or effect.remote:
            continue
        target, real = effect.target, effect.real
        if not is_known(target) or (real != target and not is_known(real)):
            reason = "a path is not fully known, so nothing is granted"
        elif (is_near(real) and (real == target or is_near(target))) or _names_place(case, layer, effect):
            continue
        else:
            reason = "a grant stops at the project's edge, and the call reaches outside"
        return Decision("defer", "project edge", allowed.layer, reason, cause=effect)
    return allowed


def _names_place(case: Case, layer: Layer, effect: Effect) -> bool:
    rules, scope = layer.policy.rules, layer.policy.scope
    return layer.trusted and bool(
        (rules and rules.path_grant(case, layer, effect)) or (scope and scope.holds(case, layer, effect))
    )
