"""`tailrace stage`: its job file, command, CSV and files. tests/services has both databases."""

import gzip
import json
import os
import re
import signal
import subprocess

import pytest

from harness import FAILED, MISCONFIGURED, PROGRAM, ROOT, environment
from staging import ORDERS, Stage, is_running, job, output

FILES = {"files": "files"}


@pytest.fixture
def stage(tailrace):
    return Stage(tailrace)


def test_the_examples_of_the_page_run(tailrace):
    page = (ROOT / "docs" / "stage.md").read_text()
    tailrace.write("customers.csv", (ROOT / "docs" / "examples" / "customers.csv").read_bytes())
    for text, name in re.findall(r"(?s)```\w+\n((?:#|--) ([\w.]+)\n.*?)```", page):
        tailrace.write(name, text)
    script = "".join(re.findall(r"(?s)```sh\n(.*?)```", page))
    env = environment({"PATH": f"{PROGRAM.parent}:{os.environ['PATH']}"})
    subprocess.run(["sh", "-ec", script], cwd=tailrace.folder, env=env, check=True)
    stage = Stage(tailrace)
    assert len(stage.rows("loud", "*")) == len(stage.rows("in.c-crm.customers", "*")) > 0
    assert stage.rows("totals", "customers") == [(len(stage.rows("loud", "*")),)]


# The job file


def test_keys_of_the_hosted_service_are_refused_by_name(stage):
    inputs = {"use_view": True, "source_branch_id": 7, "file_type": "parquet", "load_type": "clone"}
    outputs = {"metadata": [{"key": "a"}], "distribution_key": ["a"], "description": "d"}
    filters = [{"column": "a", "values_from_storage": {"bucket_id": "b", "table": "t"}}]
    in_files = {"query": "name:.zip", "filter_by_run_id": True}
    out_files = dict.fromkeys(["is_permanent", "is_public", "is_encrypted", "notify"], True)
    refused = job(
        [{"source": ORDERS, "column_types": [{"source": "a", "compression": "ZSTD"}], **inputs}],
        [output("a", delete_where=[{"where_filters": filters}], **outputs)],
        [{"tags": ["a"], **in_files}],
        [{"source": "a", **out_files}],
        staging="sqlite",
        processors={"before": [1]},
        **FILES,
    )
    result = stage.run(refused, status=MISCONFIGURED)
    for key in (*inputs, *outputs, *in_files, *out_files, "compression", "processors"):
        assert re.search(rf"job.json:1:\d+: {key}: .*hosted service", result.err), key
    result.assert_says("values_from_storage")
    assert not stage.seen.exists()


def test_every_mistake_is_reported_before_anything_runs(stage):
    inputs = {
        '"../x" is not a plain file name': {"destination": "../x"},
        '".." is not a plain file name': {"destination": ".."},
        '"a.manifest" is the name of a manifest': {"destination": "a.manifest"},
        "Give a destination": {"source": "a/b"},
        "where_column needs where_values": {"where_column": "a"},
        "give days or changed_since": {"days": 1, "changed_since": "-1 day"},
        "no run would take the rows past limit": {"limit": 1, "changed_since": "adaptive"},
        "load_type: this key needs staging: sqlite": {"load_type": "COPY"},
        'did you mean "columns"': {"colums": ["a"]},
    }
    outputs = {
        '"/etc/passwd" is not a plain file name': {"source": "/etc/passwd"},
        "give columns or schema": {"columns": ["a"], "schema": [{"name": "a"}]},
        "which columns are the key": {"primary_key": ["a"], "schema": [{"name": "a"}]},
        "expected one ASCII character": {"delimiter": "||"},
    }
    files = {
        "give one of tags, source.tags and file_ids": {},
        "file_ids allows no other filter": {"file_ids": [1], "tags": ["a"]},
    }
    mistaken = job(
        [{"source": ORDERS, **keys} for keys in (*inputs.values(), {}, {})],
        [{"source": "a", **keys} for keys in (*outputs.values(), {}, {})],
        files.values(),
    )
    result = stage.run(mistaken, status=MISCONFIGURED)
    result.assert_says(*inputs, *outputs, *files, "two inputs", "two outputs")
    assert not stage.seen.exists()


def test_what_storage_lacks_is_a_mistake(stage):
    stage.fill()
    for keys, words in [
        (job([{"source": "in.c-shop.order"}]), f'did you mean "{ORDERS}"'),
        (job([{"source": ORDERS, "columns": ["amont"]}]), 'did you mean "amount"'),
        (job(in_files=[{"tags": ["a"]}]), "must name their folder"),
        (job(in_files=[{"tags": ["a"]}], **FILES), "cannot read files"),
    ]:
        stage.run(keys, status=MISCONFIGURED).assert_says(words)
        assert not stage.seen.exists()
    stage.call({}, "no-such-program -x", status=MISCONFIGURED).assert_says("no shell")
    stage.call({}, status=MISCONFIGURED).assert_says("the command is missing")


def test_an_export_from_keboola_runs_with_its_blank_values(stage):
    stage.fill()
    blank_input = {"columns": [], "column_types": [], "where_column": "", "where_values": []}
    blank_input |= {"where_operator": "", "changed_since": "", "days": 0, "limit": None}
    blank_output = {"primary_key": [], "delete_where_column": "", "delete_where_values": []}
    blank_output |= {"delete_where_operator": "eq", "incremental": False, "write_always": False}
    blank_output |= {"delimiter": ",", "enclosure": '"', "metadata": [], "column_metadata": []}
    exported = job(
        [{"source": ORDERS, "destination": "", "use_view": False, **blank_input}],
        [output("a", **blank_output)],
        parameters=[],
        processors={},
    )
    stage.run(exported, f"cp in/tables/{ORDERS} out/tables/a")
    assert stage.rows("a", "id, note") == [("1", 'a "b",\nc'), ("2", None), ("3", "")]
    assert stage.saw("./config.json")["storage"]["input"]["tables"][0]["destination"] == ORDERS


def test_parameters_reach_the_command_as_they_are(stage, tailrace):
    parameters = {"n": 1.5, "text": "1", "no": False, "none": None, "input": {"file": "a.csv"}}
    parameters |= {"🚢": ["é\\ud83d\\ude00🚢\u0085\u00a0", {}, [], "null", "", 10**30]}
    secret = {"#token": {"env": "TOKEN"}}
    stage.run(job(parameters=parameters | secret), env={"TOKEN": "0"})
    config = stage.saw("./config.json")
    assert config["parameters"] == parameters | {"#token": "0"}
    assert config["action"] == "run" and "database" not in config

    tailrace.write("job.yaml", "database: {path: a.db}\nparameters: &p {a: *p}\n")
    tailrace.call("stage", "job.yaml", "--", "true", status=MISCONFIGURED).assert_says("itself")


# The command


def test_the_command_gets_its_arguments_and_streams_and_a_private_folder(stage, tailrace):
    arguments = ["$HOME", "a b; c", "[x,y]", "", "--quiet", "--", "x{folder}"]
    script = 'printf "%s\\n" "$PWD" "$@"; stat -c %a "$0"; cat; grep SigBlk /proc/self/status'
    process = stage.start({}, "bash", "-c", script, "{folder}", *arguments, stdin=subprocess.PIPE)
    lines = stage.finish(process, send=b"input\n").out.decode().splitlines()
    assert lines == [str(tailrace.folder), *arguments, "700", "input", f"SigBlk:\t{0:016}"]


FAMILY = """
setsid sleep 600 & escaped=$!
sleep 600 & echo $$ $! $escaped >"$HERE/family"
"""


@pytest.mark.parametrize(
    ("end", "status", "words"),
    [
        ("exit 3", FAILED, "status 3"),
        ("kill -9 $$", FAILED, "signal 9"),
        ("timeout", FAILED, "timeout_seconds"),
        (signal.SIGTERM, FAILED, "a signal stopped the job"),
        (signal.SIGKILL, -signal.SIGKILL, None),
    ],
)
def test_a_command_that_does_not_succeed_changes_nothing_and_leaves_nothing(
    stage, end, status, words
):
    stage.fill()
    stage.put_file("old", "new", id=1)
    before = stage.dump(), stage.stored_files()
    keys = job(
        [{"source": ORDERS, "changed_since": "adaptive"}],
        [{"source": "a", "destination": ORDERS}],
        [{"tags": ["new"], "processed_tags": ["done"]}],
        [{"source": "b"}],
        timeout_seconds=1 if end == "timeout" else 600,
        **FILES,
    )
    left = {"a": "id,status,amount,note\n", "files/b": "", "./state.json": {"n": 1}}
    last = end if isinstance(end, str) and end != "timeout" else "wait"
    process = stage.start(keys, *stage.shell(FAMILY + last, left), start_new_session=True)
    family = stage.await_text("family").split()
    if isinstance(end, signal.Signals):
        os.killpg(process.pid, end)
    result = stage.finish(process, status)
    if words:
        result.assert_says(words, "Nothing was loaded")
    assert not any(map(is_running, family))
    assert (stage.dump(), stage.stored_files()) == before

    stage.run(keys, leave=left).assert_says("3 rows")
    assert stage.saw("in/state.json") == {}


def test_a_command_that_ignores_sigterm_is_killed(stage):
    result = stage.run(job(timeout_seconds=1), f"trap '' TERM\n{FAMILY}wait", status=FAILED)
    result.assert_says("timeout_seconds")
    assert not any(map(is_running, stage.await_text("family").split()))


def test_what_a_command_leaves_running_may_finish_and_is_then_ended(stage):
    script = f"{FAMILY}(sleep 0.1; printf 'n\\n1\\n' >out/tables/a) &\nchmod 0 in/tables"
    stage.run(job(outputs=[output("a")]), script).assert_says("left processes running")
    assert stage.rows("a", "n") == [("1",)]
    assert not any(map(is_running, stage.await_text("family").split()))


def test_an_output_that_is_still_being_written_is_not_loaded(stage):
    script = "(printf 'n\\n1\\n'; sleep 60; echo 2) >out/tables/a &"
    stage.run(job(outputs=[output("a")]), script, status=FAILED).assert_says("still writing")
    assert stage.tables() == []


def test_only_write_always_is_loaded_after_a_failure_and_a_missing_one_is_reported(stage):
    always = {"write_always": True}
    outputs = [output("log", **always), output("lost", **always), output("told"), output("rest")]
    left = dict.fromkeys(["log", "told", "rest"], "n\n1\n")
    left |= {"told.manifest": always, "rest.manifest": '{"half'}
    result = stage.run(job(outputs=outputs), "exit 1", left, status=FAILED)
    result.assert_says("status 1", 'Table sources not found: "lost"')
    assert stage.tables() == ["out.c-main.log", "out.c-main.told"]


@pytest.mark.parametrize(
    "script",
    [
        'ln -s "$HERE/private/a" out/tables/a',
        'ln -s "$HERE/private" out/tables/a',
        'mkdir out/tables/a; ln -s "$HERE/private/a" out/tables/a/1',
        'rmdir out/tables; ln -s "$HERE/private" out/tables',
        'touch out/tables/a; ln -s "$HERE/private/a" out/tables/a.manifest',
        'touch out/tables/a; ln -sf "$HERE/private/a" out/files/b',
        'touch out/tables/a; ln -s "$HERE/private/a" out/state.json',
        "mkfifo out/tables/a",
    ],
)
def test_an_output_cannot_lead_outside_the_folder(stage, tailrace, script):
    private = tailrace.write("private/a", "{}")
    keys = job(outputs=[output("a", columns=["n"])], out_files=[{"source": "b"}], **FILES)
    result = stage.run(keys, script, {"files/b": ""}, status=FAILED)
    result.assert_says("no regular file" if "fifo" in script else "symbolic link")
    assert stage.tables() == [] and stage.stored_files() == {} and private.exists()


# Output tables


def test_csv_is_read_as_programs_write_it(stage):
    plain = 'id,text\n1,"a,""b""\r\nc"\n2,é\\\n3,\n'
    windows = '\ufeffid,text\r\n1,"a,""b""\r\nc"\r\n2,é\\\r\n \r\n3,\r\n\r\n'
    named = {"columns": ["id", "text"]}
    cases = {
        "plain": ({}, plain),
        "unended": ({}, plain[:-1]),
        "windows": ({}, windows),
        "utf16": ({}, windows[1:].encode("utf-16")),
        "zipped": ({}, gzip.compress(windows.encode())),
        "headless": (named, plain[8:]),
        "renamed": ({**named, "has_header": True}, "x,y" + plain[7:]),
        "tabs": ({"delimiter": "\t"}, 'id\ttext\n1\t"a,""b""\r\nc"\n2\té\\\n3\t\n'),
        "apostrophes": ({"enclosure": "'"}, "'id',text\n1,'a,\"b\"\r\nc'\n2,'é\\'\n3,\n"),
    }
    left = {name: text for name, (_, text) in cases.items()}
    left |= {"tables/sliced/1.gz": gzip.compress(plain[8:-9].encode()), "sliced.manifest": named}
    left |= {"tables/sliced/2": "\ufeff2,é\\\n3,", "tables/sliced/_SUCCESS": ""}
    left |= {"tables/sliced/.2.crc": b"\xff", "bare": 'a\n"x\n', "single": 'a\n1\n\n""\n'}
    outputs = [output(name, **keys) for name, (keys, _) in cases.items()]
    outputs += [output("sliced"), output("bare", enclosure=""), output("single")]
    stage.run(job(outputs=outputs), leave=left)
    for name in (*cases, "sliced"):
        assert stage.rows(name, "id, text") == [("1", 'a,"b"\r\nc'), ("2", "é\\"), ("3", None)]
    assert stage.rows("bare", "a") == [('"x',)]
    assert stage.rows("single", "a") == [(None,), ("",), ("1",)]


def test_long_records_cross_blocks(stage):
    rows = [(f"{n:05}", '"\n,é' * (n * n % 50 if n % 1000 else 100_000)) for n in range(1, 3001)]
    text = "n,text\n" + "".join(f'{n},"{text.replace(chr(34), chr(34) * 2)}"\n' for n, text in rows)
    stage.run(job(outputs=[output("a")]), leave={"a": gzip.compress(text.encode())})
    assert stage.rows("a", "n, text") == rows
    stage.run(job([{"source": "out.c-main.a", "destination": "a"}]))
    assert stage.saw("a") == text


@pytest.mark.parametrize(
    ("left", "words"),
    [
        ({}, 'Table sources not found: "a"'),
        ({"a": ""}, "the file is empty"),
        ({"a": 'x,y\n"1\n",2\nsecret\n'}, "out/tables/a:4: the record has 1 field"),
        ({"a": 'x\n1\n"secret\n2'}, "out/tables/a:3: the file is cut off"),
        ({"a": b"x\nsecret\xe9\n"}, "out/tables/a:2: the text is not UTF-8"),
        ({"a": gzip.compress(b"x\nsecret\n")[:-4]}, "gzip"),
        ({"a": "x;y\n1;2\n"}, "Set delimiter"),
        ({"a": "x, y\n1, 2\n"}, "a space follows"),
        ({"a": "x,_TimeStamp\n"}, "_timestamp"),
        ({"a": "x y,X-Y\n"}, "columns 1 and 2"),
        ({"a": "x,?\n"}, "column 2"),
        ({"tables/a/1": "1\n"}, "must give columns or schema"),
        ({"a": "x\n", "a.manifest": {"columns": ["x"]}}, "Set has_header"),
        ({"a": "x\n", "a.manifest": {"incremntal": True}}, 'did you mean "incremental"'),
        ({"a": "x\n", "a.manifest": "{"}, "out/tables/a.manifest: invalid JSON"),
        ({"a": "x\n", "b.manifest": {}}, "has no data file"),
        ({"a": "x\n", "./state.json": "{"}, "out/state.json"),
    ],
)
def test_a_bad_output_is_named_and_nothing_is_loaded(stage, left, words):
    keys = job(outputs=[output("good"), output("a")])
    result = stage.run(keys, leave={"good": "n\n1\n", **left}, status=FAILED)
    result.assert_says(words, "Nothing was loaded")
    result.assert_hides("secret")
    assert stage.tables() == []


def test_column_names_are_made_plain(stage):
    keys = job(outputs=[output("a", primary_key=[" Číslo účtu ", ""])])
    stage.run(keys, leave={"a": "Číslo účtu,_a -- b__c!,xmin,Город\n,2,3,4\n"})
    assert stage.rows("a", "Cislo_uctu, a_b__c, xmin_, Gorod") == [("", "2", "3", "4")]


def test_only_declared_outputs_are_loaded_unless_the_job_allows_more(stage):
    left = {"out.c-main.named.csv": "n\n", "told": "n\n", "files/b": "", "loose.csv": "n\n"}
    left |= {"told.manifest": {"destination": "out.c-main.told"}}
    left |= {"files/b.manifest": {"tags": ["t"], "is_permanent": True, "notify": False}}
    stage.run(job(**FILES), leave=left).assert_says('"out/tables/told" is not in storage.output')
    assert stage.tables() == [] and stage.stored_files() == {}

    more = {"load_undeclared": True, **FILES}
    stage.run(job(**more), leave=left, status=FAILED).assert_says("loose.csv", "no destination")
    result = stage.run(job(output={"default_bucket": "out.c-b"}, **more), leave=left)
    result.assert_says("is_permanent has no effect")
    assert stage.tables() == ["out.c-b.loose", "out.c-main.named", "out.c-main.told"]
    assert stage.stored_files() == {"1_b": ["t"]}


def test_an_explicit_default_overrides_the_manifest(stage):
    rows = "n,m\n1,1\n2,2\n"
    stage.run(job(outputs=[output("a"), output("b")]), leave={"a": rows, "b": rows})
    outputs = [
        output("a", incremental=False, delimiter=","),
        output("b", delete_where_operator="eq"),
    ]
    deletes = {"delete_where_column": "n", "delete_where_values": ["1"]}
    left = {"a": "n,m\n3,3\n", "a.manifest": {"incremental": True, "delimiter": ";"}, "b": "n,m\n"}
    left["b.manifest"] = {"incremental": True, "delete_where_operator": "ne", **deletes}
    stage.run(job(outputs=outputs), leave=left)
    assert (stage.rows("a", "n"), stage.rows("b", "n")) == ([("3",)], [("2",)])


def test_schemas_are_merged_by_name(stage):
    integer = {"data_type": {"base": {"type": "INTEGER"}}}
    manifest = {"schema": [{"name": "id", "primary_key": True}, {"name": "text"}, {"name": "n"}]}
    keys = job(outputs=[output("a", schema=[{"name": "n", **integer}], primary_key=[])])
    stage.run(keys, leave={"a": "1,x,5\n1,y,6\n2,z,\n", "a.manifest": manifest})
    assert stage.rows("a", "id, text, n") == [("1", "y", 6), ("2", "z", None)]


def test_state_passes_from_one_successful_run_to_the_next(stage):
    stage.run({}, leave={"./state.json": '{\n  "page": "é"\n}\n'})
    stage.run({"name": "another"})
    assert stage.saw("in/state.json") == {}
    stage.run({})
    assert stage.saw("in/state.json") == {"page": "é"}
    stage.run({})
    assert stage.saw("in/state.json") == {}


# Files


def test_files_are_selected_by_tags_as_data(stage):
    odd = 'x" OR tags:"a'
    stage.put_file("1_old.txt", "a", id=1, created="2020-01-02T03:04:05+0100")
    stage.put_file("both", "a", "b", id="2")
    stage.put_file("odd", odd, id=3)
    stage.put_file("dropped in", "b")

    def select(**keys):
        stage.run(job(in_files=[keys], **FILES))
        return stage.saw_files()

    assert select(tags=["a", "b"]) == ["1_old.txt", "2_both", "4_dropped in"]
    assert stage.saw("in/files/2_both") == "both"
    assert stage.saw("in/files/1_old.txt.manifest") == {
        **{"id": 1, "name": "old.txt", "created": "2020-01-02T02:04:05+00:00", "tags": ["a"]},
        **{"size_bytes": 9, "max_age_days": None},
        **dict.fromkeys(["is_public", "is_encrypted", "is_sliced"], False),
    }
    assert select(tags=[odd]) == ["3_odd"]
    assert select(source={"tags": [{"name": "a"}, {"name": "b"}]}) == ["2_both"]
    assert select(source={"tags": [{"name": "a"}, {"name": "b", "match": "exclude"}]}) == [
        "1_old.txt"
    ]
    assert select(tags=["a"], changed_since="-2 days") == ["2_both"]
    assert select(tags=["a", "b"], limit=1) == ["4_dropped in"]
    assert select(file_ids=[1, "3"]) == ["1_old.txt", "3_odd"]
    adaptive = {"tags": ["a", "b"], "changed_since": "adaptive", "limit": 2}
    batches = [select(**adaptive) for _ in range(4)]
    assert batches == [["1_old.txt", "2_both"], ["4_dropped in"], [], []]


def test_processed_tags_mark_exactly_the_staged_files(stage):
    stage.put_file("first", "todo", note="kept")
    rules = [{"name": "todo"}, {"name": "done", "match": "exclude"}]
    keys = job(in_files=[{"source": {"tags": rules}, "processed_tags": ["done"]}], **FILES)
    stage.run(keys, """cd "$HERE/files"; touch late; echo '{"tags":["todo"]}' >late.manifest""")
    assert stage.stored_files() == {"first": ["todo", "done"], "late": ["todo"]}
    assert json.loads((stage.store / "first.manifest").read_text())["note"] == "kept"
    stage.run(keys)
    assert stage.saw_files() == ["2_late"]


def test_output_files_are_stored_with_their_tags_and_new_ids(stage):
    keys = job(out_files=[{"source": "model", "tags": ["mine"]}], **FILES)
    left = {"files/model": b"\0\xff", "files/model.manifest": {"tags": ["theirs"]}}
    stage.run(keys, status=FAILED).assert_says('File sources not found: "model"')
    stage.run(keys, leave=left)
    for path in stage.store.glob("1_*"):
        path.unlink()
    stage.run(keys, leave=left)
    assert stage.stored_files() == {"2_model": ["mine"]}
    assert (stage.store / "2_model").read_bytes() == b"\0\xff"


def test_files_that_were_committed_but_not_stored_arrive_with_the_next_run(stage):
    keys = job(outputs=[output("a")], out_files=[{"source": "b", "tags": ["t"]}], **FILES)
    obstacle = stage.store / "1_b.manifest.new"
    obstacle.mkdir(parents=True)
    result = stage.run(keys, leave={"a": "n\n1\n", "files/b": "first"}, status=FAILED)
    result.assert_says("The tables are loaded")
    assert stage.rows("a", "n") == [("1",)] and stage.stored_files() == {}
    obstacle.rmdir()
    stage.run(keys, "exit 1", status=FAILED)
    assert [(stage.store / name).read_text() for name in stage.stored_files()] == ["first"]
