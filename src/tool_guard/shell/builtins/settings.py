"""Builtins that change the shell's options, its arguments, or what a name means."""

from __future__ import annotations

from tool_guard.core.effects import Kind
from tool_guard.core.text import UNKNOWN, Split, gap_of, is_known, is_several
from tool_guard.shell.builtins.options import may_be_option, split_options
from tool_guard.shell.expand.variables import listing, show_prompt
from tool_guard.shell.state import is_digits
from tool_guard.shell.syntax import RESERVED
from tool_guard.shell.syntax.escapes import quote

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from tool_guard.shell.process import Builtin, Shell
    from tool_guard.shell.state import Outcome

_LETTERS = {"a": "allexport", "f": "noglob", "x": "xtrace", "P": "physical", "k": "keyword", "H": "histexpand"}
_LETTERS |= {"e": "errexit", "u": "nounset", "v": "verbose"}
_FOLLOWED = frozenset(
    {"allexport", "noglob", "xtrace", "physical", "dotglob", "nullglob", "nocaseglob", "globstar", "cdable_vars"}
    | {"nocasematch", "extglob", "errexit", "nounset", "failglob", "verbose"}
)
_HARMLESS = frozenset(
    {*"bCEhmpT", "errtrace", "functrace", "hashall", "monitor", "noclobber", "notify"}
    | {"pipefail", "vi", "emacs", "ignoreeof", "lastpipe", "expand_aliases"}
    | {"inherit_errexit", "checkwinsize", "histappend", "cmdhist", "huponexit", "checkhash", "checkjobs", "posix"}
)
# These change how later commands are read.
_REWRITING = ("keyword", "histexpand", "history")


def switch(shell: Shell, option: str, on: bool) -> None:
    options = shell.state.options
    if option in _FOLLOWED:
        shell.state = shell.state.but(options=options | {option} if on else options - {option})
        if option == "xtrace" and on and "PS4" in shell.state.variables:
            show_prompt(shell, shell.state.variables["PS4"])
    elif option in _REWRITING:
        if on:
            shell.note(Kind.OPAQUE, f"the shell option {option}, which changes how commands are read")
    elif option not in _HARMLESS:
        shell.note(Kind.UNKNOWN, f"the shell option {option}")


def _set(shell: Shell, argv: list[str]) -> None:
    pending = argv[:0:-1]
    if not pending:
        shell.output.append(listing(shell))
    replaces = False
    while pending and pending[-1][:1] in ("-", "+"):
        argument = pending.pop()
        if argument in ("-", "--"):
            replaces = argument == "--"
            break
        for letter in argument[1:]:
            if letter != "o":
                switch(shell, _LETTERS.get(letter, letter), argument[0] == "-")
            elif pending:
                switch(shell, pending.pop(), argument[0] == "-")
            else:
                shell.output.append(UNKNOWN)
    if pending and not replaces and may_be_option(pending[-1]):
        shell.note(Kind.UNKNOWN, "an argument of set that may be an option")
    if pending or replaces:
        shell.state = shell.state.but(arguments=[*(shell.state.arguments[:1] or [UNKNOWN]), *pending[::-1]])


def _shopt(shell: Shell, argv: list[str]) -> None:
    options, names = split_options(shell, argv)
    if ("s" in options) == ("u" in options) or not names:
        shell.output.append(UNKNOWN)
        return
    for name in names:
        switch(shell, name, "s" in options)


def _shift(shell: Shell, argv: list[str]) -> Outcome | None:
    state = shell.state
    name, arguments = state.arguments[:1], state.arguments[1:]
    text = argv[1] if len(argv) > 1 else "1"
    shell.budget.spend(len(arguments) // 16)
    if not (is_digits(text) and len(text) < 9) or len(argv) > 2:
        shell.may_fail()
        shell.state = state.but(arguments=[*name, Split(gap_of(*arguments))])
    elif any(map(is_several, arguments[: int(text)])):
        shell.state = state.but(arguments=[*name, arguments[0] if len(arguments) == 1 else Split(gap_of(*arguments))])
    elif int(text) <= len(arguments):
        return [state.but(arguments=[*name, *arguments[int(text) :]])], []
    return None


def _alias(shell: Shell, argv: list[str]) -> None:
    options, operands = split_options(shell, argv)
    shell.output.append(UNKNOWN)
    for operand in operands:
        name, equals, text = operand.partition("=")
        if not is_known(name) or (equals and (not set(options) <= {"p"} or name in RESERVED | {"time"})):
            shell.note_code(operand, Kind.OPAQUE, "an alias that may change any command")
        elif equals:
            shell.note(Kind.UNKNOWN, f"the alias {name}, which a host may keep for later calls")
            shell.budget.spend(len(shell.state.aliases) // 16)
            shell.state = shell.state.but(aliases={**shell.state.aliases, name: text})


def _unalias(shell: Shell, argv: list[str]) -> None:
    """A command is judged both with and without its alias, so removing one changes nothing."""


def _hash(shell: Shell, argv: list[str]) -> None:
    options, names = split_options(shell, argv, "p")
    shell.output.append(UNKNOWN)
    if "p" in options:
        _alias(shell, ["alias", "--", *[f"{name}={quote(options['p'])}" for name in names]])
    elif any("=" in name or not is_known(name) for name in names):  # zsh's form of -p
        shell.note(Kind.UNKNOWN, "hash, which can change what a name runs")


def _enable(shell: Shell, argv: list[str]) -> None:
    options, names = split_options(shell, argv, "f")
    shell.output.append(UNKNOWN)
    if names or "f" in options:
        shell.note(Kind.OPAQUE, "enable, which loads code or changes what a builtin's name runs")


def _limit(shell: Shell, argv: list[str]) -> None:
    """Both affect only what the call goes on to start."""
    shell.output.append(UNKNOWN)


COMMANDS: Mapping[str, Builtin] = {
    "set": _set,
    "shopt": _shopt,
    "shift": _shift,
    "alias": _alias,
    "unalias": _unalias,
    "hash": _hash,
    "enable": _enable,
    "umask": _limit,
    "ulimit": _limit,
}
