"""What a deletion or a discard would cost, where git can say so quickly."""

import os
import shutil
import subprocess
from collections.abc import Sequence

from tool_guard.display import counted
from tool_guard.model import Call, Effect, is_known
from tool_guard.state.folders import home_folder

_SECONDS = 1
_MAX_PATHS = 200
_DISCARDING = frozenset(["reset", "checkout", "restore", "clean", "switch"])
_ELSEWHERE = ("cd ", "pushd ", " -C", "--git-dir", "--work-tree", "GIT_")
# Not PATH, which a repository can set for the hook.
_SYSTEM_FOLDERS = "/opt/homebrew/bin:/usr/local/bin:/usr/bin:/bin:/run/current-system/sw/bin"


def uncommitted(call: Call, effects: Sequence[Effect]) -> str:
    """A clause for the end of the action, or nothing."""
    local = [effect for effect in effects if not effect.remote]
    is_here = not any(sign in str(call.input.get("command")) for sign in _ELSEWHERE) and "workdir" not in call.input
    if is_here and any(_discards(effect) for effect in local):
        return _clause("; the working tree has {}", call.cwd, [":/"])
    paths = [
        effect.real
        for effect in local
        if effect.kind == "delete" and "move" not in effect.marks and effect.search is None and is_known(effect.real)
    ]
    paths = [path for path in paths[:_MAX_PATHS] if os.path.lexists(path)]
    if not paths:
        return ""
    folder = os.path.commonpath([path if os.path.isdir(path) else os.path.dirname(path) for path in paths])
    return _clause("; git cannot bring back {}", folder, [f":(literal){path}" for path in paths])


def _discards(effect: Effect) -> bool:
    argv = effect.part.argv
    is_git = bool(argv) and os.path.basename(argv[0]) == "git"
    return is_git and effect.kind in ("destroy", "delete") and not _DISCARDING.isdisjoint(argv)


def _clause(template: str, folder: str, paths: Sequence[str]) -> str:
    try:
        states = [entry[:2] for entry in _status(folder, paths)]
    except (OSError, ValueError, subprocess.SubprocessError):
        return ""
    untracked = states.count("??")
    changed = len(states) - untracked
    losses = [f"uncommitted changes in {counted(changed, 'file')}"] if changed else []
    losses += [counted(untracked, "untracked file")] if untracked else []
    return template.format(" and ".join(losses)) if losses else ""


def _status(folder: str, paths: Sequence[str]) -> list[str]:
    """`git status`, with everything off through which a repository's configuration could start a program."""
    names = _git(folder, {}, "config", "-z", "--name-only", "--list")
    settings = {"core.fsmonitor": "false", "core.hooksPath": os.devnull}
    settings |= {name: "" for name in names if name.startswith("filter.")}
    options = ["--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=all"]
    return _git(folder, settings, "status", *options, "--", *paths)


def _git(folder: str, settings: dict[str, str], *arguments: str) -> list[str]:
    git = shutil.which("git", path=_SYSTEM_FOLDERS)
    if git is None or any("=" in name for name in settings):  # `-c` cannot name such a filter
        raise ValueError("git cannot be run safely")
    done = subprocess.run(
        [git, *[word for name, value in settings.items() for word in ("-c", f"{name}={value}")], *arguments],
        cwd=folder,
        # A partial clone would fetch what it lacks, by a command of its choosing.
        env={"HOME": home_folder(), "GIT_OPTIONAL_LOCKS": "0", "GIT_ALLOW_PROTOCOL": "none", "GIT_NO_LAZY_FETCH": "1"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        timeout=_SECONDS,
        check=True,
    )
    return os.fsdecode(done.stdout).split("\0")[:-1]
