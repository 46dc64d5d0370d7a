"""What a policy asks of a host's own sandbox, which also holds the programs that the guard cannot see into."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from tool_guard.core.disk import Disk
from tool_guard.core.system import native
from tool_guard.core.text import has_wildcard
from tool_guard.core.wildcards import fits
from tool_guard.guard import Guard
from tool_guard.policy.layer import Layer
from tool_guard.policy.rules.path_globs import PathGlob
from tool_guard.secrets.files import STORE_FILES, STORE_FOLDERS, has_secret_name, is_in_package, is_private_settings

# These hold for files made later too. Wider globs would take `.env.example`, or the certificates of a library.
_ENV_FILES = (".env", ".env.local", ".env.*.local", ".env.production")
# The brackets of `app/[id]/` are no class, and TOML holds neither DEL nor a byte that is not UTF-8.
_UNSPELLABLE = re.compile(r"[][{}\\\x7f\udc80-\udcff]")


@dataclass
class Walls:
    """Globs start with `./`, `~/` or `/`. `hosts` is None where there is no list. `left` is for the hook alone."""

    unreadable: list[str] = field(default_factory=list)
    unwritable: list[str] = field(default_factory=list)
    secrets: list[str] = field(default_factory=list)
    hosts: list[str] | None = None
    left: list[str] = field(default_factory=list)


def walls_of(layers: Iterable[Layer], root: Path | None, is_shared: bool = False) -> Walls:
    """With no `root` they are for every project. Shared ones leave out the secrets that only this clone may hold."""
    layers = [layer for layer in layers if not layer.policy.observed]
    walls = Walls(secrets=_secrets(layers, root, is_shared) if layers else [])
    for layer in layers:
        for rule in layer.policy.data.get("paths", {}).get("deny", ()):
            if rule.get("except"):  # a host's exception would also open what another rule closes
                walls.left.append(f"the path `{rule['glob']}`, whose rule has exceptions")
                continue
            globs = _spelled(PathGlob(rule["glob"]), "." if root in (None, Path(native(layer.root))) else layer.root)
            walls.unreadable += globs if rule.get("access") != "write" else []
            walls.unwritable += globs if rule.get("access") != "read" else []
    _add_hosts(walls, layers)
    return walls


def _spelled(glob: PathGlob, root: str) -> list[str]:
    """On Linux hosts skip a wildcard for writes, so a plain name at any depth is also given at the top."""
    start = {"": root, "~": "~", "/": ""}[glob.anchor]
    rest = glob.rest[:-1] if glob.rest[-1:] == ["**"] else glob.rest
    forms = [rest, rest[1:]] if rest[:1] == ["**"] and not has_wildcard("".join(rest[1:])) else [rest]
    return ["/".join([start, *filter(None, [glob.fixed, *form])]) or "/" for form in forms]


def _add_hosts(walls: Walls, layers: Sequence[Layer]) -> None:
    lists, is_trusted = [], False
    for layer in layers:
        for rule in layer.policy.data.get("targets", {}).get("deny", ()):
            if rule.get("host", "").strip() == "*" and rule.get("access", "any") == "any":
                lists.append([host.strip().lower() for host in rule.get("except", ())])
                is_trusted |= layer.trusted
            elif "host" in rule:
                walls.left.append(f"the rule on the host `{rule['host']}`")
    # `*.a.example` stays only if every list holds all of it. Only `*` can stand for another list's wildcard.
    common = [
        host
        for host in dict.fromkeys(host for hosts in lists for host in hosts)
        if all(any(glob == host or ("?" not in glob and fits(glob, host)) for glob in hosts) for hosts in lists)
    ]
    # In a host's settings the list is a grant, which a cloned repository must not be able to make.
    walls.hosts = [host for host in common if is_trusted and _is_domain(host)] if lists else None
    cause = "which is no plain name or `*.name`" if is_trusted else "since the policy is not trusted"
    walls.left += [f"the permitted host `{host}`, {cause}" for host in common if host not in (walls.hosts or ())]


def _is_domain(host: str) -> bool:
    names = host.removeprefix("*.").split(".")
    return len(names) > 1 and all(name.replace("-", "").isalnum() for name in names)


def _secrets(layers: Sequence[Layer], root: Path | None, is_shared: bool) -> list[str]:
    """Those that the `secret-read` guard stops, so that its level and exceptions count."""
    guard = Guard(layers, root or Path.home())

    def is_secret(path: str) -> bool:
        hits = guard.check("Read", {"file_path": str(Path(native(guard.root)) / Path(path).expanduser())}).hits
        return any(hit.rule == "secret-read" for hit in hits)

    found = [f"~/{name}" for name in STORE_FOLDERS if is_secret(f"~/{name}/key")]
    found += filter(is_secret, [f"~/{name}" for name in (*STORE_FILES, ".netrc", ".git-credentials", ".pgpass")])
    if root is None:
        return found
    has_exceptions = any(layer.policy.guards.get("secret-read", ("", None))[1] for layer in layers)
    names = _ENV_FILES if is_secret("./.env") else ()
    found += [f"./{name}" if has_exceptions else f"./**/{name}" for name in names]
    covered = () if has_exceptions else names
    present = () if is_shared else filter(is_secret, sorted(_likely_secrets(root, covered)))
    return [*found, *(_UNSPELLABLE.sub("?", path) for path in present)]


def _likely_secrets(root: Path, covered: Sequence[str]) -> Iterable[str]:
    for folder, folders, names in Disk().walk([str(root)]):
        below = "." + folder.removeprefix(str(root))
        folders[:] = [name for name in folders if name != ".git" and not is_in_package(f"{below}{name}/")]
        for name in names or ():
            is_likely = has_secret_name(name.lower()) or is_private_settings(name.lower())
            if is_likely and not any(fits(glob, name) for glob in covered):
                yield below + name
