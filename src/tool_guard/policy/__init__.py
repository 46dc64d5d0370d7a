"""Effects and policy to a Decision. Only this stage says whether something is acceptable."""


def fold(path: str) -> str:
    """One form for all the spellings that macOS takes for the same name: any letter case, accents joined or apart."""
    if path.isascii():
        return path.lower()
    from unicodedata import normalize

    return normalize("NFC", path.casefold())
