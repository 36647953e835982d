"""Debezium's MongoDB connector: documents of extended JSON, inside strings."""

import re

from formats.base import Producer, same
from formats.debezium import DebeziumConsumer, debezium_records
from wire import PLACEHOLDER, dumps, loads

_WRAPPERS = {"$oid": str, "$numberLong": int, "$numberInt": int, "$numberDouble": loads}


def _extended(name, value):
    if name == "_id":
        return {"$oid": value}
    return {"$numberLong": str(value)} if name == "id" else value


def _spaced(value):
    """As the connector spaces it: after a colon, and not after a comma."""
    if not isinstance(value, dict):
        return dumps(value)
    return "{" + ",".join(f"{dumps(name)}: {_spaced(v)}" for name, v in value.items()) + "}"


def _document(row):
    return _spaced({name: _extended(name, value) for name, value in row.items()})


def _plain(value):
    if isinstance(value, dict) and len(value) == 1 and next(iter(value)) in _WRAPPERS:
        ((wrapper, text),) = value.items()
        assert isinstance(text, str), value
        assert wrapper != "$oid" or re.fullmatch("[0-9a-f]{24}", text), f"no ObjectId: {value}"
        return _WRAPPERS[wrapper](text)
    return value


def _row(document):
    if document is None:
        return None
    return {name: _plain(value) for name, value in loads(document).items()}


class MongoDb(Producer):
    """Without pre-images, only its key identifies a deleted document."""

    format = "debezium"
    connector = "mongodb"
    ops = "cud"
    key_only_choices = (False, True)
    names_key = True
    has_keys = True
    has_old_rows = True
    whole_updates = True

    def __init__(self, rng, key_only):
        super().__init__(rng, key_only)
        self.sparse = self.toss()
        self.framings = ("record",) if key_only else ("value", "record")

    def records(self, history):
        return debezium_records(history, self.key_only, self._records)

    def _fields(self, row, op="u"):
        """The snapshot's documents show every field."""
        kept = not self.sparse or op == "r"
        return {name: value for name, value in row.items() if kept or value is not None}

    def _description(self, change):
        changed = {name: change.new[name] for name in change.changed}
        updated = self._fields(changed)
        return {
            "removedFields": [name for name in changed if name not in updated] or None,
            "updatedFields": _document(updated),
            "truncatedArrays": None,
        }

    def _records(self, change, key_only):
        is_update = change.op == "u"
        record = change.table.event(change.op, change.old, change.new)
        record["key"] = {"id": _spaced(_extended("_id", change.row["_id"]))}
        has_before = change.old and not key_only
        has_after = change.new and (self.whole_updates or not is_update)
        record["value"] |= {
            "before": _document(self._fields(change.old)) if has_before else None,
            "after": _document(self._fields(change.new, change.op)) if has_after else None,
            "updateDescription": self._description(change) if is_update else None,
        }
        return [record, record | {"value": None}] if change.op == "d" else [record]


class MongoDbDeltas(MongoDb):
    """`capture.mode=change_streams`, in which an update has only its description."""

    key_only_choices = (True,)
    stable = ()
    whole_updates = False


class MongoDbConsumer(DebeziumConsumer):
    filler = False

    def events(self, framed):
        for event in super().events(framed):
            yield event if event.op in ("marker", "statement") else self._decoded(event)

    def _decoded(self, event):
        key = self._key(event.key)
        if event.op == "tombstone":
            return event._replace(key=key)
        before, after = _row(event.before), _row(event.after)
        description = event.envelope.get("updateDescription")
        assert event.op == "u" or description is None, f"not an update: {event}"
        if description:
            delta = dict.fromkeys(description["removedFields"] or ())
            delta |= _row(description["updatedFields"]) or {}
            after = self._described(before, after, delta) or self._patched(event, key, delta)
        elif after:
            self.with_unsent(event.op, event.table, after)
        if event.op == "d":
            before = before or key
        return event._replace(key=key, before=before, after=after)

    @staticmethod
    def _key(key):
        """The connector's key is `_id` as extended JSON. A `key` step's has its own columns."""
        if key and list(key) == ["id"] and isinstance(key["id"], str) and key["id"][0] in '{"':
            return {"_id": _plain(loads(key["id"]))}
        return key and {name: _plain(value) for name, value in key.items()}

    @staticmethod
    def _described(before, after, delta):
        if after:
            for name, value in ((before or {}) | delta).items():
                assert same(after.get(name), value), f"the description is wrong about {name}"
        return after

    def _patched(self, event, key, delta):
        assert PLACEHOLDER not in delta.values()
        return self.with_unsent("u", event.table, key | delta)
