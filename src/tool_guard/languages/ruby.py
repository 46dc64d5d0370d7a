"""The plain cases of Ruby. Only what is made of known words is proved harmless."""

from __future__ import annotations

import re

from tool_guard.core.text import UNKNOWN, word_set
from tool_guard.languages.cloud import CLOUD_LIBRARIES
from tool_guard.languages.generic.databases import RUBY_LOOPS, is_database_method, is_whole_model
from tool_guard.languages.generic.lexer import HeredocLexer
from tool_guard.languages.generic.walker import ITERATORS, Walker
from tool_guard.languages.values import Ref, either, element, first, gap, joined_path, options_among, table, texts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tool_guard.languages.generic.lexer import Cursor, Token
    from tool_guard.languages.values import Value

_CALLS = table("""
@start: system exec spawn Process.spawn Process.exec IO.popen Open3.capture2 Open3.capture2e Open3.capture3 Open3.popen3
    Open3.popen2 PTY.spawn
@evaluate: eval instance_eval class_eval
@open: open File.open File.new URI.open IO.read IO.readlines IO.foreach
@load: require require_relative load
@input: gets readlines ARGF.read ARGF.each_line ARGF.readlines
@indirectly: send public_send __send__ .send .public_send
@chdir: Dir.chdir FileUtils.cd
@cwd: Dir.pwd
@path: File.join
@same: URI URI.parse .to_s
@pathname: Pathname.new
standard_input: STDIN.read $stdin.read
@content: File.read File.readlines File.foreach
read 0: File.binread YAML.load_file JSON.load_file CSV.read CSV.foreach
loaded_values 0=.env: Dotenv.load Dotenv.overload
stat 0: File.exist? File.file? File.directory? File.size File.mtime Dir.exist?
listing 0: Dir.entries Dir.children
matches 0: Dir.glob
@save: File.write File.binwrite IO.write IO.binwrite
create *: FileUtils.touch
make_folder 0: Dir.mkdir FileUtils.mkdir FileUtils.mkdir_p FileUtils.makedirs
edit 0: File.truncate
delete *: File.delete File.unlink Dir.rmdir Dir.delete FileUtils.rm FileUtils.rm_f FileUtils.rmdir FileUtils.remove
    FileUtils.remove_file
delete_tree *: FileUtils.rm_r FileUtils.rm_rf FileUtils.rmtree FileUtils.remove_dir FileUtils.remove_entry
    FileUtils.remove_entry_secure
move 0 1: File.rename FileUtils.mv FileUtils.move
copy 0 1: FileUtils.cp FileUtils.copy FileUtils.copy_file FileUtils.install
copy_tree 0 1: FileUtils.cp_r
link 0 1: File.symlink FileUtils.ln_s FileUtils.ln_sf
hard_link 0 1: File.link FileUtils.ln
chmod_mode_first 0 *: File.chmod FileUtils.chmod FileUtils.chmod_R
privilege: File.chown FileUtils.chown FileUtils.chown_R
change: Process.kill fork
unknown: syscall Fiddle.dlopen Socket.new UDPSocket.new
temporary: Dir.mktmpdir
@expanded: File.expand_path
variable 0: ENV.fetch
variable 9=HOME: Dir.home
parent 0: File.dirname
base_name 0: File.basename
decoded: Base64.decode64 Base64.strict_decode64 Base64.urlsafe_decode64
fetch 0: Net.HTTP.get Net.HTTP.get_response
send 0: Net.HTTP.post Net.HTTP.post_form Net.HTTP.start Net.HTTP.new TCPSocket.new TCPSocket.open
""")
_PURE = word_set("""
puts print p pp printf sprintf format exit rand nil true false ENV STDIN STDOUT STDERR $stdin $stdout RUBY_VERSION File
Dir FileUtils JSON YAML Math Time ARGF JSON.parse JSON.generate JSON.pretty_generate Math.sqrt Time.now .to_i .to_f
.to_a .to_h .to_json .to_yaml .inspect .length .size .count .upcase .downcase .capitalize .strip .chomp .chop .split
.join .lines .chars .sub .gsub .sub! .gsub! .tr .scan .match .match? .include? .start_with? .end_with? .empty? .nil?
.each .each_line .each_with_index .map .select .reject .sort .sort_by .uniq .reverse .first .last .min .max .sum .keys
.values .dig .times .round .abs .even? .odd? .tally .flatten .compact
""")
_KEYWORDS = word_set("if elsif else unless while until do end then and or not begin rescue ensure next break BEGIN END")
_ON_PATHNAME = table("""
read: read binread readlines
write: write binwrite
delete: delete unlink rmdir
delete_tree: rmtree
""")
_LIBRARIES = word_set("json yaml set date time fileutils")
# Any longer name might be a method of Kernel where the variable is out of scope.
_USUAL_VARIABLES = word_set(
    "line lines data text sum total count key value row item name path file content result json"
)
_PERCENT = re.compile(r"%[qQwWixr]?(?=[^\w\s=])")
_GLOBAL = re.compile(r"\$(?:\w++|[^\s\w])")
_SYMBOL = re.compile(r"(?<![:\w]):[A-Za-z_]\w*+[?!]?")
_MAGIC = re.compile(r"ARGV|\$[*<:-]|^=begin|__END__|\?[^\s\w]|:[/%`<]|\\[cCM]|\\\n", re.MULTILINE)


class _Lexer(HeredocLexer):
    NAME = re.compile(r"@{0,2}[^\W\d]\w*+(?:[?!](?!=))?")
    EMBEDS = "#"
    BEFORE_VALUE = (_KEYWORDS - {"end"}) | word_set("puts print p when")

    def special(self, tokens: list[Token]) -> Token | None:
        letter = self.text[self.at]
        if letter in "'\"`":
            return self.string()
        if letter in "/%":
            return self._operand(letter, tokens)
        if symbol := self.take(_SYMBOL):
            self.is_sure = self.is_sure and "." + symbol[1:] in _PURE
            return "text", [symbol[1:]]
        variable = self.take(_GLOBAL)
        return ("name", variable) if variable else self.heredoc()

    def _operand(self, letter: str, tokens: list[Token]) -> Token | None:
        is_sure_value = self.expects_value(tokens)
        if tokens and tokens[-1][0] == "name" and tokens[-1][1] not in _KEYWORDS:
            # After a method, `a /b/` passes a regex; after a variable it divides.
            looks_passed = self.text[self.at - 1] == " " and self.text[self.at + 1] != " "
            self.is_sure = self.is_sure and not looks_passed and not is_sure_value
            is_sure_value = looks_passed
        start = "%r" if letter == "/" else self.take(_PERCENT) if is_sure_value else None
        if not is_sure_value or start is None:
            self.is_sure = self.is_sure and not is_sure_value
            return None
        if start in ("%q", "%w", "%i"):
            return self.literal() if start == "%q" else self.word_list()
        parts = self.quoted()
        if start == "%r":
            self.flags()
        return {"%r": "regex", "%x": "command"}.get(start, "text"), parts


class _Ruby(Walker):
    LANGUAGE = "Ruby"
    LEXER = _Lexer
    CALLS = _CALLS
    PURE = _PURE
    KEYWORDS = _KEYWORDS
    MEMBER_SIGNS = (".", "::")
    OMITS_BRACKETS = True

    def follow(self, text: str) -> None:
        self.require(not _MAGIC.search(text))
        super().follow(text)

    def lookup(self, name: str) -> Value:
        """A variable hides a method only where it is in scope and has no arguments."""
        if name in self.variables and name in _CALLS:
            return self.named(name)
        return super().lookup(name)

    def bind(self, target: Token, value: Value) -> None:
        self.require(target[0] != "name" or len(target[1]) <= 2 or target[1] in _USUAL_VARIABLES)
        super().bind(target, value)

    def named(self, name: str, subject: Value = UNKNOWN) -> Value:
        name = name.removeprefix("Kernel.")
        if name == "ARGV":
            return list(self.actions.command.argv[1:])
        if name in ("__dir__", "__FILE__"):
            return self.actions.file if name == "__FILE__" else self.actions.parent(self.actions.file)
        if name in ("$_", "$.", "$F") or name[1:].isdigit():
            return UNKNOWN
        if name in ("ENV.fetch", "ENV.key?", "ENV.include?"):
            self.actions.environment.excuse()
            subject = UNKNOWN
        if name.startswith("rm_") or name == "remove_dir":  # after `include FileUtils`
            name = f"FileUtils.{name}"
        owner, _, last = name.rpartition(".")
        if owner and f".{last}" in _CALLS and name not in _CALLS and not owner.startswith("Pathname"):
            return Ref(f".{last}", Ref(owner, subject))
        return super().named(name, subject)

    def is_function(self, value: Value) -> bool:
        name = value.name if type(value) is Ref else ""
        is_method = name.removeprefix("Pathname().") in _ON_PATHNAME or is_database_method(name)
        is_loop = name.rpartition(".")[2] in RUBY_LOOPS
        is_cloud = name.startswith(CLOUD_LIBRARIES) and name.endswith(("delete", "delete!", "terminate"))
        return is_method or is_loop or is_cloud or super().is_function(value)

    def index(self, owner: Value, key: Value) -> Value:
        if type(owner) is Ref and owner.name == "Dir":
            return self.actions.perform("matches", key)
        return super().index(owner, key)

    def undescribed(self, callee: Ref, arguments: list[Value]) -> Value:
        if callee.name in ITERATORS or callee.name.rpartition(".")[2] in RUBY_LOOPS:
            self.handed = callee if is_whole_model(callee.name) else element(callee.subject)
            if ".descendants." in callee.name:
                self.handed = Ref("Models")
            if arguments and isinstance(arguments[0], str) and is_database_method(f"A.all.{arguments[0]}"):
                self.call(self.member(self.handed, arguments[0]), [])  # `each(&:destroy)`
        elif callee.name.startswith("Pathname") and (method := callee.name.rpartition(".")[2]) in _ON_PATHNAME:
            return self.actions.perform(_ON_PATHNAME[method], callee.subject)
        elif callee.name == "Pathname":
            return self.pathname(callee, arguments)
        return super().undescribed(callee, arguments)

    def operand(self, cursor: Cursor) -> Value:
        if cursor.sign() == "|" and (cursor.at == 0 or cursor.peek(-1) == ("name", "do")):
            cursor.at += 1
            while cursor.peek()[0] == "name" or cursor.sign() == ",":
                self.bind(cursor.take(), self.handed)
                self.handed = gap(self.handed)
            cursor.at += cursor.sign() == "|"
            return self.expression(cursor)
        return super().operand(cursor)

    def pathname(self, callee: Ref, arguments: list[Value]) -> Value:
        return Ref("Pathname()", first(arguments))

    def load(self, callee: Ref, arguments: list[Value]) -> Value:
        self.require(callee.name == "require" and _LIBRARIES.issuperset(texts(either(arguments))))
        self.note_import(first(arguments), ".", "lib")
        if first(arguments) == "dotenv/load":
            self.actions.load_variables(".env")
        return UNKNOWN

    def input(self, callee: Ref, arguments: list[Value]) -> Value:
        self.read_operands()
        return self.actions.standard_input()

    def indirectly(self, callee: Ref, arguments: list[Value]) -> Value:
        self.require(False)
        given = arguments if callee.name[0] == "." else [Ref("Kernel"), *arguments]
        names = [name for name in texts(either(given[1:2])) if name]
        return either([self.call(self.member(given[0], name), given[2:]) for name in names])

    def open(self, callee: Ref, arguments: list[Value]) -> Value:
        has_mode = callee.name.endswith(("open", "new")) and arguments[1:] and not isinstance(arguments[1], dict)
        mode = _mode(arguments, arguments[1] if has_mode else "r")
        self.require(callee.name.startswith("File."))
        found = []
        for name in texts(first(arguments)):
            if name.startswith("|") and not callee.name.startswith("File."):
                found.append(self.actions.shell(name[1:]))
            elif "://" in name:
                found.append(self.actions.fetch(name))
            else:
                self.actions.perform("open", name, mode)
        return gap(*found)

    def content(self, callee: Ref, arguments: list[Value]) -> Value:
        self.actions.perform("open", first(arguments), _mode(arguments, "r"))
        return self.actions.perform("read", first(arguments))

    def save(self, callee: Ref, arguments: list[Value]) -> Value:
        """With an offset, the file is not emptied."""
        mode = _mode(arguments[2:], "r+" if type(either(arguments[2:3])) is int else "w")
        return self.actions.perform("save", first(arguments), either(arguments[1:2]), mode)

    def expanded(self, callee: Ref, arguments: list[Value]) -> Value:
        paths = [self.actions.perform("expand_user", one) for one in arguments[:2] or [UNKNOWN]]
        return self.actions.perform("normal_path", joined_path(paths[::-1]))

    def start_options(self, arguments: list[Value]) -> dict[str, Value]:
        """A hash before the command holds variables, and one after it a folder and redirections."""
        self.require(not options_among(arguments) and not isinstance(first(arguments), list))  # `[program, its name]`
        options = arguments[-1] if arguments and isinstance(arguments[-1], dict) else {}
        for stream, verb in {"in": "read", "out": "write", "err": "write"}.items():
            target = options.get(stream)
            path = first(target) if isinstance(target, list) else target
            if isinstance(path, str) and path not in ("out", "err", "close", "child"):  # these were symbols
                self.actions.perform(verb, path)
        variables = {"env": arguments[0]} if isinstance(first(arguments), dict) else {}
        return {"cwd": options.get("chdir"), **variables}


def _mode(arguments: list[Value], otherwise: Value) -> Value:
    options = options_among(arguments)
    return UNKNOWN if "flags" in options or "open_args" in options else options.get("mode", otherwise)


analyse = _Ruby.analyse
