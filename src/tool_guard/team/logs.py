"""Several machines' logs as one."""

from collections.abc import Iterable, Iterator

from tool_guard.core.calls import Call
from tool_guard.core.display import one_line
from tool_guard.state.log.history import History, Record, subject


class Merged(History):
    """A record that occurs again, as in two copies of one log, is passed on once and counted in `repeated`."""

    def __init__(self, files: Iterable[str]) -> None:
        super().__init__(files)
        self.repeated = 0

    def records(self) -> Iterator[Record]:
        seen: set[int] = set()  # hashes take a quarter of the memory that the keys would
        for record in super().records():
            kind = record["outcome"] if record["type"] == "outcome" else ""
            key = hash((kind, record["machine"], record["id"], record["time"]))
            if key in seen:
                self.repeated += 1
            else:
                seen.add(key)
                yield record


def call_of(record: Record) -> Call:
    return Call(record["tool"], record["input"], record["cwd"], record["agent"])


def example_of(record: Record) -> tuple[str, str]:
    """The tool and the subject by which a call is shown."""
    return record["tool"], one_line(subject(record), 120)


def call_key(record: Record) -> int:
    """The same for calls that are judged alike."""
    return hash((record["project"], record["cwd"], record["agent"], record["tool"], repr(record["input"])))
