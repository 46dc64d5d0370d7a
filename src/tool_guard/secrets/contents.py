"""Where a file's text holds a secret. The more its name says, the less a value has to show.

In a file that is known for secrets, all counts that is not plainly harmless. In any other, `fields` and `values` find
the candidates, as they do for the log, and a candidate counts only if it looks like the real thing.
"""

from __future__ import annotations

from tool_guard.core.text import ALPHANUMERIC, word_set
from tool_guard.secrets.fields import named
from tool_guard.secrets.files import is_env_file, is_private_settings, is_secret_path
from tool_guard.secrets.names import PARAMETERS, is_secret_name, words_of
from tool_guard.secrets.quoting import CLASSES, NAME, ascii_lower, next_place
from tool_guard.secrets.settings import bare, settings_in
from tool_guard.secrets.text import spans
from tool_guard.secrets.values import is_credential, is_harmless, shapes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from tool_guard.secrets.quoting import Span

_TEMPLATES = (".dist", ".defaults", ".default", ".schema", ".tpl", ".tmpl", ".test", ".testing", ".ci")
_SETTINGS = (".json", ".yaml", ".yml", ".toml", ".ini", ".cfg", ".conf", ".config", ".properties", ".sh")
_SHOWS_SAMPLES = word_set(
    """test tests testdata testing spec specs fixture fixtures mock mocks example examples sample samples conftest
    stories"""
)
_SAMPLE_WORDS = _SHOWS_SAMPLES | word_set(
    "dummy fake foo bar dev local localhost postgres mysql redis root admin user guest pass passwd password pwd secret"
)
_ALSO_SECRET = word_set("salt seed pin pepper")
_SAMPLE_SIGNS = ("example", "sample", "dummy", "xxxxx", "00000000")
_COUNTING = ("12345", "abcde")
_LEAST_RANDOM = 12
_LEAST_WORD = 8
_LONGEST_VALUE = 4096


def secret_spans(path: str, text: str) -> list[Span]:
    """`path` is in lower case, and from the top of the project where it lies in one."""
    if is_secret_path(path):
        found = [*_unless_harmless(text), *_in_comments(text), *_evident(path, text)]
        return [span for span in found if not (path.endswith(_TEMPLATES) and _is_sample(text[span[0] : span[1]]))]
    if is_private_settings(path):
        keys = [(start, end) for name, start, end in settings_in(text) if _is_key(name, bare(text[start:end]))]
        return [*keys, *[(start, end) for start, end in spans(text) if _is_private(text, start, end)]]
    return list(_evident(path, text))


def is_secret_setting(name: str, value: str) -> bool:
    """Unless it is plainly none."""
    if is_harmless(value) or value in ("{", "[", "{}", "[]"):
        return False
    if is_secret_name(name) or not _ALSO_SECRET.isdisjoint(words_of(name)[-1:]) or is_credential(value):
        return True
    return (
        _has_mixed_word(value) or "\n" in value or ("://" not in value and any(sign in value[1:] for sign in "!#%^&"))
    )


def secret_names(text: str) -> list[str]:
    """The variables to which an env file gives a secret."""
    return [name for name, start, end in settings_in(text) if name and is_secret_setting(name, bare(text[start:end]))]


def is_unmistakable(value: str) -> bool:
    """Whether nobody would write this secret by chance."""
    return _is_random(value) or (_has_mixed_word(value) and not _is_sample(value))


def issued_tokens(address: str) -> list[str]:
    """Less what a signed link or a webhook's address is meant to hold."""
    found = [(address[start:end], address[start - 1 : start]) for start, end in _evident("", address)]
    return [value for value, before in found if before == "=" and _is_issued(value)]


def _is_issued(value: str) -> bool:
    return any(shapes(value)) and not value.startswith(("eyJ", "AKIA", "ASIA"))


def _unless_harmless(text: str) -> Iterator[Span]:
    for name, start, end in settings_in(text):
        written = text[start:end].strip()
        value = bare(written)
        if not name:
            is_heading = written[:1] + written[-1:] == "[]" or written.endswith(":")
            if written.strip("\ufeff{}[],-") and not (is_heading and not _has_mixed_word(written)):
                yield start, end
        elif _switches(name) > 3 or written.startswith("=") or (len(name) > 40 and not name.isupper()):
            yield text.rfind("\n", 0, start) + 1, end  # the last line of a key in base64
        elif is_secret_setting(name, value):
            passwords = list(shapes(value)) if "://" in value and not is_secret_name(name) else []
            start = text.find(value, start)
            rest = value[passwords[-1][1] :] if passwords else "?"
            for left, right in [(0, len(value))] if "?" in rest or _has_mixed_word(rest) else passwords:
                yield start + left, start + right


def _in_comments(text: str) -> Iterator[Span]:
    end = 0
    while (start := text.find("#", end)) >= 0:
        end = next_place(text, "\n", start)
        if any(_is_key("", word.strip("#\"'(),.")) for word in text[start:end].split()):
            yield start + 1, end


def _evident(path: str, text: str) -> Iterator[Span]:
    """Tests and examples are full of made-up values, so only a token in its issuer's form counts there."""
    shows_samples = not _SHOWS_SAMPLES.isdisjoint(words_of(path)) and not is_env_file(path)
    signs = (*_SAMPLE_SIGNS, *_COUNTING, "test", "fake") if shows_samples else _SAMPLE_SIGNS
    for start, end in shapes(text):
        value, before = text[start : min(end, start + _LONGEST_VALUE)], text[max(0, start - 24) : start]
        if before.endswith("-----"):
            is_real = not shows_samples and (_is_random(value) or text.startswith("-----BEGIN"))
        elif text.startswith("@", end) and before.endswith((":", "/")):
            is_real = _is_random(value) or not (shows_samples or _is_sample(value) or value.strip(NAME + "!*+=@#"))
        elif value.startswith("eyJ"):
            is_real = value.count(".") == 2 and not shows_samples
        else:
            is_real = _is_token(value, before)
        if is_real and not any(sign in value.lower() for sign in signs):
            yield start, end
    for start, end in () if shows_samples else named(text, ascii_lower(text)):
        value = text[start : min(end, start + _LONGEST_VALUE)]
        is_chosen = path.endswith(_SETTINGS) and _has_mixed_word(value) and value[:1].isalnum()
        if (_is_random(value) or is_chosen) and _is_one_value(text, start, value):
            yield start, end


def _is_token(value: str, before: str) -> bool:
    """Not a stretch of base64, the key's id in a signed link, or a name such as `hf_model.wav2vec2`."""
    is_encoded = before[-1:] in ("+", "/") and not before.strip(ALPHANUMERIC + "+/")
    if is_encoded or before.endswith("Credential="):
        return False
    longest = max(value.replace("-", "_").replace(".", "_").split("_"), key=len)
    return value[:4] in ("AKIA", "ASIA") or _is_random(longest) or (_switches(value) > 1 and not value.islower())


def _is_key(name: str, value: str) -> bool:
    """Under a name that does not tell. Ids and digests are mostly in one letter case."""
    is_jumble = _is_random(value) and value.rstrip("=").isalnum() and not (value.islower() or value.isupper())
    return is_jumble and words_of(name)[-1:] != ["id"]


def _is_private(text: str, start: int, end: int) -> bool:
    value = text[start:end]
    is_user = text.endswith("://", 0, start) and not _is_random(value)
    return len(value) > 5 and not is_user and not value.startswith(("var.", "local.", "data."))


def _is_one_value(text: str, start: int, value: str) -> bool:
    """Not code, prose or an address, and not a digest under the bare name `key` or `signature`."""
    before = text[max(0, start - 40) : start].rstrip("\\\"': =").lower()
    name = before[len(before.rstrip(NAME)) :]
    if name in PARAMETERS or name.endswith("-credential") or text.startswith("(", start + len(value)):
        return False
    is_sample = any(sign in value.lower() for sign in (*_SAMPLE_SIGNS, *_COUNTING))
    return value.isascii() and len(value.split()) == 1 and "://" not in value and not is_sample


def _is_sample(value: str) -> bool:
    is_stock = len(value) < 5 or "1234" in value or "password" in value or not _SAMPLE_WORDS.isdisjoint(words_of(value))
    return is_stock and not _is_random(value)


def _is_random(value: str) -> bool:
    """Letters alone count only where their case is mixed evenly, as it is not in a name."""
    is_jumbled = (
        len(value) >= 2 * _LEAST_RANDOM and value.isalnum() and 0.25 < sum(map(str.isupper, value)) / len(value) < 0.75
    )
    return is_jumbled or (len(value) >= _LEAST_RANDOM and _switches(value) > 2)


def _switches(value: str) -> int:
    """How often a letter and a digit stand side by side."""
    classes = value.encode("ascii", "replace").translate(CLASSES)
    return classes.count(b"a0") + classes.count(b"0a")


def _has_mixed_word(value: str) -> bool:
    words = value.encode("ascii", "replace").translate(CLASSES).split()
    return _is_random(value) or any(len(word) >= _LEAST_WORD and b"a" in word and b"0" in word for word in words)
