"""Finds the policies that apply. One that is there but cannot be used is a broken layer, never a missing one."""

from __future__ import annotations

import os
from stat import S_ISDIR, S_ISREG

from tool_guard.files import is_within
from tool_guard.policy.layer import Layer, PolicyError
from tool_guard.policy.load import MAX_POLICY, load_policy
from tool_guard.state.folders import home_folder
from tool_guard.state.trust import accepted

MACHINE_POLICY = "/etc/tool-guard/policy.json"
PROJECT_POLICY = ".safe-agent/policy.json"
POLICY_VARIABLE = "SAFE_AGENT_POLICY"
MAX_PROGRAMS = 200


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
    layers = [read_layer(*place) for place in places if _is_present(place[1])]
    named = os.environ.get(POLICY_VARIABLE)
    if named:
        layers.append(read_layer(POLICY_VARIABLE, os.path.join(project, os.path.expanduser(named)), project, False))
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
    folder = path.rpartition("/")[0]
    if not os.access(folder, os.F_OK, follow_symlinks=False):
        return False
    try:
        os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return not os.path.exists(folder)  # the folder is a dangling link
    except OSError:
        pass
    return True


def read_layer(name: str, path: str, root: str, trusted: bool | None) -> Layer:
    """With `trusted` None, the user's records decide."""
    try:
        content = read_file(path)
        policy = load_policy(content, path)
        programs = {} if trusted is False or name == "file" else read_programs(path, trusted is True)
        if trusted is None:
            trusted, with_programs = accepted(path, content, programs)
            programs = programs if with_programs else {}
        if trusted is True and name in ("machine", "user"):
            check_programs(path, programs)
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
        mend = "Restore the file, or remove what points to it."
    except OSError as error:
        problem, mend = f"the file cannot be read ({error.strerror})", "Make it a file that this user can read."
    raise PolicyError(path, "", problem, mend)


def read_programs(policy_path: str, must_be_sound: bool = True) -> dict[str, str]:
    """The program descriptions beside a policy, by program. Unaccepted ones that cannot be read are left out."""
    folder = f"{os.path.dirname(policy_path)}/programs"
    try:
        names = sorted([name for name in os.listdir(folder) if name.endswith(".txt")])
    except OSError:
        return {}
    try:
        if len(names) > MAX_PROGRAMS:
            raise PolicyError(folder, "", f"there are more than {MAX_PROGRAMS} descriptions", "Remove some.")
        texts = {name[:-4]: read_file(f"{folder}/{name}").decode(errors="replace") for name in names}
    except PolicyError:
        if must_be_sound:
            raise
        return {}
    return {name: text.removeprefix("\ufeff").replace("\r\n", "\n") for name, text in texts.items()}


def check_programs(policy_path: str, programs: dict[str, str]) -> None:
    for name, text in programs.items():
        from tool_guard.programs.checking import check

        try:
            check(name, text)
        except ValueError as error:
            origin = f"{os.path.dirname(policy_path)}/programs/{name}.txt"
            raise PolicyError(origin, "", str(error), "Mend or remove the description.") from None
