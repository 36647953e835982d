"""Singer messages, and running `tailrace map` on them."""

import json

from wire import Number, dumps

INTEGER = {"type": "integer"}
STRING = {"type": "string"}


def nullable(kind, **keywords):
    return {"type": [kind, "null"], **keywords}


def object_of(**properties):
    return {"type": "object", "properties": properties}


def schema(stream="t", keys=("id",), **properties):
    return {
        "type": "SCHEMA",
        "stream": stream,
        "schema": object_of(**{"id": INTEGER, **properties}),
        "key_properties": list(keys),
    }


def record(stream="t", **values):
    return {"type": "RECORD", "stream": stream, "record": {"id": 1, **values}}


def as_lines(messages):
    return "".join(dumps(message, ensure_ascii=True) + "\n" for message in messages).encode()


def spelt(lines):
    """Reads JSON lines, with each number as it is written."""
    return [json.loads(line, parse_int=Number, parse_float=Number) for line in lines.splitlines()]


def run_map(tailrace, config, feed, status=0, **options):
    tailrace.write("config.json", dumps(config))
    feed = feed if isinstance(feed, bytes) else as_lines(feed)
    return tailrace.call("map", "--config", "config.json", send=feed, status=status, **options)


def records(result):
    return [message["record"] for message in result.lines if message["type"] == "RECORD"]


def _sorted_but_for_columns(value, keeps_order=False):
    if isinstance(value, list):
        return [_sorted_but_for_columns(item) for item in value]
    if not isinstance(value, dict):
        return value
    return {
        name: value[name]
        if name == "record"
        else _sorted_but_for_columns(value[name], name == "properties")
        for name in (value if keeps_order else sorted(value))
    }


def comparable(messages):
    """A text for each, which shows the order of columns and the spelling of numbers."""
    return [
        dumps(_sorted_but_for_columns({**message, "time_extracted": None}), ensure_ascii=True)
        for message in messages
    ]
