"""What a target cannot express is an error, unless the sink says to skip it."""

import random
from types import SimpleNamespace

import pytest

from feeds import ORDERS, encode, order
from harness import FAILED
from history import Change, Transaction
from laws import SOURCES, TARGETS, is_conversion

SECRET = "zq00001qz"
OLD = order(1, notes="long")
NEW = OLD | {"amount": 5}
INSERT = Change("c", ORDERS, new=OLD)


def pairs(sources, targets):
    found = [(s, t) for s in sources.split() for t in targets.split() if is_conversion(s, t)]
    return pytest.mark.parametrize(("source", "target"), found)


def convert(tailrace, source, target, transaction, key_only=False, status=0, **sink):
    """The result, and the row events that follow the snapshot of one row."""
    producer = SOURCES[source][0](random.Random(1), key_only)
    history = SimpleNamespace(transactions=[Transaction(1, [INSERT]), transaction])
    result = tailrace.run(
        encode(producer.records(history), "value"),
        framing="value",
        source={"format": producer.format},
        tables={ORDERS.name: producer.facts(ORDERS, "value") | {"types": {}}},
        sink={"framing": "value", **TARGETS[target].sink, **sink},
        status=status,
    )
    consumer = TARGETS[target](full_old_rows=not key_only)
    consumer.finish = lambda: None  # A run may stop within a transaction.
    return result, [event for event in consumer.read(result.out, "value") if event.op != "marker"]


@pairs("postgresql wal2json2 canal changeitem", "maxwell wal2json1")
def test_a_truncate(tailrace, source, target):
    truncate = Transaction(2, [Change("t", ORDERS)])
    result, events = convert(tailrace, source, target, truncate, status=FAILED)
    result.assert_says("on_truncate")
    assert [event.op for event in events] == ["c"]
    assert convert(tailrace, source, target, truncate, on_truncate="skip")[1] == events


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("postgresql", "maxwell"),
        ("wal2json1", "canal"),
        ("wal2json2", "json"),
        ("maxwell", "wal2json2"),
        ("canal", "wal2json1"),
        ("canal", "csv"),
    ],
)
def test_a_statement(tailrace, source, target):
    noted = Transaction(2, [Change("u", ORDERS, OLD, NEW)], statement=SECRET)
    result, _ = convert(tailrace, source, target, noted, status=FAILED)
    result.assert_says("on_statement")
    result.assert_hides(SECRET)
    _, events = convert(tailrace, source, target, noted, on_statement="skip")
    assert [event.after for event in events] == [*map(TARGETS[target]().form, (OLD, NEW))]


@pairs("postgresql wal2json1 wal2json2 changeitem", "maxwell canal json csv")
def test_a_value_that_was_not_sent(tailrace, source, target):
    update = Transaction(2, [Change("u", ORDERS, OLD, NEW, unsent=("notes",))])
    result, events = convert(tailrace, source, target, update, key_only=True, status=FAILED)
    result.assert_says("notes")
    assert [event.op for event in events] == ["c"]
    _, events = convert(tailrace, source, target, update)
    assert events[-1].after == TARGETS[target]().form(NEW)
