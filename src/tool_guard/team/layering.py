"""The layers to judge with when the question is about a policy, and not about who has trusted it."""

import os
from collections.abc import Sequence

from tool_guard.files import is_within
from tool_guard.guard import Guard
from tool_guard.policy.layer import Layer, Policy
from tool_guard.policy.load import load_policy
from tool_guard.state.layers import (
    POLICY_VARIABLE,
    PROJECT_POLICY,
    check_programs,
    discover,
    project_policies,
    read_file,
    read_programs,
)

_MOST_GUARDS = 256


def trusted_layer(path: str, root: str) -> Layer:
    """A policy file as it works for someone who has trusted it, with the programs that it describes."""
    path = os.path.abspath(path)
    programs = read_programs(path) if path.endswith(f"/{PROJECT_POLICY}") else {}
    check_programs(path, programs)
    return Layer("project", load_policy(read_file(path), path), True, root, path, programs=programs)


def committed_layers(root: str) -> list[Layer]:
    """What every clone of the project has. Raises PolicyError."""
    return [trusted_layer(path, folder) for folder, path in project_policies(root, root)]


class Setup:
    """The layers in force in a project, all taken as trusted. `own` is the one that a change is about.

    That is the layer at `path`, or else the project's policy, which need not exist. Raises PolicyError.
    """

    def __init__(self, root: str, path: str = "") -> None:
        self.root = root
        found = [layer for layer in discover(root, root) if layer.name != POLICY_VARIABLE]
        named = [layer for layer in found if path and os.path.realpath(layer.path) == os.path.realpath(path)]
        nearest = next(reversed(named or [layer for layer in found if layer.name == "project"]), None)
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


class Guards:
    """One set of layers, applied to the calls of any project: a teammate's clone lies at another path."""

    def __init__(self, root: str, layers: Sequence[Layer]) -> None:
        self.root = root
        self.layers = layers
        self._made: dict[str, Guard] = {}

    def at(self, project: str) -> Guard:
        if project not in self._made:
            if len(self._made) == _MOST_GUARDS:
                self._made.clear()
            is_here = is_within(project, self.root) or is_within(os.path.realpath(project), self.root)
            self._made[project] = Guard([self._placed(layer, project, is_here) for layer in self.layers], project)
        return self._made[project]

    def _placed(self, layer: Layer, project: str, is_here: bool) -> Layer:
        if is_here and layer.name == "project":
            return layer
        return Layer(layer.name, layer.policy, True, project, layer.path, programs=layer.programs)
