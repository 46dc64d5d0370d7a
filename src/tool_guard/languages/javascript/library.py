"""The entries of JavaScript's table that need more than their arguments in order."""

from __future__ import annotations

from tool_guard.core.text import BELOW, FETCHED, UNKNOWN, is_known, word_set
from tool_guard.languages.actions import FRESH_NAME
from tool_guard.languages.environment import handed_to
from tool_guard.languages.generic.walker import OWN_FUNCTION
from tool_guard.languages.javascript.syntax import Syntax
from tool_guard.languages.values import (
    ENTRY,
    Ref,
    choices,
    either,
    element,
    first,
    gap,
    joined,
    joined_path,
    options_among,
    texts,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tool_guard.languages.values import Value

_PLAIN_START = word_set("cwd input encoding stdio timeout maxBuffer shell")
_USUAL_KEYS = ("force", "recursive", "withFileTypes")


def _may_recurse(arguments: list[Value]) -> bool:
    return any(_may_say_recursive(one) for options in arguments[1:2] for one in choices(options))


def _may_say_recursive(options: Value) -> bool:
    """Options with none of the usual keys were filled in some way that is not followed."""
    if isinstance(options, dict):
        return bool(options.get("recursive")) or UNKNOWN in options or options.keys().isdisjoint(_USUAL_KEYS)
    return options.name != OWN_FUNCTION if type(options) is Ref else not all(map(is_known, texts(options)))


class Library(Syntax):
    def call(self, callee: Value, arguments: list[Value]) -> Value:
        is_wrapper = type(callee) is Ref and callee.name == "util.promisify"
        return first(arguments) if is_wrapper else super().call(callee, arguments)

    def undescribed(self, callee: Ref, arguments: list[Value]) -> Value:
        if callee.name == "Object.keys":
            return handed_to(callee.name, arguments)
        if not callee.name.startswith("simple-git"):
            return super().undescribed(callee, arguments)
        from tool_guard.languages.git import call_simple_git

        return call_simple_git(callee, arguments, self.actions)

    def read(self, callee: Ref, arguments: list[Value]) -> Value:
        if first(arguments) in (0, "/dev/stdin"):
            return self.actions.standard_input()
        options = options_among(arguments)
        flag = options.get("flag", options.get("flags", "r"))
        self.require(UNKNOWN not in options)
        self.require(len(arguments) < 2 or isinstance(arguments[1], dict) or UNKNOWN not in texts(arguments[1]))
        self.actions.perform("open", first(arguments), flag)
        return self.actions.perform("read", first(arguments))

    def save(self, callee: Ref, arguments: list[Value]) -> Value:
        options = options_among(arguments[2:])
        usual = "a" if callee.name == "fs.appendFile" or options.get("append") is True else "w"
        text = either(arguments[1:2])
        return self.actions.perform("save", first(arguments), text, options.get("flag", usual))

    def listing(self, callee: Ref, arguments: list[Value]) -> Value:
        entries = self.actions.perform("listing", first(arguments))
        return [BELOW] if _may_recurse(arguments) else entries

    def matches(self, callee: Ref, arguments: list[Value]) -> Value:
        """Options can make a pattern match in every folder."""
        paths = self.actions.perform("matches", first(arguments))
        return [either([path.replace(ENTRY, BELOW) for path in texts(element(paths))])] if arguments[1:] else paths

    def dotenv(self, callee: Ref, arguments: list[Value]) -> Value:
        parsed = self.actions.perform("loaded_values", options_among(arguments).get("path", ".env"))
        return {"parsed": parsed, "error": UNKNOWN}

    def remove(self, callee: Ref, arguments: list[Value]) -> Value:
        verb = "delete_tree" if _may_recurse(arguments) else "delete"
        return self.actions.perform(verb, first(arguments))

    def mode(self, callee: Ref, arguments: list[Value]) -> Value:
        mode = either(arguments[1:2])
        if isinstance(mode, str) and 0 < len(mode) < 6 and not mode.strip("01234567"):
            mode = int(mode, 8)
        return self.actions.perform("chmod", first(arguments), mode)

    def fresh(self, callee: Ref, arguments: list[Value]) -> Value:
        folders = [self.actions.parent(prefix + FRESH_NAME) for prefix in texts(first(arguments))]
        return self.actions.perform("temporary", either(folders))

    def start_options(self, arguments: list[Value]) -> dict[str, Value]:
        """Others can pick the shell, the user or the variables."""
        options = options_among(arguments)
        self.require(all(one is options or isinstance(one, list | Ref) for one in arguments[1:]))
        self.require(_PLAIN_START.issuperset(options) and isinstance(options.get("shell", True), bool))
        return options

    def shell(self, callee: Ref, arguments: list[Value]) -> Value:
        return self.actions.start(first(arguments), self.start_options(arguments), True)

    def spawn(self, callee: Ref, arguments: list[Value]) -> Value:
        options = self.start_options(arguments)
        program = options.get("cmd", first(arguments))
        given = options.get("args", arguments[1] if len(arguments) > 1 and arguments[1] is not options else [])
        argv = (
            program if isinstance(program, list) else [program, *(given if isinstance(given, list) else [gap(given)])]
        )
        if options.get("shell"):
            return self.actions.start(joined(argv, " "), options, True)
        return self.actions.start(argv, options, False)

    def program(self, callee: Ref, arguments: list[Value]) -> Value:
        """A function that does what the program of its name does."""
        return self.start(callee, [callee.name.rpartition(".")[2], *arguments])

    def loader(self, callee: Ref, arguments: list[Value]) -> Value:
        self.require(False)
        return Ref("require")

    def indirectly(self, callee: Ref, arguments: list[Value]) -> Value:
        """`f.call(self, a, b)`, `f.apply(self, [a, b])` or `f.bind(self)`."""
        function, given = arguments[0], arguments[2:]
        if not given:
            return function
        return self.call(function, given[0] if isinstance(given[0], list) else given)

    def test(self, callee: Ref, arguments: list[Value]) -> Value:
        return UNKNOWN

    def buffer(self, callee: Ref, arguments: list[Value]) -> Value:
        return FETCHED if either(arguments[1:2]) in ("base64", "base64url", "hex") else gap(*arguments)

    def request(self, callee: Ref, arguments: list[Value]) -> Value:
        options = options_among(arguments)
        url = next((options[key] for key in ("url", "hostname", "host") if key in options), first(arguments))
        is_hidden = callee.name == "fetch" and len(arguments) > 1 and arguments[1] is not options
        has_body = is_hidden or not options.keys().isdisjoint(("body", "data", UNKNOWN))
        return self.actions.perform("request", "POST" if has_body else options.get("method", "GET"), url)

    def client(self, callee: Ref, arguments: list[Value]) -> Value:
        self.require(False)
        return Ref("axios.client", options_among(arguments).get("baseURL", UNKNOWN))

    def client_request(self, callee: Ref, arguments: list[Value]) -> Value:
        url = either([one if "://" in one else callee.subject for one in texts(first(arguments))])
        return self.actions.perform("request", callee.name.rpartition(".")[2], url)

    def connect(self, callee: Ref, arguments: list[Value]) -> Value:
        options = options_among(arguments)
        named = [one for one in arguments[1:] if isinstance(one, str)]
        host = options.get("host", options.get("hostname", named[0] if named else "localhost"))
        return self.actions.perform("send", host)

    def resolve(self, callee: Ref, arguments: list[Value]) -> Value:
        return self.actions.perform("full_path", joined_path(arguments))

    def join(self, callee: Ref, arguments: list[Value]) -> Value:
        items, separator = arguments[0], either(arguments[1:2] or [","])
        return joined(items, separator) if isinstance(items, list) and isinstance(separator, str) else gap(*arguments)

    def push(self, callee: Ref, arguments: list[Value]) -> Value:
        if isinstance(arguments[0], list) and len(arguments[0]) < 256:
            at = len(arguments[0]) if callee.name == ".push" else 0
            arguments[0][at:at] = arguments[1:]
        return UNKNOWN
