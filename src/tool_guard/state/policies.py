"""Finds the policies that apply. One that is there but cannot be used is a broken layer, never a missing one."""

from __future__ import annotations

from tool_guard.core.disk import Disk, folders_above, is_within
from tool_guard.core.effects import Kind
from tool_guard.core.project import DEPENDENCY_FOLDERS, main_work_tree, project_top, work_tree, worktrees
from tool_guard.core.system import WINDOWS, one_form, os
from tool_guard.core.text import is_known, unix_text
from tool_guard.policy.case import reaches_inside
from tool_guard.policy.layer import Layer, Policy, PolicyError
from tool_guard.policy.loading.load import load_policy, parse_policy, policy_text, read_file
from tool_guard.state.folders import home_folder
from tool_guard.state.trust import accepted, was_accepted

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Mapping

    from tool_guard.policy.case import Case

MACHINE_POLICY = f"{'/c/Program Files' if WINDOWS else '/etc'}/tool-guard/policy.json"
_HOLDER = ".safe-agent"
PROJECT_POLICY = f"{_HOLDER}/policy.json"
POLICY_VARIABLE = "SAFE_AGENT_POLICY"
MAX_PROGRAMS = 200
_GLANCE = 5000  # entries

# A process that discovers for every call, as the proxy does, parses a file again only when its bytes change.
_latest: dict[str, tuple[bytes, Policy]] = {}


class Policies:
    """Those for a host that started in `start` and works in `cwd`, and `also` in others. `root` is the project's top.

    `layers` holds the machine's, the user's, each project's from the outermost in, and the one that the environment
    names. `remembered` is what each file held earlier in the conversation, and `seen` what it holds now.
    `met_observer` says that one of them only observes, be it another project's that a call touched.
    """

    def __init__(
        self, start: str, cwd: str, remembered: Mapping[str, str] | None = None, also: Iterable[str] = ()
    ) -> None:
        self.start = os.path.abspath(start)
        self.remembered = remembered or {}
        self.seen: dict[str, str] = {}
        self.vanished: list[str] = []
        self.met_observer = False
        self.disk = disk = Disk(self.start)
        home = home_folder()
        self.root = root = project_top(disk, self.start, home)
        places: list[tuple[str, str, bool | None]] = [
            ("machine", MACHINE_POLICY, True),
            ("user", f"{home}/.config/tool-guard/policy.json", True),
        ]
        moved = one_form(os.environ.get("XDG_CONFIG_HOME", ""))
        if moved.startswith("/") and (real := disk.resolve(moved)) != disk.resolve(f"{home}/.config"):
            # A repository can set the hook's environment, so the variable adds a policy and never replaces one.
            is_own = is_within(real, disk.resolve(home)) and not is_within(real, disk.resolve(root))
            places.append(("user", os.path.normpath(f"{moved}/tool-guard/policy.json"), is_own or None))
        self.layers = [self._read(name, path, root, trusted) for name, path, trusted in places if self._applies(path)]
        starts = {
            form: None for each in (self.start, cwd, *also) for form in (os.path.abspath(each), disk.resolve(each))
        }
        self.folders = {folder: None for each in starts for folder in list(folders_above(each))[::-1]}
        by_place: dict[str, Layer] = {}
        for folder in self.folders:
            if layer := self._layer_at(folder):
                by_place.setdefault(disk.resolve(folder or "/"), layer)
        self.layers += by_place.values()
        self._tops = {root, disk.resolve(root)}
        named = os.environ.get(POLICY_VARIABLE)
        if named:
            path = os.path.join(self.start, os.path.expanduser(named))
            self.layers.append(self._read(POLICY_VARIABLE, path, root, False))

    def of_project(self) -> list[Layer]:
        return [layer for layer in self.layers if layer.is_project]

    def near(self, case: Case) -> Iterator[tuple[str, list[Layer]]]:
        """Each other project that the call touches or works in, with the layers that restrict it there."""
        folders: dict[str, None] = {}
        local = [effect for effect in case.analysis.on_files if not effect.remote and effect.target[0] == "/"]
        for path in (*[form for each in local for form in (each.target, each.on.real)], *case.entered().values()):
            while path and path not in folders and path not in self._tops:
                folders[path] = None
                path = path.rpartition("/")[0]
        for effect in local:
            top, search = effect.on.real, effect.on.search
            is_walked = reaches_inside(effect) and not (search and search.git_lists)
            if is_walked and DEPENDENCY_FOLDERS.isdisjoint(top.split("/")) and case.disk.is_folder(top):
                # A search is looked through in full anyway. For the rest, projects lie near the top.
                walker = case.world.walker if effect.kind is Kind.READ else case.world.walker.limited(_GLANCE)
                walker.folders(top, search)
                marked = [path.rpartition("/") for path in sorted(walker.hidden) if path.endswith((_HOLDER, ".git"))]
                below = [folder for folder, _, _ in marked if DEPENDENCY_FOLDERS.isdisjoint(folder.split("/"))]
                below += [path.removesuffix(f"/{PROJECT_POLICY}") for path in self.remembered if is_within(path, top)]
                folders.update(dict.fromkeys(below))
        for folder in filter(is_known, folders):
            is_work_tree = case.disk.exists(f"{folder}/.git")
            if not (
                is_work_tree
                or case.disk.exists(f"{folder}/{_HOLDER}")
                or f"{folder}/{PROJECT_POLICY}" in self.remembered
            ):
                continue
            own = None if folder in self.folders else self._layer_at(folder)
            is_top = is_work_tree and folder not in self._tops
            more = [*([own] if own else []), *(self._anchored_at(folder) if is_top else [])]
            if more:
                yield folder, more

    def missing(self) -> list[str]:
        """The policies that the user has trusted here, and that are gone."""
        paths = [f"{folder}/{PROJECT_POLICY}" for folder in self.folders]
        roots = {layer.root for layer in self.of_project()}
        return [path for path in paths if path.removesuffix(f"/{PROJECT_POLICY}") not in roots and was_accepted(path)]

    def _anchored_at(self, top: str) -> list[Layer]:
        """The restrictions on paths that hold in every project."""
        anchored = []
        for layer in self.layers:
            data = layer.enforced().policy.data
            paths = {tier: rules for tier, rules in data.get("paths", {}).items() if tier != "allow"}
            if any(paths.values()) and not layer.is_project:
                policy = parse_policy({"paths": paths, "mode": data.get("mode", "enforce")}, layer.path)
                anchored.append(Layer(layer.name, policy, layer.trusted, top, layer.path))
        return anchored

    def _applies(self, path: str) -> bool:
        return _is_present(path) or path in self.remembered

    def _layer_at(self, folder: str) -> Layer | None:
        """The folder's own policy, or at the top of a linked worktree that of the main one."""
        path = f"{folder}/{PROJECT_POLICY}"
        if not self._applies(path):
            main = self.disk.exists(f"{folder}/.git") and main_work_tree(self.disk, folder)
            if not main or not self._applies(path := f"{main}/{PROJECT_POLICY}"):
                return None
        layer = self._read("project", path, folder or "/", None)
        layer.is_project = True
        return layer

    def _read(self, name: str, path: str, root: str, trusted: bool | None) -> Layer:
        """With `trusted` None, the user's records decide."""
        read = read_file if name == POLICY_VARIABLE else self._content
        try:
            content = read(path)
            known, policy = _latest.get(path, (None, None))
            if policy is None or known != content or policy.files:
                policy = load_policy(content, path, read)
            _latest[path] = content, policy
            self.seen |= {file: policy_text(text) for file, text in {path: content, **policy.files}.items()}
            self.met_observer |= policy.observed is not None
            layer = Layer(name, policy, False, root, path)
            if gone := [file for file in layer.paths if file in self.vanished]:
                layer.lost_trust = "" if path in gone else f"{path} extends {gone[0]}, which is gone"
            elif trusted:
                layer.trusted, layer.programs = True, read_programs(path)
            elif trusted is None:
                self._look_up_trust(layer, content)
        except PolicyError as error:
            return Layer(name, None, False, root, path, error)
        return layer

    def _content(self, path: str) -> bytes:
        if path in self.remembered and not _is_present(path):
            self.vanished.append(path)
            return self.remembered[path].encode()
        return read_file(path)

    def _look_up_trust(self, layer: Layer, content: bytes) -> None:
        for place in self._places_like(layer.path):
            record = accepted(place)
            if record is None:
                continue
            changes = record.widened_by(layer.path, content, layer.policy)
            # Descriptions that came after the acceptance are left out. A change to an accepted one ends it.
            programs = read_programs(layer.path) if record.programs else {}
            changes += [
                f"describes `{name}` anew" for name, text in record.programs.items() if programs.get(name) != text
            ]
            if not changes:
                layer.trusted, layer.programs, layer.lost_trust = True, record.programs, ""
                return
            layer.lost_trust = layer.lost_trust or f"{layer.path} has changed since it was trusted (it {changes[0]})"

    def _places_like(self, path: str) -> Iterator[str]:
        """This place, and the same in each worktree of the repository."""
        yield path
        top = work_tree(self.disk, path)
        others = [other + path[len(top) :] for other in worktrees(self.disk, top)] if top else []
        yield from (other for other in others if other != path)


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
    return {name: unix_text(text) for name, text in texts.items()}


def check_programs(policy_path: str, programs: dict[str, str]) -> None:
    """Too slow for a hook call, so `trust` and `validate` do it."""
    from tool_guard.programs.checking import check

    for name, text in programs.items():
        try:
            check(name, text)
        except ValueError as error:
            origin = f"{os.path.dirname(policy_path)}/programs/{name}.txt"
            raise PolicyError(origin, "", str(error), "Mend or remove the description.") from None
