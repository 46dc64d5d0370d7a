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
    discarding = {effect.part for effect in local if _discards(effect)}
    if discarding:
        return _discarded([effect for effect in local if effect.part in discarding], call.cwd) if is_here else ""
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


def _discarded(effects: Sequence[Effect], folder: str) -> str:
    """`clean` takes untracked files and the others take changes: under the paths named, or in the whole tree."""
    cleans = {"clean" in effect.part.argv for effect in effects}
    named = [effect.real for effect in effects if effect.kind in ("write", "delete")]
    is_whole = not named or named[_MAX_PATHS:] or not all(map(is_known, named))
    is_whole = is_whole or any("reset" in effect.part.argv or "switch" in effect.part.argv for effect in effects)
    paths = [":/"] if is_whole else [f":(literal){path}" for path in named]
    options = [word for effect in effects if "clean" in effect.part.argv for word in effect.part.argv]
    takes_ignored = any(word[:1] == "-" and word[:2] != "--" and "x" in word.lower() for word in options)
    clause = _clause("; at stake: {}", folder, paths, False in cleans, True in cleans)
    return clause + ("; files that git ignores go too" if takes_ignored else "")


def _clause(template: str, folder: str, paths: Sequence[str], changes: bool = True, new_files: bool = True) -> str:
    try:
        states = [entry[:2] for entry in _status(folder, paths)]
    except (OSError, ValueError, subprocess.SubprocessError):
        return ""
    untracked = states.count("??") if new_files else 0
    changed = len(states) - states.count("??") if changes else 0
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
