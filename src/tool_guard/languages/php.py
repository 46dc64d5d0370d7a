"""The plain cases of PHP."""

from __future__ import annotations

import re

from tool_guard.core.effects import Kind
from tool_guard.core.text import UNKNOWN, is_known, word_set
from tool_guard.languages.generic.lexer import Lexer
from tool_guard.languages.generic.walker import Walker
from tool_guard.languages.values import Ref, choices, either, element, first, gap, item, joined, table, texts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tool_guard.languages.generic.lexer import Cursor, Token
    from tool_guard.languages.values import Value

_CALLS = table("""
shell 0: system exec shell_exec passthru popen
@process: proc_open pcntl_exec
@evaluate: eval
@content: file_get_contents file readfile parse_ini_file
@include: include include_once require require_once
@indirectly: call_user_func
@artisan: artisan.call
@chdir: chdir
@cwd: getcwd
open 0 1: fopen
save 0 1 2=w: file_put_contents
stat 0: file_exists is_file is_dir filesize
listing 0: scandir
matches 0: glob
create 0: touch
make_folder 0: mkdir
delete 0: unlink rmdir
move 0 1: rename
@copy: copy
link 0 1: symlink
hard_link 0 1: link
chmod 0 1: chmod
privilege: chown posix_setuid
change: posix_kill
variable 0: getenv env
show_variables: phpinfo
decoded: base64_decode hex2bin gzinflate str_rot13
send 0: fsockopen stream_socket_client curl_init
""")
_PURE = word_set("""
printf sprintf print_r var_dump var_export json_encode json_decode strlen strtoupper strtolower trim substr str_replace
implode explode count date time md5 sha1 base64_encode phpversion php_ini_loaded_file extension_loaded ini_get
get_loaded_extensions round true false null php_eol php_version php_os php_int_max json_pretty_print
""")
_ON_STREAMS = ("fopen", "file_put_contents", "unlink", "rmdir", "mkdir", "touch", "rename")
_VARIABLE = re.compile(r"\$\w++")
_AS: Token = ("name", "as")
_TAG = re.compile(r"\A<\?php|\?>\s*+\Z")


class _Lexer(Lexer):
    COMMENT = re.compile(r"(?://|#(?!\[))(?:[^\n\r?]|\?(?!>))*+|/\*.*?(?:\*/|\Z)", re.DOTALL)
    EMBEDS = "${"

    def special(self, tokens: list[Token]) -> Token | None:
        letter = self.text[self.at]
        if letter in "'\"`":
            return self.string()
        self.is_sure = self.is_sure and not self.text.startswith(("<<<", "?>", "#", "$$", "${", "\\"), self.at)
        name = self.take(_VARIABLE) or (self.take(self.NAME) or "").lower()
        return ("name", name) if name else None

    def embedded(self) -> list[Token] | None:
        if self.text.startswith(("{$", "${"), self.at):
            self.at += 1 + (self.text[self.at] == "$")
            return self.group("}")
        variable = self.take(_VARIABLE)
        return [("name", variable)] if variable else None


class _Php(Walker):
    LANGUAGE = "PHP"
    LEXER = _Lexer
    CALLS = _CALLS
    PURE = _PURE
    KEYWORDS = word_set("echo print if else elseif foreach as for while return and or")
    MEMBER_SIGNS = ("->", "::")
    JOINS = "."
    OMITS_BRACKETS = True

    def follow(self, text: str) -> None:
        super().follow(_TAG.sub("", text))

    def keyword(self, cursor: Cursor) -> bool:
        kind, head = cursor.peek(1)
        if cursor.peek() != ("name", "foreach") or kind != "(" or _AS not in head:
            return super().keyword(cursor)
        cursor.at += 1
        source = either(self.values(head[: head.index(_AS)]))
        *others, last = head[head.index(_AS) :]
        for token in others[1:]:  # the key
            self.bind(token, gap(source))
        self.bind(last, item(source, None))
        self.require(("sign", "&") not in others)
        return True

    def named(self, name: str, subject: Value = UNKNOWN) -> Value:
        if name == "$argv":
            return list(self.actions.command.argv)
        if name in ("$_ENV", "$_SERVER"):
            return Ref("ENV", self.actions.environment.whole())
        if name == "file_append":
            return "a"
        if name in ("__dir__", "__file__"):
            return self.actions.file if name == "__file__" else self.actions.parent(self.actions.file)
        return UNKNOWN if name[0] == "$" else super().named(name, subject)

    def call(self, callee: Value, arguments: list[Value]) -> Value:
        """A string that names a function can be called, also by `array_map` and its kin."""
        if type(callee) is Ref and callee.name.startswith("array_") and first(arguments) in tuple(_CALLS):
            self.indirectly(callee, [arguments[0], element(either(arguments[1:]))])
        if type(callee) is Ref and callee.name in _ON_STREAMS:
            for name in texts(first(arguments)):
                if "://" in name and not name.startswith("php://std"):
                    self.actions.add(Kind.UNKNOWN, "a PHP stream")
        functions = [self.named(one.lower()) if _is_name(one) else one for one in choices(callee)]
        return super().call(either(functions), arguments)

    def indirectly(self, callee: Ref, arguments: list[Value]) -> Value:
        return self.call(first(arguments), arguments[1:])

    def artisan(self, callee: Ref, arguments: list[Value]) -> Value:
        self.require(False)
        return self.actions.perform("shell", joined(["php artisan", first(arguments)], " "))

    def process(self, callee: Ref, arguments: list[Value]) -> Value:
        self.require(False)  # its other arguments give it files, a folder and variables
        return self.start(callee, arguments[: 1 if callee.name == "proc_open" else 2])

    def content(self, callee: Ref, arguments: list[Value]) -> Value:
        found = []
        for name in texts(first(arguments)):
            if name == "php://stdin":
                found.append(self.actions.standard_input())
            elif "://" not in name:
                found.append(self.actions.touch(Kind.READ, name))
            elif name.startswith(("http", "file:")):
                found.append(self.actions.request("POST" if arguments[2:] else "GET", name))
            else:
                self.actions.add(Kind.UNKNOWN, "a PHP stream")
        return either(found)

    def include(self, callee: Ref, arguments: list[Value]) -> Value:
        self.require(False)
        if any("://" in name for name in texts(first(arguments))):
            self.actions.add(Kind.REMOTE_CODE, "run PHP code from a URL")
        self.note_import(first(arguments), ".")
        return UNKNOWN

    def copy(self, callee: Ref, arguments: list[Value]) -> Value:
        source, target = first(arguments), either(arguments[1:2])
        return self.actions.perform("download" if "://" in "".join(texts(source)) else "copy", source, target)


def _is_name(value: Value) -> bool:
    return isinstance(value, str) and is_known(value) and value.isidentifier()


analyse = _Php.analyse
