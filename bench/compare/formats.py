"""The reference history in each format, and pipelines of one step or one conversion."""

import json
from dataclasses import dataclass, field
from typing import Any

from compare.workspace import Job

MOST_EVENTS = 300_000
Settings = dict[str, Any]

STEPS: dict[str, Settings] = {
    "mask": {"columns": ["email", "phone"], "salt": {"env": "MASK_SALT"}},
    "filter": {"where": "amount > 100 AND status IN ('new', 'paid', 'shipped')"},
    "columns": {"exclude": ["card_number", "internal_.*"]},
    "shard": {"columns": ["customer_id"], "count": 64},
    "rename": {"public.orders": "shop.sales"},
    "flatten": {},
    "inject": {"source_system": "billing"},
    "cast": {"customer_id": "STRING", "amount": "NUMBER(12,1)"},
}
_KEYED = {"key": ["id"], "old_rows": "full"}


@dataclass(frozen=True)
class Feed:
    title: str
    source: Settings
    facts: Settings = field(default_factory=dict)  # Its entry in `source.tables`.
    as_json: str | None = None  # What simdjson parses instead, if this is not JSON.


FEEDS = {
    "debezium": Feed("Debezium", {"format": "debezium"}, _KEYED),
    "mongodb": Feed("Debezium for MongoDB", {"format": "debezium"}),
    "flattened": Feed("Debezium's flattened rows", {"format": "debezium"}, {"key": ["id"]}),
    "kcat": Feed("Debezium in `kcat`", {"format": "debezium", "framing": "kcat"}, _KEYED),
    "key_value": Feed(
        "Debezium in `key_value`", {"format": "debezium", "framing": "key_value"}, _KEYED, "record"
    ),
    "wal2json1": Feed("wal2json 1", {"format": "wal2json"}, _KEYED),
    "wal2json2": Feed("wal2json 2", {"format": "wal2json"}, _KEYED),
    "maxwell": Feed("Maxwell", {"format": "maxwell"}, {"key": ["id"]}),
    "canal": Feed("Canal", {"format": "canal"}),
    "changeitem": Feed("`changeitem`", {"format": "changeitem"}, {"old_rows": "full"}),
    "singer": Feed("Singer", {"format": "singer"}),
    "json": Feed("Plain JSON", {"format": "json", "table": "public.orders"}),
    "csv": Feed(
        "CSV", {"format": "csv", "table": "public.orders"}, {"types": {"amount": "decimal"}}, "json"
    ),
}
CHANGE_FORMATS = ("wal2json1", "wal2json2", "maxwell", "canal", "changeitem")
CONVERSIONS = [
    *(("debezium", target) for target in (*CHANGE_FORMATS, "json", "csv")),
    *((source, "debezium") for source in CHANGE_FORMATS),
]


def _job(name: str, steps: list[Settings], sink: Settings, generated: str | None = None) -> Job:
    feed, generated = FEEDS[name], generated or name
    source = feed.source | ({"tables": {"public.orders": feed.facts}} if feed.facts else {})
    pipeline = json.dumps({"source": source, "transforms": steps, "sink": sink})
    return Job(generated, pipeline, ("--format", generated), MOST_EVENTS)


def baseline(name: str) -> Job:
    return _job(name, [], {}, FEEDS[name].as_json)


def one_step(name: str, step: str) -> Job:
    """The output is in the feed's own format and framing, but only a record shows a shard."""
    options = STEPS[step]
    # A flattened row has no old row. Sharded by another column, each delete would go everywhere.
    if name == "flattened" and step == "filter":
        options = options | {"unknown_old_row": "assume_unchanged"}
    elif name == "flattened" and step == "shard":
        options = options | {"columns": ["id"]}
    sink = {"framing": FEEDS[name].source.get("framing", "value")}
    if step == "shard":
        sink = {"framing": "record"} | ({"format": "json"} if name == "csv" else {})
    return _job(name, [{step: options}], sink)


def conversion(source: str, target: str) -> Job:
    version = {"version": int(target[-1])} if target.startswith("wal2json") else {}
    return _job(source, [], {"format": FEEDS[target].source["format"], **version})
