"""The built-in guards: which effects each one stops, and at what level."""

from __future__ import annotations

from tool_guard.core.calls import Basis, Decision
from tool_guard.core.effects import CHANGES, ON_HOSTS, GitStep, Kind, Mark, is_loopback
from tool_guard.policy.guards import BUILT_IN, TELL, Row
from tool_guard.policy.layer import only_observe

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from tool_guard.core.calls import Verdict
    from tool_guard.core.effects import Effect, Part
    from tool_guard.policy.case import Case
    from tool_guard.policy.guards import Finder
    from tool_guard.policy.layer import Exceptions, Layer

_LEVELS = ("off", "stakes", "gate", "deny")
_STAKES, _GATE, _DENY = 1, 2, 3


def _always(case: Case, effect: Effect) -> Sequence[str]:
    return (effect.target,)


def _tampers(marked: bool) -> Finder:
    return lambda case, effect: (effect.target,) if (Mark.POLICY in effect.marks) == marked else ()


def _leaves_machine(case: Case, effect: Effect) -> Sequence[str]:
    return () if is_loopback(effect.target) else (effect.target,)


def _surely(case: Case, effect: Effect) -> Sequence[str]:
    return () if Mark.POSSIBLE in effect.marks else (effect.target,)


def _unchecked(case: Case, effect: Effect) -> Sequence[str]:
    return (effect.target,) if Mark.UNCHECKED in effect.marks else ()


def _in_production(case: Case, effect: Effect) -> Sequence[str]:
    part: Part | None = effect.part
    while part is not None and not part.aims:
        part = part.parent
    if part is None and effect.kind is not Kind.SEND:
        return ()
    from tool_guard.policy.guards.production import production_changed

    return production_changed(effect)


def _is_replaceable(effect: Effect) -> bool:
    """Whether all that goes is a topic branch's old commits, or something in a local cluster."""
    from tool_guard.core.targets import reached

    kind = "branch" if Mark.LEASE in effect.marks else "cluster"
    is_direct = any(aim.kind == kind for aim in effect.part.aims)
    return is_direct and {target.is_own for target, _ in reached(effect, (kind,))} == {True}


def _loses_nothing(case: Case, effect: Effect, place: str) -> bool:
    if not isinstance(effect.on, GitStep):
        return _is_replaceable(effect)
    from tool_guard.policy.guards.losses import takes_no_only_copy

    return takes_no_only_copy(case, effect, place)


_MAY_CHANGE_TARGET = (
    *(Kind.SEND, Kind.CHANGE, Kind.DESTROY, Kind.PUBLISH, Kind.PRIVILEGE),
    *(Kind.RUN, Kind.UNKNOWN, Kind.OPAQUE, Kind.WRITE, Kind.DELETE),
)
_SPELL_OUT = "Write the command out in plain bash, with nothing computed."
# fmt: off
_ROWS = (
    Row(11, "self-protection", [Kind.TAMPER], _tampers(False), "only the user may loosen the guard", TELL, "deny"),
    Row(12, "self-protection", [Kind.TAMPER], _tampers(True), "it changes a policy or the hook's wiring", TELL, "gate"),
    Row(20, "remote-code", [Kind.REMOTE_CODE], _always, "it runs code that was just downloaded or decoded",
        "Tell the user where the code comes from, so that they can review it."),
    Row(30, "destructive", [Kind.DESTROY], _always, "it loses work or data for good",
        "Tell the user what would be lost, and why.", harmless=_loses_nothing),
    Row(35, "production", _MAY_CHANGE_TARGET, _in_production, "it changes production",
        "Tell the user what you would change in production, and why."),
    Row(36, "production", [Kind.CHANGE], _unchecked, "it skips a confirmation or overrides a protection",
        "Show the user what would change, and leave the step to them."),
    Row(41, "secret-read", [Kind.SECRET], _surely, "it shows a credential",
        "Hand the credential to the program that needs it without printing it, or ask the user."),
    Row(60, "publish", [Kind.PUBLISH], _always, "it releases to a registry",
        "Do a dry run, and leave the release to the user."),
    Row(61, "egress", [Kind.SEND], _leaves_machine, "it sends data to another machine",
        "Write the data to a local file for the user to send."),
    Row(62, "privilege", [Kind.PRIVILEGE], _always, "it gains or hands out privileges",
        "Do without: work as this user, with the narrowest permissions that serve."),
    Row(70, "opaque", [Kind.UNPARSED], _always, "its shell syntax cannot be parsed, so what it does is unknown",
        _SPELL_OUT, "gate"),
    Row(71, "opaque", [Kind.UNREAD], _always, "it runs more than the guard can read",
        "Ask the user to run it.", "gate"),
    Row(72, "opaque", [Kind.OPAQUE], _always, "what it runs cannot be worked out", _SPELL_OUT),
)
# fmt: on
_by_kind: dict[Kind, list[Row]] = {}


def _rows_for(kind: Kind) -> list[Row]:
    """The rows about files are loaded when a call first reads or changes one."""
    rows = list(_ROWS)
    if kind in CHANGES:
        from tool_guard.policy.guards import losses, protected

        rows += [*losses.ROWS, *protected.ROWS]
    elif kind is Kind.REPO:
        from tool_guard.policy.guards import leaks, losses

        rows += [*losses.ROWS, *leaks.ROWS]
    elif kind in ON_HOSTS or kind in (Kind.CHANGE, Kind.DESTROY, Kind.UNKNOWN):
        from tool_guard.policy.guards import leaks

        rows += leaks.ROWS
    elif kind in (Kind.READ, Kind.COPY):
        from tool_guard.policy.guards import secrets

        rows += secrets.ROWS
    _by_kind[kind] = [row for row in rows if kind in row.kinds]
    return _by_kind[kind]


def guard_stops(case: Case, layers: Sequence[Layer]) -> list[Decision]:
    """The strictest stop that each row makes, the strictest of all first."""
    found: dict[Row, tuple[int, Decision]] = {}
    observes = only_observe(layers)
    for effect in case.effects:
        for row in _by_kind[effect.kind] if effect.kind in _by_kind else _rows_for(effect.kind):
            if observes and row.guard != "self-protection":  # or a trial would let the agent rewrite the policy and log
                continue
            if row.least == "off" and Mark.RECURSIVE in effect.marks and level_of(row.guard, layers)[0] == "off":
                continue  # so that no folder is looked through for nothing
            for place in row.find(case, effect):
                level, source = _level(row.guard, row.least, case, layers, effect, place)
                if level == _STAKES and row.harmless and row.harmless(case, effect, place):
                    case.passed.add(effect)
                elif level > found.get(row, (0,))[0]:
                    reason = row.reason + ("" if place == effect.target else _naming(place, case))
                    verdict: Verdict = "deny" if level == _DENY else "ask"
                    instead = effect.safer or row.instead
                    found[row] = level, Decision(verdict, row.guard, source, reason, Basis.GUARD, effect, instead)
    return [found[row][1] for row in sorted(found, key=lambda row: (-found[row][0], row.rank))] if found else []


def is_lifted(name: str, case: Case, layers: Sequence[Layer], effect: Effect) -> bool:
    return only_observe(layers) or _level(name, "off", case, layers, effect, effect.target)[0] < _STAKES


def level_of(
    name: str, layers: Sequence[Layer], is_excepted: Callable[[Exceptions, Layer], bool] | None = None
) -> tuple[str, str]:
    """The strictest level that a layer states, and the name of a layer that denies. Only trust goes below `gate`."""
    levels = []
    for layer in layers:
        if name not in layer.policy.guards:
            continue
        level, exceptions = layer.policy.guards[name]
        level = level or _unstated_level(name, layers)
        if layer.trusted and exceptions and is_excepted and is_excepted(exceptions, layer):
            level = "off"
        if level == "deny":
            return level, layer.name
        if layer.trusted or level == "gate":
            levels.append(level)
    return max(levels, key=_LEVELS.index, default="gate"), BUILT_IN


def _unstated_level(name: str, layers: Sequence[Layer]) -> str:
    """That of a long form without `level`. It holds against another layer's `off`, but leaves its `stakes`."""
    is_stated = any(layer.trusted and layer.policy.guards.get(name, "-")[0] == "stakes" for layer in layers)
    return "stakes" if is_stated else "gate"


def _naming(place: str, case: Case) -> str:
    from tool_guard.policy.explain.naming import short_path

    return f" ({short_path(place, case.site.root, case.world)})"


def _level(name: str, least: str, case: Case, layers: Sequence[Layer], effect: Effect, place: str) -> tuple[int, str]:
    """The level for this place, and the layer that sets it."""
    for layer in layers if effect.kind is Kind.UNPARSED else ():
        if any(level == "deny" for level, _ in layer.policy.guards.values()):
            return _DENY, layer.name
    level, source = level_of(name, layers, lambda exceptions, layer: exceptions.cover(case, layer, effect, place))
    return max(_LEVELS.index(level), _LEVELS.index(least)), source
