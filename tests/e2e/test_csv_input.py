"""CSV gives the clean result, or a message that names the cause and holds no value."""

import csv
import gzip
import io
import json
import random
from subprocess import PIPE

import pytest

from feeds import json_lines
from harness import FAILED, MISCONFIGURED, read_line
from saved import LETTERS, STATE, TINY_CHUNKS, letter_lines, letters, prepare, read

SECRET = "hunter2"
TEXT = 'id,name,note\n1,"Zoë ""Z""",\n2,"","two\nlines"\n3,5" \\ disk,x\n'
ROWS = [
    {"id": "1", "name": 'Zoë "Z"', "note": None},
    {"id": "2", "name": "", "note": "two\nlines"},
    {"id": "3", "name": '5" \\ disk', "note": "x"},
]


def read_csv(tailrace, data, source=None, **options):
    return read(tailrace, data, {"format": "csv", **(source or {})}, **options)


def ended(ending):
    return TEXT.replace("\n", ending).replace(f"two{ending}", "two\n")


FORMS = {
    "clean": (TEXT, {}),
    "windows": ("\ufeff" + ended("\r\n").rstrip(), {}),
    "empty rows": ("\n,,\n" + ended("\n\n,,\r\n  \n,\n"), {}),
    "empty columns": (ended(",,\n"), {}),
    "padded names": (TEXT.replace("id,name", "id ,name "), {}),
    "semicolons": (TEXT.replace(",", ";"), {"separator": ";"}),
    "tabs": (TEXT.replace(",", "\t"), {"separator": "tab"}),
    "excel": ("sep=|\r\n" + TEXT.replace(",", "|"), {}),
    "title": ('"Orders, all\n\n' + TEXT, {"skip_lines": 1}),
    "windows-1252": (TEXT.encode("cp1252"), {"encoding": "windows-1252"}),
    "utf-16": (TEXT.encode("utf-16"), {"encoding": "UTF-16"}),
    "gzip": (gzip.compress(TEXT.encode()), {}),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_form_gives_the_clean_result(tailrace, form):
    assert read_csv(tailrace, *FORMS[form], **TINY_CHUNKS).out == json_lines(ROWS)


@pytest.mark.parametrize("piped", [False, True])
def test_what_python_writes_is_read_back(tailrace, piped):
    draw = random.Random(4)
    rows = [
        {name: "".join(draw.choices('ab,"\n\r\t\\é ', k=draw.randint(1, 90))) for name in "x,\n"}
        for _ in range(500)
    ]
    text = io.StringIO()
    writer = csv.DictWriter(text, rows[0])
    writer.writeheader()
    writer.writerows(rows)
    result = read_csv(tailrace, text.getvalue(), piped=piped, limits={"chunk_bytes": 1000})
    assert list(map(json.loads, result.out.splitlines())) == rows


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("a;@;c\n1;2;3\n", ["semicolons", "source.separator"]),
        ('"a"\t"@"\n', ["tabs", "source.separator"]),
        ("a|@, net|c\n", ["bars", "source.separator"]),
        ("@\nin May\n\na,b\n1,2\n3,4\n", ["title", "source.skip_lines"]),
        ("@,,\na,b,c\n1,2,3\n", ["title", "source.skip_lines"]),
        ("@,2027\na,b,c\n1,2,3\n", ["title", "source.skip_lines"]),
        ("a,@,@\n", ["columns 2 and 3", "same name"]),
        ("a,,@\n", ["column 2", "no name"]),
        ("17,@\n18,x\n", ["may be a row"]),
        ("a, @\n1, 2\n", ["space"]),
        ('a,"@\n1,2\n', ["quote"]),
        ("a,@\r1,2\r", ["carriage return"]),
        ('{"a":"@"}\n', ["JSON", "source.format"]),
        ("a,@\xe9\n", ["UTF-8", "source.encoding"]),
        ("a\0,\0@", ["UTF-16", "source.encoding"]),
    ],
)
def test_a_wrong_header_stops_even_a_run_with_dead_letters(tailrace, text, words):
    data = text.replace("@", SECRET).encode("latin1")
    result = read_csv(tailrace, data, status=FAILED, **LETTERS)
    result.assert_says("feed:1", *words)
    result.assert_hides(SECRET)
    assert result.out == b""


@pytest.mark.parametrize(
    ("record", "words"),
    [
        ("@", ["1 field", "has 3"]),
        ("@,b,c,", ["4 fields", "has 3"]),
        ('{"a":"@"}', ["1 field"]),
        ("null", ["1 field"]),
        ('@,"5" disk",c', ["quote"]),
        ('@,"b"x,c', ["quote"]),
        ('@, "b",c', ["space"]),
        ("@,b\r,c", ["carriage return"]),
        ("@,\xe9,c", ["UTF-8", "source.encoding"]),
        ("id,name,note", ["another header"]),
        ('@,"' + "long\n" * 99 + '",c', ["limits.message_bytes"]),
    ],
    ids=lambda value: value[:12] if isinstance(value, str) else "",
)
def test_a_bad_record_is_named_and_can_be_skipped(tailrace, record, words):
    bad = record.replace("@", SECRET).encode("latin1")
    data = TEXT.encode() + bad + b"\n" + TEXT.split("\n", 1)[1].encode()
    limits = {"message_bytes": 200, "chunk_bytes": 64}
    result = read_csv(tailrace, data, status=FAILED, limits=limits)
    result.assert_says("feed:6", *words)
    result.assert_hides(SECRET)
    assert result.out == json_lines(ROWS)
    assert read_csv(tailrace, data, args=["--skip", 6], limits=limits).out == json_lines(ROWS * 2)


def test_dead_letters_hold_the_records(tailrace):
    result = read_csv(tailrace, 'a,b\n1,2,3\n"x\ny"\n4,"a"b\n5,6\n', **LETTERS)
    assert result.out == b'{"a":"5","b":"6"}\n'
    assert letter_lines(tailrace) == [2, 3, 5]
    assert [letter["message"] for letter in letters(tailrace)] == [
        "1,2,3",
        r'"\"x\ny\""',
        '4,"a"b',
    ]


def test_a_byte_outside_the_encoding_spoils_only_its_record(tailrace):
    data = "a,b\n1,\ud800\n2,é\n".encode("utf-16", "surrogatepass")
    result = read_csv(tailrace, data, {"encoding": "UTF-16"}, **LETTERS)
    result.assert_says("feed:2", "source.encoding")
    assert result.out == json_lines([{"a": "2", "b": "é"}])


def test_an_empty_line_in_one_column_needs_a_choice(tailrace):
    text, rows = 'a\nx\n\n""\n', [{"a": "x"}, {"a": None}, {"a": ""}]
    read_csv(tailrace, text, status=FAILED).assert_says("feed:3", "source.empty_rows")
    assert read_csv(tailrace, text, {"empty_rows": "keep"}).out == json_lines(rows)
    assert read_csv(tailrace, text, {"empty_rows": "skip"}).out == json_lines(rows[::2])
    result = read_csv(tailrace, "a,b\n\n,\n", {"empty_rows": "keep"})
    assert result.out == b'{"a":null,"b":null}\n'


def test_each_file_has_its_header_and_a_trial_keeps_the_options(tailrace):
    tailrace.write("1.csv", "Title\na;b\n1;2")
    tailrace.write("2.csv", "\ufeffTitle\nb;a\n3;4\n")
    result = read_csv(tailrace, None, {"separator": ";", "skip_lines": 1}, args=["-i", "*.csv"])
    assert result.out == b'{"a":"1","b":"2"}\n{"b":"3","a":"4"}\n'


def test_a_run_goes_on_below_the_last_record(tailrace):
    body = TEXT.split("\n", 1)[1]
    for count in (0, 9, 9, 20):
        result = read_csv(tailrace, TEXT + body * count, **STATE, **TINY_CHUNKS)
        assert result.out == json_lines(ROWS * (count + 1))
    read_csv(tailrace, TEXT + body * 20 + "x\n", status=FAILED, **STATE).assert_says("feed:86")


def test_a_record_in_a_pipe_goes_on_at_once(tailrace):
    prepare(tailrace, {"path": "-", "format": "csv"})
    process = tailrace.start("run", "pipeline.yaml", stdin=PIPE)
    process.stdin.write(b'a,b\n1,"2"\n3,"')
    assert read_line(process.stdout) == b'{"a":"1","b":"2"}\n'
    assert tailrace.finish(process, send=b'4"').out == b'{"a":"3","b":"4"}\n'


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("format: csv, framing: record", "framing"),
        ("format: csv, type: http, listen: '127.0.0.1:0'", "file source"),
        ("format: csv, path: feed, follow: true", "followed"),
        ("format: csv, separator: ';;'", "character"),
        ("format: csv, encoding: klingon", "iconv -l"),
        ("format: json, separator: ';'", "format: csv"),
    ],
)
def test_a_mistake_is_known_at_the_start(tailrace, source, words):
    tailrace.write("pipeline.yaml", f"source: {{{source}}}")
    tailrace.call("check", "pipeline.yaml", status=MISCONFIGURED).assert_says(words)


@pytest.mark.parametrize(
    ("rest", "words"),
    [
        ('"Dear Bob\n@ 5, London\nhe said "hi" ok"\n2,x\n', "quote"),
        ('"he said "hi" to\n@ 5, London\nok"\n2,x\n', "quote"),
        ('"x\n@, z\n', "cut off"),
    ],
)
def test_the_lines_of_a_broken_field_are_no_records(tailrace, rest, words):
    data = "a,b\n1,2\n3," + rest.replace("@", SECRET)
    result = read_csv(tailrace, data, status=FAILED, **LETTERS)
    result.assert_says("feed:3", words)
    result.assert_hides(SECRET)
    assert result.out == b'{"a":"1","b":"2"}\n'


def test_a_field_that_is_still_being_written_is_read_whole_later(tailrace):
    read_csv(tailrace, 'a,b\n1,2\n3,"x\ny, z\n', status=FAILED, **STATE, **LETTERS)
    result = read_csv(tailrace, 'a,b\n1,2\n3,"x\ny, z\n"\n', **STATE, **LETTERS)
    assert result.out == json_lines([{"a": "1", "b": "2"}, {"a": "3", "b": "x\ny, z\n"}])


def test_a_changed_last_record_is_not_told_to_follow(tailrace):
    read_csv(tailrace, "a,b\n1,2", **STATE)
    result = read_csv(tailrace, "a,b\n1,23\n", status=FAILED, **STATE)
    result.assert_says("state folder")
    assert "follow:" not in result.err


def test_a_letter_that_the_encoding_holds_back_is_read(tailrace):
    result = read_csv(tailrace, "a\nשלום".encode("cp1255")[:-1] + b"\xe1", {"encoding": "cp1255"})
    assert json.loads(result.out) == {"a": "שלוב"}


def test_a_header_may_start_like_bzip2(tailrace):
    assert read_csv(tailrace, "BZh,b\n1,2\n").out == b'{"BZh":"1","b":"2"}\n'
