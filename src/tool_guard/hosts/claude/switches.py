"""Settings that make Claude Code skip the hook."""

from collections.abc import Iterator, Sequence

from tool_guard.wiring.host import Problem, switched_off_by
from tool_guard.wiring.settings import Settings, deciding, dig

_KINDS = {bool: "true or false", str: "a string", int: "a whole number", list: "a list", dict: "an object"}
# One value of the wrong type makes it drop the whole file, hooks included. These are the keys that people edit.
_TYPES = {
    key: kind
    for kind, keys in {
        bool: """disableAllHooks disableSkillShellExecution includeCoAuthoredBy alwaysThinkingEnabled respectGitignore
            enableAllProjectMcpServers spinnerTipsEnabled sandbox.enabled""",
        str: "model outputStyle language apiKeyHelper agent plansDirectory permissions.defaultMode statusLine.command",
        int: "cleanupPeriodDays",
        list: """permissions.allow permissions.ask permissions.deny permissions.additionalDirectories
            enabledMcpjsonServers disabledMcpjsonServers companyAnnouncements""",
        dict: "permissions env hooks statusLine enabledPlugins sandbox attribution",
    }.items()
    for key in keys.split()
}
_MODES = ("default", "manual", "auto", "acceptEdits", "dontAsk", "plan", "bypassPermissions")
_HOOKLESS_MODES = ("CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE")


def switched_off(layers: Sequence[Settings], environment: dict[str, str], is_managed: bool) -> Iterator[Problem]:
    """`layers` are the settings files, the weakest first. `is_managed` says that the hook is in the managed ones."""
    for key in ("disableAllHooks",) if is_managed else ("disableAllHooks", "allowManagedHooksOnly"):
        value, path = deciding(layers, key)
        if value is True:
            yield switched_off_by(key, path)
    for where, values in [("your environment", environment), *((str(each.path), each.get("env")) for each in layers)]:
        for name in hookless_modes(values):
            yield Problem(f"{name} in {where} switches the hook off", "Remove it.")


def hookless_modes(environment: object) -> list[str]:
    return [name for name in _HOOKLESS_MODES if str(dig(environment, name)).lower() in ("1", "true", "yes", "on")]


def wrong_values(settings: object) -> list[str]:
    faults = []
    for name, kind in _TYPES.items():
        *outer, key = name.split(".")
        holder = dig(settings, *outer)
        if isinstance(holder, dict) and key in holder and type(holder[key]) is not kind:
            faults.append(f"`{name}` must be {_KINDS[kind]}")
    if isinstance(mode := dig(settings, "permissions", "defaultMode"), str) and mode not in _MODES:
        faults.append(f"`permissions.defaultMode` must be one of {', '.join(_MODES)}")
    return faults


def invalid_values(settings: Settings) -> Iterator[Problem]:
    for fault in wrong_values(settings.value):
        yield Problem(
            f"{settings.path} is invalid, so Claude Code ignores the hooks in it: {fault}",
            "Mend that value. `claude doctor` lists any others.",
        )
