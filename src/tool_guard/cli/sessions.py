"""The commands that look at or change a session from the user's own terminal, and the hook itself."""

import sys
from collections.abc import Sequence
from pathlib import Path

import click
from click.exceptions import Exit

from tool_guard.cli import PASS_THROUGH
from tool_guard.cli.choosing import project_root
from tool_guard.cli.printing import fail, show
from tool_guard.core.disk import is_within
from tool_guard.core.display import one_line
from tool_guard.core.system import os
from tool_guard.hosts.event import Event
from tool_guard.session.context import waiting_id
from tool_guard.session.control.commands import carry_out
from tool_guard.session.control.person import agent_marker
from tool_guard.session.control.words import CommandError
from tool_guard.session.live import live_in, recent
from tool_guard.session.prompts.tally import record_approval
from tool_guard.state import approvals, sessions
from tool_guard.state.policies import Policies
from tool_guard.state.sessions import Session

_SESSION_OPTIONS = ("--session", "--id")
session_option = click.option(*_SESSION_OPTIONS, default="", metavar="ID", help="A session's id, or the start of it.")
_PREFIX = "tool-guard session"
_RIVAL_SECONDS = 1800
_MAX_NAMED = 3


def refuse_agents(command: str, hint: str = "Run it in your own terminal.") -> None:
    """For commands that change the guard's state."""
    if marker := agent_marker():
        raise fail(f"`tool-guard {command}` is for the user, and {marker} shows that an agent's host started it", hint)


@click.command()
@click.argument("host")
def hook(host: str) -> None:
    """Answer one event from a host on standard input.

    HOST is a name that `install --host` takes.
    """
    from tool_guard.hook import main

    main(host)


@click.command()
@session_option
def status(session: str) -> None:
    """Show what is in force here, with the live session if there is one."""
    _show_status(session)


def _show_status(id: str) -> None:
    found = [_named(id)] if id else [each for _, each in live_in(str(Path.cwd()))]
    _carry_out(["status"], found[0] if found else None)
    if found[1:]:
        print(f"Also live: {_listed(found[1:])}. Choose with --session.")


@click.command(context_settings=PASS_THROUGH)
@click.argument("words", nargs=-1, metavar="COMMAND...")
@session_option
def session(words: Sequence[str], session: str) -> None:
    """Give a session command, such as `deny Bash`, to this project's live session.

    With no command, list the commands. `list` shows the live sessions.
    """
    words, named = _take_session(list(words))
    session = named or session
    verb = words[0].lower() if words else "help"
    if verb == "help":
        _carry_out([], None)
    elif verb == "list":
        live = live_in(str(Path.cwd()))
        lines = [f"{_described(each)}, active {int(idle // 60)} min ago" for idle, each in live]
        print("\n".join(lines) or "No session is live in this project.")
    elif verb == "status":
        _show_status(session)
    else:
        refuse_agents("session")
        if verb == "away" and words[1:]:
            raise fail("a task cannot be handed over from a terminal", "Give `away` alone, and the task to the agent.")
        _carry_out(words, _named(session) if session else _only_live(verb))


def _take_session(words: list[str]) -> tuple[list[str], str]:
    """Options after the first word are passed through with it."""
    for at in range(1, len(words)):
        option, equals, attached = words[at].partition("=")
        if option in _SESSION_OPTIONS and words[at - 1] != "--pattern":
            id, *rest = [attached, *words[at + 1 :]] if equals else words[at + 1 :] or [""]
            if not id:
                raise fail(f"`{option}` needs a session's id", f"`{_PREFIX} list` shows the live ones.")
            return words[:at] + rest, id
    return words, ""


@click.command()
@click.argument("code")
def approve(code: str) -> None:
    """Let one gated call through, on a host that cannot ask.

    CODE: The code in the agent's refusal.
    """
    refuse_agents("approve")
    request = approvals.find(code)
    if request is None or request["state"] == "used":
        raise fail(f"no call is waiting under the code `{code}`", "A code lasts an hour. Have the agent try again.")
    if request["state"] == "approved":
        print("That call is already approved. Have the agent send it again.")
        return
    if not sys.stdin.isatty():
        raise fail("`tool-guard approve` needs a terminal, to show the call and ask", "Run it in your own terminal.")
    show(*request["prompt"].split("\n"), f"   Folder: {request['cwd']}", "   The whole call:")
    for name, value in request["input"].items():
        text = f"{one_line(name)}: {value}"
        show(*[f"     | {line}" for line in text.split("\n")])
    if not click.confirm("   Proceed?"):
        approvals.decline(request)
        print("Not approved.")
        raise Exit(1)
    approved = approvals.approve(request)
    if approved is None:
        raise fail(f"the code `{code}` lapsed while you were reading", "Have the agent try again.")
    print(f"Approved. That exact call passes once, within {approvals.APPROVAL_SECONDS // 60} minutes.")
    record_approval(approved["decision"], approved["session"])


def _carry_out(words: list[str], target: Session | None) -> None:
    project = target.project if target else str(project_root())
    cwd = os.getcwd() if is_within(os.getcwd(), project) else project
    id, host = (target.id, target.host) if target else (waiting_id(project), "")
    try:
        print(carry_out(words, Event("other", "terminal", id, cwd, host=host, project=project), _PREFIX))
    except CommandError as error:
        raise fail(str(error), error.hint or f"`{_PREFIX}` lists the commands.") from None
    if target:
        print(f"Session: {_described(target)}")
    elif words and words[0].lower() not in ("status", "reset", "undo"):
        print(f"This holds for the next session that makes a call in {one_line(project)}.")


def _named(id: str) -> Session:
    try:
        exact = sessions.load(id)
    except sessions.StateError:  # `reset` mends it, and any other command says what is wrong
        exact = Session(id)
    found = [exact] if exact else [each for _, each in recent() if each.id.startswith(id)]
    if len(found) != 1:
        problem = "fits several sessions" if found else "names no session that the guard has seen"
        raise fail(f"`{id}` {problem}", f"`{_PREFIX} list` shows the live ones.")
    found[0].project = found[0].project or str(project_root())
    return found[0]


def _only_live(verb: str) -> Session | None:
    """None where no policy applies: the hook stores nothing there, so a session may be live unseen."""
    live = live_in(str(Path.cwd()))
    rivals = [each for idle, each in live if idle < live[0][0] + _RIVAL_SECONDS]
    if len(rivals) > 1:
        names = _listed(rivals)
        raise fail(f"several sessions are live here: {names}", f"Choose one: {_PREFIX} --session ID {verb} ...")
    if not live and (verb in ("grant", "away") or Policies(str(project_root()), str(Path.cwd())).layers):
        raise fail("no session is live in this project", "Start the agent first, or name a session with --session.")
    return rivals[0] if rivals else None


def _listed(found: list[Session]) -> str:
    more = f" and {len(found) - _MAX_NAMED} more (see `{_PREFIX} list`)" if found[_MAX_NAMED:] else ""
    return ", ".join(map(_described, found[:_MAX_NAMED])) + more


def _described(session: Session) -> str:
    return one_line(f"{session.id} ({session.host or 'unknown host'})", 120)
