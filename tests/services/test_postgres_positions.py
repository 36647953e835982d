"""The postgres source's slot, snapshots and saved position."""

import re
import threading
import urllib.request
from contextlib import closing, contextmanager

import pytest
import yaml

from harness import FAILED, MISCONFIGURED, REFUSED, read_line
from ports import free_port
from postgres_pipeline import Pipeline, brief, replay, rows_of
from waiting import wait_until
from wire import parse_events

MANY = 20_000


@pytest.fixture
def pipeline(tailrace, database):
    return Pipeline(tailrace, database)


@pytest.fixture(autouse=True)
def _tables(database):
    database.execute(
        """CREATE TABLE t (id int PRIMARY KEY, v int); INSERT INTO t VALUES (1, 1);
           CREATE TABLE other (id int PRIMARY KEY, v int); INSERT INTO other VALUES (7, 7);
           CREATE PUBLICATION feed FOR TABLE t"""
    )


def fill(database, table="t"):
    database.execute(f"INSERT INTO {table} SELECT n, n FROM generate_series(10, {MANY}) n")


def drop_slot(pipeline):
    wait_until(lambda: pipeline.slot_is("NOT active"), "a free slot")
    pipeline.database.execute("SELECT pg_drop_replication_slot(%s)", [pipeline.slot])


def wal_end(database):
    return database.query("SELECT pg_current_wal_flush_lsn()")[0][0]


def stall(pipeline):
    """Starts a run that writes to a pipe, and reads one line of it."""
    pipeline.sink["path"] = "-"
    pipeline.config["limits"] = {"chunk_bytes": 1024}
    pipeline.tailrace.write("stalled.yaml", yaml.safe_dump(pipeline.config))
    process = pipeline.tailrace.start("run", "stalled.yaml")
    return process, read_line(process.stdout)


@contextmanager
def writing(database):
    done = threading.Event()

    def write():
        with closing(database.connect()) as connection:
            for n in range(10, MANY // 2):
                connection.cursor().execute(
                    f"""UPDATE other SET v = v + 1 WHERE id = {MANY - n};
                        DELETE FROM other WHERE id = {n}; INSERT INTO other VALUES (-{n}, 0)"""
                )
                if done.wait(0.001):
                    return

    thread = threading.Thread(target=write)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def test_snapshot_never(pipeline, database):
    pipeline.source["snapshot"] = "never"
    assert pipeline.catch_up() == []
    database.execute("ALTER PUBLICATION feed ADD TABLE other; INSERT INTO other VALUES (8, 8)")
    assert brief(pipeline.catch_up()) == [("c", 8)]
    assert brief(pipeline.catch_up("--snapshot", "other")) == [("t", None), ("r", 7), ("r", 8)]


def test_a_table_added_under_load_is_copied_exactly_once(pipeline, database, service):
    fill(database, "other")
    run = service(pipeline.config)
    run.wait_for_log("copied table")
    with writing(database):
        database.execute("ALTER PUBLICATION feed ADD TABLE other")
        run.wait_until(lambda: pipeline.states().get("public.other") == "done", "its snapshot")
    run.drain()
    events = pipeline.catch_up()
    assert replay(events)["public.other"] == rows_of(database, "other")
    inserted = [event.id for event in events if event.op in ("r", "c")]
    assert len(inserted) == len(set(inserted))


def test_only_a_gap_causes_a_new_snapshot(pipeline, database):
    assert brief(pipeline.catch_up()) == [("r", 1)]
    database.execute("ALTER TABLE t RENAME TO u; INSERT INTO u VALUES (2, 2)")
    assert replay(pipeline.catch_up()) == {"public.u": rows_of(database, "u")}
    assert pipeline.catch_up() == []
    database.execute("ALTER PUBLICATION feed DROP TABLE u")
    database.execute("DELETE FROM u WHERE id = 1")
    database.execute("ALTER PUBLICATION feed ADD TABLE u")
    assert brief(pipeline.catch_up()) == [("t", None), ("r", 2)]
    database.execute(
        """DROP TABLE u; CREATE TABLE u (id int PRIMARY KEY); INSERT INTO u VALUES (3);
           ALTER PUBLICATION feed ADD TABLE u"""
    )
    assert brief(pipeline.catch_up()) == [("t", None), ("r", 3)]


def test_a_table_is_copied_once_it_is_wanted(pipeline, database):
    database.execute("ALTER PUBLICATION feed ADD TABLE other")
    pipeline.steps.append({"tables": {"exclude": ["other"]}})
    assert brief(pipeline.catch_up()) == [("r", 1)]
    pipeline.call("run", "--snapshot", "other", status=MISCONFIGURED).assert_says('"other"')
    pipeline.steps.clear()
    assert brief(pipeline.catch_up()) == [("r", 7)]


def test_a_request_outlives_a_crash(pipeline, database, service):
    pipeline.catch_up()
    with closing(database.connect(autocommit=False)) as open_transaction:
        open_transaction.cursor().execute("INSERT INTO t VALUES (2, 2)")
        run = service(pipeline.config, "--snapshot")
        run.wait_for_log("opening a snapshot")
        run.kill()
    assert brief(pipeline.catch_up()) == [("t", None), ("r", 1)]


def test_a_stop_while_the_slot_is_made_leaves_nothing(pipeline, database, service):
    with closing(database.connect(autocommit=False)) as open_transaction:
        open_transaction.cursor().execute("INSERT INTO t VALUES (2, 2)")
        run = service(pipeline.config)
        run.wait_until(lambda: pipeline.slot_is("true"), "the slot")
        run.drain()
        wait_until(lambda: not pipeline.slot_is("true"), "the slot to go")


def test_rows_of_an_interrupted_copy_do_not_go_stale(pipeline, database):
    fill(database)
    process, first = stall(pipeline)
    assert pipeline.states() == {"public.t": "started"}
    process.kill()
    process.wait()
    database.execute("DELETE FROM t WHERE id = 1")
    events = parse_events(first) + pipeline.call("run", "--catch-up").events
    assert brief(events[:2]) == [("r", 1), ("d", 1)]
    assert replay(events) == {"public.t": rows_of(database, "t")}


def test_an_interrupted_copy_is_cut_from_a_file(pipeline, database):
    database.execute(
        "ALTER PUBLICATION feed ADD TABLE other; INSERT INTO other VALUES (8, NULL), (9, 9)"
    )
    database.execute("ALTER TABLE t REPLICA IDENTITY FULL; ALTER TABLE other REPLICA IDENTITY FULL")
    pipeline.steps.append({"key": {"columns": ["v"]}})
    assert brief(pipeline.catch_up(status=FAILED))[0] == ("r", 1)
    assert pipeline.states() == {"public.t": "done", "public.other": "pending"}
    position = pipeline.position_to_skip()
    database.execute("DELETE FROM other WHERE id = 7")
    pipeline.catch_up("--skip", position)
    assert brief(pipeline.events) == [("r", 1), ("r", 9)]


def test_a_run_resumes_within_a_transaction(pipeline, database):
    pipeline.catch_up()
    fill(database)
    process, first = stall(pipeline)
    process.terminate()
    events = parse_events(first) + pipeline.tailrace.finish(process).events
    assert pipeline.position["next"]["change"] == len(events) < MANY - 9
    events += pipeline.call("run", "--catch-up").events
    assert [event.id for event in events] == list(range(10, MANY + 1))
    assert pipeline.slot_is(f"confirmed_flush_lsn = '{pipeline.position['lsn']}'")


def test_a_stalled_sink_keeps_the_connection(pipeline, database):
    pipeline.catch_up()
    fill(database)
    stall(pipeline)
    sql = (
        "SELECT reply_time FROM pg_stat_replication JOIN pg_replication_slots"
        " ON pid = active_pid WHERE slot_name = %s"
    )
    ((then,),) = database.query("SELECT now() + '1.5 s'")
    wait_until(lambda: (database.query(sql, [pipeline.slot])[0][0] or then) > then, "a status")


def test_an_idle_slot_advances_and_lets_the_server_stop(pipeline, database, service):
    port = free_port()
    pipeline.config["metrics"] = {"listen": f"127.0.0.1:{port}"}
    run = service(pipeline.config)
    run.wait_for_log("copied table")
    database.execute("INSERT INTO other VALUES (8, 8)")
    passed = f"confirmed_flush_lsn >= '{wal_end(database)}'"
    run.wait_until(lambda: pipeline.slot_is(passed), "the slot to advance")
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
        f"http://127.0.0.1:{port}/metrics"
    ) as page:
        assert re.search(r"(?m)^tailrace_\w*retained_wal_bytes \d", page.read().decode())
    for id, mode in ((2, "fast"), (3, "immediate")):
        database.execute(f"INSERT INTO t VALUES ({id}, 0)")
        database.server.restart(mode)
    run.wait_until(lambda: len(pipeline.events) >= 3, "the changes")
    run.drain()
    assert brief(pipeline.catch_up()) == [("r", 1), ("c", 2), ("c", 3)]


def test_a_busy_slot_is_waited_for(pipeline, database, service):
    first = service(pipeline.config)
    first.wait_for_log("copied table")
    second = service({**pipeline.config, "state": "second", "sink": {"path": "-"}})
    second.wait_for_log("is in use")
    first.drain()
    second.wait_for_log("using the existing slot")
    second.wait_for_log("copied table")
    assert brief(second.drain().events) == [("r", 1)]


def test_a_slot_without_a_checkpoint_causes_no_duplicates(pipeline, database):
    database.execute("SELECT pg_create_logical_replication_slot(%s, 'pgoutput')", [pipeline.slot])
    database.execute("INSERT INTO t VALUES (2, 2)")
    assert brief(pipeline.catch_up()) == [("r", 1), ("r", 2)]
    pipeline.result.assert_says("using the existing slot")


def advance_slot(pipeline):
    wait_until(lambda: pipeline.slot_is("NOT active"), "a free slot")
    pipeline.database.execute(
        "SELECT pg_replication_slot_advance(%s, pg_current_wal_lsn())", [pipeline.slot]
    )


def lose_slot(pipeline):
    sql = pipeline.database.execute
    sql("ALTER SYSTEM SET max_slot_wal_keep_size = 0")
    try:
        sql("SELECT pg_reload_conf()")
        wait_until(
            lambda: (
                sql("SELECT pg_switch_wal()")
                or sql("CHECKPOINT")
                or pipeline.slot_is("wal_status = 'lost'")
            ),
            "the slot to be lost",
        )
    finally:
        sql("ALTER SYSTEM RESET max_slot_wal_keep_size")
        sql("SELECT pg_reload_conf()")


def change_cluster(pipeline):
    path = pipeline.state / "checkpoint.json"
    path.write_text(path.read_text().replace(pipeline.position["system"], "1"))


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (drop_slot, "no longer exists"),
        (advance_slot, "ahead of"),
        (lose_slot, "is lost"),
        (change_cluster, "another cluster"),
    ],
)
def test_a_slot_that_misses_changes_is_made_again_only_on_request(
    pipeline, database, damage, cause
):
    pipeline.catch_up()
    database.execute("UPDATE t SET id = 2")
    damage(pipeline)
    for args in ([], ["--snapshot", "t"]):
        assert pipeline.catch_up(*args, status=FAILED) == []
        pipeline.result.assert_says(cause, "--snapshot")
    assert brief(pipeline.catch_up("--snapshot")) == [("t", None), ("r", 2)]
    database.execute("INSERT INTO t VALUES (3, 3)")
    assert brief(pipeline.catch_up()) == [("c", 3)]


def test_a_trial_moves_nothing(pipeline, database):
    pipeline.catch_up()
    database.execute("INSERT INTO t VALUES (2, 2)")
    position = pipeline.position
    assert brief(pipeline.call("run", "--catch-up", "-o", "-").events) == [("r", 1), ("r", 2)]
    slots = "SELECT slot_name FROM pg_replication_slots WHERE database = current_database()"
    wait_until(lambda: database.query(slots) == [(pipeline.slot,)], "the trial's slot to go")
    assert pipeline.position == position
    assert brief(pipeline.catch_up()) == [("c", 2)]


@pytest.mark.parametrize(
    ("setup", "words"),
    [
        ("CREATE ROLE {role} LOGIN", ["REPLICATION"]),
        ("CREATE ROLE {role} LOGIN REPLICATION", ["public.t", "SELECT"]),
        (
            "CREATE ROLE {role} LOGIN REPLICATION; GRANT SELECT ON t TO {role};"
            " ALTER TABLE t ENABLE ROW LEVEL SECURITY",
            ["public.t", "BYPASSRLS"],
        ),
        ("CREATE ROLE {role} LOGIN SUPERUSER; DROP PUBLICATION feed", ["CREATE PUBLICATION"]),
    ],
)
def test_a_missing_right_or_publication_is_named(pipeline, database, setup, words):
    database.execute(setup.format(role=database.name))
    pipeline.source["dsn"] += f" user={database.name}"
    pipeline.call("run", status=REFUSED).assert_says(*words)
    assert not pipeline.slot_is("true")


def test_the_password_is_never_shown(pipeline, database):
    server = database.server
    pipeline.source["dsn"] = database.password_dsn + "-wrong"
    pipeline.call("run", status=REFUSED).assert_says("password authentication failed")
    pipeline.result.assert_hides(server.password)
    uri = f"postgresql://u:at@hunter@{server.host}:{server.port}/d?hostaddr={server.host}"
    for dsn in (f"{database.dsn} password = hunter two", uri):
        pipeline.source["dsn"] = dsn
        pipeline.call("run", status=MISCONFIGURED).assert_hides("hunter", "two")
    pipeline.source["dsn"] = database.password_dsn + " sslmode=require"
    assert brief(pipeline.catch_up()) == [("r", 1)]


def test_a_low_wal_level_is_named(pipeline, database):
    database.execute("ALTER SYSTEM SET wal_level = replica")
    try:
        database.server.restart()
        pipeline.call("run", status=MISCONFIGURED).assert_says("wal_level = logical")
    finally:
        database.execute("ALTER SYSTEM RESET wal_level")
        database.server.restart()


CODES = "CREATE TABLE codes (id int PRIMARY KEY, code int); ALTER TABLE codes REPLICA IDENTITY FULL"
KEY_BY_CODE = [{"tables": {"include": ["codes"]}}, {"key": {"columns": ["code"]}}]


def test_a_row_with_a_null_key_can_be_mended(pipeline, database):
    database.execute(f"{CODES}; ALTER PUBLICATION feed ADD TABLE codes")
    pipeline.steps += KEY_BY_CODE
    pipeline.catch_up()
    database.execute("INSERT INTO codes VALUES (1, NULL); UPDATE codes SET code = 7")
    assert pipeline.catch_up(status=FAILED) == []
    (mended,) = pipeline.catch_up("--skip", pipeline.position_to_skip())
    assert (mended.op, mended.key, mended.before) == ("c", {"code": 7}, None)


def test_a_file_with_half_a_snapshot_cannot_just_be_moved_away(pipeline, database):
    database.execute(f"{CODES}; ALTER PUBLICATION feed ADD TABLE codes")
    database.execute("INSERT INTO codes VALUES (1, 1), (2, NULL)")
    pipeline.steps += KEY_BY_CODE
    assert brief(pipeline.catch_up(status=FAILED)) == [("r", 1)]
    pipeline.file.rename(pipeline.file.with_suffix(".1"))
    pipeline.call("run", "--catch-up", status=MISCONFIGURED).assert_says("is missing")


@pytest.mark.parametrize("dsn", ["user=me,password=hush", "postgres://127.0.0.1/db&password=hush"])
def test_a_password_in_the_wrong_place_is_not_shown(pipeline, dsn):
    pipeline.source["dsn"] = dsn
    pipeline.call("check", status=MISCONFIGURED).assert_hides("hush")
