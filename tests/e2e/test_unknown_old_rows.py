"""PostgreSQL's default replica identity: an old row is its key, and the rest is filler."""

import pytest

from feeds import (
    MASK_EMAIL,
    ONLY_PAID,
    ORDER_COLUMNS,
    ORDERS,
    ORDERS_WITH_SCHEMA,
    SALT,
    SHARD_BY_STATUS,
    SPLIT_BY_STATUS,
    STATUS_SHARD,
    Table,
    inserts,
    order,
    with_options,
)
from harness import FAILED, MISCONFIGURED
from model import digest, shard_of
from replay import check_schema

KEY_ONLY = {"public.orders": {"key": ["id"]}}
DELETE = ORDERS.delete(ORDERS.key_only(order(1)))
UPDATE = ORDERS.update(None, order(1, amount=1))
ROUTING_STEPS = [ONLY_PAID, SPLIT_BY_STATUS, SHARD_BY_STATUS, {"key": {"columns": ["status"]}}]


def run(tailrace, feed, *steps, tables=KEY_ONLY, status=0):
    return tailrace.run(feed, steps, framing="value", tables=tables, status=status)


def assuming(step):
    return with_options(step, unknown_old_row="assume_unchanged")


@pytest.mark.parametrize("step", ROUTING_STEPS, ids=str)
@pytest.mark.parametrize(
    "event", [UPDATE, DELETE, ORDERS.delete(order(1))], ids=["update", "filler", "looks real"]
)
def test_the_run_stops_and_names_every_remedy(tailrace, step, event):
    result = run(tailrace, [*inserts(1), event, ORDERS.insert(order(2))], step, status=FAILED)
    result.assert_says("feed.jsonl:2", "public.orders", "status")
    result.assert_says("old_rows", "ALTER TABLE", "REPLICA IDENTITY")
    if "key" not in step:
        result.assert_says("unknown_old_row")
    assert result.view("op") == ["c"]


def test_routing_by_the_key_needs_no_old_row(tailrace):
    steps = [{"filter": {"where": "id < 2"}}, {"shard": {"count": 8}}]
    feed = [*inserts(2), UPDATE, DELETE, ORDERS.delete(ORDERS.key_only(order(2)))]
    result = run(tailrace, feed, *steps)
    assert result.view("op", "id", "shard") == [(op, 1, shard_of([1], 8)) for op in "cud"]


def test_other_connectors_send_real_old_rows(tailrace):
    table = Table("shop.orders", ORDER_COLUMNS, connector="mysql")
    feed = [table.update(order(1), order(1, status="new")), table.delete(order(2, status="new"))]
    assert run(tailrace, feed, ONLY_PAID, tables={}).view("op", "id") == [("d", 1)]


def test_filler_is_masked_like_a_value(tailrace):
    result = run(tailrace, [DELETE], {"mask": {"columns": ["amount", "email"], "salt": SALT}})
    assert result.view("before") == [ORDERS.key_only(order(1)) | {"amount": digest(0, SALT)}]


def test_full_old_rows_are_not_assumed_when_one_is_missing(tailrace):
    tables = {"public.orders": {"key": ["id"], "old_rows": "full"}}
    result = run(tailrace, [*inserts(1), UPDATE], ONLY_PAID, tables=tables, status=FAILED)
    result.assert_says("feed.jsonl:2", "public.orders")


INDEXED = {"public.orders": {"key": ["id"], "old_rows": ["id", "status"]}}


def test_listed_columns_are_trusted(tailrace):
    old = ORDERS.key_only(order(1))
    feed = [
        UPDATE,  # No old row: the listed columns did not change.
        ORDERS.update(old | {"status": "paid"}, order(1, status="new")),
        ORDERS.delete(old | {"status": "new"}),
    ]
    result = run(tailrace, feed, SHARD_BY_STATUS, tables=INDEXED)
    paid, new = STATUS_SHARD["paid"], STATUS_SHARD["new"]
    assert result.view("op", "shard") == [("u", paid), ("d", paid), ("c", new), ("d", new)]


@pytest.mark.parametrize("event", [UPDATE, DELETE], ids=["update", "delete"])
def test_unlisted_columns_are_not(tailrace, event):
    step = {"filter": {"where": "amount > 0"}}
    result = run(tailrace, [*inserts(1), event], step, tables=INDEXED, status=FAILED)
    result.assert_says("feed.jsonl:2", "amount", "old_rows")


@pytest.mark.parametrize(
    ("choice", "for_failing_update"), [("assume_unchanged", []), ("delete", [("d", {"id": 2})])]
)
def test_a_filter_can_go_on(tailrace, choice, for_failing_update):
    failing = ORDERS.update(None, order(2, status="new", email="hidden@example.com"))
    step = with_options(ONLY_PAID, unknown_old_row=choice)
    result = run(tailrace, [UPDATE, failing, DELETE], step)
    assert result.view("op", "before") == [("u", None), *for_failing_update, ("d", {"id": 1})]
    result.assert_hides("hidden@example.com")


def test_a_key_only_delete_goes_to_every_shard(tailrace):
    result = run(tailrace, [UPDATE, DELETE], assuming(SHARD_BY_STATUS))
    everywhere = [("d", shard) for shard in range(4)]
    assert result.view("op", "shard") == [("u", STATUS_SHARD["paid"]), *everywhere]


def test_a_key_only_delete_goes_to_every_subtable_seen(tailrace):
    feed = [
        ORDERS.insert(order(1, status="new")),
        ORDERS.insert(order(2)),
        DELETE,
        ORDERS.insert(order(3, status="sent")),
    ]
    result = run(tailrace, feed, assuming(SPLIT_BY_STATUS))
    deletes = [event.table for event in result.events if event.op == "d"]
    assert sorted(deletes) == ["public.orders/new", "public.orders/paid"]


def test_a_key_only_delete_fits_its_schema_and_holds_no_new_value(tailrace):
    feed = [ORDERS_WITH_SCHEMA.update(None, order(1, status="new", notes="private"))]
    result = run(tailrace, feed, with_options(ONLY_PAID, unknown_old_row="delete"), MASK_EMAIL)
    check_schema(result.lines[0]["value"])
    assert result.view("op", "before", "after") == [("d", ORDERS.key_only(order(1)), None)]


@pytest.mark.parametrize("step", [SPLIT_BY_STATUS, SHARD_BY_STATUS], ids=str)
def test_delete_is_for_filters_only(tailrace, step):
    step = with_options(step, unknown_old_row="delete")
    run(tailrace, inserts(1), step, status=MISCONFIGURED).assert_says("assume_unchanged")
