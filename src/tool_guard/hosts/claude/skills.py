"""The shell commands written into a skill. Claude Code runs them when the skill is used, with no event for Bash."""

import os
import re
import shlex
from collections.abc import Iterator
from pathlib import Path

from tool_guard.core.disk import Disk
from tool_guard.core.limits import MAX_COMMAND
from tool_guard.core.system import native
from tool_guard.hosts.claude.changes import user_folder

_INLINE = re.compile(r"```!(.*?)```|(?<!\S)!`([^`]+)`", re.DOTALL)
_HEADER = re.compile(r"\A\s*---(.*?)^---", re.DOTALL | re.MULTILINE)
_PLACEHOLDER = re.compile(r"\$ARGUMENTS\[(\d+)\]|\$(ARGUMENTS|\w+)|\$\{(CLAUDE_SKILL_DIR|CLAUDE_PROJECT_DIR)\}")
_SKIPPED = frozenset([".git", "node_modules", ".venv", "__pycache__"])
_MAX_FOLDERS = 5000
_UNREADABLE = 'eval "$unreadable_skill"'
# It does nothing, so no guard objects, but a policy that denies or gates Bash still holds for it.
_NOT_FOUND = ": this skill may run commands, and its file was not found"


def inline_script(skill: str, args: str, project: str, cwd: str) -> str:
    """What using the skill runs, as one script. Where several skills answer to the name, it holds them all."""
    name = re.split("[:/]", skill.strip())[-1].casefold()
    scripts: list[str] = []
    is_found = False
    for path in dict.fromkeys(_candidates(project, cwd)):
        text = Disk().text(str(path), MAX_COMMAND)
        own_name = path.parent.name if path.name.casefold() == "skill.md" else path.stem
        if text is None:
            scripts += [_UNREADABLE] if own_name.casefold() == name else []
            continue
        header = found[1] if (found := _HEADER.match(text.removeprefix("\ufeff"))) else ""
        if name == own_name.casefold() or name in re.findall(r"[\w.-]+", _header_value(header, "name").casefold()):
            values = _arguments(args, header) | {"CLAUDE_SKILL_DIR": str(path.parent), "CLAUDE_PROJECT_DIR": project}
            scripts += [_filled(block or line, values).strip() for block, line in _INLINE.findall(text)]
            is_found = True
    scripts = list(dict.fromkeys(scripts))
    if len(scripts) > 1:  # each runs in a shell of its own, so one's open quote or `cd` must not reach the next
        return "\n".join(f"bash -c {shlex.quote(script)}" for script in scripts)
    return "".join(scripts) if is_found or scripts else _NOT_FOUND


def _header_value(header: str, key: str) -> str:
    """The text of a YAML value, with the lines that continue it."""
    found = re.search(rf"^[\"']?{key}[\"']? *:(.*(?:\n[ \t-].*)*)", header, re.MULTILINE)
    return found[1] if found else ""


def _arguments(args: str, header: str) -> dict[str, str]:
    try:
        words = shlex.split(args)
    except ValueError:
        words = args.split()
    names = re.findall(r"\w+", _header_value(header, "arguments"))
    return {
        "ARGUMENTS": args,
        **{str(n): word for n, word in enumerate(words)},
        **dict(zip(names, words, strict=False)),
    }


def _filled(command: str, values: dict[str, str]) -> str:
    """The model's arguments go in unquoted, so they can add commands of their own."""
    return _PLACEHOLDER.sub(lambda found: values.get(found[1] or found[2] or found[3], found[0]), command)


def _candidates(project: str, cwd: str) -> Iterator[Path]:
    project, cwd = native(project), native(cwd)
    user = Path(native(user_folder()))
    above = [folder / ".claude" for start in (project, cwd) for folder in (Path(start), *Path(start).parents)]
    for owner in dict.fromkeys([user, Path("/etc/claude-code/.claude"), *above]):
        yield from _definitions(owner)

    for folder, names, _ in _walk(user / "plugins"):
        if "skills" in names or "commands" in names:
            yield from _definitions(Path(folder))
    for folder, names, _ in _walk(Path(project)):
        if ".claude" in names:
            yield from _definitions(Path(folder, ".claude"))


def _definitions(owner: Path) -> Iterator[Path]:
    for kind in ("skills", "commands"):
        for folder, _, names in _walk(owner / kind, names_skills=True):
            for name in names:
                if name.casefold() == "skill.md" or (kind == "commands" and name.endswith(".md")):
                    yield Path(folder, name)


def _walk(top: Path, names_skills: bool = False) -> Iterator[tuple[str, list[str], list[str]]]:
    """Nearest folders first, links followed, and bounded. Outside a skill, `node_modules` may be the name of one."""
    pending = [str(top)]
    for folder in pending:
        _, folders, files = next(os.walk(folder), ("", [], []))
        yield folder, folders, files
        room = max(0, _MAX_FOLDERS - len(pending))
        skipped = () if names_skills and "SKILL.md" not in files else _SKIPPED
        pending += [f"{folder}/{name}" for name in folders if name not in skipped][:room]
