"""The language of a file, and the file that a module's name or a test runner's argument stands for."""

from __future__ import annotations

from tool_guard.core.disk import absolute, is_within
from tool_guard.core.globs import fits_stars
from tool_guard.core.project import DEPENDENCY_FOLDERS
from tool_guard.core.text import is_known
from tool_guard.programs.manifests import folders_up, read, strings
from tool_guard.programs.routines.scripts import first_file

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Sequence

    from tool_guard.core.trace import Command, Trace

ENDINGS = {
    "python": (".py",),
    "javascript": (".js", ".ts", ".mjs", ".cjs", ".tsx", ".jsx", ".mts", ".cts"),
    "perl": (".pl", ".pm"),
    "ruby": (".rb",),
    "php": (".php",),
}
_TEST_NAMES = ("test_*", "*_test.*", "*.test.*", "*.spec.*", "*_spec.*", "*Test.php", "conftest.py")
_VERBS = ("run", "watch", "dev", "related", "bench", "list")
LONGEST_LINE = 200
_INTERPRETERS = {
    **dict.fromkeys(["sh", "bash", "dash", "zsh", "ksh", "ash"], "sh"),
    **dict.fromkeys(["node", "bun", "deno", "tsx", "ts-node"], "javascript"),
    **dict.fromkeys(["awk", "gawk", "mawk"], "awk"),
    **dict.fromkeys(["uv", "pypy"], "python"),
    **{name: name for name in ("python", "perl", "ruby", "php")},
}


def language_of(text: str | None, name: str) -> str:
    """By the `#!` line. A shell runs a text file without one itself."""
    if text is None or "\0" in text[:LONGEST_LINE]:
        return next((language for language, endings in ENDINGS.items() if name.endswith(endings)), "other")
    text = text.removeprefix("\ufeff")
    if not text.startswith("#!"):
        return "sh"
    for word in text[2:LONGEST_LINE].partition("\n")[0].split():
        language = _INTERPRETERS.get(word.rpartition("/")[2].rstrip("0123456789."))
        if language:
            return language
    return "other"


def entry_file(language: str, path: str, cwd: str, trace: Trace) -> str:
    """What an interpreter runs for a path, which may name a folder or lack its ending."""
    return first_file(_spellings(language, path, cwd, trace), cwd, trace)


def _spellings(language: str, path: str, cwd: str, trace: Trace) -> Iterator[str]:
    yield path
    if language == "python":
        yield f"{path}/__main__.py"
    elif language == "javascript":
        endings = ENDINGS[language]
        # TypeScript imports `a.ts` as `a.js`.
        stem = path.rpartition(".")[0] if path.endswith(endings) else path
        yield from [stem + ending for ending in endings]
        if trace.world.is_folder(absolute(path, cwd)):
            yield from [
                f"{path}/{main}" for main in strings(read(absolute(f"{path}/package.json", cwd), trace).get("main"))
            ]
            yield from [f"{path}/index{ending}" for ending in endings]
    else:
        yield from [path + ending for ending in ENDINGS.get(language, ())]


def python_path(script: str, command: Command, trace: Trace) -> list[str]:
    """The folders in which the project's own modules may be found."""
    given = [absolute(folder, command.cwd) for folder in command.env.get("PYTHONPATH", "").split(":") if folder]
    tops = [command.cwd, trace.world.disk.root]
    folders = [script.rpartition("/")[0], *given, *tops, *[f"{top}/src" for top in tops]]
    return [folder for folder in dict.fromkeys(folders) if len(folder) > 1 and is_known(folder)]


def python_module(name: str, folders: Iterable[str], trace: Trace, in_package: str = "__init__") -> str:
    stems = [f"{folder}/{name.replace('.', '/')}" for folder in folders]
    return first_file([path for stem in stems for path in (f"{stem}/{in_package}.py", f"{stem}.py")], "/", trace)


def test_files(language: str, words: Sequence[str], command: Command, trace: Trace) -> list[str]:
    """The files that the words name, the new tests in the folders that they name, and pytest's fixtures for them.

    `*` is for a runner that finds its own. To spare every run of the tests a `git status`, it stands for the agent's.
    """
    world, cwd = trace.world, command.cwd
    if set(words) <= {"*", *_VERBS}:
        top = world.resolve(cwd)
        words = [path for path in world.all_written() if is_within(path, top) and _is_test(language, path)]
    paths = [absolute(word.partition(":")[0], cwd) for word in words if word and is_known(word + cwd)]
    folders = [world.resolve(path) for path in paths if world.is_folder(path)]
    found = [first_file([path], "/", trace) for path in paths if path.endswith(ENDINGS[language])]
    found += [path for folder in folders for path in _new_tests(language, folder, trace)]
    if language == "javascript" and not (any(found) or folders):  # to Jest and Vitest, a word is any part of a path
        parts = [word for word in words if word not in _VERBS]
        tests = _new_tests(language, world.resolve(cwd), trace) if parts and paths else []
        found += [path for path in tests if any(part in path[len(cwd) :] for part in parts)]
    if language == "python":
        # unittest's `package.module.Class.test`
        names = [word.rsplit(".", cut)[0] for word in words if "/" not in word for cut in range(3)]
        found += [python_module(name, [cwd], trace, "") for name in names if name]
        starts = folders + [path.rpartition("/")[0] for path in found if path]
        above = [folder for start in starts for folder in folders_up(start, trace)]
        found += [first_file(["conftest.py"], each, trace) for each in above if is_within(each, world.disk.root)]
    return [path for path in dict.fromkeys(found) if path]


def _new_tests(language: str, folder: str, trace: Trace) -> list[str]:
    """Without git, and among the files that the call has written, only those right in the folder."""
    world, repository = trace.world, trace.world.repository(folder)
    changed = repository.changes([folder], untracked=True) if repository else None
    listed = [f"{folder}/{name}" for name in world.names_in(folder)] if world.changes or changed is None else []
    paths = [*(changed or ()), *[path for path in listed if changed is None or world.written(path, "/") is not None]]
    return [first_file([path], "/", trace) for path in paths if _is_test(language, path)]


def new_files(patterns: Sequence[str], cwd: str, trace: Trace) -> list[str]:
    """Among them are all the new files below the folder that fit a pattern."""
    if not patterns or not is_known(cwd):
        return []
    world = trace.world
    repository = world.repository(top := world.resolve(cwd))
    changed = repository.changes([top], untracked=True) if repository else None
    paths = [*(world.walker.files(top, None, DEPENDENCY_FOLDERS) if changed is None else changed), *world.all_written()]
    return [path for path in paths if any(fits_stars(f"{top}/{pattern}", path) for pattern in patterns)]


def _is_test(language: str, path: str) -> bool:
    return path.endswith(ENDINGS[language]) and any(fits_stars(name, path.rpartition("/")[2]) for name in _TEST_NAMES)
