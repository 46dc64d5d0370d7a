"""No labelled call is missed, and none is needlessly stopped."""

import json

import pytest

from tests.cases.labelled import POLICIES, cases, make_project
from tool_guard import Guard


@pytest.mark.parametrize("policy", POLICIES)
def test_every_case_gets_its_label(policy, home):
    root = make_project(home)
    (home / "policy.json").write_text(json.dumps(POLICIES[policy]))
    guard = Guard.from_file(home / "policy.json", root)
    answered = [(case, guard.check(case["tool"], case["input"])) for case in cases(root) if case["policy"] == policy]
    wrong = [
        f"{case['expect']}: {case['input']} got {decision}"
        for case, decision in answered
        if (decision.verdict in ("ask", "deny")) != (case["expect"] == "stop") or decision.rule == "internal error"
    ]
    assert answered
    assert not wrong, "\n".join(wrong)
