"""What code does with the variables of the environment, and with the settings that a program makes of them."""

from __future__ import annotations

from tool_guard.core.effects import Kind
from tool_guard.core.text import Origin, gap_from, gap_of, is_known, word_set
from tool_guard.languages.values import Ref, choices, gap

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from tool_guard.core.trace import Command, Trace
    from tool_guard.languages.values import Value

_NAMES = ("os.environ", "process.env", "ENV")
_SETTINGS = ("settings", "config", "credentials", "rails.application")
_KEYS = ("signingkey", "encryptionkey")
# All the settings, or an address among them. Unlike a secret, it is lost in a member and in a library's function.
SETTINGS = gap_from(Origin.POSSIBLE, "settings that may hold a secret")
_SERVICES = ("database", "db", "postgres", "pg", "sql", "mongo", "redis", "broker", "amqp", "cache")
_GROUPS = word_set("databases connections connectionstring databaseconfiguration configurationhash services mailers")
_WHOLE = word_set("settings getsettings loadsettings settingsdict renderasstring")
_WHOLE_IN_APP = word_set("config getconfig loadconfig")  # most libraries have a `config` too
_APPS = word_set("app current_app create_app() config core src credentials")
_VAULTS = word_set("getsecret getsecretvalue getsecretvaluecommand accesssecretversion readnamespacedsecret")
_COPIES = word_set(
    """modeldump modeldumpjson dict json todict asdict items values copy default wrapped getsecretvalue unicodestring
    tostring toobject getproperties replace strip env inspect"""
)


def is_environment(value: Value) -> bool:
    return type(value) is Ref and value.name in _NAMES


def names_settings(text: str) -> bool:
    lowered = text.lower()
    return any(word in lowered for word in _SETTINGS)


def holds_settings(text: str) -> bool:
    return SETTINGS[1:] in text


def handed_to(function: str, arguments: Sequence[Value]) -> Value:
    """What the result of a library's function keeps of its arguments."""
    return _kept_by(_word(function.rpartition(".")[2]), gap(*arguments))


def _kept_by(word: str, value: Value) -> Value:
    return value.replace(SETTINGS[1:], "") if isinstance(value, str) and word not in _COPIES else value


def _word(name: str) -> str:
    return name.replace("_", "").lower()


def _is_address(name: str) -> bool:
    """Of a service that takes its password in the URL, or a group of such settings, as in `database.connections.pg`."""
    *groups, last = _word(name).split(".")
    if last.endswith(("url", "uri")):
        return any(service in name.lower() for service in _SERVICES)
    return last in _GROUPS or (groups[-1] in _GROUPS if groups else last in ("database", "db"))


class Environment:
    """Each mention of it counts as a use of all the variables, unless the reader goes on to `excuse` that mention."""

    def __init__(self, command: Command, trace: Trace) -> None:
        self.command = command
        self.trace = trace
        self.values: set[str] = set()  # a gap for each variable that was read
        self.whole_uses = 0
        self.is_handed_on = False  # to a program, which would have inherited it anyway
        self._listing = ""
        self._may_excuse = False

    def variable(self, name: str) -> str:
        world = self.trace.world
        usual = {"HOME": world.home, "PWD": self.command.cwd, "TMPDIR": world.temp_folder}
        value = self.command.env.get(name, usual.get(name)) if is_known(name) else self.whole()
        if value is None:
            from tool_guard.secrets.environment import printed_variables

            value = printed_variables(world, self.command.env, [name])
        self.trace.expose(value, Kind.USE)
        self.values.add(gap_of(value))
        return value

    def setting(self, name: str) -> str:
        """A gap for a setting whose name tells of a credential, or of what may hold one. Nothing for any other."""
        from tool_guard.secrets.names import is_secret_name

        # A field such as `storageKey` says less than a variable of that name, so it must tell as one word too.
        word = _word(name)
        if is_secret_name(name) and (name.isupper() or is_secret_name(word) or word.endswith(_KEYS)):
            value = gap_from(Origin.SECRET, f"the setting {name}")
        elif _is_address(name):
            value = SETTINGS
        else:
            return ""
        self.values.add(value)
        return value

    def subject_of(self, owner: Ref, member: str) -> Value:
        """A member stands for what its owner does, and in `settings.SECRET_KEY` for a secret too."""
        word, holder = _word(member), owner.name.rpartition(".")[2]
        subject = _kept_by(word, owner.subject)
        is_setting = names_settings(owner.name) or (holder == "env" and not is_environment(owner))
        secret = (is_setting or (member.isupper() and word.endswith(("url", "uri")))) and self.setting(member)
        is_whole = (word in _WHOLE and "(" not in owner.name) or (word in _WHOLE_IN_APP and holder in _APPS)
        if word in _VAULTS and not owner.name.startswith(("pydantic.", "self.")):  # whose values the code gives
            secret = gap_from(Origin.SECRET, f"what {member} gives")
        elif is_whole or (holder, word) == ("config()", "all"):
            secret = SETTINGS
        if secret:
            self.values.add(secret)
        return gap(subject, secret) if secret else subject

    def with_setting(self, callee: Ref, arguments: Sequence[Value]) -> Ref:
        """The function, which stands for a secret too in `config.get("SECRET_KEY")` and `config("app.key")`."""
        keys = arguments[-1:] if callee.name.endswith(".dig") else arguments[:1]
        is_getter = callee.name.endswith((".get", ".dig", "config")) and keys and isinstance(keys[0], str)
        return Ref(callee.name, self.subject_of(callee, keys[0])) if is_getter else callee

    def load(self, paths: Sequence[str]) -> None:
        from tool_guard.secrets.environment import with_files

        self.command.env = with_files(self.trace, self.command.env, paths)
        self._listing = self._listing and self._listed()

    def _listed(self) -> str:
        from tool_guard.secrets.environment import environment_listing

        return gap_of(environment_listing(self.trace.world, self.command.env.values()))

    def whole(self) -> str:
        self.whole_uses += 1
        self._may_excuse = True
        self._listing = self._listing or self._listed()
        return self._listing

    def excuse(self) -> None:
        """The latest mention only leads to one variable, or gives the environment a name."""
        self.whole_uses -= self._may_excuse
        self._may_excuse = False

    def note_bound(self, value: Value) -> None:
        if is_environment(value):
            self.excuse()

    def note_looked_up(self, value: Value) -> None:
        """A name that stands for the environment is a mention of it."""
        if self._listing and any(map(is_environment, choices(value))):
            self.whole()

    def in_use(self) -> list[str]:
        return [*self.values, self._listing if self.whole_uses else ""]

    def finish(self) -> None:
        """Not every way to the screen is followed, so a use of all the variables is never approved."""
        if self.whole_uses and not self.is_handed_on:
            self.trace.expose(self._listing, Kind.USE)
