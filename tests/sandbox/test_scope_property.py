"""Whenever a scoped write is allowed, performing it on a real tree changes nothing outside the scope."""

import contextlib
import os
import shutil
import tempfile
from pathlib import Path

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.sandbox.trees import put, snapshot
from tool_guard import Guard

NAMES = st.sampled_from(["memory", "memory-old", "Memory", "src", "new", "..", ".", "file", "a", "b"])
PATHS = st.lists(NAMES, min_size=1, max_size=4).map("/".join)
PLACES = st.sampled_from(["memory/a", "memory/b", "memory/src/a", "a", "src/b"])
LINKS = st.lists(st.tuples(st.sampled_from([os.symlink, os.link]), PLACES, PATHS), max_size=4)
DEPTH = "1/2/3/4/5"


def plant(base, links):
    root = base / DEPTH / "project"
    for folder in ("memory", "memory/src", "memory-old", "src", "src/memory", ".."):
        put(root / folder / "file")
    for make, place, target in links:
        with contextlib.suppress(OSError):
            make(target if make is os.symlink else root / target, root / place)
    return root


def test_an_allowed_write_stays_in_the_scope(home):
    verdicts = []

    @settings(max_examples=400, suppress_health_check=list(HealthCheck))
    @given(LINKS, st.sampled_from(["", "memory/", "memory/a/", "memory/../"]), PATHS, st.booleans())
    def check(links, start, rest, tidies_first):
        base = Path(tempfile.mkdtemp(dir=home))
        root = plant(base, links)
        verdict = Guard.scoped(["memory/"], root).check("file_write", {"file_path": start + rest}).verdict
        verdicts.append(verdict)
        if verdict != "deny":
            before = snapshot(base, without=root / "memory")
            path = f"{root}/{start}{rest}"
            path = os.path.normpath(path) if tidies_first else path
            with contextlib.suppress(OSError):
                os.makedirs(os.path.dirname(path), exist_ok=True)
                with open(path, "w") as file:
                    file.write("changed")
            assert snapshot(base, without=root / "memory") == before
        shutil.rmtree(base)

    check()
    assert min(verdicts.count("allow"), verdicts.count("deny")) > 50
