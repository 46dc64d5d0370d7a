"""Putting the hook into a host's settings and taking it out again. What differs by host is in `hosts/*/wiring.py`."""


class WiringError(Exception):
    """Something that the user must mend first. Nothing has been changed."""

    def __init__(self, message: str, hint: str = "") -> None:
        super().__init__(message)
        self.hint = hint
