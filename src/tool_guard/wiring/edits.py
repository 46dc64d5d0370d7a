"""Changes to files, all worked out before the first is made, and the record that lets `uninstall` undo just those."""

import os
import sys
from contextlib import suppress
from pathlib import Path
from stat import S_IMODE
from typing import Any

from tool_guard.state.folders import make_private_folder, replace_file, state_folder
from tool_guard.wiring import WiringError
from tool_guard.wiring.settings import Keys, Settings, read_bytes

_VERSION = 1


def receipts_file() -> Path:
    return Path(state_folder(), "wiring.json")


def receipts_fault() -> str:
    """Why the record cannot be used. It is then begun again, at the cost of an empty key or folder left behind."""
    try:
        topics = Settings(receipts_file()).value
    except WiringError as error:
        return str(error)
    version = topics.pop("version", _VERSION)
    is_newer = type(version) is int and version > _VERSION
    is_sound = is_newer or (version == _VERSION and all(isinstance(notes, list) for notes in topics.values()))
    return "" if is_sound else f"{receipts_file()} holds values of the wrong type"


class Edits:
    """Nothing reaches the disk before `apply`, so a file that cannot be parsed stops the whole change."""

    def __init__(self) -> None:
        self._settings: dict[Path, Settings] = {}
        self._whole: dict[Path, bytes | None] = {}
        self._emptied: set[Path] = set()
        is_damaged = bool(receipts_fault())
        self._receipts = Settings(receipts_file(), afresh=is_damaged)
        if is_damaged:
            self._receipts.value["version"] = _VERSION
        if self._receipts.value.get("version", _VERSION) != _VERSION:
            raise WiringError(f"{self._receipts.path} is from a newer tool-guard", "Upgrade tool-guard.")

    def settings(self, path: Path, comments: bool = False) -> Settings:
        """The file, to be changed in place. Every caller gets the same one, by whichever link it is reached."""
        real = _real(path)
        if real not in self._settings:
            self._settings[real] = Settings(path, comments)
        return self._settings[real]

    def write(self, path: Path, text: str) -> None:
        self._whole[path] = text.encode(errors="surrogateescape")

    def remove(self, path: Path) -> None:
        self._whole[path] = None

    def add_to(self, settings: Settings, keys: Keys) -> list[Any]:
        """The list under the keys, made if need be. Whatever stands empty on the way is the user's, and is noted."""
        for depth in range(len(keys) + 1):
            if settings.get(*keys[:depth]) in ({}, []) and settings.original is not None:
                self.note("was_empty", _address(settings, keys[:depth]))
        return settings.list_at(*keys)

    def prune(self, settings: Settings, keys: Keys) -> None:
        """After a removal, drop the lists and objects that only we needed, and then the file itself."""
        for depth in range(len(keys), -1, -1):
            way = keys[:depth]
            if settings.get(*way) not in ({}, []) or self.forget("was_empty", _address(settings, way)):
                return
            if depth:
                del settings.get(*way[:-1])[way[-1]]
            elif not settings.path.is_symlink() and not settings.has_comments:
                self._emptied.add(settings.path)

    def notes(self, topic: str) -> list[str]:
        return [str(item) for item in self._receipts.get(topic) or ()]

    def note(self, topic: str, item: str) -> None:
        if item not in self.notes(topic):
            self._receipts.value.setdefault("version", _VERSION)
            self._receipts.list_at(topic).append(item)

    def forget(self, topic: str, item: str) -> bool:
        """Whether it had been noted."""
        was_noted = item in self.notes(topic)
        if was_noted:
            self._receipts.list_at(topic).remove(item)
        return was_noted

    def check(self) -> dict[Path, bytes | None]:
        """The new content of each file that changes, once it is clear that all can be written."""
        changes = {path: content for path, content in self._planned().items() if content != read_bytes(path)}
        for path in changes:
            _check_writable(path)
        return changes

    def apply(self) -> list[Path]:
        """Make the changes, each file at one stroke, and name the files that changed."""
        changes = self.check()
        for path, content in changes.items():
            if content is None:
                self._delete(path)
            else:
                self._replace(path, content)
        self._save_receipts()
        return list(changes)

    def _planned(self) -> dict[Path, bytes | None]:
        planned = dict(self._whole)
        for settings in self._settings.values():
            if settings.value or ((settings.original or b"").strip() and settings.path not in self._emptied):
                planned[settings.path] = settings.content()
            elif settings.path in self._emptied:
                planned[settings.path] = None
        return planned

    def _replace(self, path: Path, content: bytes) -> None:
        real = _real(path)  # a link into a dotfiles repository stays a link
        for folder in reversed(real.parents):
            if not folder.exists():
                folder.mkdir()
                self.note("made_folders", str(folder))
        old = real.stat() if real.exists() else None
        replace_file(str(real), content, S_IMODE(old.st_mode) if old else 0o644)
        if old:
            if sys.platform != "win32":
                with suppress(OSError):  # or under `sudo` a private file would be closed to its own user
                    os.chown(real, old.st_uid, old.st_gid)
            real.chmod(S_IMODE(old.st_mode))  # the umask may have taken bits away

    def _delete(self, path: Path) -> None:
        path.unlink()
        for folder in (_real(path.parent) / path.name).parents:
            if any(folder.iterdir()) or not self.forget("made_folders", str(folder)):
                break
            folder.rmdir()

    def _save_receipts(self) -> None:
        if self._receipts.value and (content := self._receipts.content()) != self._receipts.original:
            try:
                make_private_folder(state_folder())
                replace_file(str(self._receipts.path), content)
            except OSError:
                pass  # the wiring works without them; `uninstall` would leave an empty folder or key


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _address(settings: Settings, keys: Keys) -> str:
    return f"{settings.path}#{'.'.join(keys)}"


def _check_writable(path: Path) -> None:
    real = _real(path)
    folder = next(parent for parent in real.parents if parent.exists())
    if not folder.is_dir():
        raise WiringError(f"{folder} is not a folder", "Move it aside, then run this again. Nothing was changed.")
    for place in (real, folder):
        if place.exists() and not os.access(place, os.W_OK):
            raise WiringError(f"{place} is not writable", "Mend that, then run this again. Nothing was changed.")
