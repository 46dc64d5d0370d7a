"""Finds what the sandbox must hide or keep read-only."""

from __future__ import annotations

import os
import sys

from tool_guard.core.disk import MAX_PATH, Disk, ancestors, fold, is_within
from tool_guard.core.world import World
from tool_guard.policy.guards.configuration import HOST_FOLDERS, USER_FOLDERS, is_configuration
from tool_guard.policy.guards.secrets import is_secret_file
from tool_guard.sandbox.bubblewrap import SandboxUnavailable
from tool_guard.sandbox.plan import KERNEL_FOLDERS
from tool_guard.secrets.files import STORE_FILES, STORE_FOLDERS, has_secret_name, is_private_settings, may_hold_store
from tool_guard.shipped import PRESET_FOLDER
from tool_guard.state.folders import home_folder, state_folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterator, Sequence

    from tool_guard.sandbox.plan import DeniedPath

MAX_ENTRIES = 2_000_000
_MAX_NAME = 255
_SYSTEM_SECRETS = ("/etc/shadow", "/etc/shadow-", "/etc/gshadow", "/etc/gshadow-", "/etc/ssl/private")
# Read from a project's root by an agent or a git that is already running there.
_PROJECT_SETTINGS = (".safe-agent", ".git", ".mcp.json", ".github/hooks", *[name.strip("/") for name in HOST_FOLDERS])


class Survey:
    """Every entry of the project, of the scope and of where a denied path may be. If it cannot see all, it raises.

    `own` holds the guard's own places. `shared` are the files of the scope that have a name outside it, by inode.
    """

    def __init__(
        self, root: str, scope: Sequence[str], own: Collection[str], denied: Sequence[DeniedPath], files: Disk
    ) -> None:
        self.hidden: list[str] = []
        self.read_only: list[str] = []
        self._own, self._files = own, files
        self._hiding = [rule for rule in denied if rule.reading]
        self._keeping = [rule for rule in denied if not rule.reading]
        self._writable = set(scope)
        self._links: dict[tuple[int, int, int], list[str]] = {}
        self._count = 0
        tops = {root, *scope, *[rule.base for rule in self._hiding]}
        for top in tops:
            is_whole = any(is_within(top, folder) for folder in (root, *scope))
            if not files.is_folder(top):
                folder, _, name = top.rpartition("/")
                self._note_files(f"{folder}/", [name], top in scope)
            elif self._enters(top, top in scope, is_whole):
                self._walk(top, tops, is_whole)
        self.shared = {key[:2]: paths for key, paths in self._links.items() if len(paths) < key[2]}
        hidden = set(self.hidden)
        self.hidden += [path for paths in self._links.values() if not hidden.isdisjoint(paths) for path in paths]

    def _walk(self, top: str, tops: Collection[str], is_whole: bool) -> None:
        """Each of the other `tops` gets a walk of its own. Unless `is_whole`, only denied paths are sought."""
        for folder, folders, names in Disk().walk([top]):
            self._count += len(folders) + len(names or ())
            if self._count > MAX_ENTRIES:
                raise SandboxUnavailable(f"there are more than {MAX_ENTRIES:,} files to look through in {top}")
            is_writable = folder[:-1] in self._writable
            self._note_files(folder, names, is_writable)
            inner = [name for name in folders if folder + name not in tops]
            folders[:] = [name for name in inner if self._enters(folder + name, is_writable, is_whole)]

    def _enters(self, path: str, is_in_scope: bool, is_whole: bool) -> bool:
        """Note a folder. Returns whether what is in it matters."""
        if any(rule.covers(path, True) for rule in self._hiding) and not self._holds_own(path):
            self.hidden.append(path)
            return False
        if is_in_scope and path not in self._own:
            if self._is_kept(path, True):
                self.read_only.append(path)
            else:
                self._writable.add(path)
        # In git's own folders, a name such as `fix.env` is a branch's.
        if path in KERNEL_FOLDERS or (path.rpartition("/")[0].endswith("/.git") and path not in self._writable):
            return False
        return is_whole or any(rule.may_cover_inside(path) for rule in self._hiding)

    def _note_files(self, folder: str, names: Sequence[str] | None, is_writable: bool) -> None:
        if len(os.fsencode(folder)) + _MAX_NAME >= MAX_PATH:
            raise SandboxUnavailable(f"{folder[:100]}… is too deep to look through")
        if names is None:  # a name in it could still be guessed
            self.hidden.append(folder[:-1])
            return
        self.hidden += _secrets_among(folder, names, self._files)
        for rule in self._hiding:
            covered = [folder + name for name in names if rule.covers(folder + name, False)]
            self.hidden += [path for path in covered if not self._holds_own(path)]
        for path in [folder + name for name in names] if is_writable else ():
            if self._is_kept(path, False):
                self.read_only.append(path)
            elif (found := self._files.status(path)) and found.st_nlink > 1:
                self._links.setdefault((found.st_dev, found.st_ino, found.st_nlink), []).append(path)

    def _is_kept(self, path: str, is_folder: bool) -> bool:
        return is_configuration(path) or any(rule.covers(path, is_folder) for rule in self._keeping)

    def _holds_own(self, path: str) -> bool:
        """The supervisor runs inside, so a rule such as `.venv/**` must not hide it."""
        return any(is_within(place, path) or is_within(path, place) for place in self._own)


def secrets_around(root: str, cwd: str, files: Disk) -> Iterator[str]:
    """Credential stores, and the secrets above the project and at the top of the home."""
    yield from [f"{home_folder()}/{name}" for name in (*STORE_FOLDERS, *STORE_FILES)]
    yield from (*_SYSTEM_SECRETS, state_folder())
    for folder in {home_folder(), cwd, "/etc/ssh", *ancestors(root)} - {root, "/", "/tmp"}:
        names = [name for name, is_folder in files.entries(folder) if not is_folder]
        yield from _secrets_among(f"{folder}/", names, files)


def _secrets_among(folder: str, names: Sequence[str], files: Disk) -> list[str]:
    is_store = may_hold_store(fold(folder))
    likely = [
        folder + name for name in names if is_store or has_secret_name(fold(name)) or is_private_settings(fold(name))
    ]
    return [path for path in likely if is_secret_file(World(files, home_folder(), {}), path)]


def settings(root: str, home: str) -> list[str]:
    """Configuration that takes effect the moment it exists."""
    in_project = [f"{root}/{name}" for name in _PROJECT_SETTINGS]
    in_home = [
        f"{home}{folder.rstrip('/')}" for folder in sorted({*HOST_FOLDERS, *USER_FOLDERS, "/.config/tool-guard"})
    ]
    return [*in_project, *in_home, state_folder(), "/etc/tool-guard"]


def installation(home: str) -> list[str]:
    """The code that will start the next sandbox, unconfined."""
    package = __file__.rsplit("/", 2)[0]
    libraries = os.path.dirname(package)
    environment = sys.executable.rsplit("/", 2)[0]
    return [
        libraries if libraries.endswith("-packages") else package,
        environment if os.path.exists(f"{environment}/pyvenv.cfg") else sys.executable,
        os.path.realpath(PRESET_FOLDER),
        os.path.realpath(sys.executable),
        os.path.dirname(os.__file__),
        f"{home}/.local/share/tool-guard",
        f"{home}/.local/bin/tool-guard",
    ]
