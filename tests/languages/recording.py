"""A trace that notes the commands a language hands on, without following them, and the examples that tests share."""

from importlib import import_module
from pathlib import Path

from tool_guard.files import Files
from tool_guard.model import PATH_KINDS, UNKNOWN, legible
from tool_guard.trace import Command, Trace

HOME = "/home/me"
PROJECT = f"{HOME}/project"
EXAMPLES = Path(__file__).parent / "examples"
LANGUAGES = sorted(path.stem for path in EXAMPLES.glob("*.txt"))
_WITH_TARGET = ("fetch", "send", "destroy", "sh", "exec")


class Recording(Trace):
    def run(self, command, source=""):
        self.add("exec", " ".join(command.argv) + self._circumstances(command))
        return UNKNOWN

    def shell(self, script, command):
        self.add("sh", script.strip() + self._circumstances(command))
        return UNKNOWN

    def code(self, language, text, command):
        if language == "sh":
            return self.shell(text, command)
        with self:
            import_module(f"tool_guard.languages.{language}").analyse(text, command, self)
        return UNKNOWN

    def _circumstances(self, command):
        folder = "" if command.cwd == self.cwd else f" (in {command.cwd.removeprefix(self.cwd + '/')})"
        return folder + (f" (given {command.stdin.strip()})" if (command.stdin or "").strip(UNKNOWN + "\n") else "")


def record(language, text, *arguments, cwd=PROJECT):
    trace = Recording(Files(HOME))
    trace.cwd = str(cwd)
    trace.code(language, text, Command(["-c", *arguments], trace.cwd, {}))
    return trace


def effects(language, text, *arguments, cwd=PROJECT):
    """Each effect as `kind marks target`, with paths from the project. Free-form phrases are left out."""
    return {_spelled(effect, str(cwd)) for effect in record(language, text, *arguments, cwd=cwd).effects}


def _spelled(effect, cwd):
    if effect.kind not in PATH_KINDS and effect.kind not in _WITH_TARGET:
        return effect.kind
    target = "." if effect.target == cwd else effect.target.removeprefix(cwd + "/").replace(HOME + "/", "~/")
    return " ".join([effect.kind, *sorted(effect.marks), legible(target).replace("\n", "⏎")])


def examples(language):
    """Lines of `code  ==>  effect | effect`. `⏎` is a line break, `…` a gap, and `  <==  ` comes before arguments."""
    for line in (EXAMPLES / f"{language}.txt").read_text(encoding="utf-8").splitlines():
        if line and not line.startswith("## "):
            given, _, expected = line.rpartition("  ==>")
            code, _, arguments = given.partition("  <==  ")
            wanted = {effect.strip() for effect in expected.split(" | ") if effect.strip()}
            yield code.replace("⏎", "\n").replace("…", UNKNOWN), arguments.split(), wanted
