"""What the MCP proxy adds to a call of the reference filesystem server: `python bench/proxy.py`, after `make hosts`."""

import argparse
import asyncio
import json
import statistics
import sys
import tempfile
import time
from pathlib import Path

from mcp import Client, StdioServerParameters

PROGRAM = Path(sys.executable).with_name("tool-guard")
SERVER = Path(__file__).resolve().parents[1] / "tests/real_hosts/node_modules/.bin/mcp-server-filesystem"
POLICY = {"extends": "standard", "paths": {"deny": [{"glob": "migrations/**", "access": "write"}]}}
CALLS = {
    "read 1 KB": ("read_text_file", {"path": "small.txt"}),
    "read 100 KB": ("read_text_file", {"path": "large.txt"}),
    "write 1 KB": ("write_file", {"path": "out.txt", "content": "x" * 1000}),
}


async def measure(home, rounds):
    root = home / "project"
    (root / ".safe-agent").mkdir(parents=True)
    (root / ".safe-agent/policy.json").write_text(json.dumps(POLICY))
    (root / "small.txt").write_text("a line of ten\n" * 72)
    (root / "large.txt").write_text("a line of ten\n" * 7200)

    def client(program, *arguments):
        return Client(StdioServerParameters(command=str(program), args=arguments, env={"HOME": str(home)}, cwd=root))

    async with client(SERVER, ".") as direct, client(PROGRAM, "mcp-proxy", "--", str(SERVER), ".") as proxied:
        assert "Tool Guard" in (await proxied.call_tool("read_text_file", {"path": ".env"})).content[0].text
        print(f"| Median of {rounds}, ms | Direct | Proxied | Added |\n|---|---|---|---|")
        for label, call in CALLS.items():
            times = ([], [])
            for _ in range(rounds):
                for session, found in zip((direct, proxied), times, strict=True):
                    start = time.perf_counter()
                    result = await session.call_tool(*call)
                    found.append(1000 * (time.perf_counter() - start))
                    assert not result.is_error, result
            without, through = map(statistics.median, times)
            print(f"| {label} | {without:.2f} | {through:.2f} | {through - without:.2f} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=500)
    with tempfile.TemporaryDirectory() as home:
        asyncio.run(measure(Path(home), parser.parse_args().rounds))
