"""What Claude Code itself must be told when the policy denies Bash.

It offers Grep and Glob only when its own settings deny Bash, so a denial by the hook alone leaves no way to search.
"""

from pathlib import Path

from tool_guard.wiring.edits import Edits
from tool_guard.wiring.settings import Settings, listed, read_text

# This key says which of the two settings are ours. It is kept in the file, which may be committed and shared.
_MARKER = "addedByToolGuard"
_DENIED = ("permissions", "deny")
_NO_SKILL_SHELL = "disableSkillShellExecution"
_TOPIC = "claude_shell_settings"


def denies_bash(settings: Settings) -> bool:
    return "Bash" in listed(settings.get(*_DENIED))


def is_ours(settings: Settings) -> bool:
    return _MARKER in settings.value


def added(settings: Settings) -> list[str]:
    return settings.list_at(_MARKER) if is_ours(settings) else []


def add(edits: Edits, path: Path) -> None:
    settings = edits.settings(path)
    if not denies_bash(settings):
        edits.add_to(settings, _DENIED).append("Bash")
        settings.list_at(_MARKER).append("Bash")
    if _NO_SKILL_SHELL not in settings.value:
        settings.value[_NO_SKILL_SHELL] = True
        settings.list_at(_MARKER).append(_NO_SKILL_SHELL)
    if is_ours(settings):
        edits.note(_TOPIC, str(path))


def remove(edits: Edits, path: Path) -> None:
    edits.forget(_TOPIC, str(path))
    if _MARKER not in read_text(path):  # a file that we never touched need not even parse
        return
    settings = edits.settings(path)
    ours = settings.list_at(_MARKER)
    del settings.value[_MARKER]
    if _NO_SKILL_SHELL in ours:
        settings.value.pop(_NO_SKILL_SHELL, None)
    if "Bash" in ours and denies_bash(settings):
        settings.list_at(*_DENIED).remove("Bash")
        edits.prune(settings, _DENIED)
    else:
        edits.prune(settings, ())


def changed_files(edits: Edits) -> list[Path]:
    """In every project where this user ran `init` or `install`."""
    return [Path(path) for path in edits.notes(_TOPIC)]
