"""End-to-end tests of the program named by $TAILRACE (default: build/tailrace).

Run them with `/usr/bin/python3 -m pytest tests/e2e`. They need pytest, PyYAML and xxhash.
"""

import pytest

pytest.register_assert_rewrite("formats", "harness", "laws", "replay")

from harness import PROGRAM, Tailrace  # noqa: E402


@pytest.fixture
def tailrace(tmp_path):
    """The program, in an empty working folder."""
    if not PROGRAM.is_file():
        pytest.exit(f"{PROGRAM} does not exist: build it, or set TAILRACE", returncode=1)
    runner = Tailrace(tmp_path)
    yield runner
    runner.end_processes()
