"""Runs `tailrace stage` over a storage that the table sink fills."""

import json
import sqlite3
import subprocess
import time
from contextlib import closing
from pathlib import Path

from feeds import json_lines
from harness import PATIENCE

ORDERS = "in.c-shop.orders"
ROWS = [
    {"id": 1, "status": "new", "amount": 30, "note": 'a "b",\nc'},
    {"id": 2, "status": "paid", "amount": 200, "note": None},
    {"id": 3, "status": None, "amount": 1000, "note": ""},
]


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


def job(inputs=(), outputs=(), in_files=(), out_files=(), **keys):
    storage = {
        "input": {"tables": list(inputs), "files": list(in_files), **keys.pop("input", {})},
        "output": {"tables": list(outputs), "files": list(out_files), **keys.pop("output", {})},
    }
    return {"storage": storage, **keys}


def output(name, **keys):
    """The mapping of the staged `name` to the table out.c-main.`name`."""
    return {"source": name, "destination": f"out.c-main.{name}", **keys}


def is_running(pid):
    try:
        return ") Z " not in Path(f"/proc/{pid}/stat").read_text()
    except (FileNotFoundError, ProcessLookupError):
        return False


class Stage:
    """Storage is a SQLite file, or the PostgreSQL `database`. The staging folder is in `temp`."""

    def __init__(self, tailrace, database=None):
        self.tailrace = tailrace
        self.database = database
        self.address = {"dsn": database.dsn} if database else {"path": "storage.db"}
        self.temp = tailrace.folder / "temp"
        self.temp.mkdir()
        self.seen = tailrace.folder / "seen"
        self.store = tailrace.folder / "files"

    def fill(self, table=ORDERS, rows=ROWS, key=("id",)):
        sink = {"type": "table", **self.address, "incremental": True, "primary_key": list(key)}
        pipeline = {"source": {"format": "json", "table": table}, "sink": sink}
        self.tailrace.write("fill.yaml", json.dumps(pipeline))
        self.tailrace.call("run", "fill.yaml", send=json_lines(rows))

    def name(self, table):
        return ".".join(map(quoted, table.rsplit(".", 1) if self.database else [table]))

    def query(self, sql):
        if self.database:
            return self.database.query(sql)
        with closing(sqlite3.connect(self.tailrace.folder / "storage.db")) as file, file:
            return file.execute(sql).fetchall()

    def rows(self, table, columns):
        """In order. A table with no dot in its name is in out.c-main."""
        table = table if "." in table else f"out.c-main.{table}"
        return self.query(f"SELECT {columns} FROM {self.name(table)} ORDER BY 1")

    def tables(self):
        sql = "SELECT name FROM sqlite_master WHERE type = 'table' AND name LIKE '%.c-%'"
        if self.database:
            sql = "SELECT schemaname || '.' || tablename FROM pg_tables WHERE schemaname ~ '.c-'"
        return sorted(name for (name,) in self.query(sql))

    def dump(self):
        return {table: self.rows(table, "*") for table in self.tables()}

    def put_file(self, name, *tags, **manifest):
        self.tailrace.write(f"files/{name}", name)
        self.tailrace.write(f"files/{name}.manifest", json.dumps({"tags": tags, **manifest}))

    def stored_files(self):
        """The tags of each."""
        manifests = self.store.glob("*.manifest")
        return {path.stem: json.loads(path.read_text())["tags"] for path in manifests}

    def start(self, job, *command, env=None, **options):
        self.tailrace.write("job.json", json.dumps({"database": self.address, **job}))
        env = {"TMPDIR": str(self.temp), "HERE": str(self.tailrace.folder), **(env or {})}
        return self.tailrace.start("stage", "job.json", "--", *command, env=env, **options)

    def finish(self, process, status=0, send=None):
        result = self.tailrace.finish(process, status, send)
        assert not list(self.temp.iterdir())
        return result

    def call(self, job, *command, status=0, **options):
        return self.finish(self.start(job, *command, **options), status)

    def shell(self, script="", leave=None):
        """A command that runs in the staging folder, and keeps a copy of that in `seen`.

        It first leaves files in out/: a name without a slash is a table, and a dict is JSON.
        """
        subprocess.run(["rm", "-rf", self.seen, self.tailrace.folder / "left"], check=True)
        (self.tailrace.folder / "left").mkdir()
        for name, content in (leave or {}).items():
            text = json.dumps(content) if isinstance(content, dict) else content
            self.tailrace.write(f"left/{name if '/' in name else f'tables/{name}'}", text)
        start = 'set -e; cd "$KBC_DATADIR"; cp -r . "$HERE/seen"; cp -r "$HERE/left/." out'
        return ["sh", "-c", f"{start}\n{script}"]

    def run(self, job, script="", leave=None, **options):
        return self.call(job, *self.shell(script, leave), **options)

    def sql(self, job, script, status=0):
        command = ["sqlite3", "-bail", "-init", "{attach}", "{workspace}", script]
        return self.call({"staging": "sqlite", **job}, *command, status=status)

    def saw(self, name):
        path = self.seen / (name if "/" in name else f"in/tables/{name}")
        text = path.read_bytes().decode()
        return json.loads(text) if name.endswith((".manifest", ".json")) else text

    def saw_files(self):
        return sorted(path.stem for path in self.seen.glob("in/files/*.manifest"))

    def await_text(self, name):
        """The line that the command writes to $HERE/`name`."""
        path = self.tailrace.folder / name
        deadline = time.monotonic() + PATIENCE
        while not (path.exists() and path.read_text().endswith("\n")):
            assert time.monotonic() < deadline, f"{name} did not appear"
            time.sleep(0.005)
        return path.read_text().strip()
