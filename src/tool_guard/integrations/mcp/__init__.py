"""A proxy that puts the guard between any MCP client and a server, over standard input and output."""
