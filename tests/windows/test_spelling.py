"""Windows paths and files, as far as text shows them. These run on every system."""

import ast
import json
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import tool_guard
from tool_guard import Guard
from tool_guard.core.windows.spelling import for_people, native, one_form
from tool_guard.policy.layer import PolicyError
from tool_guard.policy.loading.load import load_policy
from tool_guard.state import trust
from tool_guard.state.policies import Policies


@pytest.mark.parametrize(
    ("path", "form"),
    [
        *[(path, "/c/a") for path in (r"C:\a", "c:/a", "/c/a", "/C/a", "/c:/a", r"\\?\C:\a", "/cygdrive/c/a", "C:a")],
        *[(path, "/c/a") for path in (r"C:\a.", r"C:\a ", r"C:\a:stream", r"C:\a::$DATA", "/mnt/c/a")],
        *[(path, "/unc/server/share/a") for path in (r"\\server\share\a", r"\\?\UNC\server\share\a")],
        (r"src\a", "src/a"),
        ("D:a", "./a"),
        (r"\Users\a", "/d/Users/a"),
        ("/Users/a", "/d/Users/a"),
        (r"\c\a", "/d/c/a"),
        (r"\tmp\a", "/d/tmp/a"),
        ("\\", "/d"),
        *[(path, path) for path in ("/", "/tmp/a", "/dev/null", "/usr/bin/git")],
    ],
)
def test_each_spelling_has_the_one_form(path, form):
    assert one_form(path, "/d/work") == form


NAMES = st.lists(st.text("abC é-$~1", min_size=1).map(lambda name: f"{name}x"), max_size=4)


@given(st.sampled_from(["/c", "/z", "/unc/server/share"]), NAMES)
def test_the_form_survives_the_way_out_and_back(top, names):
    path = "/".join([top, *names])
    assert {one_form(spelled, "/d/work") for spelled in (path, native(path), for_people(path))} == {path}


@given(st.text("/\\:?.cC a", max_size=10))
def test_the_form_has_no_backslash_stream_or_trailing_dot(path):
    names = one_form(path, "/d/work").split("/")
    assert not [name for name in names if {"\\", ":"} & set(name) or name.rstrip(". ") not in (name, "")]


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-8"])
def test_a_policy_saved_by_powershell_loads_and_is_trusted(home, encoding):
    path = home / "project" / ".safe-agent" / "policy.json"
    path.parent.mkdir(parents=True)
    text = json.dumps({"extends": "daily", "paths": {"deny": [{"glob": "café/**"}]}}, indent=2, ensure_ascii=False)
    path.write_bytes(("\ufeff" + text.replace("\n", "\r\n")).encode(encoding))
    trust.accept(str(path))
    root = str(path.parents[1])
    assert Guard.load(root).check("Read", {"file_path": "café/a"}).verdict == "deny"
    assert Guard.load(root).check("Read", {"file_path": "a"}).verdict == "allow"
    seen = Policies(root, root).seen
    path.unlink()
    assert [layer.error for layer in Policies(root, root, seen).layers] == [None]


@pytest.mark.parametrize(("text", "problem"), [('{"tools": }', "not valid JSON"), ('{"a": 1, "a": 2}', "uplicate")])
def test_a_fault_in_utf_16_is_named(text, problem):
    with pytest.raises(PolicyError, match=problem):
        load_policy(text.encode("utf-16"), "policy.json")


def test_every_shipped_file_can_exist_on_windows():
    paths = [path.as_posix().lower() for path in Path(tool_guard.__file__).parent.rglob("*")]
    barred = re.compile(r'[<>:"|?*\\]|[. ]$|^(con|prn|aux|nul|com\d|lpt\d)(\.|$)')
    assert [path for path in paths if barred.search(path.rpartition("/")[2])] == []
    assert len(set(paths)) == len(paths)


def source_files():
    package = Path(tool_guard.__file__).parent
    return {path.relative_to(package).as_posix(): ast.parse(path.read_bytes()) for path in package.rglob("*.py")}


def used_of_os(tree):
    names = [ast.unparse(node) for node in ast.walk(tree) if isinstance(node, ast.Attribute)]
    return {name[3:] for name in names if name.startswith("os.") and name.count(".") == 1 + name.startswith("os.path.")}


# These hold only paths that the system itself gave, or run only on POSIX.
NATIVE = ("sandbox/", "core/windows/", "core/git.py", "wiring/", "loader.py", "shipped.py", "hook.py", "cli/team.py")
NATIVE += ("bundling.py", "core/system.py", "doctor.py")
NATIVE += ("cli/run.py", "hosts/claude/skills.py", "hosts/codex/wiring.py", "hosts/copilot/", "team/logs.py")
NATIVE += (
    "integrations/mcp/server.py",
    "session/calls.py",
    "session/context.py",
    "session/saves.py",
    "session/turns.py",
)
NO_PATHS = {"environ", "urandom", "write", "isatty", "fsencode", "fsdecode", "stat_result", "_exit", "getpid"}


def test_code_that_holds_paths_takes_os_from_the_system_module():
    offenders = [
        name
        for name, tree in source_files().items()
        if not name.startswith(NATIVE)
        for line in [ast.unparse(node) for node in ast.walk(tree) if isinstance(node, ast.Import | ast.ImportFrom)]
        if line.startswith(("from os ", "from os.")) or (line == "import os" and used_of_os(tree) - NO_PATHS)
    ]
    assert offenders == [], "use `from tool_guard.core.system import os`, or `from posixpath import`"


def test_the_stand_in_for_os_has_all_that_is_used():
    files = source_files()
    offered = {"O_DIRECTORY"}  # which the lock uses only on POSIX
    for module, prefix in (("core/windows/os.py", ""), ("core/windows/path.py", "path.")):
        for node in files[module].body:
            assigned = [node.target] if isinstance(node, ast.AnnAssign) else getattr(node, "targets", ())
            targets = [each.id for target in assigned for each in ast.walk(target) if is_name(each)]
            names = [*targets, *[alias.name for alias in getattr(node, "names", ())], getattr(node, "name", "")]
            offered |= {prefix + name for name in names}
    users = [tree for tree in files.values() if takes_stand_in(tree)]
    assert len(users) > 20
    assert {name for tree in users for name in used_of_os(tree)} - offered == set()


def is_name(node):
    return isinstance(node, ast.Name)


def takes_stand_in(tree):
    imports = [node for node in tree.body if isinstance(node, ast.ImportFrom)]
    return any(node.module.endswith("core.system") and "os" in [each.name for each in node.names] for node in imports)
