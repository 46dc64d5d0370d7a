"""Scopes in the real Claude Code."""

import json

import pytest

from tests import needs
from tests.real_hosts.rig import Host, call
from tests.sandbox.trees import put

NOTE_TAKER = "---\nname: note-taker\ndescription: Keeps notes\n---\nYou keep notes.\n"


@pytest.fixture
def claude(home, project, cli):
    """Makes a Claude Code that is guarded by a policy of the user's."""
    host = Host("claude", home, project)

    def under(policy):
        put(home / ".config/tool-guard/policy.json", json.dumps(policy))
        installed = cli("install", "--host", "claude")
        assert installed.returncode == 0, installed.stderr
        return host

    return under


def test_a_scoped_sub_agent_keeps_to_its_folder_while_the_main_agent_edits(claude, project):
    put(project / ".claude/agents/note-taker.md", NOTE_TAKER)
    server, note = str(project / "src/server.ts"), project / "memory/refactor.md"

    def start(agent, prompt):
        return call("Agent", description="notes", prompt=prompt, subagent_type=agent, run_in_background=False)

    def refactor(port):
        return call("Read", file_path=server), call("Edit", file_path=server, old_string="3000", new_string=port)

    sub = [
        *refactor("1111"),
        call("Bash", command="touch src/new.ts"),
        call("Write", file_path=str(note), content="to do"),
    ]
    host = claude({"agents": {"note-taker": {"extends": "memory"}}})
    run = host.run(start("note-taker", "RUN:sub"), *refactor("8080"), scripts={"sub": sub})

    assert "listen(3000)" in run.seen["sub"][0]
    assert "only under memory/" in run.seen["sub"][1]
    assert not (project / "src/new.ts").exists()
    assert note.read_text() == "to do"
    assert (project / "src/server.ts").read_text() == "listen(8080)\n"


def test_a_script_that_is_written_first_and_run_later_is_confined(claude, project):
    needs.bubblewrap()
    build = "all:\n\t-touch src/escaped\n\t-cat $$(ls -A | grep env)\n\techo key=$$ANTHROPIC_API_KEY >memory/note\n"
    needs.program("make")
    host = claude({"extends": "memory", "scope": {"shell": "sandboxed"}})
    run = host.run(
        call("Write", file_path=str(project / "memory/Makefile"), content=build),
        call("Bash", command="make -f memory/Makefile; exit 3", description="build"),
        call("Bash", command="""printf '%s\\n' "it's \\$here!" | tee memory/quoted"""),
        call("Bash", command="cat .env; touch memory/guarded"),
    )
    assert "Exit code 3" in run.saw[1]
    assert "Read-only file system" in run.saw[1]
    assert ".env: Permission denied" in run.saw[1]
    assert "API_TOKEN" not in run.saw[1]
    assert not (project / "src/escaped").exists()
    assert (project / "memory/note").read_text() == "key=\n"
    assert (project / "memory/quoted").read_text() == "it's $here!\n"
    assert "secret-read" in run.saw[3]
    assert not (project / "memory/guarded").exists()
