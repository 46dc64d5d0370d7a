"""What saving costs, as whole hook processes in repositories of 2,000 and 100,000 files: `python -m bench.undo`."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROUNDS = 15


class Repository:
    """It has 20 changed files, 20 new ones, and 200 of ignored data."""

    def __init__(self, home, count):
        self.root, self.home, self.calls = home / "project", home, 0
        self.env = {"HOME": str(home), "PATH": os.environ["PATH"], "CLAUDE_PROJECT_DIR": str(self.root)}
        for number in range(count):
            self.write(self.source(number))
        self.write("node_modules/left/index.js")
        (self.root / ".gitignore").write_text("data/\nnode_modules/\n")
        self.run("git init -q && git config gc.auto 0")  # or the commit leaves git packing in the background
        self.run("git add -A && git -c user.name=a -c user.email=a@b.example commit -qm start")
        for name in [*map(self.source, range(20)), *[f"new/{number}.py" for number in range(20)]]:
            self.write(name)
        for number in range(200):
            self.write(f"data/{number}.csv")
        self.run(
            f"{Path(sys.executable).with_name('tool-guard')} init --profile daily --host claude; sleep 3; git status"
        )
        settings = json.loads((home / ".claude/settings.json").read_text())
        self.hook = settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"]
        self.send("SessionStart", source="startup")

    @staticmethod
    def source(number):
        return f"pkg{number // 1000}/part{number // 20 % 50}/file{number}.py"

    def write(self, name):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_text(os.urandom(1000).hex())

    def run(self, command, text=""):
        start = time.perf_counter()
        subprocess.run(
            command, shell=True, cwd=self.root, env=self.env, input=text.encode(), capture_output=True, check=True
        )
        return (time.perf_counter() - start) * 1000

    def send(self, event, **fields):
        return self.run(
            self.hook, json.dumps({"session_id": "a", "cwd": str(self.root), "hook_event_name": event, **fields})
        )

    def call(self, tool, **given):
        self.calls += 1
        return self.send("PreToolUse", tool_name=tool, tool_input=given, tool_use_id=str(self.calls))

    def turn(self):
        self.write("new/0.py")
        self.send("UserPromptSubmit", prompt="Go on.")
        return self.call("Bash", command="go test")

    def stored(self):
        return sum(
            path.stat().st_size for path in (self.home / ".local/state/tool-guard/undo").rglob("*") if path.is_file()
        )

    def undo(self, *words):
        program = Path(sys.executable).with_name("tool-guard")
        self.call("Bash", command="rm new/1.py")
        (self.root / "new/1.py").unlink()
        return self.run(f"{program} undo --yes {' '.join(words)}")


def measure(count):
    with tempfile.TemporaryDirectory(dir=Path(__file__).parent.parent / ".scratch") as home:
        it = Repository(Path(home), count)
        found = {"The first turn's save": f"{it.turn():.0f} ms"}
        before = it.stored()
        it.turn()
        found["Store growth in a turn that changes 2 KB"] = f"{(it.stored() - before) / 1000:.0f} KB"
        jobs = {
            "`git status`": lambda: it.run("git status"),
            "A read": lambda: it.call("Bash", command="ls pkg0"),
            "A test run": lambda: it.call("Bash", command="go test"),
            "The same, with the turn's save": it.turn,
            "An edit, saved": lambda: it.call("Edit", file_path=f"{it.root}/new/2.py", old_string="a", new_string="b"),
            "`rm -rf node_modules`": lambda: it.call("Bash", command="rm -rf node_modules"),
            "`rm -r` of 20 only copies": lambda: it.call("Bash", command="rm -r new"),
            "`git reset --hard`": lambda: it.call("Bash", command="git reset --hard"),
            "`undo`": it.undo,
            "`undo --turn`": lambda: it.undo("--turn"),
        }
        rounds = [{name: job() for name, job in jobs.items()} for _ in range(ROUNDS)]
        return {name: f"{statistics.median(each[name] for each in rounds):.0f} ms" for name in jobs} | found


if __name__ == "__main__":
    small, large = measure(2000), measure(100_000)
    print("| | 2,000 files | 100,000 files |\n|---|---|---|")
    for name in small:
        print(f"| {name} | {small[name]} | {large[name]} |")
