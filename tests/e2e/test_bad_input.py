"""A bad message stops the run: all before it is delivered, and nothing from it on."""

import pytest

from feeds import (
    MASK_EMAIL,
    ONLY_PAID,
    ORDER_COLUMNS,
    ORDERS,
    ORDERS_WITH_SCHEMA,
    RETURNS,
    SALT,
    Table,
    encode,
    field,
    heartbeat,
    inserts,
    order,
    with_options,
)
from harness import FAILED, SMALL_CHUNKS, VALUES
from model import digest

SECRET = "hunter2"
STEPS = [
    {"tables": {"exclude": ["returns"]}},
    ONLY_PAID,
    {"columns": {"exclude": ["notes"]}},
    MASK_EMAIL,
]

# A valid value, and invalid ones that look like it to a parser that only finds the structure.
INVALID = {
    b"12": [b"012", b"1.", b".5", b"-", b"+1", b"1e", b"1.2.3", b"0x1f", b"1 2", b"NaN", b""],
    b"null": [b"nul", b"nulll", b"True", b"fals"],
    b'"text"': [
        rb'"hunter2\q"',
        rb'"hunter2\u12g4"',
        rb'"hunter2\u12"',
        b'"hunter2\t"',
        b'"hunter2\x00"',
        b'"hunter2\xff"',
        b'"hunter2\xc0\xaf"',
        b'"hunter2',
        b'"hunter2"x',
        b"'hunter2'",
    ],
    b"[1,2]": [b"[1,]", b"[1:2]", b"[1,2}", b"[1,02]"],
    b'{"a":1}': [b'{"a",1}', b'{"a":1,}', b"{1:1}", rb'{"\q":1}', b'{"a":tru}'],
}
PAIRS = [(good, bad) for good, group in INVALID.items() for bad in group]
SAMPLE = [(b"12", b"012"), (b"null", b"nul"), (b'"text"', rb'"hunter2\q"'), (b"[1,2]", b"[1:2]")]

# Records with "@" where the value goes, and whether each gives output.
IN_SCHEMA = Table(ORDERS.name, ORDER_COLUMNS | {"amount": field("int64", doc="@")}, schemas=True)
PLACES = {
    "copied column": (ORDERS.insert(order(1, amount="@")), True),
    "masked column": (ORDERS.insert(order(1, email="@")), True),
    "dropped column": (ORDERS.insert(order(1, notes="@")), True),
    "old row": (ORDERS.update(order(1, amount="@"), order(1)), True),
    "unused old row": (ORDERS.update(order(1, status="new", amount="@"), order(1)), True),
    "filtered row": (ORDERS.insert(order(1, status="new", amount="@")), False),
    "dropped table": (RETURNS.insert(order(1, amount="@")), False),
    "source block": (ORDERS.insert(order(1), source={"lsn": "@"}), True),
    "unknown member": (ORDERS.insert(order(1), envelope={"audit": "@"}), True),
    "schema block": (IN_SCHEMA.insert(order(1)), True),
    "key": (ORDERS.insert(order(12), key={"id": "@"}), True),
    "heartbeat": (heartbeat("@"), True),
}


def check_stop(tailrace, place, good, bad, count):
    record, gives_output = PLACES[place]
    line = encode([record])
    good_line, bad_line = line.replace(b'"@"', good), line.replace(b'"@"', bad)
    result = tailrace.run(good_line * count + bad_line + encode(inserts(2)), STEPS, status=FAILED)
    result.assert_says(f"feed.jsonl:{count + 1}")
    result.assert_hides(SECRET)
    assert len(result.lines) == (count if gives_output else 0)


@pytest.mark.parametrize("count", [0, 200], ids=["first", "after many like it"])
@pytest.mark.parametrize(("good", "bad"), PAIRS)
def test_every_kind_of_invalid_json(tailrace, good, bad, count):
    check_stop(tailrace, "copied column", good, bad, count)


@pytest.mark.parametrize(
    ("place", "good", "bad"),
    [
        (place, good, bad)
        for place in PLACES
        for good, bad in (SAMPLE[:1] if place in ("key", "heartbeat") else SAMPLE)
    ],
)
def test_invalid_json_in_every_place(tailrace, place, good, bad):
    check_stop(tailrace, place, good, bad, 50)


def edit(old, new):
    return lambda line: line.replace(old, new, 1)


DAMAGE = {
    "text after the end": lambda line: line + b"x",
    "extra brace": lambda line: line + b"}",
    "missing brace": lambda line: line[:-1],
    "bracket for brace": lambda line: line[:-1] + b"]",
    "two on a line": lambda line: line + line,
    "comma for colon": edit(b'"amount":', b'"amount",'),
    "colon for comma": edit(b',"amount"', b':"amount"'),
    "not an object": lambda line: b'["hunter2"]',
    "not an envelope": lambda line: b'{"email":"hunter2"}',
    "unknown op": edit(b'"op":"c"', b'"op":"x"'),
    "row is not an object": edit(b'"before":null', b'"before":["hunter2"]'),
    "no table": edit(b'"table":"orders",', b""),
    "repeated column": edit(b'"notes":null', b'"notes":null,"email":"hunter2"'),
    "repeated in place": edit(b'"notes":null', b'"email":"hunter2"'),
    "repeated by an escape": edit(b'"notes":null', rb'"notes":null,"\u0065mail":"hunter2"'),
    "repeated unread column": edit(b'"amount":250', b'"amount":250,"amount":1'),
    "repeated row": edit(b'"op":', b'"after":{"id":1,"email":"hunter2"},"op":'),
    "repeated row by an escape": edit(b'"op":', rb'"\u0061fter":{"email":"hunter2"},"op":'),
    "repeated op": edit(b'"op":"c"', b'"op":"c","op":"d"'),
    "repeated table": edit(b'"table":"orders"', b'"table":"returns","table":"orders"'),
}


@pytest.mark.parametrize("count", [0, 50], ids=["first", "after many like it"])
@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_message(tailrace, damage, count):
    line = encode([ORDERS.insert(order(0, email=SECRET))], "value").rstrip()
    feed = encode(inserts(count), "value") + DAMAGE[damage](line) + b"\n" + line + b"\n"
    result = tailrace.run(feed, [MASK_EMAIL], framing="value", status=FAILED)
    result.assert_says(f"feed.jsonl:{count + 1}")
    result.assert_hides(SECRET)
    assert result.view("id") == list(range(1, count + 1))


@pytest.mark.parametrize(
    "line", [b'{"email":"a","email":"hunter2"}', b'{"email":01}', b'"hunter2"', b"[[]]"]
)
def test_a_bad_row_of_plain_json(tailrace, line):
    result = tailrace.run_json(b'{"email":1}\n' * 50 + line + b"\n", [MASK_EMAIL], status=FAILED)
    result.assert_says("feed.jsonl:51")
    result.assert_hides(SECRET)
    assert len(result.lines) == 50


def test_an_empty_pipeline_still_validates(tailrace):
    good = encode(inserts(3), "value")
    feed = good + good.replace(b"250", b"025")
    result = tailrace.run(feed, framing="value", sink=VALUES, status=FAILED)
    result.assert_says("feed.jsonl:4")
    assert result.out == good


def test_nesting_without_end_is_an_error(tailrace):
    feed = encode([ORDERS.insert(order(1, email="@"))]).replace(b'"@"', b"[" * 100_000)
    tailrace.run(feed, [MASK_EMAIL], status=FAILED).assert_says("feed.jsonl:1")


@pytest.mark.parametrize("workers", [1, 2, 7])
def test_the_first_bad_line_wins_and_blank_lines_count(tailrace, workers):
    good = encode(inserts(300))
    feed = b"\n\n" + good + b"{oops\n" + (encode(inserts(3)) + b"{oops\n") * 50
    result = tailrace.run(feed, args=["--workers", workers], limits=SMALL_CHUNKS, status=FAILED)
    result.assert_says("feed.jsonl:303")
    assert result.out == good


@pytest.mark.parametrize("lost", [2, 60, 200])
def test_a_cut_off_last_line(tailrace, lost):
    result = tailrace.run(encode(inserts(40))[:-lost], status=FAILED)
    result.assert_says("feed.jsonl:40")
    assert result.out == encode(inserts(39))


@pytest.mark.parametrize("table", [ORDERS, ORDERS_WITH_SCHEMA], ids=["bare", "schema"])
@pytest.mark.parametrize(
    "word", ["email", "after", "before", "source", "table", "orders", "op", "value", "payload"]
)
def test_an_escaped_name_does_not_slip_past_a_mask(tailrace, word, table):
    row = order(1, email=SECRET)
    line = encode([table.update(row, row)])
    escaped = line.replace(f'"{word}"'.encode(), f'"\\u{ord(word[0]):04x}{word[1:]}"'.encode())
    step = with_options(MASK_EMAIL, tables=["public.orders"])
    result = tailrace.run(escaped + line * 20 + escaped * 2, [step])
    masked = order(1, email=digest(SECRET, SALT))
    assert result.view("before", "after") == [(masked, masked)] * 23


def test_columns_that_swap_places_do_not_slip_past_a_mask(tailrace):
    usual = {"id": 1, "email": SECRET, "notes": "visible"}
    swapped = {"id": 1, "notes": "visible", "email": SECRET}
    result = tailrace.run(list(map(ORDERS.insert, [usual] * 20 + [swapped, usual])), [MASK_EMAIL])
    assert result.view("after") == [usual | {"email": digest(SECRET, SALT)}] * 22


@pytest.mark.parametrize(
    ("feed", "cause"),
    [
        (b'{"a":NaN}\n', "NaN"),
        (b'{"a":-Infinity}\n', "Infinity"),
        (b'{"a":1, }\n', "comma"),
        (b'{"a":1}\r{"a":2}\r', "carriage return"),
        (b'/* Licence\n */\n{"a":1}\n', "comments"),
    ],
)
def test_a_common_slip_is_named(tailrace, feed, cause):
    tailrace.run_json(feed, status=FAILED).assert_says("feed.jsonl:1", cause)
