"""The replay law: replaying the output gives what the model makes of the source's final state.

To check any Debezium capture, with this folder on the module path:

    source, output = wire.parse_events(input_bytes), wire.parse_events(output_bytes)
    replay.check_replay(source, output, pipeline["transforms"], {"public.orders": ["id"]})
"""

from collections import defaultdict

from history import TOKEN
from model import transform
from wire import PLACEHOLDER, Number, dumps, source_table

ROW_OPS = ("r", "c", "u", "d")


def _exact(row):
    """Python holds 1, 1.0 and True to be equal. Their JSON differs."""
    return dumps(row, sort_keys=True)


class Replica:
    """A consumer that keeps each (table, shard) apart and refuses events that do not fit.

    `full_old_rows` requires every old image to equal the stored row. Without it, an old image may
    be partial, and may even be wrong if the format has `filler`. `stray_deletes` allows the deletes
    of absent rows that `unknown_old_row` sends. Rows are compared in the `form` that is given.
    """

    def __init__(self, keys, full_old_rows=True, stray_deletes=False, filler=True, form=dict):
        self.keys = keys
        self.full_old_rows = full_old_rows
        self.stray_deletes = stray_deletes
        self.filler = filler
        self.form = form
        self.places = defaultdict(dict)

    def apply(self, event):
        rows = self.places[event.table, event.shard]
        if event.op == "t":
            rows.clear()
        elif event.op == "tombstone":
            assert _exact(event.key) not in rows, f"a tombstone without its delete: {event}"
        elif event.op in ROW_OPS and event.table in self.keys:
            self._change(rows, event)
        elif event.op in ROW_OPS:
            assert event.op == "d" and self.stray_deletes, f"no row belongs in this table: {event}"

    def _change(self, rows, event):
        key = self._key(event.table, event.after or event.before)
        if event.key is not None:
            assert _exact(event.key) == key, f"the key is not the row's: {event}"
        if event.op in ("r", "c"):
            assert event.before is None, f"an insert with an old row: {event}"
            assert key not in rows, f"an insert of a row that exists: {event}"
            assert PLACEHOLDER not in event.after.values(), f"an incomplete insert: {event}"
            rows[key] = event.after
            return
        old_key = self._key(event.table, (event.after or {}) | (event.before or {}))
        stored = rows.pop(old_key, None)
        if stored is None:
            assert event.op == "d" and self.stray_deletes, f"the row is not there: {event}"
        else:
            self._check_old_row(event, stored)
        if event.op == "d":
            assert event.after is None, f"a delete with a new row: {event}"
        else:
            assert key not in rows, f"an update to a key that is taken: {event}"
            rows[key] = {
                name: stored.get(name) if value == PLACEHOLDER else value
                for name, value in event.after.items()
            }

    def _check_old_row(self, event, stored):
        before = event.before or {}
        if not self.full_old_rows:
            if self.filler:
                return
            stored = {name: stored.get(name) for name in before}
        assert _exact(self.form(before)) == _exact(self.form(stored)), f"a wrong old row: {event}"

    def changes_key(self, event):
        if event.op != "u" or event.before is None:
            return False
        old_key = self._key(event.table, event.after | event.before)
        return old_key != self._key(event.table, event.after)

    def _key(self, table, row):
        return _exact({name: row[name] for name in self.keys[table]})

    def stored_row(self, event):
        return self.places[event.table, event.shard][self._key(event.table, event.after)]


def _contents(places, form):
    return {place: sorted(_exact(form(r)) for r in rows) for place, rows in places.items() if rows}


def model_replay(source, steps, keys, shards=True, full_old_rows=True):
    """The final rows of each output table and shard, and every version that passes."""
    database = Replica(keys, full_old_rows)
    versions = []
    for event in source:
        database.apply(event)
        if event.after is not None:
            row = transform(steps, event.table, keys[event.table], database.stored_row(event))
            versions += [row] if row else []

    expected = defaultdict(list)
    for (table, _), rows in database.places.items():
        for values in rows.values():
            if row := transform(steps, table, keys[table], values):
                expected[row.output_table, row.shard if shards else None].append(row.values)
    return expected, versions


def check_replay(source, output, steps, keys, shards=True, split_key_changes=True, **consumer):
    """Asserts the law, and returns every version of a row that the steps let through.

    `source` and `output` are lists of `wire.Event`, and `keys` maps each source table to its key
    columns. Pass `shards=False` if the output does not show them, as in value framing.
    Without `split_key_changes`, an update may change the key of a row that has no shard.
    `consumer` has the options of the `Replica`.
    """
    full_old_rows = consumer.get("full_old_rows", True)
    expected, versions = model_replay(source, steps, keys, shards, full_old_rows)
    replica = Replica({row.output_table: row.key for row in versions}, **consumer)
    sharded = {row.output_table for row in versions if row.shard is not None}
    for event in output:
        if event.op in (*ROW_OPS, "t") and event.envelope:
            assert source_table(event.envelope) == event.table
        replica.apply(event)
        if split_key_changes or event.table in sharded:
            assert not replica.changes_key(event), f"an update changes the key: {event}"
    actual = {place: rows.values() for place, rows in replica.places.items()}
    assert _contents(actual, replica.form) == _contents(expected, replica.form)
    return versions


def check_nothing_leaks(result, visible_rows):
    visible = set(TOKEN.findall(dumps([row.values for row in visible_rows])))
    assert set(TOKEN.findall(result.out.decode())) - visible == set()
    assert TOKEN.findall(result.err) == []


_DECIMAL = "org.apache.kafka.connect.data.Decimal"
_JSON_TYPES = {
    **dict.fromkeys(["int8", "int16", "int32", "int64"], (int,)),
    **dict.fromkeys(["float", "double"], (int, Number)),
    **dict.fromkeys(["string", "bytes"], (str,)),
    "boolean": (bool,),
    "array": (list,),
    "struct": (dict,),
}


def check_schema(message):
    """Asserts that a key's or value's schema block describes its payload exactly."""
    _check_value(message["schema"], message["payload"], "payload")


def _check_value(schema, value, path):
    if value is None:
        assert schema["optional"], f"{path} is null but not optional"
        return
    # Connect reads a decimal from a number too.
    allowed = _JSON_TYPES[schema["type"]] + (
        (int, Number) if schema.get("name") == _DECIMAL else ()
    )
    assert type(value) in allowed, f"{path} is not {schema['type']}"
    if schema["type"] == "array":
        for item in value:
            _check_value(schema["items"], item, f"{path}[]")
    elif schema["type"] == "struct":
        assert [member["field"] for member in schema["fields"]] == list(value), path
        for member in schema["fields"]:
            _check_value(member, value[member["field"]], f"{path}.{member['field']}")
