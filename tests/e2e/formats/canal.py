"""Canal's flat messages for MySQL."""

import re
from itertools import groupby
from typing import ClassVar

from formats.base import EPOCH, STATEMENT, Consumer, Producer, change, members, name_parts, record
from wire import dumps, loads

# The MySQL type and JDBC code for each of Connect's.
TYPES = {
    "int32": ("int(11)", 4),
    "int64": ("bigint(20)", -5),
    "double": ("double", 8),
    "boolean": ("tinyint(1)", -6),
    "string": ("varchar(255)", 12),
    "array": ("json", 12),
}
_BOOLEANS = {"0": False, "1": True}
# Each family of MySQL types, its JDBC codes, and how to read its text.
_FAMILIES = [
    (r"tinyint\(1\)|bool(ean)?", (-7, -6, 16), _BOOLEANS.__getitem__),
    (r"(tiny|small|medium|big)?int\b.*", (-6, -5, 3, 4, 5), int),
    (r"(decimal|double|float)\b.*", (3, 6, 7, 8), loads),
    (r"(var)?char\b.*|(long)?text", (-1, 1, 12, 2005), str),
    (r"json", (-1, 12), loads),
]


def _cells(row):
    def text(value):
        if value is None or isinstance(value, str):
            return value
        return dumps(int(value) if isinstance(value, bool) else value)

    return {name: text(value) for name, value in row.items()}


class Canal(Producer):
    format = "canal"
    connector = "mysql"
    names_key = True
    has_old_rows = True
    types: ClassVar = {"rush": "boolean"}
    KINDS: ClassVar = {"r": "INSERT", "c": "INSERT", "u": "UPDATE", "d": "DELETE", "t": "TRUNCATE"}

    def __init__(self, rng, key_only):
        super().__init__(rng, key_only)
        self.whole_old_rows = self.toss()
        self.queries = self.toss()

    def records(self, history):
        messages = []
        for transaction in history.transactions:
            logged = [each for each in transaction.changes if each.op != "u" or each.changed]
            for (op, _), run in groupby(logged, lambda each: (each.op, each.table.name)):
                messages += self._statement(transaction.number, op, list(run))
            if transaction.statement:
                table = transaction.changes[0].table
                sql = f"ALTER TABLE {table.name} ALTER email SET DEFAULT '{transaction.statement}'"
                messages.append(self._message(transaction.number, table, "ALTER", sql, isDdl=True))
        return list(map(record, messages))

    @staticmethod
    def _message(batch, table, kind, sql, **rest):
        database, name = name_parts(table)
        message = {"data": None, "database": database, "es": EPOCH * 1000, "gtid": "", "id": batch}
        message |= {"isDdl": False, "mysqlType": None, "old": None, "pkNames": None, "sql": sql}
        return message | {"sqlType": None, "table": name, "ts": EPOCH * 1000, "type": kind} | rest

    def _statement(self, batch, op, changes):
        table, kind = changes[0].table, self.KINDS[op]
        if op == "t":
            return [self._message(batch, table, kind, f"TRUNCATE TABLE {table.name}", isDdl=True)]
        types = {name: TYPES[schema["type"]] for name, schema in table.columns.items()}
        rows = {
            "data": [_cells(each.row) for each in changes],
            "mysqlType": {name: mysql for name, (mysql, _) in types.items()},
            "old": list(map(self._old, changes)) if op == "u" else None,
            "pkNames": list(table.key),
            "sqlType": {name: code for name, (_, code) in types.items()},
        }
        logged = [self._message(batch, table, "QUERY", changes[0].query)] if self.queries else []
        return [*logged, self._message(batch, table, kind, "", **rows)]

    def _old(self, each):
        return _cells({n: each.old[n] for n in (each.old if self.whole_old_rows else each.changed)})


class CanalConsumer(Consumer):
    sink: ClassVar = {"format": "canal"}
    OPS: ClassVar = {"INSERT": "c", "UPDATE": "u", "DELETE": "d"}

    def events(self, framed):
        message = framed["value"]
        optional = "data es gtid id mysqlType old pkNames sql sqlType ts"
        members(message, "database table type isDdl", optional)
        table = f"{message['database']}.{message['table']}"
        if message["type"] == "TRUNCATE":
            assert message["isDdl"] and not message.get("data"), message
            sql = (message.get("sql") or "").replace("`", "")
            assert not sql or sql.endswith(message["table"]), f"it names another table: {message}"
            yield change("t", table, None, None, None, framed)
        elif message.get("data") is None:
            yield STATEMENT
        else:
            yield from self._changes(table, message, framed)

    def _changes(self, table, message, framed):
        op, data = self.OPS[message["type"]], message["data"]
        assert data and message["isDdl"] is False, message
        assert op == "u" or not message.get("old"), message
        readers = self._readers(message)

        def row(cells):
            assert all(cell is None or isinstance(cell, str) for cell in cells.values()), cells
            return {name: None if v is None else readers[name](v) for name, v in cells.items()}

        key = framed["key"]
        if isinstance(key, dict) and all(isinstance(cell, str) for cell in key.values()):
            framed = framed | {"key": row(key)}
        for cells, old in zip(data, message.get("old") or [None] * len(data), strict=True):
            is_partial = op == "d" and not self.full_old_rows
            assert is_partial or list(cells) == list(readers), f"wrong type lists: {message}"
            before, after = (row(cells), None) if op == "d" else (None, row(cells))
            if old is not None:
                before = after | row(old)
            yield change(op, table, before, after, message.get("pkNames"), framed)

    @staticmethod
    def _readers(message):
        assert list(message["mysqlType"]) == list(message["sqlType"]), message
        readers = {}
        for name, kind in message["mysqlType"].items():
            ((_, codes, read),) = [f for f in _FAMILIES if re.fullmatch(f[0], kind.lower())][:1]
            assert message["sqlType"][name] in codes, f"the types of {name} differ: {message}"
            readers[name] = read
        return readers
