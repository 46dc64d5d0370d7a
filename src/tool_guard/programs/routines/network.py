"""Actions that reach a host."""

from __future__ import annotations

from tool_guard.model import UNKNOWN, is_known
from tool_guard.programs.values import evaluate, phrase

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tool_guard.programs.description import Rule
    from tool_guard.programs.effects import Run


def host_of(address: str) -> str:
    """The host in a URL, `user@host:path` or `host:port`. A gap before the path could make it any host."""
    scheme, found, rest = address.partition("://")
    if not (found and scheme.replace("+", "").isalnum()):
        rest = address
    for end in "/?#":
        rest = rest.partition(end)[0]
    rest = rest.removesuffix(f":{UNKNOWN}")  # `localhost:$PORT`
    # Clients disagree on whether a backslash ends the host, and curl expands braces.
    if not is_known(rest) or "\\" in rest or "{" in rest:
        return UNKNOWN
    rest = rest.rpartition("@")[2]
    if rest[:1] == "[":
        return rest[1:].partition("]")[0].lower()
    return rest.lower() if rest == "::1" else rest.partition(":")[0].lower().rstrip(".") or "localhost"


def file_in(address: str) -> str | None:
    """The path of a `file:` URL."""
    if address[:5].lower() != "file:":
        return None
    from urllib.parse import unquote

    path = address[5:].partition("?")[0].partition("#")[0]
    return unquote("/" + path[2:].partition("/")[2] if path[:2] == "//" else path)


def fetch_(run: Run, rule: Rule) -> None:
    """`fetch addresses`, or `fetch "a service"` for one that the program picks itself."""
    _reach(run, rule, "read")
    run.fetched = True


def send_(run: Run, rule: Rule) -> None:
    _reach(run, rule, "write")
    run.fetched = True


def _reach(run: Run, rule: Rule, on_file: str) -> None:
    reached = False
    for term in rule.terms:
        for word in term:
            if word[0] == '"' and "://" not in word:
                run.trace.add(rule.action, phrase([word], run.values), (), rule.safer)
                reached = True
                break
            addresses = evaluate([word], run.values)
            for address in addresses:
                path = file_in(address)
                if path is None:
                    run.trace.add(rule.action, host_of(address), (), rule.safer)
                else:
                    run.trace.touch(on_file, path, run.cwd)
            if addresses:
                reached = True
                break
    if not reached:
        run.trace.add(rule.action, UNKNOWN, (), rule.safer)
