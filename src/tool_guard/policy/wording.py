"""Effects and decisions in plain English, for the person who decides and the agent that was refused."""

from __future__ import annotations

import os

from tool_guard.display import counted, one_line
from tool_guard.files import Files, is_within
from tool_guard.model import PATH_KINDS, UNKNOWN, is_known

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from tool_guard.model import Decision, Effect

MAX_COUNTED = 5000
_MAX_PHRASES = 3
_WIDTH = 100
# Most serious first, which is the order that they are told in.
_PHRASES = {
    "tamper": "change the guard itself ({})",
    "remote-code": "run downloaded or decoded code ({})",
    "destroy": "lose work or data for good ({})",
    "publish": "publish a release ({})",
    "privilege": "gain or hand out privileges ({})",
    "delete": "delete {}",
    "send": "send data to {}",
    "unparsed": "run shell syntax that cannot be parsed ({})",
    "opaque": "run something that cannot be worked out ({})",
    "change": "change the system or a service ({})",
    "write": "write {}",
    "unknown": "do something that is not described ({})",
    "run": "run the project's code ({})",
    "repo": "change the git repository ({})",
    "fetch": "fetch from {}",
    "copy": "copy {}",
    "read": "read {}",
    "use": "use {}",
    "stat": "look at {}",
}
_RANKS = {kind: rank for rank, kind in enumerate(_PHRASES)}
_MARKED = {"move": "move {}", "create": "create {}", "edit": "edit {}", "link": "replace {}"}


def short_path(path: str, root: str) -> str:
    """From the project root or `~` where it lies under one."""
    home = os.path.expanduser("~")
    for folder, prefix in ((root, ""), (os.path.realpath(root), ""), (home, "~/")):
        if folder != "/" and is_within(path, folder):
            path = (prefix + path[len(folder) + 1 :]).rstrip("/") or "."
            break
    return one_line(path, _WIDTH, path[-_WIDTH:])


def phrase(effect: Effect, root: str) -> str:
    """What one effect does, to follow the words "the call would"."""
    template = _PHRASES.get(effect.kind, "{}")
    if effect.kind in PATH_KINDS:
        template = next((_MARKED[mark] for mark in _MARKED if mark in effect.marks), template)
        if effect.kind == "read" and "search" in effect.marks:
            template = "search {}"
        text = template.format(_place(effect, root))
    elif effect.target.strip(UNKNOWN):
        text = template.format(one_line(effect.target, _WIDTH))
    else:
        text = template.removesuffix(" ({})").format("an unknown host")
    return f"{text} on {one_line(effect.remote, _WIDTH)}" if effect.remote else text


def _place(effect: Effect, root: str) -> str:
    if len(effect.target) == 1 and not is_known(effect.target):
        return "a path that cannot be worked out" + (", and everything in it" if "recursive" in effect.marks else "")
    name = one_line(effect.target, _WIDTH) if effect.remote else short_path(effect.target, root)
    real = name if effect.remote else short_path(effect.real or effect.target, root)
    link = f" (really {real})" if real != name else ""
    files = Files("")
    is_local = not effect.remote and is_known(effect.real)
    if "recursive" not in effect.marks or (is_local and files.exists(effect.real) and not files.is_folder(effect.real)):
        return name + link
    folder = f"{name.rstrip('/')}/"
    if effect.search is not None and effect.search.include:
        return f"the files named {one_line(', '.join(effect.search.include), _WIDTH)} under {folder}{link}"
    if "bulk" in effect.marks or effect.kind not in ("delete", "copy"):
        return f"files under {folder}{link}"
    if is_local and files.link_target(effect.real) is not None:
        return f"the link {name}"
    count = _count(files, effect.real) if is_local and effect.kind == "delete" and files.exists(effect.real) else ""
    return f"the folder {folder}{link} and everything in it{count}"


def _count(files: Files, folder: str) -> str:
    count = 0
    pending = [folder]
    for current in pending:
        for name, is_folder in files.entries(current):
            if is_folder:
                pending.append(f"{current}/{name}")
            else:
                count += 1
            if count > MAX_COUNTED:
                return f" (over {MAX_COUNTED:,} files)"
            if len(pending) > MAX_COUNTED:
                return f" (over {MAX_COUNTED:,} folders)"
    return f" ({counted(count, 'file')})"


def action(effects: Sequence[Effect], root: str, cause: Effect | None = None) -> str:
    """What a call does, on one line: the effect that a rule hit, then the most serious of the others."""
    ranked = sorted(effects, key=lambda effect: (effect is not cause, _RANKS.get(effect.kind, 0)))
    if any(_RANKS.get(effect.kind, 0) < _RANKS["use"] for effect in ranked):
        ranked = [effect for effect in ranked if effect is cause or effect.kind not in ("use", "stat")]
    distinct = list({(e.kind, e.target, e.remote): e for e in reversed(ranked)}.values())
    order = {id(effect): index for index, effect in enumerate(ranked)}
    distinct.sort(key=lambda effect: order[id(effect)])
    phrases = [phrase(effect, root) for effect in distinct[:_MAX_PHRASES]]
    if len(distinct) > _MAX_PHRASES:
        phrases.append(f"and {len(distinct) - _MAX_PHRASES:,} more")
    return "; ".join(phrases) or "nothing that touches files, the network or the system"


def refusal(decision: Decision, tool: str, root: str = "") -> str:
    """The whole text of a denial. Its first line stands alone, since some hosts show no more."""
    needs = "needs the user's approval, which could not be had" if decision.verdict == "ask" else "is denied"
    lines = [f"Tool Guard: this {one_line(tool, _WIDTH)} call {needs}: {one_line(decision.reason, 1000).rstrip('.')}."]
    if decision.cause is not None:
        lines.append(f"It would {phrase(decision.cause, root or '/')}.")
    lines += [
        f"Rule: {one_line(decision.rule, _WIDTH)} ({one_line(decision.layer, _WIDTH)})",
        f"Instead: {one_line(decision.instead, 1000) or 'Carry on with work that does not need this call.'}",
        "Do not try another route to the same result. Tell the user what you wanted to do and why,"
        " so that they can do it themselves or change the policy.",
    ]
    return "\n".join(lines)
