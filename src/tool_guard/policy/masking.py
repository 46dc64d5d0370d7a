"""Which secret values the model may not see in a tool's output. They are read afresh each time, and never stored."""

from __future__ import annotations

from tool_guard.core.calls import Analysis, Call
from tool_guard.core.disk import is_within
from tool_guard.core.effects import Effect, FileEffect, Kind, Mark, Part, Place, Target
from tool_guard.core.project import main_work_tree, worktrees
from tool_guard.policy.case import Case
from tool_guard.policy.guards.table import is_lifted
from tool_guard.secrets import known, outputs
from tool_guard.secrets.files import may_hold_secrets
from tool_guard.secrets.survey import MAX_FOLDERS, surveyed
from tool_guard.tools import PLACEHOLDER

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any

    from tool_guard.core.calls import Decision
    from tool_guard.core.world import World
    from tool_guard.policy.case import Site
    from tool_guard.policy.layer import Layer
    from tool_guard.secrets.survey import Survey

_GUARD = "secret-read"
_TEMPLATES = (".env.example", ".env.sample", ".env.template")


class Masker:
    """For one output. `survey` is brought up to date, for the caller to keep. `fault` says what went unchecked."""

    def __init__(self, layers: Sequence[Layer], site: Site, world: World, survey: Survey, agent: str | None) -> None:
        self._layers = [*layers, *[entry for layer in layers if agent for entry in layer.entries_for(agent)]]
        self._case = Case(Call("Read", {}, site.root), Analysis("Read", "", (), ()), world, site, None)
        self.survey = survey
        self.former: Sequence[tuple[str, bytes]] = ()  # what files of secrets held before they were changed or removed
        self.fault = ""
        self.names: list[str] = []  # of what was masked
        self._committed: dict[str, str] = {}

    def mask(self, output: Any, approved: Callable[[], Decision | None]) -> Any:
        """The same object when it holds nothing to hide. `approved` gives the decision that the user agreed to."""
        try:
            if not self._layers or self._is_exempt(""):
                return output
            sources = self._sources()
            found = outputs.found_in(output, sources)
            shown = _shown_by(approved()) if found else ()
            names = {value: sources[value][0][1] for value in found if not self._may_show(value, sources[value], shown)}
            self.names = sorted({_label(name) for name in names.values()})
            return outputs.replaced(output, {value: f"[{PLACEHOLDER}:{_label(name)}]" for value, name in names.items()})
        except Exception as error:  # its message might repeat a value
            self.fault = f"an output was withheld, because looking for secrets in it failed ({type(error).__name__})"
            return outputs.withheld(output)

    def _sources(self) -> dict[str, list[tuple[str, str]]]:
        """Each value, with the files and the names under which it is held. The environment's file is ""."""
        world, root = self._case.world, self._case.site.real_root
        tops = filter(None, [root, main_work_tree(world.disk, root)])
        most = 1 if is_within(self._case.site.real_home, root) else MAX_FOLDERS  # the home folder is no project
        is_news = most > max(1, len(self.survey))
        self.survey, is_whole = surveyed(world.disk, tops, self.survey, most)
        if is_news and not is_whole:
            self.fault = f"{root} is too large to look through, so secrets in its deepest folders are not masked"
        found = [("", name, value) for name, text in world.environ.items() for value in known.in_variable(name, text)]
        paths = [folder + name for folder, (_, names) in self.survey.items() for name in names]
        # Only the top of each other worktree, since there may be dozens.
        beside = [top for top in worktrees(world.disk, root) if f"{top}/" not in self.survey]
        paths += [f"{top}/{name}" for top in beside for name, _ in world.disk.entries(top) if may_hold_secrets(name)]
        for path in paths:
            found += [(path, name, value) for name, value in known.in_file(world.disk, path)]
        for path, content in self.former:
            found += [(path, name, value) for name, value in known.in_content(path, content)]
        sources: dict[str, list[tuple[str, str]]] = {}
        for path, name, value in found:
            sources.setdefault(value, []).append((path, name))
        return sources

    def _may_show(self, value: str, sources: list[tuple[str, str]], shown: Sequence[Effect]) -> bool:
        """A value that may be shown from one place is no secret in another. Nor is one that a template publishes."""
        disk = self._case.disk
        for path, name in dict.fromkeys(sources):
            if any(_shows(effect, path and disk.resolve(path), name) for effect in shown):
                return True
            templates = [f"{path.rpartition('/')[0]}/{each}" for each in _TEMPLATES] if path else []
            if any(self._publishes(each, value) for each in templates):
                return True
            if path and self._is_exempt(path):
                return True
        return False

    def _publishes(self, template: str, value: str) -> bool:
        """A key that was pasted into the template since the last commit is a slip, and nobody else has it yet."""
        world = self._case.world
        if value not in (world.disk.text(template, known.MAX_FILE) or ""):
            return False
        repository = world.repository(template.rpartition("/")[0])
        if repository is None:
            return True
        if template not in self._committed:
            content = repository.blob(f"HEAD:{template[len(repository.top) + 1 :]}")
            self._committed[template] = (content or b"").decode(errors="replace")
        return value in self._committed[template]

    def _is_exempt(self, path: str) -> bool:
        """Without a path: whether the guard is off."""
        effect = Effect(Kind.SECRET, Target(""), Part(""))
        if path:
            effect = FileEffect(Kind.READ, Place(path, self._case.disk.resolve(path)), effect.part)
        return is_lifted(_GUARD, self._case, self._layers, effect)


def _shown_by(approved: Decision | None) -> Sequence[Effect]:
    """Approving a call for another reason is not approving that a secret be shown."""
    if approved and any(hit.rule == _GUARD and hit.verdict == "ask" for hit in approved.hits):
        return approved.effects
    return ()


def _shows(effect: Effect, path: str, name: str) -> bool:
    if isinstance(effect, FileEffect):
        return effect.kind is Kind.READ and bool(path) and is_within(path, effect.on.real)
    if effect.kind is not Kind.SECRET or Mark.POSSIBLE in effect.marks:
        return False
    # A command that prints credentials does not say which.
    return effect.target == f"the variable {name}" or not effect.target.startswith("the variable ")


def _label(name: str) -> str:
    """A file's name must not break the text or the data that the placeholder stands in."""
    return "".join([letter if letter.isalnum() or letter in "._-" else "_" for letter in name[:60]])
