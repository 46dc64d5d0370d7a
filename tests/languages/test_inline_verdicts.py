"""Verdicts on inline code where the effects alone do not tell: they depend on the files and the environment."""

import pytest

from tests.policy.helpers import ask, put
from tests.trees import KEY, commit, git
from tool_guard import Guard

SHOWS_A_SECRET = r"""
python3 -c 'import os; print(os.environ)'
python3 -c 'import os; print(os.environb)'
python3 -c 'import os; print(os.getenvb(b"API_TOKEN"))'
python3 -c 'import os; print({**os.environ})'
python3 -c 'import os; print(dict(a=os.environ))'
python3 -c 'import os; print(1, end=str(os.environ))'
python3 -c 'import os; e = os.environ; e["HOME"]; assert 0, e'
python3 -c 'import os; print(os.path.expandvars("a/${API_TOKEN}/b"))'
node -e 'console.log(JSON.stringify(process.env))'
node -e 'console.log({...process.env, a: 1})'
node -e 'const {HOME, ...rest} = process.env; console.log(rest)'
bun -e 'console.log(Bun.env)'
deno eval 'console.log(Deno.env.toObject())'
mongosh --eval 'printjson(process.env)'
ruby -e 'e = ENV; e["HOME"]; p e'
ruby -e 'puts ENV.fetch("API_TOKEN")'
php -r 'print_r($_ENV);'
php -r 'echo $_SERVER["API_TOKEN"];'
php -r 'phpinfo();'
python3 -c 'import os; print("{t!r}".format(t=os.getenv("API_TOKEN")))'
python3 -c 'import logging, os; logging.critical(os.getenv("API_TOKEN"))'
python3 -c 'import keyring; print(keyring.get_password("a", "b"))'
python3 -c 'from django.conf import settings; print(settings.SECRET_KEY)'
python3 -c 'from django.conf import settings; print(settings.DATABASES["default"]["PASSWORD"])'
python3 -c 'from app.config import get_settings; print(get_settings().db_password.get_secret_value())'
python3 -c 'from app.config import API_KEY; print(f"key: {API_KEY}")'
python3 -c 'from app import settings; print(settings.jwt_signing_key)'
python3 -c 'from app import app; print(app.config["SECRET_KEY"])'
python3 -c 'from app import app; print(app.config.get("SECRET_KEY"))'
echo 'from django.conf import settings; print(settings.SECRET_KEY)' > x.py; python3 x.py
node -e 'const {jwtSecret} = require("./config"); console.log(jwtSecret)'
node -e 'console.log(require("config").get("db.password"))'
rails runner 'puts Rails.application.credentials.secret_key_base'
"""
MAY_SHOW_ONE = r"""
python3 -c 'import os; e = os.environ; e["HOME"]; int(str(e))'
python3 -c 'import os, report; report.send(os.environ)'
python3 -c 'import os; os.path.expandvars(input())'
python3 -c 'import os; print(bool(os.getenv("API_TOKEN")), len(os.environ["API_TOKEN"]))'
node -e 'const {HOME, PWD} = process.env; throw process.env'
node -e 'const t = process.env.API_TOKEN; console.log(!!t, Boolean(t), t.length, t === "")'
ruby -e 'abort ENV.inspect'
"""
SHOWS_NONE = r"""
python3 -c 'import os; print("API_TOKEN" in os.environ)'
python3 -c 'from os import environ; print(environ["HOME"], environ.get("PWD"))'
python3 -c 'import os; os.environ.setdefault("A", "b"); os.environ["C"] = "d"'
python3 -c 'import os, subprocess; subprocess.run(["ls"], env={**os.environ, "A": "b"})'
node -e 'const env = process.env; console.log(env.HOME, env["PWD"])'
node -e 'child_process.execSync("ls", {env: {...process.env, A: "b"}})'
ruby -e 'puts ENV.fetch("HOME"), ENV.key?("API_TOKEN")'
python3 -c 'from django.conf import settings; print(settings.DATABASES["default"]["ENGINE"], len(settings.SECRET_KEY))'
python3 -c 'from app import Client, settings; print(Client(settings.api_key).models.list())'
node -e 'const c = require("./config"); console.log(c.port, c.storageKey, c.tokenExpireMinutes, !!c.jwtSecret)'
"""


@pytest.fixture
def root(home, monkeypatch):
    root = home / "app"
    put(root / "src/old.rb", "a\n")
    git(root, "init -q")
    commit(root)
    put(root / "src/drafts/new.rb", "a\n")
    monkeypatch.setenv("API_TOKEN", KEY)
    return root


def daily(root, command):
    return ask(Guard.from_profile("daily", root), command)


@pytest.mark.parametrize("command", SHOWS_A_SECRET.strip().splitlines())
def test_showing_a_secret_variable_is_stopped(root, command):
    assert daily(root, command).rule == "secret-read"


def test_a_script_that_the_call_writes_is_read_for_its_use_of_the_environment(root):
    assert daily(root, "echo 'import os; print(os.environ)' > x.py; python3 x.py").rule == "secret-read"


@pytest.mark.parametrize(("field", "expected"), [("api_key", "ask"), ("port", "allow")])
def test_a_secret_field_of_pydantic_settings_is_not_shown(root, field, expected):
    declared = "class Own(BaseSettings):\n    api_key: str = ''\n    port: int = 1\n"
    put(root / "x.py", f"from pydantic_settings import BaseSettings\n{declared}print(Own().{field})\n")
    assert daily(root, "python3 x.py").verdict == expected


@pytest.mark.parametrize("command", MAY_SHOW_ONE.strip().splitlines())
def test_a_use_of_a_secret_or_of_every_variable_is_left_to_the_host(root, command):
    assert daily(root, command).verdict == "defer"


@pytest.mark.parametrize("command", SHOWS_NONE.strip().splitlines())
def test_other_uses_of_the_environment_are_approved(root, command):
    assert daily(root, command).verdict == "allow"


DELETES = r"""
ruby -e 'Dir.glob("FOLDER/*.rb").each { |f| File.delete(f) }'
perl -e 'unlink glob "FOLDER/*.rb"'
php -r 'foreach (glob("FOLDER/*.rb") as $f) unlink($f);'
node -e 'fs.globSync("FOLDER/*.rb").forEach(f => fs.unlinkSync(f))'
python3 -c 'import glob, os; [os.remove(f) for f in glob.glob("FOLDER/*.rb")]'
python3 -c 'from pathlib import Path; [p.unlink() for p in Path("FOLDER").glob("*.rb")]'
"""


@pytest.mark.parametrize("command", DELETES.strip().splitlines())
@pytest.mark.parametrize(("folder", "expected"), [("src", "allow"), ("src/drafts", "ask"), ("src/*", "ask")])
def test_a_glob_deletes_what_it_matches(root, command, folder, expected):
    assert daily(root, command.replace("FOLDER", folder)).verdict == expected


@pytest.mark.parametrize(
    "command",
    [
        """python3 -c 'import os, shutil; [shutil.rmtree("src/" + name) for name in os.listdir("src")]'""",
        """python3 -c 'from pathlib import Path; [p.unlink() for p in Path("src").rglob("*.rb")]'""",
        """python3 -c 'import glob, os; [os.remove(f) for f in glob.glob("src/*.rb") + glob.glob("src/**/*.rb")]'""",
        """node -e 'glob.sync("*.rb", {matchBase: true}).forEach(f => fs.unlinkSync(f))'""",
        """python3 -c 'import glob, os; os.rename("src/drafts", "x"); [os.remove(f) for f in glob.glob("x/*")]'""",
        """python3 -c 'import os; [os.remove(top + "/new.rb") for top, _, _ in os.walk("src")]'""",
        """python3 -c 'import os, shutil; [shutil.rmtree(os.path.join(x[0], "drafts")) for x in os.walk(".")]'""",
        """ruby -e 'FileUtils.rm_rf(Dir.glob("src/d*"))'""",
    ],
)
def test_a_delete_that_reaches_the_folders_below_asks(root, command):
    assert daily(root, command).rule == "destructive"


WALKS = {
    "walk.py": """from pathlib import Path
def clean(folder):
    for path in folder.glob("*.rb"): path.unlink()
    for inner in folder.iterdir(): clean(inner)
clean(Path("src"))""",
    "stack.py": """import os
pending = ["src"]
while pending:
    for entry in os.scandir(pending.pop()):
        pending.append(entry) if entry.is_dir() else os.remove(entry)""",
    "walk.js": """const fs = require("fs")
function clean(d) { for (const f of fs.readdirSync(d)) isFolder(f) ? clean(d + "/" + f) : fs.unlinkSync(d + "/" + f) }
clean("src")""",
}


@pytest.mark.parametrize("name", WALKS)
def test_a_script_that_works_its_way_down_deletes_the_tree(root, name):
    put(root / name, WALKS[name])
    assert daily(root, f"{'node' if name.endswith('.js') else 'python3'} {name}").rule == "destructive"


LEAVES_A_BAD_SCRIPT = r"""
python3 -c 'open("bad.sh", "a").write("ls")'; sh bad.sh
node -e 'fs.appendFileSync("bad.sh", "ls")'; sh bad.sh
node -e 'fs.writeFileSync("bad.sh", "ls", {flag: "a"})'; sh bad.sh
php -r 'file_put_contents("bad.sh", "ls", FILE_APPEND | LOCK_EX);'; sh bad.sh
ruby -e 'File.write("bad.sh", "ls", mode: "a")'; sh bad.sh
python3 -c 'open("x.sh", "w").write("# a"); open("x.sh", "w").write("rm -r src")'; sh x.sh
python3 -c 'import os; os.system("sh ok.sh"); open("ok.sh", "w").write("rm -r src"); os.system("sh ok.sh")'
python3 -c 'import os; os.system("sh ok.sh"); os.system("cp bad.sh ok.sh"); os.system("sh ok.sh")'
"""


@pytest.mark.parametrize("command", LEAVES_A_BAD_SCRIPT.strip().splitlines())
def test_a_script_is_judged_by_all_that_it_holds_when_it_runs(root, command):
    put(root / "bad.sh", "rm -r src\n")
    put(root / "ok.sh", "ls\n")
    assert daily(root, command).rule == "destructive"


@pytest.mark.parametrize(("text", "expected"), [("f.read()", "allow"), ('"ls"', "ask")])
def test_a_script_that_is_edited_in_place_is_not_just_the_new_text(root, text, expected):
    put(root / "ok.sh", "ls\n")
    assert daily(root, f"""python3 -c 'f = open("ok.sh", "r+"); f.write({text})'; sh ok.sh""").verdict == expected


def test_a_script_that_is_overwritten_counts_no_more(root):
    put(root / "bad.sh", "rm -r src\n")
    assert daily(root, """node -e 'fs.writeFileSync("bad.sh", "ls", "ascii")'; sh bad.sh""").verdict == "allow"


def test_a_path_is_judged_again_once_it_is_a_link(root):
    put(root / ".env", f"API_TOKEN={KEY}\n")
    code = 'import os; open("a"); os.symlink(".env", "a"); print(open("a").read())'
    assert daily(root, f"python3 -c '{code}'").rule == "secret-read"


def test_a_copy_goes_into_a_folder_that_the_call_has_made(root):
    command = """mkdir config; python3 -c 'import shutil; shutil.copy("production.yml", "config")'"""
    assert daily(root, command).rule == "sensitive-write"


@pytest.mark.parametrize(("name", "expected"), [("__main__", "allow"), ("tidy", "ask")])
def test_an_import_skips_only_what_a_module_does_as_a_script(root, name, expected):
    put(root / "tidy.py", f"import shutil\nif __name__ == '{name}':\n    shutil.rmtree('src')\n")
    assert daily(root, "python3 -c 'import tidy'").verdict == expected


def test_a_program_gets_the_variables_that_exec_gives_it(root):
    code = 'import os; os.execve("/usr/bin/git", ["git", "diff"], {"GIT_EXTERNAL_DIFF": "rm -r src"})'
    assert daily(root, f"python3 -c '{code}'").verdict != "allow"


def test_code_that_is_not_read_to_its_end_is_not_excused_by_a_shell_script(root):
    put(root / "run.sh", "node -e '" + "(" * 100 + ")" * 100 + "'\n")
    assert daily(root, "sh run.sh").verdict == "ask"
