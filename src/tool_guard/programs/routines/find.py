"""find's expression and fd's search: which files they pick, and what they do with them."""

from __future__ import annotations

from tool_guard.core.disk import absolute
from tool_guard.core.effects import Kind, Mark
from tool_guard.core.text import BELOW, FETCHED, UNKNOWN, Several, Split, is_known, word_set
from tool_guard.core.trace import Command

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from tool_guard.programs.description import Rule
    from tool_guard.programs.run import Action, Run

_BEFORE_PATHS = ("-H", "-L", "-P", "-E", "-X", "-d", "-s", "-x", "-O1", "-O2", "-O3", "--")
_NO_VALUE = word_set("""
    -a -and -prune -quit -true -false -empty -readable -writable -executable -nouser -nogroup -depth -d -xdev -mount
    -follow -noleaf -daystart -ignore_readdir_race -noignore_readdir_race -warn -nowarn -help --help -version --version
    -acl -xattr -sparse -ls
""")
_ONE_VALUE = word_set("""
    -type -xtype -path -ipath -wholename -iwholename -regex -iregex -regextype -lname -ilname -maxdepth -mindepth
    -size -perm -user -group -uid -gid -links -inum -samefile -fstype -mtime -atime -ctime -mmin -amin -cmin -Btime
    -Bmin -newer -anewer -cnewer -mnewer -Bnewer -used -context -flags -xattrname -printf
""")
_WRITERS = {"-fprint": 0, "-fprint0": 0, "-fls": 0, "-fprintf": 1}
_STARTERS = ("-exec", "-execdir", "-ok", "-okdir")
_ALL_PATHS = Several("{}")
_MOST_PICKS = 16
_MOST_WALKED = 20_000
_ANY_NAME = ["*"]


class _Selection:
    """The names that a file must have to reach an action. Any doubt widens it to every name."""

    def __init__(self) -> None:
        self.negated = False  # whether `!` stands before the test being read
        self._finished: list[str] = []  # the names of the earlier alternatives in this parenthesis
        self._current = _ANY_NAME
        self._outer: list[tuple[bool, list[str], list[str]]] = []

    def require(self, names: list[str]) -> None:
        if self._current == _ANY_NAME and not self.negated:
            self._current = names

    def alternative(self) -> None:
        self._finished += self._current
        self._current = _ANY_NAME

    def open(self) -> None:
        self._outer.append((self.negated, self._finished, self._current))
        self._finished, self._current = [], _ANY_NAME

    def close(self) -> None:
        if self._outer:
            names = self.names(whole=True)
            self.negated, self._finished, self._current = self._outer.pop()
            self.require(names)

    def names(self, whole: bool = False) -> list[str]:
        names = self._finished[:_MOST_PICKS] + self._current if whole else self._current
        return _ANY_NAME if "*" in names or len(names) > _MOST_PICKS else names


def _find(run: Run, rule: Rule) -> None:
    words = run.terms(rule)[::-1]
    while words and words[-1] in _BEFORE_PATHS:
        words.pop()
    folders = []
    while words and words[-1][:1] != "-" and words[-1] not in ("(", "!"):
        folders.append(words.pop())
    folders = [folder for folder in folders or ["."] if folder]
    for folder in folders:
        run.trace.touch(Kind.STAT, folder, run.cwd, (Mark.RECURSIVE, Mark.SEARCH))
    if any(isinstance(word, Split) for word in run.command.argv) or any(
        folder[0] in (UNKNOWN, FETCHED) for folder in folders
    ):
        run.trace.add(Kind.UNKNOWN, "find with an argument that could be any action")
    follows = folders and ("-L" in run.command.argv or "-follow" in words)
    _read_expression(run, _with_linked(run, folders) if follows else folders, words, rule.safer)


def _with_linked(run: Run, folders: list[str]) -> list[str]:
    """The folders, and those that the links in them lead to. A gap stands for any that were not looked for."""
    world = run.trace.world
    walker = world.walker.limited(_MOST_WALKED)
    tops = filter(is_known, [world.resolve(absolute(folder, run.cwd)) for folder in folders])
    entered = [folder[:-1] for top in tops for folder, _ in walker.folders(top, follow=True)]
    linked = list(filter(world.disk.link_target, entered))
    is_whole = len(linked) <= _MOST_PICKS and not (walker.unfinished or world.earlier_links)
    return [*folders, *linked] if is_whole else [*folders, f"{folders[0]}/{UNKNOWN}"]


def _read_expression(run: Run, folders: list[str], words: list[str], safer: str) -> None:
    trace, selection, previous = run.trace, _Selection(), ""
    printed: list[str] = []
    prints_other = is_empty = False
    has_one_way = not {"-o", "-or", ",", "(", "!", "-not"}.intersection(words)
    while words:
        word = words.pop()
        if word in ("!", "-not"):
            selection.negated = not selection.negated
            continue
        if word in ("-o", "-or", ","):
            selection.alternative()
        elif word == "(":
            selection.open()
        elif word == ")":
            selection.close()
        elif word in ("-name", "-iname") and words:
            name = words.pop()
            selection.require([name] if is_known(name) and set(name).isdisjoint("/\\") and name else _ANY_NAME)
        elif word == "-delete":
            for path in _picked(folders, selection.names()):
                trace.touch(Kind.DELETE, path, run.cwd, (Mark.FRESH,) if is_empty else (), None, safer)
        elif word in _STARTERS:
            output = _start(run, word, _command(words), _picked(folders, selection.names()))
            prints_other = True
            run.fetched |= FETCHED in output
        elif word in _WRITERS and words:
            trace.touch(Kind.WRITE, words.pop(), run.cwd)
            del words[len(words) - _WRITERS[word] :]
        elif word in ("-print", "-print0"):
            printed += _picked(folders, selection.names())
        else:
            # `-delete` leaves a folder that holds something.
            is_empty |= has_one_way and (word == "-empty" or (word == "-type" and words[-1:] == ["d"]))
            prints_other |= word in ("-printf", "-ls")
            if word in _ONE_VALUE or (word[:6] == "-newer" and len(word) == 8):
                del words[-1:]
            elif word not in _NO_VALUE and not (previous == "-depth" and word.isdigit()):
                trace.add(Kind.UNKNOWN, f"find {word[:60]}")
        previous, selection.negated = word, False
    if not prints_other:
        run.output = "".join([f"{path}\n" for path in printed or _picked(folders, selection.names(whole=True))])


def _picked(folders: Sequence[str], names: Sequence[str]) -> list[str]:
    return [
        folder if BELOW in folder else f"{folder.rstrip('/')}/{BELOW}{name}" for folder in folders for name in names
    ]


def _command(words: list[str]) -> list[str]:
    argv: list[str] = []
    while words:
        word = words.pop()
        if word == "+" and argv[-1:] == ["{}"]:
            return [*argv[:-1], _ALL_PATHS]
        if word == ";":
            break
        argv.append(word)
    return argv


def _start(run: Run, action: str, argv: list[str], paths: list[str]) -> str:
    output = ""
    for path in paths if argv else ():
        cwd = run.cwd
        if action.endswith("dir"):
            path = absolute(path, cwd)
            cwd = path.partition(BELOW)[0] + UNKNOWN
        words = [Several(path) if word is _ALL_PATHS else word.replace("{}", path) for word in argv]
        output += run.trace.run(Command(words, cwd, run.command.env))
    return output


def _fd(run: Run, rule: Rule) -> None:
    """`fd folders command`, with the options `extension`, `hidden`, `follow` and `glob` and the operand `pattern`."""
    values = run.values
    folders = run.terms(rule, 0, 1)
    names = [f"*.{extension.lstrip('.')}" for extension in values.get("extension", ())]
    pattern = "".join(values.get("pattern", ()))
    is_full_path = ("-p", None) in run.invocation.given
    if not names and pattern and set(pattern).isdisjoint("/{\\") and not is_full_path:
        names = [pattern] if "glob" in values else [f"*{pattern}*"] if pattern.isalnum() else []
    tops = _with_linked(run, folders) if "follow" in values else folders
    paths = _picked(tops, names or ["*" if "hidden" in values else "[!.]*"])
    for folder in folders:
        run.trace.touch(Kind.STAT, folder, run.cwd, (Mark.RECURSIVE, Mark.SEARCH))
    words = run.terms(rule, 1)[::-1]
    if not words:
        run.output = "".join([f"{path}\n" for path in paths])
        return
    argv = _command(words)
    if words:
        run.trace.add(Kind.UNKNOWN, "fd with more arguments after its command")
    for placeholder in ("{/}", "{//}", "{.}", "{/.}"):
        argv = [word.replace(placeholder, UNKNOWN) for word in argv]
    has_place = any("{}" in word or UNKNOWN in word for word in argv)
    argv = argv if has_place else [*argv, "{}"]
    _start(run, "-exec", [_ALL_PATHS if word == "{}" and "batch" in values else word for word in argv], paths)


ACTIONS: Mapping[str, Action] = {"find": _find, "fd": _fd}
