"""Evaluates many expressions in one run of the program, and the same ones in CPython."""

import datetime
import hashlib
import json
import math
import os
import subprocess
from dataclasses import dataclass
from decimal import Decimal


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


def _results(language, cases, **extra):
    lines = "".join(
        f'{json.dumps({language: text, **extra})[:-1]},"r":{record}}}\n' for text, record in cases
    )
    out = subprocess.run(
        [os.environ["TAILRACE_DRIVER"]], input=lines.encode(), capture_output=True, check=True
    ).stdout
    results = [exact(line) for line in out.splitlines()]
    for result in results:
        assert "syntax" not in result, result["syntax"]
    return [r["value"] if "value" in r else Failed(r["error"]) for r in results]


def python_results(tailrace, cases, config=None, locales=("en_US",)):
    """For each (expression, record as JSON text), its result as `exact` reads it, or Failed."""
    return _results("e", cases, c=config or {}, l=list(locales))


def scel_results(tailrace, cases):
    """The same for ScEL. Bytes come as base64."""
    return _results("s", cases)


def refusal(tailrace, expression, language="python"):
    """What the program says, at start, of an expression that it does not take."""
    line = json.dumps({"e" if language == "python" else "s": expression})
    out = subprocess.run(
        [os.environ["TAILRACE_DRIVER"]], input=line.encode(), capture_output=True, check=True
    ).stdout
    return json.loads(out)["syntax"]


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
