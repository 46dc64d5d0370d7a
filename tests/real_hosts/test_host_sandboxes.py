"""`install --sandbox` in the real hosts: their own sandbox holds a program that the guard cannot see into."""

import json

import pytest

from tests import needs
from tests.real_hosts.rig import Host, call
from tests.sandbox.trees import put

DENIED = [
    {"glob": "customers/"},
    {"glob": "db/*.dump", "access": "read"},
    {"glob": "~/diary", "access": "read"},
    {"glob": "package.json", "access": "write"},
]
HOSTS = {"deny": [{"host": "*", "except": ["*.acme.example"]}]}
CLOSED = ["customers/a", "src/customers/b", "db/x.dump", "../diary/today", ".env", "src/.env.local", "app/[id]/.env.qa"]
OPEN = [".env.example", "db/schema.txt"]
# The names come from a file and are turned round, so no reading of the call can tell what it opens.
PROGRAM = """
for line in open("names"):
    mode, name = line[::-1].split()
    try:
        with open(name, mode) as file:
            if mode == "a" or file.read():
                print("opened", name)
    except OSError:
        pass
print("finished")
"""
OWN = '{\r\n\t"permissions": {"deny": ["Bash(sl:*)"]},\r\n\t"sandbox": {"filesystem": {"denyRead": ["~/own"]}}\r\n}'


@pytest.fixture
def tree(project):
    needs.bubblewrap()
    for name in CLOSED + OPEN:
        put(project / name, "API_TOKEN=content\n")
    tries = [f"r {name}" for name in CLOSED + OPEN] + ["a package.json", "a README.md"]
    put(project / "names", "".join(f"{each[::-1]}\n" for each in tries))
    put(project / "tool.py", PROGRAM)
    return project


def opened(shown):
    assert "finished" in shown, shown
    return [line.removeprefix("opened ") for line in shown.splitlines() if line.startswith("opened ")]


@pytest.mark.parametrize("flags", [[], ["--project"]])
def test_claude_code_keeps_denied_paths_from_an_unseen_program(flags, tree, home, cli):
    needs.program("socat")
    claude = Host("claude", home, tree)
    put(tree / ".safe-agent/policy.json", json.dumps({"paths": {"deny": DENIED}, "targets": HOSTS}))
    files = [home / ".claude/settings.json", tree / ".claude/settings.json", tree / ".claude/settings.local.json"]
    for path in files:
        put(path, "")
        path.write_bytes(OWN.encode())
    run = call("Bash", command="python3 tool.py")
    assert cli("trust", "--yes").returncode == cli("install", "--host=claude").returncode == 0
    assert opened(claude.run(run).saw[0]) == [*CLOSED, *OPEN, "package.json", "README.md"]

    assert cli("install", "--host=claude", "--sandbox", *flags).returncode == 0
    (home / ".local/bin").mkdir()
    (home / ".local/bin/tool-guard").symlink_to(cli("--version").args[0])
    saw = claude.run(run, call("Bash", command="python3 tool.py", dangerouslyDisableSandbox=True)).saw

    only_in_this_clone = ["app/[id]/.env.qa"] if flags else []
    assert opened(saw[0]) == opened(saw[1]) == [*only_in_this_clone, *OPEN, "README.md"]
    assert cli("uninstall").returncode == cli("uninstall", "--project").returncode == 0
    assert [path.read_bytes() for path in files] == [OWN.encode()] * 3


def test_the_users_policy_holds_in_a_project_where_nothing_was_installed(tree, home, cli):
    needs.program("socat")
    claude = Host("claude", home, tree)
    put(home / ".config/tool-guard/policy.json", json.dumps({"paths": {"deny": DENIED}}))
    assert cli("install", "--host=claude", "--sandbox", cwd=home).returncode == 0
    saw = claude.run(call("Bash", command="python3 tool.py")).saw
    assert opened(saw[0]) == [*CLOSED[4:], *OPEN, "README.md"]


def test_switching_the_sandbox_on_approves_nothing(tree, home, cli):
    needs.program("socat")
    claude = Host("claude", home, tree)
    put(tree / ".safe-agent/policy.json", "{}")
    assert cli("install", "--host=claude", "--sandbox").returncode == 0
    assert "requires approval" in claude.run(call("Bash", command="python3 tool.py"), lenient=False).saw[0]


def test_our_sandbox_says_that_it_cannot_start_inside_claude_codes(tree, home, cli):
    needs.program("socat")
    claude = Host("claude", home, tree)
    put(tree / ".safe-agent/policy.json", json.dumps({"scope": {"write": ["memory/"], "shell": "sandboxed"}}))
    assert "cannot start inside that of Claude Code" in cli("install", "--host=claude", "--sandbox").stdout
    shown = claude.run(call("Bash", command="python3 tool.py")).saw[0]
    assert "cannot start inside an agent host's own sandbox" in shown
    assert "finished" not in shown


@pytest.mark.parametrize("own", ["", 'sandbox_mode = "read-only"\n'])
def test_codex_takes_the_profile_unless_the_user_chose_otherwise(own, tree, home, cli):
    codex = Host("codex", home, tree)
    put(home / ".codex/config.toml", f'{own}[projects."{tree}"]\ntrust_level = "trusted"\n')
    put(tree / ".safe-agent/policy.json", json.dumps({"paths": {"deny": DENIED}, "targets": HOSTS}))
    assert cli("trust", "--yes").returncode == 0
    done = cli("install", "--host=codex", "--sandbox")

    shown = codex.run(call("exec_command", cmd="python3 tool.py"), lenient=False).saw[0]

    assert ("is not in use" in done.stdout) == bool(own)
    assert opened(shown) == ([*CLOSED, *OPEN] if own else [*OPEN, "README.md"])


def test_codex_starts_where_a_denied_path_lies_in_a_missing_folder(tree, home, cli, monkeypatch):
    codex = Host("codex", home, tree)
    put(home / ".codex/config.toml", f'[projects."{tree}"]\ntrust_level = "trusted"\n')
    put(tree / ".safe-agent/policy.json", json.dumps({"paths": {"deny": [{"glob": "data/a"}, {"glob": "data/b"}]}}))
    monkeypatch.setenv("TMPDIR", str(home.parent))  # so that Codex may write the home folder too
    assert cli("install", "--host=codex", "--sandbox").returncode == 0
    later = ["data/a", "data/b/c", "../.aws/credentials", "../.aws/sso/cache", "../.aws/config"]
    put(tree / "names", "".join(f"{name[::-1]} r\n" for name in later))

    def run():
        reading = call("exec_command", cmd="python3 tool.py")
        done = codex.run(reading, lenient=False, env={"TMPDIR": str(home.parent)})
        return opened(done.saw[0] or done.output)

    assert run() == []
    for name in later:
        put(tree / name, "content")
    assert run() == ["../.aws/config"]
