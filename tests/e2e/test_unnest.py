"""The `unnest` step."""

import random

import pytest

from feeds import SALT, Table, field, json_lines, struct
from harness import FAILED, REFUSED, SMALL_CHUNKS, VALUES
from model import digest
from replay import Replica, check_schema
from shaped import assert_rows, mask, rows_of, with_letters
from wire import Number

DATA = {"unnest": "data"}
ORDERS = Table("public.orders", {"id": field("int64"), "lines": field("array", optional=True)})
LINES = [
    {"unnest": {"path": "lines", "keep": ["id"], "if_present": True}},
    {"key": {"columns": ["id", "sku"]}},
]


def test_each_element_becomes_a_record(tailrace):
    rows = [
        {"page": 1, "data": [{"id": 1}, {"id": 2}]},
        {"data": [], "page": 2},
        {"data": {"page": Number("3.0"), "id": 3, "data": [{"x": 1}]}, "page": 3},
    ]
    assert_rows(rows_of(tailrace, rows, DATA), [{"id": 1}, {"id": 2}, rows[2]["data"]])


def test_a_path_kept_columns_and_other_steps(tailrace):
    rows = [
        {"n": n, "r": {"x": 0, "items": [{"v": {"w": [{"k": k}]}} for k in range(3)]}}
        for n in range(200)
    ]
    steps = [
        {"filter": {"where": "n != 1"}},
        {"unnest": {"path": "r.items", "keep": ["n"]}},
        {"unnest": {"path": "v.w", "keep": ["n"]}},
        {"filter": {"where": "k > 0"}},
    ]
    flat = rows_of(tailrace, rows, *steps, limits=SMALL_CHUNKS, args=["--workers", 3])
    assert_rows(flat, [{"n": n, "k": k} for n in range(200) if n != 1 for k in (1, 2)])


def test_a_bad_object_is_rejected_alone(tailrace):
    feed = b'{"data":[{"id":1}]}{"page":2}{"data":[{"id":2},null,{},[],7,{"id":3}]}\n'
    feed += b'[{"data":"text"},{"data":null},{"data":{"id":4}}]\n'
    rows, letters = with_letters(tailrace, feed, DATA)
    assert rows == [{"id": n} for n in (1, 2, 3, 4)]
    bad = ['{"page":2}', "null", "{}", "[]", "7", '{"data":"text"}', '{"data":null}']
    assert [letter["message"] for letter in letters] == bad
    assert [letter["position"] for letter in letters] == ["feed.jsonl:1"] * 5 + ["feed.jsonl:2"] * 2

    result = tailrace.run_json(b'{"data":[{"id":0}]}\n' + feed, [DATA], sink=VALUES, status=FAILED)
    assert result.lines == [{"id": 0}]
    result.assert_says("feed.jsonl:2", "if_present")


PAGES = [
    {"data": [], "email": "secret"},
    {"data": [{"id": 1, "email": "secret1"}, {"id": 2}, {"id": 3, "email": "secret3"}]},
]


@pytest.mark.parametrize(
    "steps",
    [
        [mask("data.email"), DATA],
        [DATA, mask("email")],
        [DATA, mask("data.email", if_present=True)],
        [DATA, {"flatten": {}}, mask("data[*].email")],
    ],
)
def test_a_mask_holds_on_either_side(tailrace, steps):
    hashes = [digest("secret1", SALT), None, digest("secret3", SALT)]
    assert [row.get("email") for row in rows_of(tailrace, PAGES, *steps)] == hashes


def test_a_drop_holds_and_a_wrong_rule_stops_the_run(tailrace):
    ids = [{"id": n} for n in (1, 2, 3)]
    assert rows_of(tailrace, PAGES, {"columns": {"exclude": ["data.email"]}}, DATA) == ids
    assert rows_of(tailrace, PAGES, DATA, {"columns": {"exclude": ["data.email"]}}) == ids
    for steps in (
        [DATA, mask("emial")],
        [mask("id"), DATA],
        [{"columns": {"exclude": ["data"]}}, DATA],
    ):
        assert tailrace.run_json(PAGES, steps, status=REFUSED).out == b""


def test_what_cannot_be_a_change_feed_is_refused(tailrace):
    row = {"id": 1, "lines": [{"sku": "a"}]}
    result = tailrace.run([ORDERS.insert(row)], LINES[:1], status=REFUSED)
    result.assert_says("`key` step", "insert_only")
    appended = tailrace.run(
        [ORDERS.insert(row)], [{"unnest": "lines"}], tables={".*": {"insert_only": True}}
    )
    assert appended.view("key", "after") == [(None, {"sku": "a"})]
    for change in ORDERS.update(None, row), ORDERS.delete(ORDERS.key_only(row)):
        result = tailrace.run([ORDERS.insert(row), change], LINES, tables={}, status=FAILED)
        assert result.view("op") == ["c"]
        result.assert_says("REPLICA IDENTITY FULL")


@pytest.mark.parametrize("seed", range(4))
def test_the_records_of_changing_rows_replay(tailrace, seed):
    rng = random.Random(seed)
    rows, feed = {}, []
    for _ in range(150):
        number = rng.randrange(5)
        skus = rng.sample("abcd", rng.randint(0, 3))
        lines = [{"sku": sku, "n": rng.randint(0, 2)} for sku in skus]
        old, new = rows.pop(number, None), {"id": number, "lines": lines or rng.choice([[], None])}
        if old and rng.random() < 0.2:
            feed += [ORDERS.delete(old), ORDERS.tombstone(old)]
        else:
            feed.append(ORDERS.update(old, new) if old else ORDERS.insert(new))
            rows[number] = new
    steps = [*LINES, {"filter": {"where": "n > 0"}}]
    replica = Replica({ORDERS.name: ["id", "sku"]})
    events = tailrace.run(feed, steps, limits=SMALL_CHUNKS, args=["--workers", seed + 1]).events
    for event in events:
        replica.apply(event)
    final = [
        {"id": n} | line for n, row in rows.items() for line in row["lines"] or [] if line["n"]
    ]
    assert sorted(replica.places[ORDERS.name, None].values(), key=str) == sorted(final, key=str)
    assert [e.key for e in events if e.op == "d"] == [e.key for e in events if e.op == "tombstone"]


def test_schemas_describe_the_records(tailrace):
    items = struct({"sku": field("string"), "day": field("int32", name="io.debezium.time.Date")})
    table = Table(
        ORDERS.name, ORDERS.columns | {"lines": field("array", items=items)}, schemas=True
    )
    result = tailrace.run([table.insert({"id": 1, "lines": [{"sku": "a", "day": 1}]})], LINES)
    assert result.view("after") == [{"id": 1, "sku": "a", "day": "1970-01-02"}]
    check_schema(result.lines[0]["value"])
    check_schema(result.lines[0]["key"])

    sku = {"sku": {"type": "string"}}
    data = {"type": "array", "items": {"type": "object", "properties": sku}}
    schema = {"properties": {"id": {"type": "integer"}, "data": data}}
    announcement = {"type": "SCHEMA", "stream": "s", "schema": schema, "key_properties": ["id"]}
    record = {
        "type": "RECORD",
        "stream": "s",
        "record": {"id": 1, "data": [{"sku": "a"}, {"sku": "b"}]},
    }
    settings = {"framing": "value", "tables": {}, "source": {"format": "singer"}, "sink": VALUES}
    announced, *records = tailrace.run(json_lines([announcement, record]), [DATA], **settings).lines
    assert (announced["schema"]["properties"], announced["key_properties"]) == (sku, [])
    assert [line["record"] for line in records] == [{"sku": "a"}, {"sku": "b"}]


def test_a_long_array_takes_linear_time(tailrace):
    page = {"data": [{"id": n, "email": "secret"} for n in range(20_000)]}
    result = tailrace.run_json([page], [mask("data.email"), DATA], sink=VALUES)
    assert result.out.count(digest("secret", SALT).encode()) == result.out.count(b"\n") == 20_000
