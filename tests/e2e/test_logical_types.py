"""A value has one text, and so one hash, however the feed encodes it."""

import base64

import pytest

from feeds import SALT, Table, field, member_schema, struct
from harness import FAILED
from model import digest, shard_of
from replay import check_schema
from wire import Number

CONNECT = "org.apache.kafka.connect.data"
MASK = {"mask": {"columns": ["v"], "salt": SALT}}


def logical(kind, name):
    return field(kind, name=f"io.debezium.{name}", version=1)


def decimal(scale):
    return field("bytes", name=f"{CONNECT}.Decimal", version=1, parameters={"scale": str(scale)})


def unscaled(number):
    data = number.to_bytes(number.bit_length() // 8 + 1, "big", signed=True)
    return base64.b64encode(data).decode()


DATE = logical("int32", "time.Date")
MICROS = logical("int64", "time.MicroTimestamp")
ZONED = logical("string", "time.ZonedTimestamp")
VARIABLE_SCALE = struct(
    {"scale": field("int32"), "value": field("bytes")}, "io.debezium.data.VariableScaleDecimal"
)
UUID = "123e4567-e89b-12d3-a456-426614174000"
INSTANT = "2024-05-06T07:08:09.12Z"
MILLIS = 1714979289120

# How the schema block or `types` describes a column, its JSON value, and its text.
ENCODINGS = [
    (decimal(2), "MDk=", "123.45"),
    (decimal(2), "z8c=", "-123.45"),
    (decimal(2), unscaled(-5), "-0.05"),
    (decimal(2), unscaled(0), "0.00"),
    (decimal(3), unscaled(12500), "12.500"),
    (decimal(0), unscaled(128), "128"),
    (decimal(4), unscaled(-(10**45) - 1), f"-1{'0' * 41}.0001"),
    (decimal(2), Number("123.40"), "123.40"),
    (VARIABLE_SCALE, {"scale": 2, "value": "MDk="}, "123.45"),
    (DATE, 19782, "2024-02-29"),
    (DATE, -1, "1969-12-31"),
    (field("int32", name=f"{CONNECT}.Date"), 19782, "2024-02-29"),
    (logical("int64", "time.Timestamp"), MILLIS, INSTANT),
    (field("int64", name=f"{CONNECT}.Timestamp"), MILLIS, INSTANT),
    (MICROS, MILLIS * 1000, INSTANT),
    (MICROS, -500000, "1969-12-31T23:59:59.5Z"),
    (MICROS, 253402300799000000, "9999-12-31T23:59:59Z"),
    (logical("int64", "time.NanoTimestamp"), MILLIS * 10**6 + 1, "2024-05-06T07:08:09.120000001Z"),
    (ZONED, "2024-05-06T10:08:09.120000+03:00", INSTANT),
    (logical("int64", "time.MicroDuration"), 90_000_000, "1m30s"),
    (logical("string", "data.Uuid"), UUID, UUID),
    (logical("string", "data.Json"), '{"b": [1, 2], "a": "x<y"}', r'{"a":"x\u003cy","b":[1,2]}'),
    (field("bytes"), "aGVsbG8=", "hello"),
    (field("boolean"), True, "true"),
    (field("int64"), -(2**63), "-9223372036854775808"),
    (field("double"), Number("2500000.0"), "2500000.0"),
    (field("array", items=field("int32")), [1, 2], "[1,2]"),
    (field("array", items=MICROS), [MILLIS * 1000], f'["{INSTANT}"]'),
    ("decimal(10,2)", "MDk=", "123.45"),
    ("decimal", "123.450", "123.450"),
    ("decimal", Number("123.450"), "123.450"),
    ("double", Number("2500000.0"), "2.5e+06"),
    ("date", 19782, "2024-02-29"),
    ("timestamp(ms)", MILLIS, INSTANT),
    ("timestamp(us)", MILLIS * 1000, INSTANT),
    ("timestamp", "2024-05-06T10:08:09.120+03:00", INSTANT),
    ("bytes", "aGVsbG8=", "hello"),
    ("interval", 90 * 10**9, "1m30s"),
    (None, 19782, "19782"),
    (None, "MDk=", "MDk="),
    (None, Number("1.50"), "1.50"),
]


def run(tailrace, description, values, steps, status=0):
    schemas = isinstance(description, dict)
    table = Table("public.t", {"id": field("int32"), "v": description}, schemas=schemas)
    tables = {"public.t": {"types": {"v": description}}} if isinstance(description, str) else {}
    feed = [table.insert({"id": n, "v": value}) for n, value in enumerate(values)]
    return tailrace.run(feed, steps, tables=tables, status=status)


@pytest.mark.parametrize(("description", "value", "text"), ENCODINGS)
def test_every_step_reads_the_same_text(tailrace, description, value, text):
    steps = [{"split": {"columns": ["v"]}}, {"to_string": {"columns": ["v"]}}]
    converted = run(tailrace, description, [value], steps)
    assert converted.view("table", "after") == [(f"public.t/{text}", {"id": 0, "v": text})]

    masked = run(
        tailrace, description, [value], [{"shard": {"columns": ["v"], "count": 999}}, MASK]
    )
    row = {"id": 0, "v": digest(text, SALT)}
    assert masked.view("shard", "after") == [(shard_of([text], 999), row)]

    if isinstance(description, dict):
        for result in (converted, masked):
            message = result.lines[0]["value"]
            check_schema(message)
            assert "name" not in member_schema(message["schema"], "after", "v")


@pytest.mark.parametrize(
    ("description", "where", "kept", "dropped"),
    [
        (decimal(2), "v > 123.44", "MDk=", unscaled(12344)),
        (decimal(2), "v < 0", "z8c=", "MDk="),
        (decimal(2), "v IN (5, 6)", unscaled(500), unscaled(5)),
        (VARIABLE_SCALE, "v = 1.5", {"scale": 3, "value": "Bdw="}, {"scale": 2, "value": "Bdw="}),
        (DATE, "v >= 2024-02-29", 19782, 19781),
        (MICROS, "v > 2024-05-06T10:08:09.12+03:00", MILLIS * 1000 + 1, MILLIS * 1000),
        (MICROS, "v > 9999-01-01", 9223372036825200000, -9223372036832400000),
        (ZONED, "v < 2024-05-06", "2024-05-06T02:00:00+03:00", "2024-05-05T23:00:00-03:00"),
        ("date", "v = 2024-02-29", 19782, 19783),
    ],
)
def test_filters_compare_decoded_values(tailrace, description, where, kept, dropped):
    result = run(tailrace, description, [dropped, kept], [{"filter": {"where": where}}])
    assert result.view("after") == [{"id": 1, "v": kept}]


@pytest.mark.parametrize(
    ("description", "good", "bad"),
    [
        (decimal(2), "MDk=", "private!!"),
        (ZONED, INSTANT, "private!!"),
        ("date", "2024-02-29", "2023-02-29"),
        ("timestamp", INSTANT, MILLIS),
    ],
)
def test_a_value_that_cannot_be_decoded_stops_the_run(tailrace, description, good, bad):
    result = run(tailrace, description, [good, bad, good], [MASK], status=FAILED)
    result.assert_says("feed.jsonl:2", "public.t", "v")
    result.assert_hides(str(bad))
    assert result.view("id") == [0]


def test_a_changed_schema_block_gets_a_new_plan(tailrace):
    tables = [
        Table("public.t", {"id": field("int32"), "v": decimal(scale)}, schemas=True)
        for scale in (2, 2, 3, 2)
    ]
    feed = [table.insert({"id": n, "v": "MDk="}) for n, table in enumerate(tables)]
    result = tailrace.run(feed, [{"to_string": {}}])
    assert [row["v"] for row in result.view("after")] == ["123.45", "123.45", "12.345", "123.45"]
