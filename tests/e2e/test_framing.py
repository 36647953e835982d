"""What no step touches comes out as it went in, in either framing."""

import pytest

from feeds import (
    MASK_EMAIL,
    ONLY_PAID,
    ORDERS,
    ORDERS_WITH_SCHEMA,
    RETURNS,
    SALT,
    SHARD_BY_STATUS,
    SPLIT_BY_STATUS,
    begin,
    encode,
    end,
    heartbeat,
    inserts,
    logical_message,
    order,
    schema_change,
)
from harness import FAILED, SMALL_CHUNKS, VALUES
from model import digest
from replay import check_schema
from wire import dumps, payload

ODD_VALUES = [
    b"1.50",
    b"-0.0",
    b"1E+2",
    b"1e400",
    b"123456789012345678901234567890",
    rb'"\u00e9\/\ud83c\udf0a"',
    b'{"b": [1, {}], "a": null}',
]


def every_kind_of_message(table):
    return [
        begin(),
        table.event("r", None, order(1)),
        table.insert(order(2), source={"extra": "kept"}, envelope={"audit": "kept"}),
        table.update(order(2), order(2, amount=1)),
        *table.key_change(order(1), order(3)),
        table.truncate(),
        end({table.name: 5}),
        heartbeat(),
        schema_change("ALTER TABLE orders ADD note text"),
        logical_message("aGVsbG8="),
    ]


@pytest.mark.parametrize("table", [ORDERS, ORDERS_WITH_SCHEMA], ids=["bare", "schema"])
def test_an_empty_pipeline_returns_values_unchanged(tailrace, table):
    feed = encode(every_kind_of_message(table), "value")
    assert tailrace.run(feed, framing="value", sink=VALUES).out == feed


@pytest.mark.parametrize("table", [ORDERS, ORDERS_WITH_SCHEMA], ids=["bare", "schema"])
def test_an_empty_pipeline_returns_records_unchanged(tailrace, table):
    feed = encode(every_kind_of_message(table))
    assert tailrace.run(feed).out == feed


def test_the_defaults_are_a_file_of_values(tailrace):
    feed = encode(inserts(3), "value")
    tailrace.write("feed.jsonl", feed)
    tailrace.write("p.yaml", "source: {path: feed.jsonl, format: debezium}\nsink: {path: '-'}\n")
    assert tailrace.call("run", "p.yaml").out == feed


@pytest.mark.parametrize("value", ODD_VALUES)
def test_untouched_values_keep_their_bytes(tailrace, value):
    feed = encode([ORDERS.insert(order(1, notes="@"))] * 3, "value").replace(b'"@"', value)
    email = order(1)["email"]
    result = tailrace.run(feed, [MASK_EMAIL], framing="value", sink=VALUES)
    assert result.out == feed.replace(email.encode(), digest(email, SALT).encode())


@pytest.mark.parametrize(
    "members",
    [
        {"partition": 3, "offset": 9007199254740993, "timestamp": 1700000000123},
        {"position": "0/16B3748"},
        {"headers": {"trace": "abc"}},
        {"headers": [["trace", "abc"], ["trace", "def"]]},
    ],
    ids=dumps,
)
def test_record_members_pass_through(tailrace, members):
    record = ORDERS.insert(order(1), **members)
    assert tailrace.run([record], [SHARD_BY_STATUS]).lines == [record | {"shard": 0}]


@pytest.mark.parametrize(
    ("key", "expected"),
    [(None, None), (["id"], {"id": 1}), (["status", "id"], {"status": "paid", "id": 1})],
)
def test_a_record_is_built_around_a_value(tailrace, key, expected):
    feed = inserts(1)
    tables = {"public.orders": {"key": key}} if key else {}
    (line,) = tailrace.run(feed, framing="value", tables=tables).lines
    assert (line["table"], line["shard"], line["value"]) == (ORDERS.name, None, feed[0]["value"])
    assert dumps(line["key"]) == dumps(expected)


@pytest.mark.parametrize("framing", ["value", "record"])
def test_a_built_key_has_a_schema_if_the_feed_does(tailrace, framing):
    feed = [ORDERS_WITH_SCHEMA.insert(order(1))]
    (line,) = tailrace.run(feed, [{"key": {"columns": ["amount", "id"]}}], framing=framing).lines
    check_schema(line["key"])
    assert dumps(line["key"]["payload"]) == '{"amount":250,"id":1}'


def test_a_built_key_follows_the_source_key_rather_than_the_value(tailrace):
    feed = [ORDERS_WITH_SCHEMA.insert(order(1), key={"id": 1})]
    (line,) = tailrace.run(feed, [{"key": {"columns": ["amount"]}}]).lines
    assert line["key"] == {"amount": 250}


WRAPPINGS = {
    "null schema": lambda value: {"schema": None, "payload": value["payload"]},
    "no schema": lambda value: {"payload": value["payload"]},
    "payload first": lambda value: {"payload": value["payload"], "schema": value["schema"]},
    "source first": lambda value: dict(reversed(value["payload"].items())),
}


@pytest.mark.parametrize("wrapping", WRAPPINGS)
def test_every_wrapping_of_the_envelope_is_transformed(tailrace, wrapping):
    value = WRAPPINGS[wrapping](ORDERS_WITH_SCHEMA.insert(order(1))["value"])
    result = tailrace.run([{"value": value}] * 2, [MASK_EMAIL], framing="value", sink=VALUES)
    masked = order(1, email=digest(order(1)["email"], SALT))
    assert [payload(line)["after"] for line in result.lines] == [masked] * 2


UNTIDY = {
    "blank lines": lambda feed: b"\n" + feed.replace(b"\n", b"\n\n"),
    "CRLF": lambda feed: feed.replace(b"\n", b"\r\n"),
    "byte-order mark": lambda feed: b"\xef\xbb\xbf" + feed,
    "no final newline": lambda feed: feed[:-1],
    "spaces": lambda feed: feed.replace(b'":', b'" : ').replace(b',"', b' ,\t"'),
}


@pytest.mark.parametrize("framing", ["value", "record"])
@pytest.mark.parametrize("untidy", UNTIDY)
def test_untidy_input_is_accepted(tailrace, untidy, framing):
    feed = UNTIDY[untidy](encode(inserts(20), framing))
    result = tailrace.run(feed, [MASK_EMAIL], framing=framing, limits=SMALL_CHUNKS)
    rows = [order(n, email=digest(order(n)["email"], SALT)) for n in range(1, 21)]
    assert result.view("after") == rows


def test_empty_input_gives_empty_output(tailrace):
    assert tailrace.run(b"", [MASK_EMAIL]).out == b""


@pytest.mark.parametrize("step", [MASK_EMAIL, ONLY_PAID, SPLIT_BY_STATUS, SHARD_BY_STATUS], ids=str)
def test_markers_pass_once_and_untouched(tailrace, step):
    feed = [begin(), ORDERS.insert(order(1)), end({ORDERS.name: 1}), heartbeat()]
    lines = tailrace.run(feed, [step]).lines
    assert [lines[0], *lines[2:]] == [feed[0], *feed[2:]]


def test_interleaved_tables_keep_the_source_order(tailrace):
    feed = [(ORDERS if n % 3 else RETURNS).insert(order(n)) for n in range(3000)]
    result = tailrace.run(feed, [MASK_EMAIL], args=["--workers", 7], limits=SMALL_CHUNKS)
    assert result.view("table", "id") == [(record["table"], n) for n, record in enumerate(feed)]


def test_a_message_may_be_larger_than_a_chunk(tailrace):
    feed = [*inserts(2), ORDERS.insert(order(3, notes="x" * 700_000)), ORDERS.insert(order(4))]
    assert tailrace.run(feed, limits=SMALL_CHUNKS).out == encode(feed)


def test_a_message_over_the_limit_stops_the_run(tailrace):
    feed = [*inserts(2), ORDERS.insert(order(3, notes="x" * 20_000)), ORDERS.insert(order(4))]
    result = tailrace.run(feed, limits=SMALL_CHUNKS | {"message_bytes": 4096}, status=FAILED)
    result.assert_says("feed.jsonl:3", "message_bytes")
    assert result.view("id") == [1, 2]


@pytest.mark.parametrize(("table", "name"), [(None, "events"), ("web.clicks", "web.clicks")])
def test_plain_json_rows_belong_to_one_table(tailrace, table, name):
    rows = [{"id": 1, "op": "d"}, {"id": 2, "more": [1]}]
    lines = tailrace.run_json(rows, table=table).lines
    assert lines == [{"table": name, "shard": None, "key": None, "value": row} for row in rows]
