"""Rows written as CSV."""

import csv
import io
import json
import random

import pytest
import yaml

from feeds import ORDERS, RETURNS, SHARD_BY_STATUS, encode, inserts, json_lines, order
from harness import FAILED, MISCONFIGURED, SMALL_CHUNKS
from live import Live
from saved import read

CSV = {"format": "csv", "framing": "value"}
HEADER = "__op,__table,id,status,amount,email,notes\n"


def write(tailrace, rows, status=0, limits=None, **sink):
    return tailrace.run_json(rows, sink=CSV | sink, status=status, limits=limits)


def run_with(tailrace, top, status=0):
    with (tailrace.folder / "pipeline.yaml").open("a") as pipeline:
        pipeline.write(yaml.safe_dump(top))
    return tailrace.call("run", "pipeline.yaml", status=status)


def resume(tailrace, rows, status=0, **sink):
    source = {"format": "json"}
    sink = CSV | {"path": "out.csv"} | sink
    tailrace.prepare(json_lines(rows), framing="value", tables={}, source=source, sink=sink)
    return run_with(tailrace, {"state": "state"}, status)


def text_of(tailrace, name="out.csv"):
    return (tailrace.folder / name).read_bytes().decode()


def test_each_kind_of_value(tailrace):
    row = (
        rb'{"n":1.50,"t":true,"null":null,"empty":"","plain":" \u00e9 ","a,b":"x,y","q":"\"",'
        rb'"lines":"a\nb","cr":"\r","nested":{"k":["v"]},"list":[]}'
    )
    expected = (
        'n,t,null,empty,plain,"a,b",q,lines,cr,nested,list\n'
        + '1.50,true,,"", é ,"x,y","""","a\nb","\r","{""k"":[""v""]}",[]\n' * 2
    )
    assert write(tailrace, (row + b"\n") * 2).out.decode() == expected


def test_random_rows_are_read_back(tailrace):
    chance = random.Random(1)
    names = [f"c{number}" for number in range(9)]

    def cell():
        return "".join(chance.choices('ab,;"\n\\é ', k=chance.choice([1, 5, 31, 33, 64, 150])))

    rows = [
        {name: cell() for name in chance.sample(names, chance.randint(1, 9))} for _ in range(600)
    ]
    out = write(tailrace, rows, columns=names, separator=";", limits=SMALL_CHUNKS).out.decode()
    found = csv.DictReader(io.StringIO(out, newline=""), delimiter=";")
    assert list(found) == [dict.fromkeys(names, "") | row for row in rows]


def test_later_rows_may_lack_or_reorder_columns(tailrace):
    rows = [{"a": 1, "b": 2}, {"b": 3, "a": 4}, {"b": 5}, {}]
    assert write(tailrace, rows).out == b"a,b\n1,2\n4,3\n,5\n,\n"


def test_listed_columns_are_the_header_even_with_no_rows(tailrace):
    assert write(tailrace, [{"a": 1}], columns=["b", "a"]).out == b"b,a\n,1\n"
    assert write(tailrace, [], columns=["b", "a"]).out == b"b,a\n"
    assert write(tailrace, []).out == b""


@pytest.mark.parametrize("sink", [{}, {"columns": ["a"]}], ids=["first row", "listed"])
def test_a_column_that_the_header_lacks_stops_the_run(tailrace, sink):
    result = write(tailrace, [{"a": 1}, {"a": 2, "late": "secret"}, {"a": 3}], FAILED, **sink)
    assert result.out == b"a\n1\n"
    result.assert_says("feed.jsonl:2", '"late"', "`columns`", "{table}")
    result.assert_hides("secret")


def test_such_a_row_can_be_a_dead_letter(tailrace):
    rows = [{"a": 1}, {"b": 2}, {"a": 3}, {"b": 4}, {"a": 5}]
    source = {"format": "json"}
    tailrace.prepare(json_lines(rows), framing="value", tables={}, source=source, sink=CSV)
    result = run_with(tailrace, {"on_error": {"dead_letter": {"path": "dead.jsonl"}}})
    assert result.out == b"a\n1\n3\n5\n"
    letters = map(json.loads, text_of(tailrace, "dead.jsonl").splitlines())
    assert [letter["message"] for letter in letters] == ['{"b":2}', '{"b":4}']


@pytest.mark.parametrize(
    "first", [ORDERS.truncate(), ORDERS.delete({"id": 1})], ids=["truncate", "delete"]
)
def test_a_first_row_with_few_columns_is_explained(tailrace, first):
    feed = [first, *inserts(1)]
    result = tailrace.run(feed, sink=CSV, tables={}, status=FAILED)
    result.assert_says("feed.jsonl:2", "first row", "delete", "truncate", "`columns`")
    result = tailrace.run(feed, sink=CSV | {"columns": HEADER.strip().split(",")}, tables={})
    assert result.out.decode().endswith(",,,,\nc,public.orders,1,paid,250,user1@example.com,\n")


def test_each_file_has_its_own_header(tailrace):
    feed = [
        ORDERS.insert(order(1)),
        RETURNS.insert({"id": 2, "status": "new"}),
        ORDERS.insert(order(3, status="new")),
        ORDERS.insert(order(4)),
    ]
    sink = CSV | {"path": "{table}-{shard}.csv"}
    tailrace.run(feed, [SHARD_BY_STATUS], sink=sink, limits={"open_files": 1, **SMALL_CHUNKS})
    row = "c,public.orders,{0},{1},250,user{0}@example.com,\n".format
    assert text_of(tailrace, "public.orders-0.csv") == HEADER + row(1, "paid") + row(4, "paid")
    assert text_of(tailrace, "public.orders-1.csv") == HEADER + row(3, "new")
    returns = "__op,__table,id,status\nc,public.returns,2,new\n"
    assert text_of(tailrace, "public.returns-1.csv") == returns


def test_an_old_file_is_replaced(tailrace):
    tailrace.write("out.csv", "old,header\n1,2\n")
    write(tailrace, [{"a": 1}], path="out.csv")
    assert text_of(tailrace) == "a\n1\n"


def test_a_resumed_run_reads_the_header_back(tailrace):
    rows = [{'a\n"': 1, "=b": 2}]
    resume(tailrace, rows, formulas="escape")
    rows.append({"=b": 3})
    resume(tailrace, rows, formulas="escape")
    assert text_of(tailrace) == '"a\n""",\'=b\n1,2\n,3\n'
    rows.append({"c": 4})
    resume(tailrace, rows, FAILED, formulas="escape").assert_says('"c"', "appends")
    resume(tailrace, rows, FAILED, columns=["c"]).assert_says("out.csv", "`columns`")
    assert text_of(tailrace) == '"a\n""",\'=b\n1,2\n,3\n'


def test_a_rotated_output_gets_the_header_again(tailrace):
    feed = tailrace.write("feed.jsonl", '{"a":1}\n')
    source = {"path": "feed.jsonl", "format": "json", "follow": True}
    out = tailrace.folder / "out.csv"
    limits = {"checkpoint_ms": 10}
    live = Live(tailrace, source, sink=CSV | {"path": "out.csv"}, state="state", limits=limits)
    checkpoint = tailrace.folder / "state" / "checkpoint.json"
    live.wait_for(lambda: checkpoint.exists() and '"columns"' in checkpoint.read_text())
    out.rename(tailrace.folder / "out.csv.1")
    with feed.open("a") as file:
        file.write('{"a":2}\n')
    live.wait_for(lambda: out.exists() and out.read_text() == "a\n2\n")
    live.stop()
    assert text_of(tailrace, "out.csv.1") == "a\n1\n"


def test_a_record_that_was_torn_within_quotes_is_removed(tailrace):
    tailrace.write("out.csv", 'a\n"whole\ncell"\n"torn\nce')
    source = {"type": "http", "listen": "127.0.0.1:0"}
    live = Live(tailrace, source, sink=CSV | {"path": "out.csv"}, state=None)
    live.wait_for(lambda: text_of(tailrace) == 'a\n"whole\ncell"\n')
    live.stop()


@pytest.mark.parametrize("formulas", ["keep", "escape"])
def test_formulas(tailrace, formulas):
    unsafe = [
        "=1+1",
        "+1",
        "-1+1",
        "-",
        "-1e",
        "@SUM(A1)",
        "\tx",
        "\rx",
        "  =x",
        " -1",
        '=A("b,c")',
    ]
    safe = ["-12.5", "-1E-3", -7, "a=b", "'=x", " "]
    rows = [{"=name": value} for value in unsafe + safe]
    out = write(tailrace, rows, formulas=formulas).out.decode()
    guard = "'" if formulas == "escape" else ""
    expected = [guard + text for text in ["=name", *unsafe]] + [str(value) for value in safe]
    assert [cell for (cell,) in csv.reader(io.StringIO(out, newline=""))] == expected


def test_the_separator_is_the_sources(tailrace):
    feed = b'a;b\n"x;y";\n1,2;""\n'
    source = {"format": "csv", "separator": ";"}
    settings = {"framing": "value", "tables": {}, "source": source}
    assert tailrace.run(feed, sink={"framing": "value"}, **settings).out == feed
    tabs = tailrace.run(feed, sink={"framing": "value", "separator": "tab"}, **settings)
    assert tabs.out == b'a\tb\nx;y\t\n1,2\t""\n'


@pytest.mark.parametrize(
    ("sink", "words"),
    [
        ({"format": "csv", "framing": "record"}, "framing: value"),
        ({"format": "csv", "framing": "kcat"}, "framing: value"),
        (CSV | {"columns": ["a", "a"]}, "twice"),
        (CSV | {"separator": "ab"}, "one ASCII character"),
        ({"columns": ["a"]}, "format: csv"),
    ],
)
def test_a_mistake_is_found_at_the_start(tailrace, sink, words):
    tailrace.run(encode(inserts(1)), sink=sink, status=MISCONFIGURED).assert_says(words)


def test_a_queue_cannot_take_csv(tailrace):
    sink = {"type": "kafka", "brokers": "127.0.0.1:1", "topic": "t", "format": "csv"}
    tailrace.write("pipeline.yaml", yaml.safe_dump({"sink": sink}))
    result = tailrace.call("check", "pipeline.yaml", "-i", "/dev/null", status=MISCONFIGURED)
    result.assert_says("CSV", "file")


@pytest.mark.parametrize("names", [["2024", "b"], ["c;d;e;f"], ["a ", " b"], ["a|b", "c\td"]])
def test_a_header_is_read_back(tailrace, names):
    rows = [dict.fromkeys(names, "x")]
    assert read(tailrace, write(tailrace, rows).out, {"format": "csv"}).out == json_lines(rows)


@pytest.mark.parametrize("row", [rb'{"a":"\ud800"}', rb'{"\udc00":1}'])
def test_half_a_surrogate_pair_is_a_bad_message(tailrace, row):
    result = write(tailrace, row + b"\n", status=FAILED)
    result.assert_says("feed.jsonl:1", "surrogate")
    assert result.out in (b"", b"a\n")


def test_no_formula_starts_after_another_separator(tailrace):
    rows = [{"a": "x;=1", "b": None, "c": "y\t=1", "d": "", "e": "z"}]
    assert write(tailrace, rows, formulas="escape").out == b'a,b,c,d,e\n"x;=1",,"y\t=1","",z\n'


@pytest.mark.parametrize("separator", "=+-@")
def test_no_separator_starts_a_formula(tailrace, separator):
    result = write(tailrace, [], MISCONFIGURED, formulas="escape", separator=separator)
    result.assert_says("separator", "formulas: escape")


def test_a_path_like_an_archives_gets_a_warning(tailrace):
    write(tailrace, [{"a": 1}], path="out.csv.gz").assert_says("plain text")
    assert text_of(tailrace, "out.csv.gz") == "a\n1\n"
