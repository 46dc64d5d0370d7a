"""One of a host's JSON settings files, as it is read and as it will be written back."""

import codecs
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tool_guard.core.system import native
from tool_guard.guard import Guard
from tool_guard.wiring import WiringError, jsonedit

Keys = tuple[str, ...]
_NAMES = {dict: "an object", list: "a list"}


def read_bytes(path: Path) -> bytes | None:
    """None when there is no such file."""
    if path.exists() and not path.is_file():
        raise WiringError(f"{path} is not a regular file", "Move it aside, then run this again.")
    try:
        return path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise WiringError(f"{path} cannot be read: {error.strerror}", "Mend that, then run this again.") from None


def read_text(path: Path) -> str:
    """For comparing or searching only: a missing file is empty, and line ends are made alike."""
    return (read_bytes(path) or b"").decode("utf-8-sig", errors="replace").replace("\r\n", "\n")


def root_of(guard: Guard) -> Path:
    return Path(native(guard.root))


def is_home(folder: Path) -> bool:
    return folder.resolve() == Path.home().resolve()


def dig(value: Any, *keys: str) -> Any:
    """The value under the keys, or None where the way there is missing or is not made of objects."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def listed(value: object) -> list[Any]:
    """A value that should be a list, or an empty one where it is not."""
    return value if isinstance(value, list) else []


class Settings:
    """Change `value` in place; `content()` is then the file with only those changes. A missing file is empty."""

    def __init__(self, path: Path, comments: bool = False, afresh: bool = False) -> None:
        self.path = path
        self.original = None if afresh else read_bytes(path)
        try:
            text = (self.original or b"").decode("utf-8-sig")
            self._text = text if text.strip() else "{}\n"
            value = jsonedit.parse(self._text, comments)
        except (ValueError, RecursionError) as error:
            raise self._invalid(f"is not valid JSON: {error}") from None
        if not isinstance(value, dict):
            raise self._invalid("does not hold a JSON object")
        self.value: dict[str, Any] = value

    @property
    def has_comments(self) -> bool:
        return jsonedit.has_comments(self._text)

    def get(self, *keys: str) -> Any:
        return dig(self.value, *keys)

    def list_at(self, *keys: str) -> list[Any]:
        """The list under the keys, made if it is missing."""
        found: Any = self.value
        for depth, key in enumerate(keys, 1):
            kind = list if depth == len(keys) else dict
            found = found.setdefault(key, kind())
            if not isinstance(found, kind):
                raise self._invalid(f"is invalid: `{'.'.join(keys[:depth])}` must be {_NAMES[kind]}")
        return found  # type: ignore[no-any-return]

    def content(self) -> bytes:
        mark = codecs.BOM_UTF8 if (self.original or b"").startswith(codecs.BOM_UTF8) else b""
        return mark + jsonedit.rewrite(self._text, self.value).encode(errors="backslashreplace")

    def _invalid(self, fault: str) -> WiringError:
        return WiringError(f"{self.path} {fault}", "Mend that file, then run this again. It was left as it is.")


def deciding(layers: Sequence[Settings], name: str) -> tuple[Any, Path]:
    """The value of a key such as `a.b` in the last of the layers that sets it, and that file. None where none does."""
    stated = [(settings.get(*name.split(".")), settings.path) for settings in reversed(layers)]
    return next((each for each in stated if each[0] is not None), stated[0])
