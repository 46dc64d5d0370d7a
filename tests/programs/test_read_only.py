"""Read-only is checked by running it."""

import random
import subprocess
from pathlib import Path

import pytest

from tests import needs
from tests.programs.examples import NAMES
from tests.programs.observe import example_commands, make_project, observe, option_combinations, read_only_among

# Only these Debian packages' programs are run, so the result does not depend on what else a machine has.
PACKAGES = """coreutils diffutils findutils grep sed gawk tar gzip bzip2 xz-utils zip unzip util-linux procps iproute2
    git ripgrep jq file xxd bc patch""".split()  # noqa: SIM905
SAMPLE = 800


@pytest.fixture
def root(home):
    needs.bubblewrap()
    needs.program("strace")
    return make_project(home)


@pytest.fixture
def programs():
    listing = subprocess.run([needs.program("dpkg-query"), "--listfiles", *PACKAGES], capture_output=True, text=True)
    if listing.returncode:
        needs.missing(listing.stderr.splitlines()[0])
    paths = map(Path, listing.stdout.splitlines())
    return {path.name for path in paths if path.parent.name in ("bin", "sbin")} & set(NAMES) | {"awk"}


def claims_about(programs, generate, root):
    claims = read_only_among(generate(sorted(programs)), root)
    return {command: started for command, started in claims.items() if started <= programs}


def test_examples_do_no_more_than_claimed(programs, root):
    claims = claims_about(programs, example_commands, root)
    assert len(claims) > 100
    assert observe(claims, root) == {}


def test_option_combinations_do_no_more_than_claimed(programs, root):
    claims = claims_about(programs, option_combinations, root)
    sample = dict(random.Random(0).sample(sorted(claims.items()), SAMPLE))
    assert observe(sample, root) == {}


def test_a_false_claim_is_caught(root):
    false_claims = {
        "sort -o out.txt README.md": {"sort"},
        "sort -o /tmp/kept.txt README.md": {"sort"},
        "mktemp": {"mktemp"},
        "xz -t -d a.xz": {"xz"},
        "rm README.md": {"rm"},
        "chmod 600 README.md": {"chmod"},
        "cat < /dev/tcp/127.0.0.1/9": {"cat"},
        "find . -name README.md -exec wc {} +": {"find"},
    }
    assert observe(false_claims | {"wc README.md": {"wc"}}, root).keys() == false_claims.keys()
