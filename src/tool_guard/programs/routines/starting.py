"""Actions that hand over to something else: another program, code in an argument, a script in a file."""

from __future__ import annotations

from tool_guard.core.disk import absolute
from tool_guard.core.effects import Kind, Mark
from tool_guard.core.limits import MAX_SCRIPT, too_large
from tool_guard.core.text import BUILT, FETCHED, UNKNOWN, file_behind, is_all_gap, is_known, unix_text
from tool_guard.core.trace import IN_PROJECT_CODE, STANDARD_INPUT, WINDOWS_SHELLS, Command
from tool_guard.programs.catalog import find
from tool_guard.programs.manifests import is_own_program, is_there, nearest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from tool_guard.core.trace import Trace
    from tool_guard.programs.description import Rule
    from tool_guard.programs.run import Action, Run

# Languages whose files on disk are the project's code, and are read all the same for what they plainly do.
_SHELLS = ("sh", *WINDOWS_SHELLS)
_RECIPES = ("make", "just", "task", "package")
_FOLLOWED = (*_SHELLS, *_RECIPES)
# Languages whose files on disk are the project's code, and are read only when they are new.
_GENERAL = ("python", "javascript", "perl", "ruby", "php", "other")


def _exec(run: Run, rule: Rule) -> None:
    """`exec words`. With `:assign`, leading NAME=value words set variables. `:local` and `:own` vouch for a program."""
    argv, marks = run.terms(rule), run.marks(rule)
    env = dict(run.command.env) if not run.trace.remote else {}
    assignments = list(run.values.get("env", ()))
    if "assign" in marks:
        count = next((at for at, word in enumerate(argv) if "=" not in word[1:] and word != "-"), len(argv))
        assignments, argv = assignments + argv[:count], argv[count:]
        is_cleared = "cleared" in run.values or "-" in assignments
        env = {name: env[name] for name in env if not is_cleared and name not in run.values.get("unset", ())}
    for assignment in assignments:
        name, _, value = assignment.partition("=")
        env[name] = value
    if not argv:
        return
    run.input_kind = None
    # After an option that is not described, either of the first two words may be the program.
    for words in [argv[1:], argv] if run.invocation.doubtful_start and argv[1:] else [argv]:
        if "local" in marks:
            words = [_package_program(words[0]), *words[1:]]
        for cwd in run.folders():
            command = Command(words, cwd, env, run.command.stdin)
            command.is_own = "own" in marks or ("local" in marks and _is_declared(words[0], cwd, run.trace))
            run.output = run.trace.run(command)


def _is_declared(name: str, cwd: str, trace: Trace) -> bool:
    return "/" not in name and is_known(name) and not find(name) and is_own_program(name, cwd, trace)


def _package_program(name: str) -> str:
    """`rimraf@5` and `@acme/cli@2` start `rimraf` and `cli`."""
    if name[:1] == "@" or ("@" in name and "/" not in name):
        return name.rpartition("/")[2].partition("@")[0]
    return name


def _code(run: Run, rule: Rule) -> None:
    """`code:language text arguments`. Several texts are lines of one program; `:words` and `:each` say otherwise."""
    language = rule.marks[0]
    texts = run.terms(rule, 0, 1)
    stdin = run.command.stdin
    if "stdin" in rule.terms[0] and (not texts or texts[0] is stdin):
        _run_input(run, language, run.terms(rule, 1))
    elif texts:
        if len(texts) > 1 and "each" not in rule.marks:
            texts = [(" " if "words" in rule.marks else "\n").join(texts)]
        argv = run.terms(rule, 1) or run.command.argv[:1]
        for cwd in run.folders():
            command = Command(argv, cwd, run.command.env, stdin)
            for text in texts:
                _hand_over(run, language, text, command)


def _script(run: Run, rule: Rule) -> None:
    """`script:language path arguments`. With `:up`, it is the first of the names that is here or in a folder above."""
    language, arguments = rule.marks[0], run.terms(rule, 1)
    if "module" in rule.marks or "matching" in rule.marks or "tests" in rule.marks:
        _found_scripts(run, rule)
        return
    paths = run.terms(rule, 0, 1)
    may_be_value = run.invocation.doubtful_start and arguments and paths == run.values.get("first")
    if may_be_value and not is_there(absolute(paths[0], run.cwd), run.trace):
        run.trace.add(Kind.UNKNOWN, f"{run.command.argv[0]} with an option that may take {paths[0][:60]} as its value")
    for path in [nearest(paths, run.cwd, run.trace) or paths[0]] if "up" in rule.marks and paths else paths:
        if path in STANDARD_INPUT:
            _run_input(run, language, [path, *arguments])
            continue
        command = Command([path, *arguments], run.cwd, run.command.env, run.command.stdin)
        if (piped := run.trace.world.piped(path)) is not None:
            _hand_over(run, language, piped, command)
        else:
            run.output = run_file(language, path, command, run.trace) or run.output


def _found_scripts(run: Run, rule: Rule) -> None:
    """The term holds a Python module's name, patterns for paths, or a test runner's operands."""
    from tool_guard.programs.routines.modules import new_files, python_module, python_path, test_files
    from tool_guard.programs.routines.scripts import first_file, read_script

    language, names, trace, is_test = rule.marks[0], run.terms(rule, 0, 1), run.trace, "tests" in rule.marks
    command = Command(run.command.argv, run.cwd, run.command.env, run.command.stdin)
    if is_test:
        paths = test_files(language, names, command, trace)
    elif "matching" in rule.marks:
        paths = [first_file([path], "/", trace) for path in new_files(names, run.cwd, trace)]
    else:
        folders = python_path("", command, trace)
        paths = [python_module(name, folders, trace, file) for name in names for file in ("__init__", "__main__")]
    for path in dict.fromkeys(paths):
        command.argv = [path, *run.terms(rule, 1)]
        read_script(language, path, command, trace, is_test)


def _run_input(run: Run, language: str, argv: Sequence[str]) -> None:
    stdin, name = run.command.stdin, run.command.argv[0]
    if stdin is not None:
        run.input_kind = None
        for content in run.trace.contents[-1:] if language != "patch" else ():
            content.is_code = True
        _hand_over(run, language, stdin, Command(argv or [name], run.cwd, run.command.env))
    elif language in _GENERAL or language in _SHELLS:
        run.trace.add(Kind.OPAQUE, f"an interactive {name}, which runs whatever is typed into it")
    else:
        run.trace.add(Kind.UNKNOWN, f"{name} with input that is not shown")


def _hand_over(run: Run, language: str, text: str, command: Command) -> None:
    if (path := file_behind(text))[:1] == "/":
        output = run_file(language, path, command, run.trace)
    else:
        output = run.trace.code(language, text, command)
    if language in _SHELLS:
        run.output = output
        if command.stdin is not None:
            run.input_kind = None
    elif output and FETCHED in output:
        run.fetched = True


def run_file(language: str, path: str, command: Command, trace: Trace) -> str | None:
    """Judge a file of code. Returns what it prints, where the file could be read."""
    is_program = language in _FOLLOWED or language in _GENERAL
    trace.touch(Kind.USE, path, command.cwd)
    if FETCHED in path:
        trace.add(Kind.REMOTE_CODE, "run a script whose name was downloaded")
    # A Makefile or package.json that can be read names the very goal that runs.
    if is_program and not (language in _RECIPES and trace.world.text_of(path, command.cwd) not in (None, UNKNOWN)):
        trace.add(Kind.RUN, path.rpartition("/")[2] if path[:1] == "/" else path)
    path, written = trace.world.origin_of(path, command.cwd)
    if written == BUILT and language == "other":
        return None
    scripts = (*trace.scripts, absolute(path, command.cwd))
    if written is not None and (FETCHED in written or not is_all_gap(written or " ")):
        if language in _SHELLS or language not in _FOLLOWED:
            with trace.setting(scripts=scripts):
                return trace.code(language, written, command)
    elif language in _GENERAL:
        return None if language == "other" else run_if_new(language, path, command, trace)
    text = trace.world.text_of(path, command.cwd)
    if text is None or is_all_gap(text or " "):
        if trace.world.is_too_large(path, command.cwd):
            trace.add(Kind.UNREAD, too_large(path))
        elif language == "diff":
            trace.touch(Kind.WRITE, UNKNOWN, command.cwd, (Mark.EDIT,))
        elif not is_program:
            trace.add(Kind.UNKNOWN, f"the {language} in {path}, which cannot be read")
        elif text is not None and language in _SHELLS and not trace.world.disk.exists(absolute(path, command.cwd)):
            trace.add(Kind.OPAQUE, f"{path}, which this call writes with text that cannot be worked out")
        elif text is not None:
            # An edit in place: what the file held before is the best guide to what it holds now.
            text = trace.world.disk.text(absolute(path, command.cwd), MAX_SCRIPT)
        if text is None or is_all_gap(text or " "):
            return None
    if is_program:
        text = unix_text(text)
    with trace.setting(excused=IN_PROJECT_CODE if is_program else trace.excused, scripts=scripts):
        return trace.code(language, text, command)


def run_if_new(language: str, path: str, command: Command, trace: Trace) -> str | None:
    from tool_guard.programs.routines.modules import entry_file
    from tool_guard.programs.routines.scripts import read_script

    return read_script(language, entry_file(language, path, command.cwd, trace), command, trace)


ACTIONS: Mapping[str, Action] = {"exec": _exec, "code": _code, "script": _script}
