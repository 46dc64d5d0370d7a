"""The packages of a JavaScript monorepo, and those that a filter picks. In doubt, a package is picked."""

from __future__ import annotations

from posixpath import join, normpath

from tool_guard.core.disk import is_within
from tool_guard.core.effects import Kind
from tool_guard.core.globs import fits_stars
from tool_guard.core.text import is_known
from tool_guard.core.wildcards import fits_path
from tool_guard.programs.manifests import folders_up, is_there, nearest, read, strings, table, text_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    from tool_guard.core.trace import Trace
    from tool_guard.programs.manifests import Table

MOST_FOLDERS = 20_000
_PNPM_FILE = "pnpm-workspace.yaml"
_MANIFESTS = ("package.json", "package.json5", "package.yaml")
_GLOB_SYNTAX = frozenset("?[]{}()|\\")


class Workspace:
    """`names` maps the folder of the root and of each member to its package's name."""

    __slots__ = ("members", "names", "root", "runs_root")

    def __init__(self, root: str, names: dict[str, str], runs_root: bool) -> None:
        self.root = root
        self.names = names
        self.members = [folder for folder in names if folder != root]
        self.runs_root = runs_root or not self.members

    def picked(self, filters: Sequence[str], cwd: str) -> list[str]:
        """Filters add packages in order, and those that start with `!` take them away."""
        found = set() if filters and filters[0][:1] != "!" else set(self.names if self.runs_root else self.members)
        for text in filters:
            if text[:1] == "!":
                found -= self._named(text[1:])
            else:
                found |= self._matching(text, cwd) or set(self.names)
        return [folder for folder in self.names if folder in found]

    def _named(self, pattern: str) -> set[str]:
        return {folder for folder, name in self.names.items() if fits_stars(pattern, name)}

    def _matching(self, text: str, cwd: str) -> set[str]:
        """By name or by path, since the managers differ. Nothing for a query on dependencies or on changes."""
        if text[:1] == "{" and text[-1:] == "}" and "," not in text:
            text = text[1:-1]
        if "..." in text or not is_known(text) or not _GLOB_SYNTAX.isdisjoint(text):
            return set()
        found = self._named(text) or self._named(f"@*/{text}")
        for base in {cwd, self.root}:
            place = normpath(join(base, text)).replace("/**", "*")
            found |= {folder for folder in self.names if fits_stars(place, folder) or is_within(folder, place)}
        return found


class Packages:
    """Finds packages and workspaces, reading each once."""

    def __init__(self, trace: Trace) -> None:
        self.trace = trace
        self._manifests: dict[str, Table] = {}
        self._workspaces: dict[tuple[str, bool], Workspace] = {}

    def manifest(self, folder: str) -> Table:
        if folder not in self._manifests:
            name = self._manifest_name(folder)
            if name and name != "package.json":
                self.trace.add(Kind.UNKNOWN, f"the scripts in {name}, which is not read")
            self._manifests[folder] = read(f"{folder}/{name}", self.trace) if name == "package.json" else {}
        return self._manifests[folder]

    def _manifest_name(self, folder: str) -> str:
        return next((name for name in _MANIFESTS if is_there(f"{folder}/{name}", self.trace)), "")

    def nearest(self, cwd: str) -> str:
        """The folder of the package in force, or else the working folder."""
        return nearest(_MANIFESTS, cwd, self.trace).rpartition("/")[0] or cwd

    def workspace(self, cwd: str, for_pnpm: bool) -> Workspace:
        declares = self._has_pnpm_file if for_pnpm else self._globs
        root = next(filter(declares, folders_up(cwd, self.trace)), "") or self.nearest(cwd)
        if (root, for_pnpm) not in self._workspaces:
            folders = self._pnpm_members(root) if for_pnpm else self._members(root)
            names = {folder: str(self.manifest(folder).get("name", "")) for folder in [root, *sorted(folders)]}
            runs_root = self._is_set_to_run_root(root) or (for_pnpm and not self._has_pnpm_file(root))
            self._workspaces[root, for_pnpm] = Workspace(root, names, runs_root)
        return self._workspaces[root, for_pnpm]

    def _has_pnpm_file(self, folder: str) -> bool:
        return is_there(f"{folder}/{_PNPM_FILE}", self.trace)

    def _is_set_to_run_root(self, root: str) -> bool:
        paths = (f"{root}/{_PNPM_FILE}", f"{root}/.npmrc", f"{self.trace.world.home}/.npmrc")
        settings = "".join([self.trace.world.text_of(path, "/") or "" for path in paths])
        return "includeworkspaceroot" in settings.lower().replace("-", "")

    def _globs(self, folder: str) -> list[str]:
        """What any manager or task runner takes for this folder's members."""
        manifest = self.manifest(folder)
        globs = strings(manifest.get("workspaces")) + strings(table(manifest, "workspaces").get("packages"))
        if is_there(f"{folder}/lerna.json", self.trace):
            globs += strings(read(f"{folder}/lerna.json", self.trace).get("packages", [] if globs else "packages/*"))
        return globs + self._pnpm_globs(folder) if self._has_pnpm_file(folder) else globs

    def _pnpm_globs(self, folder: str) -> list[str]:
        return _listed_packages(text_of(f"{folder}/{_PNPM_FILE}", self.trace) or "") or ["**"]

    def _members(self, root: str) -> set[str]:
        """Yarn 1 ignores a `!` glob, and Yarn 2 counts the members of members."""
        found, pending = {root}, [root]
        while pending:
            folder = pending.pop()
            new = self._expand(folder, [glob for glob in self._globs(folder) if glob[:1] != "!"]) - found
            found |= new
            pending += [member for member in new if "workspaces" in self.manifest(member)]
        return found

    def _pnpm_members(self, root: str) -> set[str]:
        globs = self._pnpm_globs(root)
        excluded = [glob[1:] for glob in globs if glob[:1] == "!" and _GLOB_SYNTAX.isdisjoint(glob)]
        found = self._expand(root, [glob for glob in globs if glob[:1] != "!"])
        below = {folder: folder.removeprefix(root).split("/")[1:] for folder in found}
        return {folder for folder in found if not any(fits_path(_steps(glob), below[folder]) for glob in excluded)}

    def _expand(self, root: str, globs: Iterable[str]) -> set[str]:
        """The folders that fit a glob and hold a package."""
        if not is_known(root) or self.trace.remote:
            return set()
        pending, seen = [(root, _steps(glob)) for glob in globs], set()
        while pending:
            folder, steps = place = pending.pop()
            if place in seen:
                continue
            seen.add(place)
            if len(seen) > MOST_FOLDERS:
                self.trace.add(Kind.UNREAD, f"scripts in a workspace of more than {MOST_FOLDERS:,} folders")
                return set()
            if steps[:1] == ("**",):
                pending.append((folder, steps[1:]))
                pending += [(f"{folder}/{name}", steps) for name, is_folder in self._listed(folder, "*") if is_folder]
            elif steps and "*" in steps[0]:
                pending += [(f"{folder}/{name}", steps[1:]) for name, _ in self._listed(folder, steps[0])]
            elif steps:
                pending.append((normpath(f"{folder}/{steps[0]}"), steps[1:]))
        return {folder for folder, steps in seen if not steps and self._manifest_name(folder)}

    def _listed(self, folder: str, pattern: str) -> list[tuple[str, bool]]:
        return [
            (name, is_folder)
            for name, is_folder in self.trace.world.disk.entries(folder)
            if name != "node_modules" and (name[0] != "." or pattern[0] == ".") and fits_stars(pattern, name)
        ]


def _steps(glob: str) -> tuple[str, ...]:
    """A glob's names. From the first that needs more than `*`, it stands for everything below."""
    names = normpath(glob).split("/")
    for at, name in enumerate(names):
        if not _GLOB_SYNTAX.isdisjoint(name) or not is_known(name):
            return (*names[:at], "**")
    return tuple(names)


def _listed_packages(yaml: str) -> list[str]:
    """The plain list under `packages:`. Nothing where it is written in any other way.

    Not through `yamltext`, whose import would double the cost of each call in a pnpm workspace.
    """
    _, key, rest = f"\n{yaml.removeprefix(chr(0xFEFF))}".partition("\npackages:")
    globs = []
    for line in rest.splitlines() if key else ():
        item = f" {line}".partition(" #")[0].strip()
        if item[:2] == "- " and item[2:].lstrip()[0] not in "!&*|>[{":
            globs.append(item[2:].strip().strip("'\""))
        elif item[:1] == "[" and item[-1] == "]" and "{" not in item:
            globs += [glob.strip(" '\"") for glob in item[1:-1].split(",")]
        elif item:
            return globs if line[0].isalpha() else []
    return globs
