"""A policy's walls as a permission profile in the project's config.toml, between two marks at the top of it."""

import json
import re
import sys
import tomllib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from tool_guard.core.disk import is_within
from tool_guard.core.system import os
from tool_guard.core.text import has_wildcard
from tool_guard.wiring import WiringError
from tool_guard.wiring.edits import Edits
from tool_guard.wiring.host import user_path
from tool_guard.wiring.host_sandbox import HostSandbox
from tool_guard.wiring.settings import read_bytes, read_text
from tool_guard.wiring.walls import Walls

_START, _END = "# Written by tool-guard install --sandbox.", "# End of what tool-guard wrote."
# The end stands at the start of a line, where a file's name that holds the same words cannot.
_OURS = re.compile(f"{re.escape(_START)}.*?\n[ \t]*{re.escape(_END)}\r?\n?", re.DOTALL)
_PROFILE = "permissions.tool-guard"
_CHOICES = ("sandbox_mode", "default_permissions")


class CodexSandbox(HostSandbox):
    """Never in the user's own file: there the profile would open the folders that Codex keeps read-only."""

    topic = "codex_sandbox"
    remark = "It holds once you trust this folder in Codex, and not under its `--sandbox` option."

    def files(self, root: Path) -> tuple[None, Path, Path]:
        return None, root / ".codex" / "config.toml", root / ".codex" / "config.toml"

    def is_written(self, path: Path) -> bool:
        return _START in read_text(path)

    def write(self, edits: Edits, path: Path, walls: Walls | None) -> list[str]:
        text = (read_bytes(path) or b"").decode(errors="surrogateescape")
        mark, theirs = text[: text.startswith("\ufeff")], _OURS.sub("", text.removeprefix("\ufeff"))
        if _START in theirs:
            raise WiringError(f"{path} lacks the line `{_END}`", "Put it back, or remove tool-guard's lines.")
        lines = [_START, *_profile(_mountable(walls, path), not _own_choices(path)), _END] if walls else []
        whole = "".join(line + ("\r\n" if "\r\n" in theirs else "\n") for line in lines) + theirs
        if walls:
            parse_config(whole, path, " with tool-guard's profile")
        if whole or path.is_symlink():
            edits.write(path, mark + whole)
        else:
            edits.remove(path)
        before = re.findall("[^\r\n]+", "".join(_OURS.findall(text)))
        stale = [f"it still has `{line}`" for line in before if line not in lines]
        return [f"it lacks `{line}`" for line in lines if line not in before] + stale

    def overridden(self, path: Path) -> Iterator[str]:
        for choice in _own_choices(path):
            yield f"your own {choice} stands, so the profile `tool-guard` is not in use"

    def gaps(self, path: Path, walls: Walls) -> Iterator[str]:
        walls = _mountable(walls, path)
        for glob in filter(has_wildcard, dict.fromkeys(walls.unwritable)):
            if glob not in walls.unreadable:
                yield f"Codex takes no wildcard for writes, so a program can write `{glob}`"
        if walls.hosts:
            yield "the profile keeps the network closed: its hosts count once you switch on Codex's network proxy"


def parse_config(text: str, path: Path, remark: str = "") -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise WiringError(f"{path} is not valid TOML{remark}: {error}", "Mend that file.") from None


def _own_choices(path: Path) -> list[str]:
    """The user may have chosen something stricter than our profile."""
    files = (user_path("codex") / path.name, path)
    configs = {each: parse_config(_OURS.sub("", read_text(each)), each) for each in files}
    return [f"`{key}` in {each}" for each, config in configs.items() for key in _CHOICES if key in config]


def _mountable(walls: Walls, config: Path) -> Walls:
    """Where Codex may write, it mounts over each path, and often cannot start if the path's folder is missing.

    Such a path becomes a wildcard, which it matches against the files that are there.
    """
    if sys.platform != "linux":
        return walls
    root = config.parent.parent
    writable = (str(root), "/tmp", os.environ.get("TMPDIR") or "/tmp")
    respelled = {}
    for glob in (*walls.unreadable, *walls.unwritable, *walls.secrets):
        folder, last = (root / os.path.expanduser(glob)).parent, glob[-1]
        # The folders of credential stores come and go, ours with `install` itself, and each would count as drift.
        may_lack = not os.path.exists(folder) or (glob in walls.secrets and glob[0] == "~" and folder != Path.home())
        if may_lack and not has_wildcard(glob) and any(map(folder.is_relative_to, writable)):
            respelled[glob] = glob[:-1] + (f"[{last}]" if last.isascii() and last.isalnum() else "*")
    closed = [*walls.unreadable, *filter(respelled.get, walls.secrets)]  # a secret may be a folder
    return replace(
        walls,
        unreadable=[respelled.get(glob, glob) for glob in closed],
        unwritable=[respelled.get(glob, glob) for glob in walls.unwritable],
        secrets=[glob for glob in walls.secrets if glob not in respelled],
    )


def _profile(walls: Walls, is_default: bool) -> Iterator[str]:
    """As dotted keys, since a table's header would take in the user's own keys below it."""
    plain = [glob for glob in walls.unwritable if glob[0] == "." and not has_wildcard(glob)]
    access = {glob: "read" for glob in plain if not any(is_within(glob, closed) for closed in walls.unreadable)}
    for glob in (*walls.unreadable, *walls.secrets):  # a wildcard matches only files
        access |= dict.fromkeys(
            [glob, f"{glob}/**"] if has_wildcard(glob) and glob in walls.unreadable else [glob], "deny"
        )
    yield from ['default_permissions = "tool-guard"'] if is_default else []
    yield f'{_PROFILE}.extends = ":workspace"'
    yield f"{_PROFILE}.filesystem.glob_scan_max_depth = 12"
    for glob, value in access.items():
        keys = [":workspace_roots", glob.removeprefix("./")] if glob[0] == "." else [glob]
        yield f'{_PROFILE}.filesystem.{".".join(json.dumps(key, ensure_ascii=False) for key in keys)} = "{value}"'
    yield from (f'{_PROFILE}.network.domains."{host}" = "allow"' for host in walls.hosts or ())


SANDBOX = CodexSandbox("its profile belongs in a project, and this is your home folder")
