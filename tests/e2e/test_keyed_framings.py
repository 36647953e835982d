"""The framings `key_value` and `kcat`."""

import itertools

import pytest

from feeds import (
    MASK_EMAIL,
    ONLY_PAID,
    ORDERS,
    ORDERS_WITH_SCHEMA,
    SALT,
    SHARD_BY_STATUS,
    SPLIT_BY_STATUS,
    STATUS_SHARD,
    encode,
    heartbeat,
    inserts,
    order,
)
from framings import frame, kcat_line, unframe
from harness import FAILED, MISCONFIGURED, SMALL_CHUNKS
from model import digest
from saved import LETTERS, read
from wire import dumps, loads

FRAMINGS = ["value", "record", "key_value", "kcat"]
INSERT = dumps(ORDERS.insert(order(1))["value"]).encode()


def history(table=ORDERS):
    odd = order(2, notes='a "quoted"\t\\ line\nand é' * 9)
    return [
        table.insert(order(1)),
        table.insert(odd),
        table.update(odd, order(2, status="new")),
        table.delete(order(1)),
        table.tombstone(order(1)),
        heartbeat(),
    ]


def run(tailrace, feed, framing, steps=(), *, to=None, source=None, sink=None, **settings):
    sink = {"framing": to or framing, **(sink or {})}
    return tailrace.run(feed, steps, framing=framing, source=source, sink=sink, **settings)


@pytest.mark.parametrize("table", [ORDERS, ORDERS_WITH_SCHEMA], ids=["bare", "schema"])
@pytest.mark.parametrize("framing", ["key_value", "kcat"])
def test_an_empty_pipeline_returns_the_file(tailrace, framing, table):
    feed = frame(history(table) * 20, framing)
    assert run(tailrace, feed, framing, limits=SMALL_CHUNKS).out == feed


@pytest.mark.parametrize(("source", "sink"), itertools.product(FRAMINGS, repeat=2))
def test_any_framing_is_written_from_any_other(tailrace, source, sink):
    steps = [ONLY_PAID, MASK_EMAIL]
    tables = {"orders": {"key": ["id"], "old_rows": "full"}}
    expected = tailrace.run(history(), steps).lines
    if "value" in (source, sink):
        expected = [record for record in expected if record["value"] is not None]
    result = run(tailrace, frame(history(), source), source, steps, to=sink, tables=tables)
    found = unframe(result.out, sink)
    assert [value for _, value in found] == [record["value"] for record in expected]
    if sink != "value":
        assert [key for key, _ in found[:-1]] == [record["key"] for record in expected[:-1]]


@pytest.mark.parametrize("tail", [b"", b"\t", b"\tNULL", b"\tnull"])
def test_each_spelling_of_a_tombstone(tailrace, tail):
    feed = b'{"id":1}' + tail + b"\n"
    assert run(tailrace, feed, "key_value").out == feed
    (record,) = run(tailrace, feed, "key_value", to="record").lines
    assert record == {"table": None, "shard": None, "key": {"id": 1}, "value": None}


def test_a_wrapped_key_by_itself_is_a_tombstone_and_a_wrapped_value_is_not(tailrace):
    record = ORDERS_WITH_SCHEMA.insert(order(1))
    key, value = (dumps(record[part]).encode() + b"\n" for part in ("key", "value"))
    assert run(tailrace, key, "key_value", to="record").view("op") == ["tombstone"]
    run(tailrace, value, "key_value", status=FAILED).assert_says("no tab", "framing: value")


@pytest.mark.parametrize(
    ("key", "members"),
    [
        (b"", {"key": None}),
        (b"NULL", {"key": None}),
        (b"null", {"key": None}),
        (b"17", {"key": 17}),
        (b"****", {"key": "****", "key_encoding": "text"}),
        (b'1,"table":"x"', {"key": '1,"table":"x"', "key_encoding": "text"}),
        (b"\xff\x00", {"key": "/wA=", "key_encoding": "base64"}),
        (b'{"id":"a^b"}', {"key": {"id": "a^b"}}),
    ],
)
def test_each_kind_of_key(tailrace, key, members):
    feed = key + b"^" + INSERT + b"\n"
    caret = {"delimiter": "^"}
    assert run(tailrace, feed, "key_value", source=caret, sink=caret).out == feed
    (record,) = run(tailrace, feed, "key_value", to="record", source=caret).lines
    assert record == {"table": ORDERS.name, "shard": None, **members, "value": loads(INSERT)}


@pytest.mark.parametrize("delimiter", ["\t", ":", ",", " ", "||"])
def test_the_delimiter_may_occur_in_a_json_key(tailrace, delimiter):
    line = b'{"id":\t1, "b":"||"}' + delimiter.encode() + INSERT
    feed = b"\xef\xbb\xbf" + line + b"\r\n\r\n" + line
    result = run(tailrace, feed, "key_value", source={"delimiter": delimiter}, to="record")
    assert result.view("key", "id") == [({"id": 1, "b": "||"}, 1)] * 2


def test_the_sink_has_its_own_delimiter(tailrace):
    feed = b'{"id":1}|' + INSERT + b"\n"
    result = run(tailrace, feed, "key_value", source={"delimiter": "|"}, sink={"delimiter": "::"})
    assert result.out == feed.replace(b"|", b"::")


@pytest.mark.parametrize("key", ["a\tb", "a\nb", "NULL", ""])
def test_a_key_that_would_be_misread_is_refused(tailrace, key):
    odd = ORDERS.insert(order(2), key=key, key_encoding="text")
    result = run(tailrace, [*inserts(1), odd], "record", to="key_value", status=FAILED)
    result.assert_says("feed.jsonl:2", "framing: key_value")
    assert result.out == b'{"id":1}\t' + INSERT + b"\n"


@pytest.mark.parametrize("framing", ["key_value", "kcat"])
@pytest.mark.parametrize(
    ("value", "words"),
    [
        (INSERT + b',"table":"other"', f"byte {len(INSERT) + 1}"),
        (b'null,"value":' + INSERT, "byte 5"),
        (b'{"op":"c",x}', "byte 11"),
        (b'{"op":"c"', "ends too soon"),
    ],
    ids=["member", "second value", "mistake", "cut"],
)
def test_a_bad_value_is_named_by_its_own_bytes(tailrace, framing, value, words):
    line = kcat_line("{}", value.decode()) if framing == "kcat" else b"{}\t" + value + b"\n"
    result = run(tailrace, frame(inserts(1), framing) + line, framing, status=FAILED)
    result.assert_says("feed.jsonl:2", "the value", words)
    assert result.out == frame(inserts(1), framing)


@pytest.mark.parametrize("framing", ["key_value", "kcat"])
def test_a_masked_key_is_masked_everywhere(tailrace, framing):
    records = ORDERS.key_change(order(70001), order(70002))
    mask = {"mask": {"columns": ["id", "email"], "salt": SALT}}
    result = run(tailrace, frame(records, framing), framing, [mask])
    result.assert_hides("70001", "70002")
    old, new = ({"id": digest(text, SALT)} for text in ("70001", "70002"))
    assert [key for key, _ in unframe(result.out, framing)] == [old, old, new]


def test_an_opaque_key_stops_a_mask(tailrace):
    result = run(tailrace, b"secret\t" + INSERT + b"\n", "key_value", [MASK_EMAIL], status=FAILED)
    result.assert_hides("secret")


def test_kcat_is_read_as_a_record(tailrace):
    line = kcat_line('{"id":1}', INSERT.decode(), headers=["a", "1", "a", None])
    assert run(tailrace, line, "kcat", to="record").lines == [
        {
            "table": ORDERS.name,
            "shard": None,
            "topic": ORDERS.topic,
            "partition": 2,
            "offset": 0,
            "tstype": "create",
            "timestamp": 1700000000700,
            "broker": 1,
            "headers": [["a", "1"], ["a", None]],
            "key": {"id": 1},
            "value": loads(INSERT),
        }
    ]


def test_a_record_is_written_as_kcat_would(tailrace):
    record = ORDERS.insert(order(1), partition=2, offset=0, timestamp=1700000000700)
    record["headers"] = {"a": "x", "b": {"base64": "aGk="}, "c": 7}
    line = kcat_line(
        '{"id":1}', INSERT.decode(), headers=["a", "x", "b", "hi", "c", "7"], broker=-1
    )
    assert run(tailrace, [record], "record", to="kcat").out == line


def test_kcat_keeps_bytes_that_are_not_text(tailrace):
    line = kcat_line("KEY", INSERT.decode(), headers=["h", "HEADER"])
    line = line.replace(b"KEY", b"\xff\\u0000").replace(b"HEADER", b"\xfe\\n")
    assert run(tailrace, line, "kcat").out == line


def test_kcat_may_be_pretty_inside_and_in_any_order(tailrace):
    clean = kcat_line('{"id":1}', INSERT.decode())
    members = loads(clean) | {"key": '{\n  "id" : 1\n}'}
    pretty = members.pop("payload").replace(',"', ',\r\n  "') + "\n"
    line = dumps({"payload": pretty, **members}).encode() + b"\n"
    assert run(tailrace, line, "kcat").out == clean


def test_hiding_removes_what_kcat_does_not_document(tailrace):
    line = kcat_line('{"id":1}', INSERT.decode(), headers=["who", "Ann", "trace", "t1"], note="Ann")
    assert run(tailrace, line, "kcat").out.count(b"Ann") == 2
    result = run(tailrace, line, "kcat", [MASK_EMAIL], source={"keep": ["trace"]})
    result.assert_hides("Ann")
    assert result.lines[0]["headers"] == ["trace", "t1"]
    assert result.lines[0]["tstype"] == "create"


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (kcat_line(None, None, payload_error="bad"), "could not decode"),
        (kcat_line(None, ""), "empty"),
        (kcat_line(None, "{}", headers=["a"]), "name, value"),
        (kcat_line(None, "{}", table="x"), "not kcat's"),
        (b'{"payload":"a\\x"}\n', "byte 15"),
        (b'{"payload":null,"payload":null}\n', "repeated"),
    ],
    ids=["avro", "empty", "headers", "member", "escape", "twice"],
)
def test_a_bad_line_of_kcat(tailrace, line, words):
    run(tailrace, line, "kcat", status=FAILED).assert_says("feed.jsonl:1", words)


def test_a_truncate_in_kcat_reaches_each_subtable_and_shard(tailrace):
    records = [ORDERS.insert(order(1, status='say "hi"')), ORDERS.truncate()]
    result = run(tailrace, frame(records, "kcat"), "kcat", [SPLIT_BY_STATUS, SHARD_BY_STATUS])
    truncates = result.lines[1:]
    assert [line["partition"] for line in truncates] == [0, 1, 2, 3]
    assert {loads(line["payload"])["source"]["table"] for line in truncates} == {'orders/say "hi"'}
    assert {line["topic"] for line in truncates} == {ORDERS.topic + '/say "hi"'}


def test_a_shard_is_kcats_partition_and_a_table_its_topic(tailrace):
    feed = encode([ORDERS.insert(order(1, status="new"))], "value")
    (line,) = run(tailrace, feed, "value", [SHARD_BY_STATUS], to="kcat").lines
    assert (line["topic"], line["partition"]) == ("public.orders", STATUS_SHARD["new"])


def test_a_truncate_is_not_repeated_for_shards_that_do_not_show(tailrace):
    result = run(tailrace, [ORDERS.truncate()], "record", [SHARD_BY_STATUS], to="key_value")
    assert [value["op"] for _, value in unframe(result.out, "key_value")] == ["t"]


@pytest.mark.parametrize(
    ("framing", "delimiter", "words"),
    [("key_value", "\n", "line"), ("key_value", "", "empty"), ("value", "|", "key_value")],
)
def test_a_wrong_delimiter_is_a_mistake(tailrace, framing, delimiter, words):
    result = run(tailrace, b"", framing, source={"delimiter": delimiter}, status=MISCONFIGURED)
    result.assert_says(words)


@pytest.mark.parametrize("key", [b"1", b'"a"'])
def test_a_key_that_may_be_cut_off_is_no_tombstone(tailrace, key):
    first = b"1\t" + INSERT + b"\n"
    result = run(tailrace, first + key + b"\n", "key_value", status=FAILED)
    result.assert_says("feed.jsonl:2", "no tab")
    assert result.out == first


@pytest.mark.parametrize("written", [b'{"id":1}', b'{"id":1}\t'])
def test_a_line_that_is_still_being_written_is_no_tombstone(tailrace, written):
    line = b'{"id":1}\t' + INSERT + b"\n"
    source = {"format": "debezium", "framing": "key_value"}
    settings = {"state": "state", "sink": {"path": "out.jsonl", "framing": "key_value"}, **LETTERS}
    result = read(tailrace, line + written, source, status=FAILED, **settings)
    result.assert_says("feed:2", "cut off")
    assert read(tailrace, line * 2, source, **settings).out == line * 2
