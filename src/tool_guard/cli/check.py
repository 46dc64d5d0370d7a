"""`tool-guard check`: what the guard makes of a call, running nothing."""

import sys
from pathlib import Path
from typing import Any

import click
from click.exceptions import Exit

from tool_guard.cli.choosing import chosen_guard, policy_option, profile_option
from tool_guard.cli.printing import fail, show
from tool_guard.core import jsontext
from tool_guard.core.calls import Basis, Decision
from tool_guard.core.display import one_line
from tool_guard.core.effects import Part
from tool_guard.core.limits import MAX_PAYLOAD
from tool_guard.core.system import os
from tool_guard.core.targets import all_reached
from tool_guard.guard import Guard
from tool_guard.policy.explain.naming import target_name
from tool_guard.policy.explain.wording import phrase

_COLOURS = {"allow": "green", "defer": "cyan", "ask": "yellow", "deny": "red"}
_MOST_EFFECTS = 60
_SOURCE_WIDTH = 44


@click.command()
@click.argument("command", required=False)
@click.option("--tool", metavar="NAME", help="Judge a call of this tool.")
@click.option("--input", metavar="JSON", help="That call's input.")
@click.option("--agent", metavar="TYPE", help="As a sub-agent of this type.")
@profile_option
@policy_option
@click.option("--json", "as_json", is_flag=True, help="Print the decision as JSON.")
@click.option("--batch", is_flag=True, help="Judge JSON Lines (tool, input, agent) from standard input.")
def check(
    command: str | None,
    tool: str | None,
    input: str | None,
    agent: str | None,
    profile: str | None,
    policy: Path | None,
    as_json: bool,
    batch: bool,
) -> None:
    """Show the verdict, rule and effects of a call, running nothing.

    Exits 0 for allow or defer, 1 for ask or deny, and 2 for an error.

    COMMAND: A shell command, in quotes.
    """
    if batch:
        if not (command is None and tool is None and input is None):
            raise fail("`--batch` takes its calls from standard input", "Leave out the command, --tool and --input.")
        _check_lines(_as_the_hook(profile, policy), agent)
        return
    given = _input(command, tool, input)
    guard = _as_the_hook(profile, policy)
    decision = guard.check(tool or "Bash", given, agent=agent, cwd=os.getcwd())
    if as_json:
        sys.stdout.buffer.write(jsontext.dumps(decision.to_json()) + b"\n")
    else:
        _explain(decision, guard)
    if decision.basis in (Basis.INPUT, Basis.FAULT):
        raise fail(decision.reason)
    raise Exit(1 if decision.verdict in ("ask", "deny") else 0)


def _as_the_hook(profile: str | None, policy: Path | None) -> Guard:
    guard = chosen_guard(profile, policy)
    guard.site.is_saving = True
    return guard


def _input(command: str | None, tool: str | None, text: str | None) -> Any:
    if command is not None and text is None:
        return {"command": command}
    if command is not None or tool is None:
        raise fail("give a command, or --tool with --input", "For example: tool-guard check 'rm -rf build'")
    try:
        return jsontext.loads(os.fsencode(text or "{}"))
    except ValueError as error:
        raise fail(f"`--input` is not JSON: {error}", """For example: --input '{"file_path": "README.md"}'""") from None


def _check_lines(guard: Guard, agent: str | None) -> None:
    """One answer for each line that is not blank, so that a bad line cannot shift the answers after it."""
    cwd, output = os.getcwd(), sys.stdout.buffer
    for number, line in enumerate(sys.stdin.buffer, 1):
        if not line.strip():
            continue
        try:
            if len(line) > MAX_PAYLOAD:
                raise ValueError(f"it is longer than the limit of {MAX_PAYLOAD >> 20} MB")
            call = jsontext.loads(line.removeprefix(b"\xef\xbb\xbf"))
            if not isinstance(call, dict) or "tool" not in call or "input" not in call:
                raise ValueError("it must be an object with `tool` and `input`")
        except ValueError as error:
            decision = Decision("deny", "bad input", "built in", f"line {number} cannot be read: {error}")
        else:
            decision = guard.check(call["tool"], call["input"], agent=call.get("agent") or agent, cwd=cwd)
        output.write(jsontext.dumps(decision.to_json()) + b"\n")
        output.flush()


def _explain(decision: Decision, guard: Guard) -> None:
    verdict = click.style(decision.verdict, fg=_COLOURS[decision.verdict], bold=True)
    click.echo(f"{verdict}: {one_line(decision.reason)}")
    show(f"Rule: {decision.rule} ({decision.layer})")
    for hit in decision.hits[1:]:
        show(f"Also: {hit.rule} ({hit.layer}): {hit.reason}")
    for layer in guard.layers:
        if layer.policy.observed:
            caveat = "" if layer.trusted else " It is not trusted, so the built-in guards do."
            show(f"Observing: the {layer.name} layer stops nothing.{caveat}")
    if would := decision.observed:
        show(f"Would {would.verdict}: {would.rule} ({would.layer}): {would.reason}")
    if decision.instead:
        show(f"Instead: {decision.instead}")
    if decision.sandbox is not None:
        show(f"Sandbox: only {', '.join(decision.sandbox) or 'a private /tmp'} is writable")
    if decision.basis is Basis.NONE:
        show("Run `tool-guard init` to write one, or try a preset with `--profile standard`.")
    for target, access in all_reached(decision.effects)[:_MOST_EFFECTS]:
        show(f"Target: {access}s {target_name(target)}")
    # A command that may run in several states has its effects once for each.
    distinct = {(effect.part.source, repr(effect), effect.remote): effect for effect in decision.effects[::-1]}
    shown = [each for each in decision.effects if distinct[each.part.source, repr(each), each.remote] is each]
    shown = shown[:_MOST_EFFECTS]
    if decision.cause is not None and decision.cause not in shown:
        shown.append(decision.cause)
    show("Effects:" if shown else "Effects: none")
    sources = [one_line(effect.part.source, _SOURCE_WIDTH) for effect in shown]
    width = max(map(len, sources), default=0)
    previous: Part | None = None
    for effect, source in zip(shown, sources, strict=True):
        pointer = ">" if effect is decision.cause else " "
        words = phrase(effect, guard.root, decision.world)
        show(f" {pointer} {'' if effect.part is previous else source:{width}}  {words}")
        previous = effect.part
    if len(distinct) > len(shown):
        show(f"   and {len(distinct) - len(shown):,} more; `--json` lists them all")
