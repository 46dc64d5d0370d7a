"""The changes to Claude Code's settings that would take the hook out of a running conversation."""

from __future__ import annotations

from tool_guard.core.declarations import moved
from tool_guard.core.disk import Disk
from tool_guard.core.jsontext import dumps
from tool_guard.core.system import os
from tool_guard.state.folders import home_folder
from tool_guard.state.log import checksum

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

_MAX_SETTINGS = 8 * 1024 * 1024


def user_folder() -> str:
    return moved("claude", ".claude") or f"{home_folder()}/.claude"


def settings_files(project: str) -> list[str]:
    user = user_folder()
    return [f"{user}/settings.json", f"{project}/.claude/settings.json", f"{project}/.claude/settings.local.json"]


def wiring(project: str) -> dict[str, str]:
    """Each settings file that holds the hook, with a checksum of what it says of it."""
    found = {os.path.realpath(path): _ours(_settings(path) or {}) for path in settings_files(project)}
    return {path: checksum(ours) for path, ours in found.items() if ours}


def switches_off(path: str, before: Mapping[str, str]) -> str:
    """How the file now weakens the hook, if it does. `before` is the wiring at the start of the conversation."""
    from tool_guard.hosts.claude.switches import hookless_modes, wrong_values  # slow, and each start loads this

    if path.endswith("/tool-guard/SKILL.md"):
        is_safe = not os.path.exists(path) or is_typed_only(Disk().text(path, _MAX_SETTINGS) or "")
        return "" if is_safe else "lets the model issue /tool-guard commands"
    settings = _settings(path)
    if settings is None:
        return "holds what cannot be checked"
    if settings.get("disableAllHooks") or settings.get("allowManagedHooksOnly") or hookless_modes(settings.get("env")):
        return "switches hooks off"
    if not all(our_plugins(settings).values()):
        return "switches the guard's plugin off"
    earlier = before.get(os.path.realpath(path))
    if earlier and (faults := wrong_values(settings)):
        return f"is invalid, which drops the guard's hook ({faults[0]})"
    return "drops or alters the guard's hook" if earlier and earlier != checksum(_ours(settings)) else ""


def is_typed_only(skill: str) -> bool:
    """Whether a skill's header keeps the model from invoking it."""
    header = skill.removeprefix("\ufeff").partition("\n---")[0]
    stated = [line.rstrip() for line in header.split("\n") if "disable-model-invocation" in line]
    return header.startswith("---") and stated == ["disable-model-invocation: true"]


def _settings(path: str) -> dict[str, Any] | None:
    """Empty for a file that the host cannot read either. None for one that it may read otherwise than we do."""
    import json  # lenient where the host is: a repeated key is no fault

    try:
        settings = json.loads((Disk().text(path, _MAX_SETTINGS) or "").removeprefix("\ufeff"), parse_constant=int)
    except json.JSONDecodeError:
        return None if Disk().size(path) > _MAX_SETTINGS else {}
    except (ValueError, RecursionError):  # a very long number, deep nesting, or a NaN, which `int` refuses
        return None
    return settings if isinstance(settings, dict) else {}


def our_plugins(settings: Mapping[str, Any]) -> dict[str, Any]:
    plugins = settings.get("enabledPlugins")
    stated = plugins.items() if isinstance(plugins, dict) else ()
    return {name: on for name, on in stated if name.startswith("tool-guard@")}


def _ours(settings: Mapping[str, Any]) -> list[str]:
    """Our entries with their events and matchers, in a form that the order of keys does not change."""
    hooks = settings.get("hooks")
    found = [name for name, on in our_plugins(settings).items() if on]
    for event, groups in hooks.items() if isinstance(hooks, dict) else ():
        for group in groups if isinstance(groups, list) else ():
            entries = group.get("hooks") if isinstance(group, dict) else None
            for entry in entries if isinstance(entries, list) else ():
                if isinstance(entry, dict) and "tool-guard" in str(entry).replace("_", "-"):
                    found.append(dumps([event, group.get("matcher") or "", sorted(entry.items())]).decode())
    return sorted(found)
