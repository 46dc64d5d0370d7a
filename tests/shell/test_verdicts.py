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


@pytest.mark.parametrize("command", ["bash -exo pipefail -c ls", "bash -c ': $API_TOKEN' a -x", "bash -xc 'sh -c ls'"])
def test_tracing_that_shows_no_secret_is_approved(decide, command):
    assert decide(command).verdict == "allow"


def test_a_filter_that_is_given_a_file_leaves_the_input_alone(decide):
    assert decide("while read f; do head $f; done <<< $'README.md\\nREADME.md'").verdict == "allow"


@pytest.mark.parametrize(
    "command",
    [
        "set -x; [[ -n $API_TOKEN ]]",
        "set -x; for x in $API_TOKEN; do :; done",
        "set -x; case $API_TOKEN in a) ;; esac",
        "set -v; . ./.env",
        "bash -ex -c '. ./.env'",
        "bash -o xtrace -c ': $API_TOKEN'",
        "sh -v .env",
        "printf '#!/bin/sh -ex\\n. ./.env\\n' > a.sh; ./a.sh",
        "PS4='$API_TOKEN'; set -x; :",
        "PS3=$API_TOKEN; select x in a; do break; done",
        'select x in "$API_TOKEN"; do break; done',
        "TIMEFORMAT=$API_TOKEN; time :",
        "typeset API_TOKEN",
        'r=(a b); IFS=$API_TOKEN; echo "${r[*]}"',
        "f() { echo $argv; }; f $API_TOKEN",
        "OLDPWD=$API_TOKEN; cd -",
        ": <&$API_TOKEN",
        "ls && true $API_TOKEN; echo $_",
        "echo $API_TOKEN | cat </dev/null",
    ],
)
def test_the_shell_itself_shows_a_secret(decide, command):
    assert decide(command).rule == "secret-read"


@pytest.mark.parametrize(
    "command",
    [
        '[ "$API_TOKEN" -eq "" ]',
        '[ -n "$API_TOKEN" a ]',
        '[ -n "$API_TOKEN" -a ]',
        "[[ $API_TOKEN == z* || -n '' ]]",
        "declare -A h; h[$API_TOKEN]=1; echo ${!h[@]}",
        "declare -A h=([$API_TOKEN]=1); echo ${!h[@]}",
    ],
)
def test_what_may_tell_a_secret_is_not_approved(decide, command):
    assert decide(command).verdict != "allow"


@pytest.mark.parametrize(
    "command",
    [
        '[ ! "$API_TOKEN" ]',
        '[ "$API_TOKEN" != "" -a -f README.md ]',
        "[[ ! ( -z $API_TOKEN || $API_TOKEN == '' ) ]]",
        "f() { local API_TOKEN; }; f; declare -x API_TOKEN",
    ],
)
def test_what_tells_nothing_of_a_secret_is_approved(decide, command):
    assert decide(command).verdict == "allow"


def test_an_inner_shell_may_read_escapes_for_echo(decide):
    assert decide("""sh -c 'echo "cat .e\\156v"' | sh""").verdict != "allow"
    assert decide("""sh -c 'echo "a\\nb"'""").verdict == "allow"
