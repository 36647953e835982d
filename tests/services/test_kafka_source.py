"""The Kafka source, against a real broker."""

import socket
import struct

import pytest
from confluent_kafka import Producer
from confluent_kafka.admin import AdminClient

from feeds import ONLY_PAID, ORDERS, inserts, order, with_options
from harness import FAILED, MISCONFIGURED, PATIENCE, REFUSED
from kafka_pipelines import (
    PLAIN_ROWS,
    RECORDS,
    committed_total,
    messages,
    numbers_of,
    pipeline,
    rows,
    sink,
    source,
)
from servers.kafka import Message
from wire import parse_lines


def offsets(result):
    return [line["offset"] for line in result.lines]


def test_a_message_becomes_a_record(kafka, service):
    topic = kafka.create_topic(partitions=2)
    headers = [("a", b'say "hi"\n'), ("a", None), ("b", b"\xff"), ("c", b"")]
    kafka.produce(
        topic,
        [
            Message(b'{\n "id": 1\r\n}\n', b'{\n  "id": 1\n}\n', headers, 1700000000001, 1),
            Message(b"plain", b'{"id":2}', None, 1700000000002, 1),
            Message(b"\x00\xff", b'{"id":3}', None, 1700000000003, 1),
        ],
    )
    result = service(pipeline(source(kafka, topic, **PLAIN_ROWS)), "--catch-up").finish()

    def record(number, **members):
        place = {"topic": topic, "partition": 1, "offset": number - 1}
        common = {"timestamp": 1700000000000 + number, "table": "events", "shard": None}
        return {**place, **common, "value": {"id": number}, **members}

    pairs = [["a", 'say "hi"\n'], ["a", None], ["b", {"base64": "/w=="}], ["c", ""]]
    assert result.lines == [
        record(1, key={"id": 1}, headers=pairs),
        record(2, key="plain", key_encoding="text"),
        record(3, key="AP8=", key_encoding="base64"),
    ]


def test_a_run_goes_on_from_the_committed_offsets(kafka, service):
    topic = kafka.create_topic()
    reads = source(kafka, [topic], brokers=[f"{kafka.brokers}, {kafka.brokers}", kafka.brokers])
    kafka.produce(topic, messages(inserts(3)))
    run = service(pipeline(reads), "--catch-up")
    assert run.finish().view("id") == [1, 2, 3]
    assert kafka.committed(reads["group"], topic) == {0: 3}

    assert run.start().finish().lines == []
    kafka.produce(topic, messages(inserts(5)[3:]))
    assert run.start().finish().view("id") == [4, 5]


def test_catching_up_passes_markers_and_aborted_messages(kafka, service):
    topic = kafka.create_topic()
    producer = Producer(kafka.client_config({"transactional.id": kafka.unique_name("id")}))
    producer.init_transactions(PATIENCE)
    for number, end in enumerate([producer.commit_transaction, producer.abort_transaction]):
        producer.begin_transaction()
        producer.produce(topic, f'{{"n":{number}}}')
        producer.flush(PATIENCE)
        end(PATIENCE)
    producer.begin_transaction()  # It waits for the last marker to be written.
    producer.produce(topic, '{"n":2}')
    producer.flush(PATIENCE)

    reads = source(kafka, topic, **PLAIN_ROWS)
    assert offsets(service(pipeline(reads), "--catch-up").finish()) == [0]
    assert kafka.committed(reads["group"], topic) == {0: 4}
    producer.abort_transaction(PATIENCE)


def test_a_bad_message_stops_the_run_until_it_is_skipped(kafka, service):
    topic = kafka.create_topic()
    flaws = [
        (b'{"secret": 4x2}', "byte 13"),
        (b"", "empty"),
        (b"\x00\x00\x00\x00\x01secret", "Avro"),
        (b'{"a":"secret\nbreak"}', "control character"),
        (b'{"a":1},"key":"secret"', "more text"),
        (b'{"secret":1', "ends too soon"),
    ]
    kafka.produce(topic, [m for bad, _ in flaws for m in (*rows([0]), Message(value=bad))])
    reads = source(kafka, topic, **PLAIN_ROWS)
    run = service(pipeline(reads), "--catch-up")
    for offset, (_, cause) in zip(range(1, 2 * len(flaws), 2), flaws, strict=True):
        result = run.finish(FAILED)
        result.assert_says(f"topic {topic}, partition 0, offset {offset}", cause)
        result.assert_hides("secret")
        assert offsets(result) == [offset - 1]
        assert kafka.committed(reads["group"], topic) == {0: offset}
        run.start("--skip", f"{topic}:0:{offset}")
    assert run.finish().lines == []
    assert kafka.committed(reads["group"], topic) == {0: 2 * len(flaws)}


def test_a_tombstone_is_absorbed_across_a_restart(kafka, service):
    topic = kafka.create_topic()
    run = service(pipeline(source(kafka, topic), steps=[ONLY_PAID]), "--catch-up")
    run.finish()
    kafka.produce(topic, messages([ORDERS.insert(order(1)), ORDERS.delete(order(1))]))
    assert run.start().finish().view("op") == ["c", "d", "tombstone"]
    kafka.produce(topic, messages([ORDERS.tombstone(order(1)), ORDERS.insert(order(2))]))
    assert run.start().finish().view("op", "id") == [("c", 2)]


@pytest.mark.parametrize("exactly_once", [False, True])
def test_changed_rules_are_refused_with_no_state(kafka, service, exactly_once):
    topic, out = kafka.create_topic(partitions=2), kafka.create_topic()
    kafka.produce(topic, messages(inserts(1), partition=0))
    writes = sink(kafka, out, exactly_once=exactly_once)
    run = service(pipeline(source(kafka, topic), writes, [ONLY_PAID]), "--catch-up")
    run.finish()

    kafka.produce(topic, messages(inserts(2)[1:], partition=1))
    run.pipeline["transforms"] = [with_options(ONLY_PAID, where="amount > 5")]
    run.start().finish(REFUSED).assert_says("--accept-changes")
    assert len(kafka.read(out)) == 1
    run.start("--accept-changes").finish()
    run.start().finish()  # The partition that did not move has the new rules too.
    assert len(kafka.read(out)) == 2


def test_patterns_match_whole_names_and_find_new_topics(kafka, service):
    prefix = kafka.unique_name("shop")
    for name in (f"{prefix}.a", f"{prefix}-a", f"{prefix}.t1x", f"x{prefix}.t1"):
        kafka.produce(kafka.create_topic(name=name), rows([0]))
    quick = {"topic.metadata.refresh.interval.ms": 200}
    reads = source(kafka, [f"{prefix}.a", rf"{prefix}\.t\d"], properties=quick, **PLAIN_ROWS)
    run = service(pipeline(reads))
    run.wait_for_log("no topic matches the pattern")
    run.wait_until(lambda: run.out, "the first topic")
    kafka.produce(kafka.create_topic(name=f"{prefix}.t1"), rows([0]))
    run.wait_until(lambda: run.out.count(b"\n") == 2, "the new topic")
    assert [line["topic"] for line in run.drain().lines] == [f"{prefix}.a", f"{prefix}.t1"]


def test_a_pattern_may_match_nothing_at_first(kafka, service):
    prefix = kafka.unique_name("late")
    quick = {"topic.metadata.refresh.interval.ms": 200}
    settings = pipeline(source(kafka, f"{prefix}.*", properties=quick, **PLAIN_ROWS))
    assert service(settings, "--catch-up").finish().lines == []
    runs = service(settings), service(settings, "-o", "-")
    for run in runs:
        run.wait_for_log("no topic matches the pattern")
    kafka.produce(kafka.create_topic(name=f"{prefix}.a"), rows([0]))
    for run in runs:
        run.wait_until(lambda run=run: run.out, "the new topic")
        assert offsets(run.drain()) == [0]


def test_a_missing_topic_is_an_error(kafka, service):
    topic = kafka.create_topic(name=kafka.unique_name("customers"))
    result = service(pipeline(source(kafka, f"{topic}s"))).finish(MISCONFIGURED)
    result.assert_says(f"{topic}s", "does not exist", "did you mean", topic)


def test_a_deleted_topic_is_an_error_unless_a_pattern_found_it(kafka, service):
    kept = kafka.create_topic()
    doomed = kafka.create_topic(name=f"{kept}.doomed")
    options = {"properties": {"topic.metadata.refresh.interval.ms": 200}, **PLAIN_ROWS}
    named = service(pipeline(source(kafka, doomed, **options)))
    matched = service(pipeline(source(kafka, f"{kept}.*", **options)))
    named.wait_for_log("partitions assigned: 1")
    matched.wait_for_log("partitions assigned: 2")
    admin = AdminClient(kafka.client_config())
    admin.delete_topics([doomed])[doomed].result()

    named.finish(REFUSED).assert_says(doomed, "does not exist")
    matched.wait_for_log("partitions assigned: 1")
    kafka.produce(kept, rows([0]))
    matched.wait_until(lambda: matched.out, "the other topic")
    assert offsets(matched.drain()) == [0]
    assert "did not shut down" not in named.log + matched.log


def test_a_trial_reads_from_the_start_and_leaves_the_group_alone(kafka, service):
    topic, out = kafka.create_topic(partitions=2), kafka.create_topic()
    reads = source(kafka, topic, **PLAIN_ROWS)
    kafka.produce(topic, rows(range(10)))
    live = service(pipeline(reads, sink(kafka, out, exactly_once=True)))
    live.wait_until(lambda: committed_total(kafka, reads, topic) == 10, "a commit")

    def trial():
        result = service(live.pipeline, "-o", "-", "--catch-up").finish()
        return sorted(line.get("value", line)["n"] for line in result.lines)

    assert trial() == list(range(10))
    assert live.drain().err.count("partitions assigned") == 1
    kafka.produce(topic, rows([10]))
    assert trial() == list(range(11))
    assert committed_total(kafka, reads, topic) == 10
    assert len(kafka.read(out)) == 10


def test_saved_offsets_win_over_the_groups(kafka, service, tailrace):
    topic = kafka.create_topic(partitions=3)
    reads = source(kafka, topic, **PLAIN_ROWS)
    kafka.produce(topic, [m._replace(partition=0) for m in rows(range(3))])
    run = service(pipeline(reads, {**RECORDS, "path": "out.jsonl"}, state="state"), "--catch-up")
    run.finish()

    # Another reader takes the group past these, even in a partition that had no output.
    kafka.produce(topic, [m._replace(partition=p) for p, m in enumerate(rows([3, 4]))])
    service(pipeline(reads), "--catch-up").finish()
    run.start().finish()
    written = parse_lines((tailrace.folder / "out.jsonl").read_bytes())
    assert sorted(line["value"]["n"] for line in written) == list(range(5))


def test_an_offset_that_is_gone_is_reported_as_a_loss(kafka, service):
    topic, out = kafka.create_topic(), kafka.create_topic()
    reads = source(kafka, topic, **PLAIN_ROWS)
    kafka.produce(topic, rows([0]))
    run = service(pipeline(reads, sink(kafka, out)), "--catch-up")
    run.finish()
    kafka.produce(topic, rows([1, 2, 3]))
    delete_records(kafka, topic, before=3)

    run.start().finish(FAILED).assert_says(topic, "data was lost", "auto.offset.reset: earliest")
    reads["properties"] = {"auto.offset.reset": "earliest"}
    run.start().finish()
    assert numbers_of(kafka.read(out)) == [0, 3]


def delete_records(kafka, topic, before):
    """Debian's client has no call for it, so this is a DeleteRecords request of version 0."""
    name = topic.encode()
    header = struct.pack(">hhih", 21, 0, 1, -1)
    body = struct.pack(f">ih{len(name)}siiqi", 1, len(name), name, 1, 0, before, 30_000)
    host, port = kafka.brokers.split(":")
    with socket.create_connection((host, int(port)), PATIENCE) as connection:
        connection.sendall(struct.pack(">i", len(header + body)) + header + body)
        with connection.makefile("rb") as stream:
            answer = stream.read(*struct.unpack(">i", stream.read(4)))
    assert struct.unpack(">qh", answer[-10:]) == (before, 0)


def test_instances_with_files_of_their_own_repeat_nothing(kafka, service, tailrace):
    topic = kafka.create_topic()
    reads = source(kafka, topic, **PLAIN_ROWS)
    for turn, name in enumerate("aba"):
        kafka.produce(topic, rows([turn]))
        service(pipeline(reads, {"path": name}, state=f"{name}-state"), "--catch-up").finish()
    files = [parse_lines((tailrace.folder / name).read_bytes()) for name in "ab"]
    assert [[row["n"] for row in file] for file in files] == [[0, 2], [1]]


def test_a_restored_backup_reads_again_what_it_lacks(kafka, service, tailrace):
    topic = kafka.create_topic()
    kafka.produce(topic, rows([0]))
    settings = pipeline(source(kafka, topic, **PLAIN_ROWS), {"path": "out"}, state="state")
    run = service(settings, "--catch-up")
    run.finish()
    backup = (tailrace.folder / "state/checkpoint.json").read_bytes()
    kafka.produce(topic, rows([1]))
    run.start().finish()
    tailrace.write("state/checkpoint.json", backup)
    run.start().finish().assert_says("1 event in")
    assert [row["n"] for row in parse_lines((tailrace.folder / "out").read_bytes())] == [0, 1]


def test_a_truncate_from_one_of_several_partitions_needs_a_choice(kafka, service):
    topic = kafka.create_topic(partitions=2)
    kafka.produce(topic, messages([ORDERS.truncate()], partition=1))
    run = service(pipeline(source(kafka, topic)), "--catch-up")
    run.finish(FAILED).assert_says("source's partitions", "on_truncate")
    run.pipeline["sink"] = {**RECORDS, "on_truncate": "send"}
    assert run.start().finish().view("op") == ["t"]


@pytest.mark.parametrize(
    "step", [{"mask": {"columns": ["id"], "salt": "pepper"}}, {"tables": {"exclude": ["orders"]}}]
)
def test_a_topics_name_cannot_let_a_tombstones_key_out(kafka, service, step):
    topic = kafka.create_topic(name=f"{kafka.unique_name('cdc')}.prod.routed")
    kafka.produce(topic, messages([ORDERS.tombstone(order("secret-key"))]))
    steps = [with_options(step, tables=["public.orders"])]
    result = service(pipeline(source(kafka, topic), steps=steps), "--catch-up").finish(FAILED)
    result.assert_says("only a guess")
    result.assert_hides("secret-key")


def test_a_name_that_a_rule_spells_out_is_no_guess(kafka, service):
    topic = kafka.create_topic(name=f"{kafka.unique_name('cdc')}.public.order_items")
    kafka.produce(topic, messages([ORDERS.tombstone(order(1))]))
    reads = source(kafka, topic, tables={"public.order_items": {}})
    steps = [{"tables": {"exclude": ["audit"]}}]
    result = service(pipeline(reads, steps=steps), "--catch-up").finish()
    assert result.view("table", "id") == [("public.order_items", 1)] * len(result.lines) != []


def test_many_tombstones_are_absorbed_across_a_restart(kafka, service):
    topic = kafka.create_topic()
    orders = [order(n) for n in range(64)]
    kafka.produce(topic, messages([*map(ORDERS.insert, orders), *map(ORDERS.delete, orders)]))
    run = service(pipeline(source(kafka, topic), steps=[ONLY_PAID]), "--catch-up")
    run.finish()
    kafka.produce(topic, messages(map(ORDERS.tombstone, orders)))
    assert run.start().finish().lines == []
