"""Calls of libraries that lose work or show settings, and their look-alikes. `⏎` in library_calls.txt is a newline."""

from pathlib import Path

import pytest

from tests.policy.helpers import ask, put
from tests.trees import commit, git
from tool_guard import Guard

SECTIONS = Path(__file__).with_name("library_calls.txt").read_text(encoding="utf-8").split("## ")[1:]
CALLS = {title: lines for title, *lines in map(str.splitlines, SECTIONS)}
INLINE = {"py": "python3 -c ", "js": "node -e ", "php": "php artisan tinker --execute=", "rb": "rails runner "}
SCRIPT = {"py": "python3 x.py", "js": "node x.js", "php": "php x.php", "rb": "ruby x.rb"}
OWN_SETTINGS = """from pydantic_settings import BaseSettings
class Settings(BaseSettings):
    database_url: str
    port: int = 1
settings = Settings()
"""


@pytest.fixture
def root(home):
    root = home / "app"
    put(root / "README.md", "a\n")
    put(root / "src/a.py", "a\n")
    put(root / "own.py", OWN_SETTINGS)
    git(root, "init -q -b main", "remote add origin https://example.com/app.git")
    commit(root)
    git(root, "update-ref refs/remotes/origin/main HEAD", "switch -q -c feat")
    git(root, "symbolic-ref refs/remotes/origin/HEAD refs/remotes/origin/main")
    put(root / "src/a.py", "changed\n")
    put(root / "notes/a.md", "a\n")
    return root


def decisions(root, line):
    """Inline, and as a new script."""
    language, _, code = line.replace("⏎", "\n").partition(" ")
    inline = ask(Guard.from_profile("daily", root), f"{INLINE[language]}'{code}'")
    put(root / f"x.{language}", "<?php " * (language == "php") + code)
    return inline, ask(Guard.from_profile("daily", root), SCRIPT[language])


@pytest.mark.parametrize("line", CALLS["loses"])
def test_a_call_that_loses_work_or_data_asks(root, line):
    assert [each.rule for each in decisions(root, line)] == ["destructive"] * 2


@pytest.mark.parametrize("line", CALLS["shows"])
def test_printing_settings_is_not_approved(root, line):
    assert "allow" not in [each.verdict for each in decisions(root, line)]


@pytest.mark.parametrize("line", CALLS["harmless"])
def test_a_look_alike_is_approved(root, line):
    assert [each.verdict for each in decisions(root, line)] == ["allow"] * 2


@pytest.mark.parametrize(
    ("shown", "expected"),
    [
        ("settings", "defer"),
        ("settings.model_dump()", "defer"),
        ("Settings().database_url", "defer"),
        ("settings.port", "allow"),
    ],
)
def test_settings_are_known_where_their_class_is_read(root, shown, expected):
    line = f"py from own import Settings, settings; print({shown})"
    assert [each.verdict for each in decisions(root, line)] == [expected] * 2


def test_git_runs_in_the_folder_of_the_repository(root):
    put(root / "clean/a", "a\n")
    git(root / "clean", "init -q")
    commit(root / "clean")
    assert decisions(root, 'py import git; git.Repo("clean").git.reset("--hard")')[0].verdict == "allow"
