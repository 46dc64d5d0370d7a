"""What the real programs do with generated scripts is among the effects that were found."""

import random
import subprocess

import pytest

from tests import needs
from tests.languages import real
from tests.languages.recording import effects, record


@pytest.mark.parametrize("program", ["sed", "gawk", "mawk"])
def test_filters(program, tmp_path):
    needs.program(program)
    missed, acted = real.filter_misses(program, 400, 0, tmp_path.resolve())
    assert (missed, acted > 5) == ([], True)


@pytest.mark.parametrize("language", real.INTERPRETED)
def test_interpreters(language, tmp_path):
    needs.program(real.INTERPRETED[language][2][0])
    missed, acted = real.interpreter_misses(language, 2000, 0, tmp_path.resolve())
    assert (missed, acted > 20) == ([], True)


def test_sqlite():
    missed, acted = real.sqlite_misses(2000, 0)
    assert (missed, acted > 100) == ([], True)


@pytest.mark.parametrize("seed", range(8))
def test_a_diff_from_git_names_the_files_that_changed(seed, tmp_path):
    chance = random.Random(seed)
    names = ["a.txt", "src/b c.py", "src/é.md", 'q"x', "tab\there", ".env", "deep/er/f"]
    lines = ["-- a/x\n", "++ b/y\n", "plain\n", "@@ -1 +1 @@\n", "\n", "diff --git a/z b/z\n"]

    def snapshot():
        for name in names:
            (tmp_path / name).unlink(missing_ok=True)
        files = {name: "".join(chance.choices(lines, k=chance.randint(0, 9))) for name in chance.sample(names, 4)}
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        git("add", "-A", "-f")
        return files, git("write-tree").strip()

    def git(*arguments):
        argv = [needs.program("git"), *arguments]
        return subprocess.run(argv, cwd=tmp_path, env={}, check=True, capture_output=True, text=True).stdout

    git("init", "-q")
    (old, old_tree), (new, new_tree) = snapshot(), snapshot()
    found = record("diff", git("diff", old_tree, new_tree), "1", cwd=tmp_path).effects
    changed = {name for name in names if old.get(name) != new.get(name)}
    assert {one.target.removeprefix(f"{tmp_path}/") for one in found if one.kind != "copy"} == changed
    assert {one.target.removeprefix(f"{tmp_path}/") for one in found if one.kind == "delete"} == old.keys() - new.keys()


@pytest.mark.parametrize("goals", [[], ["clean"], ["ship-eu", "OUT=x"]])
def test_recipes_are_those_that_make_prints(goals, tmp_path):
    makefile = (
        "OUT ?= out\nDIRS := $(OUT)/a\nDIRS += ${LATE}\n.PHONY: all clean\nall: one two # both\n\t@echo $@ $^\n"
        "one two:\n\t-touch $@\nclean: one ; $(RM) -r $(OUT) $$X\nship-%: clean\n\techo $* $<\nLATE = b\n"
    )
    (tmp_path / "Makefile").write_text(makefile)
    argv = [needs.program("make"), "-n", *goals]
    printed = subprocess.run(argv, cwd=tmp_path, env={}, check=True, capture_output=True, text=True).stdout
    assert effects("make", makefile, *goals) == {"run", *[f"sh {line}" for line in printed.splitlines()]}
