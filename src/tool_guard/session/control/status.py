"""The status report: each tool's tier with the layer that set it, the guards, and the session's tally."""

from collections import Counter
from typing import Any

from tool_guard.core.disk import Disk
from tool_guard.core.display import counted, one_line
from tool_guard.core.world import World
from tool_guard.guard import Guard
from tool_guard.policy.explain.naming import short_path
from tool_guard.policy.guards import GUARDS
from tool_guard.policy.guards.table import level_of
from tool_guard.policy.layer import Layer, names_any, only_observe, tool_key
from tool_guard.policy.loading.load import load_preset
from tool_guard.policy.presets import PRESETS
from tool_guard.policy.undo import UndoLimits
from tool_guard.session.control import summary
from tool_guard.state.folders import home_folder
from tool_guard.state.sessions import Session

_USUAL = ("Read", "Grep", "Glob", "Edit", "Write", "NotebookEdit", "Bash", "Monitor", "WebFetch", "WebSearch", "Agent")
# Padded by hand, since the lock takes two columns.
_LABELS = {"allow": "✓ Allow   ", "defer": "· Defer   ", "gate": "🔒 Gate   ", "deny": "✗ Deny    "}
_COSMETIC = ("$schema", "version", "profile", "description", "extends", "mode")
_LEVELS = {"off": "off", "stakes": "asks if at stake", "gate": "asks", "deny": "denies"}
_MAX_PATTERNS = 3


def status_report(guard: Guard, session: Session | None) -> str:
    if not guard.layers:
        return "Tool Guard Status\nNo policy applies here, so the host decides every call. See `tool-guard init`."
    counts = session.counts if session else {}
    tools = summary.tools(guard, [*_USUAL, *(session.granted if session else ()), *counts])
    rows = [(one_line(tool, 60), *_row(guard, tool, counts.get(tool, {}))) for tool in tools]
    others = _row(guard, summary.OTHER_TOOLS, {})
    rows = [row for row in rows if row[1:] != others or others[0] != _LABELS["defer"]]
    rows.append(("Others" if rows else "All", *others))
    width = max(len(name) for name, _, _ in rows) + 2
    table = [
        f"{name:<{width}}{label}  {notes}".rstrip() for name, label, notes in [("Tool", "Permission", "Notes"), *rows]
    ]
    layers = [f"Layer: {_layer(layer, guard.root)}" for layer in guard.layers]
    away = ["Away: what would be asked is refused"] if session and session.away else []
    sections = [
        ["Tool Guard Status", f"Profile: {_profile(guard)}"],
        table,
        _guards(guard, session.stops if session else None),
        [*layers, *summary.scopes(guard), _undo(guard), *away],
        [_tally(counts)] if session else [],
    ]
    return "\n\n".join("\n".join(lines) for lines in sections if lines)


def _profile(guard: Guard) -> str:
    labelled = [layer for layer in guard.layers if layer.policy.profile]
    if not labelled:
        return "custom"
    policy = labelled[-1].enforced().policy
    name = policy.profile
    is_edited = name in PRESETS and _substance(policy.data) != _substance(load_preset(name).data)
    is_modified = is_edited or labelled[-1] is not guard.layers[-1] or guard.granted
    return one_line(name, 60) + (" (custom modifications)" if is_modified else "")


def _substance(data: dict[str, object]) -> dict[str, object]:
    return {key: value for key, value in data.items() if key not in _COSMETIC}


def _row(guard: Guard, tool: str, counts: dict[str, int]) -> tuple[str, str]:
    tier, origin = guard.tier(tool)
    key = tool_key(tool)
    notes = [f"Approved {counts['approved']}x this session"] if counts.get("approved") else []
    patterns = [
        f"+ {its_tier} pattern: {regex}"
        for its_tier, its_tool, regex in summary.patterns(guard)
        if (names_any(tool_key(its_tool), [key]) if its_tool else tool == summary.OTHER_TOOLS)
    ]
    notes += patterns[:_MAX_PATTERNS]
    notes += [f"+ {len(patterns) - _MAX_PATTERNS} more"] if patterns[_MAX_PATTERNS:] else []
    allowing = [layer.name for layer in guard.layers if layer.policy.tier(key) == "allow"]
    if tier != "defer":
        notes.append("granted for this session" if key in guard.granted and tier == "allow" else f"set by {origin}")
    elif "session" in allowing:
        tier = "allow"
        notes.append("set by session; the host may still ask")
    elif allowing:
        notes.append(f"allowed by {allowing[0]}, which is not trusted")
    elif kinds := {
        kind: None for layer in guard.layers if layer.trusted for kind in layer.policy.data.get("approve", ())
    }:
        notes.append(f"approved if {', '.join(kinds)}; else the host decides")
    else:
        notes.append("the host decides")
    return _LABELS[tier], "; ".join(notes)


def _layer(layer: Layer, root: str) -> str:
    data = layer.policy.data
    facts = [short_path(layer.path, root, World(Disk(), home_folder(), {}))] if layer.path else []
    if layer.error:
        facts.append(f"BROKEN, so every call asks: {one_line(str(layer.error))}")
    elif layer.is_project:
        facts.append("trusted" if layer.trusted else "not trusted, so it grants nothing: see `tool-guard trust`")
    facts += [one_line(layer.lost_trust, 600)] if layer.lost_trust else []
    facts += ["ONLY OBSERVES: it stops and grants nothing"] if layer.policy.observed else []
    facts += [f"approves {one_line(', '.join(data['approve']))}"] if data.get("approve") and layer.trusted else []
    for kind in ("command", "path", "target"):
        total = sum(map(len, data.get(f"{kind}s", {}).values()))
        facts += [counted(total, f"{kind} rule")] if total else []
    facts += [f"sub-agents: {one_line(', '.join(data['agents']), 100)}"] if data.get("agents") else []
    facts += [] if layer.policy.session_grants else ["no session grants"]
    return f"{layer.name} ({'; '.join(facts)})" if facts else layer.name


def _guards(guard: Guard, stops: dict[str, dict[str, Any]] | None) -> list[str]:
    rows = [("Guard", "Level", "" if stops is None else "Stopped this session")]
    for name in GUARDS:
        level = _LEVELS[level_of(name, guard.layers)[0]]
        level = "observes" if only_observe(guard.layers) and name != "self-protection" else level
        has_exceptions = any(layer.trusted and layer.policy.guards.get(name, ("", None))[1] for layer in guard.layers)
        its = (stops or {}).get(name, {})
        counts = ", ".join(
            [f"{its[outcome]} {outcome}" for outcome in ("asked", "approved", "denied") if outcome in its]
        )
        latest = f"; last: {one_line(its['latest'], 60)}" if its else ""
        rows.append((name, level + ", with exceptions" * has_exceptions, counts + latest))
    width = max(len(level) for _, level, _ in rows) + 2
    return [f"{name:<17}{level:<{width}}{stopped}".rstrip() for name, level, stopped in rows]


def _undo(guard: Guard) -> str:
    limits = UndoLimits(guard.layers)
    if limits.room is None:
        return "Undo: off"
    return (
        f"Undo: on ({limits.room >> 20:,} MB a save, {limits.total >> 20:,} MB in all, {counted(limits.days, 'day')})"
    )


def _tally(counts: dict[str, dict[str, int]]) -> str:
    total = sum((Counter(each) for each in counts.values()), Counter[str]())
    waiting = f", {total['waiting']} unanswered" if total["waiting"] else ""
    return (
        f"Gated calls this session: {total.total()} ({total['approved']} approved, {total['skipped']} skipped{waiting})"
    )
