"""Which files are secrets by their name or place. Paths and names are in lower case."""

from __future__ import annotations

from tool_guard.core.declarations import all_moved, gathered

# Credential stores in a home folder: everything under these folders, and these files.
STORE_FOLDERS = (
    ".ssh",
    ".gnupg",
    ".azure",
    ".password-store",
    ".aws/sso",
    ".aws/cli",
    ".config/gcloud",
    ".config/sops",
    ".local/share/keyrings",
    ".local/state/tool-guard/undo",
    "Library/Keychains",
    "Library/Application Support/sops",
    *[f"AppData/Roaming/{name}" for name in ("gcloud", "gnupg", "sops")],
    *[f"AppData/Roaming/Microsoft/{name}" for name in ("Credentials", "Crypto", "Protect", "UserSecrets", "Vault")],
    *[f"AppData/Local/Microsoft/{name}" for name in ("Credentials", "TokenBroker", "Vault")],
)
STORE_FILES = (
    ".aws/credentials",
    ".docker/config.json",
    ".kube/config",
    ".config/gh/hosts.yml",
    ".config/glab-cli/config.yml",
    ".config/rclone/rclone.conf",
    ".config/containers/auth.json",
    ".cargo/credentials.toml",
    ".gem/credentials",
    ".terraform.d/credentials.tfrc.json",
    "AppData/Roaming/GitHub CLI/hosts.yml",
    "AppData/Roaming/postgresql/pgpass.conf",
    "AppData/Roaming/rclone/rclone.conf",
    "AppData/Roaming/terraform.d/credentials.tfrc.json",
    "AppData/Local/glab-cli/config.yml",
    *gathered("credentials"),
    ".cache/huggingface/token",
)
IN_STORES = tuple([f"/{folder.lower()}/" for folder in STORE_FOLDERS])
_STORE_NAMES = frozenset([folder.rpartition("/")[2].lower() for folder in STORE_FOLDERS])
_STORE_ENDINGS = (
    *[f"/{name.lower()}" for name in STORE_FILES],
    *map(str.lower, all_moved("credentials")),
    "/etc/shadow",
    "/etc/gshadow",
    "/etc/master.passwd",
    *[f"/windows/system32/config/{hive}" for hive in ("sam", "security", "system")],
)
_STORE_HOLDERS = tuple([ending.rpartition("/")[0] + "/" for ending in _STORE_ENDINGS])
_NAMES = frozenset(
    """.netrc _netrc .pgpass .my.cnf .git-credentials .pypirc .vault-token .s3cfg .htpasswd credentials credentials.json
    credentials.yml credentials.yaml credentials.toml credentials.ini credentials.csv credentials.txt credentials.xml
    .credentials.json application_default_credentials.json""".split()  # noqa: SIM905
)
_STARTS = (".env.", ".env-", ".env_", "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519")
_ENDINGS = (".env", ".key", ".pem", ".p12", ".pfx", ".p8", ".ppk", ".jks", ".keystore", ".kdbx", ".npmrc")
_SAMPLES = (".example", ".sample", ".template", ".pub", ".md", ".py", ".go", ".rs", ".d.ts")
_VARIABLES_STARTS = (".envrc", ".dev.vars")
_PRIVATE_STARTS = (*_VARIABLES_STARTS, ".secret", "secret.", "secrets.", ".zsh", ".bash", ".zprofile", ".profile")
_PRIVATE_ENDINGS = (".tfvars", ".tfstate", ".mcp", "settings.local", "config.fish", ".secrets", ".flaskenv")
_CODE = (".js", ".ts", ".tsx", ".rb", ".java", ".tf", ".c", ".h", ".html", ".rst", ".map", ".pyc", ".pyi")
_SYSTEM = tuple(
    [f"/{folder}/" for folder in ("lib", "sys", "nix/store", "opt/homebrew/Cellar", "usr/local/go")]
    + [f"/usr/{local}{folder}/" for local in ("", "local/") for folder in ("bin", "include", "lib", "share")]
)
_PACKAGE_FOLDERS = """node_modules site-packages dist-packages vendor Pods .venv .tox .yarn .pnpm-store .rustup .nvm
    .pyenv .cargo/registry pkg/mod .m2/repository .gradle/caches .nuget/packages .cache/uv .terraform/providers
    .terraform/modules""".split()  # noqa: SIM905
_PACKAGE_NAMES = frozenset([folder.rpartition("/")[2] for folder in _PACKAGE_FOLDERS])
# Files that often hold a credential among other settings.
_SETTINGS = (
    *(".envrc", ".dev.vars", ".flaskenv", ".secret", ".secrets"),
    *(".tfvars", ".tfvars.json", ".tfstate", "mcp.json", "local.settings.json"),
)
_DATA = (".json", ".yaml", ".yml", ".toml", ".ini", ".conf", ".properties")
_TELLING = ("secret", "credential", ".local.", "service-account", "service_account", "serviceaccount", "adminsdk")
_PUBLIC_IN_SSH = ("known_hosts", "known_hosts.old", "config", "authorized_keys", "allowed_signers")


def has_secret_name(name: str) -> bool:
    """Whether a file's name, in lower case, marks it as a secret wherever it lies."""
    if name.endswith(_ENDINGS) or name.startswith(_STARTS):
        return not name.endswith(_SAMPLES) and not name.startswith(("example.env", "sample.env", "template.env"))
    return name in _NAMES or (name[:9] == "ssh_host_" and name.endswith("_key"))


def is_env_file(path: str) -> bool:
    name = path.rpartition("/")[2].lower()
    return ".env" in name and has_secret_name(name)


def holds_variables(name: str) -> bool:
    """Whether it is an env file, or another tool's form of one."""
    return is_env_file(name) or (name.startswith(_VARIABLES_STARTS) and not name.endswith(_SAMPLES))


def may_hold_secrets(name: str) -> bool:
    name = name.lower()
    is_data = name.endswith(_DATA) and any(word in name for word in _TELLING)
    return is_data or name.endswith(_SETTINGS) or has_secret_name(name) or (name[0] == "." and holds_variables(name))


def is_secret_path(path: str) -> bool:
    name = path.rpartition("/")[2]
    if has_secret_name(name) or path.endswith(_STORE_ENDINGS) or (name == "environ" and path.startswith("/proc/")):
        return True
    return _is_in_store(path) and not ("/.ssh/" in path and (name.endswith(".pub") or name in _PUBLIC_IN_SSH))


def _is_in_store(path: str) -> bool:
    return not _STORE_NAMES.isdisjoint(path.split("/")) and any(store in path for store in IN_STORES)


def may_hold_store(folder: str) -> bool:
    """Whether a file directly in the folder, which ends in `/`, can be a secret by its place."""
    return folder.endswith(_STORE_HOLDERS) or folder.startswith("/proc/") or _is_in_store(folder)


def is_private_settings(path: str) -> bool:
    """Whether the file is of a sort that people keep their own credentials in, though not only those."""
    name = path.rpartition("/")[2].removesuffix(".backup").removesuffix(".bak").removesuffix(".json")
    return (name.endswith(_PRIVATE_ENDINGS) or name.startswith(_PRIVATE_STARTS)) and not name.endswith(_SAMPLES + _CODE)


def is_in_package(path: str) -> bool:
    if path.startswith(_SYSTEM):
        return True
    return not _PACKAGE_NAMES.isdisjoint(path.split("/")) and any(f"/{folder}/" in path for folder in _PACKAGE_FOLDERS)


def is_public(path: str, text: str) -> bool:
    """Whether a key file holds only a certificate or a public key."""
    is_published = "BEGIN CERTIFICATE" in text or "BEGIN PUBLIC KEY" in text or "BEGIN PGP PUBLIC KEY" in text
    return path.endswith((".pem", ".key")) and is_published and "PRIVATE KEY" not in text
