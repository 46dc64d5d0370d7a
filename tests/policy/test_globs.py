import subprocess
from fnmatch import fnmatchcase

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.policy.helpers import put, verdict
from tool_guard.files import Files
from tool_guard.policy.ignored import is_ignored
from tool_guard.policy.wildcards import fits

PIECES = st.sampled_from(["a", "b", ".", "*", "*", "?", "[ab]", "[!a]", "[a-c]", "[]a]"])


@given(st.lists(PIECES, max_size=5).map("".join), st.lists(st.text("abc.]", max_size=5), min_size=10, max_size=10))
def test_wildcards_agree_with_fnmatch(pattern, names):
    assert [fits(pattern, name) for name in names] == [fnmatchcase(name, pattern) for name in names]


def test_many_stars_do_not_blow_up(project):
    assert not fits("*a?" * 30 + "b", "a" * 250)
    assert verdict(project, {"paths": {"deny": [{"glob": "**/a/" * 30 + "*"}]}}, "Write: " + "a/" * 29 + "x") == "defer"


FILES = ["a.x", "b", "a/b.x", "a/a/b", "a/a/a.x", "c/a/b.x", "c/b/a", "c/c.y"]
GLOBS = "a a/ b b/ *.x a/* a/** **/a **/a/ **/a/b a/**/b */a c/*/b.x ?.x [bc] c/**/*.x * a/a **/b/** a*/".split()  # noqa: SIM905


@pytest.mark.parametrize("glob", GLOBS)
def test_globs_agree_with_git(project, glob):
    for name in FILES:
        put(project / name)
    put(project / ".gitignore", glob)
    ignored = subprocess.run(["git", "check-ignore", *FILES], capture_output=True, text=True).stdout.split()
    for tier, outcome in (("deny", "deny"), ("allow", "allow")):
        policy = {"paths": {tier: [{"glob": glob}]}}
        assert [name for name in FILES if verdict(project, policy, f"Read: {name}") == outcome] == ignored
    assert [name for name in FILES if is_ignored(Files(""), str(project / name), str(project), False)] == ignored
