"""Evaluates many expressions in one run of the program, and the same ones in CPython."""

import datetime
import hashlib
import json
import math
from dataclasses import dataclass
from decimal import Decimal
from functools import partial

from harness import MISCONFIGURED

RESULT = "result"


@dataclass(frozen=True)
class Number:
    """A JSON number as it is spelt."""

    text: str


class Failed:
    """The result of an expression that failed on its row. All are equal."""

    def __init__(self, cause=""):
        self.cause = cause

    def __eq__(self, other):
        return isinstance(other, Failed)

    __hash__ = None

    def __repr__(self):
        return f"Failed({self.cause!r})"


def exact(text):
    return json.loads(text, parse_float=Number, parse_int=Number)


def _results(tailrace, cases, steps_for):
    """Each distinct expression has a stream, and a record on which it fails is a dead letter."""
    streams = {text: f"t{n}" for n, (text, _) in enumerate(cases)}
    lines = [
        f'{{"type":"SCHEMA","stream":"{stream}","schema":{{}}}}\n' for stream in streams.values()
    ]
    lines += [
        f'{{"type":"RECORD","stream":"{streams[text]}","record":{row}}}\n' for text, row in cases
    ]
    tailrace.write("feed.singer", "".join(lines))
    pipeline = {
        "source": {"path": "feed.singer", "format": "singer"},
        "transforms": steps_for(streams),
        "on_error": {"dead_letter": {"path": "failed.jsonl"}, "keep_raw": False},
    }
    tailrace.write("pipeline.yaml", json.dumps(pipeline, ensure_ascii=False))
    written = tailrace.call("run", "pipeline.yaml").out.splitlines()[len(streams) :]
    results = [exact(line)["record"][RESULT] for line in written]
    for letter in map(json.loads, (tailrace.folder / "failed.jsonl").read_bytes().splitlines()):
        line = int(letter["position"].split(":")[1])
        results.insert(line - len(streams) - 1, Failed(letter["error"]))
    assert len(results) == len(cases)
    return results


def _stream_maps(streams, **settings):
    maps = {stream: {RESULT: text, "__else__": None} for text, stream in streams.items()}
    return [{"stream_maps": {"stream_maps": maps, **settings}}]


def _sets(streams):
    return [
        {"set": {"tables": [stream], "field": f"$.{RESULT}", "value": text}}
        for text, stream in streams.items()
    ]


def python_results(tailrace, cases, config=None, locales=("en_US",)):
    """For each (expression, record as JSON text), its result as `exact` reads it, or Failed."""
    settings = {"stream_map_config": config or {}, "faker_config": {"locale": list(locales)}}
    return _results(tailrace, cases, partial(_stream_maps, **settings))


def scel_results(tailrace, cases):
    """The same for ScEL. Bytes come as base64."""
    return _results(tailrace, cases, _sets)


def refusal(tailrace, expression, language="python"):
    """What the program says, at start, of an expression that it does not take."""
    steps = (_stream_maps if language == "python" else _sets)({expression: "t"})
    tailrace.write("pipeline.yaml", json.dumps({"transforms": steps}, ensure_ascii=False))
    return tailrace.call("check", "pipeline.yaml", status=MISCONFIGURED).err


def _as_record_holds(value):
    if isinstance(value, bool | str | None):
        return value
    if isinstance(value, float) and not math.isfinite(value):
        return None
    if isinstance(value, int | float | Decimal):
        return Number(str(value))
    if isinstance(value, dict):
        keys = json.loads(json.dumps(dict.fromkeys(value)))
        return dict(zip(keys, map(_as_record_holds, value.values()), strict=True))
    if isinstance(value, list | tuple):
        return [_as_record_holds(item) for item in value]
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    return value.decode() if isinstance(value, bytes) else str(value)


def cpython_result(expression, record):
    row = json.loads(record, parse_float=Decimal)
    names = {
        "datetime": datetime,
        "json": json,
        "md5": lambda text: hashlib.md5(text.encode()).hexdigest(),
        "sha256": lambda text: hashlib.sha256(text.encode()).hexdigest(),
        **row,
        "record": row,
        "_": row,
    }
    try:
        return _as_record_holds(eval(expression, names))
    except (ArithmeticError, AttributeError, LookupError, NameError, TypeError, ValueError):
        return Failed()


def assert_like_cpython(tailrace, cases):
    ours = python_results(tailrace, cases)
    theirs = [cpython_result(*case) for case in cases]
    assert [each for each in zip(cases, ours, theirs, strict=True) if each[1] != each[2]] == []
