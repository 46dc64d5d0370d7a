from tests.policy.helpers import ask, put
from tool_guard import Guard

POLICY = ".safe-agent/policy.json"


def test_trust_shows_the_grants_and_can_be_refused_or_withdrawn(cli, project):
    put(
        project / POLICY,
        {"extends": "standard", "guards": {"egress": "off"}, "agents": {"a\x1b": {"default": "allow"}}},
    )
    assert cli("trust", input="n\n").returncode == 1
    assert cli("trust", "package.json").returncode == 2
    assert cli("trust", env={"CLAUDECODE": "1"}).returncode == 2
    assert ask(Guard.load(project), "ls").verdict == "defer"
    done = cli("trust", cwd=project / "src")
    assert all(words in done.stdout for words in ("only read", "egress guard off", "for agent a\\x1b: allows every"))
    assert ask(Guard.load(project), "ls").verdict == "allow"
    cli("trust", "--revoke")
    assert ask(Guard.load(project), "ls").verdict == "defer"


def test_program_descriptions_count_only_as_accepted(cli, project, home):
    put(project / POLICY, {"extends": "standard"})
    description = put(project / ".safe-agent/programs/peek.txt", "nonsense here\n")
    refused = cli("trust")
    assert refused.returncode == 2 and "peek.txt" in refused.stderr
    description.write_text("\ufeffoperands files...\r\nread files\r\n")
    assert ask(Guard.load(project), "peek .env").verdict == "defer"
    assert "programs/peek.txt" in cli("trust").stdout
    assert [ask(Guard.load(project), call).verdict for call in ("peek a", "peek .env")] == ["allow", "ask"]
    description.write_text("operands files...\n")
    assert [ask(Guard.load(project), call).verdict for call in ("peek a", "ls")] == ["defer", "defer"]
    put(home / ".config/tool-guard/policy.json", {})
    put(home / ".config/tool-guard/programs/peek.txt", "operands files...\nread files\n")
    assert ask(Guard.load(project), "peek .env").verdict == "ask"


def test_validate(cli, project):
    assert "tool-guard init" in cli("validate").stderr
    put(project / POLICY, {"tools": {"deny": ["Bsah"]}})
    warned = cli("validate")
    assert warned.returncode == 0 and "Did you mean `Bash`?" in warned.stdout
    assert cli("validate", "--strict").returncode == 1
    done = cli("validate", put(project / "bad.json", {"defualt": "ask"}), put(project / "good.json", {}))
    assert done.returncode == 2 and "good.json is valid" in done.stdout
    assert "bad.json: unknown key `defualt`" in done.stderr and "Did you mean `default`?" in done.stderr
