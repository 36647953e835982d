"""Writes lakes, and reads them with DuckDB and pyarrow as the manual says."""

import json
import os
import re
import sys
from pathlib import Path

import yaml

from feeds import json_lines
from harness import ROOT

_DOWNLOADS = Path(os.environ.get("TAILRACE_SERVERS") or ROOT / "build" / "servers").resolve()
sys.path += map(str, _DOWNLOADS.glob("readers/lib/python3*/site-packages"))

import duckdb  # noqa: E402
import pyarrow as pa  # noqa: E402
import pyarrow.dataset as ds  # noqa: E402
import pyarrow.parquet as pq  # noqa: E402

__all__ = ["Lake", "ds", "pa", "pq"]

_MANUAL = (ROOT / "docs" / "lake.md").read_text()
_ALL_ROWS, _CURRENT_ROWS = re.findall(r"(?s)```sql\n(.*?)```", _MANUAL)
(_PYARROW,) = re.findall(r"(?s)```python\n(.*?)```", _MANUAL)
_DATABASE = duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False})


class Lake:
    def __init__(self, tailrace):
        self.tailrace = tailrace
        self.path = tailrace.folder / "lake"

    def prepare(self, feed, source=None, steps=(), top=None, **keys):
        """`feed` is bytes or values, by default plain JSON rows. `keys` are the sink's."""
        self.tailrace.write("feed.jsonl", feed if isinstance(feed, bytes) else json_lines(feed))
        pipeline = {
            "source": {"path": "feed.jsonl", "format": "json", **(source or {})},
            "transforms": list(steps),
            "sink": {"type": "lake", "path": "lake", **keys},
            **(top or {}),
        }
        self.tailrace.write("pipeline.yaml", yaml.safe_dump(pipeline, sort_keys=False))

    def write(self, feed, *, args=(), status=0, env=None, **settings):
        self.prepare(feed, **settings)
        return self.tailrace.call("run", "pipeline.yaml", *args, status=status, env=env)

    def files(self, table=""):
        return sorted((self.path / table).rglob("part-*"))

    def folders(self):
        """Each folder that has files, and the `id`s in them."""
        found = {}
        for file in self.files():
            rows = (
                _lines(file) if file.suffix == ".jsonl" else pq.ParquetFile(file).read().to_pylist()
            )
            found.setdefault(str(file.parent.relative_to(self.path)), []).extend(
                r["id"] for r in rows
            )
        return found

    def lines(self, table="events"):
        return [row for file in self.files(table) for row in _lines(file)]

    def _at(self, code, table):
        return code.replace("lake/public_orders", str(self.path / table))

    def pyarrow(self, table="events"):
        names = {}
        exec(self._at(_PYARROW, table), names)
        return names["table"]

    def duckdb(self, table="events"):
        return _DATABASE.sql(self._at(_ALL_ROWS, table)).to_arrow_table()

    def read_plainly(self, table="events"):
        """What each reader makes of it, if it is told only of the partitions."""
        query = f"FROM read_parquet('{self.path / table}/**/*.parquet', hive_partitioning = true)"
        return (
            _DATABASE.sql(query).to_arrow_table(),
            ds.dataset(self.path / table, partitioning="hive").to_table(),
        )

    def rows(self, table="events", order="id"):
        """The rows, on which both readers must agree."""
        ours = self.pyarrow(table).sort_by(order)
        theirs = self.duckdb(table).sort_by(order)
        assert sorted(theirs.column_names) == sorted(ours.column_names)
        # DuckDB takes folders of digits for integers.
        for name in ours.column_names:
            column = theirs[name].cast(ours[name].type) if name.startswith("p_") else theirs[name]
            assert column.to_pylist() == ours[name].to_pylist(), name
        return ours.to_pylist()

    def types(self, table="events"):
        return {field.name: str(field.type) for field in self.pyarrow(table).schema}

    def current(self, table):
        rows = _DATABASE.sql(self._at(_CURRENT_ROWS, table)).to_arrow_table()
        return rows.sort_by("id").to_pylist()


def _lines(file):
    return [json.loads(line) for line in file.read_bytes().splitlines()]
