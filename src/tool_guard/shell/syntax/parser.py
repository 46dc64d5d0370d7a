"""A strict parser for bash: lists, pipelines and simple commands. What it does not model, it refuses."""

from __future__ import annotations

from tool_guard.core.limits import TOO_DEEP, LimitError
from tool_guard.shell.syntax import CLOSERS, RESERVED
from tool_guard.shell.syntax.reader import END, Reader
from tool_guard.shell.syntax.tree import Block, Chain, Pipeline, Script, ShellSyntaxError, Simple

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tool_guard.shell.syntax.tree import AnyWord, Assignment, Node, Piece, Redirect


MAX_COMMANDS = 100_000
DECLARERS = frozenset(["declare", "typeset", "local", "export", "readonly"])


def parse(text: str) -> Script:
    """Raises ShellSyntaxError, or LimitError for a script that is too deep or too long."""
    parser = Parser(text, -1)
    script = Script()
    try:
        if END in text:
            raise parser.error("a NUL character", parser.text.find(END))
        parser.block(script)
        if parser.text[parser.at] != END:
            raise parser.unexpected()
    except ShellSyntaxError as error:
        error.before = script
        error.rest = parser.source(script.reached, len(parser.text) - 1)
        raise
    except RecursionError:
        raise LimitError(TOO_DEEP) from None
    return script


class Parser(Reader):
    __slots__ = ()

    def block(self, script: Script | None = None) -> Block:
        """Read statements up to something that closes them: those of the whole script, if that is given."""
        self.descend()
        block = script or Block([])
        text = self.text
        while True:
            letter = text[self.at]
            if letter in " \t\n#":
                if script and self.skip_blanks() in "\n#":
                    script.line_starts.append(len(block.statements))
                letter = self.skip_lines()
            if script:
                script.reached = self.at
            if letter in "\0)" or (letter == ";" and text[self.at + 1] in ";&"):
                break
            head = self.peek()
            if head in CLOSERS:
                break
            node = self.pipeline(head)
            letter = text[self.at]
            if letter in "&|" and text[self.at + 1] == letter:
                node = self.chain(node)
                letter = text[self.at]
            block.statements.append(Block([node], forked=True, background=True) if letter == "&" else node)
            if letter == "&" or (letter == ";" and text[self.at + 1] not in ";&"):
                self.at += 1
            elif letter not in "\n#":
                if script:
                    script.reached = self.at
                break
        self.depth -= 1
        return block

    def chain(self, first: Node) -> Chain:
        rest = []
        while (operator := self.text[self.at : self.at + 2]) in ("&&", "||"):
            self.at += 2
            self.skip_lines()
            rest.append((operator == "&&", self.pipeline(self.peek())))
        return Chain(first, rest)

    def pipeline(self, head: str) -> Node:
        negated = False
        if head in ("!", "time"):
            from tool_guard.shell.syntax.compound import read_prefixes

            negated = read_prefixes(self)
            if self.text[self.at] in "\n;#\0":
                return Block([])
            head = self.peek()
        text = self.text
        stages = [self.command(head)]
        while text[self.at] == "|" and text[self.at + 1] != "|":
            self.at += 1
            if text[self.at] == "&":
                from tool_guard.shell.syntax.compound import with_errors

                stages[-1] = with_errors(stages[-1])
                self.at += 1
            self.skip_lines()
            stages.append(self.command(self.peek()))
            for redirect in getattr(stages[-2], "redirects", ()):
                redirect.before_pipe = True
            for redirect in getattr(stages[-1], "redirects", ()):
                redirect.after_pipe = True
        return Pipeline(stages, negated) if negated or len(stages) > 1 else stages[0]

    def command(self, head: str) -> Node:
        """Read one command, whose first token is `head`, and the blanks after it."""
        self.commands += 1
        if self.commands > MAX_COMMANDS:
            raise LimitError(f"the script holds more than the limit of {MAX_COMMANDS:,} commands")
        if head in RESERVED or self.text[self.at] == "(":
            from tool_guard.shell.syntax.compound import read_compound

            return read_compound(self, head)
        return self.simple(head)

    def simple(self, head: str) -> Node:
        text = self.text
        start = at = end = self.at
        assignments: list[Assignment] = []
        words: list[AnyWord | Assignment] = []
        redirects: list[Redirect] = []
        plain = True
        may_assign = "=" in head or "[" in head or head in DECLARERS
        while True:
            letter = text[at]
            if letter in " \t":
                at += 1
                continue
            if letter in "\0\n|;)#" or (letter == "&" and text[at + 1] != ">"):
                break
            if letter in "'\"" and self.continuations is None:  # a whole word in quotes, with nothing special in it
                stop = text.find("'", at + 1) if letter == "'" else self.in_quotes.find(1, at + 1)
                if text[stop] == letter and text[stop + 1] in " \0\n;|":
                    words.append(text[at + 1 : stop])
                    at = end = stop + 1
                    continue
            elif not may_assign:
                stop = self.in_run.find(1, at)
                if text[stop] not in "\0\n|;":
                    stop = text.rfind(" ", at, stop)
                if stop > at and letter != "=":
                    run = text[at:stop].partition(" =")[0]
                    words += run.split()
                    end = at + len(run.rstrip())
                    at += len(run)
                    may_assign = stop > at  # so that the rest is not searched again for each word
                    continue
            self.at = at
            if letter == "(":
                from tool_guard.shell.syntax.compound import read_function

                if len(words) != 1 or assignments or redirects:
                    raise self.unexpected()
                return read_function(self, text[start:end])
            if (letter in "<>&" and text[at + 1] != "(") or (letter in "0123456789{" and self.names_descriptor()):
                from tool_guard.shell.syntax.redirects import read_redirect

                read_redirect(self, redirects)
                may_assign = may_assign or not words
            elif may_assign and (assignment := self.assignment(words, bool(assignments and redirects))):
                (words if words else assignments).append(assignment)
                plain = False
            else:
                word = self.word()
                words.append(word)
                plain = plain and type(word) is str
            at = end = self.at
        self.at = at
        if end == start:
            raise self.unexpected()
        return Simple(assignments, words, redirects, self.source(start, end), words if plain and words else None)  # type: ignore[arg-type]

    def assignment(self, words: list[AnyWord | Assignment], after_redirect: bool) -> Assignment | None:
        if words and words[0] not in DECLARERS:
            return None
        from tool_guard.shell.syntax.assignments import read_assignment

        return read_assignment(self, spaced=not words and not after_redirect)

    def expansion(self, letter: str, pieces: list[Piece], groups: str) -> None:
        from tool_guard.shell.syntax.dollar import read_unquoted

        read_unquoted(self, letter, pieces, groups)

    def quoted_expansion(self, letter: str, pieces: list[Piece], in_quotes: bool) -> None:
        from tool_guard.shell.syntax.dollar import read_quoted

        read_quoted(self, letter, pieces, in_quotes)

    def bodies(self, typed_at: int) -> None:
        from tool_guard.shell.syntax.redirects import read_heredocs

        read_heredocs(self, typed_at)
