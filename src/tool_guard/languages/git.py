"""Git's libraries. Each call that can lose or publish work is handed on as the command that it stands for."""

from __future__ import annotations

from tool_guard.core.text import UNKNOWN
from tool_guard.languages.values import Ref, either, element, joined, options_among, table, texts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tool_guard.languages.actions import Actions
    from tool_guard.languages.values import Value

SIMPLE_GIT = "simple-git()"
_SIMPLE_COMMANDS = table("""
*: raw
add *: add
branch *: branch
branch -d *: deleteLocalBranch deleteLocalBranches
checkout *: checkout
clean *: clean
commit -m *: commit
push *: push
push --tags *: pushTags
rebase *: rebase
remote *: remote
remote remove *: removeRemote
reset *: reset
rm -f *: rm
stash *: stash
tag *: tag
""")
_MODES = table("""
--hard: hard HARD
--soft: soft SOFT
--mixed: mixed MIXED
--merge: merge MERGE
--keep: keep KEEP
""")
_CLEAN_LETTERS = {"FORCE": "f", "DRY_RUN": "n", "RECURSIVE": "d", "IGNORED_INCLUDED": "x", "IGNORED_ONLY": "X"}
# GitPython's own keywords, which git never sees.
_NOT_OPTIONS = ("with_", "as_", "std", "kill_", "allow_unsafe", "strip_", "env", "istream", "output_", "progress")


def constant(name: str) -> str:
    """A member of simple-git's `ResetMode` or `CleanOptions`."""
    owner, _, member = name.rpartition(".")
    return member if owner.endswith("ResetMode") else _CLEAN_LETTERS.get(member, "q")


def call_simple_git(callee: Ref, arguments: list[Value], actions: Actions) -> Value:
    """Calls are chained, so each gives the client back. Its subject lists the folders that it may be in."""
    owner, _, method = callee.name.rpartition(".")
    if "()" not in callee.name or method == "cwd":
        options = options_among(arguments)
        folder = options.get("baseDir", options.get("path", ".")) if options or not arguments else arguments[0]
        folders = callee.subject if isinstance(callee.subject, list) else []
        folders.append(folder)  # `cwd` moves the client itself, under every name that it has
        return Ref(SIMPLE_GIT, folders)
    if owner == SIMPLE_GIT and method in _SIMPLE_COMMANDS:
        words = _words([one for one in arguments if not (type(one) is Ref and " " in one.name)])  # less callbacks
        if method == "reset" and arguments and not isinstance(arguments[0], list | dict) and words:
            words[0] = either([_MODES.get(mode, mode) for mode in texts(words[0])])
        elif method == "clean" and arguments and not isinstance(arguments[0], dict):
            mode = joined(arguments[0]) if isinstance(arguments[0], list) else arguments[0]
            words = [joined(["-", mode]), *_words(arguments[1:])]
        elif method.startswith("deleteLocal") and any(one is True for one in arguments[1:2]):
            words.append("--force")
        _run([*_SIMPLE_COMMANDS[method].split()[:-1], *words], element(callee.subject), actions)
    return Ref(SIMPLE_GIT, callee.subject) if owner == SIMPLE_GIT else UNKNOWN


def call_git_python(callee: Ref, arguments: list[Value], keywords: dict[str, Value], actions: Actions) -> None:
    *_, before, owner, method = ["", *callee.name.split(".")]
    given = dict(keywords)

    def take(position: int, keyword: str, default: Value = None) -> Value:
        return given.pop(keyword, arguments[position] if position < len(arguments) else default)

    words: list[Value]
    if owner == "git":
        words = _words(arguments)[1:] if method == "execute" else [method.replace("_", "-"), *arguments]
    elif method == "reset" and any("hard" in str(getattr(one, "name", one)).lower() for one in arguments[1:2]):
        words = ["reset", "--hard"]  # pygit2 and Dulwich
    elif (owner, method) == ("porcelain", "clean"):
        words = ["clean", "-fd"]
        given.clear()
    elif method == "reset" and take(1 if owner == "index" else 2, "working_tree"):
        words = ["reset", "--hard", take(0, "commit", "HEAD")]
        given.clear()
    elif method == "checkout" and take(owner == "index", "force") is True:
        words = ["checkout", "--force", *(["--", take(0, "paths") or "."] if owner == "index" else [])]
    elif (owner, method) == ("index", "remove") and take(1, "working_tree"):
        words = ["rm", "--", take(0, "items")]
    elif (owner, method) == ("index", "add"):
        words = ["add", "--force", "--", take(0, "items")]
        given.clear()
    elif method == "push":
        words = ["push", owner if before == "remotes" else "origin", take(2 * (owner == "porcelain"), "refspec")]
    elif method in ("delete_head", "delete_tag"):
        words = ["branch" if method == "delete_head" else "tag", "-d", *arguments]
    else:
        return
    words = _words(words)
    folder = callee.subject if callee.name.startswith("git.") else "."
    if not method.startswith(("update_env", "custom_env", "set_persistent", "clear_cache")):
        _run([*words[:1], *_options(given), *words[1:]], folder, actions)


def _options(keywords: dict[str, Value]) -> list[Value]:
    """`force=True` is `--force`, and `n=3` is `-n3`."""
    words = []
    for name, value in keywords.items():
        if value is not None and value is not False and not name.startswith(_NOT_OPTIONS):
            flag = "-" + name if len(name) == 1 else "--" + name.replace("_", "-")
            is_switch = value is True or name in ("f", "force")
            words.append(flag if is_switch else joined([flag, value], "=" * (len(name) > 1)))
    return words


def _words(arguments: list[Value]) -> list[Value]:
    """Lists are spread, and an object holds options: `{"--force": null}`."""
    words: list[Value] = []
    for one in arguments:
        if isinstance(one, dict):
            words += [key if value in (None, True) else joined([key, value], "=") for key, value in one.items()]
        elif one is not None and not isinstance(one, bool):
            words += one if isinstance(one, list) else [one]
    return words


def _run(words: list[Value], folder: Value, actions: Actions) -> None:
    actions.start(["git", *words], {"cwd": folder}, False)
