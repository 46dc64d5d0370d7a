"""Works out values and calls from a tree of tokens. There are no scopes: a name holds all that it was ever given."""

from __future__ import annotations

from tool_guard.core.effects import Kind
from tool_guard.core.text import UNKNOWN
from tool_guard.languages.cloud import note_cloud_call
from tool_guard.languages.environment import handed_to, is_environment
from tool_guard.languages.generic.databases import note_built_query, note_database_call
from tool_guard.languages.generic.lexer import Cursor, Lexer, TooHardError
from tool_guard.languages.generic.source import Source
from tool_guard.languages.values import (
    MAX_CHOICES,
    Ref,
    choices,
    either,
    element,
    first,
    gap,
    is_reply,
    item,
    joined,
    options_among,
    put,
    shuffle,
    texts,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from tool_guard.core.trace import Command, Trace
    from tool_guard.languages.generic.lexer import Parts, Token
    from tool_guard.languages.values import Value

OWN_FUNCTION = "a function of the code's own"  # the name of its Ref, whose subject is the token of its parameters
ITERATORS = (".forEach", ".each", ".map", ".flatMap", ".filter", ".select", ".reject", ".some", ".every", ".find")
_FREE_WORK = 20_000
_LOOKAHEAD = 24
_SEPARATORS = (",", ";")
_ALTERNATIVES = ("||", "??", "&&", "//", "?", ":")
_COMPARISONS = ("==", "===", "!=", "!==")
_APPENDS = ("+=", ".=")
_ASSIGNMENTS = ("=", "||=", "??=", "&&=", *_APPENDS)
_REORDERING = (".shift", ".pop", ".splice", ".sort", ".reverse", ".sort!", ".reverse!", ".insert", ".delete_at")


class _Pairs(dict):  # type: ignore[type-arg]
    """The `key: value` pairs that stand side by side, unlike a dict that an expression gives."""

    __slots__ = ()


class Walker(Source):
    """A subclass gives the tables, and overrides the methods for what its language does in its own way.

    `CALLS` maps a function to `verb argument...`. The verb is a method of `Actions`, or of the walker after an `@`.
    An argument is a position, with `=` for a default, or `*` for each in turn.
    """

    LEXER = Lexer
    CALLS: Mapping[str, str] = {}
    PURE: frozenset[str] = frozenset()  # functions, and with a leading dot methods, that only compute and print
    KEYWORDS: frozenset[str] = frozenset()
    MEMBER_SIGNS: tuple[str, ...] = ()
    JOINS = "+"
    IS_DATABASE_SHELL = False

    def __init__(self, command: Command, trace: Trace) -> None:
        super().__init__(command, trace)
        self.variables: dict[str, Value] = {}
        self.used: set[str] = set()
        self.is_stale = False  # a name changed after it was used
        self.budget = _FREE_WORK
        self._slot: tuple[Value, Value] = (None, None)  # the owner and the key that the latest operand ended with
        self.ahead: list[Token] = []  # what follows the call in hand
        self.handed: Value = UNKNOWN  # what a callback or a block is given

    def follow(self, text: str) -> None:
        lexer = self.LEXER(text if self.actions.fits(text) else "")
        tokens = lexer.group()
        self.require(lexer.is_sure)
        self.budget += len(lexer.text)
        importer = self.importer if text is self.code else None
        if not lexer.is_balanced:
            self.actions.note_malformed(text)
        tokens = self.reached(tokens, importer) if importer else tokens
        self.values(tokens)
        for name, calls in importer.calls.items() if importer else ():
            for arguments in calls if name in self.variables else ():
                self.call(self.variables[name], arguments)
        if self.is_stale and self.actions.is_new("again", text):
            self.values(tokens)

    def _spend(self, work: int) -> None:
        """Parameters are read at each call, and values multiply. The budget keeps the cost linear."""
        self.budget -= work
        if self.budget < 0:
            raise TooHardError

    def values(self, tokens: list[Token]) -> list[Value]:
        """The value of each expression. Entries such as `key: value` are gathered in a dict."""
        self._spend(1 + len(tokens) // 2)
        cursor = Cursor(tokens)
        found: list[Value] = []
        while cursor.at < len(tokens):
            if cursor.peek()[0] == "end" or cursor.sign() in _SEPARATORS or self.keyword(cursor):
                cursor.at += 1
            else:
                self.gather(cursor, found)
        return found

    def gather(self, cursor: Cursor, found: list[Value]) -> None:
        key = self.key(cursor)
        value = self.expression(cursor)
        if key is None:
            found.append(value)
            return
        self.escape(value)
        if not found or type(found[-1]) is not _Pairs:
            found.append(_Pairs())
        found[-1][key] = value

    def key(self, cursor: Cursor) -> str | None:
        kind, value = cursor.peek()
        if cursor.sign(1) not in (":", "=>") or kind not in ("name", "text"):
            return None
        cursor.at += 2
        return str(value if kind == "name" else texts(self.text(value))[0])

    def keyword(self, cursor: Cursor) -> bool:
        """Whether a keyword is here. An override may move the cursor to the last token that belongs to it."""
        kind, value = cursor.peek()
        return kind == "name" and value in self.KEYWORDS

    def expression(self, cursor: Cursor) -> Value:
        if cursor.peek()[0] in ("name", "[", "{", "(") and cursor.sign(1) in _ASSIGNMENTS:
            return self._assignment(cursor)
        options, pieces = [], [self.operand(cursor)]
        while (sign := cursor.sign()) and sign not in _SEPARATORS:
            cursor.at += 1
            if sign in _ASSIGNMENTS:
                (owner, key), value = self._slot, self.expression(cursor)
                return self._store(owner, key, joined([pieces[-1], value]) if sign in _APPENDS else value)
            operand = self.operand(cursor)
            if sign == self.JOINS:
                pieces.append(operand)
            elif sign in _ALTERNATIVES:
                options += [] if sign == "?" else [self._joined(pieces)]
                pieces = [operand]
            else:
                self.operator(sign, pieces[-1], operand)
                pieces = [UNKNOWN if sign in _COMPARISONS else gap(*pieces, operand)]
        return either([*options, self._joined(pieces)]) if options else self._joined(pieces)

    def _joined(self, pieces: list[Value]) -> Value:
        return pieces[0] if len(pieces) == 1 else joined(pieces)

    def operator(self, sign: str, left: Value, right: Value) -> None:
        self.escape(right)

    def _store(self, owner: Value, key: Value, value: Value) -> Value:
        for one in choices(owner):
            if isinstance(one, list | dict):
                self._spend(len(choices(key)))
                put(one, key, value)
        self.note_stored(value)
        return value

    def note_stored(self, value: Value) -> None:
        """In a member or an item."""
        self.require(False)
        self.escape(value)

    def _assignment(self, cursor: Cursor) -> Value:
        target, sign = cursor.take(), cursor.take()[1]
        value = self.expression(cursor)
        if sign in _APPENDS and target[0] == "name":
            value = joined([self.lookup(target[1]), value])
        self.bind(target, value)
        return value

    def bind(self, target: Token, value: Value) -> None:
        kind, inside = target
        if kind == "name":
            self.actions.environment.note_bound(value)
            self.is_stale = self.is_stale or inside in self.used
            self.variables[inside] = either([self.variables.get(inside, value), value])
            self._spend(len(choices(self.variables[inside])))
        elif kind in ("(", "["):
            self.require(all(token[0] == "name" or token == ("sign", ",") for token in inside))
            index = 0
            for token in inside:
                index += token == ("sign", ",")
                self.bind(token, item(value, index))
            self.values(inside)
        elif kind == "{":
            self.require(False)
            self.values(inside)

    def operand(self, cursor: Cursor) -> Value:
        prefix = cursor.sign()
        while cursor.sign() and cursor.sign() not in _SEPARATORS:
            self.operator(cursor.take()[1], UNKNOWN, UNKNOWN)
        if cursor.sign() or cursor.peek()[0] == "end":
            return UNKNOWN
        value = self._chain(cursor)
        return UNKNOWN if prefix == "!" else gap(value) if prefix in ("-", "~") else value

    def _chain(self, cursor: Cursor) -> Value:
        """A value with the members, calls and subscripts that follow it."""
        value = self.primary(cursor)
        slot: tuple[Value, Value] = (None, None)
        while True:
            kind, inside = cursor.peek()
            if kind == "end" and cursor.sign(1) in self.MEMBER_SIGNS:
                cursor.at += 1
            elif kind == "sign" and inside in self.MEMBER_SIGNS:
                cursor.at += 1
                if cursor.peek()[0] == "name":
                    slot = value, cursor.take()[1]
                    value = self.member(*slot)
                else:
                    self.require(inside == "?.")
            elif kind == "(":
                cursor.at += 1
                value = self._called(value, inside, cursor.tokens[cursor.at : cursor.at + _LOOKAHEAD])
            elif self.OMITS_BRACKETS and self.is_function(value):
                value = self.call(value, self.bare_arguments(cursor, value))
            elif kind == "[":
                cursor.at += 1
                slot = value, either(self.values(inside))
                value = self.index(*slot)
            elif (longer := self.suffix(cursor, value)) is not None:
                value = longer
            else:
                self._slot = slot
                return value

    def suffix(self, cursor: Cursor, value: Value) -> Value:
        """What else may follow an operand. None when nothing does."""
        return None

    def _called(self, callee: Value, tokens: list[Token], ahead: list[Token]) -> Value:
        outer = self.handed
        self.handed = either([_handed_by(one) for one in choices(callee)])
        arguments = self.values(tokens)
        self.ahead = ahead
        result = self.call(callee, arguments)
        self.handed, self.ahead = outer, []
        return result

    def is_function(self, value: Value) -> bool:
        """Whether naming it calls it, in a language that needs no brackets for that."""
        return type(value) is Ref and (value.name in self.CALLS or value.name[0] == ".")

    def bare_arguments(self, cursor: Cursor, callee: Ref) -> list[Value]:
        arguments: list[Value] = []
        if callee.name in self.PURE or (callee.name[0] == "." and callee.name not in self.CALLS):
            return arguments
        while cursor.peek()[0] not in ("end", "sign", "{") and not self.keyword(cursor):
            self.gather(cursor, arguments)
            if cursor.sign() != ",":
                break
            cursor.at += 1
        return arguments

    def primary(self, cursor: Cursor) -> Value:
        kind, value = cursor.take()
        if kind == "name":
            return UNKNOWN if value in self.KEYWORDS else self.lookup(value)
        if kind in ("text", "regex"):
            text = self.text(value)
            return text if kind == "text" else UNKNOWN
        if kind == "command":
            return self.actions.start(self.text(value), {}, True)
        if kind == "number":
            return value
        found = self.values(value)
        if kind == "(" and len(found) == 1:
            return found[0]
        for one in found:
            self.escape(one)
        if kind == "{":
            self._spend(sum([len(one) for one in found if isinstance(one, dict)]) // 8)
            entries = {key: entry for one in found if isinstance(one, dict) for key, entry in one.items()}
            others = [one for one in found if not isinstance(one, dict)]
            return entries | {UNKNOWN: gap(*others)} if others and ("sign", "...") in value else entries
        return found

    def text(self, parts: Parts) -> Value:
        return joined([part if isinstance(part, str) else either(self.values(part)[-1:]) for part in parts])

    def lookup(self, name: str) -> Value:
        self.used.add(name)
        if name not in self.variables:
            return self.named(name)
        value = self.variables[name]
        self.actions.environment.note_looked_up(value)
        if any(isinstance(one, str | list | dict) and one != UNKNOWN for one in choices(value)):
            self.actions.has_unsure_values = True  # what changes a string or a list in place is not followed
        return value

    def named(self, name: str, subject: Value = UNKNOWN) -> Value:
        """What a name of the language or a library stands for."""
        self.require(name in self.PURE or name in self.CALLS)
        return Ref(name, self.actions.environment.whole() if name == "ENV" else subject)

    def member(self, owner: Value, name: str) -> Value:
        found = []
        for one in choices(owner):
            if type(one) is Ref and one.name[0] != ".":
                found.append(self.named(f"{one.name}.{name}", self.actions.environment.subject_of(one, name)))
            else:
                found.append(self.method(one, name))
        return either(found)

    def method(self, owner: Value, name: str) -> Value:
        return self.named("." + name, owner)

    def index(self, owner: Value, key: Value) -> Value:
        if is_environment(owner):
            self.actions.environment.excuse()
            return self.actions.perform("variable", key)
        if type(owner) is Ref and isinstance(key, str):
            return gap(self.actions.environment.subject_of(owner, key))
        return item(owner, key)

    def escape(self, value: Value) -> None:
        """A function that is handed on may be called with anything."""
        for one in choices(value):
            if type(one) is Ref and one.name != OWN_FUNCTION and one.name not in self.PURE and one.name[0] != ".":
                self.require(False)
                if one.name in self.CALLS:
                    self.call(one, [self.handed])

    def call(self, callee: Value, arguments: list[Value]) -> Value:
        for argument in arguments:
            self.escape(argument)
        return either([self._call(one, arguments) for one in choices(callee)])

    def _call(self, callee: Value, arguments: list[Value]) -> Value:
        if type(callee) is not Ref:
            self.require(False)
            return gap(callee, *arguments)
        self.actions.hand_over(callee.name, arguments)
        meaning = self.CALLS.get(callee.name)
        if meaning is None:
            return self.undescribed(callee, arguments)
        verb, *places = meaning.split()
        if callee.name[0] == ".":
            arguments = [callee.subject, *arguments]
        if verb[0] == "@":
            return getattr(self, verb[1:])(callee, arguments)
        if "*" in places:
            start = places.index("*")
            rest = [one for argument in arguments[start:] or [self.handed] for one in _flat(argument)]
            leading = [*arguments, UNKNOWN][:start]
            return either([self.actions.perform(verb, *leading, one) for one in rest])
        picked = [(int(position), default) for position, _, default in (place.partition("=") for place in places)]
        values = [arguments[at] if at < len(arguments) else default or UNKNOWN for at, default in picked]
        return self.actions.perform(verb, *values, function=callee.name)

    def undescribed(self, callee: Ref, arguments: list[Value]) -> Value:
        if callee.name == OWN_FUNCTION:
            self.bind(callee.subject, [*arguments, UNKNOWN] if callee.subject[0] == "(" else first(arguments))
            return gap(*arguments)
        for one in choices(callee.subject) if callee.name in _REORDERING else ():
            if isinstance(one, list):
                shuffle(one, *arguments[1:])
        if callee.name in self.PURE:
            return gap(callee, *arguments)
        self.require(False)
        note_database_call(callee.name, arguments, self.actions, self.IS_DATABASE_SHELL)
        note_built_query(callee.name, arguments, self.ahead, self.actions)
        note_cloud_call(callee.name, arguments, options_among(arguments), self.actions)
        if self.imports and len(calls := self.calls.setdefault(callee.name.rpartition(".")[2], [])) < MAX_CHOICES:
            calls.append(arguments)
        callee = self.actions.environment.with_setting(callee, arguments)
        given = handed_to(callee.name, arguments)
        made_from = given if is_reply(callee) else gap(callee, given)
        return made_from if callee.name[0] == "." else Ref(callee.name + "()", made_from)

    # The handlers below serve the tables of several languages.

    def evaluate(self, callee: Ref, arguments: list[Value]) -> Value:
        self.require(False)
        for code in texts(arguments[-1] if callee.name == "Function" and arguments else first(arguments)):
            text = self.actions.code_to_run(code)
            if text and self.actions.is_new("evaluate", text):
                self.actions.trace.budget.spend(len(text) // 8)
                with self.actions.trace.budget:
                    self.follow(text)
                self.actions.note_gaps(text)
        return UNKNOWN

    def start(self, callee: Ref, arguments: list[Value]) -> Value:
        """One string goes to a shell; several are a program and its arguments."""
        argv = [one for argument in arguments for one in _flat(argument)]
        return self.actions.start(argv if len(argv) > 1 else either(argv), self.start_options(arguments), len(argv) < 2)

    def start_options(self, arguments: list[Value]) -> dict[str, Value]:
        return {}

    def chdir(self, callee: Ref, arguments: list[Value]) -> Value:
        place = self.actions.place
        place["cwd"] = either([place["cwd"], self.actions.perform("real_path", first(arguments))])
        return UNKNOWN

    def cwd(self, callee: Ref, arguments: list[Value]) -> Value:
        return self.actions.place["cwd"]

    def same(self, callee: Ref, arguments: list[Value]) -> Value:
        return first(arguments)

    def path(self, callee: Ref, arguments: list[Value]) -> Value:
        return self.actions.perform("normal_path", joined(arguments, "/"))

    def read_operands(self) -> None:
        for path in self.actions.command.argv[1:]:
            if path != "-":
                self.actions.touch(Kind.READ, path)


def _handed_by(callee: Value) -> Value:
    if type(callee) is not Ref:
        return UNKNOWN
    if callee.name == ".then":
        return callee.subject
    return element(callee.subject) if callee.name in ITERATORS else gap(callee)


def _flat(value: Value) -> list[Value]:
    """A list's items, or the one value. Options are left out."""
    if isinstance(value, dict):
        return []
    return value if isinstance(value, list) else [value]
