"""The branches and remotes that a git command would reach, by the repository's own settings."""

from __future__ import annotations

from tool_guard.core.globs import fits_stars
from tool_guard.core.text import UNKNOWN, is_known
from tool_guard.programs.routines.git import works_here
from tool_guard.programs.targets.settings import Found

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping

    from tool_guard.programs.targets.settings import Settings

_HEADS = "refs/heads/"
_REFERENCES = ("for-each-ref", "--format=%(HEAD)%(refname) %(symref)%00", _HEADS, "refs/remotes/*/HEAD")
_TRUNKS = ("main", "master", "trunk")


class Clone:
    """The repository that the command runs in. Where git cannot say, whatever depends on it is unknown."""

    def __init__(self, settings: Settings) -> None:
        self.settings, self.values = settings, settings.values
        world, cwd = settings.world, settings.cwd
        is_here = is_known(cwd) and world.disk.is_folder(cwd) and works_here(settings.env)
        self._repository = world.repository(world.resolve(cwd)) if is_here and "elsewhere" not in self.values else None
        self._listed: tuple[list[str], set[str], str] | None = None
        self._config: dict[str, list[str]] | None = None

    def _ask(self, *arguments: str) -> list[str] | None:
        return self._repository.ask(*arguments) if self._repository else None

    def stored_settings(self) -> list[str] | None:
        """None where they cannot be read, or the call has changed them."""
        is_changed = self._repository and self.settings.is_changed(f"{self._repository.top}/.git/config")
        return None if is_changed or self.settings.chosen("remotes")[0] else self._ask("config", "-z", "--list")

    @property
    def config(self) -> dict[str, list[str]]:
        """With what the command itself sets."""
        if self._config is None:
            self._config = {}
            given = [each.replace("=", "\n", 1) for each in self.values.get("settings", ())]
            for entry in [*(self.stored_settings() or ()), *given]:
                key, _, value = entry.partition("\n")
                self._config.setdefault(key.lower(), []).append(value)
        return self._config

    def is_on(self, key: str) -> bool:
        """A key with no value is."""
        return self.config.get(key.lower(), ["false"])[-1].lower() not in ("false", "no", "off", "0")

    def setting(self, *keys: str) -> str:
        return next((self.config[key.lower()][-1] for key in keys if key.lower() in self.config), "")

    def _references(self) -> tuple[list[str], set[str], str]:
        """The remotes' default branches, the local branches, and the one that is checked out."""
        if self._listed is None:
            lines = [line.removeprefix("\n") for line in self._ask(*_REFERENCES) or ()]
            heads = [line[1:].split()[1].split("/", 3)[-1] for line in lines if line[1:].split()[1:]]
            local = {line[1:].removeprefix(_HEADS).strip(): line[0] for line in lines if line[1:].startswith(_HEADS)}
            current = next((name for name, sign in local.items() if sign == "*"), UNKNOWN)
            self._listed = heads, {*local, *[each.text for each in self.settings.chosen("new branch")[0]]}, current
        return self._listed

    def branches(self) -> set[str]:
        return self._references()[1]

    def current(self) -> list[Found]:
        chosen, is_sure = self.settings.chosen("branch")
        return chosen + ([] if is_sure else [Found(self._references()[2], "the current branch")])

    def is_default(self, branch: str) -> bool:
        likely = ["develop", self.setting("init.defaultBranch")]
        return branch.lower() in _TRUNKS or branch in (self._references()[0] or likely)

    def remotes(self) -> list[str]:
        """As named, or as git would pick."""
        named = self.values.get("remote") or self.values.get("repository")
        if named or "every" in self.values:
            return named or [key[7:-4] for key in self.config if fits_stars("remote.*.url", key)]
        first = ("branch.{}.pushRemote", "remote.pushDefault") if self.values.get("verb") == ["push"] else ()
        keys = [[key.format(branch.text) for key in (*first, "branch.{}.remote")] for branch in self.current()]
        return list({self.setting(*each) or "origin": None for each in keys})


def _remote(clone: Clone) -> list[Found]:
    found = []
    rewrites = [
        (old, key[4:].rpartition(".")[0]) for key, olds in clone.config.items() if "insteadof" in key for old in olds
    ]
    for name in clone.remotes():
        for_pushing = clone.values.get("verb") == ["push"] and clone.config.get(f"remote.{name}.pushurl".lower())
        urls = for_pushing or clone.config.get(f"remote.{name}.url".lower())
        source = f"the remote {name}" if urls else "the command"
        for url in urls or [name if ":" in name or name[:1] in "/." else UNKNOWN]:
            rewritten = [new + url[len(old) :] for old, new in rewrites if url.startswith(old)]
            found += [Found(each if ":" in each or not is_known(each) else "/", source) for each in rewritten or [url]]
    return found


def _pushed(clone: Clone) -> list[Found]:
    values, found = clone.values, []
    for remote in clone.remotes():
        mapped = clone.config.get(f"remote.{remote}.push".lower(), [])
        given = [each for spec in values.get("references", ()) for each in clone.settings.filled(spec, "the command")]
        if "everything" in values or clone.is_on(f"remote.{remote}.mirror"):
            given = [Found("*:*", "every branch")]
        elif not given and "tags" not in values:
            current = UNKNOWN if clone.stored_settings() is None else "HEAD"
            default = "*:*" if clone.setting("push.default") == "matching" else current
            given = [Found(spec, "the push settings") for spec in mapped or [default]]
        is_configured = bool(clone.setting(f"remote.{remote}.url"))
        for spec in given:
            for local, branch in _updated(clone, spec, mapped):
                is_topic = is_known(branch.text) and local in clone.branches() and not clone.is_default(branch.text)
                found.append(Found(branch.text, branch.source, is_configured and is_topic))
    return found


def _updated(clone: Clone, spec: Found, mapped: list[str]) -> list[tuple[str, Found]]:
    """Each local name that a refspec pushes, and the remote branch that it goes to. A pattern gives no local name."""
    text = spec.text.removeprefix("+")
    sides = ("*:*" if text == ":" else text).partition(":")[::2]
    local, far = (name.removeprefix("refs/").removeprefix("heads/") for name in sides)
    if (far or local).startswith(("tags/", "notes/")):
        return [("", Found(far or local, spec.source))]
    if "*" in local:
        before, _, after = local.partition("*")
        stems = [
            name[len(before) :].removesuffix(after) for name in sorted(clone.branches()) if fits_stars(local, name)
        ]
        return [("", Found((far or local).replace("*", stem), spec.source)) for stem in stems or [UNKNOWN]]
    sources = clone.current() if local in ("HEAD", "@") else [Found(local, spec.source)]
    if far:
        return [(each.text, Found(far, spec.source)) for each in sources]
    return [(each.text, branch) for each in sources for branch in (each, *_redirected(clone, each, mapped))]


def _redirected(clone: Clone, branch: Found, mapped: list[str]) -> list[Found]:
    """Where the settings send a branch that is pushed with no destination."""
    found = []
    for spec in mapped:
        local, _, far = spec.removeprefix("+").replace(_HEADS, "").partition(":")
        if far and (local == "HEAD" or fits_stars(local, branch.text)):
            found.append(Found(far.replace("*", branch.text if local == "*" else UNKNOWN), "the push settings"))
    if clone.setting("push.default") in ("upstream", "tracking"):
        is_new = any(each.text == branch.text for each in clone.settings.chosen("new branch")[0])
        upstream = UNKNOWN if is_new else clone.setting(f"branch.{branch.text}.merge").removeprefix(_HEADS)
        found += [Found(upstream, "the upstream")] if upstream else []
    return found


def _merged(clone: Clone) -> list[Found]:
    """The current branch, unless it only catches up with its own copy on a remote."""
    revisions = clone.values.get("revisions", [])
    return [
        branch
        for branch in clone.current()
        if set(revisions) - {"@{u}", "@{upstream}", f"origin/{branch.text}", f"upstream/{branch.text}"}
    ]


def _ours(clone: Clone) -> list[Found]:
    """Those of the values named `repositories` that a remote of this clone points to."""
    names = ["/".join(name.lower().split("/")[:2]) for name in clone.values.get("repositories", ())]
    is_ours = all(name == "{owner}/{repo}" or _has_remote(clone, name) for name in names)
    return [Found(name, "the command") for name in names if is_ours]


def _has_remote(clone: Clone, repository: str) -> bool:
    urls = [url for key, values in clone.config.items() if key.endswith(".url") for url in values]
    return any(url.lower().removesuffix(".git").endswith((f"/{repository}", f":{repository}")) for url in urls)


READERS: Mapping[str, Callable[[Clone], list[Found]]] = {
    "@remote": _remote,
    "@pushed": _pushed,
    "@merged": _merged,
    "@ours": _ours,
}
