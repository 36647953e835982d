"""Whatever could repeat a hidden value goes with it."""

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
    Table,
    field,
    inserts,
    logical_message,
    member_schema,
    order,
    schema_change,
    with_options,
)
from model import digest
from replay import check_schema

SECRET = "hunter2-of-ada"
DROP_EMAIL = {"columns": {"exclude": ["email"]}}
HIDING_STEPS = [MASK_EMAIL, DROP_EMAIL, ONLY_PAID, {"tables": {"exclude": ["returns"]}}]
MYSQL = Table("public.orders", ORDER_COLUMNS, connector="mysql")
BY_EMAIL = Table("public.orders", ORDER_COLUMNS, key=("email",))

TALKATIVE_FEED = [
    MYSQL.insert(order(1), source={"query": f"INSERT INTO returns VALUES ('{SECRET}')"}),
    schema_change(f"ALTER TABLE orders ALTER email SET DEFAULT '{SECRET}'"),
    logical_message(SECRET),
    MYSQL.insert(order(2), headers={"audit": SECRET}),
    MYSQL.insert(order(3), headers=[["audit", SECRET]]),
    MYSQL.insert(order(4), envelope={"audit": SECRET}),
    MYSQL.insert(order(5), envelope={"audit": {"nested": [SECRET]}}),
    MYSQL.insert(order(6), source={"audit": SECRET}),
]


@pytest.mark.parametrize("step", HIDING_STEPS, ids=str)
def test_statements_messages_headers_and_unknown_members_go(tailrace, step):
    result = tailrace.run(TALKATIVE_FEED, [step])
    result.assert_hides(SECRET)
    assert result.view("op", "id") == [("c", n) for n in range(1, 7)]
    assert result.events[0].envelope["source"]["query"] is None


def test_they_stay_if_no_step_hides_anything(tailrace):
    result = tailrace.run(TALKATIVE_FEED, [SHARD_BY_STATUS, {"to_string": {}}])
    assert result.out.count(SECRET.encode()) == len(TALKATIVE_FEED)


def test_they_go_from_tables_that_no_step_selects(tailrace):
    result = tailrace.run(TALKATIVE_FEED, [with_options(MASK_EMAIL, tables=["returns"])])
    result.assert_hides(SECRET)
    assert result.events[0].after == order(1)


def test_oracles_statement_goes(tailrace):
    table = Table("APP.ORDERS", ORDER_COLUMNS, connector="oracle")
    result = tailrace.run([table.insert(order(1), source={"redo_sql": SECRET})], [MASK_EMAIL])
    result.assert_hides(SECRET)
    assert result.view("id") == [1]


def test_an_unknown_member_leaves_the_schema_too_and_is_reported(tailrace):
    feed = [ORDERS_WITH_SCHEMA.insert(order(1), envelope={"audit_trail": SECRET})]
    result = tailrace.run(feed, [MASK_EMAIL])
    check_schema(result.lines[0]["value"])
    assert b"audit_trail" not in result.out
    result.assert_says("audit_trail")


def test_an_unknown_member_stays_only_while_it_cannot_hold_text(tailrace):
    harmless = [7, True, None]
    feed = [ORDERS.insert(order(1), envelope={"extra": v}) for v in [*harmless, SECRET, 8]]
    result = tailrace.run(feed, [MASK_EMAIL])
    extras = [envelope.get("extra", "gone") for envelope in result.view("envelope")]
    assert extras == [*harmless, "gone", 8]


def test_keep_lists_the_members_and_headers_that_stay(tailrace):
    members = {"trace": "abc", "audit": SECRET}
    feed = [ORDERS.insert(order(1), envelope=members, headers=members)]
    result = tailrace.run(feed, [MASK_EMAIL], source={"keep": ["trace"]})
    result.assert_hides(SECRET)
    assert result.lines[0]["value"]["trace"] == "abc"
    assert result.lines[0]["headers"] == {"trace": "abc"}


def test_a_masked_key_is_masked_in_keys_and_leaves_the_headers(tailrace):
    old, new = order(1, email="old@example.com"), order(1, email="new@example.com")
    result = tailrace.run(BY_EMAIL.key_change(old, new), [MASK_EMAIL])
    result.assert_hides("example.com")
    assert b"__debezium." not in result.out
    keys = [{"email": digest(row["email"], SALT)} for row in (old, old, new)]
    assert result.view("key") == keys


@pytest.mark.parametrize(("leaving", "ops"), [(True, ["d", "tombstone"]), (False, ["c"])])
def test_a_key_change_does_not_show_the_key_of_a_filtered_row(tailrace, leaving, ops):
    shown, hidden = order(1), order(1, status="new", email=SECRET)
    feed = BY_EMAIL.key_change(shown, hidden) if leaving else BY_EMAIL.key_change(hidden, shown)
    result = tailrace.run(feed, [ONLY_PAID])
    result.assert_hides(SECRET)
    assert result.view("op") == ops


def test_key_change_headers_stay_if_they_show_nothing_hidden(tailrace):
    feed = ORDERS.key_change(order(1), order(2))
    result = tailrace.run(feed, [MASK_EMAIL])
    assert [line["headers"] for line in result.lines] == [record["headers"] for record in feed]


def test_a_truncate_does_not_name_the_subtable_of_a_filtered_row(tailrace):
    feed = [*inserts(1), ORDERS.insert(order(2, status=SECRET)), ORDERS.truncate()]
    result = tailrace.run(feed, [SPLIT_BY_STATUS, ONLY_PAID])
    result.assert_hides(SECRET)
    assert result.view("op", "table") == [(op, "public.orders/paid") for op in "ct"]


ENUM = field(
    "string",
    name="io.debezium.data.Enum",
    version=1,
    parameters={"allowed": f"{SECRET},other-member"},
    default=SECRET,
)


@pytest.mark.parametrize("key", ["id", "email"])
def test_a_masked_column_loses_its_default_members_and_logical_name(tailrace, key):
    columns = ORDER_COLUMNS | {"email": ENUM, "status": field("string", default="new")}
    table = Table("public.orders", columns, key=(key,), schemas=True)
    row = order(1, email=SECRET)
    feed = [table.insert(row), table.delete(row), table.tombstone(row), table.truncate()]
    result = tailrace.run(feed, [MASK_EMAIL])
    result.assert_hides(SECRET, "other-member", "io.debezium.data.Enum")
    assert result.view("op") == ["c", "d", "tombstone", "t"]
    for image in ("before", "after"):
        status = member_schema(result.lines[0]["value"]["schema"], image, "status")
        assert status["default"] == "new"


def test_a_dropped_column_leaves_both_rows_and_the_schema(tailrace):
    table = Table("public.orders", ORDER_COLUMNS | {"email": ENUM}, schemas=True)
    row = order(1, email=SECRET)
    result = tailrace.run([table.update(row, row), table.truncate()], [DROP_EMAIL])
    assert result.view("op") == ["u", "t"]
    assert b"email" not in result.out
    result.assert_hides(SECRET)
    check_schema(result.lines[0]["value"])


def test_each_pattern_may_have_its_own_salt(tailrace):
    step = {"mask": {"columns": {"e.*l": "first", "status": "second"}}}
    masked = order(1, email=digest(order(1)["email"], "first"), status=digest("paid", "second"))
    assert tailrace.run(inserts(1), [step]).view("after") == [masked]
