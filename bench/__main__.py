"""`make bench`: installs tool-guard and its peers into .scratch/bench, then measures them with no network.

Needs Linux, `unshare` and Node.js. Pass options as `make bench BENCH="--only hook --rounds 20"`.
"""

import argparse
import json
import socket
import subprocess
import sys
from pathlib import Path

from bench import decisions, processes
from bench.guards import CONTENDERS


def main():
    tables = {
        "hook": lambda: processes.hook_table(options.rounds),
        "memory": processes.memory_table,
        "cli": lambda: processes.command_table(options.rounds),
        "library": lambda: decisions.rate_table([json.loads(line)["command"] for line in lines]),
        "accuracy": decisions.accuracy_table,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=30)
    parser.add_argument("--only", nargs="+", choices=tables, default=list(tables))
    parser.add_argument("--commands", type=Path, help="JSON Lines with `command`; by default, the labelled cases")
    parser.add_argument("--installed", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if not options.installed:
        for contender in CONTENDERS:
            contender.install()
        offline = ["unshare", "--map-current-user", "--net", sys.executable, "-m", "bench", "--installed"]
        sys.exit(subprocess.run([*offline, *sys.argv[1:]]).returncode)
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("refusing to run the peers where they have a network")
    lines = options.commands.read_text().splitlines() if options.commands else []
    for name in options.only:
        header, *rows = tables[name]()
        for row in (header, ["---"] * len(header), *rows):
            print(f"| {' | '.join(row)} |")
        print(flush=True)


if __name__ == "__main__":
    main()
