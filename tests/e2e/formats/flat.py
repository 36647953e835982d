"""Plain JSON and CSV: inserted rows, or changes with their operation and table in columns."""

import re
from typing import ClassVar

from formats.base import Consumer, Producer, change, record
from model import text

_CELL = re.compile(r'(?:"((?:[^"]|"")*)"|([^",\r\n]*))(,|\r?\n)')


def csv_bytes(rows):
    """As PostgreSQL writes it: an empty string is quoted, and NULL is not."""

    def cell(value):
        if value is None:
            return ""
        plain = value and not re.search(r'[",\r\n]', value)
        return value if plain else '"' + value.replace('"', '""') + '"'

    lines = [list(rows[0]), *(row.values() for row in rows)]
    return "".join(",".join(map(cell, line)) + "\n" for line in lines).encode()


def csv_rows(data):
    content, lines, position = data.decode(), [[]], 0
    while position < len(content):
        match = _CELL.match(content, position)
        assert match, f"not CSV: {content[position : position + 80]!r}"
        quoted, bare, separator = match.groups()
        lines[-1].append(bare or None if quoted is None else quoted.replace('""', '"'))
        lines += [] if separator == "," else [[]]
        position = match.end()
    assert lines.pop() == [], "the last row is cut off"
    return [dict(zip(lines[0], line, strict=True)) for line in lines[1:]]


def as_text(row):
    return {name: None if value is None else text(value) for name, value in row.items()}


class Json(Producer):
    format = "json"
    ops = "c"
    has_old_rows = True

    def records(self, history):
        return [record(each.new, table=each.table.name) for each in history.changes]


class Csv(Json):
    format = "csv"
    framings = ("value",)
    all_text = True


class JsonConsumer(Consumer):
    sink: ClassVar = {"format": "json"}
    old_rows = False
    key_changes = False
    table = None  # For rows that do not name theirs.

    def events(self, framed):
        row = dict(framed["value"])
        op, table = row.pop("__op", "c"), row.pop("__table", framed["table"] or self.table)
        if op == "t":
            assert set(row.values()) <= {None}, f"a truncate with values: {row}"
            row = None
        before, after = (row, None) if op == "d" else (None, row)
        yield change(op, table, before, after, None, framed)


class CsvConsumer(JsonConsumer):
    sink: ClassVar = {"format": "csv"}
    filler = True  # What a delete lacks is an empty cell.

    def read(self, data, framing):
        return [event for row in csv_rows(data) for event in self.events(record(row, table=None))]

    def form(self, row):
        return as_text(row)
