"""What it takes to bring a save back: its record against what is there now."""

from collections.abc import Iterator, Sequence
from stat import S_IFLNK, S_IFREG, S_IMODE, S_ISDIR, S_ISLNK, S_ISREG
from typing import Any, NamedTuple

from tool_guard.core.disk import ancestors, is_within
from tool_guard.core.repository import Repository
from tool_guard.core.system import os
from tool_guard.core.world import World
from tool_guard.stakes.history import digester, fingerprint
from tool_guard.stakes.trees import by_repository
from tool_guard.state import journal
from tool_guard.state.undo import store
from tool_guard.state.undo.store import Entry, Save

_BATCH = 500
_DIFF = ("diff", "--raw", "-z", "--no-abbrev", "--no-renames", "--no-ext-diff", "--ignore-submodules=all")


class Revival(NamedTuple):
    """A reference or a stash entry to make again. `replaces` is the commit that a reference of that name is at now."""

    top: str
    name: str  # "" for a stash entry
    commit: str
    message: str = ""
    replaces: str = ""
    pack: str = ""


class Plan:
    """`missing` and `changed` are entries to write. `obstacles` stand in their way, and are of another sort."""

    def __init__(self, world: World, save: Save, paths: Sequence[str] = (), with_commits: bool = True) -> None:
        self.world = world
        self.save = save
        self.missing: list[Entry] = []
        self.changed: list[Entry] = []
        self.folders: list[Entry] = []
        self.records: list[Entry] = []  # git's index, and its notes of a merge
        self.obstacles: set[str] = set()
        self.revivals: list[Revival] = []
        self.problems: list[str] = []
        self._paths = paths
        facts = save.facts
        self.ended = journal.end_of(facts["session"], facts["key"])
        entries = {entry.path: entry for entry in save.entries()}
        self._was_folder = {path for path, entry in entries.items() if S_ISDIR(entry.mode)}
        records = {
            path: entries.pop(path) for each in facts["git"] for path in each.get("index", ()) if path in entries
        }
        for top, commit in facts["commits"].items() if with_commits else ():
            entries |= {entry.path: entry for entry in self._committed(top, commit, entries)}
        for entry in entries.values():
            if entry.mode and self._is_chosen(entry.path):
                self._compare(entry)
        for each in facts["git"] if not paths else ():
            self._compare_references(each)
        for each in facts["git"] if not paths and self else ():
            self.records += [records[path] for path in each.get("index", ()) if self._ends_at_head(each)]

    def __bool__(self) -> bool:
        return bool(self.missing or self.changed or self.folders or self.revivals)

    def _is_chosen(self, path: str) -> bool:
        return not self._paths or any(is_within(path, chosen) for chosen in self._paths)

    def _compare(self, entry: Entry) -> None:
        disk = self.world.disk
        # Saved paths are real ones, so a link on the way is newer, and must not be written through.
        blocker = next((above for above in ancestors(entry.path)[::-1] if self._is_no_folder(above)), "")
        status = None if blocker else disk.status(entry.path)
        if blocker and blocker not in self._was_folder and not is_within(blocker, self.save.facts["project"] + "/"):
            self.problems.append(f"{entry.path} cannot come back, since {blocker} is no folder now")
            return
        is_turn = self.save.facts["kind"] == "turn"
        if status and not (entry.is_seen or is_turn or self._paths) and status.st_ctime_ns > self.ended:
            return  # changed since, and so not by this call
        if status is None or S_ISDIR(status.st_mode) != S_ISDIR(entry.mode):
            self.obstacles.update(filter(None, [blocker or (status and entry.path)]))
            (self.folders if S_ISDIR(entry.mode) else self.missing).append(entry)
        elif S_ISDIR(entry.mode):
            if status.st_mode != entry.mode:
                self.folders.append(entry)
        elif (
            status.st_mode != entry.mode or status.st_size != entry.size or _digest(entry.path, status) != entry.digest
        ):
            self.changed.append(entry)

    def _is_no_folder(self, path: str) -> bool:
        status = self.world.disk.status(path)
        return status is not None and not S_ISDIR(status.st_mode)

    def _committed(self, top: str, commit: str, saved: dict[str, Entry]) -> Iterator[Entry]:
        """The files that were as committed then, and may not be now. Their content is fetched into the store."""
        repository = self.world.repository(top)
        fields = repository.ask(*_DIFF, commit, "--") if repository and repository.top == top and commit else None
        if fields is None:
            if commit:
                self.problems.append(f"git cannot give back the committed files of {top}")
            return
        wanted = [
            (path, int(facts[1:7], 8), facts.split()[2])
            for facts, name in zip(fields[::2], fields[1::2], strict=True)
            if facts[1] == "1" and (path := f"{top}/{name}") not in saved and self._is_chosen(path)
        ]
        writer = store.Writer()
        for start in range(0, len(wanted), _BATCH):
            batch = wanted[start : start + _BATCH]
            given = "".join([f"{blob}\n" for _, _, blob in batch]).encode()
            output, at = self.world.disk.git(top, ("cat-file", "--batch"), given) or b"", 0
            for path, mode, _ in batch:
                start_of_head, at = at, output.find(b"\n", at) + 1
                head = output[start_of_head:at].split()
                if len(head) != 3:
                    self.problems.append(f"git cannot give back {path}")
                    continue
                content = output[at : at + int(head[2])]
                at += len(content) + 1
                mode = S_IFLNK | 0o777 if S_ISLNK(mode) else S_IFREG | S_IMODE(mode)
                yield Entry(path, mode, writer.put(content), f"{len(content)}.0.0", False)
        writer.count()

    def _compare_references(self, facts: dict[str, Any]) -> None:
        top, pack = facts["top"], facts.get("pack", "")
        repository = Repository(self.world.disk, top)
        stashed = repository.ask("stash", "list", "-z", "--format=%H") or [] if facts["stashes"] else []
        for commit, message in reversed(facts["stashes"].items()):
            if commit not in stashed:
                self.revivals.append(Revival(top, "", commit, message, "", pack))
        for name, commit in facts["refs"].items():
            present = repository.resolved(name)
            if name == "HEAD" or (present and _holds_work(repository, name, commit)):
                # Moving it back would cut off newer commits.
                if not repository.line("for-each-ref", "--count=1", f"--contains={commit}", "refs/heads", "refs/tags"):
                    branch = f"refs/heads/restored/{name.split('/', 2)[-1].lower()}-{commit[:7]}"
                    self.revivals.append(Revival(top, branch, commit, "", "", pack))
            elif present != commit:
                self.revivals.append(Revival(top, name, commit, "", present, pack))

    def _ends_at_head(self, facts: dict[str, Any]) -> bool:
        """An index makes sense only beside the commit that it was made for."""
        repository = Repository(self.world.disk, facts["top"])
        branch = repository.branch()
        moved = [each.commit for each in self.revivals if each.top == facts["top"] and each.name == branch != ""]
        return bool(facts["head"] == (moved[0] if moved else repository.commit("HEAD")))

    def takes_work(self) -> bool:
        """Whether it brings back more than git has committed."""
        entries = {entry.path: entry for entry in (*self.missing, *self.changed) if entry.size}
        held: set[str] = set()
        for repository, paths in by_repository(self.world, entries).items():
            given = "".join([store.content_path(entries[path].digest) + "\n" for path in paths])
            arguments = ("hash-object", "--no-filters", "--stdin-paths")
            blobs = (self.world.disk.git(repository.top, arguments, os.fsencode(given)) or b"").decode().split()
            committed = set(repository.line("ls-tree", "-r", "--object-only", "HEAD").split())
            held |= {path for path, blob in zip(paths, blobs, strict=False) if blob in committed}
        return bool(self.revivals or entries.keys() - held)


def _holds_work(repository: Repository, name: str, commit: str) -> bool:
    """Whether the reference has commits that neither the saved one nor any lasting reference does."""
    others = [f"--exclude={name}", "--exclude=refs/stash", "--glob=refs/*", *filter(None, [repository.commit(commit)])]
    return bool(repository.line("rev-list", "--max-count=1", name, "--not", *others, "--"))


def _digest(path: str, status: os.stat_result) -> str:
    if S_ISLNK(status.st_mode):
        return fingerprint(os.readlink(os.fsencode(path)))
    found = digester()
    try:
        with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK | os.O_NOFOLLOW), "rb") as file:
            while S_ISREG(status.st_mode) and (chunk := file.read(store.CHUNK)):
                found.update(chunk)
    except OSError:
        return ""
    return found.hexdigest()
