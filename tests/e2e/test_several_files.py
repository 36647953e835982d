"""Lists of files and globs: their order, their errors, and going on in them."""

import gzip
import json
import os

import pytest

from harness import FAILED, MISCONFIGURED, REFUSED
from live import rows
from saved import STATE, TINY_CHUNKS, prepare, read, zstd

PARTS = {"path": "in/*"}


def write(tailrace, **files):
    for name, data in files.items():
        tailrace.write(f"in/{name}", data)


def resume(tailrace, source=PARTS, **options):
    return read(tailrace, None, source, **STATE, **TINY_CHUNKS, **options)


def test_each_file_has_its_own_form(tailrace):
    write(
        tailrace,
        a="\ufeff".encode() + rows(range(50)).rstrip(),
        b=b"",
        c=gzip.compress("\ufeff".encode() + rows(range(50, 60))),
        d=json.dumps([{"id": 60}], indent=1),
        e=zstd(rows([61])),
        f="\ufeff".encode() + rows(range(62, 99)),
    )
    (tailrace.folder / "in/folder").mkdir()
    assert read(tailrace, None, PARTS, **TINY_CHUNKS).out == rows(range(99))


@pytest.mark.parametrize(
    "names",
    [
        ["p-1", "p-2", "p-10", "q"],
        ["0F", "19", "2A", "A0"],
        ["o-9-9.j", "o-9-30.j", "o-10-1.j"],
        ["o-9-30.j", "o-10-1.j"],
        ["z09", "z010"],
    ],
)
def test_a_glob_is_read_in_order(tailrace, names):
    write(tailrace, **{name: rows([n]) for n, name in enumerate(names)})
    assert read(tailrace, None, PARTS).out == rows(range(len(names)))


def test_a_list_keeps_its_order_and_a_glob_adds_no_file_twice(tailrace):
    write(tailrace, z=rows([0]), b=rows([1]), c=rows([2]), a=rows([3]))
    assert read(tailrace, None, {"path": ["in/z", "in/*", "in/?", "in/a"]}).out == rows(range(4))


def test_brackets_in_a_name_or_in_the_pipelines_folder_are_no_glob(tailrace):
    for name, number in {"a[1]": 0, "a1": 9, "b1": 1}.items():
        tailrace.write(f"[x]/{name}", rows([number]))
    tailrace.write("[x]/p.yaml", "source: {path: ['a[1]', 'b[1]'], format: json}")
    assert tailrace.call("run", "[x]/p.yaml").out == rows([0, 1])


def test_the_input_option_may_be_repeated(tailrace):
    write(tailrace, a=rows([2]), b=rows([3]), c=rows([0]))
    prepare(tailrace, {})
    args = ["-i", "in/c", "-i", "-", "-i", "in/[ab]", "pipeline.yaml"]
    assert tailrace.call("run", *args, send=rows([1])).out == rows(range(4))
    tailrace.call("check", *args, send=rows([1])).assert_says("4 events")


@pytest.mark.parametrize("missing", ["in/*.gz", "in/b"])
def test_a_missing_file_is_known_before_any_is_read(tailrace, missing):
    write(tailrace, a=rows([0]))
    result = read(tailrace, None, {"path": ["in/a", missing]}, status=MISCONFIGURED)
    result.assert_says(missing)
    assert result.out == b""


@pytest.mark.parametrize("args", [[], ["-i", "in/a"], ["-i", "link*"]], ids=str)
def test_no_sink_overwrites_an_input(tailrace, args):
    write(tailrace, a=rows([0]), b=rows([1]))
    os.link(tailrace.folder / "in/b", tailrace.folder / "link")
    source = {} if "link*" in args else PARTS
    read(tailrace, None, source, args=[*args, "-o", "in/b"], status=REFUSED).assert_says("input")
    assert (tailrace.folder / "in/b").read_bytes() == rows([1])


def test_an_error_names_its_file_and_line(tailrace):
    write(tailrace, a=rows(range(30)), b=rows([30]) + b'{"id":', c=rows([31]) + b"{oops\n")
    result = resume(tailrace, status=FAILED)
    result.assert_says("in/b:2")
    assert result.out == rows(range(31))
    resume(tailrace, args=["--skip", "2"], status=FAILED).assert_says("in/c:2")
    assert resume(tailrace, args=["--skip", "c:2"]).out == rows(range(32))


def test_each_run_reads_only_what_is_new(tailrace):
    write(tailrace, a=rows(range(20)))
    assert resume(tailrace, {"path": "in/a"}).out == rows(range(20))
    for files, total in [
        ({"a": rows(range(30)), "b": gzip.compress(rows(range(30, 50)))}, 50),
        ({}, 50),
        ({"b": gzip.compress(rows(range(30, 60))), "c": rows(range(60, 70))}, 70),
    ]:
        write(tailrace, **files)
        assert resume(tailrace).out == rows(range(total))
    (tailrace.folder / "in/a").unlink()
    write(tailrace, c=rows(range(60, 80)))
    assert resume(tailrace).out == rows(range(80))
    assert resume(tailrace, {"path": "in/c"}).out == rows(range(80))


@pytest.mark.parametrize("files", [{"a": rows([9])}, {"b": rows([0, 9])}], ids=["new", "grown"])
def test_older_changes_do_not_follow_newer_ones_unasked(tailrace, files):
    write(tailrace, b=rows([0]), c=rows([1]))
    resume(tailrace)
    write(tailrace, **files)
    resume(tailrace, status=FAILED).assert_says(
        f"in/{min(files)} is new or has changed", "--accept-changes"
    )
    assert resume(tailrace, args=["--accept-changes"]).out == rows([0, 1, 9])


def test_a_file_that_is_gone_must_have_been_finished(tailrace):
    write(tailrace, a=rows([0]) + b"{oops\n", b=rows([1]))
    resume(tailrace, status=FAILED)
    (tailrace.folder / "in/a").unlink()
    resume(tailrace, status=FAILED).assert_says("in/a", "line 1")
    assert resume(tailrace, args=["--accept-changes"]).out == rows([0, 1])
    (tailrace.folder / "in/b").unlink()
    tailrace.write("in/b.gz", gzip.compress(rows([1])))
    resume(tailrace, status=FAILED).assert_says("in/b", "compressed")


@pytest.mark.parametrize(
    "settings",
    [{"sink": {"path": "{table}.jsonl"}}, {"on_error": {"dead_letter": {"path": "./dead.jsonl"}}}],
    ids=["sink", "letters"],
)
def test_no_output_may_match_a_glob_even_before_it_is_there(tailrace, settings):
    tailrace.write("a.jsonl", rows([0]))
    result = read(tailrace, None, {"path": "*.jsonl"}, status=MISCONFIGURED, **settings)
    result.assert_says("glob", "another folder")
    assert [path.name for path in tailrace.folder.glob("*.jsonl")] == ["a.jsonl"]
