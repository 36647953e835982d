"""Other quotes than JSON's, objects run together, and arrays."""

import random

import pytest

from feeds import encode, inserts
from harness import FAILED, SMALL_CHUNKS, VALUES
from shaped import with_letters

SINGLE = {"enable_single_quote_parsing": True}
UNICODE = {"enable_unicode_parsing": "1"}


def test_strings_keep_their_text(tailrace):
    rng = random.Random(1)
    parts = ["menu", "u", "'", '"', "\\", "é", "🌊", "\x01", "\t", " ", "}{", "u'", "\n"]
    rows = [
        {"".join(rng.choices(parts, k=3)): "".join(rng.choices(parts, k=n % 40))}
        for n in range(300)
    ]

    def python2(row):
        ((name, value),) = row.items()
        return f"{{u{name!a}: u{value!a}}}"

    feed = "".join(f"{row!r}\n{python2(row)}\n" for row in rows).encode()
    found, letters = with_letters(tailrace, feed, source=SINGLE | UNICODE)
    assert (found, letters) == ([row for row in rows for _ in range(2)], [])


@pytest.mark.parametrize(
    ("flags", "good"),
    [({}, [0]), (SINGLE, [0, 1]), (UNICODE, [0, 2]), (SINGLE | UNICODE, [0, 1, 2, 3])],
)
def test_each_flag_accepts_its_own_and_every_bad_line_is_reported(tailrace, flags, good):
    lines = [
        """{"n": 0, "é": "it's u'x'"}""",
        "{'n': 1}",
        "10:00 INFO {u'n': 2,\x02 u\"m\": 0}",
        "{'n': 3, u'm': 0}",
    ]
    lines += ["{'n': 'secret}", "{'n': True}", "{'n': '\\xe9'}", "secret', 'a': {'n': 7}", "'text'"]
    rows, letters = with_letters(tailrace, "\n".join([*lines, ""]).encode(), source=flags)
    assert [row["n"] for row in rows] == good
    assert rows[0]["é"] == "it's u'x'"
    assert [letter["message"] for letter in letters] == [
        s for n, s in enumerate(lines) if n not in good
    ]
    assert all("secret" not in letter["error"] for letter in letters)


@pytest.mark.parametrize(
    "feed",
    [
        "[{'a': 'New York'}, {'a': '\" ] }'}]",
        "{\n  'a': 'New York'\n}\n{\n  u'a': u'\" ] }'\n}\n",
        "{'a': 'New York'}{'a': '\" ] }'}",
        '[]\r\n{"a": "New York"}\r\n[{\'a\': \'" ] }\'}][] \r\n',
    ],
)
def test_each_form_of_payload(tailrace, feed):
    rows = [{"a": "New York"}, {"a": '" ] }'}]
    assert with_letters(tailrace, feed.encode(), source=SINGLE | UNICODE) == (rows, [])
    assert tailrace.call("run", "pipeline.yaml", "-i", "-", send=feed.encode()).lines == rows


def test_objects_run_together_need_no_flag(tailrace):
    feed = b"".join(b'{"n":%d}{"n":%d}[{"n":%d}]\n' % (n, n + 1, n + 2) for n in range(0, 900, 3))
    result = tailrace.run_json(feed, sink=VALUES, limits=SMALL_CHUNKS, args=["--workers", 3])
    assert result.out == b"".join(b'{"n":%d}\n' % n for n in range(900))

    feed = b'{"n":0}\n{"n":1}{"n":01}{"n":2}[3]{"n":"cut\n{"n":4} secret\n{"n":5}\n'
    rows, letters = with_letters(tailrace, feed)
    assert [row["n"] for row in rows] == [0, 1, 2, 5]
    assert [letter["message"] for letter in letters] == [
        '{"n":01}',
        "3",
        '{"n":"cut',
        '{"n":4} secret',
    ]
    result = tailrace.run_json(feed, sink=VALUES, status=FAILED)
    assert result.lines == [{"n": 0}]
    result.assert_says("feed.jsonl:2")


def test_other_formats_and_framings(tailrace):
    feed = encode(inserts(3))
    assert tailrace.run(feed.replace(b'"', b"'"), source=SINGLE).out == tailrace.run(feed).out
    change = b"{'change':[{'kind':'insert','schema':'s','table':'t',"
    change += b"'columnnames':['id'],'columnvalues':[1]}]}\n"
    settings = {"framing": "value", "source": {"format": "wal2json", **SINGLE}, "sink": VALUES}
    assert tailrace.run(change, **settings).out == change.replace(b"'", b'"')
