"""When a lake's files appear, and what crashes, reruns and failures do to them."""

import random
import resource
import signal
import time
from pathlib import Path
from subprocess import PIPE

import pytest

from harness import FAILED, MISCONFIGURED, file_size_limit
from lakes import Lake
from live import wait_for

STATE = {"state": "state"}


@pytest.fixture
def lake(tailrace):
    return Lake(tailrace)


def rows(numbers, parts=3):
    return b"".join(b'{"id":%d,"part":%d}\n' % (n, n % parts) for n in numbers)


def ids(lake):
    return sorted(n for found in lake.folders().values() for n in found)


def test_files_roll_by_size(lake):
    lake.write(
        rows(range(3000)), batch_partition_fields="part", file_bytes=20_000, buffer_bytes=4096
    )
    assert 9 <= len(lake.files()) <= 18
    assert [row["id"] for row in lake.rows()] == list(range(3000))


def test_files_roll_by_age_and_only_one_run_writes(lake):
    lake.prepare(b"", source={"path": "-"}, file_seconds=1, format="json")
    run = lake.tailrace.start("run", "pipeline.yaml", stdin=PIPE)
    run.stdin.write(rows([0]))
    wait_for(lake.files)
    lake.tailrace.call("run", "pipeline.yaml", status=MISCONFIGURED).assert_says("another run")
    lake.tailrace.finish(run, send=rows([1]))
    assert len(lake.files()) == 2
    assert ids(lake) == [0, 1]


def test_each_row_is_there_once_after_kills(lake):
    rng = random.Random(4)
    top = STATE | {"limits": {"checkpoint_ms": 5, "chunk_bytes": 2048}}
    keys = {"batch_partition_fields": "part", "file_bytes": 8192}
    lake.prepare(b"", source={"follow": True}, top=top, **keys)
    feed = lake.tailrace.folder / "feed.jsonl"
    count = 0
    for _ in range(8):
        with feed.open("ab") as file:
            file.write(rows(range(count, count := count + 1000)))
        before = {file: file.read_bytes() for file in lake.files()}
        run = lake.tailrace.start("run", "pipeline.yaml")
        wait_for(lambda before=before: len(lake.files()) > len(before))
        time.sleep(rng.random() * 0.01)
        run.kill()
        lake.tailrace.finish(run, status=-signal.SIGKILL)
        assert all(file.read_bytes() == content for file, content in before.items())
    lake.write(feed.read_bytes(), top=top, **keys)
    assert [row["id"] for row in lake.rows()] == list(range(count))
    assert len([path for path in (lake.path / "_tailrace").rglob("*") if path.is_file()]) == 2


@pytest.mark.parametrize("obstacle", ["state/checkpoint.json.new/x", "lake/events/p_part=1"])
def test_a_run_that_fails_on_either_side_of_its_checkpoint_is_finished(lake, obstacle):
    keys = {"top": STATE, "batch_partition_fields": "part"}
    path = lake.tailrace.write(obstacle, "")
    lake.write(rows(range(30)), status=FAILED, **keys)
    assert len(ids(lake)) < 30
    path.unlink()
    if path.name == "x":
        path.parent.rmdir()
    # Another pipeline leaves the staged files alone.
    lake.write(rows([30]), batch_partition_fields="part")
    lake.write(rows(range(30)), **keys)
    assert ids(lake) == list(range(31))


def test_a_rerun_without_state_adds_and_says_so(lake):
    assert "earlier run" not in lake.write(rows([1])).err
    lake.write(rows([1, 2])).assert_says("earlier run", "state")
    assert ids(lake) == [1, 1, 2]


def test_a_table_is_not_added_to_in_a_way_that_spoils_it(lake):
    lake.write(rows([1]))
    for keys in ({"format": "json"}, {"batch_partition_fields": "part"}):
        lake.write(rows([2]), status=MISCONFIGURED, **keys).assert_says("another path")
    description = lake.path / "events" / "_tailrace_table"
    description.write_text("{")
    lake.write(rows([2]), status=MISCONFIGURED).assert_says("damaged")
    description.unlink()
    lake.write(rows([2]), status=MISCONFIGURED).assert_says("_tailrace_table")
    assert ids(lake) == [1]


def test_a_full_disk_publishes_nothing_and_loses_nothing(lake):
    lake.prepare(rows(range(20_000)), top=STATE)
    limit = file_size_limit(600_000)
    lake.tailrace.call("run", "pipeline.yaml", status=FAILED, preexec_fn=limit).assert_says("lake")
    assert not lake.files()
    lake.tailrace.call("run", "pipeline.yaml")
    assert ids(lake) == list(range(20_000))


def test_ten_thousand_partitions_need_few_descriptors_and_get_one_file_each(lake):
    keys = {"batch_partition_fields": "part", "buffer_bytes": 200_000, "file_seconds": 3600}
    lake.prepare(rows(range(30_000), 10_000), format="json", **keys)
    lake.tailrace.call(
        "run",
        "pipeline.yaml",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (48, 48)),
    )
    assert len(lake.files()) == 10_000
    assert lake.folders() == {
        f"events/p_part={n}": [n, n + 10_000, n + 20_000] for n in range(10_000)
    }


@pytest.mark.parametrize("format", ["json", "parquet"])
def test_only_parquet_loads_arrow(lake, format):
    lake.prepare(b"", source={"path": "-"}, top={"limits": {"checkpoint_ms": 1}}, format=format)
    run = lake.tailrace.start("run", "pipeline.yaml", stdin=PIPE)
    run.stdin.write(rows([0]))
    wait_for(lake.files)
    assert ("libarrow" in Path(f"/proc/{run.pid}/maps").read_text()) == (format == "parquet")
    lake.tailrace.finish(run)
