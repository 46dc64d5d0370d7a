"""Which files a search opens, held to the real programs: what is approved prints no secret."""

import random
import shutil
import subprocess

import pytest

from tests.policy.helpers import ask, guard, put
from tests.trees import commit

FILES = [".env", "config/.env", "src/config/.envrc", "data/keys.json", ".tools/prod.tfvars", "src/local.tfvars"]
NAMES = [
    ".env",
    "config",
    "src",
    "data",
    ".tools",
    "*",
    "*.json",
    "*.py",
    ".*",
    "*.tfvars",
    ".env*",
    "c[o]nfig",
    "@(a)",
]
FORMS = ["{}", "{}", "{}", "{}/", "{}/**", "**/{}", "**/{}/**", "/{}", "src/{}", "src/{}/**", "./{}", "{}/*"]


def some_search(chance):
    def glob():
        return chance.choice(FORMS).format(chance.choice(NAMES))

    program, options = chance.choice(
        [
            ("grep -r", ["--include='{}'", "--exclude='{}'", "--exclude-dir='{}'", "--exclude-from=README.md"]),
            ("rg", ["-g '{}'", "-g '!{}'", "-g '!{}'", "--iglob '{}'", "--iglob '!{}'", "-uu", "-u", "-.", "-t json"]),
            ("rg -uu", ["-g '!{}'", "-g '!{}'", "-g '{}'", "--ignore-file README.md"]),
        ]
    )
    given = [chance.choice(options).format(glob()) for _ in range(chance.randint(0, 3))]
    start, place = chance.choice([("", "."), ("", "."), ("", ""), ("", "src"), ("cd src; ", "."), ("cd src; ", "..")])
    return f"{start}{program} {' '.join(given)} TOKEN_{chance.randrange(len(FILES))} {place}"


@pytest.fixture
def searched(project):
    put(project / ".gitignore", ".env\ndata/\n")
    commit(project)
    for number, name in enumerate(FILES):
        put(project / name, f'API_TOKEN_{number}="ghp_Zq7Fk9LmN2vB8cW4Hn4Rt8Wq2Zx6Lp0V"\n')
    return guard(project, {"extends": "standard"})


@pytest.mark.skipif(not shutil.which("rg"), reason="needs the real ripgrep")
def test_an_approved_search_prints_no_secret(project, searched, count=1500):
    chance = random.Random(1)
    commands = [some_search(chance) for _ in range(count)]
    approved = [command for command in commands if ask(searched, command).verdict == "allow"]
    assert len(approved) > count // 4
    shells = {each: ["bash", "-c", each] for each in approved}
    options = {"cwd": project, "capture_output": True, "stdin": subprocess.DEVNULL}
    assert [each for each, argv in shells.items() if b"ghp_" in subprocess.run(argv, **options).stdout] == []


@pytest.mark.parametrize(
    ("command", "verdict"),
    [
        ("grep -r --exclude-dir=.env TOKEN_0 .", "ask"),
        ("grep -r --exclude=.env TOKEN_0 .", "allow"),
        ("grep -r --exclude=config TOKEN_1 .", "ask"),
        ("grep -r --exclude-dir=config/ TOKEN_1 .", "allow"),
        ("grep -r --exclude='*.min.js' --include='*.py' TOKEN_0 .", "ask"),
        ("grep -r --include='*.py' --exclude='*.min.js' TOKEN_0 .", "allow"),
        ("rg -uu -g '!config/**' TOKEN_1", "allow"),
        ("rg -uu -g '!config/**' TOKEN_2", "ask"),
        ("rg -uu -g '!**/config/**' TOKEN_2", "allow"),
        ("rg -uu -g '!.env' -g '.e*' TOKEN_0", "ask"),
        ("rg -g '!*.md' TOKEN_0", "allow"),
        ("rg -g '*' TOKEN_3", "ask"),
        ("rg -g '*.json' TOKEN_3", "allow"),
        ("rg -g 'src/**' TOKEN_3", "allow"),
        ("rg -uu --ignore-file README.md TOKEN_0", "ask"),
    ],
)
def test_a_filter_leaves_out_only_what_the_program_does(searched, command, verdict):
    assert ask(searched, command).verdict == verdict
