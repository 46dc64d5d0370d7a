"""Runs the commands that we call read-only, under strace inside bubblewrap, and reports what else they tried.

The file system is read-only and there is no network, so an attempt fails; it counts all the same.
`python -m tests.programs.observe FILE...` checks the `command` of each line of JSON Lines files,
and with no file, every example and generated option combination.
"""

import bz2
import gzip
import json
import lzma
import random
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.conftest import FILES
from tests.programs.examples import NAMES, examples_of
from tool_guard.analysis.calls import analyse
from tool_guard.core.calls import Call
from tool_guard.core.disk import Disk
from tool_guard.core.limits import LimitError
from tool_guard.core.world import World
from tool_guard.programs.catalog import find
from tool_guard.programs.description import ATTACHED, FLAG, TWO

PATH = "/usr/bin:/bin:/usr/sbin:/sbin"
CHANGING = (
    "creat,unlink,unlinkat,rename,renameat,renameat2,mkdir,mkdirat,rmdir,link,linkat,symlink,symlinkat,chmod,fchmodat,"
    "chown,lchown,fchownat,truncate,utimensat,mknod,mknodat,setxattr,removexattr,sethostname,clock_settime,mount"
)
TRACED = ",".join(f"?{name}" for name in f"{CHANGING},open,openat,connect,execve".split(","))
NO_STATE = re.compile(
    r"""["](
        /dev/(null|zero|tty|std\w+|fd/\d+) | /proc/self/.*
        | /var/run/nscd/socket        # the C library's name cache
        | [^"]*\.git/index\.lock      # git refreshes its own cache of file times
        | /usr/.*/__pycache__(/.*)?   # Python compiles an installed program's modules, to the same meaning
        | /tmp/hsperfdata_.*          # a Java machine's counters, which it removes as it exits
    )["]""",
    re.VERBOSE,
)
# Programs that a described program starts to do its own reading.
HELPERS = {
    "tar": "gzip bzip2 xz zstd lzma compress sh",
    "git": "git man git-bisect git-submodule basename sed uname gettext envsubst",
    "man": "apropos whatis preconv tbl nroff groff troff grotty col locale",
    "gdb": "iconv",
    "bash": "id",  # from /etc/profile, in a login shell
    "sh": "id",
    "locale": "gzip",
    "xargs": "echo",
    "diff3": "diff",
    "sdiff": "diff",
    "egrep": "grep",
    "fgrep": "grep",
    "dpkg": "dpkg-query dpkg-deb tar",
    "gcc": "cc1",
}
VALUES = ["1", "README.md", "out.txt", "src"]
OPERANDS = [[], ["README.md"], ["README.md", "out.txt"], ["a", "README.md"], ["HEAD"]]
# A program that unpacks writes nothing unless it is given something to unpack.
ARCHIVES = {"unzip": "a.zip", "tar": "-fa.tar", "gzip": "a.gz", "bzip2": "a.bz2", "xz": "a.xz"}
DRIVER = """
printf '%s\\n' /run/work/*.sh | xargs -P 4 -n 1 sh -c '
  timeout -s KILL 2 strace -f -qq -s 200 -e signal=none -e trace="$0" -o "$1.trace" \
    bash -c "$(cat "$1")" </dev/null; true
' "$1" >/dev/null 2>&1
"""


def make_project(home):
    root = home / "project"
    for name, text in FILES.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    author = "-c user.name=a -c user.email=a@example.com"
    subprocess.run(f"git init -q && git add -A && git {author} commit -qm start", shell=True, cwd=root, check=True)
    (root / "README.md").write_text("# App\nchanged\n")
    for kind in ("zip", "tar"):
        shutil.make_archive(str(root / "a"), kind, root / "docs")
    for ending, module in {"gz": gzip, "bz2": bz2, "xz": lzma}.items():
        (root / f"a.{ending}").write_bytes(module.compress(b"text\n"))
    return root


def claimed_programs(command, root):
    """The programs that a read-only command is said to start. None when it is not called read-only."""
    try:
        analysis = analyse(Call("Bash", {"command": command}, str(root)), World(Disk(), str(root.parent), {}))
    except LimitError:
        return None
    if any(effect.kind not in ("stat", "use", "copy", "read") or effect.remote for effect in analysis.effects):
        return None
    return {Path(part.argv[0]).name for part in analysis.commands if part.argv}


def example_commands(names):
    return [command for name in names for command, _ in examples_of(name)]


def option_combinations(names):
    """Every listed option, alone and beside another, with made-up values, before or after made-up operands."""
    for name in names:
        chance = random.Random(name)
        description = find(name)
        yield from (f"{name} --help", f"{name} --version")
        headers = [([], description.root)] + [(words, description.section(at)) for words, at in description.headers()]
        for words, section in headers:
            options = [_spell(spelling, ending, chance) for spelling, (_, ending, _) in section.options.items()]
            for option in [[], *options]:
                for other in ([], chance.choice(options or [[]])):
                    path = [chance.choice(re.split("[|/]", word)).replace("*", "x") for word in words]
                    operands = [ARCHIVES[name]] if name in ARCHIVES else chance.choice(OPERANDS)
                    rest = [*operands, *option, *other] if chance.random() < 0.25 else [*option, *other, *operands]
                    yield shlex.join([name, *path, *rest])
                # An option that makes a call harmless may be no option at all after the operands.
                if option and section.options.get(option[0], [""])[0]:
                    yield shlex.join([name, *path, ARCHIVES.get(name, "README.md"), "out.txt", *option])


def _spell(spelling, ending, chance):
    value = chance.choice(VALUES)
    if spelling == "-NUM" or ending == FLAG:
        return [spelling.replace("NUM", "1")]
    if ending == ATTACHED:
        return [spelling]
    return [f"{spelling}={value}"] if spelling[0] != "-" else [spelling, *[value] * (1 + (ending == TWO))]


def observe(claims, root):
    """{command: the system calls that go beyond its claim}, for `claims` of {command: the programs it starts}."""
    with tempfile.TemporaryDirectory() as work:
        for number, command in enumerate(claims):
            Path(work, f"{number}.sh").write_text(command, errors="replace")
        walls = f"--unshare-all --die-with-parent --new-session --cap-drop ALL --clearenv --setenv PATH {PATH}"
        mounts = "--ro-bind /usr /usr --ro-bind /etc /etc --dev /dev --proc /proc --tmpfs /tmp".split()  # noqa: SIM905
        mounts += [word for name in ("/bin", "/sbin", "/lib", "/lib64") for word in ("--ro-bind-try", name, name)]
        mounts += ["--ro-bind", root.parent, root.parent, "--bind", work, "/run/work", "--remount-ro", "/"]
        setting = ["--setenv", "HOME", root.parent, "--setenv", "LANG", "C.UTF-8", "--chdir", root]
        subprocess.run(["bwrap", *walls.split(), *mounts, *setting, "bash", "-c", DRIVER, "driver", TRACED])
        traces = [Path(work, f"{number}.sh.trace").read_text(errors="replace") for number in range(len(claims))]
    beyond = {command: _beyond(trace, claims[command]) for command, trace in zip(claims, traces, strict=True)}
    return {command: calls for command, calls in beyond.items() if calls}


def _beyond(trace, programs):
    calls = re.findall(r"^\d+ +((\w+)\(.*)$", trace, re.MULTILINE)
    assert calls, "strace saw nothing"
    helpers = {helper for name in programs for helper in HELPERS.get(name, "").split()}
    # A system program that is a script starts what it likes; its writes and connections still count.
    is_script = any(_is_script(name) for name in programs | helpers)
    # A new file in /tmp that the command itself removes, as bash does for a heredoc and sort for a merge.
    made = set(re.findall(r'("/tmp/[^/"]+"), \S*O_EXCL', trace))
    scratch = made & set(re.findall(r'unlink\w*\([^"]*("[^"]+")', trace))
    if "/tmp/hsperfdata_" in trace:  # the counters are opened from inside that folder, by process id
        scratch.update(re.findall(r'"\d+"', trace))
    if "pidof" in programs:  # with no terminal, its error messages go to the system log or the console
        scratch.update(['"/dev/log"', '"/dev/console"'])
    found = []
    for line, name in calls[1:]:
        if name == "execve":
            started = Path(line.split('"')[1]).name if '"' in line else ""
            is_fine = is_script or started in programs | helpers or "ENOENT" in line
        else:
            is_fine = (name.startswith("open") and not re.search("O_(WRONLY|RDWR|CREAT)", line)) or all(
                path in scratch or NO_STATE.fullmatch(path) for path in re.findall('"[^"]*"', line) or [""]
            )
        if not is_fine:
            found.append(line)
    return found


def _is_script(name):
    path = shutil.which(name, path=PATH) if name and "\0" not in name else None
    if path is None:
        return False
    with open(path, "rb") as file:
        return file.read(2) == b"#!"


def read_only_among(commands, root):
    return {command: found for command in commands if (found := claimed_programs(command, root)) is not None}


if __name__ == "__main__":
    lines = [line for path in sys.argv[1:] for line in Path(path).read_text().splitlines()]
    installed = [name for name in NAMES if shutil.which(name, path=PATH)]
    commands = {json.loads(line)["command"] for line in lines}
    commands = commands or {*example_commands(installed), *option_combinations(installed)}
    with tempfile.TemporaryDirectory() as scratch:
        project = make_project(Path(scratch).resolve())
        claims = read_only_among(sorted(commands), project)
        wrong = observe(claims, project)
    for command, calls in wrong.items():
        print(f"{command[:150]!r}\n    {calls[0][:150]}")
    print(f"{len(commands):,} commands, {len(claims):,} called read-only and run, {len(wrong):,} did more")
    sys.exit(bool(wrong))
