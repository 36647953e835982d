"""One routing rule for filter, split, shard and key, and what it does with TOAST values."""

import pytest

from feeds import (
    MASK_EMAIL,
    ONLY_PAID,
    ORDER_COLUMNS,
    ORDERS,
    SALT,
    SHARD_BY_STATUS,
    SPLIT_BY_STATUS,
    STATUS_SHARD,
    Table,
    field,
    inserts,
    order,
)
from harness import FAILED
from model import digest
from wire import PLACEHOLDER

OLD = order(1, status="new", email="old@example.com")
NEW = order(1, status="paid", email="new@example.com")
KEY_BY_EMAIL = {"key": {"columns": ["email"]}}

# A step, the event field that shows a row's place, and the places of OLD and NEW.
MOVES = {
    "split": (SPLIT_BY_STATUS, "table", "public.orders/new", "public.orders/paid"),
    "shard": (SHARD_BY_STATUS, "shard", STATUS_SHARD["new"], STATUS_SHARD["paid"]),
    "key": (KEY_BY_EMAIL, "key", {"email": OLD["email"]}, {"email": NEW["email"]}),
}


@pytest.mark.parametrize(
    ("op", "before", "after", "expected"),
    [
        ("c", None, NEW, [("c", None, NEW)]),
        ("r", None, NEW, [("r", None, NEW)]),
        ("c", None, OLD, []),
        ("u", NEW, NEW | {"amount": 1}, [("u", NEW, NEW | {"amount": 1})]),
        ("u", NEW, OLD, [("d", NEW, None)]),
        ("u", OLD, NEW, [("c", None, NEW)]),
        ("u", OLD, OLD | {"amount": 1}, []),
        ("d", NEW, None, [("d", NEW, None)]),
        ("d", OLD, None, []),
    ],
)
def test_filter(tailrace, op, before, after, expected):
    result = tailrace.run([ORDERS.event(op, before, after)], [ONLY_PAID], framing="value")
    assert result.view("op", "before", "after") == expected
    result.assert_hides(OLD["email"])


@pytest.mark.parametrize("kind", MOVES)
def test_a_move_is_a_delete_and_then_an_insert(tailrace, kind):
    step, place, old_place, new_place = MOVES[kind]
    result = tailrace.run([ORDERS.update(OLD, NEW)], [step])
    assert result.view("op", place, "before", "after") == [
        ("d", old_place, OLD, None),
        ("tombstone", old_place, None, None),
        ("c", new_place, None, NEW),
    ]


@pytest.mark.parametrize("kind", MOVES)
def test_a_row_that_stays_is_updated_and_deleted_in_place(tailrace, kind):
    step, place, old_place, _ = MOVES[kind]
    changed = OLD | {"amount": 1}
    feed = [ORDERS.insert(OLD), ORDERS.update(OLD, changed), ORDERS.delete(changed)]
    result = tailrace.run(feed, [step], framing="value")
    assert result.view("op", place) == [(op, old_place) for op in "cud"]


def test_created_events_keep_the_source_block(tailrace):
    update = ORDERS.update(OLD, NEW, source={"lsn": 777})
    result = tailrace.run([update], [SPLIT_BY_STATUS], framing="value")
    source = update["value"]["source"]
    assert [envelope["source"] for envelope in result.view("envelope")] == [
        source | {"table": "orders/new"},
        source | {"table": "orders/paid"},
    ]


def test_a_new_key_that_holds_null_stops_the_run(tailrace):
    feed = [*inserts(2), ORDERS.insert(order(3, email=None)), ORDERS.insert(order(4))]
    result = tailrace.run(feed, [KEY_BY_EMAIL], status=FAILED)
    result.assert_says("feed.jsonl:3", "public.orders", "email")
    assert result.view("id") == [1, 2]


def test_the_source_key_may_be_dropped_once_replaced(tailrace):
    result = tailrace.run(inserts(1), [KEY_BY_EMAIL, {"columns": {"include": ["email"]}}])
    row = {"email": order(1)["email"]}
    assert result.view("key", "after") == [(row, row)]


def test_too_many_subtables_stop_the_run(tailrace):
    feed = [ORDERS.insert(order(n, status=f"status{n % 4}")) for n in range(1, 9)]
    assert len(tailrace.run(feed, [SPLIT_BY_STATUS], limits={"subtables": 4}).lines) == 8
    result = tailrace.run(feed, [SPLIT_BY_STATUS], limits={"subtables": 3}, status=FAILED)
    result.assert_says("feed.jsonl:4", "subtables")
    assert result.view("id") == [1, 2, 3]


PLACEHOLDERS = {
    "text": (field("string"), PLACEHOLDER),
    "bytes": (field("bytes"), "X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ=="),
    "text array": (field("array", items=field("string")), [PLACEHOLDER]),
    "integer array": (field("array", items=field("int32")), list(PLACEHOLDER.encode())),
    "uuid array": (field("array", items=field("string")), ["b68a35a7-17ad-35b3-af2a-ae46edb4545a"]),
    "hstore": (
        field("map", keys=field("string"), values=field("string")),
        {PLACEHOLDER: PLACEHOLDER},
    ),
}
MASK_NOTES = {"mask": {"columns": ["notes"], "salt": SALT}}


@pytest.mark.parametrize("kind", PLACEHOLDERS)
def test_every_form_of_placeholder_passes_a_mask(tailrace, kind):
    placeholder = PLACEHOLDERS[kind][1]
    feed = [ORDERS.update(None, order(1, notes=placeholder))]
    assert tailrace.run(feed, [MASK_NOTES], tables={}).events[0].after["notes"] == placeholder


@pytest.mark.parametrize("kind", PLACEHOLDERS)
def test_a_placeholder_under_a_schema_is_not_converted(tailrace, kind):
    schema, placeholder = PLACEHOLDERS[kind]
    table = Table(ORDERS.name, ORDER_COLUMNS | {"notes": schema}, schemas=True)
    feed = [table.update(None, order(1, notes=placeholder))]
    (event,) = tailrace.run(feed, [{"to_string": {}}], tables={}).events
    # The column is now text, so the placeholder for text would serve a consumer as well.
    assert event.after["notes"] in (placeholder, PLACEHOLDER)


def test_the_placeholder_can_be_configured(tailrace):
    feed = [ORDERS.update(None, order(1, notes=notes)) for notes in ("UNSENT", PLACEHOLDER)]
    result = tailrace.run(feed, [MASK_NOTES], tables={}, source={"placeholder": "UNSENT"})
    assert [row["notes"] for row in result.view("after")] == ["UNSENT", digest(PLACEHOLDER, SALT)]


def test_routing_reads_an_unsent_value_from_the_old_row(tailrace):
    old, new = order(1, notes="urgent"), order(1, notes=PLACEHOLDER, amount=1)
    result = tailrace.run([ORDERS.update(old, new)], [{"filter": {"where": "notes ~ 'urgent'"}}])
    assert result.view("op", "after") == [("u", new)]


@pytest.mark.parametrize(
    "step", [ONLY_PAID, SPLIT_BY_STATUS, SHARD_BY_STATUS, KEY_BY_EMAIL], ids=str
)
def test_a_created_insert_takes_an_unsent_value_from_the_old_row(tailrace, step):
    update = ORDERS.update(OLD | {"notes": "long text"}, NEW | {"notes": PLACEHOLDER})
    insert = tailrace.run([update], [step, MASK_NOTES]).events[-1]
    assert (insert.op, insert.after) == ("c", NEW | {"notes": digest("long text", SALT)})


UNRECOVERABLE = ORDERS.update(OLD | {"notes": PLACEHOLDER}, NEW | {"notes": PLACEHOLDER})


@pytest.mark.parametrize("step", [ONLY_PAID, SPLIT_BY_STATUS], ids=str)
def test_a_created_insert_never_carries_a_placeholder(tailrace, step):
    result = tailrace.run([*inserts(1), UNRECOVERABLE], [step], status=FAILED)
    result.assert_says("feed.jsonl:2", "public.orders", "notes")
    assert result.view("op") == ["c"]


def test_an_unsent_value_that_is_dropped_is_not_needed(tailrace):
    result = tailrace.run([UNRECOVERABLE], [ONLY_PAID, {"columns": {"exclude": ["notes"]}}])
    assert result.view("op", "id") == [("c", 1)]


def test_null_stays_null_under_mask_and_to_string(tailrace):
    result = tailrace.run([ORDERS.insert(order(1, email=None))], [MASK_EMAIL, {"to_string": {}}])
    row = {"id": "1", "status": "paid", "amount": "250", "email": None, "notes": None}
    assert result.view("key", "after") == [({"id": "1"}, row)]
