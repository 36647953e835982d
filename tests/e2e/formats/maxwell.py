"""Maxwell's daemon for MySQL."""

from typing import ClassVar

from formats.base import (
    EPOCH,
    STATEMENT,
    Consumer,
    Producer,
    change,
    members,
    name_parts,
    record,
    same,
)
from wire import dumps


def _cells(row):
    """MySQL's booleans are integers."""
    return {name: int(value) if isinstance(value, bool) else value for name, value in row.items()}


class Maxwell(Producer):
    format = "maxwell"
    connector = "mysql"
    ops = "cudk"
    has_old_rows = True
    types: ClassVar = {"rush": "boolean"}
    TYPES: ClassVar = {"r": "bootstrap-insert", "c": "insert", "u": "update", "d": "delete"}

    def __init__(self, rng, key_only):
        super().__init__(rng, key_only)
        self.names_key = self.toss()
        self.key_values = self.toss()
        self.queries = self.toss()
        self.array_keys = self.toss()

    def records(self, history):
        snapshot, *transactions = history.transactions
        records = []
        for table in {each.table.name: each.table for each in snapshot.changes}.values():
            rows = [self._row(each, {}) for each in snapshot.changes if each.table is table]
            start, complete = (self._bootstrap(table, edge) for edge in ("start", "complete"))
            records += [start, *rows, complete]
        for transaction in transactions:
            # MySQL does not log an update that changes nothing.
            logged = [each for each in transaction.changes if each.op != "u" or each.changed]
            for offset, each in enumerate(logged):
                place = {"commit": True} if each is logged[-1] else {"xoffset": offset}
                records.append(self._row(each, {"xid": transaction.number, **place}))
            records += [self._ddl(transaction.statement)] if transaction.statement else []
        return records

    @staticmethod
    def _bootstrap(table, edge):
        database, name = name_parts(table)
        value = {"database": database, "table": name, "type": f"bootstrap-{edge}", "ts": EPOCH}
        return record(value | {"data": {}})

    @staticmethod
    def _ddl(member):
        column = {"type": "enum", "name": "email", "enum-values": [member]}
        named = {"database": "public", "table": "orders"}
        definition = named | {"columns": [column], "primary-key": ["id"]}
        sql = f"ALTER TABLE orders MODIFY email ENUM('{member}')"
        value = {"type": "table-alter", **named, "old": definition, "def": definition}
        return record(value | {"ts": EPOCH * 1000, "sql": sql}, named)

    def _row(self, each, position):
        database, name = name_parts(each.table)
        key = {column: each.row[column] for column in each.table.key}
        value = {"database": database, "table": name}
        value |= {"query": each.query} if self.queries and position else {}
        value |= {"type": self.TYPES[each.op], "ts": EPOCH, **position}
        value |= {"primary_key": list(key.values())} if self.key_values else {}
        value |= {"primary_key_columns": list(key)} if self.names_key else {}
        value["data"] = _cells(each.row)
        if each.op == "u":
            value["old"] = _cells({column: each.old[column] for column in each.changed})
        if self.array_keys:
            return record(value, [database, name, [{column: key[column]} for column in key]])
        prefixed = {f"pk.{column}": cell for column, cell in key.items()}
        return record(value, {"database": database, "table": name, **prefixed})


class MaxwellConsumer(Consumer):
    sink: ClassVar = {"format": "maxwell"}
    ops = "cudk"
    OPS: ClassVar = {"bootstrap-insert": "r", "insert": "c", "update": "u", "delete": "d"}
    OPTIONAL = "ts xid xoffset commit position gtid server_id thread_id query old"
    OPTIONAL += " primary_key primary_key_columns"
    _open = None  # The transaction that has rows, and no commit marker yet.

    def __init__(self, full_old_rows=True):
        super().__init__(full_old_rows)
        self._committed = set()

    def events(self, framed):
        value = framed["value"]
        if value["type"].startswith(("table-", "database-")):
            yield STATEMENT
            return
        members(value, "database table type data", self.OPTIONAL)
        if value["type"] in ("bootstrap-start", "bootstrap-complete"):
            assert value["data"] == {}, value
            return
        self._follow_transaction(value)
        op, row = self.OPS[value["type"]], self._row(value["data"])
        before, after = (row, None) if op == "d" else (None, row)
        if "old" in value:
            assert op == "u" and set(value["old"]) <= set(row), f"a wrong `old`: {value}"
            before = row | self._row(value["old"])
        table = f"{value['database']}.{value['table']}"
        keyed = framed | {"key": self._key(framed["key"], value)}
        event = change(op, table, before, after, value.get("primary_key_columns"), keyed)
        if "primary_key" in value:
            self._check_key_values(value, event.key)
        yield event

    def finish(self):
        assert self._open is None, f"transaction {self._open} has no commit marker"

    def _follow_transaction(self, value):
        xid = value.get("xid")
        assert self._open in (None, xid), f"transaction {self._open} has no commit marker"
        assert xid not in self._committed, f"a row follows its commit marker: {value}"
        assert value.get("commit", True) is True, value
        self._open = None if "commit" in value else xid
        if "commit" in value and xid is not None:
            self._committed.add(xid)

    @staticmethod
    def _row(cells):
        """Only the consumer knows that `rush` is a boolean."""
        return {n: bool(v) if n == "rush" and type(v) is int else v for n, v in cells.items()}

    def _key(self, key, value):
        if isinstance(key, list):
            database, table, columns = key
            cells = {name: cell for column in columns for name, cell in column.items()}
        elif key and "database" in key:
            (_, database), (_, table), *columns = key.items()
            assert all(name.startswith("pk.") for name, _ in columns), key
            cells = {name.removeprefix("pk."): cell for name, cell in columns}
        else:
            return key and self._row(key)
        assert (database, table) == (value["database"], value["table"]), f"a wrong key: {key}"
        return self._row(cells)

    @staticmethod
    def _check_key_values(value, key):
        listed, data = value["primary_key"], value["data"]
        if key:
            assert same(listed, [data[name] for name in key]), f"a wrong primary_key: {value}"
        assert set(map(dumps, listed)) <= set(map(dumps, data.values())), value
