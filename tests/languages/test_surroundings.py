"""What depends on the files around the code, and what the code leaves behind for the rest of the call."""

import subprocess
import sys

import pytest

from tests.languages.recording import effects, record
from tool_guard.core.text import FETCHED, UNKNOWN


@pytest.mark.parametrize("shadow", ["json.py", "enum.py", "re/__init__.py"])
def test_a_module_of_the_project_that_shadows_the_library_is_project_code(shadow, tmp_path):
    (tmp_path / "html").mkdir()
    assert effects("python", "import json", cwd=tmp_path) == set()
    (tmp_path / shadow).parent.mkdir(exist_ok=True)
    (tmp_path / shadow).touch()
    assert effects("python", "import json", cwd=tmp_path) == {"run"}


def test_requiring_json_is_a_read_only_where_the_file_exists(tmp_path):
    code = "console.log(require('./package.json').version)"
    assert effects("javascript", code, cwd=tmp_path) == {"read package.json", "run"}
    (tmp_path / "package.json").write_text("{}")
    assert effects("javascript", code, cwd=tmp_path) == {"read package.json"}


@pytest.mark.parametrize(
    ("language", "code", "content", "expected"),
    [
        ("python", "exec(open('more').read())", "import os; os.remove('a')", "delete a"),
        ("sql", "\\i more", "DROP TABLE t;", "destroy drop the table t"),
        ("make", "include more", "all:\n\tid", "sh id"),
        ("make", "include mo*", "include more\nall:\n\tid", "sh id"),
        pytest.param("make", "include more", "#" * 300_000, "unread", id="too large"),
    ],
)
def test_included_files_are_followed(language, code, content, expected, tmp_path):
    (tmp_path / "more").write_text(content)
    assert expected in effects(language, code, cwd=tmp_path)


@pytest.mark.parametrize(
    ("language", "code", "expected"),
    [
        ("python", "f = open('x', 'w'); f.write('rm '); print('-r', file=f)", "rm -r \n"),
        ("python", "import requests; open('x', 'wb').write(requests.get('https://example.com').content)", FETCHED),
        ("javascript", "fs.writeFileSync('x', 'rm -r')", "rm -r"),
        ("diff", "--- /dev/null\n+++ x\n@@ -0,0 +1 @@\n+rm -r\n", "rm -r\n"),
        ("diff", "*** /dev/null\n--- x\n***************\n*** 0 ****\n--- 1 ----\n+ rm -r\n", UNKNOWN),
    ],
)
def test_written_text_is_noted(language, code, expected):
    trace = record(language, code)
    assert trace.world.text_of("x", trace.cwd) == expected


def test_a_link_made_by_a_diff_is_followed():
    link = "diff --git a/l b/l\nnew file mode 120000\n--- /dev/null\n+++ b/l\n@@ -0,0 +1 @@\n+/nowhere\n"
    through = "diff --git a/l/x b/l/x\n--- /dev/null\n+++ b/l/x\n@@ -0,0 +1 @@\n+a\n"
    assert "/nowhere/x" in [effect.on.real for effect in record("diff", link + through, "1").effects]


def test_the_common_languages_import_nothing_slow_and_print_nothing():
    script = r"""
import sys
before = set(sys.modules)
from tool_guard.core.disk import Disk
from tool_guard.languages import awk, diff, make, patch, python, sed
from tool_guard.core.trace import Command, Trace
from tool_guard.core.world import World
for language, code in [(python, 'import json; print("\\d", 1if 1else 2, open("a"))'), (sed, "s/a/b/"), (awk, "$1 > 2")]:
    language.analyse(code, Command(["-c"], "/", {}), Trace(World(Disk(), "/", {})))
print(*{"re", "ast", "enum", "typing", "collections", "functools"} & (set(sys.modules) - before), end="")
"""
    path = f"import sys; sys.path[:0] = {sys.path!r}\n"
    done = subprocess.run([sys.executable, "-I", "-S", "-W", "always", "-c", path + script], capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
