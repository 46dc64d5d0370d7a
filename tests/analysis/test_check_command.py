"""`tool-guard check`."""

import json

import pytest


def test_each_effect_is_shown_beside_its_cause(cli):
    done = cli("check", "--profile", "standard", "ls docs && rm -rf src")
    assert done.returncode == 1
    assert done.stdout.startswith("ask: ")
    assert "Rule: destructive (built in)\nInstead: " in done.stdout
    assert "   ls docs     look at docs\n > rm -rf src  delete the folder src/" in done.stdout


def test_only_effects_that_are_left_out_count_as_more(cli):
    assert " more" not in cli("check", "--profile", "standard", "for i in 1 2 3; do cat a; done").stdout
    assert "and 10 more" in cli("check", "--profile", "standard", "cat a{1..70}").stdout


def test_another_tool_as_json(cli):
    done = cli("check", "--profile", "memory", "--json", "--tool", "Write", "--input", '{"file_path": "memory/a.md"}')
    assert (done.returncode, json.loads(done.stdout)["verdict"]) == (0, "allow")


def test_a_sub_folder_has_the_project_s_policy(cli, project):
    (project / ".safe-agent").mkdir()
    (project / ".safe-agent/policy.json").write_text('{"paths": {"deny": [{"glob": "docs/**"}]}}')
    assert cli("check", "cat index.md", cwd=project / "docs").stdout.startswith("deny: ")


def test_a_bad_line_is_answered_in_its_place(cli):
    call = '{"tool": "Bash", "input": {"command": "ls"}}'
    done = cli("check", "--batch", "--profile", "standard", input=f"\ufeff{call}\r\n{{torn\n\n[]\n{call}")
    answers = [json.loads(line) for line in done.stdout.splitlines()]
    assert done.returncode == 0
    assert [answer["verdict"] for answer in answers] == ["allow", "deny", "deny", "allow"]
    assert "line 2" in answers[1]["reason"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "give a command"),
        (["--tool", "Read", "--input", "{"], "not JSON"),
        (["--tool", "Read", "--input", "{}"], "file_path"),
        (["--profile", "carefull", "ls"], "careful"),
        (["--policy", "absent.json", "ls"], "absent.json"),
    ],
)
def test_an_error_names_its_cause(cli, arguments, cause):
    done = cli("check", *arguments)
    assert done.returncode == 2
    assert cause in done.stderr
    assert "Traceback" not in done.stderr
