"""Trouble with the output gives a clear error and destroys nothing."""

import os
import re
from pathlib import Path

import pytest

from feeds import MASK_EMAIL, encode, inserts, with_options
from harness import FAILED, MISCONFIGURED, REFUSED, file_size_limit, read_line

RUN = ("run", "pipeline.yaml")
SMALL_FEED = encode(inserts(3))
LARGE_FEED = encode(inserts(5000))  # About 2 MB: more than any pipe holds.


@pytest.mark.parametrize("feed", [SMALL_FEED, LARGE_FEED], ids=["small", "large"])
def test_a_full_device_on_standard_output(tailrace, feed):
    tailrace.prepare(feed)
    with Path("/dev/full").open("wb") as full:
        tailrace.call(*RUN, stdout=full, status=FAILED).assert_says("No space left")


def test_a_full_device_by_name(tailrace):
    link = tailrace.folder / "out.jsonl"
    link.symlink_to("/dev/full")
    result = tailrace.run(SMALL_FEED, args=["-o", "out.jsonl"], status=FAILED)
    result.assert_says("out.jsonl", "No space left")
    assert link.is_char_device()


@pytest.mark.parametrize("path", ["public.orders.jsonl", "{table}.jsonl"])
def test_a_file_that_cannot_grow_keeps_only_whole_lines(tailrace, path):
    limit = LARGE_FEED.index(b"\n", 1_000_000) - 100
    tailrace.prepare(LARGE_FEED, sink={"path": path})
    result = tailrace.call(*RUN, preexec_fn=file_size_limit(limit), status=FAILED)
    result.assert_says("public.orders.jsonl", "too large")
    written = (tailrace.folder / "public.orders.jsonl").read_bytes()
    assert written.endswith(b"\n")
    assert LARGE_FEED.startswith(written)


def test_a_pipe_that_nobody_reads(tailrace):
    tailrace.prepare(SMALL_FEED)
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "wb") as pipe:
        result = tailrace.call(*RUN, stdout=pipe, status=FAILED)
    assert re.search(r"(?i)\b(pipe|closed)\b", result.err)


def test_a_pipe_that_closes_midway(tailrace):
    tailrace.prepare(LARGE_FEED)
    reader, writer = os.pipe()
    with os.fdopen(reader, "rb", buffering=0) as pipe:
        process = tailrace.start(*RUN, stdout=writer)
        os.close(writer)
        assert read_line(pipe) == encode(inserts(1))
    assert re.search(r"(?i)\b(pipe|closed)\b", tailrace.finish(process, status=FAILED).err)


def test_an_output_that_cannot_be_opened(tailrace):
    (tailrace.folder / "taken").mkdir()
    tailrace.run(SMALL_FEED, args=["-o", "taken"], status=REFUSED).assert_says("taken")


def assert_input_survives(tailrace, *args, **options):
    # The limit ends a run that would otherwise read its own output for ever.
    limit = file_size_limit(8_000_000)
    result = tailrace.call(*RUN, *args, status=REFUSED, preexec_fn=limit, **options)
    assert (tailrace.folder / "feed.jsonl").read_bytes() == SMALL_FEED
    assert re.search(r"(?i)\b(input|source)\b", result.err)


@pytest.mark.parametrize("by_argument", [False, True], ids=["sink", "-o"])
@pytest.mark.parametrize("path", ["feed.jsonl", "sub/../feed.jsonl", "symlink", "hard-link"])
def test_the_output_is_the_input(tailrace, path, by_argument):
    tailrace.prepare(SMALL_FEED, [MASK_EMAIL], sink={} if by_argument else {"path": path})
    (tailrace.folder / "sub").mkdir()
    (tailrace.folder / "symlink").symlink_to("feed.jsonl")
    (tailrace.folder / "hard-link").hardlink_to(tailrace.folder / "feed.jsonl")
    assert_input_survives(tailrace, *(["-o", path] if by_argument else []))


def test_a_template_leads_to_the_input(tailrace):
    steps = [MASK_EMAIL, {"rename": {"public.orders": "feed.jsonl"}}]
    tailrace.prepare(SMALL_FEED, steps, sink={"path": "{table}"})
    assert_input_survives(tailrace)


def test_standard_output_is_appended_to_the_input(tailrace):
    tailrace.prepare(SMALL_FEED, [MASK_EMAIL])
    with (tailrace.folder / "feed.jsonl").open("ab") as feed:
        assert_input_survives(tailrace, stdout=feed)


def test_standard_input_is_the_output(tailrace):
    tailrace.prepare(SMALL_FEED, [MASK_EMAIL])
    with (tailrace.folder / "feed.jsonl").open("rb") as feed:
        assert_input_survives(tailrace, "-i", "-", "-o", "feed.jsonl", stdin=feed)


EARLIER = b"the output of an earlier run\n" * 100


@pytest.mark.parametrize(
    ("feed", "steps", "args", "status"),
    [
        (SMALL_FEED, [with_options(MASK_EMAIL, salt="")], [], MISCONFIGURED),
        (SMALL_FEED, [], ["-i", "missing.jsonl"], REFUSED),
        (SMALL_FEED, [with_options(MASK_EMAIL, columns=["emial"])], [], FAILED),
        (b"{oops\n", [], [], FAILED),
    ],
    ids=["bad pipeline", "missing input", "missing column", "bad first line"],
)
def test_a_run_that_fails_before_writing_leaves_the_output(tailrace, feed, steps, args, status):
    output = tailrace.write("out.jsonl", EARLIER)
    tailrace.run(feed, steps, sink={"path": "out.jsonl"}, args=args, status=status)
    assert output.read_bytes() == EARLIER


@pytest.mark.parametrize(
    ("feed", "status", "expected"),
    [(SMALL_FEED, 0, SMALL_FEED), (b"", 0, b""), (SMALL_FEED + b"{oops\n", FAILED, SMALL_FEED)],
    ids=["done", "nothing to write", "failed later"],
)
def test_any_other_run_replaces_it(tailrace, feed, status, expected):
    output = tailrace.write("out.jsonl", EARLIER)
    tailrace.run(feed, sink={"path": "out.jsonl"}, status=status)
    assert output.read_bytes() == expected
