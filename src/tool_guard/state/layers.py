"""Finds the policies that apply. One that is there but cannot be used is a broken layer, never a missing one."""

from __future__ import annotations

import os
from stat import S_ISDIR, S_ISREG

from tool_guard.files import is_within
from tool_guard.policy.layer import Layer, Policy, PolicyError
from tool_guard.policy.load import MAX_POLICY, load_policy
from tool_guard.state.folders import home_folder
from tool_guard.state.trust import accepted

MACHINE_POLICY = "/etc/tool-guard/policy.json"
PROJECT_POLICY = ".safe-agent/policy.json"
POLICY_VARIABLE = "SAFE_AGENT_POLICY"
MAX_PROGRAMS = 200

# A process that discovers for every call, as the proxy does, parses a file again only when its bytes change.
_latest: dict[str, tuple[bytes, Policy]] = {}


def discover(project: str, cwd: str) -> list[Layer]:
    """The machine's, the user's, each project's from the outermost in, and the one that the environment names."""
    project = os.path.abspath(project)
    home = home_folder()
    usual = f"{home}/.config/tool-guard/policy.json"
    places: list[tuple[str, str, str, bool | None]] = [
        ("machine", MACHINE_POLICY, project, True),
        ("user", usual, project, True),
    ]
    moved = os.environ.get("XDG_CONFIG_HOME", "")
    if moved.startswith("/") and (real := os.path.realpath(moved)) != os.path.realpath(f"{home}/.config"):
        # A repository can set the hook's environment, so the variable adds a policy and never replaces one.
        is_own = is_within(real, os.path.realpath(home)) and not is_within(real, os.path.realpath(project))
        places.append(("user", os.path.normpath(f"{moved}/tool-guard/policy.json"), project, is_own or None))
    places += [("project", path, root, None) for root, path in project_policies(project, cwd)]
    layers = [_read_layer(*place) for place in places if _is_present(place[1])]
    named = os.environ.get(POLICY_VARIABLE)
    if named:
        layers.append(_read_layer(POLICY_VARIABLE, os.path.join(project, os.path.expanduser(named)), project, False))
    return layers


def project_policies(project: str, cwd: str) -> list[tuple[str, str]]:
    """Each folder at or above either one that has a policy, with that policy's path. The outermost come first."""
    folders: dict[str, None] = {}
    for start in {project: None, cwd: None}:
        for folder in (os.path.abspath(start), os.path.realpath(start)):
            names = folder.rstrip("/").split("/")
            folders.update({"/".join(names[:end]): None for end in range(1, len(names) + 1)})
    found: dict[str, tuple[str, str]] = {}
    for folder in folders:
        if _is_present(f"{folder}/{PROJECT_POLICY}"):
            found.setdefault(os.path.realpath(folder or "/"), (folder or "/", f"{folder}/{PROJECT_POLICY}"))
    return list(found.values())


def _is_present(path: str) -> bool:
    """A place that cannot be looked at may hold a policy, so it counts, and so does a folder's dangling link."""
    folder = path.rpartition("/")[0]
    for place in (folder, path):
        try:
            os.lstat(place)
        except (FileNotFoundError, NotADirectoryError):
            return place is path and not os.path.exists(folder)
        except OSError:
            break
    return True


def _read_layer(name: str, path: str, root: str, trusted: bool | None) -> Layer:
    """With `trusted` None, the user's records decide."""
    try:
        content = read_file(path)
        latest = _latest.get(path)
        policy = latest[1] if latest and latest[0] == content else load_policy(content, path)
        _latest[path] = content, policy
        programs = read_programs(path) if trusted else {}
        if trusted is None:
            recorded = accepted(path, content)
            # Descriptions that came after the acceptance are left out. A change to accepted ones ends it.
            trusted = recorded is not None and (not recorded or recorded == read_programs(path))
            programs = recorded if trusted and recorded else {}
    except PolicyError as error:
        return Layer(name, None, False, root, path, error)
    return Layer(name, policy, trusted, root, path, programs=programs)


def read_file(path: str) -> bytes:
    """The content of a regular file of a sane size. It never waits, whatever lies in the file's place."""
    try:
        found = os.stat(path)
        if S_ISREG(found.st_mode):
            with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
                content = file.read(min(found.st_size, MAX_POLICY) + 1) or b""
            if len(content) <= MAX_POLICY:
                return content
            problem, mend = "the file is larger than the limit of 1 MB", "Shorten it."
        else:
            kind = "a folder" if S_ISDIR(found.st_mode) else "a pipe, socket or device"
            problem, mend = f"this is {kind}, not a file", "Put the file in its place, or remove it."
    except FileNotFoundError:
        is_link = os.path.islink(path) or os.path.islink(os.path.dirname(path))
        problem = "the link leads to no file" if is_link else "there is no such file"
        mend = "Check the path, or restore the file."
    except OSError as error:
        problem, mend = f"the file cannot be read ({error.strerror})", "Make it a file that this user can read."
    raise PolicyError(path, "", problem, mend)


def read_programs(policy_path: str) -> dict[str, str]:
    """The program descriptions beside a policy, by program."""
    folder = os.path.join(os.path.dirname(policy_path), "programs")
    try:
        names = sorted([name for name in os.listdir(folder) if name.endswith(".txt")])
    except OSError:
        return {}
    if len(names) > MAX_PROGRAMS:
        raise PolicyError(folder, "", f"there are more descriptions than the limit of {MAX_PROGRAMS}", "Remove some.")
    texts = {name[:-4]: read_file(f"{folder}/{name}").decode(errors="replace") for name in names}
    return {name: text.removeprefix("\ufeff").replace("\r\n", "\n") for name, text in texts.items()}


def check_programs(policy_path: str, programs: dict[str, str]) -> None:
    """Too slow for a hook call, so `trust` and `validate` do it."""
    from tool_guard.programs.checking import check

    for name, text in programs.items():
        try:
            check(name, text)
        except ValueError as error:
            origin = f"{os.path.dirname(policy_path)}/programs/{name}.txt"
            raise PolicyError(origin, "", str(error), "Mend or remove the description.") from None
