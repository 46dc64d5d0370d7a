"""mongosh, which is JavaScript with a `db` and a few commands of its own."""

from __future__ import annotations

import re

from tool_guard.core.effects import Kind
from tool_guard.core.text import UNKNOWN, word_set
from tool_guard.languages.javascript.library import Library
from tool_guard.languages.values import Ref

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tool_guard.languages.values import Value

_OWN_COMMANDS = re.compile(r"^[ \t]*+(?:show|use)[ \t]++[\w-]++", re.MULTILINE)
_HELPERS = word_set("print printjson ObjectId ISODate UUID NumberLong NumberInt quit exit")
_READS = word_set("""
find findOne count countDocuments estimatedDocumentCount distinct aggregate explain stats getIndexes getCollection
getCollectionNames getCollectionInfos getSiblingDB getName getMongo getDBNames getUsers getRoles version serverStatus
hostInfo currentOp hello isMaster status conf limit skip sort pretty toArray forEach map hasNext next size dataSize
ping listDatabases listCollections dbStats collStats buildInfo
""")
_ROOTS = ("db", "rs", "sh")


class _Shell(Library):
    LANGUAGE = "mongosh"
    IS_DATABASE_SHELL = True

    def follow(self, text: str) -> None:
        super().follow(_OWN_COMMANDS.sub("", text))
        if "$out" in text or "$merge" in text:
            self.actions.add(Kind.CHANGE, "the database ($out or $merge)")

    def named(self, name: str, subject: Value = UNKNOWN) -> Value:
        if name in _HELPERS:
            return Ref(".log" if name.startswith("print") else ".compute")
        if name.endswith("().forEach"):
            return Ref(".forEach")
        return Ref(name) if name.partition(".")[0] in _ROOTS else super().named(name, subject)

    def index(self, owner: Value, key: Value) -> Value:
        is_any_collection = type(owner) is Ref and owner.name == "db" and key == UNKNOWN
        return Ref("db.a collection") if is_any_collection else super().index(owner, key)

    def escape(self, value: Value) -> None:
        if type(value) is not Ref or not value.name.endswith("()"):
            super().escape(value)

    def undescribed(self, callee: Ref, arguments: list[Value]) -> Value:
        method = callee.name.rpartition(".")[2]
        if callee.name.partition(".")[0] not in _ROOTS:
            return super().undescribed(callee, arguments)
        if method in ("runCommand", "adminCommand") and arguments and isinstance(arguments[0], dict | str):
            method = arguments[0] if isinstance(arguments[0], str) else next(iter(arguments[0]), "")
            callee = Ref(f"db.{method}")
        if method not in _READS:
            self.actions.add(Kind.CHANGE, f"the database ({method})")
            super().undescribed(callee, arguments)
        return Ref(callee.name + "()")


analyse = _Shell.analyse
