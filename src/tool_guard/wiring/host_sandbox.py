"""A host's own sandbox, as `install --sandbox`, `uninstall` and `doctor` see it. This base is a host that has none."""

from collections.abc import Iterator
from pathlib import Path

from tool_guard.guard import Guard
from tool_guard.wiring.edits import Edits
from tool_guard.wiring.settings import is_home, root_of
from tool_guard.wiring.walls import Walls, walls_of

_OWN_LAYERS = ("machine", "user")


class HostSandbox:
    """A file is the user's (for every project), private to this clone, or shared with the team by `--project`."""

    topic = ""  # of the receipts that list the private files
    remark = ""  # said after installing

    def __init__(self, absence: str = "it has no sandbox that takes denied paths or hosts") -> None:
        self.absence = absence  # why nothing was written

    def files(self, root: Path) -> tuple[Path | None, Path | None, Path | None]:
        """The user's, the private and the shared one."""
        return None, None, None

    def is_written(self, path: Path) -> bool:
        return False

    def write(self, edits: Edits, path: Path, walls: Walls | None) -> list[str]:
        """Make our part of the file hold the walls, or with None take it out. Returns what that changes."""
        return []

    def overridden(self, path: Path) -> Iterator[str]:
        """The user's own settings that keep what we wrote from counting at all."""
        return iter(())

    def gaps(self, path: Path, walls: Walls) -> Iterator[str]:
        """What keeps the host from holding these walls, though they are written."""
        return iter(())

    def install(self, edits: Edits, guard: Guard, is_shared: bool, is_asked: bool) -> dict[Path, Walls]:
        """Unless asked, only bring up to date what was written before."""
        wanted = self._standing(edits, guard, is_shared) | (self._wanted(guard, is_shared) if is_asked else {})
        for path, walls in wanted.items():
            self.write(edits, path, walls)
            (edits.forget if is_shared else edits.note)(self.topic, str(path))
        return wanted

    def uninstall(self, edits: Edits, root: Path, is_shared: bool) -> None:
        """Without `is_shared`, in every project where this user installed it."""
        user, private, shared = self.files(root)
        private = None if private == shared else private
        for path in dict.fromkeys([shared] if is_shared else [user, private, *map(Path, edits.notes(self.topic))]):
            if path and self.is_written(path):
                self.write(edits, path, None)
            edits.forget(self.topic, str(path))

    def standing(self, guard: Guard) -> Iterator[tuple[Path, bool, Walls, list[str]]]:
        """Each file that we wrote, whether it is shared, what it should hold, and how it differs from that."""
        for is_shared in (False, True):
            for path, walls in self._standing(Edits(), guard, is_shared).items():
                yield path, is_shared, walls, self.write(Edits(), path, walls)

    def _standing(self, edits: Edits, guard: Guard, is_shared: bool) -> dict[Path, Walls]:
        user, private, shared = self.files(root_of(guard))
        noted = [*map(Path, edits.notes(self.topic))]
        ours = [
            path
            for path in ([shared] if is_shared else [user, private])
            if path and (path in noted or self.is_written(path)) and (path != shared or (path in noted) != is_shared)
        ]
        return {path: self._walls(guard, path == user, is_shared) for path in ours}

    def _wanted(self, guard: Guard, is_shared: bool) -> dict[Path, Walls]:
        user, private, shared = self.files(root := root_of(guard))
        has_own = any(layer.name in _OWN_LAYERS for layer in guard.layers)
        paths = [shared] if is_shared else [user if has_own else None, None if is_home(root) else private]
        return {path: self._walls(guard, path == user, is_shared) for path in paths if path}

    def _walls(self, guard: Guard, is_users: bool, is_shared: bool) -> Walls:
        names = _OWN_LAYERS if is_users else ("project",) if is_shared else (*_OWN_LAYERS, "project")
        layers = [layer for layer in guard.layers if layer.name in names]
        return walls_of(layers, None if is_users else root_of(guard), is_shared)
