"""`follow: true`, and rotation."""

import gzip
import os
import signal

import pytest

from harness import FAILED, MISCONFIGURED, SMALL_CHUNKS
from live import Live, rows
from rotating import Log

FOLLOW = {"path": "feed.jsonl", "follow": True, "rotation_wait_ms": 50}
ROTATIONS = pytest.mark.parametrize("rotate", [Log.rename, Log.copy_and_truncate])


@pytest.fixture
def log(tailrace):
    return Log(tailrace.folder)


def catch_up(tailrace, *args, status=0, **settings):
    run = Live(tailrace, FOLLOW, args=["--catch-up", *args], **settings)
    result = run.finish(status)
    result.out = run.out
    return result


def freeze(run):
    run.process.send_signal(signal.SIGSTOP)
    os.waitpid(run.process.pid, os.WUNTRACED)


@pytest.mark.parametrize("state", ["state", None])
def test_it_waits_for_the_file_and_for_each_line_feed(tailrace, state):
    source = {**FOLLOW, "path": "later/feed.jsonl"}
    run = Live(tailrace, source, state=state, metrics={"listen": "127.0.0.1:0"})
    run.wait_for(lambda: run.get("/readyz")[0] == 200)
    log = Log(tailrace.write("later/feed.jsonl", "\ufeff").parent)
    log.append(rows([1]) + b'{"id":2}')
    run.wait_for_output(rows([1]))
    log.append(b'\n{"id"')
    run.wait_for_output(rows([1, 2]))
    run.stop()
    assert run.out == rows([1, 2])


@ROTATIONS
def test_rotation_as_it_runs(tailrace, log, rotate):
    run = Live(tailrace, FOLLOW)
    for number in range(4):
        log.append(rows([number]))
        run.wait_for_output(rows(range(number + 1)))
        rotate(log)
    run.stop()


@ROTATIONS
@pytest.mark.parametrize("down", [False, True])
def test_rotations_that_it_did_not_see(tailrace, log, rotate, down):
    log.append(rows([99]), rotated=1)  # From before the first run.
    log.append(rows([0]))
    run = Live(tailrace, FOLLOW)
    run.wait_for_output(rows([0]))
    run.stop() if down else freeze(run)
    for number in range(1, 22):
        log.append(rows([number]))
        rotate(log)
    log.append(rows([22]))
    if down:
        run = Live(tailrace, FOLLOW)
    run.process.send_signal(signal.SIGCONT)
    run.wait_for_output(rows(range(23)))


def test_a_writer_may_go_on_in_the_renamed_file(tailrace, log):
    log.append(rows([0]))
    run = Live(tailrace, {**FOLLOW, "rotation_wait_ms": 1500})
    run.wait_for_output(rows([0]))
    log.rename()
    log.append(rows([1]), rotated=1)
    run.wait_for_output(rows([0, 1]))
    log.append(rows([3]))
    log.append(b'{"id":2}', rotated=1)  # Its last line needs no line feed.
    run.wait_for_output(rows(range(4)))
    log.append(rows([9]), rotated=1)
    run.wait_for(lambda: "rotation_wait_ms" in run.log)
    log.rename()
    log.append(rows([4]))
    run.wait_for_output(rows(range(5)))


def test_a_file_that_is_moved_away_or_removed_is_finished_first(tailrace, log):
    log.append(rows([0]))
    run = Live(tailrace, FOLLOW)
    run.wait_for_output(rows([0]))
    freeze(run)
    log.append(rows([1]))
    log.path.unlink()
    log.append(rows([2]))
    run.process.send_signal(signal.SIGCONT)
    run.wait_for_output(rows(range(3)))
    tailrace.write("saved", rows([2, 3])).rename(log.path)  # As an editor saves it.
    run.wait_for_output(rows(range(4)))


def test_truncation_without_a_copy_starts_again_with_a_warning(tailrace, log):
    log.append(rows([0]))
    run = Live(tailrace, FOLLOW)
    run.wait_for_output(rows([0]))
    log.path.write_bytes(rows([1, 2]))
    run.wait_for_output(rows(range(3)))
    run.stop().assert_says("truncated")


def test_lines_that_were_read_but_missed_by_the_copy_are_not_repeated(tailrace, log):
    log.append(rows(range(3)))
    catch_up(tailrace)
    log.append(rows(range(2)), rotated=1)
    log.path.write_bytes(rows([3]))
    assert catch_up(tailrace).out == rows(range(4))


@ROTATIONS
@pytest.mark.parametrize("written", [0, 4])
def test_rotation_before_the_first_line_loses_nothing(tailrace, log, rotate, written):
    log.append(rows([0])[:written])
    catch_up(tailrace)
    log.append(rows([0])[written:])
    rotate(log)
    log.append(rows([1]))
    assert catch_up(tailrace).out == rows([0, 1])


def test_dated_names_are_rotated_files_and_numbered_neighbours_are_not(tailrace, log):
    log.append(rows([0]))
    catch_up(tailrace)
    tailrace.write("feed-2.jsonl", rows([99]))
    for number, name in enumerate(["any.name", "feed.jsonl-20270102", "feed-2027-01-03.jsonl"], 1):
        log.append(rows([number]))
        os.utime(log.path, (number, number))
        log.path.rename(tailrace.folder / name)
    log.append(rows([4]))
    assert catch_up(tailrace).out == rows(range(5))


@pytest.mark.parametrize(
    ("number", "words"), [(3, "is not in its folder"), (2, "removed before it was read")]
)
def test_unread_data_that_is_gone_stops_the_run_until_it_is_back(tailrace, log, number, words):
    log.append(rows([0]))
    catch_up(tailrace)
    for row in range(1, 4):
        log.append(rows([row]))
        log.rename()
    away = log.rotated(number).rename(tailrace.write("away/file", b""))
    catch_up(tailrace, status=FAILED).assert_says(words)
    away.rename(log.rotated(number))
    assert catch_up(tailrace).out == rows(range(4))


def test_a_compressed_file_stops_the_run_only_if_it_is_unread(tailrace, log):
    def compress():
        path = tailrace.write("feed.jsonl.1.gz", gzip.compress(log.rotated(1).read_bytes()))
        log.rotated(1).unlink()
        return path

    log.append(rows([0]))
    run = Live(tailrace, FOLLOW)
    run.wait_for_output(rows([0]))
    log.rename()
    os.utime(compress(), (2e9, 2e9))
    log.append(rows([1]))
    os.utime(log.path, (2.1e9, 2.1e9))
    run.wait_for_output(rows([0, 1]))
    run.stop()

    log.rename()
    log.append(rows([2]))
    log.rename()
    os.utime(compress(), (2.2e9, 2.2e9))
    log.append(rows([3]))
    os.utime(log.path, (2.3e9, 2.3e9))
    catch_up(tailrace, status=FAILED).assert_says("feed.jsonl.1.gz", "Decompress")


@ROTATIONS
def test_each_file_has_its_own_line_numbers(tailrace, log, rotate):
    log.append(rows(range(5)))
    catch_up(tailrace)
    log.append(b"{oops\n")
    rotate(log)
    log.append(rows([5]) + b"{oops\n" + rows([6]))
    catch_up(tailrace, status=FAILED).assert_says("feed.jsonl.1:6", "feed.jsonl:6")
    catch_up(tailrace, "--skip", "feed.jsonl:6", status=FAILED).assert_says("feed.jsonl:2")
    assert catch_up(tailrace, "--skip", "feed.jsonl:2").out == rows(range(7))


def test_a_line_that_is_too_long_is_one_bad_message(tailrace, log):
    log.append(rows([0]) + b'{"id":"%s"}\n' % (b"x" * 99_999) + rows([1]))
    limits = {**SMALL_CHUNKS, "message_bytes": 4096}
    catch_up(tailrace, status=FAILED, limits=limits).assert_says("feed.jsonl:2")
    assert catch_up(tailrace, "--skip", "feed.jsonl:2", limits=limits).out == rows([0, 1])


def test_a_plain_run_can_become_a_follow(tailrace, log):
    log.append(rows([99]), rotated=1)
    log.append(rows([0]))
    Live(tailrace, {"path": "feed.jsonl"}).finish()
    log.append(rows([1]))
    log.rename()
    log.append(rows([2]))
    assert catch_up(tailrace).out == rows(range(3))


@pytest.mark.parametrize("path", ["-", "pipe"])
def test_a_pipe_cannot_be_followed(tailrace, path):
    os.mkfifo(tailrace.folder / "pipe")
    run = Live(tailrace, {**FOLLOW, "path": path}, state=None)
    run.finish(MISCONFIGURED).assert_says("regular file")


def test_a_rotated_file_that_begins_like_a_finished_one_is_read(tailrace, log):
    log.append(rows([0]))
    catch_up(tailrace)
    for numbers in ([0, 1, 2], [3]):
        log.rename()
        log.append(rows(numbers))
    assert catch_up(tailrace).out == rows([0, 0, 1, 2, 3])


def test_a_bad_first_line_can_be_mended(tailrace, log):
    log.append(b'{"id":1\n' + rows([2]))
    catch_up(tailrace, status=FAILED)
    tailrace.write("feed.jsonl", rows([1, 2]))
    assert catch_up(tailrace).out == rows([1, 2])


def test_skip_is_for_one_message_and_not_for_that_line_of_each_file(tailrace, log):
    log.append(rows([1]) + b"bad\n")
    catch_up(tailrace, status=FAILED)
    log.rename()
    log.append(rows([2]) + b"worse\n" + rows([3]))
    assert catch_up(tailrace, "--skip", "feed.jsonl:2", status=FAILED).out == rows([1, 2])


def test_catching_up_names_a_line_that_is_held_back(tailrace, log):
    log.append(rows([1]) + b'{"id":2}')
    catch_up(tailrace).assert_says("last 8 bytes", "line feed")
    log.append(b"\n")
    result = catch_up(tailrace)
    assert result.out == rows([1, 2]) and "warning" not in result.err
