"""`tailrace stage` over SQLite and PostgreSQL, with the examples of Keboola's manual."""

import csv
import io
import random
import signal
import time
from pathlib import Path

import pytest

from harness import FAILED, MISCONFIGURED
from servers.installed import download
from staging import ORDERS, ROWS, Stage, job, output

HEADER = "id,status,amount,note\n"
INTO_ORDERS = {"source": "a", "destination": ORDERS, "incremental": True}


@pytest.fixture(params=["sqlite", "postgres"])
def stage(request, tailrace):
    database = request.getfixturevalue("database") if request.param == "postgres" else None
    stage = Stage(tailrace, database)
    stage.fill()
    return stage


def ids(stage, name):
    return sorted(int(row["id"]) for row in csv.DictReader(io.StringIO(stage.saw(name))))


def test_input_mapping(stage):
    stamp = "'2020-01-01T00:00:00.000000Z'"
    stage.query(f"UPDATE {stage.name(ORDERS)} SET _timestamp = {stamp} WHERE id = 1 RETURNING 1")
    status = {"where_column": "status", "where_values": ["new", "paid"]}
    cases = {
        "eq": (status, [1, 2]),
        "ne": ({**status, "where_operator": "ne"}, [3]),
        "null": ({"where_column": "note", "where_values": [""], "columns": ["id"]}, [2, 3]),
        "recent": ({"changed_since": "-30 minutes"}, [2, 3]),
        "days": ({"days": "2"}, [2, 3]),
        "boundary": ({"changed_since": "2020-01-01"}, [1, 2, 3]),
        "both": ({**status, "changed_since": "-2 hours"}, [2]),
        "limit": ({"where_column": "amount", "where_values": [1000], "limit": 1}, [3]),
    }
    inputs = {name: keys for name, (keys, _) in cases.items()}
    inputs["two"] = {"limit": 2}
    inputs["ordered"] = {"columns": ["id", "note"], "where_column": "id", "where_values": ["2"]}
    inputs["ordered"]["column_types"] = [{"source": "note", "type": "DATE"}, {"source": "id"}]
    inputs["stamp"] = {"columns": ["_timestamp"], "where_column": "id", "where_values": ["1"]}
    inputs["single"] = {"columns": ["note"], "where_column": "id", "where_values": ["2"]}
    named = [{"source": ORDERS, "destination": name, **keys} for name, keys in inputs.items()]
    stage.run(job([{"source": ORDERS}, *named]))

    assert {name: ids(stage, name) for name in cases} == {n: c[1] for n, c in cases.items()}
    assert len(ids(stage, "two")) == 2
    assert stage.saw("ordered") == "note,id\n,2\n"
    assert stage.saw("stamp") == "_timestamp\n1577836800\n"
    assert stage.saw("single") == 'note\n""\n'
    whole = stage.saw(ORDERS)
    lines = ['1,new,30,"a ""b"",\nc"\n', "2,paid,200,\n", '3,,1000,""\n']
    assert whole.startswith(HEADER) and all(line in whole for line in lines)
    manifest = stage.saw(f"{ORDERS}.manifest")
    assert (manifest["id"], manifest["name"], manifest["primary_key"]) == (ORDERS, "orders", ["id"])
    assert manifest["columns"] == list(ROWS[0])
    types = [column["data_type"]["base"]["type"] for column in manifest["schema"]]
    assert types == ["INTEGER", "STRING", "INTEGER", "STRING"]
    assert stage.saw("single.manifest")["primary_key"] == []


def test_adaptive_takes_each_change_once_and_moves_only_with_the_load(stage):
    keys = job([{"source": ORDERS, "destination": "a", "changed_since": "adaptive"}], [output("a")])
    copy = "cp in/tables/a out/tables/a"

    def taken(script=copy, status=0):
        stage.run(keys, script, status=status)
        return ids(stage, "a")

    assert taken() == [1, 2, 3]
    assert taken() == []
    stage.fill(rows=[ROWS[0], {**ROWS[1], "amount": 5}])
    assert taken(f"{copy}; echo 1 >>out/tables/a", FAILED) == [2]

    # A row that arrives while the command runs is for the next run.
    waits = f'{copy}; echo >"$HERE/staged"; until [ -e "$HERE/go" ]; do sleep 0.01; done'
    process = stage.start(keys, *stage.shell(waits))
    stage.await_text("staged")
    stage.fill(rows=[{**ROWS[0], "id": 4}])
    stage.tailrace.write("go", "")
    stage.finish(process)
    assert ids(stage, "a") == [2]
    assert taken() == [4]


def test_of_two_runs_of_one_job_only_the_first_to_finish_loads(stage):
    inputs = [{"source": ORDERS, "destination": "a", "changed_since": "adaptive"}]
    keys = job(inputs, [output("a", incremental=True)])
    copy = 'cp "$0/in/tables/a" "$0/out/tables/a"'
    waits = f"{copy}; echo >staged; until [ -e go ]; do sleep 0.01; done"
    slow = stage.start(keys, "sh", "-c", waits, "{folder}")
    stage.await_text("staged")
    stage.tailrace.finish(stage.start(keys, "sh", "-c", copy, "{folder}"))
    stage.tailrace.write("go", "")
    stage.finish(slow, FAILED).assert_says("another run of this job")
    assert stage.rows("a", "id") == [("1",), ("2",), ("3",)]


def test_output_mapping(stage):
    key = {"primary_key": ["n", "m"]}
    first = {"replaced": {}, "appended": {}, "upserted": key, "pruned": {}, "emptied": {}}
    left = dict.fromkeys(first, "n,m,text\n1,1,old\n2,2,old\n")
    stage.run(job(outputs=[output(name, **keys) for name, keys in first.items()]), leave=left)

    more = {"incremental": True}
    prunes = {"delete_where_column": "text", "delete_where_values": ["old", "new"]}
    second = {"replaced": {}, "appended": more, "pruned": more | prunes, "emptied": {}}
    second["upserted"] = {**more, "primary_key": ["m", "n"]}
    left = dict.fromkeys(second, "TEXT,added,n,m\nnew,x,2,2\n") | {"emptied": "n,m,text\n"}
    outputs = [output(name, **keys) for name, keys in second.items()]
    outputs.append({"source": "again", "destination": "out.c-main.appended", **more})
    stage.run(job(outputs=outputs), leave=left | {"again": "n,m,text,added\n3,3,again,\n"})

    old, new = [("1old", None), ("2old", None)], [("2new", "x")]
    assert {name: stage.rows(name, "n || text, added") for name in list(first)[:-1]} == {
        "replaced": new,
        "appended": sorted([*old, *new, ("3again", None)]),
        "upserted": old[:1] + new,
        "pruned": new,
    }
    assert stage.rows("emptied", "n") == []


def test_a_table_keeps_its_key_and_its_types(stage):
    stage.run(job(outputs=[INTO_ORDERS]), leave={"a": HEADER + "2,x,7,\n2,y,,\n"})
    assert stage.rows(ORDERS, "id, amount") == [(1, 30), (2, None), (3, 1000)]
    before = stage.dump()
    other_key = {"primary_key": ["status"]}
    result = stage.run(job(outputs=[INTO_ORDERS | other_key]), status=MISCONFIGURED)
    result.assert_says("primary key")
    assert not stage.seen.exists()
    for left, words in [
        ({"a": HEADER, "a.manifest": other_key}, "primary key"),
        ({"a": "id,status,amount\n"}, '"note"'),
        ({"a": HEADER + "4,x,1,\n5,x,secret,\n"}, 'out/tables/a:3: column "amount"'),
        ({"a": HEADER + ",x,1,\n"}, "is NULL"),
    ]:
        result = stage.run(job(outputs=[INTO_ORDERS]), leave=left, status=FAILED)
        result.assert_says(words)
        result.assert_hides("secret")
    assert stage.dump() == before


def test_a_late_failure_undoes_deletes_and_earlier_tables(stage):
    before = stage.dump()
    deletes = {"delete_where": [{"where_filters": [{"column": "id", "values_from_set": [1, 2]}]}]}
    # It is large enough to be sent before the bad record is read.
    left = {"a": HEADER, "b": "n\n" + f"{'x' * 1000}\n" * 6000, "c": "n\n1,2\n"}
    keys = job(outputs=[INTO_ORDERS | deletes, output("b"), output("c")])
    stage.run(keys, leave=left, status=FAILED).assert_says("out/tables/c:2")
    assert stage.dump() == before
    stage.run(keys, leave=left | {"c": "n\n"})
    assert stage.rows(ORDERS, "id") == [(3,)]


def test_after_kill_9_tables_files_and_marks_have_all_changed_or_none(stage):
    keys = job(
        [{"source": ORDERS, "destination": "a", "changed_since": "adaptive", "columns": ["id"]}],
        [output("a", incremental=True), output("runs", incremental=True, columns=["n"])],
        out_files=[{"source": "b"}],
        files="files",
    )
    script = 'cp in/tables/a out/tables; seq 2000 >out/tables/runs; echo >"$HERE/ended"'

    def start():
        (stage.tailrace.folder / "ended").unlink(missing_ok=True)
        process = stage.start(keys, *stage.shell(script, {"files/b": ""}))
        stage.await_text("ended")
        return process, time.monotonic()

    process, began = start()
    stage.finish(process)
    loading = time.monotonic() - began
    chance = random.Random(1)
    for number in range(4, 12):
        stage.fill(rows=[{**ROWS[0], "id": number}])
        process, _ = start()
        time.sleep(chance.uniform(0, loading))
        process.kill()
        stage.finish(process, (0, -signal.SIGKILL))
    stage.finish(start()[0])
    assert sorted(int(n) for (n,) in stage.rows("a", "id")) == list(range(1, 12))
    assert stage.rows("runs", "count(*)") == [(2000 * len(stage.stored_files()),)]
    assert len(list(stage.store.glob("[!.]*"))) == 2 * len(stage.stored_files())


def test_sql_runs_in_a_scratch_database(stage):
    stage.fill("in.c-main.raw", [{"id": 1, "n": "12", "at": "2031-02-03 04:05:06"}])
    stage.fill("in.c-main.raw", [{"id": 2, "n": "", "at": ""}])
    blank = {"convert_empty_values_to_null": True}
    types = [
        {"source": "n", "type": "INTEGER", "destination": "number", **blank},
        {"source": "at", "type": "TIMESTAMP", **blank},
    ]
    inputs = [
        {"source": ORDERS, "destination": 'my "table"/x', "load_type": "auto"},
        {"source": "in.c-main.raw", "destination": "typed", "column_types": types},
    ]
    gone = {"where_filters": [{"column": "id", "values_from_workspace": {"table": "big"}}]}
    outputs = [output("big"), output("copy"), {**INTO_ORDERS, "delete_where": [gone]}]
    script = """
        CREATE VIEW big AS SELECT id, amount / 8.0 AS part FROM "my ""table""/x" WHERE amount > 100;
        CREATE TABLE copy AS SELECT number + 1 AS n, date(at) AS day, 0 AS _timestamp FROM typed;
        CREATE TABLE a AS SELECT * FROM "my ""table""/x" WHERE id = 3;
        CREATE TABLE temporary_result (n);
    """
    stage.sql(job(inputs, outputs), script)
    assert stage.rows("big", "id, part") == [(2, 25), (3, 125)]
    assert set(stage.rows("copy", "n, day")) == {(13, "2031-02-03"), (None, None)}
    assert stage.rows(ORDERS, "id, note") == [(1, ROWS[0]["note"]), (3, "")]
    assert stage.tables() == ["in.c-main.raw", ORDERS, "out.c-main.big", "out.c-main.copy"]

    stage.sql(job(outputs=outputs[:1]), "", FAILED).assert_says("Table sources not found")
    del types[0]["convert_empty_values_to_null"]
    stage.sql(job(inputs), "", FAILED).assert_says('column "n"', "convert_empty_values_to_null")


def test_decimals_compare_as_numbers_in_sql(stage):
    decimal = {"name": "price", "data_type": {"base": {"type": "NUMERIC", "length": "10,2"}}}
    stage.run(job(outputs=[output("a", schema=[decimal])]), leave={"a": "9.5\n100\n"})
    keys = job([{"source": "out.c-main.a", "destination": "a"}])
    assert stage.sql(keys, "SELECT count(*) FROM a WHERE price > 20").out == b"1\n"
    stage.run(keys)
    assert stage.saw("a") == "price\n9.50\n100.00\n"


def test_read_only_access(stage):
    stage.fill("in.c-main.users", [{"id": 1, "city": "Brno"}])
    access = {"input": {"read_only_storage_access": True}}
    manual = 'create table "cities" as select "city" from "in.c-main"."users";'
    in_place = f'CREATE TABLE n AS SELECT count(_timestamp) AS n FROM "{ORDERS}";'
    keys = job(outputs=[output("cities"), output("n")], attach_buckets=["in.c-main"], **access)
    stage.sql(keys, manual + in_place)
    assert (stage.rows("cities", "city"), stage.rows("n", "n")) == ([("Brno",)], [(3,)])

    before = stage.dump()
    stage.sql(job(**access), f'DELETE FROM "{ORDERS}"', FAILED).assert_says("readonly")
    stage.sql(job(), in_place, FAILED).assert_says("no such table")
    assert stage.dump() == before


def test_a_keboola_component_runs_unchanged(stage):
    stage.put_file("weights", "model")
    keys = job(
        [{"source": ORDERS, "changed_since": "adaptive"}],
        [{"source": "totals.csv", "destination": "out.c-main.totals"}, {"source": "facts"}],
        [{"tags": ["model"]}],
        [{"source": "weights"}],
        files="files",
    )
    command = [download("keboola/bin/python"), Path(__file__).with_name("keboola_component.py")]
    stage.call(keys, *command, status=FAILED).assert_says("KeyError", "status 1")
    stage.call({**keys, "parameters": {"factor": 2}}, *command)
    stage.fill(rows=[{**ROWS[1], "amount": 5}])
    stage.call({**keys, "parameters": {"factor": 3}}, *command)

    totals = [(1, 60, ROWS[0]["note"]), (2, 15, None), (3, 2000, None)]
    assert stage.rows("totals", "id, total, note") == totals
    facts = [ORDERS, "orders", "id", "weights", "UTC"]
    assert stage.rows("facts", "fact") == [(f"{n} {fact}",) for n, fact in enumerate(facts)]
    assert (stage.store / "3_weights").read_text() == "weights 1 2"


def test_the_command_gets_no_way_into_the_database(tailrace, database):
    stage = Stage(tailrace, database)
    stage.fill()
    keys = job([{"source": ORDERS}], database={"dsn": {"env": "WAREHOUSE"}})
    env = {"WAREHOUSE": database.password_dsn, "COPY": database.password_dsn, "MINE": "kept"}
    env["PGPASSWORD"] = database.server.password
    result = stage.run(keys, "env; cat config.json; ls -l /proc/self/fd", env=env)
    result.assert_hides(database.server.password, "WAREHOUSE", "socket:")
    assert b"MINE=kept" in result.out


def test_an_empty_result_does_not_make_a_column_of_times_numeric(stage):
    script = """CREATE TABLE t (n NUMERIC, at TIMESTAMP);
        INSERT INTO t VALUES (1.5, '2024-01-02T03:04:05Z');
        CREATE TABLE late AS SELECT * FROM t WHERE n > """
    for least in ("9", "0"):
        stage.sql(job(outputs=[output("late")]), script + least)
    assert stage.rows("late", "n, at") == [(1.5, "2024-01-02T03:04:05Z")]
