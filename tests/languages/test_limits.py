"""Code that is too deep, too long or grows as it runs gets an answer, and no answer calls it harmless."""

import pytest

from tests.languages.recording import effects
from tool_guard.core.limits import MAX_SCRIPT, LimitError

GENERAL = ["python", "javascript", "perl", "ruby", "php"]


@pytest.mark.parametrize("language", GENERAL)
def test_deep_nesting_is_not_proved(language):
    assert effects(language, "(" * 10_000 + "1" + ")" * 10_000) & {"unread", "run"}


@pytest.mark.parametrize("language", GENERAL)
def test_code_past_the_size_limit_is_unread(language):
    assert effects(language, "1;" * MAX_SCRIPT) == {"unread"}


@pytest.mark.parametrize(
    ("language", "start", "doubling", "harm"),
    [
        ("python", "a = 'x'\n", "a = a + a\n", "import os; os.system('id')"),
        ("python", "a = ['x']\n", "a += a\n", "import os; os.system('id')"),
        ("javascript", "a = 'x';", "a = a + a;", "child_process.exec('id')"),
        ("make", "A := x\n", "A := $(A)$(A)\n", "all:\n\tid"),
    ],
)
def test_values_that_double_do_not_hide_what_follows(language, start, doubling, harm):
    assert "sh id" in effects(language, start + doubling * 200 + harm)


def test_functions_that_multiply_calls_are_cut_short_but_still_read():
    calls = "".join(f"def f{n}():\n" + f" f{n + 1}()\n" * 9 for n in range(30))
    assert {"unknown", "sh id"} <= effects("python", f"import os\n{calls}def f30(): os.system('id')\nf0()")


def test_code_that_runs_itself_meets_the_nesting_limit():
    with pytest.raises(LimitError, match="nests deeper"):
        effects("python", "code = 'exec(code)'; exec(code)")


def test_a_megabyte_of_sed_or_sql_is_read_to_the_end():
    assert effects("sed", ("s/" + "a" * 1000 + "/b/\n") * 1000 + "w out") == {"write out"}
    assert effects("sql", ("SELECT '" + "a" * 1000 + "';") * 1000 + "TRUNCATE t") == {"destroy empty the table t"}


def test_parameters_within_parameters_are_cut_short():
    assert "unread" in effects("javascript", "function f(a, " * 30 + ") {} f(1); f(2)" * 30)


def test_scanning_references_that_never_close_counts_towards_the_limit():
    with pytest.raises(LimitError, match="steps"):
        effects("make", "A = " + "$(B)$(B " * 1000 + "\nB = $(A) $(A)\nall:\n\t$(A)")


def test_a_variable_with_too_many_values_is_not_approved():
    arms = "".join(f"ifdef V{n}\nD = {n}\nendif\n" for n in range(20))
    assert "unknown" in effects("make", arms + "all:\n\trm $(D)")
