"""Whether files bring a secret into a repository: one that shows itself, or one that the project is known to have."""

from __future__ import annotations

from tool_guard.core.disk import fold
from tool_guard.core.text import is_known
from tool_guard.secrets.files import is_secret_path
from tool_guard.secrets.project import KnownValues
from tool_guard.secrets.reading import UNSEEN, blobs, in_pieces, is_binary, is_installed, pieces
from tool_guard.secrets.stored import spans_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Sequence

    from tool_guard.core.effects import FileEffect
    from tool_guard.core.repository import Repository
    from tool_guard.core.world import World

_ARCHIVES = (".zip", ".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz")


class Additions:
    """Each method gives the files that hold a secret which the same file in `held_by` does not."""

    def __init__(self, world: World, top: str, held_by: str) -> None:
        self.world, self.top, self.held_by = world, top, held_by
        self._known = KnownValues(world, top)

    def among_staged(self, names: Sequence[str]) -> list[str]:
        names = [name for name in names if not is_installed(self.world, f"{self.top}/{name}")]
        texts = blobs(self.world, self.top, [f":0:{name}" for name in names]) if names else []
        if set(texts) == {UNSEEN}:
            self.world.walker.unfinished = self.top
        files = zip(names, texts, strict=True)
        return self.among((f"{self.top}/{name}", piece) for name, text in files for piece in in_pieces(text))

    def among_files(self, paths: Iterable[str]) -> list[str]:
        return self.among(self._texts(paths))

    def _texts(self, paths: Iterable[str]) -> Iterator[tuple[str, str]]:
        for path in paths:
            is_link = self.world.disk.link_target(path) is not None  # of which git stores only where it points
            if not is_link and path.endswith(_ARCHIVES):
                from tool_guard.secrets.archives import secret_members

                yield from secret_members(self.world, path)
            elif not is_link and not is_installed(self.world, path):
                for text in pieces(self.world, path):
                    yield path, text
                    if is_binary(text):
                        break

    def among(self, texts: Iterable[tuple[str, str]]) -> list[str]:
        world = self.world
        found: dict[str, set[str]] = {}
        for path, text in texts:
            if not world.walker.spend(len(text) // 1024, self.top):
                break
            text = UNSEEN if is_secret_path(fold(path)) and not is_known(text) else text
            values = [text[start:end] for start, end in spans_in(world, path, text)] + self._known.within(text, path)
            if values:
                found.setdefault(path, set()).update(values)
        names = [f"{self.held_by}:{path[len(self.top) + 1 :]}" for path in found]
        held = blobs(world, self.top, names) if names and self.held_by else [UNSEEN] * len(names)
        pairs = zip(found.items(), held, strict=True)
        return [path for (path, values), old in pairs if old == UNSEEN or any(each not in old for each in values)]


def published(world: World, effect: FileEffect) -> list[str]:
    """The files by which a repository that leaves whole takes a secret along: tracked ones, and secret files of old."""
    from tool_guard.secrets.history import versions

    repository = world.repository(effect.on.real)
    if repository is None:
        return []
    top, additions = repository.top, Additions(world, repository.top, held_by="")
    ever = repository.ask("log", "--all", "--format=", "--name-only", "-z", "--no-renames", "--diff-filter=A")
    if ever is None:
        world.walker.unfinished = top
    paths = [f"{top}/{name.lstrip()}" for name in ever or () if is_secret_path(fold(f"/{name.lstrip()}"))]
    old = ((path, text) for path in paths for text in versions(world, effect, path))
    tracked = sorted([path[len(top) + 1 :] for path in repository.tracked() or ()])
    return [*additions.among_staged(tracked), *additions.among(old)]


def unpushed(world: World, repository: Repository, revisions: Sequence[str]) -> list[str]:
    """The secret files in those commits of the revisions that no remote has. Anyone may have made the commits."""
    options = ("--format=", "--raw", "-z", "--no-abbrev", "--no-renames", "--diff-filter=AM", "--ignore-missing")
    fields = repository.ask("log", *options, *revisions, "--not", "--remotes", "--")
    if fields is None:
        world.walker.unfinished = repository.top
        return []
    versions = zip(fields[::2], [f"{repository.top}/{name}" for name in fields[1::2]], strict=False)
    secret = [(path, facts.split()[3]) for facts, path in versions if is_secret_path(fold(path))]
    texts = blobs(world, repository.top, [blob for _, blob in secret]) if secret else []
    return Additions(world, repository.top, held_by="").among(zip([path for path, _ in secret], texts, strict=True))
