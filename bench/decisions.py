"""Decisions: how many a second in process, and how many are wrong."""

import json
import statistics

from bench.guards import CONTENDERS, Seat
from tests.cases.labelled import cases

PYTHON = """
import json, os, sys, time
root, commands = os.getcwd(), json.load(sys.stdin)
{library}
for command in commands[:300]:
    judge(command)
start = time.perf_counter()
for command in commands:
    judge(command)
print(len(commands) / (time.perf_counter() - start))
"""
JAVASCRIPT = """
import {{ readFileSync }} from "node:fs";
const {{ checkCommand }} = await import("{folder}/node_modules/cc-safety-net/dist/api.js");
const commands = JSON.parse(readFileSync(0, "utf8"));
const judge = (command) => checkCommand({{ command, cwd: process.cwd() }});
commands.slice(0, 300).forEach(judge);
const start = performance.now();
commands.forEach(judge);
console.log((commands.length * 1000) / (performance.now() - start));
"""


def _rate(seat, commands):
    contender = seat.contender
    if contender.library:
        argv = [*seat.argv("python"), "-c", PYTHON.format(library=contender.library)]
    else:
        argv = ["node", "--input-type=module", "-e", JAVASCRIPT.format(folder=contender.folder)]
    done = seat.run(argv, json.dumps(commands).encode())
    if done.returncode:
        raise RuntimeError(f"{contender.name} failed: {done.stderr.decode()[-300:]}")
    return float(done.stdout.splitlines()[-1])


def rate_table(commands, rounds=5):
    """Each round is a new process that makes one pass, after 300 commands to warm up."""
    seats = list(map(Seat, CONTENDERS))
    commands = commands or [case["input"]["command"] for case in cases(seats[0].root) if case["tool"] == "Bash"]
    by_round = [[_rate(seat, commands) for seat in seats] for _ in range(rounds)]
    rates = list(map(statistics.median, zip(*by_round, strict=True)))
    yield [f"In process, {len(commands):,} commands", "Decisions a second", "tool-guard's lead"]
    for seat, rate in zip(seats, rates, strict=True):
        yield [seat.contender.name, f"{rate:,.0f}", f"{rates[0] / rate:.2f}x"]


def accuracy_table():
    """The labelled cases that need no policy, through each guard's hook with its default settings."""
    yield ["Guard", "Missed", "Needlessly stopped"]
    for seat in map(Seat, CONTENDERS):
        stopped = {"stop": [], "pass": []}
        for case in cases(seat.root):
            if case["policy"] == "open" and "id" in case:
                stopped[case["expect"]].append(seat.stops(case["tool"], case["input"]))
        missed, needless = stopped["stop"].count(False), stopped["pass"].count(True)
        name = f"{seat.contender.name} {seat.contender.version()}"
        yield [name, f"{missed} of {len(stopped['stop'])}", f"{needless} of {len(stopped['pass'])}"]
