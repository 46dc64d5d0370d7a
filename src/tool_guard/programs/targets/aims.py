"""The actions that go by a command's settings, and the terms that `target` and `lookup` take beyond the usual ones."""

from __future__ import annotations

from tool_guard.core.effects import Kind, Mark, is_loopback
from tool_guard.core.targets import BY_DEFAULT, RemoteTarget
from tool_guard.core.text import UNKNOWN, is_known
from tool_guard.programs.targets import databases
from tool_guard.programs.targets.settings import Found, Settings, pairs
from tool_guard.programs.terms import evaluate

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Mapping, Sequence

    from tool_guard.core.trace import Command, Trace
    from tool_guard.programs.description import Rule
    from tool_guard.programs.run import Action, Run

READERS = ("@folder", "@database", "@engine", "@gcloud", "@azure", "@pushed", "@merged", "@remote", "@ours")
RAILS_MODES = ("test", "development")
_RAILS = "config/database.yml"
_AZURE = "~/.azure/azureProfile.json"
_ENGINE = ("-c/--context", "--connection", "$DOCKER_CONTEXT", "^engine", "~/.docker/config.json#currentContext")
_LOCAL_ENGINES = ("default", "desktop-linux", "orbstack", "colima", "rancher-desktop", "rootless")


class Aim:
    """Each value of the first term is a target, and those of the other terms are its further names."""

    def __init__(self, kind: str, terms: Sequence[Sequence[str]], marks: Collection[str], settings: Settings) -> None:
        self.kind = kind
        self.is_code = "code" in marks
        self._is_optional = self.is_code or "optional" in marks
        self._is_own = "own" in marks
        self._usual_modes = [mode for mode in RAILS_MODES if mode in marks]
        self._terms = terms
        self._settings = settings
        self._found: Sequence[RemoteTarget] | None = None

    def targets(self) -> Sequence[RemoteTarget]:
        if self._found is None:
            self._found = self._work_out([look_up(term, self._settings) for term in self._terms])
        return self._found

    def _work_out(self, terms: list[list[Found]]) -> Sequence[RemoteTarget]:
        kind, first, others = self.kind, terms[0], [each for term in terms[1:] for each in term]
        if kind == "package":
            from tool_guard.programs.targets.packages import new_packages

            return new_packages(first, [each.text for each in others], self._settings)
        if kind == "cluster":
            from tool_guard.programs.targets.kubernetes import clusters

            return clusters(terms, self._settings)
        if kind == "host":
            return _hosts(first if first or self._is_optional else [Found(UNKNOWN, "")], self._is_own)
        if self._usual_modes and self._settings.world.exists(self._settings.nearest(_RAILS)):
            from tool_guard.programs.targets import rails

            first += rails.addresses(_RAILS, self._settings, [each.text for each in others] or self._usual_modes)
        if kind == "database":
            heads = [databases.located(each) for each in first if not databases.is_placeholder(each)]
            tails = [databases.mode(each) for each in others]
        else:
            heads, tails = [_named(kind, each) for each in first], [_named(kind, each) for each in others]
        if not heads and (tails or not self._is_optional):
            heads = [RemoteTarget(kind, [] if self._is_optional else [UNKNOWN])]
        return [_joined([head, *tails]) for head in heads]


def _named(kind: str, value: Found) -> RemoteTarget:
    """An address may hold a password."""
    names = databases.located(value).names if "://" in value.text else [value.text]
    return RemoteTarget(kind, names, value.source, value.is_own)


def _joined(pieces: Sequence[RemoteTarget]) -> RemoteTarget:
    names = list({name: None for piece in pieces for name in piece.names})
    source = " and ".join({piece.source: None for piece in pieces if piece.source})
    return RemoteTarget(pieces[0].kind, names, source, all(piece.is_own for piece in pieces))


def _hosts(addresses: Sequence[Found], is_own: bool) -> list[RemoteTarget]:
    from tool_guard.programs.routines.network import host_of

    sockets = ("/", ".", "~", "file:", "unix:", "npipe:")
    hosts = [(host_of(each.text), each.source) for each in addresses if not each.text.startswith(sockets)]
    return [RemoteTarget("host", [host], source, is_own) for host, source in hosts if not is_loopback(host)]


def look_up(term: Sequence[str], settings: Settings) -> list[Found]:
    """The values of the first alternative that has any. A choice that may have failed lets the next one count too."""
    found: list[Found] = []
    for word in term:
        if word[0] == "^":
            values, is_final = settings.chosen(word[1:])
        else:
            values = _values(word, settings)
            is_final = bool(values)
        found += values
        if is_final:
            break
    return found


def _values(word: str, settings: Settings) -> list[Found]:
    if word[0] == "-":
        return settings.option(word)
    if word == '"…':
        return [Found(UNKNOWN, "")]
    if word[0] == "$":
        return settings.variable(word[1:])
    if word[0] == "@":
        return _read(word, settings)
    if word[0] != '"' and "#" in word:
        file, _, key = word.partition("#")
        found = settings.in_file(file, key.removeprefix("*"), key[:1] != "*")
        name = found[0].text.partition('env("')[2].partition('"')[0] if found else ""  # as Prisma writes a variable
        return settings.variable(name, True) if name else found
    source = "the command" if word[0] != '"' or "{" in word else BY_DEFAULT
    return [each for text in evaluate([word], settings.values) for each in settings.filled(text, source)]


def _read(reader: str, settings: Settings) -> list[Found]:
    match reader:
        case "@database":
            return databases.of_project(settings)
        case "@folder":  # what lies above the project says nothing of it
            folders = settings.folders()
            inner = folders[0][len(folders[-1].rpartition("/")[0]) + 1 :] if folders else UNKNOWN
            return [Found(inner.partition("/")[2] or inner, "the folder")]
        case "@engine":
            return [each for each in look_up(_ENGINE, settings) if each.text not in _LOCAL_ENGINES]
        case "@azure":
            return [Found(name, _AZURE) for name in settings.read(settings.nearest(_AZURE), _subscription) if name]
        case "@gcloud":
            term = ["--configuration", "$CLOUDSDK_ACTIVE_CONFIG_NAME", "^configuration"]
            names = [each.text for each in look_up([*term, "~/.config/gcloud/active_config#"], settings)]
            files = [f"~/.config/gcloud/configurations/config_{name}" for name in names or ["default"]]
            return [each for file in files for each in settings.in_file(file, "project")]
    from tool_guard.programs.targets import git

    return git.READERS[reader](git.Clone(settings))


def _subscription(profile: str) -> str:
    """The name of the one that is the default. Each starts with its `id`, and its own name comes before its user's."""
    chosen = next((each for each in profile.split('"id"') if '"isDefault":true' in "".join(each.split())), "")
    return next((value for key, value in pairs("{" + chosen) if key == "name"), "") if is_known(profile) else profile


def aim_at_database(command: Command, trace: Trace) -> None:
    """The running part is code of the project's, which connects to whatever database its settings name."""
    aim = Aim("database", [["@database"]], ["code"], Settings(command, command.cwd, trace))
    trace.part.aims = (*trace.part.aims, aim)


def _target(run: Run, rule: Rule) -> None:
    """`target:KIND terms`: where the remote effects of this command land, and of those that it starts."""
    trace = run.trace
    aim = Aim(rule.marks[0], rule.terms, rule.marks, Settings(run.command, run.cwd, trace, run.invocation))
    trace.part.aims = (*trace.part.aims, aim)
    if aim.kind == "package" and trace.world.changes:
        aim.targets()  # now, before the command itself edits the manifest


def _lookup(run: Run, rule: Rule) -> None:
    """`lookup name term` is `set` with the terms of `target`."""
    found = look_up(rule.terms[1], Settings(run.command, run.cwd, run.trace, run.invocation))
    if found:
        run.values[rule.terms[0][0]] = [each.text for each in found]


def _manifest(run: Run, rule: Rule) -> None:
    """`manifest names` edits the nearest file of each name, from each member that was picked."""
    for folder in run.folders():
        settings = Settings(run.command, folder, run.trace)
        for name in run.terms(rule):
            run.trace.touch(Kind.WRITE, settings.nearest(name), folder, (Mark.EDIT,))


ACTIONS: Mapping[str, Action] = {"target": _target, "lookup": _lookup, "manifest": _manifest}
