"""JSON for the hook's path, where importing `json` (and with it `re` and `enum`) would double the cost of a call."""

from __future__ import annotations

from jiter import from_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_CONTROLS = ((0, 32), (0x7F, 0xA0), (0x2028, 0x202F), (0x2066, 0x206A))  # with those that turn the direction of text
_ESCAPES = {code: f"\\u{code:04x}" for start, end in _CONTROLS for code in range(start, end)}


def loads(data: bytes) -> Any:
    """Parse strict JSON. A repeated key is ambiguous, so it raises ValueError like any other fault."""
    return from_json(data, allow_inf_nan=False, cache_mode="none", catch_duplicate_keys=True)


def dumps(value: object) -> bytes:
    """One line of UTF-8 JSON. A lone surrogate, which no strict reader accepts, becomes `?`."""
    return _text(value).encode(errors="replace")


def as_list(value: object) -> list[object]:
    """The items of a field that may hold a list, one value or nothing."""
    return value if isinstance(value, list) else [] if value is None else [value]


def _text(value: object) -> str:
    if isinstance(value, str):
        text = value.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
        return f'"{text if text.isprintable() else text.translate(_ESCAPES)}"'
    if value is None:
        return "null"
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, int | float):
        return repr(value)
    if isinstance(value, dict):
        return "{" + ",".join([f"{_text(str(key))}:{_text(item)}" for key, item in value.items()]) + "}"
    if isinstance(value, list | tuple):
        return "[" + ",".join(map(_text, value)) + "]"
    raise TypeError(f"{type(value).__name__} has no JSON form")
