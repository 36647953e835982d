"""A random history in one format, a random chain of steps, and the checks on the output."""

import random
import shutil
from collections import Counter
from dataclasses import replace
from urllib.parse import unquote

from feeds import field, json_lines, with_options, without
from formats.base import DEFAULT_EMAIL
from formats.canal import Canal, CanalConsumer
from formats.changeitem import ChangeItems, ChangeItemsConsumer
from formats.debezium import DebeziumConsumer, MySql, Oracle, Postgres, SqlServer
from formats.flat import Csv, CsvConsumer, Json, JsonConsumer, as_text, csv_bytes
from formats.flattened import Flattened, FlattenedConsumer
from formats.maxwell import Maxwell, MaxwellConsumer
from formats.mongodb import MongoDb, MongoDbConsumer, MongoDbDeltas
from formats.wal2json import Wal2json1, Wal2json1Consumer, Wal2json2, Wal2json2Consumer
from harness import Result
from history import History, shop_tables, with_keys_in_row_order
from model import transform
from replay import check_nothing_leaks, check_replay
from scenarios import Chain
from wire import dumps, loads

# Each producer, and the consumer of its own format.
SOURCES = {
    "postgresql": (Postgres, DebeziumConsumer),
    "mysql": (MySql, DebeziumConsumer),
    "sqlserver": (SqlServer, DebeziumConsumer),
    "oracle": (Oracle, DebeziumConsumer),
    "mongodb": (MongoDb, MongoDbConsumer),
    "mongodb_deltas": (MongoDbDeltas, MongoDbConsumer),
    "flattened": (Flattened, FlattenedConsumer),
    "wal2json1": (Wal2json1, Wal2json1Consumer),
    "wal2json2": (Wal2json2, Wal2json2Consumer),
    "maxwell": (Maxwell, MaxwellConsumer),
    "canal": (Canal, CanalConsumer),
    "changeitem": (ChangeItems, ChangeItemsConsumer),
    "json": (Json, JsonConsumer),
    "csv": (Csv, CsvConsumer),
}
TARGETS = {
    "debezium": DebeziumConsumer,
    "wal2json1": Wal2json1Consumer,
    "wal2json2": Wal2json2Consumer,
    "maxwell": MaxwellConsumer,
    "canal": CanalConsumer,
    "changeitem": ChangeItemsConsumer,
    "json": JsonConsumer,
    "csv": CsvConsumer,
}
HIDING_STEPS = {"tables", "columns", "mask", "filter", "drop"}


def is_conversion(source, target):
    producer, own = SOURCES[source]
    sink = TARGETS[target].sink
    return sink["format"] != producer.format or sink.get("version") != own.sink.get("version")


def _with_nulls_in_deletes(events):
    """A delete of wal2json 1 does not name its NULL columns, so no conversion can write them."""
    columns = {event.table: dict.fromkeys(event.after) for event in events if event.after}
    return [
        event._replace(before=columns.get(event.table, {}) | event.before)
        if event.op == "d"
        else event
        for event in events
    ]


def _unfiltered(step):
    if "stream_maps" not in step:
        return step
    rules = without(step["stream_maps"]["stream_maps"]["*"], "__filter__")
    return with_options(step, stream_maps={"*": rules})


def check_laws(result, events, history, steps, consumer, framing, source):
    """The replay law and secrecy, for the `events` that `consumer` has read from `result`.

    `source` is the producer, or its class.
    """
    sparse = source.sparse
    if source.omits_old_nulls and consumer.full_old_rows:
        events = _with_nulls_in_deletes(events)

    # CSV, and Debezium for a JSON column, hold JSON as text, in any of its spellings.
    is_json_text = isinstance(consumer, CsvConsumer) or (
        source.format == "canal" and isinstance(consumer, DebeziumConsumer)
    )

    def form(row):
        if is_json_text and isinstance(tags := row.get("tags"), str) and tags.startswith("["):
            row = row | {"tags": loads(tags)}
        return consumer.form({n: v for n, v in row.items() if v is not None or not sparse})

    tables = {change.table.name: change.table for change in history.changes}
    visible = check_replay(
        history.events,
        events,
        steps,
        {name: table.key for name, table in tables.items()},
        shards=framing == "record",
        split_key_changes=framing == "record" or not consumer.key_changes,
        full_old_rows=consumer.full_old_rows and consumer.old_rows,
        stray_deletes="unknown_old_row" in dumps(steps),
        filler=consumer.filler,
        form=form,
    )
    if framing == "record":
        assert all(event.key for event in events if event.before or event.after)
    if HIDING_STEPS.isdisjoint(kind for step in steps for kind in step):
        return
    assert "statement" not in [event.op for event in events]
    # A column's default may show where the column does.
    unfiltered = [_unfiltered(step) for step in steps if step.keys().isdisjoint(["filter", "drop"])]
    for change in history.transactions[0].changes:
        default = change.new | {"email": DEFAULT_EMAIL}
        row = transform(unfiltered, change.table.name, change.table.key, default)
        visible += [replace(row, values={"email": row.values.get("email")})] if row else []
    check_nothing_leaks(result, visible)


class Case:
    """Draws only what the target can express. With no target, the format stays as it is."""

    def __init__(self, source, target, seed, chain=Chain):
        rng = random.Random(f"{source} {target} {seed}")
        producing, own = SOURCES[source]
        consuming = TARGETS[target] if target else own
        key_only = rng.choice(producing.key_only_choices)
        self.producer = producer = producing(rng, key_only)
        self.consuming, self.converts = consuming, target is not None
        self.framing_in = rng.choice(producer.framings)
        self.framing_out = rng.choice(
            ["value"] if consuming is CsvConsumer else ["value", "record"]
        )
        if consuming is MongoDbConsumer and key_only:
            self.framing_out = "record"
        producer.sparse &= consuming is not CsvConsumer  # A file has one header.

        self.tables = self._tables(rng)
        self.history = History(
            rng,
            self.tables,
            ops=set(producer.ops) & set(consuming.ops),
            unsent=producer.unsent and (consuming.unsent or not key_only),
            statements=True,
            length=12,
        )
        if producer.all_text:
            for change in self.history.changes:
                change.new.update(as_text(change.new))
        self.steps = chain(rng, self.tables, key_only, producer.stable, producer.all_text).steps
        if consuming is MongoDbConsumer and any("shard" in step for step in self.steps):
            # Until a step reads a field, a document is sharded by the text of its message's key.
            self.steps.insert(0, {"to_string": {"columns": ["tenant"]}})
        self.records = producer.records(self.history)
        self.feed = self._encoded(ascii_only=rng.random() < 0.3)

    def _tables(self, rng):
        producer = self.producer
        schemas = isinstance(producer, Postgres) and rng.random() < 0.3
        tables = shop_tables(producer.connector, producer.key_only, schemas)
        if producer.names_key and producer.format in ("wal2json", "changeitem"):
            return with_keys_in_row_order(tables)
        if producer.connector == "mongodb":
            identity = {"_id": field("string")}
            return [replace(t, columns=identity | t.columns, key=("_id",)) for t in tables]
        return tables[:1] if self._is_one_table else tables

    @property
    def _is_one_table(self):
        return isinstance(self.producer, Json) and self.framing_in == "value"

    def _encoded(self, ascii_only):
        if self.framing_in == "record":
            return json_lines(self.records, ascii_only)
        values = [record["value"] for record in self.records if record["value"] is not None]
        return (
            csv_bytes(values) if self.producer.format == "csv" else json_lines(values, ascii_only)
        )

    @property
    def source_settings(self):
        """Arguments of `Tailrace.prepare`."""
        facts = {table.name: self.producer.facts(table, self.framing_in) for table in self.tables}
        named = {"table": self.tables[0].name} if self._is_one_table else {}
        return {
            "framing": self.framing_in,
            "tables": {name: entry for name, entry in facts.items() if entry},
            "source": {"format": self.producer.format, **named},
        }

    @property
    def sink(self):
        sink = {"framing": self.framing_out, **(self.consuming.sink if self.converts else {})}
        if self.converts:
            sink["on_statement"] = "skip"
        return sink | ({"path": "out/{table}"} if self._has_a_file_a_table else {})

    @property
    def _has_a_file_a_table(self):
        """A CSV file has one header, and plain rows do not name their table."""
        plain = isinstance(self.producer, Json) and self.consuming is JsonConsumer
        return self.consuming is CsvConsumer or (plain and self.framing_out == "value")

    def run(self, tailrace, workers, limits=None):
        """The result, and each output's bytes under the name of its table, or None."""
        folder = tailrace.folder / "out"
        shutil.rmtree(folder, ignore_errors=True)
        settings = {**self.source_settings, "sink": self.sink, "limits": limits}
        result = tailrace.run(self.feed, self.steps, args=["--workers", workers], **settings)
        if not self._has_a_file_a_table:
            return result, {None: result.out}
        outputs = {unquote(path.name): path.read_bytes() for path in sorted(folder.glob("*"))}
        return Result(b"".join(outputs.values()), result.err), outputs

    def check(self, result, outputs):
        events = []
        consumer = self.consuming(full_old_rows=not self.producer.key_only)
        for consumer.table, data in outputs.items():
            events += consumer.read(data, self.framing_out)
        check_laws(
            result, events, self.history, self.steps, consumer, self.framing_out, self.producer
        )
        self._check_tombstones(events)
        return events

    def _check_tombstones(self, events):
        def places(op):
            return Counter((e.table, e.shard, dumps(e.key)) for e in events if e.op == op)

        if not issubclass(self.consuming, DebeziumConsumer) or self.framing_out == "value":
            assert not places("tombstone")
        elif not self.converts and self.framing_in == "record":
            assert places("tombstone") == places("d")
