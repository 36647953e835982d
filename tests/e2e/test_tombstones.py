import pytest

from feeds import (
    ONLY_PAID,
    ORDERS,
    SALT,
    SHARD_BY_STATUS,
    SPLIT_BY_STATUS,
    STATUS_SHARD,
    inserts,
    json_lines,
    order,
    with_options,
)
from harness import FAILED, SMALL_CHUNKS, VALUES
from model import digest, shard_of


def deletion(row):
    return [ORDERS.delete(row), ORDERS.tombstone(row)]


def test_a_tombstone_shares_the_fate_of_its_delete(tailrace):
    result = tailrace.run(deletion(order(1)) + deletion(order(2, status="new")), [ONLY_PAID])
    assert result.view("op", "key") == [("d", {"id": 1}), ("tombstone", {"id": 1})]


@pytest.mark.parametrize("workers", [1, 7])
def test_a_chunk_may_end_between_a_delete_and_its_tombstone(tailrace, workers):
    rows = [order(n, status=["new", "paid"][n % 2], notes="x" * (n * 7)) for n in range(200)]
    feed = [record for row in rows for record in deletion(row)]
    result = tailrace.run(feed, [SHARD_BY_STATUS], args=["--workers", workers], limits=SMALL_CHUNKS)
    assert result.view("op", "id", "shard") == [
        (op, row["id"], STATUS_SHARD[row["status"]]) for row in rows for op in ("d", "tombstone")
    ]


def test_other_partitions_may_come_between(tailrace):
    first, second = order(1), order(2, status="new")
    feed = [
        ORDERS.delete(first, partition=0),
        ORDERS.delete(second, partition=1),
        ORDERS.tombstone(first, partition=0),
        ORDERS.tombstone(second, partition=1),
    ]
    assert tailrace.run(feed, [SPLIT_BY_STATUS]).view("op", "id", "table") == [
        ("d", 1, "public.orders/paid"),
        ("tombstone", 1, "public.orders/paid"),
        ("d", 2, "public.orders/new"),
        ("tombstone", 2, "public.orders/new"),
    ]


def test_a_tombstone_takes_the_new_key(tailrace):
    result = tailrace.run(deletion(order(1)), [{"key": {"columns": ["email"]}}])
    key = {"email": order(1)["email"]}
    assert result.view("op", "key") == [("d", key), ("tombstone", key)]


def test_a_tombstone_key_is_masked(tailrace):
    feed = [*inserts(1), *deletion(order(1)), ORDERS.tombstone(order(2))]
    result = tailrace.run(feed, [{"mask": {"columns": ["id"], "salt": SALT}}])
    assert result.view("key") == [{"id": digest(n, SALT)} for n in (1, 1, 1, 2)]


def test_routing_by_the_key_places_a_lone_tombstone(tailrace):
    feed = inserts(1) + [ORDERS.tombstone(order(n)) for n in range(2, 12)]
    result = tailrace.run(feed, [{"filter": {"where": "id != 5"}}, {"shard": {"count": 8}}])
    expected = [("tombstone", n, shard_of([n], 8)) for n in range(2, 12) if n != 5]
    assert result.view("op", "id", "shard")[1:] == expected


@pytest.mark.parametrize(
    "previous", [ORDERS.insert(order(2)), ORDERS.delete(order(1))], ids=list("cd")
)
def test_a_lone_tombstone_that_cannot_be_placed_stops_the_run(tailrace, previous):
    feed = [*inserts(1), previous, ORDERS.tombstone(order(2))]
    result = tailrace.run(feed, [ONLY_PAID], status=FAILED)
    result.assert_says("feed.jsonl:3", "public.orders", "unknown_old_row")
    assert len(result.changes) == 2


def test_a_lone_tombstone_can_go_to_every_shard(tailrace):
    step = with_options(SHARD_BY_STATUS, unknown_old_row="assume_unchanged")
    result = tailrace.run([*inserts(1), ORDERS.tombstone(order(1))], [step])
    assert [e.shard for e in result.events if e.op == "tombstone"] == [0, 1, 2, 3]


def test_a_feed_without_keys_gets_no_tombstones(tailrace):
    tables = {"public.orders": {"key": ["id"], "old_rows": "full"}}
    feed = [ORDERS.update(order(1), order(1, status="new"))]
    result = tailrace.run(feed, [ONLY_PAID], framing="value", tables=tables)
    assert result.view("op", "key") == [("d", {"id": 1})]


def test_value_framing_writes_only_a_lone_tombstone_as_a_delete(tailrace):
    feed = [*inserts(2), *deletion(order(1)), ORDERS.tombstone(order(2))]
    result = tailrace.run(feed, sink=VALUES)
    assert result.view("op", "id") == [("c", 1), ("c", 2), ("d", 1), ("d", 2)]
    assert result.view("table") == ["public.orders"] * 4


PLAIN_ROW = {"key": {"id": 7}, "value": {"id": 7, "status": "paid"}}
PLAIN_FEED = json_lines([PLAIN_ROW, PLAIN_ROW | {"value": None}])


def test_a_tombstone_among_plain_rows_follows_its_key(tailrace):
    steps = [{"mask": {"columns": ["id"], "salt": "pepper"}}, {"shard": {"count": 64}}]
    row, tombstone = tailrace.run(PLAIN_FEED, steps, source={"format": "json"}, tables={}).lines
    assert row["key"] == {"id": row["value"]["id"]} != PLAIN_ROW["key"]
    assert tombstone == row | {"value": None}


@pytest.mark.parametrize(
    ("steps", "sink"),
    [
        ([{"shard": {"count": 4, "random": True}}], {}),
        ([{"shard": {"count": 4, "columns": ["status"]}}], {}),
        ([{"filter": {"where": "status = 'paid'"}}], {}),
        ([], {"framing": "value"}),
    ],
)
def test_a_tombstone_among_plain_rows_is_never_misplaced_or_lost(tailrace, steps, sink):
    settings = {"source": {"format": "json"}, "tables": {}, "sink": sink}
    result = tailrace.run(PLAIN_FEED, steps, status=FAILED, **settings)
    result.assert_says("feed.jsonl:2", "tombstone")
    assert len(result.lines) == 1
