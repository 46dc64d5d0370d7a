"""Finds out whether the guard is live in a host, by trying the very command that the host would run."""

import json
import os
import site
import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from tool_guard.guard import Guard
from tool_guard.wiring import WiringError
from tool_guard.wiring.command import TIMEOUT, missing_program
from tool_guard.wiring.host import REINSTALL, Problem, Wired, Wiring

_COMMAND = "touch tool-guard-doctor"
_REASON = "the doctor's sample is refused"
_LEAD_TO_POLICIES = ("SAFE_AGENT_POLICY", "XDG_CONFIG_HOME", "CLAUDE_PROJECT_DIR", "COPILOT_PROJECT_DIR")
_POLICY = {"patterns": {"deny": [{"tool": "Bash", "match": _COMMAND, "reason": _REASON}]}}


@dataclass
class Report:
    """`proved` names the files whose command denied the sample. `warnings` leave the host protected."""

    proved: list[Path] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    warnings: list[Problem] = field(default_factory=list)
    is_wired: bool = True


def examine(wiring: Wiring, guard: Guard) -> Report:
    root = Path(guard.root)
    report = Report()
    try:
        entries = list(wiring.wired(root))
        if not entries:
            mend = f"Run `tool-guard install --host {wiring.name}`."
            return Report(problems=[Problem("the hook is not wired", mend)], is_wired=False)
        for wired in entries:
            if problem := _try(wiring, wired):
                report.problems.append(problem)
            else:
                report.proved.append(wired.source)
        report.problems += wiring.problems(root)
        report.warnings += wiring.policy_warnings(guard)
    except WiringError as error:
        report.problems.append(Problem(str(error), error.hint))
    return report


def remaining_steps(wiring: Wiring, guard: Guard) -> list[Problem]:
    """What installing cannot mend."""
    try:
        return [*wiring.problems(Path(guard.root)), *wiring.policy_warnings(guard)]
    except WiringError as error:
        return [Problem(str(error), error.hint)]


def policy_problems(guard: Guard) -> list[Problem]:
    if not guard.layers:
        return [Problem("no policy applies here, so the hook lets every call through", "Run `tool-guard init`.")]
    mend = "Run `tool-guard validate`. Until it is mended, every call needs approval."
    return [Problem(str(layer.error), mend) for layer in guard.layers if layer.error]


def _try(wiring: Wiring, wired: Wired) -> Problem | None:
    if not wired.safe:
        return Problem(
            f"the command in {wired.source} is not the one that tool-guard writes, so it was not run",
            "Read it, then run `tool-guard install --project`.",
        )
    if gone := missing_program(wired.command):
        return Problem(f"{gone} has been moved or deleted, so every call is blocked ({wired.source})", REINSTALL)
    try:
        done = _run_sample(wiring, wired.command)
    except subprocess.TimeoutExpired:
        return Problem(f"the command in {wired.source} gave no answer in {TIMEOUT} s", REINSTALL)
    if done.returncode:
        cause = next(iter(done.stderr.strip().splitlines()), f"status {done.returncode}")
        mend = "Reinstall tool-guard so that it is on PATH, then run `tool-guard install`."
        return Problem(f"the command in {wired.source} fails: {cause}", mend)
    if not _is_denial(done.stdout):
        return Problem(f"the command in {wired.source} did not deny a sample call", REINSTALL)
    return None


def _is_denial(reply: str) -> bool:
    try:
        json.loads(reply)  # hosts ignore a reply that has a stray line with it
    except ValueError:
        return False
    return '"deny"' in reply and _REASON in reply


def _run_sample(wiring: Wiring, command: str) -> subprocess.CompletedProcess[str]:
    """In a home and a project of its own, so that it leaves nothing in the log or the sessions."""
    with tempfile.TemporaryDirectory(prefix="tool-guard-doctor-") as scratch:
        project = Path(scratch, "project").resolve()
        (project / ".safe-agent").mkdir(parents=True)
        (project / ".safe-agent" / "policy.json").write_text(json.dumps(_POLICY))
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(_LEAD_TO_POLICIES)}
        environment = inherited | {
            "HOME": scratch,
            "PATH": f"{os.environ.get('PATH', os.defpath)}:{Path.home()}/.local/bin",
            "PYTHONUSERBASE": site.getuserbase(),
        }
        return subprocess.run(
            ["/bin/sh", "-c", command],
            input=json.dumps(wiring.sample(_COMMAND, str(project))),
            cwd=project,
            env=environment,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=TIMEOUT,
        )
