"""A shop whose tables change at random while a test breaks things, and a replica of its feed."""

import random
import threading
from collections import defaultdict
from contextlib import closing, contextmanager

import psycopg2

from feeds import Table, field
from model import transform
from wire import PLACEHOLDER, dumps

HIDDEN = "hidden-"  # Starts every value that the steps must keep in.
STEPS = [
    {"tables": {"exclude": ["audit"]}},
    {"columns": {"tables": ["orders"], "exclude": ["card"]}},
    {"filter": {"tables": ["orders"], "where": "status != 'internal'"}},
    {"mask": {"columns": ["email"], "salt": "pepper"}},
    {"shard": {"count": 6}},
]
KEYS = {"public.orders": ["id"], "public.customers": ["id"]}
STATUSES = ["new", "paid", "internal"]


def expected_replica(tables):
    """Each output table's rows, from each source table's."""
    return {
        table: sorted(
            dumps(row.values, sort_keys=True)
            for values in rows
            if (row := transform(STEPS, table, KEYS[table], values))
        )
        for table, rows in tables.items()
    }


def forgiving_replica(events):
    """What a consumer that upserts makes of events, some of which may come twice."""
    tables = defaultdict(dict)
    for event in events:
        rows = tables[event.table]
        if event.op == "d":
            rows.pop(event.id, None)
        elif event.after is not None:
            stored = rows.get(event.id, {})
            rows[event.id] = {
                name: stored.get(name, value) if value == PLACEHOLDER else value
                for name, value in event.after.items()
            }
    return {
        table: sorted(dumps(row, sort_keys=True) for row in rows.values())
        for table, rows in tables.items()
        if table
    }


@contextmanager
def repeating(action):
    """Calls `action` from another thread, again and again."""
    stop, failures = threading.Event(), []

    def loop():
        try:
            while not stop.wait(0.004):
                action()
        except Exception as failure:
            failures.append(failure)

    thread = threading.Thread(target=loop)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()
    assert not failures, failures


class DatabaseShop:
    """Customers have the default replica identity and a TOAST column, and their keys change."""

    def __init__(self, database, rows, seed):
        self._database = database
        self._random = random.Random(seed)
        self._rows = rows
        self._next_id = rows
        database.execute(
            f"""
            CREATE TABLE orders (
                id int PRIMARY KEY, status text, version int, email text, card text, notes text);
            ALTER TABLE orders REPLICA IDENTITY FULL;
            CREATE TABLE customers (id int PRIMARY KEY, version int, email text, biography text);
            ALTER TABLE customers ALTER biography SET STORAGE EXTERNAL;
            CREATE TABLE audit (id serial PRIMARY KEY, entry text);
            INSERT INTO orders SELECT n, (%s::text[])[n %% 3 + 1], 0, '{HIDDEN}' || n, '{HIDDEN}c',
                CASE n %% 3 WHEN 2 THEN '{HIDDEN}' ELSE 'open' END
                FROM generate_series(1, {rows}) n;
            INSERT INTO customers SELECT n, 0, '{HIDDEN}' || n,
                repeat(n || ' ', CASE n %% 20 WHEN 0 THEN 900 ELSE 3 END)
                FROM generate_series(1, {rows}) n;
            CREATE PUBLICATION shop FOR ALL TABLES;
            """,
            [STATUSES],
        )

    def change(self):
        """One transaction, which a restart of the database may cut short."""
        try:
            self._database.execute(";".join(self._statement() for _ in range(8)))
        except psycopg2.Error as error:
            assert error.pgcode is None or error.pgcode.startswith("57"), error

    def tables(self):
        with closing(self._database.connect()) as connection:
            cursor = connection.cursor()
            found = {}
            for table in KEYS:
                cursor.execute(f"SELECT to_json(t) FROM {table} t")
                found[table] = [row for (row,) in cursor]
            return found

    def _statement(self):
        self._next_id += 1
        new, old = self._next_id, self._random.randint(1, self._rows)
        large = old - old % 20
        status = self._random.choice(STATUSES)
        notes = HIDDEN if status == "internal" else "open"
        return self._random.choice(
            [
                f"INSERT INTO orders VALUES ({new}, '{status}', 0, '{HIDDEN}', NULL, '{notes}')",
                f"UPDATE orders SET status = '{status}', notes = '{notes}', version = {new}"
                f" WHERE id BETWEEN {old} AND {old + 3}",
                f"UPDATE orders SET id = {new} WHERE id = {old}",
                f"DELETE FROM orders WHERE id = {old}",
                f"UPDATE customers SET version = {new} WHERE id IN ({old}, {large})",
                f"UPDATE customers SET id = {new} WHERE id = {old}",
                f"DELETE FROM customers WHERE id = {old}",
                f"INSERT INTO audit (entry) VALUES ('{HIDDEN}{new}')",
            ]
        )


class TopicShop:
    """Writes Debezium's messages for a table of orders, each with a version of its own."""

    ORDERS = Table(
        "public.orders",
        {name: field("string") for name in ("id", "status", "version", "email", "card", "notes")},
    )

    def __init__(self, kafka, topic, seed):
        self._kafka = kafka
        self._topic = topic
        self._random = random.Random(seed)
        self._orders = {}
        self._version = 0

    def change(self):
        records = [record for _ in range(20) for record in self._records()]
        messages = [(dumps(r["key"]), r["value"] and dumps(r["value"])) for r in records]
        self._kafka.produce(self._topic, messages)

    def tables(self):
        return {self.ORDERS.name: list(self._orders.values())}

    def _records(self):
        self._version += 1
        key, status = self._random.randrange(500), self._random.choice(STATUSES)
        old = self._orders.pop(key, None)
        if old and self._random.random() < 0.3:
            return [self.ORDERS.delete(old), self.ORDERS.tombstone(old)]
        new = {"id": key, "status": status, "version": self._version, "email": f"{HIDDEN}{key}"}
        new |= {"card": HIDDEN, "notes": HIDDEN if status == "internal" else "open"}
        self._orders[key] = new
        return [self.ORDERS.update(old, new) if old else self.ORDERS.insert(new)]
