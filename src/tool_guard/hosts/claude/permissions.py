"""Claude Code's `permissions` lists as a policy. An allow gains no further command or path."""

import json
import re
from pathlib import Path
from typing import Any

from tool_guard.core.effects import is_loopback
from tool_guard.core.system import native
from tool_guard.core.text import word_set
from tool_guard.hosts.claude import sandbox, shell_settings
from tool_guard.hosts.claude.changes import settings_files
from tool_guard.policy.layer import PolicyError, names_any
from tool_guard.policy.loading.load import parse_policy
from tool_guard.tools import common_name
from tool_guard.wiring import WiringError
from tool_guard.wiring.host import Imported
from tool_guard.wiring.settings import Settings

Entry = tuple[str, Any]  # a policy's section, and a rule in it

_TIERS = {"deny": "deny", "ask": "gate", "allow": "allow"}  # in the order in which Claude Code tries them
_RULE = re.compile(r"([\w*.-]+)(?:\((.*)\))?", re.DOTALL)
_PLAIN_WORDS = re.compile(r"[\w./][\w./+-]*( [\w./:@=+,~-]+)*")
_INPUT_FIELD = re.compile(r"(run_in_background|dangerouslyDisableSandbox|model|isolation|subagent_type) ?: ?(.+)")
_NAME_FIELDS = {"Agent": "subagent_type", "Skill": "skill"}
_ACCESS = dict.fromkeys(["Read", "Grep", "Glob"], "read") | dict.fromkeys(
    ["Edit", "Write", "MultiEdit", "NotebookEdit"], "write"
)
# Claude Code looks at what these start, whatever rule allows them. An allow rule of ours would not.
_STARTERS = word_set("find watch setsid ionice flock timeout time nice nohup stdbuf xargs command builtin noglob")
# The other tools that our form of such an allow holds for.
_ALSO_GRANTS = {"Bash": ("monitor", "powershell"), "Read": ("grep", "glob", "bash", "monitor", "powershell")}
_MEND = "Mend that entry, then run this again. Nothing was written."


class _NotCarried(Exception):
    """No rule of ours means the same, for the reason in the message."""


def import_permissions(root: Path) -> Imported:
    """From the user's, the project's and the local settings. Raises WiringError for a restriction that is malformed."""
    files = [*map(Settings, dict.fromkeys([Path(native(path)) for path in settings_files(str(root))]))]
    result = Imported(sources=[settings.path for settings in files if "permissions" in settings.value])
    rules: dict[str, tuple[str, Entry]] = {}
    blockers: dict[str, str] = {}  # a tool -> an entry that would no longer hold against the allows of that tool
    if any(str(text).startswith("Read(!") for each in files for text in _entries(each, "allow")):
        blockers["read"] = "a negation"
    for kind, tier in _TIERS.items():
        for settings, text in [(each, text) for each in files for text in _entries(each, kind)]:
            shown = f"{settings.path}: {kind} {json.dumps(text, ensure_ascii=False)[:200]}"
            if not (rule := isinstance(text, str) and _RULE.fullmatch(text.strip())):
                fault = f"{shown} is malformed: a rule is a string, `Tool` or `Tool(specifier)`"
                if tier != "allow":
                    raise WiringError(fault, _MEND)
                result.left.append(fault)
                continue
            tool, content = rule[1], None if rule[2] == "*" else rule[2]
            anchor = _user_anchor(settings.path.parent) if settings is files[0] else "."
            try:
                if tier == "allow" and (blocker := _blocker(tool, content, blockers)):
                    raise _NotCarried(f"it would be wider than it is beside {blocker}")
                entries, change = _translated(tool, content, tier == "allow", anchor)
                for section, entry in entries:
                    parse_policy({section: {tier: [entry]}}, "")
            except (_NotCarried, PolicyError) as error:
                result.left.append(f"{shown}: {error.problem if isinstance(error, PolicyError) else error}")
                blockers |= {} if tier == "allow" else {_family(tool): f"{kind} `{text}`, which was not carried over"}
                continue
            if tier != "allow" and content is None:  # our allow rules come before a tool's gate, and theirs after
                for _, name in entries:
                    blockers |= dict.fromkeys([name.lower(), f"{kind} {name.lower()}"], f"{kind} `{text}`")
            for entry in entries:
                rules.setdefault(json.dumps(entry), (tier, entry))
            result.carried += 1
            change = change if text.isprintable() else "it holds an invisible character, so it may match nothing"
            result.changed += [f"{shown}: {change}"] if change else []
    for tier, (section, entry) in rules.values():
        result.policy.setdefault(section, {}).setdefault(tier, []).append(entry)
    for settings in files:
        others = [key for key in settings.get("permissions") if key not in _TIERS]
        result.left += [f"{settings.path}: `permissions.{key}`: a policy has no such setting" for key in others]
    return result


def _entries(settings: Settings, kind: str) -> list[Any]:
    """Without those that `install` put there."""
    ours = sandbox.SANDBOX.written(settings).get(f"permissions.{kind}", [])
    ours = [*ours, *shell_settings.added(settings)] if kind == "deny" else ours
    return [text for text in settings.list_at("permissions", kind) if text not in ours]


def _user_anchor(folder: Path) -> str:
    return f"~/{folder.relative_to(Path.home()).as_posix()}" if folder.is_relative_to(Path.home()) else str(folder)


def _family(tool: str) -> str:
    """The tools that one rule of theirs can speak for: those that read, those that edit, or an MCP server's."""
    name = "__".join(common_name(tool).lower().split("__")[:2])
    return {"read": "read", "write": "edit"}.get(_ACCESS.get(tool, ""), name)


def _blocker(tool: str, content: str | None, blockers: dict[str, str]) -> str:
    names = [tool.lower(), _family(tool), *(f"ask {name}" for name in _ALSO_GRANTS.get(tool, ()) if content)]
    return next((entry for glob, entry in blockers.items() if names_any(glob, names)), "")


def _translated(tool: str, content: str | None, is_allow: bool, anchor: str) -> tuple[list[Entry], str]:
    """Our rules for one of theirs, and how they differ from it. `anchor` is where its `/path` starts."""
    name = common_name(tool)
    if is_allow and not re.fullmatch(r"mcp__[^*]+?(__.+)?" if tool.startswith("mcp__") else r"[A-Z]\w*", tool):
        raise _NotCarried("Claude Code allows nothing by this name")
    if is_allow and name != tool and tool != "Task":
        raise _NotCarried(f"Claude Code has no tool of this name, and here it would mean {name}")
    if content is None:
        is_server = name.startswith("mcp__") and name.count("__") == 1 and "*" not in name
        names = [f"{name}__*"] if is_server else ["Edit", "Write"] if name == "Edit" else [name]
        return [("tools", each) for each in names], ""
    content = re.sub(r"\\([()\\])", r"\1", content).strip()
    if not content:
        raise _NotCarried("its brackets are empty")
    if not is_allow and (named := _INPUT_FIELD.fullmatch(content)):
        return [_pattern(name, named[2], field=named[1])], ""
    if name == "Bash":
        return _allowed_command(content) if is_allow else _restricted_command(content)
    if name in _ACCESS:
        return [_path(name, content, is_allow, anchor)], ""
    if is_allow:
        raise _NotCarried(f"a policy can allow only the whole of {name}")
    if name == "WebFetch" and content.startswith("domain:"):
        return _domain(content.removeprefix("domain:").strip().rstrip(".").lower())
    if name in _NAME_FIELDS:
        change = "narrower: it misses a call that names no type" if content == "general-purpose" else ""
        return [_pattern(name, content, field=_NAME_FIELDS[name])], change
    if name == "PowerShell":
        return [_pattern(name, content)], "narrower: it misses aliases and other letter case"
    raise _NotCarried(f"no rule of a policy reads this specifier of {name}")


def _split(content: str) -> tuple[str, str]:
    """The text before a final wildcard, and that wildcard: ` *` for more words, `*` for more text, or none."""
    if content.endswith((":*", " *")):
        return content[:-2].rstrip(), " *"
    return (content[:-1], "*") if content.endswith("*") and not content.endswith("\\*") else (content, "")


def _allowed_command(content: str) -> tuple[list[Entry], str]:
    start, wildcard = _split(content)
    if not _PLAIN_WORDS.fullmatch(start):
        raise _NotCarried("an allow rule holds only plain words, with a wildcard at the end")
    if not wildcard:
        raise _NotCarried(f'it is exact, and {{"run": "{start}"}} would allow further arguments too')
    if (program := start.split()[0].rpartition("/")[2]) in _STARTERS:
        raise _NotCarried(f"here it would also allow whatever `{program}` starts")
    return [("commands", {"run": start})], f"narrower: only `{start}` as whole words" if wildcard == "*" else ""


def _restricted_command(content: str) -> tuple[list[Entry], str]:
    start, wildcard = _split(content)
    # The regex holds their meaning to the letter. The command adds the other ways to write the same.
    entries = [("commands", {"run": start})] if _PLAIN_WORDS.fullmatch(start) else []
    if not entries or wildcard == "*":
        return [*entries, _pattern("Bash", content)], ""
    return entries, "" if wildcard else "wider: it also holds with further arguments"


def _pattern(tool: str, content: str, **more: str) -> Entry:
    start, wildcard = _split(content)
    pieces = re.findall(r"\\\*|.", start, re.DOTALL)
    body = "".join(
        {"*": ".*", "\\*": "\\*"}.get(each) or re.sub(r"[][.(){}+?|^$\\]", r"\\\g<0>", each) for each in pieces
    )
    ending = {" *": "([[:space:]]|$)", "*": "", "": "$"}[wildcard]
    return "patterns", {"tool": tool, **more, "match": f"^{body}{ending}"}


def _domain(host: str) -> tuple[list[Entry], str]:
    if host == "*":
        return [("tools", "WebFetch")], "wider: it also holds for `curl` and other web clients"
    if not re.fullmatch(r"[\w*.-]+", host) or is_loopback(host):
        raise _NotCarried("a `targets` rule takes a host's name alone, and never loopback")
    return [("targets", {"host": host})], "wider: it holds for every tool and program"


def _path(tool: str, content: str, is_allow: bool, anchor: str) -> Entry:
    if content.startswith("!"):
        raise _NotCarried("a rule cannot hold a negation")
    if content.startswith("/"):
        glob = content[1:] if content.startswith("//") else anchor + content
    elif content.startswith("~/"):
        glob = content
    else:  # a name alone is at any depth, as in gitignore. So is a restriction's `name/**`.
        glob = content.removeprefix("./")
        glob = f"**/{glob}" if not is_allow and re.fullmatch(r"(?!\*\*|\.\.)[^/]+/\*\*", glob) else glob
    rule = {"glob": glob, "access": _ACCESS[tool]}
    if is_allow and tool not in ("Read", "Edit"):
        raise _NotCarried("Claude Code reads paths only in Read and Edit rules")
    if is_allow and tool == "Edit":
        raise _NotCarried(f"{json.dumps(rule)} in `paths.allow` would also let the shell delete and move there")
    return "paths", rule
