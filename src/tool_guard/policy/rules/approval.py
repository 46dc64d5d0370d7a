"""The kinds of call that `approve` grants."""

from __future__ import annotations

from tool_guard.core.effects import CHANGES, LOOKS, FileEffect, GitStep, Kind, LocalWebServer, Mark, is_loopback
from tool_guard.core.text import is_known

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Sequence

    from tool_guard.core.effects import Effect, Part

# From the narrowest to the widest.
APPROVED = {
    "read-only": "it only reads",
    "remote-read": "it only queries",
    "routine": "it is routine work",
    "setup": "it sets the project up on this machine",
    "branch": "it is ordinary work on a topic branch",
}
_WIDTHS = {kind: width for width, kind in enumerate(APPROVED)}


def approved_as(effects: Sequence[Effect], approve: Collection[str], passed: Collection[Effect]) -> str:
    """The widest kind of call that the effects need, if all that they need are approved. Every kind may also look.

    `passed` holds the effects that put nothing at stake.
    """
    widest = "read-only"
    setup = {each for each in effects if Mark.SETUP in each.marks and "setup" in approve and _stays_own(each, "setup")}
    setting_up = {effect.part for effect in setup}
    for effect in effects:
        kind = effect.kind
        if kind in LOOKS and not effect.remote:
            continue
        if effect in setup or (kind is Kind.SEND and isinstance(effect.on, LocalWebServer) and not effect.remote):
            needed = "setup"
        elif Mark.BRANCH in effect.marks and "branch" in approve and _stays_own(effect, "branch"):
            if _may_post_output(effect, effects):
                return ""
            needed = "branch"
        elif kind in LOOKS or (kind is Kind.FETCH and _only_queries(effect, effects)):
            is_setup = effect.part in setting_up or (kind is Kind.FETCH and is_loopback(effect.target))
            needed = "setup" if is_setup and "remote-read" not in approve else "remote-read"
        elif kind is Kind.RUN and effect.remote and _is_under(effect.part, setting_up):
            needed = "routine"  # in one of the project's own containers
        elif not effect.remote and (kind in (Kind.RUN, Kind.REPO) or _is_edit(effect) or _is_tidying(effect, passed)):
            needed = "routine"
        else:
            return ""
        if needed not in approve:
            return ""
        widest = max(widest, needed, key=_WIDTHS.__getitem__)
    return widest if widest in approve else ""


def _stays_own(effect: Effect, kind: str) -> bool:
    from tool_guard.core.targets import TARGET_KINDS, reached

    kinds = ("branch",) if kind == "branch" else TARGET_KINDS
    return not effect.remote and all(target.is_own for target, _ in reached(effect, kinds))


def _is_under(part: Part | None, others: Collection[Part]) -> bool:
    return part is not None and (part in others or _is_under(part.parent, others))


def _only_queries(effect: Effect, effects: Sequence[Effect]) -> bool:
    """A request that is put together as the call runs may carry what the call has read."""
    may_carry = Mark.COMPUTED in effect.marks and any(other.kind in (Kind.READ, Kind.USE) for other in effects)
    return is_known(effect.target) and (not may_carry or is_loopback(effect.target))


def _may_post_output(effect: Effect, effects: Sequence[Effect]) -> bool:
    """Whether a pull request may get what a program prints, which neither the guard nor masking has seen."""
    argv = effect.part.argv
    is_push = "".join(argv[:1]).rpartition("/")[2] in ("git", "git.exe")
    if is_push or not any(other.kind is Kind.RUN and other.part is not effect.part for other in effects):
        return False
    written = {other.on.real for other in effects if isinstance(other, FileEffect) and other.kind is Kind.WRITE}
    taken = {other.on.real for other in effects if isinstance(other, FileEffect) and other.part is effect.part}
    takes_input = any(word in ("-", "-F-") or word.endswith("=-") or _is_stream(word) for word in argv)
    return takes_input or not all(map(is_known, [*argv, *taken])) or not written.isdisjoint(taken)


def _is_stream(word: str) -> bool:
    return word.rpartition("=")[2].startswith(("/dev/stdin", "/dev/fd/"))


def _is_tidying(effect: Effect, passed: Collection[Effect]) -> bool:
    return isinstance(effect.on, GitStep) and effect in passed


def _is_edit(effect: Effect) -> bool:
    return isinstance(effect, FileEffect) and effect.kind in CHANGES and "/.git/" not in effect.on.real
