"""Where Codex CLI keeps its hooks, and whether it has been told to trust them."""

import hashlib
import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tool_guard.guard import Guard
from tool_guard.hosts.codex.sandbox import SANDBOX, parse_config
from tool_guard.wiring.command import TIMEOUT, HookCommand, Role
from tool_guard.wiring.host import Problem, places, switched_off_by, unmasked
from tool_guard.wiring.settings import dig, read_text
from tool_guard.wiring.table import Found, TableWiring

_SESSION_END_TIMEOUT = 3  # Codex warns at every start about a longer one
_TRUST = "Start `codex` here, trust the folder if it asks, then type `/hooks` and trust the tool-guard entries."


class Codex(TableWiring):
    name = "codex"
    title = "Codex CLI"
    programs = ("codex",)
    sandbox = SANDBOX
    masking = ("PostToolUse",)

    def entry(self, event: str, role: Role, command: HookCommand) -> dict[str, Any]:
        timeout = _SESSION_END_TIMEOUT if event == "SessionEnd" else TIMEOUT
        return super().entry(event, role, command) | {"timeout": timeout}

    def start(self, command: str, payload: str) -> tuple[list[str], str]:
        """In the shell of the user's account, whatever $SHELL says."""
        import pwd  # which Windows lacks

        try:
            own = pwd.getpwuid(os.getuid()).pw_shell
        except KeyError:
            own = ""
        return [own if own.endswith(("/bash", "/zsh")) else "/bin/sh", "-c", command], payload

    def sample(self, event: str, command: str, cwd: str) -> dict[str, Any]:
        return super().sample(event, command, cwd) | {"turn_id": "doctor"}

    def problems(self, root: Path) -> Iterator[Problem]:
        yield from super().problems(root)
        configs = {path: _config(path) for path in (self.hook_file(p).with_name("config.toml") for p in places(root))}
        for path, config in configs.items():
            for key in ("hooks", "codex_hooks"):
                if dig(config, "features", key) is False:
                    yield switched_off_by(f"features.{key}", path)
        # SessionStart counts too: only it says where the project is, since a call's folder is the model's choice.
        for event in ("PreToolUse", "SessionStart"):
            if fault := self._skipped(root, event):
                yield Problem(f"the {event} hook {fault}, so Codex skips it without a warning", _TRUST)
                break

    def masking_gaps(self, root: Path) -> Iterator[Problem]:
        yield from super().masking_gaps(root)
        if (fault := self._skipped(root, "PostToolUse")) and not self._skipped(root, "PreToolUse"):
            yield unmasked(f"the PostToolUse hook {fault}", _TRUST)

    def _skipped(self, root: Path, event: str) -> str:
        own = _config(self.user_folder() / "config.toml")
        entries = [(self.hook_file(p), found) for p in places(root) for found in self.found(self.read(p), event)]
        faults = [_distrust(own, path, event, found) for path, found in entries]
        return faults[0] if faults and all(faults) else ""

    def policy_warnings(self, guard: Guard) -> Iterator[Problem]:
        if guard.tier("Bash")[0] == "deny":
            yield Problem(
                "the policy denies Bash, and Codex reads and searches only through the shell, so it cannot work here",
                "Its read-only preset is `explore`: `tool-guard init --force --profile explore`.",
            )


def _config(path: Path) -> dict[str, Any]:
    return parse_config(read_text(path), path)


def trust_record(path: Path, event: str, found: Found) -> tuple[str, str]:
    """The key under `hooks.state` in config.toml, and the hash that Codex stores there once the user has agreed."""
    label = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", event).lower()
    identity = {**found.group, "event_name": label, "hooks": [{"async": False, "timeout": 600, **found.entry}]}
    text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    key = f"{path}:{label}:{found.position}:{found.group['hooks'].index(found.entry)}"
    return key, f"sha256:{hashlib.sha256(text.encode(errors='replace')).hexdigest()}"


def _distrust(config: dict[str, Any], path: Path, event: str, found: Found) -> str:
    """Why Codex would not run this entry, if it would not."""
    records = [trust_record(spelling, event, found) for spelling in (path, path.parent.resolve() / path.name)]
    states = [(dig(config, "hooks", "state", key), digest) for key, digest in records]
    if any(dig(state, "enabled") is False for state, _ in states):
        return "is disabled in config.toml"
    if any(dig(state, "trusted_hash") == digest for state, digest in states):
        return ""
    return "has changed since you trusted it" if any(state for state, _ in states) else "is not trusted yet"


WIRING = Codex()
