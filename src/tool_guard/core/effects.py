"""What a call does: effects of a closed set of kinds, each on a target."""

from __future__ import annotations

from tool_guard.core.closed import Closed
from tool_guard.core.text import is_known, legible

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterable, Mapping, Sequence
    from typing import Any, Final

    from tool_guard.core.search import Search, Sieve
    from tool_guard.core.targets import Aim


class Kind(Closed):
    # On a Place.
    STAT = "stat"  # looks at names, sizes or a checksum, not content
    USE = "use"  # consumes the content without showing it
    COPY = "copy"  # copies the content to another file or machine
    READ = "read"  # shows the content
    WRITE = "write"
    DELETE = "delete"
    # On a Host.
    FETCH = "fetch"  # queries or downloads
    SEND = "send"  # sends data out
    # On whatever a phrase names.
    RUN = "run"  # runs the project's own code, builds or tests
    REPO = "repo"  # changes the local git repository in a way that can be undone
    CHANGE = "change"  # changes what is not a file of the project: packages, processes, services, remote state
    SECRET = "secret"  # shows a credential that is in no file: a variable's, or one that a program prints
    DESTROY = "destroy"  # loses work or data for good
    PUBLISH = "publish"  # releases a package or an image
    PRIVILEGE = "privilege"  # gains or hands out privileges
    REMOTE_CODE = "remote-code"  # runs what was just downloaded or decoded
    OPAQUE = "opaque"  # runs a command or code that cannot be worked out
    TAMPER = "tamper"  # loosens the guard itself
    UNPARSED = "unparsed"  # holds shell syntax that the parser refuses
    UNREAD = "unread"  # runs what lies past a bound, such as a file that is too large to read
    UNKNOWN = "unknown"  # does something that is not described


class Mark(Closed):
    RECURSIVE = "recursive"  # the folder and everything in it
    BULK = "bulk"  # any number of files, picked by a search or a loop
    FOLLOW = "follow"  # recursive: also what the links in the folder lead to
    CREATE = "create"  # write: makes the path if it is missing, and leaves existing content alone
    FOLDER = "folder"  # write: the path is made as a folder
    APPEND = "append"  # write: adds to the end, and leaves what is there
    EDIT = "edit"  # write: changes a file that already exists
    MODE = "mode"  # write: changes permissions, owner or times, not content
    LINK = "link"  # write: replaces the name itself, not what a link there points to
    MOVE = "move"  # delete: the content lives on under another name
    FRESH = "fresh"  # delete: the place is empty, or the call itself made it under a new name
    SEARCH = "search"  # read or stat: done as `grep` (read) or `find` (stat) does it
    HISTORY = "history"  # read: the content comes from version control, not from the working tree
    COMPUTED = "computed"  # fetch: the request holds text that cannot be worked out
    POSSIBLE = "possible"  # secret: a credential may be shown, or is only handed to a program
    POLICY = "policy"  # tamper: changes a policy or the wiring, which a person may approve
    WORKTREE = "worktree"  # write: the folder becomes a worktree of the repository
    SETUP = "setup"  # change: it sets the project up, provided that its targets are the developer's own
    BRANCH = "branch"  # change: it is ordinary work on a branch, on the same terms
    SESSION = "session"  # change: it only opens a way in, and what is done there is judged by itself
    UNCHECKED = "unchecked"  # change: it skips the program's own confirmation, or overrides a protection
    LEASE = "lease"  # destroy: it overwrites only what this clone has seen


_NOTHING: Mapping[Part, bool] = {}
LEFT_OUT = "CONTENT"
PATCH = "*** Begin Patch"
LOOKS = frozenset([Kind.STAT, Kind.USE, Kind.COPY, Kind.READ])
CHANGES = frozenset([Kind.WRITE, Kind.DELETE])
ON_PATHS = LOOKS | CHANGES
ON_HOSTS = frozenset([Kind.FETCH, Kind.SEND])
_CODE_AT_WORK = (Kind.RUN, Kind.CHANGE, Kind.UNKNOWN, Kind.OPAQUE, Kind.UNREAD, Kind.UNPARSED, Kind.REMOTE_CODE)
KINDS: dict[str, Kind] = {kind: kind for kind in Kind.__members__.values()}
MARKS: dict[str, Mark] = {mark: mark for mark in Mark.__members__.values()}


def marks_among(words: Iterable[str]) -> tuple[Mark, ...]:
    return tuple([MARKS[word] for word in words if word in MARKS])


class Part:
    """The piece of a call that causes effects: a simple command, or (without `argv`) a redirection or a tool's input.

    `parent` is the command that started this one: its wrapper, or the script that holds it.
    `folder` is where a program works, if that is on this machine.
    `aims` lead to the targets of its remote effects. A filter has a `sieve`, and may be seen to feed another.
    """

    __slots__ = ("aims", "argv", "feeds", "folder", "parent", "sieve", "source")

    def __init__(self, source: str, argv: Sequence[str] = (), parent: Part | None = None) -> None:
        self.source = source
        self.argv = argv
        self.parent = parent
        self.folder = ""
        self.aims: Sequence[Aim] = ()
        self.sieve: Sieve | None = None
        self.feeds: Part | None = None

    def sieves(self) -> list[Sieve]:
        """What the content of a file that it reads goes through, before it is shown."""
        found: list[Sieve] = []
        part: Part | None = self
        while part and part.sieve:
            found.append(part.sieve)
            part = part.feeds
        return found


def patch_outline(patch: str) -> str:
    """The lines of a patch that name its files."""
    return "\n".join([line for line in patch.split("\n") if line.lstrip().startswith("*** ")])


class Content:
    """A piece of a command that holds text for a file: as `typed`, and `blanked` of that text. `part` holds it."""

    __slots__ = ("blanked", "is_code", "part", "typed")

    def __init__(self, typed: str, blanked: str, part: Part) -> None:
        self.typed = typed
        self.blanked = blanked
        self.is_code = False  # whether the call runs it, so that it bears on the verdict
        self.part = part


class Listing:
    """What one glob matched, as typed from the folder `cwd`."""

    __slots__ = ("cwd", "paths", "pattern")

    def __init__(self, pattern: str, cwd: str, paths: Sequence[str]) -> None:
        self.pattern = pattern
        self.cwd = cwd
        self.paths = paths


class Target:
    """What an effect is on. `name` may hold gaps. A bare Target is a phrase, such as "drop the table users"."""

    __slots__ = ("name",)

    def __init__(self, name: str) -> None:
        self.name: Final = name


class Step(Closed):
    """What a git command does to the work that its repository holds. docs/programs.md says what each is given."""

    STAGE = "stage"
    COMMIT = "commit"
    STASH = "stash"
    SWITCH = "switch"
    DISCARD = "discard"  # files become as the index or a revision has them
    RESET = "reset"  # the current branch moves
    REWRITE = "rewrite"  # the current branch's commits give way to others with the same content
    DROP = "drop"  # references are deleted or moved
    UNSTASH = "unstash"  # entries leave the stash
    PRUNE = "prune"  # remote branches may go
    REMOVE = "remove"  # a worktree is deleted
    UNSETTLE = "unsettle"  # changes what git holds in a way that is not followed


class GitStep(Target):
    """A phrase, with the step that git takes in `folder`. `paths` are pathspecs as typed."""

    __slots__ = ("flags", "folder", "paths", "revisions", "step")

    def __init__(
        self, name: str, step: Step, flags: Collection[str], folder: str, revisions: Sequence[str], paths: Sequence[str]
    ) -> None:
        super().__init__(name)
        self.step: Final = step
        self.flags: Final = flags
        self.folder: Final = folder
        self.revisions: Final = revisions
        self.paths: Final = paths


class Host(Target):
    """A machine on the network. A service that the program picks is a phrase instead."""

    __slots__ = ()


class LocalWebServer(Host):
    """What an HTTP request to loopback reaches."""

    __slots__ = ()


def is_loopback(host: str) -> bool:
    host = host.lower().strip("[]").removesuffix(".")
    numbers = host.split(".")
    return (
        host in ("localhost", "::1", "0.0.0.0")
        or (host.endswith(".localhost") and is_known(host))
        or (numbers[0] == "127" and len(numbers) <= 4 and all(number.isdecimal() for number in numbers))
    )


class Place(Target):
    """A file or folder. `name` is its absolute path as typed, and `real` has the links resolved.

    `search` narrows a folder to some of its files. `listing` is the glob through which the call came by the path.
    """

    __slots__ = ("listing", "real", "search")

    def __init__(self, name: str, real: str, search: Search | None = None, listing: Listing | None = None) -> None:
        self.name = name  # type: ignore[misc]
        self.real: Final = real
        self.search: Final = search
        self.listing: Final = listing


class Effect:
    """One thing that a call does.

    `remote` names the machine or container where it happens, and is empty for this one.
    `safer` names a gentler way to the same end.
    `after` holds the earlier git commands, moves and choices that have surely run by then, and whether each surely
    succeeded. `scripts` holds the files of code that lead to it, outermost first.
    """

    __slots__ = ("after", "kind", "marks", "on", "part", "remote", "safer", "scripts")

    def __init__(
        self, kind: Kind, on: Target, part: Part, marks: Collection[Mark] = (), remote: str = "", safer: str = ""
    ) -> None:
        self.kind: Final = kind
        self.on = on
        self.part: Final = part
        self.marks: Final = marks
        self.remote: Final = remote
        self.safer: Final = safer
        self.after: Mapping[Part, bool] = _NOTHING
        self.scripts: Sequence[str] = ()

    @property
    def target(self) -> str:
        return self.on.name

    @property
    def picks_files(self) -> bool:
        """Whether it may write files that no effect names."""
        return self.kind in _CODE_AT_WORK or (self.kind is Kind.WRITE and Mark.RECURSIVE in self.marks)

    def to_json(self) -> dict[str, Any]:
        source = legible(self.part.source)[:400]
        fields: dict[str, Any] = {"kind": self.kind, "target": legible(self.target), "source": source}
        if self.marks:
            fields["marks"] = sorted(self.marks)
        if isinstance(self.on, Place) and self.on.real != self.target:
            fields["real"] = legible(self.on.real)
        if self.remote:
            fields["remote"] = legible(self.remote)
        return fields

    def __repr__(self) -> str:
        return f"<Effect {' '.join([self.kind, *sorted(self.marks), legible(self.target)])}>"


class FileEffect(Effect):
    """An effect of one of the kinds in ON_PATHS. A write's `source` is what its command copies or moves there."""

    on: Place
    source: FileEffect | None = None
