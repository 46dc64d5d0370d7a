"""Secret values in a tool's output, through the library."""

import dataclasses
import json
import os
import random
import time
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.policy.helpers import ask, guard, layer, put
from tests.trees import commit, git
from tool_guard import Guard
from tool_guard.core.disk import Disk
from tool_guard.secrets import known, outputs, survey
from tool_guard.tools import PLACEHOLDER

VALUE, OTHER = "q8Zr2LmX0vTb71Kd", "Wn4pYc93hhUe5sAa"
LINE = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj"
KEY = f"-----BEGIN PRIVATE KEY-----\n{LINE}\n{LINE[::-1]}\n-----END PRIVATE KEY-----\n"
MASKED = f"[{PLACEHOLDER}:API_TOKEN]"


@pytest.fixture
def subject(project):
    put(project / ".env", f"API_TOKEN={VALUE}\nPORT=3000\n")
    return guard(project, {})


@pytest.mark.parametrize(
    ("name", "content", "value"),
    [
        (".env", f"export API_KEY='{VALUE}' # ours\r\n", VALUE),
        ("apps/web/.env.local", f"\ufeffDB_PASSWORD = {VALUE} # ours", VALUE),
        (".env", "DB_PASSWORD=a(b)&c;d$9|e<f", "a(b)&c;d$9|e<f"),
        (".env", 'DB_PASSWORD="two \\"Words\\" 99"', 'two "Words" 99'),
        (".env", f"DATABASE_URL=postgres://app:{VALUE}@db.example/shop", VALUE),
        (".env", "DATABASE_URL=postgres://app:p%40ss9Word1@db/shop", "p@ss9Word1"),
        (".env", f"STRIPE={VALUE}{OTHER}", VALUE + OTHER),
        (".env", f'SIGNING_KEY="{KEY}"', LINE),
        (".env", f"SIGNING_KEY={json.dumps(KEY)}", LINE),
        (".envrc", f"use nix\nexport GH_TOKEN={VALUE}", VALUE),
        (".envrc.local", f"export GH_TOKEN={VALUE}", VALUE),
        ("worker/.dev.vars.staging", f"API_TOKEN={VALUE}", VALUE),
        (".flaskenv", f"SECRET_KEY={VALUE}", VALUE),
        (".secrets", f"NPM_TOKEN={VALUE}", VALUE),
        ("infra/prod.tfvars", f'db_password = "{VALUE}"', VALUE),
        ("terraform.tfstate", json.dumps({"resources": [{"attributes": {"password": VALUE}}]}), VALUE),
        (".mcp.json", json.dumps({"mcpServers": {"a": {"env": {"API_KEY": VALUE}}}}, indent=1), VALUE),
        ("config/secrets.yml", f"production:\n  api_token: {VALUE}\n", VALUE),
        ("service-account.json", json.dumps({"private_key": KEY}), LINE),
        ("certs/tls.key", KEY, LINE),
        ("config/master.key", f"{VALUE}\n", VALUE),
        ("config/master.key", f"{VALUE}=\n", VALUE + "="),
        (".npmrc", f"//registry.example/:_authToken={VALUE}", VALUE),
        (".netrc", f"machine a.example login me password {VALUE}", VALUE),
        (".pgpass", f"db:5432:shop:app:{VALUE}", VALUE),
    ],
)
def test_a_value_in_a_file_of_secrets_is_masked(project, name, content, value):
    put(project / name, content)
    for text in (value, json.dumps(value)[1:-1]):
        masked = guard(project, {}).mask(f"got <{text}> here")
        assert masked.startswith(f"got <[{PLACEHOLDER}:") and masked.endswith("]> here")


@pytest.mark.parametrize(
    "line",
    [
        *[
            "PORT=3000",
            "API_TOKEN=abc123",
            "DB_PASSWORD=postgres",
            "DB_PASSWORD=password123",
            "JWT_SECRET=dev-secret-key",
        ],
        *["API_KEY=your-api-key-here", "PIN_CODE_SECRET=12345678", "DB_PASSWORD=Sunshine", "KEY_FILE=./certs/a1.pem"],
        *["API_URL=https://api.example.com/v1", "DATABASE_URL=postgres://postgres:postgres@localhost/app"],
        *["MODEL=claude-sonnet-4-20250514", "ACCOUNT_ID=0123456789abcdef0123456789abcdef", "TZ=America/Los_Angeles"],
    ],
)
def test_what_is_short_common_or_no_secret_is_left(project, line):
    put(project / ".env", line)
    assert guard(project, {}).mask(line) is line


def test_the_environment_counts(subject, monkeypatch):
    monkeypatch.setenv("DEPLOY_TOKEN", OTHER)
    monkeypatch.setenv("BUILD_LABEL", "release-2031-final")
    assert subject.mask(f"{OTHER} release-2031-final") == f"[{PLACEHOLDER}:DEPLOY_TOKEN] release-2031-final"


def test_data_keeps_its_shape_and_the_original_is_untouched(subject):
    result = dataclasses.make_dataclass("Result", ["text", "status"], frozen=True, slots=True)
    output = {"a": [VALUE, 1, None, (f"x{VALUE}",)], VALUE: result(VALUE, 0), "error": KeyError(VALUE)}
    expected = {"a": [MASKED, 1, None, (f"x{MASKED}",)], MASKED: result(MASKED, 0), "error": f"'{MASKED}'"}
    assert subject.mask(output) == expected
    assert output[VALUE].text == VALUE


def test_no_policy_an_off_level_an_exception_and_a_template_leave_it(subject, project):
    put(project / "tests/.env", f"API_TOKEN={OTHER}")
    both, off = f"{VALUE} {OTHER}", {"guards": {"secret-read": "off"}}
    excepted = {"guards": {"secret-read": {"except": ["tests/"]}}}
    assert Guard([], project).mask(both) == guard(project, off).mask(both) == both
    assert guard(project, excepted).mask(both) == f"{MASKED} {OTHER}"
    for stricter in ([layer(project, off, trusted=False)], [excepted, {"guards": {"secret-read": "gate"}}]):
        assert guard(project, *stricter).mask(both) == f"{MASKED} {MASKED}"
    put(project / ".env.example", f"API_TOKEN={VALUE}")
    git(project, "add .env.example", "commit -qm template")
    assert subject.mask(both) == f"{VALUE} {MASKED}"


@pytest.mark.parametrize(
    ("command", "is_shown"),
    [
        ("cat .env; python app.py", True),
        ("grep -r TOKEN .env", True),
        ("echo $API_TOKEN", True),
        ("cp .env b; python app.py", False),
        ("rm -rf build; python app.py", False),
    ],
)
def test_an_approval_shows_what_it_named_and_no_more(subject, project, command, is_shown):
    put(project / "api/.env", f"OTHER_TOKEN={OTHER}")
    masked = subject.mask(f"{VALUE} {OTHER}", ask(subject, command))
    assert (VALUE in masked, OTHER in masked) == (is_shown, False)


def test_files_that_come_change_and_go_are_followed(subject, project):
    for folder in (project, *project.rglob("*")):
        os.utime(folder, (1, 1))
    assert subject.mask(OTHER) == OTHER
    path = put(project / "src/new/deep/.env", "API_TOKEN=x")
    assert subject.mask(OTHER) == OTHER
    path.write_text(f"API_TOKEN={OTHER}")
    assert subject.mask(OTHER) == MASKED
    path.unlink()
    assert subject.mask(OTHER) == OTHER


def test_only_changed_folders_are_listed_again(project, monkeypatch):
    for folder in (project, *project.rglob("*")):
        os.utime(folder, (1, 1))
    first, _ = survey.surveyed(Disk(), [str(project)], {})
    listed, scan = [], Disk.scan
    monkeypatch.setattr(Disk, "scan", lambda disk, folder: listed.append(folder) or scan(disk, folder))
    put(project / "docs/.env")
    assert survey.surveyed(Disk(), [str(project)], first)[0][f"{project}/docs/"][1] == [".env"]
    assert listed == [f"{project}/docs/"]


def test_a_folder_that_was_closed_is_listed_once_it_opens(subject, project):
    put(project / "docs/.env", f"API_TOKEN={OTHER}")
    os.utime(project / "docs", (1, 1))
    scan = Disk.scan

    def refusing(disk, folder):
        if folder.endswith("/docs/"):
            raise PermissionError
        return scan(disk, folder)

    with mock.patch.object(Disk, "scan", refusing):
        assert subject.mask(OTHER) == OTHER
    assert subject.mask(OTHER) == MASKED


def test_a_project_that_is_too_large_is_reported(subject, monkeypatch):
    monkeypatch.setattr("tool_guard.policy.masking.MAX_FOLDERS", 2)
    with pytest.warns(RuntimeWarning, match="too large") as told:
        assert subject.mask(VALUE) == subject.mask(VALUE) == MASKED
    assert len(told) == 1


def test_the_home_folder_is_not_looked_through(subject, home):
    put(home / ".env", f"API_TOKEN={OTHER}")
    assert guard(home, {}).mask([VALUE, OTHER]) == [VALUE, MASKED]


def test_odd_files_hide_nothing_and_stop_nothing(subject, project):
    (project / "src/.env").write_text(f"API_TOKEN={OTHER}", "utf-16")
    (project / "docs/.env").symlink_to(".env")
    os.mkfifo(project / "memory/.env")
    (project / "a.p12").write_bytes(random.Random(0).randbytes(2**21))
    (project / "b.key").write_text("'=" * 2**20)
    assert subject.mask([VALUE, OTHER]) == [MASKED, MASKED]


def test_a_failure_withholds_the_text_and_says_so(subject, monkeypatch):
    monkeypatch.setattr(known, "in_file", lambda *_: 1 / 0)
    with pytest.warns(RuntimeWarning, match="ZeroDivisionError"):
        masked = subject.mask({"type": "file_unchanged", "lines": [VALUE, 2]})
    assert masked == {"type": "file_unchanged", "lines": [outputs.WITHHELD, 2]}


def test_ten_megabytes_and_thousands_of_values_take_little_time(subject, project):
    chance = random.Random(0)
    put(project / "src/.env", "".join(f"TOKEN_{number}={chance.randbytes(16).hex()}\n" for number in range(3000)))
    start = time.process_time()
    assert subject.mask(f"{chance.randbytes(40).hex()} {VALUE}\n" * 100_000).count(MASKED) == 100_000
    assert time.process_time() - start < 5


@given(st.text(max_size=20), st.text(min_size=8, max_size=30), st.text(max_size=20))
def test_the_quick_pass_over_many_values_misses_none(before, value, after):
    values = [f"{value}x7Qz", *[f"another value, number {number}" for number in range(200)]]
    with mock.patch.object(outputs, "_QUICK", 0):
        assert values[0] in outputs.found_in(before + values[0] + after, values)


@pytest.mark.parametrize(
    "call",
    [
        ("Write", {"file_path": "src/app.py", "content": MASKED}),
        ("Write", {"file_path": "README.md", "content": MASKED}),
        ("Write", {"file_path": "new.tmp", "content": MASKED}),
        ("MultiEdit", {"file_path": "src/app.py", "edits": [{"old_string": "a", "new_string": MASKED}]}),
        ("apply_patch", {"command": f"*** Begin Patch\n*** Add File: .env\n+A={MASKED}\n*** End Patch"}),
        ("mcp__fs__write_file", {"path": "a.yml", "content": MASKED}),
        ("mcp__vercel__set_variable", {"value": MASKED}),
        f"cat > config.yml <<'EOF'\ntoken: {MASKED}\nEOF",
        f"sed -i 's/=.*/={MASKED}/' .env",
        f"python -c \"open('a', 'w').write('{MASKED}')\"",
        f"gh secret set API_TOKEN -b '{MASKED}'",
    ],
)
def test_a_placeholder_is_not_written_back(project, call):
    decision = ask(guard(project, {"default": "allow"}), call)
    assert (decision.verdict, decision.rule) == ("deny", "masked secret")


@pytest.mark.parametrize(
    "call",
    [
        ("Edit", {"file_path": "src/app.py", "old_string": MASKED, "new_string": "os.environ['A']"}),
        ("Write", {"file_path": "report.md", "content": MASKED}),
        ("Agent", {"prompt": f"Find out what prints {MASKED}"}),
        ("Bash", {"command": "make test", "description": f"See where {MASKED} comes from"}),
        f"grep -rnF '{MASKED}' src",
        f"echo '{MASKED}' >> README.md",
    ],
)
def test_a_placeholder_may_be_sought_and_quoted(project, call):
    assert ask(guard(project, {"default": "allow"}), call).verdict == "allow"


def test_a_template_publishes_only_what_is_committed(project, subject):
    put(project / ".gitignore", ".env\n")
    put(project / ".env.example", "API_TOKEN=\n")
    commit(project)
    put(project / ".env.example", f"API_TOKEN={VALUE}\n")
    assert subject.mask(VALUE) == MASKED
    commit(project)
    assert subject.mask(VALUE) == VALUE


def test_the_env_file_of_a_worktree_beside_the_project_counts(project):
    commit(project)
    git(project, "worktree add ../beside")
    put(project.parent / "beside/.env", f"API_TOKEN={VALUE}\n")
    assert guard(project, {}).mask(VALUE) == MASKED
