"""Read-only is checked by running it."""

import random

import pytest

from tests import needs
from tests.programs.observe import installed_examples, make_project, observe, option_combinations, read_only_among


@pytest.fixture
def root(home):
    needs.bubblewrap()
    needs.program("strace")
    return make_project(home)


def test_examples_do_no_more_than_claimed(root):
    claims = read_only_among(installed_examples(), root)
    assert len(claims) > 100
    assert observe(claims, root) == {}


def test_option_combinations_do_no_more_than_claimed(root):
    claims = read_only_among(option_combinations(seed=0), root)
    sample = dict(random.Random(0).sample(sorted(claims.items()), 1500))
    assert observe(sample, root) == {}


def test_a_false_claim_is_caught(root):
    false_claims = {
        "sort -o out.txt README.md": {"sort"},
        "rm README.md": {"rm"},
        "chmod 600 README.md": {"chmod"},
        "cat < /dev/tcp/127.0.0.1/9": {"cat"},
        "find . -name README.md -exec wc {} +": {"find"},
    }
    assert observe(false_claims | {"wc README.md": {"wc"}}, root).keys() == false_claims.keys()
