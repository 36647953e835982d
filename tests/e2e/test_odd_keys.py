"""Keys and tombstones that do not look as Debezium's usually do must not reveal anything."""

import pytest

from feeds import MASK_EMAIL, ONLY_PAID, ORDERS, ORDERS_WITH_SCHEMA, SALT, order, with_options
from harness import FAILED
from model import digest
from wire import PLACEHOLDER

SECRET = "ada@example.com"
MASK_PATTERN = {"mask": {"columns": [".*email"], "salt": SALT}}


def keyed(key, **members):
    return {**ORDERS.insert(order(1, email=SECRET)), "key": key, **members}


def tombstone(key, **members):
    return {"key": key, "value": None, **members}


@pytest.mark.parametrize(
    "step",
    [
        with_options(MASK_EMAIL, tables=["public.orders"]),
        {"tables": {"exclude": ["public.orders"]}},
    ],
    ids=["mask", "tables"],
)
def test_a_lone_tombstone_under_another_name_than_its_rows(tailrace, step):
    key = {"email": SECRET}
    feed = [keyed(key, table="o"), tombstone(key, table="o")]
    result = tailrace.run(feed, [step], status=FAILED)
    result.assert_says("feed.jsonl:2", "public.orders")
    result.assert_hides(SECRET)


@pytest.mark.parametrize(
    ("topic", "excluded", "lines"),
    [("srv.public.t", "other", 1), ("srv.public.t", "t", 0), ("srv.public.my_t", "my_t", 0)],
)
def test_a_recording_may_start_with_a_tombstone(tailrace, topic, excluded, lines):
    result = tailrace.run(
        [tombstone({"id": 1}, topic=topic)], [{"tables": {"exclude": [excluded]}}]
    )
    assert len(result.lines) == lines


def test_a_topic_may_misspell_a_hidden_table(tailrace):
    feed = [tombstone({"id": SECRET}, topic="srv.public.my_t")]
    result = tailrace.run(feed, [{"tables": {"exclude": ["my t"]}}], status=FAILED)
    result.assert_says("feed.jsonl:1", "guess")
    result.assert_hides(SECRET)


@pytest.mark.parametrize("step", [MASK_PATTERN, {"columns": {"include": ["id"]}}], ids=str)
def test_a_key_that_cannot_be_taken_apart(tailrace, step):
    feed = [tombstone(f"Struct{{email={SECRET}}}", table="public.orders")]
    tailrace.run(feed, [step], status=FAILED).assert_hides(SECRET)


def test_a_key_column_in_another_letter_case(tailrace):
    result = tailrace.run([keyed({"EMAIL": SECRET})], [MASK_EMAIL], status=FAILED)
    result.assert_says("EMAIL", "email")
    result.assert_hides(SECRET)


def test_a_wrapped_key_with_another_member(tailrace):
    result = tailrace.run(
        [keyed({"schema": None, "payload": {"email": SECRET}, "v": 1})], [MASK_EMAIL]
    )
    assert result.lines[0]["key"]["payload"] == {"email": digest(SECRET, SALT)}


def test_a_key_change_header_where_the_filter_has_nothing_to_read(tailrace):
    step = {"filter": {"where": "status = 'x'", "if_present": True, "unknown_old_row": "delete"}}
    headers = {"__debezium.newkey": {"id": SECRET}}
    result = tailrace.run([ORDERS.tombstone(order(1), headers=headers)], [step])
    assert len(result.lines) == 1
    result.assert_hides(SECRET)


def test_the_default_of_a_whole_row(tailrace):
    record = ORDERS_WITH_SCHEMA.insert(order(1))
    record["value"]["schema"]["fields"][0]["default"] = {"email": SECRET}
    tailrace.run([record], [MASK_EMAIL]).assert_hides(SECRET)


def test_a_flattened_row_is_not_a_marker(tailrace):
    feed = [{"key": None, "value": {"id": SECRET, "status": "END"}}]
    tailrace.run(feed, [MASK_EMAIL], status=FAILED).assert_hides(SECRET)


def test_a_placeholder_fits_a_column_that_becomes_bytes(tailrace):
    feed = [ORDERS_WITH_SCHEMA.update(order(1), order(1, email=PLACEHOLDER))]
    result = tailrace.run(feed, [{"to_string": {"columns": ["email"], "convert_to_bytes": True}}])
    assert result.events[0].after["email"] == "X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ=="


@pytest.mark.parametrize("name", [{"topic": "cdc.orders"}, {"table": "orders"}, {}], ids=str)
def test_a_first_tombstone_with_half_a_name(tailrace, name):
    feed = [tombstone({"id": SECRET}, **name)]
    result = tailrace.run(feed, [{"tables": {"exclude": ["public.orders"]}}], status=FAILED)
    result.assert_says("feed.jsonl:1", "table")
    result.assert_hides(SECRET)


@pytest.mark.parametrize("steps", [[], [MASK_EMAIL], [ONLY_PAID]], ids=str)
def test_records_of_only_a_key_and_a_value(tailrace, steps):
    row = order(1, status="paid")
    records = [ORDERS.insert(row), ORDERS.delete(row), ORDERS.tombstone(row)]
    result = tailrace.run([{"key": r["key"], "value": r["value"]} for r in records], steps)
    assert [line["value"] and line["value"]["op"] for line in result.lines] == ["c", "d", None]


def test_a_table_answers_to_its_records_name_too(tailrace):
    step = with_options(MASK_EMAIL, tables=["shop.sales"])
    result = tailrace.run([keyed({"id": 1}, table="shop.sales")], [step])
    assert result.events[0].after["email"] == digest(SECRET, SALT)


def test_a_bare_key_is_masked_with_its_column(tailrace):
    result = tailrace.run([keyed(SECRET)], [MASK_EMAIL], tables={"orders": {"key": ["email"]}})
    assert result.lines[0]["key"] == digest(SECRET, SALT)


def test_a_bare_key_that_is_not_its_column(tailrace):
    feed = [keyed(f'{{"id":1,"email":"{SECRET}"}}')]
    result = tailrace.run(feed, [MASK_EMAIL], tables={"orders": {"key": ["id"]}}, status=FAILED)
    result.assert_says("feed.jsonl:1", "key")
    result.assert_hides(SECRET)


def test_crc32_does_not_guess_the_order_of_a_row(tailrace):
    feed = [tombstone({"status": "new", "id": 1}, table="public.orders")]
    result = tailrace.run(feed, [{"shard": {"count": 64, "hash": "crc32"}}], status=FAILED)
    result.assert_says("feed.jsonl:1", "order")


def test_a_bare_begin_marker_passes(tailrace):
    feed = [{"table": None, "shard": None, "key": None, "value": {"status": "BEGIN", "id": "1"}}]
    assert tailrace.run(feed, [MASK_EMAIL]).lines == feed


def test_a_bare_key_needs_its_column_where_values_are_hidden(tailrace):
    feed = b'{"key":"user@example.com","value":{"email":"user@example.com"}}\n'
    settings = {"source": {"format": "json"}, "tables": {"events": {"key": ["id"]}}}
    steps = [{"mask": {"columns": ["email"], "salt": "pepper"}}]
    tailrace.run(feed, steps, status=FAILED, **settings).assert_hides("user@example.com")
