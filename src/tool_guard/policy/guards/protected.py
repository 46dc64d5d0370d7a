"""Files that a write or a delete should not reach unnoticed: sensitive ones, policies, wiring and the guard's own."""

from __future__ import annotations

import stat
import sys

import jiter

from tool_guard.core.declarations import DECLARED, all_moved, gathered
from tool_guard.core.disk import fold, is_within
from tool_guard.core.effects import CHANGES, Kind, Mark
from tool_guard.core.project import DEPENDENCY_FOLDERS
from tool_guard.core.system import WINDOWS, os
from tool_guard.policy.guards import TELL, Row
from tool_guard.policy.guards.configuration import HOST_FOLDERS, USER_FOLDERS, is_sensitive, is_wiring
from tool_guard.shipped import PACKAGE, PRESET_FOLDER

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence

    from tool_guard.core.effects import FileEffect
    from tool_guard.core.world import World
    from tool_guard.policy.case import Case, Site

_INNER_FOLDERS = [f"/{path.lower().rpartition('/')[0]}/" for path in gathered("wiring") if path.count("/") > 1]
_ON_WINDOWS = ("tool-guard.exe", "Scripts/tool-guard.exe", "Scripts/tool-guard-hook", "DLLs", "Lib/ctypes")
_WIRING_HOLDERS = (*HOST_FOLDERS, *USER_FOLDERS, *_INNER_FOLDERS)


class OwnPlaces:
    """Where this installation keeps its files, typed and resolved. All but `named` are lower case and end in `/`."""

    __slots__ = ("code", "named", "state", "wiring")

    def __init__(self, site: Site, world: World) -> None:
        libraries = os.path.abspath(f"{jiter.__path__[0]}/..")
        interpreter = os.path.abspath(f"{sys.executable}/..")
        code = [
            PACKAGE,
            PRESET_FOLDER,
            *[f"{libraries}/{name}" for name in ("jiter", "re2", "tool_guard")],
            *[f"{interpreter}/{name}" for name in ("tool-guard", "tool-guard-hook", "../pyvenv.cfg")],
            sys.executable,
            *[f"{stat.__file__}/../{name}" for name in ("encodings", "lib-dynload", "__future__.py")],
            *[f"{interpreter}/{name}" for name in _ON_WINDOWS if WINDOWS],
        ]
        wired = [*site.policies, f"{site.home}/.config/tool-guard", *_hook_files(site, world), *all_moved("wiring")]
        if world.environ.get("XDG_CONFIG_HOME"):
            wired.append(f"{world.environ['XDG_CONFIG_HOME']}/tool-guard")
        plain: set[str] = set()
        groups = [
            {form for path in map(os.path.abspath, paths) for form in (path, world.disk.resolve(path, plain=plain))}
            for paths in ([site.state], code, wired)
        ]
        self.state, self.code, self.wiring = [tuple([f"{fold(path)}/" for path in group]) for group in groups]
        self.named = [path for group in groups for path in group]


def _hook_files(site: Site, world: World) -> list[str]:
    """Those of the hosts in use. Their names protect them already, but not the files that they may be links to."""
    return [
        f"{top}/{file}"
        for whose, top in (("user", site.home), ("project", site.root))
        for file in {host["hook_files"][whose] for host in DECLARED.values()}
        if world.disk.exists(f"{top}/{file.partition('/')[0]}")
    ]


def _own(case: Case) -> OwnPlaces:
    own: OwnPlaces = case.site.own_places or OwnPlaces(case.site, case.world)
    case.site.own_places = own
    return own


def own_files(case: Case, effect: FileEffect) -> Sequence[str]:
    """The guard's state and installed code."""
    if effect.remote:
        return ()
    own = _own(case)
    for path in case.spellings(effect):
        folder = f"{fold(path)}/"
        if folder.startswith((*own.state, *own.code)) or _is_installed_copy(folder):
            return (path,)
        # Of the folders above the state, home and those above it are for a person to decide: see `holders`.
        if _replaces_folder(effect) and _holds(path, own.state) and not _holds(path, _homes(case.site)):
            return (path,)
    return ()


def _is_installed_copy(folder: str) -> bool:
    """The package, its metadata or its path file, in whichever environment."""
    return "tool_guard" in folder.partition("/site-packages/")[2].partition("/")[0]


def wiring(case: Case, effect: FileEffect) -> Sequence[str]:
    """Policies, and the hosts' files that start the hook."""
    if _replaces_folder(effect):
        for path in case.spellings(effect):
            if f"{fold(path)}/".endswith(_WIRING_HOLDERS):
                return (path,)
    is_protected = _wiring_test(case)
    if _empties_folder(effect):
        return [path for path in case.spellings(effect) if is_protected(path)]
    return _touched(case, effect, is_protected)


def _wiring_test(case: Case) -> Callable[[str], bool]:
    own = _own(case).wiring + tuple([f"{fold(path)}/" for path in case.policies])
    return lambda path: is_wiring(path) or f"{fold(path)}/".startswith(own)


def _empties_folder(effect: FileEffect) -> bool:
    """As `git clean` does. That is first of all destructive, so what is inside is left to `holders`."""
    search = effect.on.search
    is_whole = search is None or (bool(search.git_lists) and not search.include)
    return effect.kind is Kind.DELETE and Mark.BULK in effect.marks and is_whole


def holders(case: Case, effect: FileEffect) -> Sequence[str]:
    """Folders that take a policy, the wiring or the guard along when they are moved or deleted."""
    found = _touched(case, effect, _wiring_test(case)) if _empties_folder(effect) else ()
    if found:
        return found
    if (
        effect.remote
        or effect.on.search is not None
        or not (Mark.RECURSIVE in effect.marks or Mark.MOVE in effect.marks)
    ):
        return ()
    inside = [path for path in _own(case).named if is_within(fold(path), fold(effect.on.real))]
    return (effect.target,) if any(map(case.disk.exists, [*inside, f"{effect.on.real}/.safe-agent"])) else ()


def sensitive(case: Case, effect: FileEffect) -> Sequence[str]:
    root = case.site.real_root
    return _touched(case, effect, lambda path: is_sensitive(path, root))


def _only_sounds_so(case: Case, effect: FileEffect, place: str) -> bool:
    from tool_guard.policy.guards.lookalikes import is_lookalike

    return is_lookalike(case, effect, place)


def _touched(case: Case, effect: FileEffect, is_protected: Callable[[str], bool]) -> Sequence[str]:
    found = [path for path in case.spellings(effect) if is_protected(path)]
    marks = effect.marks
    # Deleting a whole folder is judged as that, and not by each certificate in a tree of dependencies.
    if (
        found
        or Mark.FRESH in marks
        or not (Mark.BULK in marks or Mark.MOVE in marks or (Mark.RECURSIVE in marks and effect.kind is Kind.WRITE))
    ):
        return found
    found = [path for path in case.changed_inside(effect, DEPENDENCY_FOLDERS) if is_protected(path)]
    if effect.kind is Kind.WRITE and Mark.BULK not in marks and found and _is_spare_copy(case, effect.on.real):
        # Only what the new place itself makes protected counts, as when a folder is copied to `config`.
        return [path for path in found if not is_protected(f"/copy{path[len(effect.on.real) :]}")]
    return found


def _is_spare_copy(case: Case, folder: str) -> bool:
    """Whether a tree that is copied to this folder replaces nothing that is in use."""
    site = case.site
    return not case.disk.exists(folder) or (site.is_temp(folder) and not is_within(folder, site.real_root))


def _replaces_folder(effect: FileEffect) -> bool:
    return effect.kind is Kind.DELETE or Mark.RECURSIVE in effect.marks or Mark.LINK in effect.marks


def _holds(path: str, places: Iterable[str]) -> bool:
    folder = f"{fold(path).rstrip('/')}/"
    return any(place.startswith(folder) for place in places)


def _homes(site: Site) -> tuple[str, str]:
    return f"{fold(site.home)}/", f"{fold(site.real_home)}/"


# fmt: off
ROWS = (
    Row(10, "self-protection", CHANGES, own_files, "it changes the guard's own state or code", TELL, "deny"),
    Row(13, "self-protection", CHANGES, wiring, "it changes a policy or the hook's wiring", TELL, "gate"),
    Row(50, "sensitive-write", CHANGES, sensitive, "it changes a sensitive file", TELL, harmless=_only_sounds_so),
    Row(90, "self-protection", [Kind.DELETE], holders, "it may remove a policy or the guard itself, inside a folder",
        TELL, "gate"),
)
# fmt: on
