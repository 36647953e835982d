"""For tests of how files are read: rows go in, and come out as lines of JSON."""

import gzip
import json
import subprocess

import yaml

from live import content


def zstd(data):
    return subprocess.run(["zstd", "-cq"], input=data, capture_output=True, check=True).stdout


ARCHIVES = {"gzip": lambda data: gzip.compress(data, mtime=0), "zstd": zstd}
LETTERS = {"on_error": {"dead_letter": {"path": "dead.jsonl"}}}
STATE = {"state": "state", "sink": {"path": "out.jsonl", "format": "json"}}
TINY_CHUNKS = {"limits": {"chunk_bytes": 64}}


def prepare(tailrace, source, **settings):
    pipeline = {
        "source": {"path": "feed", "format": "json", **source},
        "sink": {"format": "json"},
        **settings,
    }
    tailrace.write("pipeline.yaml", yaml.safe_dump(pipeline))


def read(tailrace, data=None, source=None, *, piped=False, args=(), status=0, **settings):
    """Runs an empty pipeline on the file `feed`, or on the same bytes from a pipe."""
    if data is not None:
        tailrace.write("feed", data)
    prepare(tailrace, {**(source or {}), **({"path": "-"} if piped else {})}, **settings)
    send = (tailrace.folder / "feed").read_bytes() if piped else None
    result = tailrace.call("run", "pipeline.yaml", *args, status=status, send=send)
    result.err = result.err.replace("<stdin>", "feed")
    if "state" in settings:
        result.out = content(tailrace.folder / "out.jsonl")
    return result


def letters(tailrace):
    return [json.loads(line) for line in content(tailrace.folder / "dead.jsonl").splitlines()]


def letter_lines(tailrace):
    return [int(letter["position"].rsplit(":", 1)[1]) for letter in letters(tailrace)]
