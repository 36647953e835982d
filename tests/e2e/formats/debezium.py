"""Debezium's envelope, from each of its relational connectors."""

from base64 import b64encode
from collections import Counter
from typing import ClassVar

from feeds import begin, end, heartbeat, logical_message, schema_change
from formats.base import STATEMENT, Consumer, Producer
from wire import PLACEHOLDER, payload, to_event

_STATEMENT_MEMBERS = {"mysql": "query", "oracle": "redo_sql"}


def change_records(change, key_only):
    table, old, new = change.table, change.old, change.new
    if change.op == "t":
        return [table.truncate()]
    member = _STATEMENT_MEMBERS.get(table.connector)
    options = {"source": {member: change.query}} if member else {}
    old_image = table.key_only(old) if key_only and old else old
    if change.changes_key:
        return table.key_change(old_image, new, **options)
    if change.op == "d":
        return [table.delete(old_image, **options), table.tombstone(old)]
    sent = new | dict.fromkeys(change.unsent, PLACEHOLDER)
    return [table.event(change.op, None if key_only else old, sent, **options)]


def _statement(transaction):
    if transaction.changes[0].table.connector == "postgresql":
        return logical_message(b64encode(transaction.statement.encode()).decode())
    return schema_change(f"ALTER TABLE orders ALTER email SET DEFAULT '{transaction.statement}'")


def debezium_records(history, key_only, write=change_records):
    """A row event's `ts_ms` is its position in the feed."""
    records = []
    for transaction in history.transactions:
        name = str(transaction.number)
        body = [record for change in transaction.changes for record in write(change, key_only)]
        counts = Counter(change.table.name for change in transaction.changes)
        records += [begin(name), *body, end(counts, name)] if transaction.marked else body
        records += [heartbeat(transaction.number)] if transaction.heartbeat else []
        records += [_statement(transaction)] if transaction.statement else []
    for offset, record in enumerate(records):
        record |= {"partition": 0, "offset": offset}
        if record["table"] and record["value"]:
            payload(record["value"])["ts_ms"] = offset
    return records


class Postgres(Producer):
    format = "debezium"
    unsent = True
    key_only_choices = (False, True)
    has_keys = True

    def records(self, history):
        return debezium_records(history, self.key_only)


class MySql(Postgres):
    connector = "mysql"
    unsent = False
    key_only_choices = (False,)
    has_old_rows = True


class SqlServer(MySql):
    connector = "sqlserver"
    ops = "cudk"


class Oracle(MySql):
    connector = "oracle"


class DebeziumConsumer(Consumer):
    sink: ClassVar = {"format": "debezium"}
    unsent = True
    filler = True
    key_changes = False

    def events(self, framed):
        event = to_event(framed if framed["table"] else framed["value"])
        is_statement = event.op == "m" or (event.op == "marker" and "ddl" in event.envelope)
        yield STATEMENT if is_statement else event
