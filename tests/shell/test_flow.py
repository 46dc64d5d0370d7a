import pytest

from tests.shell.differential import lay_out
from tests.shell.recording import follow
from tool_guard.core.text import FETCHED, UNKNOWN, is_known


@pytest.fixture
def folder(tmp_path):
    lay_out(tmp_path)
    return tmp_path.resolve()


@pytest.mark.parametrize(
    ("script", "values"),
    [
        ("x=1; a && x=2; m $x", "1 2"),
        ("if a; then x=1; elif b; then x=2; else x=3; fi; m $x", "1 2 3"),
        ("x=0; case $y in a) x=1;& b) x+=2;; *) x=3;; esac; m $x", "02 1 12 3"),
        ("x=0; case b in a) x=1;; b) x=2;; *) x=3;; esac; m $x", "2"),
        ("x=0; [ $x = 0 ] || x=1; [[ $x != 0 ]] && x=2; m $x", "0"),
        ("x=1; a || { x=2; exit; }; m $x", "1"),
        ("x=1; a | x=2; m $x", "1 2"),
        ("x=1; x=2 | a; x=3 & m $x", "1"),
        ("for x in a b; do m $x; done", "a b"),
        ("for x in a b; do c && break; y=$x; done; m $x", "a b"),
        ("for x in a b; do for y in c; do continue 2; done; x=no; done; m $x", "b"),
        ("x=a; while b; do m $x; x=c; done", "a c"),
        ("x=a; while b; do m $x; x=$x.; done", "a a. …"),
        ("echo m a >s; while b; do . ./s; echo m c >s; done", "a c"),
        ("for ((i=0; i<9; i++)); do m $i; done", "0 1 …"),
        ("for i in {1..999}; do m $((i*2)); done", "…"),
        ("while read x || [ -n \"$x\" ]; do m $x; done <<<$'a\\nb\\nc\\nd'", "a b c d"),
        ("printf '%s\\n' a b c | while read x; do m $x; done", "a b c"),
        ('select x in a b; do m "$x."; done', ". a. b."),
        ("f() { m $1; return; m no; }; f a; f b", "a b no"),
        ("f() { a && return; x=2; }; x=1; f; m $x", "1 2"),
        ("f() { m no; }; m a", "a"),
        ("m() { :; }; m no; command m a; unset -f m; m b", "a b"),
        ("a && m() { :; }; m b", "b"),
        ("m() { :; }; m=1; unset m; m no; unset m; m a", "a"),
        ("eval() { :; }; set -o posix; eval m a", "a"),
        ("n=x; x=a; trap 'm ${!n}' EXIT; set -e; b; x=c", "a c"),
        ("command_not_found_handle() { m a; }", "a"),
        ("alias l='m a'; l b", "a|b"),
        ("alias s='m ' l=a; s l", "a"),
        ("hash -p m l; l a", "a"),
        ("eval 'x=a;' m '$x'", "a"),
        ("exec m a; builtin command m b; jobs -x m c; coproc m d", "a b c d"),
        ("trap 'm $x' EXIT; x=a", "a"),
        ("x=a; trap 'm $x' EXIT; set -e; b; x=c", "a c"),
        ("(trap 'm $x' EXIT; x=a); x=b", "a"),
        ("readonly x=a; x=b; m $x", "a"),
        ("x=a; x=b :; m $x", "a b"),
    ],
)
def test_every_way_through_is_followed(script, values):
    trace = follow(script)
    assert sorted(trace.calls("m")) == values.split()
    assert "opaque" not in trace.kinds


@pytest.mark.parametrize(
    "script", ["false && m", "true || m", "exit; m", "if false; then m; fi", "for x in; do m; done"]
)
def test_unreachable_code_is_judged(script):
    assert follow(script).calls("m") == [""]


@pytest.mark.parametrize(
    "error",
    [": $((1/0))", ": ${y!}", "readonly r; r=1", ": ${x:1:-9}", "shift 1 2", "f() { local x=c; : $((1%0)); }; f"],
)
def test_an_error_may_drop_the_rest_of_its_line(error):
    assert "a" in follow(f"x=a; {error}; x=b\nm $x").calls("m")


@pytest.mark.parametrize(
    "body",
    [
        "echo -n .env; a && echo .example",
        "a || exit; echo b",
        "set -e; echo -n .env; false; echo .example",
        "echo a & echo b",
        "while a; do echo b; done",
        "{ echo a >&2; } 2>&1",
        "a && x=1 || x=2; echo $x",
    ],
)
def test_output_that_is_not_certain_has_a_gap(body):
    assert not is_known(follow(f'm "$({body})"').only("m").argv[1])


@pytest.mark.parametrize(
    "first",
    [
        "(read x)",
        ": $(read x)",
        "head -c1",
        "head -c1 | a",
        "exec 3<&0; read -u3 x",
        "LC_ALL=C head -c1",
        "/bin/head -c1",
        "cat",
    ],
)
def test_input_that_something_else_has_begun_is_a_gap(first):
    assert follow(f"{{ {first}; read y; m \"$y\"; }} <<<$'a\\nb'").calls("m") == ["…"]


@pytest.mark.parametrize(
    ("script", "folders"),
    [
        ("cd d; m", ["d"]),
        ("cd none && m", ["none"]),
        ("cd none; m", ["", "none"]),
        ("cd none || exit; m", ["none"]),
        ("a && cd d; m", ["", "d"]),
        ("cd d </none; m", ["", "d"]),
        ("(cd d); cd d | a; m", [""]),
        ("cd d/e/..; m", ["d"]),
        ("pushd d; pushd e; popd; m", ["d"]),
        ("f() { cd d; }; f; m", ["d"]),
        ("cd link/..; m", [""]),
        ("cd -P link/..; m", ["d"]),
        ('cd "$(a)" && m', [UNKNOWN]),
        ("CDPATH=/ cd d && m", [UNKNOWN]),
    ],
)
def test_folders(script, folders, folder):
    (folder / "link").symlink_to("d/e")
    trace = follow(script, folder)
    found = {command.cwd.removeprefix(str(folder)).lstrip("/") for command in trace.started if command.argv[0] == "m"}
    assert sorted(found) == folders


def test_many_alternatives_become_gaps():
    trace = follow("".join(f"a && cd d{n} && x={n}; " for n in range(12)) + "m $x")
    assert any(
        UNKNOWN in command.cwd and UNKNOWN in command.argv for command in trace.started if command.argv[0] == "m"
    )


def test_a_function_that_may_be_defined_outlasts_merging():
    trace = follow("a && m() { n; }; " + "".join(f"a && x{n}=1; " for n in range(6)) + "m")
    assert (trace.calls("m"), trace.calls("n"), trace.kinds) == ([""], [""], set())


@pytest.mark.parametrize(
    ("script", "env"),
    [
        ("A=1 b=2 m", {"A": "1", "b": "2"}),
        ("A=1 a; b=2; m", {}),
        ("PATH=x; m", {"PATH": "x"}),
        ("export a=1 b; b=2; c=3; export c; m", {"a": "1", "b": "2", "c": "3"}),
        ("set -a; a=1; m", {"a": "1"}),
        ("f() { m; }; a=1 f", {"a": "1"}),
        ("f() { local A=1; }; f; m", {}),
        ("A=1; unset A; m", {}),
        ("unset PATH; m", {"PATH": UNKNOWN}),
        ("declare -n r=PATH; r=x; m", {"PATH": "x"}),
        ("read PATH <<<x; m", {"PATH": "x"}),
        ("for PATH in x; do m; done", {"PATH": "x"}),
    ],
)
def test_environment(script, env):
    assert follow(script).only("m").env == env


def test_a_new_shell_takes_variables_and_exported_functions():
    env = follow("f() { m $A; }; export -f f; A=1 b").only("b").env
    assert follow("f", env=env).calls("m") == ["1"]


def test_pipes_carry_text():
    assert follow("echo a | pass | m").only("m").stdin == "a\n"
    assert follow("download | (pass) | m").only("m").stdin == FETCHED
    assert follow("m", stdin="a").only("m").stdin == "a"
    assert follow("m").only("m").stdin is None
    assert follow("echo a; printf b; pwd").output == "a\nb/nonexistent\n"


def test_builtins_are_listed_for_patterns():
    assert [list(part.argv) for part in follow("echo a; export x=1").commands] == [["echo", "a"], ["export", "x=1"]]


@pytest.mark.parametrize(
    ("script", "found"),
    [
        ("x=a; m $x\nif", "a"),
        ("m a; b 'c", "a"),
        ("fi; m a", "a"),
        ("if b; then m a; fi fi", "a"),
        ("b ) \nm 'a c'", "a c"),
        ('b "$(m a', "a"),
        ("b\0\nm a", "a"),
    ],
)
def test_refused_syntax_is_still_judged(script, found):
    trace = follow(script)
    assert "unparsed" in trace.kinds
    assert found in trace.calls("m")


@pytest.mark.parametrize(
    ("script", "repeats"),
    [("for f in $(a); do m; done", True), ("a | while read f; do m; done", True), ("for f in a b; do m; done", False)],
)
def test_a_loop_of_unknown_length_is_marked(script, repeats):
    trace = follow(script + "; n")
    assert {name for name in trace.repeated if name in "mn"} == ({"m"} if repeats else set())
