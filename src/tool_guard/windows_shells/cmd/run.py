"""Follows a command line of cmd's, or a batch file."""

from __future__ import annotations

from posixpath import dirname

from tool_guard.core.disk import absolute
from tool_guard.core.effects import LEFT_OUT, Kind
from tool_guard.core.text import BELOW, FETCHED, NUMBER, UNKNOWN, Origin, Split, gap_from, gap_of, is_known
from tool_guard.programs.windows import located, matches
from tool_guard.windows_shells.cmd.parser import BLANKS, parse, words_of
from tool_guard.windows_shells.session import FOLDER, Session, dos_patterns
from tool_guard.windows_shells.values import Some, combinations, gap, in_turn, lines, merged, printed, texts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from tool_guard.core.trace import Command, Trace
    from tool_guard.windows_shells.tree import Node
    from tool_guard.windows_shells.values import Value

# These are described together, since other systems have other programs under their names.
_DELETING = ("del", "erase", "rd", "rmdir")
_ON_FILES = (*_DELETING, "md", "mkdir", "copy", "move", "ren", "rename", "type", "dir")
_ALSO_PROGRAMS = ("find", "sort", "more", "tree", "timeout")
_DESCRIBED = (*_ON_FILES, "mklink", *_ALSO_PROGRAMS)
_INERT = ("rem", "cls", "title", "color", "ver", "vol", "pause", "setlocal", "break", "verify", "prompt")
_MODELLED = ("echo", "set", "cd", "chdir", "pushd", "popd", "call", "start", "goto", "exit", "shift", "endlocal")
_OWN = (*_DESCRIBED, *_INERT, *_MODELLED)
_PROGRAMS = (".exe", ".bat", ".cmd", ".com")
_ARITHMETIC = str.maketrans(dict.fromkeys('+-*/%&|^<>(),"', " "))


def run_line(first: str, command: Command, trace: Trace) -> str:
    """What follows `/c`: `first`, and the further words in `command`. Whoever starts cmd quotes those with blanks."""
    rest = [word if '"' in word else _quoted(word) for word in command.argv[1:]]
    if " " in first and first.lower().endswith(_PROGRAMS) and first[1:2] == ":":
        first = f'"{first}"'
    elif first[:1] == '"' == first[-1:] and not rest and not first[:-1].lower().endswith(_PROGRAMS):
        first = first[1:-1]
    return Interpreter(command, trace, ()).run(" ".join([first, *rest]))


def run_batch(script: str, command: Command, trace: Trace) -> str:
    return Interpreter(command, trace, command.argv).run(script)


class Interpreter(Session):
    def __init__(self, command: Command, trace: Trace, arguments: Sequence[str]) -> None:
        super().__init__(command, trace)
        self.arguments = arguments  # a batch file's, from `%0`
        self.stdin = command.stdin
        self.line_start = 0  # where in the history the line began, since all of it is expanded before any of it runs
        self.depth = 0

    def run(self, script: str) -> str:
        starts = [line.lstrip(BLANKS + "@")[:2] for line in script.replace("\x1a", "\n").split("\n")]
        has_label = any(start[:1] == ":" and start != "::" for start in starts)  # any line may then follow any other
        return printed(self.repeat(lambda: self.follow(script)) if has_label else self.follow(script))

    def parse(self, script: str) -> Node:
        return parse(script, self.trace.budget)

    def evaluate(self, node: Node) -> Value:
        parts = node.parts
        match node.kind:
            case "list":
                return self.statements(parts)
            case "line":
                self.line_start = self.line_start if self.depth else len(self.history)
                self.depth += 1
                output = self.statements(parts)
                self.depth -= 1
                return output
            case "label":
                self.settle(0, True)
                return []
            case "chain":
                return self.chain(parts)
            case "pipeline":
                stdin, output = self.stdin, []
                for stage in parts:
                    output = self._stage(stage)
                    self.stdin = printed(output)
                self.stdin = stdin
                return output
            case "if":
                for word in [word for part in parts[0].parts for word in self._expanded(part.text)]:
                    if parts[0].text == "exist":
                        self.start(["cmd-builtin", "dir", word.replace('"', "")])
                return in_turn([self.branch(part) for part in parts[1:]])
            case "for":
                return self._for(parts)
        return self._redirected(node)

    def _stage(self, node: Node) -> Value:
        """Each runs in a cmd of its own, which parses it again, now without its carets."""
        mark = len(self.history)
        output = self.evaluate(node)
        if "^" in node.text:
            self.note(Kind.OPAQUE, "an escaped character in a pipeline, which cmd reads twice")
        self.settle(mark, True)
        return output

    def _redirected(self, node: Node) -> Value:
        body, *redirections = node.parts
        self.source, stdin = node.text, self.stdin
        targets = [(r.text, path.replace('"', "")) for r in redirections for path in self._expanded(r.parts[0].text)]
        for operator, path in targets:
            if operator[-1] == "<" and path.lower() != "nul":
                self.stdin = gap_from(Origin.INPUT, self.place(path, self.folders[0]))
        if body.kind == "text":
            output = merged([self._command(line) for line in self._expanded(body.text)])
        else:
            output = self.evaluate(body)
        self.source, self.stdin = node.text, stdin
        if targets and body.text.lstrip()[:5].lower() == "echo ":
            self.keep_from_log(body.text.strip(), f"echo {LEFT_OUT}")
        for operator, path in targets:
            if operator[-1] == ">":
                self.save(path, printed(output) if operator[0] in ">1" else UNKNOWN, ">>" in operator)
        return [] if any(operator[0] in ">1" for operator, _ in targets) else output

    def _expanded(self, line: str) -> list[str]:
        choices: list[Sequence[str]] = []
        at = start = 0
        while at < len(line):
            found = self._reference(line, at) if line[at] in "%!" else None
            if found is None:
                at += 1
                continue
            # A variable's text is parsed along with the line.
            for value in found[0]:
                if FETCHED in value or value.count('"') % 2 or any(sign in value for sign in "&|<>^"):
                    self.note_code(value, "a variable that holds an operator, which cmd would act on")
                elif UNKNOWN in value.replace(NUMBER, ""):
                    self.note(Kind.UNKNOWN, "a line with a variable that cannot be worked out")
            choices += [[line[start:at]], found[0]]
            at = start = found[1]
        expanded = ["".join(pieces) for pieces in combinations([*choices, [line[start:]]])]
        self.trace.budget.spend(len(choices) + sum(map(len, expanded)) // 32)
        return list(dict.fromkeys(expanded))

    def _reference(self, line: str, at: int) -> tuple[list[str], int] | None:
        """What the `%` or `!` here stands for, and where that ends."""
        sign, is_doubled = line[at], bool(self.arguments) and line.startswith("%%", at)
        end = start = at + 1 + is_doubled
        if sign == "%":
            if line[start : start + 1] == "~":
                modifiers = line[start + 1 : start + 12]
                end += 1 + len(modifiers) - len(modifiers.lstrip("fdpnxsatz"))
                while (
                    end > start + 1
                    and f"%{line[end : end + 1]}" not in self.variables
                    and not line[end : end + 1].isdigit()
                ):
                    end -= 1
            letter, how = line[end : end + 1], line[start:end]
            if f"%{letter}" in self.variables and is_doubled == bool(self.arguments):
                return self._modified(texts(self.get(f"%{letter}")), how, self.folders), end + 1
            if is_doubled:
                return ["%"], start
            if self.arguments and letter and letter in "*0123456789":
                given = self.arguments[1:] if letter == "*" else self.arguments[int(letter) :][:1]
                given = [UNKNOWN] if self.jumps and letter != "0" else given
                folders = [self.command.cwd] if letter == "0" else self.folders
                return self._modified([" ".join(map(_quoted, given))], how, folders), end + 1
        end = line.find(sign, start, start + 256)
        name, _, edit = line[start:end].partition(":")
        if end <= start or (sign == "!" and not name.replace("_", "").isalnum()):
            return None
        key = f"env:{name.upper()}"
        is_set = key in self.variables  # which hides one that cmd computes
        key = FOLDER if key == "env:CD" and not is_set else key
        self.trace.budget.spend((len(self.history) - self.line_start) // 8)
        earlier = [value for changed, value in self.history[self.line_start :] if changed == key]
        is_number = key in ("env:ERRORLEVEL", "env:RANDOM") and not is_set
        value: Value = [NUMBER] if is_number else merged([*earlier, self.get(key)])
        # `!name!` is only expanded where that was switched on.
        return [*texts(gap(value) if edit else value), *[line[at : end + 1]] * (sign == "!")], end + 1

    def _modified(self, values: list[str], how: str, folders: Sequence[str]) -> list[str]:
        """What `%~dp1` and its kin make of the values, in each of the folders."""
        paths = [value.replace('"', "") for value in values]
        if how not in ("~f", "~dp"):
            return {"": values, "~": paths}.get(how, [gap_of(*values)])
        paths = [path and self.place(path, cwd) for path in paths for cwd in folders]
        return paths if how == "~f" else [dirname(path) + "/" for path in paths]

    def _for(self, parts: Sequence[Node]) -> Value:
        listed, body, *head, variable = parts
        switches = [part.text.lower() for part in head]
        items: Value = []
        for line in self._expanded(listed.text):
            words = [word.replace('"', "") for word in words_of(line, BLANKS)]
            if "/f" in switches and line[:1] in ("'", "`"):
                with self.trace.budget:
                    items += gap(self.maybe(lambda: self.follow(line[1:-1])))  # noqa: B023
            elif "/f" in switches:
                is_text = line[:1] == '"' and "usebackq" not in "".join(switches)
                items += gap([line if is_text else self.start(["cmd-builtin", "type", *words])])
            elif "/l" in switches:
                items.append(NUMBER)
            else:
                roots = [root for part in head if part.text[:1] != "/" for root in self._expanded(part.text)] or ["."]
                for cwd in self.folders:
                    for word in words:
                        if "/r" in switches:
                            items += [f"{root.strip(chr(34))}/{BELOW}{'*' if word == '.' else word}" for root in roots]
                        elif "*" in word or "?" in word:
                            found = matches(located(word, cwd, self.trace.world), cwd, self.trace)
                            items += map(_quoted, found)
                        else:
                            items.append(_quoted(word))
        # `/f` deals the further words of a line to the letters that follow.
        count = _most_tokens(" ".join(switches)) if "/f" in switches else 1
        names = [f"%{chr(ord(variable.text[-1]) + at)}" for at in range(count)]
        outer = {name: self.variables[name] for name in names if name in self.variables}
        self.variables |= {name: gap(items, outer.get(name, [])) for name in names[1:]}
        output = self.for_each(names[0], Some(items), lambda: self.evaluate(body))
        for name in names:
            self.variables.pop(name, None)
        self.variables |= outer
        return output

    def _command(self, line: str) -> Value:
        line = line.lstrip(BLANKS + "@")
        lower = line[:12].lower()
        name = next((own for own in _OWN if lower.startswith(own) and lower[len(own) :][:1] in BLANKS + "/\\.(:"), "")
        if name in ("", "echo", "cd") or lower[len(name) :][:1] not in (".", "\\"):
            return self._named(name, line[len(name) :])
        # `rd\a` and `copy.bat` name a file if there is one, and else start with cmd's own command.
        path = words_of(line)[0]
        is_file = path.lower().endswith(_PROGRAMS) and (name in _ALSO_PROGRAMS or self._found(path))
        return merged([self._named("", line), *([] if is_file else [self._named(name, line[len(name) :])])])

    def _named(self, name: str, rest: str) -> Value:
        """One of cmd's own commands, or with no name a program."""
        typed = words_of(rest, BLANKS if name in _ON_FILES else " \t")
        typed = [piece for word in typed for piece in _switches_apart(word)] if name in _DELETING else typed
        words = [_argument(word) for word in typed]
        match name:
            case "" if words:
                return self._program(words)
            case "echo":
                return [rest[1:]] if rest.strip().lower() not in ("on", "off") else []
            case "set":
                return self._set(rest.strip())
            case "cd" | "chdir" | "pushd":
                path = " ".join([word for word in words if word.lower() != "/d"])
                self.enter([path or "."], name == "pushd")
                return self.get(FOLDER) if not path else []
            case "popd":
                self.leave()
            case "call" if rest.lstrip()[:1] != ":":
                with self.trace.budget:
                    return merged([self._command(again) for again in self._expanded(rest)])
            case "start":
                self.note(Kind.CHANGE, "start a program in another window")
                words = words[rest.lstrip()[:1] == '"' :]
                while words and words[0][:1] == "/" and "/" not in words[0][1:]:
                    switch = words.pop(0)
                    if switch[:2].lower() == "/d":  # only the program goes there, so both folders count
                        self.enter([switch[2:] or (words.pop(0) if words else "."), "."])
                with self.trace.budget:
                    return self._command(" ".join(map(_quoted, words)))
            case "call" | "shift":
                self.jumps += 1
            case "endlocal":
                self.settle(0, True)
            case "del" | "erase":
                switches = [word for word in words if word[:1] == "/" and len(word.split("/")[1].partition(":")[0]) < 2]
                is_deep = "/s" in "".join(switches).lower()
                paths = [path for word in words if word not in switches for path in self._deleted(word, is_deep)]
                self.start(["cmd-builtin", name, *switches, *paths])
            case _ if name in _DESCRIBED:
                return lines(self.start(["cmd-builtin", name, *words], self.stdin))
        return []

    def _deleted(self, word: str, is_deep: bool) -> list[str]:
        """`del folder` deletes the files in it, and `del /s name` each file of that name in the folders below."""
        path = located(word, self.folders[0], self.trace.world)
        if any(self.trace.world.is_folder(absolute(path, cwd)) for cwd in self.folders):
            path += "/*"
        folder, slash, name = path.rpartition("/")
        if not is_deep or BELOW in path:
            return [path]
        return [f"{folder}{slash}{BELOW}{pattern}" for pattern in dos_patterns(name)]

    def _program(self, words: list[str]) -> Value:
        if len(words[0]) == 2 and words[0][1] == ":":
            self.enter([words[0], UNKNOWN])
            return []
        return lines(self.start([self._found(words[0]) or words[0], *words[1:]], self.stdin))

    def _found(self, program: str) -> str:
        """cmd looks in the working folder first."""
        for cwd in self.folders:
            path = self.place(program, cwd)
            for ending in ("",) if path.lower().endswith(_PROGRAMS) else _PROGRAMS:
                if self.trace.world.exists(path + ending):
                    return path + ending
        return ""

    def _set(self, rest: str) -> Value:
        switch, rest = (rest[:2].lower(), rest[2:].strip()) if rest[:1] == "/" else ("", rest)
        name, equals, value = (rest[1:].rpartition('"')[0] if rest[:1] == '"' else rest).partition("=")
        if not equals:
            return [self.listing([f"{name}*" if is_known(name) else "*"])]
        if switch == "/a":  # which may assign to several
            for piece in rest.split("=")[:-1]:
                for word in piece.translate(_ARITHMETIC).split()[-1:]:
                    self.export(word, [NUMBER])
        else:
            self.export(name, [gap_of(self.stdin or "") if switch else value])
        return [value] if switch == "/p" else []


def _most_tokens(options: str) -> int:
    """`tokens=1-3*` sets four variables."""
    numbers = "".join([sign if sign.isdecimal() else " " for sign in options]).split()
    return 32 if "%" in options or "!" in options else 1 + max([min(int(each[:3]), 31) for each in numbers], default=0)


def _switches_apart(word: str) -> list[str]:
    """A switch needs no blank before it, as in `rd a/s/q`."""
    end = len(word)
    while end > 2 and word[end - 2 : end].lower() in ("/s", "/q", "/f"):
        end -= 2
    return [word[:end], word[end:]] if end < len(word) and word[0] != "/" else [word]


def _quoted(word: str) -> str:
    return f'"{word}"' if " " in word else word


def _argument(word: str) -> str:
    plain = word.replace('"', "")
    return plain if is_known(plain.replace(BELOW, "")) or word[0] == '"' else Split(plain)
