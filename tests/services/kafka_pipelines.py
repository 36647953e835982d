"""Pipelines and feeds for the tests of the Kafka source and sink."""

import json

from confluent_kafka import KafkaException

from harness import FULL_OLD_ROWS
from servers.kafka import Message
from wire import dumps

PLAIN_ROWS = {"format": "json", "tables": {}}
RECORDS = {"path": "-", "framing": "record"}


def source(kafka, topics, **options):
    common = {"type": "kafka", "brokers": kafka.brokers, "topics": topics}
    settings = {**common, "group": kafka.unique_name("group"), "tables": FULL_OLD_ROWS, **options}
    return {key: value for key, value in settings.items() if value != {}}


def sink(kafka, topic, **options):
    return {"type": "kafka", "brokers": kafka.brokers, "topic": topic, **options}


def pipeline(reads, writes=RECORDS, steps=(), **top):
    return {"source": reads, "transforms": list(steps), "sink": writes, **top}


def from_file(tailrace, records, **options):
    """A source of Debezium records."""
    tailrace.write("feed.jsonl", "".join(dumps(record) + "\n" for record in records))
    return {"path": "feed.jsonl", "framing": "record", "tables": FULL_OLD_ROWS, **options}


def messages(records, partition=None):
    def text(part):
        return None if part is None else dumps(part)

    return [Message(text(r["key"]), text(r["value"]), partition=partition) for r in records]


def rows(numbers, keys=50, padding=0):
    """Plain rows, whose `n` rises within each key."""
    pad = "x" * padding
    return [
        Message(f'{{"k":{n % keys}}}', f'{{"k":{n % keys},"n":{n},"pad":"{pad}"}}') for n in numbers
    ]


def numbers_of(found):
    return [json.loads(message.value)["n"] for message in found]


def assert_each_key_in_order(found, count, repeats=False):
    """All of `rows(range(count))` are there. A replay may go back, but never past a missing row."""
    by_key = {}
    for message, n in zip(found, numbers_of(found), strict=True):
        by_key.setdefault(message.key, []).append(n)
    firsts = [list(dict.fromkeys(ns)) if repeats else ns for ns in by_key.values()]
    assert sorted(n for ns in firsts for n in ns) == list(range(count))
    assert all(ns == sorted(ns) for ns in firsts)
    assert all(ns[-1] == max(ns) for ns in by_key.values())


def committed_total(kafka, reads, topic):
    try:
        return sum(kafka.committed(reads["group"], topic).values())
    except KafkaException:  # A broker that has just started is not yet the coordinator.
        return 0
