"""The little that the hook learns from a host's transcript, which it reads only at its ends."""

from __future__ import annotations

from tool_guard.core.disk import Disk
from tool_guard.core.jsontext import loads
from tool_guard.core.system import one_form

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

_WINDOW = 256 * 1024


def last_words(path: str) -> str:
    """The agent's last message since the user spoke."""
    for entry in _entries(path):
        message = entry.get("message") or entry.get("payload") or entry
        if not isinstance(message, dict) or entry.get("isSidechain") or entry.get("isMeta"):
            continue
        role = message.get("role") or message.get("type")
        text = _text(message.get("content"))
        if text and role in ("user", "assistant", "gemini"):
            return "" if role == "user" else text
    return ""


def first_folder(path: str) -> str:
    """Where a Codex conversation began, which the first entry of its transcript says."""
    try:
        folder = loads((Disk().head(path, _WINDOW) or b"").partition(b"\n")[0])["payload"]["cwd"]
    except (ValueError, LookupError, TypeError):
        return ""
    return one_form(folder) if isinstance(folder, str) and one_form(folder).startswith("/") else ""


def _text(content: object) -> str:
    blocks = content if isinstance(content, list) else [{"text": content}]
    texts = [block.get("text") for block in blocks if isinstance(block, dict)]
    return " ".join([text for text in texts if isinstance(text, str)]).strip()


def _entries(path: str) -> Iterator[dict[str, Any]]:
    """The latest first."""
    disk = Disk()
    tail = disk.head(path, _WINDOW, max(0, disk.size(path) - _WINDOW)) or b""
    for line in reversed(tail.split(b"\n")):
        try:
            entry = loads(line)
        except ValueError:
            continue
        if isinstance(entry, dict):
            yield entry
