"""A policy of 200 rules for each guard, as files under its home. Each stops `helm task7 --force`.

Ours has all three kinds of rule. The peers get command rules, which all of them have. nah keeps its defaults, since it
reads no configuration without an optional dependency.
"""

import json

PROGRAMS = ("git", "helm", "npm", "kubectl")
TASKS = [(program, f"task{number}") for number in range(50) for program in PROGRAMS]

OURS = {
    "extends": "standard",
    "commands": {"deny": [{"run": f"{program} {task} --force"} for program, task in TASKS[:80]]},
    "paths": {"gate": [{"glob": f"services/s{n}/**/*.sql", "access": "write"} for n in range(60)]},
    "patterns": {"deny": [{"tool": "Bash", "match": f"drop[[:space:]]+table[[:space:]]+t{n}\\>"} for n in range(60)]},
}
RULEBOOK = {
    "rulebook_version": 1,
    "name": "many",
    "version": "1",
    "allowed_commands": PROGRAMS,
    "rules": [
        {"name": program + task, "command": program, "subcommand": task, "block_args": ["--force"], "reason": "no"}
        for program, task in TASKS
    ],
}
BELAY = {
    "version": 1,
    "extends": ["coding-agent"],
    "default": "allow",
    "rules": [
        {"id": program + task, "action": "deny", "match": {"args": {"$commands": {"regex": f"^{program} {task} "}}}}
        for program, task in TASKS
    ],
}
FILES = {
    "tool-guard": {".config/tool-guard/policy.json": json.dumps(OURS)},
    "cc-safety-net": {
        ".cc-safety-net/rules/rule.json": json.dumps({"version": 1, "rules": ["many"]}),
        ".cc-safety-net/rules/many/rulebook.json": json.dumps(RULEBOOK),
    },
    "seatbelt-guard": {
        ".config/seatbelt/config.toml": "".join(f'[[deny]]\ncommand = "{a} {b} *--force*"\n' for a, b in TASKS)
    },
    "agentbelay": {"project/belay.yaml": json.dumps(BELAY)},
}
