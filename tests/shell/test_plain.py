"""The quick reader for plain pipelines records just what the full parser and flow do."""

import random

from tests.cases.labelled import cases
from tool_guard.analysis.runner import Runner
from tool_guard.files import Files
from tool_guard.model import LimitError
from tool_guard.shell.plain import run_plain
from tool_guard.trace import Command

WORDS = ["rm", "cat", "sh", "xargs", "echo", "time", "!", "if", "-r", "-c", "a", ".env", "a=b", "=a", "%1", "a^b"]
SIGNS = [" "] * 12 + [
    "|",
    " | ",
    " && ",
    "&&",
    "\n",
    "\n",
    "'",
    "'",
    '"',
    '"',
    "''",
    "'a | b'",
    '"it\'s"',
    *"\t\n\\$`*~#;&<>{[(é\0",
]
LINES = [
    "",
    "\nsh a",
    "\n# a",
    "\n# a\\",
    "\ncat a | sh",
    "\n",
    "\nrm a",
    "\n$(rm a)",
    "\nE",
    "\nE",
    "\nE",
    "\n E",
    "\nE ",
    "\na\\",
    "\nE\r",
]
TARGETS = ["", " > a", " > a", " >> .env", " > /dev/tcp/h/1", " > a|sh", " > a;sh", " > $a", " > ~/a", " > a\tb", " > "]
SAVING = [["cat", "cat", "sh"], TARGETS, [" <<'E'", " << 'E'", " <<E", " <<-'E'", " <<'E';sh"], TARGETS, *[LINES] * 4]


def recorded(runner):
    return [(part.source, list(part.argv)) for part in runner.commands], [e.to_json() for e in runner.effects]


def test_agrees_with_the_full_path(project):
    chance = random.Random(0)
    scripts = [case["input"]["command"] for case in cases(project) if case["tool"] == "Bash"]
    scripts += ["".join(chance.choices(WORDS + SIGNS, k=chance.randint(1, 9))) for _ in range(40_000)]
    scripts += ["".join(map(chance.choice, SAVING)) for _ in range(60_000)]
    scripts += ["cat > a <<'E'\nrm a\nE\nsh a", "cat > a <<'E'\nE\nsh a", "cat > a <<'E'\n\nE\nsh a"]
    taken = []
    for script in scripts:
        quick, full = Runner(Files("/")), Runner(Files("/"))
        try:
            if run_plain(script, str(project), quick):
                taken.append(script)
                full.shell(script, Command(("bash",), str(project), {}))
        except LimitError:  # a script that calls itself
            continue
        assert recorded(quick) == recorded(full), script
    assert any(script.endswith("\nrm a\nE\nsh a") for script in taken)
    assert len(taken) > 2000
    assert sum("\n" in script for script in taken) > 100
