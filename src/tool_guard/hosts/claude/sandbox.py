"""A policy's walls in Claude Code's `sandbox` and `permissions` settings."""

import json
import re
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tool_guard.core.system import native
from tool_guard.core.text import has_wildcard
from tool_guard.hosts.claude.changes import settings_files
from tool_guard.wiring import WiringError
from tool_guard.wiring.edits import Edits
from tool_guard.wiring.host_sandbox import HostSandbox
from tool_guard.wiring.settings import Settings, deciding, listed, read_text
from tool_guard.wiring.walls import Walls

# This key says which values and entries are ours. It is kept in the file, which may be committed and shared.
_MARKER = "sandboxedByToolGuard"
_DOMAIN_RULE = re.compile(r'"WebFetch\(domain:([^")]+)\)"')  # allowing one opens its host in the sandbox too
_SWITCHES = {
    "sandbox.failIfUnavailable": True,
    "sandbox.allowUnsandboxedCommands": False,
    "sandbox.autoAllowBashIfSandboxed": False,  # or switching the sandbox on would take Claude Code's prompts away
}


class ClaudeSandbox(HostSandbox):
    topic = "claude_sandbox"
    remark = "Commands now write only in the project, cannot read secret files, and need approval for unlisted hosts."

    def files(self, root: Path) -> tuple[Path, Path, Path]:
        user, shared, private = [Path(native(path)) for path in settings_files(str(root))]
        return user, private, shared

    def is_written(self, path: Path) -> bool:
        return _MARKER in read_text(path)

    def written(self, settings: Settings) -> dict[str, Any]:
        ours = settings.value.get(_MARKER, {})
        if not isinstance(ours, dict) or not all(isinstance(value, bool | list) for value in ours.values()):
            raise WiringError(f"{settings.path} is invalid: `{_MARKER}` was edited", "Remove that key.")
        return ours

    def write(self, edits: Edits, path: Path, walls: Walls | None) -> list[str]:
        settings = edits.settings(path)
        wanted = _settings(walls, path == self.files(path)[0]) if walls else {}
        before, ours, changes = self.written(settings), dict[str, Any](), []
        for name, value in wanted.items():
            keys = tuple(name.split("."))
            if isinstance(value, list):
                present = edits.add_to(settings, keys)
                missing = [entry for entry in value if entry not in present]
                ours[name] = [entry for entry in value if entry in missing or entry in listed(before.get(name))]
                present += missing
                changes += [f"`{name}` lacks {entry}" for entry in missing]
            elif settings.get(*keys) is None:
                edits.add_to(settings, keys)  # makes the objects on the way
                ours[name] = settings.get(*keys[:-1])[keys[-1]] = value
                changes.append(f"`{name}` is missing")
            elif settings.get(*keys) is before.get(name):
                ours[name] = value
        for name, value in before.items():
            keys = tuple(name.split("."))
            present = settings.get(*keys)
            if isinstance(present, list):
                stale = [entry for entry in listed(value) if entry in present and entry not in ours.get(name, ())]
                for entry in filter(present.__contains__, stale):  # a merge may have listed one twice
                    present.remove(entry)
                changes += [f"`{name}` still has {entry}" for entry in stale]
            elif present is value and name not in ours:
                del settings.get(*keys[:-1])[keys[-1]]
                changes.append(f"`{name}` is still set")
            edits.prune(settings, keys if settings.get(*keys) is not None else keys[:-1])
        settings.value[_MARKER] = {name: value for name, value in ours.items() if value != []}
        if not walls:
            del settings.value[_MARKER]
            edits.prune(settings, ())
        return changes

    def overridden(self, path: Path) -> Iterator[str]:
        return self._contrary(path, {"sandbox.enabled": True, "sandbox.filesystem.disabled": False})

    def _layers(self, path: Path) -> list[Settings]:
        """The settings that hold wherever the file does, the weakest first."""
        user, private, shared = self.files(path.parent.parent)
        return [*map(Settings, [user] if path == user else [user, shared, private])]

    def _contrary(self, path: Path, switches: dict[str, bool]) -> Iterator[str]:
        for name, wanted in switches.items():
            value, source = deciding(self._layers(path), name)
            if value is not None and value is not wanted:
                yield f"your own `{name}` in {source} stands, and should be {json.dumps(wanted)}"

    def gaps(self, path: Path, walls: Walls) -> Iterator[str]:
        yield from self._contrary(path, _SWITCHES)
        for settings in self._layers(path):
            for name in ("excludedCommands", "filesystem.allowRead"):
                if settings.get("sandbox", *name.split(".")):
                    yield f"your own `sandbox.{name}` in {settings.path} may open what the policy closes"
            fetched = _DOMAIN_RULE.findall(json.dumps(settings.get("permissions", "allow")))
            opened = [*listed(settings.get("sandbox", "network", "allowedDomains")), *fetched]
            if walls.hosts is not None and (more := [str(host) for host in opened if host not in walls.hosts]):
                yield f"{settings.path} also opens {', '.join(more)} to commands"
        if sys.platform == "linux":
            for program in [name for name in ("bwrap", "socat") if not shutil.which(name)]:
                yield f"`{program}` is not installed, and Claude Code will not start without it"
            for glob in filter(has_wildcard, dict.fromkeys(walls.unwritable)):
                if glob not in walls.unreadable:
                    yield f"on Linux the sandbox skips a wildcard for writes, so a program can write `{glob}`"


def _settings(walls: Walls, is_users: bool) -> dict[str, Any]:
    """In the user's settings, only a rule's path can start at the project. Claude Code adds it to the sandbox."""

    def rule(tool: str, glob: str) -> str:
        path = "/" + glob if glob[0] == "/" else glob if is_users or glob[0] == "~" else glob[1:] or "/**"
        return f"{tool}({path})"

    def paths(globs: list[str]) -> list[str]:
        return [glob for glob in globs if not (is_users and glob[0] == ".")]

    rules = [rule("Read", glob) for glob in walls.unreadable] + [rule("Edit", glob) for glob in walls.unwritable]
    lists = {
        "permissions.deny": rules,
        "sandbox.filesystem.denyRead": paths(walls.unreadable + walls.secrets),
        "sandbox.filesystem.denyWrite": paths(walls.unwritable),
        "sandbox.network.allowedDomains": walls.hosts,
    }
    strict = {} if walls.hosts is None else {"sandbox.network.strictAllowlist": True}
    lists = {name: [*dict.fromkeys(entries)] for name, entries in lists.items() if entries}
    return {"sandbox.enabled": True, **_SWITCHES, **strict, **lists}


SANDBOX = ClaudeSandbox("no policy of yours or of the machine applies in your home folder")
