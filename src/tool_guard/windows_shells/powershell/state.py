"""What the parts of the PowerShell interpreter share: arguments, variables with a drive, and script blocks."""

from __future__ import annotations

from tool_guard.core.effects import Kind
from tool_guard.core.text import NUMBER, UNKNOWN, gap_of, has_wildcard, is_known, word_set
from tool_guard.windows_shells.powershell.parser import parse
from tool_guard.windows_shells.session import ALIAS, FOLDER, FUNCTION, Session
from tool_guard.windows_shells.values import Array, Block, Some, either, gap, in_turn, is_single, lines, merged, text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from tool_guard.core.trace import Command, Trace
    from tool_guard.windows_shells.tree import Node
    from tool_guard.windows_shells.values import Item, Value

TRUE, FALSE = "True", "False"
_SCOPES = ("global", "script", "local", "private", "using", "variable")
_CONSTANTS: dict[str, Value] = {"null": [], "true": [TRUE], "false": [FALSE], "pid": [NUMBER], "lastexitcode": [NUMBER]}
# An assignment to one of these fails, and the script goes on with the old value.
_READ_ONLY = word_set(
    "home pshome host error executioncontext shellid psculture psuiculture psedition psstyle psversiontable "
    "iscoreclr islinux ismacos iswindows"
)
_REFLECTING = ("psboundparameters", "myinvocation", "pscmdlet", "foreach", "switch")  # hold what other variables do
_PROFILE = "/Documents/PowerShell/Microsoft.PowerShell_profile.ps1"


class Argument:
    """A value, a `-Parameter`, or both as in `-Force:$false`.

    `is_bare` says that it was typed with no quotes, and `is_list` as `a,b`, which a program gets as one word.
    """

    __slots__ = ("is_bare", "is_list", "parameter", "value")

    def __init__(self, value: Value | None, parameter: str = "", is_bare: bool = False, is_list: bool = False) -> None:
        self.value = value
        self.parameter = parameter
        self.is_bare = is_bare
        self.is_list = is_list


def arguments_of(words: Sequence[str]) -> list[Argument]:
    return [Argument(None, word) if word[:1] == "-" else Argument([word]) for word in words]


class PowerShell(Session):
    programs: Mapping[str, str] | None = None  # the descriptions that a user or project added

    def __init__(self, command: Command, trace: Trace) -> None:
        super().__init__(command, trace)
        self.blocks: dict[Node, Block] = {}
        self.running: list[Block] = []
        self.arrays: set[str] = set()  # variables that were declared as one, in some scope
        self.literals: dict[Item, str] = {}  # how each quoted string was typed
        self.variables |= {"home": [trace.world.home], "profile": [trace.world.home + _PROFILE]}

    def parse(self, script: str) -> Node:
        return parse(script, self.trace.budget)

    def block(self, body: Node) -> Block:
        return self.blocks.setdefault(body, Block(body))

    def note_stored(self, value: Value) -> None:
        for item in value:
            if item in self.literals:
                self.keep_from_log(self.literals[item])

    def read(self, spelling: str) -> Value:
        drive, name = _drive_and_name(spelling)
        if drive == "env":
            return self.get(f"env:{name.upper()}")
        if drive in ("function", "alias"):
            return gap(self.get((FUNCTION if drive == "function" else ALIAS) + name))
        if drive:
            return lines(self.start(["Get-Content", "-LiteralPath", spelling]))
        if ":" in spelling and self.running:  # scopes are not told apart
            return merged([self.get(name), [UNKNOWN]])
        if name in _REFLECTING and name not in self.variables:
            self.trace.budget.spend(len(self.variables) // 4)
            return [gap_of(*[item for value in self.variables.values() for item in value if isinstance(item, str)])]
        if name in _CONSTANTS:
            return [*_CONSTANTS[name]]
        value = self.get({"pwd": FOLDER, "psitem": "_"}.get(name, name))
        return Some(value) if name in self.arrays and is_single(value) else value

    def write(self, spelling: str, value: Value) -> None:
        drive, name = _drive_and_name(spelling)
        if drive == "env":
            self.export(spelling[4:], value)
        elif drive in ("function", "alias"):
            self.note_code(text(gap(value)), f"the {drive} {name}, which is set as a variable")
        elif drive:
            self.save(spelling, text(value, "\n"), False)
        elif name == UNKNOWN or has_wildcard(name):
            self.note(Kind.UNKNOWN, "a variable whose name cannot be worked out")
        elif name != "null":
            if name in ("ofs", "pwd", "psitem") or name.startswith(("psdefault", "psnative", "psmodule", "pssession")):
                self.note(Kind.UNKNOWN, f"commands with ${spelling} set")
            may_stay = name in _READ_ONLY or (":" in spelling and self.running)
            self.set(name, merged([self.get(name), value]) if may_stay else value)

    def call(self, block: Block, arguments: Sequence[Argument] = (), piped: Value | None = None) -> Value:
        """Run a block in a scope of its own. What it sets may or may not outlast it."""
        own = self.bound(block, arguments, piped) | ({} if piped is None else {"input": piped, "_": either(piped)})
        earlier = {name: self.get(name) for name in own}
        mark, jumps = len(self.history), self.jumps
        self.variables |= own
        output = self.inline(block)
        self.settle(mark, self.jumps > jumps)
        for name in earlier.keys() & dict(self.history[mark:]):
            earlier[name] = merged([earlier[name], self.variables[name]])
        self.variables |= earlier
        return Some(output) if self.jumps > jumps else output

    def inline(self, block: Block) -> Value:
        if block in self.running:
            return self.note(Kind.OPAQUE, "a function that calls itself")
        block.has_run = True
        self.running.append(block)
        with self.trace.budget:
            output = self.evaluate(block.body)
        self.running.pop()
        return output

    def over(self, items: Value, blocks: Sequence[Block]) -> Value:
        """Run the blocks with each item as `$_`."""
        return self.for_each("_", items, lambda: in_turn([self.inline(block) for block in blocks]))

    def bound(self, block: Block, arguments: Sequence[Argument], piped: Value | None) -> dict[str, Value]:
        listed = [part for node in block.body.parts[:1] if node.kind == "parameters" for part in node.parts]
        declared = {node.text.lower(): node for node in listed if node.kind == "declaration"}
        types = {name: [each.text for each in node.parts[1:]] for name, node in declared.items()}
        self.trace.budget.spend(len(declared) * (1 + len(arguments)) // 4)
        bound: dict[str, Value] = {}
        rest: list[Value] = []
        pending = list(arguments[::-1])
        while pending:
            argument = pending.pop()
            start = argument.parameter[1:].lower()
            name = start if start in declared else next((name for name in declared if name.startswith(start)), "")
            if not (start and name):
                rest += [[argument.parameter]] if start else []
                rest += [] if argument.value is None else [argument.value]
            elif argument.value is None and "switch" not in types[name] and pending:
                bound[name] = pending.pop().value or []
            else:
                bound[name] = [TRUE] if argument.value is None else argument.value
        for name in declared:
            if name not in bound and "switch" not in types[name] and rest:
                bound[name] = rest.pop(0)
        # An attribute can give a parameter another name or position, or the pipeline's items.
        is_unsure = any({"parameter", "alias"} & set(each) for each in types.values())
        given = [argument.value for argument in arguments if argument.value] + [piped or []]
        for name, node in declared.items():
            default = self.evaluate(node.parts[0]) if name not in bound or is_unsure else []
            default = default or ([FALSE] if "switch" in types[name] else [])
            bound[name] = merged([*given, default]) if is_unsure else bound.get(name, default)
        is_flat = all(len(value) == 1 and not isinstance(value, Some) for value in rest)
        return bound | {"args": Array(in_turn(rest)) if is_flat else Some(in_turn(rest))}


def _drive_and_name(spelling: str) -> tuple[str, str]:
    drive, colon, name = spelling.lower().partition(":")
    if not is_known(spelling):
        return "", UNKNOWN
    return ("", drive) if not colon else ("" if drive in _SCOPES else drive, name)
