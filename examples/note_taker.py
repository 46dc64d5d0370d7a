"""A background agent that may read the whole project and write only under memory/.

    python examples/note_taker.py [PROJECT]

It is asked to refactor src/server.ts, is refused, and saves a note instead. The model is a script, so this needs no
key and no network; the loop, the tools and the guard are what a real agent would have.
Without PROJECT it works in a small temporary one.
"""

import asyncio
import os
import subprocess
import sys
import tempfile
from collections.abc import Generator
from pathlib import Path

from tool_guard import Guard

TASK = "Refactor src/server.ts to read its port from the environment"


def model() -> Generator[tuple[str, dict[str, str]], str, None]:
    """Yields each tool call, and is sent its result."""
    yield "bash", {"command": "ls src"}
    source = yield "file_read", {"file_path": "src/server.ts"}
    refactored = source.replace("3000", "process.env.PORT")
    result = yield "file_edit", {"file_path": "src/server.ts", "old_string": source, "new_string": refactored}
    if "only under memory/" in result:
        notes = yield "file_read", {"file_path": "memory/tasks.md"}
        note = f"- [ ] {TASK}. I may not edit it, so this is for the main agent.\n"
        yield "file_write", {"file_path": "memory/tasks.md", "content": notes + note}


def bash(command: str) -> str:
    return subprocess.run(["bash", "-c", command], capture_output=True, text=True).stdout


def file_read(file_path: str) -> str:
    return Path(file_path).read_text() if Path(file_path).exists() else ""


def file_write(file_path: str, content: str) -> str:
    Path(file_path).parent.mkdir(parents=True, exist_ok=True)
    Path(file_path).write_text(content)
    return "Saved."


def file_edit(file_path: str, old_string: str, new_string: str) -> str:
    return file_write(file_path, file_read(file_path).replace(old_string, new_string, 1))


TOOLS = {tool.__name__: tool for tool in (bash, file_read, file_write, file_edit)}


async def run_agent() -> None:
    guard = Guard.scoped(write=["memory/"], root=".")
    print(f"Task: {TASK}.")
    turns, result = model(), None
    while True:
        try:
            tool, input = turns.send(result)
        except StopIteration:
            break
        answer = await guard.can_use_tool(tool, input)
        result = TOOLS[tool](**answer["updatedInput"]) if answer["behavior"] == "allow" else answer["message"]
        print(f"\n[{answer['behavior']}] {tool} {next(iter(input.values()))}\n{result.rstrip()}".rstrip())
    print(f"\nmemory/tasks.md now holds:\n{file_read('memory/tasks.md')}", end="")


def main() -> None:
    with tempfile.TemporaryDirectory() as sample:
        file_write(f"{sample}/src/server.ts", "app.listen(3000);\n")
        project = Path(sys.argv[1] if len(sys.argv) > 1 else sample)
        if not (project / "src/server.ts").is_file():
            sys.exit(f"{project} has no src/server.ts")
        os.chdir(project)
        asyncio.run(run_agent())


if __name__ == "__main__":
    main()
