"""However a file of JSON was saved, it gives the result of the clean one."""

import gzip
import json
import lzma
import zlib
from subprocess import PIPE

import pytest

from feeds import json_lines
from harness import FAILED, MISCONFIGURED, read_line
from live import rows
from saved import ARCHIVES, LETTERS, STATE, TINY_CHUNKS, letter_lines, letters, prepare, read

BOM = "\ufeff".encode()
VALUES = [
    {"id": n, "text": 'a "}\n{" é \\', "list": [{"x": [n, None]}, {}, []], "last": {"y": True}}
    for n in range(40)
]
CLEAN = json_lines(VALUES)
either_way = pytest.mark.parametrize("piped", [False, True], ids=["file", "pipe"])


def pretty(value, indent=2, **options):
    return json.dumps(value, indent=indent, ensure_ascii=False, **options).encode()


def each(form, end=b"\n"):
    return b"".join(form(value) + end for value in VALUES)


def in_chunks(value):
    """As wal2json's write-in-chunks."""
    line = json_lines([value]).rstrip()
    return line.replace(b'"list":[', b'"list":[\n').replace(b",{}", b"\n,{}\n")


FORMS = {
    "windows": BOM + CLEAN.replace(b"\n", b"\r\n").rstrip(),
    "blank lines": b"\n \n" + CLEAN.replace(b"\n", b"\n\t\r\n\n"),
    "joined with marks": BOM + json_lines(VALUES[:9]) + BOM + json_lines(VALUES[9:]),
    "pretty": each(pretty),
    "pretty on windows": BOM + each(pretty, b"\n\n").replace(b"\n", b"\r\n").rstrip(),
    "tabs": each(lambda value: pretty(value, "\t")),
    "no indent": each(lambda value: pretty(value, 0)),
    "all indented": b"  " + each(pretty).replace(b"\n", b"\n  "),
    "no line between": each(pretty, b""),
    "chunks": each(in_chunks),
    "mixed": each(lambda v: pretty(v) if v["id"] % 7 == 6 else json_lines([v]).rstrip()),
    "array": BOM + b"\n" + pretty(VALUES),
    "array on a line": pretty(VALUES, None),
    "array of lines": b"[" + CLEAN.rstrip().replace(b"\n", b"\r\n,") + b"]\r\n",
    "arrays with marks": BOM + pretty(VALUES[:9]) + b"\r\n" + BOM + pretty(VALUES[9:]),
    "arrays": pretty(VALUES[:9]) + b"\n[]\n" + pretty(VALUES[9:], None),
}


@either_way
@pytest.mark.parametrize("form", FORMS)
def test_a_form_gives_the_clean_result(tailrace, form, piped):
    assert read(tailrace, FORMS[form], piped=piped, **TINY_CHUNKS).out == CLEAN


@either_way
@pytest.mark.parametrize("kind", ARCHIVES)
def test_an_archive_may_have_several_members(tailrace, kind, piped):
    data = FORMS["pretty on windows"]
    feed = b"".join(map(ARCHIVES[kind], [data[:1], data[1:999], b"", data[999:]]))
    assert read(tailrace, feed, piped=piped, **TINY_CHUNKS).out == CLEAN


@pytest.mark.parametrize("encoding", ["UTF-16", "UTF-16BE", "windows-1252"])
def test_a_named_encoding_is_decoded(tailrace, encoding):
    feed = gzip.compress(FORMS["pretty"].decode().encode(encoding))
    assert read(tailrace, feed, {"encoding": encoding}, **TINY_CHUNKS).out == CLEAN


@pytest.mark.parametrize("kind", ARCHIVES)
@pytest.mark.parametrize("damage", ["cut off", "corrupt"])
def test_a_damaged_archive_is_an_error_after_its_whole_messages(tailrace, kind, damage):
    last = ARCHIVES[kind](rows(range(900, 999)) + b'{"id":9')
    last = last[:-1] + (b"" if damage == "cut off" else bytes([last[-1] ^ 1]))
    result = read(tailrace, ARCHIVES[kind](rows(range(900))) + last, status=FAILED, **LETTERS)
    result.assert_says("feed:1000", kind, damage)
    assert result.out == rows(range(999))


@pytest.mark.parametrize("start", [b'{"a":"', b'{\n"a":"', b'[{"a":"', b"[{", b"{\n"])
def test_a_bomb_meets_the_limit_before_its_end(tailrace, start):
    prepare(tailrace, {"path": "-"}, limits={"message_bytes": 10_000})
    process = tailrace.start("run", "pipeline.yaml", stdin=PIPE)
    process.stdin.write(gzip.compress(start + b" " * 1_000_000))
    process.wait(120)
    tailrace.finish(process, status=FAILED).assert_says("limits.message_bytes")


@pytest.mark.parametrize(
    ("feed", "words"),
    [
        (rows([1]).decode().encode("utf-16"), ["UTF-16", "source.encoding"]),
        (rows([1]).decode().encode("utf-16-be"), ["UTF-16BE"]),
        (b"PK\3\4....", ["zip"]),
        (b"BZh91AY&SY", ["bzip2"]),
        (lzma.compress(rows([1])), ["xz"]),
        (gzip.compress(gzip.compress(rows([1]), mtime=0), mtime=0), ["within another"]),
        (b'[{"id":1}', ["cut off"]),
        (b'[{"id":1}{"id":2}]', ["comma"]),
        (b'[{"id":1},]', ["comma"]),
        (b'[{"id":"1\n},{"id":2}]', ["string"]),
    ],
    ids=lambda value: value[0] if isinstance(value, list) else "",
)
def test_what_cannot_be_read_is_named_and_is_no_dead_letter(tailrace, feed, words):
    read(tailrace, feed, status=FAILED, **LETTERS).assert_says("feed:1", *words)


@either_way
@pytest.mark.parametrize("form", ["pretty", "no indent", "chunks", "mixed", "array"])
@pytest.mark.parametrize("bad", [b"0 7", b"x" * 3000], ids=["invalid", "long"])
def test_a_bad_message_has_its_first_line_and_can_be_skipped(tailrace, form, bad, piped):
    feed = FORMS[form]
    at = feed.index(b"27")
    line = feed[: feed.rindex(b"{", 0, at)].count(b"\n") + 1
    if form == "chunks" and len(bad) > 3:
        at = feed.index(b"27", at + 1)
    feed = feed[:at] + bad + feed[at + 2 :]
    settings = {"piped": piped, "limits": {"chunk_bytes": 256, "message_bytes": 2000}}
    result = read(tailrace, feed, status=FAILED, **settings)
    result.assert_says(f"feed:{line}")
    assert result.out == json_lines(VALUES[:27])
    result = read(tailrace, feed, args=["--skip", line], **settings)
    assert result.out == json_lines(VALUES[:27] + VALUES[28:])


def test_each_skip_is_for_one_message_of_a_line(tailrace):
    feed = b'[{"id":0},{"id":x},{"id":x},{"id":1}]'
    read(tailrace, feed, args=["--skip", 1], status=FAILED).assert_says("feed:1: message 3")
    assert read(tailrace, feed, args=["--skip", 1, "--skip", 1]).out == rows([0, 1])


@either_way
@pytest.mark.parametrize("repeats", [1, 3])
def test_a_line_that_is_cut_off_anywhere_keeps_its_neighbours(tailrace, piped, repeats):
    line = pretty(VALUES[0], None)
    cuts = [line[:size] for size in range(1, len(line))]
    feed = b"".join((cut + b"\n") * repeats + line + b"\n" for cut in cuts)
    result = read(tailrace, feed, piped=piped, **LETTERS, **TINY_CHUNKS)
    assert result.out == (line + b"\n") * len(cuts)
    numbers = range(1, len(cuts) * (repeats + 1))
    assert letter_lines(tailrace) == [n for n in numbers if n % (repeats + 1)]
    assert letters(tailrace)[7 * repeats]["message"] == cuts[7].decode()


@either_way
def test_a_pretty_message_that_is_cut_off_anywhere_keeps_its_neighbours(tailrace, piped):
    message = pretty(VALUES[0])
    feed = b"".join(message[:n] + b"\n" + message + b"\n" for n in range(1, len(message)))
    result = read(tailrace, feed, piped=piped, **LETTERS, **TINY_CHUNKS)
    assert result.out == json_lines(VALUES[:1]) * (len(message) - 1)
    assert len(letters(tailrace)) == len(message) - 1


INNER = {
    "first line": '{"id": NaN,\n  "cards": [\n    @\n  ]\n}',
    "line break": '{\n  "note": "a\nb",\n  "cards": [\n    @,\n    @\n  ]\n}',
    "line break at once": '{"note": "a\nb",\n  "cards": [\n    @\n  ]\n}',
    "line break, no indent": '{\n"note": "a\nb",\n"cards": [\n@,\n@\n]\n}',
    "stray bracket": '{\n  "id": x},\n  "cards": [\n    @\n  ]\n}',
    "stray brackets": '{\n  "cards": [\n    {}}}\n    @,\n    @\n  ]\n}',
    "cut off": '{"cards": [\n  @',
    "cut off, no indent": '{\n"cards": [\n@',
    "cut off in chunks": '{"cards": [\n@,\n@',
}


@either_way
@pytest.mark.parametrize("damage", INNER)
def test_an_object_within_a_bad_message_is_no_message(tailrace, damage, piped):
    bad = INNER[damage].replace("@", '{"n": "inner"}').encode()
    feed = b"".join(rows([n]) + bad + b"\n" for n in range(9)) + rows([9])
    assert read(tailrace, feed, piped=piped, **LETTERS, **TINY_CHUNKS).out == rows(range(10))
    kept = "".join(letter["message"] for letter in letters(tailrace))
    assert kept.count("inner") == feed.count(b"inner")


def test_one_skip_passes_a_message_with_a_bad_first_line(tailrace):
    feed = rows([0]) + INNER["first line"].replace("@", "{}").encode() + b"\n" + rows([1])
    assert read(tailrace, feed, args=["--skip", 2]).out == rows([0, 1])


def test_zeros_may_follow_a_gzip_member(tailrace):
    feed = b"".join(gzip.compress(rows([n])) + bytes(512) for n in range(2))
    assert read(tailrace, feed).out == rows([0, 1])


def test_the_limit_is_on_the_compact_message(tailrace):
    longest = max(map(len, CLEAN.splitlines()))
    assert read(tailrace, FORMS["pretty"], limits={"message_bytes": longest}).out == CLEAN


def test_a_line_far_past_the_limit_is_one_bad_message(tailrace):
    feed = rows([0]) + b'{"a":"%s"}\n' % (b"x" * 22_000_000) + pretty({"id": 1}) + b"\n{oops\n"
    result = read(tailrace, feed, limits={"message_bytes": 1000}, **LETTERS)
    assert (result.out, letter_lines(tailrace)) == (rows([0, 1]), [2, 6])


@pytest.mark.parametrize("compressed", [False, True])
@pytest.mark.parametrize(
    "writes",
    [[b'{\n "id": 0\n}', b'\n{"id":\n1}'], [b'[{"id":0}', b', {"id":1}']],
    ids=["pretty", "array"],
)
def test_a_pipe_does_not_wait_for_more_than_the_message(tailrace, writes, compressed):
    prepare(tailrace, {"path": "-"})
    process = tailrace.start("run", "pipeline.yaml", stdin=PIPE)
    packer = zlib.compressobj(wbits=31)
    for number, data in enumerate(writes):
        packed = packer.compress(data) + packer.flush(zlib.Z_SYNC_FLUSH)
        process.stdin.write(packed if compressed else data)
        assert read_line(process.stdout) == rows([number])
    process.terminate()
    process.wait(120)
    tailrace.finish(process)


RESUMED = {
    "pretty": lambda values: b"".join(pretty(value) + b"\n" for value in values),
    "array": pretty,
    "gzip": lambda values: gzip.compress(json_lines(values)),
}


@pytest.mark.parametrize("form", RESUMED)
def test_a_run_goes_on_from_a_bad_message_and_after_the_end(tailrace, form):
    save, settings = RESUMED[form], {**STATE, "limits": {"chunk_bytes": 512}}
    damaged = save([*VALUES[:20], {"id": float("nan")}, *VALUES[21:30]])
    first, again = (read(tailrace, damaged, status=FAILED, **settings) for _ in range(2))
    assert first.out == again.out == json_lines(VALUES[:20])
    assert first.err.split("error: ")[1].split()[0] == again.err.split("error: ")[1].split()[0]
    for count in (30, 30, 40):
        assert read(tailrace, save(VALUES[:count]), **settings).out == json_lines(VALUES[:count])
    for other in (VALUES[:39], VALUES[1:] + VALUES, VALUES[:39] + VALUES):
        result = read(tailrace, save(other), status=FAILED, **settings)
        result.assert_says("feed", "state folder")
        assert result.out == CLEAN


def test_a_pretty_message_that_is_still_being_written_is_read_whole_later(tailrace):
    feed = FORMS["pretty"]
    read(tailrace, feed[: feed.rindex(b'  "last"')], status=FAILED, **STATE, **LETTERS)
    assert read(tailrace, feed, **STATE, **LETTERS).out == CLEAN
    assert letters(tailrace) == []


@pytest.mark.parametrize(
    ("feed", "source", "status", "words"),
    [
        (FORMS["pretty"], {}, FAILED, "one line"),
        (FORMS["array on a line"], {}, FAILED, "array"),
        (gzip.compress(CLEAN, mtime=0), {}, FAILED, "gzip"),
        (CLEAN, {"encoding": "latin1"}, MISCONFIGURED, "UTF-8"),
        (CLEAN, {"path": "fee*"}, MISCONFIGURED, "glob"),
    ],
    ids=["pretty", "array", "gzip", "encoding", "glob"],
)
def test_follow_says_what_it_cannot_read(tailrace, feed, source, status, words):
    result = read(tailrace, feed, {"follow": True, **source}, args=["--catch-up"], status=status)
    result.assert_says(words)
    assert "follow" in result.err


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_pipeline_saved_on_windows(tailrace, encoding):
    text = "# Rows\n\nsource:\n  path: >-\n    feed\n  format: json\nsink:\n  path: '-'"
    tailrace.write("feed", CLEAN)
    tailrace.write("pipeline.yaml", text.replace("\n", "\r\n").encode(encoding))
    assert tailrace.call("run", "pipeline.yaml").out == CLEAN


def test_a_changeitem_array_is_a_message_and_an_array_of_those_is_not(tailrace):
    item = {"kind": "insert", "schema": "shop", "table": "orders", "columnnames": ["id"]}
    messages = [[item | {"columnvalues": [n]}, item | {"columnvalues": [n + 1]}] for n in (0, 2)]
    clean = json_lines(messages)
    for feed in (clean, b"\n".join(map(pretty, messages)), pretty(messages)):
        assert read(tailrace, feed, {"format": "changeitem"}, sink={}).out == clean
