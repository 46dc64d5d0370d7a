"""The commands, code, queries and addresses in an MCP call."""

from __future__ import annotations

from tool_guard.analysis.inputs import shell_call
from tool_guard.analysis.mcp.request import CLIENTS
from tool_guard.analysis.roles import act
from tool_guard.core.calls import Call
from tool_guard.core.effects import Kind, Part
from tool_guard.core.text import word_set
from tool_guard.core.trace import IN_PROJECT_CODE, Command
from tool_guard.programs.routines.network import file_in, reach
from tool_guard.tools import FIELDS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from tool_guard.analysis.mcp.request import Request
    from tool_guard.core.trace import Trace

_RUNNING = word_set("run exec execute eval evaluate start spawn call shell bash terminal process repl interpreter cli")
_COMMANDS = word_set("command commands cmd commandline shellcommand clicommand bashcommand")
_CODE = word_set("code script source sourcecode cellsource")
_SPELLINGS = {
    "sh": "sh bash zsh shell shellscript",
    "python": "python py ipython jupyter",
    "javascript": "javascript js node nodejs typescript ts deno",
    "pwsh": "pwsh powershell",
    "mongo": "mongo mongodb mongosh",
    **{language: language for language in ("ruby", "perl", "php", "redis", "sql")},
}
_LANGUAGES = {word: language for language, words in _SPELLINGS.items() for word in words.split()}
_SHELL_MAGICS = {"%sx": "", "%system": "", **{f"%{name}": name for name in word_set("cat cp mv rm rmdir pip conda")}}
_MACHINES = ("podname", "pod", "container", "containername", "containerid", "host", "hostname", "sandboxid")
_ELSEWHERE = word_set("pod pods container ssh remote sandbox")
_BROWSERS = word_set("browser playwright puppeteer chrome devtools page")
_DATABASES = word_set(
    """sql postgres postgresql pg psql mysql mariadb sqlite mssql db database supabase neon snowflake bigquery
    clickhouse duckdb redshift oracle planetscale turso migration"""
)
_ABOUT_CODE = word_set("format validate lint translate")
_NOT_RUN = _ABOUT_CODE | word_set("search docs documentation lookup help suggest")
_QUERIES = word_set("query queries q statement statements command script code input")
# The first word of a statement, and second words that prose seldom has after it.
_STATEMENTS = {
    **dict.fromkeys(["drop", "alter", "create", "truncate"], word_set("table database schema view index")),
    **dict.fromkeys(["delete", "insert", "merge"], word_set("from into")),
    **dict.fromkeys(word_set("select with update begin start do exec execute call copy explain use set"), word_set("")),
}
_FETCHING = word_set(
    "fetch navigate goto open visit browse browser scrape crawl download extract request http curl read page"
)
_SENDING = word_set("post put patch delete upload send")


def judge_code(request: Request, trace: Trace) -> None:
    runs = not _RUNNING.isdisjoint(request.words) or not _LANGUAGES.keys().isdisjoint(request.name)
    takes_typing = _RUNNING.issuperset(request.name) or not {"process", "terminal", "tmux"}.isdisjoint(request.words)
    language = _language(request)
    for words, text in request.texts():
        key = "".join(words)
        if _is_sql(words, text, request):
            act("sql", text, request.call, trace)
        elif language in ("redis", "mongo") and key in (*_COMMANDS, *_CODE, "query"):
            if language == "redis" or "db." in text:
                _run(language, text, False, request, trace)
        elif key in _COMMANDS and (runs or (" " in text and _NOT_RUN.isdisjoint(request.name))):
            _run("pwsh" if language == "pwsh" else "sh", text, runs, request, trace)
        elif key in _CODE and runs and _BROWSERS.isdisjoint(request.words):
            _run(language or ("sh" if key == "script" else "python"), text, bool(language), request, trace)
        elif key in ("input", "keys", "text") and takes_typing:
            _run("sh", text, False, request, trace)  # typed into a program, which may be a shell
        elif words[-1] in ("url", "urls", "uri", "endpoint") or (key == "path" and "://" in text):
            _address(text, request, trace)
    for given in request.tops:
        if line := _from_words(given, request):
            _run("sh", line, runs, request, trace)


def _language(request: Request) -> str:
    words = [
        request.text("language", "languageid", "lang", "runtime", "shell").lower().removesuffix(".exe"),
        *request.name,
        *sorted(request.server),
    ]
    return next((_LANGUAGES[word] for word in words if word in _LANGUAGES), "")


def _is_sql(field: list[str], text: str, request: Request) -> bool:
    """A `query` may as well be a search, so its first words decide. A database's tool needs less proof."""
    if field[-1] in ("sql", "ddl") or (field[0] == "sql" and field[-1] not in ("file", "path")):
        return _ABOUT_CODE.isdisjoint(request.name)
    if field[-1] not in _QUERIES or not _NOT_RUN.isdisjoint(request.name):
        return False
    lines = [line for line in text[:2000].lower().split("\n") if not line.lstrip().startswith("--")]
    first, second, third = [*" ".join(lines).split(None, 3), "", "", ""][:3]
    if not _DATABASES.isdisjoint(request.words) and field[-1] != "command":
        return first in _STATEMENTS or ";" in text or not first.isalpha()
    is_statement = (
        first in ("select", "with", "begin;", "/*")
        or second in _STATEMENTS.get(first, ())
        or (first, third) in (("truncate", ""), ("update", "set"))
    )
    return is_statement and not {"query", "run", "exec", "execute"}.isdisjoint(request.name)


def _from_words(given: Mapping[str, object], request: Request) -> str:
    """The command line of a tool that takes a program and its arguments apart, or only the arguments."""
    start = given.get("command", given.get("cmd"))
    lists = [each for each in (start, given.get("args")) if isinstance(each, list)]
    client = next((word for word in request.name if word in CLIENTS), "")
    if not (lists or (client and isinstance(start, str))) or not (start or client):
        return ""
    from shlex import quote  # which loads `re`

    texts = [text for text in (start, given.get("subCommand"), given.get("resourceType")) if isinstance(text, str)]
    words = [str(word) for each in lists for word in each]
    line = " ".join([*texts, *(map(quote, words) if texts or words[1:] else words)])
    is_whole = not client or line.startswith(f"{client} ") or "exec" in request.name
    return line if is_whole else f"{client} {line}"


def _run(language: str, text: str, is_sure: bool, request: Request, trace: Trace) -> None:
    """Text that is only guessed to be code does not stop a call by being unreadable."""
    call = request.call
    with trace.setting(excused=() if is_sure else IN_PROJECT_CODE, remote=trace.remote, world=trace.world):
        if not _ELSEWHERE.isdisjoint(request.words):
            trace.go_to(request.text(*_MACHINES, "name") or "another machine")
        first, _, rest = text.lstrip().partition("\n")
        if language == "python" and first[:2] == "%%":  # a notebook's cell, perhaps in another language
            language, text = (
                next((_LANGUAGES[word] for word in first[2:].split() if word in _LANGUAGES), language),
                rest,
            )
        if language == "python":
            text = "\n".join([_without_magic(line, call, trace) for line in text.split("\n")])
        if language == "sh":
            folder = request.text("workingdirectory", "workingdir", "directory", *FIELDS["working_folder"])
            shell_call(Call(call.tool, {"command": text, "workdir": folder}, call.cwd), ("command",), trace)
        elif language == "pwsh":
            trace.run(Command(("pwsh", "-Command", text), call.cwd, {}))
        else:
            act(language, text, call, trace)


def _without_magic(line: str, call: Call, trace: Trace) -> str:
    """The Python in a line of a notebook's cell. What the line gives to the shell is judged here."""
    name, _, value = line.partition("=")
    code = (value if name.strip().isidentifier() else line).lstrip()
    magic, _, rest = code.partition(" ")
    if code[:1] == "!" and code[1:2] != "=":
        act("sh", code.lstrip("!"), call, trace)
    elif magic in _SHELL_MAGICS:
        act("sh", f"{_SHELL_MAGICS[magic]} {rest}", call, trace)
    elif code[:1] != "%" or not code[1:2].isalpha():
        return line
    return line.removesuffix(code) + (rest if magic == "%time" and rest else "None")


def _address(url: str, request: Request, trace: Trace) -> None:
    """An address that is only stored, or that names a record, is not visited."""
    is_request = not _FETCHING.isdisjoint(request.words) or "upload" in request.name or "method" in request.keys
    if file_in(url) is not None:
        act("url", url, request.call, trace)
    elif is_request and url[0] != "/":
        trace.part = Part(f"{request.call.tool} {url}")
        reach(Kind.FETCH if _SENDING.isdisjoint(request.verbs) else Kind.SEND, url, trace)
