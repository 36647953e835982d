"""Renaming tables, and the names by which steps select them."""

import pytest

from feeds import (
    MASK_EMAIL,
    ORDER_COLUMNS,
    ORDERS,
    ORDERS_WITH_SCHEMA,
    RETURNS,
    SALT,
    SPLIT_BY_STATUS,
    Table,
    end,
    inserts,
    member_schema,
    order,
    with_options,
)
from model import digest
from wire import source_table

RENAME = {"rename": {"public.orders": "shop.sales"}}


@pytest.mark.parametrize(
    ("step", "name"),
    [
        (RENAME, "shop.sales"),
        ({"rename": {"public.orders": "sales"}}, "public.sales"),
        ({"rename": {"orders": "shop.sales"}}, "shop.sales"),
        (with_options(SPLIT_BY_STATUS, separator="_"), "public.orders_paid"),
    ],
    ids=str,
)
def test_a_table_is_renamed_wherever_it_is_named(tailrace, step, name):
    table = ORDERS_WITH_SCHEMA
    feed = [table.insert(order(1)), table.delete(order(1)), table.tombstone(order(1))]
    result = tailrace.run([*feed, table.truncate()], [step])
    assert result.view("op") == ["c", "d", "tombstone", "t"]
    for line in result.lines:
        assert (line["table"], line["topic"]) == (name, f"srv.{name}")
        if line["key"]:
            assert line["key"]["schema"]["name"] == f"srv.{name}.Key"
        if line["value"]:
            schema, envelope = line["value"]["schema"], line["value"]["payload"]
            assert (source_table(envelope), envelope["source"]["db"]) == (name, "app")
            assert schema["name"] == f"srv.{name}.Envelope"
            assert member_schema(schema, "before")["name"] == f"srv.{name}.Value"
            assert member_schema(schema, "after")["name"] == f"srv.{name}.Value"


def test_a_mysql_table_is_named_by_its_database(tailrace):
    record = Table("public.orders", ORDER_COLUMNS, connector="mysql").insert(order(1))
    (event,) = tailrace.run([record], [RENAME]).events
    assert event.envelope["source"] == record["value"]["source"] | {"db": "shop", "table": "sales"}


def test_values_and_other_tables_are_not_renamed(tailrace):
    row = order(1, notes="public.orders")
    other = Table("public.orders_old", ORDER_COLUMNS).insert(row)
    result = tailrace.run([ORDERS.insert(row), other], [RENAME])
    assert result.events[0].after == row
    assert result.lines[1] == other


def test_one_step_can_swap_two_names(tailrace):
    swap = {"rename": {"public.orders": "returns", "public.returns": "orders"}}
    result = tailrace.run([ORDERS.insert(order(1)), RETURNS.insert(order(2))], [swap])
    assert result.view("table") == ["public.returns", "public.orders"]


def test_renames_in_separate_steps_chain(tailrace):
    result = tailrace.run(inserts(1), [RENAME, {"rename": {"shop.sales": "deals"}}])
    assert result.view("table") == ["shop.deals"]


def test_end_markers_follow_rename_and_tables(tailrace):
    feed = [*inserts(1), RETURNS.insert(order(2)), end({"public.orders": 1, "public.returns": 1})]
    result = tailrace.run(feed, [RENAME, {"tables": {"exclude": ["returns"]}}])
    assert result.events[-1].envelope["data_collections"] == [
        {"data_collection": "shop.sales", "event_count": 1}
    ]
    assert b"returns" not in result.out


def mask(**selector):
    return with_options(MASK_EMAIL, **selector)


@pytest.mark.parametrize(
    ("steps", "masked"),
    [
        ([mask(tables=["orders"])], True),
        ([mask(tables=[r"public\.ord.*"])], True),
        ([mask(tables=["order"])], False),
        ([mask(tables=["public"])], False),
        ([mask(tables=["ORDERS"])], False),
        ([mask(tables=["orders|x"], exclude_tables=["public.orders"])], False),
        ([RENAME, mask(tables=["public.orders"])], True),
        ([RENAME, mask(tables=["shop.sales"])], True),
        ([mask(tables=["shop.sales"]), RENAME], True),
        ([mask(tables=["sales"]), RENAME], True),
        ([SPLIT_BY_STATUS, mask(tables=["public.orders"])], True),
        ([RENAME, mask(exclude_tables=["orders"])], False),
        ([RENAME, mask(exclude_tables=["shop.sales"])], True),
    ],
)
def test_which_names_select_a_table(tailrace, steps, masked):
    email = order(1)["email"]
    (event,) = tailrace.run(inserts(1), steps).events
    assert event.after["email"] == (digest(email, SALT) if masked else email)


@pytest.mark.parametrize(
    ("steps", "ids"),
    [
        ([{"tables": {"include": ["orders"]}}], [1]),
        ([{"tables": {"exclude": ["public.orders"]}}], [2]),
        ([{"tables": {"include": ["public.*"], "exclude": ["returns"]}}], [1]),
        ([{"tables": {"include": ["order", "turns"]}}], []),
        ([RENAME, {"tables": {"include": ["shop.sales"]}}], [1]),
        ([RENAME, {"tables": {"exclude": ["public.orders"]}}], [2]),
        ([{"tables": {"include": ["shop.sales"]}}, RENAME], []),
    ],
)
def test_the_tables_step_sees_the_names_given_before_it(tailrace, steps, ids):
    feed = [ORDERS.insert(order(1)), RETURNS.insert(order(2))]
    assert tailrace.run(feed, steps).view("id") == ids
