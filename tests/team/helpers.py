"""Logs written by hand, for what the hook cannot be made to write."""

import itertools
import json
from pathlib import Path

from tool_guard.state import log

_numbers = itertools.count()


def decision(command="ls", outcome=None, project="/home/ada/app", **fields):
    """The lines of one decision and its outcome."""
    common = {
        "v": 1,
        "time": fields.pop("time", "2027-01-02T10:00:00.000Z"),
        "id": f"{next(_numbers):016x}",
        "machine": fields.pop("machine", "laptop"),
        "session": "one",
    }
    where = {"type": "decision", "host": "claude", "project": str(project), "cwd": str(project), "agent": None}
    ruling = {"verdict": "ask", "rule": "tools.gate", "layer": "project", "reason": "Bash needs approval"}
    records = [common | where | {"tool": "Bash", "input": {"command": command}} | ruling | fields]
    records += [common | {"type": "outcome", "outcome": outcome}] if outcome else []
    return "".join(json.dumps(record) + "\n" for record in records)


def own_log():
    path = Path(log.folder(), log.CURRENT)
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def write_json(path, **content):
    path.write_text(json.dumps(content))
    return path


def changes(result):
    """Of `replay --json`: (before, after, subject, calls) in order."""
    return [
        (change["before"]["verdict"], change["after"]["verdict"], example["subject"], example["calls"])
        for change in json.loads(result.stdout)["changes"]
        for example in change["examples"]
    ]
