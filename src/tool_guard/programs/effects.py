"""Applies a description's rules to one command, and so records its effects."""

from __future__ import annotations

from tool_guard.core.disk import absolute
from tool_guard.core.effects import KINDS, LOOKS, ON_HOSTS, ON_PATHS, Kind, Mark, marks_among
from tool_guard.core.search import Sieve
from tool_guard.core.text import (
    BUILT,
    COUNT,
    FETCHED,
    REVISION,
    UNKNOWN,
    Origin,
    carrying,
    file_behind,
    gap_from,
    is_known,
    origins_in,
    without_origins,
)
from tool_guard.core.trace import STANDARD_INPUT, SWITCHES
from tool_guard.programs.description import DescriptionError
from tool_guard.programs.options import Invocation
from tool_guard.programs.run import Run
from tool_guard.programs.terms import holds, phrase

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection

    from tool_guard.core.trace import Command, Trace
    from tool_guard.programs.description import Description, Rule
    from tool_guard.programs.run import Action


_ACTS = frozenset(KINDS.values()) - LOOKS
_LENIENT = (Mark.SETUP, Mark.BRANCH, Mark.LEASE)


def apply(
    description: Description,
    command: Command,
    trace: Trace,
    locate_paths: Callable[[Invocation, Command, Trace], None] | None = None,
) -> str:
    """Record what the command does, and return what it prints."""
    invocation = Invocation(description, command.argv[1:])
    if locate_paths:
        locate_paths(invocation, command, trace)
    if not invocation.operands and len(invocation.given) == 1 and _only_asks_for_help(invocation):
        return UNKNOWN
    run = Run(invocation, command, trace)
    is_doubtful = invocation.is_doubtful
    words = "".join(command.argv)
    has_origins = not words.isascii() or (len(run.stdin) > 1 and not run.stdin.isascii())
    acts = trace.count(_ACTS) if is_doubtful or has_origins else 0
    place, started = (trace.remote, trace.world), len(trace.commands)
    _apply_rules(invocation.subcommand.rules, run)
    trace.remote, trace.world = place
    output = run.output
    if output is None:
        output = FETCHED if run.fetched or FETCHED in words else UNKNOWN
    if is_doubtful or has_origins:
        has_acted = trace.count(_ACTS) > acts
        if is_doubtful:
            _admit_doubt(run, has_acted)
        passed_on = take_input(run.stdin, run.input_kind, not has_acted, trace) if run.input_kind else ""
        # What only computes prints its arguments, as a result or in an error. What starts a command leaves it to that.
        is_echoed = not has_acted and len(trace.commands) == started and run.input_kind is Kind.READ
        return carrying(output, passed_on, words if is_echoed else "")
    return output


def take_input(stdin: str, kind: Kind, is_filter: bool, trace: Trace) -> str:
    """Record what a program does with its input, and return what of it may be printed again."""
    path = file_behind(stdin)
    if path:
        if (Origin.INPUT, path) in origins_in(stdin):
            trace.touch(kind, path, "/")
        return stdin[0]
    if kind is Kind.READ and is_filter:
        return stdin
    if kind is not Kind.STAT:
        trace.expose(stdin, Kind.COPY if kind is Kind.COPY else Kind.USE)
    return FETCHED if FETCHED in stdin else UNKNOWN


def _only_asks_for_help(invocation: Invocation) -> bool:
    asked = invocation.unlisted
    return "help" in invocation.values or asked == ["--help"] or (asked == ["--version"] and not invocation.words)


def _apply_rules(rules: list[Rule], run: Run) -> None:
    held, values = False, run.values
    for rule in rules:
        if held and rule.chained:
            continue
        needs = rule.needs
        if needs and needs not in values:
            held = not rule.condition
            continue
        held = not rule.condition or holds(rule.condition, values)
        if held:
            if rule.action == "done":
                return
            action = _ACTIONS.get(rule.action) or action_named(rule.action)
            if action is None:
                raise DescriptionError(f"`{rule.action}` is not an action")
            action(run, rule)


def action_named(name: str) -> Action | None:
    """Actions that few calls need are loaded with their family."""
    match name:
        case "exec" | "code" | "script":
            from tool_guard.programs.routines.starting import ACTIONS
        case "members" | "scripts" | "tasks":
            from tool_guard.programs.routines.packages import ACTIONS
        case "search":
            from tool_guard.programs.routines.search import ACTIONS
        case "declared":
            from tool_guard.programs.routines.declared import ACTIONS
        case "kustomization":
            from tool_guard.programs.routines.kustomize import ACTIONS
        case "transfer":
            from tool_guard.programs.routines.transfer import ACTIONS
        case "fetch" | "send" | "form":
            from tool_guard.programs.routines.network import ACTIONS
        case "find" | "fd":
            from tool_guard.programs.routines.find import ACTIONS
        case "xargs" | "parallel":
            from tool_guard.programs.routines.xargs import ACTIONS
        case "target" | "lookup" | "manifest":
            from tool_guard.programs.targets.aims import ACTIONS
        case "shared" | "picked":
            from tool_guard.programs.routines.processes import ACTIONS
        case "mode":
            from tool_guard.programs.routines.mode import ACTIONS
        case "scratch" | "pathname" | "clear" | "pieces":
            from tool_guard.programs.routines.paths import ACTIONS
        case "setting" | "pathspec" | "changes" | "step" | "listed" | "files" | "current" | "submodules":
            from tool_guard.programs.routines.git import ACTIONS
        case _:
            return _ACTIONS.get(name)
    _ACTIONS.update(ACTIONS)
    return ACTIONS[name]


def _admit_doubt(run: Run, has_acted: bool) -> None:
    """What is not described is unknown, and never read-only."""
    invocation, trace = run.invocation, run.trace
    name = " ".join([invocation.description.name, *invocation.words])
    if invocation.surplus:
        trace.add(Kind.UNKNOWN, f"{name} {invocation.surplus[0][:60]}")
    elif "open" in invocation.styles and not invocation.doubtful_subcommand and has_acted:
        listed = invocation.option_names()
        for path in [value for spelling, value in invocation.given if value and spelling not in listed]:
            top = path[1:].partition("/")[0] if path[0] == "/" else ""  # `/api/v1` is no file
            if path.startswith("../") or (top and trace.world.disk.exists(f"/{top}")):
                trace.touch(Kind.USE, path, run.cwd)
    elif invocation.unlisted:
        trace.add(Kind.UNKNOWN, f"{name} {invocation.unlisted[0][:60]}")
    elif invocation.description.has_subcommands or not all(section.only_looks for section in invocation.sections):
        trace.add(Kind.UNKNOWN, f"{name} with an argument that could be any option")


def _touch(run: Run, rule: Rule) -> None:
    kind, trace = KINDS[rule.action], run.trace
    marks = run.marks(rule)
    for path in run.terms(rule):
        if path[:1] in "-/~":  # or it is empty
            if not path or (path in STANDARD_INPUT and kind in LOOKS) or (path == "-" and "stdout" in marks):
                continue
            path = run.path(path)
        if kind is Kind.WRITE:
            _write(run, path, marks, rule.safer)
        else:
            if kind is not Kind.STAT and kind is not Kind.DELETE:
                run.take_in(path, kind)
            trace.touch(kind, path, run.cwd, marks_among(marks) if marks else (), run.search, rule.safer)


def _write(run: Run, path: str, marks: Collection[str], safer: str) -> None:
    trace = run.trace
    text = FETCHED if run.fetched else None
    if "input" in marks:
        text = UNKNOWN if run.command.stdin is None else run.command.stdin
        if not file_behind(text):
            trace.expose(text, Kind.COPY)
        run.output = text if run.output is None and not is_known(text) and not file_behind(text) else run.output
        if "append" in marks:
            text = (trace.world.text_of(path, run.cwd) or "") + trace.world.text(text)
    elif text is None and "edit" in marks and FETCHED in (trace.world.written(path, run.cwd) or ""):
        text = FETCHED
    elif text is None and "built" in marks:
        # A build that fails leaves a script or a download in place.
        earlier = trace.world.text(trace.world.text_of(path, run.cwd) or UNKNOWN)
        is_program = earlier == UNKNOWN or ("\0" in earlier and FETCHED not in earlier)
        text = BUILT if is_program or (earlier[:2] != "#!" and _cannot_be_run(run, path)) else earlier
    trace.touch(Kind.WRITE, path, run.cwd, marks_among(marks), None, safer)
    if text is not None:
        trace.world.note_text(path, run.cwd, text)


def _cannot_be_run(run: Run, path: str) -> bool:
    world = run.trace.world
    status = None if world.changes else world.disk.status(world.resolve(absolute(path, run.cwd)))
    return status is not None and not status.st_mode & 0o111


def _state(run: Run, rule: Rule) -> None:
    words = phrase(rule.terms[0], run.values) if rule.terms else " ".join(run.command.argv[:2])
    kind, marks = KINDS[rule.action], marks_among(run.marks(rule))
    if marks and (run.invocation.unlisted or run.invocation.unsure):  # such an option may make it anything else
        marks = tuple([mark for mark in marks if mark not in _LENIENT])
    if Mark.SETUP in marks:  # it is the project in this folder that is set up, and a grant stops at the edge
        run.trace.touch(Kind.STAT, ".", run.cwd)
    if kind is Kind.SECRET and not marks:  # whether it is shown depends on where the output goes
        run.trace.printed.append(gap_from(Origin.SECRET, words))
        marks = (Mark.POSSIBLE,)
    run.trace.add(kind, run.step(words) if run.step else words, marks, rule.safer)


def _passes(run: Run, rule: Rule) -> None:
    """`passes:KIND files`: the command is a filter, if nothing about it but its files is in doubt."""
    invocation, files = run.invocation, run.terms(rule)
    if not invocation.is_doubtful and all(map(is_known, set(run.command.argv).difference(files))):
        named = [] if files == ["-"] else files
        run.trace.part.sieve = Sieve(rule.marks[0], dict(invocation.given), run.values, named, run.cwd)


def _variables(run: Run, rule: Rule) -> None:
    """`variables names`: prints those of the environment, or all."""
    from tool_guard.secrets.environment import printed_variables

    run.output = printed_variables(run.trace.world, run.command.env, run.terms(rule))


def _chdir(run: Run, rule: Rule) -> None:
    for folder in run.terms(rule)[-1 if "last" in rule.marks else 0 :]:
        run.cwd = absolute(run.path(folder), run.cwd)
        run.trace.work_in(run.cwd)


def _on(run: Run, rule: Rule) -> None:
    given = file_behind(run.command.stdin or "")
    text = run.trace.world.text_of(given, "/") if given else None
    run.trace.go_to(without_origins(phrase(rule.terms[0], run.values)) or UNKNOWN)
    if text is not None:  # the file on its standard input goes along
        run.trace.world.note_text(given, "/", text)
    run.cwd = UNKNOWN


def _choose(run: Run, rule: Rule) -> None:
    """`choose key value`: later commands find the setting changed. With no value, it is not known to what."""
    run.trace.choose(rule.terms[0][0][1:], "".join(run.terms(rule, 1)[:1]) or UNKNOWN, run.cwd)


def _load(run: Run, rule: Rule) -> None:
    """`load files`: the command, and what it starts, gets their variables."""
    from tool_guard.secrets.environment import with_files

    paths = [without_origins(absolute(path, run.cwd)) for path in run.terms(rule)]
    run.command.env = with_files(run.trace, run.command.env, paths)


def _switches(run: Run, rule: Rule) -> None:
    """`switches names`: the shell that the command starts has these options on."""
    if names := run.terms(rule):
        run.command.env = {**run.command.env, SWITCHES: " ".join(names)}


def _input(run: Run, rule: Rule) -> None:
    run.input_kind = KINDS[rule.marks[0]]


def _exists(run: Run, rule: Rule) -> None:
    """`exists name paths` gives `name` those of the paths that are there, or are patterns for files."""
    trace = run.trace
    found = [
        path
        for path in run.terms(rule, 1)
        if path in (".", "..") or "*" in path or trace.world.disk.exists(absolute(path, run.cwd))
    ]
    if found:
        run.values.setdefault(rule.terms[0][0], []).extend(found)


def _set(run: Run, rule: Rule) -> None:
    """`set name values` adds to a name; with no values it just raises it as a flag."""
    found = run.terms(rule, 1)
    if found or len(rule.terms) == 1:
        run.values[rule.terms[0][0]] = run.values.get(rule.terms[0][0], []) + found


def _words(run: Run, rule: Rule) -> None:
    """`words name texts` gives `name` the words and `$variables` of some code, less its `.fields`."""
    import re

    run.values[rule.terms[0][0]] = re.findall(r"(?<![\w.])\$?\w+", " ".join(run.terms(rule, 1)))


def _prints(run: Run, rule: Rule) -> None:
    stdin = run.stdin
    if "names" in rule.marks:  # of each `name=value` line. A value of several lines is not cut off.
        run.filter_input(lambda line: "\n" in line)
    elif "fetched" in rule.marks:
        run.fetched = True
    elif "revision" in rule.marks:
        run.output = REVISION + "\n"
    elif "count" in rule.marks:
        run.output = COUNT + "\n"
    elif "content" in rule.marks:
        shown = gap_from(Origin.CONTENT, file_behind(stdin), stdin[0]) if file_behind(stdin) else stdin or UNKNOWN
        texts = [shown if path in STANDARD_INPUT else run.content(path) for path in run.terms(rule) or "-"]
        run.output = texts[0] if len(texts) == 1 else "".join(map(run.trace.world.text, texts))
    elif "paths" in rule.marks:
        # Some of the lines of `find`'s output are still some of the files under its folder.
        is_listing = any(origin is Origin.LINE for origin, _ in origins_in(stdin))
        if is_listing or (not is_known(stdin) and UNKNOWN not in stdin and not run.fetched):
            run.output = stdin
    else:
        run.output = "".join([f"{line}\n" for line in run.terms(rule)]) or None


_ACTIONS: dict[str, Action] = {
    **{kind: _touch if kind in ON_PATHS else _state for kind in KINDS.values() if kind not in ON_HOSTS},
    "variables": _variables,
    "passes": _passes,
    "chdir": _chdir,
    "on": _on,
    "choose": _choose,
    "load": _load,
    "switches": _switches,
    "input": _input,
    "exists": _exists,
    "set": _set,
    "words": _words,
    "prints": _prints,
}
