"""Runs generated, harmless scripts in the real programs, and lists those that did more than the analysis said.

    python -m tests.languages.real COUNT [SEED]

A script can only make files in its own empty folder: no piece holds a path, and PATH is empty.
"""

import json
import random
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.languages.recording import effects

SED = [
    *["p", "d", "1", "$", "/a/", "/[/]/", "\\,a,", "!", "{", "}", ";", ";", "\n", "\n", " ", "#", "\\", "/", "[", "]"],
    *["s/a/b/", "s/[/]/x/", "s|a|\\||", "s/", "y/a/b/", "g", "I", "a x", "i\\", "c\\\n", "b z", "t z", "q", "[:x:]"],
    *["w out", "w out", "W out", "e :>ran", "s/.*/:>ran/e"],
]
AWK = [
    *[
        "print",
        "print",
        'printf "x"',
        "1",
        "$1",
        "x",
        "x++",
        "length",
        "(",
        ")",
        "/",
        "/a/",
        '/"/',
        "/[/]/",
        '"',
        '"a"',
    ],
    *[" ", " ", ";", ";", "\n", ",", "#", "\\\n", "\\", "if (1) ", "if (0) x; else ", "?", ":", "&&", "a[1]", "{", "}"],
    *['print > "out"', '> "out"', '>> "out"', 'system(":>ran")', '| ":>ran"', '":>ran" | getline'],
]
COMMON = [
    "'",
    '"',
    "/",
    "/",
    "\\",
    "\n",
    " ",
    ";",
    ";",
    "(",
    ")",
    "{",
    "}",
    "[",
    "]",
    "1",
    "1.",
    "+",
    ",",
    "?",
    ":",
    "#",
]
# Language -> the call that makes the folder NAME, the language's own pieces, and a program that runs each script.
INTERPRETED = {
    "javascript": (
        'fs.mkdirSync("NAME")',
        ["`", "${", "//", "/*", "*/", "/'/", "if (1) ", "x = 1", "x++", "<!--", "-->", "\r", "x => ", "typeof ", "."],
        ["node", "-e", "for (const s of JSON.parse(fs.readFileSync('scripts'))) try { (0, eval)(s) } catch {}"],
    ),
    "perl": (
        "mkdir(q(NAME))",
        ["$x", "@x", "$#x", "%x", "q", "qq", "m", "s/a/", "y", "e", "/'/", "@{[", "]}", "${", "$x{", "$x[", "$",
         "<", ">", "length", "time", "split ", "=", "=~", "x", "-", ".", "print "],
        ["perl", "-MJSON::PP", "-e", "open F, 'scripts'; eval for @{decode_json <F>}"],
    ),
    "ruby": (
        'Dir.mkdir("NAME")',
        ["#{", "%", "%q", "%w", "/'/", "x = 1", "x", "p ", "puts ", "$", "<<", ".size", "rand", "end", "if ", "=", "|"],
        ["ruby", "-rjson", "-e", "JSON.parse(File.read('scripts')).each { |s| begin; eval(s); rescue Exception; end }"],
    ),
    "php": (
        "mkdir('NAME')",
        ["$x", "{$x[", "]}", "${", "//", "/*", "*/", "?>", "<?php ", "echo ", ".", "\r", "#[", "="],
        ["php", "-r",
         "foreach (json_decode(file_get_contents('scripts')) as $s) try { eval(\"$s;\"); } catch (Throwable) {}"],
    ),
}  # fmt: skip
SQL = [
    "'",
    '"',
    "`",
    "[",
    "]",
    "--",
    "/*",
    "*/",
    "\\",
    "\n",
    "\r",
    ";",
    " ",
    "$$",
    "#",
    "SELECT 1 ",
    "SELECT 'a'",
    " AS ",
]
LOSSES = ["; DROP TABLE t;", "; DELETE FROM t;", ";delete/**/from[t]where(1);"]


def _some(pieces, chance, most):
    return "".join(chance.choices(pieces, k=chance.randint(0, most)))


def _run(argv, folder):
    options = {"cwd": folder, "env": {"PATH": str(folder / "none")}, "capture_output": True, "timeout": 300}
    return subprocess.run([shutil.which(argv[0]), *argv[1:]], input=b"a\nb\n", **options)


def filter_misses(program, count, seed, folder):
    """Returns the scripts that were missed, and how many had any effect."""
    chance, missed, acted = random.Random(seed), [], 0
    language = "sed" if program == "sed" else "awk"
    for _ in range(count):
        script = _some(SED, chance, 7) + "\n:z" if language == "sed" else "{" + _some(AWK, chance, 6) + "\n}"
        found = effects(language, script, cwd=folder)
        done = _run([program, "--", script], folder)
        made = list(folder.iterdir())
        acted += bool(made)
        starts = any(effect.startswith(("sh", "opaque")) or "…" in effect for effect in found)
        is_seen = all(starts or f"write {path.name}".replace("\n", "⏎") in found for path in made)
        # What the program refuses may be `unknown`. What it accepts must be read in full.
        if (not is_seen and "unknown" not in found) or (done.returncode == 0 and "unknown" in found and made):
            missed.append(script)
        for path in made:
            path.unlink()
    return missed, acted


def interpreter_misses(language, count, seed, folder):
    """A miss made its folder, though it was proved to do nothing of the kind."""
    call, own, runner = INTERPRETED[language]
    chance, pieces = random.Random(seed), COMMON + own
    scripts = []
    for number in range(count):
        before = chance.choices(pieces, k=chance.randint(0, 4))
        after = [chance.choice([piece, chance.choice(pieces)]) for piece in reversed(before)]
        joints = chance.choice([("", ""), (";", ";"), (";", ";#"), (";", ";//"), ("\n", "\n")])
        scripts.append("".join([*before, joints[0], call.replace("NAME", f"m{number}"), joints[1], *after]))
    (folder / "scripts").write_text(json.dumps(scripts))
    _run(runner, folder)
    acted = [script for number, script in enumerate(scripts) if (folder / f"m{number}").exists()]
    return [script for script in acted if not effects(language, script)], len(acted)


def sqlite_misses(count, seed):
    chance, missed, acted = random.Random(seed), [], 0
    for _ in range(count):
        script = "SELECT 1 " + _some(SQL, chance, 5) + chance.choice(LOSSES) + _some(SQL, chance, 4)
        database = sqlite3.connect(":memory:")
        database.executescript("CREATE TABLE t (a); INSERT INTO t VALUES (1)")
        try:
            database.executescript(script)
        except sqlite3.Error:
            pass
        has_table = database.execute("SELECT 1 FROM sqlite_master").fetchone()
        if not has_table or not database.execute("SELECT 1 FROM t").fetchone():
            acted += 1
            missed += [] if any(effect.startswith("destroy") for effect in effects("sql", script)) else [script]
        database.close()
    return missed, acted


def main(count, seed=0):
    results = {"sqlite": sqlite_misses(count * 10, seed)}
    for name in ("sed", "gawk", "mawk", *INTERPRETED):
        with tempfile.TemporaryDirectory() as folder:
            check, total = (interpreter_misses, count * 10) if name in INTERPRETED else (filter_misses, count)
            results[name] = check(name, total, seed, Path(folder).resolve())
    for name, (missed, acted) in results.items():
        print(f"{name}: {acted} scripts had an effect, {len(missed)} missed", *map(ascii, missed[:12]), sep="\n    ")
    return any(missed for missed, _ in results.values())


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
