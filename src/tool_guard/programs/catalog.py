"""Finds a program's description by its name. A file is read only when a call uses that program."""

from __future__ import annotations

from tool_guard import shipped
from tool_guard.programs.description import Description

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

DATA = f"{shipped.PACKAGE}/programs/data"
SYSTEM_FOLDERS = frozenset(
    ["/bin", "/sbin", "/usr/bin", "/usr/sbin", "/usr/local/bin", "/usr/local/sbin", "/opt/homebrew/bin"]
)
_WINDOWS_FOLDERS = ("", "/system32", "/system32/windowspowershell/v1.0")
_PROGRAM_FILES = ("/git/cmd", "/git/bin", "/powershell/7", "/nodejs", "/dotnet")
_loaded: dict[str, Description] = {}


def plain_name(name: str) -> str:
    """`git` for `GIT.EXE`, and `npm` for `npm.cmd`."""
    return name[:-4].lower() if name[-4:].lower() in (".exe", ".cmd") and len(name) > 4 else name


def is_windows_folder(folder: str) -> bool:
    """Whether only an administrator can put a program there. WSL has the drive under /mnt."""
    folder = folder.lower().removeprefix("/mnt")
    return folder in [f"/c/windows{rest}" for rest in _WINDOWS_FOLDERS] or folder in [
        f"/c/program files{rest}" for rest in _PROGRAM_FILES
    ]


def find(name: str, extra: Mapping[str, str] | None = None) -> Description | None:
    """`extra` holds the texts that a user or project added. They cannot replace a description that we ship."""
    description = _loaded.get(name)
    if description is not None:
        return description
    # macOS finds `RM` as `rm`, and `python3.12` and `gcc-13` are the programs they are named after.
    lower = plain_name(name).lower()
    for candidate in dict.fromkeys([lower, lower.rstrip("0123456789.").removesuffix("-")]):
        description = _loaded.get(candidate) or _shipped(candidate)
        if description is not None and (candidate == lower or f"{candidate}-" in lower or _has_versions(description)):
            if len(_loaded) < 4096:
                _loaded[name] = _loaded[candidate] = description
            return description
    name = lower if extra and name not in extra else name
    return Description(name, extra[name].replace("\r\n", "\n")) if extra and name in extra else None


def _has_versions(description: Description) -> bool:
    """A number after the name of a program that only looks makes another program of it: `id3` is not `id`."""
    return bool(description.root.like) or description.has_subcommands or not description.root.only_looks


def _shipped(name: str) -> Description | None:
    try:
        content = shipped.read(DATA, f"{name}.txt")
    except (OSError, ValueError):
        if len(name) < 64 and name.isascii() and name.isprintable():
            raise  # a broken installation must not pass for an unknown program
        return None
    return Description(name, content.decode()) if content else None
