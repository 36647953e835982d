"""What the contract adds to Data Transfer's filters."""

import pytest

from feeds import ORDERS, order
from harness import FAILED
from wire import Number


@pytest.mark.parametrize(
    ("where", "kept", "dropped"),
    [
        ("v = 9007199254740993", [9007199254740993], [9007199254740992, 9007199254740994]),
        ("v > 9223372036854775807", [2**63, 2**64, 10**30], [2**63 - 1, -(10**30)]),
        ("v > 0.1", [Number("0.10000000000000000001")], [Number("0.1"), Number("0.100")]),
        ("v = 100", [100, Number("100.00"), Number("1e2")], [Number("100.000000000000000001")]),
        ("v IN (0, 2)", [0, Number("-0.0"), Number("2.0")], [1, Number("2.5"), None]),
        ("v = NULL", [None], [0]),
        ("v != NULL", [0], [None]),
        ("v != 1", [2], [1, None]),
        ("v <= 1", [1], [None]),
        ("v NOT IN ('a')", ["b"], ["a", None]),
        ("v !~ 'a'", ["b", ""], ["cab", None]),
        ("v != TRUE", [False], [True, None]),
    ],
)
def test_comparison(tailrace, where, kept, dropped):
    values = kept + dropped
    feed = [ORDERS.insert({"id": n, "v": value}) for n, value in enumerate(values)]
    result = tailrace.run(feed, [{"filter": {"where": where}}])
    assert result.view("id") == list(range(len(kept)))


@pytest.mark.parametrize("column", ["unit price", "_hidden", "größe", "a-b"])
def test_back_quotes_name_any_column(tailrace, column):
    feed = [ORDERS.insert({"id": n, column: n}) for n in (1, 2, 3)]
    assert tailrace.run(feed, [{"filter": {"where": f"`{column}` = 2"}}]).view("id") == [2]


def test_strings_are_compared_after_unescaping(tailrace):
    feed = rb'{"id":1,"s":"p\u0061id"}' + b"\n" + rb'{"id":2,"s":"p\\u0061id"}' + b"\n"
    result = tailrace.run_json(feed, [{"filter": {"where": "s = 'paid'"}}])
    assert [line["value"]["id"] for line in result.lines] == [1]


def test_a_value_of_the_wrong_type_stops_the_run(tailrace):
    feed = [ORDERS.insert(order(n, amount=amount)) for n, amount in enumerate([5, 6, "secret", 7])]
    result = tailrace.run(feed, [{"filter": {"where": "amount > 1"}}], status=FAILED)
    result.assert_says("feed.jsonl:3", "public.orders", "amount")
    result.assert_hides("secret")
    assert result.view("id") == [0, 1]
