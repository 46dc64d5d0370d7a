"""The command line: one module for each group of commands."""

from pathlib import Path

import click

PATH = click.Path(path_type=Path)
# For a command whose words are meant for something else, options included.
PASS_THROUGH = {"ignore_unknown_options": True, "allow_interspersed_args": False}
