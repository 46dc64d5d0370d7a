"""The one option parser: bundles, attached values, abbreviations, `--` and subcommands."""

from __future__ import annotations

from tool_guard.core.globs import fits_stars
from tool_guard.core.text import COUNT, FETCHED, REVISION, UNKNOWN, Split, is_several
from tool_guard.programs.description import ATTACHED, FLAG, LAST, ONE, TWO
from tool_guard.programs.terms import holds

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from tool_guard.programs.description import Description, Option
    from tool_guard.programs.terms import Values

# What these lose depends on the commit, so it must not pass for the current one.
_MOVING = ("reset", "branch", "update-ref", "tag", "push")
_SWITCHED_OFF = ("false", "no", "0", "none", "off", "f", "n")


class Invocation:
    """A command's arguments as its description reads them.

    `values` maps the names of options and operands to what was given; `given` has every option by its first spelling.
    `subcommand` is the deepest that was given, and `words` spells the way to it.
    `unlisted` (the first such option) and `surplus` (operands) are not described.
    `unsure` says that a gap could be any option. `positional` has the parameters that a cmdlet's operands gave.
    """

    positional: Mapping[str, list[str]] = {}

    def __init__(self, description: Description, arguments: Sequence[str]) -> None:
        self.description = description
        self.subcommand = top = description.top
        self.sections, self.styles, self.words = top.sections, top.styles, top.words
        self.values: Values = {}
        self.given: list[tuple[str, str | None]] = []
        self.operands: list[str] = []
        self.unlisted: Sequence[str] = ()
        self.surplus: Sequence[str] = ()
        self.unsure = False
        self.doubtful_start = False  # the first operand may be the value of an unlisted option
        self.doubtful_subcommand = False  # and so may a subcommand, or such an option may have effects in it
        self._separator = self._open_at = -1
        self._options = top.options
        self._takes_subcommand = top.goes_on
        self._reading_options = "raw" not in top.styles
        self._pending = list(arguments[::-1])
        if arguments:
            self._read()
            self._name_operands()
        self.is_doubtful = bool(self.unlisted or self.surplus or self.unsure)

    def option_names(self) -> dict[str, str]:
        """What the rules call each option, by the spelling that it has in `given`."""
        return {first: name for section in self.sections for name, _, first in section.options.values()}

    def given_as(self, *names: str) -> list[tuple[str, str, str | None]]:
        """The options under these names, in the order given: each one's name, first spelling and value."""
        if self.values.keys().isdisjoint(names):
            return []
        its = self.option_names()
        return [(its[spelling], spelling, value) for spelling, value in self.given if its.get(spelling) in names]

    def _read(self) -> None:
        pending, is_windows = self._pending, self.sections[0].is_windows
        if "bundled" in self.styles and pending[-1].isalpha():
            for letter in pending.pop():  # in `tar czf out.tgz` each value is the next argument
                self._bundle("-" + letter)
        while pending:
            argument = pending.pop()
            if self._reading_options and is_windows:
                if self._windows_option(argument):
                    continue
                if self._takes_subcommand and self.subcommand.after(argument.lower()):
                    argument = argument.lower()
            elif self._reading_options:
                option = self._options.get(argument)
                if option is not None and argument[0] == "-":
                    self._take(option, None)
                    continue
                if not argument.isascii():
                    if self._takes_count(argument):
                        continue
                    argument = self._with_placeholders(argument)
                    self.unsure |= _may_be_option(argument)
                if argument[:1] == "-" and argument != "-":
                    self._dashed(argument)
                    continue
                if "bare" in self.styles and self._whole(argument):
                    continue
            self._operand(argument)

    def _with_placeholders(self, argument: str) -> str:
        """A hash that git printed is a revision to git, and digits are a number to gh."""
        program = self.description.name if self.words else ""
        if program == "git" and REVISION in argument:
            return _as_revision(argument, "COMMIT" if self.words[0] in _MOVING or "reset" in self.values else "HEAD")
        if program == "gh" and argument[0] != "-" and (numbered := argument.replace(COUNT, "N")).isascii():
            return numbered
        return argument

    def _takes_count(self, argument: str) -> bool:
        """Take `-j$(nproc)`, where it cannot swallow the next argument if the count is empty."""
        spelling = argument.removesuffix(COUNT)
        option = self._options.get(spelling.removesuffix("=")) if spelling[:1] == "-" else None
        if option is None or option[1] not in (ONE, ATTACHED) or (len(spelling) > 2 and spelling[-1] != "="):
            return False
        if self._pending and option[1] == ONE and spelling[-1] != "=":
            return False
        self._take(option, COUNT)
        return True

    def _windows_option(self, argument: str) -> bool:
        """Take `-Name`, `-Name:value`, `/name`, Git Bash's `//name` or `/a/b`, in any letter case."""
        self.unsure |= _may_be_option(argument)
        if argument[:1] not in ("-", "/" if "slash" in self.styles else "-") or argument == "-":
            return False
        names, colon, value = argument[1:].removeprefix("/").partition(":")
        options = [
            self._in_any_case("-" + name) or self._in_any_case("-" + name.removeprefix("-"))
            for name in names.split("/")
        ]
        if None in options and len(options) > 1 and argument[0] == "/":
            return False  # a path
        for option in options:
            if option is None:
                self._unlisted(argument, "")
            else:
                self._take(option, value if colon and option is options[-1] else None)
        return True

    def _in_any_case(self, spelling: str) -> Option | None:
        """Of the options that an abbreviation fits, the first is taken: PowerShell picks that one, or fails."""
        spelling = spelling.lower()
        longer = [(name, option) for name, option in self._options.items() if name.lower().startswith(spelling)]
        exact = [option for name, option in longer if len(name) == len(spelling)]
        may_be_cut = spelling != "-" and ("cmdlet" in self.styles or "abbreviations" in self.styles)
        return exact[0] if exact else longer[0][1] if longer and may_be_cut else None

    def _dashed(self, argument: str) -> None:
        if argument == "--":
            self._reading_options, self._separator = False, len(self.operands)
        elif "=" in argument and self._whole(argument):
            return
        elif argument[1] == "-" or "long" in self.styles:
            self._long(argument)
        elif argument[1:].isdigit() and (number := self._options.get("-NUM")):
            self._take((number[0], ATTACHED, number[2]), argument[1:])
        else:
            self._bundle(argument)

    def _whole(self, argument: str) -> bool:
        """Take an argument that is one listed option, with or without `=value`."""
        spelling, equals, value = argument.partition("=")
        option = self._options.get(spelling)
        if option is None or (not equals and argument[0] not in "-+" and option[1] != FLAG):
            return False
        if equals and len(spelling) == 2 and spelling[0] == "-" and option[1] != FLAG and "equals" not in self.styles:
            value = "=" + value  # getopt keeps it
        self._take(option, value if equals else None)
        return True

    def _long(self, argument: str) -> None:
        spelling, equals, value = argument.partition("=")
        option = None
        if "long" in self.styles:
            option = self._options.get(spelling[1:] if spelling[:2] == "--" else "-" + spelling)
            if option is None and (short := self._options.get(argument[:2])) and short[1] in (ONE, ATTACHED):
                self._take(short, argument[2:])
                return
        if option is None and spelling.startswith("--no-") and (undone := self._options.get("--" + spelling[5:])):
            self._switch_off(undone)
            self.given.append((spelling, None))
            return
        if option is None and "abbreviations" in self.styles:
            longer = {found for name, found in self._options.items() if name.startswith(spelling)}
            option = longer.pop() if len(longer) == 1 else None
        if option is None:
            self._unlisted(spelling, value if equals else None)
        else:
            self._take(option, value if equals else None)

    def _bundle(self, argument: str) -> None:
        for at in range(1, len(argument)):
            letter = argument[at]
            option = self._options.get("-" + letter) or (self._options.get("-NUM") if letter.isdigit() else None)
            if option is None:
                self._unlisted("-" + letter, None if at == len(argument) - 1 else "")
            elif option[1] == FLAG:
                self._take(option, None)
            else:
                self._take(option, argument[at + 1 :] or None)
                return

    def _take(self, option: Option, value: str | None) -> None:
        name, ending, spelling = option
        # npm reads `--dry-run false` as one option.
        if value is None and (ending not in (FLAG, ATTACHED) or (name == "dry" and self._pending[-1:] == ["false"])):
            value = self._next()
        if ending == TWO:
            value = self._next()
        elif ending == LAST:
            self._reading_options, self._separator, self._takes_subcommand = False, len(self.operands), False
        elif ending in (FLAG, ATTACHED) and value is not None:
            # `--dry-run=false` is no dry run, and neither is `--dry-run=$x` for sure.
            if (value.lower() in _SWITCHED_OFF and spelling != "-NUM" and (ending == FLAG or name == "dry")) or (
                name == "dry" and not value.isascii()
            ):
                self._switch_off(option)
                return
            self.unsure |= ending == FLAG and not value.isascii()
        self.given.append((spelling, value))
        if name:
            if self.operands and "bundled" in self.styles:
                self.values.setdefault("late", []).append(name)
            found = self.values.setdefault(name, [])
            if value is not None:
                found.append(value)

    def _switch_off(self, option: Option) -> None:
        """Another option under the same name still holds, unless that would make a dry run of it."""
        name, _, spelling = option
        self.given = [entry for entry in self.given if entry[0] != spelling]
        kin = {first for section in self.sections for its, _, first in section.options.values() if its == name}
        left = [value for first, value in self.given if first in kin]
        if self.values.pop(name, None) is not None and left and name != "dry":
            self.values[name] = [value for value in left if value is not None]

    def _next(self) -> str | None:
        value = self._pending.pop() if self._pending else None
        self.unsure |= value is not None and is_several(value) and (value != COUNT or bool(self._pending))
        return value

    def _unlisted(self, spelling: str, value: str | None) -> None:
        self.unlisted = self.unlisted or [spelling]
        self.given.append((spelling, value))
        if value is None:
            self._open_at = len(self._pending) - 1

    def _operand(self, argument: str) -> None:
        operands = self.operands
        if not operands and (self._takes_subcommand or self.unlisted) and self._leads_to_subcommand(argument):
            return
        if len(operands) >= self.sections[-1].options_end:
            self._reading_options = False
        operands.append(argument)

    def _leads_to_subcommand(self, argument: str) -> bool:
        """Take a word before the operands as a subcommand, a group, or the value of an unlisted option."""
        section, may_be_value = self.sections[-1], self._open_at == len(self._pending)
        if self._takes_subcommand and (self._separator < 0 or not section.operands):
            if self._enter(argument):
                self.doubtful_subcommand |= may_be_value
                return True
            if may_be_value and (not section.operands or self._next_is_subcommand()):
                self.given[-1] = (self.given[-1][0], argument)
                return True
            if argument in ("true", "false") and self.given and self._next_is_subcommand():  # `npm --json true publish`
                self.unsure = True
                return True
            if any(fits_stars(group, argument) for group in section.groups):
                self.values.setdefault("group", []).append(argument)
                return True
        self.doubtful_start = may_be_value
        return False

    def _next_is_subcommand(self) -> bool:
        return any(map(self.subcommand.after, self._pending[-3:]))

    def _enter(self, word: str) -> bool:
        found = self.subcommand.after(word) if word.isascii() else None
        if found is None:
            return False
        if self.unlisted:  # one of them may be the subcommand's own, given early, which its rules would not see
            early = [found.options.get(spelling) for spelling, _ in self.given if spelling not in self._options]
            self.doubtful_subcommand |= any(option[0] for option in early if option)
        self.subcommand, self._options, self._takes_subcommand = found, found.options, found.goes_on
        self.sections, self.styles, self.words = found.sections, found.styles, found.words
        self._reading_options &= "raw" not in found.styles
        self.values.setdefault("subcommand", []).append(word)
        self.values["verb"] = found.words[-1:]
        return True

    def _name_operands(self) -> None:
        operands, values, depth = self.operands, self.values, len(self.subcommand.header)
        if len(self.words) > depth:
            # Words that only lead to a subcommand, such as `stash` where just `[stash list]` is described.
            operands = self.operands = values["subcommand"][depth:] + operands
            if self._separator >= 0:
                self._separator += len(self.words) - depth
            self.words = self.words[:depth]
        if "cmdlet" in self.styles:
            self._bind_positions()
            return
        if not operands:
            return
        values["first"] = operands[:1]
        if len(operands) > 1:
            values["several"] = []
        for names, condition in self.sections[-1].operands:
            if not condition or holds(condition, values):
                if "--" in names:
                    cut, at = names.index("--"), self._separator if self._separator >= 0 else len(operands)
                    before = _deal(names[:cut], operands[:at], values)
                    self.surplus = before + _deal(names[cut + 1 :], operands[at:], values)
                else:
                    filled = _spread(operands, len(names)) if len(operands) < len(names) else operands
                    self.surplus = _deal(names, filled, values)
                return
        self.surplus = operands

    def _bind_positions(self) -> None:
        """A cmdlet's operands go to the parameters that were not named."""
        lines = [names for names, condition in self.sections[0].operands if holds(condition, self.values)]
        names = [name for names in lines[:1] for name in names if name.removesuffix("...") not in self.values]
        dealt: Values = {}
        self.positional = dealt
        self.surplus = _deal(names, self.operands, dealt)
        self.values |= dealt
        # For a rule, `Remove-Item -Path a` is `Remove-Item a`.
        self.operands = [value for name in (lines or [[]])[0] for value in self.values.get(name.rstrip("."), ())]


def _may_be_option(argument: str) -> bool:
    return not argument.isascii() and (argument[0] in (UNKNOWN, FETCHED) or isinstance(argument, Split))


def _as_revision(argument: str, name: str) -> str:
    """The name in place of the hash, where the argument is neither an option nor a path without it."""
    rest = argument.replace(REVISION, "")
    is_range = ".." in rest and "../" not in rest and rest[0] not in "-/" and rest.isascii()
    return argument.replace(REVISION, name) if is_range or not rest.strip("^~0123456789") else argument


def _spread(operands: list[str], count: int) -> list[str]:
    """An operand that stands for several also fills the places that would stay empty, such as `uniq`'s output."""
    for at, operand in enumerate(operands):
        if is_several(operand):
            return [*operands[:at], *[operand] * (count - len(operands)), *operands[at:]]
    return operands


def _deal(names: Sequence[str], operands: list[str], values: Values) -> list[str]:
    """Hand the operands to their names, and return those left over."""
    at, left = 0, len(names)
    for name in names:
        left -= 1
        if name[-1] == ".":
            name, dealt = name[:-3], operands[at : max(at + 1, len(operands) - left)] if left else operands[at:]
        else:
            dealt = operands[at : at + 1]
        if not dealt:
            break
        values[name] = values[name] + dealt if name in values else dealt
        at += len(dealt)
    return operands[at:]
