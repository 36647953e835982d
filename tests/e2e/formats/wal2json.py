"""PostgreSQL's wal2json plug-in, in both versions of its format."""

import re
from typing import ClassVar

from formats.base import (
    DEFAULT_EMAIL,
    STATEMENT,
    Consumer,
    Producer,
    change,
    is_number,
    marker,
    members,
    name_parts,
    record,
    zipped,
)
from wire import loads

# The name and OID of the type for each of Connect's.
TYPES = {
    "int32": ("integer", 23),
    "int64": ("bigint", 20),
    "double": ("numeric", 1700),
    "boolean": ("boolean", 16),
    "string": ("text", 25),
    "array": ("text[]", 1009),
}
_OIDS = dict(TYPES.values())
_TIMESTAMP = "2023-11-14 22:13:20.5+00"
_ELEMENT = re.compile(r'"((?:[^"\\]|\\.)*)"|([^",]+)', re.DOTALL)


def array_text(items):
    def element(item):
        if item and not re.search(r'[{}",\\ \t\n\r\v\f]', item):
            return item
        return '"' + re.sub(r'(["\\])', r"\\\1", item) + '"'

    return "{" + ",".join(map(element, items)) + "}"


def _array(text):
    assert text[0] + text[-1] == "{}", f"not an array: {text}"
    return [
        bare or re.sub(r"\\(.)", r"\1", quoted, flags=re.DOTALL)
        for quoted, bare in _ELEMENT.findall(text[1:-1])
    ]


def _decoded(kind, value):
    """Asserts that the plug-in could have written the value for the type."""
    if value is None:
        return None
    if kind in ("smallint", "integer", "bigint"):
        assert type(value) is int, f"{value!r} is not {kind}"
    elif re.match("numeric|real|double precision", kind):
        assert is_number(value), f"{value!r} is not {kind}"
    else:
        assert type(value) is (bool if kind == "boolean" else str), f"{value!r} is not {kind}"
    if kind.endswith("[]"):
        return _array(value)
    return loads(value) if kind in ("json", "jsonb") else value


class _Wal2json(Producer):
    format = "wal2json"
    unsent = True
    key_only_choices = (False, True)

    def __init__(self, rng, key_only):
        super().__init__(rng, key_only)
        self.names_key = self.toss()
        self.positions = self.toss()
        self.extras = [
            name for name in ("typeoid", "position", "optional", "default") if self.toss()
        ]

    def column(self, table, name, value):
        """All that the plug-in can say of a column."""
        schema = table.columns[name]
        kind, oid = TYPES[schema["type"]]
        return {
            "name": name,
            "type": kind,
            "typeoid": oid,
            "value": array_text(value) if isinstance(value, list) else value,
            "optional": schema["optional"],
            "position": list(table.columns).index(name) + 1,
            "default": f"'{DEFAULT_EMAIL}'::text" if name == "email" else None,
        }

    def columns(self, table, row, extras):
        shown = ["name", "type", "value", *(extra for extra in self.extras if extra in extras)]
        return [
            {member: fact for member, fact in self.column(table, *cell).items() if member in shown}
            for cell in row.items()
        ]

    def key_columns(self, table):
        columns = self.columns(table, dict.fromkeys(table.key), ["typeoid"])
        return [{m: fact for m, fact in column.items() if m != "value"} for column in columns]


class Wal2json1(_Wal2json):
    ops = "cudk"
    omits_old_nulls = True
    KINDS: ClassVar = {"r": "insert", "c": "insert", "u": "update", "d": "delete"}

    def records(self, history):
        records = []
        for transaction in history.transactions:
            changes = list(map(self._change, transaction.changes))
            if transaction.statement:
                message = {"kind": "message", "transactional": True, "prefix": "audit"}
                changes.append(message | {"content": transaction.statement})
            records.append(self._message(transaction.number, changes))
            records += [self._message(transaction.number, [])] if transaction.heartbeat else []
        return records

    def _message(self, xid, changes):
        position = {"xid": xid, "nextlsn": f"0/{xid * 4096:X}", "timestamp": _TIMESTAMP}
        return record((position if self.positions else {}) | {"change": changes})

    @staticmethod
    def _arrays(prefix, columns):
        order = ("name", "type", "typeoid", "position", "optional", "default", "value")
        return {f"{prefix}{m}s": [c[m] for c in columns] for m in order if m in columns[0]}

    def _change(self, each):
        table = each.table
        schema, name = name_parts(table)
        item = {"kind": self.KINDS[each.op], "schema": schema, "table": name}
        if each.new:
            item |= self._arrays("column", self.columns(table, each.sent, self.extras))
        if self.names_key:
            keys = self._arrays("pk", self.key_columns(table))
            item["pk"] = {"pknames": keys["pknames"], "pktypes": keys["pktypes"]}
        if each.old:
            old = {name: v for name, v in self.old_image(each).items() if v is not None}
            item["oldkeys"] = self._arrays("key", self.columns(table, old, ["typeoid"]))
        return item


class Wal2json2(_Wal2json):
    ACTIONS: ClassVar = {"r": "I", "c": "I", "u": "U", "d": "D", "t": "T"}

    def records(self, history):
        messages = []
        for transaction in history.transactions:
            body = list(map(self._change, transaction.changes))
            if transaction.statement:
                message = {"action": "M", "transactional": True, "prefix": "audit"}
                body.append(message | {"content": transaction.statement})
            for message in ({"action": "B"}, *body, {"action": "C"}):
                position = {"xid": transaction.number, "timestamp": _TIMESTAMP}
                position["lsn"] = f"0/{len(messages) * 64 + 4096:X}"
                if message["action"] in "BC":
                    position["nextlsn"] = "0/FFFFF0"
                opening = {"action": message["action"]} | (position if self.positions else {})
                messages.append(opening | message)
        return list(map(record, messages))

    def _change(self, each):
        table = each.table
        schema, name = name_parts(table)
        message = {"action": self.ACTIONS[each.op], "schema": schema, "table": name}
        if each.new:
            message["columns"] = self.columns(table, each.sent, self.extras)
        if each.old:
            message["identity"] = self.columns(table, self.old_image(each), ["typeoid"])
        if self.names_key and each.op != "t":
            message["pk"] = self.key_columns(table)
        return message


class _Wal2jsonConsumer(Consumer):
    unsent = True

    def change(self, op, item, new, old, key, framed):
        """`new`, `old` and `key` are lists of columns in the form of version 2."""
        table = f"{item['schema']}.{item['table']}"
        assert (new is not None) == (op in "cu"), f"wrong images: {item}"
        assert old is None or op in "ud", f"wrong images: {item}"
        types = {}
        for column in (*(new or ()), *(old or ()), *(key or ())):
            name, kind = column["name"], column["type"]
            if column.get("value", True) is not None:
                assert types.setdefault(name, kind) == kind, f"{name} has two types: {item}"
            if "typeoid" in column:
                assert column["typeoid"] == _OIDS.get(kind), f"{name} has a wrong OID: {item}"
            assert column.get("optional", True) or column["value"] is not None, item
        before, after = self._row(old), self._row(new)
        after = after and self.with_unsent(op, table, after)
        return change(op, table, before, after, key and [c["name"] for c in key], framed)

    @staticmethod
    def _row(columns):
        if columns is None:
            return None
        named = zipped([column["name"] for column in columns], columns)
        return {name: _decoded(c["type"], c["value"]) for name, (c,) in named.items()}


class Wal2json1Consumer(_Wal2jsonConsumer):
    sink: ClassVar = {"format": "wal2json", "version": 1}
    ops = "cudk"
    OPS: ClassVar = {"insert": "c", "update": "u", "delete": "d"}
    ARRAYS = "columnnames columntypes columntypeoids columnpositions columnoptionals"
    ARRAYS += " columndefaults columnvalues"

    def events(self, framed):
        members(framed["value"], "change", "xid nextlsn timestamp origin")
        for item in framed["value"]["change"]:
            if item["kind"] == "message":
                members(item, "kind transactional prefix content")
                yield STATEMENT
                continue
            members(item, "kind schema table", f"{self.ARRAYS} pk oldkeys")
            new = self._columns_of(item, "column")
            old = self._columns_of(item.get("oldkeys", {}), "key")
            key = self._columns_of(item.get("pk", {}), "pk")
            event = self.change(self.OPS[item["kind"]], item, new, old, key, framed)
            if old and self.full_old_rows:
                nulls = dict.fromkeys(self._columns[event.table])
                event = event._replace(before=nulls | event.before)
            yield event

    @staticmethod
    def _columns_of(arrays, prefix):
        facts = {m[len(prefix) : -1]: array for m, array in arrays.items() if m.startswith(prefix)}
        if not facts:
            return None
        return [dict(zip(facts, each, strict=True)) for each in zip(*facts.values(), strict=True)]


class Wal2json2Consumer(_Wal2jsonConsumer):
    sink: ClassVar = {"format": "wal2json", "version": 2}
    OPS: ClassVar = {"I": "c", "U": "u", "D": "d", "T": "t"}
    POSITION = "xid timestamp origin lsn"
    _open = False

    def events(self, framed):
        message = framed["value"]
        action = message["action"]
        if action in "BC":
            members(message, "action", f"{self.POSITION} nextlsn")
            assert self._open == (action == "C"), "the transaction markers do not alternate"
            self._open = action == "B"
            yield marker("BEGIN" if self._open else "END")
        elif action == "M":
            members(message, "action transactional prefix content", self.POSITION)
            yield STATEMENT
        else:
            members(message, "action schema table", f"{self.POSITION} columns identity pk")
            images = map(message.get, ("columns", "identity", "pk"))
            yield self.change(self.OPS[action], message, *images, framed)

    def finish(self):
        assert not self._open, "the last transaction does not end"
