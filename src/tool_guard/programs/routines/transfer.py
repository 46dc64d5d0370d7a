"""Copying, moving and linking, as cp, mv, ln, rsync, scp and the bucket tools all do it."""

from __future__ import annotations

import sys

from tool_guard.core.disk import absolute
from tool_guard.core.effects import Kind, Mark
from tool_guard.core.text import BELOW, FETCHED, UNKNOWN, file_behind, is_known
from tool_guard.core.trace import STANDARD_INPUT, STREAMS
from tool_guard.programs.routines.network import host_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Mapping

    from tool_guard.programs.description import Rule
    from tool_guard.programs.run import Action, Run

_URLS = ("scp://", "sftp://", "rsync://")
_SHOWN = ("/dev/stdout", "/dev/stderr", "/dev/tty", "/dev/fd/", "/proc/self/fd/")


def _transfer(run: Run, rule: Rule) -> None:
    """`transfer:marks sources destination`. docs/programs.md lists the marks."""
    marks = run.marks(rule)
    sources = run.terms(rule, 0, 1)
    for source in sources if "move" in marks else ():
        if _is_remote(source, marks):
            run.trace.add(Kind.CHANGE, f"remove {source} after copying it")
    for destination in run.terms(rule, 1)[-1:]:
        if _is_remote(destination, marks):
            _upload(run, sources, destination, marks, rule.safer)
            continue
        into = "onto" not in marks and (
            "into" in marks or len(sources) > 1 or destination[-1:] == "/" or _is_folder(run, destination)
        )
        for source in sources:
            name = _name(source, marks)
            place = f"{destination}/{name}" if into and name else destination
            if "backup" in marks:
                _back_up(run, place)
            _arrive(run, source, place, marks)
            if into and name and source[-1:] == "/" and "bsd" in marks and sys.platform == "darwin":
                _arrive(run, source, destination, marks)  # either cp may be first on the PATH
            if "mirror" in marks:
                run.trace.touch(Kind.DELETE, place, run.cwd, (Mark.RECURSIVE,), None, rule.safer)


def _is_remote(place: str, marks: Collection[str]) -> bool:
    if "hosts" in marks:
        return ":" in place.partition("/")[0] or not is_known(place[:1].replace(BELOW, ""))
    return "urls" in marks and "://" in place


def _host(place: str, marks: Collection[str]) -> str:
    """In `host:path` the first colon ends the host, whatever the path holds."""
    is_whole = "hosts" not in marks or place.startswith(_URLS) or "[" in place.partition(":")[0]
    return host_of(place if is_whole else place.partition(":")[0])


def _is_folder(run: Run, path: str) -> bool:
    place = absolute(path, run.cwd)
    return path in (".", "..") or (place[0] == "/" and run.trace.world.is_folder(place))


def _name(source: str, marks: Collection[str]) -> str:
    """What the source is called on arrival. It is "" when just the folder's content is copied."""
    if source[-1:] == "/" and "slash" in marks:
        return ""
    name = source.rstrip("/").rpartition("/")[2]
    name = name.rpartition(":")[2] if _is_remote(name, marks) else name
    return "" if name in (".", "..") else name


def _upload(run: Run, sources: list[str], destination: str, marks: Collection[str], safer: str) -> None:
    for source in sources:
        if not _is_remote(source, marks) and source != "-":
            _depart(run, source, Kind.COPY, marks)
    run.trace.add(Kind.CHANGE if "container" in marks else Kind.SEND, _host(destination, marks))
    if "mirror" in marks:
        run.trace.add(Kind.DESTROY, f"delete the files at {destination} that the source lacks", (), safer)


def _depart(run: Run, source: str, kind: Kind, marks: Collection[str]) -> None:
    takes_folders = "recursive" in marks or "move" in marks
    is_tree = takes_folders and (run.trace.remote or not is_known(source) or _is_folder(run, source))
    run.trace.touch(kind, source, run.cwd, (Mark.RECURSIVE,) if is_tree else ())
    if "move" in marks:
        run.trace.touch(Kind.DELETE, source, run.cwd, (Mark.MOVE,))


def _back_up(run: Run, place: str) -> None:
    """The file that is replaced takes the place of its earlier backup."""
    if run.trace.world.exists(absolute(place, run.cwd)) and not _is_folder(run, place):
        _arrive(run, place, f"{place}~", ())


def _arrive(run: Run, source: str, place: str, marks: Collection[str]) -> None:
    trace, cwd = run.trace, run.cwd
    shown = place.startswith(_SHOWN) or (place == "-" and ("urls" in marks or "hosts" in marks))
    if "symbolic" in marks:
        trace.touch(Kind.WRITE, place, cwd, (Mark.LINK,))
        link = absolute(place, cwd)
        trace.world.note_link(link, absolute(source, cwd if "relative" in marks else link.rpartition("/")[0]))
        return
    if _is_remote(source, marks):
        trace.add(Kind.FETCH, _host(source, marks))
        run.fetched = True
        text, whole = FETCHED, "recursive" in marks
    elif place in STREAMS and "move" in marks:
        trace.touch(Kind.DELETE, source, cwd, (Mark.RECURSIVE,) if _is_folder(run, source) else ())
        return
    else:
        whole = ("recursive" in marks or "move" in marks) and _is_folder(run, source)
        text = (run.command.stdin or UNKNOWN) if source in STANDARD_INPUT else run.content(source)
        _depart(run, source, Kind.READ if shown else Kind.COPY, marks)
    if shown:
        trace.printed.append(text)
        return
    if not file_behind(text):
        trace.expose(text, Kind.COPY)
    how = {Mark.RECURSIVE: whole, Mark.LINK: "move" in marks, Mark.CREATE: "keeps" in marks}
    trace.touch(Kind.WRITE, place, cwd, [mark for mark, applies in how.items() if applies])
    trace.world.note_text(place, cwd, text)
    if "hard" in marks:
        # Both names now share one content, so that writing the new one changes the old.
        trace.world.note_link(absolute(place, cwd), absolute(source, cwd))
        trace.touch(Kind.WRITE, source, cwd, (Mark.EDIT, Mark.MODE))


ACTIONS: Mapping[str, Action] = {"transfer": _transfer}
