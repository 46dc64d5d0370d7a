"""Masks credentials in a command or a URL, leaving its shell syntax as it was. The hook cannot afford `re`."""

from __future__ import annotations

from tool_guard.state.redaction import MASK

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    Span = tuple[int, int]

_LOWER = {code: code + 32 for code in range(65, 91)}  # unlike str.lower, this keeps every position
_NAME = "abcdefghijklmnopqrstuvwxyz0123456789_-."
_VALUE_ENDS = " \t\r\n'\"`;&|<>()"

_STEMS = (
    "pass",
    "pwd",
    "secret",
    "token",
    "key",
    "auth",
    "bearer",
    "cookie",
    "credential",
    "sig",
    "_pat",
    "identified",
    "_pw",
    "jwt",
)
_SECRET_ENDINGS = (
    "password",
    "passwd",
    "passphrase",
    "secret",
    "token",
    "apikey",
    "accesskey",
    "privatekey",
    "secretkey",
)
_SECRET_WORDS = frozenset(["pass", "auth", "authorization", "cookie", "credential", "credentials", "storepass", "jwt"])
_SECRET_LAST_WORDS = frozenset(["key", "pwd", "pw", "pat", "sig", "signature", "bearer"])
# A name that ends so is about a secret, and is not one.
_ABOUT = frozenset(["file", "path", "dir", "stdin", "name", "id", "url", "type", "count", "limit", "sock", "py"])
_SCHEMES = ("bearer ", "basic ", "token ", "digest ", "pass:")
# How issuers start their tokens, and how long one is at least.
_PREFIXES = {
    **dict.fromkeys(["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "sk-", "AKIA", "ASIA"], 16),
    **dict.fromkeys(["sk_live_", "sk_test_", "rk_live_", "xoxb-", "xoxp-", "xoxa-", "xoxs-", "AIza", "eyJ"], 16),
    **dict.fromkeys(["npm_", "hf_", "pypi-"], 36),
}
# Program -> the options that take a password, or `user:password`.
_OPTIONS = {
    "curl": ("-u", "-su", "-ku", "-Lu", "--user", "-U", "--proxy-user", "-b"),
    "mysql": ("-p",),
    "mariadb": ("-p",),
    "mongo": ("-p",),
    "sshpass": ("-p",),
    " login": ("-p",),
    "redis-cli": ("-a",),
    "sqlcmd": ("-P",),
    "twine": ("-p",),
    "zip ": ("-P",),
    "openssl enc": ("-k", "-K"),
}
_WEBHOOKS = ("hooks.slack.com/services/", "discord.com/api/webhooks/", "api.telegram.org/bot")


def mask(text: str) -> str:
    lowered = text.translate(_LOWER)
    spans = [*_named(text, lowered), *_in_urls(text), *_issued(text), *_options(text), *_piped(text), *_keys(text)]
    kept = []
    done = 0
    for start, end in sorted(spans):
        if start < end and end > done:
            kept += [text[done:start], MASK] if start >= done else []
            done = end
    return "".join(kept) + text[done:]


def _places(text: str, word: str) -> Iterator[int]:
    found = text.find(word)
    while found >= 0:
        yield found
        found = text.find(word, found + len(word))


def _name_end(lowered: str, start: int, limit: int = 80) -> int:
    rest = lowered[start : start + limit]
    return start + len(rest) - len(rest.lstrip(_NAME))


def _until(text: str, start: int, ends: str, limit: int = 4096) -> int:
    end = min(len(text), start + limit)
    for sign in ends:
        found = text.find(sign, start, end)
        end = end if found < 0 else found
    return end


def _value(text: str, start: int, ends: str = _VALUE_ENDS) -> Span:
    """A word or a quoted string. A variable or a substitution holds no secret, and may be a command."""
    quote = text[start : start + 2] if text.startswith('\\"', start) else text[start : start + 1]
    if quote in ("'", '"', '\\"'):
        start += len(quote)
        if text[start : start + 1] in " \n;":  # the quote closes a string, as in `grep "token=" file`
            return start, start
        ends = quote[-1] + "\n"
    for scheme in _SCHEMES:
        if text[start : start + len(scheme)].lower() == scheme:
            start += len(scheme)
    end = _until(text, start, ends)
    while ends == _VALUE_ENDS and text[end - 1 : end + 1] == "\\ " and end < start + 200:  # an escaped space
        end = _until(text, end + 1, ends)
    value = text[start:end]
    if quote != "'":
        value = "" if value.startswith("$") else value.partition("$(")[0].partition("`")[0].rstrip("\\")
    return start, start + len(value)


def _is_secret(name: str, in_query: bool) -> bool:
    words = name.replace("-", " ").replace("_", " ").replace(".", " ").split()
    if words[-1] in _ABOUT:
        return False
    if words[-1] in _SECRET_LAST_WORDS and (in_query or len(words) > 1):
        return True
    return any(word in _SECRET_WORDS or word.endswith(_SECRET_ENDINGS) for word in words)


def _named(text: str, lowered: str) -> Iterator[Span]:
    """`TOKEN=x`, `--password x`, `"secret": "x"`, `Authorization: Bearer x`, `?key=x`, `PASSWORD 'x'`."""
    for stem in _STEMS:
        for found in _places(lowered, stem):
            before = lowered[max(0, found - 80) : found]
            lead = before.rstrip(_NAME)
            end = _name_end(lowered, found)
            name = before[len(lead) :] + lowered[found:end]
            after = lowered[end : end + 40]
            rest = after.lstrip("\\'\"]").lstrip(" ")
            if name == "bearer" or (name == "identified" and after.startswith(" by ")):
                yield _value(text, end + (1 if name == "bearer" else 4)) if after.startswith(" ") else (0, 0)
            elif not _is_secret(name, lead.endswith(("?", "&"))):
                continue
            elif rest.startswith(("=", ":")) and not rest.startswith(("==", "::")):
                spaced = rest[0] == ":" or after[0] != "="
                start = end + len(after) - len(rest[1:].lstrip(" ") if spaced else rest[1:])
                # Such a header's value runs on past a space, as in `Authorization: ApiKey x`.
                runs_on = name.endswith("cookie") or (name.endswith("authorization") and lead.endswith(("'", '"')))
                yield _value(text, start, "'\"\n" if runs_on and after[0] == ":" else _VALUE_ENDS)
            elif after.startswith((" ", "\t")) and not after.lstrip().startswith(("-", "./", "~/")):
                is_setting = lead.endswith((" set ", "/:")) or (name == "password" and after.startswith(" '"))
                if name.startswith("-") or is_setting or name.endswith(("_access_key", "authtoken")):
                    yield _value(text, end + len(after) - len(after.replace("\\\n", "  ").lstrip(" \t")))


def _in_urls(text: str) -> Iterator[Span]:
    for found in _places(text, "://"):
        start = found + 3
        user = text[start : _until(text, start, " \t\n'\"/", 1024)].rpartition("@")[0]
        name, colon, password = user.partition(":")
        if colon and not password.startswith("$") and "$(" not in password:
            yield start + len(name) + 1, start + len(user)
        if name and name[0] != "$" and (len(name) >= 20 or (not colon and text.endswith(("http", "https"), 0, found))):
            yield start, start + len(name)
        for webhook in _WEBHOOKS:
            if text.startswith(webhook, start):
                yield _value(text, start + len(webhook))


def _issued(text: str) -> Iterator[Span]:
    for prefix, shortest in _PREFIXES.items():
        end = 0
        for found in _places(text, prefix):
            if found >= end and not text[found - 1 : found].isalnum():
                end = found + _name_end(text[found : found + 4096].translate(_LOWER), 0, 4096)
                if end - found >= shortest:
                    yield found, end


def _options(text: str) -> Iterator[Span]:
    for program, options in _OPTIONS.items():
        end = 0
        for found in _places(text, program):
            if found < end:
                continue
            end = _until(text, found, "\n")
            while text[end - 1] == "\\" and end < len(text):
                end = _until(text, end + 1, "\n")
            for option in options:
                for place in _places(text[found:end], " " + option):
                    yield _option_value(text, found + place + 1 + len(option), program, option)


def _option_value(text: str, start: int, program: str, option: str) -> Span:
    following = text[start : start + 1]
    if following in " =":
        # MySQL's `-p` alone prompts, and the next word names a database.
        start, end = (0, 0) if program in ("mysql", "mariadb") else _value(text, start + 1)
    else:
        start, end = (0, 0) if option.startswith("--") else _value(text, start)
    if program == "curl" and option != "-b":
        user, colon, password = text[start:end].partition(":")
        return (start + len(user) + 1, end) if colon and not password.startswith("$") else (0, 0)
    return start, end


def _piped(text: str) -> Iterator[Span]:
    """`echo x | docker login --password-stdin`, and `gh secret set NAME --body x`."""
    for reader in ("--password-stdin", "--with-token", "chpasswd", "secret set", "sudo -S"):
        for found in _places(text, reader):
            echo = text.rfind("echo ", max(0, found - 4096), found)
            if echo >= 0 and "|" in text[echo:found]:
                yield _value(text, echo + (8 if text.startswith("echo -n ", echo) else 5))
            for option in ("<<< ", " --body ", " -b ", " --value ") if reader == "secret set" else ("<<< ",):
                place = text.find(option, found, _until(text, found, "\n;&|"))
                if place >= 0:
                    yield _value(text, place + len(option))


def _keys(text: str) -> Iterator[Span]:
    for found in _places(text, "PRIVATE KEY-----"):
        if "-----BEGIN" in text[max(0, found - 30) : found]:
            end = text.find("-----END", found)
            yield found + len("PRIVATE KEY-----"), len(text) if end < 0 else end
