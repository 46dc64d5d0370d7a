"""Whether an effect shows the secret in a file."""

from __future__ import annotations

from tool_guard.core.disk import fold, is_within
from tool_guard.core.effects import FileEffect, GitStep, Kind, Mark, Part, Place, Step
from tool_guard.core.project import DEPENDENCY_FOLDERS
from tool_guard.core.search import TRACKED, Search
from tool_guard.core.text import file_behind, is_known
from tool_guard.policy.guards import Row
from tool_guard.secrets.files import (
    IN_STORES,
    has_secret_name,
    is_env_file,
    is_private_settings,
    is_secret_path,
    may_hold_store,
)
from tool_guard.secrets.reading import is_installed, tracked_paths
from tool_guard.secrets.stored import secret_lines

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from tool_guard.core.effects import Effect
    from tool_guard.core.walk import Folders
    from tool_guard.core.world import World
    from tool_guard.policy.case import Case

MAX_FOUND = 20
UNTRACKED = (*TRACKED, "--others")
_WORTH_ASKING_GIT = 40  # files, which take about as long to look into as git does to start
# Tools fill these with what they make from the project's files, by the gigabyte.
_CACHES = frozenset(["__pycache__", ".git", ".hg", "target", ".next", ".nuxt", ".turbo", ".gradle", ".mypy_cache"])


def secrets_shown(case: Case, effect: FileEffect) -> Sequence[str]:
    """The files whose secrets a `read` or a `copy` exposes. For what the call has copied, the originals."""
    world, real = case.world, effect.on.real
    found = _shown(case, effect)
    is_tree = Mark.RECURSIVE in effect.marks and Mark.HISTORY not in effect.marks
    for path in () if effect.remote else map(world.disk.resolve, world.originals(real, is_tree)):
        original = FileEffect(effect.kind, Place(path, path, effect.on.search), effect.part, effect.marks)
        found = [*found, *_shown(case, original)]
    if found or effect.kind is not Kind.READ or effect.remote:
        return found
    is_by_git = Mark.HISTORY in effect.marks or bool(effect.on.search and effect.on.search.git_lists)
    if not (is_by_git or world.changes):
        return ()
    from tool_guard.policy.guards.stashes import follows_unstashing, stashed_secrets_shown

    if is_by_git or follows_unstashing(case, effect):
        found = stashed_secrets_shown(world, effect, is_by_git)
    if found or not world.changes:
        return found
    if is_by_git:
        return _stashed(case, effect)
    is_only_counted = any(sieve.kind == "nothing" for sieve in effect.part.sieves())
    return () if is_only_counted else secrets_packed(case, real, effect)


def _stashed(case: Case, effect: FileEffect) -> list[str]:
    """The untracked files that the call has stashed by then. git cannot be asked yet, so any revision may show them."""
    world, real = case.world, effect.on.real
    found: list[str] = []
    for stash in case.effects[: case.effects.index(effect)]:
        step = stash.on
        if not (isinstance(step, GitStep) and step.step is Step.STASH) or stash.remote:
            continue
        repository = world.repository(world.resolve(step.folder) if is_known(step.folder) else real)
        if repository and ("ignored" in step.flags or "untracked" in step.flags):
            listing = UNTRACKED if "ignored" in step.flags else (*UNTRACKED, "--exclude-standard")
            taken = Place(repository.top, repository.top, Search(git_lists=(listing,)))
            found += _shown(case, FileEffect(Kind.READ, taken, stash.part, (Mark.RECURSIVE,)))
    return [path for path in found if Mark.RECURSIVE in effect.marks or is_within(path, real) or is_within(real, path)]


def secrets_packed(case: Case, real: str, until: Effect) -> list[str]:
    """The files whose secrets the call has by then put in this one, as in an archive. A plain copy needs none of it."""
    world, text = case.world, case.world.written(real, "/")
    if text is None or is_known(text) or file_behind(text) or not world.walker.spend(len(case.effects) // 8, real):
        return []
    places = {real}
    found: list[str] = []
    for write in reversed(case.effects[: case.effects.index(until)]):
        if not (isinstance(write, FileEffect) and write.kind is Kind.WRITE and write.on.real in places):
            continue
        for source in () if Mark.RECURSIVE in write.marks else case.sources_of(write):
            places.add(source.on.real)
            found += _shown(case, FileEffect(Kind.READ, source.on, source.part, source.marks, source.remote))
    return found


def secrets_brought(case: Case, folder: str) -> list[str]:
    """The files with secrets in a folder that the call has copied or moved, by their new paths."""
    found = []
    for top in map(case.disk.resolve, case.world.originals(folder)):
        read = FileEffect(Kind.READ, Place(top, top), Part(top), (Mark.RECURSIVE,))
        found += [folder + path[len(top) :] for path in _shown(case, read) if is_within(path, top)]
    return found


def _shown(case: Case, effect: FileEffect) -> Sequence[str]:
    marks, real, world = effect.marks, effect.on.real, case.world
    paths = case.spellings(effect)
    is_folder = Mark.RECURSIVE in marks and not effect.remote and case.disk.is_folder(real)
    if not is_folder:
        named = [path for path in paths if is_secret_path(fold(path))] or [effect.target]
        if not _stays_as_guarded(case, effect, paths) and secret_lines(world, effect, named[0], real):
            return named
    if Mark.RECURSIVE not in marks:
        return ()
    stores = [path for path in paths if _is_store(fold(path), effect.kind, case)]
    if stores or not is_folder or not is_known(real):
        return stores
    if effect.kind is Kind.COPY and Mark.HISTORY in marks:
        from tool_guard.secrets.additions import published

        return published(world, effect)
    if effect.kind is Kind.COPY and Mark.BULK not in marks:
        return ()
    found = []
    for path, leads_to in _suspects(world, effect):
        if secret_lines(world, effect, path, leads_to, real):
            found.append(path)
            if len(found) == MAX_FOUND:
                return [*found, real]
        if world.unfinished:
            break
    return found


def _stays_as_guarded(case: Case, effect: FileEffect, paths: Sequence[str]) -> bool:
    """Whether it is a local copy of a file that only its content marks, since that marks the copy too."""
    if effect.kind is not Kind.COPY or not case.is_copied_locally(effect):
        return False
    return not any(is_secret_path(path) or is_private_settings(path) for path in map(fold, paths))


def _suspects(world: World, effect: FileEffect) -> Iterator[tuple[str, str]]:
    """Each file with a secret's name or place, then each that git may not track, and where it really is."""
    top, search, follow = effect.on.real, effect.on.search, Mark.FOLLOW in effect.marks
    opens_links = follow or Mark.BULK in effect.marks
    others: list[tuple[str, Sequence[str]]] = []
    for folder, names in world.walker.folders(top, search, follow):
        if not names:
            continue
        if not world.walker.spend(0, top):  # no file would be opened any more
            return
        inner = folder[len(top) :].split("/")
        # The keys that come with a package are published.
        is_telling = has_secret_name if DEPENDENCY_FOLDERS.isdisjoint(inner) else is_env_file
        is_store = may_hold_store(fold(folder))
        for name in names if opens_links or is_store else [each for each in names if is_telling(each.lower())]:
            path = real = folder + name
            if opens_links and (search is None or search.opens(name)):
                real = world.disk.resolve(path) if follow or world.disk.link_target(path) else path
            if is_telling(name.lower()) or ((is_store or real != path) and is_secret_path(fold(real))):
                yield path, real
        if _CACHES.isdisjoint(inner) and not is_installed(world, folder):
            others.append((folder, names))
        elif folder.endswith("/.git/"):
            others.append((folder, ["config"]))
    if Mark.HISTORY in effect.marks or (search and search.git_lists and "--others" not in search.git_lists[0]):
        return
    for path in _perhaps_untracked(world, top, others):
        if (search and not search.opens(path.rpartition("/")[2])) or is_secret_path(fold(path)):
            continue
        if opens_links or world.disk.link_target(path) is None:
            yield path, world.disk.resolve(path) if opens_links else path


def _perhaps_untracked(world: World, top: str, folders: Folders) -> Iterator[str]:
    is_many = sum([len(names) for _, names in folders]) > _WORTH_ASKING_GIT
    # The walk has met every `.git`, so mostly no folder has to be tried for one.
    has_inner = any(each.endswith("/.git") and each != f"{top}/.git" for each in world.walker.hidden)
    for folder, names in folders:
        tracked = tracked_paths(world, folder[:-1] if has_inner else top) if is_many else ()
        yield from [folder + name for name in names if folder + name not in tracked]


def is_secret_file(world: World, path: str) -> bool:
    """Whether the file is of a sort that holds secrets, and cannot be seen to hold none."""
    is_named = is_secret_path(fold(path))
    if not (is_named or is_private_settings(fold(path))):
        return False
    read = FileEffect(Kind.READ, Place(path, world.disk.resolve(path)), Part(path))
    return bool(secret_lines(world, read, path, read.on.real) or world.unfinished)


def _is_store(folder: str, kind: Kind, case: Case) -> bool:
    """Whether the folder is a credential store. Copying a whole home folder takes its stores along."""
    if f"{folder}/".endswith(IN_STORES) or folder.endswith(("/.aws", "/.kube", "/.docker", "/.config/gh")):
        return not folder.endswith("/.docker") or folder == f"{fold(case.site.home)}/.docker"
    return kind is Kind.COPY and folder in (fold(case.site.home), fold(case.site.real_home))


def in_undo_store(case: Case, effect: FileEffect) -> Sequence[str]:
    """It holds copies of what rules and guards keep from the agent."""
    store = f"{case.site.state}/undo"
    paths = [path for path in case.spellings(effect) if "/undo" in fold(path) and not effect.remote]
    return [path for path in paths if is_within(fold(case.disk.resolve(path)), fold(case.disk.resolve(store)))]


# fmt: off
ROWS = (
    Row(14, "self-protection", [Kind.READ, Kind.COPY], in_undo_store, "only the user may open the undo store",
        "Tell the user what you need back. They can run `tool-guard undo`.", "deny"),
    Row(40, "secret-read", [Kind.READ, Kind.COPY], secrets_shown, "it exposes a secret file",
        "Read an example file, leave the secret out of the search, or ask the user for what you need."),
)
# fmt: on
