"""What the postgres source makes of keys, old rows, TOAST, partitions and publications."""

import hashlib
import hmac
import re
import threading

import pytest

from feeds import maps
from harness import FAILED, MISCONFIGURED, ROOT
from postgres_pipeline import LONG, LONG_COLUMN, Pipeline, brief, replay, rows_of
from wire import PLACEHOLDER

PUBLISH = "CREATE PUBLICATION feed FOR ALL TABLES"
NOTES = f"""CREATE TABLE notes (id int PRIMARY KEY, owner int NOT NULL, body text);
            {LONG_COLUMN.format("notes")}; INSERT INTO notes VALUES (1, 1, '{LONG}')"""
BY_OWNER = """CREATE UNIQUE INDEX by_owner ON notes (owner, id);
              ALTER TABLE notes REPLICA IDENTITY USING INDEX by_owner"""
PARTITIONS = """CREATE TABLE events (id int PRIMARY KEY, secret text) PARTITION BY RANGE (id);
                CREATE TABLE low PARTITION OF events FOR VALUES FROM (0) TO (10);
                CREATE TABLE high PARTITION OF events FOR VALUES FROM (10) TO (20);
                INSERT INTO events VALUES (1, 'hush'), (11, 'hush')"""


@pytest.fixture
def pipeline(tailrace, database):
    return Pipeline(tailrace, database)


@pytest.fixture
def start(pipeline, database):
    """Runs the statements, and returns the snapshot."""

    def run(*statements):
        database.execute(";".join(statements))
        return pipeline.catch_up()

    return run


def test_each_kind_of_change(pipeline, database, start):
    (copied,) = start(
        "CREATE TABLE t (v text, id int PRIMARY KEY); INSERT INTO t VALUES ('a', 1)", PUBLISH
    )
    assert (copied.op, copied.key, copied.envelope["source"]["snapshot"]) == (
        "r",
        {"id": 1},
        "true",
    )
    database.execute(
        "INSERT INTO t VALUES ('b', 2); UPDATE t SET v = 'c' WHERE id = 2;"
        " UPDATE t SET id = 3 WHERE id = 1; TRUNCATE t"
    )
    assert [(e.op, e.key, e.before, e.after) for e in pipeline.catch_up()] == [
        ("c", {"id": 2}, None, {"v": "b", "id": 2}),
        ("u", {"id": 2}, None, {"v": "c", "id": 2}),
        ("d", {"id": 1}, {"v": None, "id": 1}, None),
        ("tombstone", {"id": 1}, None, None),
        ("c", {"id": 3}, None, {"v": "a", "id": 3}),
        ("t", None, None, None),
    ]
    assert [line["position"].split(":")[1] for line in pipeline.lines[1:]] == [
        "0",
        "1",
        "2",
        "2.1",
        "2.2",
        "3",
    ]
    assert {line["topic"] for line in pipeline.lines} == {f"{database.name}.public.t"}
    assert pipeline.catch_up() == []


@pytest.mark.parametrize(
    ("definition", "identity", "key"),
    [
        (", PRIMARY KEY (b, a)", "DEFAULT", ["b", "a"]),
        (", PRIMARY KEY (b) INCLUDE (a)", "FULL", ["b"]),
        (", PRIMARY KEY (b)", "USING INDEX covering", ["b"]),
        (", PRIMARY KEY (a)", "USING INDEX covering", ["b", "c"]),
        (", PRIMARY KEY (a) DEFERRABLE", "FULL", None),
        (", g int GENERATED ALWAYS AS (a) STORED, PRIMARY KEY (b, g)", "FULL", None),
        ("", "FULL", None),
    ],
)
def test_a_delete_holds_the_key_that_the_snapshot_gave(
    pipeline, database, start, definition, identity, key
):
    (copied,) = start(
        f"CREATE TABLE t (a int NOT NULL, b int NOT NULL, c int NOT NULL {definition})",
        f"CREATE UNIQUE INDEX covering ON t (b, c); ALTER TABLE t REPLICA IDENTITY {identity}",
        "INSERT INTO t VALUES (1, 2, 3)",
        PUBLISH,
    )
    assert copied.after == {"a": 1, "b": 2, "c": 3}
    assert (copied.key and list(copied.key)) == key
    database.execute("DELETE FROM t")
    ops = ["d", "tombstone"] if key else ["d"]
    assert [(e.op, e.key) for e in pipeline.catch_up()] == [(op, copied.key) for op in ops]


def test_an_identity_that_is_not_sent_is_refused(pipeline, database):
    database.execute(
        f"CREATE TABLE t (a int, g int GENERATED ALWAYS AS (a) STORED PRIMARY KEY); {PUBLISH}"
    )
    pipeline.call("run", status=(FAILED, MISCONFIGURED)).assert_says('"g"', "REPLICA IDENTITY FULL")


@pytest.mark.parametrize("identity", ["DEFAULT", "FULL"])
@pytest.mark.parametrize("later", ["ALTER TABLE t RENAME id TO code", "DROP TABLE t"])
def test_the_catalog_may_be_newer_than_a_change(pipeline, database, start, identity, later):
    start(
        f"CREATE TABLE t (id int PRIMARY KEY, v int); ALTER TABLE t REPLICA IDENTITY {identity}",
        PUBLISH,
    )
    database.execute("INSERT INTO t VALUES (1, 2)")
    database.execute(later)
    assert [(e.key, e.after) for e in pipeline.catch_up()] == [({"id": 1}, {"id": 1, "v": 2})]


def test_columns_change_within_a_transaction(pipeline, database, start):
    start("CREATE TABLE t (id int PRIMARY KEY, v int)", PUBLISH)
    database.execute(
        """INSERT INTO t VALUES (1, 2); ALTER TABLE t ADD w date, DROP v;
           INSERT INTO t VALUES (2, '2024-01-02')"""
    )
    assert [e.after for e in pipeline.catch_up()] == [
        {"id": 1, "v": 2},
        {"id": 2, "w": "2024-01-02"},
    ]


def test_a_filter_that_the_identity_cannot_serve_is_refused_at_start(pipeline, database):
    database.execute(f"{NOTES}; {PUBLISH}")
    pipeline.steps.append({"filter": {"where": "owner = 1"}})
    pipeline.call("run", status=MISCONFIGURED).assert_says("public.notes", "REPLICA IDENTITY")
    assert (
        database.query("SELECT 1 FROM pg_replication_slots WHERE database = current_database()")
        == []
    )
    database.execute("ALTER PUBLICATION feed SET (publish = 'insert')")
    assert b"public.notes" in pipeline.call("check").out
    assert brief(pipeline.catch_up()) == [("r", 1)]


@pytest.mark.parametrize(
    ("identity", "body"), [("DEFAULT", PLACEHOLDER), ("FULL", LONG)], ids=["default", "full"]
)
def test_an_unchanged_toast_value(pipeline, database, start, identity, body):
    start(NOTES, f"ALTER TABLE notes REPLICA IDENTITY {identity}", PUBLISH)
    database.execute("UPDATE notes SET owner = 2")
    assert [e.after["body"] for e in pipeline.catch_up()] == [body]


def test_a_new_key_reads_its_toast_value_back(pipeline, database, start):
    start(NOTES, PUBLISH)
    database.execute("UPDATE notes SET id = 2; UPDATE notes SET id = 3")
    database.execute("ALTER TABLE notes RENAME body TO text; ALTER TABLE notes RENAME TO memos")
    inserts = [(e.id, e.after["body"]) for e in pipeline.catch_up() if e.op == "c"]
    assert inserts == [(2, None), (3, LONG)]


def test_a_read_back_waits_until_the_change_is_visible(pipeline, database, start, service):
    start(NOTES, PUBLISH)
    run = service(pipeline.config)
    database.execute("UPDATE notes SET owner = 2")
    run.wait_until(lambda: len(pipeline.events) == 2, "the update")
    # A commit that waits for a standby has been sent, and is not yet visible.
    database.execute("ALTER SYSTEM SET synchronous_standby_names = absent")
    database.server.restart()
    writer = threading.Thread(target=database.execute, args=["UPDATE notes SET id = 2"])
    writer.start()
    try:
        polling = (
            "SELECT 1 FROM pg_stat_activity WHERE application_name = 'tailrace' AND query ~ 'txid'"
        )
        run.wait_until(lambda: database.query(polling), "the wait")
        assert len(pipeline.events) == 2
    finally:
        database.execute("ALTER SYSTEM RESET synchronous_standby_names")
        database.execute("SELECT pg_reload_conf()")
        writer.join()
    run.wait_until(lambda: len(pipeline.events) == 5, "the insert")
    assert pipeline.events[-1].after == {"id": 2, "owner": 2, "body": LONG}


def test_a_key_that_is_stored_out_of_line_is_no_move(pipeline, database, start):
    key = "k" * 2500
    start(
        "CREATE TABLE t (body text PRIMARY KEY, n int)",
        LONG_COLUMN.format("t"),
        f"INSERT INTO t VALUES ('{key}', 1)",
        PUBLISH,
    )
    database.execute("UPDATE t SET n = 2")
    assert [(e.op, e.key, e.before) for e in pipeline.catch_up()] == [("u", {"body": key}, None)]


def test_a_read_back_never_shows_a_state_that_the_filter_hides(pipeline, database, start):
    pipeline.steps.append({"filter": {"where": "owner = 2"}})
    assert start(NOTES, BY_OWNER, PUBLISH) == []
    database.execute("UPDATE notes SET owner = 2")
    assert [(e.op, e.after["body"]) for e in pipeline.catch_up()] == [("c", LONG)]
    database.execute(
        "UPDATE notes SET owner = 1; UPDATE notes SET owner = 2;"
        " UPDATE notes SET owner = 3, body = 'private'"
    )
    assert [e.op for e in pipeline.catch_up()] == ["d", "tombstone", "c", "d", "tombstone"]
    assert b"private" not in pipeline.file.read_bytes()


def test_stream_maps_copy_filter_and_read_back(pipeline, database, start):
    second = {"__source__": "notes", "__filter__": "owner == 2", "size": "len(body)", "body": None}
    pipeline.steps.append(maps({"notes": {"__filter__": "owner == 1"}, "second": second}))
    assert [e.table for e in start(NOTES, BY_OWNER, PUBLISH)] == ["public.notes"]
    database.execute("UPDATE notes SET owner = 2")
    assert replay(pipeline.catch_up()) == {
        "public.notes": {},
        "public.second": {1: {"id": 1, "owner": 2, "size": len(LONG)}},
    }
    database.execute("UPDATE notes SET owner = 2")
    assert [(e.op, e.after["size"]) for e in pipeline.catch_up()] == [("u", PLACEHOLDER)]
    database.execute("TRUNCATE notes")
    assert [(e.op, e.table) for e in pipeline.catch_up()] == [
        ("t", "public.notes"),
        ("t", "public.second"),
    ]


def test_the_publications_filter_and_columns_apply_to_the_snapshot(pipeline, database, start):
    copied = start(
        NOTES,
        BY_OWNER,
        "ALTER TABLE notes ADD hidden int; INSERT INTO notes VALUES (2, 2, 'short')",
        "CREATE PUBLICATION feed FOR TABLE notes (id, owner, body) WHERE (owner = 2)",
    )
    assert [e.after for e in copied] == [{"id": 2, "owner": 2, "body": "short"}]
    database.execute("UPDATE notes SET owner = 2 WHERE id = 1")
    assert [(e.op, e.after) for e in pipeline.catch_up()] == [
        ("c", {"id": 1, "owner": 2, "body": LONG})
    ]


def test_a_partition_answers_to_its_root_even_once_dropped(pipeline, database, start):
    pipeline.steps.append({"mask": {"tables": ["events"], "columns": ["secret"], "salt": "pepper"}})
    copied = start(PARTITIONS, "CREATE PUBLICATION feed FOR TABLE events")
    assert [(e.table, e.id) for e in copied] == [("public.low", 1), ("public.high", 11)]
    database.execute("INSERT INTO events VALUES (2, 'hush')")
    database.execute(
        """DROP TABLE low; CREATE TABLE top PARTITION OF events FOR VALUES FROM (20) TO (30);
           INSERT INTO events VALUES (21, 'hush')"""
    )
    assert [(e.table, e.id) for e in pipeline.catch_up()] == [("public.low", 2), ("public.top", 21)]
    assert b"hush" not in pipeline.file.read_bytes()


@pytest.mark.parametrize("snapshot", ["initial", "never"])
def test_a_dropped_partition_of_an_excluded_root_stays_hidden(pipeline, database, start, snapshot):
    pipeline.source["snapshot"] = snapshot
    pipeline.steps.append({"tables": {"exclude": ["events"]}})
    start(PARTITIONS, PUBLISH)
    database.execute("INSERT INTO events VALUES (2, 'hush'); DROP TABLE low")
    assert pipeline.catch_up() == []
    database.execute(
        """CREATE TABLE top PARTITION OF events FOR VALUES FROM (20) TO (30);
           INSERT INTO events VALUES (21, 'hush'); DROP TABLE top"""
    )
    assert pipeline.catch_up() == []
    pipeline.result.assert_says("public.top", "skipped")


def test_a_root_has_only_the_old_rows_of_its_partitions(pipeline, database, start):
    copied = start(
        PARTITIONS,
        "ALTER TABLE events REPLICA IDENTITY FULL",
        "CREATE PUBLICATION feed FOR TABLE events WITH (publish_via_partition_root)",
    )
    database.execute("UPDATE events SET id = 12 WHERE id = 1")
    assert replay(copied + pipeline.catch_up()) == {"public.events": rows_of(database, "events")}
    pipeline.steps.append({"filter": {"where": "secret = 'x'"}})
    pipeline.call("check", status=(FAILED, MISCONFIGURED)).assert_says("REPLICA IDENTITY")


def test_inherited_rows_are_copied_once(start):
    copied = start(
        "CREATE TABLE parent (id int PRIMARY KEY); CREATE TABLE child () INHERITS (parent)",
        "INSERT INTO parent VALUES (1); INSERT INTO child VALUES (2)",
        "CREATE PUBLICATION feed FOR TABLE parent",
    )
    assert [(e.table, e.id) for e in copied] == [("public.parent", 1), ("public.child", 2)]


def test_names_stay_text(pipeline, database, start):
    pipeline.source["publication"] = 'it\'s "a", b'
    table = '"a\'b"."c"";d"'
    start(
        f"""CREATE SCHEMA "a'b"; CREATE TABLE {table} ("{{x}}"" y" int PRIMARY KEY, body text)""",
        LONG_COLUMN.format(table),
        f"INSERT INTO {table} VALUES (1, '{LONG}')",
        """CREATE PUBLICATION "it's ""a"", b" FOR ALL TABLES""",
    )
    database.execute(f'UPDATE {table} SET "{{x}}"" y" = 2')
    last = pipeline.catch_up()[-1]
    assert (last.table, last.after) == ("a'b.c\";d", {'{x}" y': 2, "body": LONG})


def test_the_manuals_pipeline(tailrace, database):
    page = (ROOT / "docs" / "postgres.md").read_text()
    (config,) = re.findall(r"(?s)```yaml\n(.*?)```", page)
    (setup,) = re.findall(r"(?s)```sql\n(.*?)```", page)
    database.execute(
        f"""CREATE TABLE orders (id int PRIMARY KEY, email text, status text);
            CREATE TABLE customers (id int PRIMARY KEY, email text);
            INSERT INTO orders VALUES (1, 'a@example.com', 'paid'), (2, 'b@example.com', 'draft');
            {setup}"""
    )
    tailrace.write("pipeline.yaml", config)
    secrets = {"DATABASE_DSN": f"{database.dsn} user=tailrace", "MASK_SALT": "pepper"}
    tailrace.call("run", "pipeline.yaml", "--catch-up", env=secrets)
    digest = hmac.new(b"pepper", b"a@example.com", hashlib.sha256).hexdigest()
    (line,) = (tailrace.folder / "changes.jsonl").read_text().splitlines()
    assert f'"after":{{"id":1,"email":"{digest}","status":"paid"}}' in line
