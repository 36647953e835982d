"""The Kafka sink, against a real broker."""

import json

import pytest
from confluent_kafka.admin import AdminClient, NewPartitions

from feeds import (
    ONLY_PAID,
    ORDER_COLUMNS,
    ORDERS,
    SHARD_BY_STATUS,
    SPLIT_BY_STATUS,
    STATUS_SHARD,
    Table,
    heartbeat,
    inserts,
    order,
    put,
    with_options,
)
from harness import FAILED, MISCONFIGURED, REFUSED
from java_clients import java_partitions
from kafka_pipelines import (
    PLAIN_ROWS,
    assert_each_key_in_order,
    committed_total,
    from_file,
    messages,
    numbers_of,
    pipeline,
    rows,
    sink,
    source,
)
from servers.kafka import Message
from wire import dumps

CREATE = {"partitions": 1}


def ids(found):
    return [json.loads(message.key)["id"] for message in found]


@pytest.mark.parametrize("exactly_once", [False, True])
def test_a_round_trip_keeps_every_byte(kafka, service, exactly_once):
    topic, out = kafka.create_topic(), kafka.create_topic()
    value = dumps(ORDERS.insert(order(1, notes="né \\ \n"))["value"]).encode()
    keys = [b'{"id": 1}', None, b"", b"null", b"7", b" 7", b'"a"', b"a\n\x1f", b"\xff\x00", b"{"]
    headers = [("h", b"1"), ("h", None), ("", b""), ('é"', b"\xfe\x1e")]
    headers += [("j", b'{"base64":"AA=="}')]
    sent = [Message(key, value, [], 1700000000000 + n) for n, key in enumerate(keys)]
    sent += [Message(b'{"id":1}', value, headers, 5)]
    sent += [Message(key, None, headers, 6) for key in (b'{"id":1}', b"text", None)]
    kafka.produce(topic, sent)
    writes = sink(kafka, out, exactly_once=exactly_once)
    service(pipeline(source(kafka, topic), writes), "--catch-up").finish()
    assert [message[:4] for message in kafka.read(out)] == [message[:4] for message in sent]


def test_expressions_read_and_write_the_parts_of_a_message(kafka, service):
    topic, unused = kafka.create_topic(partitions=2), kafka.create_topic()
    out = {status: kafka.create_topic(partitions=3) for status in ("new", "paid")}
    new, paid = order(2, status=out["new"]), order(2, status=out["paid"])
    feed = [ORDERS.insert(new), ORDERS.update(new, paid)]
    feed += [ORDERS.delete(paid), ORDERS.tombstone(paid)]
    sent = [m._replace(headers=[("a", b"1")], timestamp=5) for m in messages(feed, partition=1)]
    kafka.produce(topic, sent)
    seen = "{{ $key }} {{ $topic }} {{ $partition }} {{ $timestamp }} {{ $headers.a }}"
    steps = [
        put("$headers.seen", seen),
        put("$key", "order-{{ $.id }}"),
        put("$topic", "$.status"),
        put("$partition", "$.id"),
        put("$timestamp", "1700000000{{ $.amount }}"),
    ]
    service(pipeline(source(kafka, topic), sink(kafka, unused), steps), "--catch-up").finish()

    assert kafka.read(unused) == []
    for name in out.values():
        found = kafka.read(name)
        assert [m.value and json.loads(m.value)["op"] for m in found] == ["c", "d", None]
        assert {(m.key, m.partition, m.timestamp) for m in found} == {
            (b"order-2", 2, 1700000000250)
        }
        assert found[0].headers == [("a", b"1"), ("seen", f'{{"id":2}} {topic} 1 5 [1]'.encode())]


def test_keys_land_where_java_puts_them(kafka, service):
    topic, out, reference = (kafka.create_topic(partitions=n) for n in (3, 7, 7))
    keys = [b"", *(b"\xf7" * n for n in range(1, 9)), *(b'{"id":%d}' % 7**n for n in range(30))]
    kafka.produce(topic, [Message(key, b"{}") for key in keys])
    kafka.produce(topic, [Message(None, b'{"from":%d}' % n, partition=n) for n in range(3)])
    service(pipeline(source(kafka, topic, **PLAIN_ROWS), sink(kafka, out)), "--catch-up").finish()

    found = kafka.read(out)
    expected = dict(zip(keys, java_partitions(kafka, reference, keys), strict=True))
    assert {m.key: m.partition for m in found if m.key is not None} == expected
    keyless = [(m.partition, json.loads(m.value)["from"]) for m in found if m.key is None]
    assert keyless == [(0, 0), (1, 1), (2, 2)]


def test_rows_with_no_key_stay_in_one_partition(kafka, service, tailrace):
    out = kafka.create_topic(partitions=5)
    tailrace.write("rows.jsonl", "".join(f'{{"n":{n}}}\n' for n in range(20)))
    service(pipeline({"path": "rows.jsonl", "format": "json"}, sink(kafka, out))).finish()
    found = kafka.read(out)
    assert numbers_of(found) == list(range(20))
    assert len({message.partition for message in found}) == 1


def test_templates_escape_names_and_create_topics(kafka, service, tailrace):
    prefix = kafka.unique_name("out")
    statuses = ["paid", "a b", "a-20b", "é", "x" * 300 + "1", "x" * 300 + "2"]
    feed = [ORDERS.insert(order(n, status=status)) for n, status in enumerate(statuses)]
    create = {"partitions": 2, "replication_factor": 1, "config": {"cleanup.policy": "compact"}}
    writes = sink(kafka, prefix + ".{table}", create_topics=create)
    service(pipeline(from_file(tailrace, [*feed, heartbeat()]), writes, [SPLIT_BY_STATUS])).finish()

    made = {name: n for name, n in kafka.topics().items() if name.startswith(prefix)}
    assert set(made.values()) == {2}
    assert len(kafka.read(f"{prefix}._markers")) == 1
    for number, ending in enumerate(["paid", "a-20b", "a-2D20b", "-C3-A9"]):
        assert ids(kafka.read(f"{prefix}.public.orders-2F{ending}")) == [number]
    long_names = [name for name in made if len(name) == 249]
    assert sorted(ids(kafka.read(name)) for name in long_names) == [[4], [5]]


def test_names_that_collide_stop_the_run(kafka, service, tailrace):
    feed = [Table(f"public.{name}", ORDER_COLUMNS).insert(order(1)) for name in ("a b", "a-20b")]
    writes = sink(kafka, kafka.unique_name("out") + ".{table}", create_topics=CREATE)
    result = service(pipeline(from_file(tailrace, feed), writes)).finish(FAILED)
    result.assert_says("two different names")


def test_a_missing_topic_is_an_error_unless_it_is_for_markers(kafka, service, tailrace):
    prefix = kafka.unique_name("out")
    reads = from_file(tailrace, [heartbeat(), *inserts(2)])
    service(pipeline(reads, sink(kafka, prefix))).finish(MISCONFIGURED).assert_says("create_topics")

    run = service(pipeline(reads, sink(kafka, prefix + ".{table}")))
    run.finish(FAILED).assert_says(f"{prefix}.public.orders", "create_topics")
    topic = kafka.create_topic(name=f"{prefix}.public.orders")
    run.start().finish().assert_says(f"{prefix}._markers", "left out")
    assert ids(kafka.read(topic)) == [1, 2]


def test_a_topic_that_cannot_be_created_is_an_error(kafka, service, tailrace):
    create = {"partitions": 1, "replication_factor": 3}
    writes = sink(kafka, kafka.unique_name("out"), create_topics=create)
    result = service(pipeline(from_file(tailrace, inserts(1)), writes)).finish(REFUSED)
    result.assert_says("cannot create the topic", "replication factor")


@pytest.mark.parametrize("limit", ["max.message.bytes", "message.max.bytes"])
def test_an_oversized_message_is_a_bad_one_and_batches_fit(kafka, service, limit):
    of_topic = limit == "max.message.bytes"
    topic, out = kafka.create_topic(), kafka.create_topic(config={limit: 5000} if of_topic else {})
    sent = [*rows(range(300), padding=100), *rows([300], padding=4850), *rows([301], padding=5000)]
    kafka.produce(topic, [*sent, *rows([302])])
    writes = sink(kafka, out, properties={} if of_topic else {limit: 5000})
    run = service(pipeline(source(kafka, topic, **PLAIN_ROWS), writes), "--catch-up")
    run.finish(FAILED).assert_says("offset 301", limit, "5000")
    assert numbers_of(kafka.read(out)) == list(range(301))
    run.start("--skip", f"{topic}:0:301").finish()
    assert numbers_of(kafka.read(out)) == [*range(301), 302]


@pytest.mark.parametrize("earlier", [0, 10])
def test_nothing_follows_a_message_that_the_broker_refuses(kafka, service, earlier):
    topic = kafka.create_topic()
    out = kafka.create_topic(config={"message.timestamp.before.max.ms": 3_600_000})
    kafka.produce(
        topic, [*rows(range(earlier)), Message(b"1", b"{}", timestamp=1), *rows(range(50))]
    )
    reads = source(kafka, topic, **PLAIN_ROWS)
    writes = sink(kafka, out, properties={"batch.num.messages": 1})
    service(pipeline(reads, writes), "--catch-up").finish(FAILED).assert_says(out, "timestamps")
    assert numbers_of(kafka.read(out)) == list(range(earlier))
    assert kafka.committed(reads["group"], topic) == {}


def test_dead_letters_go_to_a_topic(kafka, service):
    topic, out, dead = (kafka.create_topic() for _ in range(3))
    kafka.produce(topic, [*rows([0]), Message(b"k", b"{broken"), *rows([2])])
    reads = source(kafka, topic, **PLAIN_ROWS)
    on_error = {"dead_letter": sink(kafka, dead)}
    service(pipeline(reads, sink(kafka, out), on_error=on_error), "--catch-up").finish()
    assert numbers_of(kafka.read(out)) == [0, 2]
    (letter,) = kafka.read(dead)
    assert json.loads(letter.value)["position"] == f"{topic}:0:1"
    assert b"{broken" in letter.value
    assert kafka.committed(reads["group"], topic) == {0: 3}


def test_a_dead_letter_is_not_left_out_like_a_marker(kafka, service):
    topic = kafka.create_topic()
    kafka.produce(topic, [Message(b"k", b"{broken")])
    reads = source(kafka, topic, **PLAIN_ROWS)
    on_error = {"dead_letter": sink(kafka, kafka.unique_name("dead") + ".{table}")}
    service(pipeline(reads, on_error=on_error)).finish(FAILED).assert_says("does not exist")
    assert kafka.committed(reads["group"], topic) == {}


def test_a_transaction_commits_offsets_when_everything_is_filtered_out(kafka, service):
    topic, out = kafka.create_topic(), kafka.create_topic()
    kafka.produce(topic, messages([ORDERS.insert(order(n, status="new")) for n in range(3)]))
    reads = source(kafka, topic)
    writes = sink(kafka, out, exactly_once=True)
    service(pipeline(reads, writes, [ONLY_PAID]), "--catch-up").finish()
    assert kafka.read(out, committed=False) == []
    assert kafka.committed(reads["group"], topic) == {0: 3}


def test_a_run_keeps_its_partition_count(kafka, service):
    topic, out = kafka.create_topic(), kafka.create_topic(partitions=2)
    reads = source(kafka, topic, **PLAIN_ROWS)
    writes = sink(kafka, out, properties={"topic.metadata.refresh.interval.ms": 100})
    run = service(pipeline(reads, writes))
    run.wait_for_log("partitions assigned")
    admin = AdminClient(kafka.client_config())
    admin.create_partitions([NewPartitions(out, 5)])[out].result()
    run.wait_until(lambda: kafka.topics()[out] == 5, "the new partitions")
    kafka.produce(topic, rows(range(100)))
    run.wait_for_log("now has 5 partitions")
    kafka.produce(topic, rows(range(100, 200)))
    run.wait_until(lambda: committed_total(kafka, reads, topic) == 200, "a commit")
    found = kafka.read(out)
    assert {message.partition for message in found} == {0, 1}
    assert_each_key_in_order(found, 200)


class TestShardsOnAQueue:
    FEED = (ORDERS.insert(order(1, status="new")), ORDERS.insert(order(2, status="paid")))

    def test_sharding_outside_the_key_is_refused(self, kafka, service, tailrace):
        out = kafka.create_topic(partitions=4)
        settings = pipeline(from_file(tailrace, self.FEED), sink(kafka, out), [SHARD_BY_STATUS])
        service(settings).finish(REFUSED).assert_says("independent", "{shard}", "key")
        assert kafka.read(out) == []

    def test_independent_shards_go_to_their_partitions(self, kafka, service, tailrace):
        out = kafka.create_topic(partitions=4)
        step = with_options(SHARD_BY_STATUS, independent=True)
        service(pipeline(from_file(tailrace, self.FEED), sink(kafka, out), [step])).finish()
        found = kafka.read(out)
        placed = dict(zip(ids(found), (message.partition for message in found), strict=True))
        assert placed == {1: STATUS_SHARD["new"], 2: STATUS_SHARD["paid"]}

    def test_each_shard_may_have_a_topic(self, kafka, service, tailrace):
        prefix = kafka.unique_name("out")
        writes = sink(kafka, prefix + ".{shard}", create_topics=CREATE)
        service(pipeline(from_file(tailrace, self.FEED), writes, [SHARD_BY_STATUS])).finish()
        assert ids(kafka.read(f"{prefix}.{STATUS_SHARD['new']}")) == [1]
        assert ids(kafka.read(f"{prefix}.{STATUS_SHARD['paid']}")) == [2]

    @pytest.mark.parametrize(
        ("partitions", "options", "refused"),
        [(2, {}, True), (2, {"never_reused": True}, False), (1, {}, False)],
    )
    def test_a_key_that_lacks_the_source_key(self, kafka, service, partitions, options, refused):
        topic, out = kafka.create_topic(partitions), kafka.create_topic()
        kafka.produce(topic, messages(self.FEED))
        step = {"key": {"columns": ["email"], **options}}
        run = service(pipeline(source(kafka, topic), sink(kafka, out), [step]), "--catch-up")
        if refused:
            run.finish(REFUSED).assert_says("never_reused")
        else:
            run.finish()
        assert len(kafka.read(out)) == (0 if refused else 2)

    @pytest.mark.parametrize(
        ("partitions", "choice", "expected"),
        [(3, None, None), (3, "skip", []), (3, "send", [0, 1, 2]), (1, None, [0])],
    )
    def test_a_truncate(self, kafka, service, tailrace, partitions, choice, expected):
        out = kafka.create_topic(partitions)
        writes = sink(kafka, out, **({"on_truncate": choice} if choice else {}))
        run = service(pipeline(from_file(tailrace, [*self.FEED, ORDERS.truncate()]), writes))
        if expected is None:
            run.finish(FAILED).assert_says("on_truncate")
        else:
            run.finish()
        found = kafka.read(out)
        truncated = [m.partition for m in found if json.loads(m.value)["op"] == "t"]
        assert truncated == (expected or [])
        assert len(found) == 2 + len(truncated)


def test_a_compacted_topic_cannot_take_a_truncate(kafka, service, tailrace):
    out = kafka.create_topic(config={"cleanup.policy": "compact"})
    reads = from_file(tailrace, [ORDERS.truncate(), *inserts(2)])
    service(pipeline(reads, sink(kafka, out))).finish(FAILED).assert_says(
        "compacted", "on_truncate"
    )
    sending = pipeline(reads, sink(kafka, out, on_truncate="send"))
    service(sending).finish(FAILED).assert_says("feed.jsonl:1", "compacted")
    service(pipeline(reads, sink(kafka, out, on_truncate="skip"))).finish()
    assert ids(kafka.read(out)) == [1, 2]


def test_subtables_that_differ_in_a_dot_get_their_own_topics(kafka, service, tailrace):
    prefix = kafka.unique_name("out")
    feed = [ORDERS.insert(order(n, status=s)) for n, s in enumerate(["j.doe", "j_doe"])]
    writes = sink(kafka, prefix + ".{table}", create_topics=CREATE)
    service(pipeline(from_file(tailrace, feed), writes, [SPLIT_BY_STATUS])).finish()
    topics = [f"{prefix}.public.orders-2Fj{middle}doe" for middle in ("-2E", "_")]
    assert [ids(kafka.read(topic)) for topic in topics] == [[0], [1]]


def test_a_delete_that_is_too_large_leaves_its_tombstone(kafka, service, tailrace):
    out = kafka.create_topic()
    reads = from_file(
        tailrace, [ORDERS.delete(order(1, notes="x" * 9000)), ORDERS.tombstone(order(1))]
    )
    writes = sink(kafka, out, properties={"message.max.bytes": 5000})
    on_error = {"dead_letter": {"path": "dead.jsonl"}, "keep_raw": False}
    service(pipeline(reads, writes, [ONLY_PAID], on_error=on_error)).finish().assert_says(
        "1 dead letter"
    )
    assert [(m.key, m.value) for m in kafka.read(out)] == [(b'{"id":1}', None)]
