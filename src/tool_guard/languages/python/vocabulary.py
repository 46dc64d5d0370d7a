"""A quick look at a script's words. Most scripts that an agent writes name nothing that has an effect of its own."""

from __future__ import annotations

from tool_guard.core.text import word_set
from tool_guard.languages.cloud import CLOUD_LIBRARIES
from tool_guard.languages.environment import names_settings
from tool_guard.languages.python.tables import ALIASES, CALLS, GIT_LIBRARIES, REACHED_MODULES, UNCHECKED_MODULES

# These only work out values, which matter where another call takes them.
_WITHOUT_EFFECT = word_set(
    """@path @same @collection @reordered @counted @zipped @next_item full_path normal_path expand_user parent base_name
    @sibling @place @variable @split @letter @kind @printed @content @written @partial @thread
    @option @options @dedent decoded"""
)
_NO_WAY_IN = ("pathlib", "os.environ", "os.getenv")  # the first words of their aliases tell nothing
_WORD_BREAKS = bytes([code if chr(code).isalnum() or code == ord("_") else ord(" ") for code in range(256)])


def _telling_words() -> dict[str, set[str]]:
    """A word that may have an effect -> the modules, one of which must then be named too ("" for none)."""
    words: dict[str, set[str]] = {}
    for name, meaning in CALLS.items():
        if meaning.partition(" ")[0] not in _WITHOUT_EFFECT:
            first, _, rest = name.partition(".")
            words.setdefault(name.rpartition(".")[2], set()).add(first if rest else "")
    other_ways = [*UNCHECKED_MODULES, "tool_guard", "modules", "__dict__", "builtins"]
    other_ways += ["environ", "environb", "getenv", "getenvb"]
    other_ways += [name.partition(".")[0] for name in (*CLOUD_LIBRARIES, *GIT_LIBRARIES[1:])]
    words["update"] = {"objects", "query"}
    words["purge"] = {"control"}
    other_ways += [f"{start}{name}" for name in REACHED_MODULES for start in ("_", "__")]
    other_ways += [name.partition(".")[0] for name, meaning in ALIASES.items() if not meaning.startswith(_NO_WAY_IN)]
    return words | {word: {""} for word in other_ways}


_TELLING = _telling_words()


def may_have_effects(text: str) -> bool:
    """False only where following the code would find nothing but that it runs."""
    if not text.isascii() or names_settings(text):  # Python reads `open` in full-width letters as `open`
        return True
    words = {"", *text.encode().translate(_WORD_BREAKS).decode().split()}
    if "delete_" in text or "terminate_" in text:
        return True
    return any(not _TELLING[word].isdisjoint(words) for word in words.intersection(_TELLING))
