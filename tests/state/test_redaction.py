import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tool_guard import Guard
from tool_guard.state.credentials import mask
from tool_guard.state.redaction import MAX_TEXT, Redaction, masked

LONG = "Zq9" * 13


@pytest.mark.parametrize(
    "template",
    [
        "API_TOKEN=@@ npm test",
        "export AWS_SECRET_ACCESS_KEY='@@'; aws s3 ls",
        'PGPASSWORD="@@" psql',
        "MYSQL_PWD=@@ DB_PASS=@@ STRIPE_KEY=@@ SECRET_KEY_BASE=@@ GH_PAT=@@ make",
        "deploy --password @@ --api-key=@@ --token '@@' --client-secret @@",
        'curl -H "Authorization: Bearer @@" https://example.com',
        "curl -H 'authorization: Basic @@' -H 'X-Api-Key: @@' -H 'PRIVATE-TOKEN: @@' example.com",
        "curl -H 'Cookie: @@' example.com",
        "curl -u alice:@@ example.com",
        "curl -s \\\n  --user 'alice:@@' example.com",
        'curl -d \'{"user": "alice", "password": "@@"}\' example.com',
        'curl -d "{\\"accessToken\\":\\"@@\\"}" example.com',
        "git clone https://alice:@@@example.com/a.git",
        "git clone https://@@@example.com/a.git",
        "psql postgres://app:@@@db:5432/app",
        "redis-cli -u redis://:@@@db",
        "wget 'https://example.com/?page=2&access_token=@@&key=@@&X-Amz-Signature=@@'",
        "curl https://hooks.slack.com/services/@@",
        "mysql -uroot -p@@ app",
        "sshpass -p @@ ssh host",
        "docker login -u alice -p @@",
        "echo @@ | docker login --password-stdin",
        "redis-cli -a @@ ping",
        "gh secret set DEPLOY --body @@",
        "aws configure set aws_secret_access_key @@",
        "npm config set //example.com/:_authToken @@",
        "openssl rsa -passin pass:@@",
        "psql -c \"ALTER USER app PASSWORD '@@'\"",
        "mysql -e \"CREATE USER app IDENTIFIED BY '@@'\"",
        "python -c \"connect(password='@@'); os.environ['API_KEY'] = '@@'\"",
        "curl -H 'Authorization: @@' --oauth2-bearer @@ -su me:@@ 'example.com?jwt=@@'",
        "DB_PW=@@ deploy --password\t@@ --token  @@ --secret \\\n  @@",
        "twine upload -u me -p @@ dist/*",
        "unzip -P @@ a.zip",
        "openssl enc -aes256 -k @@",
        "echo @@ | sudo -S ls",
        "gh auth login --with-token <<< @@",
        "İİİ TOKEN=@@ make",
    ],
)
def test_a_credential_is_masked_and_the_rest_is_kept(template):
    assert masked(template.replace("@@", "hunter2")) == template.replace("@@", "REDACTED")


@pytest.mark.parametrize(
    "prefix", ["ghp_", "github_pat_", "glpat-", "sk-ant-", "sk_live_", "AKIA", "xoxb-", "eyJ", "npm_"]
)
def test_a_token_is_known_by_its_issuer_s_prefix(prefix):
    assert masked(f"deploy {prefix}{LONG} now") == "deploy REDACTED now"


def test_a_private_key_and_a_password_with_odd_letters_are_masked():
    assert LONG not in masked(f"ssh-add - <<< '-----BEGIN RSA PRIVATE KEY-----\n{LONG}\n-----END RSA PRIVATE KEY-----'")
    assert masked("TOKEN='$a b;c' make") == "TOKEN='REDACTED' make"
    assert masked("TOKEN=a\\ b make") == "TOKEN=REDACTED make"
    assert masked("curl -H 'Authorization: ApiKey abc' x") == "curl -H 'Authorization: REDACTED' x"
    assert masked("curl -u 'me:a b&c' x") == "curl -u 'me:REDACTED' x"
    assert masked("curl https://me:p@ss@example.com/a@b") == "curl https://me:REDACTED@example.com/a@b"


@pytest.mark.parametrize(
    "text",
    [
        "git commit -m 'rotate the token and fix auth'",
        "git log --author=alice",
        'grep -rn "token=" src; rm -rf "build"',
        "TOKEN=$(cat ~/.token) API_KEY=$KEY make",
        'curl -H "Authorization: Bearer $TOKEN" https://example.com',
        "deploy --token-file token.txt --max-tokens=5",
        "pytest tests/test_auth.py::test_token tests/auth.py:12",
        "python -c 'sorted(x, key=len)'",
        "mysql -p app",
        "git clone ssh://git@example.com/a.git",
        "pip install flask-sqlalchemy-extras-and-more",
        "curl example.com | sort -u",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert masked(text) == text


PIECES = (
    "token key = : ' \" \\ :// @ curl -u mysql -p bearer echo <<< << > | $( ) ghp_ a - _ . --password-stdin cat EOF"
)


@given(st.lists(st.sampled_from([*PIECES.split(), " ", " ", "\n"]) | st.text(max_size=2), max_size=30).map("".join))
def test_any_text_can_be_logged_and_the_quick_test_misses_nothing(text):
    assert masked(text) == mask(text)
    assert isinstance(Redaction({"command": text, text: text}).input["command"], str)


@pytest.mark.parametrize(
    ("tool", "input"),
    [
        ("Write", {"file_path": "a", "content": "@@"}),
        ("Edit", {"file_path": "src/app.py", "old_string": "@@", "new_string": "@@"}),
        ("Edit", {"file_path": "new.py", "old_string": "", "new_string": "@@"}),
        ("MultiEdit", {"file_path": "a", "edits": [{"old_string": "@@", "new_string": "@@"}]}),
        ("NotebookEdit", {"notebook_path": "a.ipynb", "new_source": "@@"}),
        ("create", {"path": "a", "file_text": "@@"}),
        ("edit", {"filePath": "a", "oldString": "@@", "newString": "@@"}),
        ("apply_patch", {"command": "*** Begin Patch\n*** Add File: .env\n+@@\n*** End Patch"}),
        ("mcp__fs__edit_file", {"path": "a", "edits": [{"oldText": "@@", "newText": "@@"}]}),
        ("mcp__web__post", {"headers": {"Authorization": "@@"}, "apiKey": "@@", "data": {"x": "@@"}, "y": "@@\n@@"}),
        ("mcp__ci__run", {"args": ["--token", "@@"], "env": [{"name": "API_TOKEN", "value": "@@"}]}),
        ("mcp__ci__run", {"credentials": {"first": "@@"}}),
        ("Bash", {"command": "cat > a <<EOF\n EOF\n@@\nEOF\necho @@ &> b"}),
        ("Bash", {"command": "cat > .env <<'EOF'\n@@\nEOF\nrm -rf build"}),
        ("Bash", {"command": "cat <<-A >a; tee b <<\\B\n\t@@\n\tA\n@@\nB"}),
        ("Bash", {"command": "apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: a\n+@@\n*** End Patch\nEOF"}),
        ("Bash", {"command": "echo '@@ > x' >> a && printf '%s\\n' \"@@\" | sudo tee b; cat > c <<< @@"}),
    ],
)
def test_no_content_is_kept_and_the_verdict_can_be_had_again(project, tool, input):
    input = json.loads(json.dumps(input).replace("@@", "private"))
    guard = Guard.from_profile("standard", project)
    before = guard.check(tool, input)
    redaction = Redaction(input, before.effects)
    after = guard.check(tool, redaction.input)
    assert "private" not in json.dumps(redaction.input)
    assert (after.verdict, after.rule, repr(after.effects)) == (before.verdict, before.rule, repr(before.effects))
    assert not redaction.partial


@pytest.mark.parametrize(
    "command", ["psql <<EOF\nDROP TABLE users;\nEOF", "echo done >&2; echo $((1 << 2)) > /dev/null", "echo ls | sh"]
)
def test_code_that_writes_no_file_is_kept(project, command):
    effects = Guard.from_profile("standard", project).check("Bash", {"command": command}).effects
    assert Redaction({"command": command}, effects).input == {"command": command}


@pytest.mark.parametrize(
    "command",
    [
        "python - <<EOF\nopen('a', 'w').write('private')\nEOF",
        "cat > a <<EOF\n$(rm private)\nEOF",
        "echo $(rm private) > a",
        "echo 'import shutil; shutil.rmtree(\"private\")' > a.py; python a.py",
        "cat > a <<EOF\nprivate",
        "echo private | base64 -d > a",
        "echo private 2>/dev/null > a",
        "echo private | sudo -u me tee a",
        "{ echo private; echo more; } > a",
        "(echo private) >> a",
        "for n in 1 2; do echo private; done > a",
        "true " + "x" * MAX_TEXT + " private",
    ],
    ids=lambda command: command[:20],
)
def test_a_record_that_lost_code_is_marked(project, command):
    effects = Guard.from_profile("standard", project).check("Bash", {"command": command}).effects
    redaction = Redaction({"command": command}, effects)
    assert redaction.partial
    assert "private" not in redaction.input["command"]


def test_a_password_that_is_a_number_is_masked_and_other_values_stay():
    others = {"max_tokens": 5, "args": ["--token-file", "a", "--token=", "b"], "command": "echo hi | wc 2> a; ls > b"}
    assert Redaction({"password": 1234, **others}).input == {"password": "REDACTED", **others}


def test_a_record_is_bounded_whatever_the_input():
    deep = {}
    for _ in range(150):
        deep = {"a": deep}
    redaction = Redaction({"deep": deep, "huge": 1e999, **{f"{number}" * 500: "x" * 50_000 for number in range(500)}})
    assert len(json.dumps(redaction.input, allow_nan=False)) < 60_000
