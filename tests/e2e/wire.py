"""JSON that keeps a number's digits, and one view of a message for both framings."""

import json
import re
from decimal import Decimal
from typing import NamedTuple

PLACEHOLDER = "__debezium_unavailable_value"
_NUMBER = re.compile(r'"@number:([^"]+)"')


class Number(Decimal):
    """A JSON number with a fraction or an exponent: compares exactly, prints as written."""

    def __new__(cls, digits):
        number = super().__new__(cls, digits)
        number.digits = digits
        return number


def _without_repeats(pairs):
    members = dict(pairs)
    if len(members) != len(pairs):
        raise ValueError(f"repeated member name among {[name for name, _ in pairs]}")
    return members


def _reject(constant):
    raise ValueError(f"{constant} is not JSON")


def loads(text):
    return json.loads(
        text, parse_float=Number, parse_constant=_reject, object_pairs_hook=_without_repeats
    )


def dumps(value, sort_keys=False, ensure_ascii=False):
    text = json.dumps(
        value,
        separators=(",", ":"),
        sort_keys=sort_keys,
        ensure_ascii=ensure_ascii,
        default=lambda number: f"@number:{number.digits}",
    )
    return _NUMBER.sub(lambda match: match[1], text)


def parse_lines(data):
    assert data == b"" or data.endswith(b"\n"), f"the last line is cut off: {data[-80:]!r}"
    return [loads(line.decode()) for line in data.split(b"\n")[:-1]]


def payload(message):
    """A key or value without its schema block."""
    if isinstance(message, dict) and "payload" in message and set(message) <= {"schema", "payload"}:
        return message["payload"]
    return message


def source_table(envelope):
    source = envelope["source"]
    table = source["collection"] if "collection" in source else source["table"]
    return f"{source.get('schema', source.get('db'))}.{table}"


class Event(NamedTuple):
    op: str  # Debezium's letter, "tombstone", or "marker" for any other message
    table: str | None
    shard: int | None
    key: dict | None
    before: dict | None
    after: dict | None
    envelope: dict | None

    @property
    def id(self):
        """The `id` column, wherever the event has it."""
        return (self.after or self.before or self.key or {}).get("id")


def to_event(line):
    """Reads a parsed Debezium line in `record` or `value` framing."""
    framed = "value" in line
    record = line if framed else {"table": None, "shard": None, "key": None, "value": line}
    table, shard, key = record["table"], record["shard"], payload(record["key"])
    envelope = payload(record["value"])
    if envelope is None:
        return Event("tombstone", table, shard, key, None, None, None)
    if "op" not in envelope:
        return Event("marker", table, shard, key, None, None, envelope)
    table = table if framed else source_table(envelope)
    before, after = envelope.get("before"), envelope.get("after")
    return Event(envelope["op"], table, shard, key, before, after, envelope)


def parse_events(data):
    return [to_event(line) for line in parse_lines(data)]
