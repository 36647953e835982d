"""The Kinesis sink's order, limits and shard mapping, against a fake that fails."""

# Fixtures are imported.
# ruff: noqa: F811

import dataclasses
import os
import select
import threading
import time
from collections import defaultdict

import pytest

from fake_kinesis import THROTTLED
from feeds import ORDERS, RETURNS, encode, inserts, order
from harness import FAILED, MISCONFIGURED, PATIENCE
from kinesis_fixtures import (  # noqa: F401
    Piped,
    _no_real_account,
    events,
    every,
    fake,
    histories,
    make_fake,
    run,
    versions,
)
from waiting import wait_until

SIXTEEN = {"shard": {"count": 16}}
KEYLESS = dataclasses.replace(ORDERS, key=())


def by_shard(records):
    found = defaultdict(list)
    for record, event in zip(records, events(records), strict=True):
        found[record.shard].append(event)
    return found


def ancestry(fake, shard):
    (found,) = (each for each in fake.shards if each.id == shard)
    return {shard}.union(*(ancestry(fake, parent) for parent in found.parents))


@pytest.mark.parametrize("steps", [[], [SIXTEEN]], ids=["by key", "by number"])
def test_keys_stay_in_order_under_partial_failures(tailrace, fake, steps):
    fake.failure_rate = 0.25
    keys, amounts = range(700), range(6)
    feed = [change for key in keys for change in versions([key], amounts)]
    result = run(tailrace, fake.sink(), feed, steps)
    assert histories(fake.records) == every(keys, amounts)
    assert len(fake.records) == len(feed)
    assert result.err.count("sending records again") == 1
    result.assert_hides('"id"')


def test_keys_stay_in_order_when_whole_calls_fail(tailrace, fake):
    faults = [(400, THROTTLED), (500, "InternalFailure"), (503, "<html>"), (429, "")]
    faults += ["drop", "store, drop", "garble", "hang"]
    fake.faults.extend(step for fault in faults for step in (fault, None))
    keys, amounts = range(600), range(8)
    result = run(tailrace, fake.sink(timeout_seconds=2), versions(keys, amounts))
    assert not fake.faults
    assert histories(fake.records) == every(keys, amounts)
    result.assert_says("InternalFailure", "HTTP 503", "Timeout was reached", "is back")
    result.assert_hides("Signature", "PartitionKey")


def test_a_request_in_doubt_is_not_overtaken(tailrace, fake):
    """libcurl by itself would repeat it at once, since the connection was a kept one."""
    fake.faults.extend([None, "drop"])
    times = []
    fake.gate = lambda: times.append(time.monotonic())
    run(tailrace, fake.sink(), versions([1], range(3)))
    assert histories(fake.records) == every([1], range(3))
    assert times[2] - times[1] >= 1


def test_a_hot_key_does_not_hold_up_the_others(tailrace, fake):
    run(tailrace, fake.sink(), versions([0], range(400)) + versions(range(1, 300), [0]))
    assert histories(fake.records) == every([0], range(400)) | every(range(1, 300), [0])
    assert len(fake.connections) <= 8
    assert len(fake.batches) < 550


def test_many_keys_fill_several_requests_at_once(tailrace, fake):
    together = threading.Barrier(3)

    def gate():
        together.wait(PATIENCE)
        fake.gate = None

    fake.gate = gate
    run(tailrace, fake.sink(max_requests=3), inserts(20_000))
    assert len({record.key for record in fake.records}) == len(fake.records) == 20_000
    assert len(fake.connections) == 3
    assert fake.batches.count(500) >= 2


def test_large_records_keep_within_a_requests_limits(tailrace, fake):
    fake.record_limit = 6 << 20
    sizes = [900_000] * 12 + [5_500_000]
    feed = [ORDERS.insert(order(key, notes="x" * size)) for key, size in enumerate(sizes)]
    run(tailrace, fake.sink(max_record_bytes=6 << 20), feed)
    stored = {event.id: len(event.after["notes"]) for event in events(fake.records)}
    assert stored == dict(enumerate(sizes))


@pytest.mark.parametrize(
    "steps", [[], [{"shard": {"count": 8, "columns": ["id"], "independent": True}}]]
)
def test_a_table_with_no_key_stays_in_order_on_each_shard(tailrace, fake, steps):
    fake.failure_rate = 0.05
    run(tailrace, fake.sink(), [KEYLESS.insert(order(key)) for key in range(120)], steps)
    shards = [[event.id for event in found] for found in by_shard(fake.records).values()]
    assert len(shards) == (4 if steps else 1)
    assert sum(map(len, shards)) == 120
    assert all(keys == sorted(keys) for keys in shards)


def test_unordered_records_go_together_and_spread(tailrace, fake):
    run(tailrace, fake.sink(ordered=False), [KEYLESS.insert(order(key)) for key in range(900)])
    assert sorted(event.id for event in events(fake.records)) == [*range(900)]
    assert len(by_shard(fake.records)) == 4
    assert len(fake.batches) < 300


@pytest.mark.parametrize(
    ("shards", "steps"),
    [(1, []), (4, []), (4, [SIXTEEN]), (4, [{"shard": {"count": 16, "independent": True}}])],
)
def test_a_truncate_parts_its_tables_rows_on_every_shard(tailrace, make_fake, shards, steps):
    fake = make_fake(shards)
    fake.failure_rate = 0.15
    feed = [*versions(range(80), [1]), ORDERS.truncate(), *versions(range(80, 160), [2])]
    feed += [RETURNS.insert(order(key)) for key in range(20)]
    run(tailrace, fake.sink(**({"on_truncate": "send"} if shards > 1 else {})), feed, steps)
    found = by_shard(fake.records)
    assert len(found) == shards
    for stored in found.values():
        amounts = [e.after["amount"] if e.after else 1.5 for e in stored if e.table == ORDERS.name]
        assert amounts == sorted(amounts)
        assert set(amounts) == {1, 1.5, 2}


def test_a_truncate_reaches_shards_that_were_made_during_the_run(tailrace, make_fake):
    fake = make_fake(2)
    piped = Piped(tailrace, fake.sink(on_truncate="send"))
    piped.send(inserts(1))
    wait_until(lambda: fake.records, "the first record")
    fake.split(0)
    fake.split(0)
    piped.send([ORDERS.truncate()])
    piped.finish()
    assert {record.shard for record in fake.records[1:]} == {s.id for s in fake.open_shards()}


def test_a_truncate_is_refused_once_a_single_shard_is_split(tailrace, make_fake):
    fake = make_fake(1)
    piped = Piped(tailrace, fake.sink())
    piped.send(inserts(1))
    wait_until(lambda: fake.records, "the first record")
    fake.split(0)
    piped.send([ORDERS.truncate()])
    piped.finish(FAILED).assert_says("on_truncate")
    assert len(fake.records) == 1


def test_a_key_stays_in_its_lineage_through_splits_and_merges(tailrace, make_fake):
    fake, keys = make_fake(3), range(100)
    piped = Piped(tailrace, fake.sink(), [SIXTEEN])
    changes = [lambda: fake.split(1), lambda: fake.merge(0), lambda: fake.split(2), lambda: None]
    for amount, change in enumerate(changes):
        piped.send(versions(keys, [amount]))
        wait_until(lambda count=100 * (amount + 1): len(fake.records) == count, "the records")
        change()
    piped.finish().assert_says("was resharded", "hash_slots: 3")
    assert histories(fake.records) == every(keys, range(4))
    latest = {}
    for record in fake.records:
        assert latest.get(record.key, record.shard) in ancestry(fake, record.shard)
        latest[record.key] = record.shard
    assert set(latest.values()) == {shard.id for shard in fake.open_shards()}


@pytest.mark.parametrize("memory", ["state", "hash_slots"])
def test_a_key_stays_in_place_after_closed_shards_expire(tailrace, make_fake, memory):
    fake, keys = make_fake(3), range(100)
    fake.split(0)
    sink = fake.sink(**({"hash_slots": 3} if memory == "hash_slots" else {}))
    more = {"state": "state"} if memory == "state" else {}
    run(tailrace, sink, versions(keys, [1]), [SIXTEEN], **more)
    fake.forget_closed_shards()
    run(tailrace, sink, versions(keys, [1, 2]), [SIXTEEN], **more)
    assert histories(fake.records) == every(keys, [1, 2])
    assert len({(record.key, record.shard) for record in fake.records}) == 100


@pytest.mark.parametrize(
    "stream", ["/ru-central1/folder/database/changes", "arn:aws:kinesis:eu-west-1:1:stream/changes"]
)
def test_shards_are_listed_in_pages(tailrace, make_fake, stream):
    fake = make_fake(250, stream)
    sink = fake.sink(on_truncate="send", endpoint=f"{fake.endpoint}/with/a-path")
    run(tailrace, sink, [ORDERS.truncate()])
    assert sorted(record.shard for record in fake.records) == [shard.id for shard in fake.shards]


def test_a_stream_that_is_being_created_is_waited_for(tailrace, fake):
    fake.status = "CREATING"
    piped = Piped(tailrace, fake.sink())
    piped.send(inserts(1))
    wait_until(lambda: len(fake.calls) >= 2, "a second look at the stream")
    assert not fake.records
    fake.status = "ACTIVE"
    piped.finish().assert_says("is being created")
    assert len(fake.records) == 1


def test_a_stream_that_is_being_deleted_is_an_error(tailrace, fake):
    fake.status = "DELETING"
    run(tailrace, fake.sink(), inserts(1), status=MISCONFIGURED).assert_says("is being deleted")


def test_waiting_records_go_while_the_source_is_idle(tailrace, fake):
    fake.faults.extend([None, (400, THROTTLED)])
    piped = Piped(tailrace, fake.sink())
    piped.send(versions([1], range(10)))
    wait_until(lambda: len(fake.records) == 10, "the records")
    piped.finish()


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ((400, "ResourceNotFoundException"), "does not exist"),
        ((400, "AccessDeniedException"), "kinesis:PutRecords"),
        ((400, "KMSDisabledException"), "encryption key"),
        ((400, "ValidationException"), "max_record_bytes"),
        ((307, ""), "HTTP 307"),
    ],
)
def test_a_lasting_failure_stops_the_run(tailrace, fake, fault, words):
    fake.faults.append(fault)
    result = run(tailrace, fake.sink(), inserts(1), status=FAILED)
    result.assert_says("the Kinesis sink", words)
    result.assert_hides("Signature", "PartitionKey")
    assert not fake.records


def test_a_lasting_failure_of_one_record_stops_the_run(tailrace, fake):
    fake.failure_rate, fake.record_errors = 1, ["KMSAccessDeniedException"]
    run(tailrace, fake.sink(), inserts(1), status=FAILED).assert_says("kms:GenerateDataKey")


@pytest.mark.parametrize("fault", ["hang", (400, THROTTLED)], ids=["hung", "throttled"])
def test_a_stop_ends_the_wait_when_the_drain_time_is_over(tailrace, fake, fault):
    fake.faults.extend([fault] * 1000)
    piped = Piped(tailrace, fake.sink(timeout_seconds=600), limits={"drain_seconds": 1})
    piped.send(inserts(1))
    wait_until(lambda: len(fake.faults) < 1000, "the request")
    piped.process.terminate()
    piped.finish(FAILED).assert_says("the Kinesis sink", "drain_seconds")


def test_the_source_waits_while_the_stream_takes_nothing(tailrace, fake):
    fake.failure_rate, fake.record_errors = 1, [THROTTLED]
    limits = {"drain_seconds": 1, "chunk_bytes": 65536}
    piped = Piped(tailrace, fake.sink(), limits=limits, workers=1)
    pipe = piped.process.stdin
    os.set_blocking(pipe.fileno(), False)
    line, sent = encode([ORDERS.insert(order(1, notes="x" * 3000))]), 0
    while len(fake.batches) < 6:
        sent += pipe.write(line) or 0  # A pipe takes so little whole, or not at all.
        assert sent < 48 << 20
        select.select([], [pipe], [], 0.05)
    piped.process.terminate()
    piped.finish(FAILED).assert_says("drain_seconds")


def test_a_stop_delivers_what_was_read(tailrace, fake):
    arrived, stopped = threading.Event(), threading.Event()
    fake.gate = lambda: (arrived.set(), stopped.wait(PATIENCE))
    piped = Piped(tailrace, fake.sink())
    piped.send(versions([1], range(5)))  # One write, which the pipe keeps whole.
    assert arrived.wait(PATIENCE)
    piped.process.terminate()
    stopped.set()
    piped.finish()
    assert histories(fake.records) == every([1], range(5))


def test_a_certificate_is_verified(tailrace, make_fake, certificates):
    fake = make_fake(tls=certificates)
    run(tailrace, fake.sink(), inserts(1), status=MISCONFIGURED).assert_says("certificate")
    assert not fake.calls
    run(tailrace, fake.sink(), inserts(1), env={"AWS_CA_BUNDLE": str(certificates.ca)})
    assert len(fake.records) == 1
