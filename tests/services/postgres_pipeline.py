"""A pipeline from a test's database to a file, and what a consumer would make of that file."""

import json
import re

import yaml

from wire import PLACEHOLDER, parse_lines, to_event

# Too long to stay in a row, and stored without compression by `LONG_COLUMN`.
LONG = "long" * 3000
LONG_COLUMN = "ALTER TABLE {} ALTER body SET STORAGE EXTERNAL"


class Pipeline:
    """Reads the publication `feed`."""

    def __init__(self, tailrace, database, name="main"):
        self.tailrace = tailrace
        self.database = database
        self.slot = f"{database.name}_{name}"
        self.file = tailrace.folder / f"{name}.jsonl"
        self.state = tailrace.folder / f"{name}.state"
        self.config = {
            "source": {
                "type": "postgres",
                "dsn": database.dsn,
                "publication": "feed",
                "slot": self.slot,
            },
            "transforms": [],
            "sink": {"path": self.file.name, "framing": "record"},
            "state": self.state.name,
        }
        self.source, self.steps, self.sink = map(self.config.get, ("source", "transforms", "sink"))
        self.result = None
        self._seen = 0

    def call(self, command, *args, status=0):
        self.tailrace.write("pipeline.yaml", yaml.safe_dump(self.config, sort_keys=False))
        self.result = self.tailrace.call(command, "pipeline.yaml", *args, status=status)
        return self.result

    def catch_up(self, *args, status=0):
        """Runs until nothing is left, and returns the new events."""
        self.call("run", "--catch-up", *args, status=status)
        events = self.events
        new, self._seen = events[self._seen :], len(events)
        return new

    @property
    def lines(self):
        data = self.file.read_bytes() if self.file.exists() else b""
        return parse_lines(data[: data.rfind(b"\n") + 1])

    @property
    def events(self):
        return [to_event(line) for line in self.lines]

    @property
    def position(self):
        path = self.state / "checkpoint.json"
        return json.loads(path.read_text())["position"] if path.exists() else {"tables": {}}

    def position_to_skip(self):
        return re.search(r"--skip ([\w/:.]*\w)", self.result.err)[1]

    def states(self):
        return {table["name"]: table["state"] for table in self.position["tables"].values()}

    def slot_is(self, condition):
        sql = f"SELECT {condition} FROM pg_replication_slots WHERE slot_name = %s"
        return self.database.query(sql, [self.slot]) == [(True,)]


def brief(events):
    return [(event.op, event.id) for event in events]


def replay(events):
    """Each table's rows by `id`, for a consumer that takes repeats."""
    tables = {}
    for event in events:
        rows = tables.setdefault(event.table, {})
        if event.op == "t":
            rows.clear()
        elif event.op in ("d", "tombstone"):
            rows.pop(event.id, None)
        else:
            known = {name: value for name, value in event.after.items() if value != PLACEHOLDER}
            rows[event.id] = {**rows.get(event.id, {}), **known}
    return tables


def rows_of(database, table):
    return {row["id"]: row for (row,) in database.query(f"SELECT to_jsonb(t) FROM {table} t")}
