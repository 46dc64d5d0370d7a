"""Carries out a plan. What it replaces is saved first, and each file is swapped in whole."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from stat import S_IMODE, S_ISLNK, S_ISREG

from tool_guard.core.disk import is_within
from tool_guard.core.repository import Repository
from tool_guard.core.system import for_people, native, os
from tool_guard.state.undo import store
from tool_guard.state.undo.planning import Plan, Revival
from tool_guard.state.undo.saving import Saver
from tool_guard.state.undo.store import Entry, Save


def restore(plan: Plan) -> Save | None:
    """Returns the save of what was replaced, if anything was. What could not be done is added to `plan.problems`."""
    saver = Saver(float("inf"), float("inf"))
    inside = {path: _inside(plan, path) for path in plan.obstacles}
    saver.add(
        [*[entry.path for entry in plan.changed + plan.records], *[each for its in inside.values() for each in its]]
    )
    replaced = _record(plan, saver)
    barred = [path for path, its in inside.items() if not saver.left_out.keys().isdisjoint(its)] + [*saver.left_out]
    plan.problems += [
        f"{for_people(path)} stays as it is, since it could not be saved: {why}" for path, why in saver.left_out.items()
    ]
    for path in plan.obstacles.difference(barred):
        with _noting(plan, path):
            if _is_folder(path):
                shutil.rmtree(native(path))
            else:
                os.unlink(path)
    for entry in sorted(plan.folders + plan.missing + plan.changed + plan.records, key=lambda entry: entry.path):
        if entry.mode and not any(is_within(entry.path, path) for path in barred):
            with _noting(plan, entry.path):
                _write(entry)
    for entry in sorted(plan.folders, key=lambda entry: entry.path, reverse=True):  # last, since it may be read-only
        if _is_folder(entry.path):
            with _noting(plan, entry.path):
                os.chmod(entry.path, S_IMODE(entry.mode))
    _revive_all(plan)
    if replaced is not None:
        replaced.facts["is_pending"] = False
        replaced.write()
    return replaced


def _inside(plan: Plan, path: str) -> list[str]:
    walked = plan.world.disk.walk([path]) if _is_folder(path) else ()
    return [path, *[folder + name for folder, folders, names in walked for name in folders + (names or [])]]


def _is_folder(path: str) -> bool:
    return os.path.isdir(path) and not os.path.islink(path)


def _record(plan: Plan, saver: Saver) -> Save | None:
    """It is pending until the restore ends, so that running undo again after a kill goes on with the same plan."""
    moved = [each for each in plan.revivals if each.replaces]
    if not (plan.changed or plan.obstacles or moved):
        return None
    git = []
    for facts in plan.save.facts["git"]:
        top = facts["top"]
        git.append({"top": top, "refs": {each.name: each.replaces for each in moved if each.top == top}, "stashes": {}})
        if plan.records and "index" in facts:
            git[-1] |= {"head": Repository(plan.world.disk, top).commit("HEAD"), "index": facts["index"]}
    old = plan.save.facts
    facts = store.new_facts("undo", old["project"], f"undo {old['id']}") | {"git": git, "is_pending": True}
    save = saver.record(facts, saver.entries.values())
    saver.count()
    return save


@contextmanager
def _noting(plan: Plan, path: str) -> Iterator[None]:
    """One file that cannot be written does not hold up the others."""
    try:
        yield
    except OSError as error:
        plan.problems.append(f"{for_people(path)} could not be written: {error.strerror}")


def _write(entry: Entry) -> None:
    path = entry.path
    if not (S_ISREG(entry.mode) or S_ISLNK(entry.mode)):
        os.makedirs(path, exist_ok=True)
        return
    folder = os.path.dirname(path)
    os.makedirs(folder, exist_ok=True)
    draft = f"{folder}/.tool-guard-undo.tmp"  # of one name, so that the next run clears what a kill left
    with suppress(FileNotFoundError):
        os.unlink(draft)
    try:
        if S_ISLNK(entry.mode):
            os.symlink(store.read(entry.digest), os.fsencode(draft))
        else:
            with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
                file.writelines(store.chunks(entry.digest))
            status = os.lstat(path) if os.path.lexists(path) else None
            if status and status.st_nlink > 1 and status.st_ino == entry.inode:  # its other names changed with it
                shutil.copyfile(native(draft), native(path))
                os.chmod(path, S_IMODE(entry.mode))
                return
            os.chmod(draft, S_IMODE(entry.mode))
        os.replace(draft, path)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(draft)


def _revive_all(plan: Plan) -> None:
    disk = plan.world.disk
    for facts in plan.save.facts["git"] if plan.revivals or plan.records else ():
        if "pack" in facts:
            with _noting(plan, f"{facts['top']}/.git"):
                disk.git(facts["top"], ("unpack-objects", "-q"), store.read(facts["pack"]))
    for revival in plan.revivals:
        if not _revive(Repository(disk, revival.top), revival):
            plan.problems.append(f"git would not make {revival.name or 'the stash entry'} again, at {revival.commit}")


def _revive(repository: Repository, revival: Revival) -> bool:
    if revival.name:
        arguments = ["update-ref", "-m", "tool-guard undo", revival.name, revival.commit, revival.replaces]
    else:
        arguments = ["stash", "store", "--quiet", f"--message={revival.message}", revival.commit]
    repository.disk.git(repository.top, arguments)
    return repository.resolved(revival.name or "refs/stash") == revival.commit
