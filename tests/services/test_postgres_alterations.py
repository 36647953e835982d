"""What the postgres source does when tables are renamed, moved, replaced or retyped."""

import json
import threading

import pytest
import yaml

from harness import FAILED, REFUSED, read_line
from postgres_pipeline import LONG, LONG_COLUMN, Pipeline, brief, replay, rows_of
from waiting import wait_until
from wire import parse_events

TABLES = """CREATE TABLE users (id int PRIMARY KEY, email text, n int);
            INSERT INTO users VALUES (1, 'hush', 1), (2, 'hush', 2)"""
PARTITIONS = """CREATE TABLE events (id int PRIMARY KEY, email text) PARTITION BY RANGE (id);
                CREATE TABLE low PARTITION OF events FOR VALUES FROM (0) TO (10);
                CREATE TABLE high PARTITION OF events FOR VALUES FROM (10) TO (100000);
                INSERT INTO events VALUES (1, 'hush'), (11, 'hush')"""
RENAME = "ALTER TABLE users RENAME TO people; UPDATE people SET n = 5"
DETACH = "ALTER TABLE events DETACH PARTITION low; INSERT INTO low VALUES (2, 'hush')"
RENAME_ROOT = "INSERT INTO events VALUES (2, 'hush'); ALTER TABLE events RENAME TO log"
AS_ONE = {"rename": {"events": "ev"}}
TRUNCATE = ("t", None)


def mask(*tables):
    return {"mask": {"tables": list(tables), "columns": ["email"], "salt": "pepper"}}


def exclude(*tables):
    return {"tables": {"exclude": list(tables)}}


def named(events):
    return [(event.table.removeprefix("public."), event.op, event.id) for event in events]


@pytest.fixture
def pipeline(tailrace, database):
    return Pipeline(tailrace, database)


@pytest.fixture
def start(pipeline, database):
    def run(tables, *steps):
        database.execute(f"{tables}; CREATE PUBLICATION feed FOR ALL TABLES")
        pipeline.steps.extend(steps)
        return pipeline.catch_up()

    return run


@pytest.mark.parametrize("step", [mask, exclude])
@pytest.mark.parametrize(
    ("tables", "change", "old", "new"),
    [
        (TABLES, RENAME, "users", "people"),
        (TABLES, f"{RENAME}; ALTER TABLE people RENAME TO folk", "users", "folk"),
        (PARTITIONS, RENAME_ROOT, "events", "log"),
        (PARTITIONS, DETACH, "events", "low"),
    ],
    ids=["rename", "twice", "root", "detach"],
)
def test_a_new_name_does_not_switch_a_step_off(
    pipeline, database, start, step, tables, change, old, new
):
    start(tables, step(old))
    database.execute(change)
    for args in ([], [], ["--snapshot"]):
        assert pipeline.catch_up(*args, status=FAILED) == []
        pipeline.result.assert_says("pipeline.yaml:7", f"public.{old}", f"public.{new}")
        pipeline.result.assert_says("Name both", "--accept-changes")
    pipeline.steps[:] = [step(old, new)]
    assert bool(pipeline.catch_up()) == (step is mask)
    assert b"hush" not in pipeline.file.read_bytes()


def test_a_roster_of_an_earlier_release_is_read(pipeline, database, start):
    start(PARTITIONS, mask("events"))
    path = pipeline.state / "checkpoint.json"
    saved = json.loads(path.read_text())
    for table in saved["position"]["tables"].values():
        table["root"] = table.pop("names")[0]
        del table["output"], table["former_outputs"]
    path.write_text(json.dumps(saved) + "\n")
    database.execute(DETACH)
    assert pipeline.catch_up(status=FAILED) == []
    pipeline.result.assert_says("another name")
    pipeline.steps[:] = [mask("events", "low")]
    assert named(pipeline.catch_up()) == [("low", "c", 2)]


def test_a_lapse_is_accepted_once(pipeline, database, start):
    start(TABLES, mask("users"))
    database.execute(RENAME)
    assert replay(pipeline.catch_up("--accept-changes")) == {
        "public.people": rows_of(database, "people")
    }
    database.execute("DELETE FROM people WHERE id = 1")
    assert brief(pipeline.catch_up()) == [("d", 1), ("tombstone", 1)]


@pytest.mark.parametrize(("tables", "change"), [(TABLES, RENAME), (PARTITIONS, DETACH)])
def test_a_running_pipeline_stops_at_a_lapse(pipeline, database, start, service, tables, change):
    start(tables, mask("users", "events"))
    run = service(pipeline.config, "--accept-changes")
    run.wait_for_log("running from")
    database.execute(change)
    run.finish(FAILED).assert_says("another name")
    assert pipeline.catch_up(status=FAILED) == []
    assert b"hush" not in pipeline.file.read_bytes()


def test_an_older_name_in_the_stream_is_judged(pipeline, database, start):
    start(TABLES, mask("users"))
    database.execute(f"{RENAME}; ALTER TABLE people RENAME TO users")
    for _ in range(2):
        assert pipeline.catch_up(status=FAILED) == []
        pipeline.result.assert_says("public.users", "public.people")
    events = pipeline.catch_up("--accept-changes")
    assert named(events) == [("users", *TRUNCATE), ("users", "r", 1), ("users", "r", 2)]
    assert b"hush" not in pipeline.file.read_bytes()


def test_a_table_that_takes_a_name_replaces_its_rows(pipeline, database, start):
    start(f"{TABLES}; CREATE TABLE next (id int PRIMARY KEY); INSERT INTO next VALUES (9)")
    database.execute("DROP TABLE users; ALTER TABLE next RENAME TO users")
    assert named(pipeline.catch_up()) == [("users", *TRUNCATE), ("users", "r", 9)]
    database.execute("CREATE TABLE next (id int PRIMARY KEY); INSERT INTO next VALUES (7)")
    pipeline.catch_up()
    assert replay(pipeline.events) == {
        "public.users": {9: {"id": 9}},
        "public.next": {7: {"id": 7}},
    }


def test_changes_follow_a_renamed_schema(pipeline, database, start, service):
    start(TABLES)
    run = service(pipeline.config)
    database.execute("UPDATE users SET n = 3")
    run.wait_until(lambda: len(pipeline.events) == 4, "the updates")
    database.execute("ALTER SCHEMA public RENAME TO shop")
    run.wait_for_log("copied table")
    database.execute("UPDATE shop.users SET n = 4")
    run.wait_until(lambda: len(pipeline.events) == 8, "the later updates")
    assert replay(pipeline.events)["shop.users"] == rows_of(database, "shop.users")


def test_a_rename_that_keeps_the_output_name_needs_no_copy(pipeline, database, start):
    start(TABLES)
    database.execute(f"DELETE FROM users WHERE id = 2; {RENAME}")
    pipeline.steps.append({"rename": {"people": "users"}})
    assert brief(pipeline.catch_up()) == [("d", 2), ("tombstone", 2), ("u", 1)]
    assert named(pipeline.catch_up("--snapshot")) == [("users", *TRUNCATE), ("users", "r", 1)]
    database.execute("TRUNCATE people")
    assert named(pipeline.catch_up()) == [("users", *TRUNCATE)]


def test_a_dropped_table_shares_no_name(pipeline, database, start):
    start(TABLES, {"rename": {"people": "users"}})
    database.execute("DROP TABLE users; CREATE TABLE people (id int PRIMARY KEY)")
    database.execute("INSERT INTO people VALUES (3)")
    assert replay(pipeline.catch_up()) == {"public.users": {3: {"id": 3}}}
    assert replay(pipeline.events) == {"public.users": {3: {"id": 3}}}
    database.execute("TRUNCATE people")
    assert brief(pipeline.catch_up()) == [TRUNCATE]


@pytest.mark.parametrize("options", [{}, {"on_truncate": "skip"}, {"on_truncate": "send"}])
def test_tables_of_one_name_are_replaced_together(pipeline, start, options):
    pipeline.sink.update(options)
    start(PARTITIONS, AS_ONE)
    for args in ([], ["low"]):
        assert brief(pipeline.catch_up("--snapshot", *args)) == [TRUNCATE, ("r", 1), ("r", 11)]


def test_their_truncate_reaches_every_subtable(pipeline, database, start):
    start(PARTITIONS, AS_ONE, {"split": {"columns": ["id"]}})
    truncated = [e.table for e in pipeline.catch_up("--snapshot") if e.op == "t"]
    assert sorted(truncated) == sorted(replay(pipeline.events)) and len(truncated) == 2


def test_a_new_partition_leaves_its_siblings_alone(pipeline, database, start):
    start(f"{PARTITIONS}; CREATE TABLE late (LIKE low INCLUDING ALL)", AS_ONE)
    database.execute(
        """CREATE TABLE empty PARTITION OF events FOR VALUES FROM (-10) TO (0);
           INSERT INTO late VALUES (-11); ALTER TABLE events ATTACH PARTITION late DEFAULT"""
    )
    assert named(pipeline.catch_up()) == [("ev", "r", -11)]
    database.execute(
        "DROP TABLE low; CREATE TABLE low PARTITION OF events FOR VALUES FROM (0) TO (10)"
    )
    assert brief(pipeline.catch_up()) == [TRUNCATE, ("r", 11), ("r", -11)]
    database.execute("TRUNCATE low")
    assert pipeline.catch_up(status=FAILED) == []
    pipeline.result.assert_says("on_truncate")


def test_a_shared_copy_survives_a_crash(pipeline, database, start):
    events = start(PARTITIONS, AS_ONE)
    database.execute("INSERT INTO events SELECT generate_series(12, 9000)")
    events += pipeline.catch_up()
    pipeline.sink["path"] = "-"
    pipeline.config["limits"] = {"chunk_bytes": 1024}
    pipeline.tailrace.write("stalled.yaml", yaml.safe_dump(pipeline.config))
    process = pipeline.tailrace.start("run", "stalled.yaml", "--snapshot")
    events += parse_events(read_line(process.stdout))
    wait_until(lambda: pipeline.states()["public.high"] == "started", "the second table")
    process.kill()
    process.wait()
    again = pipeline.call("run", "--catch-up").events
    assert [event.op for event in again].count("t") == 1
    assert replay(events + again) == {"public.ev": rows_of(database, "events")}


def test_a_partition_answers_to_every_ancestor(pipeline, database, start):
    start(
        """CREATE TABLE top (id int PRIMARY KEY, email text) PARTITION BY RANGE (id);
           CREATE TABLE mid PARTITION OF top FOR VALUES FROM (0) TO (10) PARTITION BY RANGE (id);
           CREATE TABLE leaf PARTITION OF mid DEFAULT; INSERT INTO top VALUES (1, 'hush')""",
        mask("mid"),
        {"rename": {"mid": "middle"}},
    )
    assert named(pipeline.catch_up("--snapshot", "mid"))[1:] == [("middle", "r", 1)]
    database.execute("INSERT INTO top VALUES (2, 'hush'); DROP TABLE top")
    assert named(pipeline.catch_up()) == [("middle", "c", 2)]
    assert b"hush" not in pipeline.file.read_bytes()


@pytest.mark.parametrize("table", ["users", "people"])
def test_a_new_column_does_not_cover_for_a_renamed_one(pipeline, database, start, table):
    start(TABLES, mask("users", "people"))
    database.execute("ALTER TABLE users RENAME email TO former; ALTER TABLE users ADD email text")
    database.execute("UPDATE users SET n = 3" if table == "users" else RENAME)
    for _ in range(2):
        assert pipeline.catch_up(status=FAILED) == []
        pipeline.result.assert_says('"email"', '"former"', "renamed")
    pipeline.steps[0]["mask"]["columns"].append("former")
    assert len(pipeline.catch_up()) == 2
    assert b"hush" not in pipeline.file.read_bytes()


def test_a_new_scale_does_not_move_rows(pipeline, database, start):
    start(TABLES, {"shard": {"count": 8}})
    database.execute("ALTER TABLE users ALTER id TYPE numeric(10, 2); UPDATE users SET n = 3")
    assert pipeline.catch_up(status=FAILED) == []
    pipeline.result.assert_says("with scale 2")
    assert [e.id for e in pipeline.catch_up("--snapshot") if e.op == "r"] == ["1.00", "2.00"]
    assert pipeline.catch_up() == []


@pytest.mark.parametrize(
    ("old", "value", "new", "read"),
    [
        ("jsonb", f'"{LONG}"', "json", f'"{LONG}"'),
        ("int[]", "{" + "7," * 2999 + "7}", "bigint[]", [7] * 3000),
        ("int[]", "{" + "7," * 2999 + "7}", "text USING 'hush'", None),
    ],
    ids=["json", "array", "unfit"],
)
def test_a_retyped_column_is_read_back(pipeline, database, start, old, value, new, read):
    start(
        f"""CREATE TABLE t (id int PRIMARY KEY, body {old}); {LONG_COLUMN.format("t")};
            INSERT INTO t VALUES (1, '{value}')"""
    )
    database.execute("UPDATE t SET id = 2")
    database.execute(f"ALTER TABLE t ALTER body TYPE {new}")
    if read is None:
        assert pipeline.catch_up(status=FAILED) == []
        pipeline.result.assert_says("changed type", "--snapshot")
        pipeline.result.assert_hides("hush")
    else:
        assert pipeline.catch_up()[-1].after == {"id": 2, "body": read}


@pytest.mark.parametrize("names", ["*", 'ANY 1 (other, "Tailrace")'])
def test_it_refuses_to_be_a_synchronous_standby(pipeline, database, start, service, names):
    start(TABLES)
    run = service(pipeline.config)
    run.wait_until(lambda: pipeline.slot_is("active"), "the stream")
    writer = threading.Thread(target=database.execute, args=["UPDATE users SET n = 3"])
    database.execute(f"ALTER SYSTEM SET synchronous_standby_names = '{names}'")
    try:
        database.execute("SELECT pg_reload_conf()")
        writer.start()
        run.finish(FAILED).assert_says("synchronous_standby_names", "by name")
        pipeline.call("check", status=REFUSED).assert_says("synchronous_standby_names")
    finally:
        database.execute("ALTER SYSTEM RESET synchronous_standby_names")
        database.execute("SELECT pg_reload_conf()")
        writer.join()


def test_a_dropped_column_does_not_cover_for_a_swapped_one(pipeline, database, start):
    start(
        """CREATE TABLE users (id int PRIMARY KEY, a int, b int, email text, n int);
           INSERT INTO users VALUES (1, 1, 1, 'hush', 1)""",
        mask("users"),
    )
    database.execute(
        """ALTER TABLE users DROP a, DROP b; ALTER TABLE users RENAME email TO former;
           ALTER TABLE users ADD email text; UPDATE users SET n = 3"""
    )
    assert pipeline.catch_up(status=FAILED) == []
    pipeline.result.assert_says('"former"', "renamed")
