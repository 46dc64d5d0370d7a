"""Adapters for agent libraries, and the MCP proxy. Each needs the extra of its own name."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Around an adapter's imports of its library."""
    try:
        yield
    except ImportError as error:
        hint = f"this needs the `{extra}` extra: in a clone of tool-guard, run pip install '.[{extra}]' ({error})"
        raise ImportError(hint, name=error.name) from error
