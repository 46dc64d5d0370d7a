"""Follows a script: lists, pipelines and chains, and the way to everything else. Each part loads when it is needed."""

from __future__ import annotations

from tool_guard.core.effects import Kind, Part
from tool_guard.core.limits import MAX_COMMAND, TOO_DEEP, LimitError
from tool_guard.core.text import BELOW, JOB, UNKNOWN, is_known, is_several
from tool_guard.shell.process import BUILTINS, Shell
from tool_guard.shell.run.commands import run_simple
from tool_guard.shell.state import State, undecided, union
from tool_guard.shell.syntax.parser import parse
from tool_guard.shell.syntax.tree import Block, Chain, Pipeline, ShellSyntaxError, Simple

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from tool_guard.core.trace import Command, Trace
    from tool_guard.shell.process import Run
    from tool_guard.shell.state import Outcome, States
    from tool_guard.shell.syntax.tree import Node, Piece

# The others may repeat an argument in an error message. A test looks to its own operands.
_KEEP_SECRETS = ("test", "[", ":", "true", "export", "local")
_READS = (Kind.READ,)


def run_script(script: str, command: Command, trace: Trace) -> str:
    """Record what a new shell does with the script, and return what it prints. `command.argv` is `$0`, `$1`..."""
    argv = command.argv
    if argv and is_several(argv[0]):  # the first of them is `$0`, and the rest follow it
        argv = [argv[0], *argv]
    state = State(command.cwd, command.env, argv)
    if command.stdin is not None:
        state.inputs = {0: command.stdin}
    shell = Interpreter(trace, state)
    try:
        if command.env or trace.part.argv:
            from tool_guard.shell.run.startup import start

            state = start(shell, script)
        if not trace.part.argv and not script.isascii():  # only a search can say where a path lies
            script = script.replace(BELOW, UNKNOWN)
        outcome = shell.evaluate(script, [state])
        shell.finish(outcome, 0, 0)
    except RecursionError:
        raise LimitError(TOO_DEEP) from None
    return "".join(shell.output)


class Interpreter(Shell):
    def evaluate(self, script: str, states: States) -> Outcome:
        if len(script) > MAX_COMMAND:
            raise LimitError(f"a script is longer than the limit of {MAX_COMMAND:,} characters")
        self.budget.spend(len(script) // 16)
        if not is_known(script) and not is_known(script.replace(BELOW, "").replace(JOB, "")):
            self.source = self.source or script
            self.note_code(script, Kind.OPAQUE, "shell code that cannot be worked out")
        try:
            parsed = parse(script)
        except ShellSyntaxError as error:
            from tool_guard.shell.run.salvage import salvage

            return salvage(self, script, error, states)
        jumps = len(self.jumps)
        if len(parsed.statements) == 1:
            outcome = self.execute(parsed.statements[0], states)
        else:
            outcome = self.sequence(parsed.statements, states, set(parsed.line_starts))
        return (outcome[0], union(outcome[1], self.land("error", jumps))) if len(self.jumps) > jumps else outcome

    def execute(self, node: Node, states: States) -> Outcome:
        self.work += len(states)
        if type(node) is Simple:
            return run_simple(self, node, states)
        if type(node) is Pipeline:
            good, bad = self._pipeline(node.stages, states)
            return (bad, good) if node.negated else (good, bad)
        if type(node) is Chain:
            return self._chain(node, states)
        self.budget.spend()
        if type(node) is Block:
            if node.forked:
                printed = len(self.output)
                self.subshell(Block(node.statements), states)
                if node.background:
                    self.has_jobs = True
                    self.blur(printed)
                return states, states
            with self.budget:
                return self.sequence(node.statements, states)
        from tool_guard.shell.run.control import run_compound

        return run_compound(self, node, states)

    def _chain(self, node: Chain, states: States) -> Outcome:
        start, trace = len(self.overwritten), self.trace
        after, is_unbroken, last = trace.after, True, node.first
        good, bad = self.execute(last, states)
        for on_success, command in node.rest:
            if not on_success:
                trace.after, is_unbroken = after, False
            elif trace.keeper and is_unbroken and type(last) is Simple:
                trace.has_run(last.source, True)
            last = command
            if not good and not bad:
                self.unreached([command], states)
            elif on_success:
                good, failed = self.branch(command, good, bad)
                bad = union(bad, failed)
            else:
                passed, bad = self.branch(command, bad, good)
                good = union(good, passed)
        self.settle(start)
        trace.after = after
        return good, bad

    def _pipeline(self, stages: list[Node], states: States) -> Outcome:
        if len(stages) == 1:
            return self.execute(stages[0], states)
        mark = self.mark()
        commands, reads = self.trace.commands, self.trace.count(_READS)
        starts = [len(commands)]
        text, _ = self.capture(stages[0], states)
        for stage in stages[1:]:
            fed = [state.but(inputs={**state.inputs, 0: text}) for state in states]
            self.begun.discard(text)
            starts.append(len(commands))
            text, ends = self.capture(stage, fed)
        if self.trace.count(_READS) > reads:
            from tool_guard.shell.expand.filters import connect

            connect(stages, [commands[start:end] for start, end in zip(starts, [*starts[1:], None], strict=True)])
        # zsh, and bash with `lastpipe`, run the last stage in this shell.
        after = union(states, [end.but(inputs=states[0].inputs) for end in ends if end not in fed])
        self.note_saved(mark)
        self.output.append(text)
        self.last_argument = self.some_argument
        return after, after

    def dispatch(self, argv: list[str], source: str, definitions: bool = True) -> Outcome:
        name, state = argv[0], self.state
        self.echo_if_tracing(argv)
        if definitions and (name in state.functions or name in state.aliases):
            from tool_guard.shell.run.functions import call_defined

            return call_defined(self, argv, source)
        if self.settings and argv[1:]:
            from tool_guard.shell.run.loading import loaded

            if outcome := loaded(self, argv, source):
                return outcome
        if name == "kill":
            argv = ["%+" if argument == JOB else argument for argument in argv]
        if name not in BUILTINS:
            return self.run_program(argv, source)
        from tool_guard.shell.builtins import builtin_named

        self.source = source
        self.part = Part(source, argv, self.trace.part)
        self.trace.commands.append(self.part)
        if name not in _KEEP_SECRETS:
            self.expose(" ".join(argv), Kind.USE)
        return builtin_named(name)(self, argv) or undecided(self.state)

    def runs(self, pieces: Sequence[Piece], quoted: bool = False) -> list[Run]:
        from tool_guard.shell.expand.words import runs_of

        return runs_of(self, pieces, quoted)

    def expand_again(self, text: str) -> str:
        from tool_guard.shell.expand.words import expand_again

        return expand_again(self, text)

    def calculate(self, text: str) -> str:
        from tool_guard.shell.expand.arithmetic import calculate

        return calculate(self, text)
