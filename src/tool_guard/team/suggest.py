"""Proposes rules for prompts that were always approved, and proves each by judging the calls again."""

import copy
import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from tool_guard.core.calls import STRICTNESS, Basis
from tool_guard.core.disk import is_within
from tool_guard.core.display import counted
from tool_guard.core.limits import LimitError
from tool_guard.core.system import os
from tool_guard.policy.guards import GUARDS
from tool_guard.policy.layer import Layer, Policy
from tool_guard.policy.loading.load import parse_policy
from tool_guard.programs.matching import program_name
from tool_guard.session.prompts.exemption import exemption_for
from tool_guard.session.prompts.narrowing import Need, Rule, covers, narrowest, needs_of
from tool_guard.state.log.history import Record
from tool_guard.team.exemptions import Guarded, proposals
from tool_guard.team.layering import Guards, Setup
from tool_guard.team.logs import call_key, call_of, example_of
from tool_guard.team.tally import example_lines

MAX_STOPS = 50_000

_EXAMPLES = 5
_REFUSED = "the same was refused or denied at least once"
_TOO_WIDE = "only a wide rule would do, such as one for an interpreter, a wrapper or a whole tool"
_CALL_FIELDS = ("tool", "input", "project", "cwd", "agent")


@dataclass
class Stop:
    """One distinct call that was stopped. No rule may make it less strict than `floor`. `left` says why it stays.

    `is_by_guard` tells whether a built-in guard was what asked.
    """

    record: Record
    approved: int = 0
    refused: bool = False
    is_by_guard: bool = False
    floor: int = 0
    needs: list[Need] = field(default_factory=list)
    left: str = ""


@dataclass
class Suggestion:
    """`saved` counts the prompts that it would have spared, by call. `shared` of them need another suggestion too."""

    rule: Rule
    saved: Counter[tuple[str, str]] = field(default_factory=Counter)
    shared: int = 0


class Advice:
    def __init__(self, setup: Setup, own: Layer, records: Iterable[Record], least: int) -> None:
        self._setup = setup
        self._written = own.policy.written
        self._origin = own.path
        self._least = least
        self._stops = _distinct_stops(records)
        self._vetoes: dict[tuple[str, str], set[Need]] = {}
        self._guarded: list[Guarded] = []
        self._sort_out(own, setup.judging(own.policy), Guards("", [Layer("guards", Policy({}, {}), True, "")]))
        self.suggestions = self._proved(self._candidates())
        self.approved = sum(stop.approved for stop in self._stops)
        self.exceptions = list(proposals(setup, own, self._guarded, least))
        excepted = {id(call.record) for each in self.exceptions for call in each.calls}
        self.left: Counter[str] = Counter()
        for stop in self._stops:
            if stop.left and stop.approved and id(stop.record) not in excepted:
                self.left[stop.left] += stop.approved

    def policy(self) -> dict[str, Any]:
        """The policy as written, with the suggestions added."""
        return self._added_to(self._written)

    def additions(self) -> dict[str, Any]:
        return self._added_to({})

    def _added_to(self, written: dict[str, Any]) -> dict[str, Any]:
        policy = with_rules(written, [each.rule for each in self.suggestions])
        for each in self.exceptions:
            policy = each.exemption.added_to(policy)
        return policy

    def to_json(self) -> dict[str, Any]:
        return {
            "approved": self.approved,
            "suggestions": [
                _as_json(f"{each.rule.section}.allow", each.rule.entry(), each.saved) for each in self.suggestions
            ],
            "exceptions": [
                _as_json(f"guards.{each.exemption.guard}.except", each.exemption.entry, each.saved)
                for each in self.exceptions
            ],
            "left": self.left,
            "policy": self.policy(),
        }

    def lines(self) -> Iterator[str]:
        approved = counted(self.approved, "approved prompt")
        if count := len(self.suggestions) + len(self.exceptions):
            yield f"{counted(count, 'rule')} would have saved {self.approved - self.left.total():,} of {approved}."
        else:
            yield f"No rule to suggest for {approved}."
        for each in self.suggestions:
            shared = f", {each.shared:,} of them together with another rule" if each.shared else ""
            yield from _as_lines(f"{each.rule.section}.allow", each.rule.entry(), each.saved, shared)
        for proposal in self.exceptions:
            exemption = proposal.exemption
            yield from _as_lines(f"guards.{exemption.guard}.except", exemption.entry, proposal.saved)
            yield f"  To make it, {exemption.words()}"
        if self.left:
            yield from ("", "Prompts that stay:")
            yield from (f"  {count:>7,}  {reason}" for reason, count in self.left.most_common())

    def _sort_out(self, own: Layer, current: Guards, built_in: Guards) -> None:
        """The guards are asked alone, since a policy may have switched one off or decided first."""
        for stop in self._stops:
            now, guarded = current.judge(stop.record), built_in.judge(stop.record)
            needs = needs_of(call_of(stop.record), guarded.effects, stop.record["project"])
            stop.needs = [need for need in needs if need]
            if now.verdict == "deny" or (stop.refused and now.verdict == "ask"):
                stop.floor = STRICTNESS[now.verdict]
            if guarded.basis is Basis.GUARD:
                is_open = stop.approved and stop.is_by_guard and not stop.record["partial"]
                root = own.root if is_within(own.root, stop.record["project"]) else stop.record["project"]
                exemption = exemption_for(guarded, own, root) if is_open else None
                guards, is_refused = {hit.rule for hit in guarded.hits}, stop.refused or now.verdict == "deny"
                self._guarded.append(Guarded(stop.record, guards, exemption, stop.approved, is_refused))
            for need in stop.needs if stop.refused else ():
                # In `npm test && rm -rf src`, what was refused is what the guard asked about.
                if guarded.cause is None or guarded.cause in needs[need]:
                    self._vetoes.setdefault(_shelf(need), set()).add(need)
            reasons = {
                "a built-in guard stops the call": guarded.verdict != "defer",
                _REFUSED: stop.refused or now.verdict == "deny",
                "the policy no longer asks": now.verdict != "ask",
                "a gate rule asks on purpose": now.rule not in ("tools.gate", "default"),
                "the log holds only part of the call": stop.record["partial"],
                _TOO_WIDE: None in needs,
            }
            stop.left = next((reason for reason, holds in reasons.items() if holds), "")

    def _candidates(self) -> dict[Need, Rule]:
        """The rule for each need: its family's, or failing that one for exactly that need."""
        families: dict[object, Counter[Need]] = {}
        for stop in self._stops:
            for need in stop.needs if stop.approved and not stop.left else ():
                families.setdefault((need.section, need.family, need.access), Counter())[need] += stop.approved
        chosen: dict[Need, Rule] = {}
        for family in families.values():
            if family.total() >= self._least and (rule := self._unvetoed(list(family))):
                chosen |= dict.fromkeys(family, rule)
            else:
                often = [need for need, count in family.items() if count >= self._least]
                chosen |= {need: rule for need in often if (rule := self._unvetoed([need]))}
        # `npm test` also covers `npm test -- unit`, which then needs no rule of its own.
        shelves: dict[tuple[str, str], list[Rule]] = {}
        for need, rule in sorted({rule: (need, rule) for need, rule in chosen.items()}.values(), key=_by_length):
            shelves.setdefault(_shelf(need), []).append(rule)
        return {
            need: rule
            for family in families.values()
            for need in family
            if (rule := next((rule for rule in shelves.get(_shelf(need), ()) if covers(rule, need)), None))
        }

    def _unvetoed(self, needs: Sequence[Need]) -> Rule | None:
        rule = narrowest(needs)
        return None if rule is None or self._is_vetoed(rule, needs[0]) else rule

    def _is_vetoed(self, rule: Rule, need: Need) -> bool:
        return any(covers(rule, refused) for refused in self._vetoes.get(_shelf(need), ()))

    def _proved(self, chosen: dict[Need, Rule]) -> list[Suggestion]:
        """Drop the rules that let a refused or denied call through or spare too little, until none does."""
        rules = set(chosen.values())
        open_stops = [stop for stop in self._stops if stop.approved and not stop.left]
        while True:
            guards = self._judging(rules)
            found = {rule: Suggestion(rule) for rule in rules}
            spared = [
                stop
                for stop in open_stops
                if any(chosen.get(need) in rules for need in stop.needs)
                and _strictness(guards, stop) < STRICTNESS["ask"]
            ]
            for stop in spared:
                used = {chosen[need] for need in stop.needs if chosen.get(need) in rules}
                for rule in used:
                    found[rule].saved[example_of(stop.record)] += stop.approved
                    found[rule].shared += stop.approved * (len(used) > 1)
            dropped = {rule for rule in rules if found[rule].saved.total() < self._least}
            lifted = [stop for stop in self._stops if stop.floor and _strictness(guards, stop) < stop.floor]
            if lifted and not dropped:
                dropped = {rule for rule in rules if self._holds_any(rules - {rule}, lifted)} or set(rules)
            if not dropped:
                break
            rules -= dropped
        done = set(map(id, spared))
        for stop in open_stops:
            stop.left = "" if id(stop) in done else self._why_left(stop, chosen)
        return sorted(found.values(), key=lambda each: (-each.saved.total(), each.rule))

    def _judging(self, rules: set[Rule]) -> Guards:
        policy = with_rules(self._written, sorted(rules))
        return self._setup.judging(parse_policy(policy, self._origin, os.path.dirname(self._origin)))

    def _holds_any(self, rules: set[Rule], stops: Sequence[Stop]) -> bool:
        guards = self._judging(rules)
        return any(_strictness(guards, stop) >= stop.floor for stop in stops)

    def _why_left(self, stop: Stop, chosen: dict[Need, Rule]) -> str:
        for need in stop.needs:
            if need not in chosen:
                rule = narrowest([need])
                if rule is None:
                    return _TOO_WIDE
                return _REFUSED if self._is_vetoed(rule, need) else f"approved fewer than {self._least} times"
        return "an allow rule would not end the prompt, or would lift another stop"


def _as_json(name: str, entry: object, saved: Counter[tuple[str, str]]) -> dict[str, Any]:
    examples = [
        {"tool": tool, "subject": text, "prompts": count} for (tool, text), count in saved.most_common(_EXAMPLES)
    ]
    return {"list": name, "rule": entry, "saves": saved.total(), "examples": examples}


def _as_lines(name: str, entry: object, saved: Counter[tuple[str, str]], remark: str = "") -> Iterator[str]:
    yield from ("", f"{name} {json.dumps(entry, ensure_ascii=False)} saves {counted(saved.total(), 'prompt')}{remark}")
    yield from example_lines(saved.most_common(_EXAMPLES), saved.total())


def with_rules(written: dict[str, Any], rules: Iterable[Rule]) -> dict[str, Any]:
    policy = copy.deepcopy(written)
    for rule in rules:
        policy.setdefault(rule.section, {}).setdefault("allow", []).append(rule.entry())
    return policy


def _distinct_stops(records: Iterable[Record]) -> list[Stop]:
    """A prompt with no answer yet counts neither way. One that the user's own session asked for is not the policy's."""
    stops: dict[int, Stop] = {}
    for record in records:
        if record["verdict"] not in ("ask", "deny"):
            continue
        given = {key: value for key, value in record["input"].items() if key != "description"}
        key = call_key(record | {"input": given})
        if key not in stops:
            if len(stops) == MAX_STOPS:
                raise LimitError(f"the log holds more than the limit of {MAX_STOPS:,} different stopped calls")
            stops[key] = Stop({name: record[name] for name in _CALL_FIELDS} | {"partial": record.get("partial")})
        if record["verdict"] == "ask":
            stops[key].approved += record["outcome"] == "approved" and record["layer"] != "session"
            stops[key].is_by_guard |= record["rule"] in GUARDS
            stops[key].refused |= record["outcome"] in ("skipped", "refused")
    return list(stops.values())


def _strictness(guards: Guards, stop: Stop) -> int:
    return STRICTNESS[guards.judge(stop.record).verdict]


def _shelf(need: Need) -> tuple[str, str]:
    """A rule can cover only the needs on its own shelf, which spares comparing every rule with every need."""
    word = need.words[0]
    return need.section, program_name(word) if need.section == "commands" else word.rpartition("/")[0]


def _by_length(pair: tuple[Need, Rule]) -> tuple[bool, int]:
    return "*" not in pair[1].text, len(pair[1].text)
