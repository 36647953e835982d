"""Debezium's rows after ExtractNewRecordState, with deletes rewritten."""

from formats.base import Producer, change, name_parts
from formats.debezium import DebeziumConsumer, change_records
from wire import Event


class Flattened(Producer):
    format = "debezium"
    ops = "cudk"
    key_only_choices = (True,)
    has_keys = True

    def records(self, history):
        return [
            self._flattened(record, each.table)
            for each in history.changes
            for record in change_records(each, key_only=True)
        ]

    @staticmethod
    def _flattened(record, table):
        envelope = record["value"]
        if envelope is None:
            return record
        schema, name = name_parts(table)
        added = {"__op": envelope["op"], "__schema": schema, "__table": name}
        added |= {"__source_ts_ms": envelope["source"]["ts_ms"]}
        added |= {"__deleted": "true" if envelope["op"] == "d" else "false"}
        return record | {"value": (envelope["after"] or envelope["before"]) | added}


class FlattenedConsumer(DebeziumConsumer):
    old_rows = False

    def events(self, framed):
        value = framed["value"]
        if value is None:
            yield Event("tombstone", framed["table"], None, framed["key"], None, None, None)
            return
        op, table = value["__op"], f"{value['__schema']}.{value['__table']}"
        assert value["__deleted"] == ("true" if op == "d" else "false"), value
        row = {name: cell for name, cell in value.items() if not name.startswith("__")}
        before, after = (row, None) if op == "d" else (None, row)
        yield change(op, table, before, after, None, framed)
