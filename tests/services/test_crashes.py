"""Under load, through kills and restarts of every part, the replica equals the source."""

import math
import random
import time
from contextlib import closing, suppress

import pytest
from confluent_kafka import Consumer, KafkaException, TopicPartition

from harness import PATIENCE
from replay import Replica
from shop import (
    HIDDEN,
    KEYS,
    STEPS,
    DatabaseShop,
    TopicShop,
    expected_replica,
    forgiving_replica,
    repeating,
)
from valve import Valve
from waiting import wait_until
from wire import dumps, loads, parse_events, to_event

KILLS = 20
KILLS_IN_SNAPSHOT = 5
ROWS = 3000
LIMITS = {"checkpoint_ms": 40, "chunk_bytes": 16384}


class EventOutput:
    is_seen_before_a_checkpoint = True

    def check(self, expected):
        events = self.events()
        assert forgiving_replica(events) == expected
        return events


class TableOutput:
    is_seen_before_a_checkpoint = False

    def __init__(self, store):
        self._store = store
        self.sink = {"type": "table", **store.address}

    def mark(self):
        return self._store.last_load()

    def check(self, expected):
        for table, rows in expected.items():
            assert sorted(dumps(row, sort_keys=True) for row in self._store.rows(table)) == rows
        assert self._store.tables() == set(expected)


class FileOutput(EventOutput):
    def __init__(self, folder):
        self._path = folder / "out.jsonl"
        self.sink = {"path": "out.jsonl", "framing": "record"}

    def mark(self):
        """Differs once more has been written."""
        return self._path.exists() and self._path.stat().st_mtime_ns

    def events(self):
        content = self._path.read_bytes()
        assert HIDDEN.encode() not in content
        return parse_events(content)


class TopicOutput(EventOutput):
    PARTITIONS = 3

    def __init__(self, kafka):
        self._kafka = kafka
        self._topic = kafka.create_topic(self.PARTITIONS)
        self._watcher = Consumer(kafka.client_config({"group.id": "watcher"}))
        self.sink = {"type": "kafka", "brokers": kafka.brokers, "topic": self._topic}

    def close(self):
        self._watcher.close()

    def mark(self):
        def ends():
            partitions = (TopicPartition(self._topic, n) for n in range(self.PARTITIONS))
            # A broker that has just started does not lead its partitions yet.
            with suppress(KafkaException):
                return [self._watcher.get_watermark_offsets(each, PATIENCE) for each in partitions]

        return wait_until(ends, "the topic's end offsets")

    def events(self):
        for message in self._kafka.read(self._topic, committed=False):
            assert HIDDEN not in repr(message)
        events = [
            to_event(loads(message.value))._replace(key=loads(message.key), shard=message.partition)
            for message in self._kafka.read(self._topic)
            if message.value is not None
        ]
        # A key's order holds only if it has one partition.
        homes = {(event.table, event.id, event.shard) for event in events}
        assert len(homes) == len({home[:2] for home in homes})
        return events


@pytest.fixture
def topic_output(kafka):
    with closing(TopicOutput(kafka)) as output:
        yield output


def await_output(run, output):
    mark = output.mark()
    run.wait_until(lambda: output.mark() != mark, "more output")


def kill_again_and_again(run, output, kills, restarts):
    """The servers restart under a run, which must get over it by itself."""
    chance = random.Random(kills)
    for number in range(kills):
        await_output(run, output)
        if number % 3 == 2 and restarts:
            restarts.pop()()
            await_output(run, output)
        time.sleep(chance.uniform(0, 0.1))
        run.kill().assert_hides(HIDDEN)
        run.start()
    assert not restarts


def catch_up(run, output):
    await_output(run, output)
    run.drain().assert_hides(HIDDEN)


def assert_no_duplicates(events):
    """This replica refuses an insert of a row that it has, and an old row that it has not."""
    strict = {table: Replica(KEYS, full_old_rows=table == "public.orders") for table in KEYS}
    for event in events:
        strict[event.table].apply(event)
    changes = [(event.table, event.id, event.after["version"]) for event in events if event.after]
    assert len(changes) == len(set(changes))


def crash_postgres_pipeline(service, database, output, restarts):
    shop = DatabaseShop(database, ROWS, seed=1)
    server = database.server
    with closing(Valve(server.port)) as valve:
        dsn = database.dsn.replace(f"port={server.port}", f"port={valve.port}")
        source = {"type": "postgres", "dsn": dsn, "publication": "shop", "slot": database.name}
        pipeline = {"source": source, "transforms": STEPS, "sink": output.sink}
        with repeating(shop.change):
            # No run gets to the end of the tables.
            valve.budget, mark = 60_000, output.mark()
            run = service(pipeline | {"state": "state", "limits": LIMITS})
            for number in range(KILLS_IN_SNAPSHOT):
                run.wait_until(lambda: valve.budget <= 0, "a stall")
                if output.is_seen_before_a_checkpoint:
                    run.wait_until(lambda m=mark: output.mark() != m, "a part of the snapshot")
                run.kill().assert_says("copying table")
                valve.budget, mark = 80_000 + 30_000 * number, output.mark()
                run.start()
            valve.budget = math.inf
            restarts = [*restarts, server.restart, lambda: server.restart("immediate")]
            kill_again_and_again(run, output, KILLS - KILLS_IN_SNAPSHOT, restarts)
            catch_up(run, output)
        run.start("--catch-up").finish()
    return output.check(expected_replica(shop.tables()))


def test_postgres_to_a_file(service, tailrace, database):
    output = FileOutput(tailrace.folder)
    assert_no_duplicates(crash_postgres_pipeline(service, database, output, []))


def test_postgres_to_kafka(service, database, kafka, topic_output):
    crash_postgres_pipeline(service, database, topic_output, [kafka.restart])


def test_postgres_to_a_table(service, database, store):
    crash_postgres_pipeline(service, database, TableOutput(store), [])


def crash_kafka_pipeline(service, kafka, output, kills=KILLS, **settings):
    topic = kafka.create_topic(4)
    shop = TopicShop(kafka, topic, seed=2)
    source = {"type": "kafka", "brokers": kafka.brokers, "topics": [topic], "group": topic}
    source["tables"] = {"orders": {"old_rows": "full"}}
    # The group waits this long for a member that was killed.
    source["properties"] = {"session.timeout.ms": 1000, "heartbeat.interval.ms": 100}
    pipeline = {"source": source, "transforms": STEPS, "sink": output.sink, "limits": LIMITS}
    with repeating(shop.change):
        run = service(pipeline | settings)
        kill_again_and_again(run, output, kills, [kafka.restart])
        catch_up(run, output)
    run.start("--catch-up").finish()
    return output.check(expected_replica(shop.tables()))


def test_kafka_to_kafka(service, kafka, topic_output):
    crash_kafka_pipeline(service, kafka, topic_output)


def test_kafka_to_kafka_exactly_once(service, kafka, topic_output):
    properties = {"transactional.id": kafka.unique_name("shop")}
    topic_output.sink |= {"exactly_once": True, "properties": properties}
    assert_no_duplicates(crash_kafka_pipeline(service, kafka, topic_output))


def test_kafka_to_a_file(service, tailrace, kafka):
    output = FileOutput(tailrace.folder)
    assert_no_duplicates(crash_kafka_pipeline(service, kafka, output, kills=6, state="state"))


def test_kafka_to_a_table(service, kafka, store):
    """Two instances share the partitions. Without a key, a row that came twice would show."""
    topic = kafka.create_topic(4)
    source = {"type": "kafka", "brokers": kafka.brokers, "topics": [topic], "group": topic}
    source["properties"] = {"session.timeout.ms": 1000, "heartbeat.interval.ms": 100}
    output = TableOutput(store)
    pipeline = {"source": source | {"format": "json"}, "sink": output.sink, "limits": LIMITS}
    sent = []

    def produce():
        numbers = range(len(sent), len(sent) + 20)
        kafka.produce(topic, [(str(n), dumps({"n": n})) for n in numbers])
        sent.extend(numbers)

    def stored():
        return [n for (n,) in store.query("SELECT n FROM events ORDER BY n")]

    with repeating(produce):
        steady, run = service(pipeline), service(pipeline)
        for _ in range(2):
            run.wait_for_log("partitions assigned")
            await_output(run, output)
            run.kill()
            run.start()
        run.wait_for_log("partitions assigned")
        steady.kill()
        catch_up(run, output)
    run.start("--catch-up").finish()
    assert stored() == sent

    store.destroy()
    run.start("--catch-up").finish().assert_says("read again from its earliest message")
    assert stored() == sent
