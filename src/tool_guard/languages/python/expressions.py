"""Expressions: what each may come to, and the variables that hold it."""

from __future__ import annotations

from tool_guard.core.effects import Kind
from tool_guard.core.text import BELOW, UNKNOWN, is_all_gap, is_known
from tool_guard.languages.environment import SETTINGS, is_environment
from tool_guard.languages.python import names
from tool_guard.languages.python.library import call_library, call_method
from tool_guard.languages.python.modules import Modules
from tool_guard.languages.python.scopes import Function, Scope
from tool_guard.languages.python.syntax import with_gaps
from tool_guard.languages.python.tables import CALLS, PURE
from tool_guard.languages.values import (
    MAX_CHOICES,
    Ref,
    choices,
    either,
    element,
    gap,
    joined,
    put,
    texts,
    texts_within,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import TypeAlias

    from tool_guard.languages.actions import Actions
    from tool_guard.languages.python.syntax import Node
    from tool_guard.languages.values import Value
    from tool_guard.programs.routines.scripts import Script

    Change: TypeAlias = tuple[dict[str, Value], str, Value, int]  # where, the name, its old value, when last read

INSTANCE = Ref("self")  # any object of a class that the code defines; their fields are kept together, by name
OWN_SETTINGS = Ref(INSTANCE.name, SETTINGS)
_FREE_VISITS = 20_000
_MOST_EXPORTS = 4  # packages that hand a name on


class Expressions:
    __slots__ = (
        "actions",
        "branches",
        "budget",
        "changes",
        "clock",
        "depth",
        "fields",
        "functions",
        "has_imports",
        "mentions_memory",
        "module",
        "modules",
        "mutations",
        "reads",
        "results",
        "scope",
        "starred",
        "top",
    )

    def __init__(self, actions: Actions, text: str) -> None:
        self.actions = actions
        self.scope = self.top = Scope(None)
        self.fields: dict[str, Value] = {}
        self.functions: list[Function] = []
        self.results: list[Value] = []
        self.starred: list[Value] = []
        self.changes: list[Change] = []
        self.reads: dict[str, int] = {}
        self.has_imports = False
        self.module: Script | None = None
        self.modules = Modules(actions, self.run_module)
        self.top.variables["__file__"] = actions.file
        self.mentions_memory = ":memory:" in text
        self.clock = self.depth = self.branches = self.mutations = 0
        self.budget = _FREE_VISITS + len(text)

    def follow(self, text: str) -> Value:
        raise NotImplementedError

    def run_module(self, module: Script, variables: dict[str, Value]) -> None:
        raise NotImplementedError

    def enter(self, function: Function, arguments: Sequence[Value] | None, keywords: dict[str, Value]) -> Value:
        raise NotImplementedError

    def can_afford(self) -> bool:
        """Whether code may be visited once more. This is what keeps the cost linear."""
        if self.clock > self.budget:
            self.actions.give_up("Python code with more loops and calls than can be followed", Kind.UNKNOWN)
        return self.clock <= self.budget

    def visit(self, node: Node) -> Value:
        self.clock += 1
        handler = getattr(self, "_" + type(node).__name__, None)
        if handler:
            return handler(node)
        self.actions.proved = False
        return self.children(node)

    def children(self, node: Node) -> Value:
        values = []
        for field in node._fields:
            found = getattr(node, field, None)
            for child in found if isinstance(found, list) else (found,):
                if getattr(child, "_fields", None):
                    values.append(self.visit(child))
        return gap(*values)

    def assign(self, variables: dict[str, Value], name: str, value: Value) -> None:
        self.actions.environment.note_bound(value)
        self.changes.append((variables, name, variables.get(name), self.reads.get(name, -1)))
        variables[name] = value

    def begin_branch(self) -> list[Change]:
        self.branches += 1
        outer, self.changes = self.changes, []
        return outer

    def end_branch(self, outer: list[Change]) -> list[Change]:
        """Let each name keep its earlier values too. Returns the first change of each name."""
        first: dict[tuple[int, str], Change] = {}
        for change in self.changes:
            variables, name, old, _ = change
            first.setdefault((id(variables), name), change)
            if old is not None:
                variables[name] = either([variables[name], old])
            elif variables is self.top.variables and name in names.SPECIAL_BUILTINS:
                variables[name] = either([variables[name], Ref(name)])
        self.branches -= 1
        outer += first.values()
        self.changes = outer
        return list(first.values())

    def was_read(self, change: Change, since: int) -> bool:
        """Whether a loop that began at `since` used the name before changing it."""
        return change[3] >= since or change[0] is self.actions.place

    def lookup(self, name: str) -> Value:
        self.reads[name] = self.clock
        variables = self.scope.find(name)
        if variables is not None:
            self.actions.environment.note_looked_up(variables[name])
            return variables[name]
        if not is_known(with_gaps(name)):
            return UNKNOWN
        for module in self.starred[-MAX_CHOICES:]:
            if name in self.modules.variables(module.name):
                return self.attribute(module, name)
            if f"{module.name}.{name}" in CALLS:
                return either([self.attribute(module, name), *[Ref(name)] * (name in names.SPECIAL_BUILTINS)])
        return self.attribute(Ref("builtins"), name)

    def attribute(self, owner: Value, name: str) -> Value:
        found = []
        for one in choices(owner):
            if type(one) is Ref and one.name == INSTANCE.name and name in self.fields:
                found.append(self.fields[name])
            elif type(one) is Ref and self._is_own(one.name, name):
                found.append(self.modules.variables(one.name)[name])
            elif one is not None:
                found.append(names.attribute(one, name, self.actions))
        return either(found)

    def _is_own(self, module: str, name: str) -> bool:
        return name in self.modules.variables(module) and f"{module}.{name}" not in CALLS

    def _defined(self, callee: Value) -> Value:
        """What a name stands for, where it lies in a module that has not been needed before."""
        for _ in range(_MOST_EXPORTS):
            if not self.modules.is_in_use or type(callee) is not Ref or callee.name in CALLS:
                break
            module, _, name = callee.name.rpartition(".")
            self.modules.load(module, is_needed=True)
            if not self._is_own(module, name):
                break
            callee = self.attribute(Ref(module), name)
        return callee

    def each(self, collection: Value) -> Value:
        if type(collection) is Ref and collection.name.endswith((".every_row()", "git.Repo().remotes")):
            return collection  # what is done to each is done to all
        self.clock += len(collection) if isinstance(collection, list | dict) else 0
        return element(collection) if self.can_afford() else gap(collection)

    @property
    def touches(self) -> int:
        return self.actions.touches + self.mutations

    def note_mutation(self, collection: Value, *added: Value, is_sure: bool = True) -> None:
        """Branches and loops do not undo or repeat such a change. That matters where it bears on text that is known."""
        self.mutations += 1
        is_sure = is_sure and not (self.branches or self.depth or self.scope.is_comprehension)
        if not is_sure and not all(is_all_gap(text) or BELOW in text for text in texts_within(collection, *added)):
            self.actions.has_unsure_values = True

    def runs_later(self, touches: int) -> None:
        """Code that was just visited runs at some other time, so that what it seemed to touch is not certain."""
        self.actions.require(self.touches == touches)

    def escape(self, value: Value) -> None:
        """The value goes where we cannot follow it, so whatever can be called may be, with any arguments."""
        for one in choices(value):
            if type(one) is Function:
                one.escaped = one.escaped or self.module is None  # a module's decorators only register its functions
            elif type(one) is Ref and one.name not in ("file", "sys.stdout", "sys.stderr", "sys.stdin"):
                is_pure, is_described = names.is_pure(one.name), one.name in CALLS
                self.actions.require(is_pure and not (is_described and one.name[0] == "."))
                if is_described and one.name not in PURE and one.name not in names.ONLY_WHEN_CALLED:
                    self.call(one, [], {})

    def define(self, node: Node) -> Function:
        declared = node.args
        positional = declared.posonlyargs + declared.args
        pairs = [*zip(positional[::-1], declared.defaults[::-1], strict=False)]
        pairs += zip(declared.kwonlyargs, declared.kw_defaults, strict=True)
        for parameter in [*positional, *declared.kwonlyargs, declared.vararg, declared.kwarg]:
            if parameter and parameter.annotation:
                self.visit(parameter.annotation)
        if getattr(node, "returns", None):
            self.visit(node.returns)
        defaults = {one.arg: self.visit(default) for one, default in pairs if default}
        function = Function(node, self.scope, defaults, self.module)
        if self.can_afford() or not self.depth:
            self.functions.append(function)
        return function

    _Lambda = define

    def call(self, callee: Value, arguments: list[Value], keywords: dict[str, Value]) -> Value:
        results = []
        for one in [each for named in choices(callee) for each in choices(self._defined(named))]:
            if type(one) is Function:
                results.append(self.enter(one, arguments, keywords))
            elif type(one) is Ref and one.name == INSTANCE.name:
                self.call(one.subject, arguments, keywords)
                results.append(OWN_SETTINGS if one.subject is OWN_SETTINGS else INSTANCE)
            elif one is not None:
                for argument in [*names.handed_on(one, arguments), *keywords.values()]:
                    self.escape(argument)
                if type(one) is not Ref:
                    self.actions.proved = False
                    results.append(gap(one, *arguments))
                elif one.name.startswith("."):
                    results.append(call_method(self, one, arguments, keywords))
                else:
                    results.append(call_library(self, one, arguments, keywords))
        return either(results)

    def _Call(self, node: Node) -> Value:
        callee = self.visit(node.func)
        arguments = self._items(node.args)
        keywords: dict[str, Value] = {}
        for keyword in node.keywords:
            value = self.visit(keyword.value)
            keywords |= {keyword.arg: value} if keyword.arg else names.unpacked(value)
        if any(type(one).__name__ == "Starred" for one in node.args):
            keywords[UNKNOWN] = UNKNOWN
        if type(callee) is Ref and callee.name == "map" and len(arguments) > 1:
            touches = self.touches
            results = [self.call(arguments[0], [self.each(one) for one in arguments[1:]], {})]
            self.runs_later(touches)
            return results
        return self.call(callee, arguments, keywords)

    def _items(self, nodes: Sequence[Node]) -> list[Value]:
        items: list[Value] = []
        for node in nodes:
            if type(node).__name__ == "Starred":
                names.extend(items, self.visit(node.value))
            else:
                items.append(self.visit(node))
        return items

    def _Constant(self, node: Node) -> Value:
        value = node.value
        if isinstance(value, bytes):
            value = value.decode(errors="replace")
        if isinstance(value, str):
            return with_gaps(value)
        return value if value is None or isinstance(value, int) else UNKNOWN

    def _Name(self, node: Node) -> Value:
        return self.lookup(node.id)

    def _Attribute(self, node: Node) -> Value:
        return self.attribute(self.visit(node.value), node.attr)

    def _List(self, node: Node) -> Value:
        items = self._items(node.elts)
        for one in items:
            self.escape(one)
        return items

    _Tuple = _List

    def _Set(self, node: Node) -> Value:
        return [element(self._List(node))]

    def _Dict(self, node: Node) -> Value:
        entries: dict[str, Value] = {}
        for key, one in zip(node.keys, node.values, strict=True):
            value = self.visit(one)
            self.escape(value)
            if key:
                name = self.visit(key)
                self.escape(name)
                put(entries, name, value)
            else:
                entries |= names.unpacked(value)
        return entries

    def _JoinedStr(self, node: Node) -> Value:
        return joined([self.visit(one) for one in node.values])

    def _FormattedValue(self, node: Node) -> Value:
        value = self.visit(node.value)
        if node.format_spec:
            return gap(value, self.visit(node.format_spec))
        return value if node.conversion in (-1, ord("s")) else joined(["'", value, "'"])

    def _Subscript(self, node: Node) -> Value:
        owner = self.visit(node.value)
        if type(node.slice).__name__ != "Slice":
            key = self.visit(node.slice)
            return either([names.subscript(one, key, self.actions) for one in choices(owner)])
        bounds = [self.visit(one) if one else None for one in (node.slice.lower, node.slice.upper, node.slice.step)]
        is_exact = all(bound is None or type(bound) is int for bound in bounds) and bounds[2] != 0
        if is_exact and (isinstance(owner, list) or (isinstance(owner, str) and is_known(owner))):
            self.clock += len(owner) >> 6
            return owner[slice(*bounds)] if self.can_afford() else gap(owner)
        return [self.each(owner)] if isinstance(owner, list) else gap(owner)

    _Slice = _Raise = _Pass = _Break = _Continue = children

    def _Compare(self, node: Node) -> Value:
        self.visit(node.left)
        for operator, other in zip(node.ops, node.comparators, strict=True):
            if is_environment(self.visit(other)) and type(operator).__name__ in ("In", "NotIn"):
                self.actions.environment.excuse()
        return UNKNOWN

    def _UnaryOp(self, node: Node) -> Value:
        value = self.visit(node.operand)
        return -value if type(value) is int and type(node.op).__name__ == "USub" else UNKNOWN

    def _Expr(self, node: Node) -> Value:
        return self.visit(node.value)

    _Await = _Expr

    def _BoolOp(self, node: Node) -> Value:
        return self._one_of(node.values)

    def _IfExp(self, node: Node) -> Value:
        self.visit(node.test)
        return self._one_of([node.body, node.orelse])

    def _one_of(self, nodes: Sequence[Node]) -> Value:
        self.branches += 1
        value = either([self.visit(one) for one in nodes])
        self.branches -= 1
        return value

    def _BinOp(self, node: Node) -> Value:
        chain = []
        while type(node).__name__ == "BinOp":  # `a + b + c` is as deep as it is long
            chain.append(node)
            node = node.left
        value = self.visit(node)
        for link in reversed(chain):
            value = self.operate(type(link.op).__name__, value, self.visit(link.right))
        return value

    def operate(self, operator: str, left: Value, right: Value) -> Value:
        if type(left) is int and type(right) is int:
            return left | right if operator == "BitOr" else UNKNOWN
        if operator == "Add" and list in (type(left), type(right)):
            return names.extend(names.extend([], left), right)
        if operator == "Mod":
            values = right if isinstance(right, list) else [right]
            return either([names.filled(one, "%", values, {}) for one in texts(left)])
        if operator not in ("Add", "Div") or int in (type(left), type(right)):
            return gap(left, right)
        self.clock += sum(len(one) >> 8 for one in texts(left) + texts(right))
        if not self.can_afford():
            return gap(left, right)
        return joined([left, right]) if operator == "Add" else names.pathlib_path([left, right])
