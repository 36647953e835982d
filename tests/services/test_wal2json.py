"""The laws on fresh output of the real wal2json plug-in."""

import random
from contextlib import closing
from itertools import product

import pytest

import postgres_types
from feeds import SALT
from formats.base import DEFAULT_EMAIL
from formats.wal2json import TYPES
from harness import FAILED, SMALL_CHUNKS
from history import History, shop_tables, with_keys_in_row_order
from laws import SOURCES, TARGETS, check_laws
from model import digest
from postgres_pipeline import LONG, LONG_COLUMN, Pipeline
from scenarios import SEEDS, Chain
from wire import PLACEHOLDER, dumps, loads

EXTRAS = ["xids", "timestamp", "lsn", "type-oids", "default", "not-null", "column-positions"]
ZONE = "SET TimeZone = 'Asia/Kolkata'"
# The `postgres` source has texts of its own for these, so their hashes differ from wal2json's.
AS_POSTGRES_PRINTS_THEM = ["cash", "zoned_clock", "one_bit", "bits", "some_bits"]
AS_POSTGRES_PRINTS_THEM += ["moments_range", "boxes"]


class Slot:
    def __init__(self, database):
        self._database = database
        self._name = f"{database.name}_wal2json"
        database.execute("SELECT pg_create_logical_replication_slot(%s, 'wal2json')", [self._name])

    def peek(self, version, switches=(), settings=""):
        """What `pg_recvlogical` would save: each write, and a line feed."""
        options = ["format-version", str(version)]
        options += [word for switch in switches for word in (switch, "1")]
        sql = "SELECT data FROM pg_logical_slot_peek_changes(%s, NULL, NULL, VARIADIC %s)"
        writes = self._database.query(f"{settings}; {sql}", [self._name, options])
        return "".join(f"{data}\n" for (data,) in writes).encode()


class LongBodies(History):
    """Some bodies are too long to stay in their rows."""

    def _value(self, table, column):
        value = super()._value(table, column)
        return (
            value + "long" * 600
            if column == "body" and value and self.rng.random() < 0.5
            else value
        )


def create(database, table, key_only):
    columns = [
        f"{name} {TYPES[schema['type']][0]} {'' if schema['optional'] else 'NOT NULL'}"
        for name, schema in table.columns.items()
    ]
    database.execute(
        f"""CREATE SCHEMA IF NOT EXISTS {table.name.split(".")[0]};
            CREATE TABLE {table.name} ({", ".join(columns)}, PRIMARY KEY ({", ".join(table.key)}));
            {LONG_COLUMN.format(table.name)}, ALTER email SET DEFAULT '{DEFAULT_EMAIL}',
              REPLICA IDENTITY {"DEFAULT" if key_only else "FULL"}"""
    )


def statement(change, key_only):
    """The SQL and parameters that make a change."""
    table, old, new = change.table, change.old, change.new
    if change.op == "t":
        return f"TRUNCATE {table.name}", []
    if not old:
        return f"INSERT INTO {table.name} VALUES %s", [tuple(new.values())]
    where = f"WHERE ({', '.join(table.key)}) = %s"
    key = tuple(old[name] for name in table.key)
    if not new:
        return f"DELETE FROM {table.name} {where}", [key]
    # A row that moves needs its body, which the default identity logs only if it is written.
    names = list(new) if key_only and change.changes_key else change.changed or ["tenant"]
    assignments = ", ".join(f"{name} = %s" for name in names)
    return f"UPDATE {table.name} SET {assignments} {where}", [*(new[name] for name in names), key]


def apply(database, history, key_only):
    with closing(database.connect(autocommit=False)) as connection:
        cursor = connection.cursor()
        for transaction in history.transactions:
            for change in transaction.changes:
                cursor.execute(*statement(change, key_only))
            if text := transaction.statement:
                cursor.execute("SELECT pg_logical_emit_message(true, 'audit', %s)", [text])
            connection.commit()


def check_final_state(database, history, tables):
    for table in tables:
        stored = database.query(f"SELECT to_json(t)::text FROM {table.name} t")
        assert sorted(dumps(loads(row)) for (row,) in stored) == sorted(
            map(dumps, history.final_rows(table))
        )


def spellings(version):
    """Only version 1 has `pretty-print` and `write-in-chunks`."""
    layouts = ["pretty-print", "write-in-chunks"] if version == 1 else []
    for choice in product(*([None, switch] for switch in ["include-pk", *layouts])):
        yield list(filter(None, choice))


@pytest.mark.parametrize("seed", range(max(1, SEEDS // 150)))
@pytest.mark.parametrize("identity", ["default", "full"])
@pytest.mark.parametrize("version", [1, 2])
def test_the_replay_law(tailrace, database, version, identity, seed):
    rng, key_only = random.Random(f"{version} {identity} {seed}"), identity == "default"
    own = f"wal2json{version}"
    tables = shop_tables("postgresql", key_only)
    for table in tables:
        create(database, table, key_only)
    tables = with_keys_in_row_order(tables)
    slot = Slot(database)
    history = LongBodies(rng, tables, TARGETS[own].ops, statements=True, length=25)
    if version == 2:
        history.truncate(tables[0])
    apply(database, history, key_only)
    check_final_state(database, history, tables)

    events = TARGETS[own](not key_only).read(slot.peek(version), "value")
    assert any(PLACEHOLDER in event.after.values() for event in events if event.op == "u")
    assert any(change.changes_key for change in history.changes)

    possible = [
        name
        for name, consumer in TARGETS.items()
        if name != "csv"
        and set(consumer.ops) >= set(TARGETS[own].ops)
        and (consumer.unsent or not key_only)
    ]
    for switches, target in product(spellings(version), [own, None]):
        switches = switches + [f"include-{extra}" for extra in EXTRAS if rng.random() < 0.5]
        consumer = TARGETS[target or rng.choice(possible)](not key_only)
        steps, framing = Chain(rng, tables, key_only).steps, rng.choice(["value", "record"])
        print(switches, consumer.sink, framing, *map(dumps, steps), sep="\n")  # Shown on failure.
        feed = slot.peek(version, switches)
        # Under the full identity, version 1 leaves out the key even with include-pk.
        names_key = b'"pk":' in feed
        assert names_key or "include-pk" not in switches or (version, identity) == (1, "full")
        facts = {
            table.name: ({} if names_key else {"key": list(table.key)})
            | ({} if key_only else {"old_rows": "full"})
            for table in tables
        }
        result = tailrace.run(
            feed,
            steps,
            framing="value",
            source={"format": "wal2json"},
            tables={name: entry for name, entry in facts.items() if entry},
            sink={**consumer.sink, "framing": framing, "on_statement": "skip"},
            limits=SMALL_CHUNKS,
            args=["--workers", 3],
        )
        events = consumer.read(result.out, framing)
        check_laws(result, events, history, steps, consumer, framing, SOURCES[own][0])


@pytest.mark.parametrize("version", [1, 2])
def test_a_new_key_for_a_row_whose_body_was_not_sent(tailrace, database, version):
    database.execute(f"CREATE TABLE t (id int PRIMARY KEY, body text); {LONG_COLUMN.format('t')}")
    slot = Slot(database)
    database.execute("INSERT INTO t VALUES (1, %s)", [LONG])
    database.execute("UPDATE t SET id = 2")
    feed = slot.peek(version, ["include-pk"])
    settings = {"framing": "value", "source": {"format": "wal2json"}, "tables": {}}
    assert tailrace.run(feed, sink={"framing": "value"}, **settings).out == feed
    # With keys it would be an insert, which cannot be completed.
    tailrace.run(feed, sink={"framing": "record"}, status=FAILED, **settings).assert_says("body")


@pytest.mark.parametrize("version", [1, 2])
def test_values_hash_as_the_postgres_sources_do(tailrace, database, version):
    postgres_types.create(database)
    database.execute("CREATE PUBLICATION feed FOR ALL TABLES")
    names = [name for name in postgres_types.COLUMNS if name not in AS_POSTGRES_PRINTS_THEM]
    steps = [{"mask": {"columns": list(postgres_types.COLUMNS), "salt": SALT}}]
    plain, with_schemas = Pipeline(tailrace, database), Pipeline(tailrace, database, "schemas")
    with_schemas.sink["schemas"] = True
    for pipeline in (plain, with_schemas):
        pipeline.steps += steps
        pipeline.catch_up()
    slot = Slot(database)
    postgres_types.fill(database, 0)
    expected = [
        # The source has two texts for an interval, and this one is the common one.
        {name: event.after[name] for name in names} | {"span": other.after["span"]}
        for event, other in zip(plain.catch_up(), with_schemas.catch_up(), strict=True)
    ]
    printed = ", ".join(f"{name}::text" for name in AS_POSTGRES_PRINTS_THEM)
    texts = database.query(f"{ZONE}; SELECT {printed} FROM every ORDER BY id")
    for row, values in zip(expected, texts, strict=True):
        hashes = [None if value is None else digest(value, SALT) for value in values]
        row |= zip(AS_POSTGRES_PRINTS_THEM, hashes, strict=True)
    for name in ("single", "twice", "undefined", "undefined_price"):
        for row, value in zip(expected, postgres_types.COLUMNS[name][1], strict=False):
            if value in ("NaN", "Infinity", "-Infinity"):
                row[name] = None  # The plug-in loses these.

    feed = slot.peek(version, settings=ZONE)
    settings = {"source": {"format": "wal2json"}, "sink": {"format": "json", "framing": "value"}}
    rows = tailrace.run(feed, steps, framing="value", tables={}, **settings).lines
    differing = {
        (name, number)
        for number, (row, right) in enumerate(zip(rows, expected, strict=True))
        for name in right
        if row[name] != right[name]
    }
    assert differing == set()
