"""`schema`, `test`, `replay`, `suggest` and `report`."""

import json
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from stat import S_ISREG

import click
from click.exceptions import Exit

from tool_guard.cli import PATH
from tool_guard.cli.choosing import chosen_guard, policy_option, profile_option, project_root, refuse_stray_link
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
from tool_guard.cli.printing import fail, show, warn
from tool_guard.core.display import counted
from tool_guard.core.limits import LimitError
from tool_guard.core.system import WINDOWS, native
from tool_guard.guard import Guard
from tool_guard.policy.loading.format import POLICY
from tool_guard.policy.loading.load import relative_bases
from tool_guard.state.log import timestamp
from tool_guard.state.log.history import Record, log_files
from tool_guard.state.policies import read_programs
from tool_guard.team import expectations
from tool_guard.team.layering import Setup, committed_layers, trusted_layer
from tool_guard.team.logs import Merged
from tool_guard.team.replay import SOURCES, Replay
from tool_guard.team.suggest import Advice
from tool_guard.team.transcripts import recognise, usual_transcripts

json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")

_NO_POLICY = "this project has no policy"
_PRIVATE = 0o600  # as the log is, so is whatever is made from it
_CLOCK_LAG = 0.01  # seconds: the kernel stamps files from a coarser clock than the log's


@click.command()
def schema() -> None:
    """Print the JSON Schema of a policy file, for an editor's completion."""
    heading = {"$schema": "http://json-schema.org/draft-07/schema#", "title": "tool-guard policy"}
    print(json.dumps(heading | POLICY, indent=2))


@click.command()
@click.argument("files", nargs=-1, required=True, type=PATH, metavar="FILE...")
@policy_option
@profile_option
@click.option("--fleet", type=PATH, metavar="FILE", help="Add this policy as the machine's.")
@click.option("--junit", type=PATH, metavar="FILE", help="Also write the results as JUnit XML.")
def test(
    files: Sequence[Path], policy: Path | None, profile: str | None, fleet: Path | None, junit: Path | None
) -> None:
    """Check the verdicts that a file expects of the project's policy, taken as trusted and enforced.

    Exits 1 when a verdict differs, and 2 when a line or the policy cannot be used.

    FILE: JSON Lines: tool, input, agent, expect, rule.
    """
    root = str(project_root())
    if profile is not None:
        layers = list(chosen_guard(profile, policy).layers)
    else:
        layers = [trusted_layer(str(policy), root)] if policy else committed_layers(root)
    if fleet:
        layers.insert(0, trusted_layer(str(fleet), root).but(name="machine", programs=read_programs(str(fleet))))
    guard = Guard([layer.enforced() for layer in layers], root)
    if not guard.layers:
        raise fail(_NO_POLICY, "Write one with `tool-guard init`, or give `--policy FILE` or `--profile PRESET`.")
    results = [result for file in files for result in expectations.run_file(str(file), file.read_bytes(), guard)]
    for result in results:
        if result.error:
            fail(f"{result.file}: line {result.line}: {result.error}")
        elif result.failure:
            show(f"FAIL {result.place}: {result.failure}", f"  {result.call}", f"  {result.explanation}")
    failed, bad = sum(bool(each.failure) for each in results), sum(bool(each.error) for each in results)
    show(f"{len(results) - failed - bad:,} passed, {failed:,} failed" + (f", {counted(bad, 'error')}." if bad else "."))
    if junit:
        _write(junit, expectations.junit(results), files)
    raise Exit(2 if bad else min(failed, 1))


@click.command()
@places_argument
@click.option("--policy", type=PATH, metavar="NEW", help="The policy to try.")
@click.option("--profile", metavar="PRESET", help="The preset to try.")
@click.option("--against", type=PATH, metavar="OLD", help="The policy that it replaces, if not the project's.")
@click.option("--source", default="", metavar="NAMES", help="Only these of log, claude and codex.")
@since_option
@until_option
@project_option
@click.option(
    "--examples",
    default=5,
    show_default=True,
    type=click.IntRange(0, 200),
    metavar="N",
    help="Calls to show for each change.",
)
@json_option
@files_option
def replay(
    places: Sequence[Path],
    policy: Path | None,
    profile: str | None,
    against: Path | None,
    source: str,
    since: str,
    until: str,
    project: Path | None,
    examples: int,
    as_json: bool,
    files: Sequence[Path],
) -> None:
    """Judge past calls again under another policy, and show what would change, loosenings first.

    Reads this project's calls from the log and from Claude Code's and Codex's transcripts.

    PATH: Files or folders to read, in place of your own.
    """
    if policy is None and profile is None:
        raise fail("name the policy to try", "Give `--policy FILE` or `--profile PRESET`.")
    sources = source.lower().replace(",", " ").split() or list(SOURCES)
    for unknown in set(sources) - SOURCES.keys():
        raise fail(f"`{unknown}` is not a source", f"Use {', '.join(SOURCES)}.")
    guard = chosen_guard(profile, policy)
    new = guard.layers[0].policy
    setup = Setup(guard.root, str(against or policy or ""))
    old = trusted_layer(str(against), guard.root) if against else setup.own
    known_since = ""
    if old is None:
        known_since = "~"
    elif against is None and old.policy.data == new.data:  # it was edited in place
        known_since = timestamp(os.path.getmtime(native(old.path)) + _CLOCK_LAG)
    job = Replay(setup.judging(old.policy if old else None), setup.judging(new), known_since)

    named = [*places, *files]
    wanted = _selection(named, since, until, project)
    kinds = {path: recognise(path) if named and os.path.isfile(path) else None for path in log_files(named)}
    transcripts = [found for found in kinds.values() if found and found.host in sources]
    in_project = _selection(named, "", "", project)
    for host in set() if named else set(sources) - {"log"}:
        transcripts += usual_transcripts(
            host, lambda folder: in_project({"time": "", "session": "", "project": folder})
        )
    history = Merged([path for path, found in kinds.items() if not found and "log" in sources])
    with watching(history, also=[transcript.path for transcript in transcripts]):
        job.run(history, transcripts, wanted)

    if job.cut_short:
        warn(f"left out {counted(job.cut_short, 'call')} that the log holds only in part")
    if job.from_record:
        calls = counted(job.from_record, "call")
        warn(f"{calls} compared with the logged verdict, for want of the earlier policy; `--against OLD` names it")
    if as_json:
        print(json.dumps(job.to_json(examples), indent=2))
    elif job.sources:
        show(*job.lines(examples))
    else:
        show("No past call was found. Name a log or a transcript, or another folder with `--project`.")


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
        raise fail(_NO_POLICY, "Run this in the project whose prompts you want to cut.")
    folder = os.path.dirname(native(setup.own.path))
    bases = relative_bases(setup.own.policy.written)
    if output and bases and os.path.realpath(output.parent) != os.path.realpath(folder):
        raise fail(
            f"the policy extends {bases[0]}, which a copy in another folder would not find",
            f"Write it beside the policy: --output {os.path.join(folder, output.name)}",
        )
    named = [*places, *files]
    wanted = _selection(named, since, until, project)
    try:
        with watching(Merged(log_files(named))) as history:
            advice = Advice(setup, setup.own, filter(wanted, history.decisions()), least)
    except LimitError as error:
        raise fail(str(error), "Take a shorter time with `--since`.") from None
    if output:
        content = json.dumps(advice.policy(), indent=2, ensure_ascii=False).encode() + b"\n"
        _write(output, content, history.files, _PRIVATE)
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
    from tool_guard.team.report import Summary  # which loads Jinja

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
    _write(output, page, history.files, _PRIVATE)
    repeats = f", leaving out {counted(history.repeated, 'repeated record')}" if history.repeated else ""
    show(f"Wrote {output}: {counted(summary.all.calls, 'decision')}{repeats}.")


def _selection(named: Sequence[Path], since: str, until: str, project: Path | None) -> Callable[[Record], bool]:
    """Of your own history, this project's calls. Of files that are named, all: their paths are another machine's."""
    return record_filter(since, until, project or (None if named else project_root()))


def _write(path: Path, content: bytes, inputs: Sequence[str | Path], mode: int = 0o666) -> None:
    refuse_stray_link(path, project_root())
    if path.exists() and any(os.path.exists(each) and path.samefile(each) for each in inputs):
        raise fail(f"{path} is one of the files being read", "Write to another file.")
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(os.open(path, os.O_WRONLY | os.O_CREAT, mode), "wb") as file:
        if S_ISREG(present := os.fstat(file.fileno()).st_mode):
            if present & 0o066 & ~mode and not WINDOWS:
                os.fchmod(file.fileno(), mode)
            file.truncate()
        file.write(content)
