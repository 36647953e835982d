"""A feed in another format or framing than the pipeline says is refused, with the likely one."""

import itertools
import re

import pytest

from feeds import ORDERS, SALT, order
from framings import frame
from harness import FAILED

ROW = {"id": 1, "email": "ann@example.com"}
COLUMNS = {"columnnames": list(ROW), "columnvalues": list(ROW.values())}
INSERT = {"kind": "insert", "schema": "shop", "table": "t", **COLUMNS}
MYSQL = {"database": "shop", "table": "t", "ts": 1}
MESSAGES = {
    "debezium": ORDERS.insert(order(1, **ROW))["value"],
    "json": ROW,
    "wal2json": {"change": [INSERT]},
    "wal2json 2": {
        "action": "I",
        "schema": "shop",
        "table": "t",
        "columns": [{"name": name, "value": value} for name, value in ROW.items()],
    },
    "maxwell": MYSQL | {"type": "insert", "data": ROW},
    "canal": MYSQL | {"type": "INSERT", "isDdl": False, "data": [ROW | {"id": "1"}], "old": None},
    "changeitem": [INSERT | {"id": 7, "commitTime": 1, "oldkeys": {}}],
}
FORMATS = ["debezium", "json", "wal2json", "maxwell", "canal", "changeitem", "csv"]
FRAMINGS = ["value", "record", "key_value", "kcat"]
CSV = b"id,email\n1,ann@example.com\n"
# It is content with a feed that has no such column.
HIDE = [{"mask": {"columns": ["e.*l"], "salt": SALT}}]


def feed_of(kind, framing):
    if kind == "csv":
        return CSV
    record = {"table": "shop.t", "shard": None, "key": {"id": 1}, "value": MESSAGES[kind]}
    return frame([record | {"topic": "db.shop.t"}], framing)


def run(tailrace, feed, name, framing, steps=HIDE, tables=None, status=FAILED):
    settings = {"source": {"format": name}, "sink": {"framing": "value"}, "tables": tables or {}}
    return tailrace.run(feed, steps, framing=framing, status=status, **settings)


def advice(result):
    result.assert_hides("ann@example.com")
    assert result.out == b""
    hint = result.err[result.err.index("needs") :].splitlines()[0]
    return dict(re.findall(r'(format|framing|delimiter): ("[^"]*"|\w+)', hint))


@pytest.mark.parametrize(
    ("kind", "name"),
    [
        pair
        for pair in itertools.product([*MESSAGES, "csv"], FORMATS)
        if pair[1] not in pair[0].split()
    ],
)
def test_each_wrong_format(tailrace, kind, name):
    result = run(tailrace, feed_of(kind, "value"), name, "value")
    assert advice(result) == {"format": kind.split()[0]}


@pytest.mark.parametrize("kind", ["debezium", "json", "changeitem"])
@pytest.mark.parametrize(("real", "given"), itertools.permutations(FRAMINGS, 2))
def test_each_wrong_framing(tailrace, kind, real, given):
    assert advice(run(tailrace, feed_of(kind, real), kind, given)) == {"framing": real}


@pytest.mark.parametrize("framing", FRAMINGS[1:])
def test_a_wrong_format_within_a_framing(tailrace, framing):
    feed = feed_of("maxwell", framing)
    assert advice(run(tailrace, feed, "json", framing)) == {"format": "maxwell"}
    both = {"format": "maxwell", "framing": framing}
    assert advice(run(tailrace, feed, "canal", "value")) == both
    assert advice(run(tailrace, feed, "csv", "value")) == both


def test_a_wrong_delimiter(tailrace):
    feed = feed_of("debezium", "key_value").replace(b"\t", b"|")
    assert advice(run(tailrace, feed, "debezium", "key_value")) == {"delimiter": '"|"'}


def test_a_bad_message_of_the_right_format_gets_no_hint(tailrace):
    feed = frame([ORDERS.insert(None)], "value")
    assert "needs format" not in run(tailrace, feed, "debezium", "value").err


def test_messages_may_be_plain_rows_if_nothing_is_hidden_or_types_says_so(tailrace):
    feed = feed_of("maxwell", "value")
    assert run(tailrace, feed, "json", "value", [], status=0).out == feed
    run(tailrace, feed, "json", "value").assert_says('"data"', "types")
    drop = [{"columns": {"exclude": ["data"]}}]
    tables = {"events": {"types": {"data": "json"}}}
    result = run(tailrace, feed, "json", "value", drop, tables, status=0)
    assert result.lines == [MYSQL | {"type": "insert"}]


def test_a_stray_comma_is_not_taken_for_csv(tailrace):
    result = run(tailrace, b",\n", "json", "value")
    result.assert_says("feed.jsonl:1", "JSON")
    assert "format: csv" not in result.err


def test_a_message_is_refused_after_a_row_with_the_same_names(tailrace):
    rows = [{"key": 1, "value": {"size": 2}}, {"key": 2, "value": MESSAGES["debezium"]}]
    result = tailrace.run_json(rows, HIDE, status=FAILED)
    result.assert_says("feed.jsonl:2", "whole message")
    result.assert_hides("ann@example.com")
