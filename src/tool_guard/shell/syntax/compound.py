"""Reads compound commands and function definitions."""

from __future__ import annotations

from tool_guard.shell.syntax import OPENERS
from tool_guard.shell.syntax.dollar import read_arithmetic
from tool_guard.shell.syntax.redirects import read_redirect
from tool_guard.shell.syntax.tree import Block, Compound, Function, Redirect, Simple, is_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from tool_guard.shell.syntax.reader import Reader
    from tool_guard.shell.syntax.tree import AnyWord, Node, Piece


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


class Selection(Compound):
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


class Coprocess(Compound):
    def __init__(self, name: str, body: Node) -> None:
        self.name = name
        self.body = body


def read_prefixes(reader: Reader) -> bool:
    """Pass `!` and `time`, and return whether the status is negated."""
    negated = False
    while (head := reader.peek()) in ("!", "time"):
        start = reader.at
        _take(reader, head)
        if head == "!":
            negated = not negated
            continue
        _take(reader, "-p")
        _take(reader, "--")
        if reader.text[reader.at] == "-":  # options of the program `time`, which is what `sh` runs
            reader.at = start
            break
    return negated


def with_errors(node: Node) -> Node:
    """The command before `|&`."""
    redirect = Redirect("2", ">&", "1", "|&")
    if isinstance(node, Simple | Redirected):
        node.redirects.append(redirect)
        return node
    return Redirected(node, [redirect])


def read_compound(reader: Reader, head: str) -> Node:
    start = reader.at
    if head not in _READERS:
        raise reader.unexpected()
    reader.at += len(head)
    node = _READERS[head](reader, head)
    if isinstance(node, Compound):
        node.source = reader.source(start, min(reader.at, start + 400)).rstrip()
    redirects: list[Redirect] = []
    while True:
        reader.skip_blanks()
        if not reader.text.startswith(("<", ">", "&>"), reader.at) and not reader.names_descriptor():
            return Redirected(node, redirects) if redirects else node
        read_redirect(reader, redirects)


def read_function(reader: Reader, name: str, keyword: bool = False) -> Function:
    """Read what follows the name: `()`, which `function` may leave out, and the body."""
    if not name or any(letter in name for letter in "'\"\\$`"):
        raise reader.error("a function name with quotes or an expansion")
    if reader.skip_blanks() == "(":
        start = reader.at
        reader.at += 1
        if reader.skip_blanks() == ")":
            reader.at += 1
        else:
            reader.at = start
            if not keyword:
                raise reader.unexpected()
    reader.skip_lines()
    start = reader.at
    if not _opens_compound(reader):
        raise reader.unexpected("{")
    body = read_compound(reader, reader.peek())
    return Function(name, body, reader.source(start, reader.at))


def _opens_compound(reader: Reader) -> bool:
    head = reader.peek()
    return reader.text[reader.at] == "(" or (head in OPENERS and head not in ("function", "coproc"))


def _take(reader: Reader, word: str) -> bool:
    if reader.peek() != word:
        return False
    reader.at += len(word)
    reader.skip_blanks()
    return True


def _expect(reader: Reader, word: str) -> None:
    if word == ")" and reader.text[reader.at] == ")":
        reader.at += 1
    elif not _take(reader, word):
        raise reader.unexpected(word)


def _body(reader: Reader, closer: str = "") -> Block:
    block = reader.block()
    if not block.statements:
        raise reader.unexpected()
    if closer:
        _expect(reader, closer)
    return block


def _group(reader: Reader, _: str) -> Node:
    return _body(reader, "}")


def _parentheses(reader: Reader, _: str) -> Node:
    reader.at += 1
    if reader.text[reader.at] == "(" and (pieces := read_arithmetic(reader)) is not None:
        return Calculation(pieces)
    return Block(_body(reader, ")").statements, forked=True)


def _if(reader: Reader, _: str) -> Node:
    branches = [(_body(reader, "then"), _body(reader))]
    while _take(reader, "elif"):
        branches.append((_body(reader, "then"), _body(reader)))
    otherwise = _body(reader) if _take(reader, "else") else None
    _expect(reader, "fi")
    return If(branches, otherwise)


def _while(reader: Reader, head: str) -> Node:
    return While(_body(reader, "do"), _body(reader, "done"), head == "until")


def _for(reader: Reader, head: str) -> Node:
    reader.skip_blanks()
    if head == "for" and reader.text.startswith("((", reader.at):
        return _counting_for(reader)
    name = reader.peek()
    if not is_name(name):
        raise reader.error("a loop variable that is not a name")
    reader.at += len(name)
    reader.skip_lines()
    words: list[AnyWord] | None = None
    if _take(reader, "in"):
        words = []
        while reader.skip_blanks() not in ";\n#":
            words.append(reader.word())
    return For(name, words, _loop_body(reader), head == "select")


def _counting_for(reader: Reader) -> Node:
    start = reader.at
    reader.at += 1
    clauses: list[list[Piece]] = [[]]
    for piece in read_arithmetic(reader) or ():
        first, *rest = piece.split(";") if type(piece) is str else [piece]
        clauses[-1].append(first)
        clauses += [[text] for text in rest]
    if len(clauses) != 3:
        raise reader.error("`for ((` without three expressions", start)
    setup, condition, step = map(Calculation, clauses)
    setup.source = condition.source = step.source = "for " + reader.source(start, reader.at)
    return Block([setup, While(condition, _loop_body(reader), step=step)])


def _loop_body(reader: Reader) -> Block:
    if reader.skip_blanks() == ";":
        reader.at += 1
    reader.skip_lines()
    if _take(reader, "{"):
        return _body(reader, "}")
    _expect(reader, "do")
    return _body(reader, "done")


def _word(reader: Reader, groups: str = "") -> AnyWord:
    if reader.skip_blanks() == "#":
        raise reader.unexpected()
    return reader.word(groups)


def _case(reader: Reader, _: str) -> Node:
    subject = _word(reader)
    reader.skip_lines()
    _expect(reader, "in")
    arms: list[tuple[list[AnyWord], Block, bool]] = []
    while True:
        letter = reader.skip_lines()
        if _take(reader, "esac"):
            return Selection(subject, arms)
        reader.at += letter == "("
        patterns = [_word(reader)]
        while reader.skip_blanks() == "|":
            reader.at += 1
            patterns.append(_word(reader))
        _expect(reader, ")")
        body = reader.block()
        ending = next((text for text in (";;&", ";;", ";&") if reader.text.startswith(text, reader.at)), "")
        if not ending and reader.peek() != "esac":
            raise reader.unexpected("esac")
        reader.at += len(ending)
        arms.append((patterns, body, ending.endswith("&")))


def _test(reader: Reader, _: str) -> Node:
    words: list[AnyWord] = []
    while True:
        letter = reader.skip_lines()
        pair = reader.text[reader.at : reader.at + 2]
        previous = words[-1] if words else ""
        if _take(reader, "]]"):
            return Test(words)
        if previous == "=~" and letter not in ")&":
            words.append(reader.word("regex"))
        elif pair in ("&&", "||") or (letter in "()<>" and pair not in ("<(", ">(")):
            words.append(pair if letter in "&|" else letter)
            reader.at += 2 if letter in "&|" else 1
        elif pair == "!(" and previous not in ("==", "=", "!="):
            words.append("!")
            reader.at += 1
        else:
            words.append(reader.word("pattern" if previous in ("==", "=", "!=") else ""))


def _function(reader: Reader, _: str) -> Node:
    reader.skip_blanks()
    name = reader.peek()
    reader.at += len(name)
    return read_function(reader, name, keyword=True)


def _coprocess(reader: Reader, _: str) -> Node:
    reader.skip_blanks()
    start, name = reader.at, reader.peek()
    if not _opens_compound(reader):
        if is_name(name) and _take(reader, name) and _opens_compound(reader):
            return Coprocess(name, read_compound(reader, reader.peek()))
        reader.at = start
        return Coprocess("COPROC", reader.simple(name))
    return Coprocess("COPROC", read_compound(reader, name))


_READERS: dict[str, Callable[[Reader, str], Node]] = {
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
