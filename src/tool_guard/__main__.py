"""The `tool-guard` program."""

import sys


def main() -> None:
    # A host waits for every hook call, so that one command must not pay for the command-line framework.
    if len(sys.argv) == 3 and sys.argv[1] == "hook" and not sys.argv[2].startswith("-"):
        from tool_guard.hook import main as hook

        hook(sys.argv[2])
    else:
        from tool_guard.cli.app import run

        run(sys.argv[1:])


if __name__ == "__main__":
    main()
