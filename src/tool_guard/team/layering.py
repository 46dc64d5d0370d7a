"""The layers to judge with when the question is about a policy, and not about who has trusted it."""

from collections.abc import Callable, Sequence
from functools import lru_cache

from tool_guard.core.calls import Decision
from tool_guard.core.disk import Disk, is_within
from tool_guard.core.system import os
from tool_guard.guard import Guard
from tool_guard.policy.layer import Layer, Policy
from tool_guard.policy.loading.load import load_policy, read_file
from tool_guard.state.log.history import Record
from tool_guard.state.policies import POLICY_VARIABLE, PROJECT_POLICY, Policies, check_programs, read_programs
from tool_guard.team.logs import call_of

_MOST_GUARDS = 256
_MOST_ANSWERS = 64


def trusted_layer(path: str, root: str) -> Layer:
    """A policy file as it works for someone who has trusted it, with the programs that it describes."""
    path = os.path.abspath(path)
    programs = read_programs(path) if path.endswith(f"/{PROJECT_POLICY}") else {}
    check_programs(path, programs)
    return Layer("project", load_policy(read_file(path), path), True, root, path, programs=programs)


def committed_layers(root: str) -> list[Layer]:
    """What every clone of the project has. Raises PolicyError."""
    return [trusted_layer(layer.path, layer.root) for layer in Policies(root, root).of_project()]


class Setup:
    """The layers in force in a project, all taken as trusted. `own` is the one that a change is about.

    That is the layer at `path`, or else the project's policy, which need not exist. Raises PolicyError.
    """

    def __init__(self, root: str, path: str = "") -> None:
        self.root = root
        found = [layer for layer in Policies(root, root).layers if layer.name != POLICY_VARIABLE]
        named = [layer for layer in found if path and os.path.realpath(layer.path) == os.path.realpath(path)]
        nearest = next(reversed(named or [layer for layer in found if layer.is_project]), None)
        self.others = [_as_trusted(layer) for layer in found if layer is not nearest]
        self.own = nearest and _as_trusted(nearest)

    def judging(self, policy: Policy | None) -> "Guards":
        """With this policy in the place of `own`, or with nothing there."""
        own = self.own or Layer("project", None, True, self.root, f"{self.root}/{PROJECT_POLICY}")
        changed = [Layer(own.name, policy, True, own.root, own.path, programs=own.programs)] if policy else []
        return Guards(self.root, [*self.others, *changed])


def _as_trusted(layer: Layer) -> Layer:
    if layer.error is not None and not isinstance(layer.error, str):
        raise layer.error
    return layer if layer.trusted else trusted_layer(layer.path, layer.root)


class _RestingDisk(Disk):
    """Past calls are all judged on the files as they are now, so git would give the same answer each time."""

    def __init__(self, root: str, run_git: Callable[[str, tuple[str, ...], bytes], bytes | None]) -> None:
        super().__init__(root)
        self._run_git = run_git

    def git(self, folder: str, arguments: Sequence[str], given: bytes = b"") -> bytes | None:
        return self._run_git(folder, tuple(arguments), given)


class Guards:
    """One set of layers, applied to the calls of any project: a teammate's clone lies at another path.

    `root` is the project that the layers are from, or empty for none.
    """

    def __init__(self, root: str, layers: Sequence[Layer]) -> None:
        self.root = root
        self.layers = layers
        self._at = lru_cache(_MOST_GUARDS)(self._guard)
        self._run_git = lru_cache(_MOST_ANSWERS)(Disk().git)

    def judge(self, record: Record) -> Decision:
        return self._at(record["project"], record["cwd"]).judge(call_of(record))

    def _guard(self, project: str, cwd: str) -> Guard:
        project, cwd = project.replace("\0", ""), cwd.replace("\0", "")
        is_here = is_within(project, self.root) or is_within(self.root, project)
        layers = [
            layer if is_here and (layer.is_project or layer.root != self.root) else layer.but(root=project)
            for layer in self.layers
        ]
        # A policy further down the tree binds the calls that are made there.
        for layer in Policies(cwd, cwd).layers if self.root and cwd != self.root and is_within(cwd, self.root) else ():
            if layer.is_project and not is_within(self.root, layer.root):
                layers.append(layer.but(trusted=True, lost_trust=""))
        return Guard(layers, project, disk=_RestingDisk(os.path.abspath(project), self._run_git))
