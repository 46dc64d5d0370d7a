"""The quick reader for plain pipelines records just what the full parser and flow do."""

import random

from tests.cases.labelled import cases
from tool_guard.analysis.runner import Runner
from tool_guard.files import Files
from tool_guard.shell.plain import run_plain
from tool_guard.trace import Command

WORDS = ["rm", "cat", "sh", "xargs", "echo", "time", "!", "if", "-r", "-c", "a", ".env", "a=b", "=a", "%1", "a^b"]
SIGNS = [" "] * 12 + ["|", " | ", "'", "'", '"', '"', "''", "'a | b'", '"it\'s"', *"\t\n\\$`*~#;&<>{[(é\0"]


def recorded(runner):
    return [(part.source, list(part.argv)) for part in runner.commands], [e.to_json() for e in runner.effects]


def test_agrees_with_the_full_path(project):
    chance = random.Random(0)
    scripts = [case["input"]["command"] for case in cases(project) if case["tool"] == "Bash"]
    scripts += ["".join(chance.choices(WORDS + SIGNS, k=chance.randint(1, 9))) for _ in range(40_000)]
    taken = 0
    for script in scripts:
        quick, full = Runner(Files("/")), Runner(Files("/"))
        if run_plain(script, str(project), quick):
            taken += 1
            full.shell(script, Command(("bash",), str(project), {}))
        assert recorded(quick) == recorded(full), script
    assert taken > 2000
