"""Runs the real program and holds what it wrote."""

import json
import os
import re
import resource
import select
import subprocess
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter
from pathlib import Path
from subprocess import DEVNULL, PIPE

import yaml

from feeds import encode, json_lines
from wire import parse_lines, to_event

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("TAILRACE") or ROOT / "build" / "tailrace").resolve()
PATIENCE = 120  # Seconds. Only there to turn a hang into a failure.

FAILED = 1
MISCONFIGURED = 2
REFUSED = (FAILED, MISCONFIGURED)  # For a mistake that may be found before or with the input.

FULL_OLD_ROWS = {".*": {"old_rows": "full"}}
SMALL_CHUNKS = {"chunk_bytes": 1024}
VALUES = {"framing": "value"}

# Sanitizers exit with 1 by default, which would pass for an expected failure.
SANITIZER_STATUS = 97
SANITIZER_REPORT = re.compile(r"[A-Za-z]+Sanitizer|:\d+: runtime error: ")


def environment(extra):
    variables = {**os.environ, "LC_ALL": "C.UTF-8", **extra}
    for name in ("ASAN_OPTIONS", "LSAN_OPTIONS", "TSAN_OPTIONS", "UBSAN_OPTIONS"):
        options = [variables.get(name), "halt_on_error=1", f"exitcode={SANITIZER_STATUS}"]
        variables[name] = ":".join(filter(None, options))
    return variables


def file_size_limit(size):
    """A `preexec_fn`. Keep `size` above 512 KiB: TSan writes a file that large as it starts."""
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def read_line(pipe):
    """The next line of an unbuffered pipe."""
    line = b""
    while not line.endswith(b"\n"):
        assert select.select([pipe], [], [], PATIENCE)[0], f"no whole line arrived: {line!r}"
        byte = pipe.read(1)
        assert byte, f"the output ended after {line!r}"
        line += byte
    return line


def has_words(text, words):
    """Whole words only, so `feed.jsonl:3` is not found in `feed.jsonl:30`."""
    return re.search(rf"(?<!\w){re.escape(words)}(?!\w)", text) is not None


@dataclass
class Result:
    out: bytes
    err: str

    @cached_property
    def lines(self):
        return parse_lines(self.out)

    @cached_property
    def events(self):
        return [to_event(line) for line in self.lines]

    @property
    def changes(self):
        return [event for event in self.events if event.op != "tombstone"]

    def view(self, *fields):
        """One field of every event, or a tuple of several."""
        return list(map(attrgetter(*fields), self.events))

    def assert_says(self, *facts):
        missing = [fact for fact in facts if not has_words(self.err, fact)]
        assert not missing, f"standard error lacks {missing}:\n{self.err}"

    def assert_hides(self, *secrets):
        for secret in secrets:
            assert secret not in self.out.decode()
            assert secret not in self.err


class Tailrace:
    """The program in a working folder. Every way of running it checks the exit status."""

    def __init__(self, folder):
        self.folder = folder
        self._processes = []

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def prepare(
        self, feed, steps=(), *, framing="record", tables=None, source=None, sink=None, limits=None
    ):
        """Writes feed.jsonl, from records or bytes, and a pipeline.yaml that reads it.

        Unless told otherwise, the feed is Debezium records with full old rows, and the sink
        writes records to standard output. `tables` is `source.tables`.
        """
        self.write("feed.jsonl", feed if isinstance(feed, bytes) else encode(feed, framing))
        tables = FULL_OLD_ROWS if tables is None else tables
        pipeline = {
            "source": {
                "path": "feed.jsonl",
                "format": "debezium",
                "framing": framing,
                **({"tables": tables} if tables else {}),
                **(source or {}),
            },
            "transforms": list(steps),
            "sink": {"path": "-", "framing": "record", **(sink or {})},
            **({"limits": limits} if limits else {}),
        }
        unaliased = json.loads(json.dumps(pipeline))
        text = yaml.safe_dump(unaliased, sort_keys=False, allow_unicode=True, width=1000)
        self.write("pipeline.yaml", text)

    def run(self, feed, steps=(), *, args=(), status=0, **settings):
        self.prepare(feed, steps, **settings)
        return self.call("run", "pipeline.yaml", *args, status=status)

    def run_json(self, rows, steps=(), *, table=None, tables=None, **settings):
        """Runs plain JSON rows."""
        feed = rows if isinstance(rows, bytes) else json_lines(rows)
        source = {"format": "json", **({"table": table} if table else {})}
        return self.run(
            feed, steps, framing="value", tables=tables or {}, source=source, **settings
        )

    def call(self, *args, status=0, send=None, **options):
        if send is not None:
            options["stdin"] = PIPE
        return self.finish(self.start(*args, **options), status=status, send=send)

    def start(self, *args, env=None, program=PROGRAM, **options):
        options = {"stdin": DEVNULL, "stdout": PIPE, "stderr": PIPE, **options}
        command = [program, *map(str, args)]
        process = subprocess.Popen(
            command, cwd=self.folder, env=environment(env or {}), bufsize=0, **options
        )
        self._processes.append(process)
        return process

    def finish(self, process, status=0, send=None):
        out, err = process.communicate(send, timeout=PATIENCE)
        # The folder is named after the test, so it could supply words that a test looks for.
        err = (err or b"").decode(errors="replace").replace(f"{self.folder}/", "")
        assert not SANITIZER_REPORT.search(err), err
        expected = status if isinstance(status, tuple) else (status,)
        assert process.returncode in expected, f"in {self.folder}:\n{err}"
        return Result(out or b"", err)

    def end_processes(self):
        for process in self._processes:
            with process:
                process.kill()
