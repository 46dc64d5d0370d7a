"""Seeded random bash scripts. Their only programs are markers that do not exist, and they write only to `.o*`."""

import random

VARIABLES = ["x", "y", "xy", "v"]
TEXTS = ["a", "b", "ab", "a.b.c", "d/e", "1", "07", "-n", "a=b", "a:b", "é", "%s", "a,b", "+", "@", "a#b", "]", "if"]
QUOTED = [
    *TEXTS,
    "",
    " ",
    "a b",
    " a  b ",
    "*",
    "*.txt",
    "#",
    ";",
    ")",
    "(",
    "}",
    "{a,b}",
    "~",
    "\n",
    "a\nb",
    "|",
    "\t",
]
GLOBS = ["*.txt", "?.txt", "[ab].txt", "[!a]*.txt", "d/*", "*/f*", ".h*", "no*", "d*/", "[[:alpha:]].txt", "'a'*.txt"]
BRACES = ["{a,b}", "{1..3}", "{a..c}", "{,b}", "{a,{b,c}}", "{03..1}", "{a}", "{}", "{1..7..3}", "{a,'b c'}", "{a,b"]
ESCAPES = ["\\n", "\\t", "\\x41", "\\101", "\\\\", "\\'", "\\u00e9", "\\cA", "\\q", "a", " ", '"']
PATTERNS = ["a", "*a", "a*", "?", "*.", ".*", "[ab]", "*", "b", "'*'", '"a"', "\\a", "[!a]", " ", "*b*"]
OPERATORS = ["+", "-", "*", "<", ">", "==", "&&", "||", "&", "|", "^", "<<", ",", "%", "/", ">=", "!="]
FILES = {"a.txt": "", "b.txt": "", "c d.txt": "", ".hidden": "", "d/f1": "", "d/f2": "", "d/e/g": ""}


class Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.markers = self.depth = self.functions = self.loops = 0
        self.bodies = []

    def one_of(self, *choices):
        """Strings as they are, and functions called. Deep in a script only the first two are taken."""
        choice = self.random.choice(choices[:2] if self.depth > 4 else choices)
        self.depth += 1
        text = choice() if callable(choice) else choice
        self.depth -= 1
        return text

    def some(self, make, least, most, between=""):
        return between.join(make() for _ in range(self.random.randint(least, most)))

    def pick(self, choices):
        return self.random.choice(choices)

    def name(self):
        return self.pick(VARIABLES)

    def script(self):
        text = "".join(f"{name}={self.single()}; " for name in VARIABLES if self.random.random() < 0.7)
        text = self.pick(["", "unset u n r x y xy v; ", "unset u n r x y xy v; "]) + text
        text += self.pick(["", "", "set -- p 'q r' ''; ", "r=(p 'q r' s); ", "n=3; "])
        text += self.some(lambda: self.statement() + self.ending(), 1, 3) + self.newline()
        while self.random.random() < 0.15:
            at = self.random.randrange(len(text))
            text = text[:at] + "\\\n" + text[at:]
        return text

    def newline(self):
        bodies, self.bodies = self.bodies, []
        return self.pick(["\n", "\n", " # it's $(no) \\\n", "\n\n"] if not bodies else ["\n"]) + "".join(bodies)

    def ending(self):
        return self.newline() if self.bodies or self.random.random() < 0.4 else self.pick([";", "; ", " ; "])

    def block(self):
        return self.some(lambda: self.statement() + self.ending(), 1, 2)

    def statement(self):
        return self.one_of(
            self.marker,
            self.marker,
            self.assignment,
            self.builtin,
            self.compound,
            lambda: f"{self.statement()} {self.pick(['&&', '||'])} {self.statement()}",
            lambda: f"{self.marker()} {self.pick(['|', '|&'])} {self.marker()}",
        )

    def marker(self):
        self.markers += 1
        number = self.markers
        name = self.pick(["M{}", "M{}", "M{}", "'M{}'", '"M"{}', "\\M{}", "E=1 M{}", "command M{}"]).format(number)
        return " ".join([name, self.some(self.word, 0, 3, " "), self.redirect() if self.random.random() < 0.2 else ""])

    def redirect(self):
        return self.one_of(
            lambda: self.pick([">", ">>", "2>", "&>", ">|", "3>", "> ", "<>", ">&"]) + self.output_file(),
            lambda: self.pick(["2>&1", ">&2", "<a.txt", ">/dev/null", "<&-", "0<b.txt"]),
            lambda: f"<<<{self.word()}",
            self.heredoc,
        )

    def output_file(self):
        # Hidden, because whether a glob sees a file that another stage of its pipeline makes is a race.
        return ".o" + self.pick(["1", "2", "'3 4'", '"5"', "$((2+4))", "\\7", "${u:-8}", "$(echo 9)"])

    def heredoc(self):
        waiting, self.bodies = self.bodies, []
        operator, closer = self.pick(
            [("<<E", "E"), ("<<'E'", "E"), ("<<-E", "\tE"), ('<< "E F"', "E F"), ("<<\\E", "E")]
        )
        body = self.some(
            lambda: self.one_of("it's", " E", self.in_quotes, self.in_quotes, '"', "\t)", "#") + "\n", 0, 2
        )
        self.bodies = [*waiting, f"{body}{closer}\n"]
        return operator

    def assignment(self):
        return self.one_of(
            lambda: f"{self.name()}={self.word()}",
            lambda: f"{self.name()}+={self.word()}",
            lambda: f"r=({self.some(self.word, 0, 3, ' ')})",
            lambda: f"r+=({self.word()})",
            lambda: f"r[{self.pick(['0', '1', '4', 'n', '1+1'])}]={self.word()}",
            lambda: (
                f"{self.pick(['export', 'declare', 'local', 'readonly', 'declare -u'])} {self.name()}={self.word()}"
            ),
            lambda: f"n=$(({self.expression()}))",
            lambda: "IFS=" + self.pick([":", "' :'", "''", "a", "$'\\n'"]),
        )

    def builtin(self):
        return self.one_of(
            lambda: f"set -- {self.some(self.word, 0, 3, ' ')}",
            lambda: self.pick(["shift", f"unset {self.name()}", "cd d", "cd ..; cd work", "cd none", "set -f", "true"]),
            lambda: f"read {self.pick(['', '-r '])}{self.name()} {self.pick(['', 'y', 'y v'])} <<<{self.word()}",
            lambda: f"printf -v {self.name()} {self.format()} {self.word()}",
            lambda: f"eval {self.requoted()}",
            lambda: f"trap {self.requoted()} EXIT",
            lambda: f"mapfile -t r <<<{self.word()}",
            lambda: f"read -ra r <<<{self.word()}",
            lambda: self.pick(["false", "shopt -s nullglob", "break", "continue", "return", "exit"]),
        )

    def format(self):
        return self.pick(["%s", "'%s\\n'", "'<%3s>'", "'%s-%s'", "%b", "%.1s", "'%-2s|'", "%c", "'%%%s'"])

    def requoted(self):
        return "'" + self.apart().replace("'", "'\\''") + "'"

    def apart(self):
        """Statements whose here-documents end among them."""
        waiting, self.bodies = self.bodies, []
        text = self.one_of(self.printer, self.marker, self.printer, self.block)
        text += self.newline() if self.bodies else ""
        self.bodies = waiting
        return text

    def printer(self):
        return self.one_of(
            lambda: f"echo {self.word()}",
            lambda: f"echo -n {self.word()} {self.word()}",
            lambda: f"printf {self.format()} {self.word()} {self.word()}",
            lambda: f"echo -e '{self.pick(ESCAPES[:5])}'",
        )

    def compound(self):
        return self.one_of(
            lambda: f"{{ {self.block()} }}",
            lambda: f"( {self.block()})",
            lambda: f"if {self.block()} then {self.block()} {self.one_of('', lambda: 'else ' + self.block())} fi",
            lambda: f"for {self.name()} in {self.some(self.word, 0, 2, ' ')}; do {self.block()} done",
            self.counting_loop,
            lambda: f"while read -r {self.name()}; do {self.block()} done <<<{self.word()}",
            lambda: f"case {self.word()} in a*) {self.block()} {self.pick(['', ' ;; (b|c)', ' ;& *)'])} ;; esac",
            lambda: f"[[ {self.word()} {self.pick(['==', '!=', '<', '=~'])} {self.word()} ]]",
            lambda: f"[ -n {self.word()} ]",
            lambda: f"{self.comparison()} && {self.assignment()} || {self.assignment()}",
            lambda: f"case ${self.name()} in {self.arm()} {self.arm()} esac",
            lambda: f"((n = {self.expression()}))",
            lambda: f"{{ {self.block()} }} {self.redirect()}",
            lambda: f"{self.pick(['!', 'time'])} {self.marker()}",
            self.function,
        )

    def comparison(self):
        form = self.pick(['[ "${}" {} {} ]', "[[ ${} {} {} ]]"])
        return form.format(self.name(), self.pick(["=", "!="]), self.pick([*PATTERNS[:-2], "$x", '"$y"']))

    def arm(self):
        pattern = self.pick([*PATTERNS[:-2], "$x", '"$y"', "a|b|''"])
        return f"{pattern}) {self.assignment()}{self.ending()} {self.pick([';;', ';;', ';&', ';;&'])}"

    def counting_loop(self):
        self.loops += 1
        counter = f"i{self.loops}"
        return f"for (({counter}=0; {counter}<3; {counter}++)); do {self.block()} done"

    def function(self):
        self.functions += 1
        name = f"f{self.functions}"
        head = self.pick([f"{name}()", f"function {name}", f"{name} ( )"])
        return f"{{ {head} {{ {self.block()} }}; {name} {self.some(self.word, 0, 2, ' ')}; }}"

    def word(self):
        return self.some(self.piece, 1, 2)

    def single(self):
        return f"'{self.pick(QUOTED)}'"

    def piece(self):
        return self.one_of(
            lambda: self.pick(TEXTS),
            lambda: f"${self.name()}",
            self.single,
            lambda: f'"{self.some(self.in_quotes, 0, 2)}"',
            lambda: f'"{self.expansion()}"',
            lambda: "\\" + self.pick("a $'\"\\*#;"),
            lambda: f"$'{self.some(lambda: self.pick(ESCAPES), 0, 2)}'",
            lambda: self.pick([*GLOBS, *BRACES, "~", "~/a", "a=~/b", "\\$"]),
            self.expansion,
            self.expansion,
        )

    def in_quotes(self):
        return self.one_of(
            lambda: self.pick(QUOTED),
            lambda: f"${self.name()}",
            lambda: self.pick(["\\$", '\\"', "\\\\", "\\a", "'", "\\`"]),
            self.expansion,
        )

    def expansion(self):
        return self.one_of(
            lambda: f"${{{self.name()}}}",
            lambda: self.pick(["$1", "$2", "$@", "$*", "$#", "${r[@]}", "${r[*]}", "${r[1]}", "${#r[@]}", "${r[-1]}"]),
            lambda: f"${{{self.subject()}{self.pick([':-', '-', ':+', '+', ':='])}{self.some(self.piece, 0, 2)}}}",
            lambda: f"${{{self.subject()}{self.pick(['#', '##', '%', '%%'])}{self.pick(PATTERNS)}}}",
            lambda: f"${{{self.subject()}{self.pick(['/', '//', '/#', '/%'])}{self.pick(PATTERNS)}/{self.piece()}}}",
            lambda: f"${{{self.subject()}{self.pick([':1', ':0:1', ': -1', ':1:-1', '^', '^^', ',,', '@Q', '@U'])}}}",
            lambda: self.pick(["${#x}", "${!v}", "${!r[@]}"]),
            lambda: f"$( {self.apart()})",
            lambda: "`" + self.apart().replace("\\", "\\\\").replace("`", "\\`") + "`",
            lambda: f"$(({self.expression()}))",
        )

    def subject(self):
        return self.pick([*VARIABLES, *VARIABLES, "u", "1", "@", "r[@]", "r[0]"])

    def expression(self):
        return self.one_of(
            lambda: self.pick(["1", "2", "0", "010", "0x1f", "2#11", "-3"]),
            lambda: self.pick(["n", "$n", "n++", "--n", "${#x}"]),
            lambda: f"{self.expression()} {self.pick(OPERATORS)} {self.expression()}",
            lambda: f"({self.expression()}) ? {self.expression()} : {self.expression()}",
            lambda: f"!({self.expression()})",
        )


def script(seed):
    return Generator(seed).script()
