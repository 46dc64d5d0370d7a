"""Imports this package's modules for the hook, from one file that holds the bytecode of all that hooks have needed.

A hook call loads about eighty small modules. Python's search, locking and reading for each cost more than running it.
A module that the bundle lacks, or whose source has changed, is left to the ordinary import, and `refresh` then puts it
in. The bundle holds the place of its index, chunks of modules, the index and a checksum. `bundling` writes it.
"""

import builtins
import marshal
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from io import FileIO
    from types import CodeType, ModuleType
    from typing import Any

    Record = tuple[str, int, int, CodeType]  # the source from the library's folder, its size and time, and its code

_LIBRARY = __file__.replace(os.sep, "/").removesuffix("tool_guard/loader.py")
_BUNDLE = f"{_LIBRARY}tool_guard/__pycache__/bundle.{sys.platform}.{sys.hexversion:x}"
_chunks: dict[str, tuple[int, int]] = {}  # module -> the start and the length of its chunk
_records: "dict[str, Record]" = {}
_bundle: "FileIO | None" = None
bundled: "dict[str, ModuleType]" = {}


def _read_index() -> bool:
    global _bundle
    try:
        _bundle = open(_BUNDLE, "rb", 0)  # noqa: SIM115
        _bundle.seek(int.from_bytes(_bundle.read(8)))
        _chunks.update(marshal.loads(_bundle.read()))
    except (OSError, EOFError, ValueError, TypeError, OverflowError):  # the index follows the chunks, so it shows a cut
        return False
    return True


def install() -> None:
    if not _read_index():
        return
    ordinary, modules = builtins.__import__, sys.modules
    plain: dict[str, ModuleType] = {}  # modules that hold no others

    def quick(name: str, globals: "Any" = None, locals: "Any" = None, fromlist: "Any" = (), level: int = 0) -> "Any":
        if fromlist and not level:
            if name in plain:
                return plain[name]
            module = modules.get(name) or _load(name)
            if module is not None and name.startswith("tool_guard"):
                if "__path__" not in module.__dict__:
                    plain[name] = module
                    return module
                if all(member in module.__dict__ or _load(f"{name}.{member}") for member in fromlist):
                    return module
        elif name not in modules:
            _load(name)
        return ordinary(name, globals, locals, fromlist, level)

    builtins.__import__ = quick


def _load(name: str) -> "ModuleType | None":
    if name not in _chunks:
        return None
    parent, _, last = name.rpartition(".")
    if parent not in sys.modules and not _load(parent):
        __import__(parent)
    if name in sys.modules:
        return sys.modules[name]
    record = _current(name)
    if record is None:
        return None
    module = sys.modules[name] = type(sys)(name)
    module.__file__ = source = _LIBRARY + record[0]
    if source.endswith("/__init__.py"):
        module.__path__ = [source.rpartition("/")[0]]
    try:
        exec(record[3], module.__dict__)
    except BaseException:
        del sys.modules[name]
        raise
    setattr(sys.modules[parent], last, module)
    bundled[name] = module
    return module


def _current(name: str) -> "Record | None":
    """Unless its source has changed since."""
    try:
        if name not in _records:
            assert _bundle is not None
            start, length = _chunks[name]
            _bundle.seek(start)
            _records.update(marshal.loads(_bundle.read(length)))
        path, size, modified, _ = record = _records[name]
        found = os.stat(_LIBRARY + path)
    except (OSError, EOFError, ValueError, TypeError, KeyError):
        return None
    return record if found.st_size == size and found.st_mtime_ns == modified else None


def refresh(paths: list[str]) -> None:
    """Add these source files to the bundle, where it can be written. Call it only for modules known to be whole."""
    sources = [path.replace(os.sep, "/").removeprefix(_LIBRARY) for path in paths]
    names = {path: path.removesuffix(".py").removesuffix("/__init__").replace("/", ".") for path in sources}
    new = {name: path for path, name in names.items() if name not in _chunks or not _current(name)}
    if not new or not os.access(os.path.dirname(_BUNDLE), os.W_OK):
        return
    from tool_guard.bundling import write_bundle

    kept = {name: record for name in _chunks if (record := _current(name))}
    if _bundle is not None:
        _bundle.close()  # Windows does not replace an open file
    write_bundle(_BUNDLE, _LIBRARY, kept, new)


def repair(paths: list[str]) -> None:
    """As `refresh`, but a bundle that is damaged anywhere is made anew. Hooks have no time to check that."""
    from tool_guard.bundling import is_intact

    _chunks.clear()
    _records.clear()
    if is_intact(_BUNDLE):
        _read_index()
    refresh(paths)
    if _bundle is not None:
        _bundle.close()
