"""Repositories in a given state, and a disk that is only a dict."""

import os
import py_compile
import stat
import subprocess

from tool_guard.core.disk import Disk

KEY = "zq7Fk9Lm" + "N2vB8cW4"


def git(folder, *commands):
    """Each command is words. Returns what the last one prints."""
    for command in commands:
        argv = ["git", "-c", "user.name=Dev", "-c", "user.email=dev@example.com"]
        argv += ["-c", "gc.auto=0", *command.split()]  # or a large commit leaves git packing in the background
        done = subprocess.run(argv, cwd=folder, check=True, capture_output=True, text=True)
    return done.stdout


def commit(folder, message="work"):
    git(folder, "add -A", f"commit -qm {message} --allow-empty")


class FakeDisk(Disk):
    """`files` maps each absolute path to its text. `answers` maps a git subcommand to the fields that it prints."""

    def __init__(self, files, answers=None):
        self.files, self.answers = files, answers or {}
        self.folders = {}
        for path in files:
            is_folder = False
            while path:
                path, _, name = path.rpartition("/")
                self.folders.setdefault(path, {})[name] = is_folder
                is_folder = True
        super().__init__()

    def status(self, path):
        path = os.path.normpath(path).rstrip("/")
        if path not in self.files and path not in self.folders:
            return None
        mode = stat.S_IFREG if path in self.files else stat.S_IFDIR
        return os.stat_result((mode | 0o755, 1, 1, 1, 0, 0, len(self.files.get(path, "")), 0, 0, 0))

    def exists(self, path):
        return self.status(path) is not None

    def link_target(self, path):
        return None

    def scan(self, folder):
        return iter(self.folders.get(folder.rstrip("/"), {}).items())

    def head(self, path, limit):
        return self.files[path].encode()[:limit] if path in self.files else None

    def git(self, folder, arguments, given=b""):
        fields = next((fields for command, fields in self.answers.items() if command in arguments), ())
        return "".join(f"{field}\0" for field in fields).encode()


def script_with_library(path, code):
    """A Python script that leaves the code to a compiled library, which the guard cannot see into."""
    path.write_text(code)
    py_compile.compile(path, path.with_name("library.pyc"), doraise=True)
    path.write_text("import library\n")
