"""One small file for each session, replaced whole: its layer, its grants and its tally of gated calls."""

from __future__ import annotations

from tool_guard.core.jsontext import dumps, loads
from tool_guard.core.system import os
from tool_guard.state.folders import read_stored, replace_file, state_folder
from tool_guard.state.locks import Lock

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, TypeVar

    Result = TypeVar("Result")

VERSION = 1
_OPTIONAL = ("policies", "began", "turn", "saved_turn", "away", "refused", "stops", "saved_secrets")
_PLAIN = "abcdefghijklmnopqrstuvwxyz0123456789-_"


class StateError(Exception):
    """A session's file exists but cannot be used, so its restrictions are not known."""


class Session:
    """Its attributes are the stored fields."""

    def __init__(self, id: str) -> None:
        self.id = id
        self.host = ""
        self.process = ""
        self.project = ""
        self.ended = False
        self.began = 0  # in nanoseconds, as the next three
        self.turn = 0  # when the user last typed a prompt
        self.saved_turn = 0  # the latest turn that has its save
        self.away = 0  # since when, if the user is away
        self.refused: list[str] = []  # what would have been asked meanwhile
        self.policy: dict[str, Any] = {}  # the session layer, in the format of a policy file
        self.only = False  # an `allow` command has made the layer a list of the only tools
        self.granted: list[str] = []
        self.briefed = True  # the agent has heard of the latest change
        self.told: list[str] = []  # notices that are given once
        self.news = ""  # a notice that the host could not show when it arose
        self.offer = ""  # a tool whose grant is about to be offered
        self.wiring: dict[str, str] = {}  # settings file -> a checksum of the hook's entries in it at the start
        self.policies: dict[str, str] = {}  # policy file -> what it last held, in case it vanishes
        self.asks: list[dict[str, str]] = []  # the latest gated calls
        self.counts: dict[str, dict[str, int]] = {}  # tool -> outcome -> how many
        self.stops: dict[str, dict[str, Any]] = {}  # guard -> outcome -> how many, and `latest` -> the call
        self.saved_secrets: list[list[str]] = []  # files of secrets in the undo store: path, signature and digest

    def has_news(self) -> bool:
        return bool(self.news or self.offer) or not self.briefed


def folder() -> str:
    return f"{state_folder()}/sessions"


def path_of(id: str) -> str:
    return f"{folder()}/{file_name(id)}.json"


def file_name(id: str) -> str:
    """An id comes from outside, so anything but a plain one is encoded. No two share a name, whatever their case."""
    raw = id.encode(errors="surrogatepass")
    if len(raw) > 100:
        from hashlib import sha256

        id = "+" + sha256(raw).hexdigest()
    elif id.strip(_PLAIN):
        id = "=" + raw.hex()
    return id


def load(id: str) -> Session | None:
    return read(path_of(id)) if id else None


def read(path: str) -> Session | None:
    try:
        stored = loads(read_stored(path))
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise StateError(f"{path} cannot be read: {error.strerror}") from None
    except ValueError as error:
        raise StateError(f"{path} is damaged: {error}") from None
    if not isinstance(stored, dict) or stored.get("version") != VERSION:
        raise StateError(f"{path} is not a version {VERSION} session file")
    session = Session("")
    stored = {name: getattr(session, name) for name in _OPTIONAL} | stored
    for name, blank in vars(session).items():
        if type(stored.get(name)) is not type(blank):
            raise StateError(f"{path} is damaged: `{name}` is missing or has the wrong type")
        setattr(session, name, stored[name])
    return session


def update(id: str, change: Callable[[Session], Result]) -> Result:
    """Change the latest state, with no other writer in between. Nothing is stored if `change` raises."""
    with Lock(folder()):
        session = load(id) or Session(id)
        result = change(session)
        replace_file(path_of(id), dumps({"version": VERSION, **vars(session)}))
    return result


def forget(id: str) -> None:
    with Lock(folder()):
        if os.path.lexists(path_of(id)):
            os.unlink(path_of(id))
