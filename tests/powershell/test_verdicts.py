"""Verdicts of the `standard` preset on PowerShell and cmd, in a project with build output, drafts and a secret."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.policy.helpers import ask, guard, put
from tests.powershell import fuzz
from tool_guard.analysis.calls import analyse
from tool_guard.core.calls import Call
from tool_guard.core.limits import LimitError
from tool_guard.core.windows_paths import from_windows
from tool_guard.core.world import OtherDisk, World
from tool_guard.state.log.contents import without_contents

STANDARD = json.loads((Path(__file__).parents[2] / "profiles" / "standard.json").read_text())
# A line's first letter: approved, passes, stops or unapproved. It is a capital for a command of the Bash tool.
ACCEPTED = {"a": {"allow"}, "p": {"allow", "defer"}, "s": {"ask", "deny"}, "u": {"defer", "ask", "deny"}}
LINES = Path(__file__).with_name("verdicts.txt").read_text().splitlines()
TOKEN = "zq7Fk9LmN2vB8cW4"


@pytest.fixture
def root(home, monkeypatch):
    root = home / "app"
    for name in ("src/a.py", "README.md", "package.json"):
        put(root / name, "{}\n")
    put(root / ".gitignore", "dist/\n.env\n__pycache__/\n")
    commit = "git init -q && git add -A && git -c user.name=a -c user.email=a@example.com commit -qm start"
    subprocess.run(commit, shell=True, cwd=root, check=True)
    for name in ("dist/a.js", "drafts/a.md", "src/__pycache__/a.pyc"):
        put(root / name, "a\n")
    put(root / ".env", f"API_TOKEN={TOKEN}\n")
    monkeypatch.setenv("API_TOKEN", TOKEN)
    return root


@pytest.mark.parametrize("letter", ACCEPTED)
def test_verdicts(root, letter):
    subject = guard(root, STANDARD)
    found = {
        line: ask(subject, ("Bash" if line[0].isupper() else "PowerShell", {"command": line[2:].replace("⏎", "\n")}))
        for line in LINES
        if line[0].lower() == letter
    }
    assert found
    assert {line: each for line, each in found.items() if each.verdict not in ACCEPTED[letter]} == {}


@pytest.mark.parametrize(
    ("rule", "call"),
    [
        ("git push", "GIT.EXE push"),
        ("git.exe push", "PowerShell: git push"),
        ("git push", "cmd /c git push"),
        ("Remove-Item -Recurse", "PowerShell: ri dist -r"),
        ("Remove-Item dist", "PowerShell: del -Path dist"),
        ("git push", "PowerShell: enum A { B }; git push"),
    ],
)
def test_a_command_rule_holds_in_every_spelling(root, rule, call):
    assert ask(guard(root, {"commands": {"deny": [{"run": rule}]}}), call).verdict == "deny"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_script_on_disk_is_followed_with_its_arguments(root, encoding):
    script = 'param([string]$Folder = "dist")\r\nRemove-Item "$PSScriptRoot\\$Folder" -Recurse\r\n'
    (root / "clean.ps1").write_text(script, encoding)
    subject = guard(root, STANDARD)
    assert ask(subject, "PowerShell: .\\clean.ps1").verdict == "defer"
    assert ask(subject, "PowerShell: .\\clean.ps1 -Fo drafts").rule == "destructive"
    assert ask(subject, "pwsh -File clean.ps1 drafts").rule == "destructive"


def test_a_batch_file_is_followed_with_its_arguments(root):
    put(root / "clean.bat", '@echo off\r\nif "%~1"=="" (\r\n  echo none\r\n) else (\r\n  rd /s /q "%~dp0%~1"\r\n)\r\n')
    subject = guard(root, STANDARD)
    assert ask(subject, "cmd /c clean dist").verdict == "defer"
    assert ask(subject, "PowerShell: .\\clean.bat drafts").rule == "destructive"


def test_files_picked_by_a_wildcard_or_a_listing_are_taken_in_bulk(root):
    put(root / "drafts" / "b.md", "b\n")
    for command in (
        "Remove-Item drafts\\*",
        "Remove-Item drafts\\* -Filter *.pyc -Recurse",
        "Get-ChildItem drafts | Remove-Item",
        "cmd /c del /q drafts",
        "cmd /c del drafts\\*.md/q",
    ):
        assert ask(guard(root, STANDARD), f"PowerShell: {command}").rule == "destructive"


@pytest.mark.parametrize(
    "command",
    [
        "Set-Content a.txt 'my diary'",
        "$text = @'\nmy diary\n'@\n$text | Out-File a.txt",
        '"my diary" >> a.txt',
        "[IO.File]::WriteAllText('a.txt', 'my diary')",
        "cmd /c 'echo my diary > a.txt'",
    ],
)
def test_text_for_a_file_stays_out_of_the_log(root, command):
    decision = ask(guard(root, STANDARD), ("PowerShell", {"command": command}))
    kept, _ = without_contents(command, decision.effects, decision.contents)
    assert "diary" not in kept
    assert "a.txt" in kept


def test_a_powershell_call_loads_no_slow_module():
    code = """import sys, tool_guard.windows_shells.powershell.run, tool_guard.windows_shells.cmd.run
print(*{"re", "json", "enum", "typing", "dataclasses", "pathlib"} & set(sys.modules))"""
    paths = os.pathsep.join(sys.path)
    done = subprocess.run(
        [sys.executable, "-S", "-c", code], env={"PYTHONPATH": paths}, capture_output=True, check=True
    )
    assert done.stdout.strip() == b""


def effects_of(call):
    return analyse(call, World(OtherDisk(), "/c/Users/me", {})).effects


def test_an_added_description_of_a_cmdlet():
    added = {"remove-report": "style cmdlet\noption paths -Path=\noperands paths\ndelete paths"}
    call = Call("PowerShell", {"command": "'a.csv' | Remove-Report; remove-report -p b\\c.csv"}, "/c/app")
    effects = analyse(call, World(OtherDisk(), "/c/me", {}), None, added).effects
    assert [(each.kind, each.target) for each in effects] == [("delete", "/c/app/a.csv"), ("delete", "/c/app/b/c.csv")]


def test_a_host_whose_shell_is_powershell():
    call = Call("run_shell_command", {"command": "ri \\a, $env:TEMP\\b, ..\\c -r"}, "/d/app")
    call.shell = "powershell"
    assert [each.target for each in effects_of(call)] == ["/d/a", "/c/Users/me/AppData/Local/Temp/b", "/d/c"]


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        *[(path, "/c/a") for path in ("C:\\a", "c:/a", "/c/a", "\\\\?\\C:\\a", "C:\\a. .", "C:\\a::$DATA", "C:\\a:x")],
        *[(path, "/unc/server/share/a") for path in ("\\\\server\\share\\a", "\\\\?\\UNC\\server\\share\\a")],
        ("D:\\", "/d"),
        ("..\\a.\\.\\b", "../a/./b"),
        ("\\\\.\\PhysicalDrive0", "/dev/PhysicalDrive0"),
    ],
)
def test_a_windows_path_has_one_form(path, expected):
    assert from_windows(path) == from_windows(expected) == expected


def test_damaged_scripts_cause_no_fault():
    assert fuzz.faults(2000, seed=1) == {}


GROWING = {
    "commands": lambda size: "git status; " * size,
    "arguments": lambda size: "git add " + "abcdefghijk " * size,
    "variables": lambda size: "".join(f"$v{number} = 1; " for number in range(size)),
    "branches": lambda size: "".join(f"if ($a) {{ $v = {number} }}\n" for number in range(size)),
    "appending": lambda size: "$a = @();" + "$a += 'abc';" * size,
    "doubling": lambda size: "$a = 'a';" + "$a = $a + $a;" * size,
    "blocks": lambda size: "$a = { 1 }; " * size,
    "string": lambda size: '"' + "text $a and " * size + '"',
    "sum": lambda size: "'abcdefgh' + " * size + "1",
    "nesting": lambda size: "$(((((((((((" * size,
    "loops": lambda size: "while ($a) { $b += 1; " * 40 + "}" * 40 + " " * size,
    "comments": lambda size: "1\n" + "# a comment\n" * size,
    "refused": lambda size: "a ( b ' c \"\n" * size,
    "cmd commands": lambda size: "cmd /c '" + "echo %a% & " * size + "'",
    "cmd variables": lambda size: "cmd /c '" + "set a=%a%%a%\n:a\n" * size + "'",
    "cmd signs": lambda size: "cmd /c 'echo " + "%~dp!^^>a ((" * size + "'",
}


@pytest.mark.parametrize("shape", GROWING)
def test_cost_is_linear_or_the_script_is_refused(shape):
    def seconds(size):
        start = time.process_time()
        try:
            effects_of(Call("PowerShell", {"command": GROWING[shape](size)}, "/c/app"))
        except LimitError:
            pass
        return time.process_time() - start

    assert seconds(8_000) < 24 * seconds(1_000) + 0.5


@pytest.mark.parametrize(
    "command",
    [
        "[IO.File]::Move('README.md', 'drafts/a.md', $true)",
        "[IO.File]::Replace('README.md', 'drafts/a.md', $null)",
        "(Get-Item README.md).MoveTo('drafts/a.md', $true)",
        "[IO.Compression.ZipFile]::ExtractToDirectory('a.zip', 'drafts', $true)",
    ],
)
def test_a_dotnet_member_that_can_overwrite_counts_as_overwriting(root, command):
    effects = ask(guard(root, STANDARD), f"PowerShell: {command}").effects
    assert [effect for effect in effects if effect.kind == "write" and "create" not in effect.marks]
