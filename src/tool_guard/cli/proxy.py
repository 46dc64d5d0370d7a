"""`mcp-proxy`: an MCP server behind the guard."""

import re
import shutil
from collections.abc import Sequence
from pathlib import Path

import click
from click.exceptions import Exit

from tool_guard.cli import PASS_THROUGH
from tool_guard.cli.choosing import project_root
from tool_guard.cli.printing import fail
from tool_guard.core.display import say
from tool_guard.core.system import os


@click.command(context_settings=PASS_THROUGH)
@click.argument("server", nargs=-1, required=True, metavar="-- SERVER...")
@click.option("--name", help="Policies know the server's tools as mcp__NAME__TOOL. Default: from the command.")
@click.option(
    "--project",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="The project whose policy applies. Default: the one here.",
)
def mcp_proxy(server: Sequence[str], name: str | None, project: Path | None) -> None:
    """Guard an MCP server for any client, over standard input and output.

    SERVER: The command that starts the server.
    """
    if server[0].startswith("-"):
        raise fail(f"`{server[0]}` is not an option of `mcp-proxy`", "Usage: tool-guard mcp-proxy -- SERVER...")
    if name is not None and not re.fullmatch(r"[A-Za-z0-9.-]+(_[A-Za-z0-9.-]+)*", name):
        raise fail(f"`{name}` cannot be a server's name", "Use letters, digits, `-` and single underscores.")
    if not shutil.which(server[0]):
        raise fail(f"the server's program `{server[0]}` was not found", "Give its full path.")
    try:  # the other commands work without the `mcp` extra
        from tool_guard.integrations.mcp.gate import Gate, server_name
        from tool_guard.integrations.mcp.pipes import serve
    except ImportError as error:
        raise fail(str(error)) from None
    gate = Gate(name or server_name(server), os.path.abspath(project or project_root()), server)
    policies = ", ".join(layer.path for layer in gate.guard().layers) or "no policy, so every call passes for now"
    say(f"judging mcp__{gate.name}__* under {policies}")
    raise Exit(serve(server, gate))
