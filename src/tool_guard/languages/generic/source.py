"""One text of code, and the project's files that it loads. Each of those is followed afterwards, by itself."""

from __future__ import annotations

from itertools import islice

from tool_guard.core.text import gap_of
from tool_guard.languages.actions import Actions
from tool_guard.languages.generic.lexer import TooHardError
from tool_guard.languages.values import texts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tool_guard.core.trace import Command, Trace
    from tool_guard.languages.generic.lexer import Token
    from tool_guard.languages.values import Value

_PRINT_STATEMENTS = ("print", "puts", "say", "echo", "p ", "die", "warn")


class Source:
    LANGUAGE = ""
    OMITS_BRACKETS = False
    PICKS_FUNCTIONS = False  # whether `reached` leaves out what the importer does not use

    def __init__(self, command: Command, trace: Trace) -> None:
        self.actions = Actions(self.LANGUAGE, command, trace)
        self.require = self.actions.require
        self.imports: dict[str, None] = {}  # the project's files that the code loads
        self.calls: dict[str, list[list[Value]]] = {}  # the arguments that it gives to functions that it does not know
        self.importer: Source | None = None
        self.code = self.code_in_use = ""

    def follow(self, text: str) -> None:
        raise NotImplementedError

    @classmethod
    def analyse(cls, text: str, command: Command, trace: Trace) -> None:
        cls(command, trace).run(text, set())

    def run(self, text: str, loaded: set[str]) -> None:
        actions = self.actions
        self.code = self.code_in_use = text.removeprefix("\ufeff")
        try:
            self.follow(self.code)
        except (TooHardError, RecursionError):
            actions.give_up(f"{self.LANGUAGE} code that is too tangled or too broken to follow")
        if self.OMITS_BRACKETS and any(word in text for word in _PRINT_STATEMENTS):  # whose operands are not followed
            actions.hand_over("print", [gap_of(*actions.environment.in_use())])
        actions.finish(text)
        for path in self.imports if not actions.script or actions.script.is_new else ():
            module = None if path in loaded else actions.module(path)
            loaded.add(path)
            # A module's callbacks all count as called, which is too much for the committed code under a test.
            if module and ((self.PICKS_FUNCTIONS and not module.is_test) or module.is_new):
                with module.running():
                    walker = type(self)(actions.command, actions.trace)
                    walker.importer = self
                    walker.run(module.text, loaded)

    def note_import(self, name: Value, *folders: str) -> None:
        """The code loads a file, which is sought beside it and then in these folders."""
        from tool_guard.programs.routines.modules import entry_file

        actions = self.actions
        starts = [actions.file.rpartition("/")[0], *[path for folder in folders for path in actions.absolute(folder)]]
        for each in texts(name):
            if each and actions.is_new("import", each):
                paths = (entry_file(self.LANGUAGE.lower(), each, start, actions.trace) for start in starts)
                self.imports |= dict.fromkeys(islice(filter(None, paths), 1))

    def reached(self, tokens: list[Token], importer: Source) -> list[Token]:
        """The part of a module that runs for this importer."""
        return tokens
