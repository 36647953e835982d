"""What the tests of the shaping steps share."""

import json

import yaml

from feeds import SALT, json_lines
from harness import VALUES
from wire import dumps


def rows_of(tailrace, rows, *steps, **settings):
    """Plain JSON rows after the steps."""
    return tailrace.run_json(rows, steps, sink=VALUES, **settings).lines


def assert_rows(actual, expected):
    """Also their members' order, and their numbers' digits."""
    assert list(map(dumps, actual)) == list(map(dumps, expected))


def mask(*columns, **options):
    return {"mask": {"columns": list(columns), "salt": SALT, **options}}


def with_letters(tailrace, feed, *steps, source=None, args=()):
    """Runs plain JSON with dead letters. Returns the rows and the letters."""
    pipeline = {
        "source": {"path": "feed.jsonl", "format": "json", **(source or {})},
        "transforms": list(steps),
        "on_error": {"dead_letter": {"path": "dead.jsonl"}, "keep_raw": True},
    }
    tailrace.write("feed.jsonl", feed if isinstance(feed, bytes) else json_lines(feed))
    tailrace.write("pipeline.yaml", yaml.safe_dump(pipeline, sort_keys=False))
    tailrace.write("dead.jsonl", "")
    rows = tailrace.call("run", "pipeline.yaml", *args).lines
    letters = (tailrace.folder / "dead.jsonl").read_bytes().splitlines()
    return rows, list(map(json.loads, letters))
