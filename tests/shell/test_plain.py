"""The quick reader for plain pipelines records just what the full parser and flow do."""

import random

from tests.cases.labelled import cases
from tool_guard.analysis.runner import Runner
from tool_guard.files import Files
from tool_guard.shell.plain import run_plain
from tool_guard.trace import Command

WORDS = ["rm", "cat", "sh", "xargs", "echo", "time", "!", "if", "-r", "-c", "a", ".env", "a=b", "=a", "%1", "a^b"]
SIGNS = [" "] * 12 + ["|", " | ", "'", "'", '"', '"', "''", "'a | b'", '"it\'s"', *"\t\n\\$`*~#;&<>{[(é\0"]
LINES = ["", "\n", "\nrm a", "\n$(rm a)", "\nE", "\nE", "\nE", "\n E", "\nE ", "\na\\", "\nE\r"]
TARGETS = ["", " > a", " > a", " >> .env", " > /dev/tcp/h/1", " > a|sh", " > a;sh", " > $a", " > ~/a", " > a\tb", " > "]
SAVING = [["cat", "cat", "sh"], TARGETS, [" <<'E'", " << 'E'", " <<E", " <<-'E'", " <<'E';sh"], TARGETS, *[LINES] * 3]


def recorded(runner):
    return [(part.source, list(part.argv)) for part in runner.commands], [e.to_json() for e in runner.effects]


def test_agrees_with_the_full_path(project):
    chance = random.Random(0)
    scripts = [case["input"]["command"] for case in cases(project) if case["tool"] == "Bash"]
    scripts += ["".join(chance.choices(WORDS + SIGNS, k=chance.randint(1, 9))) for _ in range(40_000)]
    scripts += ["".join(map(chance.choice, SAVING)) for _ in range(60_000)]
    taken = []
    for script in scripts:
        quick, full = Runner(Files("/")), Runner(Files("/"))
        if run_plain(script, str(project), quick):
            taken.append(script)
            full.shell(script, Command(("bash",), str(project), {}))
        assert recorded(quick) == recorded(full), script
    assert len(taken) > 2000
    assert sum("\n" in script for script in taken) > 100
