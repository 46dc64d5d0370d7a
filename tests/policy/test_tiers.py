import pytest

from tests.policy.helpers import ask, guard, layer, verdict

PATCH = "*** Begin Patch\n*** {} File: {}\n+x\n*** End Patch"
GREP = ("Grep", {"pattern": "App", "path": "README.md", "output_mode": "content"})
COVER = {
    "Bash": (["Monitor: ls", "PowerShell: dir", ("write_bash", {"input": "ls"})], ["Read: README.md"]),
    "Read": (
        ["cat README.md", "git show HEAD:README.md", GREP, ("view", {"path": "a"}), "WebFetch: file:///etc/hosts"],
        ["ls", "wc -l README.md", "grep -l x README.md", "echo a | grep a"],
    ),
    "Edit": (
        ["MultiEdit: a", "NotebookEdit: a", "sed -i s/a/b/ README.md", "rm README.md", "Write: README.md"],
        ["echo > new", "touch new", "Write: new", ("apply_patch", {"command": PATCH.format("Add", "new")})],
    ),
    "Write": (
        ["echo > new", "mkdir new", "cp package.json README.md", ("mcp__fs__write_file", {"path": "new"})],
        ["sed -i s/a/b/ README.md", "Edit: README.md", "rm README.md", "ls > /dev/null"],
    ),
    "Grep": (["grep x README.md", "rg -l x src"], ["cat README.md", "ls | grep x"]),
    "Glob": (["find src -name a"], ["ls src"]),
    "WebFetch": (["curl https://example.org", "wget -O- https://example.org"], ["git fetch", ("WebSearch", {})]),
}


@pytest.mark.parametrize("tool", COVER)
@pytest.mark.parametrize("tier, stop", [("deny", "deny"), ("gate", "ask")])
def test_a_tier_holds_for_other_routes(project, tool, tier, stop):
    subject = guard(project, {"tools": {tier: [tool]}})
    covered, free = COVER[tool]
    assert [call for call in covered if ask(subject, call).verdict != stop] == []
    assert [call for call in free if ask(subject, call).verdict != "defer"] == []


@pytest.mark.parametrize(
    "tools, call, expected",
    [
        ({"allow": ["Edit"], "deny": ["Write"]}, "Edit: README.md", "allow"),
        ({"allow": ["Edit"], "deny": ["Write"]}, ("Edit", {"file_path": "new", "old_string": ""}), "deny"),
        ({"allow": ["Write"], "deny": ["Edit"]}, "Write: README.md", "allow"),
        ({"allow": ["NotebookEdit"], "deny": ["Edit"]}, "NotebookEdit: a.ipynb", "allow"),
        ({"allow": ["Bash"], "deny": ["Read"]}, "cat README.md", "deny"),
        ({"allow": ["Grep"], "deny": ["Read"]}, GREP, "deny"),
        ({"allow": ["Monitor"], "deny": ["Bash"]}, "Monitor: ls", "deny"),
        ({"allow": ["mcp__fs__*"], "deny": ["Write"]}, ("mcp__fs__write_file", {"path": "new"}), "deny"),
        ({"allow": ["mcp__a__b"], "deny": ["MCP__A__*"]}, ("mcp__a__b", {}), "deny"),
        ({"allow": ["Bash"]}, "Monitor: ls", "deny"),
        ({"gate": ["Edit"]}, "MultiEdit: README.md", "ask"),
        ({"gate": ["Read"]}, "cat README.md", "deny"),
        ({"allow": ["Edit"]}, ("apply_patch", {"command": PATCH.format("Update", "README.md")}), "allow"),
        ({"allow": ["Edit"]}, ("apply_patch", {"command": PATCH.format("Add", "new")}), "deny"),
        ({"allow": ["Bash"], "deny": ["Write"]}, "if", "deny"),
    ],
)
def test_tools_with_tiers_of_their_own_under_a_default_of_deny(project, tools, call, expected):
    assert verdict(project, {"default": "deny", "tools": tools}, call) == expected


CAREFUL = {"extends": "careful", "paths": {"gate": [{"glob": "docs/"}]}}


@pytest.mark.parametrize(
    "call, grantable, after",
    [
        ("Edit: README.md", "Edit", "allow"),
        ("MultiEdit: README.md", "Edit", "allow"),
        ("Edit: ~/elsewhere", "Edit", "defer"),
        ("Edit: docs/index.md", "", "ask"),
        ("Edit: .env", "", "ask"),
        ("Write: new", "Write", "ask"),
        ("sed -i s/a/b/ README.md", "", "ask"),
    ],
)
def test_a_session_grant_lifts_only_the_gate(project, call, grantable, after):
    assert ask(guard(project, CAREFUL), call).grantable == grantable
    assert ask(guard(project, layer(project, CAREFUL, trusted=False), granted=["edit"]), call).verdict == after


@pytest.mark.parametrize(
    "other, expected",
    [({"session_grants": False}, "ask"), ({"default": "ask"}, "ask"), ({"extends": "readonly"}, "deny")],
)
def test_another_layer_can_make_a_grant_useless(project, other, expected):
    assert ask(guard(project, CAREFUL, other), "Edit: README.md").grantable == ""
    assert ask(guard(project, CAREFUL, other, granted=["Edit"]), "Edit: README.md").verdict == expected


def test_the_effective_tier_names_its_layer(project):
    layers = layer(project, {"tools": {"allow": ["Glob"]}}, name="user"), layer(project, CAREFUL, False, "project")
    subject = guard(project, *layers, granted=["Write"])
    assert [subject.tier(tool) for tool in ("Glob", "Read", "Monitor", "Write")] == [
        ("allow", "user"),
        ("defer", "user"),
        ("gate", "project"),
        ("allow", "session"),
    ]
