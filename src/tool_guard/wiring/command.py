"""The shell commands that hosts are given to run."""

import compileall
import json
import re
import shlex
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import tool_guard
from tool_guard import CONFIRM, CONFIRMED, loader, shipped
from tool_guard.core.system import WINDOWS
from tool_guard.wiring import launcher

TIMEOUT = 30  # seconds; the hook gives up before this, because some hosts run a call whose hook timed out

# gate: a failure blocks the call. inform: a failure is only reported. record: nobody waits for an answer.
# mask: a failure withholds the output where the host can do that, and is reported where it cannot.
Role = Literal["gate", "inform", "record", "mask"]
UNMASKED = (
    "The call ran, but tool-guard could not check its output for secrets. Tell the user to run: tool-guard doctor"
)


_QUOTES = "['\u2018-\u201b]"  # PowerShell takes curly ones for straight ones
POWERSHELL = [r"C:\Windows\System32\WindowsPowerShell\v1.0\powershell.exe", "-NoProfile", "-NonInteractive", "-Command"]


def hook_argv(host: str) -> list[str]:
    """`-I` keeps a repository's PYTHONPATH and its own `json.py` out of the hook, and `-S` saves start-up time."""
    return [_interpreter(), "-I", "-S", str(launcher.place()), host]


def runs_hook(command: object, host: str) -> bool:
    """Whether a command found in a host's settings is ours, from this installation or any other."""
    return isinstance(command, str) and bool(re.search(rf"\btool[-_]guard['\"]?[- ]hook['\"]? {host}\b", command))


def missing_program(command: str) -> str | None:
    """The interpreter or launcher that a wired command names, if it is no longer there."""
    command = re.sub(f"({_QUOTES})\\1", "'\"\\1\"'", command) if WINDOWS else command
    try:
        interpreter, *flags, script = shlex.split(command.removeprefix("{ "))[:4]
    except ValueError:
        return None
    named = (interpreter, script) if flags == ["-I", "-S"] else ()
    return next((path for path in named if not Path(path).exists()), None)


def compile_package() -> None:
    """Some installers (uv) leave this to the first import, which a host may run where it cannot write."""
    package = Path(tool_guard.__file__).parent
    compileall.compile_dir(package, quiet=2)
    loader.repair(
        [str(path) for path in package.rglob("*.py") if path.parent != package / "cli" and shipped.is_whole(str(path))]
    )


@dataclass(frozen=True)
class HookCommand:
    """The hook's command for one host. A `portable` one is for committing, so it finds the program on PATH."""

    host: str
    portable: bool
    removal: str  # how to take the hook out, also when the program is gone
    refusal: Callable[[str], object] | None = None  # the reply that carries a reason, for a host that hides stderr

    def plain(self, suffix: str = "") -> str:
        if self.portable:
            # A host started from the desktop lacks the folder where pipx and uv put programs.
            return f'PATH="$PATH:$HOME/.local/bin" PYTHONPATH= tool-guard hook {self.host}{suffix}'
        return " ".join(map(_quote, hook_argv(self.host + suffix)))

    def text(self, role: Role) -> str:
        """One group, so that the hook gets the payload from a host that appends it as a here-document."""
        if role in ("gate", "mask"):
            return f"{{ {self.plain(CONFIRM)}; [ $? = {CONFIRMED} ] || {self._block(role)}; }}"
        if role == "inform":
            # Any other failing status makes some hosts discard the user's prompt.
            return f"{{ {self.plain()} || exit 1; }}"
        return f'{{ tool_guard_event=$(cat); (printf %s "$tool_guard_event" | {self.plain()}) >/dev/null 2>&1 & }}'

    def gates(self) -> tuple[str, ...]:
        """The gate's command in each form that a release has written."""
        return self.text("gate"), f"{self.plain()} || {self._block()}"

    def _block(self, role: Role = "gate") -> str:
        """Status 2 with text on standard error is the one refusal that every host honours, in every version."""
        said = _quote(self._failure_text(role))
        if not self.refusal:
            return f"{{ echo {said} >&2; exit 2; }}"
        return f"{{ printf %s {said}; exit 2; }}" if role == "gate" else f"printf %s {said}"

    def _failure_text(self, role: Role) -> str:
        if role == "gate":
            return json.dumps(self.refusal(self._repair())) if self.refusal else self._repair()
        return json.dumps({"decision": "block", "reason": UNMASKED}) if self.refusal else UNMASKED

    def _repair(self) -> str:
        mend = (
            "install tool-guard so that it is on PATH" if self.portable else "reinstall it and run: tool-guard install"
        )
        return (
            "This call is blocked because tool-guard is missing, failed or timed out. Stop and tell the user. "
            f"To find the cause, run: tool-guard doctor. To repair it, {mend}. "
            f"To remove it, run: {self.removal}."
        )


class PowerShellCommand(HookCommand):
    """For Windows, where every host can run an entry in PowerShell, and some have no other way."""

    def plain(self, suffix: str = "") -> str:
        if self.portable:
            return f"tool-guard hook {self.host}{suffix}"
        interpreter, *flags, script, host = hook_argv(self.host + suffix)
        # A quoted program needs `&` before it, which some hosts add and others do not. A bare first letter suits both.
        return " ".join([interpreter[0] + powershell_text(interpreter[1:]), *flags, powershell_text(script), host])

    def text(self, role: Role) -> str:
        """The hook comes first, for a host that pipes the payload in. PowerShell would turn any failure into 1."""
        if role not in ("gate", "mask"):
            return f"{self.plain()}; exit [int]($LASTEXITCODE -ne 0)"
        said = powershell_text(self._failure_text(role))
        failed = f"[Console]::Error.WriteLine({said}); exit 2"
        if self.refusal:
            failed = f"{said}; exit 2" if role == "gate" else said
        return f"{self.plain(CONFIRM)}; if ($LASTEXITCODE -ne {CONFIRMED}) {{ {failed} }}; exit 0"

    def gates(self) -> tuple[str, ...]:
        return (self.text("gate"),)


def powershell_text(text: str) -> str:
    return "'" + re.sub(_QUOTES, r"\g<0>\g<0>", text) + "'"


def _quote(word: str) -> str:
    # Some hosts replace $NAME in their settings before a shell sees the quotes.
    return shlex.quote(word).replace("$", "$''")


def _interpreter() -> str:
    """A virtual environment's `python` outlives a change of minor version, which `python3.11` does not."""
    stable = Path(sys.executable).with_name("python")
    return str(stable) if sys.prefix != sys.base_prefix and stable.exists() else sys.executable
