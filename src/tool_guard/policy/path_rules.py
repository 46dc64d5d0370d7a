"""`paths` rules. A restriction hits on the typed or the real path; a grant needs both."""

from __future__ import annotations

from tool_guard.files import is_within
from tool_guard.model import is_known
from tool_guard.policy import fold
from tool_guard.policy.case import CHANGES, ON_PATHS
from tool_guard.policy.globs import Glob

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping, Sequence

    from tool_guard.model import Effect
    from tool_guard.policy.case import Case
    from tool_guard.policy.layer import Layer
    from tool_guard.policy.rules import Entry

_READS = frozenset(["use", "copy", "read"])
_RESTRICTED = {"read": _READS, "write": CHANGES, "any": _READS | CHANGES}
# Changing a file takes looking at it, but not showing it.
_GRANTED = {"read": ON_PATHS - CHANGES, "write": CHANGES | {"stat", "use"}, "any": ON_PATHS}


class PathRules:
    __slots__ = ("_tiers",)

    def __init__(self, section: Mapping[str, Sequence[Entry]]) -> None:
        self._tiers = {
            tier: [(Glob(entry["glob"], f"paths.{tier}[{index}].glob"), entry) for index, entry in enumerate(entries)]
            for tier, entries in section.items()
        }

    def grant(self, case: Case, layer: Layer, effect: Effect) -> Entry | None:
        rules = self._tiers.get("allow", ())
        is_folder = bool(rules) and _is_folder(case, effect)
        for glob, entry in rules:
            if effect.kind in _GRANTED[entry.get("access", "any")] and glob.grants(
                case, layer.root, (effect.target, effect.real), is_folder
            ):
                return entry
        return None

    def hit(self, case: Case, layer: Layer, tier: str) -> tuple[Entry, Effect | None] | None:
        rules = self._tiers.get(tier, ())
        touched = [
            (effect, case.spellings(effect), _is_folder(case, effect))
            for effect in (case.effects if rules else ())
            if effect.kind in _RESTRICTED["any"] and not effect.remote
        ]
        walked: dict[object, list[str]] = {}
        for glob, entry in rules if touched else ():
            kinds = _RESTRICTED[entry.get("access", "any")]
            real_base, folded = glob.restricted_bases(case, layer.root)
            for effect, paths, is_folder in touched:
                if effect.kind not in kinds:
                    continue
                for path in paths:
                    if glob.restricts(folded, path, is_folder):
                        return entry, effect
                if is_folder and _reaches_inside(case, effect, glob, real_base, folded, walked):
                    return entry, effect
        return None


def _is_folder(case: Case, effect: Effect) -> bool:
    return "recursive" in effect.marks or case.files.is_folder(effect.real)


def _reaches_inside(
    case: Case, effect: Effect, glob: Glob, base: str, folded: Sequence[str], walked: dict[object, list[str]]
) -> bool:
    """Whether an effect on a folder touches a file in it that the glob restricts. `walked` spares repeated walks."""
    top, marks = effect.real, effect.marks
    holds_base = is_within(fold(base), fold(top))
    if not is_known(top) or not (holds_base or is_within(fold(top), fold(base))):
        return False
    if not ("recursive" in marks or "move" in marks) or effect.kind == "use" or "history" in marks:
        return False
    from tool_guard.policy.walk import changed_inside, files_in, opens

    def remembered(key: object, paths: Iterable[str]) -> list[str]:
        if key not in walked:
            walked[key] = list(paths)
        return walked[key]

    if effect.kind == "write" and "bulk" not in marks:
        if case.sources_of(effect):
            return any(glob.restricts(folded, path, False) for path in remembered(effect, changed_inside(case, effect)))
        # A formatter or a checkout of the whole project picks its own files.
        if is_within(case.site.real_root, top):
            return False
    start = base if holds_base else top
    if not case.files.exists(start):
        return False
    if effect.kind == "delete" and effect.search is None and holds_base and glob.rest in ([], ["**"]):
        return True
    inside = remembered((effect, start), files_in(case.files, start, effect.search, case.spend))
    if not case.files.is_folder(start) and opens(effect.search, start.rpartition("/")[2]):
        inside = [start]
    restricted = (path for path in inside if glob.restricts(folded, path, False))
    if effect.kind != "read":
        return any(restricted)
    from tool_guard.policy.search import shows

    return any(shows(case.files, effect, path) for path in restricted)
