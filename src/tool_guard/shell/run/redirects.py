"""Redirections: the files that they touch, and where a command's input comes from and its output goes."""

from __future__ import annotations

from tool_guard.core.disk import absolute
from tool_guard.core.effects import LEFT_OUT, Content, Kind, Mark, Part
from tool_guard.core.limits import MAX_SCRIPT
from tool_guard.core.text import FETCHED, NUMBER, UNKNOWN, Origin, file_behind, gap_from, gap_of, is_known
from tool_guard.core.trace import STREAMS
from tool_guard.shell.state import changed, is_digits, union

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from tool_guard.shell.process import Shell
    from tool_guard.shell.state import Outcome, State
    from tool_guard.shell.syntax.tree import Redirect

_STANDARD = {"/dev/stdin": 0, "/dev/stdout": 1, "/dev/stderr": 2}
_DESCRIPTOR_FOLDERS = ("/dev/fd/", "/proc/self/fd/")
_SOCKETS = ("/dev/tcp/", "/dev/udp/")
_FIRST_NAMED = 10  # the lowest descriptor that `{name}>` is given


class Sink:
    """A file or a `>(...)` that is open for writing. `kept` is the text that an append leaves in place."""

    __slots__ = ("changes", "cwd", "kept", "path")

    def __init__(self, path: str, cwd: str = "", kept: str = "", changes: int = 0) -> None:
        self.path = path
        self.cwd = cwd
        self.kept = kept
        self.changes = changes


_OUTPUT = Sink("the output of the enclosing command")
_NOWHERE = Sink("/dev/null")


class Descriptors:
    """What one command's redirections have opened. A sink of None is not known, and may be the terminal."""

    def __init__(self, shell: Shell, shows_input: bool) -> None:
        self.shell = shell
        self.shows_input = shows_input
        self.inputs: dict[int, str | None] = {}
        self.sinks: dict[int, Sink | None] = {1: _OUTPUT}
        self.may_fail = self.feeds_pipe = False

    def open(self, redirect: Redirect) -> None:
        shell, operator, target = self.shell, redirect.operator, redirect.target
        shell.budget.spend(3 + len(shell.state.inputs))
        descriptor = redirect.descriptor
        number = int(descriptor) if descriptor.isdigit() else _FIRST_NAMED if descriptor else int(operator[0] != "<")
        targets = [target] if isinstance(target, str) else self._expand(redirect)
        if descriptor[:1] == "{" and targets != ["-"]:
            from tool_guard.shell.expand.variables import assign

            assign(shell, descriptor[1:-1], NUMBER)
        shell.part = Part(redirect.source, (), shell.trace.part)
        if redirect.after_pipe and number == 0:
            self.inputs.setdefault(0, shell.input())
        self.feeds_pipe = redirect.before_pipe
        for path in targets:
            if operator[:2] == "<<":
                self._note_content(redirect)
                self._set_input(number, path + "\n" if operator == "<<<" else path)
            elif operator[-1] == "&":
                self._duplicate(number, path, operator)
            else:
                self._open_path(number, path, operator)

    def _note_content(self, redirect: Redirect) -> None:
        trace = self.shell.trace
        if redirect.body and not trace.excused:
            trace.contents.append(Content(f"\n{redirect.body}", f"\n{LEFT_OUT}\n{redirect.delimiter}\n", trace.part))
        elif redirect.operator == "<<<" and not trace.excused:
            self.shell.printers.append(Content(redirect.source, f"<<< {LEFT_OUT}", trace.part))

    def _expand(self, redirect: Redirect) -> list[str]:
        from tool_guard.shell.expand.words import expand_value, expand_word

        if redirect.operator[:2] == "<<":
            return [expand_value(self.shell, redirect.target)]
        self.may_fail = True
        # Bash refuses several words here, but zsh opens them all, and `sh` takes the word as it stands.
        listings = len(self.shell.world.listings)
        paths = expand_word(self.shell, redirect.target)
        is_glob = len(self.shell.world.listings) > listings
        return [*paths, " ".join(paths)] if 1 < len(paths) < 8 and not is_glob else paths

    def _duplicate(self, number: int, target: str, operator: str) -> None:
        source = target.removesuffix("-")
        if target == "-":
            self.inputs[number] = self.sinks[number] = None
        elif is_digits(source):
            self._copy(number, int(source[:9]), operator)
        elif target == NUMBER:
            self._copy(number, _FIRST_NAMED, operator)
            self.shell.output.append(UNKNOWN)
        elif operator == ">&":
            if any(letter in target for letter in "$`<>\\'\"~*?[{") or not is_known(target):
                self._open_expanded_twice(target)
            self._open_path(number, target, "&>")
        else:
            self.shell.expose(target, Kind.READ)  # in the error message
            self.inputs[number] = gap_of(target, *self.shell.state.inputs.values())
            self.may_fail = True

    def _open_expanded_twice(self, target: str) -> None:
        from tool_guard.shell.expand.words import expand_as_words

        part = self.shell.part
        for path in expand_as_words(self.shell, target):
            self.shell.part = part
            self._open_path(1, path, "&>")

    def _copy(self, number: int, source: int, operator: str) -> None:
        self.sinks[number] = self.sinks.get(source)
        text = self.inputs[source] if source in self.inputs else self.shell.input(source)
        if text and is_known(text) and source != number:  # the two share a place in the text, which is not followed
            if source in self.inputs:
                self.inputs[source] = UNKNOWN
            else:
                self.shell.state = _with_inputs(self.shell.state, {source: UNKNOWN})
        if text is not None or operator[0] == "<" or number == 0:
            self.inputs[number] = UNKNOWN if text is None else text
        self.may_fail = self.may_fail or source > 2

    def _set_input(self, number: int, text: str) -> None:
        displaced = self.inputs.get(number)
        if displaced and number == 0:  # zsh gives the command both
            self.shell.expose(displaced, Kind.READ)
            self.shell.note_code(displaced, Kind.UNKNOWN, "two inputs, which zsh joins")
        self.shell.begun.discard(text)
        self.inputs[number] = text

    def _open_path(self, number: int, path: str, operator: str) -> None:
        shell = self.shell
        reads, writes = operator[0] == "<", operator != "<"
        sink = None
        if (piped := shell.world.piped(path)) is not None:
            sink = Sink(path)
            if reads:
                self._set_input(number, piped)
        elif path in _STANDARD or (path.startswith(_DESCRIPTOR_FOLDERS) and path.rpartition("/")[2].isdecimal()):
            source = _STANDARD[path] if path in _STANDARD else int(path.rpartition("/")[2][:9])
            reopened = self.inputs.get(source) or shell.state.inputs.get(source)
            if writes and (file := file_behind(reopened or "")):  # on Linux this opens the file afresh
                shell.touch(Kind.WRITE, file)
            self._copy(number, source, operator)
            sink = self.sinks[number]
        elif path.startswith(_SOCKETS):
            self._connect(number, path.split("/")[3], reads, writes)
        elif path in STREAMS:
            sink = _NOWHERE if path == "/dev/null" else None
            if reads:
                self._set_input(number, "" if path == "/dev/null" else UNKNOWN)
        else:
            self.may_fail = True
            if reads:
                # Another descriptor can be read by name, as /dev/fd/3, where no `read` would be seen.
                shown = self.shows_input or number != 0
                shell.touch(Kind.READ if shown else Kind.USE, path)
                gap = gap_of(shell.world.written(path, shell.state.cwd) or "")
                self._set_input(
                    number, gap_from(Origin.CONTENT if shown else Origin.INPUT, absolute(path, shell.state.cwd), gap[0])
                )
            if writes:
                sink = self._open_file(path, operator)
        self.sinks[number] = sink
        if operator[0] == "&":
            self.sinks[2] = sink

    def _connect(self, number: int, host: str, reads: bool, writes: bool) -> None:
        with self.shell.trace.setting(part=self.shell.part):
            # A socket works both ways, so one that is kept open can be written to later.
            self.shell.trace.add(Kind.SEND if writes or number != 0 else Kind.FETCH, host)
        self.inputs[number] = FETCHED if reads or number != 1 else None
        self.may_fail = True

    def _open_file(self, path: str, operator: str) -> Sink:
        shell = self.shell
        trace, cwd = shell.trace, shell.state.cwd
        kept = ""
        if operator[-2:] == ">>" or shell.conditional:
            old = trace.world.text_of(path, cwd)
            trace.budget.spend(len(old or "") // 1024)
            if operator[-2:] == ">>":
                missing = is_known(path) and not trace.remote and not trace.world.disk.exists(absolute(path, cwd))
                kept = old if old is not None else "" if missing else UNKNOWN
            elif old and is_known(path):
                shell.overwritten.append((absolute(path, cwd), old))
        shell.touch(Kind.WRITE, path, (Mark.APPEND,) if operator[-2:] == ">>" else ())
        return Sink(path, cwd, UNKNOWN if operator == "<>" else kept, shell.world.changes)


def run_redirected(
    shell: Shell, redirects: list[Redirect], run: Callable[[], Outcome], argv: list[str] | None = None
) -> Outcome:
    """Run a command, which is a simple one if it has `argv`, with its redirections."""
    before, source, readers = shell.state, shell.source, len(shell.readers)
    opened = Descriptors(shell, shows_input=argv == [])  # `$(< file)`, and to zsh `< file` alone
    for redirect in redirects:
        opened.open(redirect)
    shell.source = source
    if opened.inputs:
        shell.state = _with_inputs(shell.state, opened.inputs)
    outer, shell.output = shell.output, []
    if argv == [] and (shown := opened.inputs.get(0)):
        shell.output.append(shown if file_behind(shown) else gap_of(shown))
    jumps = len(shell.jumps)
    good, bad = run()
    text, shell.output = "".join(shell.output), outer
    lasting = argv is not None and argv[-1:] == ["exec"] and set(argv) <= {"exec", "command"}
    _deliver(shell, opened, UNKNOWN if lasting else text, readers)
    if lasting and opened.sinks[1] is not _OUTPUT:
        outer.append(UNKNOWN)  # what follows is printed somewhere else
    if opened.inputs and not lasting:
        old = {number: before.inputs.get(number) for number in opened.inputs if number != _FIRST_NAMED}
        good, bad = changed((good, bad), lambda state: _with_inputs(state, old))
        shell.jumps[jumps:] = [(kind, count, _with_inputs(state, old)) for kind, count, state in shell.jumps[jumps:]]
    return good, union(bad, [before]) if opened.may_fail else bad


def _with_inputs(state: State, changes: dict[int, str | None]) -> State:
    inputs = {**state.inputs, **changes}
    return state.but(inputs={number: text for number, text in inputs.items() if text is not None})


def _deliver(shell: Shell, opened: Descriptors, text: str, readers: int) -> None:
    """Hand what was printed to where descriptor 1 leads. What goes out through the others is not known."""
    sink = opened.sinks.pop(1)
    others = opened.sinks.values()
    if sink in others and is_known(text):
        text += UNKNOWN
    if sink is _OUTPUT:
        shell.output.append(text)
    elif _OUTPUT in others or opened.feeds_pipe:  # zsh writes to the pipe as well
        shell.output.append(gap_of(text))
    if sink is None:
        shell.expose(text, Kind.READ)
    elif sink.cwd:
        shell.expose(text, Kind.COPY)
        _note_file(shell, sink, text)
    opened.sinks[1] = sink
    if len(shell.readers) > readers:
        feed_readers(shell, readers, gap_of(text), sink.path if sink else "", text)


def _note_file(shell: Shell, sink: Sink, text: str) -> None:
    world = shell.world
    if sink.kept:
        text = sink.kept + world.text(text) if len(sink.kept) < MAX_SCRIPT else gap_of(sink.kept, text)
    if world.has_changed(absolute(sink.path, sink.cwd), sink.changes):  # the command wrote to it by name too
        text = gap_of(text, world.written(sink.path, sink.cwd) or "")
    world.note_text(sink.path, sink.cwd, text)


def feed_readers(shell: Shell, start: int, text: str, piped: str = "", piped_text: str = "") -> None:
    """Run each waiting `>(...)` on the text, or on `piped_text` if it is the `piped` one."""
    waiting = shell.readers[start:]
    del shell.readers[start:]
    for body, state, pipe in waiting:
        shell.begun -= {text, piped_text}
        shell.subshell(body, [_with_inputs(state, {0: piped_text if pipe == piped else text})])
