"""JavaScript's ways to bind and reach a name: imports, destructuring, functions, loops and members."""

from __future__ import annotations

from tool_guard.core.disk import absolute
from tool_guard.core.effects import Kind
from tool_guard.core.text import UNKNOWN, is_all_gap, is_known, word_set
from tool_guard.languages.environment import SETTINGS
from tool_guard.languages.generic.lexer import END, Cursor
from tool_guard.languages.generic.walker import OWN_FUNCTION, Walker
from tool_guard.languages.javascript.lexer import JavaScriptLexer
from tool_guard.languages.javascript.tables import ALIASES, CALLS, MODULES, PURE, REFLECTION, RISKY_GLOBALS
from tool_guard.languages.values import Ref, choices, either, element, first, gap, item, texts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tool_guard.languages.generic.lexer import Token
    from tool_guard.languages.generic.source import Source
    from tool_guard.languages.values import Value

_LITERALS = {"true": True, "false": False, "null": None, "undefined": None}
_PREFIXES = word_set("await new typeof void async yield")
_OF, _IN = ("name", "of"), ("name", "in")
_SETTINGS_FILES = ("config", "settings", "env", "knexfile")
_HEADS = word_set("if while for switch catch")


class Syntax(Walker):
    LANGUAGE = "JavaScript"
    LEXER = JavaScriptLexer
    CALLS = CALLS
    PURE = PURE
    KEYWORDS = word_set(
        "const let var else do return try finally throw break continue case default in instanceof export as"
    )
    MEMBER_SIGNS = (".", "?.")
    PICKS_FUNCTIONS = True

    def reached(self, tokens: list[Token], importer: Source) -> list[Token]:
        from tool_guard.languages.javascript.modules import reached

        script = self.actions.script
        kept, self.code_in_use = reached(tokens, "" if script and script.has_mocks else importer.code_in_use)
        return kept

    def keyword(self, cursor: Cursor) -> bool:
        kind, word = cursor.peek()
        if kind != "name" or cursor.sign(1) == ":":
            return False
        if word in ("const", "let", "var") and cursor.peek(1)[0] == "name" and cursor.sign(2) != "=":
            self._declaration(cursor)
        elif word in _HEADS and cursor.peek(1)[0] == "(":
            cursor.at += 1
            self._head(word, cursor.peek()[1])
        elif self._is_import(word, cursor):
            self._import(cursor)
        else:
            return word in self.KEYWORDS or word == "catch"
        return True

    def _is_import(self, word: str, cursor: Cursor) -> bool:
        if word == "export":
            return ("name", "from") in (cursor.peek(2), cursor.peek(4))
        return word == "import" and cursor.peek(1)[0] != "(" and cursor.sign(1) != "."

    def _declaration(self, cursor: Cursor) -> None:
        """`let x;`, or `const x: Type = value`."""
        cursor.at += 1
        target = cursor.peek()
        equals = next((ahead for ahead in range(1, 12) if cursor.sign(ahead) in ("=", ";")), 0)
        if cursor.sign(1) == ":" and cursor.sign(equals) == "=":
            self.require(False)
            cursor.at += equals + 1
            self.bind(target, self.expression(cursor))
            cursor.at -= 1
        else:
            self.bind(target, None)

    def _head(self, word: str, tokens: list[Token]) -> None:
        if word == "catch":
            self.bind(("(", tokens), UNKNOWN)
        elif word == "for" and (at := next((at for at in (2, 1) if Cursor(tokens).peek(at) in (_OF, _IN)), 0)):
            source = either(self.values(tokens[at + 1 :]))
            self.escape(source)
            self.bind(tokens[at - 1], element(source) if tokens[at] == _OF else UNKNOWN)
        else:
            self.values(tokens)

    def _import(self, cursor: Cursor) -> None:
        clause = []
        while (token := cursor.peek(1))[0] not in ("text", "end") and token != ("sign", ";"):
            clause.append(token)
            cursor.at += 1
        if token[0] != "text":
            self.require(False)
            self.values([one for one in clause if one != ("name", "import")])
            return
        cursor.at += 1
        module = self.load(Ref("import"), [self.text(token[1])])
        for token in clause:
            if token[0] == "{" or (token[0] == "name" and token[1] not in ("as", "from")):
                self.bind(token, module)

    def load(self, callee: Ref, arguments: list[Value]) -> Value:
        found: list[Value] = []
        for name in texts(first(arguments)):
            module = name.removeprefix("node:").replace("/", ".")
            if name.startswith(("http:", "https:", "data:")):
                self.actions.add(Kind.REMOTE_CODE, "run JavaScript from a URL")
            elif name.endswith(".json") and name.startswith((".", "/")):
                path = absolute(name, self.actions.file.rpartition("/")[0])
                found.append(self.actions.touch(Kind.READ, path))
                self.require(self.actions.trace.world.disk.exists(path))  # or else x.json.js is loaded
            else:
                self.require(module in MODULES)
                if name == "dotenv/config":
                    self.actions.load_variables(".env")
                if name.startswith((".", "/")):
                    self.note_import(name)
                elif name.startswith(("@/", "~/")):  # the usual aliases
                    self.note_import(name[2:], "src", ".")
                is_settings = name.rpartition("/")[2].partition(".")[0] in _SETTINGS_FILES
                subject = SETTINGS if is_settings else UNKNOWN
                found.append(Ref(ALIASES.get(module, module.lstrip(".") or UNKNOWN), subject))
        return either(found)

    def bind(self, target: Token, value: Value) -> None:
        if target[0] != "{":
            super().bind(target, value)
            return
        cursor = Cursor(target[1])
        while cursor.at < len(cursor.tokens):
            kind, name = token = cursor.take()
            if kind == "name":
                if cursor.sign() == ":" or cursor.peek() == ("name", "as"):
                    token = cursor.peek(1)
                    cursor.at += 2
                self.bind(token, self.member(value, name))
            elif name == "..." and cursor.peek()[0] == "name":
                self.require(False)
                self.bind(cursor.take(), gap(value))
            elif kind != "end" and name != ",":
                self.require(False)
                cursor.at -= kind != "sign"
                self.expression(cursor)

    def key(self, cursor: Cursor) -> str | None:
        if cursor.sign(1) == "=>":
            return None
        key = super().key(cursor)
        self.require(key not in REFLECTION and not (key is None and cursor.sign(1) == ":"))
        return key

    def primary(self, cursor: Cursor) -> Value:
        while cursor.peek()[0] == "name" and cursor.peek()[1] in _PREFIXES and cursor.peek(1)[0] not in ("sign", "end"):
            cursor.at += 1
        kind, value = token = cursor.peek()
        if cursor.sign(1) == "=>":
            cursor.at += 2
            self._parameters(token)
            self.escape(self.expression(cursor))
            return Ref(OWN_FUNCTION, token)
        if token == ("name", "function"):
            return self._function(cursor)
        if kind == "template":
            cursor.at += 1
            return self.text(value)
        if kind == "name" and value in _LITERALS:
            cursor.at += 1
            return _LITERALS[value]
        found = super().primary(cursor)
        if kind == "{" and isinstance(found, dict):  # `{ cwd, recursive }`
            entries = Cursor([("sign", ","), *value, ("sign", ",")])
            for at, (inner, name) in enumerate(entries.tokens):
                if inner == "name" and entries.sign(at - 1) == "," == entries.sign(at + 1):
                    found.setdefault(name, self.lookup(name))
        return found

    def _function(self, cursor: Cursor) -> Value:
        cursor.at += 1 + (cursor.sign(1) == "*")
        name = cursor.take() if cursor.peek()[0] == "name" else END
        parameters = cursor.take() if cursor.peek()[0] == "(" else END
        function = Ref(OWN_FUNCTION, parameters)
        self.bind(name, function)
        self._parameters(parameters)
        if cursor.peek()[0] == "{":
            for value in self.values(cursor.take()[1]):
                self.escape(value)
        return function

    def _parameters(self, token: Token) -> None:
        handed, self.handed = self.handed, UNKNOWN
        self.bind(token, [handed, *[gap(handed)] * 8] if token[0] == "(" else handed)

    def lookup(self, name: str) -> Value:
        value = super().lookup(name)
        if name in ("knex", "trx", "tx") and isinstance(value, str) and is_all_gap(value):  # a callback's database
            self.require(False)
            return Ref(name, value)
        if name in self.variables and (name in RISKY_GLOBALS or name[0].isupper()):
            # The variable may be out of scope here.
            is_builtin = name in RISKY_GLOBALS and not any(type(one) is Ref for one in choices(value))
            self.require(name in RISKY_GLOBALS and not is_builtin)
            return either([value, Ref(name)]) if is_builtin else value
        return value

    def named(self, name: str, subject: Value = UNKNOWN) -> Value:
        owner, _, last = name.rpartition(".")
        if owner in ("globalThis", "global", "window", "module", "process.mainModule"):
            name = last
        elif last in ("call", "apply", "bind", "default") and (owner in CALLS or owner in MODULES):
            self.require(False)
            return Ref(owner if last == "default" else ".indirectly", Ref(owner))
        elif last in ("then", "constructor"):
            self.require(False)
            return Ref(".then", Ref(owner, subject)) if last == "then" else Ref("Function")
        name = ALIASES.get(name, name.removesuffix("Sync"))
        if owner in ("simple-git.ResetMode", "simple-git.CleanOptions"):
            from tool_guard.languages.git import constant

            return constant(name)
        if name == "process.argv":
            return ["node", *self._arguments()]
        if name in ("__dirname", "import.meta.dirname", "import.meta.dir"):
            return self.actions.parent(self.actions.file)
        if name in ("__filename", "import.meta.filename", "import.meta.url"):
            return self.actions.file
        if name == "process.env":
            return Ref(name, self.actions.environment.whole())
        if owner == "process.env":
            self.actions.environment.excuse()
            self.require(last not in REFLECTION)
            return self.actions.variable(last)
        is_pure_family = owner + ".*" in PURE and last not in REFLECTION
        self.require(name in PURE or name in CALLS or name in MODULES or is_pure_family)
        stand_in = ".log" if owner == "console" else ".compute"
        return Ref(stand_in if is_pure_family and name not in CALLS else name, subject)

    def _arguments(self) -> list[str]:
        argv = list(self.actions.command.argv)
        return argv[1:] if argv and (argv[0].startswith("-") or "." not in argv[0]) else argv

    def method(self, owner: Value, name: str) -> Value:
        self.require(name not in REFLECTION)
        if isinstance(owner, dict) and name in owner:
            return owner[name]
        if name in ("constructor", "length"):
            return Ref("Function" if name == "constructor" else ".length")
        return Ref("." + name, owner.subject if type(owner) is Ref else owner)

    def index(self, owner: Value, key: Value) -> Value:
        if type(key) is int:
            return item(owner, key)
        self.require(all(map(is_known, texts(key))))
        for one in choices(owner):
            if type(one) is Ref and one.name in RISKY_GLOBALS and not all(map(is_known, texts(key))):
                self.actions.add(Kind.OPAQUE, f"a function of {one.name} that is picked as the code runs")
        return either([self.member(owner, name) if is_known(name) else item(owner, None) for name in texts(key)])

    def suffix(self, cursor: Cursor, value: Value) -> Value:
        kind, parts = cursor.peek()
        if kind != "template":
            return None
        cursor.at += 1
        return self.call(value, [self.text(parts)])
