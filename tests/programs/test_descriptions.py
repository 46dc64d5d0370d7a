"""Every description is well formed, names its source and does what its examples say."""

import pytest

from tests.programs.examples import NAMES, differences, examples_of, text_of
from tool_guard.programs.checking import check


@pytest.mark.parametrize("name", NAMES)
def test_description(name, sample_project):
    text = text_of(name)
    check(name, text)
    assert text.startswith(("source ", "like "))
    examples = examples_of(name)
    assert examples
    assert all(command for command, _ in examples), "an example lacks `  -> `"
    wrong = [
        f"{command}: missing {sorted(missing)}, extra {sorted(extra)}"
        for command, expected in examples
        for missing, extra in [differences(command, expected, sample_project)]
        if missing or extra
    ]
    assert not wrong, "\n".join(wrong)


def test_there_are_at_least_400_programs_besides_other_names_for_them():
    assert sum(not text_of(name).startswith("like ") for name in NAMES) >= 400


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("wrte files", "`wrte` is not a keyword or an action"),
        ("write files", "no option or operand is named `files`"),
        ("operands files...\ndelete:recursiv files", "`recursiv` is not a mark of `delete`"),
        ('run "tests', "a quote is not closed"),
        ("[go]\ninclude shared", "has no `\\[@shared\\]` block"),
        ("[go]\nrun if quick", "at \\[go\\]: no option or operand is named `quick`"),
        ("read or first", "`or` needs a term on each side"),
        ("code:words first", "the first mark of `code` must be one of awk, "),
        ("declared first", "`declared` needs 3 terms"),
        ("style posix", "`posix` is not a style"),
    ],
)
def test_a_mistake_is_named(text, message):
    with pytest.raises(ValueError, match=message):
        check("mine", text)
