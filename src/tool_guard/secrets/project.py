"""The project's known values: the secrets in the environment, and in its untracked env files."""

from __future__ import annotations

from tool_guard.core.disk import ancestors
from tool_guard.secrets.files import holds_variables
from tool_guard.secrets.reading import is_tracked

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tool_guard.core.world import World

_LONGEST_ENV_FILE = 64 * 1024


class KnownValues:
    """The files are read for the first text, and git is asked only about one whose value is found."""

    def __init__(self, world: World, top: str) -> None:
        self._world, self._top = world, top
        self._held: dict[str, list[tuple[str, str]]] = {}  # by folder

    def within(self, text: str, file: str = "") -> list[str]:
        """Those in the text that nobody writes by chance: from the top, and from each folder that holds its `file`."""
        folders = [self._top, *[each for each in ancestors(file) if each.startswith(f"{self._top}/")]]
        for folder in folders:
            if folder not in self._held:
                self._held[folder] = self._read(folder)
        found = [(path, value) for folder in folders for path, value in self._held[folder] if value in text]
        if not found:
            return []
        from tool_guard.secrets.contents import is_unmistakable

        world = self._world
        return [value for path, value in found if is_unmistakable(value) and not (path and is_tracked(world, path))]

    def _read(self, folder: str) -> list[tuple[str, str]]:
        """Each value after its file. The environment's file is ""."""
        from tool_guard.secrets.known import in_file, in_variable

        disk, variables = self._world.disk, self._world.environ if folder == self._top else {}
        paths = [f"{folder}/{name}" for name, _ in disk.entries(folder) if holds_variables(name)]
        held = [("", each) for name, value in variables.items() for each in in_variable(name, value)]
        return held + [(path, value) for path in paths for _, value in in_file(disk, path, _LONGEST_ENV_FILE)]
