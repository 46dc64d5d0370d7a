"""The database that a connection string names, and the one that a project's variables do."""

from __future__ import annotations

from tool_guard.core.effects import is_loopback
from tool_guard.core.targets import UNREADABLE, RemoteTarget
from tool_guard.core.text import UNKNOWN, first_of, is_known
from tool_guard.programs.targets.settings import Found

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tool_guard.programs.targets.settings import Settings

_ADDRESSES = """DATABASE_URL DATABASE_URI DB_URL DB_URI DB_DSN DIRECT_URL TEST_DATABASE_URL POSTGRES_URL POSTGRES_URI
    POSTGRES_PRISMA_URL MYSQL_URL MONGO_URL MONGO_URI MONGODB_URL MONGODB_URI REDIS_URL SQLALCHEMY_DATABASE_URI
    SQLALCHEMY_DATABASE_URL SPRING_DATASOURCE_URL SUPABASE_DB_URL TURSO_DATABASE_URL""".split()  # noqa: SIM905
_HOSTS_AND_NAMES = (
    *[("DB_HOST", "DB_NAME"), ("DB_HOST", "DB_DATABASE"), ("DATABASE_HOST", "DATABASE_NAME")],
    *[("PGHOST", "PGDATABASE"), ("POSTGRES_HOST", "POSTGRES_DB"), ("MYSQL_HOST", "MYSQL_DATABASE")],
)
_VARIABLES = frozenset(_ADDRESSES).union(*_HOSTS_AND_NAMES)
_HOST_KEYS = ("host", "hostaddr", "server", "source", "service")  # `source` ends ADO.NET's `Data Source`
_NAME_KEYS = ("dbname", "database", "databasename", "catalog")
_OWN_MODES = ("dev", "development", "test", "testing", "local", "settings", "default")


def of_project(settings: Settings) -> list[Found]:
    present = settings.among(_VARIABLES)
    if not present:
        return []
    found = [each for name in _ADDRESSES if name in present for each in settings.variable(name, True)]
    for host_variable, name_variable in [pair for pair in _HOSTS_AND_NAMES if not present.isdisjoint(pair)]:
        hosts, names = settings.variable(host_variable, True), settings.variable(name_variable, True)
        for host in hosts:
            found += [Found(f"{host.text}/{name.text}", host.source) for name in names] or [host]
        found += [] if hosts else [name for name in names if name.source[0] == "$"]
    return list({each.text: each for each in found}.values())


def is_placeholder(address: Found) -> bool:
    return address.text.startswith("driver://")  # what `alembic init` writes


def located(address: Found) -> RemoteTarget:
    """Its names are its hosts and the database's own name."""
    if UNREADABLE in address.text:
        return RemoteTarget("database", [UNREADABLE], address.source)
    hosts, names = _parsed(address.text.removeprefix("jdbc:"))
    is_own = all(host[0] == "/" or is_loopback(host) for host in hosts)
    return RemoteTarget("database", [*hosts, *filter(None, names)] or ["localhost"], address.source, is_own)


def mode(setting: Found) -> RemoteTarget:
    """A further name: a mode such as `production`, a module of settings, or a database on the server."""
    is_own = setting.text.rpartition(".")[2].lower() in _OWN_MODES
    is_address = first_of(setting.text, ":=@") < len(setting.text) or not is_known(setting.text)
    return RemoteTarget("database", located(setting).names if is_address else [setting.text], setting.source, is_own)


def _parsed(text: str) -> tuple[list[str], list[str]]:
    """A URL, a file, `host/name`, Go's `user@tcp(host)/name`, or keywords as libpq and ADO.NET take them."""
    if text.startswith(("sqlite", "file:", "./", "../")) and "@" not in text:
        return [], [text.partition("?")[0].rpartition("/")[2]]
    scheme, is_url, rest = text.partition("://")
    rest = rest if is_url and "=" not in scheme else text
    hosts, names = [], []
    if first_of(rest, "=") >= first_of(rest, "@/?;") or rest is not text:
        login, _, rest = rest.rpartition("@")
        # Either the password holds a bare `/`, or the `@` stands after the real host.
        hosts += [UNKNOWN] if first_of(login, "/?#") < len(login) else []
        end = first_of(rest, "?;")
        servers, _, name = rest[:end].partition("/")
        hosts += [_host(server) for server in servers.split(",") if server]
        names, rest = [name], rest[end + 1 :]
    for word in rest.replace("&", " ").replace(";", " ").replace(" =", "=").replace("= ", "=").split():
        key, _, value = word.partition("=")
        if value and key.lower() in _HOST_KEYS:
            hosts += [_host(server) for server in value.strip("'\"").split(",") if server and not server.isdecimal()]
        names += [value] if key.lower() in _NAME_KEYS else []
    return hosts if is_known(rest) else [*hosts, UNKNOWN], names


def _host(server: str) -> str:
    server = server.removeprefix("tcp(").removeprefix("tcp:").removesuffix(")").lower()
    if server == "::1":
        return server
    name = server[1:].partition("]")[0] if server[:1] == "[" else server.partition(":")[0]
    return name or "localhost"
