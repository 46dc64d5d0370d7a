"""From a tool call to its effects."""

import pytest

from tests.programs.examples import effects_of, spelled
from tool_guard import Guard
from tool_guard.analysis.calls import analyse
from tool_guard.core.calls import Call, InputError
from tool_guard.core.disk import Disk
from tool_guard.core.limits import MAX_COMMAND, LimitError
from tool_guard.core.world import World
from tool_guard.tools import Tool


def effects(project, tool, given, **options):
    analysis = analyse(Call(tool, given, str(project)), World(Disk(), str(project.parent), {}), **options)
    return "; ".join(spelled(effect, project) for effect in analysis.effects)


@pytest.mark.parametrize(
    ("tool", "given", "expected"),
    [
        ("view", {"path": "~/.ssh/id_rsa"}, "read ~/.ssh/id_rsa"),
        ("Write", {"file_path": "a", "path": ".env"}, "write a; write .env"),
        ("run_shell_command", {"command": "touch a", "dir_path": "docs"}, "write docs/a"),
        ("Shell", {"command": "touch a", "cwd": "", "working_directory": "docs"}, "write docs/a"),
        ("Shell", {"command": "touch a", "cwd": "src", "working_directory": "docs"}, "write src/a; write docs/a"),
        ("shell", {"command": ["rm", "-r", "a b"]}, "delete:recursive a b"),
        ("Monitor", {"ws": {"url": "wss://example.com/x"}}, "fetch example.com"),
        ("Grep", {"pattern": "x", "path": "src"}, "use:recursive src"),
        ("Grep", {"pattern": "x", "output_mode": "content"}, "read:recursive ."),
        ("Glob", {"pattern": "/etc/**/*.conf"}, "stat:recursive /etc"),
        ("web_fetch", {"prompt": "Read <https://example.com/a>"}, "fetch example.com"),
        ("web_fetch", {"url": "https://a.test", "prompt": "Read https://b.test"}, "fetch a.test; fetch b.test"),
        ("WebFetch", {"url": "https://a.test", "prompt": "Find https://b.test"}, "fetch a.test"),
        ("WebFetch", {"url": "file:///etc/passw%64"}, "read /etc/passwd"),
        ("mcp__fs__write_file", {"path": ".env"}, "write .env; unknown mcp__fs__write_file"),
        ("mcp__db__query", {"sql": "select 1"}, "unknown mcp__db__query"),
        ("sql", {"query": "drop table a"}, "unknown sql"),
        ("Artifact", {"file_path": ".env"}, "read .env; unknown Artifact"),
        ("TodoWrite", {"todos": []}, ""),
    ],
)
def test_tools(project, tool, given, expected):
    assert effects(project, tool, given) == expected


@pytest.mark.parametrize(
    ("tool", "given", "option"),
    [
        ("Grep", {"pattern": "api_token", "output_mode": "content"}, {"-i": "true"}),
        ("grep_search", {"pattern": "a+b"}, {"fixed_strings": True}),
        ("grep_search", {"pattern": "DB_PASSWORD"}, {"no_ignore": True}),
    ],
)
def test_an_option_that_widens_a_search_counts(project, tool, given, option):
    (project / ".env").write_text("API_TOKEN=0+a+b\n")
    (project / ".gitignore").write_text("build/\n")
    (project / "build/.env").write_text("DB_PASSWORD=0000\n")
    guard = Guard.from_profile("standard", project)
    assert [guard.check(tool, each).verdict for each in (given, given | option)] == ["allow", "ask"]


def test_a_scheduled_session_command_is_tampering(project):
    assert "tamper" in effects(project, "CronCreate", {"prompt": " /tool-guard reset"})
    assert "tamper" not in effects(project, "Agent", {"prompt": "Document /tool-guard reset"})


def test_dots_after_a_link_are_judged_both_ways(project):
    (project / "memory/out").symlink_to("../src")
    call = Call("Write", {"file_path": "memory/out/../a"}, str(project))
    assert {effect.on.real for effect in analyse(call, World(Disk(), "/", {})).effects} == {
        f"{project}/a",
        f"{project}/memory/a",
    }


def test_a_caller_describes_its_own_tools(project):
    tools = {"convert": Tool(reads="source", writes="target", command="after")}
    given = {"source": "a", "target": ["b", "c"], "after": "rm d"}
    assert effects(project, "convert", given, tools=tools) == "read a; write b; write c; delete d"


def test_an_added_description_is_used_but_replaces_nothing(project):
    programs = {"wipe": "operands paths...\r\ndelete paths\r\n", "rm": "operands paths..."}
    assert effects(project, "Bash", {"command": "wipe a; rm b"}, programs=programs) == "delete a; delete b"


@pytest.mark.parametrize(
    ("tool", "given"),
    [("Bash", {}), ("Bash", {"command": ["ls"]}), ("Read", {"file_path": 3}), ("Write", {"file_path": "a\0b"})],
)
def test_input_of_the_wrong_shape(project, tool, given):
    with pytest.raises(InputError, match=tool):
        effects(project, tool, given)


def test_limits(project):
    with pytest.raises(LimitError, match="1 MB"):
        effects_of("#" * (MAX_COMMAND + 1), project)
    with pytest.raises(LimitError, match="64"):
        effects_of("env " * 100 + "ls", project)
