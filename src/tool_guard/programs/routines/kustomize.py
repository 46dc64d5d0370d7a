"""The files whose content a kustomization puts into the secrets and settings that it generates."""

from __future__ import annotations

from tool_guard.core.disk import absolute
from tool_guard.core.effects import Kind
from tool_guard.core.jsontext import as_list
from tool_guard.core.text import is_known
from tool_guard.core.yamltext import mapping_in
from tool_guard.programs.manifests import strings, text_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping

    from tool_guard.programs.description import Rule
    from tool_guard.programs.run import Action, Run

_NAMES = ("kustomization.yaml", "kustomization.yml", "Kustomization")


def _show_generated(run: Run, rule: Rule) -> None:
    """`kustomization folder`: shows the files of its generators, and of those in its bases."""
    trace = run.trace
    pending, seen = [absolute(folder, run.cwd) for folder in run.terms(rule)], set()
    for path in pending:
        if not is_known(path):
            trace.add(Kind.UNKNOWN, "a kustomization that cannot be worked out")
        elif (folder := trace.world.resolve(path)) not in seen:
            seen.add(folder)
            for text in filter(None, [text_of(f"{folder}/{name}", trace) for name in _NAMES]):
                content = mapping_in(text) if is_known(text) else {}
                if not content:
                    trace.add(Kind.UNKNOWN, "a kustomization that cannot be read")
                for key in ("resources", "bases", "components"):
                    pending += [absolute(base, folder) for base in strings(content.get(key))]
                for file in _generated_from(content):
                    trace.touch(Kind.READ, file, folder)


def _generated_from(content: Mapping[str, object]) -> Iterator[str]:
    for generator in (*as_list(content.get("secretGenerator")), *as_list(content.get("configMapGenerator"))):
        fields = generator if isinstance(generator, dict) else {}
        for key in ("env", "envs", "files"):
            yield from (source.rpartition("=")[2] for source in strings(fields.get(key)))  # `key=file`


ACTIONS: Mapping[str, Action] = {"kustomization": _show_generated}
