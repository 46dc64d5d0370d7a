"""`tool-guard log`: the decisions that were made, and what became of them."""

import json
import os
import sys
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tool_guard.cli.errors import fail
from tool_guard.display import counted, one_line

if TYPE_CHECKING:
    from tool_guard.state.history import History, Record

log = typer.Typer(invoke_without_command=True, rich_markup_mode=None)

FilesOption = Annotated[
    list[Path] | None,
    typer.Option("--file", metavar="PATH", help="Read this log file or folder, not your own. May be repeated."),
]
SinceOption = Annotated[
    str, typer.Option(metavar="TIME", help="From this time: 30m, 2h, 7d, 4w, or an ISO date or time.")
]
UntilOption = Annotated[str, typer.Option(metavar="TIME", help="Before this time.")]
ProjectOption = Annotated[Path | None, typer.Option(metavar="DIR", help="Only projects at or under this folder.")]

_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
_PROGRESS_FROM = 4 * 1024 * 1024


@log.callback()
def list_decisions(
    context: typer.Context,
    since: SinceOption = "",
    until: UntilOption = "",
    project: ProjectOption = None,
    session: Annotated[str, typer.Option(metavar="ID", help="Only this session. The start of its id is enough.")] = "",
    tool: Annotated[str, typer.Option(metavar="NAMES", help="Only these tools: names or globs, with commas.")] = "",
    verdict: Annotated[str, typer.Option(metavar="NAMES", help="Only these of allow, defer, ask and deny.")] = "",
    last: Annotated[int | None, typer.Option("--last", "-n", min=1, metavar="N", help="Only the last N.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON Lines: each decision with its outcome.")] = False,
    files: FilesOption = None,
) -> None:
    """List decisions, oldest first, with what became of each call."""
    from tool_guard.state.history import History, log_files, subject

    if context.invoked_subcommand:
        if any(context.params.values()):
            raise fail("`log export` sends the whole log, and takes none of these options", "Leave them out.")
        return
    show = json.dumps if as_json else lambda record: _line(record, subject(record))
    wanted = record_filter(since, until, project, session, tool, verdict)
    shown = 0
    # Lines that scroll past are their own progress bar.
    with watching(History(log_files(files or ())), progress=last is not None or not sys.stdout.isatty()) as history:
        records = filter(wanted, history.decisions())
        kept = deque(records, last) if last else ()
        try:
            for record in records:
                shown += 1
                print(show(record))
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    for record in kept:
        print(show(record))
    if not (shown or kept):
        print("No decision matches." if history.files else "The log is empty.", file=sys.stderr)


@log.command()
def export(
    endpoint: Annotated[
        str, typer.Option(metavar="URL", help="The collector's OTLP/HTTP address, if OTEL_* variables do not give it.")
    ] = "",
    again: Annotated[bool, typer.Option("--again", help="Send everything, also what was sent before.")] = False,
) -> None:
    """Send new records to an OpenTelemetry collector, resuming where the last export stopped."""
    from tool_guard.team.cursor import ExportError

    try:
        from tool_guard.team.export import Export
    except ImportError as error:
        raise fail(
            f"this needs the `otel` extra ({error})", "In a clone of tool-guard, run pip install '.[otel]'."
        ) from None
    try:
        job = Export(endpoint, again)
        with watching(job.history):
            job.run()
    except ExportError as error:
        raise fail(*error.args) from None
    print(f"Exported {counted(job.sent, 'record')}." if job.sent else "Nothing new to export.")


@contextmanager
def watching(history: "History", progress: bool = True, also: Sequence[str] = ()) -> Iterator["History"]:
    """Shows a progress bar on a terminal, then a count of the lines that had to be skipped.

    `also` names further files that are read through this history.
    """
    total = sum(map(os.path.getsize, [*history.files, *also]))
    if progress and total > _PROGRESS_FROM and sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import Progress

        with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
            task = bar.add_task("Reading the log", total=total)
            history.advance = lambda size: bar.advance(task, size)
            yield history
    else:
        yield history
    if history.skipped:
        print(f"warning: skipped {counted(history.skipped, 'torn or foreign line')}", file=sys.stderr)


def record_filter(
    since: str = "", until: str = "", project: Path | None = None, session: str = "", tool: str = "", verdict: str = ""
) -> Callable[["Record"], bool]:
    from tool_guard.files import is_within
    from tool_guard.model import STRICTNESS
    from tool_guard.policy.layer import names_any, tool_key

    start, end = _moment(since) if since else "", _moment(until) if until else "~"
    folders = {os.path.abspath(project), os.path.realpath(project)} if project else ()
    tools = [tool_key(name) for name in tool.replace(",", " ").split()]
    verdicts = {"ask" if name == "gate" else name for name in verdict.lower().replace(",", " ").split()}
    for unknown in verdicts - STRICTNESS.keys():
        raise fail(f"`{unknown}` is not a verdict", f"Use {', '.join(STRICTNESS)}.")

    def wanted(record: "Record") -> bool:
        return (
            start <= record["time"] < end
            and record["session"].startswith(session)
            and (not verdicts or record["verdict"] in verdicts)
            and (not folders or any(is_within(record["project"], folder) for folder in folders))
            and (not tools or any(names_any(name, [tool_key(record["tool"])]) for name in tools))
        )

    return wanted


def _moment(text: str) -> str:
    from tool_guard.state.log import timestamp

    number, unit = text[:-1], text[-1].lower()
    try:
        if unit in _UNITS and number.isdecimal():
            return timestamp((datetime.now().astimezone() - timedelta(**{_UNITS[unit]: int(number)})).timestamp())
        return timestamp(datetime.fromisoformat(text).timestamp())
    except (ValueError, OverflowError):
        raise fail(f"`{text}` is not a time", "Use 30m, 2h, 7d, 4w, 2027-01-31 or 2027-01-31T09:00.") from None


def _line(record: "Record", subject: str) -> str:
    try:
        time = datetime.fromisoformat(record["time"]).astimezone().isoformat(" ", "seconds")[:19]
    except (ValueError, OverflowError):
        time = record["time"][:19]
    call = f"{record['tool'][:60]}  {one_line(subject, 120)}"
    rule = f"{record['rule'][:80]} ({record['layer'][:40]})"
    outcome = (record["outcome"] or "-")[:8]
    return one_line(f"{time}  {record['session'][:8]:<8}  {record['verdict']:<5}  {outcome:<8}  {call}  [{rule}]")
