"""Parses PowerShell's statements and commands."""

from __future__ import annotations

from tool_guard.core.text import is_known
from tool_guard.windows_shells.powershell.expressions import Expressions
from tool_guard.windows_shells.powershell.scanner import DASHES, DOUBLE, END, SINGLE, WORD_ENDS
from tool_guard.windows_shells.tree import Node

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tool_guard.core.limits import Budget

_REFUSED = ("class", "enum", "using", "data", "configuration", "workflow", "parallel", "sequence", "inlinescript")
_STEPS = ("begin", "process", "end", "clean", "dynamicparam")
_LOOPS = ("foreach", "for", "while", "do", "switch")
_JUMPS = ("return", "throw", "exit", "break", "continue")
_COMMAND_ENDS = "\r\n;|&)}" + END
_NOTHING = Node("list")


def parse(text: str, budget: Budget) -> Node:
    return Parser(text, budget).statements(END)


class Parser(Expressions):
    def script(self, text: str) -> Node:
        return parse(text, self.budget)

    def statements(self, closer: str) -> Node:
        found, start = [], self.at
        with self.budget:
            self.skip("\r\n;")
            if parameters := self._parameter_block():
                found.append(parameters)
            has_steps = self._keyword(*_STEPS, peek=True)
            while self.skip("\r\n;") != closer:
                if has_steps and (step := self._keyword(*_STEPS)):
                    found.append(Node("loop" if step == "process" else "list", "", [self._body()]))
                else:
                    found.append(_as_statement(self.statement()))
        self.at += 1
        return Node("list", self.text[start : self.at - 1], found)

    def _keyword(self, *wanted: str, peek: bool = False) -> str:
        """Take one of the words, which may stand on a later line."""
        start = self.at
        self.skip("\r\n")
        word = self.name().lower()
        found = word if word in wanted and self.next in WORD_ENDS + "[" * (word == "catch") else ""
        if peek or not found:
            self.at = start
        return found

    def _parameter_block(self) -> Node | None:
        start, attributes = self.at, []
        while self.next == "[" and self._is_attribute():
            attributes.append(self.type())
            self.skip("\r\n")
        if self._keyword("param"):
            return self._parameters(attributes)
        if attributes:
            self.budget.spend(self.at - start)
        self.at = start
        return None

    def _is_attribute(self) -> bool:
        start = self.at
        found = self.take("[") and self.name(".") and self.next == "("
        self.at = start
        return bool(found)

    def _parameters(self, attributes: list[Node]) -> Node:
        """Each is a `declaration` of its default and its types."""
        self.expect("(")
        while self.skip("\r\n,") != ")":
            types = []
            while self.skip("\r\n") == "[":
                types.append(self.type())
            name = self._variable().text
            if ":" in name:
                raise self.refusal("a parameter with a drive or a scope")
            self.skip("\r\n")
            attributes.append(
                Node("declaration", name, [self.expression(False) if self.take("=") else _NOTHING, *types])
            )
        self.at += 1
        return Node("parameters", "", attributes)

    def _variable(self) -> Node:
        self.expect("$")
        if variable := self.variable():
            return variable
        raise self.refusal()

    def _body(self) -> Node:
        self.expect("{")
        return self.statements("}")

    def _condition(self) -> Node:
        self.expect("(")
        return Node("unshown", "", [self.parenthesised()])

    def statement(self) -> Node:
        has_label = self.take(":")
        if has_label and not (self.name() and self.next != "`" and self._keyword(*_LOOPS, peek=True)):
            raise self.refusal()
        word = self._keyword("if", *_LOOPS, "try", "trap", "function", "filter", *_JUMPS, *_REFUSED)
        match word:
            case "":
                return self.chain()
            case "if":
                parts = [self._condition(), self._body()]
                while self._keyword("elseif"):
                    parts += [self._condition(), self._body()]
                return Node("branches", "", [*parts, self._body()] if self._keyword("else") else parts)
            case "foreach":
                self.expect("(")
                variable = self._variable()
                if not self._keyword("in"):
                    raise self.refusal()
                return Node("foreach", "", [variable, self.parenthesised(), self._body()])
            case "for":
                self.expect("(")
                first, test, step = self._clause(), self._clause(), self._clause()
                self.expect(")")
                return Node("list", "", [first, Node("loop", "", [test, self._body(), step])])
            case "while":
                return Node("loop", "", [self._condition(), self._body()])
            case "do":
                body = self._body()
                self._keyword("while", "until")
                return Node("loop", "", [body, self._condition()])
            case "switch":
                return self._switch()
            case "try":
                parts = [self._body()]
                while self._keyword("catch", "finally"):
                    parts.append(self._handler())
                return Node("try", "", parts)
            case "trap":
                return Node("trap", "", [self._handler()])
            case "function" | "filter":
                self.skip("\r\n")
                name = self.word().text
                parts = [self._parameters([])] if self.skip("\r\n") == "(" else []
                body = self._body()
                steps = [Node("loop", "", [body])] if word == "filter" else body.parts
                return Node("function", name, [Node("list", "", [*parts, *steps])])
        if word in _REFUSED:
            raise self.refusal(f"the keyword `{word}`")
        if word in ("break", "continue") and self.skip().isalpha():
            self.name()
        return Node("jump", word, [_NOTHING if self.skip() in _COMMAND_ENDS.replace("&", "") else self.chain()])

    def _clause(self) -> Node:
        node = _NOTHING if self.skip("\r\n") in ";)" else Node("unshown", "", [self.chain()])
        self.skip("\r\n")
        self.take(";")
        return node

    def _handler(self) -> Node:
        while self.skip("\r\n,") == "[":
            self.type()
        return self._body()

    def _switch(self) -> Node:
        item, parts = Node("variable", "_"), [_NOTHING]
        while self.skip("\r\n") in DASHES:
            option = self.word().text[1:2].lower()
            if option == "f":
                raise self.refusal("`switch -File`")
            if option == "r":
                matched = Node("assignment", "=", [Node("variable", "matches"), Node("unary", "", [item])])
                parts = [_as_statement(matched)]
        subject = self._condition().parts[0]
        self.expect("{")
        with self.budget:
            while self.skip("\r\n;") != "}":
                test = self._argument()
                parts += [Node("unshown", "", test.parts if test.kind == "block" else [test]), self._body()]
        self.at += 1
        return Node("foreach", "", [item, subject, Node("branches", "", parts)])

    def chain(self) -> Node:
        parts = [self._pipeline()]
        while operator := self.take("&&", "||"):
            self.skip("\r\n")
            parts += [Node("operator", operator), self._pipeline()]
        node = Node("chain", "", parts) if len(parts) > 1 else parts[0]
        if self.take("&"):  # a job has its own variables and folder
            return Node("branches", "", [_NOTHING, node])
        if node.kind != "assignment" and self.skip() not in _COMMAND_ENDS:
            raise self.refusal()
        return node

    def _pipeline(self) -> Node:
        start = self.at
        if (self.next.isdecimal() and self.text[start + 1] == ">") or (
            self.next == "!" and self.text[start + 1].isdecimal()
        ):
            raise self.refusal()
        if self.next in "$@([{+!," + SINGLE + DOUBLE + DASHES or self.number_length():
            node = self.expression()
            self.skip()
            if operator := self.take("=", "+=", "-=", "*=", "/=", "%=", "??="):
                self.skip("\r\n")
                with self.budget:
                    return Node("assignment", operator, [node, self.statement()])
            redirections = []
            while self.skip() and (redirection := self._redirection()):
                redirections.append(redirection)
            stages = [Node("redirected", self.text[start : self.at], [node, *redirections]) if redirections else node]
        else:
            stages = [self._command()]
        while self._pipe():
            self.skip("\r\n")
            stages.append(self._command())
        return Node("pipeline", self.text[start : self.at].strip(), stages)

    def _pipe(self) -> bool:
        """A `|` may also open the next line."""
        start = self.at
        if self.skip("\r\n") == "|" and self.text[self.at + 1] != "|":
            self.at += 1
            return True
        self.at = start
        return False

    def _command(self) -> Node:
        """Its parts are how it is called (`&`, `.` or plainly), its name, and its arguments."""
        start = self.at
        self.budget.spend(2)
        is_dotted = self.next == "." and self.text[start + 1] in WORD_ENDS + "$'\""
        operator = self.take("." if is_dotted else "&")
        first, named = self.skip(), self.at
        parts, redirections = [Node("operator", operator), self._argument() if operator else self.word()], []
        is_bare = not operator or first not in "$({" + SINGLE + DOUBLE
        if is_bare and ((parts[1].kind == "string" and not operator) or not _is_name(self.text[named : self.at])):
            raise self.refusal(f"`{self.text[start : self.at][:40]}` as a command's name")
        end = self.at
        while self.skip() not in _COMMAND_ENDS:
            if redirection := self._redirection():
                redirections.append(redirection)
            else:
                parts.append(self._parameter() or self._arguments())
            end = self.at
        node = Node("command", self.text[start:end].rstrip(), parts)
        return Node("redirected", node.text, [node, *redirections]) if redirections else node

    def _redirection(self) -> Node | None:
        start = self.at
        if self.text[start + (self.next in "123456*")] != ">":
            return None
        self.at += self.next != ">"
        if self.take(">&1", ">&2"):
            return Node("redirection", self.text[start : self.at])
        self.take(">>", ">")
        operator = self.text[start : self.at]
        self.skip()
        return Node("redirection", operator, [self._argument()])

    def _parameter(self) -> Node | None:
        """`-Name`, or `-Name:` with its value."""
        start = self.at
        if self.next in DASHES and (self.text[start + 1].isalpha() or self.text[start + 1] in "_?"):
            self.at += 1
            name = "-" + self.name("_?-=+*/\\%!@#^~]$<>")
            if self.take(":"):
                self.skip()
                return Node("parameter", name, [self._arguments()])
            if self.next in WORD_ENDS + ".[":  # even a program gets `-a.b` as two words
                return Node("parameter", name)
        self.at = start
        return None

    def _arguments(self) -> Node:
        items, separator = [self._argument()], ","
        while self.skip() == ",":
            self.at += 1
            if self.next in WORD_ENDS or self.text[self.at - 2].isspace():
                separator = ", "
            self.skip("\r\n")
            items.append(self._argument())
        return Node("array", separator, items) if len(items) > 1 else items[0]

    def _argument(self) -> Node:
        start, sign = self.at, self.next
        self.budget.spend()
        if sign in "({" + SINGLE + DOUBLE or self.text.startswith(("$(", "@(", "@{"), start) or self.is_here_string():
            return self.members(self.primary(), True)
        if self.take("$", "@") and (variable := self.variable()):
            if sign == "@" and self.next in WORD_ENDS:
                return Node("splat", "", [variable])
            if sign == "$" and self.next in WORD_ENDS + ".[>":
                return self.members(variable, True)
        self.at = start
        word = self.word()
        if (
            sign in "<@]"
            or word.text == "--%"
            or (">" in self.text[start : self.at] and not (sign.isalpha() or sign in "-$"))
        ):
            self.at = start
            raise self.refusal()
        return word


def _as_statement(node: Node) -> Node:
    """An assignment or `$i++` has a value everywhere but here."""
    whole = node.parts[0] if node.kind == "pipeline" and len(node.parts) == 1 else node
    return Node("unshown", "", [node]) if whole.kind == "assignment" else node


def _is_name(word: str) -> bool:
    """PowerShell may cut a word in two where it starts like an operator or a number."""
    first = word[0]
    if first.isdecimal():
        return word[:2] == "7z" and ">" not in word
    if first == ".":
        return word[1:2] in ("/", "\\", ".", "") or word[1:2].isalpha()
    return word in ("%", "?") or first.isalpha() or first in "/\\~_`" or not is_known(first)
