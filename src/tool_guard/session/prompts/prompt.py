"""The text from which a person decides on a call. Whatever the agent wrote stays within its line."""

from __future__ import annotations

from bisect import bisect_left

from tool_guard.core.calls import Basis
from tool_guard.core.display import one_line
from tool_guard.core.effects import GitStep, Kind, Place
from tool_guard.core.jsontext import dumps
from tool_guard.core.regex import Regex
from tool_guard.policy.explain.naming import short_path
from tool_guard.policy.explain.wording import action
from tool_guard.session.prompts.transcript import last_words
from tool_guard.state.log.redaction import Masking
from tool_guard.tools import FIELDS, KNOWN_TOOLS, PROMPT_TOOLS, common_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tool_guard.core.calls import Call, Decision

_TARGET_WIDTH = 240
_ARGUMENTS_WIDTH = 2000
_VALUE_WIDTHS = (1600, 600, 240, 80)
_MATCH_WIDTH = 40
_WHY_WIDTH = 200
_FILE_TOOLS = ("Read", "Write", "Edit", "MultiEdit", "NotebookEdit", "Delete", "apply_patch")
# The fields that a tool acts on. All that are given show, so that one which the host ignores cannot hide another.
_TARGETS = {
    **dict.fromkeys(["Bash", "Monitor", "PowerShell"], FIELDS["command"]),
    **dict.fromkeys(PROMPT_TOOLS, ("skill", "prompt", "message", "script")),
    "ShellInput": FIELDS["typed"],
    "Grep": FIELDS["text_pattern"],
    "Glob": FIELDS["name_pattern"],
    "WebFetch": FIELDS["url"],
    "WebSearch": ["query"],
}
_PURPOSES = ("description", "justification", "explanation", "instruction", "reason", "summary")
# Tools whose effects cannot be seen, but whose job is known.
_JOBS = {
    "Agent": "start a sub-agent, whose calls are judged in turn",
    "Workflow": "run a workflow of sub-agents, whose calls are judged in turn",
    "Skill": "load a skill's instructions",
    "CronCreate": "schedule a prompt for later",
    "ScheduleWakeup": "schedule a prompt for later",
    "SendMessage": "send a message to another agent",
    "WebSearch": "search the web",
}


def approval_prompt(
    call: Call, decision: Decision, root: str, transcript: str = "", implied: Call | None = None, lost: str = ""
) -> str:
    """All of the prompt but its closing question. `implied` is a command that the call would run, and `lost` leads."""
    asker = f" for the sub-agent {_tidy(call.agent, 60)}" if call.agent else ""
    lines = [
        f"🔒 Tool Guard: requesting {_tidy(call.tool, 100)}{asker}",
        f"Action: {_tidy(lost) + '; ' if lost else ''}{_action(call, decision, root, implied)}",
        f"Target: {_target(implied if implied and decision.effects else call, decision, root)}",
        f"Why: {_why(call, transcript)}",
        f"Rule: {_rule(decision)}",
    ]
    return "\n   ".join(lines)


def _action(call: Call, decision: Decision, root: str, implied: Call | None) -> str:
    tool = common_name(call.tool)
    effects = decision.effects
    if tool in _JOBS and not (implied and any(effect.part.source != tool for effect in effects)):
        return _JOBS[tool] + (", which may run shell commands" if implied else "")
    if tool.startswith("mcp__"):
        server, _, name = tool.removeprefix("mcp__").partition("__")
        effects = [effect for effect in effects if effect.kind is not Kind.UNKNOWN]
        if not effects:
            return f"call `{_tidy(name, 60)}` on the MCP server `{_tidy(server, 60)}`, with effects that cannot be seen"
    return _tidy(action(effects, root, decision.world, decision.cause))


def _target(call: Call, decision: Decision, root: str) -> str:
    tool = common_name(call.tool)
    if tool in _FILE_TOOLS and decision.effects:
        paths = {short_path(effect.target, root, decision.world): None for effect in decision.effects[:200]}
        focus = short_path(decision.cause.target, root, decision.world) if decision.cause else ""
        return _tidy(", ".join(paths), _TARGET_WIDTH, focus)
    named = [call.input[field] for field in _TARGETS.get(tool, ()) if call.input.get(field) is not None]
    pattern = Regex(decision.match) if decision.match else None
    if not named or not all(isinstance(each, str) for each in named):
        return _arguments(call, pattern)
    text = "; ".join(named)
    # A gate on the whole tool has no cause, and then the part that matters is one that does more than look.
    acting = [effect for effect in decision.effects if effect.kind not in (Kind.READ, Kind.STAT, Kind.USE)]
    cause = decision.cause or min(
        acting, key=lambda effect: effect.kind not in (Kind.DESTROY, Kind.DELETE), default=None
    )
    part = cause.part if cause else None
    while part and part.parent and not (part.source and part.source in text):
        part = part.parent
    return _tidy(text, _TARGET_WIDTH, _match(pattern, text) or (part.source if part else "")) or "(nothing)"


def _arguments(call: Call, pattern: Regex | None) -> str:
    """Nothing else tells what such a call does, so its arguments show, and the long ones share the room."""
    arguments = Masking().data(dict(call.input))
    for width in _VALUE_WIDTHS:
        text = dumps(_shortened(arguments, width, pattern)).decode()
        if len(text) <= _ARGUMENTS_WIDTH:
            break
    return one_line(_cut(text, _ARGUMENTS_WIDTH, pattern))


def _shortened(value: object, width: int, pattern: Regex | None) -> object:
    if isinstance(value, dict):
        return {_squeezed(str(name)): _shortened(item, width, pattern) for name, item in value.items()}
    if isinstance(value, list):
        return [_shortened(item, width, pattern) for item in value]
    return _cut(_squeezed(value), width, pattern) if isinstance(value, str) else value


def _cut(text: str, width: int, pattern: Regex | None) -> str:
    """The text's two ends and what the pattern found, with the size of each gap."""
    if len(text) <= width:
        return text
    found = _match(pattern, text)
    middles = [text.find(found) + len(found)] if found else []
    room = width // (2 + len(middles))
    shown, done = "", 0
    for start in (0, *[middle - room // 2 for middle in middles], len(text) - room):
        gap = f" [… {start - done:,} more characters …] " if start > done else ""
        shown, done = shown + gap + text[max(start, done) : start + room], max(done, start + room)
    return shown


def _match(pattern: Regex | None, text: str) -> str:
    """The text that ends where the pattern first matches. A `Regex` tells only whether it does."""
    if pattern is None or not pattern.search(text):
        return ""
    end = bisect_left(range(len(text)), True, key=lambda length: pattern.search(text[:length]))
    return text[max(0, end - _MATCH_WIDTH) : end]


def _why(call: Call, transcript: str) -> str:
    # In another tool a `description` is data, such as an issue's.
    fields = _PURPOSES if common_name(call.tool) in KNOWN_TOOLS else ()
    words = next((text for field in fields if isinstance(text := call.input.get(field), str) and text.strip()), "")
    if not words and transcript and not call.agent:
        words = last_words(transcript)
        words = words if len(words) <= _WHY_WIDTH else "…" + words[1 - _WHY_WIDTH :]
    words = _tidy(" ".join(words.split()).replace('"', "'"), _WHY_WIDTH)
    return f'"{words}" (the agent\'s words)' if words else "the agent gave no reason"


def _rule(decision: Decision) -> str:
    rule = f"{_tidy(decision.rule, 100)} ({_tidy(decision.layer, 100)})"
    cause = decision.cause
    if decision.basis is Basis.GUARD:
        # The action says why a guard stops the call, unless that is for some file inside a folder.
        is_inside = cause is not None and isinstance(cause.on, Place | GitStep) and decision.reason.endswith(")")
        is_plain = not is_inside or decision.reason.startswith("it would lose")
    else:
        is_plain = decision.basis is Basis.TOOL and cause is None
    return rule if is_plain and not decision.lost_trust else f"{rule}: {_tidy(decision.reason, 1000)}"


def _tidy(text: str, width: int = 0, focus: str = "") -> str:
    return _squeezed(one_line(_squeezed(text), width, _squeezed(focus)))


def _squeezed(text: str) -> str:
    """A run of spaces could push text out of sight, or wrap so that it looks like a line of ours."""
    return " ".join(filter(None, text.replace("\t", " ").split(" ")))
