"""Compares the installed files with the installer's record of them. It imports next to nothing of what it checks."""

import base64
import csv
import hashlib
import json
import marshal
import shlex
import sys
from collections.abc import Iterator
from importlib.metadata import Distribution, distributions
from importlib.util import MAGIC_NUMBER
from pathlib import Path
from urllib.parse import unquote, urlsplit

_NEEDED_BY_HOOK = ("tool-guard", "jiter", "google-re2")
_MAX_NAMED = 5


def recorded(name: str) -> Iterator[tuple[str, Path, str]]:
    """Each file's name in a distribution's record, its place and its hash. `Distribution.files` skips lost ones."""
    if distribution := _distribution(name):
        for row in csv.reader((distribution.read_text("RECORD") or "").splitlines()):
            if len(row) == 3:
                yield row[0], Path(str(distribution.locate_file(row[0]))), row[1]


def damage() -> str:
    """Names the files that differ from the record, if any do."""
    faults = [
        f"{name} {fault}"
        for package in _NEEDED_BY_HOOK
        for name, path, digest in recorded(package)
        # Installers and those who move an environment rewrite its scripts and path files.
        if digest and not name.startswith("../") and not name.endswith((".pth", ".pyc")) and ".dist-info/" not in name
        if (fault := _difference(path, digest))
    ]
    more = f", and {len(faults) - _MAX_NAMED} more files are damaged" if len(faults) > _MAX_NAMED else ""
    return ", ".join(faults[:_MAX_NAMED]) + more


def broken_bytecode() -> list[Path]:
    """Python trusts a cache by its first bytes, and then fails on the rest at every start."""
    broken = []
    for path in Path(__file__).parent.rglob(f"*.{sys.implementation.cache_tag}.pyc"):
        try:
            if (content := path.read_bytes()).startswith(MAGIC_NUMBER):
                marshal.loads(content[16:])
        except (EOFError, ValueError, TypeError):
            broken.append(path)
        except OSError:  # Python passes over one that it cannot read
            continue
    return broken


def reinstall_command() -> str:
    """For the installer that made this installation, and from the same source."""
    if Path(sys.prefix, "pipx_metadata.json").exists():
        return "pipx reinstall tool-guard"
    if Path(sys.prefix, "uv-receipt.toml").exists():
        return "uv tool upgrade --reinstall tool-guard"
    if _metadata("INSTALLER").strip() == "uv":
        return shlex.join(["uv", "pip", "install", "--python", sys.executable, "--reinstall", *_source()])
    return shlex.join([sys.executable, "-m", "pip", "install", "--force-reinstall", *_source()])


def _source() -> list[str]:
    try:
        origin = json.loads(_metadata("direct_url.json"))
        url = origin["url"]
    except (ValueError, LookupError, TypeError):
        distribution = _distribution("tool-guard")
        return [f"tool-guard=={distribution.version}" if distribution else "tool-guard"]
    if checkout := origin.get("vcs_info"):
        return [f"{checkout['vcs']}+{url}@{checkout['commit_id']}"]
    place = unquote(urlsplit(url).path) if url.startswith("file:") else url
    return ["--editable", place] if origin.get("dir_info", {}).get("editable") else [place]


def _difference(path: Path, digest: str) -> str:
    algorithm, _, wanted = digest.partition("=")
    try:
        found = hashlib.new(algorithm, path.read_bytes()).digest()
    except OSError as error:
        return "is missing" if isinstance(error, FileNotFoundError) else "cannot be read"
    return "" if base64.urlsafe_b64encode(found).rstrip(b"=").decode() == wanted else "was changed or cut short"


def _metadata(file: str) -> str:
    distribution = _distribution("tool-guard")
    return (distribution and distribution.read_text(file)) or ""


def _distribution(name: str) -> Distribution | None:
    return next(iter(distributions(name=name)), None)
