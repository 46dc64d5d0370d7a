"""Bash: from text to a tree to the commands that it runs. Here are the words that the shell keeps for itself."""

CLOSERS = frozenset(["then", "elif", "else", "fi", "do", "done", "esac", "}"])
OPENERS = frozenset(["if", "while", "until", "for", "select", "case", "{", "[[", "function", "coproc"])
RESERVED = CLOSERS | OPENERS | {"in", "]]", "!"}
# The module under `builtins` that carries out each one. All other commands are programs.
BUILTINS = {
    name: module
    for module, names in {
        "printing": "echo printf",
        "folders": "cd chdir pushd popd dirs pwd",
        "declaring": "declare typeset local export readonly unset let",
        "reading": "read mapfile readarray getopts",
        "testing": "test [",
        "running": "eval source . exec command builtin trap",
        "leaving": "true false : exit logout return break continue wait",
        "settings": "set shopt shift alias unalias hash enable umask ulimit",
        "interactive": "type help times caller jobs fg bg disown suspend history fc bind complete compgen compopt",
    }.items()
    for name in names.split()
}
