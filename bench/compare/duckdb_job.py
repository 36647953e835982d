"""DuckDB's version of the reference job, and the proof that it is the same job."""

import json
import os
import time
from pathlib import Path

import duckdb

from compare import process
from compare.workspace import REFERENCE, SALT, Workspace

VERSION = duckdb.__version__
SHA256_BLOCK_SIZE = 64
CHECKED_EVENTS = 5000


def transform(feed: Path, output: Path, threads: int) -> float:
    """Returns the wall time of the query alone, without DuckDB's start."""
    key = SALT.encode().ljust(SHA256_BLOCK_SIZE, b"\0")
    with duckdb.connect(config={"threads": threads}) as database, output.open("wb") as file:
        database.execute("SET enable_progress_bar = false")
        for name, pad in (("inner_pad", 0x36), ("outer_pad", 0x5C)):
            database.execute(f"SET VARIABLE {name} = ?", [bytes(byte ^ pad for byte in key)])
        database.execute(Path(__file__).with_name("reference.sql").read_text())
        # By descriptor, since DuckDB may replace or remove a file that it is given by name.
        copy = (
            f"COPY (FROM transformed(?)) TO '/dev/fd/{file.fileno()}' "
            "(FORMAT json, USE_TMP_FILE false)"
        )
        start = time.perf_counter()
        database.execute(copy, [os.fspath(feed)])
        return time.perf_counter() - start


def _changes(output: bytes) -> list[object]:
    records = map(json.loads, output.splitlines())
    return [(record["table"], record["key"], record["value"]) for record in records]


def check_agreement(workspace: Workspace) -> None:
    feed = workspace.feed(REFERENCE, CHECKED_EVENTS)
    output = workspace.folder / "duckdb-output.jsonl"
    transform(feed, output, threads=1)
    theirs = _changes(output.read_bytes())
    ours = _changes(process.run(workspace.tailrace(REFERENCE, feed, "-")).stdout)
    process.check_same(ours, theirs, "DuckDB")
