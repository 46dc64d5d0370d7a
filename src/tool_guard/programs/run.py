"""One command on its way through its description's rules."""

from __future__ import annotations

from tool_guard.core.disk import absolute
from tool_guard.core.effects import Kind
from tool_guard.core.text import FETCHED, Origin, gap_from
from tool_guard.programs.terms import evaluate

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection

    from tool_guard.core.effects import Target
    from tool_guard.core.search import Search
    from tool_guard.core.trace import Command, Trace
    from tool_guard.programs.description import Rule
    from tool_guard.programs.options import Invocation

    Action = Callable[["Run", Rule], None]


class Run:
    """One command being judged. Rules move its `cwd`, take its input and set what it prints."""

    step: Callable[[str], Target] | None = None  # gives the next phrases their git step
    search: Search | None = None  # narrows the next paths

    def __init__(self, invocation: Invocation, command: Command, trace: Trace) -> None:
        self.invocation = invocation
        self.values = invocation.values
        self.command = command
        self.trace = trace
        self.cwd = command.cwd
        self.stdin = command.stdin or ""  # what is left of it to pass on
        self.input_kind: Kind | None = Kind.READ  # what it does with that; None once that is judged
        self.fetched = False
        self.output: str | None = None
        if command.stdin is not None:
            self.values["stdin"] = [command.stdin]
            self.fetched = FETCHED in command.stdin

    def terms(self, rule: Rule, start: int = 0, end: int | None = None) -> list[str]:
        """The values of the rule's terms, one after another."""
        found: list[str] = []
        for term in rule.terms[start:end]:
            found += self.values.get(term[0]) or evaluate(term, self.values)
        return found

    def marks(self, rule: Rule) -> Collection[str]:
        optional = rule.optional_marks
        return (*rule.marks, *filter(self.values.__contains__, optional)) if optional else rule.marks

    def path(self, typed: str) -> str:
        """Descriptions write `~/` for the home folder. A shell has already expanded the user's own."""
        return self.trace.world.home + typed[1:] if typed[:2] == "~/" else typed

    def folders(self) -> list[str]:
        """Where it takes place: in each member of a workspace that was picked, or else in its own folder."""
        return self.values.get("members") or [self.cwd]

    def content(self, path: str) -> str:
        """What this call has put in the file, or else a gap that stands for the file."""
        text = self.trace.world.written(path, self.cwd)
        return gap_from(Origin.CONTENT, absolute(path, self.cwd)) if text is None else text

    def filter_input(self, shows: Callable[[str], bool]) -> None:
        if not self.stdin.isascii():
            from tool_guard.secrets.environment import filtered

            self.stdin = filtered(self.trace.world, self.stdin, shows)

    def take_in(self, path: str, kind: Kind) -> None:
        """What is made from downloaded text is still downloaded text, and so it is with a secret."""
        text = self.trace.world.written(path, self.cwd)
        if text is not None and not text.isascii():
            self.fetched |= FETCHED in text
            if kind is Kind.READ:
                self.trace.printed.append(text)
            else:
                self.trace.expose(text, kind)
