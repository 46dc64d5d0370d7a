"""Whether an effect puts a secret where it does not belong: into git, an address or a message."""

from __future__ import annotations

from tool_guard.core.effects import GitStep, Host, Kind, Mark, Step, is_loopback
from tool_guard.core.text import first_of, is_known
from tool_guard.policy.guards import Row
from tool_guard.secrets.typed import known_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from tool_guard.core.effects import Effect
    from tool_guard.policy.case import Case

_STEP_COST = 5000  # in entries of a walk, for its runs of git
_SHORTEST_ADDRESS = 10  # after the host
_TAKE_A_MESSAGE = frozenset(["commit-tree", "merge", "notes", "tag"])
# The fields of a tool that people or a search engine read. Any other may be how a service is given its credential.
_PROSE = frozenset(["body", "comment", "description", "message", "q", "query", "subject", "summary", "text", "title"])


def stored_in_git(case: Case, effect: Effect) -> Sequence[str]:
    """The files by which `git add` or `git commit` brings a secret into the repository."""
    step = effect.on
    if not isinstance(step, GitStep) or step.step not in (Step.STAGE, Step.COMMIT):
        return ()
    if effect.remote or not is_known(step.folder) or not case.world.walker.spend(_STEP_COST, step.folder):
        return ()
    from tool_guard.policy.guards.staging import Staging

    return Staging(case, effect, step).files_with_secrets()


def pushed(case: Case, effect: Effect) -> Sequence[str]:
    """The secret files that `git push` takes along, which a person or a script may have committed."""
    argv, folder, world = effect.part.argv, effect.part.folder, case.world
    is_push = "push" in argv and argv[0].rpartition("/")[2] == "git"
    repository = world.repository(world.resolve(folder)) if is_push and folder else None
    if repository is None or not world.walker.spend(_STEP_COST, folder):
        return ()
    from tool_guard.secrets.additions import unpushed

    words = argv[argv.index("push") + 1 :]
    sources = [word.lstrip("+").partition(":")[0] for word in words if word[:1] != "-"][1:]  # after the remote
    if not {"--all", "--branches", "--mirror"}.isdisjoint(words) or not all(map(is_known, sources)):
        return unpushed(world, repository, ["--branches"])
    return unpushed(world, repository, [each for each in sources if each[:1] not in ("", "-")] if sources else ["HEAD"])


def typed_in_address(case: Case, effect: Effect) -> Sequence[str]:
    """A secret that the call spells out in a URL. One that it reads there is followed by the analysis."""
    if is_loopback(effect.target):
        return ()
    names, paths = _requested(effect)
    if known_in(names, case.world):
        return [effect.target]
    if len(paths) < _SHORTEST_ADDRESS:
        return ()
    from tool_guard.secrets.contents import issued_tokens
    from tool_guard.secrets.project import KnownValues

    if "%" in paths:
        from urllib.parse import unquote

        paths += " " + unquote(paths)
    found = issued_tokens(paths) or KnownValues(case.world, case.site.real_root).within(paths)
    return [effect.target] if found else ()


def _requested(effect: Effect) -> tuple[str, str]:
    """The names that a command asks for, hosts among them, and the paths and queries. A login is neither."""
    words, is_query = effect.part.argv or [effect.part.source], effect.kind is Kind.FETCH
    host = effect.target.lower() if isinstance(effect.on, Host) else ""
    names, paths = [], []
    for before, word in zip(["", *words], words, strict=False):
        _, scheme, address = word.partition("://")
        if " " in word and not scheme:
            continue
        if scheme or (host and host in word.lower()):
            address = address if scheme else word
            end = first_of(address, "/?#")
            names.append(address[:end].rpartition("@")[2])
            paths.append(address[end:])
        elif is_query and host and _is_field(word):  # as in `curl -G -d a=b`
            paths.append(word)
        elif is_query and "-" not in (before[:1], word[:1]):  # as in `dig NAME` and `gh api PATH`
            names.append(word)
    return " ".join(names), " ".join(paths)


def _is_field(word: str) -> bool:
    """`a=b` or `--data=a=b`, but not `--password=b`."""
    return "=" in (word.partition("=")[2] if word.startswith("--") else word)


def typed_in_message(case: Case, effect: Effect) -> Sequence[str]:
    """A known secret in what others will read: the message of a commit or a tag, or the text of a pull request."""
    is_commit = isinstance(effect.on, GitStep) and effect.on.step is Step.COMMIT
    has_message = effect.kind is Kind.REPO and not _TAKE_A_MESSAGE.isdisjoint(effect.part.argv)
    if not (is_commit or has_message or Mark.BRANCH in effect.marks):
        return ()
    text = f"{' '.join(effect.part.argv)} {effect.part.source}"
    return [effect.target] if known_in(text, case.world) else ()


def typed_in_input(case: Case, effect: Effect) -> Sequence[str]:
    """A known secret in a web search, or in what an MCP tool posts."""
    is_mcp = effect.kind is Kind.UNKNOWN and effect.target == case.call.tool and case.call.tool.startswith("mcp__")
    if not (is_mcp or case.analysis.tool == "WebSearch"):
        return ()
    return [effect.target] if known_in(" ".join(_prose(dict(case.call.input))), case.world) else ()


def _prose(given: object) -> Iterator[str]:
    pending = [(given, False)]
    while pending:
        value, is_prose = pending.pop()
        if isinstance(value, str):
            yield value if is_prose else ""
        elif isinstance(value, list):
            pending += [(item, is_prose) for item in value]
        elif isinstance(value, dict):
            pending += [(item, is_prose or str(name).lower() in _PROSE) for name, item in value.items()]


# fmt: off
ROWS = (
    Row(42, "secret-read", [Kind.REPO], stored_in_git, "it puts a secret into git",
        "Leave that file out or add it to .gitignore, and have the code read the value from the environment."),
    Row(42, "secret-read", [Kind.CHANGE, Kind.DESTROY], pushed, "it pushes a commit with a secret file",
        "Tell the user, who must take the file out of the commits first."),
    Row(43, "secret-read", [Kind.FETCH, Kind.SEND], typed_in_address, "it puts a secret in a URL",
        "Send the credential in a header, from its variable."),
    Row(44, "secret-read", [Kind.REPO, Kind.CHANGE], typed_in_message, "it puts a secret in a message",
        "Refer to the secret by its name."),
    Row(45, "secret-read", [Kind.FETCH, Kind.UNKNOWN], typed_in_input, "it puts a secret in a search or a message",
        "Refer to the secret by its name."),
)
# fmt: on
