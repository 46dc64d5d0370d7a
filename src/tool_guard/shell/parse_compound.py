"""Reads compound commands and function definitions."""

from __future__ import annotations

from tool_guard.shell import OPENERS
from tool_guard.shell.parse_assignment import is_name
from tool_guard.shell.parse_dollar import read_arithmetic
from tool_guard.shell.parse_redirect import Redirect, read_redirect
from tool_guard.shell.syntax import Block, Simple

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from tool_guard.shell.parser import Parser
    from tool_guard.shell.syntax import AnyWord, Node, Piece


class Compound:
    """`source` is the start of its text, to show beside an effect."""

    source = ""


class Redirected(Compound):
    def __init__(self, body: Node, redirects: list[Redirect]) -> None:
        self.body = body
        self.redirects = redirects


class If(Compound):
    def __init__(self, branches: list[tuple[Block, Block]], otherwise: Block | None) -> None:
        self.branches = branches
        self.otherwise = otherwise


class While(Compound):
    """Also `until`, and the loop of `for ((...))`, whose `step` runs after each round."""

    def __init__(self, condition: Node, body: Block, until: bool = False, step: Node | None = None) -> None:
        self.condition = condition
        self.body = body
        self.until = until
        self.step = step


class For(Compound):
    """Also `select`. Without `words` it goes over the arguments."""

    def __init__(self, name: str, words: list[AnyWord] | None, body: Block, selects: bool) -> None:
        self.name = name
        self.words = words
        self.body = body
        self.selects = selects


class Case(Compound):
    """Each arm has its patterns, its body, and whether the next arm may run after it."""

    def __init__(self, subject: AnyWord, arms: list[tuple[list[AnyWord], Block, bool]]) -> None:
        self.subject = subject
        self.arms = arms


class Test(Compound):
    """`[[ ... ]]`, as its words and operators in order."""

    def __init__(self, words: list[AnyWord]) -> None:
        self.words = words


class Calculation(Compound):
    """`(( ... ))`."""

    def __init__(self, pieces: list[Piece]) -> None:
        self.pieces = pieces


class Function(Compound):
    on_disk = False

    def __init__(self, name: str, body: Node, text: str) -> None:
        self.name = name
        self.body = body
        self.text = text


class Coprocess(Compound):
    def __init__(self, name: str, body: Node) -> None:
        self.name = name
        self.body = body


def read_prefixes(parser: Parser) -> bool:
    """Pass `!` and `time`, and return whether the status is negated."""
    negated = False
    while (head := parser.peek()) in ("!", "time"):
        start = parser.at
        _take(parser, head)
        if head == "!":
            negated = not negated
            continue
        _take(parser, "-p")
        _take(parser, "--")
        if parser.text[parser.at] == "-":  # options of the program `time`, which is what `sh` runs
            parser.at = start
            break
    return negated


def with_errors(node: Node) -> Node:
    """The command before `|&`."""
    redirect = Redirect("2", ">&", "1", "|&")
    if isinstance(node, Simple | Redirected):
        node.redirects.append(redirect)
        return node
    return Redirected(node, [redirect])


def read_compound(parser: Parser, head: str) -> Node:
    start = parser.at
    if head not in _READERS:
        raise parser.unexpected()
    parser.at += len(head)
    node = _READERS[head](parser, head)
    if isinstance(node, Compound):
        node.source = parser.source(start, min(parser.at, start + 400)).rstrip()
    redirects: list[Redirect] = []
    while True:
        letter = parser.skip_blanks()
        if letter not in "<>" and not parser.text.startswith("&>", parser.at) and not _names_descriptor(parser):
            return Redirected(node, redirects) if redirects else node
        read_redirect(parser, redirects)


def _names_descriptor(parser: Parser) -> bool:
    return parser.text[parser.at] in "0123456789{" and parser.names_descriptor()


def read_function(parser: Parser, name: str, keyword: bool = False) -> Function:
    """Read what follows the name: `()`, which `function` may leave out, and the body."""
    if not name or any(letter in name for letter in "'\"\\$`"):
        raise parser.error("a function name with quotes or an expansion")
    if parser.skip_blanks() == "(":
        start = parser.at
        parser.at += 1
        if parser.skip_blanks() == ")":
            parser.at += 1
        else:
            parser.at = start
            if not keyword:
                raise parser.unexpected()
    parser.skip_lines()
    start = parser.at
    if not _opens_compound(parser):
        raise parser.unexpected("{")
    body = read_compound(parser, parser.peek())
    return Function(name, body, parser.source(start, parser.at))


def _opens_compound(parser: Parser) -> bool:
    head = parser.peek()
    return parser.text[parser.at] == "(" or (head in OPENERS and head not in ("function", "coproc"))


def _take(parser: Parser, word: str) -> bool:
    if parser.peek() != word:
        return False
    parser.at += len(word)
    parser.skip_blanks()
    return True


def _expect(parser: Parser, word: str) -> None:
    if word == ")" and parser.text[parser.at] == ")":
        parser.at += 1
    elif not _take(parser, word):
        raise parser.unexpected(word)


def _body(parser: Parser, closer: str = "") -> Block:
    block = parser.block()
    if not block.statements:
        raise parser.unexpected()
    if closer:
        _expect(parser, closer)
    return block


def _group(parser: Parser, _: str) -> Node:
    return _body(parser, "}")


def _parentheses(parser: Parser, _: str) -> Node:
    parser.at += 1
    if parser.text[parser.at] == "(" and (pieces := read_arithmetic(parser)) is not None:
        return Calculation(pieces)
    return Block(_body(parser, ")").statements, forked=True)


def _if(parser: Parser, _: str) -> Node:
    branches = [(_body(parser, "then"), _body(parser))]
    while _take(parser, "elif"):
        branches.append((_body(parser, "then"), _body(parser)))
    otherwise = _body(parser) if _take(parser, "else") else None
    _expect(parser, "fi")
    return If(branches, otherwise)


def _while(parser: Parser, head: str) -> Node:
    return While(_body(parser, "do"), _body(parser, "done"), head == "until")


def _for(parser: Parser, head: str) -> Node:
    parser.skip_blanks()
    if head == "for" and parser.text.startswith("((", parser.at):
        return _counting_for(parser)
    name = parser.peek()
    if not is_name(name):
        raise parser.error("a loop variable that is not a name")
    parser.at += len(name)
    parser.skip_lines()
    words: list[AnyWord] | None = None
    if _take(parser, "in"):
        words = []
        while parser.skip_blanks() not in ";\n#":
            words.append(parser.word())
    return For(name, words, _loop_body(parser), head == "select")


def _counting_for(parser: Parser) -> Node:
    start = parser.at
    parser.at += 1
    clauses: list[list[Piece]] = [[]]
    for piece in read_arithmetic(parser) or ():
        first, *rest = piece.split(";") if type(piece) is str else [piece]
        clauses[-1].append(first)
        clauses += [[text] for text in rest]
    if len(clauses) != 3:
        raise parser.error("`for ((` without three expressions", start)
    setup, condition, step = map(Calculation, clauses)
    setup.source = condition.source = step.source = "for " + parser.source(start, parser.at)
    return Block([setup, While(condition, _loop_body(parser), step=step)])


def _loop_body(parser: Parser) -> Block:
    if parser.skip_blanks() == ";":
        parser.at += 1
    parser.skip_lines()
    if _take(parser, "{"):
        return _body(parser, "}")
    _expect(parser, "do")
    return _body(parser, "done")


def _word(parser: Parser, groups: str = "") -> AnyWord:
    if parser.skip_blanks() == "#":
        raise parser.unexpected()
    return parser.word(groups)


def _case(parser: Parser, _: str) -> Node:
    subject = _word(parser)
    parser.skip_lines()
    _expect(parser, "in")
    arms: list[tuple[list[AnyWord], Block, bool]] = []
    while True:
        letter = parser.skip_lines()
        if _take(parser, "esac"):
            return Case(subject, arms)
        parser.at += letter == "("
        patterns = [_word(parser)]
        while parser.skip_blanks() == "|":
            parser.at += 1
            patterns.append(_word(parser))
        _expect(parser, ")")
        body = parser.block()
        ending = next((text for text in (";;&", ";;", ";&") if parser.text.startswith(text, parser.at)), "")
        if not ending and parser.peek() != "esac":
            raise parser.unexpected("esac")
        parser.at += len(ending)
        arms.append((patterns, body, ending.endswith("&")))


def _test(parser: Parser, _: str) -> Node:
    words: list[AnyWord] = []
    while True:
        letter = parser.skip_lines()
        pair = parser.text[parser.at : parser.at + 2]
        previous = words[-1] if words else ""
        if _take(parser, "]]"):
            return Test(words)
        if previous == "=~" and letter not in ")&":
            words.append(parser.word("regex"))
        elif pair in ("&&", "||") or (letter in "()<>" and pair not in ("<(", ">(")):
            words.append(pair if letter in "&|" else letter)
            parser.at += 2 if letter in "&|" else 1
        elif pair == "!(" and previous not in ("==", "=", "!="):
            words.append("!")
            parser.at += 1
        else:
            words.append(parser.word("pattern" if previous in ("==", "=", "!=") else ""))


def _function(parser: Parser, _: str) -> Node:
    parser.skip_blanks()
    name = parser.peek()
    parser.at += len(name)
    return read_function(parser, name, keyword=True)


def _coprocess(parser: Parser, _: str) -> Node:
    parser.skip_blanks()
    start, name = parser.at, parser.peek()
    if not _opens_compound(parser):
        if is_name(name) and _take(parser, name) and _opens_compound(parser):
            return Coprocess(name, read_compound(parser, parser.peek()))
        parser.at = start
        return Coprocess("COPROC", parser.simple(name))
    return Coprocess("COPROC", read_compound(parser, name))


_READERS: dict[str, Callable[[Parser, str], Node]] = {
    "": _parentheses,
    "{": _group,
    "if": _if,
    "while": _while,
    "until": _while,
    "for": _for,
    "select": _for,
    "case": _case,
    "[[": _test,
    "function": _function,
    "coproc": _coprocess,
}
