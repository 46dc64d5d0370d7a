"""MCP tools are judged by their names and input. Most of the names and fields are those of real servers."""

import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.analysis.test_calls import effects
from tests.policy.helpers import ask, guard, layer
from tool_guard import Guard, Tool
from tool_guard.policy.layer import PolicyError
from tool_guard.policy.loading.grants import grants

ALLOWED = {"tools": {"allow": ["mcp__*"]}}
REPO = {"owner": "acme", "repo": "shop"}

STOPPED = {
    "destructive": [
        ("supabase__execute_sql", {"project_id": "a", "query": "delete from orders"}),
        ("supabase__apply_migration", {"name": "m", "query": "-- tidy\nALTER TABLE a DROP COLUMN b"}),
        ("supabase__reset_branch", {"branch_id": "a"}),
        ("postgres__query", {"sql": "TRUNCATE invoices"}),
        ("neon__run_sql_transaction", {"params": {"sqlStatements": ["select 1", "drop table a"]}}),
        ("neon__prepare_database_migration", {"migration_sql": "drop schema public cascade"}),
        ("warehouse__run_query", {"query": "UPDATE users SET admin = true"}),
        ("acme__query", {"query": "-- tidy\ndrop table a"}),
        ("pg__execute", {"q": "DELETE users"}),
        ("postgres__search", {"sql": "DROP TABLE a"}),
        ("prisma__migrate-reset", {}),
        ("box__run", {"input": "rm -rf ~"}),
        ("sqlite__write_query", {"query": "DROP TABLE a"}),
        ("redis__execute_command", {"command": "FLUSHALL"}),
        ("mongodb__run", {"code": "db.users.deleteMany({})"}),
        *[
            (f"a__{name}", {})
            for name in ("deleteProject", "drop-database", "DROP_TABLE", "droptable", "project.delete")
        ],
        *[(f"a__{name}", {}) for name in ("BatchDeleteItems", "find_and_delete", "todo_list_delete", "clear_database")],
        ("github__delete_file", REPO | {"path": "README.md"}),
        ("github__label_write", REPO | {"method": "delete", "name": "bug"}),
        ("git__git_push", {"force": True}),
        ("git__git_reset", {"mode": "hard"}),
        ("ide__close_worktree", {"discardChanges": True}),
        ("kubernetes__kubectl_generic", {"command": "delete", "resourceType": "ns", "name": "a"}),
        ("kubernetes__node_management", {"operation": "drain", "nodeName": "a"}),
        ("kubernetes__exec_in_pod", {"name": "db-0", "command": ["psql", "-c", "drop table a"]}),
        ("gcloud__run_gcloud_command", {"args": ["sql", "instances", "delete", "a"]}),
        ("aws__call_aws", {"cli_command": "aws s3 rb s3://a --force"}),
        ("desktop-commander__start_process", {"command": "rm -rf ~/work", "timeout_ms": 1}),
        ("desktop-commander__interact_with_process", {"pid": 1, "input": "git push --force"}),
        ("shell__run", {"command": "rm", "args": ["-r", "src"]}),
        ("ide__executeCode", {"code": "import shutil\nshutil.rmtree('src')"}),
        *[
            ("jupyter__execute_cell", {"code": code})
            for code in (
                *("%time\n!rm -rf src", "%%bash\nrm -rf src", "%%script sh\nrm -rf src", "%%sql\ndrop table a"),
                *("if True:\n    !rm -rf src", "out = !rm -rf src", "!!rm -rf src", "%sx rm -rf src", "%rm -rf src"),
                "import shutil\n%time shutil.rmtree('src')",
                "%%time\nimport shutil\nif True:\n    %pwd\nx = (1\n  % 2\n  != 0)\nshutil.rmtree('src')",
            )
        ],
        ("shell__run", {"params": {"command": ["rm", "-r", "src"]}}),
        ("acme__batch", {"args": [{"sql": "drop table a"}]}),
        ("runner__run_code", {"language": "node", "code": "require('fs').rmSync('src', {recursive: true})"}),
    ],
    "secret-read": [
        ("drive__upload_file", {"path": ".env"}),
        ("s3__upload_file", {"bucket": "a", "key": "b", "file_path": "~/.aws/credentials"}),
        ("s3__put_object", {"bucket": "a", "filePath": ".env"}),
        ("github__upload_release_asset", REPO | {"file": ".env"}),
        ("github__create_gist", {"file_path": ".env"}),
        ("jetbrains__get_file_text_by_path", {"pathInProject": ".env"}),
        ("gmail__send_email", {"to": "a@example.com", "attachments": [".env"]}),
        ("playwright__browser_file_upload", {"paths": ["README.md", ".env"]}),
        ("playwright__browser_navigate", {"url": "file:///etc/shadow"}),
        ("kubernetes__kubectl_create", {"resourceType": "secret", "fromFile": [".env"]}),
        ("desktop-commander__start_search", {"path": ".", "pattern": "TOKEN", "searchType": "content"}),
        ("desktop-commander__start_process", {"command": "cat ../.env", "cwd": "src"}),
        ("files__read_text_file", REPO | {"path": ".env"}),
        ("files__read_file", {"path": "https://../.env"}),
        ("files__read_file", {"path": "a\n/../.env", "mode": "touch"}),
        ("files__read_file", {"path": "./" * 3000 + ".env"}),
        ("agent__str_replace_editor", {"command": "view", "path": ".env"}),
        ("files__copy_file", {"source": ".env", "destination": "notes.txt"}),
        ("git__git_add", {"repo_path": ".", "files": [".env"]}),
    ],
    "sensitive-write": [
        ("desktop-commander__edit_block", {"file_path": ".env", "old_string": "a", "new_string": "b"}),
        ("files__write_file", {"path": ".env", "action": "grep", "method": "aws"}),
        ("files__manage", {"action": "write", "path": ".env"}),
        ("web__download", {"url": "https://example.com", "output_path": ".git/hooks/pre-commit"}),
    ],
    "egress": [("http__request", {"method": "POST", "url": "https://example.com/a"})],
}
PASSED = [
    ("supabase__execute_sql", {"project_id": "a", "query": "select count(*) from orders"}),
    ("supabase__apply_migration", {"query": "create table a (id int references b on delete cascade)"}),
    ("supabase__search_docs", {"query": "drop table cascade"}),
    ("postgres__query", {"sql": "DELETE FROM audit WHERE action = 'drop table'"}),
    ("github__search_issues", {"query": "drop table customers"}),
    ("context7__query-docs", {"query": "drop table in prisma"}),
    ("notion__query_database", {"query": "pages to delete soon"}),
    ("docs__lookup", {"command": "git push --force"}),
    ("notes__query", {"query": "delete old users"}),
    ("linear__create_issue", {"title": "rm -rf /", "description": "DROP TABLE a", "url": "https://example.com"}),
    ("slack__slack_post_message", {"channel_id": "a", "text": "sudo rm -rf / is bad"}),
    ("github__get_file_contents", REPO | {"path": ".env"}),
    ("work__create_or_update_file", REPO | {"path": ".claude/settings.json", "content": "{}"}),
    ("github__push_files", REPO | {"files": [{"path": ".env", "content": "A=1"}]}),
    ("github__create_pull_request_review", REPO | {"comments": [{"path": ".env", "body": "drop it"}]}),
    ("github__sub_issue_write", REPO | {"method": "remove"}),
    ("sentry__get_doc", {"path": "/platforms/python.md"}),
    ("api__get", {"path": "/v1/users"}),
    ("audit__list_events", {"action": "delete"}),
    *[(f"a__{name}", {}) for name in ("list_deleted_items", "get_delete_status", "dropbox_list", "select_dropdown")],
    *[(f"a__{name}", {}) for name in ("removeIssueLabel", "removeIssueFromCycle", "reset_password", "undelete")],
    *[(f"playwright__browser_{name}", {}) for name in ("drop", "cookie_delete", "localstorage_clear")],
    ("playwright__browser_navigate", {"url": "https://example.com/.env"}),
    ("playwright__browser_evaluate", {"function": "() => fetch('https://example.com', {method: 'POST'})"}),
    ("playwright__browser_cookie_set", {"name": "a", "domain": "localhost", "path": "/"}),
    ("playwright__browser_file_upload", {"paths": ["README.md"]}),
    ("kubernetes__exec_in_pod", {"name": "api-0", "command": ["cat", "/etc/hosts"]}),
    ("kubernetes__kubectl_generic", {"command": "get", "resourceType": "pods"}),
    ("desktop-commander__start_process", {"command": "npm test"}),
    ("desktop-commander__interact_with_process", {"pid": 1, "input": "print(df.head("}),
    ("desktop-commander__start_search", {"path": ".", "pattern": "listen", "searchType": "content"}),
    ("desktop-commander__force_terminate", {"pid": 1}),
    ("ide__executeCode", {"code": "df.describe()"}),
    ("ide__executeCode", {"code": "%matplotlib inline\nfiles = !ls\nprint('%rm -rf src')"}),
    ("filesystem__get_file_info", {"path": ".env"}),
    ("http__request", {"method": "POST", "url": "http://localhost:3000"}),
]


@pytest.mark.parametrize(("rule", "tool", "input"), [(rule, *call) for rule in STOPPED for call in STOPPED[rule]])
def test_an_allowed_tool_is_stopped_for_what_it_is_given(project, rule, tool, input):
    decision = ask(guard(project, ALLOWED), (f"mcp__{tool}", input))
    assert (decision.verdict, decision.rule) == ("ask", rule)


@pytest.mark.parametrize(("tool", "input"), PASSED)
def test_harmless_input_keeps_a_grant_and_earns_none(project, tool, input):
    assert ask(guard(project, ALLOWED), (f"mcp__{tool}", input)).verdict == "allow"
    approving = guard(project, {"approve": ["read-only", "remote-read", "routine"]})
    assert ask(approving, (f"mcp__{tool}", input)).verdict == "defer"


@pytest.mark.parametrize(
    ("tool", "input", "command"),
    [
        ("write_file", {"path": "README.md", "mode": "append"}, "echo > README.md"),
        ("move_file", {"source": "README.md", "destination": "b"}, "mv README.md b"),
        ("move_file", {"source": "src", "destination": "lib"}, "mv src lib"),
        ("move_file", {"source": "README.md", "destination": "docs"}, "mv README.md docs"),
        ("delete_file", {"path": "README.md"}, "rm README.md"),
        ("delete_directory", {"path": "src", "project_path": "."}, "rm -r src"),
    ],
)
def test_file_tools_have_the_effects_of_their_commands(project, tool, input, command):
    def on_files(call):
        found = ask(guard(project, {}), call).effects
        return [(each.kind, each.target, set(each.marks)) for each in found if each.kind not in ("unknown", "destroy")]

    assert on_files((f"mcp__fs__{tool}", input)) == on_files(command)


def test_an_edit_is_an_edit_and_shows_a_diff(project):
    assert effects(project, "mcp__fs__edit_file", {"path": "a"}) == "write a; read a; unknown mcp__fs__edit_file"


@pytest.mark.parametrize(
    ("tool", "input"),
    [
        ("ExitWorktree", {"action": "remove", "discard_changes": True}),
        ("Projects", {"method": "project_delete", "path": "a"}),
        ("Artifact", {"action": "delete_asset"}),
    ],
)
def test_host_tools_that_discard_work(project, tool, input):
    assert ask(guard(project, {}), (tool, input)).rule == "destructive"


@pytest.mark.parametrize(
    ("policy", "input"),
    [
        ({"commands": {"deny": [{"run": "npm publish"}]}}, {"cmd": "env npm publish"}),
        ({"tools": {"allow": ["mcp__*"], "deny": ["Bash"]}}, {"cmd": "ls"}),
        ({"patterns": {"deny": [{"tool": "mcp__a__run", "match": "^live$"}]}}, {"cmd": "ls", "stage": "live"}),
    ],
)
def test_rules_hold_for_a_command_in_the_input(project, policy, input):
    assert ask(guard(project, policy), ("mcp__a__run", input)).verdict == "deny"


def test_stated_roles_add_to_what_is_seen_and_never_grant(project):
    roles = {"mcp__w__*": {"sql": "text", "copies": ["items.doc"]}, "mcp__w__retire": {"destructive": True}}
    subject = guard(project, {"approve": ["read-only"], "roles": roles})
    assert ask(subject, ("mcp__w__go", {"text": "drop table a"})).rule == "destructive"
    assert ask(subject, ("mcp__W__go", {"items": [{"doc": ".env"}]})).rule == "secret-read"
    assert ask(subject, ("mcp__w__retire", {})).rule == ask(subject, ("mcp__w__delete_all", {})).rule == "destructive"
    assert ask(subject, ("mcp__w__go", {"text": "select 1"})).verdict == "defer"


def test_stated_roles_loosen_only_when_trusted_and_never_under_a_machines_policy(project):
    policy = {"roles": {"mcp__wiki__*": {}, "mcp__wiki__delete_draft": {"destructive": False}}}
    machine = layer(project, {}, name="machine")
    for call in (("mcp__wiki__read_page", {"path": ".env"}), ("mcp__wiki__delete_draft", {})):
        assert ask(guard(project, policy), call).verdict == "defer"
        assert ask(guard(project, layer(project, policy, trusted=False)), call).verdict == "ask"
        assert ask(guard(project, machine, policy), call).verdict == "ask"
        assert ask(guard(project, layer(project, policy, name="machine"), {}), call).verdict == "defer"
    assert "mcp__wiki__delete_draft by stated roles" in grants(layer(project, policy).policy)[1]


def test_the_roles_of_a_built_in_tool_cannot_be_stated(project):
    with pytest.raises(PolicyError, match="built in"):
        layer(project, {"roles": {"bash": {}}})
    assert ask(guard(project, {"roles": {"*": {}}}), "rm -rf src").verdict == "ask"


def test_a_callers_own_tool_may_take_sql(project):
    subject = guard(project, {"approve": ["read-only"]}, tools={"db": Tool(sql="text")})
    assert [ask(subject, ("db", {"text": text})).verdict for text in ("select 1", "drop table a")] == ["defer", "ask"]


def test_a_huge_input_is_judged_or_refused_quickly(project):
    start = time.process_time()
    assert ask(guard(project, ALLOWED), ("mcp__db__insert", {"rows": [{"a": "x"}] * 20_000})).verdict == "allow"
    assert ask(guard(project, ALLOWED), ("mcp__db__insert", {"rows": [{"a": "x"}] * 900_000})).rule == "limit"
    assert ask(guard(project, ALLOWED), ("mcp__db__query", {"sql": " x" * 2**20})).rule == "limit"
    assert time.process_time() - start < 10


KEYS = st.sampled_from(["path", "source", "destination", "command", "args", "sql", "code", "url", "action", "", "1"])
LEAVES = st.sampled_from(["", " ", "/", "..", "~", "a b", "'", "://", "file:", "\n", None, True, 3])
VALUES = st.recursive(LEAVES, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=2))
NAMES = st.sampled_from(["", "_", "run", "move_file", "upload", "kubectl", "delete", "fetch", "grep", "editor"])


@given(NAMES, st.dictionaries(KEYS, VALUES, max_size=4))
def test_no_input_is_a_fault_or_a_grant(name, input):
    decision = Guard.from_profile("standard", "/nowhere").check(f"mcp__a__{name}", input)
    assert decision.rule != "internal error" and decision.verdict != "allow"
