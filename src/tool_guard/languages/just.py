"""The recipes that a justfile runs. `command.argv` is the file, `-d=FOLDER` if one is given, and just's operands."""

from __future__ import annotations

import re
from itertools import pairwise
from textwrap import dedent

from tool_guard.core.disk import absolute
from tool_guard.core.effects import Kind
from tool_guard.core.text import UNKNOWN, unix_text
from tool_guard.core.trace import Command
from tool_guard.languages.values import bounded
from tool_guard.programs.manifests import text_of
from tool_guard.programs.routines.modules import language_of
from tool_guard.programs.routines.scripts import Script, first_file

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping, Sequence

    from tool_guard.core.trace import Trace

_QUOTED = r"""(\'{3}|"{3}|`{3}).*?(?:\1|\Z)|'[^']*+'?|"(?:[^"\\]|\\.)*+"?|`[^`]*+`?"""
_TOKEN = re.compile(rf"{_QUOTED}|#[^\n]*+|\\\n|\n|[\w-]++|:=|::|&&|\S", re.DOTALL)
_BODY = re.compile(r"(?:[ \t][^\n]*+\n?|\n)*+")
_INTERPOLATION = re.compile(r"\{\{\{\{|\{\{((?:[^{}\n]|\{[^{}\n]*+\})*+)\}\}")
_MODULE_FILES = ("{}", "{}.just", "{}/mod.just", "{}/justfile", "{}/Justfile", "{}/.justfile")


def analyse(text: str, command: Command, trace: Trace) -> None:
    trace.add(Kind.RUN, "the project's justfile")
    path, *words = command.argv
    path = absolute(path, command.cwd)
    folder = absolute(words.pop(0)[3:], command.cwd) if words and words[0][:3] == "-d=" else path.rpartition("/")[0]
    justfile = _Justfile(path, folder, text, command, trace)
    while words and "=" in words[0]:
        name, _, justfile.values[name] = words.pop(0).partition("=")
    justfile.start([piece for word in words[:1] for piece in word.split("::")] + words[1:])


def _run_with_shebang(text: str, command: Command, trace: Trace) -> None:
    language = language_of(text, "")
    script = None if language == "sh" else Script(trace.scripts[-1], command.cwd, trace)
    with trace.setting(script=script or trace.script):
        trace.code(language, text, command)


def _tokens(text: str) -> list[str]:
    return [found[0] for found in _TOKEN.finditer(text)]


def _statements(text: str) -> Iterator[tuple[list[str], str]]:
    """The tokens of each statement, and the indented lines below it."""
    tokens: list[str] = []
    at = depth = 0
    while found := _TOKEN.search(text, at):
        token, at = found[0], found.end()
        depth += (token in "([{") - (token in ")]}")
        if token == "\n" and depth <= 0 and tokens:
            body = _BODY.match(text, at)
            assert body
            yield tokens, dedent(body[0]).strip("\n")
            tokens, at, depth = [], body.end(), 0
        elif token[0] not in "#\n\\":
            tokens.append(token)
    if tokens:
        yield tokens, ""


def _terms(tokens: Sequence[str]) -> list[list[str]]:
    """Each token by itself, except that a bracket keeps all that it holds."""
    terms: list[list[str]] = []
    depth = 0
    for token in tokens:
        if depth:
            terms[-1].append(token)
        else:
            terms.append([token])
        depth = max(0, depth + (token in "({") - (token in ")}"))
    return terms


class _Recipe:
    __slots__ = ("attributes", "body", "needs", "parameters")

    def __init__(self, header: list[str], body: str, attributes: list[str]) -> None:
        colon = header.index(":")
        self.needs = [term[1:-1] or term for term in _terms(header[colon + 1 :]) if term != ["&&"]]
        self.body = body
        self.attributes = attributes
        self.parameters: list[tuple[str, list[str], bool]] = []  # the name, its default, and whether it takes the rest
        terms = _terms(header[:colon])
        for before, term in pairwise([[""], *terms]):
            if self.parameters and (before == ["="] or term[0] == "("):
                self.parameters[-1][1].extend(term)
            elif term[0] not in "=+*$":
                self.parameters.append((term[0], [], "*" in header[:colon] or "+" in header[:colon]))
        self.parameters[:-1] = [(name, default, False) for name, default, _ in self.parameters[:-1]]


class _Justfile:
    """A recipe for any system counts, and so does each arm of a conditional that runs something."""

    def __init__(self, path: str, folder: str, text: str, command: Command, trace: Trace) -> None:
        self.command = command
        self.trace = trace
        self.folder = folder
        self.beside = path.rpartition("/")[0]
        self.recipes: dict[str, list[_Recipe]] = {}
        self.aliases: dict[str, list[str]] = {}
        self.modules: dict[str, str] = {}
        self.variables: dict[str, list[str]] = {}
        self.values: dict[str, str] = {}
        self.exported: set[str] = set()  # `export` itself stands for all
        self.default = ""
        self.seen: set[object] = {path}
        self._read(text, self.beside)

    def _read(self, text: str, beside: str) -> None:
        attributes: list[str] = []
        imported = []
        self.trace.budget.spend(len(text) // 64)
        for tokens, body in _statements(unix_text(text)):
            self.trace.budget.spend(len(tokens) // 4 + 1)
            first, *rest = [token for token in tokens if token not in "@?"] or [""]
            if first == "[":
                attributes += rest
                continue
            self.exported.update([name for sign, name in pairwise(tokens) if sign in ("$", "export")])
            self.exported.update(rest if tokens[:2] == ["set", "export"] else ())
            if ":=" in rest:
                name, expression = tokens[tokens.index(":=") - 1], tokens[tokens.index(":=") + 1 :]
                if first == "alias" and name != first:
                    self.aliases[name] = [token for token in expression if token != "::"]
                elif first != "set" or name == first:
                    self.variables[name] = expression
                elif name == "working-directory":
                    self.folder = absolute(self.value(expression, {}), self.folder)
            elif ":" in rest:
                self.recipes.setdefault(first, []).append(_Recipe(rest, body, attributes))
                self.default = first if "default" in attributes or not self.default else self.default
            elif first == "import":
                imported.append(first_file([self.value(rest, {})], beside, self.trace))
            elif first == "mod" and rest:
                given = self.value(rest[1:], {}) if rest[1:] else rest[0]
                self.modules[rest[0]] = first_file([each.format(given) for each in _MODULE_FILES], beside, self.trace)
            elif first not in ("set", "unexport"):
                self.trace.add_unexcused(Kind.UNKNOWN, "a justfile whose syntax cannot be parsed")
            attributes = []
        for path in imported:
            if path and path not in self.seen:
                self.seen.add(path)
                with self.trace.budget:
                    self._read(text_of(path, self.trace) or "", path.rpartition("/")[0])

    def start(self, words: list[str]) -> None:
        """Each recipe takes as many of the words after it as it has parameters."""
        for name in self.variables:  # their backticks run whether or not they are used
            self._variable(name)
        words = words or [self.default]
        while words:
            self.trace.budget.spend(1 + len(words) // 64)
            name, *words = self.aliases.get(words[0], words[:1]) + words[1:] or [""]
            if path := self.modules.get(name):
                with self.trace.budget, self.trace.setting(scripts=(*self.trace.scripts, path)):
                    text = text_of(path, self.trace) or ""
                    return _Justfile(path, path.rpartition("/")[0], text, self.command, self.trace).start(words)
            if name not in self.recipes:
                return self.trace.add_unexcused(Kind.UNKNOWN, f"the recipe {name}, which is not found")
            parameters = self.recipes[name][0].parameters
            count = len(words) if parameters and parameters[-1][2] else len(parameters)
            arguments, words = words[:count], words[count:]
            for recipe in self.recipes[name] if (name, *arguments) not in self.seen else ():
                self.seen.add((name, *arguments))
                with self.trace.budget:
                    self._run(name, recipe, arguments)
        return None

    def _run(self, name: str, recipe: _Recipe, arguments: list[str]) -> None:
        given: dict[str, str] = {}
        for at, (parameter, default, takes_rest) in enumerate(recipe.parameters):
            values = arguments[at : None if takes_rest else at + 1]
            given[parameter] = " ".join(values) if values else self.value(default, given)
        path: list[str] = []
        for need, after in pairwise([*recipe.needs, []]):
            path += [need[0]] if need != ["::"] else []
            if "::" not in (need[0], *after[:1]):
                self.start(path + [self.value(term, given) for term in _terms(need[1:]) if term != ["::"]])
                path = []
        attributes, cwd = recipe.attributes, self.command.cwd if "no-cd" in recipe.attributes else self.folder
        if "working-directory" in attributes:
            cwd = absolute(self.value(attributes[attributes.index("working-directory") + 2 :][:1], {}), cwd)
        body = _INTERPOLATION.sub(lambda found: self.value(_tokens(found[1] or "'{{'"), given), recipe.body)
        env = {key: value for key, value in (self.values | given).items() if {key, "export"} & self.exported}
        command = Command([name, *arguments], cwd, {**self.command.env, **env})
        if "script" in attributes:
            program = [token.strip("'\"") for token in attributes[attributes.index("script") :] if token[0] in "'\""]
            body = f"#!{' '.join(program) or 'sh'}\n{body}"
        if body.startswith("#!"):
            return _run_with_shebang(body, command, self.trace)
        for line in body.replace("\\\n", "").split("\n"):
            self.trace.code("sh", line.lstrip(" \t@-"), command)
        return None

    def _variable(self, name: str) -> str:
        if name in self.variables and name not in self.values:
            self.values[name] = UNKNOWN
            self.values[name] = self.value(self.variables[name], {})
        return self.values.get(name, UNKNOWN)

    def value(self, tokens: Sequence[str], given: Mapping[str, str]) -> str:
        self.trace.budget.spend(1 + len(tokens))
        terms, text = _terms(tokens), ""
        with self.trace.budget:
            for before, term, after in zip([[""], *terms], terms, [*terms[1:], [""]], strict=False):
                token = term[0]
                if token in "({":
                    inside = term[1:-1]
                    cut = inside.index(",") if "," in inside else len(inside)
                    first, rest = self.value(inside[:cut], given), self.value(inside[cut + 1 :], given)
                    piece = self._call(before[0], first, rest) if before[0].isidentifier() else first
                elif token[0] == "`":
                    piece = self._call("shell", dedent(token.strip("`")), "")
                elif token[0] in "'\"":
                    piece = token[3:-3] if token[:3] == token[0] * 3 else token[1:-1]
                    piece = piece.replace('\\"', '"') if token[0] == '"' else piece
                elif token in "+/" or after[0] == "(":
                    piece = token * (token == "/")
                else:
                    piece = given[token] if token in given else self._variable(token)
                text = bounded(text + piece)
        return UNKNOWN if ["if"] in terms else text

    def _call(self, function: str, first: str, second: str) -> str:
        world = self.trace.world
        if function == "shell":
            return self.trace.code("sh", first, Command(["sh"], self.folder, self.command.env)).removesuffix("\n")
        if function.startswith("env"):
            return self.command.env.get(first, world.home if first == "HOME" else second or UNKNOWN)
        folders = {"justfile": self.beside, "source": self.beside, "home": world.home, "invocation": self.command.cwd}
        if "_dir" in function:
            return folders.get(function.partition("_")[0], UNKNOWN)
        results = {"quote": f"'{first}'", "join": f"{first}/{second}", "clean": first, "trim": first}
        return results.get(function, UNKNOWN)
