"""`import`: a policy from Claude Code's `permissions` lists."""

import json
import sys
from pathlib import Path

import click

from tool_guard.cli import PATH
from tool_guard.cli.choosing import project_root
from tool_guard.cli.printing import fail
from tool_guard.core.display import counted, one_line
from tool_guard.hosts import HOSTS, adapter
from tool_guard.policy.loading.load import MAX_POLICY


@click.command("import")
@click.option("--output", "-o", type=PATH, metavar="FILE", help="A new file. Default: print it.")
def import_(output: Path | None) -> None:
    """Turn Claude Code's permission lists into a policy.

    It reads your own, the project's and the local settings, changes none, and names what it could not carry over.
    """
    read = [adapter(name).wiring().imported(project_root()) for name in HOSTS]
    found = next((each for each in read if each.sources), None)
    if found is None:
        raise fail("Claude Code's settings here have no `permissions`", "`tool-guard init` writes a policy.")
    text = json.dumps({"description": "Imported from Claude Code's permissions.", **found.policy}, indent=2) + "\n"
    if len(text) > MAX_POLICY:
        raise fail(f"the policy would be over the limit of {MAX_POLICY >> 20} MB", "Shorten the lists, then try again.")
    if output is None:
        print(text, end="")
    else:
        _write_new(output, text)
    lines = [f"Carried over {counted(found.carried, 'rule')} from {one_line(', '.join(map(str, found.sources)))}."]
    for title, notes in (("Carried over with a change:", found.changed), ("Not carried over:", found.left)):
        lines += [title, *[f"  {one_line(note)}" for note in notes]] if notes else []
    if "allow" in found.policy.get("commands", {}):
        lines.append("An allowed command is matched by meaning, so `npm test` also passes as `npm t` or in `sh -c`.")
    if output:
        lines.append(f"Wrote {one_line(str(output))}. Read it: its allows count once `tool-guard trust` accepts it.")
    print(*lines, sep="\n", file=sys.stdout if output else sys.stderr)


def _write_new(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with path.open("x") as file:
            file.write(text)
    except FileExistsError:
        raise fail(f"{path} already exists, and was left as it is", "Name a new file, or move that aside.") from None
