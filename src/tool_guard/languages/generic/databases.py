"""A database's driver or ORM is known by its methods, which are spelled here without capitals, `_` and `$`."""

from __future__ import annotations

from tool_guard.core.effects import Kind
from tool_guard.core.text import UNKNOWN, word_set
from tool_guard.languages.actions import may_change_data
from tool_guard.languages.values import Ref, choices, either, first, options_among, table, texts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tool_guard.languages.actions import Actions
    from tool_guard.languages.generic.lexer import Token
    from tool_guard.languages.values import Value

_QUERIES = word_set(
    """query execute exec run do prepare raw unsafe statement executeraw queryraw executerawunsafe queryrawunsafe sql
    postgres() neon()"""
)
_DROPS = table("""
drop the database: dropdatabase
drop: drop
drop a table of: droptable droptableifexists dropifexists
drop the tables of: sync synchronize dropalltables
undo every migration of: rollback
empty: flushall flushdb truncate deleteall destroyall
""")
_ON_EVERY_MATCH = table("""
delete everything in: deletemany remove destroy
overwrite all of: updatemany
""")
_BUILT = table("""
delete every row: del delete forcedelete destroy destroy! deletefrom clear
overwrite every row: update update! updateall updatetable updatecolumn updatecolumns
""")
# What gives a query on a whole table, in knex, Laravel, Objection and TypeORM.
_TABLES = word_set("knex() db() trx() table() from() query() withtrashed() createquerybuilder()")
_DRIZZLE = word_set("db tx trx drizzle()")
_NO_CONDITIONS = word_set("set from returning execute executetakefirst run then catch finally transacting")
RUBY_LOOPS = ("each", "find_each", "map")
_ALL_ROWS = ("all", "unscoped", "in_batches", *RUBY_LOOPS)


def _method_of(name: str) -> str:
    return name.rpartition(".")[2].lower().replace("_", "").lstrip("$")


def is_database_method(name: str) -> bool:
    """Whether it is one that Ruby calls without brackets."""
    method = _method_of(name)
    return "." in name and (method in _DROPS or method == "execute" or (method in _BUILT and is_whole_model(name)))


def is_whole_model(name: str) -> bool:
    """Whether it is a method of all the rows of a Rails model, as in `User.all.each`."""
    *models, last = [part for part in name.replace("()", "").split(".") if part not in _ALL_ROWS] or [""]
    if last[:1].isupper():
        models, last = [*models, last], ""
    is_relation = last == "update_all" or not {"all", "unscoped", "find_each", "in_batches"}.isdisjoint(name.split("."))
    return is_relation and bool(models) and all(model[:1].isupper() for model in models)


def note_built_query(name: str, arguments: list[Value], ahead: list[Token], actions: Actions) -> None:
    """A builder takes its condition before the verb or after it."""
    owner, method = name.rpartition(".")[0], _method_of(name)
    if method not in _BUILT or "where" in owner.lower():
        return
    later = _chained(ahead)
    is_whole = is_whole_model(name) and (method.startswith("update") or not arguments)
    if _NO_CONDITIONS.issuperset(later) and (is_whole or _is_bare(owner, method, arguments, later)):
        actions.add(Kind.DESTROY, f"{_BUILT[method]} of a table", "add a condition that picks what you mean")


def _chained(tokens: list[Token]) -> list[str]:
    """The methods that are called next."""
    methods, is_member = [], False
    for kind, text in tokens:
        if kind == "name" and is_member:
            methods.append(text.lower())
        elif kind not in ("(", "end") and (kind != "sign" or text not in (".", "?.", "->")):
            break
        is_member = kind == "sign"
    return methods


def _is_bare(owner: str, method: str, arguments: list[Value], later: list[str]) -> bool:
    """Maps, caches and stores of keys have methods of the same names, which take a key."""
    source = _method_of(owner.replace("all().each", "table()")).replace("()()", "()")
    if method in ("deletefrom", "updatetable", "clear"):
        return method != "clear" or source == "getrepository()"
    if source in _DRIZZLE and len(arguments) == 1:
        is_table = any(type(one) is Ref for one in choices(arguments[0]))
        return is_table and (method == "delete" or (method == "update" and "set" in later))
    if method == "update" and options_among(arguments[1:]).get("where") == {}:
        return True
    if method == "update":
        return source in _TABLES and ("set" in later or isinstance(first(arguments), dict | list))
    return source in _TABLES and method in ("del", "delete", "forcedelete") and not arguments


def note_database_call(name: str, arguments: list[Value], actions: Actions, is_sure: bool) -> None:
    """`is_sure` says that the object can only be a database."""
    owner, method = name.rpartition(".")[0], _method_of(name)
    target = owner.removeprefix("db.").rpartition(".")[2].replace("()", "") or "a collection"
    if method in _QUERIES or name in ("db.delete", "db.update", "db.unprepared"):  # Laravel's take SQL
        options = options_among(arguments[:1])
        for text in filter(may_change_data, texts(options.get("text", options.get("sql", first(arguments))))):
            actions.nested("sql", text)
    elif owner and method in _DROPS and _takes_all(name, target, arguments):
        actions.add(Kind.DESTROY, f"{_DROPS[method]} {target}".removesuffix(" db"), "dump it first")
    elif (owner or "many" in method) and method in _ON_EVERY_MATCH and _is_unfiltered(method, arguments, is_sure):
        actions.add(Kind.DESTROY, f"{_ON_EVERY_MATCH[method]} {target}", "give a filter that picks what you mean")


def _takes_all(name: str, target: str, arguments: list[Value]) -> bool:
    """Lists, texts and files have methods of the same names."""
    match _method_of(name):
        case "drop":
            return type(first(arguments)) is not int
        case "truncate":
            return target == "connection" or all(isinstance(one, dict) for one in arguments)
        case "synchronize":
            return first(arguments) is True
        case "rollback":  # knex's second argument says to undo them all
            return target == "migrate" and either(arguments[1:2]) is True
        case "sync":
            return "sequelize" in target.lower() and options_among(arguments).get("force") is True
        case "deleteall" | "destroyall":  # on a model, and not on the rows that a scope has picked
            return not arguments and (target[0].isupper() or target in ("all", "unscoped") or is_whole_model(name))
    return True


def _is_unfiltered(method: str, arguments: list[Value], is_surely_database: bool) -> bool:
    if not arguments or not isinstance(arguments[0], dict):
        return is_surely_database or (method == "deletemany" and not arguments)
    options = arguments[0]
    if options.get("where") == {} or options.get("truncate") is True:
        return True
    return method != "destroy" and options.keys() <= {UNKNOWN, "data"}  # Prisma's `data` is the new values
