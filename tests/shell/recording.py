"""A trace that records the programs a script starts, and knows nothing about any of them."""

from tool_guard.files import Files
from tool_guard.model import FETCHED, UNKNOWN, Part, legible
from tool_guard.shell.flow import run_script
from tool_guard.trace import Command, Trace


class Recorder(Trace):
    """`download` prints fetched text, `pass` prints its input, and `search` prints the text of its argument."""

    def __init__(self, home):
        super().__init__(Files(str(home)))
        self.started = []
        self.repeated = set()
        self.output = ""

    def run(self, command, source=""):
        self.commands.append(Part(source, command.argv, self.part))
        self.started.append(command)
        if self.repeating:
            self.repeated.add(command.argv[0])
        if command.argv[0] == "pass":
            return command.stdin or ""
        if command.argv[0] == "search":
            return command.argv[1] + "\n"
        return FETCHED if command.argv[0] == "download" else UNKNOWN

    def calls(self, name):
        """The distinct arguments of each start of that program, with `|` between them."""
        return list(dict.fromkeys(legible("|".join(c.argv[1:])) for c in self.started if c.argv[0] == name))

    def first(self, name):
        return next(command for command in self.started if command.argv[0] == name)

    def only(self, name):
        (command,) = [command for command in self.started if command.argv[0] == name]
        return command

    @property
    def kinds(self):
        return {effect.kind for effect in self.effects}


def follow(script, cwd="/nonexistent", home="/nonexistent/home", arguments=(), env=None, stdin=None):
    trace = Recorder(home)
    trace.output = run_script(script, Command(["bash", *arguments], str(cwd), env or {}, stdin), trace)
    return trace
