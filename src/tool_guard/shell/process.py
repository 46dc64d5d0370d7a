"""One shell process: what it has printed, where it may jump to, and how it goes through branches and subshells."""

from __future__ import annotations

from tool_guard.core.effects import LOOKS, Kind, Part
from tool_guard.core.limits import MAX_SCRIPT
from tool_guard.core.text import FETCHED, UNKNOWN, gap_of, is_known, word_set
from tool_guard.core.trace import STANDARD_INPUT, Command
from tool_guard.shell.state import State, undecided, union
from tool_guard.shell.syntax.tree import Block, Simple

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Container, Sequence

    from tool_guard.core.effects import Content, Effect, Mark
    from tool_guard.core.trace import Trace
    from tool_guard.shell.state import Outcome, States
    from tool_guard.shell.syntax.tree import Node, Piece

    Run = tuple[str, int]  # expanded text, and how it came about: see `expand.runs`
    # It changes `shell.state`, and returns None when it may succeed or fail in that state.
    Builtin = Callable[["Shell", list[str]], Outcome | None]

MAX_WORK = 8000
# Given no file, these take some or all of their input, and leave only the rest to the next command.
_READ_INPUT = word_set(
    "awk base64 cat cmp cut dd egrep fgrep gawk grep head jq line mapfile mawk node od perl python python3 read "
    "readarray ruby sed sort tail tee tr uniq wc xargs xxd"
)
# Each builtin -> its family.
BUILTINS = {
    name: family
    for family, names in {
        "printing": "echo printf",
        "folders": "cd chdir pushd popd dirs pwd",
        "declaring": "declare typeset local export readonly unset let",
        "reading": "read mapfile readarray getopts",
        "testing": "test [",
        "running": "eval source . exec command builtin trap",
        "jumps": "true false : exit logout return break continue wait",
        "settings": "set shopt shift alias unalias hash enable umask ulimit",
        "interactive": "type help times caller jobs fg bg disown suspend history fc bind complete compgen compopt",
    }.items()
    for name in names.split()
}
# In POSIX mode no function hides one of these, and an assignment ahead of it outlasts it.
SPECIAL_BUILTINS = word_set(
    ": . break continue declare eval exec exit export local readonly return set shift source times trap typeset unset"
)
_ENDS_EARLY = frozenset(["errexit", "nounset"])


class Shell:
    """One shell process. `state`, `source` and `part` belong to the simple command that is being carried out."""

    conditional = 0  # how many branches that may not be taken are open
    loops = 0  # how many loops `break` could leave
    unrolled = 1  # how many times the enclosing loops go through their bodies
    capturing = 0  # how many pipes and substitutions take the output
    work = 0  # nodes gone through
    repeats = 0  # commands run again for another state
    gave_up = False
    has_jobs = False
    on_disk = False  # whether the code is from a script that the call did not write
    last_argument = UNKNOWN  # `$_`
    some_argument = UNKNOWN  # the gap for `$_` when it is not known which command ran last
    source = ""
    settings: tuple[str, str, Sequence[Part]] | None = None  # a word of lines from an env file, and who printed them

    def __init__(self, trace: Trace, state: State) -> None:
        self.trace = trace
        self.world = trace.world
        self.budget = trace.budget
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
        self.printers: list[Content] = []  # commands that print text typed into the call
        self.maybe_unset: list[str] = []  # inherited variables that the command has asked about
        self.overwritten: list[tuple[str, str]] = []  # files written in an open branch, with their earlier text

    # What `run.flow` supplies, so that the parts before it can call back.

    def evaluate(self, script: str, states: States) -> Outcome:
        raise NotImplementedError

    def execute(self, node: Node, states: States) -> Outcome:
        raise NotImplementedError

    def dispatch(self, argv: list[str], source: str, definitions: bool = True) -> Outcome:
        """Start an alias, a function, a builtin or a program. `command` leaves out the first two, the `definitions`."""
        raise NotImplementedError

    def runs(self, pieces: Sequence[Piece], quoted: bool = False) -> list[Run]:
        """Expand each piece of a word."""
        raise NotImplementedError

    def expand_again(self, text: str) -> str:
        """Expand a string that bash reads as code a second time, such as an index or a prompt."""
        raise NotImplementedError

    def calculate(self, text: str) -> str:
        raise NotImplementedError

    def note(self, kind: Kind, target: str) -> None:
        """Record an effect of the shell's own syntax, which no rule about a command covers."""
        with self.trace.setting(part=Part(self.source, (), self.trace.part)):
            self.trace.add(kind, target)

    def expose(self, text: str, how: Kind) -> None:
        if not text.isascii():
            with self.trace.setting(part=Part(self.source, (), self.trace.part)):
                self.trace.expose(text, how)

    def echo_if_tracing(self, texts: Sequence[str]) -> None:
        """Under `set -x` the shell shows what it has expanded."""
        if "xtrace" in self.state.options:
            self.expose(" ".join(texts), Kind.READ)

    def note_code(self, text: str, kind: Kind, target: str) -> None:
        """Record that text with gaps is run as code."""
        if FETCHED in text:
            self.note(Kind.REMOTE_CODE, "run code that was just downloaded or decoded")
        else:
            self.note(kind, target)

    def is_spent(self) -> bool:
        """Past this much work, each loop and function is gone through just once more."""
        if self.work > MAX_WORK and not self.gave_up:
            self.gave_up = True
            self.note(Kind.UNREAD, "a script with too many ways through it to follow them all")
        return self.gave_up

    def touch(self, kind: Kind, path: str, marks: tuple[Mark, ...] = ()) -> None:
        with self.trace.setting(part=self.part):
            self.trace.touch(kind, path, self.state.cwd, marks)

    def sequence(self, statements: list[Node], states: States, line_starts: Container[int] = ()) -> Outcome:
        outcome = states, states
        jumps, after = len(self.jumps), self.trace.after
        for index, statement in enumerate(statements):
            if index and self.capturing and any(self.output[-2:]) and states[0].options & _ENDS_EARLY:
                self.output.append(UNKNOWN)
            outcome = self.execute(statement, states)
            if self.trace.keeper and type(statement) is Simple:
                self.trace.has_run(statement.source, False)
            following = union(*outcome)
            if len(self.jumps) > jumps and (index + 1 in line_starts or (line_starts and not following)):
                following = union(following, self.land("error", jumps))
                jumps = len(self.jumps)
            if not following:
                self.unreached(statements[index + 1 :], states)
                break
            states = following
        self.trace.after = after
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
        self.expose("".join(self.output[printed:]), Kind.READ)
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
        self.last_argument = self.some_argument
        for path, old in self.overwritten[start:]:
            new = self.world.written(path, "/")
            if new is not None and old not in new:
                both = f"{self.world.text(new)}\n{self.world.text(old)}"
                self.budget.spend(len(both) // 1024)
                self.world.note_text(path, "/", both if len(both) <= MAX_SCRIPT else gap_of(both))
        if not self.conditional:
            del self.overwritten[start:]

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
        return "".join(output), ends

    def finish(self, outcome: Outcome, jumps: int, traps: int) -> None:
        """End a shell that began with that many jumps and traps pending.

        Every trap that was set is taken to run, even one that was later replaced.
        """
        if len(self.traps) > traps:
            states = union(union(*outcome), [state for _, _, state in self.jumps[jumps:]])
            printed, done = len(self.output), set()
            while len(self.traps) > traps:
                script = self.source = self.traps.pop()
                if script not in done:
                    done.add(script)
                    with self.budget:
                        self.evaluate(script, states or [self.state])
            self.blur(printed)
        del self.jumps[jumps:]

    def is_program(self, name: str) -> bool:
        return name not in BUILTINS and name not in self.state.functions and name not in self.state.aliases

    def run_program(self, argv: list[str], source: str) -> Outcome:
        state, trace = self.state, self.trace
        stdin = self.input() if state.inputs else None
        commands, effects = len(trace.commands), len(trace.effects)
        self.output.append(trace.stages.start(Command(argv, state.cwd, state.env, stdin), source, trace))
        if stdin and is_known(stdin) and _takes_input(trace.commands[commands:], trace.effects[effects:]):
            state = state.but(inputs={**state.inputs, 0: UNKNOWN})
        return undecided(state)

    def mark(self) -> tuple[int, int]:
        """Call before a command that may save what is printed in it, and then `note_saved`."""
        return len(self.printers), self.world.changes

    def note_saved(self, mark: tuple[int, int]) -> None:
        if self.world.changes > mark[1]:
            self.trace.contents += self.printers[mark[0] :]
            del self.printers[mark[0] :]


def _takes_input(commands: Sequence[Part], effects: Sequence[Effect]) -> bool:
    """Whether a program, or one that it has started, reads standard input."""
    given_files = {effect.part for effect in effects if effect.kind in LOOKS}
    return any(
        part.argv[0].rpartition("/")[2] in _READ_INPUT
        and (part not in given_files or any(word in STANDARD_INPUT for word in part.argv))
        for part in commands
        if part.argv
    )
