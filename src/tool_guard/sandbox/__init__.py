"""Runs a command under bubblewrap: only the scope is writable, secrets are masked, and there is no network."""
