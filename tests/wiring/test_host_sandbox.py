import json
import sys
import tomllib

import pytest

from tests.sandbox.trees import put

PATHS = {"deny": [{"glob": "data/raw/**"}, {"glob": "/srv/x", "access": "read"}, {"glob": "*.lock", "access": "write"}]}
OWN = [
    "{}",
    '{"permissions": {"deny": []}, "sandbox": {}}\n',
    '\ufeff{\r\n\t"permissions": {"deny": ["Read(/data/raw)", "WebSearch"]},\r\n\t"sandbox": {"enabled": true}\r\n}',
    '{"sandbox": {"filesystem": {"denyRead": ["~/.ssh"]}, "allowUnsandboxedCommands": true}, "model": "x"}',
]


def hosts(*names):
    return {"deny": [{"host": "*", "except": list(names)}]}


@pytest.fixture
def policy(tool_guard, project):
    def write(is_trusted=True, **data):
        put(project / ".safe-agent/policy.json", json.dumps(data))
        assert not is_trusted or tool_guard("trust", "--yes").status == 0

    return write


@pytest.fixture
def local(project):
    return project / ".claude/settings.local.json"


def test_paths_secrets_and_hosts_are_written(tool_guard, policy, project, local):
    policy(paths=PATHS, targets=hosts("*.acme.example", "ci-?.example"))
    for name in ("deploy/tls.key", "node_modules/a/test.key", ".env.example"):
        put(project / name, "text")

    done = tool_guard("install", "--sandbox", "--host=claude,gemini")

    settings = json.loads(local.read_text())
    assert settings["permissions"] == {
        "deny": ["Read(/data/raw)", "Read(//srv/x)", "Edit(/data/raw)", "Edit(/**/*.lock)"]
    }
    assert settings["sandbox"]["network"] == {"strictAllowlist": True, "allowedDomains": ["*.acme.example"]}
    closed = settings["sandbox"]["filesystem"]["denyRead"]
    assert {"./data/raw", "/srv/x", "~/.ssh", "~/.aws/credentials", "./**/.env"} <= set(closed)
    assert [path for path in closed if path.endswith((".key", ".example"))] == ["./deploy/tls.key"]
    assert "not given the permitted host `ci-?.example`" in done.out
    assert "nothing was written" in done.out.partition("Gemini CLI")[2]


@pytest.mark.parametrize("own", [None, *OWN])
def test_installing_again_and_uninstalling_touch_only_what_was_written(own, tool_guard, policy, project, local):
    if own:
        put(local, "")
        local.write_bytes(own.encode())
    policy(paths=PATHS, targets=hosts("a.example"), extends="readonly")
    tool_guard("install", "--sandbox")
    first = local.read_bytes()
    tool_guard("install", "--sandbox")
    assert local.read_bytes() == first

    policy(paths={"deny": [{"glob": "./other"}]})
    tool_guard("install")
    text = local.read_text()
    assert ("Read(/other)" in text, "srv" in text, "network" in text) == (True, False, False)

    assert tool_guard("uninstall").status == 0
    assert local.read_bytes() == own.encode() if own else not local.parent.exists()


def test_an_entry_that_the_marker_lists_twice_is_taken_out(tool_guard, local):
    marker = {"permissions.deny": ["Read(/a)", "Read(/a)"]}
    put(local, json.dumps({"permissions": {"deny": ["Read(/a)", "WebSearch"]}, "sandboxedByToolGuard": marker}))
    assert tool_guard("uninstall").status == 0
    assert json.loads(local.read_text()) == {"permissions": {"deny": ["WebSearch"]}}


def test_entries_that_the_user_adds_later_survive(tool_guard, policy, local, home, monkeypatch):
    policy(paths=PATHS)
    tool_guard("install", "--sandbox")
    settings = json.loads(local.read_text())
    settings["permissions"]["deny"].append("WebSearch")
    settings["sandbox"]["enabled"] = False
    local.write_text(json.dumps(settings))
    assert "your own `sandbox.enabled`" in tool_guard("install", "--sandbox").out
    doctor = tool_guard("doctor")
    assert (doctor.status, "its own sandbox is set" in doctor.out) == (1, False)
    monkeypatch.chdir(home)
    tool_guard("uninstall")
    assert json.loads(local.read_text()) == {"permissions": {"deny": ["WebSearch"]}, "sandbox": {"enabled": False}}


@pytest.mark.parametrize("flags", [[], ["--project"]])
def test_doctor_reports_drift_on_either_side(flags, tool_guard, policy, project, local, programs):
    for name in ("bwrap", "socat"):
        (programs / name).touch(0o755)
    path = project / ".claude/settings.json" if flags else local
    policy(paths=PATHS)
    tool_guard("install", "--sandbox", *flags)
    assert "its own sandbox is set as the policy says" in tool_guard("doctor").out

    path.write_text(path.read_text().replace("Read(//srv/x)", "Read(//srv/y)", 1))
    policy(paths={"deny": PATHS["deny"][:2]})
    done = tool_guard("doctor")

    assert done.status == 1
    assert "has drifted from the policy: `permissions.deny` lacks Read(//srv/x); " in done.out
    assert "still has Edit(/**/*.lock)" in done.out
    tool_guard("install", *flags)
    assert tool_guard("doctor").status == 0


def test_only_a_trusted_policy_opens_hosts_and_only_those_that_every_layer_permits(tool_guard, policy, home, local):
    policy(is_trusted=False, targets=hosts("a.acme.example", "b.example"))
    assert "the policy is not trusted" in tool_guard("install", "--sandbox").out
    assert json.loads(local.read_text())["sandbox"]["network"] == {"strictAllowlist": True}
    put(home / ".config/tool-guard/policy.json", json.dumps({"targets": hosts("*.acme.example", "c.example")}))
    tool_guard("install", "--sandbox")
    assert json.loads(local.read_text())["sandbox"]["network"]["allowedDomains"] == ["a.acme.example"]
    put(local.with_name("settings.json"), json.dumps({"permissions": {"allow": ["WebFetch(domain:d.example)"]}}))
    assert "also opens d.example to commands" in tool_guard("doctor").out


@pytest.mark.parametrize(("guard", "closed"), [("off", []), ({"except": ["fixtures/"]}, ["./.env", "./src/.env"])])
def test_the_secret_guards_level_and_exceptions_count(guard, closed, tool_guard, policy, project, local):
    for folder in ("fixtures", "src"):
        put(project / folder / ".env", "API_TOKEN=0000\n")
    policy(guards={"secret-read": guard})
    tool_guard("install", "--sandbox")
    written = json.loads(local.read_text())["sandbox"].get("filesystem", {}).get("denyRead", [])
    assert sorted(path for path in written if path.endswith("/.env")) == closed


def test_a_missing_or_broken_policy_changes_nothing(tool_guard, policy, local, home):
    assert tool_guard("install", "--sandbox").status == 2
    assert not (home / ".claude").exists()
    policy(paths=PATHS)
    tool_guard("install", "--sandbox")
    before = local.read_bytes()
    policy(is_trusted=False, paths=7)
    assert [tool_guard("install", *flags).status for flags in (["--sandbox"], [])] == [2, 0]
    assert local.read_bytes() == before


@pytest.mark.parametrize("own", [None, '\ufeffmodel = "x" # mine\r\n[features]\r\na = true'])
def test_codex_gets_a_profile_above_the_users_own_lines(own, tool_guard, policy, project):
    path = project / ".codex/config.toml"
    if own:
        put(path, "")
        path.write_bytes(own.encode())
    (project / "data").mkdir(exist_ok=True)
    policy(paths=PATHS)
    tool_guard("install", "--sandbox", "--host=codex")
    config = tomllib.loads(path.read_text("utf-8-sig"))
    assert config["permissions"]["tool-guard"]["filesystem"][":workspace_roots"]["data/raw"] == "deny"
    assert config.get("model") == (own and "x")
    assert "drifted" not in tool_guard("doctor", "--host=codex").out
    policy()
    assert "drifted" in tool_guard("doctor", "--host=codex").out
    tool_guard("uninstall")
    assert path.read_bytes() == own.encode() if own else not path.parent.exists()


def test_a_policy_that_only_observes_builds_no_wall(tool_guard, policy, local):
    policy(mode="observe", paths=PATHS)
    tool_guard("install", "--sandbox", "--host=claude")
    assert not local.exists() or "data/raw" not in local.read_text()


@pytest.mark.parametrize("name", ["# End of what tool-guard wrote.model = 'x' #.key", "a\u2028b.key"])
def test_a_files_name_stays_text_in_codexs_settings(name, tool_guard, policy, project):
    path = project / ".codex/config.toml"
    policy(extends="standard")
    put(project / name, "text")
    tool_guard("install", "--sandbox", "--host=codex")
    assert name in tomllib.loads(path.read_text())["permissions"]["tool-guard"]["filesystem"][":workspace_roots"]
    assert "drifted" not in tool_guard("doctor", "--host=codex").out
    assert tool_guard("uninstall", "--host=codex").status == 0
    assert not path.exists()


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
@pytest.mark.parametrize("name", ["a\x7f.key", "a\udcff.key"])
def test_a_name_that_toml_cannot_hold_becomes_a_wildcard(name, tool_guard, policy, project):
    policy(extends="standard")
    put(project / name, "text")
    assert tool_guard("install", "--sandbox", "--host=codex").status == 0
    config = tomllib.loads((project / ".codex/config.toml").read_text())
    assert config["permissions"]["tool-guard"]["filesystem"][":workspace_roots"]["a?.key"] == "deny"


@pytest.mark.parametrize(
    "link", [".codex/config.toml", ".claude/settings.local.json", ".claude/skills/tool-guard/SKILL.md"]
)
def test_a_repositorys_link_does_not_get_another_file_written(link, tool_guard, policy, project, home):
    policy(extends="standard")
    (project / link).parent.mkdir(parents=True)
    (project / link).symlink_to(home / ".bash_profile")
    done = tool_guard("install", "--sandbox", "--host=codex,claude", *["--project"] * link.endswith(".md"))
    assert (done.status, "a link that leads out of the project" in done.err) == (2, True)
    assert not (home / ".bash_profile").exists()

    (project / link).unlink()
    (project / link).symlink_to(home / "dotfiles" / link)
    assert tool_guard("install", "--sandbox", "--host=codex,claude", *["--project"] * link.endswith(".md")).status == 0
    assert (home / "dotfiles" / link).exists()


@pytest.mark.skipif(sys.platform != "linux", reason="only bubblewrap mounts")
def test_a_path_in_a_missing_folder_is_a_wildcard_for_codex_until_the_folder_is_there(tool_guard, policy, project):
    policy(paths={"deny": [{"glob": "vault/raw"}, {"glob": "vault/kept", "access": "write"}]})
    assert "a program can write `./vault/kep[t]`" in tool_guard("install", "--sandbox", "--host=codex").out
    assert '"vault/ra[w]/**" = "deny"' in (project / ".codex/config.toml").read_text()
    (project / "vault").mkdir()
    assert "drifted" in tool_guard("doctor", "--host=codex").out


def test_a_home_that_codex_may_write_does_not_drift_as_its_folders_appear(tool_guard, policy, home, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(home.parent))
    policy(is_trusted=False)
    tool_guard("install", "--sandbox", "--host=codex")
    (home / ".aws").mkdir()
    assert "its own sandbox is set" in tool_guard("doctor", "--host=codex").out
