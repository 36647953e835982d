"""A lake's tables, folders and settings: Skippr's examples, and the right result for its faults."""

import pytest

from harness import FAILED, MISCONFIGURED
from lakes import Lake, pq

NULL = "__HIVE_DEFAULT_PARTITION__"


@pytest.fixture
def lake(tailrace):
    return Lake(tailrace)


def numbered(field, values):
    return [{"id": number, field: value} for number, value in enumerate(values)]


def test_the_manuals_first_example(lake):
    rows = [
        {"id": 1, "event_type": "signup", "created_at": "2026-10-09T10:00:00Z", "customer_id": 9},
        {"id": 2, "event_type": "purchase", "created_at": "2026-10-10", "customer_id": 1, "sum": 5},
        {"id": 3, "event_type": "signup", "created_at": "2026-10-09T23:59:59Z", "customer_id": 2},
    ]
    lake.write(
        rows,
        namespace_fields="event_type",
        batch_time_fields="created_at",
        batch_time_unit="day",
        batch_order_fields="customer_id",
    )
    assert lake.folders() == {
        "signup/year=2026/month=10/day=9": [3, 1],
        "purchase/year=2026/month=10/day=10": [2],
    }
    day = {"year": 2026, "month": 10, "day": 9}
    assert lake.rows("signup") == [rows[0] | day, rows[2] | day]


def test_field_folders_come_before_prefixed_time_folders(lake):
    rows = [
        {"id": 1, "country": "GB", "product": {"category": "Home & Garden"}, "at": 1791540000},
        {"id": 2, "country": "US", "product.category": "flat"},
    ]
    lake.write(
        rows,
        batch_partition_fields="country, product.category",
        event_time=["absent", "at"],
        batch_time_unit="minute",
        time_partition_prefix="p_",
    )
    times = "/".join(f"p_{unit}={NULL}" for unit in ("year", "month", "day", "hour", "minute"))
    assert lake.folders() == {
        "events/p_country=GB/p_category=Home & Garden/"
        "p_year=2026/p_month=10/p_day=9/p_hour=10/p_minute=0": [1],
        f"events/p_country=US/p_category=flat/{times}": [2],
    }
    assert [(row["p_country"], row["p_hour"]) for row in lake.rows()] == [("GB", 10), ("US", None)]


def test_each_partition_value_has_its_own_folder_and_reads_back(lake):
    values = [
        *(
            "4xx",
            "5xx",
            "a-b",
            "A B",
            "a b",
            "東京",
            "大阪",
            "Zürich",
            "",
            " ",
            "007",
            "a+b",
            "NULL",
        ),
        *("../a/b", "/etc/passwd", "..", ".", "a\\b", "a=b", "100%", "%2F", "*?[]{}", "a\nb\t\0"),
        *(5, 2.5, True, None),
    ]
    lake.write([*numbered("v", values), {"id": 99}], batch_partition_fields="v")
    texts = [*values[:-4], "5", "2.5", "true", None, None]
    assert [row["p_v"] for row in lake.rows()] == texts
    folders = lake.folders()
    assert len(folders) == len(values)
    assert {"events/p_v=..%2Fa%2Fb", "events/p_v=東京", f"events/p_v={NULL}"} < folders.keys()
    assert {path.name for path in lake.tailrace.folder.iterdir()} == {
        "feed.jsonl",
        "pipeline.yaml",
        "lake",
    }


def test_long_and_reserved_values_stay_apart(lake):
    values = ["é/" * 300 + "a", "é/" * 300 + "b", NULL, None, "__OTHER__"]
    lake.write(numbered("v", values), batch_partition_fields="v")
    assert len(lake.folders()) == len(values)
    assert lake.pyarrow().sort_by("id")["v"].to_pylist() == values


def test_absent_empty_and_disallowed_values_are_kept_apart(lake):
    rows = numbered("country", ["GB", "US", "FR", "", None, "DE"])
    lake.write(rows, batch_partition_fields="country", partition_allowed_values=" GB , us")
    assert lake.folders() == {
        "events/p_country=GB": [0],
        "events/p_country=US": [1],
        "events/p_country=__OTHER__": [2, 3, 5],
        f"events/p_country={NULL}": [4],
    }


def test_each_row_finds_its_own_table(lake):
    pairs = [
        *(("Shoes", "Trail Run"), (None, None), ("a_b", "c"), ("a", "b_c"), (None, "x"), (7, None)),
        *(
            (True, 1.5),
            ("4xx", ""),
            ("5xx", ""),
            ("東京", ""),
            ("../..", ""),
            ("Shoes", "Trail Run"),
        ),
    ]
    rows = [{"id": n, "kind": kind, "sub": {"kind": sub}} for n, (kind, sub) in enumerate(pairs)]
    result = lake.write(rows, namespace_fields="kind, sub.kind", format="json")
    result.assert_says("collide", "a_b_c")
    folders = lake.folders()
    (second,) = [name for name in folders if name.startswith("a_b_c_")]
    expected = {"shoes_trail_run": [0, 11], "events": [1], "a_b_c": [2], second: [3], "x": [4]}
    expected |= {"item_7": [5], "true_1_5": [6], "4xx": [7], "5xx": [8], "東京": [9], "table": [10]}
    assert folders == expected

    lake.write([rows[3], rows[2]], namespace_fields="kind,sub.kind", format="json")
    assert lake.folders() == expected | {"a_b_c": [2, 2], second: [3, 3]}


TIMES = {
    "2025/3/4/10": [
        *(1741082400, "1741082400", 1741082400123, 1741082400123456, 1741082400123456789),
        *(
            "2025-03-04T10:00:00Z",
            "2025-03-04 10:00:00z",
            "2025-03-04T10:00:00.5",
            "20250304100000",
        ),
        *("2025-03-04 10:00:00.123", "2025-03-04 10:00:00 UTC", "2025-03-04T10:00:00,5 GMT"),
        *("2025-03-04T12:00:00+0200", "2025-03-04T12:00:00+02", "2025-03-04T04:30:00-05:30"),
        *(
            ' "2025-03-04T10:00:00Z" ',
            "Tue, 04 Mar 2025 10:00:00 +0000",
            "Tue Mar  4 10:00:00 2025",
        ),
        *("Tue, 04 Mar 2025 05:00:00 EST", "Tuesday, 04-Mar-25 10:00:00 GMT"),
    ],
    "2025/3/4/0": ["2025-03-04", "20250304"],
    "1969/12/31/23": [-1, "1969-12-31T23:59:59Z"],
    "2001/1/1/0": [
        None,
        1.5,
        "soon",
        "2025-02-30",
        -(2**63),
        10**30,
        "",
        {},
        "2025-03-04 10:00 XY",
    ],
}


def test_the_first_field_that_holds_a_time_is_used(lake):
    # The most negative integer counts nanoseconds.
    expected = [(folder, t) for folder, times in TIMES.items() for t in times]
    rows = [{"id": n, "at": time, "then": "2001-01-01"} for n, (_, time) in enumerate(expected)]
    lake.write(rows, batch_time_fields="at , then", batch_time_unit="hour")
    found = ["{year}/{month}/{day}/{hour}".format(**row) for row in lake.rows()]
    assert found == ["1677/9/21/0" if t == -(2**63) else folder for folder, t in expected]


def test_a_stated_unit_wins_over_the_digits(lake):
    rows = numbered("at", [86_400_000, -(2**63)])
    lake.write(rows, batch_time_fields="at", batch_time_unit="day", epoch_unit="ms")
    assert [(row["year"], row["day"]) for row in lake.rows()] == [(1970, 2), (None, None)]


def test_a_variable_stands_in_for_a_key_that_is_missing_or_blank(lake):
    env = {
        "TRANSFORM_NAMESPACE_FIELDS": "b",
        "TRANSFORM_BATCH_PARTITION_FIELDS": "a, b",
        "TRANSFORM_PARTITION_ALLOWED_VALUES": "x",
        "TRANSFORM_BATCH_TIME_FIELDS": "at",
        "TRANSFORM_BATCH_TIME_UNIT": "year",
        "TRANSFORM_TIME_PARTITION_PREFIX": "t_",
        "TRANSFORM_BATCH_ORDER_FIELDS": "id",
    }
    rows = [{"id": n, "a": "x", "b": "y", "at": 0} for n in (2, 1)]
    lake.write(rows, env=env, namespace_fields="a", batch_time_unit=" ", batch_order_fields=None)
    assert lake.folders() == {"x/p_a=x/p_b=__OTHER__/t_year=1970": [1, 2]}


MISSING = "Config dependency missing"


@pytest.mark.parametrize(
    ("keys", "env", "facts"),
    [
        ({"batch_time_unit": "day"}, {}, [MISSING, "TRANSFORM_BATCH_TIME_FIELDS"]),
        (
            {},
            {"TRANSFORM_PARTITION_ALLOWED_VALUES": "a", "TRANSFORM_BATCH_PARTITION_FIELDS": ""},
            [MISSING, "TRANSFORM_PARTITION_ALLOWED_VALUES", "TRANSFORM_BATCH_PARTITION_FIELDS"],
        ),
        ({"event_time": "t"}, {"TRANSFORM_BATCH_TIME_UNIT": "week"}, ["TRANSFORM_BATCH_TIME_UNIT"]),
        ({"batch_partition_fields": "a.id,b.id"}, {}, ["p_id"]),
        ({"time_partition_prefix": "../"}, {}, ["time_partition_prefix"]),
        ({"format": "debezium"}, {}, ["parquet"]),
        ({"path": "s3://bucket/lake"}, {}, ["local folder"]),
        ({"top": {"on_error": {"dead_letter": {"type": "lake", "path": "x"}}}}, {}, ["not rows"]),
    ],
)
def test_a_mistake_stops_the_run_before_it_writes(lake, keys, env, facts):
    lake.write([{"id": 1}], env=env, status=MISCONFIGURED, **keys).assert_says(*facts)
    assert not lake.path.exists()


def test_a_field_that_never_matched_is_named(lake):
    rows = [{"id": 2, "t": "a", "n": 1}, {"id": 1, "t": "a", "n": 0}, {"id": 3, "t": "b"}]
    keys = {"batch_order_fields": "typo,n", "batch_partition_fields": "lost"}
    result = lake.write(rows, namespace_fields="t", **keys)
    assert 'batch_order_fields never matched any namespace during this run: ["typo"]' in result.err
    result.assert_says("batch_partition_fields never matched", "lost")
    assert list(lake.folders().values()) == [[1, 2], [3]]


def test_paths_hold_nothing_that_a_step_hides(lake):
    row = {"id": 1, "email": "ada@secret", "card": "4111secret", "user": {"ssn": "078secret"}}
    steps = [
        {"mask": {"columns": ["email", "user.ssn"], "salt": "pepper"}},
        {"columns": {"exclude": ["card"]}},
    ]
    keys = {"namespace_fields": "card,email", "batch_partition_fields": "email,card,user.ssn"}
    lake.write([row], steps=steps, **keys).assert_hides("secret")
    (file,) = lake.files()
    (written,) = pq.ParquetFile(file).read().to_pylist()
    assert file.parts[-4:-1] == (
        f"p_email={written['email']}",
        f"p_card={NULL}",
        f"p_ssn={written['user']['ssn']}",
    )
    for path in lake.path.rglob("*"):
        assert "secret" not in str(path.relative_to(lake.path))
        assert path.is_dir() or b"secret" not in path.read_bytes()


@pytest.mark.parametrize(
    ("line", "fact"),
    [
        (b"{}", "no columns"),
        (b'{"id":2,"Year":5}', "time_partition_prefix"),
        (rb'{"id":2,"text":"\ud83d"}', "surrogate"),
        (b"{%s}" % b",".join(b'"c%d":0' % n for n in range(4097)), "4096"),
    ],
    ids=["empty", "folder", "surrogate", "wide"],
)
def test_a_row_that_cannot_land_is_a_bad_message(lake, line, fact):
    feed = b'{"id":1}\n%s\n{"id":3}\n' % line
    keys = {"event_time": "id", "batch_time_unit": "year", "format": "json"}
    lake.write(feed, status=FAILED, **keys).assert_says("feed.jsonl:2", fact)
    assert lake.lines() == [{"id": 1}]


def test_a_bad_row_leaves_no_column_behind(lake):
    wide = {f"c{n}": 0 for n in range(4097)}
    rows = [{"id": 1}, wide, {"stray": 1, "__filename": "a"}, {"id": 2, "new": 3}]
    top = {"on_error": {"dead_letter": {"path": "letters.jsonl"}}}
    lake.write(rows, top=top).assert_says("4096", "__filename")
    assert lake.rows() == [{"id": 1, "new": None}, {"id": 2, "new": 3}]


def test_a_trial_leaves_the_lake_alone(lake):
    rows = [{"id": 1}]
    assert lake.write(rows, args=["-o", "-"]).out == b'{"id":1}\n'
    lake.write(rows, args=["-i", "feed.jsonl"], status=MISCONFIGURED).assert_says("-o")
    lake.tailrace.call("check", "pipeline.yaml", "-i", "feed.jsonl")
    assert not lake.path.exists()
