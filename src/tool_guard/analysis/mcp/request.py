"""An MCP call as words: those of its server, of its name, and of each field, in any spelling style."""

from __future__ import annotations

from tool_guard.core.text import word_set
from tool_guard.secrets.names import words_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from tool_guard.core.calls import Call
    from tool_guard.core.limits import Budget

# A tool that is named after one of these programs may be given its arguments.
CLIENTS = word_set("kubectl helm git gh gcloud az aws docker terraform npm")
_LONGEST_NAME = 128
# One tool often does several jobs, and such a field picks among them.
_SELECTORS = word_set("action method operation op verb command subcommand mode")
_FILTERING = word_set("get list search find count")  # in these, it only narrows what is returned
_WRAPPERS = ("params", "arguments", "input")


class Request:
    """`fields` holds each value at any depth, with the words of the name that it stands under."""

    def __init__(self, call: Call, budget: Budget) -> None:
        self.call = call
        server, _, self.title = call.tool.removeprefix("mcp__").rpartition("__")
        self.server = frozenset(_words(server))
        self.name = _words(self.title)
        self.fields: list[tuple[list[str], object]] = []
        self.chosen: list[list[str]] = []  # the words of each job that a field picks
        named: dict[object, list[str]] = {}
        pending = list(call.input.items())
        for key, value in pending:
            budget.spend()
            words = named.get(key) or named.setdefault(key, _words(str(key)))
            self.fields.append((words, value))
            if isinstance(value, dict):
                pending += value.items()
            elif isinstance(value, list | tuple):
                kinds = (dict, list) if key in ("command", "cmd", "args") else (str, dict, list)  # one command's words
                pending += [(key, item) for item in value if isinstance(item, kinds)]
        self.tops = [call.input, *[each for each in map(call.input.get, _WRAPPERS) if isinstance(each, dict)]]
        for given in self.tops if _FILTERING.isdisjoint(self.name[:-1]) else ():
            jobs = [job for key, job in given.items() if "".join(named[key]) in _SELECTORS and isinstance(job, str)]
            self.chosen += [_words(job) for job in jobs if " " not in job]
        self.verbs = [*self.name, *[word for job in self.chosen for word in job]]
        self.words = self.server.union(self.name)
        self.keys = frozenset(["".join(words) for words, value in self.fields if value])

    def texts(self) -> Iterator[tuple[list[str], str]]:
        return ((words, value) for words, value in self.fields if words and isinstance(value, str) and value.strip())

    def text(self, *keys: str) -> str:
        return next((value for words, value in self.texts() if "".join(words) in keys), "")


def _words(name: str) -> list[str]:
    return words_of(name[-_LONGEST_NAME:])
