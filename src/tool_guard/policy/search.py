"""Whether a recursive search would print a line of a given file."""

from __future__ import annotations

from tool_guard.files import is_within
from tool_guard.model import is_known
from tool_guard.policy.secrets import STORE_FILES, STORE_FOLDERS, is_secret, likely_secrets
from tool_guard.policy.walk import listings, opens, skips

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from tool_guard.files import Files
    from tool_guard.model import Effect, Search
    from tool_guard.policy.case import Case

MAX_SEARCHED = 1024 * 1024
_MAX_FOLDERS = 24
MAX_FOUND = 20
_SPECIAL = frozenset("\\.[]()*+?{}|^$\n")


def secrets_searched(case: Case, effect: Effect) -> Sequence[str]:
    """The secrets under the folder that the search would show a line of."""
    files, top, home = case.files, effect.real, case.site.real_home
    # The likeliest are tried by name, so that no bound can hide them.
    candidates = [f"{top.rstrip('/')}/.env"]
    folders = [top]
    if is_within(home, top) or is_within(top, f"{home}/.config") or top.startswith(f"{home}/."):
        candidates += [path for name in STORE_FILES if is_within(path := f"{home}/{name}", top)]
        folders += [path for name in STORE_FOLDERS if is_within(path := f"{home}/{name}", top)]
    follows = "follow" in effect.marks or "bulk" in effect.marks
    behind_links: dict[str, str] = {}
    for folder in folders:
        for current, names in listings(files, folder, effect.search, case.spend):
            for path in [current + name for name in names] if follows else ():
                if folder is not top or files.link_target(path):
                    behind_links[path] = files.resolve(path)
                    if "follow" in effect.marks and len(folders) < _MAX_FOLDERS and files.is_folder(path):
                        folders.append(path)
            candidates += likely_secrets(current, names, top) if folder is top else [current + name for name in names]
    found = []
    for path, real in [*{path: path for path in candidates}.items(), *behind_links.items()]:
        if is_secret(real) and shows(files, effect, path) and is_secret(real, files):
            found.append(path)
            if len(found) == MAX_FOUND:
                return [*found, top]
    return found


def shows(files: Files, effect: Effect, path: str) -> bool:
    """Whether the effect on a folder opens this file in it, and may print a line."""
    search = effect.search
    *folders, name = path[len(effect.real) :].strip("/").split("/")
    if not opens(search, name) or (search and any(skips(search, folder) for folder in folders)):
        return False
    text = files.text(path, MAX_SEARCHED)
    if text is None:
        return files.exists(path) and not files.is_folder(path)
    if search is None:
        return True
    if not _may_match(search, text):
        return False
    if search.skips_ignored:
        from tool_guard.policy.ignored import is_ignored

        return not is_ignored(files, path, effect.real, by_folder_only=bool(search.include))
    return True


def _may_match(search: Search, text: str) -> bool:
    if search.patterns is None:
        return True
    for pattern in search.patterns:
        if not is_known(pattern):
            return True
        words = pattern.split({"fixed": "\n", "basic": "\\|"}.get(search.syntax, "|"))
        if search.syntax == "fixed" or all(_SPECIAL.isdisjoint(word) for word in words):
            found = any(word.lower() in text.lower() if search.ignore_case else word in text for word in words)
        else:
            from tool_guard.policy.regex.dialects import may_match

            found = may_match(pattern, search.syntax, search.ignore_case, text)
        if found:
            return True
    return False
