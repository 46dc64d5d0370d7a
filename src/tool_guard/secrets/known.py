"""The secret values that variables and files hold, in the forms in which a program may print them."""

from __future__ import annotations

from tool_guard.core.jsontext import dumps
from tool_guard.core.text import word_set
from tool_guard.secrets.files import is_public
from tool_guard.secrets.names import is_secret_name, words_of
from tool_guard.secrets.settings import bare, settings_in
from tool_guard.secrets.text import spans
from tool_guard.secrets.values import is_credential, is_harmless, shapes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from tool_guard.core.disk import Disk

SHORTEST = 8
MAX_FILE = 1024 * 1024
_SHORTEST_PLAIN = 12  # of a number, or of words in one letter case
_SHORTEST_RANDOM = 24
_COMMON = word_set(
    """password passwd pass secret key token api jwt app my the a test testing dev development local localhost staging
    production prod example sample default dummy fake mock demo admin administrator root user guest postgres postgresql
    mysql redis mongo minioadmin db database change me in not for only insecure qwerty abc abcd"""
)
_IDENTIFIERS = word_set("id sha commit revision version digest public publishable")


def is_telling(value: str) -> bool:
    """Whether finding this value in a text shows that the secret is there, and not an ordinary word or number."""
    letters = "".join(filter(str.isalnum, value))
    is_plain = letters.isdecimal() or (letters.isalpha() and (letters[1:].islower() or letters.isupper()))
    if len(value) < SHORTEST or len(set(value)) < 4 or (is_plain and len(letters) < _SHORTEST_PLAIN):
        return False
    words = words_of(value)
    return not (words and _COMMON.issuperset(words) and sum(map(str.isdecimal, value)) <= 4)


def in_variable(name: str, value: str) -> Iterator[str]:
    """Of an address, a connection string or a document, only the credentials in it."""
    is_named = is_secret_name(name) and not is_harmless(value)
    parts = [value[start:end] for start, end in spans(value)] if is_named or is_credential(value) else []
    if is_named and not (parts and ("://" in value or " " in value)):
        parts.append(value)
    for part in parts:
        yield from _forms(part)


def in_file(disk: Disk, path: str, limit: int = MAX_FILE) -> Iterator[tuple[str, str]]:
    return in_content(path, disk.head(path, limit) or b"")


def in_content(path: str, content: bytes) -> Iterator[tuple[str, str]]:
    """Each value with the name of its variable, or else that of the file."""
    encoding = "utf-16" if content[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8"  # `utf-8-sig` costs an import
    text = content.decode(encoding, "replace").removeprefix("\ufeff")
    file = path.rpartition("/")[2]
    if "\0" in text or is_public(file.lower(), text):
        return
    if text.startswith("-----BEGIN"):  # a project may hold hundreds, and they need no names
        yield from ((file, each) for start, end in shapes(text) for each in _forms(text[start:end]))
        return
    between, done = [], 0
    for name, start, end in settings_in(text):
        value = bare(text[start:end]).replace('\\"', '"')
        if name.isidentifier() and value and value[0] not in "={[" and "=" in text[max(0, start - 4) : start]:
            between.append(text[done : text.rfind("\n", 0, start) + 1])
            done = end
            found = _forms(value) if _looks_random(name, value) else in_variable(name, value)
            yield from ((name, each) for each in found)
    others = "".join([*between, text[done:]]).splitlines()
    rest = "\n".join(others).strip()
    parts = [rest[start:end] for start, end in spans(rest)]
    if file == ".pgpass":
        parts = [line.split(":", 4)[-1] for line in others if line[:1] != "#"]
    elif not parts and len(rest.split(None, 1)) == 1 and rest[0] not in "#{[":  # the whole file is one key
        parts = [rest]
    yield from ((file, each) for part in parts for each in _forms(part))


def _looks_random(name: str, value: str) -> bool:
    """In a file of secrets, a key under a name that does not tell."""
    pieces = value.rstrip("=").replace("+", "").replace("_", "-").split("-")
    longest = max(pieces, key=len)
    is_random = len(longest) >= _SHORTEST_RANDOM and not longest.isalpha() and all(map(str.isalnum, pieces))
    return is_random and _IDENTIFIERS.isdisjoint(words_of(name))


def _forms(value: str) -> Iterator[str]:
    """A key is found line by line, since its lines are printed with numbers, indented or escaped."""
    for line in value.replace("\\n", "\n").split("\n"):
        line = line.strip()
        if len(line) >= SHORTEST and not line.startswith("-----"):
            yield line
            if '"' in line or "\\" in line:
                yield dumps(line).decode()[1:-1]
            if "%" in line:
                from urllib.parse import unquote

                yield unquote(line)
