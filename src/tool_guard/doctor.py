"""Finds out whether the guard is live in a host, by trying the very command that the host would run."""

import json
import os
import shlex
import site
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from tool_guard import CONFIRM
from tool_guard.core.declarations import gathered
from tool_guard.core.system import WINDOWS
from tool_guard.guard import Guard
from tool_guard.policy.layer import Policy
from tool_guard.policy.undo import UndoLimits
from tool_guard.state.policies import POLICY_VARIABLE
from tool_guard.wiring import WiringError, launcher
from tool_guard.wiring.command import POWERSHELL, TIMEOUT, missing_program, powershell_text
from tool_guard.wiring.edits import receipts_fault
from tool_guard.wiring.host import REINSTALL, Problem, Wired, Wiring
from tool_guard.wiring.settings import dig, root_of

_REFUSED = "touch tool-guard-doctor"
_HARMLESS = "true"
_SAMPLE_FILE, _SAMPLE_CONTENT = "sample.txt", b"the only copy\r\n"
_REASON = "the doctor's sample is refused"
_POLICY_VARIABLES = [POLICY_VARIABLE, "XDG_CONFIG_HOME", *gathered("project_variables")]
_POLICY = {"patterns": {"deny": [{"match": _REFUSED, "reason": _REASON}]}}


@dataclass
class Report:
    """`proved` names the files whose commands answered the samples rightly. `warnings` leave the host protected."""

    proved: list[Path] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    warnings: list[Problem] = field(default_factory=list)
    is_wired: bool = True


def examine(wiring: Wiring, guard: Guard) -> Report:
    root = root_of(guard)
    report = Report()
    try:
        entries = list(wiring.wired(root))
        if not entries:
            mend = f"Run `tool-guard install --host {wiring.name}`."
            return Report(problems=[Problem("the hook is not wired", mend)], is_wired=False)
        borrowed = [wired for other in wiring.borrows_from for wired in _readable(other, root)]
        faults: dict[Path, Problem] = {}
        for wired in (*entries, *borrowed):
            if wired.source not in faults and (problem := _try(wiring, wired)):
                faults[wired.source] = problem
        report.problems += faults.values()
        for source, wired in {wired.source: wired for wired in entries if wired.source not in faults}.items():
            report.proved.append(source)
            if CONFIRM not in wired.command:
                fault = f"the command in {source} has an earlier form, which would let calls pass an emptied launcher"
                report.warnings.append(Problem(fault, wired.mend))
        report.problems += wiring.problems(root)
        report.warnings += [*wiring.masking_gaps(root), *wiring.policy_warnings(guard)]
    except WiringError as error:
        report.problems.append(Problem(str(error), error.hint))
    return report


def examine_sandbox(wiring: Wiring, guard: Guard) -> Report:
    """`proved` names the files where what `install --sandbox` wrote still says what the policy does."""
    report = Report()
    if any(layer.error for layer in guard.layers):
        return report
    gaps: list[str] = []
    try:
        for path, is_shared, walls, changes in wiring.sandbox.standing(guard):
            if changes:
                more = f"; and {len(changes) - 3} more" if changes[3:] else ""
                fault = f"the sandbox in {path} has drifted from the policy: {'; '.join(changes[:3])}{more}"
                report.problems.append(Problem(fault, f"Run `tool-guard install --sandbox{' --project' * is_shared}`."))
            mend = f"Remove it, or take the sandbox out with `tool-guard uninstall --host {wiring.name}`."
            overrides = [Problem(fault, mend) for fault in wiring.sandbox.overridden(path)]
            report.problems += overrides
            report.proved += [] if changes or overrides else [path]
            gaps += [*wiring.sandbox.gaps(path, walls), *(f"the sandbox was not given {each}" for each in walls.left)]
    except WiringError as error:
        report.problems.append(Problem(str(error), error.hint))
    report.warnings += [Problem(gap, "The hook still judges what it can see.") for gap in dict.fromkeys(gaps)]
    if (report.proved or report.problems) and any(map(_wants_our_sandbox, (layer.policy for layer in guard.layers))):
        fault = f"tool-guard's own sandbox cannot start inside that of {wiring.title}, so commands that need it fail"
        report.warnings.append(Problem(fault, 'Use one of the two: change `"shell": "sandboxed"` in the policy.'))
    return report


def _wants_our_sandbox(policy: Policy) -> bool:
    return any(each.scope and each.scope.shell == "sandboxed" for each in (policy, *policy.agents.values()))


def undo_fault(wiring: Wiring, guard: Guard) -> Problem | None:
    """Tell the host's entry that a file is about to be deleted, delete it, and have `undo` bring it back."""
    if UndoLimits(guard.layers).room is None:
        return Problem("the policy switches undo off", 'Remove `"undo": false` to have losses saved.')
    wired = next(iter(wiring.wired(root_of(guard))))
    with _sample_project() as project:
        (sample := project / _SAMPLE_FILE).write_bytes(_SAMPLE_CONTENT)
        home = dict.fromkeys(["HOME", "USERPROFILE"], str(project.parent)) | {"PYTHONUSERBASE": site.getuserbase()}
        home |= {name: os.environ[name] for name in ("PATH", "SYSTEMROOT") if name in os.environ}
        undo = [sys.executable, "-P", "-m", "tool_guard", "undo", "--yes"]
        try:
            _run_sample(wiring, wired, f"rm {_SAMPLE_FILE}", project)
            sample.unlink()
            done = subprocess.run(undo, cwd=project, env=home, capture_output=True, text=True, timeout=TIMEOUT)
            cause = (done.stderr.strip() or "it is missing or differs").partition("\n")[0]
        except (OSError, subprocess.TimeoutExpired) as error:
            cause = str(error)
        if sample.exists() and sample.read_bytes() == _SAMPLE_CONTENT:
            return None
    mend = "Do not rely on undo yet. Check the disk's free space, and that the `tool-guard` on PATH is this version."
    return Problem(f"a deleted sample file did not come back: {cause}", mend)


def remaining_steps(wiring: Wiring, guard: Guard) -> list[Problem]:
    """What installing cannot mend."""
    root = root_of(guard)
    try:
        return [*wiring.problems(root), *wiring.masking_gaps(root), *wiring.policy_warnings(guard)]
    except WiringError as error:
        return [Problem(str(error), error.hint)]


def installation_problems() -> list[Problem]:
    """Those that `install` repairs. The package's own files were checked before this was loaded."""
    try:
        faults = [
            "" if launcher.is_whole() else f"{launcher.place()} is missing, cut short or changed",
            receipts_fault(),
        ]
    except WiringError as error:
        return [Problem(str(error), error.hint)]
    return [Problem(fault, REINSTALL) for fault in faults if fault]


def policy_problems(guard: Guard) -> list[Problem]:
    if not guard.layers:
        return [Problem("no policy applies here, so the hook lets every call through", "Run `tool-guard init`.")]
    mend = "Run `tool-guard validate`. Until it is mended, every call needs approval."
    return [Problem(str(layer.error), mend) for layer in guard.layers if layer.error]


def _readable(wiring: Wiring, root: Path) -> list[Wired]:
    """No host runs the entries of a file that cannot be parsed."""
    try:
        return list(wiring.wired(root))
    except WiringError:
        return []


def _try(wiring: Wiring, wired: Wired) -> Problem | None:
    if not wired.safe:
        return Problem(
            f"the command in {wired.source} is not the one that tool-guard writes, so it was not run",
            "Read it, then run `tool-guard install --project`.",
        )
    if gone := missing_program(wired.command):
        return Problem(f"{gone} has been moved or deleted, so every call is blocked ({wired.source})", REINSTALL)
    fault = _wrong_answer(wiring, wired, _REFUSED) or _wrong_answer(wiring, wired, _HARMLESS)
    if not fault:
        return None
    if CONFIRM not in wired.command:
        return Problem(
            f"the command in {wired.source} has an earlier form, and in {wiring.title} it {fault}", wired.mend
        )
    return Problem(f"the command in {wired.source} {fault}", f"Check that `tool-guard` is on PATH. {wired.mend}")


def _wrong_answer(wiring: Wiring, wired: Wired, command: str) -> str:
    """What is amiss with the entry's answer to a sample, read as the host reads it."""
    try:
        with _sample_project() as project:
            done = _run_sample(wiring, wired, command, project)
    except subprocess.TimeoutExpired:
        return f"gave no answer in {TIMEOUT} s"
    except (OSError, ValueError) as error:  # the second for a NUL in the command
        return f"cannot be started: {error}"
    if done.returncode:
        cause = (done.stderr.strip() or done.stdout.strip()).partition("\n")[0]
        return f"fails: {cause or f'status {done.returncode}'}"
    try:
        # Hosts ignore a reply that has a stray line with it.
        verdict = dig(json.loads(done.stdout), *wiring.verdict_at) if done.stdout or wiring.needs_reply else None
    except ValueError:
        verdict = "unreadable"
    if command == _REFUSED:
        fault = f"did not deny a sample call by its rule, and printed: {done.stdout[:400] or 'nothing'}"
        return "" if verdict == "deny" and _REASON in done.stdout else fault
    # The machine's policy holds for the samples too, and may well stop this one.
    is_right = verdict is None or (verdict != "unreadable" and "Tool Guard" in done.stdout)
    return "" if is_right else "did not let a harmless call pass"


@contextmanager
def _sample_project() -> Iterator[Path]:
    """In a home of its own, so that a sample leaves nothing in the log, the sessions or the undo store."""
    with tempfile.TemporaryDirectory(prefix="tool-guard-doctor-") as scratch:
        project = Path(scratch, "project").resolve()
        (project / ".safe-agent").mkdir(parents=True)
        (project / ".safe-agent" / "policy.json").write_text(json.dumps(_POLICY))
        if not WINDOWS:
            Path(scratch, ".local").mkdir()
            Path(scratch, ".local", "bin").symlink_to(Path.home() / ".local" / "bin")
        yield project


def _run_sample(wiring: Wiring, wired: Wired, command: str, project: Path) -> subprocess.CompletedProcess[str]:
    payload = json.dumps(wiring.sample(wired.event, command, str(project)))
    if WINDOWS:
        unset = [f"$env:{name} = $null" for name in _POLICY_VARIABLES]
        steps = [f"$env:USERPROFILE = {powershell_text(str(project.parent))}", *unset, wired.command]
        argv, input = [*POWERSHELL, "; ".join(steps)], payload
    else:
        # Set by the shell itself, so that it has first read the user's start-up files, as it does in the host.
        home = shlex.join(["export", f"HOME={project.parent}", f"PYTHONUSERBASE={site.getuserbase()}"])
        argv, input = wiring.start(f"{home}; unset {' '.join(_POLICY_VARIABLES)}; {wired.command}", payload)
    return subprocess.run(
        argv, input=input, cwd=project, capture_output=True, encoding="utf-8", errors="replace", timeout=TIMEOUT
    )
