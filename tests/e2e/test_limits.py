"""Each limit holds exactly, and past it the refusal names the option and needs little memory."""

import resource

import pytest

from feeds import ORDER_COLUMNS, SALT, Table, order
from harness import FAILED, MISCONFIGURED, PROGRAM
from model import digest

# A sanitizer reserves terabytes of addresses.
SANITIZED = any(name in PROGRAM.read_bytes() for name in (b"__asan_init", b"__tsan_init"))
CAP = 512 << 20


def cap_memory():
    if not SANITIZED:
        resource.setrlimit(resource.RLIMIT_AS, (CAP, CAP))


def refuse(tailrace, feed, steps=(), **settings):
    tailrace.prepare(feed, steps, **settings)
    arguments = ("run", "pipeline.yaml", "--workers", 2)
    return tailrace.call(*arguments, status=FAILED, preexec_fn=cap_memory)


def refuse_rows(tailrace, feed, steps=(), **settings):
    source = {"format": "json"}
    return refuse(tailrace, feed, steps, framing="value", tables={}, source=source, **settings)


def nested(depth):
    return '{"a":' * depth + "1" + "}" * depth


@pytest.mark.parametrize("limit", [32, None, 1024])
def test_nesting(tailrace, limit):
    depth = limit or 512
    feed = "".join(nested(levels) + "\n" for levels in (2, depth, depth, depth + 1)).encode()
    steps = [{"mask": {"columns": "a", "salt": SALT}}]
    result = refuse_rows(tailrace, feed, steps, limits={"nesting": limit} if limit else None)
    result.assert_says("feed.jsonl:4", str(depth), "limits.nesting")
    assert result.lines[2]["value"] == {"a": digest(nested(depth - 1), SALT)}


def test_nesting_inside_a_string_that_a_path_enters(tailrace):
    rows = [nested(levels).replace('"', r"\"") for levels in (1024, 1025)]
    feed = "".join(f'{{"p":"{row}"}}\n' for row in rows).encode()
    steps = [{"columns": {"exclude": r"p\..*b"}}]
    result = refuse_rows(tailrace, feed, steps, limits={"nesting": 1024})
    result.assert_says("feed.jsonl:2", "limits.nesting")
    assert result.lines[0]["value"] == {"p": nested(1024)}


def test_nesting_has_a_ceiling(tailrace):
    tailrace.run([], limits={"nesting": 1025}, status=MISCONFIGURED).assert_says("32 to 1024")


def test_tables(tailrace):
    feed = [Table(f"public.t{n}", ORDER_COLUMNS).insert(order(1)) for n in (1, 2, 3, 1, 4)]
    result = refuse(tailrace, feed, limits={"tables": 3})
    result.assert_says("feed.jsonl:5", "limits.tables")
    assert len(result.lines) == 4


def test_subtables(tailrace):
    feed = b'{"a":1}\n{"a":2}\n{"a":1}\n{"a":3}\n'
    result = refuse_rows(tailrace, feed, [{"split": {"columns": "a"}}], limits={"subtables": 2})
    result.assert_says("feed.jsonl:4", "limits.subtables")
    assert len(result.lines) == 3


def test_a_message_without_end(tailrace):
    tailrace.prepare(b"", source={"path": "huge.jsonl"}, limits={"message_bytes": 1 << 20})
    with tailrace.write("huge.jsonl", '{"a":"' + "x" * 4096).open("ab") as sparse:
        sparse.truncate(2 * CAP)
    arguments = ("run", "pipeline.yaml", "--workers", 2)
    result = tailrace.call(*arguments, status=FAILED, preexec_fn=cap_memory)
    result.assert_says("huge.jsonl:1", "limits.message_bytes")
