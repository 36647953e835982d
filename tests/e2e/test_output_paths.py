"""File sinks whose path holds {table}, {shard} or {topic}."""

from urllib.parse import unquote

import pytest

from feeds import (
    ORDERS,
    RETURNS,
    SHARD_BY_STATUS,
    SPLIT_BY_STATUS,
    begin,
    heartbeat,
    order,
)
from harness import SMALL_CHUNKS
from wire import parse_events


def run(tailrace, feed, steps, template, **settings):
    """The events of each file written, by its path under out/."""
    result = tailrace.run(
        feed, steps, sink={"path": f"out/{template}", "framing": "value"}, **settings
    )
    assert result.out == b""
    assert {path.name for path in tailrace.folder.iterdir()} == {
        "feed.jsonl",
        "pipeline.yaml",
        "out",
    }
    root = tailrace.folder / "out"
    files = [path for path in root.rglob("*") if path.is_file()]
    return {str(path.relative_to(root)): parse_events(path.read_bytes()) for path in files}


def ids(files):
    return {name: [event.id for event in events] for name, events in files.items()}


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("{table}.jsonl", {"public.orders.jsonl": [1, 3], "public.returns.jsonl": [2]}),
        ("{topic}", {"srv.public.orders": [1, 3], "srv.public.returns": [2]}),
        ("part-{shard}", {"part-0": [1, 2], "part-1": [3]}),
        (
            "a/{table}/{shard}",
            {"a/public.orders/0": [1], "a/public.returns/0": [2], "a/public.orders/1": [3]},
        ),
    ],
)
def test_each_name_gets_its_own_file(tailrace, template, expected):
    feed = [
        ORDERS.insert(order(1)),
        RETURNS.insert(order(2)),
        ORDERS.insert(order(3, status="new")),
    ]
    assert ids(run(tailrace, feed, [SHARD_BY_STATUS], template)) == expected


def test_a_truncate_reaches_the_file_of_every_shard(tailrace):
    feed = [ORDERS.insert(order(1)), ORDERS.truncate()]
    files = run(tailrace, feed, [SHARD_BY_STATUS], "{shard}")
    ops = {name: "".join(event.op for event in events) for name, events in files.items()}
    assert ops == {"0": "ct", "1": "t", "2": "t", "3": "t"}


def test_markers_have_a_file_of_their_own(tailrace):
    files = run(tailrace, [begin(), ORDERS.insert(order(1)), heartbeat()], [], "{table}.jsonl")
    assert ids(files) == {"@markers.jsonl": [None, None], "public.orders.jsonl": [1]}


def test_names_made_from_data_stay_in_their_folder_and_apart(tailrace):
    values = [
        "../../escape",
        "a/b",
        "a%2Fb",
        "a_b",
        "",
        ".",
        "line\nbreak",
        "nul\0a",
        "nul\0b",
        "é",
    ]
    feed = [ORDERS.insert(order(n, status=value)) for n, value in enumerate(values)]
    files = ids(run(tailrace, feed, [SPLIT_BY_STATUS], "{table}"))
    assert all("/" not in name and name.isprintable() for name in files)
    decoded = {unquote(name): found for name, found in files.items()}
    assert decoded == {f"public.orders/{value}": [n] for n, value in enumerate(values)}


def test_a_leading_dot_is_encoded(tailrace):
    files = run(tailrace, [ORDERS.insert(order(1), topic="..")], [], "{topic}/rows")
    assert [name.upper() for name in files] == ["%2E./ROWS"]


def test_more_files_than_may_be_open_at_once(tailrace):
    feed = [ORDERS.insert(order(n, status=str(n % 12))) for n in range(240)]
    step = {"split": {"columns": ["status"], "separator": "_"}}
    files = run(tailrace, feed, [step], "{table}", limits=SMALL_CHUNKS | {"open_files": 2})
    assert ids(files) == {f"public.orders_{n}": list(range(n, 240, 12)) for n in range(12)}


def test_a_second_run_replaces_the_files_of_the_first(tailrace):
    run(tailrace, [ORDERS.insert(order(n)) for n in range(5)], [], "{table}")
    assert ids(run(tailrace, [ORDERS.insert(order(9))], [], "{table}")) == {"public.orders": [9]}
