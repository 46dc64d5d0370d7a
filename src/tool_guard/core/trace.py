"""The record of one call's effects, which is only added to.

The shell, the programs' descriptions and the languages all write to it, and none imports another. Each hands a command,
a script or code on through the trace to the `Stages`, which `analysis` supplies, and gets back what that prints.
"""

from __future__ import annotations

from posixpath import normpath

from tool_guard.core.disk import absolute
from tool_guard.core.effects import (
    CHANGES,
    ON_HOSTS,
    Effect,
    FileEffect,
    Host,
    Kind,
    Listing,
    Mark,
    Part,
    Place,
    Target,
)
from tool_guard.core.globs import fits_stars
from tool_guard.core.limits import Budget
from tool_guard.core.search import Search
from tool_guard.core.system import WINDOWS
from tool_guard.core.text import BELOW, NUMBER, UNKNOWN, Origin, is_known, origins_in, without_origins
from tool_guard.core.world import OtherDisk, World

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Mapping, Sequence
    from typing import Any, Protocol

    from tool_guard.core.effects import Content

    class Script(Protocol):
        def counts(self, effect: Effect) -> bool:
            """Whether an effect that was found in a script is recorded."""

    class Stages(Protocol):
        def start(self, command: Command, source: str, trace: Trace) -> str:
            """Judge a program, as a part of its own. `source` is its text in the call, where it has one."""

        def follow(self, language: str, text: str, command: Command, trace: Trace) -> str:
            """Judge code that is run with the arguments, folder and input of `command`."""


_PATH_STEPS, _TREE_STEPS = 16, 160  # what policy will go on to do with the effect
_MOST_KEEPERS = 32
_NO_PART = Part("")
STREAMS = frozenset(
    ["/dev/null", "/dev/zero", "/dev/random", "/dev/urandom", "/dev/tty", "/dev/stdin", "/dev/stdout", "/dev/stderr"]
)
LOADED = "loaded files"  # among a command's variables, the files that gave it more, a line each
SWITCHES = "shell options"  # among them too, the options that a shell is started with
WINDOWS_SHELLS = ("powershell", "encoded-powershell", "cmd", "batch")
STANDARD_INPUT = ("-", "/dev/stdin", "/dev/fd/0", "/proc/self/fd/0")
# What cannot be worked out in a script on disk is just the project's code at work. What is seen still counts.
IN_PROJECT_CODE = frozenset([Kind.OPAQUE, Kind.UNKNOWN])


class Command:
    """A program about to start. `env` holds only what this call set; `stdin` is None when nothing is attached."""

    __slots__ = ("argv", "cwd", "env", "is_own", "stdin")

    def __init__(self, argv: Sequence[str], cwd: str, env: Mapping[str, str], stdin: str | None = None) -> None:
        self.argv = argv
        self.cwd = cwd
        self.env = env
        self.stdin = stdin
        self.is_own = False  # whether the program was seen to be the project's own


class Trace:
    """These say how the effects being added come about, and `with trace.setting(...)` changes them for a while:

    part       the piece of the call
    remote     the machine or container, with its `world`
    excused    the kinds that count as running the project's code
    repeating  whether a loop goes through items that are not known
    is_filled_in  whether the command's words came from another's input, as under xargs
    after      as in Effect
    scripts    as in Effect; `script` is the innermost, where that is in a general-purpose language
    package_job  the package scripts that are being followed
    """

    stages: Stages  # not set for a tool that starts nothing

    def __init__(self, world: World) -> None:
        self.world = world
        self.budget = Budget()
        self.part = _NO_PART
        self.remote = ""
        self.excused: Collection[Kind] = ()
        self.repeating = self.is_filled_in = False
        self.scripts: Sequence[str] = ()
        self.script: Script | None = None
        self.package_job: object = None
        self.after: Mapping[Part, bool] = {}
        self.keeper: Part | None = None  # the latest command that may have put work out of harm's way
        # Each setting that a command changed, such as the branch: its key, its value, the folder and the command.
        self.choices: Sequence[tuple[str, str, str, Part]] = ()
        self.parsed: dict[object, Any] = {}  # files of settings, so that each is read once
        self.commands: list[Part] = []
        self.contents: list[Content] = []
        self.printed: list[str] = []  # by what the running program has started, which it may pass on
        self._effects: list[Effect] = []
        self._source: FileEffect | None = None
        self._counts: dict[Kind, int] = {}

    @property
    def effects(self) -> Sequence[Effect]:
        return self._effects

    def count(self, kinds: Collection[Kind]) -> int:
        """How many effects of these kinds there are so far."""
        return sum([count for kind, count in self._counts.items() if kind in kinds])

    def setting(self, **fields: object) -> Setting:
        return Setting(self, fields)

    def go_to(self, remote: str) -> None:
        self.remote, self.world = remote, World(OtherDisk(), self.world.home, {})

    def work_in(self, folder: str) -> None:
        self.part.folder = folder if not self.remote and is_known(folder) else ""

    def run(self, command: Command, source: str = "") -> str:
        self.printed.append(self.stages.start(command, source, self))
        return self.printed[-1]

    def code(self, language: str, text: str, command: Command) -> str:
        self.printed.append(self.stages.follow(language, text, command, self))
        return self.printed[-1]

    def add(self, kind: Kind, target: str | Target, marks: Collection[Mark] = (), safer: str = "") -> None:
        """Record an effect that is not on a path."""
        if kind in self.excused:
            kind, target = Kind.RUN, "the project's own code"
        elif kind is Kind.UNPARSED and self.excused:  # its lines were read one by one, which is too little for a grant
            kind, target = Kind.UNKNOWN, "a script whose syntax cannot be parsed"
        on = target if isinstance(target, Target) else (Host if kind in ON_HOSTS else Target)(without_origins(target))
        self._record(Effect(kind, on, self.part, marks, self.remote, safer))

    def add_unexcused(self, kind: Kind, phrase: str) -> None:
        """Record that something which may run was not read. That does not pass for the project's code at work."""
        with self.setting(excused=(), script=None):
            self.add(kind, phrase)

    def touch(
        self,
        kind: Kind,
        path: str,
        cwd: str,
        marks: Collection[Mark] = (),
        search: Search | None = None,
        safer: str = "",
    ) -> None:
        """Record an effect on a path, which may be relative and may hold gaps. `~` is the caller's to expand."""
        world, joined = self.world, absolute(path, cwd)
        if not joined.isascii():
            if kind is Kind.DELETE and Mark.MOVE not in marks and (matches := self._numbered(joined)):
                for match in matches:
                    self.touch(kind, match, "/", {*marks, Mark.BULK} if self.repeating else marks, search, safer)
                return
            joined = without_origins(joined)
            if BELOW in joined:
                joined, _, name = joined.partition(BELOW)
                marks = {*marks, Mark.RECURSIVE, Mark.BULK}
                if "/" in name or not is_known(name):
                    joined += UNKNOWN
                else:
                    search = (search or Search()).of_files_named(name)
            elif kind is Kind.DELETE and self.repeating and not is_known(path):
                marks = {*marks, Mark.BULK}
        self.budget.spend((_TREE_STEPS if Mark.RECURSIVE in marks else _PATH_STEPS) + 4 * len(world.earlier_links))
        typed = joined
        # normpath would cancel a gap against a `..` that follows it.
        is_untidy = "./" in joined or "//" in joined or joined[-1] in "/."
        if is_untidy and joined[0] == "/" and (is_known(joined) or ".." not in joined):
            typed = "/" + normpath(joined).lstrip("/")
        follows = kind is not Kind.DELETE and Mark.LINK not in marks
        for real in world.places(joined, follows) if joined[0] == "/" and not self.remote else (typed,):
            if real[:5] == "/dev/" and follows and (real in STREAMS or real[:8] == "/dev/fd/"):
                continue
            typed = real if WINDOWS and typed.lower() == real.lower() else typed
            listing, kept = None, marks
            if kind is Kind.DELETE and Mark.MOVE not in marks and world.is_fresh(real):
                kept = {*marks, Mark.FRESH}
            if kind in CHANGES:
                listing = self._listing_of(real)
                world.note_change(kind, real, marks)
            effect = FileEffect(kind, Place(typed, real, search, listing), self.part, kept, self.remote, safer)
            self._pair(effect)
            self._record(effect)

    def _pair(self, effect: FileEffect) -> None:
        """A copy or a move comes as two effects: the source, then the write."""
        if effect.kind is Kind.COPY or (effect.kind is Kind.DELETE and Mark.MOVE in effect.marks):
            self._source = effect
        elif effect.kind is Kind.WRITE:
            source, self._source = self._source, None
            if source and source.part is effect.part and source.remote == effect.remote:
                effect.source = source
                is_packed = Mark.RECURSIVE in source.marks and Mark.RECURSIVE not in effect.marks
                if not is_packed and not effect.remote:
                    self.world.note_arrival(effect.on.real, source.on.real)

    def _numbered(self, path: str) -> list[str]:
        """`/tmp/x-$$` takes no more than `/tmp/x-*`. A whole name is another matter: its variable may be unset."""
        world = self.world
        is_numbered = NUMBER in path and is_known(path.replace(NUMBER, ""))
        if not is_numbered or ".." in path or self.remote or world.earlier_links:
            return []
        folder = path.partition(NUMBER)[0].rpartition("/")[0]
        name, slash, rest = path[len(folder) + 1 :].partition("/")
        top = world.resolve(folder or "/")
        names = list(world.names_in(top))
        if not name.replace(NUMBER, "").strip(".") or (not names and world.disk.exists(top)):  # it may be unreadable
            return []
        self.budget.spend(len(names) // 8)
        pattern = name.replace(NUMBER, "*")
        found = [each for each in names if fits_stars(pattern.lower(), each.lower())]
        return [f"{folder}/{each}{slash}{rest}" for each in found or [pattern]]

    def _listing_of(self, real: str) -> Listing | None:
        if is_known(real):
            self.budget.spend(len(self.world.listings) // 8)
            return self.world.listing_of(real)
        # In a folder that is not known, a glob stays as it was typed.
        return Listing(real, "", [real]) if "*" in real or "?" in real else None

    def expose(self, text: str, how: Kind) -> None:
        """Record each secret in text that is shown (READ), stored or sent (COPY), or handed to a program (USE)."""
        for origin, name in origins_in(text):
            if origin in (Origin.FILE, Origin.INPUT):
                self.touch(how, name, "/")
            elif origin in (Origin.SECRET, Origin.LINE, Origin.POSSIBLE):
                is_sure = how is not Kind.USE and origin is not Origin.POSSIBLE
                phrase = f"the variable {name}" if origin is Origin.LINE else name
                self.add(Kind.SECRET, phrase, () if is_sure else (Mark.POSSIBLE,))

    def choose(self, key: str, value: str, cwd: str) -> None:
        self.budget.spend(len(self.choices))
        self.choices, self.keeper = (*self.choices, (key, value, without_origins(cwd), self.part)), self.part

    def has_run(self, source: str, has_succeeded: bool) -> None:
        """Note that what follows starts only after the simple command `source`, if that is the latest keeper."""
        keeper = part = self.keeper
        self.keeper = None
        # A wrapper, such as `timeout`, ends as its command does.
        while (
            part and part.parent is not self.part and part.parent and part.parent.argv[-len(part.argv) :] == part.argv
        ):
            part = part.parent
        if keeper and part and part.source == source and len(self.after) < _MOST_KEEPERS:
            self.after = {**self.after, keeper: has_succeeded}

    def _record(self, effect: Effect) -> None:
        if self.script and not self.script.counts(effect):
            return
        self._effects.append(effect)
        effect.after, effect.scripts = self.after, self.scripts
        if effect.kind is Kind.REPO or Mark.MOVE in effect.marks:
            self.keeper = effect.part
        self._counts[effect.kind] = self._counts.get(effect.kind, 0) + 1


class Setting:
    __slots__ = ("_fields", "_trace")

    def __init__(self, trace: Trace, fields: dict[str, object]) -> None:
        self._trace = trace
        self._fields = fields

    def __enter__(self) -> None:
        for name, value in self._fields.items():
            self._fields[name] = getattr(self._trace, name)
            setattr(self._trace, name, value)

    def __exit__(self, *_: object) -> None:
        self.__enter__()
