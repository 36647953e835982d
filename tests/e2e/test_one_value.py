"""One value has one hash and one shard, whichever format carries it."""

import zlib

import pytest

from feeds import SALT
from laws import TARGETS
from model import digest
from typed_values import EVERY_TYPE, FEEDS, FLOATS, MYSQL_TYPES, VALUES, Feed

SHARDS = 65521
# What the reader of a converted feed must be told.
NEEDED_TYPES = {"wal2json": FLOATS, "changeitem": FLOATS, "canal": MYSQL_TYPES}


def run(tailrace, feed, steps, sink):
    source = {"format": feed.format} | (
        {"table": "every"} if feed.format in ("json", "csv") else {}
    )
    tables = {"every": {"types": feed.types}}
    return tailrace.run(feed.data, steps, framing="value", source=source, tables=tables, sink=sink)


def check_hashes_and_shard(tailrace, feed):
    names = list(feed.columns)
    steps = [
        {"shard": {"columns": names, "count": SHARDS, "hash": "crc32"}},
        {"mask": {"columns": names, "salt": SALT}},
    ]
    (line,) = run(tailrace, feed, steps, {"format": "json"}).lines
    texts = {name: VALUES[name].text for name in names}
    assert {n: line["value"][n] for n in names} == {n: digest(t, SALT) for n, t in texts.items()}
    joined = b".".join(t if isinstance(t, bytes) else t.encode() for t in texts.values())
    assert line["shard"] == zlib.crc32(joined) % SHARDS


@pytest.mark.parametrize("source", FEEDS)
def test_in_each_format(tailrace, source):
    check_hashes_and_shard(tailrace, FEEDS[source])


@pytest.mark.parametrize(
    ("source", "target"),
    [
        (source, target)
        for source, feed in FEEDS.items()
        for target in TARGETS
        if target not in (source, feed.format)
    ],
)
def test_after_each_conversion(tailrace, source, target):
    feed, sink = FEEDS[source], TARGETS[target].sink
    converted = run(tailrace, feed, [], {**sink, "framing": "value"}).out
    print(converted.decode())  # Shown on failure.
    types = NEEDED_TYPES.get(sink["format"], EVERY_TYPE)
    types = {name: kind for name, kind in types.items() if name in feed.columns}
    check_hashes_and_shard(tailrace, Feed(sink["format"], converted, types, feed.columns))
