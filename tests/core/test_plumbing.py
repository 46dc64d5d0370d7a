"""Paths, JSON and display, which every stage relies on."""

import json
import os
import random

from hypothesis import given
from hypothesis import strategies as st

from tool_guard.core import jsontext
from tool_guard.core.disk import Disk, is_within
from tool_guard.core.display import one_line

VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=8,
)


@given(VALUES)
def test_json_round_trips_on_one_line(value):
    written = jsontext.dumps(value)
    assert b"\n" not in written
    assert json.loads(written) == jsontext.loads(written) == value


@given(st.text(), st.integers(0, 30))
def test_shown_text_has_no_control_character(text, width):
    assert one_line(text + "\n\x1b[2J\u202e\u2028", width).isprintable()


def test_long_text_is_cut_around_what_matters():
    assert one_line("a" * 500 + "rm -rf" + "b" * 500, 12, "rm -rf") == "…aaarm -rfbbb…"


def test_within_is_by_whole_components():
    assert is_within("/a/b", "/a")
    assert not is_within("/a-old/b", "/a")


def test_resolve_agrees_with_realpath(tmp_path):
    (tmp_path / "a/b").mkdir(parents=True)
    for link, target in {"up": "..", "a/deep": "b", "a/b/top": str(tmp_path), "gone": "a/missing/x"}.items():
        (tmp_path / link).symlink_to(target)
    chance, files = random.Random(0), Disk()
    for _ in range(2000):
        names = chance.choices(["a", "b", "up", "deep", "top", "gone", "new", "..", ".", ""], k=chance.randint(1, 6))
        path = "/".join([str(tmp_path), *names])
        assert files.resolve(path) == os.path.realpath(path), path


def test_a_link_loop_ends(tmp_path):
    (tmp_path / "loop").symlink_to("loop")
    assert Disk().resolve(f"{tmp_path}/loop/x") == f"{tmp_path.resolve()}/loop/x"


def test_links_are_seen_where_the_quick_look_up_is_forbidden(tmp_path, monkeypatch):
    (tmp_path / "link").symlink_to("/etc")
    monkeypatch.setattr("tool_guard.core.disk._CAN_ASK", False)
    monkeypatch.setattr(os, "access", lambda *_, **__: False)
    assert Disk().resolve(f"{tmp_path}/link") == os.path.realpath("/etc")


def test_written_json_cannot_steer_a_terminal():
    text = "a\x1b\x7f\x9b\u202e\u2066é"
    assert jsontext.dumps(text) == '"a\\u001b\\u007f\\u009b\\u202e\\u2066é"'.encode()
