"""The variables that a call inherits. Their values stay gaps, which say where they hold a secret."""

from __future__ import annotations

from tool_guard.core.text import UNKNOWN, Origin, gap_from, gap_of, origins_in
from tool_guard.core.trace import LOADED
from tool_guard.secrets.names import is_secret_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Mapping, Sequence

    from tool_guard.core.trace import Trace
    from tool_guard.core.world import World

SOURCED = "sourced files"  # among a command's variables, what they exported. No variable can have this name.
_FROM_FILE = "loaded "  # among them too, before the name of a secret that an env file gives
_NO_VARIABLES: Mapping[str, str] = {}
_LISTING = gap_from(Origin.POSSIBLE, "the whole environment")


def inherited(world: World, name: str, own: Mapping[str, str] = _NO_VARIABLES) -> str:
    """`own` are the command's variables, which tell what env files have added."""
    gap = gap_from(Origin.VARIABLE, name, own.get(_FROM_FILE + name, UNKNOWN))
    return gap_from(Origin.SECRET, f"the variable {name}", gap) if _is_secret(world, name) else gap


def with_files(trace: Trace, own: Mapping[str, str], paths: Sequence[str]) -> dict[str, str]:
    """A command's variables once it has loaded these env files."""
    loaded = {**own, LOADED: "\n".join([own.get(LOADED, ""), *paths])}
    for path in paths:
        if text := trace.world.text_of(path, "/"):
            from tool_guard.secrets.contents import secret_names

            trace.budget.spend(len(text) // 16)
            loaded |= {_FROM_FILE + name: gap_from(Origin.FILE, path) for name in secret_names(text)}
    return loaded


def _is_secret(world: World, name: str) -> bool:
    value = world.environ.get(name)
    if value is None:  # the shell's start-up files may yet set it
        return name.isupper() and is_secret_name(name)
    from tool_guard.secrets.values import is_secret

    return is_secret(name, value)


def environment_listing(world: World, own_values: Iterable[str]) -> str:
    """What `env` prints. `own_values` are those that the call has set."""
    lines = [gap_from(Origin.LINE, name) for name in world.environ if _is_secret(world, name)]
    return "".join([*lines, _LISTING, gap_of(*own_values)])


def printed_variables(world: World, own: Mapping[str, str], names: Sequence[str]) -> str:
    """What a program prints of its environment, of which the call has set `own`: these variables, or else all."""
    if not names or not all(map(str.isidentifier, names)):
        return environment_listing(world, own.values())
    values = [own.get(name) or inherited(world, name, own) for name in names]
    return gap_of(*values, own.get(SOURCED, "") if origins_in(gap_of(*values)) else "")


def filtered(world: World, text: str, shows: Callable[[str], bool]) -> str:
    """A listing less the secret lines that a filter drops. Any other text is left as it is."""
    for origin, name in origins_in(text):
        if origin is Origin.LINE and not shows(f"{name}={world.environ.get(name, '')}"):
            text = text.replace(gap_from(origin, name), "")
    return text
