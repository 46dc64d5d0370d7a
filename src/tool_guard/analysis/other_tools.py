"""The effects of tools that are neither the shell nor a plain read or write of one file."""

from __future__ import annotations

from tool_guard.analysis.inputs import readings, shell_call, texts, touch
from tool_guard.analysis.roles import by_roles, visit
from tool_guard.core.calls import Call
from tool_guard.core.declarations import DECLARED
from tool_guard.core.disk import absolute
from tool_guard.core.effects import Kind, Mark, Part
from tool_guard.core.search import Search
from tool_guard.core.text import BELOW, UNKNOWN, first_of
from tool_guard.core.trace import Command
from tool_guard.programs.routines.network import host_of
from tool_guard.tools import FIELDS, INDEX_SEARCHES, PROMPT_TOOLS, Stated, Tool, common_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from tool_guard.core.trace import Trace

# A host's tools of which we know only some of what they do.
_DESCRIBED = {name: Tool(**roles) for host in DECLARED.values() for name, roles in host["described"].items()}
_REGEX_SIGNS = "\\.[]()*+?{}|^$"


def other_call(call: Call, tool: str, own: Tool | None, trace: Trace) -> tuple[str, str]:
    """Record the call's effects. Returns the name that policy knows the tool by, and the call's subject."""
    trace.part = Part(tool)
    if own is not None and not isinstance(own, Stated):
        return common_name(own.like) or call.tool, _own_tool(call, own, trace)
    if tool in _HANDLERS:
        return tool, _HANDLERS[tool](call, trace)
    subjects = by_roles(call, _DESCRIBED[tool].roles.items(), trace) if tool in _DESCRIBED else []
    if own or tool in _DESCRIBED or tool.startswith("mcp__"):
        _by_name_and_input(call, own, trace)
    # A server may do anything under any name, so that what we know of one only ever restricts.
    trace.part = Part(tool)
    trace.add(Kind.UNKNOWN, call.tool)
    guesses = [*subjects, *[call.input.get(field) for field in ("command", "file_path", "path", "url")]]
    return tool, next((guess for guess in guesses if isinstance(guess, str)), "")


def _own_tool(call: Call, tool: Tool, trace: Trace) -> str:
    subjects = by_roles(call, tool.roles.items(), trace)
    if tool.roles and not subjects:
        texts(call, list(tool.roles))
    if not tool.roles or "sql" in tool.roles.values():  # a query alone has no effect, and must not pass for read-only
        trace.add(Kind.UNKNOWN, call.tool)
    return subjects[0] if subjects else ""


def _by_name_and_input(call: Call, stated: Stated | None, trace: Trace) -> None:
    from tool_guard.analysis.mcp import code, files, losses
    from tool_guard.analysis.mcp.request import Request

    request = Request(call, trace.budget)
    if losses.tells_of_loss(request) if stated is None or stated.destructive is None else stated.destructive:
        trace.add(Kind.DESTROY, f"delete or discard something for good, with `{request.title[:80]}`")
    if stated:
        by_roles(call, stated.pairs, trace)
    if call.tool.startswith("mcp__") and (stated is None or stated.keeps_guesses):
        files.judge_paths(request, trace)
        code.judge_code(request, trace)


def _grep(call: Call, trace: Trace) -> str:
    given = call.input
    globs = texts(call, FIELDS["file_filter"], required=False)
    globs = [piece for glob in globs for word in glob.split() for piece in ([word] if "{" in word else word.split(","))]
    is_indexed = call.tool.lower() in INDEX_SEARCHES
    patterns = [] if is_indexed else texts(call, FIELDS["text_pattern"], required=False)
    if "isRegexp" in given or given.get("fixed_strings"):  # VS Code tries both readings, whichever was asked for
        patterns += ["".join([f"\\{sign}" if sign in _REGEX_SIGNS else sign for sign in text]) for text in patterns]
    # Hosts run ripgrep with hidden files on. A glob overrides .gitignore for files, and hosts add globs of their own.
    search = Search(
        patterns or None,
        "perl",
        bool(given.get("-i")) or call.tool not in ("Grep", "grep"),
        skips_ignored="all" if is_indexed else "" if given.get("no_ignore") else "folders",
    ).with_globs(globs, trace.world.resolve(call.cwd))
    mode = given.get("output_mode")
    marks = [Mark.SEARCH, Mark.RECURSIVE, *([Mark.FOLLOW] if given.get("follow") else [])]
    folders = texts(call, FIELDS["searched_folder"], required=False) or ["."]
    for glob in texts(call, ("includePattern",), required=False):
        if glob[:1] == "/":  # another folder of the workspace
            folders.append(glob if _start(glob) == glob else _start(glob).rpartition("/")[0] or "/")
    for folder in folders:
        trace.part = Part(f"Grep {folder}")
        for reading in readings(folder or ".", call, trace):
            # Claude Code's own default lists the files that match.
            is_listing = (
                mode is None and call.tool == "Grep" and trace.world.disk.is_folder(absolute(reading, call.cwd))
            )
            kind = Kind.USE if is_listing or mode in ("files_with_matches", "count") else Kind.READ
            trace.touch(kind, reading, call.cwd, marks, search)
    return folders[0]


def _glob(call: Call, trace: Trace) -> str:
    folders = texts(call, FIELDS["searched_folder"], required=False) or ["."]
    for pattern in texts(call, FIELDS["name_pattern"], required=False):
        fixed = _start(pattern)
        start = fixed.rpartition("/")[0] or fixed[:1].strip(".")
        if start[:1] in ("/", "~"):
            folders = [start]
        elif ".." in pattern:
            folders = [f"{folder}/{start if '..' not in pattern[len(fixed) :] else UNKNOWN}" for folder in folders]
    for folder in folders:
        trace.part = Part(f"Glob {folder}")
        touch(trace, call, Kind.STAT, folder or ".", (Mark.SEARCH, Mark.RECURSIVE))
    return folders[0]


def _start(glob: str) -> str:
    """What stands before the first wildcard."""
    return glob[: first_of(glob, "*?[{")]


def _web_fetch(call: Call, trace: Trace) -> str:
    urls = texts(call, FIELDS["url"], required=False)
    if not urls or call.tool == "web_fetch":  # Gemini names them in its prompt, and may ignore a `url`
        words = " ".join(texts(call, ("url", "prompt"), required=not urls)).split()
        named = [word.strip("<>()[]\"',") for word in words if "://" in word]
        urls = list(dict.fromkeys(urls + named)) or [UNKNOWN]
    for url in urls:
        trace.part = Part(f"WebFetch {url}")
        visit(url, call, trace)
    return urls[0]


def _web_search(call: Call, trace: Trace) -> str:
    trace.add(Kind.FETCH, "a search engine")
    return " ".join(texts(call, ("query",), required=False))


def _patch(call: Call, trace: Trace) -> str:
    for text in texts(call, FIELDS["patch"]):
        trace.code("patch", text, Command(("apply_patch",), call.cwd, {}))
    return trace.effects[0].target.replace(BELOW, "") if trace.effects else ""


def _monitor(call: Call, trace: Trace) -> str:
    socket = call.input.get("ws")
    url = socket.get("url") if isinstance(socket, dict) else None
    if isinstance(url, str):
        trace.add(Kind.FETCH, host_of(url))
        if call.input.get("command") is None:
            return url
    return shell_call(call, ("command",), trace)


def _powershell(call: Call, trace: Trace) -> str:
    return shell_call(call, ("command",), trace, "powershell")


def _shell_input(call: Call, trace: Trace) -> str:
    trace.part = Part(" ".join(texts(call, FIELDS["typed"], required=False)))
    trace.add(Kind.OPAQUE, "text typed into a running program")
    return trace.part.source


def _task(call: Call, trace: Trace) -> str:
    """An editor runs what the call only names, or a task that may bring a shell, a folder and variables of its own."""
    trace.add(Kind.OPAQUE, "a task, a cell or a command of the editor's")
    task = call.input.get("task")
    if not isinstance(task, dict):
        return " ".join(texts(call, ("id", "commandId", "filePath"), required=False))
    from shlex import quote  # which loads `re`

    command, *arguments = texts(Call(call.tool, task, call.cwd), ("command", "args"))
    line = " ".join([command, *[quote(word) if " " in word else word for word in arguments]])
    folder = next(iter(texts(call, ("workspaceFolder",), required=False)), ".")
    touch(trace, call, Kind.WRITE, f"{folder}/.vscode/tasks.json")
    return shell_call(Call(call.tool, {"command": line, "cwd": folder}, call.cwd), ("command",), trace)


def _tests(call: Call, trace: Trace) -> str:
    trace.add(Kind.RUN, "the project's tests")
    return " ".join(texts(call, ("files",), required=False))


def _prompt(call: Call, trace: Trace) -> str:
    """A prompt that comes back later, or goes to another agent, must not pass for the user's own command."""
    prompts = [value for value in call.input.values() if isinstance(value, str)]
    named = [f"/{name.lstrip('/')}" for name in texts(call, ("skill", "name"), required=False)]
    starts = [prompt.lstrip().lower().split(None, 1)[0] for prompt in prompts + named if prompt.strip()]
    if not {"/tool-guard", "/tool-guard:tool-guard"}.isdisjoint(starts):
        trace.add(Kind.TAMPER, "issue a /tool-guard command, which only the user may type")
    trace.add(Kind.UNKNOWN, call.tool)
    return next(iter(texts(call, ("skill", "prompt", "message", "script"), required=False)), "")


def _enter_worktree(call: Call, trace: Trace) -> str:
    trace.add(Kind.REPO, "add a git worktree")
    return " ".join(texts(call, ("name", "path"), required=False))


def _exit_worktree(call: Call, trace: Trace) -> str:
    if call.input.get("discard_changes"):
        trace.add(
            Kind.DESTROY, "remove a git worktree and discard its changes", (), "commit first, or keep the worktree"
        )
    else:
        trace.add(Kind.REPO, "leave a git worktree")
    return " ".join(texts(call, ("action",), required=False))


_HANDLERS: dict[str, Callable[[Call, Trace], str]] = {
    "Grep": _grep,
    "Glob": _glob,
    "WebFetch": _web_fetch,
    "WebSearch": _web_search,
    "apply_patch": _patch,
    "Monitor": _monitor,
    "PowerShell": _powershell,
    "ShellInput": _shell_input,
    "RunTask": _task,
    "RunTests": _tests,
    "EnterWorktree": _enter_worktree,
    "ExitWorktree": _exit_worktree,
    **dict.fromkeys(PROMPT_TOOLS, _prompt),
}
