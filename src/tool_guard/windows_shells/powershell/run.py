"""Follows a PowerShell script: its statements and its expressions."""

from __future__ import annotations

from posixpath import dirname

from tool_guard.core.disk import absolute
from tool_guard.core.effects import Kind
from tool_guard.core.text import NUMBER, UNKNOWN, gap_of, is_known
from tool_guard.windows_shells.powershell.commands import run_command
from tool_guard.windows_shells.powershell.dotnet import call_method, call_static, cast, is_plain, property_of, spoil
from tool_guard.windows_shells.powershell.expressions import COMPARISONS
from tool_guard.windows_shells.powershell.state import Argument, PowerShell, arguments_of
from tool_guard.windows_shells.session import FUNCTION
from tool_guard.windows_shells.tree import Node
from tool_guard.windows_shells.values import (
    Array,
    Block,
    Either,
    File,
    Number,
    Some,
    Table,
    concatenated,
    each,
    either,
    gap,
    in_turn,
    is_single,
    merged,
    printed,
    text,
    texts,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from tool_guard.core.trace import Command, Trace
    from tool_guard.windows_shells.values import Value

_HARMLESS_SETTINGS = (
    ("console", "outputencoding"),
    ("console", "inputencoding"),
    ("net.servicepointmanager", "securityprotocol"),
)
_SLASH_SWAPS = (["\\\\", "/"], ["/", "\\"])  # a regex and its replacement
_CHOICES = ("and", "or", "xor", "?", ":", "??")
_TESTS = ("contains", "notcontains", "in", "notin", "is", "isnot")


def run_powershell(script: str, command: Command, trace: Trace, programs: Mapping[str, str] | None) -> str:
    """Record what a new PowerShell does with the script, and return what it prints."""
    shell = Interpreter(command, trace)
    shell.programs = programs
    path, *words = command.argv
    if path.lower().endswith(".ps1"):
        path = absolute(path, command.cwd)
        shell.variables |= {"pscommandpath": [path], "psscriptroot": [dirname(path)]}
    shell.arguments = arguments_of(words)
    shell.variables["input"] = [command.stdin or UNKNOWN]
    output = [shell.follow(script)]
    shell.settle(0, True)
    # A block that nothing was seen to call may still be called: by a cmdlet, by .NET, or as `prompt` is.
    judged: set[Block] = set()
    while left := [
        block
        for block in shell.blocks.values()
        if block not in judged
        and (block.is_lost or not (block.has_run or (trace.excused and block in shell.functions)))
    ]:
        judged.update(left)
        output += [gap(shell.call(block, [Argument([UNKNOWN])] * 8, [UNKNOWN])) for block in left]
    return printed(in_turn([*output, shell.shown]))


def run_encoded(encoded: str, command: Command, trace: Trace) -> str:
    """As `-EncodedCommand`."""
    from binascii import a2b_base64

    try:
        script = a2b_base64("".join(encoded.split()), strict_mode=True).decode("utf-16-le")
    except ValueError:
        script = gap_of(encoded)
    return trace.code("powershell", script, command)


class Interpreter(PowerShell):
    def __init__(self, command: Command, trace: Trace) -> None:
        super().__init__(command, trace)
        self.functions: set[Block] = set()
        self.arguments: list[Argument] | None = None  # the script's, until it starts

    def evaluate(self, node: Node) -> Value:
        self.trace.budget.spend()
        parts = node.parts
        match node.kind:
            case "list" if self.arguments is not None:
                arguments, self.arguments = self.arguments, None
                self.variables |= self.bound(Block(node), arguments, None)
                return self.evaluate(node)
            case "word":
                return [node.text]
            case "number":
                return [Number(node.text if node.text.isdecimal() else NUMBER)]
            case "variable":
                return self.read(node.text)
            case "text" | "string":
                value = self._limited(concatenated(self._all(parts) or [[node.text]]))
                if node.typed[:1] == "@":
                    self.keep_from_log(node.typed)
                elif node.typed:
                    self.literals[value[0]] = node.typed
                return value
            case "list":
                return self._limited(self.statements(parts))
            case "pipeline":
                return self._pipeline(node)
            case "group" | "subexpression":
                return self.evaluate(parts[0])
            case "collection" | "array":
                values = self._all(parts)
                value = self._limited(in_turn(values))
                is_nested = node.kind == "array" and any(len(each) != 1 for each in values)
                return Some(value) if isinstance(value, Some) or is_nested else Array(value)
            case "table":
                table, values = Table(), self._all(parts)
                for key, value in zip(values[::2], values[1::2], strict=True):
                    table.put(text(key), value)
                return [table]
            case "block":
                return [self.block(parts[0])]
            case "code":
                return self.follow(node.text)
            case "cast":
                return self._cast(parts[0], self.evaluate(parts[1]))
            case "type":
                return [UNKNOWN] if is_plain(node.text) else self.note(Kind.UNKNOWN, f"the type [{node.text}]")
            case "property" | "method":
                return self._member(node)
            case "index":
                value, index = self._all(parts)
                if any(isinstance(item, Table) for item in value):
                    return merged([property_of(value, key.lower()) for key in each(index)] or [[]])
                is_list = isinstance(value, Array) or (len(value) > 1 and not isinstance(value, Either))
                return Some(value) if is_list or all(isinstance(item, File) for item in value) else gap(value)
            case "unary":
                value = self.evaluate(parts[0])
                return [NUMBER] if node.text == "not" else gap(value)
            case "operation":
                return self._operation(parts)
            case "assignment":
                value = self.evaluate(parts[1])
                if node.text != "=":
                    value = self._binary(node.text[:-1], self._target_value(parts[0]), value)
                return self._assign(parts[0], value)
            case "chain":
                return self.chain(parts)
            case "branches":
                return in_turn([self.evaluate(parts[0]), *map(self.branch, parts[1:])])
            case "loop":
                return self.repeat(lambda: self.statements(parts))
            case "foreach":
                name, items = parts[0].text.lower(), self.evaluate(parts[1])
                if ":" in name:
                    self.note(Kind.OPAQUE, f"a loop over ${name}")
                output = self.for_each(name, items or Some([UNKNOWN]), lambda: self.evaluate(parts[2]))
                if name != "_":  # the variable outlasts the loop
                    self.write(name, merged([self.get(name), either(items)]))
                return output
            case "try":
                return in_turn([self.branch(part, True) for part in parts])
            case "trap":
                self.block(parts[0]).is_lost = True
                self.jumps += 1
            case "function":
                scope, _, name = node.text.lower().rpartition(":")
                self.functions.add(self.block(parts[0]))
                self.set(FUNCTION + name, [self.block(parts[0]), *[UNKNOWN] * bool(scope)])
            case "jump":
                self.jumps += 1
                value = self.evaluate(parts[0])
                self.shown += gap(value) * (node.text == "throw")
                return Some(value)
            case "declaration":  # its value was bound where the block was called
                for kind in parts[1:]:
                    self._declare(node.text, kind, [])
            case "attribute":
                self._cast(node, [])
            case _:
                self._all(parts)
        return []

    def _all(self, nodes: Sequence[Node]) -> list[Value]:
        source = self.source
        values = [self.evaluate(node) for node in nodes]
        self.source = source
        return values

    def _limited(self, value: Value) -> Value:
        self.trace.budget.spend(len(value) // 4 + sum([len(item) for item in value if isinstance(item, str)]) // 64)
        return value

    def _pipeline(self, node: Node) -> Value:
        self.source = node.text
        piped = None
        for stage in node.parts:
            piped = self._stage(stage, piped)
        return [] if piped is None else piped

    def _stage(self, node: Node, piped: Value | None) -> Value:
        if node.kind == "command":
            return self._command(node, piped)
        if node.kind != "redirected":
            return self.evaluate(node)
        shown = len(self.shown)
        output = self._stage(node.parts[0], piped)
        for redirection in node.parts[1:]:
            if not redirection.parts and self.shown[shown:]:  # `6>&1` brings in what Write-Host shows
                output = Some([*output, *self.shown[shown:]])
            is_output = redirection.text[0] in ">1*" and bool(redirection.parts)
            for path in [path for target in self._all(redirection.parts) for path in texts(target)]:
                self.source = node.text
                self.note_stored(output if is_output else [])
                self.save(path, printed(output) if is_output else UNKNOWN, ">>" in redirection.text)
            output = [] if is_output else output
        return output

    def _command(self, node: Node, piped: Value | None) -> Value:
        operator, name, *rest = node.parts
        targets = self.evaluate(name)
        arguments = [argument for part in rest for argument in self._arguments(part)]
        if not (isinstance(targets, Some) or len(targets) == 1):
            targets = gap(targets)
        outputs = []
        for target in targets or [UNKNOWN]:
            self.source = node.text
            outputs.append(run_command(self, target, arguments, piped))
            if operator.text == ".":  # the script may set any variable
                for variable in [key for key in self.variables if key.isidentifier() and key != "home"]:
                    self.set(variable, merged([self.variables[variable], [UNKNOWN]]))
        return merged(outputs)

    def _arguments(self, node: Node) -> list[Argument]:
        if node.kind == "parameter":
            return [Argument(self.evaluate(node.parts[0]) if node.parts else None, node.text)]
        if node.kind != "splat":
            is_list = node.kind == "array" and node.text == ","
            return [Argument(self.evaluate(node), is_bare=node.kind == "word", is_list=is_list)]
        value = self.evaluate(node.parts[0])
        tables = [item for item in value if isinstance(item, Table)]
        if isinstance(value, Some) or not all(isinstance(item, Table) or is_known(text([item])) for item in value):
            self.note(Kind.UNKNOWN, "a command with arguments that cannot be worked out")
        if not tables:
            return arguments_of(each(value))
        entries = [(key, entry) for table in tables for key, entry in table.entries.items()]
        is_sure = len(value) == 1 and UNKNOWN not in tables[0].entries
        return [Argument(entry, f"-{key}") for key, entry in entries if is_sure or key[:1] != "w"]  # no `WhatIf`

    def _member(self, node: Node) -> Value:
        owner, *rest = node.parts
        is_static = node.text == "::"
        value = [] if is_static and owner.kind == "type" else self.evaluate(owner)
        member, *arguments = self._all(rest)
        name, type_name = text(member).lower(), owner.text if owner.kind == "type" else UNKNOWN
        if node.kind == "method" and is_static:
            return call_static(self, type_name, name, arguments)
        if node.kind == "method":
            return call_method(self, value, name, arguments)
        if is_static and not is_plain(type_name) and type_name not in ("environment", "console"):
            return self.note(Kind.UNKNOWN, f"[{type_name}]::{name}")
        if name.startswith("environment"):  # of a process
            return [self.listing()]
        return [UNKNOWN] if is_static else property_of(value, name)

    def _operation(self, parts: Sequence[Node]) -> Value:
        operators = [part.text for part in parts[1::2]]
        values = [self.evaluate(parts[0])]
        for operator, part in zip(operators, parts[2::2], strict=True):
            if operator == "as" and part.kind != "type":
                self.note(Kind.UNKNOWN, "a conversion to a type that cannot be worked out")
            mark = len(self.history)
            values.append(self.evaluate(part))
            self.settle(mark, False)  # after `-and` or `?` it may not run
            if operator not in _CHOICES and any(isinstance(item, Number) for value in values[-2:] for item in value):
                self.trace.expose(text(gap(*values[-2:])), Kind.USE)  # the error from converting it would repeat it
        if any(operator in ("match", "notmatch") for operator in operators):
            self.set("matches", gap(*values))
        is_test = operators[-1] in _TESTS or not {"and", "or", "xor"}.isdisjoint(operators)
        if is_test and {"?", "??"}.isdisjoint(operators):
            return [NUMBER]
        if len(operators) > 1 and set(operators) != {"+"}:
            return gap(*values)
        if operators[0] in COMPARISONS:  # which filters an array
            return [NUMBER] if parts[0].text[:4].lower() == "env:" or not values[0] else Some([*values[0], NUMBER])
        result = values[0]
        for value in values[1:]:
            result = self._binary(operators[0], result, value)
        return result

    def _binary(self, operator: str, left: Value, right: Value) -> Value:
        if operator == "+" and type(left) is list and not left:  # `$null`, so text that is added stays text
            return right
        if all(isinstance(item, Number) for item in [*left, *right]) and is_single(left) and operator != "..":
            return [Number(NUMBER)]
        if operator == "+" and not is_single(left):
            value = self._limited(in_turn([left, right]))
            return Some([*value, *gap(value)]) if isinstance(value, Some) else Array(value)
        if operator == "+" and all(type(item) is str for item in left):
            return self._limited(concatenated([left, right]))
        if operator == "replace" and is_single(left) and each(right) in _SLASH_SWAPS:
            pattern, slash = each(right)
            return either([path.replace(pattern[0], slash) for path in each(left)])
        if operator == "join" and not isinstance(left, Some):
            return self._limited([text(left, text(right))])
        return Some([Number(NUMBER)]) if operator == ".." else gap(left, right)

    def _target_value(self, node: Node) -> Value:
        return self._target_value(node.parts[1]) if node.kind == "cast" else self.evaluate(node)

    def _cast(self, kind: Node, value: Value) -> Value:
        self._all(kind.parts)
        return cast(self, kind.text, value)

    def _declare(self, variable: str, kind: Node, value: Value) -> Value:
        """A variable keeps its type, which converts all that it is given later."""
        if kind.text == "array" or kind.text.endswith("]") or kind.text.startswith("collections."):
            self.arrays.add(variable.lower().rpartition(":")[2])
        return self._cast(kind, value)

    def _assign(self, node: Node, value: Value) -> Value:
        """Returns what was assigned."""
        if node.kind == "cast":
            kind, target = node.parts
            return self._assign(target, self._declare(target.text, kind, value))
        if node.kind == "variable":
            self.write(node.text, value)
        elif node.text == "::" and (node.parts[0].text, node.parts[1].text.lower()) in _HARMLESS_SETTINGS:
            pass
        elif node.kind in ("array", "group", "pipeline"):
            for part in node.parts:
                self._assign(part, Some([*value, *gap(value)]))
        else:
            values: list[Value] = [*self._all(node.parts), [], []]
            owner, key = values[:2]
            if len(owner) == 1 and isinstance(owner[0], Table):
                self.edits += 1
                owner[0].put(text(key), merged([value, gap(value)]) if self.trace.repeating else value)
            else:
                self.note(Kind.UNKNOWN, "a change to an object")
                spoil(owner, value)
        return value
