"""The Kinesis sink against the kinesalite emulator."""

import base64
import random
import re

import pytest
import xxhash

from feeds import ORDERS, ORDERS_WITH_SCHEMA, encode, heartbeat, inserts, order
from harness import FAILED, MISCONFIGURED, ROOT
from kinesis_fixtures import _no_real_account, events, every, histories, run, versions  # noqa: F401
from model import transform
from replay import check_replay
from wire import dumps, loads, to_event

KEYS = {"access_key_id": "any", "secret_access_key": "any"}


def sink(kinesis, stream, **options):
    place = {"stream": stream, "region": kinesis.region, "endpoint": kinesis.endpoint}
    return {"type": "kinesis", **place, **KEYS, **options}


def stored(kinesis, stream):
    """As a consumer that reads parents before children gets them."""
    return [record for records in kinesis.read(stream).values() for record in records]


def shard_of(step, row):
    return transform([step], ORDERS.name, ["id"], row).shard


def test_a_record_is_the_value_under_the_key(tailrace, kinesis):
    stream = kinesis.create_stream()
    row = order(1, notes='ü "quoted"\n')
    feed = [ORDERS.insert(row), ORDERS.delete(row), ORDERS.tombstone(row), heartbeat()]
    run(tailrace, sink(kinesis, stream), feed)
    records = sorted(stored(kinesis, stream), key=lambda record: record.key)
    assert [(record.key, record.data.decode()) for record in records] == [
        (dumps(message["key"]), dumps(message["value"])) for message in feed if message["value"]
    ]


def test_a_key_that_kinesis_cannot_hold_is_hashed(tailrace, kinesis):
    stream = kinesis.create_stream()
    keys = [b"k" * 256, b"k" * 257, b"", b"\xff\x00", 'é"\n'.encode()]
    feed = [
        ORDERS.insert(order(number), key=base64.b64encode(key).decode(), key_encoding="base64")
        for number, key in enumerate(keys)
    ]
    run(tailrace, sink(kinesis, stream), feed)
    records = stored(kinesis, stream)
    found = {event.id: record.key for event, record in zip(events(records), records, strict=True)}
    hashes = [xxhash.xxh3_128_hexdigest(key) for key in keys[1:4]]
    assert found == dict(enumerate(["k" * 256, *hashes, 'é"\n']))


@pytest.mark.parametrize("table", [ORDERS, ORDERS_WITH_SCHEMA], ids=["bare", "schemas"])
def test_the_replay_law_holds(tailrace, kinesis, table):
    rng, rows, feed = random.Random(7), {}, []
    for _ in range(600):
        key = rng.randrange(40)
        new = order(key, status=rng.choice(["new", "paid"]), amount=rng.randrange(99))
        if (old := rows.pop(key, None)) and rng.random() < 0.2:
            feed += [table.delete(old), table.tombstone(old)]
        else:
            feed.append(table.update(old, new) if old else table.insert(new))
            rows[key] = new
    steps = [
        {"filter": {"where": "amount > 20"}},
        {"mask": {"columns": ["email"], "salt": "pepper"}},
        {"split": {"columns": ["status"]}},
    ]
    stream = kinesis.create_stream(3)
    run(tailrace, sink(kinesis, stream), feed, steps)
    source = list(map(to_event, feed))
    check_replay(source, events(stored(kinesis, stream)), steps, {table.name: ["id"]}, shards=False)


@pytest.mark.parametrize("shards", [1, 3, 4])
def test_a_shard_number_is_taken_modulo_the_count(tailrace, kinesis, shards):
    stream, step = kinesis.create_stream(shards), {"shard": {"count": 16}}
    run(tailrace, sink(kinesis, stream), inserts(200), [step])
    placed = {
        event.id: index
        for index, records in enumerate(kinesis.read(stream).values())
        for event in events(records)
    }
    assert placed == {key: shard_of(step, order(key)) % shards for key in range(1, 201)}


def test_after_a_split_a_key_goes_to_its_shards_child(tailrace, kinesis):
    stream, steps, keys = kinesis.create_stream(2), [{"shard": {"count": 16}}], range(100)
    run(tailrace, sink(kinesis, stream), versions(keys, [1]), steps)
    parent, other = kinesis.shards(stream)
    children = kinesis.split(stream, parent)
    before = {shard: set(histories(records)) for shard, records in kinesis.read(stream).items()}

    result = run(tailrace, sink(kinesis, stream), versions(keys, [2]), steps)
    result.assert_says("hash_slots: 2")
    after = {shard: histories(records) for shard, records in kinesis.read(stream).items()}
    assert after[other] == every(before[other], [1, 2])
    assert after[children[0]] | after[children[1]] == every(before[parent], [2])
    assert all(after[child] for child in children)


def test_a_missing_stream_is_an_error(tailrace, kinesis):
    result = run(tailrace, sink(kinesis, "absent"), inserts(1), status=MISCONFIGURED)
    result.assert_says('stream "absent" does not exist', "Create it")


def test_a_record_at_the_limit_passes_and_a_larger_one_is_a_bad_message(tailrace, kinesis):
    def sized(key, size):
        bare = ORDERS.insert(order(key, notes=""))
        room = size - len(dumps(bare["key"])) - len(dumps(bare["value"]))
        return ORDERS.insert(order(key, notes="x" * room))

    stream = kinesis.create_stream()
    feed = [sized(1, 1_000_000), sized(2, 1_000_001), sized(3, 500)]
    result = run(tailrace, sink(kinesis, stream), feed, status=FAILED)
    result.assert_says("feed.jsonl:2", "1000001 bytes", "max_record_bytes")
    assert [event.id for event in events(stored(kinesis, stream))] == [1]


def test_dead_letters_go_to_a_stream(tailrace, kinesis):
    stream, letters = kinesis.create_stream(), kinesis.create_stream(2)
    feed = [*inserts(2), ORDERS.insert(order(3, notes="x" * 2000)), ORDERS.insert(order(4))]
    on_error = {"dead_letter": sink(kinesis, letters)}
    run(tailrace, sink(kinesis, stream, max_record_bytes=1024), feed, on_error=on_error)
    assert sorted(event.id for event in events(stored(kinesis, stream))) == [1, 2, 4]
    (letter,) = stored(kinesis, letters)
    assert "feed.jsonl:3" in dumps(loads(letter.data))
    assert b"max_record_bytes" in letter.data


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"region": "eu/west"}, "a region is"),
        ({"endpoint": "http://user:hunter2@127.0.0.1:1"}, "an endpoint is"),
        ({"endpoint": "ftp://127.0.0.1:1"}, "an endpoint is"),
        ({"secret_access_key": None}, "give both"),
        ({"profile": "dev"}, "not both"),
        ({"region": None}, "AWS_REGION"),
        ({"session_token": "hunter2\r\nX-Extra: 1"}, "a line break"),
    ],
)
def test_a_mistake_in_the_settings(tailrace, kinesis, options, words):
    settings = {name: value for name, value in sink(kinesis, "any", **options).items() if value}
    result = run(tailrace, settings, inserts(1), status=MISCONFIGURED)
    result.assert_says(words)
    result.assert_hides("hunter2")


def test_the_manuals_pipelines_run(tailrace, kinesis):
    page = (ROOT / "docs" / "kinesis.md").read_text()
    tailrace.write("orders.jsonl", encode(inserts(20)))
    pipelines = re.findall(r"(?s)```yaml\n(.*?)```", page)
    assert pipelines
    for pipeline in pipelines:
        assert re.search(r"endpoint: \{env: KINESIS_ENDPOINT\}", pipeline)
        stream = kinesis.create_stream(2)
        env = dict.fromkeys(re.findall(r"env: (\w+)", pipeline), "any")
        env |= {"AWS_ACCESS_KEY_ID": "any", "AWS_SECRET_ACCESS_KEY": "any"}
        env |= {"KINESIS_ENDPOINT": kinesis.endpoint, "KINESIS_STREAM": stream}
        tailrace.write("pipeline.yaml", pipeline)
        tailrace.call("run", "pipeline.yaml", env=env)
        assert sorted(event.id for event in events(stored(kinesis, stream))) == [*range(1, 21)]
