import json
from itertools import cycle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tool_guard.wiring.jsonedit import parse, rewrite

words = st.sampled_from(["a", "b", "c", "//", "/*", '"', "é", "\\", ",]"])
values = st.recursive(
    st.none() | st.booleans() | st.integers(0, 2) | words,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=3),
    max_leaves=8,
)
objects = st.dictionaries(words, values, max_size=4)
GAPS = ["", " ", "\n  ", "\r\n\t", " // NOTE, ]\n", '/* NOTE " */', "/* NOTE\n} */ "]
gaps = st.lists(st.sampled_from(GAPS), min_size=1, max_size=5)


def spelled(value, gap):
    """The value as JSON, with a gap wherever one may stand between members."""
    if isinstance(value, dict):
        members = [f"{json.dumps(key)}: {spelled(item, gap)}" for key, item in value.items()]
    elif isinstance(value, list):
        members = [spelled(item, gap) for item in value]
    else:
        return json.dumps(value)
    opening, closing = "{}" if isinstance(value, dict) else "[]"
    return opening + (",".join(gap() + member + gap() for member in members) or gap()) + closing


@given(objects, objects, gaps)
def test_the_result_holds_the_new_value(old, new, some_gaps):
    text = spelled(old, cycle(some_gaps).__next__)
    assert json.dumps(parse(rewrite(text, new), comments=True), sort_keys=True) == json.dumps(new, sort_keys=True)


@given(objects, values, gaps)
def test_adding_and_removing_a_key_loses_no_comment(old, added, some_gaps):
    text = spelled(old, cycle(some_gaps).__next__)
    back = rewrite(rewrite(text, old | {"added": added}), old)
    assert parse(back, comments=True) == old
    assert back.count("NOTE") == text.count("NOTE")


@given(objects, values, st.sampled_from([None, 1, 4, "\t"]), st.sampled_from(["\n", "\r\n"]))
def test_adding_and_removing_restores_a_formatted_file_exactly(old, added, indent, newline):
    old |= {"list": [1]}
    text = (json.dumps(old, indent=indent) + "\n").replace("\n", newline)
    changed = rewrite(text, old | {"list": [1, added], "added": added})
    assert "\n" not in changed.replace(newline, "")
    assert rewrite(changed, old) == text


def test_a_closing_comment_stays_beside_its_member():
    text = '{\n    "a": 1.50 // why\n}\n'
    changed = rewrite(text, {"a": 1.5, "b": [2]})
    assert changed == '{\n    "a": 1.50, // why\n    "b": [\n        2\n    ]\n}\n'
    assert rewrite(changed, {"a": 1.5}) == text


@pytest.mark.parametrize("text", ['{"a": 1, "a": 2}', '{"a": NaN}', '{"a": 1,}', "{} // note", "{"])
def test_what_is_not_strict_json_is_refused(text):
    with pytest.raises(ValueError):
        parse(text)
