"""`tool-guard log`: the decisions that were made, and what became of them."""

import json
import sys
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime, timedelta
from pathlib import Path

import click
from click.exceptions import Exit

from tool_guard.cli import PATH
from tool_guard.cli.printing import fail, show, warn
from tool_guard.core.calls import STRICTNESS
from tool_guard.core.disk import is_within
from tool_guard.core.display import counted, one_line
from tool_guard.core.system import os
from tool_guard.policy.layer import names_any, tool_key
from tool_guard.policy.loading.load import load_policy, read_file
from tool_guard.state.log import timestamp
from tool_guard.state.log.chain import policy_digest
from tool_guard.state.log.history import History, Record, log_files, subject
from tool_guard.state.log.verification import walks
from tool_guard.team.cursor import ExportError

places_argument = click.argument("places", nargs=-1, type=PATH, metavar="[PATH]...")
files_option = click.option(
    "--file",
    "files",
    multiple=True,
    type=PATH,
    metavar="PATH",
    help="Read this log file or folder, not your own. May be repeated.",
)
since_option = click.option(
    "--since", default="", metavar="TIME", help="From this time: 30m, 2h, 7d, 4w, or an ISO date or time."
)
until_option = click.option("--until", default="", metavar="TIME", help="Before this time.")
project_option = click.option("--project", type=PATH, metavar="DIR", help="Only projects at or under this folder.")

_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
_PROGRESS_FROM = 4 * 1024 * 1024


@click.group(invoke_without_command=True)
@since_option
@until_option
@project_option
@click.option("--session", default="", metavar="ID", help="Only this session. The start of its id is enough.")
@click.option("--tool", default="", metavar="NAMES", help="Only these tools: names or globs, with commas.")
@click.option("--verdict", default="", metavar="NAMES", help="Only these of allow, defer, ask and deny.")
@click.option("--observed", is_flag=True, help="Only what a policy in observe mode would have stopped.")
@click.option("--events", is_flag=True, help="Only trust, session commands, undo and uninstalling.")
@click.option("--last", "-n", type=click.IntRange(1), metavar="N", help="Only the last N.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON Lines: each decision with its outcome.")
@files_option
@click.pass_context
def log(
    context: click.Context,
    since: str,
    until: str,
    project: Path | None,
    session: str,
    tool: str,
    verdict: str,
    observed: bool,
    events: bool,
    last: int | None,
    as_json: bool,
    files: Sequence[Path],
) -> None:
    """List decisions, oldest first, with what became of each call, and what the user did to the guard."""
    if context.invoked_subcommand:
        takes = ["files"] if context.invoked_subcommand == "verify" else []
        if any(value for name, value in context.params.items() if name not in takes):
            raise fail(f"`log {context.invoked_subcommand}` takes none of these options", "Leave them out.")
        return
    as_text = json.dumps if as_json else lambda record: _line(record, bool(files))
    in_range = record_filter(since, until, project, session, tool, verdict)

    def wanted(record: Record) -> bool:
        if record["type"] == "event":  # a script that reads the JSON gets one kind of record
            return (events or not (as_json or observed or tool or verdict)) and in_range(record)
        return not events and ("observed" in record or not observed) and in_range(record)

    shown = 0
    # Lines that scroll past are their own progress bar.
    with watching(History(log_files(files)), progress=last is not None or not sys.stdout.isatty()) as history:
        records = filter(wanted, history.entries())
        kept = deque(records, min(last, sys.maxsize)) if last else ()
        try:
            for record in records:
                shown += 1
                print(as_text(record))
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    for record in kept:
        print(as_text(record))
    if not (shown or kept):
        noun = "event" if events else "decision"
        print(f"No {noun} matches." if history.files else "The log is empty.", file=sys.stderr)


@log.command()
@places_argument
@click.option("--strict", is_flag=True, help="Also exit with 1 when a record is unchained, or a log's head is missing.")
@files_option
@click.pass_context
def verify(context: click.Context, places: Sequence[Path], strict: bool, files: Sequence[Path]) -> None:
    """Check that no record was edited, removed, inserted or moved. Exits with 1, and names the first break.

    PATH: Files or folders to read, in place of your own.
    """
    named = [*(context.parent.params["files"] if context.parent else ()), *files, *places]
    with watching(History(log_files(named))) as history:
        found = list(walks(history, named))
        if log_files(named) != history.files:  # a file was closed meanwhile
            found = list(walks(History(log_files(named)), named))
    if not any(walk.fault or walk.chained or walk.unchained for walk in found) and (named or found):
        raise fail(
            f"there is no record in {', '.join(map(str, named)) or 'the log'}", "Name a log, as UTF-8 JSON Lines."
        )
    for walk in sorted(found, key=lambda walk: not walk.fault):
        show(*walk.lines())
    if not found:
        print("The log is empty.")
    is_proved = bool(found) and all(walk.is_proved for walk in found)
    raise Exit(int(not is_proved if strict else any(walk.fault for walk in found)))


@log.command()
@click.argument("file")
def digest(file: str) -> None:
    """Print the digest by which records name the policy in FILE."""
    print(policy_digest(load_policy(read_file(file), file)))


@log.command()
@click.option(
    "--endpoint",
    default="",
    metavar="URL",
    help="The collector's OTLP/HTTP address, if OTEL_* variables do not give it.",
)
@click.option("--again", is_flag=True, help="Send everything, also what was sent before.")
def export(endpoint: str, again: bool) -> None:
    """Send new records to an OpenTelemetry collector, resuming where the last export stopped."""
    try:
        from tool_guard.team.export import Export
    except ImportError as error:
        raise fail(
            f"this needs the `otel` extra ({error})", "In a clone of tool-guard, run pip install '.[otel]'."
        ) from None
    try:
        job = Export(endpoint, again)
        try:
            with watching(job.history):
                job.run()
        finally:
            for warning in job.warnings:
                warn(warning)
            failures = [fail(fault) for fault in job.faults()]
    except ExportError as error:
        raise fail(*error.args) from None
    print(f"Exported {counted(job.sent, 'record')}." if job.sent or failures else "Nothing new to export.")
    if failures:
        raise failures[0]


@contextmanager
def watching(history: History, progress: bool = True, also: Sequence[str] = ()) -> Iterator[History]:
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
        where = f" (first: {history.first_skipped})" if history.first_skipped else ""
        warn(f"skipped {counted(history.skipped, 'torn or foreign line')}{where}")


def record_filter(
    since: str = "", until: str = "", project: Path | None = None, session: str = "", tool: str = "", verdict: str = ""
) -> Callable[[Record], bool]:
    start, end = moment(since) if since else "", moment(until) if until else "~"
    folders = {os.path.abspath(project), os.path.realpath(project)} if project else ()
    tools = [tool_key(name) for name in tool.replace(",", " ").split()]
    verdicts = {"ask" if name == "gate" else name for name in verdict.lower().replace(",", " ").split()}
    for unknown in verdicts - STRICTNESS.keys():
        raise fail(f"`{unknown}` is not a verdict", f"Use {', '.join(STRICTNESS)}.")

    def wanted(record: Record) -> bool:
        return (
            start <= record["time"] < end
            and record["session"].startswith(session)
            and (not verdicts or record.get("verdict") in verdicts)
            and (not folders or any(is_within(record["project"], folder) for folder in folders))
            and (not tools or any(names_any(name, [tool_key(record.get("tool", ""))]) for name in tools))
        )

    return wanted


def moment(text: str) -> str:
    number, unit = text[:-1], text[-1].lower()
    try:
        if unit in _UNITS and number.isdecimal():
            return timestamp((datetime.now().astimezone() - timedelta(**{_UNITS[unit]: int(number)})).timestamp())
        return timestamp(datetime.fromisoformat(text).timestamp())
    except (ValueError, OverflowError):
        raise fail(f"`{text}` is not a time", "Use 30m, 2h, 7d, 4w, 2027-01-31 or 2027-01-31T09:00.") from None


def _line(record: Record, names_user: bool) -> str:
    try:
        time = datetime.fromisoformat(record["time"]).astimezone().isoformat(" ", "seconds")[:19]
    except (ValueError, OverflowError):
        time = record["time"][:19]
    who = f"{str(record.get('user', ''))[:40]}@{record['machine'][:60]}  ".lstrip("@") if names_user else ""
    start = f"{time}  {who}{record['session'][:8]:<8}"
    if record["type"] == "event":
        return one_line(f"{start}  user   {record['action'][:10]:<8}  {one_line(record['detail'], 200)}")
    call = f"{record['tool'][:60]}  {one_line(subject(record), 120)}  [{_rule(record)}]"
    if observed := record.get("observed"):
        call += f"  [would {observed['verdict'][:5]}: {_rule(observed)}]"
    if (saved := record.get("saved")) and (saved["deletes"] or saved["references"]):
        call += f"  [saved: undo {saved['id'][:16]}]"
    return one_line(f"{start}  {record['verdict']:<5}  {(record['outcome'] or '-')[:8]:<8}  {call}")


def _rule(stop: Record) -> str:
    return f"{stop['rule'][:80]} ({stop['layer'][:40]})"
