"""What every producer and consumer has in common."""

from collections import defaultdict
from typing import ClassVar

from wire import PLACEHOLDER, Event, Number, dumps, parse_lines

DEFAULT_EMAIL = "zq99999qz"  # The column's default in the database, which is as private as it is.
EPOCH = 1700000000


class Producer:
    """Writes a `History` as records. The producer's own options are drawn from `rng`."""

    format: str
    connector = "postgresql"  # Debezium's name for the database.
    ops = "cudkt"  # As `History` takes them.
    unsent = False  # Whether an update may lack an unchanged large column.
    key_only_choices = (False,)
    stable = ("tenant",)  # As `Chain` takes them.
    framings = ("value", "record")
    names_key = False  # Whether a message says which columns form the key.
    has_keys = False  # Whether a record has a key of columns.
    has_old_rows = False  # Whether they are known to be whole without `old_rows`.
    sparse = False  # Whether a NULL may be left out.
    omits_old_nulls = False
    all_text = False
    types: ClassVar = {}

    def __init__(self, rng, key_only):
        self.rng = rng
        self.key_only = key_only

    def toss(self):
        return self.rng.random() < 0.5

    def records(self, history):
        raise NotImplementedError

    def facts(self, table, framing):
        """The table's entry in `source.tables`: only what the feed does not say."""
        facts = {"types": self.types} if self.types else {}
        if not self.names_key and not (self.has_keys and framing == "record"):
            facts["key"] = list(table.key)
        if not self.key_only and not self.has_old_rows:
            facts["old_rows"] = "full"
        return facts

    def old_image(self, change):
        return pick(change.old, change.table.key) if self.key_only else change.old


def record(value, key=None, **members):
    return {"key": key, "value": value, **members}


def pick(row, names):
    return {name: row[name] for name in names}


def name_parts(table):
    return table.name.split(".", 1)


def same(left, right):
    """Whether two values have the same JSON."""
    return dumps(left, sort_keys=True) == dumps(right, sort_keys=True)


def is_number(value):
    return type(value) in (int, Number)


def members(value, required, optional=""):
    """Asserts that an object has the `required` members, and no others but the `optional`."""
    needed = set(required.split())
    assert needed <= set(value) <= needed | set(optional.split()), f"wrong members: {value}"


def zipped(names, *arrays):
    """Parallel arrays, as a map of each name to its entries."""
    assert len(set(names)) == len(names), f"a repeated name: {names}"
    return {name: entries for name, *entries in zip(names, *arrays, strict=True)}


class Consumer:
    """Reads a format's messages as `Event`s, and refuses one that contradicts itself."""

    sink: ClassVar[dict]  # The settings that ask for this format.
    ops = "cudkt"
    unsent = False  # Whether it can say that a value was not sent.
    old_rows = True  # Whether an update can have one.
    filler = False
    key_changes = True  # Whether an update can change the key.

    def __init__(self, full_old_rows=True):
        self.full_old_rows = full_old_rows
        self._columns = defaultdict(dict)

    def read(self, data, framing):
        events = []
        for line in parse_lines(data):
            framed = {"table": None, "shard": None} | (
                line if framing == "record" else record(line)
            )
            found = list(self.events(framed))
            if framing == "record" and "table" in line:
                self._check_record(framed, found)
            events += [event._replace(shard=framed["shard"]) for event in found]
        self.finish()
        return events

    def events(self, framed):
        raise NotImplementedError

    def finish(self):
        pass

    def form(self, row):
        """What is left of a row in this format."""
        return row

    def with_unsent(self, op, table, row):
        """Where an update leaves out a column that the table has, its value was not sent."""
        known = self._columns[table]
        known |= dict.fromkeys(row, PLACEHOLDER)
        return known | row if op == "u" else row

    @staticmethod
    def _check_record(framed, events):
        changes = [event for event in events if event.op not in ("marker", "statement")]
        for event in changes:
            assert event.table == framed["table"], f"the record names another table: {framed}"


def change(op, table, before, after, key_names, framed):
    """An event whose key is checked against both the message's key list and the record's key."""
    row, key = after or before, framed["key"]
    if op != "t" and isinstance(key, dict):
        assert not key_names or list(key) == list(key_names), f"two keys: {framed}"
        key_names = list(key)
    else:
        key = None
    assert set(key_names or ()) <= set(row or key_names or ()), f"the row lacks its key: {framed}"
    own_key = pick(row, key_names) if key_names and row else None
    assert key is None or same(key, own_key), f"the key is not the row's: {framed}"
    return Event(op, table, None, own_key, before, after, None)


def marker(name):
    return Event("marker", None, None, None, None, None, {"status": name})


STATEMENT = Event("statement", None, None, None, None, None, None)
