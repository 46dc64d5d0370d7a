"""The recipes that a Makefile runs for the goals in `command.argv[1:]`, where `NAME=value` overrides a variable."""

from __future__ import annotations

from tool_guard.core.effects import Kind
from tool_guard.core.text import UNKNOWN, is_known, unix_text
from tool_guard.core.trace import Command
from tool_guard.programs.manifests import text_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tool_guard.core.trace import Trace

_BUILT_IN = {"RM": "rm -f", "MAKE": "make", "CC": "cc", "CXX": "g++", "AR": "ar", "SHELL": "/bin/sh"}
_CONDITIONALS = {"ifeq": 1, "ifneq": 1, "ifdef": 1, "ifndef": 1, "else": 0, "endif": -1}  # how each changes the depth
_INCLUDES = ("include", "-include", "sinclude")
_LONGEST_VALUE = 64 * 1024
_DEEPEST = 16
_MOST_VALUES = 16


def analyse(text: str, command: Command, trace: Trace) -> None:
    trace.add(Kind.RUN, "the project's Makefile")
    goals = [goal for goal in command.argv[1:] if "=" not in goal]
    if not all(map(is_known, goals)):
        trace.add(Kind.UNKNOWN, "a make goal that cannot be worked out")
    started: set[str] = set()
    for choice in range(1, _MOST_VALUES + 1):
        makefile = _Makefile(command, trace, choice, started)
        makefile.read(text, ())
        makefile.build(goals or makefile.expand("$(.DEFAULT_GOAL)").replace(UNKNOWN, "").split() or makefile.first[:1])
        if not makefile.has_more_values:
            return
    trace.add_unexcused(Kind.UNKNOWN, f"a variable of make's with more than {_MOST_VALUES} values")


class _Rule:
    __slots__ = ("assignment", "prerequisites", "recipe")

    def __init__(self, prerequisites: list[str], assignment: str = "") -> None:
        self.prerequisites = prerequisites
        self.assignment = assignment  # which holds for the target and its prerequisites
        self.recipe: list[str] = []


class _Makefile:
    """One reading. Both arms of a conditional are read, and every target counts as out of date.

    A conditional does not change a variable that has had `choice` values, so that each reading follows the next one.
    """

    def __init__(self, command: Command, trace: Trace, choice: int, started: set[str]) -> None:
        self.command = command
        self.trace = trace
        self.choice = choice
        self.started = started
        self.has_more_values = False
        self.counts: dict[str, int] = {}  # of each variable's values
        self.open_conditionals = 0
        self.variables = {**_BUILT_IN, "HOME": trace.world.home, "CURDIR": command.cwd, "PWD": command.cwd}
        self.variables |= command.env
        self.fixed = dict(word.split("=", 1) for word in command.argv[1:] if "=" in word)
        self.rules: dict[str, list[_Rule]] = {}
        self.patterns: list[str] = []
        self.first: list[str] = []

    def read(self, text: str, includers: tuple[str, ...]) -> None:
        rule = None
        lines = iter(unix_text(text).replace("\\\n", " ").split("\n"))
        for line in lines:
            self.trace.budget.spend()
            if line.startswith("\t") and rule:
                rule.recipe.append(line)
                continue
            bare = line.partition("#")[0].replace("\t", " ").strip()
            keyword, _, rest = bare.removeprefix("override ").removeprefix("export ").partition(" ")
            if keyword == "define":
                body = iter(lambda: next(lines, "endef").strip(), "endef")
                self._assign(rest.rstrip(" =:"), "\n".join(body))
            elif keyword in _INCLUDES:
                self._include(self.expand(rest).split(), includers)
            elif (change := _CONDITIONALS.get(keyword.partition("(")[0])) is not None:
                self.open_conditionals = max(0, self.open_conditionals + change)
                self.expand(bare)
            elif keyword:
                rule = self._statement(line)

    def _include(self, names: list[str], includers: tuple[str, ...]) -> None:
        """`*.d` stands for a compiler's lists of headers, which are long and hold no recipes."""
        from tool_guard.programs.routines.scripts import first_file
        from tool_guard.programs.windows import matches

        cwd, trace = self.command.cwd, self.trace
        for name in [each for glob in names if not glob.endswith("*.d") for each in matches(glob, cwd, trace)]:
            path = first_file([name], cwd, trace)
            if path and path not in includers:
                with trace.budget:
                    self.read(text_of(path, trace) or "", (*includers, path))

    def _statement(self, line: str) -> _Rule | None:
        bare = line.partition("#")[0]
        name, equals, value = bare.partition("=")
        if equals and ":" not in name.rstrip(":"):
            self._assign(name, value.strip())
            return None
        head, semicolon, _ = bare.partition(";")
        targets, colon, prerequisites = self.expand(head).partition(":")
        if not colon:
            return None
        if "=" in prerequisites:
            rule = _Rule([], bare.partition(":")[2])
        else:
            rule = _Rule(prerequisites.replace("|", " ").replace(":", " ").split())
        rule.recipe += [line.partition(";")[2]] if semicolon else []
        for target in targets.split():
            if "%" in target and target not in self.rules:
                self.patterns.append(target)
            elif not target.startswith(".") and not rule.assignment:
                self.first.append(target)
            self.rules.setdefault(target, []).append(rule)
        return rule

    def _assign(self, left: str, value: str) -> None:
        name, operator = (left.rstrip(":?+!").split() or [""])[-1], left[-1:]
        if operator == "?" and name in self.variables and not self.open_conditionals:
            return
        if operator != "+":
            self.counts[name] = self.counts.get(name, name in self.variables) + 1
            if self.open_conditionals and self.counts[name] > self.choice:
                self.has_more_values = True
                return
        if operator == "!":
            self._run(self.expand(value))
            value = UNKNOWN
        elif operator == ":":
            value = self.expand(value).replace("$", "$$")
        elif operator == "+":
            value = f"{self.variables.get(name, '')} {value}"
        self.variables[name] = value if len(value) <= _LONGEST_VALUE else UNKNOWN

    def expand(self, text: str, depth: int = 0) -> str:
        pieces = []
        at = size = 0
        while 0 <= (dollar := text.find("$", at)) < len(text) - 1:
            end = _reference_end(text, dollar + 1)
            name = text[dollar + 2 : end - 1] if end > dollar + 2 else text[dollar + 1]
            value = "$" if name == "$" else self._value(name, depth + 1) if size < _LONGEST_VALUE else UNKNOWN
            self.trace.budget.spend(1 + len(name) // 16 + len(value) // 256)
            pieces += [text[at:dollar], value]
            at, size = end, size + len(value)
        return "".join(pieces) + text[at:]

    def _value(self, name: str, depth: int) -> str:
        if depth > _DEEPEST:
            return UNKNOWN
        function, space, argument = self.expand(name, depth).partition(" ")
        if function == "shell":
            self._run(argument)
        elif function == "call":
            function, space = argument.partition(",")[0].strip(), ""
        elif function in ("wildcard", "strip", "sort", "abspath", "realpath"):
            return argument
        if space:
            return UNKNOWN
        value = self.fixed.get(function, self.variables.get(function, UNKNOWN))
        if f"$({function})" in value:
            return UNKNOWN
        return self.expand(value, depth)

    def _run(self, script: str) -> None:
        if script.strip() and script not in self.started:
            self.started.add(script)
            self.trace.code("sh", script, Command(["sh"], self.command.cwd, self.command.env))

    def build(self, goals: list[str]) -> None:
        pending, seen = [(goal, self.variables) for goal in goals[::-1]], set(goals)
        while pending:
            target, self.variables = pending.pop()
            rules = self._rules_for(target)
            for name, _, value in [rule.assignment.partition("=") for rule, _ in rules if rule.assignment]:
                self.trace.budget.spend(len(self.variables) // 64)
                self.variables = dict(self.variables)
                self._assign(name, value.strip())
            for rule, stem in rules:
                needs = [name.replace("%", stem) for name in rule.prerequisites]
                self.trace.budget.spend(1 + len(needs))
                pending += [(name, self.variables) for name in needs if name not in seen and len(name) < 256]
                seen.update(needs)
                self.variables |= {"@": target, "<": "".join(needs[:1]), "^": " ".join(needs), "*": stem}
                lines = [self.expand(line).split("\n") for line in rule.recipe]
                scripts = [one.lstrip("\t @-+") for line in lines for one in line]
                for script in ["\n".join(scripts)] if ".ONESHELL" in self.rules else scripts:
                    self._run(script)

    def _rules_for(self, target: str) -> list[tuple[_Rule, str]]:
        found = [(rule, "") for rule in self.rules.get(target, ())]
        if any(rule.recipe for rule, _ in found):
            return found
        self.trace.budget.spend(len(self.patterns) // 8)
        for pattern in self.patterns:
            start, _, end = pattern.partition("%")
            if target.startswith(start) and target.endswith(end):
                rules = [rule for rule in self.rules[pattern] if start or end or not rule.prerequisites]
                found += [(rule, target[len(start) : len(target) - len(end)]) for rule in rules]
        return found


def _reference_end(text: str, at: int) -> int:
    closer = {"(": ")", "{": "}"}.get(text[at])
    if closer is None:
        return at + 1
    depth = 0
    for position in range(at, len(text)):
        depth += (text[position] == text[at]) - (text[position] == closer)
        if not depth:
            return position + 1
    return len(text)
