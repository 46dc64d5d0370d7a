"""`suggest` and `report`."""

import json
import sys
from collections.abc import Sequence
from pathlib import Path

import click

from tool_guard.cli import PATH
from tool_guard.cli.choosing import project_root
from tool_guard.cli.log import (
    files_option,
    moment,
    places_argument,
    project_option,
    record_filter,
    since_option,
    until_option,
    watching,
)
from tool_guard.cli.printing import fail, show
from tool_guard.cli.teamwork import NO_POLICY, json_option, selection, write
from tool_guard.core.display import counted
from tool_guard.core.limits import LimitError
from tool_guard.core.system import os
from tool_guard.policy.loading.load import relative_bases
from tool_guard.state.log.history import log_files
from tool_guard.team.layering import Setup
from tool_guard.team.logs import Merged
from tool_guard.team.suggest import Advice

_PRIVATE = 0o600  # as the log is, so is whatever is made from it


@click.command()
@places_argument
@click.option(
    "--min",
    "least",
    default=2,
    show_default=True,
    type=click.IntRange(1),
    metavar="N",
    help="Prompts that a rule must save.",
)
@click.option("--output", "-o", type=PATH, metavar="FILE", help="Write the policy with the rules added.")
@since_option
@until_option
@project_option
@json_option
@files_option
def suggest(
    places: Sequence[Path],
    least: int,
    output: Path | None,
    since: str,
    until: str,
    project: Path | None,
    as_json: bool,
    files: Sequence[Path],
) -> None:
    """Propose the narrowest rules and exceptions for prompts that were always approved. Changes nothing unasked.

    PATH: Files or folders to read, in place of your own.
    """
    setup = Setup(str(project_root()))
    if setup.own is None and setup.others:
        setup = Setup(setup.root, setup.others[-1].path)
    if setup.own is None:
        raise fail(NO_POLICY, "Run this in the project whose prompts you want to cut.")
    folder = os.path.dirname(setup.own.path)
    bases = relative_bases(setup.own.policy.written)
    if output and bases and os.path.realpath(output.parent) != os.path.realpath(folder):
        raise fail(
            f"the policy extends {bases[0]}, which a copy in another folder would not find",
            f"Write it beside the policy: --output {os.path.join(folder, output.name)}",
        )
    named = [*places, *files]
    wanted = selection(named, since, until, project)
    try:
        with watching(Merged(log_files(named))) as history:
            advice = Advice(setup, setup.own, filter(wanted, history.decisions()), least)
    except LimitError as error:
        raise fail(str(error), "Take a shorter time with `--since`.") from None
    if output:
        content = json.dumps(advice.policy(), indent=2, ensure_ascii=False).encode() + b"\n"
        write(output, content, history.files, _PRIVATE)
    if as_json:
        print(json.dumps(advice.to_json(), indent=2))
        return
    show(*advice.lines())
    if advice.suggestions or advice.exceptions:
        show("", *_next_steps(advice, setup.own.path, output))


def _next_steps(advice: Advice, path: str, output: Path | None) -> list[str]:
    if output:
        return [f"Wrote the policy with these rules to {output}. See its effect: tool-guard replay --policy {output}"]
    additions = json.dumps(advice.additions(), ensure_ascii=False)
    return [f"Nothing was changed. Add this to {path}, or write the whole policy with `--output FILE`:", additions]


@click.command()
@places_argument
@click.option(
    "--output",
    "-o",
    default=Path("tool-guard-report.html"),
    show_default=True,
    type=PATH,
    metavar="FILE",
    help="Where to write the page; - for standard output.",
)
@since_option
@until_option
@project_option
@files_option
def report(
    places: Sequence[Path], output: Path, since: str, until: str, project: Path | None, files: Sequence[Path]
) -> None:
    """Write one self-contained HTML page about the log, or about several machines' logs merged.

    PATH: Files or folders to read, in place of your own.
    """
    from tool_guard.team.report import Summary

    wanted = record_filter("", until, project)  # what came before `since` still counts for the week before
    start = moment(since) if since else ""
    filters = [f"from {start[:16].replace('T', ' ')} (--since {since})"] if since else []
    filters += [f"before {moment(until)[:16].replace('T', ' ')} (--until {until})"] if until else []
    filters += [f"projects under {os.path.abspath(project)}"] if project else []
    history = Merged(log_files([*places, *files]))
    with watching(history):
        summary = Summary(filter(wanted, history.entries()), start)
    page = summary.page(history.skipped, history.repeated, filters).encode()
    if str(output) == "-":
        sys.stdout.buffer.write(page)
        return
    write(output, page, history.files, _PRIVATE)
    repeats = f", leaving out {counted(history.repeated, 'repeated record')}" if history.repeated else ""
    show(f"Wrote {output}: {counted(summary.all.calls, 'decision')}{repeats}.")
