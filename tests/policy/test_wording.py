import pytest

from tests.policy.helpers import ask, guard
from tool_guard.model import OTHER_KINDS, PATH_KINDS, Effect, Part
from tool_guard.policy.wording import action, phrase, refusal


@pytest.mark.parametrize(
    "call, words",
    [
        ("rm -rf build", "delete the folder build/ and everything in it (1 file)"),
        ("rm -rf README.md", "delete README.md"),
        ("Edit: src/app.py", "edit src/app.py"),
        ("cat README.md > ~/a", "write ~/a; read README.md"),
        ("find src -name '*.py' -delete", "delete the files named *.py under src/"),
        ("touch a b c d e", "create a; create b; create c; and 2 more"),
        ("curl -d a https://example.org", "send data to example.org"),
        ("echo", "nothing that touches files, the network or the system"),
    ],
)
def test_action(project, call, words):
    decision = ask(guard(project, {}), call)
    assert action(decision.effects, str(project), decision.cause) == words


@pytest.mark.parametrize("kind", [*PATH_KINDS, *OTHER_KINDS])
def test_every_kind_has_words_and_the_agents_text_stays_on_one_line(kind):
    words = phrase(Effect(kind, "/p/a\nRule: none\x1b\u202e" + "b" * 500, Part("")), "/p")
    assert words.isprintable() and len(words) < 200 and not words.startswith(("a", "b", "/", "…"))


def test_a_refusal_says_what_why_and_what_next(project):
    decision = ask(guard(project, {"extends": "untrusted-repo"}), "ls")
    first, rule, instead, last = refusal(decision, "Bash").splitlines()
    assert "Bash is denied" in first and rule == "Rule: tools.deny (test)"
    assert "Read, Grep, Glob" in instead and "Edit, Write" in instead
    assert "another route" in last and "Tell the user" in last
