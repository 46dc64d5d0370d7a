"""Carries out a session command, typed in the host or given in the user's own terminal."""

import shlex
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from tool_guard.core.text import has_wildcard
from tool_guard.guard import Guard
from tool_guard.hosts.event import Event, Reply
from tool_guard.policy.layer import PolicyError
from tool_guard.policy.loading.lint import accidental_hit
from tool_guard.policy.loading.load import parse_policy
from tool_guard.session.context import guard_for, session_of
from tool_guard.session.control import away, layer, summary
from tool_guard.session.control.person import started_from
from tool_guard.session.control.status import status_report
from tool_guard.session.control.words import Command, CommandError, is_known_tool, parse, split, usage
from tool_guard.session.live import update_live
from tool_guard.session.notices import command_prefix
from tool_guard.state import sessions
from tool_guard.state.folders import state_folder
from tool_guard.state.log.chain import digests
from tool_guard.state.log.events import record_event
from tool_guard.state.sessions import Session, StateError


def typed(event: Event, reply: Reply) -> None:
    """Answers `/tool-guard ...`, whatever became of it. Only a task after `away` goes on to the model."""
    prefix, account = command_prefix(event.host), ""
    verb, task = [*event.detail.split(None, 1), "", ""][:2]
    is_leaving = verb.lower() == "away"
    try:
        if started_from(event.process, event.session):
            raise CommandError("this host was started by the conversation's own agent, which may not give commands")
        with suppress(OSError, StateError):  # the command's own answer reports these
            session = sessions.load(event.session)
            account = away.come_back(event.session, event.host) if session and session.away and not is_leaving else ""
        answer = carry_out([verb] if is_leaving else split(event.detail), event, prefix)
    except CommandError as error:
        lines = [f"Tool Guard: {error}. Nothing has changed.", error.hint, usage(prefix) if error.shows_help else ""]
        answer, task = "\n".join(filter(None, lines)), ""
    if is_leaving and task:
        sessions.update(event.session, lambda latest: setattr(latest, "turn", time.time_ns()))
        reply.notice = answer
        reply.context = f"Tool Guard has handled this command. The user is away, and leaves you this task: {task}"
    else:
        reply.verdict, reply.reason = "deny", f"{account}\n\n{answer}".strip()


def carry_out(words: Sequence[str], event: Event, prefix: str) -> str:
    """`event` names the session and its place. It is a `command` only if the session's host sent it."""
    lasting = guard_for(None, event.project, event.cwd)
    command = parse(words, summary.named_tools(lasting))
    if command.verb == "help":
        return f"Tool Guard commands hold from the next call, until the conversation ends.\n{usage(prefix)}"
    try:
        if command.verb == "status":
            session = session_of(event)
            return status_report(guard_for(session, event.project, event.cwd), session)
        if command.verb == "undo":
            from tool_guard.session.control.undo import typed_undo

            return typed_undo(command.names, lasting.root, event, prefix)
        if not event.session:
            raise CommandError("the host named no session to store the command for")
        if command.verb == "reset":
            _discard_if_unreadable(event)
        change = partial(_change, command, event)
        guard = update_live(event, change) if event.kind == "command" else sessions.update(event.session, change)
    except StateError as error:
        raise CommandError(str(error), f"Every call is denied until `{prefix} reset`.") from None
    except OSError as error:
        problem = f"the command could not be stored, and is NOT in force ({error.strerror}, in {state_folder()})"
        raise CommandError(problem, "Make room or mend the folder, then give it again.") from None
    record_event("session", shlex.join(words), guard.root, event.session, digests(guard.layers))
    if command.verb == "away":
        return (
            "Tool Guard: until you next type a prompt, what would be asked is refused, and the agent carries on."
            " The host's own prompts can still hold it up."
        )
    return "\n".join([*summary.in_force(guard, command.verb), *_warnings(command, guard, event.host, prefix)])


def _discard_if_unreadable(event: Event) -> None:
    try:
        guard_for(sessions.load(event.session), event.project, event.cwd)
    except StateError:
        sessions.forget(event.session)


def _change(command: Command, event: Event, session: Session) -> Guard:
    if command.verb == "away":
        away.leave(session)
        return guard_for(session, event.project, event.cwd)
    if command.verb == "grant":
        _check_grant(command.names, guard_for(session, event.project, event.cwd))
    layer.apply(command, session)
    try:
        parse_policy(session.policy, "")
    except PolicyError as error:
        raise CommandError(error.problem, error.mend) from None
    return guard_for(session, event.project, event.cwd)


def _check_grant(tools: Sequence[str], guard: Guard) -> None:
    for each in guard.layers:
        if not each.policy.session_grants:
            raise CommandError(f"the {each.name} layer forbids grants (`session_grants` is false)")
    for tool in tools:
        if has_wildcard(tool):
            raise CommandError(f"`{tool}` is a glob", "A grant names each tool in full.")
        tier, name = Guard(guard.layers, guard.root).tier(tool)
        if tier == "deny":
            raise CommandError(f"{tool} is denied by the {name} layer, and a grant never lifts a denial")
        if tier != "gate":
            raise CommandError(f"{tool} is not gated, so there is nothing to grant")
        tier, name = Guard(guard.layers, guard.root, granted=[tool]).tier(tool)
        if tier == "gate":
            raise CommandError(f"the {name} layer asks about {tool} by a rule other than `tools.gate`")


def _warnings(command: Command, guard: Guard, host: str, prefix: str) -> list[str]:
    warnings = []
    for tool in command.names if command.verb != "profile" else ():
        tier, name = guard.tier(tool)
        if not is_known_tool(tool):
            warnings.append(f"`{tool}` is not a tool that the guard knows, so it is matched as written.")
        if tier in _STRICTER.get(command.verb, ()) and (name != "session" or command.pattern is None):
            warnings.append(f"{tool} stays {summary.STOPPED[tier]}: the {name} layer says so.")
        elif command.pattern is not None and tier in ("deny", command.verb):
            warnings.append(f"{tool} stays {summary.STOPPED[tier]} where the pattern does not match, too.")
    if "\\|" in (command.pattern or ""):
        warnings.append("In this regex `\\|` is a literal bar. For alternatives, write `|`.")
    elif command.pattern and "Bash" in command.names and (accident := accidental_hit(command.pattern)):
        warnings.append(
            f"This regex also matches inside a word, as in `{accident}`. `\\<` and `\\>` mark a word's ends."
        )
    warnings += _side_effects(command, guard, prefix)
    if command.verb != "grant" and not summary.can_search(guard, host):
        warnings.append(
            f"Warning: the agent may be unable to search or list files. `{prefix} profile explore` leaves it a shell"
            " that only reads."
        )
    return warnings


def _side_effects(command: Command, guard: Guard, prefix: str) -> list[str]:
    """A tool's tier holds for other routes to its effects, which a list of tools does not show."""
    if command.verb == "grant" and "Bash" in command.names:
        gated = [tool for tool in _COVERED if guard.tier(tool)[0] == "gate"]
        return [f"A command that does the work of {' or '.join(gated)} still asks."] if gated else []
    if command.verb == "allow" and guard.tier("Bash")[0] != "deny":
        lists_writers = any(each.policy.tier(tool) for each in guard.layers for tool in ("edit", "write"))
        if not lists_writers and not any(summary.scopes(guard)):
            return [f"Bash can still change files. `{prefix} deny Edit,Write` stops commands that visibly do."]
    if command.verb not in summary.STOPPED or command.pattern is not None or guard.tier("Bash")[0] == "deny":
        return []
    return [f"That also holds for {_COVERED[tool]}." for tool in command.names if tool in _COVERED]


_COVERED = {
    "Read": "commands and searches that print a file's content",
    "Edit": "commands that change, move or delete a file",
    "Write": "commands that create or overwrite a file",
    "Grep": "`grep` and `rg` over files",
    "Glob": "`find` and `fd`",
    "WebFetch": "`curl`, `wget` and the like",
}
_STRICTER = {"allow": ("gate", "deny"), "gate": ("deny",)}
