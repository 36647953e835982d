"""Waits for a condition instead of a fixed time."""

import time

from harness import PATIENCE


def wait_until(condition, what, patience=PATIENCE):
    """Returns the first true result of `condition()`."""
    deadline = time.monotonic() + patience
    pause = 0.005
    while not (result := condition()):
        assert time.monotonic() < deadline, f"waited {patience} s for {what}"
        time.sleep(pause)
        pause = min(2 * pause, 0.1)
    return result
