"""The commands that the shell carries out itself. Each module lists its own in `COMMANDS`."""
