"""What the actions that are written in Python find, where an example in a description cannot say it."""

import pytest

from tests.programs.examples import effects_of, spelled


def found(command, root):
    return [spelled(effect, root) for effect in effects_of(command, root)]


@pytest.mark.parametrize(
    ("command", "host"),
    [
        ("curl -d a http:///example.com/a", "example.com"),
        ("curl -d a me:secret@localhost:3000", "localhost"),
        ("scp README.md example.com:a@localhost", "example.com"),
        ("scp README.md web:logo@2x.png", "web"),
        ("scp README.md web://localhost", "web"),
        ("scp README.md scp://me@web:22/a", "web"),
        ("scp README.md 'me@[::1]:a'", "::1"),
        ("rsync README.md 'localhost#@example.com:a'", "…"),
    ],
)
def test_the_host_is_the_one_that_the_client_reaches(sample_project, command, host):
    assert f"send {host}" in found(command, sample_project)
