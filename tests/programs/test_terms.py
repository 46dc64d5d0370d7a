from fnmatch import fnmatchcase

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tool_guard.core.globs import fits_stars
from tool_guard.core.text import UNKNOWN
from tool_guard.programs.routines.network import host_of
from tool_guard.programs.terms import evaluate, holds, parse_condition


@given(st.text("ab", max_size=8), st.text("ab*", max_size=6))
def test_fits_agrees_with_fnmatch(text, pattern):
    assert fits_stars(pattern, text) == fnmatchcase(text, pattern)


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("force !dry", True),
        ("!force|dry", False),
        ("method=post|put", True),
        ("method!=get|post", False),
        ("force|method=post", True),
        ("gap=get", False),
        ("gap!=get", True),
        ("absent!=x", False),
    ],
)
def test_conditions(condition, expected):
    assert holds(parse_condition(condition.split()), {"force": [], "method": ["POST"], "gap": [UNKNOWN]}) is expected


@pytest.mark.parametrize("condition", ["path!=/tmp/*", "path=/tmp/*", "path=/etc/*"])
def test_a_path_counts_as_typed_and_as_where_it_leads(condition):
    assert holds(parse_condition([condition]), {"path": ["/tmp/../etc/a"]})


@pytest.mark.parametrize(
    ("term", "expected"),
    [
        (["a~@%"], ["x/y.gz"]),
        (["a~*/%.gz"], ["y"]),
        (["a~%:*"], ["p"]),
        (["b~*%"], [UNKNOWN]),
        (["no", '"{b}/{no}', '"{b}.z'], ["1.z"]),
    ],
)
def test_terms(term, expected):
    assert evaluate(term, {"a": ["@x/y.gz", "p:q:r"], "b": ["1"]}) == expected


@pytest.mark.parametrize(
    ("address", "host"),
    [
        ("https://localhost@example.com/a", "example.com"),
        ("http://example.com#@localhost", "example.com"),
        ("example.com/?next=http://localhost", "example.com"),
        ("example.com/http://localhost", "example.com"),
        ("http://[::1]:80/", "::1"),
        ("http:///example.com/a", "example.com"),
        ("HTTPS:/example.com/a", "example.com"),
        ("ftp:///example.com", "example.com"),
        ("postgresql:///shop", "localhost"),
        ("ssh://me:secret@example.com", "example.com"),
        ("ssh://localhost#@example.com", UNKNOWN),
        ("localhost#@example.com", UNKNOWN),
        ("example.com:a@localhost", UNKNOWN),
        ("deploy@Example.com:/srv", "example.com"),
        (f"http://localhost{UNKNOWN}", UNKNOWN),
        (f"http://localhost:{UNKNOWN}/a", "localhost"),
        (f"http://localhost/{UNKNOWN}", "localhost"),
    ],
)
def test_host_of(address, host):
    assert host_of(address) == host
