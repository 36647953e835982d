"""Random histories through random chains of steps. TAILRACE_SEEDS sets how many."""

from collections import Counter

import pytest

from feeds import ORDERS, SHARD_BY_STATUS, encode, order
from harness import SMALL_CHUNKS
from replay import check_nothing_leaks, check_replay, check_schema
from scenarios import SEEDS, Chain, ComputingChain, scenario
from wire import dumps, parse_events, payload, to_event


def check_order(source, output):
    """A row event's `ts_ms` is its position in the feed."""

    def markers(events):
        found = [event.envelope for event in events if event.op == "marker"]
        return [(marker.get("status"), marker.get("id"), marker.get("ts_ms")) for marker in found]

    positions = [e.envelope["ts_ms"] for e in output if e.op not in ("marker", "tombstone")]
    assert positions == sorted(positions)
    assert markers(output) == markers(source)


def check_keys_and_tombstones(case, output):
    def places(op):
        return Counter((e.table, e.shard, dumps(e.key)) for e in output if e.op == op)

    if case.framing_out == "record":
        assert all(event.key for event in output if event.before or event.after)
    has_keys = case.framing_in == case.framing_out == "record"
    assert places("tombstone") == (places("d") if has_keys else Counter())


def check_schemas(case, result):
    for line, event in zip(result.lines, result.events, strict=True):
        messages = [line["key"], line["value"]] if case.framing_out == "record" else [line]
        for message in filter(None, messages):
            wrapped = payload(message) is not message
            assert wrapped == (case.schemas and event.op != "marker")
            if wrapped:
                check_schema(message)


@pytest.mark.parametrize(
    ("seed", "chain"),
    [(n, Chain) for n in range(SEEDS)] + [(n, ComputingChain) for n in range(SEEDS // 5)],
)
def test_random_scenario(tailrace, seed, chain):
    case = scenario(seed, chain)
    print(*map(dumps, case.steps), sep="\n")  # Shown on failure.
    feed = encode(case.records, case.framing_in, case.ascii_only)
    settings = {
        "framing": case.framing_in,
        "tables": case.source_tables,
        "sink": {"framing": case.framing_out},
    }
    result = tailrace.run(feed, case.steps, args=["--workers", 1], **settings)

    source = parse_events(feed)
    visible_rows = check_replay(
        source,
        result.events,
        case.steps,
        case.keys,
        shards=case.framing_out == "record",
        full_old_rows=not case.key_only,
        stray_deletes="unknown_old_row" in dumps(case.steps),
    )
    check_nothing_leaks(result, visible_rows)
    check_order(source, result.events)
    check_keys_and_tombstones(case, result.events)
    check_schemas(case, result)

    tailrace.prepare(feed, case.steps, limits=SMALL_CHUNKS, **settings)
    for workers in (1, 2, 7):
        again = tailrace.call("run", "pipeline.yaml", "--workers", workers)
        assert again.out.split(b"\n") == result.out.split(b"\n"), f"with {workers} workers"


@pytest.mark.parametrize("lost", range(4))
def test_the_checker_notices_a_lost_event(tailrace, lost):
    old, new = order(1, status="new"), order(1)
    feed = [ORDERS.insert(old), ORDERS.update(old, new), ORDERS.insert(order(2))]
    source, keys = list(map(to_event, feed)), {ORDERS.name: ["id"]}
    output = tailrace.run(feed, [SHARD_BY_STATUS], framing="value").events
    check_replay(source, output, [SHARD_BY_STATUS], keys)
    del output[lost]
    with pytest.raises(AssertionError):
        check_replay(source, output, [SHARD_BY_STATUS], keys)
