"""Truncates, and tables that share an output name."""

import pytest

from feeds import (
    ONLY_PAID,
    ORDERS,
    RETURNS,
    SHARD_BY_STATUS,
    SPLIT_BY_STATUS,
    inserts,
    order,
)
from harness import FAILED, REFUSED, SMALL_CHUNKS, VALUES

FEED = [ORDERS.insert(order(1)), ORDERS.truncate(), ORDERS.insert(order(2))]
MERGE = {"rename": {"public.orders": "public.all", "public.returns": "public.all"}}
MERGED_KEY = {"key": {"columns": ["email"]}}
MERGED_FEED = [ORDERS.insert(order(1)), RETURNS.insert(order(2)), RETURNS.truncate()]


def test_a_truncate_passes_a_filter(tailrace):
    assert tailrace.run(FEED, [ONLY_PAID]).view("op") == ["c", "t", "c"]


def test_a_truncate_of_a_dropped_table_is_dropped(tailrace):
    feed = [RETURNS.truncate(), ORDERS.truncate()]
    result = tailrace.run(feed, [{"tables": {"exclude": ["returns"]}}])
    assert result.view("op", "table") == [("t", "public.orders")]


def test_a_truncate_reaches_every_shard_in_position(tailrace):
    result = tailrace.run(FEED, [SHARD_BY_STATUS])
    assert result.view("op", "shard") == [("c", 0), *[("t", n) for n in range(4)], ("c", 0)]


def test_a_truncate_may_be_the_first_event_of_its_table(tailrace):
    result = tailrace.run([ORDERS.truncate()], [ONLY_PAID, SHARD_BY_STATUS])
    assert result.view("op", "shard") == [("t", n) for n in range(4)]


def test_a_truncate_is_written_once_where_shards_do_not_show(tailrace):
    assert tailrace.run(FEED, [SHARD_BY_STATUS], sink=VALUES).view("op") == ["c", "t", "c"]


@pytest.mark.parametrize("workers", [1, 7])
def test_a_truncate_reaches_the_subtables_seen_so_far(tailrace, workers):
    feed = [
        ORDERS.insert(order(0, status="new")),
        RETURNS.insert(order(0, status="lost")),
        *inserts(50),
        ORDERS.truncate(),
        ORDERS.insert(order(1, status="sent")),
    ]
    result = tailrace.run(
        feed, [SPLIT_BY_STATUS, SHARD_BY_STATUS], args=["--workers", workers], limits=SMALL_CHUNKS
    )
    assert sorted(result.view("op", "table", "shard")[52:-1]) == [
        ("t", f"public.orders/{status}", shard) for status in ("new", "paid") for shard in range(4)
    ]


def test_keyed_tables_cannot_share_a_name_without_a_key_step(tailrace):
    result = tailrace.run(MERGED_FEED[:2], [MERGE], status=REFUSED)
    result.assert_says("public.all", "key")
    assert 2 not in result.view("id")


def test_a_key_step_lets_them(tailrace):
    result = tailrace.run(MERGED_FEED[:2], [MERGE, MERGED_KEY])
    assert result.view("table", "key") == [
        ("public.all", {"email": order(n)["email"]}) for n in (1, 2)
    ]


@pytest.mark.parametrize("sink", [{}, {"on_truncate": "stop"}], ids=["default", "stop"])
def test_a_truncate_of_a_shared_name_stops_the_run(tailrace, sink):
    result = tailrace.run(MERGED_FEED, [MERGE, MERGED_KEY], sink=sink, status=FAILED)
    result.assert_says("feed.jsonl:3", "on_truncate")
    assert result.view("op") == ["c", "c"]


@pytest.mark.parametrize(("choice", "ops"), [("skip", "cc"), ("send", "cct")])
def test_on_truncate_chooses(tailrace, choice, ops):
    result = tailrace.run(MERGED_FEED, [MERGE, MERGED_KEY], sink={"on_truncate": choice})
    assert result.view("op", "table") == [(op, "public.all") for op in ops]
