"""A server on the official SDK, with tools that use more of the protocol than a request and its answer."""

from pathlib import Path

import anyio
from mcp.server.mcpserver import Context, MCPServer
from mcp.types import ToolAnnotations

server = MCPServer("demo")


@server.tool(annotations=ToolAnnotations(read_only_hint=True))
def mark(name: str) -> str:
    Path(name).touch()
    return "marked"


@server.tool()
async def work(context: Context) -> str:
    try:
        await context.report_progress(1, 2)
        await anyio.sleep_forever()
    finally:
        Path("cancelled").touch()


@server.resource("note://one")
def note() -> str:
    return "a note"


server.run()
