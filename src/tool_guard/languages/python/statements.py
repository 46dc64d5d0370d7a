"""Statements: names, branches, loops and functions. Every branch counts as taken, and every function as called."""

from __future__ import annotations

from tool_guard.core.text import UNKNOWN
from tool_guard.languages.environment import is_environment
from tool_guard.languages.python import names
from tool_guard.languages.python.expressions import INSTANCE, OWN_SETTINGS, Expressions
from tool_guard.languages.python.scopes import Function, Scope
from tool_guard.languages.python.syntax import parse, salvage
from tool_guard.languages.values import Ref, choices, either, element, gap, item, put, texts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from tool_guard.languages.python.syntax import Node
    from tool_guard.languages.values import Value
    from tool_guard.programs.routines.scripts import Script

_TEMPORARY_FIXTURES = ("tmp_path", "tmpdir")
_DEEPEST_CALL = 12
_CALLS_TO_SPARE = 200  # into modules, after which a committed one is taken on trust
_MOST_INNER_CALLS = 4  # of one function of a module, from the modules


def _asks_if_main(test: Node) -> bool:
    is_comparison = type(test).__name__ == "Compare" and type(test.ops[0]).__name__ == "Eq"
    names_itself = is_comparison and getattr(test.left, "id", "") == "__name__"
    return names_itself and getattr(test.comparators[0], "value", "") == "__main__"


class Program(Expressions):
    """A method named after a class of node handles it. Any other node has its children visited and is not proved."""

    __slots__ = ()

    def run(self, text: str) -> None:
        self.follow(text)
        for function in self.functions:  # grows as nested functions are found
            if function.escaped or not (function.called or function.module):
                function.escaped = False
                touches = self.touches
                self.enter(function, None, {})
                self.runs_later(touches)
        if self.has_imports and self.actions.proved:
            self.actions.require(not names.is_shadowed(self.actions))

    def run_module(self, module: Script, variables: dict[str, Value]) -> None:
        outer = self.scope, self.module, self.changes
        self.scope, self.module, self.changes = Scope(None), module, []
        self.scope.variables = variables
        self.budget += 2 * len(module.text)
        with module.running():
            self.follow(module.text)
        self.scope, self.module, self.changes = outer

    def follow(self, text: str) -> Value:
        statements = parse(text) if self.actions.fits(text) else []
        if statements is None:
            self.actions.note_malformed(text)
            statements = salvage(text)
        return self.block(statements)

    def block(self, statements: Sequence[Node]) -> Value:
        value = UNKNOWN
        for statement in statements:
            value = self.visit(statement)
        return value

    def maybe(self, statements: Sequence[Node]) -> None:
        """Code that may not run, or may stop half-way: afterwards a name may hold any value that it had."""
        outer = self.begin_branch()
        self.block(statements)
        self.end_branch(outer)

    def repeat(self, once: Callable[[], object]) -> None:
        """A loop runs again while it changes names that it reads. What still changes then may be anything."""
        for is_last in (False, False, True):
            outer = self.begin_branch()
            start = self.clock
            once()
            changed = [entry for entry in self.end_branch(outer) if self.was_read(entry, start)]
            if not changed or is_last or not self.can_afford():
                return
            for variables, name, _, _ in changed:
                if len(choices(variables[name])) > 2:
                    variables[name] = either([variables[name], UNKNOWN])

    def load(self, name: str) -> Ref:
        self.has_imports = self.has_imports or name not in names.PRELOADED
        self.actions.require(name in names.HARMLESS_IMPORTS)
        names.note_use(name, self.actions)
        if name not in names.PRELOADED:
            self.modules.load(name)
        return names.module(name)

    def enter(self, function: Function, arguments: Sequence[Value] | None, keywords: dict[str, Value]) -> Value:
        """Run a function's body. Without `arguments`, its caller is not known."""
        module = function.module
        if module is None:
            return self._enter(function, arguments, keywords)
        is_inner = self.module is not None
        is_repeat = is_inner and function.called >= _MOST_INNER_CALLS
        is_trusted = self.modules.calls > _CALLS_TO_SPARE and (is_inner or function.called) and not module.is_new
        # A test's mocks may stand in for anything that the module uses.
        if module.has_mocks or is_repeat or is_trusted:
            return gap(*arguments or ())
        self.modules.calls += 1
        outer, self.module = self.module, module
        with module.running():
            result = self._enter(function, arguments, keywords)
        self.module = outer
        return result

    def _enter(self, function: Function, arguments: Sequence[Value] | None, keywords: dict[str, Value]) -> Value:
        if arguments is not None and (function.running or self.depth > _DEEPEST_CALL or not self.can_afford()):
            function.escaped = True
            return gap(*arguments)
        function.called += 1
        function.running = True
        outer, results = self.scope, self.results
        self.scope, self.results = Scope(function.scope), []
        self.depth += 1
        self._bind_parameters(function, arguments, keywords)
        body = function.node.body
        if isinstance(body, list):
            self.maybe(body)
        else:
            self.results.append(self.visit(body))
        result = either(self.results)
        self.depth -= 1
        self.scope, self.results = outer, results
        function.running = False
        return result

    def _bind_parameters(self, function: Function, given: Sequence[Value] | None, keywords: dict[str, Value]) -> None:
        declared, variables = function.node.args, self.scope.variables
        positional = [parameter.arg for parameter in declared.posonlyargs + declared.args]
        is_open = given is None or UNKNOWN in keywords
        for name in positional + [parameter.arg for parameter in declared.kwonlyargs]:
            default = function.defaults.get(name, UNKNOWN)
            if given is None and name in _TEMPORARY_FIXTURES:
                variables[name] = self.actions.temporary()
            else:
                variables[name] = keywords.get(name, either([default, UNKNOWN]) if is_open else default)
        if function.is_method and positional[:1] in (["self"], ["cls"]):
            variables[positional.pop(0)] = INSTANCE
        variables.update(zip(positional, given or (), strict=False))
        if declared.vararg:
            variables[declared.vararg.arg] = UNKNOWN if given is None else list(given[len(positional) :])
        if declared.kwarg:
            variables[declared.kwarg.arg] = UNKNOWN if given is None else dict(keywords)

    def bind(self, target: Node, value: Value) -> None:
        kind = type(target).__name__
        if kind == "Name":
            self.assign(self.scope.home_of(target.id), target.id, value)
        elif kind in ("Tuple", "List"):
            is_exact = all(type(one).__name__ != "Starred" for one in target.elts)
            for index, one in enumerate(target.elts):
                self.bind(one, item(value, index if is_exact else None))
        elif kind == "Starred":
            self.bind(target.value, [value])
        elif kind == "Attribute":
            self.actions.proved = False
            if INSTANCE in choices(self.visit(target.value)):
                self.fields[target.attr] = either([self.fields.get(target.attr), value])
            else:
                self.escape(value)
        else:
            self._store(self.visit(target.value), self.visit(target.slice), value)

    def _store(self, container: Value, key: Value, value: Value) -> None:
        self.escape(value)
        self.note_mutation(container, value)
        for one in choices(container):
            if isinstance(one, list | dict):
                put(one, key, value)
            else:
                self.actions.proved = False
                if is_environment(one):
                    self.actions.environment.excuse()
                    self.actions.place.setdefault("env", {}).update(dict.fromkeys(texts(key), value))

    def _Assert(self, node: Node) -> None:
        self.visit(node.test)
        if node.msg:
            self.actions.hand_over("AssertionError", [self.visit(node.msg)])

    def _Delete(self, node: Node) -> None:
        for target in node.targets:
            is_name = type(target).__name__ == "Name"
            self.bind(target, either([self.visit(target), Ref(target.id)]) if is_name else UNKNOWN)

    def _Assign(self, node: Node) -> None:
        value = self.visit(node.value)
        for target in node.targets:
            self.bind(target, value)

    def _AnnAssign(self, node: Node) -> None:
        self.visit(node.annotation)
        if node.value:
            self.bind(node.target, self.visit(node.value))

    def _AugAssign(self, node: Node) -> None:
        old, operand = self.visit(node.target), self.visit(node.value)
        if isinstance(old, list) and type(node.op).__name__ == "Add":
            self.note_mutation(old, operand, is_sure=False)  # a tuple stays as it is under its other names
            names.extend(old, operand)
        else:
            if isinstance(operand, list | dict):  # it changes, in place, something that we have lost sight of
                self.actions.proved = False
            self.bind(node.target, self.operate(type(node.op).__name__, old, operand))

    def _Return(self, node: Node) -> Value:
        self.results.append(self.visit(node.value) if node.value else None)
        return UNKNOWN

    def _Yield(self, node: Node) -> Value:
        self.actions.proved = False
        value = self.visit(node.value) if node.value else None
        self.results += [[value], value]  # a generator, or a context manager
        return UNKNOWN

    def _Global(self, node: Node) -> None:
        self.actions.proved = False
        for name in node.names:
            self.scope.shared[name] = self.scope.outermost().variables

    def _Nonlocal(self, node: Node) -> None:
        self.actions.proved = False
        for name in node.names:
            self.scope.shared[name] = (self.scope.parent or self.top).find(name) or self.top.variables

    def _If(self, node: Node) -> None:
        while True:  # a chain of `elif` is as deep as it is long
            self.visit(node.test)
            if not (self.module and _asks_if_main(node.test)):
                self.maybe(node.body)
            if len(node.orelse) != 1 or type(node.orelse[0]).__name__ != "If":
                return self.maybe(node.orelse)
            node = node.orelse[0]

    def _While(self, node: Node) -> None:
        self.repeat(lambda: self.block([node.test, *node.body]))
        self.maybe(node.orelse)

    def _For(self, node: Node) -> None:
        source = self.visit(node.iter)

        def once() -> None:
            self.bind(node.target, self.each(source))
            self.block(node.body)

        self.repeat(once)
        self.maybe(node.orelse)

    _AsyncFor = _For

    def _With(self, node: Node) -> None:
        for one in node.items:
            value = self.visit(one.context_expr)
            if one.optional_vars:
                self.bind(one.optional_vars, value)
        self.block(node.body)

    _AsyncWith = _With

    def _Try(self, node: Node) -> None:
        self.maybe(node.body)
        for handler in node.handlers:
            if handler.type:
                self.visit(handler.type)
            if handler.name:
                self.assign(self.scope.variables, handler.name, either([self.lookup(handler.name), UNKNOWN]))
            self.maybe(handler.body)
        self.maybe(node.orelse)
        self.block(node.finalbody)

    _TryStar = _Try

    def _match_case(self, node: Node) -> None:
        self.maybe([node.pattern, *filter(None, [node.guard]), *node.body])

    def _MatchAs(self, node: Node) -> None:
        self.children(node)
        if name := getattr(node, "name", None) or getattr(node, "rest", None):
            self.assign(self.scope.home_of(name), name, UNKNOWN)

    _MatchStar = _MatchMapping = _MatchAs

    def _Import(self, node: Node) -> None:
        for alias in node.names:
            module = self.load(alias.name)
            first = alias.name.partition(".")[0]
            name = alias.asname or first
            self.assign(self.scope.home_of(name), name, module if alias.asname else names.module(first))

    def _ImportFrom(self, node: Node) -> None:
        source = self.modules.full_name(node.module or "", node.level) if node.level else node.module
        module = self.load(source)
        self.actions.require(not node.level)
        for alias in node.names:
            if source not in names.HARMLESS_IMPORTS:
                self.modules.load(f"{source}.{alias.name}")
            if alias.name == "*":
                self.starred.append(module)
                self.actions.proved = False
            else:
                name = alias.asname or alias.name
                self.assign(self.scope.home_of(name), name, self.attribute(module, alias.name))

    def _FunctionDef(self, node: Node) -> None:
        function = self.define(node)
        for decorator in node.decorator_list:
            self.call(self.visit(decorator), [function], {})
        self.actions.require(not node.decorator_list)
        self.assign(self.scope.home_of(node.name), node.name, function)

    _AsyncFunctionDef = _FunctionDef

    def _ClassDef(self, node: Node) -> None:
        self.actions.proved = False
        heading = [self.visit(one) for one in node.decorator_list + node.bases + [each.value for each in node.keywords]]
        for one in heading:
            self.escape(one)
        outer = self.scope
        self.scope = Scope(outer, is_class=True)
        self.block(node.body)
        for name, value in self.scope.variables.items():
            self.fields[name] = either([self.fields.get(name), value])
        constructor = self.scope.variables.get("__init__")
        if any(type(one) is Ref and one.name.endswith("BaseSettings") for one in heading):
            constructor = OWN_SETTINGS if self._fill_settings(node.body) else constructor
        self.scope = outer
        self.assign(outer.variables, node.name, Ref(INSTANCE.name, constructor))

    def _fill_settings(self, body: Sequence[Node]) -> bool:
        """pydantic takes each declared field from the environment. Returns whether one may be a secret."""
        has_secret = False
        for name in [getattr(one.target, "id", "") for one in body if type(one).__name__ == "AnnAssign"]:
            if secret := self.actions.environment.setting(name):
                self.fields[name] = either([self.fields.get(name), secret])
                has_secret = True
        return has_secret

    def _ListComp(self, node: Node) -> Value:
        outer = self.scope
        self.scope = Scope(outer, is_comprehension=True)
        first = self.visit(node.generators[0].iter)
        touches = self.touches
        for index, generator in enumerate(node.generators):
            self.bind(generator.target, self.each(self.visit(generator.iter) if index else first))
            self.block(generator.ifs)
        if type(node).__name__ == "DictComp":
            result: Value = {}
            put(result, self.visit(node.key), self.visit(node.value))
        else:
            result = [self.visit(node.elt)]
        self.escape(element(result))
        if type(node).__name__ == "GeneratorExp":
            self.runs_later(touches)
        self.scope = outer
        return result

    _SetComp = _GeneratorExp = _DictComp = _ListComp

    def _NamedExpr(self, node: Node) -> Value:
        value, scope = self.visit(node.value), self.scope
        while scope.is_comprehension and scope.parent:
            scope = scope.parent
        variables = scope.home_of(node.target.id)
        self.assign(variables, node.target.id, either([variables.get(node.target.id), value]))
        self.actions.require(scope is self.scope)
        return value
