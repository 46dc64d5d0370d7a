"""Types, properties and methods. A call on a file is judged as the cmdlet that does the same."""

from __future__ import annotations

from posixpath import basename, dirname

from tool_guard.core.effects import Kind
from tool_guard.core.text import (
    BELOW,
    FETCHED,
    NUMBER,
    UNKNOWN,
    Origin,
    carrying,
    gap_from,
    gap_of,
    is_known,
    origins_in,
    word_set,
)
from tool_guard.windows_shells.powershell.state import Argument
from tool_guard.windows_shells.tree import Node
from tool_guard.windows_shells.values import (
    Array,
    Block,
    Either,
    File,
    Number,
    Process,
    Some,
    Table,
    combinations,
    concatenated,
    each,
    gap,
    in_turn,
    lines,
    text,
    texts,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from tool_guard.windows_shells.powershell.state import PowerShell
    from tool_guard.windows_shells.values import Item, Value

# Making one of these, or calling its static methods, only computes. Making an IO.StreamWriter would create a file.
_PLAIN_TYPES = word_set(
    """string char int int16 int32 int64 uint32 uint64 long byte double float single decimal bool boolean
    switch void array object psobject pscustomobject ordered hashtable datetime datetimeoffset timespan guid version
    regex text.regularexpressions.regex math uri ref text.encoding text.utf8encoding text.stringbuilder bitconverter
    stringcomparison stringsplitoptions io.searchoption io.fileattributes convert io.path net.securityprotocoltype
    collections.arraylist collections.generic.list collections.generic.hashset collections.generic.queue
    environment+specialfolder diagnostics.stopwatch net.webclient"""
)
_PLAIN_ATTRIBUTES = ("cmdletbinding", "parameter", "alias", "outputtype", "allow", "validate")
_PLAIN_METHODS = word_set(
    """tostring trim trimstart trimend tolower toupper tolowerinvariant toupperinvariant substring split
    padleft padright tochararray getstring getbytes getenumerator gettype match matches adddays addhours addminutes
    addseconds addmonths addyears touniversaltime tolocaltime toshortdatestring"""
)
_TESTS = word_set(
    """contains containskey startswith endswith equals indexof lastindexof compareto ismatch isnullorempty
    isnullorwhitespace"""
)
_TRIMS = {"trim": str.strip, "trimstart": str.lstrip, "trimend": str.rstrip}
_SAME_PATH = ("path", "currentusercurrenthost", "currentuserallhosts")  # of `$PWD`, and near enough of `$PROFILE`
_PROPERTIES = word_set(
    "name fullname basename extension directoryname lastwritetime length count path line linenumber value source id"
)
_GIVE_TEXT = word_set("tostring trim trimstart trimend tolower toupper substring replace")
_TEXT = gap_from(Origin.SHAPE, "text", "")  # after a gap that is surely a string, and not some object
_IMPURE = ("gettempfilename", "copy", "clear", "reverse", "sort", "resize", "fill", "compiletoassembly")
# Types, their members, and the command in which a digit stands for that argument. With no type it is a method of any
# object, which is then the first argument. `-Force` is there where an overload overwrites.
_MEMBERS = """
    io.file: delete: Remove-Item -LiteralPath 0
    io.directory: delete: Remove-Item -LiteralPath 0 -Recurse
    microsoft.visualbasic.fileio.filesystem: deletefile deletedirectory: Remove-Item -LiteralPath 0 -Recurse
    io.directory: createdirectory: New-Item -ItemType Directory -Path 0
    io.file: copy: Copy-Item -LiteralPath 0 -Destination 1
    io.file: move replace: Move-Item -LiteralPath 0 -Destination 1 -Force
    io.directory: move: Move-Item -LiteralPath 0 -Destination 1
    io.file io.directory: exists getlastwritetime getattributes: Test-Path -LiteralPath 0
    io.directory: getfiles getdirectories enumeratefiles: Get-ChildItem -LiteralPath 0
    io.file: readalltext readalllines readlines readallbytes openread opentext: Get-Content -LiteralPath 0
    io.streamreader: new: Get-Content -LiteralPath 0
    io.file: writealltext writealllines writeallbytes: Set-Content -LiteralPath 0 -Value 1
    io.file: create createtext open openwrite: Set-Content -LiteralPath 0
    io.streamwriter io.filestream: new: Set-Content -LiteralPath 0
    io.file: appendalltext appendalllines appendtext: Add-Content -LiteralPath 0 -Value 1
    io.compression.zipfile: extracttodirectory: Expand-Archive -LiteralPath 0 -DestinationPath 1 -Force
    io.compression.zipfile: createfromdirectory: Compress-Archive -LiteralPath 0 -DestinationPath 1
    diagnostics.process: start: Start-Process -FilePath 0 -ArgumentList 1
    environment: getenvironmentvariables: printenv
    environment: setenvironmentvariable: setx 0 1
    : delete: Remove-Item -LiteralPath 0 -Recurse
    : moveto: Move-Item -LiteralPath 0 -Destination 1 -Force
    : copyto: Copy-Item -LiteralPath 0 -Destination 1
    : kill: Stop-Process -Name 0
    : downloadstring downloaddata: Invoke-WebRequest -Uri 1
    : downloadfile: Invoke-WebRequest -Uri 1 -OutFile 2
    : uploadstring uploaddata uploadvalues: Invoke-WebRequest -Uri 1 -Body 2
    : uploadfile: Invoke-WebRequest -Uri 1 -InFile 2
"""
_COMMANDS = {
    (owner, name): command
    for owners, names, command in [line.strip().split(": ") for line in _MEMBERS.strip().split("\n")]
    for owner in owners.split(" ")
    for name in names.split()
}
_RUN_CODE = tuple(word_set("invoke begininvoke addscript addcommand newscriptblock expandstring load run exec"))


def is_plain(name: str) -> bool:
    names = name.replace("[", " ").replace("]", " ").replace(",", " ").split()
    return all(each.removeprefix("system.") in _PLAIN_TYPES for each in names)


def cast(shell: PowerShell, name: str, value: Value) -> Value:
    if name in ("pscustomobject", "ordered", "hashtable", "object", "psobject") or name.startswith(_PLAIN_ATTRIBUTES):
        return value
    if name in ("string", "string[]", "array"):
        return concatenated([value]) if name == "string" else value if isinstance(value, Some) else Array(value)
    if name in ("io.fileinfo", "io.directoryinfo"):
        return Some(map(File, each(value)))
    if name in ("void", "bool"):
        return [] if name == "void" else [NUMBER]
    if not is_plain(name):
        shell.note(Kind.UNKNOWN, f"the type [{name}]")
    shell.trace.expose(text(gap(value)), Kind.USE)  # an error message would repeat it
    return gap(value)


def property_of(value: Value, name: str) -> Value:
    if name in ("count", "length") and not any(isinstance(item, Table) for item in value):
        return [Number(NUMBER)]
    found = in_turn([_property(item, name) for item in value])
    if isinstance(value, Some):
        return Either(found) if isinstance(value, Either) and type(found) is list else Some(found)
    return found


def _property(item: Item, name: str) -> Value:
    if isinstance(item, Table) and name in item.entries and UNKNOWN not in item.entries:
        return item.entries[name]
    if isinstance(item, Process) and name in ("id", "name", "processname"):
        return [item]
    if isinstance(item, File):
        if name in ("fullname", "path", "providerpath", "pspath"):
            return [File(item) if BELOW in item else str(item)]
        if name in ("directory", "parent", "directoryname"):
            return [File(dirname(item) + f"/{BELOW}*" * (BELOW in item))]
        if is_known(item) and name in ("name", "basename", "extension"):
            stem, dot, ending = basename(item).rpartition(".")
            return [{"name": stem + dot + ending, "basename": stem or ending, "extension": dot and dot + ending}[name]]
    elif isinstance(item, str) and name in _SAME_PATH and item[:1] == "/":
        return [item]
    elif isinstance(item, str) and name in ("name", "key", "keys") and _is_listing(item):
        return [UNKNOWN]
    return gap([item])


def _is_listing(item: str) -> bool:
    """Of the environment, and not yet made into something else."""
    kinds = dict(origins_in(item))
    return (Origin.LINE in kinds or Origin.POSSIBLE in kinds) and Origin.SECRET not in kinds


def call_static(shell: PowerShell, owner: str, name: str, arguments: Sequence[Value]) -> Value:
    first = text(arguments[0]) if arguments else ""
    match owner, name:
        case "environment", "getenvironmentvariable":
            return shell.read(f"env:{first}") if is_known(first) else lines(shell.start(["printenv"]))
        case "environment", "getfolderpath":
            return [shell.trace.world.home if first.lower() == "userprofile" else UNKNOWN]
        case "io.path", "gettemppath":
            return concatenated([shell.read("env:TEMP"), ["/"]])
        case "io.path", "combine":
            return _combined(arguments)
        case "io.fileinfo" | "io.directoryinfo", "new":
            return cast(shell, owner, [first])
        case "convert", "frombase64string":
            return [gap_of(FETCHED, first)]
        case "scriptblock" | "management.automation.scriptblock", "create":
            return [shell.block(Node("code", first))]
        case "console", "writeline" | "write":
            shell.shown += gap(*arguments)
            return []
    if owner and (owner, name) in _COMMANDS:
        return _as_command(shell, _COMMANDS[owner, name], arguments)
    if not is_plain(owner) or name in _IMPURE or not is_known(name):
        _not_described(shell, f"[{owner}]::", name, arguments)
    return [NUMBER] if name in _TESTS else gap(*arguments)


def _combined(arguments: Sequence[Value]) -> Value:
    """A part that is absolute drops those before it."""
    words = [word for part in arguments for word in ([text(part)] if isinstance(part, Some) else each(part)) if word]
    starts = [at for at, word in enumerate(words) if word[:1] in "/\\" or word[1:2] == ":" or not is_known(word[:1])]
    return [carrying("/".join(words[max(starts, default=0) :]), *words)]


def call_method(shell: PowerShell, value: Value, name: str, arguments: Sequence[Value]) -> Value:
    blocks = [item for item in (arguments[0] if arguments else ()) if isinstance(item, Block)]
    if name in ("foreach", "where") and blocks:
        output = shell.over(value, blocks)
        return Some(output if name == "foreach" else value)
    if name == "foreach" and arguments:
        return call_member(shell, value, text(arguments[0]).lower(), arguments[1:])
    if name == "invoke" and value and all(isinstance(item, Block) for item in value):
        given = [Argument(argument) for argument in arguments]
        return Some(in_turn([shell.call(item, given) for item in value if isinstance(item, Block)]))
    if name in _TESTS:
        return [NUMBER]
    if ("", name) in _COMMANDS:
        return _as_command(shell, _COMMANDS["", name], [value, *arguments])
    is_text = all(map(_is_text, value))
    if name == "tostring" and not arguments and all(isinstance(item, File) for item in value):
        return property_of(value, "fullname")
    words = [text(each) for each in (value, *arguments)]
    if type(value) is list and len(value) == 1 and is_text and all(map(is_known, words)):
        if name == "replace" and len(words) == 3 and words[1]:
            shell.trace.budget.spend(len(words[0]) * len(words[2]) // 64)
            return [words[0].replace(words[1], words[2])]
        if name in _TRIMS and len(words) < 3:
            return [_TRIMS[name](words[0], "".join(words[1:]) or None)]
    # A file has a `Replace` too, which overwrites another. It takes no empty name for its backup.
    if name not in _PLAIN_METHODS and not (name == "replace" and (is_text or list(arguments[1:]) == [[""]])):
        _not_described(shell, "the method ", name, [value, *arguments])
        spoil(value, gap(*arguments))
    return [text(gap(value, *arguments)) + _TEXT * (name in _GIVE_TEXT)]


def _is_text(item: Item) -> bool:
    if type(item) is not str:
        return False
    return is_known(item) or _TEXT in item or any(origin is Origin.CONTENT for origin, _ in origins_in(item))


def call_member(shell: PowerShell, value: Value, name: str, arguments: Sequence[Value]) -> Value:
    """A property or a method, whichever the objects have, as for `ForEach-Object Name`."""
    if name in _PROPERTIES:
        return shell.note(Kind.UNKNOWN, f"a change to {name}") if arguments else Some(property_of(value, name))
    return call_method(shell, value, name if name != "foreach" else UNKNOWN, arguments)


def spoil(value: Value, added: Value) -> None:
    """The object was changed in place, for every variable that holds it."""
    for item in value:
        if isinstance(item, Table):
            item.put(UNKNOWN, added)
    if not any(isinstance(item, Table | File) for item in value):
        value[:] = [*value[:64], *gap(value, added)]


def _not_described(shell: PowerShell, owner: str, name: str, values: Sequence[Value]) -> None:
    handed = text(gap(*values))
    shell.trace.expose(handed, Kind.USE)
    if name.startswith(_RUN_CODE) or not is_known(name):
        shell.note_code(handed, f"{owner}{name}, whose code cannot be worked out")
    else:
        shell.note(Kind.UNKNOWN, owner + name)


def _as_command(shell: PowerShell, command: str, arguments: Sequence[Value]) -> Value:
    """.NET starts from the folder of the process, which Set-Location leaves alone."""
    words, _, content = command.partition(" -Value ")
    given = [*arguments, [], [], []]
    stdin = text(given[int(content)], "\n") if content else None
    shell.note_stored(given[int(content)] if content else [])
    folders = list(dict.fromkeys([shell.command.cwd, *shell.folders]))
    outputs = []
    for first in dict.fromkeys(each(given[0]) if isinstance(given[0], Some) else [*each(given[0]), text(given[0])]):
        filled = {"0": [first], "1": texts(given[1]), "2": texts(given[2])}
        for argv in combinations([filled.get(word, [word]) for word in words.split()]):
            outputs.append(shell.start(argv, stdin, folders))
    return [] if content else lines(outputs[0]) if len(outputs) == 1 else [gap_of(*outputs)]
