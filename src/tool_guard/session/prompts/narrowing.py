"""The narrowest allow rule that covers some commands, or some paths."""

import shlex
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

from tool_guard.analysis.calls import analyse
from tool_guard.core.calls import Analysis, Call, InputError
from tool_guard.core.disk import Disk, is_within
from tool_guard.core.effects import CHANGES, LOOKS, ON_PATHS, Effect, Kind, Mark, Part
from tool_guard.core.limits import LimitError
from tool_guard.core.system import os
from tool_guard.core.text import has_wildcard, is_known, word_set
from tool_guard.core.wildcards import fits
from tool_guard.core.world import World
from tool_guard.policy.layer import PolicyError
from tool_guard.policy.rules.path_globs import PathGlob
from tool_guard.programs.matching import CommandPattern, outline, program_name
from tool_guard.state.folders import home_folder

Argv = tuple[str, ...]

# Their operands are code, or name it. The probes find the programs that start a command.
_INTERPRETERS = word_set(
    """sh bash dash zsh ksh fish pwsh python pypy ipython node nodejs deno bun tsx ts-node perl ruby php lua luajit
    rscript julia java tclsh osascript expect source . npx bunx uvx"""
)
_TASK_RUNNERS = word_set(
    "make gmake just task rake gradle gradlew mvn mvnw ant sbt mix ninja tox nox invoke npm pnpm yarn go"
)
_DATABASE_SHELLS = ("psql", "mysql", "mariadb", "sqlite3", "duckdb", "mongosh", "mongo", "redis-cli", "sqlcmd")
_RUNNING_MODULES = ("code", "timeit", "pdb", "runpy", "cProfile", "profile", "trace", "asyncio", "IPython", "sqlite3")
_PLAIN = LOOKS | {"run", "repo"}
_PROBE = "tool-guard-probe"
_MOST_WORDS = 30
_NOT_LITERAL = ("*", "REDACTED", "CONTENT", "\n")


class Rule(NamedTuple):
    """An entry of `commands.allow`, `paths.allow` or `tools.allow`."""

    section: str
    text: str
    access: str = ""

    def entry(self) -> str | dict[str, str]:
        if self.section == "tools":
            return self.text
        return {"run": self.text} if self.section == "commands" else {"glob": self.text, "access": self.access}


class Need(NamedTuple):
    """One thing in a call that an allow rule must cover: a command, a path from the project's root, or a tool.

    Needs of one `family` differ only in detail, so one rule may stand for them. A `plain` command only looks or builds.
    """

    section: str
    words: Argv
    family: Argv
    access: str = ""
    plain: bool = False


def needs_of(call: Call, effects: Sequence[Effect], root: str) -> dict[Need | None, list[Effect]]:
    """Each need with its effects. None holds those that no narrow rule can name."""
    if call.tool.startswith("mcp__"):
        return {Need("tools", (call.tool,), (call.tool,)): list(effects)}
    acting = {effect.part for effect in effects}
    by_command: dict[Part, list[Effect]] = {}
    needs: dict[Need | None, list[Effect]] = {}
    for effect in effects:
        # A rule covers what its command starts. A wrapper that does nothing itself, as `timeout`, needs none.
        owner = None
        part: Part | None = effect.part
        while part is not None:
            owner = part if part.argv and part in acting else owner
            part = part.parent
        if owner is None:
            needs.setdefault(_path_need(effect, root), []).append(effect)
        else:
            by_command.setdefault(owner, []).append(effect)
    if not effects:  # a gated shell asks even about `echo`
        with suppress(InputError, LimitError):
            by_command = {part: [] for part in _analysed(call).commands[-1:]}
    for owner, its in by_command.items():
        needs.setdefault(_command_need(tuple(owner.argv), its), []).extend(its)
    return needs or {None: []}


def _path_need(effect: Effect, root: str) -> Need | None:
    if effect.kind not in ON_PATHS or effect.remote or Mark.RECURSIVE in effect.marks or not is_known(effect.target):
        return None
    path = os.path.relpath(effect.target, root)
    if not is_within(effect.target, root) or path == "." or not set(path).isdisjoint("*?[\\"):
        return None
    folder, suffix = os.path.dirname(path), os.path.splitext(path)[1]
    family = f"{folder}/*{suffix}" if folder and suffix else f"./{path}"
    return Need("paths", (f"./{path}",), (family,), "write" if effect.kind in CHANGES else "read")


def _command_need(argv: Argv, effects: Sequence[Effect]) -> Need | None:
    if not _is_literal(argv[0]) or _pattern(argv[:1]) is None:
        return None
    family = tuple(outline(argv))
    plain = all(effect.kind in _PLAIN and not effect.remote for effect in effects) and all(map(_is_literal, argv[:2]))
    if program_name(argv[0]) in _INTERPRETERS:
        return Need("commands", argv, argv[: 3 if argv[1:2] == ("-m",) else len(family) + 1])
    # `npm run build` and `git push origin` are told apart by their first operand. `pytest a.py` is not.
    first = next((word for word in argv[1:_MOST_WORDS] if word[:1] != "-" and _covers([*family, word], [argv])), "")
    is_input = plain and _file_name(first) in [_file_name(effect.target) for effect in effects if effect.kind in LOOKS]
    return Need("commands", argv, (*family, first) if first and not is_input else family, plain=plain)


def _file_name(path: str) -> str:
    """A test runner takes `file::test`."""
    return os.path.basename(path.partition("::")[0].rstrip("/"))


def narrowest(needs: Sequence[Need]) -> Rule | None:
    """For needs of one family. None when the only rule that covers them all would cover too much."""
    first = needs[0]
    if first.section != "commands":
        text = first.words[0] if all(need.words == first.words for need in needs) else first.family[0]
        is_narrow = not has_wildcard(text) if first.section == "tools" else _is_glob(text)
        return Rule(first.section, text, first.access) if is_narrow else None
    words = _shared_words([need.words for need in needs])
    if words is None or _runs_anything(words):
        return None
    runs_tasks = program_name(words[0]) in _TASK_RUNNERS
    is_bare = all(word[:1] == "-" or (runs_tasks and word in ("run", "run-script")) for word in words[1:])
    is_too_wide = is_bare and (runs_tasks or not all(need.plain for need in needs))
    return None if is_too_wide or not set(first.family) <= set(words) else Rule("commands", shlex.join(words))


def exact_command(argv: Sequence[str]) -> str:
    """A `run` entry with all of the command's words. Empty where it could be made to cover other code."""
    is_narrow = 1 < len(argv) <= _MOST_WORDS and _covers(argv, [tuple(argv)]) and not _runs_anything(argv)
    return shlex.join(argv) if is_narrow else ""


def covers(rule: Rule, need: Need) -> bool:
    if rule.section != need.section:
        return False
    if rule.section == "commands":
        return CommandPattern(rule.text).surely_matches(need.words)
    if rule.section == "tools":
        return rule.text == need.words[0]
    folder, name = os.path.split(rule.text.removeprefix("./"))
    own_folder, own_name = os.path.split(need.words[0].removeprefix("./"))
    return rule.access == need.access and folder == own_folder and fits(name, own_name)


def _shared_words(commands: Sequence[Argv]) -> list[str] | None:
    """As many words of one command as a rule can require and still match them all."""
    argv = min(commands, key=len)[:_MOST_WORDS]
    kept = [0]
    for word in outline(argv)[1:]:
        if word in argv[kept[-1] + 1 :]:
            kept.append(argv.index(word, kept[-1] + 1))
    for index in range(1, len(argv)):
        for more in ([index, index + 1], [index]) if argv[index][:1] == "-" else ([index],):
            tried = sorted({*kept, *more})
            if tried[-1] < len(argv) and _covers([argv[at] for at in tried], commands):
                kept = tried
                break
    words = [argv[at] for at in kept]
    return words if _covers(words, commands) else None


def _covers(words: Sequence[str], commands: Sequence[Argv]) -> bool:
    pattern = _pattern(words) if all(map(_is_literal, words)) else None
    return pattern is not None and all(map(pattern.surely_matches, commands))


def _runs_anything(words: Sequence[str]) -> bool:
    """Whether more arguments could make the command run other code: a rule always permits more arguments."""
    program = program_name(words[0])
    if program in _DATABASE_SHELLS or any(
        (option in ("-c", "-e", "--eval") and " " in value) or (option == "-m" and value in _RUNNING_MODULES)
        for option, value in pairwise(words)
    ):
        return True
    if program in _INTERPRETERS:
        if len(words) == 1 or (words[1][:1] == "-" and not (words[1] == "-m" and words[2:])):
            return True
        if any(_covers(words, [(words[0], option, _PROBE, *words[1:])]) for option in ("-c", "-e", "-m")):
            return True
    probes = [(*words, *tail) for tail in ([], [_PROBE], ["--", _PROBE], ["-exec", _PROBE, ";"])]
    return any(_starts_probe(probe, program in _TASK_RUNNERS) for probe in probes if _covers(words, [probe]))


def _starts_probe(argv: Argv, runs_tasks: bool) -> bool:
    """A further task is the project's own code, as the first one is."""
    try:
        found = _analysed(Call("Bash", {"command": shlex.join(argv)}, "/"))
    except (InputError, LimitError):
        return True
    return any(part.argv[0] == _PROBE for part in found.commands) or any(
        effect.kind is Kind.OPAQUE or (effect.kind is Kind.RUN and _PROBE in effect.target and not runs_tasks)
        for effect in found.effects
    )


def _analysed(call: Call) -> Analysis:
    return analyse(call, World(Disk(), home_folder(), {}))


def _is_literal(word: str) -> bool:
    return is_known(word) and not any(mark in word for mark in _NOT_LITERAL)


def _pattern(words: Sequence[str]) -> CommandPattern | None:
    try:
        return CommandPattern(shlex.join(words))
    except ValueError:
        return None


def _is_glob(text: str) -> bool:
    try:
        return PathGlob(text).anchor == ""
    except PolicyError:
        return False
