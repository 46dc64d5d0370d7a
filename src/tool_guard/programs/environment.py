"""Variables that change what a program does: they make it run a command, load code or read other settings."""

from __future__ import annotations

from tool_guard.core.effects import Kind, Mark, Part
from tool_guard.core.text import FETCHED, is_known, without_origins
from tool_guard.core.trace import Command
from tool_guard.programs.catalog import find
from tool_guard.programs.installed import is_tool_folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tool_guard.core.trace import Trace


class _Names:
    """Names, each of which may have a `*` at one end or at both."""

    def __init__(self, text: str) -> None:
        names = text.split()
        self._whole = frozenset(names)
        self._starts = tuple([name[:-1] for name in names if name[-1] == "*" != name[0]])
        self._ends = tuple([name[1:] for name in names if name[0] == "*" != name[-1]])
        self._middles = [name[1:-1] for name in names if name[0] == "*" == name[-1]]

    def __contains__(self, name: str) -> bool:
        if name in self._whole or name.startswith(self._starts) or name.endswith(self._ends):
            return True
        return any(middle in name for middle in self._middles)


_HARMLESS = _Names("""
    GIT_AUTHOR_* GIT_COMMITTER_* GIT_TERMINAL_PROMPT GIT_OPTIONAL_LOCKS GIT_MERGE_AUTOEDIT GIT_CONFIG_NOSYSTEM
    GIT_LFS_SKIP_SMUDGE PYTHONUNBUFFERED PYTHONIOENCODING PYTHONDONTWRITEBYTECODE PYTHONHASHSEED PYTHONUTF8
    PYTHONFAULTHANDLER PYTHONNOUSERSITE PYTHONDEVMODE NODE_ENV NODE_NO_WARNINGS MANWIDTH GREP_COLOR* AWS_PROFILE
    AWS_REGION AWS_DEFAULT_* CARGO_TERM_* RUST_BACKTRACE RUST_LOG DOCKER_BUILDKIT DOCKER_CLI_HINTS
    DOCKER_DEFAULT_PLATFORM GH_PROMPT_DISABLED GH_NO_UPDATE_NOTIFIER GH_FORCE_TTY NODE_DISABLE_COLORS PYTHON_COLORS
    PIP_DISABLE_PIP_VERSION_CHECK UV_NO_PROGRESS UV_LINK_MODE UV_FROZEN UV_LOCKED UV_OFFLINE UV_NO_SYNC UV_NO_CACHE
""")
# The value is a shell command.
_COMMANDS = _Names("""
    *PAGER *EDITOR VISUAL BROWSER *_ASKPASS GIT_SSH GIT_SSH_COMMAND GIT_EXTERNAL_DIFF GIT_PROXY_COMMAND LESSOPEN
    LESSCLOSE RSYNC_RSH KUBECTL_EXTERNAL_DIFF FZF_DEFAULT_COMMAND PROMPT_COMMAND
""")
# The value lists folders that code is loaded from.
_CODE_FOLDERS = ("PATH", "PYTHONPATH", "NODE_PATH", "PERL5LIB", "PERLLIB", "RUBYLIB", "CLASSPATH", "LD_LIBRARY_PATH")
# The value is a folder that is written to, and that code is then loaded from.
_CACHES = ("UV_CACHE_DIR", "PIP_CACHE_DIR", "NPM_CONFIG_CACHE", "PYTHONPYCACHEPREFIX", "XDG_CACHE_HOME")
_HARMLESS_VALUES = (
    *("GOTOOLCHAIN=local", "GOTOOLCHAIN=auto", "GOPROXY=direct", "GOPROXY=off"),
    *("RUSTC_WRAPPER=", "NODE_OPTIONS="),
)
# The value tunes a run of the project's code, and can load more of it.
_RUN_SETTINGS = _Names("""
    PYTHONWARNINGS PYTHONBREAKPOINT PYTEST_* NODE_OPTIONS JAVA_OPTS GRADLE_OPTS MAVEN_OPTS RUSTFLAGS GOFLAGS
    MAKEFLAGS CARGO_*
""")
_OTHER_SETTINGS = _Names("""
    LD_* DYLD_* GIT_* BASH_* ENV SHELL SHELLOPTS BASHOPTS ZDOTDIR HOME XDG_* LESS* MORE MAN* GROFF_* PYTHON* PERL*
    RUBY* NODE_* NPM_CONFIG_* YARN_* BUNDLE_* GEM_* PIP_* UV_* JAVA_* _JAVA_* JDK_* AWK* GAWK_* GCONV_PATH LOCPATH
    NLSPATH GLIBC_TUNABLES MALLOC_* POSIXLY_CORRECT _POSIX2_VERSION TAPE GZIP BZIP BZIP2 XZ_* ZIP ZIPOPT UNZIP*
    ZIPINFO* MAGIC TERMINFO* OPENSSL_* SSLKEYLOGFILE WGETRC SYSTEM_WGETRC CURL_* PSQLRC *INIT *_OPTIONS *_OPTS *OPT
    *_CONFIG *_CONFIG_* KUBECONFIG DOCKER_* HELM_* TF_CLI_* GH_* AWS_* CLOUDSDK_* AZURE_* BAT_* FZF_* GOTOOLCHAIN
    RUSTC* RUSTUP_* *_PROXY HOSTALIASES SYSTEMD_* SIMPLE_BACKUP_SUFFIX VERSION_CONTROL GOPROXY
""")
_SKIP_HOOKS = _Names("HUSKY HUSKY_SKIP_HOOKS SKIP SKIP_* PREK_SKIP LEFTHOOK LEFTHOOK_* OVERCOMMIT_* PRE_COMMIT_*")
_DATABASES = _Names("*DATABASE_* DB_* PGHOST PGDATABASE POSTGRES_* MYSQL_* MONGO* REDIS_URL")
# What they start may not be seen.
_STARTERS = ("make", "just", "task", "sh", "bash", "zsh")
_IN_ANY_CASE = _Names("*_PROXY NPM_CONFIG_* BASH_FUNC_*")


def judge_variables(command: Command, trace: Trace) -> None:
    """Each variable is a part of its own, so that a rule which allows the command does not allow the variable."""
    outer = trace.part
    for name, value in command.env.items():
        trace.budget.spend(2)
        upper = name.upper()
        if name != upper and is_known(name) and upper not in _IN_ANY_CASE:
            continue
        with trace.setting(part=Part(f"{name}={without_origins(value)[:200]}", (), outer.parent)):
            trace.expose(value, Kind.USE)
            _judge(upper, value, command, trace)
    program = command.argv[0].rpartition("/")[2]
    if any(name in _DATABASES for name in command.env) and (program in _STARTERS or not find(program)):
        from tool_guard.programs.targets.aims import aim_at_database

        aim_at_database(command, trace)


def _judge(name: str, value: str, command: Command, trace: Trace) -> None:
    if name in _HARMLESS or f"{name}={value}" in _HARMLESS_VALUES:
        return
    if name in _CODE_FOLDERS:
        trace.add(Kind.RUN, f"code found through {name}")
        for folder in filter(is_known, value.split(":")):
            if name != "PATH" or not is_tool_folder(folder, trace.world.home):
                trace.touch(Kind.USE, folder or ".", command.cwd)
    elif name in _CACHES or (name == "JAVA_HOME" and is_tool_folder(f"{value}/bin", trace.world.home)):
        trace.add(Kind.RUN, f"code found through {name}")
        if name in _CACHES:
            trace.touch(Kind.WRITE, value or ".", command.cwd, (Mark.CREATE, Mark.FOLDER))
    elif name in _COMMANDS:
        if value not in ("", "cat", "less", "true", ":"):
            trace.add(Kind.UNKNOWN, f"a program named by {name}")
            if is_known(value) or FETCHED in value:
                trace.code("sh", value.lstrip("|-"), Command(["sh"], command.cwd, {}, ""))
    elif name in _SKIP_HOOKS and command.argv[0].rpartition("/")[2] == "git":
        trace.add(Kind.CHANGE, f"skip the repository's hooks with {name}")
    elif name in _RUN_SETTINGS:
        trace.add(Kind.RUN, f"code chosen by {name}")
    elif not is_known(name) or name in _OTHER_SETTINGS:
        trace.add(Kind.UNKNOWN, f"{command.argv[0]} with {name} set")
        if name in ("BASH_ENV", "ENV") and value and command.argv[0].endswith("sh"):
            trace.run(Command(["sh", value], command.cwd, {}))
