"""Builders of Debezium feeds. Each message is built as a record; `encode` picks the framing."""

from dataclasses import dataclass

from wire import dumps

SERVER = "srv"
FILLER = {"string": "", "bytes": "", "boolean": False, "array": []}
POSITIONS = {
    "postgresql": {"lsn": 24023128},
    "sqlserver": {
        "change_lsn": "00000027:00000758:0003",
        "commit_lsn": "00000027:00000758:0005",
        "event_serial_no": 1,
    },
    "oracle": {"txId": "6.28.807", "scn": "2122185", "commit_scn": "2122186", "user_name": "APP"},
}


def field(kind, optional=False, **more):
    return {"type": kind, "optional": optional, **more}


def struct(fields, name=None, optional=False):
    members = [{**schema, "field": member} for member, schema in fields.items()]
    named = {"name": name} if name else {}
    return {"type": "struct", "fields": members, "optional": optional, **named}


def member_schema(schema, *path):
    for name in path:
        (schema,) = [member for member in schema["fields"] if member["field"] == name]
    return schema


def _field_for(value):
    return field("int64" if isinstance(value, int) else "string", optional=True)


@dataclass(frozen=True)
class Table:
    name: str
    columns: dict  # Name to Connect schema.
    key: tuple = ("id",)
    connector: str = "postgresql"
    schemas: bool = False

    @property
    def topic(self):
        return f"{SERVER}.{self.name}"

    def insert(self, row, **options):
        return self.event("c", None, row, **options)

    def update(self, old, new, **options):
        return self.event("u", old, new, **options)

    def delete(self, old, **options):
        return self.event("d", old, None, **options)

    def truncate(self, **options):
        return self.event("t", None, None, **options)

    def tombstone(self, row, **members):
        return self._record(row, None, members)

    def key_change(self, old, new, **options):
        """The three records that Debezium writes for an update of the key."""
        to_new = {"__debezium.newkey": dumps(self._key(new))}
        to_old = {"__debezium.oldkey": dumps(self._key(old))}
        return [
            self.delete(old, headers=to_new, **options),
            self.tombstone(old, headers=to_new),
            self.insert(new, headers=to_old, **options),
        ]

    def key_only(self, row):
        """A delete's old row under the default replica identity: the key, NULLs and filler."""
        filler = {
            name: None if schema["optional"] else FILLER.get(schema["type"], 0)
            for name, schema in self.columns.items()
        }
        return filler | {name: row[name] for name in self.key}

    def event(self, op, before, after, source=None, envelope=None, **members):
        """`source`, `envelope` and `members` add to the source block, payload and record."""
        source = self._source() | (source or {})
        rest = {"op": op, "ts_ms": 1700000000500, "transaction": None, **(envelope or {})}
        value = {"before": before, "after": after, "source": source, **rest}
        if self.schemas:
            value = {"schema": self._envelope_schema(source, rest), "payload": value}
        return self._record(after or before, value, members)

    def _source(self):
        namespace, table = self.name.split(".", 1)
        common = {"version": "2.7.0.Final", "connector": self.connector, "name": SERVER}
        common |= {"ts_ms": 1700000000000, "snapshot": "false"}
        if self.connector == "mysql":
            position = {"file": "binlog.000003", "pos": 154, "row": 0, "query": None}
            return {**common, "db": namespace, "table": table, **position}
        if self.connector == "mongodb":
            return {**common, "db": namespace, "rs": "rs0", "collection": table, "ord": 1}
        position = POSITIONS[self.connector]
        return {**common, "db": "app", "schema": namespace, "table": table, **position}

    def _envelope_schema(self, source, rest):
        row = struct(self.columns, f"{self.topic}.Value", optional=True)
        source_fields = {name: _field_for(value) for name, value in source.items()}
        fields = {
            "before": row,
            "after": row,
            "source": struct(source_fields, f"io.debezium.connector.{self.connector}.Source"),
            **{name: _field_for(value) for name, value in rest.items()},
            "transaction": struct({"id": field("string")}, "event.block", optional=True),
        }
        return struct(fields, f"{self.topic}.Envelope")

    def _key(self, row):
        if row is None or not self.key:
            return None
        key = {name: row[name] for name in self.key}
        if not self.schemas:
            return key
        fields = {name: self.columns[name] for name in self.key}
        return {"schema": struct(fields, f"{self.topic}.Key"), "payload": key}

    def _record(self, row, value, members):
        record = {"table": self.name, "shard": None, "key": self._key(row), "value": value}
        return {**record, "topic": self.topic, **members}


def _marker(topic, key, value):
    return {"table": None, "shard": None, "key": key, "value": value, "topic": topic}


def heartbeat(ts_ms=1700000000900):
    return _marker(f"__debezium-heartbeat.{SERVER}", {"serverName": SERVER}, {"ts_ms": ts_ms})


def _transaction(status, name, count, collections):
    value = {"status": status, "id": name, "event_count": count, "data_collections": collections}
    return _marker(f"{SERVER}.transaction", {"id": name}, value)


def begin(name="571"):
    return _transaction("BEGIN", name, None, None)


def end(counts, name="571"):
    collections = [{"data_collection": table, "event_count": n} for table, n in counts.items()]
    return _transaction("END", name, sum(counts.values()), collections)


def schema_change(ddl):
    source = {"connector": "mysql", "name": SERVER, "db": "public", "table": "orders"}
    value = {"source": source, "databaseName": "public", "ddl": ddl, "tableChanges": []}
    return _marker(SERVER, {"databaseName": "public"}, value)


def logical_message(content):
    source = {"connector": "postgresql", "name": SERVER, "db": "app", "schema": "", "table": ""}
    message = {"prefix": "audit", "content": content}
    value = {"op": "m", "ts_ms": 1700000000500, "source": source, "message": message}
    return _marker(f"{SERVER}.message", {"prefix": "audit"}, value)


def json_lines(values, ensure_ascii=False):
    return "".join(dumps(value, ensure_ascii=ensure_ascii) + "\n" for value in values).encode()


def encode(records, framing="record", ensure_ascii=False):
    """A feed's bytes. Value framing has no place for tombstones."""
    if framing == "value":
        records = [record["value"] for record in records if record["value"] is not None]
    return json_lines(records, ensure_ascii)


# The table that most examples use.

ORDER_COLUMNS = {
    "id": field("int64"),
    "status": field("string"),
    "amount": field("int64"),
    "email": field("string", optional=True),
    "notes": field("string", optional=True),
}
ORDERS = Table("public.orders", ORDER_COLUMNS)
ORDERS_WITH_SCHEMA = Table("public.orders", ORDER_COLUMNS, schemas=True)
RETURNS = Table("public.returns", ORDER_COLUMNS)

SALT = "pepper"
MASK_EMAIL = {"mask": {"columns": ["email"], "salt": SALT}}
ONLY_PAID = {"filter": {"where": "status = 'paid'"}}
SPLIT_BY_STATUS = {"split": {"columns": ["status"]}}
SHARD_BY_STATUS = {"shard": {"columns": ["status"], "count": 4, "hash": "crc32"}}
STATUS_SHARD = {"new": 1, "paid": 0}


def order(number, **changes):
    row = {"id": number, "status": "paid", "amount": 250, "email": f"user{number}@example.com"}
    return {**row, "notes": None, **changes}


def inserts(count):
    return [ORDERS.insert(order(number)) for number in range(1, count + 1)]


def without(row, *names):
    return {name: value for name, value in row.items() if name not in names}


def put(field, value, **options):
    return {"set": {"field": field, "value": value, **options}}


def maps(entries, **settings):
    return {"stream_maps": {"stream_maps": entries, **settings}}


def with_options(step, **options):
    ((kind, settings),) = step.items()
    return {kind: settings | options}
