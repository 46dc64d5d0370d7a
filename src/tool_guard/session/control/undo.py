"""`undo`, as both the terminal and a typed command give it: which save, what it would do, and what it did."""

import shlex
import time
from collections.abc import Iterator, Sequence
from getopt import GetoptError, gnu_getopt
from itertools import islice
from string import hexdigits

from tool_guard.core.disk import Disk, is_within
from tool_guard.core.display import counted, one_line
from tool_guard.core.project import main_work_tree
from tool_guard.core.system import os
from tool_guard.core.world import World
from tool_guard.hosts.event import Event
from tool_guard.policy.explain.naming import short_path
from tool_guard.session.control.summary import first_few
from tool_guard.session.control.words import CommandError
from tool_guard.state.folders import home_folder
from tool_guard.state.locks import Lock
from tool_guard.state.log.events import record_event
from tool_guard.state.undo import store
from tool_guard.state.undo.planning import Plan, Revival
from tool_guard.state.undo.restoring import restore
from tool_guard.state.undo.store import Save

_MOST_SEARCHED = 300
_MOST_LISTED = 30
_MOST_SHOWN = 25
_NO_DIFFERENCE = "nothing differs from the save; `--list` shows earlier ones"
_TRY_TURN = "`--turn` brings back what a program changed unseen, and `--list` shows earlier turns."
_MAY_NOT_HAVE_RUN = "This call was not seen to run. If you refused it, what this replaces is newer work."
_USE_PATH = "A file is named with --path."
_NOT_COVERED = "Undo covers files and commits, not databases or anything remote."


class Undo:
    """For the project at `root`. `paths` are absolute, and narrow all that it does."""

    def __init__(self, root: str, paths: Sequence[str] = ()) -> None:
        self.world = World(Disk(), home_folder(), {})
        self.root = self.world.disk.resolve(root)
        self.paths = [self.world.disk.resolve(path, follow_last=False) for path in paths]
        self.damaged: list[str] = []

    def _saves(self, anywhere: bool = False) -> Iterator[Save]:
        """The project's, the latest first."""
        projects = {self.root, main_work_tree(self.world.disk, self.root) or self.root}
        for name in store.names():
            try:
                save = store.load(name)
            except FileNotFoundError:
                continue
            except OSError as error:
                self.damaged.append(f"{error.filename}: {error.strerror}")
                continue
            project = save.facts["project"]
            is_gone = is_within(project, self.root) and not self.world.disk.exists(f"{project}/.git")
            if anywhere or is_gone or project in projects or is_within(self.root, project):
                yield save

    def _plan(self, save: Save, with_commits: bool = True) -> Plan:
        return Plan(World(self.world.disk, self.world.home, {}), save, self.paths, with_commits)

    def choose(self, id: str, is_turn: bool) -> Plan:
        if id and is_turn:
            raise CommandError("`--turn` takes no id", "An id from `--list` names a turn too.")
        with Lock(store.folder(), is_shared=True):
            plan = self._named(id) if id else self._last_turn() if is_turn else self._last_loss()
        if plan is None:
            what = "no turn's save" if is_turn else "no save" if self.paths else "no call that lost anything"
            hints = [_NOT_COVERED] if is_turn or self.paths else [_TRY_TURN, _NOT_COVERED]
            where = " in which these paths differ" if self.paths else ""
            raise CommandError(
                f"there is nothing to undo: {one_line(self.root)} has {what}{where}",
                " ".join([*hints, *map(one_line, self.damaged[:3])]),
            )
        return plan

    def _named(self, id: str) -> Plan:
        found = [save for save in self._saves(True) if save.facts["id"].startswith(id) or id in save.facts["other_ids"]]
        ids = set(map(_call_id, found))
        if len(ids) != 1:
            problem = "fits several saves" if ids else "names no save that is still kept"
            is_path = not ids and not set(id) <= set(hexdigits)
            raise CommandError(f"`{id}` {problem}", f"`undo --list` shows them.{f' {_USE_PATH}' if is_path else ''}")
        return self._plan(found[0])

    def _last_turn(self) -> Plan | None:
        """A loss is often noticed some turns later, so for named paths it is the last turn that changed them."""
        turns = islice((save for save in self._saves() if save.facts["kind"] == "turn"), _MOST_SEARCHED)
        return next((plan for plan in map(self._plan, turns) if plan or (_has_run(plan) and not self.paths)), None)

    def _last_loss(self) -> Plan | None:
        """One that took only what git holds, or that may have been refused, counts when there is no other.

        For named paths a turn counts too, since whoever misses a file does not know what took it.
        """
        fallback = None
        for save in islice(self._saves(), _MOST_SEARCHED):
            is_passed_over = save.facts["kind"] == "turn" and not self.paths
            if is_passed_over or save.facts.get("is_undone") or save.facts.get("is_pending"):
                continue
            plan = self._plan(save)
            is_sure = _has_run(plan) or any(entry.is_seen for entry in plan.missing) or plan.revivals
            if plan and is_sure and (save.facts["kind"] == "undo" or plan.takes_work()):
                return plan
            fallback = fallback or plan or None
        return fallback

    def listing(self) -> str:
        rows: dict[str, str] = {}
        with Lock(store.folder(), is_shared=True):
            for save in islice(self._saves(), _MOST_SEARCHED):
                facts, plan = save.facts, self._plan(save, with_commits=False)
                if len(rows) < _MOST_LISTED and (plan or (facts["commits"] and not self.paths)):
                    entries = [entry.path for entry in plan.missing + plan.changed]
                    names = [*map(self._short, entries[:2]), *map(_revived, plan.revivals[:2])]
                    names += [f"{len(entries) - 2:,} more"] if entries[2:] else []
                    what = f"  ->  {', '.join(names)}" if names else ""
                    rows.setdefault(_call_id(save), f"{facts['id']}  {_described(save)}{what}")
        return "\n".join([*(rows.values() or ["Nothing can be undone here."]), *map(one_line, self.damaged[:3])])

    def preview(self, plan: Plan) -> str:
        lines = [f"bring back  {self._short(entry.path)}" for entry in plan.missing]
        lines += [f"replace     {self._short(entry.path)}" for entry in plan.changed]
        lines += [f"remove      {self._short(path)}, which is in the way" for path in sorted(plan.obstacles)]
        lines = first_few(lines or [f"bring back  {self._short(entry.path)}/" for entry in plan.folders], _MOST_SHOWN)
        lines += [f"{'move back ' if each.replaces else 'bring back'}  {_revived(each)}" for each in plan.revivals]
        head = f"Undo {plan.save.facts['id']}  {_described(plan.save)}"
        tail = ["What is replaced is saved first."] if replaces(plan) else []
        if plan.changed and not (_has_run(plan) or plan.missing or plan.revivals or plan.save.facts["kind"] == "turn"):
            tail.insert(0, _MAY_NOT_HAVE_RUN)
        return "\n".join([head, *[f"  {line}" for line in lines or [_NO_DIFFERENCE]], *tail])

    def carry_out(self, plan: Plan, session: str = "") -> tuple[str, bool]:
        """What to tell the user, and whether all went well."""
        with Lock(store.folder(), is_shared=True):
            plan = self._plan(plan.save)  # the user may have taken a while to answer
            replaced = restore(plan)
            if not (self.paths or plan.problems):
                plan.save.facts["is_undone"] = True
                plan.save.write()
        files = len(plan.missing) + len(plan.changed)
        counts = [counted(files, "file")] if files or not plan.revivals else []
        counts += [counted(len(plan.revivals), "reference")] if plan.revivals else []
        lines = [f"Not done: {one_line(problem)}" for problem in plan.problems[:_MOST_SHOWN]]
        lines.append("The rest is back." if plan.problems else f"Brought back {' and '.join(counts)}.")
        done = f"{' and '.join(counts)}{', in part' if plan.problems else ''}"
        record_event("undo", f"{plan.save.facts['id']} brought back {done}: {_what(plan.save)}", self.root, session)
        lines += [f"To reverse this: tool-guard undo {replaced.facts['id']}"] if replaced else []
        return "\n".join(lines), not plan.problems

    def _short(self, path: str) -> str:
        return short_path(path, self.root, self.world)


def typed_undo(words: Sequence[str], root: str, event: Event, prefix: str) -> str:
    """A host's command cannot be asked a question, so whatever would replace something waits for `--yes`."""
    try:
        given, ids = gnu_getopt(list(words), "y", ["turn", "list", "path=", "yes"])
    except GetoptError as error:
        raise CommandError(error.msg, "`undo` takes an id, --turn, --list, --path and --yes.") from None
    if ids[1:]:
        raise CommandError("`undo` takes one id", _USE_PATH)
    options = {option for option, _ in given}
    paths = [os.path.join(event.cwd, os.path.expanduser(path)) for option, path in given if option == "--path"]
    undoing = Undo(root, paths)
    if "--list" in options:
        return undoing.listing()
    plan = undoing.choose("".join(ids), "--turn" in options)
    preview = undoing.preview(plan)
    if replaces(plan) and options.isdisjoint(["--yes", "-y"]):
        return (
            f"{preview}\nNothing has changed yet. To go ahead: {prefix} undo {one_line(shlex.join([*words, '--yes']))}"
        )
    return f"{preview}\n{undoing.carry_out(plan, event.session)[0]}" if plan or plan.problems else preview


def replaces(plan: Plan) -> bool:
    return bool(plan.changed or plan.obstacles or any(each.replaces for each in plan.revivals))


def _call_id(save: Save) -> str:
    """Two hook entries each save the one call."""
    return str([*save.facts["other_ids"], save.facts["id"]][0])


def _has_run(plan: Plan) -> bool:
    return bool(plan.ended) or not plan.save.facts.get("is_asked")


def _described(save: Save) -> str:
    return f"{time.strftime('%b %d %H:%M', time.localtime(save.facts['time'] / 1e9))}  {_what(save)}"


def _what(save: Save) -> str:
    return f"{'the turn that began with: ' if save.facts['kind'] == 'turn' else ''}{one_line(save.facts['call'], 80)}"


def _revived(revival: Revival) -> str:
    if not revival.name:
        return f'the stash entry "{one_line(revival.message, 60)}"'
    return one_line(f"{revival.name.removeprefix('refs/heads/').removeprefix('refs/')} at {revival.commit[:7]}")
