"""The strings, templates, comments and regexes of JavaScript."""

from __future__ import annotations

import re

from tool_guard.core.text import word_set
from tool_guard.languages.generic.lexer import Lexer
from tool_guard.languages.scanning import unescaped

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tool_guard.languages.generic.lexer import Token

_REGEX = re.compile(r"/(?:[^/\\\[\n]|\\.|\[(?:[^\]\\\n]|\\.)*+\])++/[a-z]*+")
_STRING = re.compile(r"""'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+\"""", re.DOTALL)
_NAME = re.compile(r"(?!\d)(?:[\w$]|\\u[\da-fA-F]{4}|\\u\{[\da-fA-F]++\})++")
_CONDITIONS = [("name", word) for word in ("if", "while", "for", "with")]


class JavaScriptLexer(Lexer):
    COMMENT = re.compile(r"(?://|<!--|\A#!)[^\n\r\u2028\u2029]*+|/\*.*?(?:\*/|\Z)", re.DOTALL)
    EMBEDS = "$"
    BEFORE_VALUE = word_set("return typeof instanceof in of new delete void throw case do else yield await")

    def special(self, tokens: list[Token]) -> Token | None:
        letter = self.text[self.at]
        if letter == "`":
            return "template", self.quoted()
        if letter in "'\"":
            return "text", [unescaped(self.take_whole(_STRING)[1:-1])]
        if letter == "/" and self._starts_regex(tokens):
            self.take_whole(_REGEX)
            return "regex", []
        if self.text.startswith(("-->", "#"), self.at):
            self.is_sure = False
        name = self.take(_NAME)
        return ("name", unescaped(name)) if name else None

    def _starts_regex(self, tokens: list[Token]) -> bool:
        if self.text[self.at - 1 : self.at] == "<" or (
            self.text.startswith("/>", self.at) and tokens and tokens[-1][0] == "{"
        ):
            self.is_sure = False  # the end of a JSX tag
            return False
        last = tokens[-3:-1] if tokens and tokens[-1][0] == "end" else tokens[-2:]  # a line break decides nothing
        if len(last) == 2 and last[1][0] == "(" and last[0] in _CONDITIONS:
            self.is_sure = False
            return True
        if last and last[-1] in (("name", "of"), ("name", "yield"), ("name", "await")):
            self.is_sure = False  # these may be variables
        return self.expects_value(last) or last[-1][0] == "{"
