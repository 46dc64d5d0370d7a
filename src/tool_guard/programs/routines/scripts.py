"""Which files of code are read, and which of the effects found in them count.

What git holds unchanged is the project's code, and is taken on trust. Anything else may be what the agent has just
written, so it is read like inline code. What is seen there counts; what cannot be worked out is the project's code at
work, or no test with a computed path would be approved. Only a test is excused deleting an unknown tree.
"""

from __future__ import annotations

from tool_guard.core.disk import absolute, is_within
from tool_guard.core.effects import LOOKS, ON_HOSTS, FileEffect, GitStep, Kind, Mark, is_loopback
from tool_guard.core.limits import MAX_SCRIPT, Budget, LimitError, too_large
from tool_guard.core.project import DEPENDENCY_FOLDERS
from tool_guard.core.text import BELOW, FETCHED, UNKNOWN, first_of, is_all_gap, is_known, unix_text, without_origins
from tool_guard.core.trace import IN_PROJECT_CODE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from tool_guard.core.effects import Effect
    from tool_guard.core.trace import Command, Setting, Trace
    from tool_guard.core.world import World

MOST_FILES = 300
MOST_TEXT = 2 * 1024 * 1024
_FILES_TO_SPARE, _TEXT_TO_SPARE = 30, 128 * 1024
_NEW, _COMMITTED, _BUILT = range(3)
_INSTALLED = ("/usr/", "/bin/", "/sbin/", "/opt/", "/nix/", "/snap/", "/System/", "/Library/", "/Applications/")
# Where git ignores these, they hold what a tool has made or fetched.
_OUTPUT = frozenset(["dist", "build", "out", "lib", "target", ".next", ".output", "vendor", "venv", ".yarn", ".nox"])
_DATABASE_URLS, _DATABASE_FILES = ("postgres", "mysql", "mongodb", "redis"), (".db", ".sqlite", ".sqlite3", ".duckdb")
_MOCKS = ("mock", "Mock", "patch", "spyOn", "stub", "nock", "respx", "responses.")


class Script:
    """A file of code that the call runs, or that such a file imports."""

    __slots__ = ("chain", "cwd", "has_mocks", "is_test", "part", "path", "text", "trace")

    def __init__(self, path: str, cwd: str, trace: Trace, is_test: bool = False) -> None:
        self.path = path
        self.cwd = cwd
        self.trace = trace
        self.is_test = is_test
        self.has_mocks = False
        self.part = trace.part
        self.chain = (*trace.scripts, path)
        self.text = ""

    @property
    def is_new(self) -> bool:
        written, standings = self.trace.world.written(self.path, "/"), _Reading.of(self.trace).standings
        if written not in (None, UNKNOWN):
            return True
        if self.path not in standings:
            standings[self.path] = _BUILT if self.is_installed else _standing(self.path, self.trace.world)
        return standings[self.path] == _NEW or (standings[self.path] == _COMMITTED and written is not None)

    @property
    def is_installed(self) -> bool:
        root = self.trace.world.disk.root
        if is_within(self.path, root):
            return not DEPENDENCY_FOLDERS.isdisjoint(self.path[len(root) :].split("/"))
        return self.path.startswith(_INSTALLED) or not DEPENDENCY_FOLDERS.isdisjoint(self.path.split("/"))

    @property
    def has_room(self) -> bool:
        """Whether a committed module is read too. The rest of a large project is taken on trust."""
        reading = _Reading.of(self.trace)
        return reading.files < _FILES_TO_SPARE and reading.size + self.trace.world.disk.size(self.path) < _TEXT_TO_SPARE

    def running(self) -> Setting:
        return self.trace.setting(excused=IN_PROJECT_CODE, scripts=self.chain, script=self)

    def load(self) -> bool:
        """Whether there is text to follow."""
        world, reading = self.trace.world, _Reading.of(self.trace)
        text = world.text_of(self.path, "/")
        if text is not None and FETCHED in text:
            self.trace.add(Kind.REMOTE_CODE, "run code that was just downloaded or decoded")
            return False
        text = text and without_origins(world.text(text))
        if text and is_all_gap(text):  # an edit in place: what the file held is the best guide to what it holds
            text = world.disk.text(self.path, MAX_SCRIPT) if world.disk.exists(self.path) else ""
        reading.files += 1
        reading.size += len(text or "")
        if text is None or "\0" in text:
            is_large = world.is_too_large(self.path, "/")
            self.give_up(too_large(self.name) if is_large else f"{self.name}, which cannot be read as UTF-8 text")
        elif reading.files > MOST_FILES or reading.size > MOST_TEXT:
            self.give_up(f"more than {MOST_FILES} scripts and modules, or {MOST_TEXT >> 20} MB of them")
        else:
            self.text = unix_text(text)
            self.has_mocks = self.is_test and any(word in text for word in _MOCKS)
        return bool(self.text)

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    def give_up(self, phrase: str, kind: Kind = Kind.UNREAD) -> None:
        """Some of the file was not followed, so that the call cannot be approved."""
        if self.is_new:
            self.trace.add_unexcused(kind, phrase)

    def counts(self, effect: Effect) -> bool:
        kind, on, world = effect.kind, effect.on, self.trace.world
        if isinstance(effect, FileEffect):
            return bool(effect.remote) or self._counts_on_path(effect)
        if isinstance(on, GitStep):
            return is_known(on.folder) and not world.is_fresh(world.resolve(on.folder))
        if kind in ON_HOSTS:
            return not (is_all_gap(on.name) or is_loopback(on.name) or self.has_mocks)
        if kind is Kind.SECRET:
            return Mark.POSSIBLE not in effect.marks
        if effect.part is not self.part:  # a program that it starts
            program, *_, path = effect.part.argv if effect.part.argv[1:] else ("", "")
            is_scratch_mode = program == "chmod" and (path[:1] == UNKNOWN or world.is_fresh(path))
            return not (is_scratch_mode or on.name.startswith(("os.kill", "os.fork", "process.kill")))
        if kind is Kind.DESTROY and (self.is_test or ":memory:" in self.text):
            self.trace.budget.spend(len(self.text) // 256)
            return self._names_database()
        return kind is not Kind.CHANGE  # such as serving a port or adding a row

    def _names_database(self) -> bool:
        """A test empties its own database, unless it spells out a file that is there or another machine."""
        for word in self.text.replace("'", '"').split('"'):
            if word.startswith(_DATABASE_URLS) and "://" in word:
                if not is_loopback(word.partition("://")[2].rpartition("@")[2].partition("/")[0].partition(":")[0]):
                    return True
            elif word.endswith(_DATABASE_FILES) and self.trace.world.disk.exists(
                absolute(word.rpartition(":///")[2], self.cwd)
            ):
                return True
        return False

    def _counts_on_path(self, effect: FileEffect) -> bool:
        """A path with a gap counts as a pattern, where it starts in a known folder."""
        path, marks, world = effect.target, effect.marks, self.trace.world
        if is_known(path):
            is_ours = is_within(path, world.home) or is_within(path, world.disk.root)
            if effect.kind not in LOOKS:
                return is_ours or Mark.FRESH not in marks
            return is_ours or (effect.kind is not Kind.STAT and world.exists(path))
        folder = path[: first_of(path, UNKNOWN + FETCHED)].rpartition("/")[0]
        if folder and ".." not in path[len(folder) :]:
            folder, rest = world.resolve(folder), path[len(folder) + 1 :].replace(UNKNOWN, "*").replace(FETCHED, "*")
            is_start = folder in (world.resolve(self.cwd), world.disk.root, self.path.rpartition("/")[0], "/tmp")
            if effect.kind is Kind.DELETE and Mark.MOVE not in marks and (Mark.BULK in marks or not is_start):
                rest = BELOW + rest.rpartition("/")[2]
            self.trace.touch(effect.kind, f"{folder}/{rest}", "/", marks, None, effect.safer)
        elif effect.kind is Kind.DELETE and Mark.RECURSIVE in marks and Mark.MOVE not in marks and not self.is_test:
            self.give_up(f"{self.name}, which deletes a folder that cannot be worked out", Kind.UNKNOWN)
        return False


class _Reading:
    """What one call has learnt and spent. Scripts have a budget of their own, since running out of it only asks."""

    def __init__(self) -> None:
        self.budget = Budget()
        self.files = self.size = 0
        self.standings: dict[str, int] = {}

    @staticmethod
    def of(trace: Trace) -> _Reading:
        return trace.world.once(_Reading, _Reading)


def _standing(path: str, world: World) -> int:
    if world.was_written(path):  # committing it does not make it the project's
        return _NEW
    repository, own = world.repository(path.rpartition("/")[0]), world.repository(world.disk.root)
    if repository is None or not (is_within(path, world.disk.root) or (own and own.records() == repository.records())):
        return _NEW
    name = path[len(repository.top) + 1 :]
    # One run of git, where `status` takes two and can be told to overlook a file.
    held = repository.blob(f"HEAD:{name}")
    if held is None:
        return _NEW if _OUTPUT.isdisjoint(name.split("/")) or not repository.ignore_rules([path]).get(path) else _BUILT
    content = world.disk.head(path, 2 * len(held) + 1)
    is_same = content is not None and content.replace(b"\r\n", b"\n") == held.replace(b"\r\n", b"\n")
    return _COMMITTED if is_same else _NEW


def first_file(paths: Iterable[str], cwd: str, trace: Trace) -> str:
    """The real place of the first of these that is there and is no folder."""
    world = trace.world
    for path in paths:
        place = absolute(path, cwd)
        if is_known(place) and world.exists(place) and not world.is_folder(place):
            return world.resolve(place)
    return ""


def read_script(language: str, path: str, command: Command, trace: Trace, is_test: bool = False) -> str | None:
    """Follow the file at a real path, if it is new. Returns what it prints."""
    script = Script(path, command.cwd, trace, is_test)
    if not path or path in trace.scripts or not script.is_new or not script.load():
        return None
    reading = _Reading.of(trace)
    try:
        with script.running(), trace.setting(budget=reading.budget):
            return trace.code(language, script.text, command)
    except LimitError:
        reading.files = MOST_FILES
        script.give_up(f"{script.name}, which does more than can be followed")
        return None
