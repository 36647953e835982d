from collections import Counter

import pytest

from feeds import ORDER_COLUMNS, ORDERS, Table, inserts, order
from harness import REFUSED
from model import HASHES, shard_of

RANDOM = {"shard": {"random": True, "count": 4}}
KEYLESS = Table("public.orders", ORDER_COLUMNS, key=())


@pytest.mark.parametrize("algorithm", [None, *HASHES])
def test_texts_of_every_length(tailrace, algorithm):
    texts = [('é"\\' + "abcdefg" * 200)[:length] for length in [*range(260), 1024, 1025]]
    feed = [ORDERS.insert(order(n, notes=notes)) for n, notes in enumerate([*texts, None])]
    options = {"columns": ["notes"], "count": 1000} | ({"hash": algorithm} if algorithm else {})
    expected = [shard_of([notes], 1000, algorithm or "xxh3") for notes in [*texts, "<nil>"]]
    assert tailrace.run(feed, [{"shard": options}]).view("shard") == expected


def test_murmur2_is_kafkas(tailrace):
    hashes = {"21": -973932308, "foobar": -790332482, "abc": 479470107}
    feed = [ORDERS.insert(order(n, notes=notes)) for n, notes in enumerate(hashes)]
    step = {"shard": {"columns": ["notes"], "count": 1000, "hash": "murmur2"}}
    expected = [(value & 0x7FFFFFFF) % 1000 for value in hashes.values()]
    assert tailrace.run(feed, [step]).view("shard") == expected


@pytest.mark.parametrize("listed", [True, False], ids=["columns", "key"])
@pytest.mark.parametrize(
    ("algorithm", "text"), [("xxh3", "paid.1"), ("murmur2", "paid.1"), ("crc32", "1.paid")]
)
def test_only_crc32_reads_in_the_rows_order(tailrace, algorithm, text, listed):
    table = Table("public.orders", ORDER_COLUMNS, key=("id",) if listed else ("status", "id"))
    options = {"count": 1000, "hash": algorithm} | ({"columns": ["status", "id"]} if listed else {})
    result = tailrace.run([table.insert(order(1))], [{"shard": options}])
    assert result.view("shard") == [shard_of([text], 1000, algorithm)]


def test_the_key_of_an_earlier_key_step_is_used(tailrace):
    result = tailrace.run(inserts(9), [{"key": {"columns": ["email"]}}, {"shard": {"count": 64}}])
    assert result.view("shard") == [shard_of([order(n)["email"]], 64) for n in range(1, 10)]


@pytest.mark.parametrize("step", [{"shard": {"count": 4}}, RANDOM], ids=["by key", "random"])
def test_a_table_that_changes_needs_a_key(tailrace, step):
    result = tailrace.run(inserts(1), [step], framing="value", status=REFUSED)
    result.assert_says("public.orders", "key")
    assert result.out == b""


def assert_even(shards):
    """2,000 rows on four shards. Chance alone passes these bounds less than once in 10**12."""
    counts = Counter(shards)
    assert sorted(counts) == [0, 1, 2, 3]
    assert all(350 < count < 650 for count in counts.values()), counts


def test_random_spreads_plain_json_evenly(tailrace):
    assert_even(line["shard"] for line in tailrace.run_json([{"v": 1}] * 2000, [RANDOM]).lines)


def test_random_spreads_an_insert_only_table_evenly(tailrace):
    tables = {"public.orders": {"insert_only": True}}
    result = tailrace.run([KEYLESS.insert(order(1))] * 2000, [RANDOM], tables=tables)
    assert_even(result.view("shard"))


def test_random_keeps_a_keyed_row_on_its_shard_across_runs(tailrace):
    placed = dict(tailrace.run(inserts(2000), [RANDOM]).view("id", "shard"))
    assert_even(placed.values())
    later = [ORDERS.update(order(n), order(n, amount=1)) for n in range(50, 0, -1)]
    result = tailrace.run(later, [RANDOM])
    assert result.view("op", "shard") == [("u", placed[n]) for n in range(50, 0, -1)]
