"""The installed product on a Windows CPython. On Linux, test_wine.py runs this file under Wine."""

import ctypes
import json
import ntpath
import os
import shlex
import shutil
import stat
import subprocess
import sys
import sysconfig
import threading
from pathlib import Path
from types import SimpleNamespace

import pytest

if sys.platform != "win32":
    pytest.skip("these tests need Windows; test_wine.py runs them under Wine", allow_module_level=True)

import _winapi

from tests.conftest import BARE
from tests.session.conversation import Answer, Conversation, write_policy
from tool_guard import CONFIRMED, Guard, hook
from tool_guard.core.calls import Basis
from tool_guard.core.disk import Disk
from tool_guard.core.windows import kernel
from tool_guard.core.windows import os as guards_os
from tool_guard.state.folders import replace_file, state_folder
from tool_guard.state.locks import Lock
from tool_guard.wiring.command import POWERSHELL

IS_WINE = hasattr(ctypes.windll.ntdll, "wine_get_version")
PROGRAM = str(Path(sysconfig.get_path("scripts"), "tool-guard.exe"))
HOSTS = ("claude", "codex", "copilot", "cursor", "gemini", "opencode")


def git(folder, words):
    argv = ["git", "-c", "user.name=a", "-c", "user.email=a@example.com", *words.split()]
    return subprocess.run(argv, cwd=folder, input="", check=True, capture_output=True, text=True).stdout


def short(path):
    name = ctypes.create_unicode_buffer(1024)
    ctypes.windll.kernel32.GetShortPathNameW(str(path), name, len(name))
    return name.value


def in_bash(path):
    return f"/{path.drive[0].lower()}{path.as_posix()[2:]}"


@pytest.fixture
def project(home, monkeypatch):
    root = home / "My Projects" / "Café App"
    files = {"src/app.py": "print(1)\n", "Private Notes/plan.txt": "a plan\n", ".env": "API_TOKEN=0000\n"}
    for name, text in (files | {".gitignore": ".env\nbuild/\n", "build/app.js": ""}).items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(text.encode())
    for words in ("init -q", "add .", "commit -q -m first"):
        git(root, words)
    monkeypatch.chdir(root)
    yield root
    os.chdir(home.parents[1])


class Wired(Conversation):
    """Runs the entries that `init` wrote. Wine has no PowerShell, so there it starts the program that they name."""

    def send(self, event, **fields):
        settings = json.loads((Path.home() / ".claude/settings.json").read_bytes())
        command = settings["hooks"][event][0]["hooks"][0]["command"]
        argv = shlex.split(command.partition(";")[0]) if IS_WINE else [*POWERSHELL, command]
        environment = {name: os.environ[name] for name in BARE} | {"CLAUDE_PROJECT_DIR": self.fields["cwd"]}
        payload = json.dumps(self.payload(event, **fields), ensure_ascii=False).encode()
        done = subprocess.run(argv, input=payload, env=environment, capture_output=True)
        assert done.returncode in ((0, CONFIRMED) if IS_WINE else (0,)), done.stderr
        assert done.stdout.isascii()
        return Answer(done.stdout)


def test_init_a_session_the_log_a_save_and_an_undo(project, cli):
    done = cli("init", "--profile", "daily", "--host", "claude")
    assert done.returncode == 0, done.stderr
    chat = Wired(str(project).upper())
    chat.send("SessionStart", source="startup")
    assert chat.call("Read", file_path=rf"{project}\SRC\app.py").verdict in ("allow", "defer")
    assert chat.call("Read", file_path=rf"{project}\.ENV").verdict in ("ask", "deny")

    work = b"one\r\ntwo\n\x1athree"
    (project / "Dräft 1.txt").write_bytes(work)
    answer = chat.bash("rm 'dräft 1.TXT'")
    assert "saved Dräft 1.txt" in answer.notice
    (project / "Dräft 1.txt").unlink()
    chat.ran()
    assert cli("undo", "--yes").returncode == 0
    assert (project / "Dräft 1.txt").read_bytes() == work

    assert "Bash" in chat.type("deny Bash")
    assert chat.bash("ls").verdict == "deny"
    assert "Bash" in cli("status").stdout
    records = [json.loads(line) for line in cli("log", "--json").stdout.splitlines()]
    assert sorted(record["tool"] for record in records) == ["Bash", "Bash", "Read", "Read"]
    assert list(Path(hook.__file__).parent.glob("__pycache__/bundle.*"))


def test_powershell_a_base_policy_import_and_the_team_tools(project, cli):
    (project / "base.json").write_text('{"extends": "daily"}', "utf-16")
    write_policy(project, extends="../base.json")
    chat = Conversation(project)
    (project / "Drafts").mkdir()
    (project / "Drafts/a.md").write_text("a")
    calls = ("Remove-Item BUILD -Recurse", rf"ri '{project}\drafts' -r", "Get-Content .env", "git.exe status")
    assert [chat.call("PowerShell", command=call).verdict for call in calls] == ["allow", "ask", "ask", "allow"]
    (project / ".claude").mkdir()
    (project / ".claude/settings.json").write_text('{"permissions": {"deny": ["Read(./Private Notes/**)"]}}')
    assert "Private Notes" in cli("import").stdout
    for command in ("log verify", "report", "suggest", "validate", "undo --list"):
        done = cli(*command.split())
        assert (done.returncode, done.stderr) == (0, ""), command
    assert "4 chained records" in cli("log", "verify").stdout


def test_every_host_is_wired_once_and_unwired(project, cli, home):
    hosts = [word for host in HOSTS for word in ("--host", host)]
    assert cli("init", *hosts).returncode == 0
    assert "already" in cli("install", *hosts).stdout
    for file in (".claude/settings.json", ".codex/hooks.json", ".cursor/hooks.json", ".gemini/settings.json"):
        assert "$LASTEXITCODE -ne 99" in (home / file).read_text("utf-8")
    assert '"powershell":' in (home / ".copilot/hooks/tool-guard.json").read_text("utf-8")
    assert cli("uninstall").returncode == 0
    assert sorted(os.listdir(home)) == [".local", "My Projects"]


@pytest.mark.parametrize("is_moved", [False, True])
def test_the_user_s_own_settings_are_found(project, cli, home, is_moved):
    folder = home / ("Moved Settings" if is_moved else ".claude")
    env = {"CLAUDE_CONFIG_DIR": str(folder)} if is_moved else {}
    folder.mkdir()
    (folder / "settings.json").write_text('{"permissions": {"deny": ["WebSearch"]}}')
    assert "WebSearch" in cli("import", env=env).stdout
    assert cli("init", "--host", "claude", env=env).returncode == 0
    assert "PreToolUse" in (folder / "settings.json").read_text("utf-8")


def test_doctor_finds_the_hook_live_only_where_powershell_runs_it(project, cli):
    cli("init", "--host", "claude")
    done = cli("doctor", "--host", "claude")
    assert "✓ project: .safe-agent\\policy.json\n" in done.stdout
    assert (done.returncode, done.stderr) == (1 if IS_WINE else 0, ""), done.stdout


def spellings(path):
    text = str(path)
    yield from (text, text.upper(), text.lower(), path.as_posix(), in_bash(path), f"/{path.as_posix()}")
    yield from (rf"\\?\{text}", rf"\\.\{text}", text[2:], path.as_posix()[2:], f"/cygdrive{in_bash(path)}")
    yield from (f"{text}.", f"{text} ", f"{text}::$DATA", rf"{path.parent}.\{path.name}", short(path))
    for server in ("localhost", "127.0.0.1", os.environ["COMPUTERNAME"]):
        yield rf"\\{server}\{text[0]}${text[2:]}"
    yield rf"\\?\UNC\localhost\{text[0]}${text[2:]}"
    relative = str(path.relative_to(Path.cwd()))
    yield from (relative, f"{path.drive}{relative}", rf"src\..\{relative}", rf"missing\..\{relative}")


@pytest.mark.parametrize("glob", ["Private Notes/**", "{project}/private notes/*.txt", "~/My Projects/*/Private Notes"])
def test_no_spelling_gets_round_a_rule(project, glob):
    write_policy(project, paths={"deny": [{"glob": glob.format(project=project.as_posix())}]})
    guard = Guard.load(project)
    for path in spellings(project / "Private Notes" / "plan.txt"):
        assert guard.check("Read", {"file_path": path}).verdict == "deny", path
        assert guard.check("Bash", {"command": f"cat '{path}'"}).verdict == "deny", path
        code = f"import os; print(open(os.path.join(os.getcwd(), {path!r})).read())"
        assert guard.check("Bash", {"command": shlex.join(["python", "-c", code])}).verdict == "deny", path
    assert guard.check("Read", {"file_path": str(project / "src/app.py")}).verdict != "deny"


def test_a_grant_holds_for_each_spelling_of_its_folder_and_no_further(project):
    guard = Guard.scoped(project / "src", str(project).lower())
    for path in (rf"{project}\src\new.py", rf"{project}\SRC\app.py".upper(), in_bash(project / "src/new.py")):
        assert guard.check("Write", {"file_path": path, "content": ""}).verdict == "allow", path
    for path in (rf"{project}\src\..\a", rf"D:{str(project)[2:]}2\src\a", rf"\\far\c${str(project)[2:]}\src\a"):
        assert guard.check("Write", {"file_path": path, "content": ""}).verdict == "deny", path


@pytest.mark.skipif(IS_WINE, reason="Wine 8 has no junctions")
def test_a_junction_is_a_link(project, home):
    write_policy(project, paths={"deny": [{"glob": "Private Notes/**"}]})
    _winapi.CreateJunction(str(project / "Private Notes"), str(project / "src" / "door"))
    assert Guard.load(project).check("Read", {"file_path": r"src\door\plan.txt"}).verdict == "deny"
    assert Guard.scoped("src", project).check("Write", {"file_path": "src/door/a", "content": ""}).verdict == "deny"


@pytest.mark.skipif(not IS_WINE, reason="it changes the machine's registry")
def test_a_share_of_this_machine_is_its_folder(project):
    import winreg

    write_policy(project, paths={"deny": [{"glob": "Private Notes/**"}]})
    with winreg.CreateKey(winreg.HKEY_LOCAL_MACHINE, r"SYSTEM\CurrentControlSet\Services\LanmanServer\Shares") as key:
        winreg.SetValueEx(key, "Work", 0, winreg.REG_MULTI_SZ, ["Type=0", f"Path={project}"])
    assert Guard.load(project).check("Read", {"file_path": r"\\localhost\work\private notes\a"}).verdict == "deny"


def test_another_machine_is_not_contacted_and_its_files_are_not_taken_for_absent(project, monkeypatch):
    write_policy(project, extends="daily")
    guard, looked_at = Guard.load(project), []
    for name in ("stat", "lstat", "scandir", "open"):
        real = getattr(os, name)
        monkeypatch.setattr(os, name, lambda path, *a, real=real, **k: looked_at.append(path) or real(path, *a, **k))
    assert guard.check("Bash", {"command": "rm -rf //far.invalid/share/work"}).verdict == "ask"
    assert looked_at
    assert not [path for path in looked_at if "far.invalid" in str(path)]


@pytest.fixture
def links(project, monkeypatch):
    """Folders that the system reports as links, since Wine 8 has none. `entered` is what was asked through one."""
    links = SimpleNamespace(targets={}, entered=[])

    def watched(call, follows):
        def watching(path, *arguments, **options):
            text = str(path).lower()
            if any(text.startswith(link + "\\") or (follows and text == link) for link in links.targets):
                links.entered.append(path)
            return call(path, *arguments, **options)

        return watching

    def lstat(path, real=os.lstat):
        fields, named = real(path).__reduce__()[1]
        tag = stat.IO_REPARSE_TAG_SYMLINK if str(path).lower() in links.targets else 0
        return os.stat_result(fields, named | {"st_reparse_tag": tag})

    def make(name, target):
        (project / name).mkdir()
        links.targets[str(project / name).lower()] = target

    links.make = make
    monkeypatch.setattr(os, "readlink", watched(lambda path: links.targets[path.lower()], False))
    for owner, name in ((os, "open"), (os, "scandir"), (os, "stat"), (ntpath, "realpath"), (ntpath, "isdir")):
        monkeypatch.setattr(owner, name, watched(getattr(owner, name), True))
    for owner, name in ((guards_os, "_stat"), (guards_os, "scandir")):
        real = guards_os._on_a_path(getattr(os, name.lstrip("_")))
        monkeypatch.setattr(owner, name, real)
    monkeypatch.setattr(os, "lstat", watched(lstat, False))
    monkeypatch.setattr(guards_os, "_lstat", guards_os._on_a_path(os.lstat, False))
    monkeypatch.setattr(kernel, "stored_name", watched(kernel.stored_name, False))
    return links


FAR = [r"\\far.invalid\share", r"\\?\UNC\far.invalid\share", r"\\?\GLOBALROOT\Device\Mup\far.invalid\share"]


@pytest.mark.parametrize("target", [*FAR, r"..\hop\deeper", "door"])
def test_a_link_to_another_machine_is_not_gone_through(project, links, target):
    write_policy(project, extends="daily")
    guard = Guard.load(project)
    assert guard.check("Bash", {"command": "cat src/door/a"}).verdict == "allow"
    links.make("hop", FAR[0])
    links.make("src/door", target)
    for command in ("cat src/door/a", "ls src/door/*", "cd src/door && cat a", "sh src/door/a.sh", "touch src/door/a"):
        assert guard.check("Bash", {"command": command}).verdict != "allow", command
    assert guard.check("Bash", {"command": "rm -r src/door/work"}).verdict == "ask"
    guard.check("Bash", {"command": "grep -R x ."})
    guard.mask("some output")
    assert links.entered == []


def test_a_link_on_this_machine_is_gone_through(project, links):
    links.make("src/door", r"..\build")
    links.make("volume", "\\\\?\\Volume{00000000-0000-0000-0000-000000000043}\\")
    for path in (project / "src/door/app.js", project / "volume/a"):
        assert guards_os.for_system(str(path)) == str(path)


def test_git_is_not_sent_to_another_machine(project, monkeypatch):
    write_policy(project, extends="daily")
    (project / "src/.git").write_text("gitdir: //far.invalid/share/repository\n")
    folders = []
    monkeypatch.setattr(Disk, "git", lambda self, folder, *others: folders.append(folder))
    assert Guard.load(project).check("Bash", {"command": "git -C src reset --hard"}).verdict == "ask"
    assert not [folder for folder in folders if folder.endswith("/src")]


@pytest.mark.parametrize(
    ("tool", "path"),
    [
        ("Read", r"~\.ssh\id_work"),
        ("Read", r"~\AppData\Roaming\Microsoft\Credentials\0A1B"),
        ("Read", r"~\AppData\Roaming\GitHub CLI\hosts.yml"),
        ("Read", r"~\AppData\Roaming\gcloud\access_tokens.db"),
        ("Write", r"~\Documents\PowerShell\profile.ps1"),
        ("Write", r"~\OneDrive\Dokumente\WindowsPowerShell\Microsoft.PowerShell_profile.ps1"),
        ("Write", r"~\AppData\Roaming\Microsoft\Windows\Start Menu\Programs\Startup\a.bat"),
        ("Write", r"~\.claude\Settings.JSON"),
        ("Write", r"~\.local\state\tool-guard\sessions\one.json"),
        ("Write", r"C:\Program Files\tool-guard\policy.json"),
        ("Write", r".safe-agent.\policy.json"),
        ("Write", PROGRAM),
        ("Write", PROGRAM.replace(".exe", "-hook")),
        ("Write", hook.__file__),
    ],
)
def test_stores_start_up_files_and_the_guard_s_own_are_guarded(project, tool, path):
    write_policy(project, extends="standard")
    decision = Guard.load(project).check(tool, {"file_path": path, "content": ""})
    assert (decision.verdict in ("ask", "deny"), decision.basis) == (True, Basis.GUARD), decision


def test_git_bash_commands_are_weighed_by_what_git_holds(project, home):
    write_policy(project, extends="daily")
    (home / "AppData/Local/Temp/scratch").mkdir(parents=True)
    (home / "Thesis").mkdir()
    (home / "Thesis/draft.md").write_text("years of work")
    (project / "src/app.py").write_text("changed")
    (project / "wipe.sh").write_text("rm -rf ~/Thesis")
    guard = Guard.load(project)
    passes = ["git status", "rm -rf BUILD", "rm -r 'private notes'", "rm -rf /tmp/scratch", "ls ~ > /dev/null"]
    passes += ["mv src/app.py src/main.py", "mv *.none src", "d=$(mktemp -d); cp src/app.py $d; rm -rf $d"]
    stops = ["git reset --hard", "rm -rf SRC", "rm -rf ~/thesis", "rm -rf /", "rm -rf ~", "bash wipe.sh"]
    stops += [f"rm -rf '{home}\\Thesis'", f"cd '{home}' && rm -rf Th*", f"rm '{home.as_posix()}'/Thesis/*.md"]
    stops += [f"git checkout -- '{in_bash(project)}/src'", f"git -C '{project}' checkout -- src/app.py"]
    stops += ["git clean -fd", "cd ~/Thesis && rm *"]
    verdicts = {command: guard.check("Bash", {"command": command}).verdict for command in passes + stops}
    assert [command for command, verdict in verdicts.items() if verdict in ("ask", "deny")] == stops


def test_a_stream_does_not_stand_for_its_file_s_text(project):
    write_policy(project, extends="daily")
    (project / "run.sh").write_text("rm -rf ~")
    guard = Guard.load(project)
    assert guard.check("Bash", {"command": "echo ls > run.sh; bash run.sh"}).verdict == "allow"
    assert guard.check("Bash", {"command": "echo ls > run.sh:x; bash run.sh"}).verdict != "allow"


@pytest.mark.parametrize("name", ["*rm", "con", "nul", "a|b", r"..\data\ls", "ls.txt:x"])
def test_a_command_that_no_file_can_be_named_after_is_unknown(home, name):
    assert Guard.from_profile("standard", home).check("Bash", {"command": f"'{name}'"}).verdict == "defer"


def test_a_prompt_shows_the_path_as_windows_does(project):
    write_policy(project, extends="standard")
    assert r"D:\Other Work" in Conversation(project).bash("rm -rf '/d/Other Work'").reason


def test_a_path_longer_than_windows_likes_is_saved(project, cli):
    write_policy(project, extends="daily")
    deep = project.joinpath(*["a long name for a folder"] * 12)
    os.makedirs(rf"\\?\{deep}")
    Path(rf"\\?\{deep}\work.txt").write_text("work")
    assert "saved" in Conversation(project).bash(f"rm '{deep}/work.txt'").notice
    os.unlink(rf"\\?\{deep}\work.txt")
    cli("undo", "--yes")
    assert Path(rf"\\?\{deep}\work.txt").read_text() == "work"


def test_a_reset_and_a_turn_are_undone(project, cli):
    write_policy(project, extends="daily")
    (project / "src/app.py").write_bytes(b"changed\r\n")
    chat = Conversation(project)
    assert chat.bash("git reset --hard").verdict == "ask"
    git(project, "reset -q --hard")
    chat.ran()
    assert cli("undo", "--yes").returncode == 0
    assert (project / "src/app.py").read_bytes() == b"changed\r\n"

    (project / "notes.md").write_bytes(b"notes")
    chat.prompt()
    chat.bash("make clean")
    (project / "notes.md").unlink()
    shutil.rmtree(project / "src")
    chat.ran()
    assert cli("undo", "--turn", "--yes").returncode == 0
    assert [(project / name).read_bytes() for name in ("notes.md", "src/app.py")] == [b"notes", b"changed\r\n"]


def test_a_lock_keeps_others_out_unless_both_share_it(home):
    folder = f"{state_folder()}/undo"
    with Lock(folder, is_shared=True), Lock(folder, is_shared=True), pytest.raises(OSError, match="cannot take"):
        Lock(folder, patience=0).__enter__()
    with Lock(folder, patience=0), pytest.raises(OSError, match="cannot take"):
        Lock(folder, is_shared=True, patience=0).__enter__()


def test_a_file_is_replaced_once_its_reader_is_done(home):
    (home / "a").write_bytes(b"old")
    reader = (home / "a").open("rb")
    threading.Timer(0.2, reader.close).start()
    replace_file(str(home / "a"), b"new\n")
    assert (home / "a").read_bytes() == b"new\n"


def test_hooks_at_once_lose_no_record(project, cli):
    chat = Conversation(project)
    chat.type("gate Edit")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL}
    hooks = [subprocess.Popen([PROGRAM, "hook", "claude"], **pipes) for _ in range(6)]
    for number, process in enumerate(hooks):
        call = chat.call_fields("Edit", file_path=f"src/{number}.py")
        process.stdin.write(json.dumps(chat.payload("PreToolUse", **call)).encode())
        process.stdin.close()
    assert [process.wait() for process in hooks] == [0] * 6
    assert len(cli("log", "--json").stdout.splitlines()) == 6


def test_the_sandbox_refuses(project, cli):
    write_policy(project, scope={"write": ["src/"], "shell": "sandboxed"})
    answer = Conversation(project).bash("python src/app.py")
    assert (answer.verdict, "only on Linux" in answer.reason) == ("deny", True), answer.reason
    done = cli("run", "--", "python")
    assert (done.returncode, "only on Linux" in done.stderr) == (2, True), done.stderr


def test_a_secret_in_an_output_is_masked(project):
    write_policy(project, extends="standard")
    secret = "k3Jx9Qw7Lm2Zp8Rt5Vb1Nc6"
    (project / ".env").write_bytes(f"API_TOKEN={secret}\r\n".encode())
    assert secret not in Guard.load(project).mask(f"failed with {secret}")


def test_the_other_commands_run(project, cli):
    write_policy(project, trusted=False, extends="standard")
    commands = ["trust --yes", "validate", "check ls", "status", "log", "replay --profile daily", "suggest", "report"]
    Conversation(project).bash("rm -rf src")
    results = {command: cli(*command.split()) for command in commands}
    assert {command: done.stderr for command, done in results.items() if done.returncode} == {}
    assert [done.stdout for done in results.values() if in_bash(project) in done.stdout] == []


SERVER = """
import json, os, sys, time
for line in sys.stdin:
    print(json.dumps({"jsonrpc": "2.0", "id": json.loads(line)["id"], "result": {"pid": os.getpid()}}), flush=True)
time.sleep(60)
"""


def test_the_proxy_judges_calls_and_takes_its_server_with_it(project):
    write_policy(project, paths={"deny": [{"glob": "Private Notes/**"}]})
    (project / "server.py").write_text(SERVER)
    (project / "serve.cmd").write_text(f'@"{sys.executable}" server.py\n')
    argv = [sys.executable, "-m", "tool_guard", "mcp-proxy", "--name", "files", "--", r".\serve.cmd"]
    proxy = subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
    answers = []
    for number, path in enumerate((project / "src/app.py", project / "PRIVATE NOTES/plan.txt")):
        call = {"name": "read_file", "arguments": {"path": str(path)}}
        message = {"jsonrpc": "2.0", "id": number, "method": "tools/call", "params": call}
        proxy.stdin.write(json.dumps(message).encode() + b"\n")
        answers.append(json.loads(proxy.stdout.readline())["result"])
    server = _winapi.OpenProcess(_winapi.SYNCHRONIZE, False, answers[0]["pid"])
    proxy.kill()
    assert answers[1]["isError"]
    assert _winapi.WaitForSingleObject(server, 10_000) == _winapi.WAIT_OBJECT_0
