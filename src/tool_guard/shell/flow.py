"""Follows a script without running it: every branch is taken, and what cannot be known becomes a gap."""

from __future__ import annotations

from tool_guard.model import BELOW, FETCHED, MAX_COMMAND, UNKNOWN, LimitError, Part, is_known
from tool_guard.shell import BUILTINS
from tool_guard.shell.parser import parse
from tool_guard.shell.reader import TOO_DEEP
from tool_guard.shell.state import State, gap_of, joined, union
from tool_guard.shell.syntax import Block, Chain, Pipeline, ShellSyntaxError, Simple
from tool_guard.trace import Command, is_several

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container

    from tool_guard.shell.state import Outcome, States
    from tool_guard.shell.syntax import Node
    from tool_guard.trace import Trace

COMMAND_STEPS = 5
MAX_WORK = 8000
_ENDS_EARLY = frozenset(["errexit", "nounset"])


def run_script(script: str, command: Command, trace: Trace) -> str:
    """Record what a new shell does with the script, and return what it prints. `command.argv` is `$0`, `$1`..."""
    argv = command.argv
    if argv and is_several(argv[0]):  # the first of them is `$0`, and the rest follow it
        argv = [argv[0], *argv]
    state = State(command.cwd, command.env, argv)
    if command.stdin is not None:
        state.inputs = {0: command.stdin}
    shell = Shell(trace, state)
    try:
        if command.env or trace.part.argv:
            from tool_guard.shell.startup import start

            state = start(shell, script)
        if not trace.part.argv and not script.isascii():  # only a search can say where a path lies
            script = script.replace(BELOW, UNKNOWN)
        outcome = shell.evaluate(script, [state])
        if shell.traps:
            shell.finish(outcome, 0, 0)
    except RecursionError:
        raise LimitError(TOO_DEEP) from None
    return joined(shell.output)


class Shell:
    """One shell process. `state`, `source` and `part` belong to the simple command that is being carried out."""

    conditional = 0  # how many branches that may not be taken are open
    loops = 0  # how many loops `break` could leave
    unrolled = 1  # how many times the enclosing loops go through their bodies
    capturing = 0  # how many pipes and substitutions take the output
    work = 0  # nodes gone through
    repeats = 0  # commands run again for another state
    gave_up = False
    on_disk = False  # whether the code is from a script that the call did not write
    last_argument = UNKNOWN
    source = ""

    def __init__(self, trace: Trace, state: State) -> None:
        self.trace = trace
        self.state = state
        self.first_folder = state.cwd
        self.part = trace.part
        self.output: list[str] = []
        self.jumps: list[tuple[str, int, State]] = []  # exit, return, break, continue or error; how many loops
        self.traps: list[str] = []
        self.calls: list[str] = []
        self.skimmed: set[object] = set()  # the functions that were called after the work was spent
        self.readers: list[tuple[Block, State, str]] = []  # each `>(...)` that waits for its input
        self.begun: set[str] = set()  # inputs of which a subshell has read some part
        self.quoted_files: set[str] = set()  # sourced files whose values are in the command's arguments
        self.maybe_unset: list[str] = []  # inherited variables that the command has asked about
        self.overwritten: list[tuple[str, str]] = []  # files written in an open branch, with their earlier text

    def note(self, kind: str, target: str) -> None:
        """Record an effect of the shell's own syntax, which no rule about a command covers."""
        trace = self.trace
        outer, trace.part = trace.part, Part(self.source, (), trace.part)
        trace.add(kind, target)
        trace.part = outer

    def note_code(self, text: str, kind: str, target: str) -> None:
        """Record that text with gaps is run as code."""
        if FETCHED in text:
            self.note("remote-code", "run code that was just downloaded or decoded")
        else:
            self.note(kind, target)

    def is_spent(self) -> bool:
        """Past this much work, each loop and function is gone through just once more."""
        if self.work > MAX_WORK and not self.gave_up:
            self.gave_up = True
            self.note("opaque", "a script with too many ways through it to follow them all")
        return self.gave_up

    def touch(self, kind: str, path: str, marks: tuple[str, ...] = ()) -> None:
        trace = self.trace
        outer, trace.part = trace.part, self.part
        trace.touch(kind, path, self.state.cwd, marks)
        trace.part = outer

    def evaluate(self, script: str, states: States) -> Outcome:
        if len(script) > MAX_COMMAND:
            raise LimitError(f"a script is longer than the limit of {MAX_COMMAND:,} characters")
        self.trace.step(len(script) // 16)
        if not is_known(script) and not is_known(script.replace(BELOW, "")):
            self.source = self.source or script
            self.note_code(script, "opaque", "shell code that cannot be worked out")
        try:
            parsed = parse(script)
        except ShellSyntaxError as error:
            from tool_guard.shell.salvage import salvage

            return salvage(self, error, states)
        jumps = len(self.jumps)
        if len(parsed.statements) == 1:
            outcome = self.execute(parsed.statements[0], states)
        else:
            outcome = self.sequence(parsed.statements, states, set(parsed.line_starts))
        return (outcome[0], union(outcome[1], self.land("error", jumps))) if len(self.jumps) > jumps else outcome

    def execute(self, node: Node, states: States) -> Outcome:
        self.work += len(states)
        if type(node) is Simple:
            state = states[0]
            argv = node.plain
            if argv and not node.redirects and len(states) == 1 and is_program(argv[0], state) and not state.inputs:
                self.trace.step(COMMAND_STEPS)
                self.output.append(self.trace.run(Command(argv, state.cwd, state.env), node.source))
                self.last_argument = argv[-1]
                return states, states
            from tool_guard.shell.commands import run_simple

            return run_simple(self, node, states)
        if type(node) is Pipeline:
            good, bad = self.pipeline(node.stages, states)
            return (bad, good) if node.negated else (good, bad)
        if type(node) is Chain:
            return self.chain(node, states)
        self.trace.step()
        if type(node) is Block:
            if node.forked:
                printed = len(self.output)
                self.subshell(Block(node.statements), states)
                if node.background:
                    self.blur(printed)
                return states, states
            with self.trace:
                return self.sequence(node.statements, states)
        from tool_guard.shell.control import run_compound

        return run_compound(self, node, states)

    def sequence(self, statements: list[Node], states: States, line_starts: Container[int] = ()) -> Outcome:
        outcome = states, states
        jumps = len(self.jumps)
        for index, statement in enumerate(statements):
            if index and self.capturing and any(self.output[-2:]) and states[0].options & _ENDS_EARLY:
                self.output.append(UNKNOWN)
            outcome = self.execute(statement, states)
            following = union(*outcome)
            if len(self.jumps) > jumps and (index + 1 in line_starts or (line_starts and not following)):
                following = union(following, self.land("error", jumps))
                jumps = len(self.jumps)
            if not following:
                self.unreached(statements[index + 1 :], states)
                break
            states = following
        return outcome

    def land(self, kind: str, start: int) -> States:
        """Take the jumps of one kind that were made from that point on."""
        jumps = self.jumps[start:]
        self.jumps[start:] = [jump for jump in jumps if jump[0] != kind]
        return union([], [state for found, _, state in jumps if found == kind])

    def may_fail(self) -> None:
        """After some errors bash drops the rest of the line, and goes on with the next in the present state."""
        self.jumps.append(("error", 0, self.state))
        if self.capturing and any(self.output[-2:]):
            self.output.append(UNKNOWN)

    def unreached(self, statements: list[Node], states: States) -> None:
        """Code that seems unreachable is judged all the same, but leaves no state and prints nothing.

        Not so in a script on disk, where `./tasks.sh test` must not answer for `./tasks.sh clean`.
        """
        if self.on_disk:
            return
        jumps, printed = len(self.jumps), len(self.output)
        self.conditional += 1
        for statement in statements:
            states = union(*self.execute(statement, states)) or states
        self.conditional -= 1
        del self.jumps[jumps:], self.output[printed:]

    def branch(self, node: Node, states: States, others: States) -> Outcome:
        """Run the node in `states`, while `others` go another way. Call `settle` where the ways meet again."""
        if not states:
            if others:
                self.unreached([node], others)
            return states, states
        if not others:
            return self.execute(node, states)
        printed = len(self.output)
        self.conditional += 1
        outcome = self.execute(node, states)
        self.conditional -= 1
        self.blur(printed)
        return outcome

    def blur(self, start: int) -> None:
        """What was printed from that point on may not be printed, or not just once."""
        text = "".join(self.output[start:])
        if text:
            self.output[start:] = [f"{UNKNOWN}{text}{UNKNOWN}" if is_known(text) else gap_of(text)]

    def settle(self, start: int) -> None:
        """After a branch, a file that it wrote holds the new text or the old, so both are judged."""
        self.last_argument = UNKNOWN
        if len(self.overwritten) > start:
            from tool_guard.shell.redirects import keep_both_texts

            keep_both_texts(self, start)

    def chain(self, node: Chain, states: States) -> Outcome:
        start = len(self.overwritten)
        good, bad = self.execute(node.first, states)
        for on_success, command in node.rest:
            if not good and not bad:
                self.unreached([command], states)
            elif on_success:
                good, failed = self.branch(command, good, bad)
                bad = union(bad, failed)
            else:
                passed, bad = self.branch(command, bad, good)
                good = union(good, passed)
        self.settle(start)
        return good, bad

    def pipeline(self, stages: list[Node], states: States) -> Outcome:
        if len(stages) == 1:
            return self.execute(stages[0], states)
        state = states[0]
        text = None
        after = states
        for stage in stages:
            if (
                type(stage) is Simple
                and (argv := stage.plain)
                and not stage.redirects
                and len(states) == 1
                and is_program(argv[0], state)
                and (text is not None or not state.inputs)
            ):
                self.trace.step(COMMAND_STEPS)
                text = self.trace.run(Command(argv, state.cwd, state.env, text), stage.source)
            else:
                from tool_guard.shell.commands import run_stage

                text, ends = run_stage(self, stage, states, text)
                if stage is stages[-1]:  # zsh, and bash with `lastpipe`, run it in this shell
                    after = union(states, ends)
        self.output.append(text or "")
        self.last_argument = UNKNOWN
        return after, after

    def subshell(self, node: Node, states: States) -> States:
        """Returns the states in which the copy of the shell ends."""
        jumps, traps, last_argument = len(self.jumps), len(self.traps), self.last_argument
        outcome = self.execute(node, states)
        self.finish(outcome, jumps, traps)
        self.last_argument = last_argument
        ends = union(*outcome)
        for state in states:
            for number, text in state.inputs.items():
                if not ends or any(end.inputs.get(number) != text for end in ends):
                    self.begun.add(text)
        return ends

    def input(self, number: int = 0) -> str | None:
        """What is left to read on a descriptor."""
        text = self.state.inputs.get(number)
        return UNKNOWN if text in self.begun and is_known(text) else text

    def capture(self, node: Node, states: States) -> tuple[str, States]:
        """A subshell whose output is returned, not printed."""
        outer = self.output, self.state, self.source, self.part
        output: list[str] = []
        self.output = output
        self.capturing += 1
        ends = self.subshell(node, states)
        self.capturing -= 1
        self.output, self.state, self.source, self.part = outer
        return joined(output), ends

    def finish(self, outcome: Outcome, jumps: int, traps: int) -> None:
        """End a shell that began with that many jumps and traps pending."""
        if len(self.traps) > traps:
            from tool_guard.shell.builtins.running import run_traps

            run_traps(self, union(union(*outcome), [state for _, _, state in self.jumps[jumps:]]), traps)
        del self.jumps[jumps:]


def is_program(name: str, state: State) -> bool:
    return name not in BUILTINS and name not in state.functions and name not in state.aliases and not state.sourced
