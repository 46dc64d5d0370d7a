"""Calls of libraries and methods: the entries of the table that need more than their arguments in order."""

from __future__ import annotations

from tool_guard.core.effects import Kind, Mark
from tool_guard.core.text import BELOW, UNKNOWN, is_known, word_set
from tool_guard.languages.cloud import note_cloud_call
from tool_guard.languages.environment import handed_to
from tool_guard.languages.python import names
from tool_guard.languages.python.tables import ALL_ROWS, CALLS, GIT_LIBRARIES, MUTATING, PURE_MODULES
from tool_guard.languages.values import (
    ENTRY,
    MAX_CHOICES,
    Ref,
    bounded,
    either,
    element,
    first,
    gap,
    is_reply,
    item,
    joined,
    joined_path,
    put,
    shuffle,
    texts,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tool_guard.languages.python.expressions import Expressions
    from tool_guard.languages.values import Value

_TEXT_METHODS = ("strip", "lstrip", "rstrip", "lower", "upper", "replace", "split", "removeprefix", "removesuffix")
_TESTS = ("len", "bool", "isinstance", "hasattr", "dir")  # their results tell next to nothing of a secret
_REORDERING = ("insert", "pop", "remove", "reverse", "sort", "clear")
_ON_ANY_OBJECT = ("@query", "@wipe", "@upload", "@export", "@redis", "write_tree", "save", "delete")
_SAME_ROWS = (".all", ".using", ".order_by", ".iterator")
_EVERY_ROW = "model.every_row()"
# What these record is all that they do.
_EXACT = word_set("os glob pathlib sys shlex base64 file textwrap binascii zlib bytes shutil")


def call_library(walk: Expressions, callee: Ref, arguments: list[Value], keywords: dict[str, Value]) -> Value:
    name, actions = callee.name, walk.actions
    if name.startswith("pathlib.Path.") and name not in CALLS:  # `Path.unlink(p)`
        method = Ref(name.removeprefix("pathlib.Path"), first(arguments))
        return call_method(walk, method, arguments[1:], keywords)
    actions.hand_over(name, [*arguments, *keywords.values()] if name == "print" else arguments)
    meaning = CALLS.get(name)
    if meaning:
        actions.require("." not in name[1:] or name.partition(".")[0] in _EXACT)
        return LibraryCall(walk, callee, arguments, keywords).perform(meaning)
    if names.is_pure(name):
        return UNKNOWN if name in _TESTS else gap(callee, *arguments, *keywords.values())
    actions.proved = False
    note_cloud_call(name, arguments, keywords, actions)
    owner, _, last = name.rpartition(".")
    last = "." + last
    if name.startswith(GIT_LIBRARIES) or owner.endswith("repo.git"):
        from tool_guard.languages.git import call_git_python

        call_git_python(callee, arguments, keywords, actions)
        return Ref(name + "()", callee.subject)
    if owner.endswith(ALL_ROWS) or (last == ".all" and owner.rpartition(".")[2].istitle() and not arguments):
        if last in _SAME_ROWS or (last == ".filter" and not (arguments or keywords)):
            return Ref(_EVERY_ROW)
        model = owner.rpartition(".")[0].rpartition(".")[2]
        if last == ".update" and ("()" in owner[-2:] + model or model[:1].isupper()):  # and not a dict
            return LibraryCall(walk, Ref(last, callee), arguments, keywords).perform("@wipe")
    if "." in name and CALLS.get(last, "").startswith(_ON_ANY_OBJECT):
        return LibraryCall(walk, Ref(last, callee), [callee.subject, *arguments], keywords).perform(CALLS[last])
    callee = actions.environment.with_setting(callee, arguments)
    if name.partition(".")[0] in PURE_MODULES:
        return gap(callee, *arguments)
    is_fresh = callee.subject == UNKNOWN or is_reply(callee)
    return Ref(name + "()", handed_to(name, arguments) if is_fresh else callee.subject)


def call_method(walk: Expressions, method: Ref, arguments: list[Value], keywords: dict[str, Value]) -> Value:
    owner, name = method.subject, method.name[1:]
    if isinstance(owner, list | dict):
        if name in MUTATING:
            walk.note_mutation(owner, *arguments)
        return _on_collection(owner, name, arguments)
    if name == "format":
        return either([names.filled(one, "{", arguments, keywords) for one in texts(owner)])
    if name == "join" and isinstance(owner, str) and arguments and isinstance(arguments[0], list):
        return joined(arguments[0], owner) if len(arguments[0]) <= 8 * MAX_CHOICES else gap(*arguments)
    is_text_method = name in _TEXT_METHODS and (name != "replace" or (len(arguments) > 1 and UNKNOWN not in keywords))
    if is_text_method:
        return gap(owner, *arguments, *keywords.values()) if keywords else _on_text(owner, name, arguments)
    note_cloud_call(method.name, arguments, keywords, walk.actions)
    if name == "all" and type(owner) is Ref and owner.name == ".objects":
        return Ref(_EVERY_ROW)
    if name == "query" and type(first(arguments)) is Ref:  # a session that cannot be worked out, and a model
        return Ref("session.query()", gap(owner))
    if method.name in CALLS:
        return LibraryCall(walk, method, [owner, *arguments], keywords).perform(CALLS[method.name])
    return gap(owner, *arguments)


def _on_text(owner: Value, name: str, arguments: list[Value]) -> Value:
    if all(isinstance(one, str) and is_known(one) and len(one) < 1024 for one in [owner, *arguments]):
        try:
            result = getattr(owner, name)(*arguments)
        except (TypeError, ValueError):
            return UNKNOWN
        return bounded(result) if isinstance(result, str) else result
    return gap(owner, *arguments)


def _on_collection(owner: list[Value] | dict[str, Value], name: str, arguments: list[Value]) -> Value:
    given = arguments[0] if arguments else None
    if isinstance(owner, list):
        if name in ("append", "add", "extend", "update"):
            names.extend(owner, given if name in ("extend", "update") else [given])
        elif name in _REORDERING:
            shuffle(owner, *arguments[1:])
        return list(owner) if name == "copy" else either([item(owner, None), UNKNOWN])
    if name in ("update", "setdefault"):
        put(owner, UNKNOWN, either([item(arguments[-1], None) if arguments else None, UNKNOWN]))
    keys = element(owner)
    views = {"keys": [keys], "values": [item(owner, None)], "items": [[keys, item(owner, None)]], "copy": owner}
    return views[name] if name in views else either([item(owner, given), *arguments[1:]])


class LibraryCall:
    """One call of a function in the table. For a method, the first argument is its object."""

    __slots__ = ("actions", "arguments", "keywords", "name", "subject", "walk")

    def __init__(self, walk: Expressions, callee: Ref, arguments: list[Value], keywords: dict[str, Value]) -> None:
        self.walk = walk
        self.actions = walk.actions
        self.name = callee.name
        self.subject = callee.subject
        self.arguments = arguments
        self.keywords = keywords

    def perform(self, meaning: str) -> Value:
        verb, *parameters = meaning.split()
        if verb.startswith("@"):
            handler = getattr(self, verb[1:], None)
            if handler:
                return handler()
            from tool_guard.languages.python import outside

            return getattr(outside, verb[1:])(self)
        values = []
        for index, parameter in enumerate(parameters):
            keyword, _, default = parameter.partition("=")
            if keyword != "_":
                values.append(self.get(index, keyword, default or UNKNOWN))
        if verb == "open" and (type(values[0]) is int or self.keywords.get("opener")):
            self.actions.proved = False
            return UNKNOWN
        if verb == "read" and self.name.startswith("pandas") and "://" in texts(values[0] or UNKNOWN)[0]:
            verb = "fetch"
        if any(keyword.endswith("dir_fd") for keyword in self.keywords):
            values = [joined([UNKNOWN, value], "/") for value in values]
        return self.actions.perform(verb, *values, function=self.name)

    def get(self, index: int, keyword: str, default: Value = UNKNOWN) -> Value:
        """An argument. Where `*` or `**` was used, one that seems absent may be anything."""
        if index < len(self.arguments):
            return self.arguments[index]
        return self.keywords.get(keyword, UNKNOWN if UNKNOWN in self.keywords else default)

    def path(self) -> Value:
        return (joined_path if self.name == "os.path.join" else names.pathlib_path)(self.arguments or ["."])

    def same(self) -> Value:
        return self.get(0, "source") if len(self.arguments) < 2 or self.name == "compile" else gap(*self.arguments)

    def collection(self) -> Value:
        return names.extend([], self.get(0, "", []))

    def reordered(self) -> Value:
        return [self.walk.each(self.arguments[0])] if self.arguments else []

    def counted(self) -> Value:
        return [[UNKNOWN, self.walk.each(self.get(0, "iterable"))]]

    def zipped(self) -> Value:
        return [[self.walk.each(one) for one in self.arguments]]

    def next_item(self) -> Value:
        return either([self.walk.each(self.get(0, "")), *self.arguments[1:]])

    def kind(self) -> Value:
        """A class can be called, and that of an open file opens another."""
        return Ref("type()")

    def printed(self) -> Value:
        file = self.keywords.get("file")
        if type(file) is Ref and file.name == "file":
            self.actions.perform("note_text", file.subject, joined([*self.arguments, "\n"], " "))
        return UNKNOWN

    def letter(self) -> Value:
        code = self.get(0, "")
        return chr(code) if type(code) is int and 0 <= code < 128 else UNKNOWN

    def place(self) -> Value:
        if self.name.endswith("cwd"):
            return self.actions.place["cwd"]
        return self.actions.variable("HOME" if self.name.endswith("home") else "TMPDIR")

    def variable(self) -> Value:
        return either([names.variable(self.get(0, "key"), self.actions), self.get(1, "default", None)])

    def sibling(self) -> Value:
        paths = []
        for path in texts(self.arguments[0]):
            folder, slash, name = path.rpartition("/")
            stem = (name.rpartition(".")[0] or name) if self.name == ".with_suffix" else BELOW * (BELOW in name)
            paths.append(folder + slash + stem if is_known(name) or BELOW in name else UNKNOWN)
        return joined([either(paths), self.get(1, "name")])

    def chdir(self) -> Value:
        self.actions.proved = False  # an import would now find the modules of that folder
        is_method, script = self.name == ".chdir", self.actions.script
        if is_method and not (script and script.is_test):  # only pytest's `monkeypatch.chdir` moves this process
            return UNKNOWN
        place, folder = self.actions.place, self.actions.perform("real_path", self.get(is_method, "path"))
        self.walk.assign(place, "cwd", either([folder, place["cwd"]]) if self.name == "contextlib.chdir" else folder)
        return UNKNOWN

    def search_folder(self) -> Value:
        self.actions.proved = False
        folders = texts(self.actions.perform("real_path", either(self.arguments[-1:])))
        self.walk.modules.add_folders(filter(is_known, folders))
        return UNKNOWN

    def children(self) -> Value:
        folder = self.get(0, "path", ".")
        self.actions.perform("listing", folder)
        return [joined_path([folder, ENTRY])]

    def walk_tree(self) -> Value:
        top = self.get(0, "top")
        for path in texts(top):
            self.actions.touch(Kind.STAT, path, (Mark.SEARCH, Mark.RECURSIVE))
        return [[joined_path([top, BELOW]), [BELOW], [BELOW]]]

    def glob(self) -> Value:
        if self.name.startswith("."):
            pattern = joined_path([self.arguments[0], "**" * (self.name == ".rglob"), self.get(1, "pattern")])
        else:
            pattern = UNKNOWN if "root_dir" in self.keywords else self.get(0, "pathname")
        return self.actions.perform("matches", pattern)

    def content(self) -> Value:
        return self.actions.perform("read", self.subject)

    def written(self) -> Value:
        return self.actions.perform("note_text", self.subject, self.get(0, ""))

    def rename(self) -> Value:
        """`replace` and `rename` are also methods of dates and tables, where they take other arguments."""
        target = self.get(1, "target", None)
        if target is None or isinstance(target, dict):
            return gap(*self.arguments)
        return self.actions.perform("move", self.arguments[0], target)
