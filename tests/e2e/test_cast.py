"""The `cast` and `inject` steps."""

import random
from decimal import ROUND_HALF_UP, Context, Decimal

import pytest

from feeds import ORDERS, ORDERS_WITH_SCHEMA, SALT, member_schema, order
from harness import FAILED, MISCONFIGURED, REFUSED, VALUES
from model import digest
from replay import check_schema
from shaped import assert_rows, mask, rows_of, with_letters
from wire import PLACEHOLDER, Number, dumps

GOOD = {
    "INTEGER": {"12": 12, " -007 ": -7, "+1e3": 1000, "5.0": 5, "-0": 0, -(2**63): -(2**63)},
    "uint8": {"255": 255, 0: 0},
    "uint64": {str(2**64 - 1): 2**64 - 1},
    "NUMERIC": {"1.50": Number("1.50"), ".5": Number("0.5"), "+5.": 5, "9" * 40: int("9" * 40)},
    "NUMBER(5,2)": {"1.005": Number("1.01"), -3: Number("-3.00"), "-0.001": Number("0.00")},
    "FLOAT": {
        "0.1": Number("0.1"),
        2**53 + 1: Number("9.007199254740992e+15"),
        "-inf": "-Infinity",
    },
    "float": {"0.123456789": Number("0.12345679")},
    "Boolean": {"TRUE": True, "n": False, 1: True},
    "VARCHAR(2)": {"é🌊": "é🌊", 12: "12", '"': '"'},
    "STRING": {True: "true", Number("1.50"): "1.50"},
    "DATE": {
        "2024-02-29": "2024-02-29",
        "2024-02-29T23:00:00-05:00": "2024-03-01",
        1: "1970-01-02",
    },
    "TIMESTAMP": {
        "2025-03-04 10:00:00.123": "2025-03-04T10:00:00.123Z",
        "2025-03-04 10:00:00 +0230": "2025-03-04T07:30:00Z",
        "2025-03-04": "2025-03-04T00:00:00Z",
    },
    "TIMESTAMP_NTZ(1)": {"2025-03-04T10:00:00.19": "2025-03-04T10:00:00.1Z"},
    "timestamp(ms)": {-1: "1969-12-31T23:59:59.999Z", "1000": "1970-01-01T00:00:01Z"},
    "TIME": {"10:00:01.5": "10:00:01.5"},
    "BINARY": {"hi": "aGk="},
    "VARIANT": {'{"a": [1]}': {"a": [1]}, "null": None, "plain": "plain", 5: 5},
}
BAD = {
    "INTEGER": ["1.5", "secret", "", str(2**63), "1e999999999999", [1], "-", "."],
    "uint8": [256, -1],
    "NUMBER(5,2)": ["999.995", "NaN"],
    "float": ["1e39"],
    "Boolean": [2],
    "VARCHAR(2)": ["abc"],
    "DATE": ["2023-02-29", "20250304"],
    "TIMESTAMP": [1741082400, "2025-03-04 10:00:00 secret"],
}


def test_each_type(tailrace):
    good = [({kind: given}, {kind: cast}) for kind in GOOD for given, cast in GOOD[kind].items()]
    good += [({kind: None}, {kind: None}) for kind in GOOD]
    bad = [{kind: given} for kind in BAD for given in BAD[kind]]
    step = {"cast": {kind: kind for kind in GOOD}}
    rows, letters = with_letters(tailrace, [given for given, _ in good] + bad, step)
    assert_rows(rows, [cast for _, cast in good])
    assert [letter["message"] for letter in letters] == list(map(dumps, bad))
    for row, letter in zip(bad, letters, strict=True):
        assert letter["error"].startswith(f'column "{next(iter(row))}": ')
        assert "secret" not in letter["error"]


def test_decimals_round_as_databases_do(tailrace):
    rng = random.Random(1)

    def digits():
        return "".join(rng.choices("0459", k=rng.randint(1, 5)))

    texts = [f"{rng.choice('+-')}{digits()}.{digits()}e{rng.randint(-9, 3)}" for _ in range(500)]
    rows = [{"a": text, "b": text} for text in texts]
    cast = rows_of(tailrace, rows, {"cast": {"a": "decimal(20,3)", "b": "NUMBER(20)"}})
    for text, row in zip(texts, cast, strict=True):
        for name, unit in ("a", "0.001"), ("b", "1"):
            rounded = Decimal(text).quantize(Decimal(unit), ROUND_HALF_UP, Context(30)) + 0
            assert dumps(row[name]) == f"{rounded:f}"


def test_keboolas_keys(tailrace):
    columns = [
        {"source": "a", "type": "NUMBER", "length": "4,1", "convert_empty_values_to_null": True},
        {"source": "b", "type": "VARCHAR", "length": "", "nullable": False, "compression": None},
        {"source": "c", "destination": "d"},
        {"source": "d", "destination": "c", "convert_empty_values_to_null": True},
    ]
    feed = [
        {"a": "", "c": 1, "d": "", "b": 2, "z": 0},
        {"a": 1, "b": ""},
        {"a": 1, "b": None},
        {"a": 1},
    ]
    rows, letters = with_letters(tailrace, feed, {"cast": {"column_types": columns}})
    assert_rows(
        rows, [{"a": None, "d": 1, "c": None, "b": "2", "z": 0}, {"a": Number("1.0"), "b": ""}]
    )
    assert ["not nullable" in letter["error"] for letter in letters] == [True, True]


def test_mistakes_are_named(tailrace):
    steps = [
        {"cast": {"a": "INTEGR", "b": "DATE(3)", "c": "decimal(2,5)"}},
        {"cast": [{"source": "a", "compression": "zstd"}, {"source": "b", "typ": "x"}]},
        {"cast": [{"source": "a", "destination": "b"}, {"source": "b"}]},
        {"inject": {"fields": {}}},
    ]
    result = tailrace.run_json([], steps, status=MISCONFIGURED)
    result.assert_says(
        "INTEGR", "has no length", "scale", "compression", "typ", "destination", "empty"
    )
    feed = [ORDERS.insert(order(1))]
    tailrace.run(feed, [{"cast": {"amont": "int32"}}], status=FAILED).assert_says("amount")
    clash = {"cast": [{"source": "email", "destination": "notes"}]}
    tailrace.run(feed, [clash], status=FAILED).assert_says("already")


def test_a_schema_block_follows(tailrace):
    table, row = ORDERS_WITH_SCHEMA, order(1, status="2025-03-04 10:00:00", notes='{"a":1}')
    types = {"id": {"type": "STRING", "destination": "no"}, "amount": "decimal(9,2)"}
    types |= {"status": "TIMESTAMP", "notes": "json"}
    feed = [table.insert(row), table.delete(table.key_only(row)), table.tombstone(row)]
    result = tailrace.run(feed, [{"cast": {"column_types": types}}], tables={})
    assert result.view("op", "key") == [(op, {"no": "1"}) for op in ("c", "d", "tombstone")]
    assert result.events[0].after["status"] == "2025-03-04T10:00:00Z"
    for line in result.lines[:2]:
        check_schema(line["value"])
        check_schema(line["key"])
    amount = member_schema(result.lines[0]["value"]["schema"], "after", "amount")
    assert amount["parameters"] == {"scale": "2"}


def test_keys_placeholders_and_masks(tailrace):
    update = ORDERS.update(None, order(1, notes=PLACEHOLDER))
    result = tailrace.run([update], [{"cast": {"notes": "int32"}}], tables={})
    assert result.events[0].after["notes"] == PLACEHOLDER
    rounded = tailrace.run(
        [ORDERS.insert(order(2**53 + 1))], [{"cast": {"id": "double"}}], status=FAILED
    )
    rounded.assert_says("same key")
    rename = {"cast": [{"source": "email", "destination": "contact"}]}
    assert rows_of(tailrace, [{"email": "x"}], rename, mask("e.*")) == [
        {"contact": digest("x", SALT)}
    ]
    compared = [mask("email"), rename, {"filter": {"where": "contact = 'x'"}}]
    tailrace.run_json([{"email": "x"}], compared, status=REFUSED).assert_says("masked")


@pytest.mark.parametrize(("overwrite", "own"), [({}, "billing"), ({"overwrite": False}, "forged")])
def test_the_injected_value_wins_unless_told_otherwise(tailrace, overwrite, own):
    rows = [{"source_system": value} for value in ("forged", None, "")] + [{}]
    fields = {"source_system": "billing", "a.b": [1, {"c": None}]}
    injected = rows_of(tailrace, rows, {"inject": {"fields": fields, **overwrite}})
    assert injected == [fields | {"source_system": own}, fields, fields, fields]


def test_inject_on_a_change_feed(tailrace):
    table, fields = ORDERS_WITH_SCHEMA, {"region": "eu-west-1", "version": 2, "test": False}
    result = tailrace.run([table.update(order(1), order(1, amount=3))], [{"inject": fields}])
    assert result.view("before", "after") == [(order(1) | fields, order(1, amount=3) | fields)]
    check_schema(result.lines[0]["value"])
    tailrace.run([table.insert(order(1))], [{"inject": {"id": 1}}], status=REFUSED).assert_says(
        "same key"
    )
    tailrace.prepare(
        b"{}\n",
        [{"inject": {"a": {"env": "A"}}}],
        framing="value",
        source={"format": "json"},
        tables={},
        sink=VALUES,
    )
    assert tailrace.call("run", "pipeline.yaml", env={"A": "7"}).out == b'{"a":"7"}\n'
