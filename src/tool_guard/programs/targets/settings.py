"""What one command would find in its options, its variables and its files of settings."""

from __future__ import annotations

from tool_guard.core.disk import absolute, folders_above
from tool_guard.core.targets import UNREADABLE
from tool_guard.core.text import NAME_LETTERS, UNKNOWN, Origin, is_known, origins_in, without_origins
from tool_guard.core.trace import LOADED
from tool_guard.secrets.files import is_env_file

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Mapping, Sequence
    from typing import TypeVar

    from tool_guard.core.effects import Part
    from tool_guard.core.trace import Command, Trace
    from tool_guard.programs.options import Invocation

    Parsed = TypeVar("Parsed")

MAX_SETTINGS = 1024 * 1024
_DOTENV = (".env", ".env.local", "prisma/.env")
_MOST_VALUES = 16


class Found:
    """A value, and where it came from."""

    __slots__ = ("is_own", "source", "text")

    def __init__(self, text: str, source: str, is_own: bool = False) -> None:
        self.text = text
        self.source = source
        self.is_own = is_own


class Settings:
    """As they are at this point of the call. Where that is in doubt, each look-up gives every possible value."""

    def __init__(self, command: Command, cwd: str, trace: Trace, invocation: Invocation | None = None) -> None:
        self.argv = command.argv
        self.env = command.env
        self.cwd = without_origins(cwd)
        self.world = trace.world
        self.invocation = invocation
        self.values = dict(invocation.values) if invocation else {}
        self._trace, self._after, self._part = trace, trace.after, trace.part
        self._choices = None if trace.repeating else trace.choices  # in a loop, what comes later also came before
        self._follows_changes = bool(trace.world.changes)
        self._folders: list[str] = []
        self._nearest: dict[str, str] = {}

    def option(self, spellings: str) -> list[Found]:
        """The last value of an option such as `-n/--namespace`, whether or not the description lists it."""
        names = spellings.split("/")
        given = [value for spelling, value in (self.invocation.given if self.invocation else ()) if spelling in names]
        if not given:
            return []
        following = [word for before, word in zip(self.argv, self.argv[1:], strict=False) if before in names]
        return self.filled(given[-1] or "".join(following[-1:]) or UNKNOWN, names[-1])

    def filled(self, text: str, source: str) -> list[Found]:
        """The text with the values of the variables that its gaps stand for."""
        first, *gaps = text.split(UNKNOWN)
        found, was_variable = [Found(first, source)], False
        for piece in gaps:
            origins = dict(origins_in(piece))
            name, _, file = origins.get(Origin.VARIABLE, "").partition("=")
            if name:
                values = self.in_file(file, name) if file else self._inherited(name)
                # The agent's shell may have loaded `.env` as it started.
                values = values or [Found(UNKNOWN, ""), *self.in_file(".env", name)]
                values = [Found(each.text, f"${name}") for each in values]
            else:  # the shell notes in a further gap that a variable is secret
                values = [Found("" if was_variable and Origin.SECRET in origins else UNKNOWN, "")]
            rest = without_origins(piece)
            was_variable = bool(name) and not rest
            found = [Found(a.text + b.text + rest, b.source or a.source) for a in found for b in values]
            if len(found) > _MOST_VALUES or len(gaps) > _MOST_VALUES:
                return [Found(UNKNOWN, source)]
        return found

    def _inherited(self, name: str) -> list[Found]:
        value = self.world.environ.get(name)
        return [Found(value, f"${name}")] if value else []

    def variable(self, name: str, with_dotenv: bool = False) -> list[Found]:
        if name in self.env:
            return self.filled(self.env[name], f"${name}") if self.env[name] else []
        # Some loaders override the environment, and some yield to it.
        loaded = [each for path in self.env.get(LOADED, "").split("\n") if path for each in self.in_file(path, name)]
        found = loaded + self._inherited(name)
        if not with_dotenv:
            return found
        return found + [
            each for path in (*self._env_files(), *(() if found else _DOTENV)) for each in self.in_file(path, name)
        ]

    def _env_files(self) -> list[str]:
        """Those that the command, one that started it or a variable names. Each tool has its own way to load one."""
        words = [*self.env.values()]
        part: Part | None = self._part
        while part is not None:
            words, part = [*words, *part.argv], part.parent
        paths = {word.rpartition("=")[2]: None for word in words if ".env" in word and word.split() == [word]}
        return [path for path in paths if is_known(path) and is_env_file(path)]

    def among(self, names: frozenset[str]) -> frozenset[str]:
        """Those of the variables that may have a value, from anywhere."""
        files = filter(None, (*self.env.get(LOADED, "").split("\n"), *self._env_files(), *_DOTENV))
        tables = [
            self.env,
            self.world.environ,
            *[each for name in files for each in self.read(self.nearest(name), _table)],
        ]
        return names if any(UNKNOWN in table for table in tables) else names & frozenset().union(*tables)

    def chosen(self, key: str) -> tuple[list[Found], bool]:
        """What earlier commands of the call set it to, and whether the last of them surely did."""
        found: list[Found] = []
        for its_key, value, folder, part in reversed(self._trace.choices if self._choices is None else self._choices):
            if its_key == key:
                found += self.filled(value, "an earlier command")
                if self._after.get(part) and folder == self.cwd:
                    return found, True
                if len(found) > _MOST_VALUES:
                    return [*found, Found(UNKNOWN, "")], True
        return found, False

    def in_file(self, name: str, key: str, only_first: bool = False) -> list[Found]:
        """The values of a key in the nearest file of that name. With no key, its first line."""
        values = []
        for table in self.read(self.nearest(name), _table):
            its = list(dict.fromkeys(table.get(key) or table.get(UNKNOWN, [])))[: 1 if only_first else None]
            values += [_expanded(value, table, self.world.environ) for value in its[:_MOST_VALUES]]
            values += [UNREADABLE] if its[_MOST_VALUES:] else []
        return [Found(value, name.rpartition("/")[2] if name[0] == "/" else name) for value in values]

    def folders(self) -> Sequence[str]:
        """From the working folder up to the top of its work tree."""
        if self._folders or self.cwd[:1] != "/" or not is_known(self.cwd):
            return self._folders
        start = self.world.resolve(self.cwd)
        for folder in folders_above(start):
            if not folder or (folder == self.world.home and folder != start):
                break
            self._folders.append(folder)
            if self.world.disk.exists(f"{folder}/.git"):
                break
        return self._folders

    def nearest(self, name: str) -> str:
        if name[0] in "/~":
            return self.world.home + name[1:] if name[0] == "~" else name
        if name not in self._nearest:
            paths = (f"{folder}/{name}" for folder in self.folders())
            self._nearest[name] = next(filter(self.world.exists, paths), absolute(name, self.cwd))
        return self._nearest[name]

    def is_changed(self, path: str) -> bool:
        return self._follows_changes and self.world.written(path, "/") is not None

    def read(self, path: str, parse: Callable[[str], Parsed]) -> list[Parsed]:
        key = (path, parse, self.world, self.is_changed(path) and self.world.changes, is_known(self.cwd))
        if key not in self._trace.parsed:
            self._trace.parsed[key] = [parse(text) for text in self._texts(path)]
        found: list[Parsed] = self._trace.parsed[key]
        return found

    def _texts(self, path: str) -> Sequence[str]:
        """What the file held, and what this call has put in it. Each is wholly known, or a single gap."""
        world = self.world
        if not is_known(path):
            return [UNKNOWN] if is_known(self.cwd) else []
        found = [world.text(world.written(path, "/") or "")] if self.is_changed(path) else []
        found = [text if is_known(text) else UNKNOWN for text in found]
        if not world.disk.exists(path):
            return found
        text = world.disk.text(path, MAX_SETTINGS)
        if text is not None and "\0" not in text and is_known(text):
            return [*found, text.removeprefix("\ufeff")]
        return found if world.disk.is_folder(path) else [*found, UNREADABLE]


def pairs(text: str) -> Iterator[tuple[str, str]]:
    """The keys and values of dotenv, INI, TOML, YAML or JSON, whatever they are nested in. `-` starts a list item.

    This is what a program may obey. `secrets.settings` reads what a file may give away, so it takes comments too, and
    lets an open quote swallow the lines after it.
    """
    is_json = text.lstrip()[:1] == "{"
    for line in (text.replace("{", "\n-\n").replace(",", "\n").replace("}", "\n") if is_json else text).splitlines():
        line = line.strip()
        if line[:2] in ("-", "- "):
            yield "-", ""
        key, value = min(line.partition("=")[::2], line.partition(":")[::2], key=lambda pair: len(pair[0]))
        if line[:1] not in "#;/" and key.strip():
            yield key.split()[-1].strip("\"'"), _unquoted(value.strip())


def _table(text: str) -> dict[str, list[str]]:
    """Of a text that is not known, the gap stands for any key's value."""
    table: dict[str, list[str]] = {}
    for key, value in [("", text.strip().partition("\n")[0]), *pairs(text)] if is_known(text) else [(UNKNOWN, text)]:
        table.setdefault(key, []).extend(filter(None, [value]))
    return table


def _unquoted(value: str) -> str:
    if value[:1] in ("'", '"', "`"):
        inner, closed, _ = value[1:].partition(value[0])
        return inner if closed else inner + UNKNOWN
    return value.partition(" #")[0].strip()


def _expanded(value: str, table: dict[str, list[str]], environ: Mapping[str, str]) -> str:
    """`$HOST`, `${HOST}` and `${HOST:-other}` are the file's own, or else the environment's. That may name another."""
    done, rest = "", value
    for _ in range(_MOST_VALUES):
        before, sign, rest = rest.partition("$")
        done += before
        if not sign:
            return done
        if rest.startswith("{"):
            reference, _, rest = rest[1:].partition("}")
        else:
            reference = _leading_name(rest)
            rest = rest[len(reference) :]
        name = _leading_name(reference)
        operation = reference[len(name) :].removeprefix(":")
        meant = (table.get(name) or [environ.get(name, "")])[-1] if name and operation[:1] in "-?" else ""
        if meant:
            rest = meant + rest
        else:  # the name may tell, and so may what stands in for the value
            done += UNKNOWN + name + (operation and UNKNOWN)
            rest = operation[1:] + rest
    return done + rest.replace("$", UNKNOWN)


def _leading_name(text: str) -> str:
    return text[: len(text) - len(text.lstrip(NAME_LETTERS))]
