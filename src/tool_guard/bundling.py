"""Writes the bundle that `loader` reads. Most of the cost of loading bytecode is its names, so few are left in."""

import __future__

import ast
import marshal
import os
import sys
from binascii import crc32
from pathlib import Path
from types import CodeType

Record = tuple[str, int, int, CodeType]
# Each of these shares a chunk, and so its names, with all that it imports at its top.
_CHUNK_LEADERS = [
    f"tool_guard.{name}"
    for name in (
        *("session.calls", "analysis.stages", "secrets.files", "policy.guards.secrets", "programs.targets.aims"),
        *("stakes.reckoning", "stakes.history", "session.saves", "programs.routines.starting", "languages.python"),
    )
]
_SETTLED = {
    "TYPE_CHECKING": False,
    "sys.platform == 'win32'": sys.platform == "win32",
}
_TAKES_REST = 0x0C  # a flag each for `*args` and `**kwargs`


def write_bundle(bundle: str, library: str, kept: dict[str, Record], new: dict[str, str]) -> None:
    """`new` gives the source of each module to compile, from the library's folder."""
    index: dict[str, tuple[int, int]] = {}
    content, draft = bytearray(8), f"{bundle}.{os.getpid()}"
    try:
        records = (kept if is_intact(bundle) else {}) | {name: _compiled(library, path) for name, path in new.items()}
        for leader in (*_CHUNK_LEADERS, *records):
            chunk = _with_imports(leader, records) if leader in _CHUNK_LEADERS else [leader]
            if its := {name: records[name] for name in chunk if name not in index}:
                packed = marshal.dumps(its)
                index |= dict.fromkeys(its, (len(content), len(packed)))
                content += packed
        content[:8] = len(content).to_bytes(8)
        content += marshal.dumps(index)
        with open(draft, "wb") as file:
            file.write(content + crc32(content).to_bytes(4))
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, bundle)
    except OSError:
        if os.path.exists(draft):
            os.unlink(draft)


def is_intact(bundle: str) -> bool:
    try:
        content = Path(bundle).read_bytes()
    except OSError:
        return False
    return content[-4:] == crc32(content[:-4]).to_bytes(4)


def _with_imports(leader: str, records: dict[str, Record]) -> list[str]:
    found = [leader] if leader in records else []
    for name in found:
        names = records[name][3].co_names
        members = [f"{package}.{member}" for package in names if package in records for member in names]
        for other in (name.rpartition(".")[0], *names, *members):
            if other in records and other not in found:
                found.append(other)
    return found


def _compiled(library: str, path: str) -> Record:
    with open(library + path, "rb") as file:
        found, tree = os.fstat(file.fileno()), ast.parse(file.read())
    is_postponed = any(isinstance(node, ast.ImportFrom) and node.module == "__future__" for node in tree.body)
    flags = __future__.annotations.compiler_flag if is_postponed else 0
    code = compile(ast.fix_missing_locations(_Trimming().visit(tree)), "", "exec", flags, dont_inherit=True)
    return path, found.st_size, found.st_mtime_ns, _without_labels(code)


class _Trimming(ast.NodeTransformer):
    """Drops what only tools read. A class keeps the annotations of its fields, for `dataclass` and `NamedTuple`."""

    def visit_If(self, node: ast.If) -> ast.AST | list[ast.stmt]:
        self.generic_visit(node)
        holds = _SETTLED.get(ast.unparse(node.test))
        return node if holds is None else (node.body if holds else node.orelse) or ast.Pass()

    def visit_ImportFrom(self, node: ast.ImportFrom) -> ast.AST:
        return ast.Pass() if node.module == "__future__" else node

    def visit_Expr(self, node: ast.Expr) -> ast.AST:
        return ast.Pass() if isinstance(node.value, ast.Constant) else node

    def visit_arg(self, node: ast.arg) -> ast.AST:
        return ast.arg(node.arg)

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        node.returns = None
        return self.generic_visit(node)


def _without_labels(code: CodeType) -> CodeType:
    """Lines, qualified names and the names of local variables only serve a traceback."""
    constants = [_without_labels(each) if isinstance(each, CodeType) else each for each in code.co_consts]
    arguments = code.co_argcount + code.co_kwonlyargcount + (code.co_flags & _TAKES_REST).bit_count()
    names = [
        name if at < arguments or name in code.co_cellvars else sys.intern(f"_{at}")
        for at, name in enumerate(code.co_varnames)
    ]
    return code.replace(
        co_consts=tuple(constants), co_linetable=b"", co_qualname=code.co_name, co_varnames=tuple(names)
    )
