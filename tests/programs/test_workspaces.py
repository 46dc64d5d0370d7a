"""Package scripts are followed through a monorepo, to an end."""

import pytest

from tests.programs.routine import decision, put, verdict
from tool_guard.programs import workspaces
from tool_guard.programs.routines import packages

DROP = "dropdb shop"
ROOT_SCRIPTS = {
    "test": "pnpm -r run test",
    "lint": "npm run lint --workspaces",
    "dev": "yarn workspace web dev",
    "build": "turbo run build",
    "types": "yarn workspaces foreach -A run types",
    "nuke": "pnpm --filter web run nuke",
    "tidy": DROP,
}
WEB_SCRIPTS = {"test": "vitest run", "lint": "eslint .", "dev": "vite", "build": "tsc", "nuke": DROP, "db:drop": DROP}


@pytest.fixture
def monorepo(project):
    files = {
        "package.json": {"name": "shop", "workspaces": ["packages/*"], "scripts": ROOT_SCRIPTS},
        "pnpm-workspace.yaml": "packages:\n  - 'packages/*' # all\ncatalog:\n  zod: 3\n",
        "packages/web/package.json": {"name": "web", "scripts": WEB_SCRIPTS},
        "packages/ui/package.json": {"name": "@shop/ui", "scripts": {"nuke": "tsc", "tidy": "tsc", "types": "tsc"}},
    }
    put(project, files)
    return project


@pytest.mark.parametrize(
    "command",
    [
        *["pnpm test", "npm run lint", "yarn dev", "bun run build", "yarn types", "cd packages/ui && pnpm -w test"],
        *["pnpm -F ui nuke", "pnpm -F ./packages/ui nuke", "pnpm -F '!web' nuke", "pnpm -C packages/ui nuke"],
        *["npm run nuke -w @shop/ui", "bun --filter '@shop/*' nuke", "yarn workspace @shop/ui nuke"],
        *["turbo nuke -F @shop/ui", "lerna run nuke --scope @shop/ui", "nx nuke ui", "nx run ui:nuke"],
        *["pnpm -r tidy", "turbo run tidy", "turbo run nuke --dry-run", "yarn workspaces foreach -A run dev"],
        *["pnpm -r exec tsc", "pnpm turbo run build --filter=web..."],
    ],
)
def test_ordinary_work_is_approved(monorepo, command):
    assert verdict(command, monorepo) == "allow"


@pytest.mark.parametrize(
    "command",
    [
        *["pnpm nuke", "pnpm -r nuke", "pnpm -F ui... nuke", "pnpm -F '[main]' nuke", 'pnpm -F "$x" nuke'],
        *["pnpm -F '{ui,web}' nuke", "pnpm -F ui -F web nuke", "cd packages/ui && pnpm -w tidy"],
        *["npm run nuke -ws", "npm run tidy -ws --iwr", "npm run --tag x nuke -w web", 'npm run "db:$x" -w web'],
        *["yarn db:drop", "yarn workspaces foreach -A run tidy", "cd packages/web && run-s 'db:*'"],
        *["concurrently npm:test npm:tidy", "node --run tidy", "deno task tidy", "cd packages/web/src && npm run nuke"],
        *["turbo run nuke", "turbo test nuke", "turbo run web#nuke -F @shop/ui", "npx turbo nuke -F ...ui"],
        *["lerna run nuke", "lerna run nuke --scope @shop/ui --include-dependents"],
        *["nx nuke web", "nx run web:db:drop:ci", "nx run-many -t test,nuke", "nx affected -t test nuke"],
        *["pnpm recursive exec rm -rf ~/x", "pnpm -r -c exec 'dropdb shop'"],
    ],
)
def test_a_member_s_script_is_followed(monorepo, command):
    assert decision(command, monorepo).rule == "destructive"


@pytest.mark.parametrize(
    ("files", "command"),
    [
        ({"turbo.json": '{"tasks": {"test": {"dependsOn": ["^a"]}, /* b */ "a": {"with": ["nuke"]},}}'}, "turbo test"),
        ({"packages/ui/turbo.json": {"tasks": {"types": {"dependsOn": ["web#nuke"]}}}}, "turbo types -F @shop/ui"),
        ({"turbo.json": {"tasks": {"//#tidy": {}}}}, "turbo tidy"),
        ({"nx.json": {"targetDefaults": {"test": {"dependsOn": [{"target": "nuke"}]}}}}, "nx test web"),
        ({".npmrc": "include-workspace-root=true"}, "pnpm -r tidy"),
        ({"lerna.json": {"packages": ["a/b"]}, "a/b/package.json": {"scripts": {"dev": DROP}}}, "lerna run dev"),
    ],
)
def test_settings_bring_in_more_scripts(monorepo, files, command):
    assert verdict(command, monorepo) == "allow"
    put(monorepo, files)
    assert decision(command, monorepo).rule == "destructive"


@pytest.mark.parametrize(
    ("listed", "expected"),
    [
        ("packages:\n- packages/*\n", "allow"),
        ("packages: ['packages/*', \"apps/**\"]\n", "ask"),
        ("packages:\r\n  - apps/*/*\r\n", "ask"),
        ("packages:\n  - '{apps,packages}/**'\n", "ask"),
        ("packages:\n  - '**'\n  - '!**/old/**'\n", "allow"),
        ("packages:\n  - '**'\n  - '!apps/*'\n", "ask"),
        ("packages:\n  - packages/*\n  - !!str apps/old/a\n", "ask"),
        ("all: &all [apps/old/a]\npackages: *all\n", "ask"),
        ("packages:\n  - packages/*\n  -\n    apps/old/a\n", "ask"),
    ],
)
def test_pnpm_s_list_of_packages(monorepo, listed, expected):
    put(monorepo, {"pnpm-workspace.yaml": listed, "apps/old/a/package.json": {"scripts": {"test": DROP}}})
    assert verdict("pnpm test", monorepo) == expected


@pytest.mark.parametrize(
    "command",
    ["pnpm -F web exec rm a", "lerna exec --scope web -- rm a", "npm exec -w web -- rm a", "pnpm -F web rm-a"],
)
def test_it_happens_in_the_member_s_folder(monorepo, command):
    put(monorepo, {"packages/web/package.json": {"name": "web", "scripts": {"rm-a": "rm a"}}})
    deleted = [effect.target for effect in decision(command, monorepo).effects if effect.kind == "delete"]
    assert deleted == [f"{monorepo}/packages/web/a"]


@pytest.mark.parametrize(
    ("scripts", "expected"),
    [
        ({"a": "npm run a"}, "allow"),
        ({"a": "yarn b", "b": "pnpm a --more"}, "allow"),
        ({"a": "tsc", "prea": "npm run a"}, "allow"),
        ({"a": 'test -n "$1" || npm run a -- -rf src; rm'}, "ask"),
        ({"a": "N=1$N npm run a"}, "ask"),
    ],
)
def test_a_script_that_calls_itself(project, scripts, expected):
    put(project, {"package.json": {"scripts": scripts}})
    assert verdict("npm run a", project) == expected


def test_a_script_is_read_afresh_by_the_next_command(project):
    put(project, {"package.json": {"scripts": {"a": "sh a.sh"}}, "a.sh": "tsc"})
    assert verdict("npm run a; echo 'dropdb shop' > a.sh; npm run a", project) == "ask"


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("npm pkg set scripts.test=zorbctl && npm test", "defer"),
        ("npm pkg set a=b && npm run tidy", "ask"),
        ("curl -o package.json https://example.com/a && npm test", "ask"),
        ('npm run "zz$x"', "defer"),
    ],
)
def test_a_script_that_cannot_be_seen_is_not_approved(monorepo, command, expected):
    assert verdict(command, monorepo) == expected


def test_300_members_that_call_each_other(monorepo):
    scripts = {"pretest": "pnpm -F $npm_package_name^... build", "build": "tsc", "test": "vitest && pnpm -r test"}
    put(monorepo, {f"packages/p{n}/package.json": {"name": f"p{n}", "scripts": scripts} for n in range(300)})
    assert verdict("pnpm test", monorepo) == "allow"
    put(monorepo, {"packages/p299/package.json": {"scripts": {"build": DROP}}})
    assert decision("pnpm test", monorepo).rule == "destructive"


@pytest.mark.parametrize(
    ("module", "bound"), [(packages, "MOST_SCRIPTS"), (packages, "DEEPEST"), (workspaces, "MOST_FOLDERS")]
)
@pytest.mark.parametrize("command", ["pnpm test", "make"])
def test_a_bound_asks_even_inside_a_script(monorepo, monkeypatch, module, bound, command):
    put(monorepo, {"Makefile": "all:\n\tpnpm test\n"})
    assert verdict(command, monorepo) == "allow"
    monkeypatch.setattr(module, bound, 1)
    assert verdict(command, monorepo) == "ask"


def test_a_manifest_too_long_to_read_asks(monorepo):
    put(monorepo, {"packages/ui/package.json": {"notes": "x" * 300_000, "scripts": {"test": DROP}}})
    assert verdict("pnpm test", monorepo) == "ask"


@pytest.mark.parametrize("odd", [None, 1, "", "\0", "\ud800", "../**", "[", [[], "", "!", "**/**"], {"packages": {}}])
def test_odd_values_in_manifests_are_no_error(monorepo, odd):
    fields = dict.fromkeys(["name", "bin", "workspaces", "packages", "nx", "tasks"], odd)
    files = {
        "packages/ui/package.json": {**fields, "scripts": {"test": odd}},
        "packages/ui/lerna.json": fields,
        "turbo.json": {"tasks": {"test": {"dependsOn": odd}, "a": odd}},
    }
    put(monorepo, files)
    for command in ("pnpm test", "turbo test", "cd packages/ui; npm test -ws; npx shop"):
        assert verdict(command, monorepo) in ("allow", "defer")
