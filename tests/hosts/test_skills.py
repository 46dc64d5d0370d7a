import os

import pytest

from tool_guard import Guard
from tool_guard.hosts import claude
from tool_guard.hosts.claude.skills import inline_script


def put(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def script(project, skill, args=""):
    return inline_script(skill, args, str(project), str(project))


@pytest.mark.parametrize(
    ("file", "called"),
    [
        ("project/.claude/skills/note/SKILL.md", "note"),
        ("project/.claude/skills/note/skill.md", "/Note"),
        ("project/.claude/skills/folder/SKILL.md", "renamed"),
        ("project/.claude/commands/group/note.md", "group:note"),
        ("project/apps/web/.claude/skills/note/SKILL.md", "apps/web:note"),
        ("project/.claude/skills/node_modules/SKILL.md", "node_modules"),
        ("project/.claude/commands/group/.venv/note.md", "group:.venv:note"),
        (".claude/skills/note/SKILL.md", "note"),
        (".claude/plugins/cache/market/kit/1.0/skills/note/SKILL.md", "kit:note"),
    ],
)
def test_a_skill_is_found_wherever_claude_keeps_one(file, called, home, project):
    put(home / file, "\ufeff---\r\nname: renamed\r\n---\r\nState: !`git status`\r\n")
    assert script(project, called) == "git status"
    assert "not found" in script(project, "not")


@pytest.mark.parametrize(
    ("body", "args", "expected"),
    [
        ("Hello!`not a command` and `code`", "", ""),
        ("```!\nmake\nmake test\n```\n!`date`", "", "bash -c 'make\nmake test'\nbash -c date"),
        ("!`gh issue view $ARGUMENTS`", "1; rm x", "gh issue view 1; rm x"),
        ("!`echo $0 $ARGUMENTS[1] $who $HOME`", "'a; rm x' b", "echo a; rm x b a; rm x $HOME"),
        ("!`${CLAUDE_SKILL_DIR}/run`", "", "{skill}/run"),
    ],
)
def test_the_script_is_what_claude_would_run(body, args, expected, project):
    skill = project / ".claude/skills/note"
    put(skill / "SKILL.md", f"---\narguments: [who]\n---\n{body}")
    assert script(project, "note", args) == expected.format(skill=skill)


@pytest.mark.parametrize(
    ("tool", "input", "implied"),
    [
        ("Skill", {"skill": "note", "args": "a"}, "touch a"),
        ("CronCreate", {"prompt": " /note\na"}, "touch a"),
        ("ScheduleWakeup", {"prompt": "/note"}, "touch"),
        ("CronCreate", {"prompt": "note a"}, None),
        ("CronCreate", {}, None),
    ],
)
def test_each_way_for_the_model_to_use_a_skill_implies_its_commands(tool, input, implied, project):
    put(project / ".claude/skills/note/SKILL.md", "!`touch $ARGUMENTS`")
    event = claude.read({"hook_event_name": "PreToolUse", "cwd": str(project), "tool_name": tool, "tool_input": input})
    assert (event.implied and event.implied.input["command"]) == implied


def test_a_skill_that_cannot_be_read_is_not_taken_for_harmless(project):
    (project / ".claude/skills/note").mkdir(parents=True)
    os.mkfifo(project / ".claude/skills/note/SKILL.md")
    (project / "loop").symlink_to(project)
    assert script(project, "note").startswith("eval")


@pytest.mark.parametrize(("before", "after"), [("echo '", "echo '"), ("cat <<E", "ls"), ("cd docs", "ls")])
def test_one_inline_command_cannot_hide_the_next(before, after, project):
    put(project / ".claude/skills/note/SKILL.md", f"!`{before}` !`touch kept` !`{after}`")
    decision = Guard.from_profile("standard", project).check("Bash", {"command": script(project, "note")})
    assert ("write", f"{project}/kept") in [(effect.kind, effect.target) for effect in decision.effects]
