"""A runner does not make an unknown program the project's own."""

import pytest

from tests.programs.examples import NAMES, text_of
from tests.programs.routine import decision, put, verdict
from tool_guard import Guard

RUNNERS = [
    *["asdf exec", "bundle exec", "bun", "bun run", "bun x", "bunx", "cabal exec", "cargo watch --", "composer exec"],
    *["conda run", "corepack pnpm exec", "cross-env A=1", "deno x", "direnv exec .", "dotenv --", "fnm exec"],
    *["gem exec", "go tool", "hatch run", "lerna exec --", "mise exec --", "npm exec --", "npx", "npx --no-install"],
    *["nvm exec 22", "nyc", "op run --", "pdm run", "pipenv run", "pipx run", "pixi run", "pnpm", "pnpm exec"],
    *["pnpm -r exec", "poetry run", "pyenv exec", "python -m", "railway run", "ruby -S", "rustup run stable"],
    *["rye run", "tox exec --", "uv run", "uv run -m", "uvx", "yarn", "yarn exec", "yarn run", "yarn workspace a"],
    *["yarn workspaces foreach -A run", "devbox run", "node_modules/.bin/", ".venv/bin/"],
]


def behind(runner, words):
    return runner + words if runner.endswith("/") else f"{runner} {words}"


def test_every_runner_is_tried():
    described = {name for name in NAMES if "exec:local" in text_of(name) or "exec:assign,local" in text_of(name)}
    assert described - {runner.split()[0] for runner in RUNNERS} == set()


@pytest.mark.parametrize("runner", RUNNERS)
@pytest.mark.parametrize("words", ["zorbctl", "zorbctl wipe"])
def test_an_unknown_program_is_not_approved_even_when_installed(project, runner, words):
    installed = "#!/usr/bin/env node\n"
    put(project, {"node_modules/zorb/cli.js": installed, "node_modules/.bin/a": "", ".venv/bin/zorbctl": installed})
    (project / "node_modules/.bin/zorbctl").symlink_to("../zorb/cli.js")
    found = decision(behind(runner, words), project)
    assert found.verdict == "defer"
    assert "zorbctl" in [effect.target for effect in found.effects if effect.kind == "unknown"]


@pytest.mark.parametrize(
    ("files", "command"),
    [
        ({"pyproject.toml": '[project.scripts]\nshop = "shop:main"'}, "cd src && uv run shop seed"),
        ({"pyproject.toml": '[project.scripts]\nshop = "shop:main"'}, ".venv/bin/shop seed"),
        ({"pyproject.toml": '[tool.poetry.scripts]\nshop = "shop:main"'}, "poetry run shop"),
        ({"package.json": {"bin": {"shop": "cli.js"}}}, "pnpm exec shop seed"),
        ({"package.json": {"name": "@acme/shop", "bin": "cli.js"}}, "yarn shop"),
        ({"shop/__main__.py": ""}, "python -m shop"),
        ({"src/shop/seed.py": ""}, "uv run python -m shop.seed"),
        ({"pyproject.toml": '[tool.pdm.scripts]\nshop = {call = "shop:main"}'}, "pdm run shop"),
        ({"pyproject.toml": '[tool.hatch.envs.ci.scripts]\nshop = "zorbctl"'}, "hatch run ci:shop"),
        ({"pixi.toml": '[tasks]\nshop = "pytest"'}, "pixi run shop"),
        ({"Pipfile": '[scripts]\nshop = "pytest"'}, "pipenv run shop"),
    ],
)
def test_what_the_project_declares_is_its_own(project, files, command):
    assert verdict(command, project) == "defer"
    put(project, files)
    assert verdict(command, project) == "allow"


def test_a_program_linked_from_a_member_is_the_project_s_own(project):
    put(project, {"tools/cli.js": "#!/usr/bin/env node\n", "node_modules/.bin/a": ""})
    (project / "node_modules/.bin/shop").symlink_to("../../tools/cli.js")
    assert {verdict(command, project) for command in ("npx shop", "node_modules/.bin/shop")} == {"allow"}


def test_a_manifest_above_the_repository_declares_nothing(project):
    put(project.parent, {"package.json": {"bin": {"shop": "cli.js"}}})
    assert verdict("pnpm exec shop", project) == "defer"


def test_a_rule_still_meets_the_project_s_own_program(project):
    put(project, {"pyproject.toml": '[project.scripts]\nshop = "shop:main"'})
    put(project.parent, {"policy.json": {"commands": {"deny": [{"run": "shop wipe"}]}}})
    guard = Guard.from_file(project.parent / "policy.json", project)
    assert guard.check("Bash", {"command": "uv run shop wipe"}).verdict == "deny"


@pytest.mark.parametrize(
    ("file", "text", "command"),
    [
        ("pyproject.toml", '[tool.pdm.scripts]\ntest = "dropdb shop"', "pdm run test"),
        ("pyproject.toml", '[tool.pdm.scripts]\na = {composite = ["a", "b"]}\nb.shell = "dropdb shop"', "pdm run a"),
        ("pyproject.toml", '[tool.pdm.scripts]\na = "pytest"\npre_a.cmd = ["dropdb", "shop"]', "pdm run a"),
        ("pyproject.toml", '[tool.rye.scripts]\na = "rm"', "rye run a -rf src"),
        ("hatch.toml", '[envs.default.scripts]\na = ["pytest", "- dropdb shop"]', "hatch run a"),
        ("pixi.toml", '[tasks]\na = {depends-on = ["b"]}\nb = "dropdb shop"', "pixi run a"),
        ("composer.json", '{"scripts": {"test": ["@b"], "b": "dropdb shop"}}', "composer test"),
        ("deno.jsonc", '{"tasks": {"a": "dropdb shop", // for good\n}}', "deno task a"),
    ],
)
def test_a_declared_command_is_followed(project, file, text, command):
    put(project, {file: text})
    assert decision(command, project).rule == "destructive"
