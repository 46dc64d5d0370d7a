"""The ways in which bash runs code that does not look like a command."""

import pytest

from tests.shell.fuzz import HIDDEN
from tests.shell.recording import follow

# Each runs the commands in the index of `$x`.
ROUTES = [
    ": $((x))",
    ": $(($x))",
    ": $[x]",
    "((x))",
    'let "$x"',
    "for ((i=x; i<1; i++)); do :; done",
    "[[ $x -eq 0 ]]",
    "[[ -v $x ]]",
    'test -v "$x"',
    ": ${!x}",
    ": ${x@P}",
    "y=b; : ${y:x}",
    "r=(b); : ${r[x]}",
    "r[x]=1",
    "r=([x]=1)",
    'printf -v "$x" b',
    'read "$x"',
    'unset "$x"',
    'wait -n -p "$x"',
    'declare "$x=1"',
    "declare -i n=$x",
    "declare -i n; n=$x",
    "declare -n n=$x; : $n",
    'declare -a r="($x)"',
    "OPTIND=$x",
    "PS4=$x; set -x",
    "set -x; PS4=$x",
    ': >&"$x"',
    'compgen -W "$x"',
]


def test_every_hidden_command_is_found():
    scripts = [case["input"]["command"] for case in HIDDEN]
    assert len(scripts) == 370
    assert [script for script in scripts if not follow(script).calls("sudo")] == []


@pytest.mark.parametrize("route", ROUTES)
def test_a_string_that_is_read_as_code(route):
    assert follow(f"x='a[$(m)]'; {route}").calls("m") == [""]
    assert follow(f"x=$(a); {route}").kinds - {"write"} == {"unknown"}
    assert "remote-code" in follow(f"x=$(download); {route}").kinds


@pytest.mark.parametrize(
    "script",
    [
        "i=0; while [ $i -lt 9 ]; do i=$((i+1)); done",
        "a; echo $(($? + $# + ${#x} + RANDOM % 3)) ${PIPESTATUS[0]}",
        "set -euo pipefail; set -x; shopt -s nullglob; umask 022; hash -r; type a; command -v a",
        '[ "$a" = "$b" ] && [[ -n $c && $d == e* ]]',
        "declare -A h; h[$(a)]=1",
        "echo ==== a=b $PATH:$HOME 'a\\nb'",
        "trap - EXIT; trap '' INT",
    ],
)
def test_ordinary_use_has_no_effects(script):
    assert follow(script).kinds == set()


@pytest.mark.parametrize(
    "script",
    [
        "=m a",
        "m $=x",
        "m $x:h",
        "m $x[y]",
        "m ***/a",
        "path=a",
        "echo 'a\\nb' | m",
        "shopt -s extglob\nm *(e)",
        "[ $(a) ]",
        'printf "$(a)" b',
        "alias a=b",
        "set -o unheard-of",
    ],
)
def test_not_proved(script):
    assert follow(script).kinds == {"unknown"}


@pytest.mark.parametrize(
    "script",
    [
        'eval "echo $x"',
        'trap "$x" EXIT',
        "trap 'x=1' DEBUG",
        '. "$(a)"',
        ": ${(e)x}",
        ": {$,}x",
        ":(){ :|:& };:",
        "f() { g; }; g() { f; }; f",
        "echo '. ./s' >s; . ./s",
        "BASH_CMDS[ls]=m",
        "alias if=m",
        "enable -f a.so b",
        "set -k",
        "fc -s",
    ],
)
def test_opaque(script):
    assert "opaque" in follow(script).kinds


def test_an_operator_makes_a_list_of_keys_an_indirection():
    assert follow("r=(y); y=; : ${!r[@]:-$(m)}").calls("m") == [""]
    assert follow("r=(y); y=a; m ${!r[@]:-b}").calls("m") == ["a"]


def test_known_code_beside_a_gap_is_still_judged():
    assert follow('eval "m a; $x"').calls("m") == ["a"]
