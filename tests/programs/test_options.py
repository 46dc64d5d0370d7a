"""The option parser, on a made-up program and against Python's getopt."""

import getopt

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.programs.fuzz import faults
from tool_guard.core.text import UNKNOWN, Split
from tool_guard.programs.description import Description
from tool_guard.programs.options import Invocation

TOOL = Description(
    "tool",
    """
style     abbreviations
inert     -q/--quiet --color[=]
option    force -f/--force --lease[=]
option    output -o/--output=
option    dry --dry-run[=] --check
operands  files...

[remove/rm, image remove]
operands  names... -- paths...

[exec]
operands  host ! command...
""",
)


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("-qfo out a", {"force": [], "output": ["out"], "files": ["a"]}),
        ("a -oout --out=2", {"output": ["out", "2"], "files": ["a"]}),
        ("-o=x", {"output": ["=x"]}),
        ("-o -f", {"output": ["-f"]}),
        ("--color a", {"files": ["a"]}),
        ("-- -f", {"files": ["-f"]}),
        ("--force=false --dry-run=none", {}),
        ("--dry-run --no-dry-run", {}),
        ("--force --lease=a --no-lease", {"force": []}),
        ("--lease=a --force=false", {"force": ["a"]}),
        ("--lease --force --no-lease --no-force", {}),
        ("--check --dry-run=none", {}),
        (f"--dry-run={UNKNOWN}", {}),
        ("-o rm a", {"output": ["rm"], "files": ["a"]}),
        ("-f rm a -- b", {"force": [], "names": ["a"], "paths": ["b"]}),
        ("image -q remove a", {"names": ["a"]}),
        ("image other", {"files": ["image", "other"]}),
        ("--new value rm a", {"names": ["a"]}),
        ("exec box -f ls -o", {"force": [], "host": ["box"], "command": ["ls", "-o"]}),
    ],
)
def test_values(arguments, expected):
    values = Invocation(TOOL, arguments.split()).values
    always_there = ("first", "several", "subcommand", "verb")
    assert {name: found for name, found in values.items() if name not in always_there} == expected


def test_an_unlisted_letter_does_not_hide_the_rest_of_its_bundle():
    invocation = Invocation(TOOL, ["-xf"])
    assert invocation.unlisted == ["-x"]
    assert "force" in invocation.values


@pytest.mark.parametrize(
    ("arguments", "unsure"),
    [([UNKNOWN], True), (["--", UNKNOWN], False), (["-o", UNKNOWN], False), (["-o", Split(UNKNOWN)], True)],
)
def test_a_gap_may_be_an_option(arguments, unsure):
    assert Invocation(TOOL, arguments).unsure is unsure


@given(st.lists(st.sampled_from("-q -f -qf -o -ox -fo --force --fo --output --output=y --o -- - a b".split())))  # noqa: SIM905
def test_agrees_with_getopt(arguments):
    invocation = Invocation(TOOL, arguments)
    try:
        options, operands = getopt.gnu_getopt(arguments, "qfo:", ["force", "output="])
    except getopt.GetoptError:
        assert invocation.given[-1] == ("-o", None)
        return
    assert invocation.operands == operands
    assert invocation.given == [("-" + name.lstrip("-")[0], value or None) for name, value in options]


def test_mangled_commands_raise_nothing(tmp_path):
    assert list(faults(30_000, str(tmp_path))) == []
