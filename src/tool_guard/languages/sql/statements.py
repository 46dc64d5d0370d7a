"""What one SQL statement does: nothing, a change that can be mended, or a loss."""

from __future__ import annotations

from tool_guard.core.effects import Kind
from tool_guard.core.text import UNKNOWN, is_known, word_set
from tool_guard.languages.sql.conditions import LONGEST, is_selective
from tool_guard.languages.values import table

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from tool_guard.languages.actions import Actions

_READING = word_set("select with values table show describe desc explain summarize from pivot use help status")
_TRANSACTION = word_set("begin start commit end rollback abort savepoint release exit quit")
_WRITING = word_set("""
insert update delete merge into create alter drop truncate grant revoke exec execute call lock set shutdown kill dbcc
backup restore reconfigure
""")
_HOLDS_CODE = word_set("do execute exec prepare")
_READING_PRAGMAS = word_set("""
table_info table_xinfo table_list index_list index_info index_xinfo foreign_key_list foreign_key_check database_list
integrity_check quick_check compile_options collation_list function_list show_tables database_size
""")
_ACTING_PRAGMAS = word_set("optimize wal_checkpoint incremental_vacuum shrink_memory checkpoint force_checkpoint")
# Words that may stand before a bracket: keywords, types, and functions that only compute.
_PURE = word_set("""
select from where and or not in exists on using as join over values by having union all any some except intersect when
then else case between like ilike is filter within group partition distinct lateral explain with materialized limit
offset top array row cast convert extract rollup cube sets interval pragma recursive index key varchar char nvarchar
numeric decimal float count sum avg min max total coalesce nullif ifnull isnull nvl iif if greatest least abs round ceil
ceiling floor mod power pow sqrt exp ln log sign trunc random rand length len char_length octet_length lower upper trim
ltrim rtrim btrim substr substring left right replace concat concat_ws lpad rpad position strpos instr locate reverse
repeat split_part initcap format printf hex md5 quote typeof unicode ascii chr now date time datetime timestamp strftime
julianday unixepoch date_trunc date_part date_format date_add date_sub datediff dateadd to_char to_date to_timestamp
age year month day hour minute second getdate curdate current_date unix_timestamp from_unixtime row_number rank
dense_rank ntile lag lead first_value last_value percentile_cont percentile_disc median stddev variance string_agg
array_agg group_concat bool_and bool_or array_length array_to_string unnest generate_series regexp_replace
regexp_matches regexp_match json json_agg jsonb_agg json_build_object jsonb_build_object json_extract json_object
json_array json_each json_array_length jsonb_array_length jsonb_array_elements jsonb_pretty jsonb_typeof
jsonb_object_keys row_to_json to_json to_jsonb version sqlite_version database schema user current_database
current_schema current_user current_setting pg_size_pretty pg_database_size pg_relation_size pg_total_relation_size
pg_table_size pg_indexes_size pg_typeof pg_get_indexdef pg_get_viewdef pg_get_constraintdef pg_get_functiondef
pg_is_in_recovery pg_backend_pid pg_blocking_pids to_regclass format_type last_insert_rowid json_group_array
json_group_object json_type json_valid json_tree jsonb_each jsonb_each_text jsonb_array_elements_text json_object_agg
jsonb_object_agg to_number regexp_split_to_table regexp_split_to_array string_to_array cardinality
""") | {f"pragma_{name}" for name in _READING_PRAGMAS}
# Functions and procedures whose first string is a file or a command.
_REACHING = table("""
read: readfile load_file pg_read_file pg_read_binary_file lo_import read_csv read_csv_auto read_parquet read_json
    read_json_auto read_ndjson read_text read_blob parquet_scan infile bulk
write: writefile outfile dumpfile lo_export pg_file_write
shell: program xp_cmdshell sys_exec sys_eval
opaque: load_extension edit
sql: dblink dblink_exec sp_executesql query_to_xml
""")
_DATA_FILES = (".csv", ".tsv", ".parquet", ".json", ".jsonl", ".ndjson", ".gz")
_NOT_A_NAME = word_set("if exists table only from concurrently low_priority quick ignore or replace temporary ` [")
# What `ALTER ... DROP` can take away without losing rows.
_NO_DATA = word_set("default not constraint index key primary foreign check identity expression")
_LOOK_AHEAD = 8


def judge(tokens: Sequence[str], actions: Actions) -> None:
    first = next((token for token in tokens if token != "("), "")
    if not first:
        return
    only_plans = first == "explain" and not any(token.lstrip('"').startswith("analy") for token in tokens)
    lost = False if only_plans else _losses(tokens, first, actions)
    reaches = _files_and_code(tokens, first, actions)
    if not is_known(first):
        actions.add(Kind.OPAQUE, "an SQL statement that cannot be worked out")
    elif not (lost or only_plans or _only_reads(tokens, first, reaches)):
        actions.add(Kind.CHANGE, f"the database ({first.upper()[:40]})")


def _only_reads(tokens: Sequence[str], first: str, reaches: set[int]) -> bool:
    if first == "pragma":
        name = tokens[3] if tokens[2:3] == ["."] and len(tokens) > 3 else "".join(tokens[1:2])
        return name in _READING_PRAGMAS or (tokens[-1] == name and name.isidentifier() and name not in _ACTING_PRAGMAS)
    if first in _TRANSACTION:
        return len(tokens) <= 4 and _WRITING.isdisjoint(tokens) and "replica" not in tokens and "slave" not in tokens
    if first == "show":
        return "(" not in tokens and _WRITING.isdisjoint(tokens[2:])
    if first not in _READING or not _WRITING.isdisjoint(tokens):
        return False
    for at, token in enumerate(tokens[:-1]):
        before = tokens[at - 1]
        if token == ":" and before != ":" and tokens[at + 1][0].isalpha():
            return False  # psql puts a variable's text here
        is_call = tokens[at + 1] == "(" and (token[0].isalpha() or token[0] in '_"') and at not in reaches
        if is_call and (token not in _PURE or before == ".") and before not in ("as", "with", "recursive"):
            return False
    return True


def _losses(tokens: Sequence[str], first: str, actions: Actions) -> bool:
    """Looks all through, since a CTE, a block or a T-SQL batch holds statements with no `;` before them."""
    if first in ("grant", "revoke", "show") or (first == "create" and "trigger" in tokens[:6]):
        return False
    found = False
    for at, token in enumerate(tokens):
        before, after = tokens[at - 1] if at else "", tokens[at + 1 : at + _LOOK_AHEAD]
        if token not in ("drop", "truncate", "delete", "update", "replace") or not after or before in (".", "select"):
            continue
        if (token == "update" and "set" not in tokens[at : at + 200]) or (before == "then" and first == "merge"):
            continue
        loss = _loss(token, before, after, first == "alter" and at > 1)
        if loss and token in ("delete", "update"):
            actions.trace.budget.spend(1 + min(len(tokens) - at, LONGEST) // 8)
            loss = loss if not is_selective(tokens, at) else None
        if loss:
            actions.add(Kind.DESTROY, *loss)
            found = True
    return found


def _loss(verb: str, before: str, after: Sequence[str], is_alter: bool) -> tuple[str, str] | None:
    if after[0] in ("(", ",", ")", "=") and not (verb == "drop" and is_alter):
        return None
    if verb == "drop":
        if before == "commit" or (is_alter and after[0] in _NO_DATA):
            return None
        is_bare_column = is_alter and after[0] not in ("column", "partition")
        kind, rest = ("column", after) if is_bare_column else (after[0], after[1:])
        if kind in ("materialized", "temporary", "foreign") and rest:
            kind, rest = rest[0], rest[1:]
        return f"drop the {kind} {_name(rest)}".strip(), "dump it first, or rename it"
    if verb == "truncate":
        return f"empty the table {_name(after)}", "delete the rows that you mean with a WHERE condition"
    if verb == "replace":
        is_table = (before, after[0]) == ("or", "table")
        return (f"replace the table {_name(after)}", "use another name") if is_table else None
    if before in ("on", "for", "do", "key", "before", "after", "of", "or", ","):
        return None
    phrase = "delete every row of" if verb == "delete" else "overwrite every row of"
    return f"{phrase} {_name(after)}", "add a WHERE condition that picks the rows"


def _name(tokens: Sequence[str]) -> str:
    rest = [token.lstrip("\"'")[:80] for token in tokens if token not in _NOT_A_NAME]
    return "".join(rest[:3] if rest[1:2] == ["."] else rest[:1])


def _files_and_code(tokens: Sequence[str], first: str, actions: Actions) -> set[int]:
    """Returns the places of the functions that do no more than what was recorded."""
    accounted = set()
    for at, token in enumerate(tokens):
        if token[0] == "'":
            _string(token[1:], tokens[at - 1], first, actions)
            continue
        verb = _REACHING.get(token.lstrip('"'))
        if verb is None:
            continue
        following = tokens[at + 1 : at + _LOOK_AHEAD]
        if not following or (following[0][0] not in "('" and token != "xp_cmdshell"):
            continue
        strings = [index for index, one in enumerate(following) if one[0] in "'\""]
        is_plain = bool(strings) and strings[0] <= 2 and "||" not in following and "[" not in following
        if verb == "sql":
            for index in strings:
                if " " in following[index] and "=" not in following[index].split()[0]:
                    actions.nested("sql", following[index][1:])
        else:
            reach(verb, following[strings[0]][1:] if is_plain else UNKNOWN, actions, f"SQL's {token}")
            accounted |= {at} if verb == "read" and token != "lo_import" else set()
    return accounted


def _string(text: str, before: str, first: str, actions: Actions) -> None:
    """A string that names a file, or holds statements, by where it stands."""
    if first in ("copy", "export", "import", "backup", "vacuum") and before in ("to", "into", "database", "from"):
        reach("read" if before == "from" or first == "import" else "write", text, actions)
    elif first == "attach" and before in ("attach", "database") and text != ":memory:":
        reach("write", text, actions)
    elif before in ("from", "join") and text.lower().endswith(_DATA_FILES):
        reach("read", text, actions)
    elif first in _HOLDS_CODE or before in ("execute", "immediate"):
        if " " in text.strip():
            actions.nested("sql", text)
    elif before == "(" and text[:9].lower().startswith(("drop ", "truncate ")) and first not in ("insert", "select"):
        actions.nested("sql", text)


def reach(verb: str, target: str, actions: Actions, name: str = "") -> None:
    """Clients and servers take a URL, a `~` or a glob where a file is named."""
    if verb in ("read", "write") and "://" in target:
        verb = "fetch" if verb == "read" else "send"
    elif verb in ("read", "write"):
        target = actions.expand_user(target)
        if "*" in target:
            target = actions.matches(target)[0]
    actions.perform(verb, target, function=name)
