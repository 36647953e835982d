"""The table sink behind a postgres source, and with a database that is away."""

from contextlib import closing

import postgres_types
from feeds import json_lines
from harness import FAILED, MISCONFIGURED
from postgres_pipeline import Pipeline
from stores import PostgresStore, SqliteStore

# Those that have the same type in the replica.
SAME = ["small", "whole", "big", "single", "twice", "price", "wide", "units", "free", "undefined"]
SAME += ["flag", "words", "blob", "binary_document", "day", "endless_day", "clock", "clock3"]
SAME += ["stamp", "stamp3", "moment", "span", "amount"]


def replica_of(tailrace, database, store, **keys):
    database.execute("CREATE PUBLICATION feed FOR ALL TABLES")
    pipeline = Pipeline(tailrace, database)
    pipeline.config["sink"] = {"type": "table", **store.address, **keys}
    return pipeline


def test_every_type_arrives(tailrace, database, store):
    postgres_types.create(database)
    postgres_types.fill(database, 0)
    pipeline = replica_of(tailrace, database, store)
    pipeline.catch_up()
    postgres_types.fill(database, 100)
    pipeline.catch_up()
    table = store.name("public.every")
    assert list(store.types("public.every"))[:-1] == ["id", *postgres_types.COLUMNS]
    names = ["big", "wide", "free", "words", "limited", "uid", "feeling"]
    if store.kind == "postgres":
        names += SAME
        ours, theirs = store.types(table), PostgresStore(database).types("every")
        assert [name for name in SAME if ours[name] != theirs[name]] == ["amount"]
    columns = ", ".join(f"CAST({name} AS text)" for name in names)
    query = f"SELECT {columns} FROM {{}} ORDER BY id"
    assert store.query(query.format(table)) == database.query(query.format("every"))


def test_a_lost_replica_needs_a_snapshot(tailrace, database, store):
    database.execute("CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t VALUES (1, 1)")
    pipeline = replica_of(tailrace, database, store)
    database.execute("CREATE TABLE empty (id int PRIMARY KEY, day date)")
    pipeline.catch_up()
    assert list(store.types("public.empty")) == ["id", "day", "_timestamp"]
    database.execute(
        "ALTER TABLE t ALTER n TYPE bigint, ADD s text; UPDATE t SET n = 1e12, s = 'a'"
    )
    for path in pipeline.state.iterdir():
        path.unlink()
    pipeline.catch_up()
    assert "copying" not in pipeline.result.err
    assert store.values("public.t") == [(1, 10**12, "a")]

    store.destroy()
    pipeline.catch_up(status=MISCONFIGURED)
    pipeline.result.assert_says("no longer has", "--snapshot")
    pipeline.catch_up("--snapshot")
    assert store.values("public.t") == [(1, 10**12, "a")]


def test_the_source_is_never_its_own_sink(tailrace, database):
    database.execute("CREATE TABLE t (id int PRIMARY KEY, s text); INSERT INTO t VALUES (1, 'a')")
    pipeline = replica_of(tailrace, database, PostgresStore(database))
    pipeline.steps.append({"mask": {"columns": ["s"], "salt": "pepper"}})
    pipeline.catch_up(status=(FAILED, MISCONFIGURED))
    pipeline.result.assert_says("the source reads that very table")
    assert database.query("SELECT * FROM t") == [(1, "a")]


def following(store, **keys):
    source = {"path": "feed.jsonl", "format": "json", "follow": True}
    sink = {"type": "table", **store.address, **keys}
    return {"source": source, "sink": sink, "state": "state", "limits": {"checkpoint_ms": 20}}


def add_row(run, store, feed, number):
    earlier = store.last_load()
    with feed.open("ab") as file:
        file.write(json_lines([{"n": number}]))
    return lambda: run.wait_until(lambda: store.last_load() not in (earlier, None), "a commit")


def test_a_server_that_is_down_is_retried(tailrace, service, database, postgres):
    store, feed = PostgresStore(database), tailrace.write("feed.jsonl", "")
    postgres.stop()
    run = service(following(store))
    run.wait_for_log("cannot connect")
    postgres.start()
    add_row(run, store, feed, 1)()
    await_commit = add_row(run, store, feed, 2)
    postgres.restart("immediate")
    await_commit()
    add_row(run, store, feed, 3)()
    run.drain()
    assert store.values("events") == [(1,), (2,), (3,)]

    tailrace.write("feed.jsonl", feed.read_bytes() + b'{"n":"a\\u0000secret"}\n')
    result = run.start().finish(FAILED)
    result.assert_says("feed.jsonl:4", '"n"', "U+0000")
    result.assert_hides("secret")


def test_a_file_that_is_locked_or_removed(tailrace, service):
    store, feed = SqliteStore(tailrace.folder / "tables.db"), tailrace.write("feed.jsonl", "")
    run = service(following(store))
    add_row(run, store, feed, 1)()
    with closing(store.connect()) as other:
        other.execute("BEGIN IMMEDIATE")
        await_commit = add_row(run, store, feed, 2)
        run.wait_for_log("locked by another program")
    await_commit()
    store.destroy()
    add_row(run, store, feed, 3)()
    run.wait_until(lambda: len(store.values("events")) == 3, "all rows again")
    run.drain().assert_says("starts again")


def test_mistakes_are_refused_before_any_input(tailrace):
    tailrace.write(
        "pipeline.yaml",
        """
sink:
  type: table
  path: tables.db
  destination: "{topic}"
  delete_where:
    - {}
    - where_filters: [{column: a}, {column: a, values_from_storage: {table: t}}]
""",
    )
    result = tailrace.call("check", "pipeline.yaml", status=MISCONFIGURED)
    result.assert_says("not {topic}", "a delete needs", "a filter needs", "values_from_storage")
    for keys, words in (
        ("path: t.db, dsn: shop", "either"),
        ("path: t.db, incremental: false", "has no end"),
        ("path: t.db, delete_where: [{changed_since: now}]", "has no end"),
        ("path: t.db, delete_where_column: a", "need each other"),
    ):
        source = "source: {type: http, listen: '127.0.0.1:1'}"
        tailrace.write("pipeline.yaml", f"{source}\nsink: {{type: table, {keys}}}")
        tailrace.call("check", "pipeline.yaml", status=MISCONFIGURED).assert_says(words)
