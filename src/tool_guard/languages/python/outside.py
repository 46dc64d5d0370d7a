"""The rarer calls of the table, most of which reach outside the process: programs, code, networks and databases."""

from __future__ import annotations

from tool_guard.core.effects import Kind
from tool_guard.core.text import FETCHED, NAME_LETTERS, UNKNOWN, Origin, gap_from, gap_of, is_known, origins_in
from tool_guard.languages.actions import FRESH_NAME, may_change_data
from tool_guard.languages.python import names
from tool_guard.languages.python.tables import ALL_ROWS
from tool_guard.languages.scanning import skip
from tool_guard.languages.values import Ref, choices, either, first, gap, item, joined, texts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tool_guard.languages.python.library import LibraryCall
    from tool_guard.languages.values import Value

_BODIES = ("data", "json", "files", "content", "body", "fields")
_IN_MEMORY = ":memory:"
_STATEMENT_KEYWORDS = ("sql", "query", "statement", "operation")
_ON_SQL = (".drop_all", ".drop_table", ".drop_tables", ".delete", ".adelete", ".update", ".drop", ".to_sql")
_BUILDERS = ("sqlalchemy.", "sqlmodel.")
_WITHOUT_CONDITION = (".delete()", ".update().values()")


def descriptor(call: LibraryCall) -> Value:
    flags = call.get(1, "flags")
    return call.actions.perform("open", call.get(0, "path"), "r" if flags == 0 else "w+")


def input_files(call: LibraryCall) -> Value:
    files = call.get(0, "files", list(call.actions.command.argv[1:]))
    for one in files if isinstance(files, list) else [files]:
        call.actions.perform("edit" if call.get(1, "inplace", False) else "read", one)
    return UNKNOWN


def export(call: LibraryCall) -> Value:
    path = call.get(1, "path_or_buf", None) or call.get(1, "path", None) or call.get(1, "fname", None)
    # What is not text is a buffer or a file that is open already.
    paths = [one for one in choices(path) if isinstance(one, str) and one != UNKNOWN]
    return call.actions.perform("write", either(paths) if paths else None)


def archive(call: LibraryCall) -> Value:
    call.actions.perform("copy_out", call.get(2, "root_dir", "."))
    return call.actions.perform("write", joined([call.get(0, "base_name"), call.get(1, "format")], "."))


def link_to(call: LibraryCall) -> Value:
    verb = "link" if call.name == ".symlink_to" else "hard_link"
    return call.actions.perform(verb, call.get(1, "target"), call.arguments[0])


def temporary(call: LibraryCall) -> Value:
    position = 2 if "mk" in call.name or "Directory" in call.name else 6
    path = call.actions.perform("temporary", call.get(position, "dir", None) or "/tmp")
    if call.name.endswith("File"):
        return Ref("file", path)
    return [0, path] if call.name.endswith("mkstemp") else path


def expand_variables(call: LibraryCall) -> Value:
    home, found = call.actions.variable("HOME"), []
    for path in texts(call.get(0, "path")):
        if not is_known(path):
            call.actions.environment.whole()
        start, *pieces = path.replace("${HOME}", home).replace("$HOME/", home + "/").replace("${", "$").split("$")
        used = {piece[: skip(piece, 0, NAME_LETTERS)] for piece in pieces} - {""}
        found.append(start + gap_of(path, *map(call.actions.variable, used)) if pieces else start)
    return either(found)


def stored_password(call: LibraryCall) -> Value:
    return gap_from(Origin.SECRET, "a password in the keyring")


def dedent(call: LibraryCall) -> Value:
    import textwrap

    return either(map(textwrap.dedent, texts(call.get(0, "text"))))


def split(call: LibraryCall) -> Value:
    import shlex

    try:
        return either([shlex.split(text) if len(text) < 4096 else gap(text) for text in texts(call.get(0, "s"))])
    except ValueError:
        return UNKNOWN


def option(call: LibraryCall) -> Value:
    """An argument of argparse becomes a field, which holds what the command gives for it, or else its default."""
    flags = [flag for flag in call.arguments if isinstance(flag, str)] or [UNKNOWN]
    argv = [piece for word in call.actions.command.argv[1:] for piece in word.split("=", word[:2] == "--")]
    if flags[0][:1] == "-":
        given = [word for before, word in zip(argv, argv[1:], strict=False) if before in flags]
    else:
        given = [word for word in argv if word[:1] != "-"]
        given = given if len(given) < 2 or "nargs" in call.keywords else [UNKNOWN]
    value = either([*(given or [call.keywords.get("default", UNKNOWN)]), UNKNOWN])
    for name in texts(call.keywords.get("dest", max(flags, key=len).lstrip("-").replace("-", "_"))):
        is_list = call.keywords.get("nargs", "?") != "?" and given
        call.walk.fields[name] = either([call.walk.fields.get(name), [value] if is_list else value])
    return UNKNOWN


def options(call: LibraryCall) -> Value:
    return Ref("self")


def process(call: LibraryCall) -> Value:
    program, shell = call.get(0, "args"), call.keywords.get("shell", False)
    if "executable" in call.keywords and not shell:
        program = [call.keywords["executable"], *(program[1:] if isinstance(program, list) else ())]
    return call.actions.start(program, call.keywords, bool(shell))


def replace_process(call: LibraryCall) -> Value:
    """`execv(path, argv)` and `execl(path, *argv)`; `spawn` has a mode first. The path counts, not `argv[0]`."""
    arguments = call.arguments[call.name.startswith("os.spawn") :] or [UNKNOWN]
    if call.name.startswith("asyncio"):
        return call.actions.start(arguments, call.keywords, False)
    if call.name.removeprefix("os.exec").removeprefix("os.spawn").startswith("l"):
        rest = arguments[2 : -1 if call.name.endswith("e") else None]
    else:
        rest = names.extend([], arguments[1] if len(arguments) > 1 else UNKNOWN)
        rest = rest if rest == [UNKNOWN] else rest[1:]
    if "file_actions" in call.keywords:
        call.actions.add(Kind.UNKNOWN, f"the files that {call.name} opens for a program")
    options = {"env": arguments[-1]} if call.name.endswith("e") or "posix" in call.name else {}
    call.actions.require(not options)
    return call.actions.start([arguments[0], *rest], options, False)


def evaluate(call: LibraryCall) -> Value:
    code, walk = call.get(0, "stmt"), call.walk
    if call.name not in ("exec", "eval") and not isinstance(code, str):
        return UNKNOWN  # a timer was handed a function
    call.actions.proved = False  # its names may mean something else
    results = []
    for one in texts(code):
        text = call.actions.code_to_run(one)
        call.actions.note_gaps(text)
        walk.clock += len(text)
        if text and walk.can_afford():
            with call.actions.trace.budget:
                results.append(walk.follow(text.strip()))
        elif text:
            call.actions.give_up("more Python code in strings than can be followed")
    return either(results)


def run_file(call: LibraryCall) -> Value:
    call.arguments = [call.actions.perform("use", call.get(0, "path_name"))]
    return evaluate(call)


def unpickle(call: LibraryCall) -> Value:
    if gap(*call.arguments) == FETCHED:
        call.actions.add(Kind.REMOTE_CODE, "unpickle what was just downloaded or decoded")
    return gap(*call.arguments)


def load(call: LibraryCall) -> Value:
    call.actions.proved = False
    name = call.get(0, "name")
    for each in texts(name):
        call.walk.modules.load(each)
    found = names.by_name(None, name, call.actions)
    if call.name == "__import__" and isinstance(name, str) and is_known(name) and "." in name[1:]:
        return either([found, names.module(name.partition(".")[0] or name)])
    return found


def member(call: LibraryCall) -> Value:
    call.actions.proved = False
    return either([names.by_name(call.get(0, "") or UNKNOWN, call.get(1, ""), call.actions), *call.arguments[2:]])


def namespace(call: LibraryCall) -> Value:
    call.actions.proved = False
    if call.arguments:
        return call.arguments[0]
    return {"__builtins__": Ref("builtins")} | dict(list(call.walk.scope.variables.items())[:256])


def partial(call: LibraryCall) -> Value:
    call.walk.call(call.get(0, ""), call.arguments[1:], call.keywords | {UNKNOWN: UNKNOWN})
    return UNKNOWN


def thread(call: LibraryCall) -> Value:
    call.walk.call(call.get(1, "target", None), names.extend([], call.get(3, "args", [])), {})
    return UNKNOWN


def client(call: LibraryCall) -> Value:
    is_connection = call.name.startswith("http.")
    return Ref("requests", call.get(0, "host") if is_connection else call.keywords.get("base_url", UNKNOWN))


def prepare(call: LibraryCall) -> Value:
    has_body = call.get(1, "data", None) is not None
    return {"url": call.get(0, "url"), "method": "POST" if has_body else call.keywords.get("method", "GET")}


def http(call: LibraryCall) -> Value:
    function = call.name.rpartition(".")[2]
    is_general = function in ("request", "stream")
    method = call.get(0, "method") if is_general else "GET" if function.endswith("open") else function
    url = call.get(is_general, "url")
    if isinstance(url, dict):
        method, url = item(url, "method"), item(url, "url")
    elif call.subject != UNKNOWN:
        url = either([one if "://" in one else call.subject for one in texts(url)])
    has_body = any(call.keywords.get(name) is not None for name in _BODIES)
    if has_body or (function != "get" and call.get(is_general + 1, "", None) is not None):
        method = "POST"
    return call.actions.perform("request", method, url)


def connect(call: LibraryCall) -> Value:
    address = call.arguments[-1] if call.name.endswith("sendto") and call.arguments else call.get(0, "address")
    return call.actions.perform("send", item(address, 0))


def database(call: LibraryCall) -> Value:
    path = call.get(0, "database", _IN_MEMORY)
    if path != _IN_MEMORY:
        call.actions.perform("use", path)
    return Ref("database", path)


def query(call: LibraryCall) -> Value:
    """Statements on a database in memory or in a temporary file lose nothing, unless they reach other files."""
    is_method = call.name.startswith(".")
    places = texts(call.arguments[0]) if is_method else [_IN_MEMORY]
    is_scratch = all(place == _IN_MEMORY or FRESH_NAME in place for place in places)
    is_scratch = is_scratch or (places == [UNKNOWN] and call.walk.mentions_memory)
    is_surely_sql = places != [UNKNOWN] and not call.name.startswith(".fetch")
    keyword = next((each for each in _STATEMENT_KEYWORDS if each in call.keywords), "")
    for built in [call.subject, *choices(call.get(is_method, keyword))]:
        if type(built) is Ref and _has_no_condition(built.name) and not (is_scratch or call.walk.mentions_memory):
            call.actions.add(Kind.DESTROY, "delete or overwrite every row of a table", "add a condition")
    for text in texts(call.get(is_method, keyword)):
        statement = call.actions.trace.world.text(text)
        if is_scratch and not any(word in statement.lower() for word in ("attach", "into '", "copy", "read_", "file")):
            continue
        if is_surely_sql or may_change_data(statement) or statement.lstrip().lower().startswith("select"):
            call.actions.nested("sql", statement)
    has_password = is_method and origins_in(gap(call.arguments[0]))  # which the rows do not hold
    return Ref("database", UNKNOWN if has_password else first(call.arguments))


def _has_no_condition(statement: str) -> bool:
    """Of a statement that is built by calls, such as SQLAlchemy's `delete(User)`."""
    for call in (".execute", ".returning()", ".execution_options()"):
        statement = statement.replace(call, "")
    return statement.endswith(_WITHOUT_CONDITION)


def wipe(call: LibraryCall) -> Value:
    """Methods of database drivers and ORMs that remove everything. A test's database in memory does not count."""
    chain = call.subject.name if type(call.subject) is Ref else ""
    is_every_row = chain.rpartition(".")[0].endswith(ALL_ROWS) and ("query" in chain or not call.arguments[1:])
    is_total = {
        ".delete": is_every_row or getattr(call.get(1, "instance"), "name", "").endswith(".every_row()"),
        ".adelete": is_every_row,
        ".delete_many": call.get(1, "filter", call.keywords.get("where", call.keywords)) == {},
        ".update_many": call.get(1, "filter") == {},
        ".drop": chain.endswith("__table__.drop") or not (call.arguments[1:] or call.keywords),  # unlike pandas's
        ".to_sql": "replace" in texts(call.keywords.get("if_exists")),
    }.get(call.name, True)
    if is_total and not (call.walk.mentions_memory and call.name in _ON_SQL):
        verb = "overwrite" if "update" in call.name else "remove"
        call.actions.add(Kind.DESTROY, f"{verb} everything with {call.name[1:]}()")
    is_builder = chain.startswith(_BUILDERS) or chain.endswith(".db.delete")
    if call.name == ".delete" and (is_builder or not (call.arguments[1:] or call.keywords)):
        return Ref("table.delete()")  # a statement, which a condition may yet narrow
    return gap(*call.arguments) if call.name == ".drop" else UNKNOWN


def upload(call: LibraryCall) -> Value:
    return call.actions.send(UNKNOWN)


def repository(call: LibraryCall) -> Value:
    folder = call.get(1, "to_path") if call.name.endswith("clone_from") else call.get(0, "path", None)
    return Ref("git.Repo().git" if call.name == "git.Git" else "git.Repo()", folder or call.get(0, "working_dir", "."))


def redis(call: LibraryCall) -> Value:
    for text in texts(joined(call.arguments[1:], " ")):
        if text.lower().startswith("flush"):
            call.actions.nested("redis", text)
    return UNKNOWN


def downgrade(call: LibraryCall) -> Value:
    return call.actions.start(["alembic", "downgrade", call.get(1, "revision")], {}, False)


def manage(call: LibraryCall) -> Value:
    name = call.get(0, "command_name")
    is_undone = name == "migrate" and "zero" in call.arguments
    if (name in ("flush", "reset_db") or is_undone) and not call.walk.mentions_memory:
        call.actions.add(Kind.DESTROY, f"run Django's {name}")
    return UNKNOWN
