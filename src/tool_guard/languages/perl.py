"""The plain cases of Perl. Only what is made of known words is proved harmless."""

from __future__ import annotations

import re

from tool_guard.core.effects import Kind
from tool_guard.core.text import UNKNOWN, is_known, word_set
from tool_guard.languages.generic.lexer import CLOSERS, HeredocLexer
from tool_guard.languages.generic.walker import Walker
from tool_guard.languages.scanning import skip
from tool_guard.languages.values import Ref, either, element, table, texts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tool_guard.languages.generic.lexer import Cursor, Parts, Token
    from tool_guard.languages.values import Value

_CALLS = table("""
@start: system exec readpipe
@evaluate: eval
@open: open sysopen IO.File.new
@chdir: chdir
@input: readline
delete *: unlink rmdir
delete_tree *: rmtree remove_tree
make_folder 0: mkdir mkpath make_path
temporary: tempdir File.Temp.tempdir File.Temp.newdir
edit 0: truncate
move 0 1: rename move mv
copy 0 1: copy cp
link 0 1: symlink
hard_link 0 1: link
chmod_mode_first 0 *: chmod
privilege: chown chroot
change: kill fork
unknown: syscall socket connect dbmopen
matches 0: glob
stat 1: opendir
read 0: read_file slurp
write 0: write_file
decoded: decode_base64 pack
fetch 0: get getprint HTTP.Tiny.new().get LWP.UserAgent.new().get
download 0 1: getstore mirror
send 0: HTTP.Tiny.new().post HTTP.Tiny.new().post_form LWP.UserAgent.new().post
send 9: IO.Socket.INET.new
""")
_PURE = word_set("""
print printf say sprintf length lc uc lcfirst ucfirst substr index rindex join split reverse keys values each exists
defined delete scalar push pop shift unshift splice map grep chomp chop chr ord hex oct abs int sqrt log exp sin cos
rand time localtime gmtime die warn exit eof undef quotemeta pos STDIN STDOUT STDERR strict warnings utf8 close
""")
_KEYWORDS = word_set("""
my our local if elsif else unless while until for foreach and or not xor eq ne lt gt le ge cmp x next last return BEGIN
END use
""")
_MODES = {"": "r", "<": "r", ">": "w", ">>": "a", "+<": "r+", "+>": "w+", "+>>": "a+"}
_VARIABLE = re.compile(r"(?:\$#|[$@])(?:\w++(?:::\w++)*+|\{\w++\})|%[A-Za-z_]\w*+|\$[.,/\\&!@;|\"'`+]")
_IN_STRING = re.compile(r"[$@](?:\w++|\{\w++\})")
_QUOTE_LIKE = re.compile(r"(q[qwxr]?|m|s|tr|y)(?:\s*+(?=[^\w\s#])|(?=#))(?!=>)")
_HANDLE = re.compile(r"<<>>|<[^<>\n]*+>")
_FILE_TEST = re.compile(r"-[efdrwxszl]\b")
_LOADED = re.compile(r"""\b(?:use|require|do)[ (]++(?:([A-Z][\w:]*+)|["']([\w./-]++)["'])""")
_SPACE = re.compile(r"\s*+")
# Through these, plain assignments can run a command or rewrite a file.
_MAGIC = re.compile(
    r"ARGV|SIG|INC|::|\w'\w|\$\^|\(\?\??\{|\(\*\{|\\N\{|\\[pP]\{I[sn]|^=|__END__|__DATA__", re.MULTILINE
)


class _Lexer(HeredocLexer):
    EMBEDS = "$@"
    BEFORE_VALUE = word_set("if elsif unless while until and or not return split grep map join print say push unlink")

    def special(self, tokens: list[Token]) -> Token | None:
        letter = self.text[self.at]
        if letter in "'\"`":
            return self._quote_like({"'": "q", '"': "qq", "`": "qx"}[letter])
        if variable := self.take(_VARIABLE):
            self.is_sure = self.is_sure and variable[0] != "%"
            return "name", "$" + variable.lstrip("$@%#").strip("{}")
        if letter in "qmsty" and tokens[-1:] != [("sign", "->")] and (operator := self.take(_QUOTE_LIKE)):
            if self.text[self.at] == "}":  # `$count{s}`
                self.is_sure = False
                return "text", [operator]
            return self._quote_like(operator.strip())
        if letter in "/<-":
            return self._operand(letter, tokens)
        return None

    def _operand(self, letter: str, tokens: list[Token]) -> Token | None:
        before = tokens[-2:-1] if tokens and tokens[-1][0] == "end" else tokens[-1:]
        if letter == "-":
            return ("name", "-e") if self.take(_FILE_TEST) else None
        if letter == "<" and (heredoc := self.heredoc()):
            return heredoc
        if not self.expects_value(before):
            self.is_sure = self.is_sure and (before[0][0] != "name" or before[0][1][0] == "$")
            return None
        if letter == "/":
            return self._quote_like("m")
        inside = self.take_whole(_HANDLE).strip("<>")
        if inside.lstrip("$").isidentifier() or not inside:
            return "(", [("name", "readline"), ("(", [("text", [inside])])]
        self.is_sure = False
        return "(", [("name", "glob"), ("(", [("text", self.within(inside))])]

    def _quote_like(self, operator: str) -> Token:
        delimiter = self.text[self.at]
        if operator in ("q", "qw"):
            return self.literal() if operator == "q" else self.word_list()
        first = self.raw()
        if operator in ("qq", "qx"):
            return "text" if operator == "qq" else "command", self.within(first)
        second = ""
        if operator in ("s", "tr", "y"):
            if delimiter in CLOSERS:
                self.take(_SPACE)
                self.is_sure = self.is_sure and self.text[self.at] != "#"
            else:
                self.at -= 1
            second = self.raw()
        evaluations = self.flags().count("e")
        if operator in ("tr", "y"):
            return "regex", []
        if evaluations:
            second = second.replace("\\" + delimiter, delimiter)
        parts: Parts = self.within(first) + self.within(second, as_code=evaluations > 0)
        for code in re.findall(r"\(\?\??\{([^{}]*+)\}", first):
            parts += self.within(code, as_code=True)
        if evaluations > 1:
            parts.append([("name", "eval"), ("(", [("text", [UNKNOWN])])])
        return "regex", parts

    def embedded(self) -> list[Token] | None:
        text = self.text
        variable = self.take(_IN_STRING)
        if variable is None:
            if not text[self.at + 1 : self.at + 80].lstrip("#$ \t\n").startswith("{"):
                self.is_sure = self.is_sure and not text.startswith(("[", "{"), self.at + 2)
                return None
            self.at = text.index("{", self.at) + 1
            self.is_sure = False
            return [("{", self.group("}"))]
        tokens: list[Token] = [("name", "$" + variable[1:].strip("{}"))]
        while text.startswith(("[", "{", "->[", "->{"), self.at):
            self.at += 2 * (text[self.at] == "-") + 1
            tokens.append((text[self.at - 1], self.group(CLOSERS[text[self.at - 1]])))
        return tokens


class _Perl(Walker):
    LANGUAGE = "Perl"
    LEXER = _Lexer
    CALLS = _CALLS
    PURE = _PURE
    KEYWORDS = _KEYWORDS
    MEMBER_SIGNS = ("->", "::")
    JOINS = "."
    OMITS_BRACKETS = True

    def follow(self, text: str) -> None:
        self.require(not _MAGIC.search(text))
        self.variables.setdefault("$ARGV", list(self.actions.command.argv[1:]))
        for module, file in _LOADED.findall(text):
            self.note_import(file or module.replace("::", "/") + ".pm", ".", "lib")
        super().follow(text)

    def keyword(self, cursor: Cursor) -> bool:
        if cursor.peek() not in (("name", "for"), ("name", "foreach")):
            return super().keyword(cursor)
        ahead = 1 + (cursor.peek(1) == ("name", "my"))
        if cursor.peek(ahead)[0] == "name" and cursor.peek(ahead + 1)[0] == "(":
            items = self.values(cursor.peek(ahead + 1)[1])
            self.bind(cursor.peek(ahead), either([element(one) if isinstance(one, list) else one for one in items]))
            cursor.at += ahead + 1
        return True

    def primary(self, cursor: Cursor) -> Value:
        if cursor.peek() == ("name", "eval") and cursor.peek(1)[0] == "{":
            cursor.at += 1
        while cursor.peek() in (("name", "my"), ("name", "local"), ("name", "our")):
            cursor.at += 1
        return super().primary(cursor) if cursor.peek()[0] not in ("end", "sign") else UNKNOWN

    def bare_arguments(self, cursor: Cursor, callee: Ref) -> list[Value]:
        cursor.at += cursor.peek() == ("name", "my")
        return super().bare_arguments(cursor, callee)

    def bind(self, target: Token, value: Value) -> None:
        super().bind(target, value)
        if target == ("name", "$ARGV"):
            self.actions.perform("read", element(value) if isinstance(value, list) else value)

    def named(self, name: str, subject: Value = UNKNOWN) -> Value:
        if name == "$ENV":
            self.actions.has_unsure_values = True  # it may be assigned to, as in `$ENV{PATH} = ...`
            return Ref("ENV", self.actions.environment.whole())
        if name[0] == "$":
            return UNKNOWN
        if name.startswith(("File.", "CORE.", "POSIX.", "MIME.", "LWP.Simple.")) and name.rpartition(".")[2] in _CALLS:
            name = name.rpartition(".")[2]
        return super().named(name, subject)

    def is_function(self, value: Value) -> bool:
        return super().is_function(value) or (type(value) is Ref and value.name.endswith(".new"))

    def operator(self, sign: str, left: Value, right: Value) -> None:
        self.require(sign not in ("&", "$", "@", "%", "\\", "'", '"', "`") or (sign == "%" and type(right) is int))

    def note_stored(self, value: Value) -> None:
        pass

    def suffix(self, cursor: Cursor, value: Value) -> Value:
        kind, inside = cursor.peek()
        before = cursor.peek(-1)
        self.require(before[0] not in ("[", "{") or cursor.peek(-2)[0] not in ("[", "{"))  # a symbolic reference
        if kind != "{" or before[0] != "name" or before[1][0] != "$":
            return None
        cursor.at += 1
        is_word = len(inside) == 1 and inside[0][0] == "name" and inside[0][1][0] != "$"
        return self.index(value, inside[0][1] if is_word else either(self.values(inside)))

    def input(self, callee: Ref, arguments: list[Value]) -> Value:
        if either(arguments) in ("", "ARGV"):
            self.read_operands()
        return self.actions.standard_input() if either(arguments) in ("", "STDIN") else UNKNOWN

    def open(self, callee: Ref, arguments: list[Value]) -> Value:
        """The mode is an argument of its own, or the first and last characters of the name."""
        self.require(False)
        if callee.name != "open":
            return self.actions.perform("open", either(arguments[callee.name == "sysopen" :][:1]), UNKNOWN)
        for spelled in texts(either(arguments[1:2])):
            spelled = spelled.strip()
            rest = arguments[2:] or [spelled.strip("+<>| ")]
            if spelled.startswith(("|", "-|")) or spelled.endswith("|"):
                self.start(callee, rest)
            elif not is_known(spelled[:1]):
                self.actions.add(Kind.UNKNOWN, "Perl code that opens a name which may be a command")
                self.actions.perform("read", *rest)
            elif "&" not in spelled[:3]:
                mode = _MODES.get(spelled[: skip(spelled, 0, "+<>")], UNKNOWN)
                self.actions.perform("open", rest[0], mode)
        return UNKNOWN


analyse = _Perl.analyse
