"""Steps apply in their listed order, and the orders that would leak are refused."""

import pytest

from feeds import (
    MASK_EMAIL,
    ONLY_PAID,
    SALT,
    SHARD_BY_STATUS,
    SPLIT_BY_STATUS,
    inserts,
    order,
)
from harness import MISCONFIGURED, REFUSED
from model import digest, shard_of


def drop(pattern):
    return {"columns": {"exclude": [pattern]}}


def mask(pattern):
    return {"mask": {"columns": [pattern], "salt": SALT}}


LEAKS = {
    "filter on a dropped column": lambda name: [drop(name), ONLY_PAID],
    "split on a dropped column": lambda name: [drop(name), SPLIT_BY_STATUS],
    "shard on a dropped column": lambda name: [drop(name), SHARD_BY_STATUS],
    "key on a dropped column": lambda name: [drop(name), {"key": {"columns": ["status"]}}],
    "filter on a masked column": lambda name: [mask(name), ONLY_PAID],
    "mask of a column in a name": lambda name: [SPLIT_BY_STATUS, mask(name)],
}


@pytest.mark.parametrize("leak", LEAKS)
@pytest.mark.parametrize(("name", "status"), [("status", MISCONFIGURED), ("stat.*", REFUSED)])
def test_a_leaking_order_is_refused(tailrace, leak, name, status):
    result = tailrace.run(inserts(1), LEAKS[leak](name), status=status)
    result.assert_says("status")
    assert result.out == b""


def test_steps_for_different_tables_do_not_clash(tailrace):
    steps = [
        {"columns": {"tables": ["public.returns"], "exclude": ["status"]}},
        {"filter": {"tables": ["public.orders"], "where": "status = 'paid'"}},
    ]
    assert tailrace.run(inserts(1), steps).view("after") == [order(1)]


def test_a_column_may_be_dropped_after_it_is_read(tailrace):
    steps = [ONLY_PAID, SPLIT_BY_STATUS, SHARD_BY_STATUS, drop("status")]
    (event,) = tailrace.run(inserts(1), steps).events
    assert (event.table, event.shard) == ("public.orders/paid", 0)
    assert list(event.after) == ["id", "amount", "email", "notes"]


def test_a_masked_column_may_be_compared_with_null(tailrace):
    steps = [MASK_EMAIL, mask("notes"), {"filter": {"where": "email != NULL AND notes = NULL"}}]
    assert tailrace.run(inserts(1), steps).view("id") == [1]


def test_a_split_after_a_mask_names_subtables_by_the_hash(tailrace):
    result = tailrace.run(inserts(1), [mask("status"), SPLIT_BY_STATUS])
    assert result.view("table") == [f"public.orders/{digest('paid', SALT)}"]


def test_a_shard_step_reads_what_the_steps_before_it_left(tailrace):
    shard, email = {"shard": {"columns": ["email"], "count": 1000}}, order(1)["email"]
    assert tailrace.run(inserts(1), [shard, MASK_EMAIL]).view("shard") == [shard_of([email], 1000)]
    masked_first = tailrace.run(inserts(1), [MASK_EMAIL, shard])
    assert masked_first.view("shard") == [shard_of([digest(email, SALT)], 1000)]


def test_a_filter_after_to_string_compares_text(tailrace):
    steps = [{"to_string": {"columns": ["id"]}}, {"filter": {"where": "id < '2'"}}]
    assert tailrace.run(inserts(11), steps).view("id") == ["1", "10", "11"]
