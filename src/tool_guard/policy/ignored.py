"""Whether .gitignore files keep a search such as ripgrep away from a file."""

from __future__ import annotations

from tool_guard.policy.wildcards import fits, fits_in_order

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tool_guard.files import Files

_MAX_SIZE = 64 * 1024


def is_ignored(files: Files, path: str, top: str, by_folder_only: bool) -> bool:
    """`top` is where the search starts: it is opened even if ignored. A glob given to the search overrides only
    the ignoring of files, which `by_folder_only` says."""
    names = path.split("/")
    repository = next(
        (end for end in range(len(names) - 1, 0, -1) if files.exists("/".join([*names[:end], ".git"]))), 0
    )
    if not repository:
        return False
    lines = [
        (start, line.rstrip())
        for name in (".gitignore", ".ignore", ".rgignore")
        for start in range(repository, len(names))
        for line in (files.text("/".join([*names[:start], name]), _MAX_SIZE) or "").splitlines()
        if line.strip() and line[0] != "#"
    ]
    for end in range(top.rstrip("/").count("/") + 2, len(names) + (not by_folder_only)):
        for start, line in reversed(lines):
            if start < end and _fits_line(line.removeprefix("!"), names[start:end], end < len(names)):
                if line[0] != "!":
                    return True
                break
    return False


def _fits_line(line: str, names: list[str], is_folder: bool) -> bool:
    if line.endswith("/") and not is_folder:
        return False
    line = line.rstrip("/")
    if "/" not in line:
        return fits(line, names[-1])
    tokens = line.lstrip("/").split("/")
    return fits_in_order([*tokens, "*"] if tokens[-1] == "**" else tokens, names, "**", fits)
