"""Records as each framing holds them."""

from feeds import ORDERS, encode
from wire import dumps, loads, parse_lines


def kcat_line(key, payload, **members):
    line = {"topic": ORDERS.topic, "partition": 2, "offset": 0, "tstype": "create"}
    line |= {"ts": 1700000000700, "broker": 1, **members, "key": key, "payload": payload}
    return dumps(line).encode() + b"\n"


def _text(value):
    return None if value is None else dumps(value)


def _line(record, framing):
    key, value = _text(record["key"]), _text(record["value"])
    if framing == "key_value":
        return f"{key or ''}\t{value or ''}\n".encode()
    headers = [part for header in record.get("headers", {}).items() for part in header]
    return kcat_line(key, value, topic=record["topic"], **({"headers": headers} if headers else {}))


def frame(records, framing):
    if framing in ("value", "record"):
        return encode(records, framing)
    return b"".join(_line(record, framing) for record in records)


def unframe(data, framing):
    """The key and value of each line."""
    if framing == "value":
        return [(None, line) for line in parse_lines(data)]
    if framing == "record":
        return [(line["key"], line["value"]) for line in parse_lines(data)]
    if framing == "kcat":
        texts = [(line["key"], line["payload"]) for line in parse_lines(data)]
    else:
        texts = [line.decode().split("\t") for line in data.splitlines()]
    return [tuple(loads(text) if text else None for text in pair) for pair in texts]
