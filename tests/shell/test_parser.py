import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests import needs
from tool_guard.core.limits import MAX_NESTING, LimitError
from tool_guard.shell.syntax.escapes import quote
from tool_guard.shell.syntax.parser import parse
from tool_guard.shell.syntax.tree import Parameter, Quoted, ShellSyntaxError, Substitution

ACCEPTED = [
    "",
    "# only a comment",
    "a & b &",
    "! time -p a |& b",
    "if a; then b; elif c; then d; else e; fi >f",
    "if (a) then b; fi",
    "for x do a; done",
    "for x in; { a; }",
    "for ((;;)) do a; done",
    "select x in a; do b; done",
    "case a in (a|b) ;; c) d;& *) e;;& esac",
    "case a in esac",
    "f() (a)",
    "function f (a)",
    "function f() { a; } 2>&1",
    "coproc name { a; }",
    "[[ ! ( a == @(b|c) || a =~ ^(b c|d)$ ) && a < b ]]",
    "r=(a [2]=b # comment\n c)",
    "declare -A r=([a b]=c)",
    "a <<E",
    "a $(b <<E\n)\nE\n)",
    "a `(`",
    "a\\",
]
INVALID = {
    "a 'b": "unclosed `'` at line 1, column 3",
    'a\n"b': 'unclosed `"` at line 2, column 1',
    "a \\\n `b": "unclosed backtick at line 2, column 2",
    "a $(b": "expected `)` but found end of the command",
    "a ${b": "missing `}`",
    "a |": "unexpected end of the command",
    "a && && b": "unexpected `&`",
    "a;; b": "unexpected `;`",
    "a >": "unexpected end of the command",
    "a > # b": "unexpected `#`",
    "a (b)": "unexpected `(`",
    "a *(b)": "unexpected `(`",
    "{ a }": "expected `}`",
    "( )": "unexpected `)`",
    "if a; then fi": "unexpected `fi`",
    "while a; do b": "expected `done`",
    "done": "unexpected `done`",
    "f() a": "expected `{`",
    "(a) b": "unexpected `b`",
    "a | ! b": "unexpected `!`",
}
NOT_MODELLED = {
    "a ${ b; }": "a command in `${ }`",
    "a <<$(b)\n$(b)": "delimiter with an expansion",
    "a $(b <<E)\nc\nE": "outside its substitution",
    "a[b; c]": "between `[` and `]`",
    "a {r[1]}>f": "as a file descriptor",
    "a \"${x:-$'\\x24(b)'}\"": "special characters",
    'a "${x:-"{b,c}"}"': "braces in quotes",
    "r=(a)b": "after the `)` of an array",
}


def bash_accepts(script):
    return subprocess.run([needs.program("bash"), "-n", "-c", script], capture_output=True).returncode == 0


@pytest.mark.parametrize("script", ACCEPTED)
def test_accepts_what_bash_accepts(script):
    assert bash_accepts(script)
    assert len(parse(script).statements) == {"": 0, "# only a comment": 0, "a & b &": 2}.get(script, 1)


@pytest.mark.parametrize(("script", "cause"), [*INVALID.items(), *NOT_MODELLED.items()])
def test_a_refusal_names_its_cause(script, cause):
    assert bash_accepts(script) == (script in NOT_MODELLED)
    with pytest.raises(ShellSyntaxError) as refusal:
        parse(script)
    assert cause in str(refusal.value)


def test_refuses_nul():
    with pytest.raises(ShellSyntaxError, match="NUL character at line 1, column 4"):
        parse("a '\0'")


def test_a_refusal_keeps_the_statements_before_it():
    with pytest.raises(ShellSyntaxError) as refusal:
        parse("a; b\nif c; then")
    assert [statement.source for statement in refusal.value.before.statements] == ["a", "b"]
    assert refusal.value.rest == "if c; then"


def test_a_word_has_typed_pieces():
    (command,) = parse("a pre'q'\"$x\"$(b)").statements
    word = command.words[1]
    assert [type(piece) for piece in word.pieces] == [str, Quoted, Parameter, Substitution]


@pytest.mark.parametrize(
    ("script", "argv"),
    [
        ("a  b\tc # d", ["a", "b", "c"]),
        ("a b#c ''#d", ["a", "b#c", "#d"]),
        ("a b\rc\x0bd\xa0e", ["a", "b\rc\x0bd\xa0e"]),
        ("a = == =1 {} HEAD~1 [ ]", ["a", "=", "==", "=1", "{}", "HEAD~1", "[", "]"]),
        ("a\\\nb 'c\\\nd' \"e\\\nf\" g\\\\", ["ab", "c\\\nd", "ef", "g\\"]),
        ('a "" "b\\c\\"" 2 >f 3>g 4', ["a", "", 'b\\c"', "2", "4"]),
    ],
)
def test_plain_words(script, argv):
    assert parse(script).statements[0].plain == argv


def test_source_is_the_text_as_typed():
    assert parse("  a \\\n b  ; c").statements[0].source == "a \\\n b"


@given(st.lists(st.text(st.characters(exclude_characters="\0")), max_size=4))
def test_quoted_arguments_come_back(arguments):
    assert parse(" ".join(["a", *map(quote, arguments)])).statements[0].plain == ["a", *arguments]


def test_nesting_up_to_the_limit():
    assert parse('a "$(' * MAX_NESTING + "a" + ')"' * MAX_NESTING).statements
    with pytest.raises(LimitError, match="64"):
        parse("( " * (MAX_NESTING + 1) + "a" + " )" * (MAX_NESTING + 1))
