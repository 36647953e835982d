"""`mask.with`: what a value becomes, and where a lossy mask is refused."""

import uuid

import pytest

from feeds import (
    ORDER_COLUMNS,
    ORDERS,
    SALT,
    Table,
    field,
    json_lines,
    member_schema,
    order,
    struct,
)
from harness import FAILED, MISCONFIGURED, VALUES
from model import digest
from wire import PLACEHOLDER, Number

LOSSY = [None, {"constant": "x"}, {"last": 4}, {"hash": 31}]
DATE = field("int32", name="io.debezium.time.Date", version=1)
MICROS = field("int64", name="io.debezium.time.MicroTimestamp")
UUID = field("string", name="io.debezium.data.Uuid", version=1)
ENUM = field("string", name="io.debezium.data.Enum", parameters={"allowed": "SECRET,b"})
CENTS = field("bytes", name="org.apache.kafka.connect.data.Decimal", parameters={"scale": "2"})
ANY_SCALE = struct(
    {"scale": field("int32"), "value": field("bytes")}, "io.debezium.data.VariableScaleDecimal"
)
TEXT = field("string")


def mask(column, form):
    return {"mask": {"columns": [column], "salt": SALT, "with": form}}


def as_uuid(value):
    raw = bytearray.fromhex(digest(value, SALT)[:32])
    raw[6] = raw[6] & 0x0F | 0x80
    raw[8] = raw[8] & 0x3F | 0x80
    return str(uuid.UUID(bytes=bytes(raw)))


def typed(schema):
    return Table("public.t", {"id": field("int64"), "v": schema}, schemas=True)


@pytest.mark.parametrize(
    ("form", "expected"),
    [
        ("hash", lambda value: digest(value, SALT)),
        ({"hash": 20}, lambda value: digest(value, SALT)[:20]),
        ("uuid", as_uuid),
        (None, lambda _: None),
        ({"last": 4}, lambda value: value[-4:]),
        ({"constant": 'a "b"'}, lambda _: 'a "b"'),
        ({"constant": "0"}, lambda _: "0"),
        ({"constant": 1.5}, lambda _: Number("1.5")),
        ({"constant": False}, lambda _: False),
    ],
)
def test_a_mask_reaches_both_rows_and_spares_null_and_placeholders(tailrace, form, expected):
    values = [f'user{number}@é"😀{number % 10}' for number in range(40)]
    feed = [ORDERS.update(order(1, email=value), order(1, email=value + "!")) for value in values]
    feed += [ORDERS.update(order(1, email=None), order(1, email=PLACEHOLDER))]
    result = tailrace.run(feed, [mask("email", form)])
    assert [(event.before["email"], event.after["email"]) for event in result.events] == [
        *[(expected(value), expected(value + "!")) for value in values],
        (None, PLACEHOLDER),
    ]


def test_last_never_shows_a_whole_value(tailrace):
    rows = [{"v": value} for value in ["12345", "1234", "éééé", "", 987654321]]
    step = {"mask": {"columns": "v", "with": {"last": 4}}}
    result = tailrace.run_json(rows, [step])
    assert [line["value"]["v"] for line in result.lines] == ["2345", "", "", "", "4321"]


@pytest.mark.parametrize(
    ("schema", "value", "form", "masked", "described"),
    [
        (DATE, 19000, {"constant": "1970-01-03"}, 2, DATE),
        (DATE, 19000, {"constant": "never"}, "never", TEXT),
        (DATE, 19000, None, None, DATE | {"optional": True}),
        (MICROS, 5, {"constant": "1970-01-01T00:00:01.5Z"}, 1_500_000, MICROS),
        (CENTS, "MDk=", {"constant": 0}, "AA==", CENTS),
        (CENTS, "MDk=", {"constant": -123.45}, "z8c=", CENTS),
        (CENTS, 7, {"constant": 1}, Number("1.00"), CENTS),
        (CENTS, "MDk=", {"constant": 0.001}, "0.001", TEXT),
        (
            ANY_SCALE,
            {"scale": 0, "value": "AQ=="},
            {"constant": 0.5},
            {"scale": 1, "value": "BQ=="},
            ANY_SCALE,
        ),
        (field("int16"), 1, {"constant": "-7"}, -7, field("int16")),
        (field("int16"), 1, {"constant": 70000}, "70000", TEXT),
        (field("int32"), 1, {"constant": 1.5}, "1.5", TEXT),
        (field("boolean"), True, {"constant": False}, False, field("boolean")),
        (field("bytes"), "AQ==", {"constant": "x"}, "eA==", field("bytes")),
        (TEXT, "a", {"constant": 0}, "0", TEXT),
        (ENUM, "b", {"constant": "x"}, "x", TEXT),
        (ENUM, "b", None, None, field("string", optional=True)),
        (field("array", items=ENUM), ["b"], None, None, field("array", True, items=TEXT)),
        (UUID, "a", "uuid", as_uuid("a"), UUID),
        (UUID, "a", {"hash": 8}, digest("a", SALT)[:8], TEXT),
    ],
)
def test_a_schema_block_describes_the_result(tailrace, schema, value, form, masked, described):
    feed = [typed(schema | {"default": value}).insert({"id": 1, "v": value})]
    result = tailrace.run(feed, [mask("v", form)])
    assert repr(result.events[0].after["v"]) == repr(masked)
    for image in ("before", "after"):
        block = result.lines[0]["value"]["schema"]
        assert member_schema(block, image, "v") == described | {"field": "v"}


@pytest.mark.parametrize(
    ("form", "filler"),
    [
        (None, None),
        ({"constant": "2000-01-01"}, 0),
        ("uuid", str(uuid.UUID(int=0))),
        ({"last": 2}, ""),
    ],
)
def test_the_filler_of_a_key_only_delete_fits_the_masked_column(tailrace, form, filler):
    only_early = {"filter": {"where": "v < 2020-01-01", "unknown_old_row": "delete"}}
    feed = [typed(DATE).update(None, {"id": 1, "v": 19000})]
    result = tailrace.run(feed, [only_early, mask("v", form)], tables={})
    assert result.changes[0].before == {"id": 1, "v": filler}


def test_filler_is_masked(tailrace):
    result = tailrace.run([ORDERS.delete(order(1))], [mask("email", None)], tables={})
    assert result.events[0].before["email"] is None


def test_a_placeholder_keeps_its_form_where_the_column_keeps_its_type(tailrace):
    feed = [typed(field("array", items=TEXT)).update(None, {"id": 1, "v": [PLACEHOLDER]})]
    result = tailrace.run(feed, [mask("v", None)], tables={})
    assert result.events[0].after["v"] == [PLACEHOLDER]


@pytest.mark.parametrize("form", LOSSY)
def test_a_lossy_mask_is_refused_on_a_key(tailrace, form):
    feed = [ORDERS.insert(order(1))]
    by_email = {"key": {"columns": ["email"]}}
    tailrace.run(feed, [mask("id", form)], status=FAILED).assert_says("id", "lossy")
    for steps in ([mask("email", form), by_email], [by_email, mask("email", form)]):
        result = tailrace.run(feed, steps, status=(FAILED, MISCONFIGURED))
        result.assert_says("email", "lossy")
        assert result.out == b""
    assert tailrace.run(feed, [mask("id", form), by_email]).view("key") == [
        {"email": "user1@example.com"}
    ]


@pytest.mark.parametrize(
    ("form", "key"), [("uuid", as_uuid(1)), ({"hash": 32}, digest(1, SALT)[:32])]
)
def test_a_safe_hash_can_be_a_key(tailrace, form, key):
    table = Table("public.orders", ORDER_COLUMNS, schemas=True)
    feed = [table.delete(order(1)), table.tombstone(order(1))]
    result = tailrace.run(feed, [mask("id", form)])
    assert result.view("key") == [{"id": key}] * 2
    assert member_schema(result.lines[0]["key"]["schema"], "id")["type"] == "string"


def test_later_steps_see_the_masked_value(tailrace):
    feed = [ORDERS.insert(order(1)), ORDERS.insert(order(2, email=None))]
    steps = [mask("email", {"hash": 2}), {"filter": {"where": "email != NULL"}}]
    result = tailrace.run(feed, [*steps, {"split": {"columns": "email"}}])
    assert result.view("table") == ["public.orders/" + digest("user1@example.com", SALT)[:2]]


@pytest.mark.parametrize(
    ("form", "step", "cause"),
    [
        (None, {"filter": {"where": "email != NULL"}}, "Filter before the mask"),
        ({"constant": 1}, {"shard": {"columns": "email", "count": 4}}, "all one value"),
        (None, {"split": {"columns": "email"}}, "all one value"),
    ],
)
def test_routing_by_a_column_with_one_value_is_refused(tailrace, form, step, cause):
    steps = [mask("email", form), step]
    tailrace.run([ORDERS.insert(order(1))], steps, status=(FAILED, MISCONFIGURED)).assert_says(
        cause
    )


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"with": "uuid"}, "salt"),
        ({"with": {"hash": 65}}, "1 to 64"),
        ({"with": {"last": 0}}, "1 to 1024"),
        ({"with": {"constant": None}}, "with: null"),
        ({"with": "md5"}, "expected one of"),
        ({"with": {"last": 4, "hash": 8}}, "expected one of"),
    ],
)
def test_mistakes(tailrace, options, cause):
    step = {"mask": {"columns": "email", **options}}
    tailrace.run([], [step], status=MISCONFIGURED).assert_says(cause)


def test_a_constant_is_spelt_as_wal2json_spells_its_column(tailrace):
    columns = [
        ("a", "timestamp with time zone", "2024-01-01 10:00:00+00", "1970-01-01 00:00:00+00"),
        ("b", "numeric(10,2)", 5, Number("0.00")),
        ("c", "bytea", "ff", "30"),
        ("d", "jsonb", '{"a": 1}', "0"),
    ]
    row = [{"name": name, "type": kind, "value": value} for name, kind, value, _ in columns]
    feed = json_lines([{"action": "I", "schema": "public", "table": "t", "columns": row}])
    steps = [mask("a", {"constant": "1970-01-01"}), mask("[bcd]", {"constant": 0})]
    result = tailrace.run(feed, steps, framing="value", source={"format": "wal2json"}, sink=VALUES)
    assert result.lines[0]["columns"] == [
        {"name": name, "type": kind, "value": masked} for name, kind, _, masked in columns
    ]
