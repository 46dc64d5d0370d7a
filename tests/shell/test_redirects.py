import pytest

from tests.shell.recording import follow
from tool_guard.core.text import FETCHED, UNKNOWN, file_behind
from tool_guard.core.trace import LOADED


def effects(script, folder="/nonexistent"):
    return [f"{effect.kind} {effect.target.removeprefix(f'{folder}/')}" for effect in follow(script, folder).effects]


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("m >a 2>>b &>c >|d >&e {fd}>f", [f"write {name}" for name in "abcdef"]),
        ("m 2>&1 >/dev/null <&- >/dev/stderr </dev/null", []),
        ("m <a", ["use a"]),
        ("m <>a", ["use a", "write a"]),
        ("m <a <b", ["use a", "use b", "read a", "unknown two inputs, which zsh joins"]),
        ("echo a | m </dev/null", ["unknown two inputs, which zsh joins"]),
        ("echo a | { m </dev/null; } 2>&1", []),
        ("m $(<a)", ["read a"]),
        ("exec 3<a", ["read a"]),
        ("read x <a", ["use a", "read a"]),
        ("exec <a; mapfile r", ["use a", "read a"]),
        ("m <a >/dev/stdin", ["use a", "write a"]),
        ("m >! a", ["write !", "write a"]),
        ("f() { m; } >a", []),
        ("f() { m; } >a; f", ["write a"]),
        ("m </dev/tcp/example.org/80", ["fetch example.org"]),
        ("m >/dev/udp/example.org/53", ["send example.org"]),
        ("exec 3</dev/tcp/example.org/80", ["send example.org"]),
        ("[ -f a ]; [[ ! -d b && c -nt d ]]; test e = f", [f"stat {name}" for name in "abcd"]),
        ("history -w a", ["write a"]),
    ],
)
def test_effects(script, expected):
    assert effects(script) == expected


def test_a_redirection_is_a_part_of_its_own():
    (effect,) = follow("m a > b").effects
    assert (effect.part.source, effect.part.argv) == ("> b", ())


@pytest.mark.parametrize(
    ("script", "stdin"),
    [
        ("x=1; m <<E\n$x \\$x '$x' \"\nE", "1 $x '1' \"\n"),
        ("m <<'E'\n$x \\\nE", "$x \\\n"),
        ("m <<-E\n\ta\n\tE", "a\n"),
        ("m <<<'a b'", "a b\n"),
        ("m < <(echo a)", "a\n"),
        ("echo a > >(m)", "a\n"),
        ("echo a | tee >(m)", "a\n"),
        ("exec 3<<<a; m <&3", "a\n"),
        ("exec 3<>/dev/tcp/example.org/80; m <&3", FETCHED),
        ("{ a; } <<<b; m", None),
        ("echo a >/dev/null | m", UNKNOWN),
        ("echo a 2>/dev/null | m", "a\n"),
        ("{ echo a >/dev/null; } | m", ""),
    ],
)
def test_input(script, stdin):
    assert follow(script).first("m").stdin == stdin


def test_a_descriptor_remembers_its_file():
    assert file_behind(follow("exec 3<a; m <&3").first("m").stdin) == "/nonexistent/a"


@pytest.mark.parametrize(
    ("script", "text"),
    [
        ("echo a >new; echo b >>new", "a\nb\n"),
        ("pass >new <<E\na\nE", "a\n"),
        ("a && echo b >new", "b\n"),
        ("download >new", FETCHED),
        ("echo a 2>new", UNKNOWN),
        ("exec >new; echo a", UNKNOWN),
        ("{ echo a >>new; } >new", UNKNOWN),
        ("if a; then echo b >new; else echo c >new; fi", "c\n\nb\n"),
        ("echo a >>old", "before\na\n"),
        ("echo a >old", "a\n"),
        ("a && echo b >old", "b\n\nbefore\n"),
    ],
)
def test_what_a_file_holds_afterwards(script, text, tmp_path):
    (tmp_path / "old").write_text("before\n")
    assert follow(script, tmp_path).world.written("old" if "old" in script else "new", str(tmp_path)) == text


def test_source_follows_a_script_on_disk(tmp_path):
    (tmp_path / "lib.sh").write_text('f() { m "$x"; }; x=$1; eval "$(a)"; export PATH=bin; return; x=no\n')
    trace = follow(". ./lib.sh b; f", tmp_path)
    assert trace.calls("m") == ["b"]
    assert trace.kinds == {"use", "run"}
    assert trace.only("m").env == {LOADED: f"\n{tmp_path}/./lib.sh"}


def test_source_does_not_excuse_a_script_that_the_call_wrote():
    assert "opaque" in follow("echo 'eval \"$(a)\"' >s; . s").kinds
    assert "remote-code" in follow("download >s; source s").kinds
    assert "remote-code" in follow("download | source /dev/stdin").kinds


@pytest.mark.parametrize(
    ("then", "shows"),
    [
        ("m $TOKEN", False),
        ("echo ${#TOKEN} ${TOKEN:+set} done", False),
        ('echo "is $TOKEN"', True),
        ("printf %s ${TOKEN:0:3}", True),
    ],
)
def test_printing_a_sourced_secret_reads_its_file(then, shows, tmp_path):
    (tmp_path / ".env").write_text("TOKEN=0000\n")
    trace = follow(f"source .env; {then}", tmp_path)
    assert ("read" in trace.kinds) == shows
    assert not any("0000" in argument for part in trace.commands for argument in part.argv)


TASKS = """run() { eval "$(a)"; }
case $1 in clean) m clean;; test|t*) m test;; *) m other;; esac
if [ "$1" = deploy ]; then m deploy; fi
"""


def test_only_the_chosen_task_of_a_script_on_disk_is_judged(tmp_path):
    (tmp_path / "tasks.sh").write_text(TASKS)
    trace = follow(". ./tasks.sh test; run", tmp_path)
    assert trace.calls("m") == ["test"]
    assert trace.kinds == {"use", "run"}
    assert len(follow('. ./tasks.sh "$(a)"', tmp_path).calls("m")) == 4
    assert len(follow(TASKS, arguments=["test"]).calls("m")) == 4


def test_the_users_own_set_up_is_not_followed(tmp_path):
    (tmp_path / ".profile").write_text("m\n")
    (tmp_path / "other.sh").write_text("m other\n")
    assert follow(". ~/.profile; . ~/other.sh", home=tmp_path.resolve()).calls("m") == ["other"]
