"""Measures a running tailrace that is fed through a pipe."""

import json
import os
import statistics
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from compare import process

EVENTS_PER_SECOND = 10_000
WARM_UP_EVENTS = EVENTS_PER_SECOND // 2
LATENCY_EVENTS = WARM_UP_EVENTS + 3 * EVENTS_PER_SECOND
SETTLE_SECONDS = 0.5
IDLE_SECONDS = 4  # CPU time comes in ticks of 10 ms, so this resolves 0.25%.
READ_SIZE = 1 << 16


@contextmanager
def _started(command: process.Command) -> Iterator[subprocess.Popen[bytes]]:
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, bufsize=0) as child:
        with suppress(BrokenPipeError):  # The child's own message says why.
            yield child
        assert child.stdin and child.stdout and child.stderr
        child.stdin.close()
        child.stdout.read()
        errors = child.stderr.read()
    process.check(command, child.returncode, errors)


def idle_share_of_core(command: process.Command, events: bytes) -> float:
    """The events, which must fit in a pipe, wake every stage before the input goes quiet."""
    with _started(command) as child:
        assert child.stdin
        child.stdin.write(events)
        time.sleep(SETTLE_SECONDS)
        before = process.cpu_seconds_so_far(child.pid)
        time.sleep(IDLE_SECONDS)
        used = process.cpu_seconds_so_far(child.pid) - before
    return used / IDLE_SECONDS


def _exchange(child: subprocess.Popen[bytes], events: Sequence[bytes]) -> list[tuple[float, bytes]]:
    """Sends each event when it is due, and returns the output's pieces with their arrival times.

    It spins, because this process's own waking would count against the child.
    """
    assert child.stdin and child.stdout
    to_child, from_child = child.stdin.fileno(), child.stdout.fileno()
    os.set_blocking(to_child, False)
    os.set_blocking(from_child, False)
    pieces: list[tuple[float, bytes]] = []
    sent, unsent = 0, b""
    start = time.perf_counter()
    while True:
        if not unsent and sent == len(events):
            child.stdin.close()
        elif not unsent and (time.perf_counter() - start) * EVENTS_PER_SECOND >= sent:
            unsent = events[sent]
            sent += 1
        if unsent:
            with suppress(BlockingIOError):
                unsent = unsent[os.write(to_child, unsent) :]
        with suppress(BlockingIOError):
            piece = os.read(from_child, READ_SIZE)
            if not piece:
                return pieces
            pieces.append((time.perf_counter() - start, piece))


def p99_latency(command: process.Command, events: Sequence[bytes], cores: Sequence[int]) -> float:
    """Seconds from when an event was due, so a stall counts against every event that it delays.

    The first core sends and receives, and the second runs the command.
    """
    with process.pinned(cores[1:2]), _started(command) as child, process.pinned(cores[:1]):
        pieces = _exchange(child, events)

    number_of = {json.loads(event)["source"]["lsn"]: number for number, event in enumerate(events)}
    latencies = []
    partial = b""
    for arrival, piece in pieces:
        *lines, partial = (partial + piece).split(b"\n")
        for line in lines:
            number = number_of[json.loads(line)["value"]["source"]["lsn"]]
            if number >= WARM_UP_EVENTS:
                latencies.append(arrival - number / EVENTS_PER_SECOND)
    return statistics.quantiles(latencies, n=100)[-1]
