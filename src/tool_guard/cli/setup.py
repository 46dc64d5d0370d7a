"""`init`, `install`, `uninstall` and `doctor`."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from pathlib import Path

import click
from click.exceptions import Exit

from tool_guard.cli.choosing import refuse_stray_link
from tool_guard.cli.printing import fail
from tool_guard.cli.sessions import refuse_agents
from tool_guard.core.display import one_line
from tool_guard.core.system import native, one_form
from tool_guard.doctor import (
    examine,
    examine_sandbox,
    installation_problems,
    policy_problems,
    remaining_steps,
    undo_fault,
)
from tool_guard.guard import Guard
from tool_guard.hosts import HOSTS, adapter
from tool_guard.policy.layer import Layer
from tool_guard.policy.loading.load import load_preset
from tool_guard.policy.presets import PRESETS, preset_bytes
from tool_guard.state.folders import replace_file
from tool_guard.state.log.events import record_event, record_trust
from tool_guard.state.policies import PROJECT_POLICY, Policies
from tool_guard.state.trust import accept
from tool_guard.wiring import WiringError, launcher
from tool_guard.wiring.command import compile_package
from tool_guard.wiring.edits import Edits
from tool_guard.wiring.host import Problem, Wiring
from tool_guard.wiring.settings import is_home, read_bytes, root_of

_DEFAULT_HOST = "claude"

host_option = click.option(
    "--host", multiple=True, metavar="HOST", help=f"One of {', '.join(HOSTS)}; repeat for more. Default: all found."
)
in_project_option = click.option(
    "--project", is_flag=True, help="Use the project's settings, which can be committed, and not your own."
)


@click.command()
@click.option(
    "--profile",
    default="standard",
    show_default=True,
    metavar="PRESET",
    help=f"One of {', '.join(PRESETS)}. `daily` prompts least.",
)
@host_option
@in_project_option
@click.option("--force", is_flag=True, help="Replace a policy that is already there.")
def init(profile: str, host: Sequence[str], project: bool, force: bool) -> None:
    """Write a policy for this folder, trust it, and install the hook."""
    if force:
        refuse_agents("init --force")
    root = Path.cwd()
    path = root / PROJECT_POLICY
    profile = profile.lower()
    content, policy = preset_bytes(profile), load_preset(profile)
    _check_policy_place(path, content, force)
    others = [layer for layer in Policies(str(root), str(root)).layers if Path(native(layer.path)) != path]
    guard = Guard([*others, Layer("project", policy, True, one_form(str(root)), one_form(str(path)))], root)
    wirings = _to_install(host)
    edits = _planned(wirings, guard, project)
    accept(str(path), content)
    path.parent.mkdir(exist_ok=True)
    replace_file(str(path), content, 0o644)
    record_trust(str(path), policy)
    print(f"Wrote and trusted {_shown(path)} (profile {profile}). Commit it with the project.")
    if profile == "standard":
        print("For fewer prompts, choose the `daily` preset: `tool-guard init --force --profile daily`.")
    _finish_install(edits, wirings, guard, project)


@click.command()
@host_option
@in_project_option
@click.option("--sandbox", is_flag=True, help="Also put denied paths, secrets and hosts in each host's own sandbox.")
def install(host: Sequence[str], project: bool, sandbox: bool) -> None:
    """Wire the hook into each host's settings."""
    guard = _guard_here()
    for problem in policy_problems(guard) if sandbox else ():
        raise fail(f"--sandbox needs a sound policy: {problem.fault}", problem.mend)
    wirings = _to_install(host)
    _finish_install(_planned(wirings, guard, project, sandbox), wirings, guard, project, sandbox)
    if not guard.layers:
        print("No policy applies in this folder, so the hook does nothing here. `tool-guard init` writes one.")


@click.command()
@host_option
@in_project_option
def uninstall(host: Sequence[str], project: bool) -> None:
    """Take the hook out of each host's settings. Policies and the log stay."""
    refuse_agents("uninstall")
    changed: list[Path] = []
    refusal = None
    place = _place(guard := _guard_here(), project)
    for wiring in _named(host or HOSTS):
        try:  # one host's broken file must not keep the hook in the others
            edits = Edits()
            wiring.sandbox.uninstall(edits, root_of(guard), project)
            wiring.uninstall(edits, place)
            changed += (paths := edits.apply())
            if paths:
                record_event("uninstall", f"{wiring.title}: {', '.join(map(str, paths))}", str(place or ""))
                print(f"{wiring.title}: removed from {_listed(paths)}")
        except WiringError as error:
            refusal = fail(str(error), error.hint)
    if refusal:
        raise refusal
    if not changed:
        print("Nothing to remove from the project's settings." if project else "Nothing to remove from your settings.")


@click.command()
@host_option
def doctor(host: Sequence[str]) -> None:
    """Prove that the guard is live here. Exits with 1 when it is not."""
    if damage := installation_problems():
        print("Installation")
        _print_problems("✗", damage)
    guard = _guard_here()
    faults = policy_problems(guard)
    print("Policy")
    for layer in guard.layers:
        if not layer.error:
            caveat = "" if layer.trusted else " (not trusted, so only its restrictions count)"
            if layer.policy.observed:
                caveat = " (ONLY OBSERVES: it stops and grants nothing" + (")" if layer.trusted else "; not trusted)")
            print(f"  ✓ {layer.name}: {_shown(Path(native(layer.path)))}{caveat}")
    _print_problems("✗", faults)
    is_sound, live = not faults and not damage, []
    for wiring in _named(host or HOSTS):
        report = examine(wiring, guard)
        if not host and not wiring.is_in_use() and (wiring.shares_entries_of or not report.is_wired):
            print(f"{wiring.title}: {'never used, and not wired' if wiring.is_found() else 'not found'}")
            continue
        print(wiring.title)
        for source in report.proved:
            print(f"  ✓ wired in {_shown(source)}, and that command denied a sample call and passed another")
        sandbox = examine_sandbox(wiring, guard)
        for source in sandbox.proved:
            print(f"  ✓ its own sandbox is set as the policy says in {_shown(source)}")
        _print_problems("✗", [*report.problems, *sandbox.problems])
        _print_problems("!", [*report.warnings, *sandbox.warnings])
        is_sound &= not report.problems and not sandbox.problems
        live += [wiring] if report.proved and not report.problems else []
    if live:
        _print_undo(live[0], guard)
    if is_sound and live:
        print("\nProtected.")
        return
    print("\nNot protected: " + ("no host is wired. Run `tool-guard install`." if is_sound else "mend each ✗ above."))
    raise Exit(1)


def _print_undo(wiring: Wiring, guard: Guard) -> None:
    print("Undo")
    if problem := undo_fault(wiring, guard):
        _print_problems("!", [problem])
    else:
        print(f"  ✓ the hook of {wiring.title} saved a sample file before its deletion, and `undo` brought it back")


def _check_policy_place(path: Path, content: bytes, force: bool) -> None:
    if path.parent.is_symlink() and not path.parent.resolve().is_relative_to(Path.cwd()):
        raise fail(f"{_shown(path.parent)} is a link that leads out of this folder", "Remove it, then run this again.")
    if not force and (path.is_symlink() or read_bytes(path) not in (None, content)):
        hint = "To use it, run `tool-guard trust` and `tool-guard install`. To replace it, add --force."
        raise fail(f"{_shown(path)} already exists, and was left as it is", hint)


def _guard_here() -> Guard:
    """Its root is that of the nearest project policy, so these commands also work from a sub-folder."""
    here = str(Path.cwd())
    roots = [layer.root for layer in Policies(here, here).of_project() if Path(native(layer.root)) != Path.home()]
    if not roots:
        return Guard.load(here)
    return Guard(Guard.load(roots[-1]).layers, roots[-1])  # where `init` wired it, though a repository starts above


def _place(guard: Guard, in_project: bool) -> Path | None:
    if in_project and is_home(root_of(guard)):
        raise fail("this is your home folder, not a project", "Leave out --project, or run this in the project.")
    return root_of(guard) if in_project else None


def _named(names: Iterable[str]) -> list[Wiring]:
    wirings = []
    for name in dict.fromkeys(part.strip().lower() for given in names for part in given.split(",")):
        if name not in HOSTS:
            guess = "".join(f"Did you mean `{close}`? " for close in get_close_matches(name, HOSTS, 1))
            raise fail(f"`{name}` is not a host", f"{guess}The hosts are {', '.join(HOSTS)}.")
        wirings.append(adapter(name).wiring())
    return wirings


def _to_install(names: Sequence[str]) -> list[Wiring]:
    wirings = _named(names) or [wiring for wiring in _named(HOSTS) if wiring.is_found()]
    if not wirings:
        wirings = _named([_DEFAULT_HOST])
        print(f"No host was found, so this sets up {wirings[0].title}. For another, use --host.")
    return wirings


def _planned(wirings: list[Wiring], guard: Guard, in_project: bool, sandbox: bool = False) -> Edits:
    edits = Edits()
    place = _place(guard, in_project)
    for wiring in wirings:
        wiring.install(edits, place)
        if not any(layer.error for layer in guard.layers):
            wiring.follow_policy(edits, guard, place)
            wiring.sandbox.install(edits, guard, in_project, sandbox)
    for path in edits.check():
        refuse_stray_link(path, root_of(guard))
    return edits


def _finish_install(edits: Edits, wirings: list[Wiring], guard: Guard, in_project: bool, sandbox: bool = False) -> None:
    changed = edits.apply()
    compile_package()
    if not launcher.is_whole():
        launcher.restore()
        print(f"Restored {_shown(launcher.place())}.")
    files = [wiring.hook_file(_place(guard, in_project)) for wiring in wirings]
    for wiring, file in zip(wirings, files, strict=True):
        state = "wired" if file in changed else "already wired"
        print(f"{wiring.title}: {state} in {_shown(file)}. {wiring.remark}".strip())
        _print_problems("warning:", remaining_steps(wiring, guard))
        if sandbox:
            report = examine_sandbox(wiring, guard)
            where = f"Sandbox: set in {_listed(report.proved)}. {wiring.sandbox.remark}"
            absent = f"Sandbox: nothing was written, since {wiring.sandbox.absence}. Only the hook holds the policy."
            print(f"  {where if report.proved else 'Sandbox: not in force.' if report.problems else absent}")
            _print_problems("warning:", [*report.problems, *report.warnings])
    if besides := [path for path in changed if path not in files]:
        print(f"Also updated {_listed(besides)}.")
    print("Restart any agent that is running. `tool-guard doctor` proves that the guard is live.")


def _print_problems(sign: str, problems: Iterable[Problem]) -> None:
    for problem in problems:
        print(f"  {sign} {one_line(problem.fault)}\n    {one_line(problem.mend)}")


def _listed(paths: Iterable[Path]) -> str:
    return ", ".join(map(_shown, paths))


def _shown(path: Path) -> str:
    if path.is_relative_to(Path.cwd()) and not Path.home().is_relative_to(Path.cwd()):
        return one_line(str(path.relative_to(Path.cwd())))
    return one_line(f"~/{path.relative_to(Path.home())}" if path.is_relative_to(Path.home()) else str(path))
