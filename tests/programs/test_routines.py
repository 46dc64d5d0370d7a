"""What the actions that are written in Python find, where an example in a description cannot say it."""

from types import SimpleNamespace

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


@pytest.mark.parametrize(
    ("command", "names"),
    [
        ("find . -name a -delete", ["a"]),
        ("find . ! -empty -name a -delete", ["a"]),
        ("find . ! -exec true ';' -name a -delete", ["a"]),
        ("find . ! -exec true ';' ! -name a -delete", []),
        ("find . ! -print ! '(' -name a ')' -delete", []),
        ("find . '(' -name a -o -name b ')' -delete", ["a", "b"]),
        ("find . '(' -name a -o -empty ')' -delete", []),
        ("fd -H a -x rm", ["*a*"]),
        ("fd -H --full-path a -x rm", []),
    ],
)
def test_the_names_that_a_search_deletes(sample_project, command, names):
    deleted = [effect.on for effect in effects_of(command, sample_project) if effect.kind == "delete"]
    assert deleted
    assert [name for place in deleted for name in place.search.include] == names


@pytest.mark.parametrize(
    ("command", "effect"),
    [
        ("echo a b c d | xargs -n2 cp", "write b"),
        (r"printf 'a b\nc d\n' | xargs -L1 cp", "write b"),
        (r"printf 'a \nb\nc d\n' | xargs -l cp", "write b"),
        ('echo a b c d | xargs -n "$n" cp', "write …"),
        (r"printf a,b | xargs -d '\x2c' cp", "write b"),
        (r"printf 'a\0b' | xargs -d '\0' cp", "write b"),
        ("echo a | xargs -d '' rm", "delete …"),
        ("echo ' a  b' | xargs -I{} rm {}", "delete a  b"),
        ("parallel cp ::: a ::: b c", "write c"),
        ("parallel cp {} ::: a :::+ b", "write b"),
        ("parallel -n2 cp ::: a b c d", "write b"),
        ("parallel -X cp ::: a b", "write b"),
        ("parallel rm ::::+ list", "delete …"),
        ("parallel rm {.} ::: a.txt", "delete …"),
        ("echo a b | parallel rm", "delete a b"),
    ],
)
def test_the_commands_that_are_built_from_input(sample_project, command, effect):
    assert effect in found(command, sample_project)


@pytest.mark.parametrize("destination", [".", "backup:"])
def test_a_move_from_another_machine_changes_it(sample_project, destination):
    assert "change remove web:a after copying it" in found(
        f"rsync --remove-source-files web:a {destination}", sample_project
    )


@pytest.mark.parametrize(
    ("command", "effect"), [("id3 a.mp3", "unknown id3"), ("pypy3 a.py", "use a.py"), ("jq-1.7 . a", "read a")]
)
def test_a_number_after_a_name_may_be_a_version(sample_project, command, effect):
    assert effect in found(command, sample_project)


@pytest.mark.parametrize("path", ["$(dirname '')/a", "$(basename '')a"])
def test_an_empty_path_is_not_the_root(sample_project, path):
    assert found(f'rm "{path}"', sample_project) == ["delete a"]


@pytest.mark.parametrize("platform", ["darwin", "linux"])
def test_cp_on_macos_copies_the_content_of_a_folder_that_ends_in_a_slash(sample_project, monkeypatch, platform):
    monkeypatch.setattr("tool_guard.programs.routines.transfer.sys", SimpleNamespace(platform=platform))
    effects = found("cp -R src/ docs", sample_project)
    assert "write:recursive docs/src" in effects
    assert ("write:recursive docs" in effects) == (platform == "darwin")
