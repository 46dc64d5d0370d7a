import pytest

from tests.policy.helpers import ask, guard, put, verdict

PATHS = {
    "paths": {
        "deny": [{"glob": "secrets/**", "reason": "customer data"}, {"glob": "~/private"}],
        "gate": [{"glob": "db/migrations/*.sql", "access": "write"}, {"glob": "*.csv", "access": "read"}],
    }
}


@pytest.mark.parametrize(
    "call, expected",
    [
        ("Read: secrets/a.txt", "deny"),
        ("Write: SECRETS/new", "deny"),
        ("Read: shortcut", "deny"),
        ("cd secrets && cat a.txt", "deny"),
        ("cat ~/private/diary", "deny"),
        ("cat $x/secrets/a.txt", "deny"),
        ("cat secrets/$x", "deny"),
        ("cat $x", "defer"),
        ("cat src/secrets/a secrets-old/a", "defer"),
        ("ls -l secrets", "defer"),
        ("rm -r secrets", "deny"),
        ("mv secrets open", "deny"),
        ("grep -r . secrets/", "deny"),
        ("grep -r Alice .", "deny"),
        ("grep -r Bob .", "defer"),
        ("grep -r Alice . --exclude-dir=secrets", "defer"),
        ("tar czf all.tgz .", "deny"),
        ("tar czf src.tgz src", "defer"),
        ("cp README.md .", "defer"),
        ("git checkout -b topic", "defer"),
        ("tar xzf all.tgz", "defer"),
        ("cat db/migrations/1.sql", "defer"),
        ("echo > db/migrations/2.sql", "ask"),
        ("echo > db/migrations/$name", "ask"),
        ("mv db database", "ask"),
        ("cp -r staged/. db", "ask"),
        ("find . -name '*.sql' -exec sed -i s/a/b/ {} +", "ask"),
        ("find src -name '*.py' -exec sed -i s/a/b/ {} +", "defer"),
        ("cat deep/down/a.CSV", "ask"),
        ("echo > a.csv", "defer"),
    ],
)
def test_path_restrictions(project, call, expected):
    put(project / "secrets/a.txt", "Alice\n")
    put(project / "db/migrations/1.sql")
    put(project / "staged/migrations/9.sql")
    (project / "shortcut").symlink_to("secrets/a.txt")
    assert verdict(project, PATHS, call) == expected


def test_a_restriction_holds_for_every_spelling_that_macos_takes_for_the_name(project):
    assert verdict(project, {"paths": {"deny": [{"glob": "caf\xe9/"}]}}, "Read: CAFE\u0301/a") == "deny"
    assert verdict(project, {}, "Write: .\u017fafe-agent/policy.json") == "ask"


def test_a_restricted_link_restricts_what_it_leads_to(project, home):
    (project / "secrets").symlink_to(put(home / "vault/a").parent)
    decision = ask(guard(project, PATHS), "cat ~/vault/a")
    assert (decision.verdict, decision.rule, decision.reason) == ("deny", "paths.deny: secrets/**", "customer data")


ALLOWS = {
    "tools": {"gate": ["Bash", "Write", "Read"]},
    "commands": {"allow": [{"run": "npm test"}, {"run": "mytool check"}]},
    "paths": {"allow": [{"glob": "docs/**", "access": "write"}, {"glob": "~/notes/"}]},
}


@pytest.mark.parametrize(
    "call, expected",
    [
        ("npm test", "allow"),
        ("cd src && timeout 5 npm test | tail -3", "allow"),
        ("mytool check --all", "allow"),
        ("npm test > docs/out.txt", "allow"),
        ("Write: docs/a.md", "allow"),
        ("Read: ~/notes/a.md", "allow"),
        ("npm test > out.txt", "ask"),
        ("npm test; mytool wipe", "ask"),
        ("npm test $(mytool wipe)", "ask"),
        ("./npm test", "ask"),
        ("LD_PRELOAD=x.so npm test", "ask"),
        ("sudo npm test", "ask"),
        ("echo hi", "ask"),
        ("Read: docs/index.md", "ask"),
        ("Write: Docs/a.md", "ask"),
        ("Write: docs/out/a.py", "ask"),
        ("Write: way-in/a.md", "ask"),
        ("echo > docs/$x", "ask"),
    ],
)
def test_allow_rules_must_surely_cover_every_part(project, call, expected):
    (project / "docs/out").symlink_to("../src")
    (project / "way-in").symlink_to("docs")
    assert verdict(project, ALLOWS, call) == expected


@pytest.mark.parametrize(
    "call, expected",
    [
        ("timeout 60 /usr/bin/helm -n prod uninstall x", "deny"),
        ("Monitor: helm uninstall x", "deny"),
        ("$h uninstall x", "deny"),
        ("helm list; if", "deny"),
        ("$x", "ask"),
        ("git commit -m 'helm uninstall'", "defer"),
        ("git push origin main", "ask"),
    ],
)
def test_command_restrictions(project, call, expected):
    policy = {"commands": {"deny": [{"run": "helm uninstall"}], "gate": [{"run": "git push"}]}}
    assert verdict(project, policy, call) == expected


@pytest.mark.parametrize(
    "rule, call, hits",
    [
        ({"tool": "bash", "match": "^mytool go"}, "cd src && env A=1 /opt/bin/mytool 'go'", True),
        ({"tool": "Bash", "match": "mytool"}, "Monitor: mytool", True),
        ({"tool": "Bash", "match": "MYTOOL"}, "mytool", False),
        ({"tool": "Bash", "match": "project"}, "cat README.md", False),
        ({"tool": "Bash", "match": "src/app"}, "cd src; cat app.py", True),
        ({"tool": "Read", "match": "app"}, "echo app", False),
        ({"tool": "Edit", "match": "/src/app.py$"}, "MultiEdit: docs/../src/./app.py", True),
        ({"match": "example.org"}, "WebFetch: https://example.org/", True),
        ({"match": "example.org"}, ("Agent", {"prompt": "see example.org"}), False),
        ({"tool": "mcp__db__*", "field": "sql", "match": "^UPDATE"}, ("mcp__db__q", {"sql": "--\nUPDATE t"}), True),
        ({"tool": "mcp__db__*", "field": "sql", "match": "^UPDATE"}, ("mcp__db__q", {"sql": ["UPDATE t"]}), True),
        ({"tool": "mcp__db__*", "field": "sql", "match": "^UPDATE"}, ("mcp__db__q", {"note": "UPDATE"}), False),
        ({"tool": "mcp__db__q", "match": "DROP"}, ("mcp__db__q", {"a": {"sql": "DROP t"}}), True),
        ({"field": "content", "match": "TODO"}, ("Write", {"file_path": "TODO", "content": "done"}), False),
    ],
)
def test_patterns(project, rule, call, hits):
    assert verdict(project, {"patterns": {"deny": [rule]}}, call) == ("deny" if hits else "defer")
