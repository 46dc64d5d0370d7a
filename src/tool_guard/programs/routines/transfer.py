"""Copying, moving and linking, as cp, mv, ln, rsync, scp and the bucket tools all do it."""

from __future__ import annotations

from tool_guard.model import BELOW, FETCHED, UNKNOWN, is_known
from tool_guard.programs.routines.network import host_of
from tool_guard.trace import STREAMS, Pipe, content_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

    from tool_guard.programs.description import Rule
    from tool_guard.programs.effects import Run

_SHOWN = ("/dev/stdout", "/dev/stderr", "/dev/tty", "/dev/fd/", "/proc/self/fd/")


def transfer_(run: Run, rule: Rule) -> None:
    """`transfer:marks sources destination`. docs/programs.md lists the marks."""
    marks = run.marks(rule)
    sources = run.terms(rule, 0, 1)
    for destination in run.terms(rule, 1)[-1:]:
        if _is_remote(destination, marks):
            _upload(run, sources, destination, marks, rule.safer)
            continue
        into = "onto" not in marks and (
            "into" in marks or len(sources) > 1 or destination[-1:] == "/" or _is_folder(run, destination)
        )
        for source in sources:
            name = _name(source, marks)
            _arrive(run, source, f"{destination}/{name}" if into and name else destination, marks)
            if "mirror" in marks:
                place = f"{destination}/{name}" if name else destination
                run.trace.touch("delete", place, run.cwd, ("recursive",), None, rule.safer)


def _is_remote(place: str, marks: Collection[str]) -> bool:
    if "hosts" in marks:
        return ":" in place.partition("/")[0] or not is_known(place[:1].replace(BELOW, ""))
    return "urls" in marks and "://" in place


def _is_folder(run: Run, path: str) -> bool:
    trace = run.trace
    place = trace.absolute(path, run.cwd)
    if trace.remote or place[0] != "/":
        return path in (".", "..")
    real = trace.resolve(place)
    return trace.files.is_folder(real) or any(
        effect.real == real and "folder" in effect.marks for effect in trace.effects[-200:]
    )


def _name(source: str, marks: Collection[str]) -> str:
    """What the source is called on arrival. It is "" when just the folder's content is copied."""
    if source[-1:] == "/" and "slash" in marks:
        return ""
    name = source.rstrip("/").rpartition("/")[2]
    name = name.rpartition(":")[2] if _is_remote(name, marks) else name
    return "" if name in (".", "..") else name


def _upload(run: Run, sources: list[str], destination: str, marks: Collection[str], safer: str) -> None:
    host = host_of(destination)
    for source in sources:
        if not _is_remote(source, marks) and source != "-":
            _depart(run, source, "copy", marks)
    run.trace.add("change" if "container" in marks else "send", host)
    if "mirror" in marks:
        run.trace.add("destroy", f"delete the files at {destination} that the source lacks", (), safer)


def _depart(run: Run, source: str, kind: str, marks: Collection[str]) -> None:
    whole = ("recursive",) if "recursive" in marks or "move" in marks else ()
    if whole and not (run.trace.remote or _is_folder(run, source)) and is_known(source):
        whole = ()
    run.trace.touch(kind, source, run.cwd, whole)
    if "move" in marks:
        run.trace.touch("delete", source, run.cwd, ("move",))


def _arrive(run: Run, source: str, place: str, marks: Collection[str]) -> None:
    trace, cwd = run.trace, run.cwd
    shown = place.startswith(_SHOWN) or (place == "-" and ("urls" in marks or "hosts" in marks))
    if "symbolic" in marks:
        trace.touch("write", place, cwd, ("link",))
        link = trace.absolute(place, cwd)
        trace.note_link(link, trace.absolute(source, cwd if "relative" in marks else link.rpartition("/")[0]))
        return
    if _is_remote(source, marks):
        trace.add("fetch", host_of(source))
        run.fetched = True
        text, whole = FETCHED, "recursive" in marks
    elif place in STREAMS and "move" in marks:
        trace.touch("delete", source, cwd, ("recursive",) if _is_folder(run, source) else ())
        return
    else:
        whole = ("recursive" in marks or "move" in marks) and _is_folder(run, source)
        text = _text(run, source)
        _depart(run, source, "read" if shown else "copy", marks)
    if shown:
        return
    trace.touch("write", place, cwd, [*(["recursive"] if whole else []), *(["link"] if "move" in marks else [])])
    trace.note_text(place, cwd, text)
    if "hard" in marks:
        # Both names now share one content, so that writing the new one changes the old.
        trace.note_link(trace.absolute(place, cwd), trace.absolute(source, cwd))
        trace.touch("write", source, cwd, ("edit", "mode"))


def _text(run: Run, source: str) -> str:
    if isinstance(source, Pipe):
        return source.text
    if source in ("-", "/dev/stdin"):
        return run.command.stdin or UNKNOWN
    written = run.trace.written(source, run.cwd)
    return content_of(run.trace.absolute(source, run.cwd)) if written is None else written
