"""A damaged installation blocks, `doctor` names the damage, and `install` repairs it or says what will."""

import ast
import json
import os
import shlex
import shutil
import subprocess
import sys
import tarfile
import zipfile
from contextlib import contextmanager

import pytest

from tests import installations
from tests.installations import CHECKOUT, SITE_PACKAGES, new_environment, run_in
from tests.test_hook import WATCHER
from tests.wiring.test_launcher import wired_command
from tool_guard import Guard, integrity
from tool_guard.policy.presets import PRESETS

COMMAND = "git status; sudo ls"


class Installed:
    def __init__(self, home, project):
        self.home, self.project = home, project
        self.python = new_environment(home / "env")
        self.package = home / "env" / SITE_PACKAGES / "tool_guard"
        self.launcher = self.python.with_name("tool-guard-hook")
        assert self.run("init", "--host", "claude").returncode == 0
        (project / ".safe-agent/policy.json").write_text('{"extends": "standard"}')
        self.command = wired_command(home)

    def run(self, *arguments):
        return run_in(self.python, self.home, self.project, *arguments)

    def send(self, command=None):
        call = {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": COMMAND}}
        payload = json.dumps(call | {"session_id": "s", "cwd": str(self.project)})
        environment = {"HOME": str(self.home), "PATH": "/usr/bin:/bin"}
        argv = ["/bin/sh", "-c", command or self.command]
        return subprocess.run(argv, input=payload, env=environment, capture_output=True, text=True)

    def verdict(self, command=None):
        done = self.send(command)
        if done.returncode == 2 and done.stderr:
            return "deny"
        return json.loads(done.stdout or "{}").get("hookSpecificOutput", {}).get("permissionDecision", "pass")


@pytest.fixture
def installed(home, project):
    installed = Installed(home, project)
    assert installed.verdict() == "ask"
    return installed


@contextmanager
def replaced(path, content):
    """None stands for a missing file."""
    spare = path.with_name("spare")
    path.rename(spare)
    if content is not None:
        path.write_bytes(content)
    yield
    spare.replace(path)


def test_a_launcher_that_is_cut_at_any_byte_blocks(installed):
    whole = installed.launcher.read_bytes()
    # A start that does not compile fails like any other, so every twentieth stands for those.
    cuts = [size for size in range(whole.rindex(b"main(") + 18) if size % 20 == 0 or compiles(whole[:size])]
    for size in cuts:
        installed.launcher.write_bytes(whole[:size])
        assert installed.verdict() == "deny", whole[:size]


def compiles(source):
    try:
        ast.parse(source)
    except SyntaxError:
        return False
    return True


@pytest.mark.parametrize("size", [0, 200])
def test_a_projects_entry_blocks_when_the_program_is_cut_short(size, installed, home, project):
    installed.run("install", "--project", "--host", "claude")
    (home / ".local/bin").mkdir()
    program = home / ".local/bin/tool-guard"
    shutil.copy(installed.python.with_name("tool-guard"), program)
    assert installed.verdict(wired_command(project)) == "ask"
    program.write_bytes(program.read_bytes().partition(b"if __name__")[0][:size])
    assert installed.verdict(wired_command(project)) == "deny"


def test_no_module_that_a_call_loads_can_be_lost_or_cut_short_unnoticed(installed):
    watched = shlex.join(map(str, [installed.python, "-I", "-S", "-c", WATCHER, installed.launcher, "claude"]))
    names = [name.split(".")[1:] for name in installed.send(watched).stderr.split() if name.startswith("tool_guard")]
    paths = [installed.package.joinpath(*name) for name in names]
    paths = [path / "__init__.py" if path.is_dir() else path.with_suffix(".py") for path in paths]
    assert len(paths) > 30
    for path in paths:
        lines = path.read_bytes().splitlines(keepends=True)
        shorter = next(text for end in range(len(lines) - 1, -1, -1) if compiles(text := b"".join(lines[:end])))
        for content in (None, b"", shorter):
            with replaced(path, content):
                # What does the checking can lose its last line, and then all else still gives the right verdict.
                fine = ("deny", "ask") if path.name == "shipped.py" else ("deny",)
                assert installed.verdict() in fine, (path, content and len(content))


@pytest.mark.parametrize("file", ["programs/data/sudo.txt", "profiles/standard.json", "sizes"])
def test_no_data_file_can_be_lost_or_cut_short_unnoticed(file, installed):
    path = installed.package / file
    whole = path.read_bytes()
    for content in (None, b"", whole[: len(whole) // 2], whole[:-1], bytes(len(whole))):
        with replaced(path, content):
            assert installed.verdict() == "deny", content


def test_a_checkout_without_its_descriptions_denies(project, monkeypatch, tmp_path):
    monkeypatch.setattr("tool_guard.programs.catalog.DATA", str(tmp_path / "gone"))
    monkeypatch.setattr("tool_guard.programs.catalog._loaded", {})
    assert Guard.from_profile("standard").check("Bash", {"command": "sudo ls"}).verdict == "deny"


@pytest.mark.parametrize("lost", ["programs/data", "cli/app.py", "profiles/careful.json"])
def test_doctor_names_lost_files_and_the_command_that_it_gives_brings_them_back(lost, installed):
    (installed.package / lost).rename(installed.home / "lost")

    doctor, install = installed.run("doctor"), installed.run("install")

    assert (doctor.returncode, install.returncode) == (1, 2) and f"tool_guard/{lost}" in doctor.stdout
    python, *arguments = shlex.split(install.stderr.partition("Reinstall it: ")[2])
    assert shlex.join([python, *arguments]) in doctor.stdout
    subprocess.run([python, *arguments, "--no-index", "--no-deps", "--no-compile"], check=True, capture_output=True)
    assert installed.run("doctor").returncode == 0


@pytest.mark.parametrize(
    ("file", "content"),
    [
        ("env/bin/tool-guard-hook", None),
        ("env/bin/tool-guard-hook", b""),
        (".local/state/tool-guard/wiring.json", b'{"version": 1, "made_fol'),
        (".local/state/tool-guard/wiring.json", b'{"version": 1, "made_folders": 7}'),
        (".local/state/tool-guard/wiring.json", b'{"version": null}'),
        (f"env/{SITE_PACKAGES}/tool_guard/__pycache__/guard.{sys.implementation.cache_tag}.pyc", "garbled"),
    ],
)
def test_doctor_names_what_install_then_repairs(file, content, installed, home):
    path = home / file
    content = path.read_bytes()[:16] + b"garbled" if content == "garbled" else content
    path.unlink() if content is None else path.write_bytes(content)

    doctor = installed.run("doctor")

    assert doctor.returncode == 1 and path.name in doctor.stdout
    assert installed.run("install").returncode == installed.run("doctor").returncode == 0
    assert installed.verdict() == "ask" and os.access(installed.launcher, os.X_OK)


@pytest.mark.parametrize(
    ("marker", "origin", "command"),
    [
        ("pipx_metadata.json", "", "pipx reinstall tool-guard"),
        ("uv-receipt.toml", "", "uv tool upgrade --reinstall tool-guard"),
        (
            "other",
            '{"url": "https://h/r", "vcs_info": {"vcs": "git", "commit_id": "c"}}',
            "reinstall git+https://h/r@c",
        ),
        ("other", '{"url": "file:///a%20b", "dir_info": {"editable": true}}', "reinstall --editable '/a b'"),
    ],
)
def test_the_reinstall_command_fits_the_installer_and_the_source(marker, origin, command, tmp_path, monkeypatch):
    (tmp_path / marker).touch()
    monkeypatch.setattr(sys, "prefix", str(tmp_path))
    monkeypatch.setattr(integrity, "_metadata", lambda file: origin)
    assert integrity.reinstall_command().endswith(command)


def test_bytecode_that_cannot_be_read_is_not_broken(monkeypatch, tmp_path):
    monkeypatch.setattr(integrity, "__file__", str(tmp_path / "integrity.py"))
    (tmp_path / f"a.{sys.implementation.cache_tag}.pyc").mkdir()
    assert integrity.broken_bytecode() == []


def test_a_wheel_built_from_the_source_archive_has_the_same_files_and_the_presets(home):
    build = [sys.executable, "-m", "hatchling", "build", "--directory", home, "--target"]
    subprocess.run([*build, "sdist"], cwd=CHECKOUT, check=True, capture_output=True)
    with tarfile.open(next(home.glob("*.tar.gz"))) as archive:
        archive.extractall(home / "source", filter="data")
    subprocess.run([*build, "wheel"], cwd=next((home / "source").iterdir()), check=True, capture_output=True)

    with zipfile.ZipFile(next(home.glob("*.whl"))) as built, zipfile.ZipFile(installations.wheel()) as direct:
        assert built.read("tool_guard/sizes") == direct.read("tool_guard/sizes")
        shipped = {f"{name}.json": built.read(f"tool_guard/profiles/{name}.json") for name in PRESETS}
    assert shipped == {path.name: path.read_bytes() for path in (CHECKOUT / "profiles").iterdir()}
