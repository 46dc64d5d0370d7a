"""Telling a command that ends one process or container from one that ends all of a sort."""

from __future__ import annotations

from tool_guard.core.text import word_set
from tool_guard.programs.matching import program_name, read

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from tool_guard.programs.description import Rule
    from tool_guard.programs.run import Action, Run

# Runtimes, shells and desktop programs: the user, and the agent's host, run their own under the same name.
_SHARED = word_set("""
    node nodejs npm npx pnpm yarn bun deno python pythonw java ruby php perl dotnet beam.smp electron
    sh bash zsh fish pwsh powershell tmux screen ssh sshd docker dockerd claude codex gemini copilot opencode
    code cursor windsurf zed idea pycharm xcode vim nvim emacs terminal iterm kitty alacritty ghostty wezterm warp
    chrome chromium firefox safari msedge brave arc opera slack discord zoom teams outlook thunderbird spotify excel
    word finder windowserver loginwindow explorer xorg gnome-shell gnome-terminal plasmashell
    cmd conhost windowsterminal
""")
_FILTERS = ("grep", "egrep", "fgrep", "rg")
_FINDERS = ("pgrep", "pidof")
_PASSING = ("xargs", "awk", "cut", "sed", "tr", "head", "tail", "sort", "uniq", "sudo", "echo", "kill", "read")
_FARTHEST = 12


def _is_shared(pattern: str) -> bool:
    """`node`, `^python3.12$`, `[n]ode`, `/usr/bin/java`, `Google Chrome`, and a pattern that fits anything."""
    name = pattern.lower().replace("[", "").replace("]", "").replace("\\", "").strip("^$.*() ")
    for prefix in ("/usr", "/local", "/opt/homebrew", "/bin/", "google ", "google-", "visual studio ", "microsoft "):
        name = name.removeprefix(prefix)
    name = name.removesuffix(".exe").removesuffix(".app").removesuffix(" browser").removesuffix("-browser")
    return not name or name.rstrip("0123456789.*") in _SHARED


def _shared(run: Run, rule: Rule) -> None:
    """`shared name patterns` gives `name` those that are the bare name of a runtime or a desktop program."""
    found = [pattern for pattern in run.terms(rule, 1) if any(map(_is_shared, pattern.split("|")))]
    if found:
        run.values[rule.terms[0][0]] = found


def _picked(run: Run, rule: Rule) -> None:
    """`picked name`: if the ids come from a listing just before, gives `name` the one pattern that narrows it.

    That is the empty pattern for a whole listing.
    """
    patterns: list[str] = []
    for part in run.trace.commands[-2:-_FARTHEST:-1]:
        program = program_name(part.argv[0])
        if program == "awk" and part.argv[-1][:1] == "/":
            patterns.append(part.argv[-1].split("/")[1])
        if program in _PASSING:
            continue
        values = read(part.argv).values
        if program in _FILTERS or program in _FINDERS:
            patterns += [] if "any_line" in values else values.get("patterns", [])
        if program in _FILTERS:
            continue
        lists = program in _FINDERS or (program == "ps" and patterns) or values.get("verb") in (["ps"], ["ls"])
        if lists and "narrow" not in values and (len(patterns) < 2 or program == "pidof"):
            run.values[rule.terms[0][0]] = patterns or [""]
        return


ACTIONS: Mapping[str, Action] = {"shared": _shared, "picked": _picked}
