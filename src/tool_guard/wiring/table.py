"""The wiring of hosts that keep a JSON table of hooks by event."""

import shlex
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from tool_guard.core.declarations import DECLARED
from tool_guard.wiring.command import TIMEOUT, HookCommand, Role, runs_hook
from tool_guard.wiring.edits import Edits
from tool_guard.wiring.host import Problem, Wired, Wiring, places, reinstall, unmasked
from tool_guard.wiring.settings import Settings, listed

_BARE_HEADER = "held_only_header"
_ROLES: dict[str, Role] = {"call": "gate", "result": "record"}


@dataclass(frozen=True)
class Found:
    """An entry of ours. `group` is the object that holds its matcher, at `position` in the event's list."""

    entry: dict[str, Any]
    group: dict[str, Any]
    position: int
    command: str


class TableWiring(Wiring):
    """`{"hooks": {EVENT: [entry]}}`, or where entries are `grouped`, `{"hooks": {EVENT: [{"hooks": [entry]}]}}`."""

    unwired: ClassVar[Sequence[str]] = ()  # declared events that need no entry
    masking: ClassVar[Sequence[str]] = ()  # the events at which it lets a hook replace a tool's output
    awaited: ClassVar[Sequence[str]] = ()  # other results, of which the user may have to be told
    grouped: ClassVar[bool] = True
    comments: ClassVar[bool] = False
    command_key: ClassVar[str] = "command"
    header: ClassVar[Sequence[tuple[str, Any]]] = ()  # keys without which the host ignores the file

    @property
    def events(self) -> list[tuple[str, Role]]:
        declared = DECLARED[self.entry_name]["events"]
        kinds = {event: meaning.partition(" ")[0] for event, meaning in declared.items() if event not in self.unwired}
        roles = {event: _ROLES.get(kind, "inform") for event, kind in kinds.items() if kind != "other"}
        roles.update(dict.fromkeys(self.awaited, "inform"))
        roles.update(dict.fromkeys(self.masking, "mask"))
        return list(roles.items())

    def entry(self, event: str, role: Role, command: HookCommand) -> dict[str, Any]:
        """Claude Code's form, which other hosts have taken up."""
        if role == "record":
            return {"type": "command", "command": command.text("inform"), "timeout": TIMEOUT, "async": True}
        entry = {"type": "command", "command": command.text(role), "timeout": TIMEOUT}
        return entry | ({"onFailure": "block"} if role == "gate" else {})

    def sample(self, event: str, command: str, cwd: str) -> dict[str, Any]:
        call = {"tool_name": "Bash", "tool_input": {"command": command}}
        return {"hook_event_name": event, "session_id": "doctor", "cwd": cwd, **call}

    def table(self, command: HookCommand) -> dict[str, list[dict[str, Any]]]:
        """All of our entries, as the value of `hooks`."""
        entries = {event: self.entry(event, role, command) for event, role in self.events}
        return {event: [{"hooks": [entry]} if self.grouped else entry] for event, entry in entries.items()}

    def read(self, project: Path | None) -> Settings:
        return Settings(self.hook_file(project), self.comments)

    def found(self, settings: Settings, event: str) -> Iterator[Found]:
        for position, group in enumerate(listed(settings.get("hooks", event))):
            entries = listed(group.get("hooks")) if self.grouped and isinstance(group, dict) else [group]
            for entry in entries:
                if isinstance(entry, dict) and runs_hook(command := self._command_in(entry), self.entry_name):
                    yield Found(entry, group, position, command)

    def _command_in(self, entry: dict[str, Any]) -> str:
        """With `args`, a host starts the program itself, and no shell reads the words."""
        command, args = str(entry.get(self.command_key)), entry.get("args")
        return shlex.join([command, *map(str, args)]) if isinstance(args, list) else command

    def install(self, edits: Edits, project: Path | None) -> None:
        settings = edits.settings(self.hook_file(project), self.comments)
        table = self.table(self.command(project))
        missing = {key: value for key, value in self.header if key not in settings.value}
        if self.header and settings.value == dict(self.header):
            edits.note(_BARE_HEADER, str(settings.path))
        lists = {event: edits.add_to(settings, ("hooks", event)) for event in table}
        settings.value = missing | settings.value
        for event, (item,) in table.items():
            # In the same place as before, because Codex ties its trust in the other entries to their positions.
            position = self._take_out(settings, event)
            lists[event].insert(len(lists[event]) if position is None else position, item)
        self._clear(edits, settings, spare=table)

    def uninstall(self, edits: Edits, project: Path | None) -> None:
        self._clear(edits, edits.settings(self.hook_file(project), self.comments), spare=())

    def _clear(self, edits: Edits, settings: Settings, spare: Collection[str]) -> None:
        hooks = settings.get("hooks")
        for event in list(hooks) if isinstance(hooks, dict) else ():
            if event not in spare and self._take_out(settings, event) is not None:
                edits.prune(settings, ("hooks", event))
                is_bare = self.header and settings.value == dict(self.header)
                if is_bare and not edits.forget(_BARE_HEADER, str(settings.path)):
                    settings.value.clear()
                    edits.prune(settings, ())

    def _take_out(self, settings: Settings, event: str) -> int | None:
        """Remove our entries, and say where the first one was."""
        position = None
        for found in reversed(list(self.found(settings, event))):
            position = found.position
            if found.group is not found.entry:
                found.group["hooks"].remove(found.entry)
            if found.group is found.entry or not found.group["hooks"]:
                del settings.get("hooks", event)[position]
            else:
                position += 1
        return position

    def wired(self, root: Path) -> Iterator[Wired]:
        for project in places(root):
            for event, command in self.gate_commands(self.read(project)):
                yield self.vetted(command, project, event)

    def gate_commands(self, settings: Settings) -> list[tuple[str, str]]:
        """Each with its event."""
        gates = [event for event, role in self.events if role == "gate"]
        return [(event, found.command) for event in gates for found in self.found(settings, event)]

    def problems(self, root: Path) -> Iterator[Problem]:
        for project in places(root):
            settings = self.read(project)
            if any(any(self.found(settings, event)) for event, _ in self.events):
                for fault in self._weaknesses(settings, self.command(project)):
                    yield Problem(f"{settings.path}: {fault}", reinstall(project))

    def masking_gaps(self, root: Path) -> Iterator[Problem]:
        for project in places(root):
            settings = self.read(project)
            for event in self.masking:
                for found in self.found(settings, event):
                    if found.entry.get("async") or "/dev/null 2>&1 &" in found.command:
                        yield unmasked(
                            f"the {event} entry in {settings.path} runs in the background", reinstall(project)
                        )

    def _weaknesses(self, settings: Settings, command: HookCommand) -> Iterator[str]:
        yield from (f"`{key}` is missing" for key, _ in self.header if key not in settings.value)
        for event, role in self.events:
            ours = list(self.found(settings, event))
            if not ours:
                yield f"the {event} entry is missing"
            elif role == "gate":
                found, wanted = ours[0], self.entry(event, role, command)
                if found.group.get("matcher") not in (None, "", "*", ".*"):
                    yield f"a matcher keeps some tools from the {event} entry"
                # The command may name another installation; `doctor` tries it instead of comparing it.
                for key in sorted({*wanted, *found.entry} - {self.command_key, "bash", "powershell", "matcher"}):
                    if found.entry.get(key) != wanted.get(key):
                        yield f"`{key}` was changed in the {event} entry, which may let calls through"
                if "exit 2" not in found.command:
                    yield f"the {event} entry does not block calls when the guard is missing"
