"""Whether the name of a variable, key, header or option tells that its value is a credential."""

from __future__ import annotations

from tool_guard.core.text import word_set

# These tell inside a longer word, as in PGPASSWORD or APIKEYPROD.
_INSIDE = ("password", "passwd", "passphrase", "passcode", "apikey", "accesskey", "privatekey", "secretkey")
# These tell at the end of one: not in `tokenizer` or `secretary`.
_ENDINGS = ("secret", "secrets", "token", "credential", "credentials", "creds")
_JOINED = word_set("storepass keypass sshpass dbpass requirepass authkey appkey masterkey privkey dbpwd")
# These have everyday meanings too, so their neighbours decide.
_SHORT = word_set("key pass pwd pw pat dsn")
# These often qualify another noun, as in AUTH_DOMAIN, so they tell only at the end.
_LAST = word_set("auth oauth authorization cookie jwt bearer mnemonic keys tokens")
_NEVER_ALONE = word_set("key keys tokens pat pwd bearer oauth")
# These tell in a query or a connection string.
PARAMETERS = word_set("key pwd pat sig signature x-amz-signature x-goog-signature")
# A credential follows these in a text.
PHRASES = ("bearer ", "identified by ")
# How a field that holds a name ends, and what the field beside it is called.
LABELS = ("name", "key", "variable", "var", "header", "label", "field", "id")
VALUES = word_set("value values val parametervalue stringvalue")
# They follow a telling word, and change nothing.
_VARIANTS = word_set(
    "prod production live staging stage dev test qa ci old new backup value data header string b base hex word phrase"
)
# A name that goes on so is about a secret, and is not one.
_ABOUT = word_set(
    """file files filename path paths dir folder stdin fd name names id ids arn ref url uri endpoint host port sock type
    kind count counts limit limits length len size bits ttl timeout expiry expire expires expiration lifetime age at
    seconds minutes hours days usage budget rate policy mode method format prefix suffix pattern regex field fields
    column label prompt helper command cmd provider source store manager backend enabled disabled required version index
    algorithm scope scopes less through error errors validators hashers ring chain py js ts tsx jsx go rs rb java c h sh
    md txt json yaml yml pem"""
)
# They come before a telling word, and take its meaning away.
_OTHER_SENSE = word_set(
    """public pub publishable no ask use is has max min num next page continuation pad eos bos unk sep cls mask start
    end stop cancellation cancel first second single multi should will did not must all"""
)
_OTHER_KEYS = word_set(
    """primary foreign sort partition range hash cache config object row group lookup map dict index unique composite
    natural order by translation idempotency routing dedup hot short shortcut meta ctrl shift alt query item node
    state tag label field column project issue parameter host recv list gpg"""
)
_KINDS_OF_PLURAL = word_set("api access auth secret private bearer refresh signing encryption")
_SENT_TO_BROWSERS = ("next_public_", "nuxt_public_", "expo_public_")
_LONGEST = 128

_TELLING = {*_INSIDE, *_ENDINGS, *_JOINED, *_SHORT, *_LAST}
# Every name that tells holds one of these.
STEMS = sorted([word for word in _TELLING if not any(word[:end] in _TELLING for end in range(2, len(word)))])


def is_secret_name(name: str) -> bool:
    lowered = name.lower()
    if len(name) > _LONGEST or lowered.startswith(_SENT_TO_BROWSERS):
        return False
    for stem in STEMS:
        if stem in lowered:
            words = words_of(name)
            return any(_tells(words[:at], word, words[at + 1 :], name.isupper()) for at, word in enumerate(words))
    return False


def is_label(text: str) -> bool:
    """Whether a value is itself the name of a credential."""
    return " " not in text and "=" not in text and is_secret_name(text)


def words_of(name: str) -> list[str]:
    """`X-APIKey2_prod` has x, api, key and prod."""
    letters = []
    for before, letter, after in zip(f" {name}", name, f"{name[1:]} ", strict=False):
        if letter.isupper() and (before.islower() or after.islower()):
            letters.append(" ")
        letters.append(letter if letter.isalpha() else " ")
    return "".join(letters).lower().split()


def _tells(before: list[str], word: str, after: list[str], is_variable: bool) -> bool:
    if word.startswith(("token", "secret")) and word.removeprefix("token").removeprefix("secret") in _VARIANTS:
        word = "secret"  # TOKENPROD
    inside = next((stem for stem in _INSIDE if stem in word), "")
    if not (inside or word in _TELLING or word.endswith(_ENDINGS)):
        return False
    following = [*word.partition(inside)[2].split(), *after] if inside else after
    following = [each for each in following if each not in _VARIANTS]
    previous = before[-1] if before else ""
    if previous in _OTHER_SENSE or (following and (following[0] in _ABOUT or following[-1] in _ABOUT)):
        return False
    if word not in _SHORT and word not in _LAST:
        return True
    if word in ("keys", "tokens"):
        return previous in _KINDS_OF_PLURAL and not following
    if not (before or after):
        return word not in _NEVER_ALONE
    if word == "key" and previous in _OTHER_KEYS:
        return previous == "primary" and is_variable and len(before) > 1  # Azure's COSMOS_PRIMARY_KEY
    return not following or (word in _SHORT and (is_variable or bool(before)))
