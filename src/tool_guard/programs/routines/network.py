"""Actions that reach a host."""

from __future__ import annotations

from tool_guard.core.effects import KINDS, Kind, LocalWebServer, Mark, Target, is_loopback, marks_among
from tool_guard.core.text import NUMBER, UNKNOWN, first_of, is_known, without_origins
from tool_guard.core.trace import STANDARD_INPUT
from tool_guard.programs.terms import evaluate, phrase

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from tool_guard.core.trace import Trace
    from tool_guard.programs.description import Rule
    from tool_guard.programs.run import Action, Run

_WEB = ("http", "https")
# Here `scheme:///name` is on this machine. For any other scheme, curl takes the name for the host.
_WITH_SOCKETS = ("file", "unix", "npipe", "sqlite", "duckdb", "postgres", "mysql", "mariadb", "redis", "mongodb")


def host_of(address: str, is_web: bool = False) -> str:
    """The host in a URL, `user@host:path` or `host:port`. A gap before the path could make it any host.

    `is_web` says that the client takes an address with no scheme for HTTP.
    """
    address = without_origins(address).lower()
    scheme, colon, rest = address.partition(":")
    is_http = bool(colon) and scheme in _WEB
    is_url = is_http or (rest[:2] == "//" and scheme.replace("+", "").isalnum())
    if is_url:
        address = rest[2:] if scheme.startswith(_WITH_SOCKETS) else rest.lstrip("/")
    rest = address.partition("/")[0]
    # To ssh the host of `a#@b` and `a:x@b` is b. To curl that of the first is a, and to git that of the second.
    if not (is_web or is_http) and "@" in rest[first_of(rest, "?#" if is_url else "?#:") :]:
        return UNKNOWN
    rest = rest[: first_of(rest, "?#")].removesuffix(f":{UNKNOWN}")  # `localhost:$PORT`
    # Clients disagree on whether a backslash ends the host, and curl expands braces.
    if not is_known(rest) or "\\" in rest or "{" in rest:
        return UNKNOWN
    rest = rest.rpartition("@")[2]
    if rest[:1] == "[":
        return rest[1:].partition("]")[0]
    return rest if rest == "::1" else rest.partition(":")[0].rstrip(".") or "localhost"


def file_in(address: str) -> str | None:
    """The path of a `file:` URL."""
    if address[:5].lower() != "file:":
        return None
    from urllib.parse import unquote

    path = address[5:].partition("?")[0].partition("#")[0]
    return unquote("/" + path[2:].partition("/")[2] if path[:2] == "//" else path)


def reach(kind: Kind, address: str, trace: Trace, request: str = "", safer: str = "", is_web: bool = False) -> None:
    """Record a visit to an address. `request` is whatever else goes with it. `is_web` makes HTTP the default."""
    _, is_url, rest = address.partition("://")
    trace.expose(rest[first_of(rest, "/?#") :], Kind.COPY)
    is_computed = is_url and (trace.is_filled_in or not is_known((address + request).replace(NUMBER, "")))
    host = host_of(address, is_web)
    is_local = is_loopback(host) and (address[:4] == "http" if is_url else is_web)
    trace.add(kind, LocalWebServer(host) if is_local else host, (Mark.COMPUTED,) if is_computed else (), safer)


def _reach(run: Run, rule: Rule) -> None:
    """`fetch addresses` and `send addresses`. A quoted phrase names a service that the program picks itself."""
    run.fetched = True
    reached = [any(_reach_all(run, rule, word) for word in term) for term in rule.terms]
    if not any(reached):
        run.trace.add(KINDS[rule.action], UNKNOWN, (), rule.safer)


def _reach_all(run: Run, rule: Rule, word: str) -> bool:
    """Whether this alternative of a term names anything."""
    kind, marks = KINDS[rule.action], run.marks(rule)
    if word[0] == '"' and "://" not in word:
        name = without_origins(phrase([word], run.values))
        is_host = name.islower() and "." in name
        run.trace.add(kind, name if is_host else Target(name), marks_among(marks), rule.safer)
        return True
    addresses = evaluate([word], run.values)
    for address in addresses:
        if (path := file_in(address)) is None:
            reach(kind, address, run.trace, " ".join(run.command.argv), rule.safer, "web" in marks)
        else:
            run.trace.touch(Kind.READ if kind is Kind.FETCH else Kind.WRITE, path, run.cwd)
    return bool(addresses)


def _form(run: Run, rule: Rule) -> None:
    """`form fields` copies the files in curl's `name=@a,"b";type=x`, `name=<a` and `name=text;headers=@a`."""
    import re

    for field in run.terms(rule):
        value = field.partition("=")[2] or field
        starts = "^@|," if value[:1] == "@" else "^<"
        paths = re.findall(rf'(?:{starts}|;\s*(?i:headers)=[@<])\s*(?:"((?:\\.|[^"\\])*)"|([^;,]*))', value)
        if value[:1] == "<":  # a comma does not end this name
            paths.append(("", value[1:].partition(";")[0].strip(' "')))
        for quoted, plain in paths if is_known(value[:1]) else [("", UNKNOWN)]:
            path = re.sub(r'\\(["\\])', r"\1", quoted) or plain.strip()
            if path and path not in STANDARD_INPUT:
                run.take_in(path, Kind.COPY)
                run.trace.touch(Kind.COPY, path, run.cwd)


ACTIONS: Mapping[str, Action] = {"fetch": _reach, "send": _reach, "form": _form}
