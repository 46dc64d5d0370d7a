"""The project that a command works in, and the options that say which policy it judges with."""

from pathlib import Path

import click

from tool_guard.cli import PATH
from tool_guard.cli.printing import fail
from tool_guard.core.system import native, os
from tool_guard.guard import Guard
from tool_guard.state.policies import Policies

profile_option = click.option("--profile", metavar="PRESET", help="Judge with this preset alone.")
policy_option = click.option("--policy", type=PATH, metavar="FILE", help="Judge with this policy alone, trusted.")


def project_root() -> Path:
    """The nearest folder, from here up, that has a policy or is the top of a repository; else this one."""
    here = Path.cwd()
    for folder in (here, *here.parents):
        if folder in (Path.home(), Path(folder.anchor)):
            break
        if (folder / ".safe-agent").exists() or (folder / ".git").exists():
            return folder
    return here


def refuse_stray_link(path: Path, root: Path) -> None:
    """Before writing. A repository could aim a link at `~/.profile`, while one into dotfiles keeps the kind of file."""
    real = Path(native(os.path.realpath(path)))
    is_astray = real.suffix != path.suffix and not real.is_relative_to(root.resolve())
    if is_astray and path.absolute().is_relative_to(root) and not Path.home().is_relative_to(root):
        raise fail(f"{path} is a link that leads out of the project, to {real}", "Remove it, then run this again.")


def chosen_guard(profile: str | None, policy: Path | None) -> Guard:
    """With neither option, the layers that the hook would find here."""
    root = project_root()
    if profile is not None and policy is not None:
        raise fail("`--profile` and `--policy` each name the only layer", "Give one of them.")
    if profile is not None:
        return Guard.from_profile(profile, root)
    if policy is not None:
        return Guard.from_file(policy, root)
    policies = Policies(str(root), str(Path.cwd()))
    return Guard(policies.layers, policies.root, policies=policies)
