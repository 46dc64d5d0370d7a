"""What both shells keep as they go: variables, the folder, and how a branch or a loop leaves them unsure."""

from __future__ import annotations

from posixpath import normpath

from tool_guard.core.disk import MAX_PATH, absolute
from tool_guard.core.effects import LEFT_OUT, Content, Kind, Part
from tool_guard.core.limits import TOO_DEEP, LimitError
from tool_guard.core.text import BELOW, FETCHED, UNKNOWN, gap_of, is_known
from tool_guard.core.trace import Command
from tool_guard.core.wildcards import fits
from tool_guard.programs.windows import located
from tool_guard.secrets.environment import environment_listing, filtered, inherited
from tool_guard.windows_shells.tree import RefusedError
from tool_guard.windows_shells.values import File, Some, each, either, gap, in_turn, merged, text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from tool_guard.core.trace import Trace
    from tool_guard.windows_shells.tree import Node
    from tool_guard.windows_shells.values import Value

# These are kept among the variables. The capitals keep a script from naming them, as it could with `${a b}`.
FOLDER, PUSHED, FUNCTION, ALIAS = "The folder", "The pushed folders", "Function:", "Alias:"
_SEPARATORS = str.maketrans(dict.fromkeys(";&|(){}", "\n") | dict.fromkeys("\0\"'`^"))
_DOS_WILDCARDS = str.maketrans(dict.fromkeys('?<>"', "*"))
_MOST_ROUNDS = 256
_PLACES = {
    **dict.fromkeys(["HOME", "USERPROFILE"], "~"),
    **dict.fromkeys(["SYSTEMROOT", "WINDIR"], "/c/Windows"),
    **dict.fromkeys(["TEMP", "TMP", "TMPDIR"], "~/AppData/Local/Temp"),
    "APPDATA": "~/AppData/Roaming",
    "LOCALAPPDATA": "~/AppData/Local",
    "PROGRAMFILES": "/c/Program Files",
    "PROGRAMDATA": "/c/ProgramData",
    "SYSTEMDRIVE": "/c",
    "COMSPEC": "cmd",
}


class Session:
    """A variable of the environment is kept as `env:NAME`, and any other in lower case."""

    def __init__(self, command: Command, trace: Trace) -> None:
        self.command = command
        self.trace = trace
        self.source = trace.part.source
        self.variables: dict[str, Value] = {FOLDER: [command.cwd]}
        self.exported: dict[str, str] = {}  # the spelling of each variable of the environment that the call has set
        self.history: list[tuple[str, Value]] = []  # what each assignment replaced
        self.jumps = 0
        self.edits = 0  # to tables, which change in place
        self.shown: Value = []  # what goes past the pipeline, straight to the screen
        for name, value in command.env.items():
            self.export(name, [value])

    def parse(self, script: str) -> Node:
        raise NotImplementedError

    def evaluate(self, node: Node) -> Value:
        raise NotImplementedError

    def follow(self, script: str) -> Value:
        """A script that is refused is still judged piece by piece, so that a rule that denies still hits."""
        if not is_known(script.replace(BELOW, "")):
            self.note_code(script, "shell code that cannot be worked out")
        try:
            try:
                tree = self.parse(script)
            except RefusedError as error:
                self.note(Kind.UNPARSED, str(error))
                return self.maybe(lambda: gap(*map(self._salvage, script.replace("\r", "\n").split("\n"))), True)
            return self.evaluate(tree)
        except RecursionError:
            raise LimitError(TOO_DEEP) from None

    def _salvage(self, line: str) -> Value:
        self.trace.budget.spend(8)
        try:
            tree = self.parse(line)
        except RefusedError:
            pieces = line.translate(_SEPARATORS).split("\n")
            return gap(*map(self._salvage, pieces)) if pieces != [line] else []
        return self.evaluate(tree)

    def note(self, kind: Kind, target: str) -> Value:
        """Record an effect of the shell's own syntax, which no rule about a command covers."""
        with self.trace.setting(part=Part(self.source, (), self.trace.part)):
            self.trace.add(kind, target)
        return [UNKNOWN]

    def note_code(self, code: str, target: str) -> Value:
        if FETCHED in code:
            return self.note(Kind.REMOTE_CODE, "run code that was just downloaded or decoded")
        return self.note(Kind.OPAQUE, target)

    # Variables.

    def get(self, name: str) -> Value:
        if name in self.variables or name[:4] != "env:":
            return self.variables.get(name, [UNKNOWN])
        world, place = self.trace.world, _PLACES.get(name[4:])
        if place is None:
            return [inherited(world, next((own for own in world.environ if own.upper() == name[4:]), name[4:]))]
        return ["/tmp" if place.endswith("Temp") and world.home[2:3] != "/" else place.replace("~", world.home)]

    def set(self, name: str, value: Value) -> None:
        self.trace.budget.spend(1 + len(value) // 4)
        self.history.append((name, self.get(name)))
        self.variables[name] = value

    def export(self, name: str, value: Value) -> None:
        if name.upper() in ("PATHEXT", "COMSPEC", "PSMODULEPATH"):
            self.note(Kind.UNKNOWN, f"commands with {name} set")
        self.exported[f"env:{name.upper()}"] = name
        self.set(f"env:{name.upper()}", value)

    def maybe(self, act: Callable[[], Value], may_stop: bool = False) -> Value:
        """Code that may not run. Where it may also stop halfway, every value on the way counts."""
        self.trace.budget.spend(2)
        mark, jumps, after = len(self.history), self.jumps, self.trace.after
        output = act()
        self.trace.after = after
        self.settle(mark, may_stop or self.jumps > jumps)
        return Some(output)

    def branch(self, node: Node, may_stop: bool = False) -> Value:
        return self.maybe(lambda: self.evaluate(node), may_stop)

    def statements(self, nodes: Sequence[Node], must_succeed: bool = False) -> Value:
        outputs, after = [], self.trace.after
        for node in nodes:
            outputs.append(self.evaluate(node))
            if self.trace.keeper:
                self.trace.has_run(node.text, must_succeed)
        self.trace.after = after
        return in_turn(outputs)

    def chain(self, parts: Sequence[Node]) -> Value:
        """Commands with `&&` or `||` between them."""
        if any(operator.text == "||" for operator in parts[1::2]):
            return in_turn([self.evaluate(parts[0]), *map(self.branch, parts[2::2])])
        after, first = self.trace.after, self.evaluate(parts[0])
        self.trace.has_run(parts[0].text, True)
        rest = self.maybe(lambda: self.statements(parts[2::2], True), True)
        self.trace.after = after
        return in_turn([first, rest])

    def settle(self, mark: int, may_stop: bool) -> None:
        self.trace.budget.spend((len(self.history) - mark) // 2)
        earlier: dict[str, list[Value]] = {}
        for name, value in self.history[mark:]:
            if may_stop or name not in earlier:
                earlier.setdefault(name, []).append(value)
        for name, values in earlier.items():
            self.trace.budget.spend(sum(map(len, values)) // 8)
            self.variables[name] = merged([*values, self.variables[name]])

    def repeat(self, act: Callable[[], Value]) -> Value:
        """Code that runs any number of times: again, with a gap in all that it changed, until nothing new changes."""
        output: Value = Some()
        widened: frozenset[str] = frozenset()
        is_first = True
        with self.trace.setting(repeating=True):
            while True:
                mark, edits = len(self.history), self.edits
                output += self.maybe(act)
                before = dict(self.history[mark:][::-1])
                changed = [name for name, old in before.items() if name not in widened and self.variables[name] != old]
                if not changed and not (is_first and self.edits > edits):
                    return output
                for name in changed:
                    self.set(name, merged([self.variables[name], gap(self.variables[name])]))
                widened, is_first = widened.union(changed), False

    def for_each(self, name: str, items: Value, act: Callable[[], Value]) -> Value:
        if len(items) > _MOST_ROUNDS:
            items = Some(dict.fromkeys(_folded(items)))
        earlier, outputs = self.get(name), []

        def once(item: Value) -> Value:
            self.trace.budget.spend(2)
            self.variables[name] = item
            return act()

        if isinstance(items, Some) or not all(is_known(item) for item in items if isinstance(item, str)):
            outputs = [self.repeat(lambda: in_turn([self.maybe(lambda: once([item])) for item in items]))]  # noqa: B023
        else:
            mark, jumps = len(self.history), self.jumps
            for item in items:
                outputs.append(once([item]))
                if self.jumps > jumps:
                    self.settle(mark, True)
                    mark, outputs[-1] = len(self.history), Some(outputs[-1])
        self.variables[name] = earlier
        return in_turn(outputs)

    # Folders and commands.

    @property
    def folders(self) -> list[str]:
        return each(self.variables[FOLDER])

    def place(self, path: str, cwd: str) -> str:
        """The absolute path, in the core's form."""
        return absolute(located(path, cwd, self.trace.world), cwd)

    def enter(self, paths: Sequence[str], pushes: bool = False) -> None:
        """Where the folder may not be there, the script goes on in both places."""
        found = []
        for cwd in self.folders:
            for path in paths:
                folder = self.place(path, cwd)
                if not is_known(folder) or len(folder) > MAX_PATH or "*" in folder or "?" in folder:
                    folder = UNKNOWN
                found.append("/" + normpath(folder).lstrip("/") if folder[0] == "/" else folder)
                if folder[0] != "/" or not self.trace.world.can_enter(found[-1]):
                    found.append(cwd)
        if pushes:
            self.set(PUSHED, [self.folders[0] if len(self.folders) == 1 else UNKNOWN, *self.get(PUSHED)[:64]])
        self.set(FOLDER, either(found))

    def leave(self) -> None:
        pushed = self.get(PUSHED)
        is_sure = pushed and not isinstance(pushed, Some) and pushed[0] != UNKNOWN
        self.set(FOLDER, pushed[:1] if is_sure else either([*self.folders, *pushed, UNKNOWN]))
        self.set(PUSHED, pushed[1:] if is_sure else [UNKNOWN])

    def environment(self) -> dict[str, str]:
        """On Windows `Path` is `PATH`, and elsewhere it is not."""
        return {key: text(self.variables[name]) for name, typed in self.exported.items() for key in (typed, name[4:])}

    def listing(self, patterns: Sequence[str] = ("*",)) -> str:
        """Of the variables of the environment whose names fit."""
        world = self.trace.world
        whole = environment_listing(world, self.environment().values())
        return filtered(world, whole, lambda line: any(fits(each, line.partition("=")[0], True) for each in patterns))

    def start(self, argv: Sequence[str], stdin: str | None = None, folders: Sequence[str] = ()) -> str:
        env, outputs = self.environment(), []
        for cwd in folders or self.folders:
            self.trace.budget.spend(4 + len(env))
            outputs.append(self.trace.run(Command(argv, cwd, env, stdin), self.source))
        return outputs[0] if len(set(outputs)) == 1 else gap_of(*outputs)

    def keep_from_log(self, typed: str, blanked: str = LEFT_OUT) -> None:
        """The piece of the script is text for a file."""
        if not self.trace.excused:
            self.trace.contents.append(Content(typed, blanked, self.trace.part))

    def save(self, path: str, content: str, appends: bool) -> None:
        """A redirection to a file."""
        if path.lower() not in ("nul", "nul:", ""):
            self.start(["Out-File", "-FilePath", path, *["-Append"] * appends], content)


def dos_patterns(pattern: str) -> list[str]:
    """What covers one of the file system's own patterns, in which `a.*` and `a?` also fit `a`."""
    pattern = pattern.translate(_DOS_WILDCARDS).rstrip(". ")
    if not pattern.strip("*.") or "[" in pattern:
        return ["*"]
    return [pattern, pattern[:-2]] if pattern.endswith(".*") else [pattern]


def _folded(items: Value) -> list[str]:
    """Too many files to go through stand for all that is in their folders."""
    others = gap([item for item in items if not isinstance(item, File)])
    files: list[str] = [File(f"{item.rpartition('/')[0]}/{BELOW}*") for item in items if isinstance(item, File)]
    return files if len(files) == len(items) else [*files, *each(others)]
