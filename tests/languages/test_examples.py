"""Every line of examples/<language>.txt gives exactly the effects that it lists."""

import pytest

from tests.languages.recording import LANGUAGES, effects, examples

CASES = [(language, *example) for language in LANGUAGES for example in examples(language)]


@pytest.mark.parametrize(
    ("language", "code", "arguments", "expected"), CASES, ids=[f"{c[0]}-{c[1][:50]}" for c in CASES]
)
def test_example(language, code, arguments, expected):
    assert effects(language, code, *arguments) == expected


@pytest.mark.parametrize("language", ["python", "javascript", "sql", "redis", "patch", "diff", "make", "package"])
def test_a_bom_and_crlf_change_nothing(language):
    for code, arguments, expected in examples(language):
        if not any("⏎" in effect for effect in expected):
            assert effects(language, "\ufeff" + code.replace("\n", "\r\n"), *arguments) == expected, code
