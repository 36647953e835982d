"""What the tests of the Kinesis sink share."""

import os
from collections import defaultdict
from itertools import groupby
from subprocess import PIPE

import pytest

from fake_kinesis import FakeKinesis
from feeds import ORDERS, encode, order
from harness import FULL_OLD_ROWS
from wire import dumps, loads, to_event


@pytest.fixture(autouse=True)
def _no_real_account(monkeypatch, tmp_path):
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("no_proxy", "*")


@pytest.fixture
def make_fake():
    fakes = []

    def make(*args, **options):
        fakes.append(FakeKinesis(*args, **options))
        return fakes[-1]

    yield make
    for each in fakes:
        each.close()
        assert each.violations == []


@pytest.fixture
def fake(make_fake):
    return make_fake()


def _prepare(tailrace, sink, steps, source, more):
    source = {"framing": "record", "tables": FULL_OLD_ROWS, **source}
    pipeline = {"source": source, "transforms": list(steps), "sink": sink, **more}
    tailrace.write("pipeline.yaml", dumps(pipeline))


def run(tailrace, sink, records, steps=(), *, status=0, env=None, **more):
    """`more` are further keys of the pipeline."""
    tailrace.write("feed.jsonl", encode(records))
    _prepare(tailrace, sink, steps, {"path": "feed.jsonl"}, more)
    return tailrace.call("run", "pipeline.yaml", status=status, env=env)


class Piped:
    """A run that reads what the test sends it."""

    def __init__(self, tailrace, sink, steps=(), env=None, **more):
        _prepare(tailrace, sink, steps, {"path": "-"}, more)
        self._tailrace = tailrace
        self.process = tailrace.start("run", "pipeline.yaml", stdin=PIPE, env=env)

    def send(self, records):
        self.process.stdin.write(encode(records))

    def finish(self, status=0):
        return self._tailrace.finish(self.process, status)


def versions(keys, amounts):
    """An update of each key to each amount."""
    return [ORDERS.update(order(k), order(k, amount=a)) for a in amounts for k in keys]


def events(records):
    return [to_event(loads(record.data)) for record in records]


def histories(records):
    """Each key's amounts as stored. A retry may repeat the latest, which counts once."""
    found = defaultdict(list)
    for event in events(records):
        found[event.id].append(event.after["amount"])
    return {key: [amount for amount, _ in groupby(amounts)] for key, amounts in found.items()}


def every(keys, amounts):
    return {key: list(amounts) for key in keys}
