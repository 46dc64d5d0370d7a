"""What the commands for teams share: which records they take, and how they write a file."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from stat import S_ISREG

import click

from tool_guard.cli.choosing import project_root
from tool_guard.cli.log import record_filter
from tool_guard.cli.printing import fail
from tool_guard.core.system import WINDOWS
from tool_guard.state.log.history import Record

json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")

NO_POLICY = "this project has no policy"


def selection(named: Sequence[Path], since: str, until: str, project: Path | None) -> Callable[[Record], bool]:
    """Of your own history, this project's calls. Of files that are named, all: their paths are another machine's."""
    return record_filter(since, until, project or (None if named else project_root()))


def write(path: Path, content: bytes, inputs: Sequence[str | Path], mode: int = 0o666) -> None:
    if path.exists() and any(os.path.exists(each) and path.samefile(each) for each in inputs):
        raise fail(f"{path} is one of the files being read", "Write to another file.")
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(os.open(path, os.O_WRONLY | os.O_CREAT, mode), "wb") as file:
        if S_ISREG(present := os.fstat(file.fileno()).st_mode):
            if present & 0o066 & ~mode and not WINDOWS:
                os.fchmod(file.fileno(), mode)
            file.truncate()
        file.write(content)
