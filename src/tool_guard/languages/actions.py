"""What a library call records, whichever general-purpose language made it."""

from __future__ import annotations

from os.path import normpath

from tool_guard.languages.values import Ref, choices, combinations, either, gap, texts
from tool_guard.model import BELOW, FETCHED, UNKNOWN, is_known
from tool_guard.trace import MAX_SCRIPT, Command, Content, content_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from tool_guard.languages.values import Value
    from tool_guard.trace import Trace

FRESH_NAME = "tmp.XXXXXX"
# Verb -> the kind and marks of its effect on one path.
_ON_PATH = {
    "stat": ("stat", ()),
    "use": ("use", ()),
    "read": ("read", ()),
    "write": ("write", ()),
    "edit": ("write", ("edit",)),
    "create": ("write", ("create",)),
    "make_folder": ("write", ("create", "folder")),
    "write_tree": ("write", ("recursive",)),
    "copy_out": ("copy", ("recursive",)),
    "delete": ("delete", ()),
    "delete_tree": ("delete", ("recursive",)),
}
# Verbs that are an effect by themselves; the target is the name of the function.
_PLAIN = ("change", "privilege", "opaque", "unknown", "tamper")
_READING_METHODS = ("GET", "HEAD", "OPTIONS")


class Actions:
    """Records each effect once. `proved` stays true while the code has done nothing but what is recorded.

    Methods that take text are the verbs of the languages' tables, reached through `perform`.
    """

    __slots__ = ("command", "language", "place", "proved", "seen", "touches", "trace")

    def __init__(self, language: str, command: Command, trace: Trace) -> None:
        self.language = language
        self.command = command
        self.trace = trace
        self.place: dict[str, Value] = {"cwd": command.cwd}  # a scope, so that branches treat it as any variable
        self.proved = True
        self.touches = 0
        self.seen: dict[object, str] = {}

    def fits(self, text: str) -> bool:
        """A syntax tree takes up to a thousand times the memory of its text, so that there is a limit."""
        if len(text) > MAX_SCRIPT:
            self.add("opaque", f"{self.language} code longer than the limit of {MAX_SCRIPT // 1024} KB")
        return len(text) <= MAX_SCRIPT

    def finish(self, text: str) -> None:
        if not is_known(text):
            self.add("unknown", f"{self.language} code that is only partly known")
        if not self.proved:
            self.add("run", f"{self.language} code")

    def perform(self, verb: str, name: str, values: Sequence[Value]) -> Value:
        """Do what a table says that the function `name` does, for each text that its arguments may be."""
        if verb in _PLAIN:
            self.add(verb, name.replace("()", ""))
            return UNKNOWN
        if verb in _ON_PATH:
            kind, marks = _ON_PATH[verb]
            return either([self.touch(kind, path, marks) for path in texts(values[0])])
        return either([getattr(self, verb)(*way) or UNKNOWN for way in combinations(values)])

    def is_new(self, *key: object) -> bool:
        if key in self.seen:
            return False
        self.trace.step()
        self.seen[key] = ""
        return True

    def add(self, kind: str, target: str, safer: str = "") -> None:
        if self.is_new(kind, target):
            self.trace.add(kind, target, (), safer)

    def absolute(self, path: str) -> list[str]:
        return [self.trace.absolute(path, cwd) for cwd in texts(self.place["cwd"])]

    def touch(self, kind: str, path: str, marks: tuple[str, ...] = ()) -> str:
        """Returns the content, for what reads."""
        self.touches += 1
        paths = self.absolute(path)
        for one in paths:
            if self.is_new(kind, one, marks):
                self.trace.touch(kind, one, "/", marks)
        if kind not in ("read", "use") or len(paths) != 1:
            return UNKNOWN
        content = content_of(paths[0], gap(self.trace.written(paths[0], "/")))
        content.judged = True
        return content

    def variable(self, name: str) -> str:
        """A variable of the environment."""
        usual = {"HOME": self.trace.files.home, "PWD": self.command.cwd, "TMPDIR": "/tmp"}
        return self.command.env.get(name, usual.get(name, UNKNOWN))

    def expand_user(self, path: str) -> str:
        if not path.startswith("~"):
            return path
        user, slash, rest = path.partition("/")
        return (self.variable("HOME") if user == "~" else UNKNOWN) + slash + rest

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
        return either([self.trace.resolve(one) if is_known(one) else one for one in self.absolute(path)])

    def temporary(self, folder: str = "/tmp") -> str:
        """A file or folder under a fresh name."""
        path = f"{folder}/{FRESH_NAME}"
        self.touch("write", path, ("create",))
        for one in filter(is_known, self.absolute(path)):
            self.trace.note_scratch(one)
        return path

    def decoded(self) -> str:
        return FETCHED

    def standard_input(self) -> str:
        return self.command.stdin or UNKNOWN

    def listing(self, folder: str) -> Value:
        self.touch("stat", folder)
        return [BELOW]

    def matches(self, pattern: str) -> Value:
        """The paths that a glob gives, as any path below its fixed start."""
        wild = min([pattern.index(sign) for sign in "*?[{" if sign in pattern], default=-1)
        if wild < 0:
            self.touch("stat", pattern)
            return [pattern]
        folder = pattern[: pattern.rfind("/", 0, wild) + 1]
        self.touch("stat", folder or ".", ("search",))
        name = pattern.rpartition("/")[2]
        return [UNKNOWN if ".." in pattern[wild:] else folder + BELOW + ("*" if "{" in name else name)]

    def open(self, path: str, mode: str) -> Value:
        """`mode` is that of C's fopen."""
        if not is_known(mode) or "r" in mode or "+" in mode or not mode.strip("btU"):
            self.touch("read", path)
        if not is_known(mode) or mode.partition(":")[0].strip("rbtU"):
            self.touch("write", path, ("edit",) if mode.startswith("r") else ())
        return Ref("file", either(self.absolute(path)))

    def save(self, path: str, text: str) -> None:
        self.touch("write", path)
        self.append(path, text)

    def append(self, path: str, text: str) -> None:
        """Keep what the code puts in a file, in case the call goes on to run it. All that it wrote there counts."""
        for one in self.absolute(path):
            before = self.seen.get(("text", one), "")
            if len(before) < 1 << 16:
                self.seen["text", one] = before + text
                self.trace.note_text(one, "/", before + text)
            else:
                self.trace.note_text(one, "/", gap(before, text))

    def _inside(self, source: str, target: str) -> str:
        """Copying or moving to a folder means into it."""
        is_folder = target.endswith("/") or any(map(self.trace.files.is_folder, self.absolute(target)))
        return f"{target}/{self.base_name(source)}" if is_folder else target

    def copy(self, source: str, target: str) -> None:
        self.touch("read" if target.startswith(("/dev/", "/proc/")) else "copy", source)
        self.touch("write", self._inside(source, target))

    def copy_tree(self, source: str, target: str) -> None:
        self.touch("copy", source, ("recursive",))
        self.touch("write", target, ("recursive",))

    def move(self, source: str, target: str) -> None:
        whole = ("recursive",) if any(map(self.trace.files.is_folder, self.absolute(source))) else ()
        self.touch("delete", source, ("move", *whole))
        self.touch("write", self._inside(source, target), ("link", *whole))

    def link(self, target: str, path: str) -> None:
        self.touch("write", path, ("link",))
        for one in self.absolute(path):
            self.trace.note_link(one, self.trace.absolute(target, one.rpartition("/")[0]))

    def hard_link(self, target: str, path: str) -> None:
        """The new name is a second way to change the file."""
        self.touch("write", target, ("edit",))
        self.touch("write", path, ("link",))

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
        env = dict(self.command.env)
        for given in (self.place.get("env"), options.get("env")):
            if isinstance(given, dict):
                env |= {name: (texts(value) or [""])[-1] for name, value in given.items() if is_known(name)}
        stdin = next(reversed(texts(options.get("input"))), self.command.stdin)
        folders = [one for cwd in texts(options.get("cwd")) for one in self.absolute(cwd)] or texts(self.place["cwd"])
        printed = []
        for one in choices(program):
            for argv in combinations(one if isinstance(one, list) and one else [one]):
                for cwd in folders:
                    if not self.is_new(argv, cwd, stdin, through_shell, *env.items()):
                        printed.append(self.seen.get(("output", argv), UNKNOWN))
                        continue
                    if through_shell:
                        output = self._script(argv[0], Command(["sh", *argv[2:]], cwd, env, stdin))
                    else:
                        output = self.trace.run(Command(argv, cwd, env, stdin), " ".join(argv))
                    printed.append(self.seen.setdefault(("output", argv), gap(output)))
        return gap(*printed)

    def _script(self, script: str, command: Command) -> str:
        text = self.code_to_run(script)
        return self.trace.shell(text, command) if text else UNKNOWN

    def code_to_run(self, code: str) -> str:
        """The text to follow when code is run from a string. Where there is none, that is recorded instead."""
        text = self.trace.text(code)
        if FETCHED in text:
            self.add("remote-code", f"run {self.language} code that was just downloaded or decoded")
        elif isinstance(text, Content):
            self.proved = False
        elif text.strip() and not text.strip(UNKNOWN + BELOW + " \n"):
            self.add("opaque", f"{self.language} code that is put together as it goes")
        else:
            return text
        return ""

    def nested(self, language: str, text: str) -> None:
        for cwd in texts(self.place["cwd"]):
            if self.is_new(language, text, cwd):
                self.trace.code(language, text, Command(self.command.argv, cwd, self.command.env))

    def fetch(self, url: str) -> str:
        return self._reach("fetch", url, "read")

    def send(self, url: str) -> str:
        return self._reach("send", url, "write")

    def _reach(self, kind: str, url: str, on_file: str) -> str:
        from tool_guard.programs.routines.network import file_in, host_of

        path = file_in(url)
        if path is not None:
            return self.touch(on_file, path)
        self.add(kind, host_of(url))
        return FETCHED

    def request(self, method: str, url: str) -> str:
        return self.fetch(url) if method.upper() in _READING_METHODS else self.send(url)

    def download(self, url: str, path: str) -> None:
        self.save(path, self.fetch(url))
