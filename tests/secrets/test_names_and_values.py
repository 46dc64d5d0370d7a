import pytest

from tool_guard.secrets.names import is_secret_name
from tool_guard.secrets.values import is_credential, is_secret

BODY = "Fake0" * 8
TELLING = """API_TOKEN STRIPE_KEY_LIVE API_KEY_PROD PASSWORD2 dbPassword PGPASSWORD MYSQL_PWD SECRET_KEY_BASE GH_PAT
    SENTRY_DSN X-Api-Key --client-secret Authorization APIKEYPROD DB_PASS_RO KEY_PROD REDISCLI_AUTH API_KEYS SSHPASS
    spring.datasource.password TF_VAR_db_password COSMOS_PRIMARY_KEY AWS_SESSION_TOKEN TEST_API_KEY"""
OTHERS = """PWD OLDPWD PATH SSH_AUTH_SOCK GIT_AUTHOR_NAME TOKENIZERS_PARALLELISM MAX_TOKENS KEYBOARD PASSWORD_FILE
    primary_key sort_key key pass_count NEXT_PUBLIC_API_KEY PGPASSFILE GIT_ASKPASS GIT_CONFIG_KEY_0 AUTH0_DOMAIN
    AWS_ACCESS_KEY_ID TOKEN_URL nextPageToken --no-password PUBLIC_KEY passwordless secretary XAUTHORITY
    ACCESS_TOKEN_EXPIRE_MINUTES REFRESH_TOKEN_DAYS"""


@pytest.mark.parametrize("name", TELLING.split() + OTHERS.split())
def test_a_name_tells_or_does_not(name):
    assert is_secret_name(name) == (name in TELLING.split())


@pytest.mark.parametrize(
    "value",
    [
        *[prefix + BODY for prefix in ("ghp_", "sk-ant-api03-", "xoxb-1-", "hf_", "whsec_", "AIza")],
        "AKIA" + "FAKE" * 4,
        ".".join(["eyJ" + BODY, "eyJ" + BODY, BODY]),
        "postgres://app:hunter2@db/app",
        "postgres://app:hun/ter2@db/app",
        f"https://{BODY}@example.com/1",
        "Server=db;Password=hunter2",
        f"https://hooks.slack.com/services/T0/B0/{BODY}",
        "-----BEGIN {0}-----\n{1}\n-----END {0}-----".format("EC PRIVATE KEY", BODY),
    ],
)
def test_a_value_shows_itself(value):
    assert is_credential(value)
    assert is_secret("ANYTHING", value)


@pytest.mark.parametrize(
    "value",
    [
        "",
        BODY,
        "sk-learn-experiments",
        "ghp_" + "x" * 8,
        "/opt/sk-2024a-experiments/bin:/usr/bin",
        "https://alice@example.com/a.git",
        "http://localhost:3000/@scope/name",
        "postgres://app:${DB_PASSWORD}@db/app",
        "postgres://app:<password>@db/app",
        f"-----BEGIN CERTIFICATE-----\n{BODY}\n-----END CERTIFICATE-----",
    ],
)
def test_an_ordinary_value_does_not(value):
    assert not is_credential(value)


HARMLESS = ["", "true", "0", "60", "/run/secrets/a", "~/a", "keys/a.pem", "your-token-here", "changeme", "<token>"]
HARMLESS += ["xxxx", "$X", "${X}", "${{ secrets.X }}", "{{ vault_token }}", "%TOKEN%", "YOUR_OPENAI_KEY"]
SECRET = ["x", "hunter2", "0000", "password", "/K7Fake/" + BODY, "$2b$10$" + BODY, "example-Zq9", "correct horse"]


@pytest.mark.parametrize("value", HARMLESS + SECRET)
def test_under_a_telling_name_all_but_the_plainly_harmless_is_secret(value):
    assert is_secret("API_TOKEN", value) == (value in SECRET)
    assert not is_secret("REGION", value)
