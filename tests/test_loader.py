"""The hook's quick import gives what the ordinary one would."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import tool_guard

PROBE = """
import sys
from tool_guard import loader
loader.install()
from tool_guard.probe import inner
print(inner.VALUE, "ordinary" if inner.__spec__ else "quick")
loader.refresh([module.__file__ for module in (inner, sys.modules["tool_guard.probe"]) if module.__spec__])
"""


@pytest.fixture
def inner(tmp_path):
    package = tmp_path / "tool_guard"
    (package / "probe").mkdir(parents=True)
    for name in ("__init__.py", "loader.py", "bundling.py"):
        shutil.copy(Path(tool_guard.__file__).with_name(name), package)
    (package / "probe/__init__.py").touch()
    (package / "probe/inner.py").write_text("VALUE = 1\n")
    return package / "probe/inner.py"


def load(inner):
    return subprocess.check_output([sys.executable, "-S", "-c", PROBE], cwd=inner.parents[2], env={}, text=True).strip()


def test_a_cache_is_used_once_it_is_there(inner):
    assert [load(inner), load(inner)] == ["1 ordinary", "1 quick"]


def test_an_upgrade_is_never_answered_from_the_old_cache(inner):
    load(inner)
    inner.write_text("VALUE = 2\n")
    os.utime(inner, (1, 1))
    assert [load(inner), load(inner)] == ["2 ordinary", "2 quick"]


def test_a_half_written_cache_is_replaced(inner):
    load(inner)
    os.truncate(next(inner.parents[1].glob("__pycache__/bundle.*")), 30)
    assert [load(inner), load(inner)] == ["1 ordinary", "1 quick"]


def test_a_repair_keeps_a_whole_cache_and_replaces_one_that_is_changed_inside(inner):
    code = "import sys, tool_guard.loader as it; it.repair(sys.argv[1:])"
    repair = [sys.executable, "-S", "-c", code, *inner.parent.glob("*.py")]
    inner.write_text("VALUE = 'right'\n")
    load(inner)
    bundle = next(inner.parents[1].glob("__pycache__/bundle.*"))
    written = bundle.stat().st_ino
    subprocess.check_call(repair, cwd=inner.parents[2], env={})
    assert bundle.stat().st_ino == written
    bundle.write_bytes(bundle.read_bytes().replace(b"right", b"wrong"))
    assert load(inner) == "wrong quick"
    subprocess.check_call(repair, cwd=inner.parents[2], env={})
    assert load(inner) == "right quick"
