"""Yandex Data Transfer's native format: arrays of change items."""

from typing import ClassVar

from formats.base import (
    EPOCH,
    STATEMENT,
    Consumer,
    Producer,
    change,
    is_number,
    members,
    name_parts,
    record,
    zipped,
)
from formats.wal2json import TYPES as POSTGRES_TYPES

TYPES = {"string": "utf8", "array": "any"}  # The others have Connect's names.
_TESTS = {
    **dict.fromkeys(["int8", "int16", "int32", "int64"], lambda value: type(value) is int),
    "double": is_number,
    "boolean": lambda value: type(value) is bool,
    "utf8": lambda value: type(value) is str,
    "any": lambda value: True,
}


def column_schema(schema, table, name, kind, original, key=False, required=False):
    place = {"table_schema": schema, "table_name": table, "path": "", "name": name, "type": kind}
    flags = {"key": key, "fake_key": False, "required": required}
    return place | flags | {"expression": "", "original_type": original}


def item(kind, schema, table, number=1, position=0, **rows):
    """`rows` has those of `columnnames`, `columnvalues`, `table_schema` and `oldkeys` it needs."""
    place = {"id": number, "nextlsn": number * 4096, "commitTime": EPOCH * 10**9}
    named = {"txPosition": position, "kind": kind, "schema": schema, "table": table, "part": ""}
    body = {"columnnames": None} | rows
    return place | named | body | {"oldkeys": rows.get("oldkeys", {}), "tx_id": "", "query": ""}


class ChangeItems(Producer):
    """From PostgreSQL, with a transaction or one item in each message."""

    format = "changeitem"
    unsent = True
    key_only_choices = (False, True)
    names_key = True
    KINDS: ClassVar = {"r": "insert", "c": "insert", "u": "update", "d": "delete", "t": "truncate"}

    def __init__(self, rng, key_only):
        super().__init__(rng, key_only)
        self.batched = self.toss()

    def records(self, history):
        records = []
        for transaction in history.transactions:
            changes = enumerate(transaction.changes)
            items = [self._item(each, transaction.number, place) for place, each in changes]
            records += [record(items)] if self.batched else list(map(self._keyed, items))
        return records

    @staticmethod
    def _keyed(one):
        return record([one], f"{one['schema']}_{one['table']}", key_encoding="text")

    def _item(self, each, number, position):
        table = each.table
        schema, name = name_parts(table)
        kinds = {column: facts["type"] for column, facts in table.columns.items()}
        originals = {column: POSTGRES_TYPES[kind][0] for column, kind in kinds.items()}
        rows = {}
        if each.new:
            rows = {"columnnames": list(each.sent), "columnvalues": list(each.sent.values())}
        if each.op != "t":
            rows["table_schema"] = [
                column_schema(
                    *(schema, name, column, TYPES.get(kind, kind), f"pg:{originals[column]}"),
                    key=column in table.key,
                    required=not table.columns[column]["optional"],
                )
                for column, kind in kinds.items()
            ]
        if each.old:
            old = self.old_image(each)
            types = [originals[column] for column in old]
            rows["oldkeys"] = {
                "keynames": list(old),
                "keytypes": types,
                "keyvalues": [*old.values()],
            }
        return item(self.KINDS[each.op], schema, name, number, position, **rows)


class ChangeItemsConsumer(Consumer):
    sink: ClassVar = {"format": "changeitem"}
    unsent = True
    OPS: ClassVar = {"insert": "c", "update": "u", "delete": "d", "truncate": "t"}
    REQUIRED = "id nextlsn commitTime txPosition kind schema table part columnnames oldkeys"

    def events(self, framed):
        assert framed["value"], "an empty message"
        for one in framed["value"]:
            members(one, f"{self.REQUIRED} tx_id query", "columnvalues table_schema")
            yield self._change(one, framed) if one["kind"] in self.OPS else STATEMENT

    def _change(self, one, framed):
        op, table = self.OPS[one["kind"]], f"{one['schema']}.{one['table']}"
        assert framed["shard"] is None or one["part"] == str(framed["shard"]), framed
        described = one.get("table_schema", [])
        columns = zipped([column["name"] for column in described], described)
        old = one["oldkeys"]
        assert len(old.get("keytypes", old.get("keynames", []))) == len(old.get("keynames", []))
        before = self._row(columns, old.get("keynames"), old.get("keyvalues"))
        after = self._row(columns, one["columnnames"], one.get("columnvalues"))
        if op == "d":
            before, after = before or after, None
        assert op != "c" or list(after) == list(columns), f"the schema is not the row's: {one}"
        after = after and self.with_unsent(op, table, after)
        key_names = [column["name"] for column in described if column["key"]]
        if isinstance(framed["key"], dict) and set(framed["key"]) == set(key_names):
            key_names = list(framed["key"])  # The schema cannot give their order.
        return change(op, table, before, after, key_names, framed)

    @staticmethod
    def _row(columns, names, values):
        row = {name: value for name, (value,) in zipped(names or [], values or []).items()}
        for name, value in row.items():
            (column,) = columns[name]
            fits = not column["required"] if value is None else _TESTS[column["type"]](value)
            assert fits, f"{value!r} does not fit {column}"
        return row or None
