"""Each script ends by giving words to `m`. Where all is known, real bash says what they must be."""

import subprocess

import pytest

from tests import needs
from tests.shell.differential import lay_out
from tests.shell.recording import follow
from tool_guard.core.text import BELOW, FETCHED, UNKNOWN, Split
from tool_guard.shell.expand import globs

HOME = "/nonexistent/home"
EXACT = r"""
m a{b,c{d,e}}f {1..3} {08..10} {c..a} {1..9..4} {a} {} '{a,b}' {a,}x {a..1}
x=1 xy=2; m $x{y,} "$x"{y,}
m ~ ~/a '~' a~ of=~/b --x=~/c ~no-such-user ~+
HOME=/h; x=~/a:~/b; r=(a=~); m ~ "$x" "${r[0]}"
x=' a  b '; m $x "$x" 1${x}2 ''$x
IFS=:; x=':a::b:'; m $x
IFS=' :'; x='a : b  c::d'; m $x
IFS=; x='a b'; m $x
x=; m $x "$x" ${x}""
set -- a 'b c' ''; m "$@" $@ "$*" "x$@y" $# "${@:2}" "${@: -1}"
set --; m "$@" "$*" "x$@"
set -- a b c; shift 2; m "$@" "$2"
r=(a 'b c'); r+=(d); r[5]=e; m "${r[@]}" ${#r[@]} "${!r[@]}" "${r[-1]}" $r
r=(a b c); unset 'r[1]'; IFS=,; m "${r[*]}"
declare -A h=([k]=v); h[a b]=w; k=k; m "${h[$k]}" "${h[a b]}"
x=a.b.c; m ${x#*.} ${x##*.} ${x%.*} ${x%%.*} ${x/./-} ${x//./-} ${x/#a/z} ${x/%c} ${x#"*."}
x=abc; m ${x:1} ${x:0:1} ${x: -2:1} ${x:1:-1} ${#x} ${x^} ${x^^[ab]} ${x@Q}
x=; unset u; m "${x:-a}" "${x-a}" "${u-a b}" ${u:-a b} "${u:+a}" "${x+a}" ${u:=z} $u
x=y y=z; declare -n n=y; n=w; m ${!x} $n
m $((1+2*3)) $((2**10%7)) $((-7/2)) $((1<2?0x10:010)) $((2#101|8)) $[1+1] $((1<<63))
x=y y=3; m $((x+=2, x++)) $x $((0 && (y=9))) $y
declare -i n=1+2; n+=4; declare -u u=ab; m $n $u
m $'a\tb\x41\101\u00e9\'' $"a" "a\b\$" $'a\0b'
m "$(echo a; echo; echo)" `echo \`echo b\`` "$(echo -n a b; printf %s c)" "$(echo -e 'a\tb\cz')"
m "$(printf '%s=%03d|%-3s|%.1s|%b|%q|%%\n' a 7 b cd 'e\tf' 'g h')" "$(printf '<%s>' a b)"
printf -v x '%s.%s' a b; m $x
read a b <<<' 1  2 3 '; m "$a" "$b"
IFS=: read -r a b c <<<'1::3:4'; m "$a" "$b" "$c"
read -a r <<<'1 2'; mapfile -t s <<<$'a b\nc'; m "${r[@]}" "${s[@]}"
{ read a; read b; } <<<$'1\n2'; m $a $b
m *.txt ?.txt [!a]*.txt .h* * d/*/ */f[[:digit:]] none* '*'.txt
x='*.txt'; m $x "$x"
shopt -s dotglob nullglob; m * none*
set -f; m *
cd d; cd e; cd - >/dev/null; m * ${PWD##*/} ${OLDPWD##*/}
x=1; f() { local x=2; g; }; g() { y=$x; }; f; m $x $y
x=1; x=2 true; (x=3); : $(x=4); m $x
: a b; m $_
x=1; m "${x:+"$@"}" "${2:-$@}" ${x:+"$@"}
unset u; m "${u:-"a\b"}" "${u:-a\b}" "${u:-'c'}"
export x={a,b}; m $x
""".strip().splitlines()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("work").resolve()
    lay_out(path)
    return path


@pytest.mark.parametrize("script", EXACT)
def test_agrees_with_bash(script, folder):
    printed = subprocess.run(
        [needs.program("bash"), "-c", "m() { printf '%s\\0' \"$@\"; }\n" + script],
        env={"HOME": HOME, "PATH": "/nonexistent", "LC_ALL": "C.UTF-8"},
        cwd=folder,
        capture_output=True,
        check=True,
    ).stdout
    assert list(follow(script, folder, HOME).only("m").argv[1:]) == printed.decode().split("\0")[:-1]


@pytest.mark.parametrize(
    ("script", "calls"),
    [
        ("m $TMPDIR/a $PWD $USER", ["/tmp/a|/nonexistent|…"]),
        ('m "${FILE:-.env}"', ["…", ".env"]),
        ('m >/dev/null <<<${x:=a}; m "$x"', ["", "…", "a"]),
        ('m "$DIR/build"', ["…/build", "/build"]),
        ('x=$(a); m "${x%.c}.o" ${#x}', ["….o|…"]),
        ('x=; m "$x$@"', ["…"]),
        ("m $(command -v env) $(command -v no-such-program)", ["/usr/bin/env|…"]),
        ("m $(echo $(a) -n)", ["…"]),
        ("IFS=; r=(ab cd); m ${r[@]%?}", ["…"]),
        ('set -- $(a) b; m "$2"', ["…"]),
        ('r=(a b); r[RANDOM]=c; m "${r[0]}"', ["…"]),
        ("IFS=$(a); x='b c'; m $x", ["…"]),
    ],
)
def test_what_is_not_known_is_a_gap(script, calls):
    assert follow(script).calls("m") == calls


def test_only_an_unquoted_gap_may_split():
    argv = follow('m -k$(a) "-k$(a)" -k$? -k$((RANDOM))').only("m").argv
    assert [isinstance(argument, Split) for argument in argv[1:]] == [True, False, False, False]


@pytest.mark.parametrize(
    "script",
    [
        'x=$(download); y=${x#a}; m "$y"',
        'download | { read x; m "$x"; }',
        'download | { mapfile r; m "${r[1]}"; }',
        'download >f; m "$(<f)"',
        'download >f; read x <f; m "$x"',
        'm "$(a && download)"',
        'm "$(printf %d "$(download)")"',
        '[[ $(download) =~ (.*) ]]; m "${BASH_REMATCH[1]}"',
    ],
)
def test_fetched_text_stays_fetched(script):
    assert FETCHED in follow(script).first("m").argv[1]


def test_the_world_knows_the_glob_behind_a_match_while_the_call_holds_it(folder):
    world = follow('for f in d/f*; do m "./$f"; done', folder).world
    assert world.listing_of(f"{folder}/d/f1").pattern == "d/f*"
    assert world.listing_of(f"{folder}/d") is None
    assert follow("m d/f*", folder).world.listing_of(f"{folder}/d/f1") is None


def test_a_glob_sees_what_the_call_wrote(folder):
    assert follow("echo >new.sh; m *.sh", folder).calls("m") == ["new.sh"]


def test_a_glob_in_an_unknown_folder_also_tries_the_first(folder):
    assert follow('cd "$(a)" && m .h*', folder).calls("m") == [".h*|.hidden"]


@pytest.mark.parametrize("bound", ["MAX_MATCHES", "MAX_ENTRIES"])
def test_a_glob_past_its_bound_is_any_path_below(folder, monkeypatch, bound):
    monkeypatch.setattr(globs, bound, 1)
    assert follow("m d/f*", folder).only("m").argv[1:] == [f"d/{BELOW}f*"]


def test_a_glob_with_very_many_folders_is_any_path_below(folder):
    assert follow(f"m {'./' * 70}.h*", folder).only("m").argv[1:] == [f"{'./' * 70}{BELOW}.h*"]


def test_a_glob_may_lead_through_the_folder_above(folder):
    assert follow("cd d; m .?/.h*", folder).calls("m") == ["../.hidden"]
    assert follow("m d/.?/**/a", folder).only("m").argv[1:] == [f"/{BELOW}a"]
    assert follow("m .*", folder).calls("m") == [".hidden"]


def test_a_found_path_keeps_its_folder():
    trace = follow('search "$1" | while read -r f; do m "$f" "${f%.py}.bak"; done', arguments=[f"src/{BELOW}*.py"])
    assert trace.first("m").argv[1:] == [f"src/{BELOW}*.py", f"src/{BELOW}*.bak"]


@pytest.mark.parametrize("script", [f"m .en[v{BELOW}]", r"m $'\ufdd2'", r"m $'\xef\xb7\x92'"])
def test_a_command_cannot_spell_a_found_path(script):
    argument = follow(script).only("m").argv[1]
    assert UNKNOWN in argument
    assert BELOW not in argument


def test_process_substitution_is_a_pipe():
    trace = follow('x=<(echo a); m "$x" <(echo b)')
    assert [trace.world.piped(path) for path in trace.only("m").argv[1:]] == ["a\n", "b\n"]
