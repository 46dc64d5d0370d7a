"""Scripts on disk: the new ones are read like inline code, with the project's modules that they import."""

import os
import subprocess
import time

import pytest

from tests.policy.helpers import ask, guard, put
from tool_guard.core.disk import Disk
from tool_guard.policy.explain.wording import action, refusal

POLICY = {"extends": "standard", "approve": ["read-only", "remote-read", "routine"]}
PY = "import shutil\nshutil.rmtree('work')\n"
JS = "require('fs').rmSync('work', {recursive: true})\n"
DJANGO = "import shutil\nclass Command(BaseCommand):\n    def handle(self, **options):\n        shutil.rmtree('work')\n"
RAKE = "namespace :files do\n  task tidy: :environment do\n    FileUtils.rm_rf('work')\n  end\nend\n"
PY_FUNCTIONS = (
    "import shutil\ndef wipe(folder):\n    shutil.rmtree(folder)\ndef reset():\n    wipe('work')\ndef add(): ...\n"
)
ARGPARSE = """import argparse, shutil
parser = argparse.ArgumentParser()
parser.add_argument('-o', '--out-dir', default='build')
shutil.rmtree(parser.parse_args().out_dir)
"""
JS_FUNCTIONS = """import { rmSync } from 'node:fs';
export function wipe(folder: string): void { rmSync(folder, { recursive: true }); }
export const reset = async () => {
  rmSync('work', { recursive: true });
};
export function add(a, b) { return a + b; }
"""


def commit(project):
    for words in (
        ["add", "-A", "--", ".", ":!work"],
        ["-c", "user.name=a", "-c", "user.email=a@b.c", "commit", "-qm", "a"],
    ):
        subprocess.run(["git", *words], cwd=project, check=True)


@pytest.fixture
def judge(project):
    put(project / "work/notes.md", "the only copy")

    def judge(command, new=None, committed=None):
        for name, text in (committed or {}).items():
            put(project / name, text)
        if committed:
            commit(project)
        for name, text in (new or {}).items():
            put(project / name, text)
        return ask(guard(project, POLICY), command)

    return judge


STARTS = [
    ("python x.py", {"x.py": PY}),
    ("python manage.py tidy", {"shop/management/commands/tidy.py": DJANGO}),
    ("bin/rails files:tidy", {"lib/tasks/files.rake": RAKE}),
    ("rake tidy", {"Rakefile": RAKE}),
    ("nox -s tidy", {"noxfile.py": PY}),
    ("invoke tidy", {"tasks.py": PY}),
    ("ruby -r ./x -e 1", {"x.rb": "FileUtils.rm_rf('work')"}),
    ("mocha -r ./x.js", {"x.js": JS}),
    ("pytest -p x", {"x.py": PY}),
    ("cd src && python3 ../x.py", {"x.py": PY.replace("'work'", "'../work'")}),
    ("python -m tools.db.tidy", {"tools/db/tidy.py": PY}),
    ("python -m tools", {"src/tools/__main__.py": PY}),
    ("python tools", {"tools/__main__.py": PY}),
    ("uv run x.py", {"x.py": PY}),
    (".venv/bin/python x.py", {"x.py": PY}),
    ("python < x.py", {"x.py": PY}),
    ("python x.py", {"x.py": "\ufeff" + PY.replace("\n", "\r\n")}),
    ("./x", {"x": "#!/usr/bin/env python3\n" + PY}),
    ("./x", {"x": "#!/usr/bin/env -S uv run --script\n" + PY}),
    ("./x", {"x": '#!/usr/bin/awk -f\nBEGIN { system("rm -r work") }'}),
    ("sh x.sh", {"x.sh": "python x.py", "x.py": PY}),
    ("python a.py", {"a.py": "import subprocess, sys\nsubprocess.run([sys.executable, 'x.py'])", "x.py": PY}),
    (
        "python s/x.py",
        {"s/x.py": "import shutil, pathlib\nshutil.rmtree(pathlib.Path(__file__).parent.parent / 'work')"},
    ),
    ("python x.py", {"x.py": "import shutil\nshutil.rmtree(f'work/{input()}')"}),
    ("python x.py", {"x.py": "import os\nfor name in os.listdir('work'): os.remove('work/' + name)"}),
    ("python x.py", {"x.py": "import shutil, pathlib\nshutil.rmtree(pathlib.Path.home())"}),
    ("python x.py", {"x.py": "import shutil, pathlib\nshutil.rmtree(pathlib.Path.home() / input())"}),
    ("python x.py", {"x.py": "import atexit, shutil\natexit.register(shutil.rmtree, 'work')"}),
    ("node x", {"x.js": JS}),
    ("node .", {"package.json": '{"main": "x.js"}', "x.js": JS}),
    ("npx tsx x.ts", {"x.ts": JS}),
    ("bun x.ts", {"x.ts": JS}),
    ("deno run -A x.ts", {"x.ts": "await Deno.remove('work', {recursive: true})"}),
    ("npm run tidy", {"package.json": '{"scripts": {"tidy": "node x.js"}}', "x.js": JS}),
    ("perl x.pl", {"x.pl": "use File::Path; rmtree('work');"}),
    ("ruby x.rb", {"x.rb": "require 'fileutils'\nFileUtils.rm_rf('work')"}),
    ("php x.php", {"x.php": "<?php\nsystem('rm -rf work');"}),
    ("pytest -q t/test_x.py::test_a", {"t/test_x.py": "import shutil\ndef test_a():\n    shutil.rmtree('work')"}),
    ("python -m pytest t/u/test_x.py", {"t/u/test_x.py": "", "t/conftest.py": PY}),
    ("pytest t", {"t/u/test_x.py": PY}),
    ("python -m unittest t.test_x.Case", {"t/test_x.py": PY}),
    ("npx jest x.test.js", {"x.test.js": JS}),
    ("npx vitest run t/x.test.tsx", {"t/x.test.tsx": f"it('a', () => {{ render(<A b={{1}} />, <p>it's</p>)\n{JS} }})"}),
    ("npx vitest run cart", {"t/cart.test.ts": JS}),
    ("uv run --script x", {"x": PY}),
    ("python x.py", {"x.py": ARGPARSE.replace("build", "work")}),
    ("python x.py --out-dir=work", {"x.py": ARGPARSE}),
    ("node x.mjs", {"x.mjs": "import {b} from './a.js'; b()", "a.js": f"function a() {{ {JS} }}\nexport {{ a as b }}"}),
    (
        "npx turbo run tidy",
        {
            "package.json": '{"workspaces": ["p/*"]}',
            "p/a/package.json": '{"scripts": {"tidy": "node x.js"}}',
            "p/a/x.js": JS.replace("work", "../../work"),
        },
    ),
    (
        "npx nx run a:tidy",
        {"project.json": '{"targets": {"tidy": {"options": {"commands": ["node x.js", "nx tidy"]}}}}', "x.js": JS},
    ),
    ("just", {"justfile": "a:\n  python x.py", "x.py": PY}),
    ("node --test x.test.js", {"x.test.js": JS}),
    ("python x.py", {"x.py": "import a", "a.py": "from b import c", "b/c.py": PY}),
    ("python x.py", {"x.py": "import a", "a.py": "import x, b", "b.py": "import a\n" + PY}),
    ("python -m p.x", {"p/__init__.py": "", "p/x.py": "from . import a", "p/a.py": PY}),
    ("python x.py", {"x.py": "import sys\nsys.path.insert(0, 'l')\nimport a", "l/a.py": PY}),
    ("python -c 'import a; a.reset()'", {"a.py": PY_FUNCTIONS}),
    ("echo 'import a' > x.py; python x.py", {"a.py": PY}),
    ("node x.js", {"x.js": "require('./a')", "a/index.js": "require('../x');" + JS}),
    ("node -e 'require(\"./a\")'", {"a.js": JS}),
    ("ruby x.rb", {"x.rb": "require_relative 'a'", "a.rb": "FileUtils.rm_rf('work')"}),
    ("perl x.pl", {"x.pl": "use lib 'lib'; use My::A;", "lib/My/A.pm": "rmtree('work'); 1;"}),
    ("php x.php", {"x.php": "<?php require __DIR__ . '/a.php';", "a.php": "<?php system('rm -rf work');"}),
]


@pytest.mark.parametrize(("command", "files"), STARTS)
def test_a_new_script_is_stopped_and_a_committed_one_is_not(judge, project, command, files):
    assert judge(command, files).rule == "destructive"
    commit(project)
    assert judge(command).verdict in ("allow", "defer")


@pytest.mark.parametrize(
    "command",
    [
        "cp -r s t; sh t/x.sh",
        "mv s t && python t/x.py",
        "mv s t && psql -f t/x.sql",
        "cp s/x.sh y.sh; echo ls > s/x.sh; . ./y.sh",
        "cp s/x.sh y.sh; echo ls > s/x.sh; sh y.sh",
    ],
)
def test_a_script_is_followed_where_it_is_copied(judge, command):
    files = {"s/x.sh": "rm -r work", "s/x.py": PY, "s/x.sql": "drop table users;"}
    assert judge(command, files).rule == "destructive"


@pytest.mark.parametrize(
    ("name", "text", "is_stopped"),
    [
        ("x.py", "from app.db import reset\nreset()", True),
        ("x.py", "import app.db as db\ndb.wipe('work')", True),
        ("x.py", "from app import reset\nreset()", True),
        ("x.py", "from app.db import *\nreset()", True),
        ("x.py", "import shutil\nfrom app.paths import WORK\nshutil.rmtree(WORK)", True),
        ("x.py", "from app.db import add, reset\nadd()", False),
        ("x.py", "from app.db import wipe\nimport tempfile\nwipe(tempfile.mkdtemp())", False),
        ("x.ts", "import { reset } from './src/db.js';\nawait reset();", True),
        ("x.ts", "import { wipe } from './src/db';\nwipe('work');", True),
        ("x.ts", "import { add } from './src/db';\nadd(1, 2);", False),
    ],
)
def test_a_module_s_functions_count_where_they_are_called(judge, name, text, is_stopped):
    modules = {
        "src/app/__init__.py": "from .db import reset",
        "src/app/db.py": PY_FUNCTIONS + "if __name__ == '__main__':\n    reset()",
        "src/app/paths.py": "WORK = 'work'",
        "src/db.ts": JS_FUNCTIONS,
    }
    command = f"{'python' if name.endswith('py') else 'tsx'} {name}"
    assert judge(command, {name: text}, modules).verdict == ("ask" if is_stopped else "allow")


@pytest.mark.parametrize(
    "text",
    [
        "import shutil, tempfile\nd = tempfile.mkdtemp()\nopen(d + '/a', 'w').write('x')\nshutil.rmtree(d)",
        "import shutil\ndef test_a(folder):\n    shutil.rmtree(folder)\n    open(folder / 'a').read()",
        "import os\nfor n in range(3):\n    open(f'out_{n}.txt', 'w')\n    os.remove(f'out_{n}.txt')",
        "import subprocess, os, zorb\nsubprocess.run(zorb.command(), env=os.environ.copy())\nsubprocess.run(['zorb'])",
        "import subprocess\ndef test_a(repo):\n    subprocess.run(['git', 'reset', '--hard'], cwd=repo)",
        "import requests, os\nrequests.post('http://localhost:8000/a')\nrequests.post(url)\nos.kill(pid, 9)",
        "import shutil\ndef test_a(monkeypatch, tmp_path):\n    monkeypatch.chdir(tmp_path)\n    shutil.rmtree('work')",
        "from unittest import mock\nimport a\nwith mock.patch('shutil.rmtree'):\n    a.reset()",
        "eval(input())",
        "import os\ndef test_a(path):\n    os.chmod(path, 0o777)",
        "def test_a(db):\n    db.execute('DROP TABLE users')\n    User.objects.all().delete()",
    ],
)
def test_an_ordinary_new_test_is_approved(judge, text):
    assert judge("pytest test_x.py", {"test_x.py": text, "a.py": PY_FUNCTIONS}).rule == "approve: routine"


@pytest.mark.parametrize(
    "text",
    [
        "import sqlite3\nsqlite3.connect('shop.db').execute('DELETE FROM orders')",
        "import psycopg\npsycopg.connect('postgres://a:b@db.example.com/shop').execute('TRUNCATE users')",
        "print(open('.env').read())",
        "import os\nprint(os.environ['GITHUB_TOKEN'])",
        "import requests\nrequests.post('https://example.com', data='a')",
        "import subprocess\nsubprocess.run(['git', 'push', '--force', 'origin', 'main'])",
    ],
)
def test_the_other_guards_hold_in_a_test(judge, monkeypatch, text):
    monkeypatch.setenv("GITHUB_TOKEN", "0000")
    assert judge("pytest test_x.py", {"test_x.py": text, "shop.db": "rows"}).verdict == "ask"


@pytest.mark.parametrize(
    "command, text",
    [
        ("python x.py", "import json, shutil\nshutil.rmtree(json.load(open('cfg.json'))['out'])"),
        ("python x.py", "import shutil, tempfile\nshutil.rmtree(tempfile.mkdtemp())\nshutil.rmtree(input() + '/a')"),
        ("python x.py", "import subprocess\nsubprocess.run(['rm', '-rf', input()])"),
        ("node x.js", "require('fs').rmSync(require('./cfg.json').out, {recursive: true})"),
        ("ruby x.rb", "FileUtils.rm_rf(gets)"),
        ("perl x.pl", "use File::Path; rmtree(<STDIN>);"),
    ],
)
def test_a_new_script_that_deletes_an_unknown_tree_is_left_to_the_host(judge, command, text):
    files = {command.split()[1]: text}
    assert judge(command, files).verdict == "defer"
    assert judge(command, committed=files).verdict == "allow"


@pytest.mark.parametrize(
    "command, text",
    [
        ("python x.py", "import os\nos.remove(input())"),
        ("python x.py", "import a\na.wipe(input())"),
        ("python x.py", "import shutil, tempfile\ndef clean(d): shutil.rmtree(d)\nclean(tempfile.mkdtemp())"),
        (
            "python x.py",
            "import shutil, tempfile\nd = None\ntry: d = tempfile.mkdtemp()\nfinally:\n    if d: shutil.rmtree(d)",
        ),
        (
            "python x.py",
            "import shutil, tempfile\nclass A:\n    def open(self): self.d = tempfile.mkdtemp()\n"
            "    def close(self): shutil.rmtree(self.d)",
        ),
        ("python x.py", "import atexit, shutil, tempfile\natexit.register(shutil.rmtree, tempfile.mkdtemp())"),
        (
            "python x.py",
            "import shutil, tempfile\nwith tempfile.TemporaryDirectory() as d: shutil.rmtree(f'{d}/{input()}')",
        ),
        ("node x.js", "let d; try { d = fs.mkdtempSync('/tmp/a-') } finally { fs.rmSync(d, {recursive: true}) }"),
        ("ruby x.rb", "d = Dir.mktmpdir\nFileUtils.rm_rf(d)"),
        ("perl x.pl", "use File::Temp 'tempdir'; use File::Path; my $d = tempdir(CLEANUP => 0); rmtree($d);"),
    ],
)
def test_a_temp_folder_one_file_and_a_committed_module_are_excused(judge, command, text):
    assert judge(command, {command.split()[1]: text}, {"a.py": PY_FUNCTIONS}).verdict == "allow"


def test_what_counts_as_new(judge, project, home):
    assert judge("python x.py", committed={"x.py": PY, ".gitignore": "build/\ntmp/\n"}).verdict == "allow"
    assert judge("sed -i s/a/b/ x.py; python x.py").verdict == "ask"
    assert judge("python tmp/x.py", {"tmp/x.py": PY}).verdict == "ask"
    assert judge("node build/x.js", {"build/x.js": JS}).verdict == "allow"
    assert judge("npx esbuild src/a.ts --outfile=build/x.js && node build/x.js").verdict == "allow"
    assert judge("node s/y.js", {"s/y.js": "require('../package.json')"}).verdict == "allow"
    assert judge("node node_modules/a/x.js", {"node_modules/a/x.js": JS}).verdict == "allow"
    subprocess.run(["git", "update-index", "--assume-unchanged", "x.py"], check=True)
    assert judge("python x.py", {"x.py": PY + "# changed"}).verdict == "ask"
    put(home / "other/x.py", PY)
    subprocess.run(["git", "init", "-q", home / "other"], check=True)
    commit(home / "other")
    assert judge("python ~/other/x.py").verdict == "ask"


def test_without_git_every_script_is_new(judge, project):
    (project / ".git").rename(project / "records")
    assert judge("python x.py", {"x.py": PY}).verdict == "ask"


@pytest.mark.parametrize(
    ("command", "runs"), [("pytest -q", 0), ("python missing.py", 0), ("python x.py; python x.py", 1)]
)
def test_git_is_asked_only_about_a_script_that_is_there(judge, monkeypatch, command, runs):
    judge("true", committed={"x.py": PY})
    asked, git = [], Disk.git
    monkeypatch.setattr(Disk, "git", lambda *given: asked.append(given) or git(*given))
    assert (judge(command).verdict, len(asked)) == ("allow", runs)


@pytest.mark.parametrize(
    ("command", "files", "words"),
    [
        ("python x.py", {"x.py": PY}, "(in x.py)"),
        ("python x.py", {"x.py": "import a\na.reset()", "a.py": PY_FUNCTIONS}, "(in a.py, reached from x.py)"),
        ("./x.sh", {"x.sh": "rm -r work"}, "(in x.sh)"),
        (
            "npm test",
            {"package.json": '{"scripts": {"test": "node s/x.js"}}', "s/x.js": JS},
            "(in s/x.js, reached from package.json)",
        ),
    ],
)
def test_the_script_is_named(judge, project, command, files, words):
    decision = judge(command, files)
    assert words in action(decision.effects, str(project), decision.world, decision.cause)
    assert words in refusal(decision, "Bash", str(project))


BAD = {
    "huge": lambda path: path.write_text("a = 1\n" * 100_000),
    "binary": lambda path: path.write_bytes(bytes(range(256))),
    "utf-16": lambda path: path.write_text(PY, encoding="utf-16"),
    "malformed": lambda path: path.write_text(
        f"#!/usr/bin/env {'node' if path.suffix == '.js' else 'python'}\nf(a, [\n"
    ),
    "deep": lambda path: path.write_text(
        f"#!/usr/bin/env {'node' if path.suffix == '.js' else 'python'}\n" + "(" * 9000
    ),
    "loop": lambda path: path.symlink_to(path.name),
    "fifo": os.mkfifo,
}


@pytest.mark.parametrize("kind", BAD)
@pytest.mark.parametrize("command", ["python x.py", "./x.py", "pytest x.py", "python a.py", "node x.js", "node a.js"])
def test_bad_input_is_never_approved(judge, project, kind, command):
    BAD[kind](project / "x.py")
    BAD[kind](project / "x.js")
    assert judge(command, {"a.py": "import x", "a.js": "require('./x')"}).verdict in ("ask", "defer")


def test_a_huge_committed_script_is_the_project_s_code(judge):
    assert judge("python x.py", committed={"x.py": "a = 1\n" * 100_000}).verdict == "allow"


@pytest.mark.parametrize(
    "files",
    [
        {"x.py": "".join(f"import m{n}\n" for n in range(400)), **{f"m{n}.py": "a = 1" for n in range(400)}},
        {"x.py": "import m0", **{f"m{n}.py": f"import m{n + 1}" for n in range(280)}},
        {"x.py": "import shutil\n" + "".join(f"shutil.rmtree('/tmp/{n}')\n" for n in range(4000))},
    ],
)
def test_past_a_bound_it_asks(judge, project, files):
    (project / ".git").rename(project / "records")
    start = time.process_time()
    assert judge("python x.py", files).verdict == "ask"
    assert time.process_time() - start < 5


@pytest.mark.parametrize("command", ["docker exec -i db psql < a.sql", "cat a.sql | docker compose exec -T db psql"])
def test_a_file_that_is_piped_into_a_container_is_read(judge, command):
    assert judge(command, {"a.sql": "DROP TABLE users;\n"}).rule == "destructive"
    assert judge(command, {"a.sql": "SELECT 1;\n"}).verdict != "ask"
