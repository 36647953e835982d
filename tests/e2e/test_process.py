"""Pipes, signals, the summary and progress."""

import os
import select
import signal
import termios
import time
import tty
from subprocess import DEVNULL, PIPE

import pytest

from feeds import MASK_EMAIL, ONLY_PAID, ORDERS, encode, inserts, order
from harness import FAILED, PATIENCE, SMALL_CHUNKS, read_line

RUN = ("run", "pipeline.yaml")
FROM_STDIN = (*RUN, "-i", "-")
LINES = encode(inserts(5)).splitlines(keepends=True)


def test_arguments_replace_the_source_and_sink_but_keep_their_settings(tailrace):
    tailrace.prepare(b"not this\n", sink={"path": "out.jsonl", "framing": "value"})
    result = tailrace.call(*FROM_STDIN, "-o", "-", send=encode(inserts(3000)))
    assert result.out == encode(inserts(3000), "value")
    assert not (tailrace.folder / "out.jsonl").exists()


def test_a_bad_line_in_a_pipe_has_its_number(tailrace):
    tailrace.prepare(b"")
    result = tailrace.call(*FROM_STDIN, send=encode(inserts(16)) + b"{oops\n", status=FAILED)
    assert ":17" in result.err
    assert result.out == encode(inserts(16))


def test_an_event_goes_on_without_waiting_for_the_next(tailrace):
    tailrace.prepare(b"")
    process = tailrace.start(*FROM_STDIN, stdin=PIPE)
    # Each write ends in the middle of the next line.
    process.stdin.write(LINES[0][:50])
    for line, following in zip(LINES, [*LINES[1:], b""], strict=True):
        process.stdin.write(line[50:] + following[:50])
        assert read_line(process.stdout) == line
    assert tailrace.finish(process).out == b""


def test_an_error_ends_the_run_while_the_pipe_is_still_open(tailrace):
    tailrace.prepare(b"")
    process = tailrace.start(*FROM_STDIN, stdin=PIPE)
    process.stdin.write(LINES[0] + b"{oops\n")
    process.wait(PATIENCE)
    assert tailrace.finish(process, status=FAILED).out == LINES[0]


def test_sigterm_ends_an_idle_run_with_its_summary(tailrace):
    tailrace.prepare(b"")
    process = tailrace.start(*FROM_STDIN, stdin=PIPE)
    for line in LINES * 7:
        process.stdin.write(line)
        assert read_line(process.stdout) == line
    process.send_signal(signal.SIGTERM)
    process.wait(PATIENCE)  # With the input still open.
    tailrace.finish(process).assert_says("35")


@pytest.mark.parametrize("workers", [1, 7])
def test_sigterm_drains_a_busy_run_to_a_whole_line(tailrace, workers):
    feed = encode(inserts(5000))
    tailrace.prepare(feed, limits=SMALL_CHUNKS)
    process = tailrace.start(*RUN, "--workers", workers)
    first = read_line(process.stdout)
    process.send_signal(signal.SIGTERM)  # The pipe is too small for the run to have ended.
    written = first + tailrace.finish(process).out
    assert written.endswith(b"\n")
    assert feed.startswith(written)


def test_the_summary_counts_events_and_names_the_steps(tailrace):
    feed = [ORDERS.insert(order(n, status="paid" if n < 137 else "new")) for n in range(419)]
    result = tailrace.run(feed, [ONLY_PAID, MASK_EMAIL])
    result.assert_says("419", "137", "filter", "mask")
    assert "\r" not in result.err
    assert "\x1b" not in result.err


def test_quiet_silences_the_summary_but_not_errors(tailrace):
    result = tailrace.run(inserts(2), args=["--quiet"])
    assert (len(result.lines), result.err) == (2, "")
    tailrace.run(b"{oops\n", args=["--quiet"], status=FAILED).assert_says("feed.jsonl:1")


def read_terminal(terminal, seconds):
    """What has been shown, b"" if nothing yet, or None once the program has closed its side."""
    if not select.select([terminal], [], [], seconds)[0]:
        return b""
    try:
        return terminal.read(65536) or None
    except OSError:
        return None


def test_a_long_run_shows_progress_on_a_terminal(tailrace):
    tailrace.prepare(b"", sink={"path": "out.jsonl"})
    ours, theirs = os.openpty()
    tty.setraw(theirs)  # So a carriage return can only come from the program.
    termios.tcsetwinsize(theirs, (24, 100))
    with os.fdopen(ours, "rb", buffering=0) as terminal:
        process = tailrace.start(
            *FROM_STDIN, stdin=PIPE, stdout=DEVNULL, stderr=theirs, env={"TERM": "xterm"}
        )
        os.close(theirs)
        shown, sent, deadline = b"", 0, time.monotonic() + PATIENCE
        while b"\r" not in shown:
            assert time.monotonic() < deadline, f"no progress in {shown!r}"
            process.stdin.write(LINES[0])
            sent += 1
            shown += read_terminal(terminal, 0.05) or b""
        process.stdin.close()
        while more := read_terminal(terminal, PATIENCE):
            shown += more
    assert process.wait(PATIENCE) == 0, shown
    assert b"Sanitizer" not in shown
    assert shown.rindex(b"\n") > shown.rindex(b"\r"), "the summary must follow the progress line"
    assert (tailrace.folder / "out.jsonl").read_bytes() == LINES[0] * sent
