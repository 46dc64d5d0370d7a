"""What `install`, `uninstall` and `doctor` need to know about a host."""

import shutil
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

from tool_guard.core.declarations import DECLARED, moved
from tool_guard.core.system import WINDOWS, native
from tool_guard.guard import Guard
from tool_guard.wiring.command import HookCommand, PowerShellCommand
from tool_guard.wiring.edits import Edits
from tool_guard.wiring.host_sandbox import HostSandbox
from tool_guard.wiring.settings import Keys, is_home

REINSTALL = "Run `tool-guard install`."


@dataclass(frozen=True)
class Problem:
    """Something that keeps the guard from working, and what the user can do about it."""

    fault: str
    mend: str


@dataclass(frozen=True)
class Wired:
    """A command that the host runs at an `event` before a call. One that a repository chose is not `safe` to run."""

    command: str
    source: Path
    event: str = ""
    safe: bool = True
    mend: str = REINSTALL


@dataclass
class Imported:
    """A host's own permission lists, as `import` reads them.

    `left` names each entry that was not carried over, and `changed` each that now means something else.
    """

    policy: dict[str, Any] = field(default_factory=dict)
    sources: list[Path] = field(default_factory=list)
    carried: int = 0
    left: list[str] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)


class Wiring(ABC):
    """Where a method takes `project`, None stands for the user's own settings."""

    name: ClassVar[str]
    title: ClassVar[str]
    programs: ClassVar[tuple[str, ...]]
    sandbox: ClassVar[HostSandbox] = HostSandbox()
    remark: ClassVar[str] = ""  # said after installing
    verdict_at: ClassVar[Keys] = ("hookSpecificOutput", "permissionDecision")  # where it looks in a reply
    needs_reply: ClassVar[bool] = False  # whether it blocks a call whose hook prints nothing
    shares_entries_of: ClassVar[str] = ""  # the host that its entries name, where that is another
    borrows_from: ClassVar[Sequence["Wiring"]] = ()  # the hosts whose entries it runs too, in a way of its own

    @property
    def entry_name(self) -> str:
        return self.shares_entries_of or self.name

    def user_folder(self) -> Path:
        return user_path(self.name)

    def hook_file(self, project: Path | None) -> Path:
        files: dict[str, str] = DECLARED[self.name]["hook_files"]
        return project / files["project"] if project else user_path(self.name, files["user"])

    @abstractmethod
    def install(self, edits: Edits, project: Path | None) -> None: ...

    @abstractmethod
    def uninstall(self, edits: Edits, project: Path | None) -> None: ...

    @abstractmethod
    def wired(self, root: Path) -> Iterator[Wired]:
        """Every entry of ours that applies in this project. Raises WiringError for a file that cannot be parsed."""

    @abstractmethod
    def problems(self, root: Path) -> Iterator[Problem]:
        """Whatever switches the hook off or weakens it in this project."""

    @abstractmethod
    def sample(self, event: str, command: str, cwd: str) -> dict[str, Any]:
        """What the host sends at this event before it runs a command."""

    def start(self, command: str, payload: str) -> tuple[list[str], str]:
        """The arguments and the standard input with which the host starts an entry."""
        return ["/bin/sh", "-c", command], payload

    def follow_policy(self, edits: Edits, guard: Guard, project: Path | None) -> None:  # noqa: B027
        """Change those of the host's own settings that depend on the policy."""

    def imported(self, root: Path) -> Imported:
        return Imported()

    def policy_warnings(self, guard: Guard) -> Iterator[Problem]:
        """Ways in which this host works badly under the policy, though it is enforced."""
        return iter(())

    def masking_gaps(self, root: Path) -> Iterator[Problem]:
        """What keeps secrets from being masked in output, though calls are judged."""
        return iter(())

    def command(self, project: Path | None) -> HookCommand:
        file = self.hook_file(project)
        flag, shown = (" --project", file.relative_to(project)) if project else ("", file)
        by_hand = f"delete {shown}" if file.stem == "tool-guard" else f"delete the tool-guard entries in {shown}"
        form = PowerShellCommand if WINDOWS else HookCommand
        return form(self.entry_name, project is not None, f"tool-guard uninstall{flag} (or {by_hand})")

    def vetted(self, command: str, project: Path | None, event: str = "") -> Wired:
        safe = project is None or command in self.command(project).gates()
        return Wired(command, self.hook_file(project), event, safe, reinstall(project))

    def is_in_use(self) -> bool:
        return self.user_folder().is_dir()

    def is_found(self) -> bool:
        return self.is_in_use() or any(map(shutil.which, self.programs))


def user_path(host: str, path: str = "") -> Path:
    """One of a host's paths under the home folder, by default its own folder, or where a variable has moved that."""
    path = path or DECLARED[host]["user_folder"]
    place = moved(host, path)
    return Path(native(place)) if place else Path.home() / path


def places(root: Path) -> tuple[Path | None, ...]:
    """In the home folder itself, a project's settings are the user's."""
    return (None,) if is_home(root) else (None, root)


def unmasked(cause: str, mend: str) -> Problem:
    return Problem(f"{cause}, so secrets in a tool's output are not masked", mend)


def switched_off_by(key: str, path: Path) -> Problem:
    return Problem(f"`{key}` in {path} switches the hook off", "Remove that key.")


def reinstall(project: Path | None) -> str:
    return "Run `tool-guard install --project`." if project else REINSTALL
