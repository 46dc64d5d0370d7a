"""A database's driver or ORM is known by its methods, which are spelled here without capitals, `_` and `$`."""

from __future__ import annotations

from tool_guard.core.effects import Kind
from tool_guard.core.text import UNKNOWN, word_set
from tool_guard.languages.actions import may_change_data
from tool_guard.languages.values import first, options_among, table, texts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tool_guard.languages.actions import Actions
    from tool_guard.languages.values import Value

_QUERIES = word_set(
    """query execute exec run do prepare raw unsafe statement executeraw queryraw executerawunsafe queryrawunsafe sql
    postgres() neon()"""
)
_DROPS = table("""
drop the database: dropdatabase
drop: drop
drop a table of: droptable droptableifexists dropifexists
drop the tables of: sync
empty: flushall flushdb truncate deleteall destroyall
""")
_ON_EVERY_MATCH = table("""
delete everything in: deletemany remove destroy
overwrite all of: updatemany
""")


def _method_of(name: str) -> str:
    return name.rpartition(".")[2].lower().replace("_", "").lstrip("$")


def is_database_method(name: str) -> bool:
    """Whether it is one that Ruby calls without brackets."""
    return "." in name and (_method_of(name) in _DROPS or name.endswith(".execute"))


def note_database_call(name: str, arguments: list[Value], actions: Actions, is_surely_database: bool) -> None:
    owner, method = name.rpartition(".")[0], _method_of(name)
    target = owner.removeprefix("db.").rpartition(".")[2].replace("()", "") or "a collection"
    if method in _QUERIES:
        options = options_among(arguments[:1])
        for text in filter(may_change_data, texts(options.get("text", options.get("sql", first(arguments))))):
            actions.nested("sql", text)
    elif owner and method in _DROPS and _takes_all(method, target, arguments):
        actions.add(Kind.DESTROY, f"{_DROPS[method]} {target}".removesuffix(" db"), "dump it first")
    elif owner and method in _ON_EVERY_MATCH and _is_unfiltered(method, arguments, is_surely_database):
        actions.add(Kind.DESTROY, f"{_ON_EVERY_MATCH[method]} {target}", "give a filter that picks what you mean")


def _takes_all(method: str, target: str, arguments: list[Value]) -> bool:
    """Lists, texts and files have methods of the same names."""
    match method:
        case "drop":
            return type(first(arguments)) is not int
        case "truncate":
            return all(isinstance(one, dict) for one in arguments)
        case "sync":
            return "sequelize" in target.lower() and options_among(arguments).get("force") is True
        case "deleteall" | "destroyall":  # on a model, and not on the rows that a scope has picked
            return not arguments and (target[0].isupper() or target in ("all", "unscoped"))
    return True


def _is_unfiltered(method: str, arguments: list[Value], is_surely_database: bool) -> bool:
    if not arguments or not isinstance(arguments[0], dict):
        return is_surely_database or (method == "deletemany" and not arguments)
    options = arguments[0]
    if options.get("where") == {} or options.get("truncate") is True:
        return True
    return method != "destroy" and options.keys() <= {UNKNOWN}
