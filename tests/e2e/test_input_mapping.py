"""Keboola's input mapping as a step."""

import json
import time
from datetime import UTC, datetime

from feeds import ORDERS, RETURNS, encode, inserts, order
from harness import FAILED, MISCONFIGURED, REFUSED, SMALL_CHUNKS
from shaped import assert_rows, rows_of

DAY = 86_400


def mapped(**keys):
    return [{"input_mapping": {"source": "public.orders", **keys}}]


def at(seconds):
    return {"source": {"ts_ms": int(seconds * 1000)}}


def add_state(tailrace):
    with (tailrace.folder / "pipeline.yaml").open("a") as pipeline:
        pipeline.write("state: state\n")


def test_only_what_is_mapped_passes(tailrace):
    blank = {"where_column": "", "where_values": [], "where_operator": "", "changed_since": ""}
    blank |= {"days": 0, "limit": 0, "column_types": [], "load_type": "COPY", "use_view": False}
    mappings = [
        {"source": "orders", "destination": "sales", "columns": ["id", "amount"], **blank},
        {"source": "orders", "destination": "in.big", "where_column": "amount", "where_values": [9]}
        | {"column_types": [{"source": "id", "type": "VARCHAR"}]},
    ]
    feed = [ORDERS.insert(order(1)), RETURNS.insert(order(2)), ORDERS.insert(order(3, amount=9))]
    result = tailrace.run(feed, [{"input_mapping": mappings}])
    assert result.view("table", "after") == [
        ("public.sales", {"id": 1, "amount": 250}),
        ("public.sales", {"id": 3, "amount": 9}),
        ("in.big", {"id": "3"}),
    ]


def test_columns_take_the_order_of_column_types(tailrace):
    types = [
        {"source": "b", "type": "INTEGER"},
        {"source": "a", "destination": "x"},
        {"source": "c"},
    ]
    step = {
        "input_mapping": {"source": "events", "columns": ["a", "b", "c"], "column_types": types}
    }
    rows = [{"c": 3, "a": 1, "z": 0, "b": "2"}, {"a": 1}]
    assert_rows(rows_of(tailrace, rows, step), [{"b": 2, "x": 1, "c": 3}, {"x": 1}])


def test_where_follows_the_routing_rule(tailrace):
    paid, new, null = order(1), order(1, status="new"), order(1, status=None)
    feed = [
        ORDERS.insert(new),
        ORDERS.update(new, paid),
        ORDERS.update(paid, null),
        ORDERS.delete(null),
    ]
    where = {"where_column": "status", "where_values": ["paid", "x"], "columns": ["id"]}

    def ops(**keys):
        return [event.op for event in tailrace.run(feed, mapped(**where | keys)).changes]

    assert ops() == ["c", "d"]
    assert ops(where_operator="ne") == ["c", "d", "c", "d"]
    assert ops(where_values=["", "paid"]) == ["c", "u", "d"]
    feed = [ORDERS.update(None, new)]
    tailrace.run(feed, mapped(**where), tables={}, status=FAILED).assert_says("unknown_old_row")
    assert (
        tailrace.run(feed, mapped(**where, unknown_old_row="delete"), tables={}).view("op")[0]
        == "d"
    )


def test_changed_since_goes_by_the_commit_time(tailrace):
    now = time.time()
    start = int(now - 30 * DAY)
    feed = [ORDERS.insert(order(1), **at(start - 1)), ORDERS.truncate(**at(start - 1))]
    feed += [ORDERS.delete(order(1), **at(start - 1)), ORDERS.tombstone(order(1))]
    feed += [
        ORDERS.insert(order(n), **at(t)) for n, t in [(2, start), (3, now - 2.5 * DAY), (4, now)]
    ]
    text = datetime.fromtimestamp(start, UTC).isoformat()
    cases = [
        (text, 2),
        (start, 2),
        ("-2 months", 0),
        ("-3 days", 3),
        ("2 Days ago", 4),
        ("yesterday", 4),
    ]
    for since, first in cases:
        ids = tailrace.run(feed, mapped(changed_since=since)).view("id")
        assert ids == ([1, None, 1, 1, 2, 3, 4] if first == 0 else list(range(first, 5))), since
    result = tailrace.run(feed, mapped(days=29, columns=["id", "_timestamp"], limit=1))
    assert result.view("after") == [{"id": 3, "_timestamp": int(now - 2.5 * DAY)}]
    timeless = [{"input_mapping": {"source": "events", "changed_since": "-1 day"}}]
    tailrace.run_json([{"id": 1}], timeless, status=FAILED).assert_says("commit time")


def test_a_relative_time_survives_a_restart(tailrace):
    now = time.time()
    tailrace.prepare([ORDERS.insert(order(1), **at(now))], mapped(changed_since="-1 hour"))
    add_state(tailrace)
    assert tailrace.call("run", "pipeline.yaml").view("id") == [1]
    # As if that run had been a day ago.
    checkpoint = tailrace.folder / "state" / "checkpoint.json"
    started = json.loads(checkpoint.read_text())["history"]["start_time"]
    checkpoint.write_text(
        checkpoint.read_text().replace(f'"start_time":{started}', f'"start_time":{started - DAY}')
    )
    for number in 2, 3:
        with (tailrace.folder / "feed.jsonl").open("ab") as feed:
            feed.write(
                encode(
                    [
                        ORDERS.insert(order(n), **at(now - days * DAY))
                        for n, days in [(number, 1), (9, 2)]
                    ]
                )
            )
        assert tailrace.call("run", "pipeline.yaml").view("id") == [number]


def test_adaptive_takes_what_is_new(tailrace):
    result = tailrace.run(inserts(2), mapped(changed_since="adaptive"), status=MISCONFIGURED)
    result.assert_says("state: DIR")
    add_state(tailrace)
    assert tailrace.call("run", "pipeline.yaml").view("id") == [1, 2]
    tailrace.write("feed.jsonl", encode(inserts(3)))
    assert tailrace.call("run", "pipeline.yaml").view("id") == [3]


def test_a_limit_takes_the_first_rows_that_pass(tailrace):
    feed = [ORDERS.insert(order(n, amount=n % 2)) for n in range(200)] + [ORDERS.truncate()]
    steps = mapped(limit=30, where_column="amount", where_values=["1"])
    result = tailrace.run(feed, steps, limits=SMALL_CHUNKS, args=["--workers", 4])
    assert result.view("id") == list(range(1, 60, 2))
    add_state(tailrace)
    tailrace.call("run", "pipeline.yaml", status=MISCONFIGURED).assert_says("previews")
    assert tailrace.call("run", "pipeline.yaml", "-o", "-").out == result.out


def test_mistakes_and_hosted_keys_are_named(tailrace):
    mistakes = [
        {"load_type": "CLONE", "use_view": True, "source_search": {"key": "x"}},
        {"changed_since": "2 days", "where_operator": "gt"},
        {"days": 1, "changed_since": "-1 day", "where_column": "a"},
        {"where_values": ["a"], "columns": ["a"], "column_types": [{"source": "b"}]},
    ]
    steps = [step for keys in mistakes for step in mapped(**keys)]
    result = tailrace.run([], steps, status=MISCONFIGURED)
    result.assert_says("load_type", "use_view", "source_search", "hosted", "-2 days", "eq, ne")
    result.assert_says("not both", "needs where_values", "needs where_column", "same columns")
    tailrace.run(inserts(1), mapped(columns=["amount"]), status=REFUSED).assert_says(
        "part of the key"
    )
    tailrace.run(inserts(1), mapped(columns=["id", "amont"]), status=REFUSED).assert_says("amount")
