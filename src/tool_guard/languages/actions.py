"""What a library call records, whichever general-purpose language made it."""

from __future__ import annotations

from posixpath import normpath

from tool_guard.core.disk import absolute
from tool_guard.core.effects import KINDS, Kind, Mark
from tool_guard.core.limits import MAX_SCRIPT
from tool_guard.core.text import (
    BELOW,
    FETCHED,
    UNKNOWN,
    Origin,
    file_behind,
    first_of,
    gap_from,
    is_all_gap,
    is_known,
    origins_in,
    word_set,
)
from tool_guard.core.trace import Command
from tool_guard.languages.entries import Entries
from tool_guard.languages.environment import Environment, holds_settings
from tool_guard.languages.values import ENTRY, Ref, choices, combinations, either, gap, texts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from tool_guard.core.trace import Trace
    from tool_guard.languages.values import Value
    from tool_guard.programs.routines.scripts import Script

FRESH_NAME = "tmp.XXXXXX"
# Verb -> the kind and marks of its effect on one path.
_ON_PATH: dict[str, tuple[Kind, tuple[Mark, ...]]] = {
    "stat": (Kind.STAT, ()),
    "use": (Kind.USE, ()),
    "read": (Kind.READ, ()),
    "write": (Kind.WRITE, ()),
    "edit": (Kind.WRITE, (Mark.EDIT,)),
    "create": (Kind.WRITE, (Mark.CREATE,)),
    "make_folder": (Kind.WRITE, (Mark.CREATE, Mark.FOLDER)),
    "write_tree": (Kind.WRITE, (Mark.RECURSIVE,)),
    "copy_out": (Kind.COPY, (Mark.RECURSIVE,)),
    "delete": (Kind.DELETE, ()),
    "delete_tree": (Kind.DELETE, (Mark.RECURSIVE,)),
}
# Verbs that are an effect by themselves; the target is the name of the function.
_PLAIN = ("change", "privilege", "opaque", "unknown")
_PRINTERS = word_set(
    """print pprint pp p puts say echo printf print_r var_dump var_export log info debug warn warning error critical
    exception trace dir table write writelines dump dd die exit raise"""
)
_SQL_CHANGES = word_set("insert update delete drop truncate alter create with attach copy")
_OPENED = {"r": (Mark.EDIT,), "a": (Mark.APPEND,)}
_READING_METHODS = ("GET", "HEAD", "OPTIONS")


def may_change_data(text: str) -> bool:
    """Whether text that is given to some `execute` or `query` holds an SQL statement that writes."""
    lines = [line for line in text.lower().split("\n") if not line.lstrip().startswith("--")]
    statements = [each.split(None, 1) for each in "\n".join(lines).replace("*/", ";").split(";")]
    return any(words[1:] and words[0] in _SQL_CHANGES for words in statements)


class Actions:
    """Records each effect once. `proved` stays true while the code has done nothing but what is recorded.

    Methods that take text are the verbs of the languages' tables, reached through `perform`.
    """

    def __init__(self, language: str, command: Command, trace: Trace) -> None:
        self.language = language
        self.command = command
        self.trace = trace
        self.file = self.script.path if self.script else absolute("".join(command.argv[:1]), command.cwd)
        self.place: dict[str, Value] = {"cwd": command.cwd}  # a scope, so that branches treat it as any variable
        self.proved = True
        self.uses_cloud = False
        self.touches = 0  # of files, programs and hosts
        self.has_unsure_values = False  # a text may have changed in place, so that what it names is not certain
        self.environment = Environment(command, trace)
        self.entries = Entries(trace)
        self._seen: set[object] = set()
        self._era = 0  # moves on when a path or a command may have come to mean something else
        self._written: dict[str, str] = {}  # by path
        self._outputs: dict[tuple[str, ...], str] = {}  # by command

    @property
    def script(self) -> Script | None:
        """The file on disk that holds the code in hand."""
        return self.trace.script  # type: ignore[return-value]

    def module(self, path: str) -> Script | None:
        """One of the project's files that the code imports, if it is read. Inline code may trust a committed one."""
        from tool_guard.programs.routines.scripts import Script

        importer = self.script
        module = Script(path, self.command.cwd, self.trace, bool(importer and importer.is_test))
        is_read = (
            path not in self.trace.scripts
            and not module.is_installed
            and ((importer and module.has_room) or module.is_new)
        )
        self.proved = False
        if not (is_read and module.load()):
            return None
        module.has_mocks = bool(importer and importer.has_mocks)
        return module

    def require(self, condition: object) -> None:
        """The code is proved harmless only if this holds."""
        if not condition:
            self.proved = False

    def give_up(self, phrase: str, kind: Kind = Kind.UNREAD) -> None:
        """Some of the code was not followed. Unlike a value that cannot be worked out, no script is excused that."""
        if self.script is None:
            with self.trace.setting(excused=()):
                self.add(kind, phrase)
        elif self.is_new(kind, phrase, self.script):
            self.script.give_up(phrase, kind)

    def note_malformed(self, text: str) -> None:
        self.proved = False
        if self.script and text == self.script.text:
            self.give_up(f"{self.script.name}, whose syntax cannot be parsed", Kind.UNKNOWN)

    def fits(self, text: str) -> bool:
        """A syntax tree takes up to a thousand times the memory of its text, so that there is a limit."""
        if len(text) > MAX_SCRIPT:
            self.give_up(f"{self.language} code longer than the limit of {MAX_SCRIPT // 1024} KB")
        return len(text) <= MAX_SCRIPT

    def note_gaps(self, text: str) -> None:
        if not is_known(text):
            self.add(Kind.UNKNOWN, f"{self.language} code that is only partly known")

    def finish(self, text: str) -> None:
        self.note_gaps(text)
        self.environment.finish()
        self.entries.finish()
        if not self.proved or self.environment.whole_uses or (self.has_unsure_values and self.touches):
            self.add(Kind.RUN, f"{self.language} code")

    def perform(self, verb: str, *values: Value, function: str = "") -> Value:
        """Do what a verb of the tables says, for each text that the values may be."""
        if verb in _PLAIN:
            self.add(KINDS[verb], function.replace("()", ""))
            return UNKNOWN
        if verb in _ON_PATH:
            kind, marks = _ON_PATH[verb]
            return either([self.touch(kind, path, marks) for path in texts(values[0])])
        return either([getattr(self, verb)(*way) or UNKNOWN for way in combinations(values)])

    def is_new(self, *key: object) -> bool:
        if key in self._seen:
            return False
        self.trace.budget.spend()
        self._seen.add(key)
        return True

    def add(self, kind: Kind, target: str, safer: str = "") -> None:
        if self.is_new(kind, target):
            self.trace.add(kind, target, (), safer)

    def absolute(self, path: str) -> list[str]:
        return [absolute(path, cwd) for cwd in texts(self.place["cwd"])]

    def touch(self, kind: Kind, path: str, marks: tuple[Mark, ...] = ()) -> str:
        """Returns the content, for what reads."""
        self.touches += 1
        paths = self.absolute(path)
        for one in paths:
            if not self.is_new(kind, one, marks, self._era):
                continue
            if kind is Kind.DELETE and Mark.MOVE not in marks:
                self.entries.delete(one, marks)
            else:
                self.trace.touch(kind, one, "/", marks)
        if kind not in (Kind.READ, Kind.USE) or len(paths) != 1:
            return UNKNOWN
        written = self.trace.world.written(paths[0], "/") or ""
        return gap(written) if origins_in(written) else gap_from(Origin.CONTENT, paths[0], gap(written))

    def variable(self, name: str) -> str:
        return self.environment.variable(name)

    def load_variables(self, path: str) -> None:
        self.touch(Kind.USE, path)
        paths = list(filter(is_known, self.absolute(path)))
        if self.is_new("load", *paths, self._era):
            self.environment.load(paths)

    def loaded_values(self, path: str) -> str:
        """For a loader that also returns what the env file holds."""
        self.load_variables(path)
        return gap(*[gap_from(Origin.FILE, one) for one in self.absolute(path)])

    def all_variables(self) -> str:
        return self.environment.whole()

    def show_variables(self) -> None:
        self.trace.printed.append(self.environment.whole())

    def hand_over(self, function: str, arguments: Sequence[Value]) -> None:
        """Note the secrets given to a function that prints them, or to an error that would."""
        text = gap(*arguments)
        if len(text) > 1 and function.rpartition(".")[2] in _PRINTERS:
            self.trace.printed.append(text)
            if self.script and holds_settings(text):  # a script is excused what only may be a secret
                self.give_up("print settings that may hold a secret", Kind.UNKNOWN)
        elif len(text) > 1 and function.endswith(("Error", "Exception", "Exit")):
            self.trace.expose(text, Kind.READ)

    def expand_user(self, path: str) -> str:
        if not path.startswith("~"):
            return path
        user, slash, rest = path.partition("/")
        return (self.variable("HOME") if user == "~" else UNKNOWN) + slash + rest

    def trim(self, text: str) -> str:
        return text.strip()

    def parent(self, path: str) -> str:
        folder, slash, name = path.rpartition("/")
        if BELOW in name:
            return folder + slash + BELOW
        return (folder or slash or ".") if is_known(name) else UNKNOWN

    def base_name(self, path: str) -> str:
        return path.rpartition("/")[2].replace(BELOW, UNKNOWN)

    def full_path(self, path: str) -> Value:
        return either(map(self.normal_path, self.absolute(path)))

    def normal_path(self, path: str) -> str:
        return normpath(path) if is_known(path) else path

    def real_path(self, path: str) -> Value:
        return either([self.trace.world.resolve(one) if is_known(one) else one for one in self.absolute(path)])

    def temporary(self, folder: str = "/tmp") -> str:
        """A file or folder under a fresh name."""
        path = f"{folder}/{FRESH_NAME}"
        self.touch(Kind.WRITE, path, (Mark.CREATE,))
        for one in filter(is_known, self.absolute(path)):
            self.trace.world.note_fresh(one)
        return path

    def decoded(self) -> str:
        return FETCHED

    def standard_input(self) -> str:
        return self.command.stdin or UNKNOWN

    def listing(self, folder: str) -> Value:
        self.touch(Kind.STAT, folder)
        self.entries.note_listed("".join(self.absolute(folder)))
        return [ENTRY]

    def matches(self, pattern: str) -> Value:
        """The paths that a glob gives, as any path below its fixed start."""
        wild = first_of(pattern, "*?[{")
        if wild == len(pattern):
            self.touch(Kind.STAT, pattern)
            return [pattern]
        folder = pattern[: pattern.rfind("/", 0, wild) + 1]
        self.touch(Kind.STAT, folder or ".", (Mark.SEARCH,))
        self.entries.note_listed("".join(self.absolute(folder)))
        name = pattern.rpartition("/")[2]
        if ".." in pattern[wild:]:
            return [UNKNOWN]
        is_deep = pattern != folder + name or "**" in name
        return [folder + (BELOW if is_deep else ENTRY) + ("*" if "{" in name else name)]

    def open(self, path: str, mode: str) -> Value:
        """`mode` is that of C's fopen. A compression or an encoding may follow it."""
        mode = mode[: first_of(mode, ":|")]
        if not is_known(mode) or "r" in mode or "+" in mode or not mode.strip("btU"):
            self.touch(Kind.READ, path)
        if not is_known(mode) or mode.strip("rbtU"):
            self._start_writing(path, mode)
        return Ref("file", either(self.absolute(path)))

    def _start_writing(self, path: str, mode: str) -> None:
        """What the file holds still counts, unless the mode surely empties it. The code's own text always does."""
        world = self.trace.world
        for one in filter(is_known, self.absolute(path)):
            kept = self._written.get(one, "")
            if not mode.startswith(("w", "x")) and world.exists(one):
                held = None if mode[:1] == "r" else world.text_of(one, "/")  # `r+` may write over any of it
                kept = UNKNOWN if held is None else held
                self.trace.budget.spend(len(kept) // 1024)
            self._written[one] = kept if mode[:1] == "a" or is_all_gap(kept) else kept + "\n"
        self.touch(Kind.WRITE, path, _OPENED.get(mode[:1], ()))

    def save(self, path: str, text: str, mode: str = "w") -> None:
        self._start_writing(path, mode)
        self.note_text(path, text)

    def note_text(self, path: str, text: str) -> None:
        """Keep what the code puts in an open file, in case the call goes on to run it."""
        self._era += 1
        for one in self.absolute(path):
            before = self._written.get(one, "")
            if len(before) < 1 << 16:
                self._written[one] = before + text
                self.trace.world.note_text(one, "/", before + text)
            else:
                self.trace.world.note_text(one, "/", gap(before, text))

    def _is_folder(self, path: str) -> bool:
        return any(map(self.trace.world.is_folder, filter(is_known, self.absolute(path))))

    def _inside(self, source: str, target: str) -> str:
        """Copying or moving to a folder means into it."""
        return f"{target}/{self.base_name(source)}" if target.endswith("/") or self._is_folder(target) else target

    def copy(self, source: str, target: str) -> None:
        self._era += 1
        self.touch(Kind.READ if target.startswith(("/dev/", "/proc/")) else Kind.COPY, source)
        self.touch(Kind.WRITE, self._inside(source, target))

    def copy_tree(self, source: str, target: str) -> None:
        self._era += 1
        self.touch(Kind.COPY, source, (Mark.RECURSIVE,))
        self.touch(Kind.WRITE, target, (Mark.RECURSIVE,))

    def move(self, source: str, target: str) -> None:
        self._era += 1
        whole = (Mark.RECURSIVE,) if self._is_folder(source) else ()
        self.touch(Kind.DELETE, source, (Mark.MOVE, *whole))
        self.touch(Kind.WRITE, self._inside(source, target), (Mark.LINK, *whole))

    def link(self, target: str, path: str) -> None:
        self._era += 1
        self.touch(Kind.WRITE, path, (Mark.LINK,))
        for one in self.absolute(path):
            self.trace.world.note_link(one, absolute(target, one.rpartition("/")[0]))

    def hard_link(self, target: str, path: str) -> None:
        """The new name is a second way to change the file."""
        self.touch(Kind.WRITE, target, (Mark.EDIT,))
        self.touch(Kind.WRITE, path, (Mark.LINK,))

    def chmod(self, path: str, mode: str) -> None:
        """`mode` is symbolic, or a number in decimal as every number is once it is text."""
        is_number = mode.isascii() and mode.isdigit() and len(mode) < 9
        self.start(["chmod", f"{int(mode):o}" if is_number else mode, "--", path], {}, False)

    def chmod_mode_first(self, mode: str, path: str) -> None:
        self.chmod(path, mode)

    def shell(self, script: str) -> Value:
        return self.start(script, {}, True)

    def start(self, program: Value, options: Mapping[str, Value], through_shell: bool) -> Value:
        """Start a script, or a list of arguments. `options` may hold `cwd`, `env` and `input`. Returns the output."""
        self.touches += 1
        env = dict(self.command.env)
        self.environment.is_handed_on |= "env" in options
        for given in (self.place.get("env"), options.get("env")):
            if isinstance(given, dict):
                env |= {name: (texts(value) or [""])[-1] for name, value in given.items() if is_known(name)}
        stdin = next(reversed(texts(options.get("input"))), self.command.stdin)
        folders = [one for cwd in texts(options.get("cwd")) for one in self.absolute(cwd)] or texts(self.place["cwd"])
        printed = []
        for one in choices(program):
            for argv in combinations(one if isinstance(one, list) and one else [one]):
                for cwd in folders:
                    if not self.is_new(argv, cwd, stdin, through_shell, self._era, *env.items()):
                        printed.append(self._outputs.get(argv, UNKNOWN))
                        continue
                    changes = self.trace.world.changes
                    if not through_shell:
                        output = self.trace.run(Command(argv, cwd, env, stdin), " ".join(argv))
                    elif script := self.code_to_run(argv[0]):
                        output = self.trace.code("sh", script, Command(["sh", *argv[2:]], cwd, env, stdin))
                    else:
                        output = UNKNOWN
                    self._era += self.trace.world.changes > changes
                    self._outputs[argv] = gap(output, self._outputs.get(argv))
                    printed.append(self._outputs[argv])
        return gap(*printed)

    def code_to_run(self, code: str) -> str:
        """The text to follow when code is run from a string. Where there is none, that is recorded instead."""
        text = self.trace.world.text(code)
        if FETCHED in text:
            self.add(Kind.REMOTE_CODE, f"run {self.language} code that was just downloaded or decoded")
        elif file_behind(text):
            self.proved = False
        elif text.strip() and is_all_gap(text, BELOW + " \n"):
            self.add(Kind.OPAQUE, f"{self.language} code that is put together as it goes")
        else:
            return text
        return ""

    def nested(self, language: str, text: str) -> None:
        for cwd in texts(self.place["cwd"]):
            if self.is_new(language, text, cwd):
                self.trace.code(language, text, Command(self.command.argv, cwd, self.command.env))

    def fetch(self, url: str) -> str:
        return self._reach(Kind.FETCH, url, Kind.READ)

    def send(self, url: str) -> str:
        return self._reach(Kind.SEND, url, Kind.WRITE)

    def _reach(self, kind: Kind, url: str, on_file: Kind) -> str:
        from tool_guard.programs.routines.network import file_in, reach

        self.touches += 1
        path = file_in(url)
        if path is not None:
            return self.touch(on_file, path)
        if self.is_new(kind, url):
            reach(kind, url, self.trace)
        return FETCHED

    def request(self, method: str, url: str) -> str:
        return self.fetch(url) if method.upper() in _READING_METHODS else self.send(url)

    def download(self, url: str, path: str) -> None:
        self.save(path, self.fetch(url))
