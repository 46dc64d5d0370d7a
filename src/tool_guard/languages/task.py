"""The commands that a Taskfile runs. `command.argv` is the file, Task's operands, `--` and the arguments after it."""

from __future__ import annotations

import re
import shlex

from tool_guard.core.disk import absolute
from tool_guard.core.effects import Kind
from tool_guard.core.globs import fits_stars
from tool_guard.core.jsontext import as_list
from tool_guard.core.text import UNKNOWN
from tool_guard.core.trace import Command
from tool_guard.core.yamltext import mapping_in
from tool_guard.languages.values import bounded
from tool_guard.programs.manifests import strings, table, text_of
from tool_guard.programs.routines.scripts import first_file

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from tool_guard.core.trace import Trace
    from tool_guard.programs.manifests import Table

_FILES = [
    f"{name}{dist}.{end}" for dist in ("", ".dist") for end in ("yml", "yaml") for name in ("Taskfile", "taskfile")
]
_ACTION = re.compile(r"\{\{-?\s*+((?:[^{}]|\}(?!\}))*+)\}\}")
_VARIABLE = re.compile(r"""\.(\w++)(?:\s*+\|\s*+default\s++"([^"]*+)")?|default\s++"([^"]*+)"\s++\.(\w++)""")
_CONTROL = {"if": "", "end": "", "range": "", "with": "", "else": "\n"}


def analyse(text: str, command: Command, trace: Trace) -> None:
    trace.add(Kind.RUN, "the project's Taskfile")
    path, *words = command.argv
    path, cut = absolute(path, command.cwd), [*words, "--"].index("--")
    folder = path.rpartition("/")[0]
    given = dict(word.split("=", 1) for word in words[:cut] if "=" in word)
    known = {"HOME": trace.world.home, "ROOT_DIR": folder, "USER_WORKING_DIR": command.cwd, **command.env}
    known["CLI_ARGS"] = shlex.join(words[cut + 1 :])
    taskfile = _Taskfile(path, folder, text, known, given, command, trace)
    for name in [word for word in words[:cut] if "=" not in word] or ["default"]:
        taskfile.start(name, {})


class _Taskfile:
    """Every task counts as out of date, and every arm of a template as taken. `fixed` overrides its variables."""

    def __init__(
        self,
        path: str,
        folder: str,
        text: str,
        known: Mapping[str, str],
        fixed: Mapping[str, str],
        command: Command,
        trace: Trace,
    ) -> None:
        self.beside = path.rpartition("/")[0]
        self.folder = folder
        self.command = command
        self.trace = trace
        self.root = self
        self.started: set[object] = set()
        self.included: dict[str, _Taskfile | None] = {}
        trace.budget.spend(len(text) // 4)
        self.content = mapping_in(text.replace(UNKNOWN, "{{?}}"))
        self.tasks = {str(name): task for name, task in table(self.content, "tasks").items()}
        self.env = self._values(self.content.get("env"), known, folder)
        known = {**self.env, **known, "TASKFILE_DIR": self.beside, **fixed}
        self.variables = known | self._values(self.content.get("vars"), known, folder, fixed)

    def start(self, name: str, given: Mapping[str, str]) -> None:
        with self.trace.budget:
            if not (self.root.find(name[1:], given) if name[:1] == ":" else self.find(name, given)):
                self.trace.add_unexcused(Kind.UNKNOWN, f"the task {name}, which is not found")

    def find(self, name: str, given: Mapping[str, str]) -> bool:
        """Follow the task, if it is here or in an included file."""
        self.trace.budget.spend(1 + len(self.tasks) // 8)
        for key in [name] if name in self.tasks else self.tasks:
            task = self.tasks[key]
            fields = task if isinstance(task, dict) else {"cmds": task}
            if fits_stars(key, name) or name in strings(fields.get("aliases")):
                if (name, *given.items()) not in self.started:
                    self.started.add((name, *given.items()))
                    self._run(fields, {"TASK": name, **given})
                return True
        space, _, inner = name.partition(":")
        for key, entry in table(self.content, "includes").items():
            fields = entry if isinstance(entry, dict) else {"taskfile": entry}
            is_named = space in [key, *strings(fields.get("aliases"))]
            wanted = name if fields.get("flatten") else (inner or "default") if is_named else ""
            other = self._include(key, fields) if wanted else None
            with self.trace.budget:
                if other and other.find(wanted, given):
                    return True
        return False

    def _include(self, key: str, fields: Table) -> _Taskfile | None:
        if key not in self.included:
            name = self._filled(fields.get("taskfile"), self.variables)
            if "://" in name:
                self.trace.add(Kind.REMOTE_CODE, f"run the tasks at {name}")
            path = first_file([name, *[f"{name}/{each}" for each in _FILES]], self.beside, self.trace)
            folder = (
                absolute(self._filled(fields["dir"], self.variables), self.beside) if "dir" in fields else self.folder
            )
            fixed = self._values(fields.get("vars"), self.variables, folder)
            text = text_of(path, self.trace) if path else None
            other = _Taskfile(path, folder, text, self.variables, fixed, self.command, self.trace) if text else None
            self.included[key] = other
            if other:
                other.root, other.env = self.root, self.env | other.env
        return self.included[key]

    def _run(self, task: Table, given: Mapping[str, str]) -> None:
        variables = {**self.variables, **given}
        folder = absolute(self._filled(task.get("dir", "."), variables), self.folder)
        variables |= self._values(task.get("vars"), variables, folder)
        folder = absolute(self._filled(task.get("dir", "."), variables), self.folder)
        env = {**self.env, **self._values(task.get("env"), variables, folder), **self.command.env}
        needs = [{"task": need} if isinstance(need, str) else need for need in as_list(task.get("deps"))]
        steps = [step for key in ("if", "preconditions", "status", "cmd", "cmds") for step in as_list(task.get(key))]
        for step in needs + steps:
            self.trace.budget.spend()
            step = step.get("defer", step) if isinstance(step, dict) else step
            fields = step if isinstance(step, dict) else {"cmd": step}
            for item in strings(fields["for"]) if isinstance(fields.get("for"), list) else [UNKNOWN]:
                own = {**env, **variables, "TASK_DIR": folder, "ITEM": item}
                if "task" in fields:
                    self.start(self._filled(fields["task"], own), self._values(fields.get("vars"), own, folder))
                for script in strings([fields.get("if"), fields.get("sh"), fields.get("cmd")]):
                    self.trace.code("sh", self._filled(script, own), Command(["sh"], folder, env))

    def _values(
        self, declared: object, known: Mapping[str, str], folder: str, fixed: Mapping[str, str] = {}
    ) -> dict[str, str]:
        values: dict[str, str] = {}
        for name, value in declared.items() if isinstance(declared, dict) else ():
            self.trace.budget.spend(1 + (len(known) + len(values)) // 32)
            is_command = isinstance(value, dict) and "sh" in value
            text = self._filled(value["sh"] if is_command else value, {**known, **values})
            if is_command:
                text = self.trace.code("sh", text, Command(["sh"], folder, self.command.env)).removesuffix("\n")
            values[str(name)] = fixed.get(name, text)
        return values

    def _filled(self, template: object, variables: Mapping[str, str]) -> str:
        def value(action: re.Match[str]) -> str:
            words = action[1].rstrip("- ")
            found = _VARIABLE.fullmatch(words)
            if not found:
                return _CONTROL.get(words.partition(" ")[0], UNKNOWN)
            text = bounded(
                variables.get(found[1] or found[4]) or found[2] or found[3] or variables.get(found[1], UNKNOWN)
            )
            self.trace.budget.spend(1 + len(text) // 64)
            return text

        return _ACTION.sub(value, str(template)) if isinstance(template, str | int | float) else UNKNOWN
