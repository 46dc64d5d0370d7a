"""`trust` and `validate`."""

import sys
from collections.abc import Sequence

import click
from click.exceptions import Exit

from tool_guard.cli.printing import fail, show
from tool_guard.cli.sessions import refuse_agents
from tool_guard.core.display import counted
from tool_guard.core.system import WINDOWS, for_people, os
from tool_guard.policy.loading.grants import grants
from tool_guard.policy.loading.lint import lint
from tool_guard.policy.loading.load import PolicyError, load_policy, read_file
from tool_guard.state import trust as records
from tool_guard.state.log.events import record_trust
from tool_guard.state.policies import PROJECT_POLICY, Policies, check_programs, read_programs

_NO_POLICY = ("no policy was found here or in a folder above", "Write one with `tool-guard init`.")


@click.command()
@click.argument("file", required=False)
@click.option("--yes", "-y", is_flag=True, help="Do not ask for confirmation.")
@click.option("--revoke", is_flag=True, help="Withdraw the trust.")
def trust(file: str | None, yes: bool, revoke: bool) -> None:
    """Show what a project's policy grants, and accept those grants at that place.

    FILE: A policy file. The nearest project policy when absent.
    """
    refuse_agents("trust")
    policies = Policies(os.getcwd(), os.getcwd())
    found = [layer.path for layer in policies.of_project()] + (policies.missing() if revoke else [])
    if file is None and not found:
        raise fail(*_NO_POLICY)
    path = _policy_path(file) if file else found[-1]
    if not _is_in_place(path):
        raise fail(
            f"{path} is not a project's or a user's policy",
            "Only those can be trusted: move it to .safe-agent/policy.json.",
        )
    if revoke:
        if was_trusted := records.revoke(path):
            record_trust(path, None)
        show(f"{'No longer' if was_trusted else 'It was not'} trusted: {for_people(path)}")
        return
    content, programs = read_file(path), read_programs(path)
    policy = load_policy(content, path)
    check_programs(path, programs)
    granted = grants(policy) + [f"says what `{name}` does, in programs/{name}.txt" for name in programs]
    place = for_people(path)
    show(f"Once trusted, {place}:" if granted else f"{place} only restricts, and grants nothing.")
    show(*[f"  - {grant}" for grant in granted])
    if policy.files:
        show(f"That takes in what it extends: {', '.join(policy.files)}.")
    if policy.observed:
        show("It only observes for now. Its other grants count once it is enforced, with no new trust.")
    earlier = records.accepted(path)
    if earlier and (changes := earlier.widened_by(path, content, policy)):
        show("Since you last trusted it, it:", *[f"  + {change}" for change in changes])
    if not yes and not _confirmed():
        show("Nothing was changed.")
        raise Exit(1)
    try:
        records.accept(path, content, programs, policy.files.values())
    except OSError as error:
        hint = "Make the state folder, ~/.local/state/tool-guard, writable."
        raise fail(f"the acceptance cannot be recorded: {error.strerror}: {error.filename}", hint) from None
    record_trust(path, policy)
    show("Trusted. An edit that grants more needs `tool-guard trust` again.")


def _confirmed() -> bool:
    """A script that runs `trust` has asked for it already, unless it pipes in a refusal."""
    if WINDOWS or sys.stdin.isatty():
        return click.confirm("Trust it?")
    from select import select

    return not (select([sys.stdin], [], [], 0)[0] and os.read(sys.stdin.fileno(), 16).strip().lower().startswith(b"n"))


@click.command()
@click.argument("files", nargs=-1)
@click.option("--strict", is_flag=True, help="Exit with 1 when there is a warning.")
def validate(files: Sequence[str], strict: bool) -> None:
    """Check policies, and warn of rules that do not do what they seem to. Exits with 2 when one is invalid.

    FILES: Policy files. All that apply here when absent.
    """
    paths = [_policy_path(file) for file in files] or [layer.path for layer in Policies(".", ".").layers]
    if not paths:
        raise fail(*_NO_POLICY)
    status = 0
    roots = {path: path.removesuffix(PROJECT_POLICY) for path in paths if path.endswith(f"/{PROJECT_POLICY}")}
    for path in paths:  # it grows by the files that they extend
        try:
            policy = load_policy(read_file(path), path)
            if _is_in_place(path):
                check_programs(path, read_programs(path))
        except PolicyError as error:
            status = fail(error.fault, error.mend).exit_code
            continue
        bases = [base for base in policy.files if base not in map(os.path.abspath, paths)]
        paths += bases
        roots |= dict.fromkeys(bases, roots.get(path, "."))
        findings = lint(policy, roots.get(path, "."), os.path.abspath(path).endswith(f"/{PROJECT_POLICY}"))
        for place, problem, mend in findings:
            show(f"warning: {for_people(path)}: {place}: {problem}", f"hint: {mend}")
        show(f"{for_people(path)} is valid" + (f", with {counted(len(findings), 'warning')}." if findings else "."))
        status = max(status, int(strict and bool(findings)))
    raise Exit(status)


def _policy_path(given: str) -> str:
    """A project's folder stands for its policy."""
    inside = os.path.join(given, PROJECT_POLICY)
    return inside if os.path.lexists(inside) else given


def _is_in_place(path: str) -> bool:
    """Whether the file lies where layers are sought."""
    return os.path.abspath(path).endswith((f"/{PROJECT_POLICY}", "/tool-guard/policy.json"))
