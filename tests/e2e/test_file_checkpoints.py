"""File to file with `state`: resuming, and kill -9."""

import os
import random
import threading
import time

import pytest

from feeds import MASK_EMAIL, ONLY_PAID, ORDERS, encode, order
from harness import FAILED, FULL_OLD_ROWS, MISCONFIGURED, SMALL_CHUNKS
from live import Live, content, rows
from rotating import Log

PLAIN = {"path": "feed.jsonl"}
RECORDS = {**PLAIN, "format": "debezium", "framing": "record", "tables": FULL_OLD_ROWS}
STEPS = [ONLY_PAID, MASK_EMAIL, {"shard": {"count": 5}}]


def run_plain(tailrace, *args, status=0):
    run = Live(tailrace, PLAIN, args=args, limits={**SMALL_CHUNKS, "message_bytes": 4096})
    result = run.finish(status)
    result.out = run.out
    return result


def test_each_run_reads_only_what_is_new(tailrace):
    log = Log(tailrace.folder)
    for data, total in [
        (b"", 0),
        ("\ufeff".encode() + rows(range(500)), 500),
        (b"", 500),
        (b'{"id":500}', 501),
        (b"\n" + rows(range(501, 900)), 900),
    ]:
        log.append(data)
        assert run_plain(tailrace).out == rows(range(total))
    log.append(b"{oops\n")
    run_plain(tailrace, status=FAILED).assert_says("feed.jsonl:901")


@pytest.mark.parametrize("bad", [b"{oops", b'"%s"' % (b"x" * 50_000)], ids=["invalid", "long"])
def test_the_position_stays_before_a_bad_line(tailrace, bad):
    tailrace.write("feed.jsonl", rows(range(300)) + bad + b"\n")
    for _ in range(2):
        result = run_plain(tailrace, status=FAILED)
        result.assert_says("feed.jsonl:301")
        assert result.out == rows(range(300))
    run_plain(tailrace, "--skip", "feed.jsonl:301")
    Log(tailrace.folder).append(rows([300]) + b"{oops\n")
    result = run_plain(tailrace, status=FAILED)
    result.assert_says("feed.jsonl:303")
    assert result.out == rows(range(301))


@pytest.mark.parametrize("before", [0, 300])
def test_a_bad_line_can_be_mended_in_a_new_copy_of_the_file(tailrace, before):
    feed = tailrace.write("feed.jsonl", rows(range(before)) + b"{oops\n")
    run_plain(tailrace, status=FAILED)
    tailrace.write("mended", rows(range(400))).rename(feed)
    assert run_plain(tailrace).out == rows(range(400))


@pytest.mark.parametrize(
    "other",
    [rows(range(899)), rows([7, *range(1, 999)]), rows([*range(899), 898, 900])],
    ids=["shorter", "start", "end"],
)
def test_a_file_with_other_content_is_not_resumed(tailrace, other):
    tailrace.write("feed.jsonl", rows(range(900)))
    run_plain(tailrace)
    tailrace.write("feed.jsonl", other)
    result = run_plain(tailrace, status=FAILED)
    result.assert_says("feed.jsonl", "line 900", "state folder")
    assert result.out == rows(range(900))


@pytest.mark.parametrize("path", ["-", "pipe"])
def test_a_pipe_cannot_have_state(tailrace, path):
    os.mkfifo(tailrace.folder / "pipe")
    Live(tailrace, {"path": path}).finish(MISCONFIGURED).assert_says("state")


def test_a_tombstone_is_absorbed_across_a_restart(tailrace):
    log = Log(tailrace.folder)
    row = order(1, status="paid")
    feed = [ORDERS.insert(row), ORDERS.delete(row), ORDERS.tombstone(row)]
    settings = {"transforms": [ONLY_PAID], "sink": {"path": "out.jsonl", "framing": "record"}}
    for record in feed:
        log.append(encode([record]))
        run = Live(tailrace, RECORDS, **settings)
        run.finish()
    assert run.out == tailrace.call("run", "pipeline.yaml", "-i", "feed.jsonl", "-o", "-").out
    assert run.out.count(b"\n") == 3


def history(count):
    """Inserts, moves across the filter, and deletes with their tombstones."""
    records = []
    for number in range(count):
        paid, new = order(number, status="paid"), order(number, status="new")
        records += [ORDERS.insert(paid), ORDERS.update(paid, new), ORDERS.update(new, paid)]
        if number % 2:
            records += [ORDERS.delete(paid), ORDERS.tombstone(paid)]
    return encode(records)


def files_in(folder):
    return {path.name: path.read_bytes() for path in folder.glob("*")}


class Crashes:
    """Kills runs at random moments, many of them just after a checkpoint."""

    def __init__(self, tailrace, source, path):
        self.tailrace, self.source, self.path = tailrace, source, path
        self.random = random.Random(1)

    def start(self, folder="out", source=None, **settings):
        sink = {"path": f"{folder}/{self.path}", "framing": "record"}
        (self.tailrace.folder / folder).mkdir(exist_ok=True)
        limits = {**SMALL_CHUNKS, "checkpoint_ms": 10}
        source = source or self.source
        return Live(self.tailrace, source, transforms=STEPS, sink=sink, limits=limits, **settings)

    def saved(self):
        return [content(path) for path in (self.tailrace.folder / "state").glob("*.json")]

    def crash(self, wait):
        before = self.saved()
        run = self.start()
        if wait:
            run.wait_for(lambda: run.process.poll() == 0 or self.saved() != before)
        time.sleep(self.random.uniform(0, 0.03))
        run.process.kill()
        run.finish(status=(0, -9))

    def assert_same_as_a_clean_run(self, feed):
        self.tailrace.write("whole.jsonl", feed)
        self.start("clean", {**RECORDS, "path": "whole.jsonl"}, state=None).finish()
        clean = files_in(self.tailrace.folder / "clean")
        assert len(clean) == (5 if "{" in self.path else 1)
        same = files_in(self.tailrace.folder / "out") == clean
        assert same, f"out and clean differ in {self.tailrace.folder}"


PATHS = pytest.mark.parametrize("path", ["all.jsonl", "{table}-{shard}.jsonl"])


@PATHS
def test_kills_of_a_plain_run_change_nothing(tailrace, path):
    lines = history(200).splitlines(keepends=True) * 40
    crashes = Crashes(tailrace, RECORDS, path)
    for turn in range(20):
        Log(tailrace.folder).append(b"".join(lines[turn * 1600 : (turn + 1) * 1600]))
        crashes.crash(wait=turn % 4 != 3)
    crashes.start().finish()
    crashes.assert_same_as_a_clean_run(b"".join(lines))


@PATHS
def test_kills_under_a_growing_rotating_file_change_nothing(tailrace, path):
    lines = history(200).splitlines(keepends=True)
    log, written, done = Log(tailrace.folder), [], threading.Event()
    crashes = Crashes(tailrace, {**RECORDS, "follow": True, "rotation_wait_ms": 20}, path)
    crashes.start(args=["--catch-up"]).finish()

    def write():
        choose = random.Random(2)
        while not done.wait(0.002):
            line = lines[len(written) % len(lines)]
            cut = choose.randrange(len(line))
            log.append(line[:cut])
            log.append(line[cut:])
            written.append(line)
            if len(written) % 41 == 0:
                choose.choice([log.rename, log.copy_and_truncate])()

    writer = threading.Thread(target=write)
    writer.start()
    try:
        for turn in range(40):
            crashes.crash(wait=turn % 4 != 3)
    finally:
        done.set()
        writer.join()
    crashes.start(args=["--catch-up"]).finish()
    assert log.rotated(3).exists()
    crashes.assert_same_as_a_clean_run(b"".join(written))
