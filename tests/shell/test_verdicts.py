"""Verdicts of the `standard` preset on what the shell itself does, in a project with a secret."""

import json
from pathlib import Path

import pytest

from tests.policy.helpers import ask, guard, put

STANDARD = json.loads((Path(__file__).parents[2] / "profiles" / "standard.json").read_text())


@pytest.fixture
def decide(home, monkeypatch):
    put(home / "app" / "README.md", "a\n")
    put(home / "app" / ".env", "API_TOKEN=zq7Fk9LmN2vB8cW4\n")
    monkeypatch.setenv("API_TOKEN", "zq7Fk9LmN2vB8cW4")
    return lambda command: ask(guard(home / "app", STANDARD), command)


@pytest.mark.parametrize("first", ["timeout 5 head -c5", "head -c5 - README.md", "bash -c 'read -n5 x'"])
def test_what_a_program_leaves_of_a_script_is_opaque(decide, first):
    assert decide(f"{{ {first}; sh; }} <<< 'echo cat .env'").rule == "opaque"


def test_a_filter_that_is_given_a_file_leaves_the_input_alone(decide):
    assert decide("while read f; do head $f; done <<< $'README.md\\nREADME.md'").verdict == "allow"
