"""What is particular to each format. The replay law has its own tests."""

import hashlib
import hmac
import json

import pytest

from feeds import maps, put
from harness import FAILED, read_line

SECRET = "ann@example.com"
MASK = {"mask": {"columns": ["email"], "salt": "pepper"}}
KEEP_LARGE = {"filter": {"where": "n > 10"}}


def hashed(text):
    return hmac.new(b"pepper", text.encode(), hashlib.sha256).hexdigest()


def lines(messages):
    return b"".join(json.dumps(m, separators=(",", ":")).encode() + b"\n" for m in messages)


def run(tailrace, name, messages, steps=(), *, framing="value", tables=None, sink=None, **more):
    return tailrace.run(
        messages if isinstance(messages, bytes) else lines(messages),
        steps,
        framing=framing,
        tables=tables or {},
        source={"format": name, **more.pop("source", {})},
        sink={"framing": framing, **(sink or {})},
        **more,
    )


def parsed(data):
    return [json.loads(line) for line in data.splitlines()]


def change(kind, row=None, old=None, table="t"):
    """One of wal2json 1, whose key is `id`."""
    item = {"kind": kind, "schema": "public", "table": table}
    for image, prefix, into in ((row, "column", item), (old, "key", {})):
        if image is None:
            continue
        into[f"{prefix}names"] = list(image)
        into[f"{prefix}types"] = ["integer" if name in ("id", "n") else "text" for name in image]
        into[f"{prefix}values"] = list(image.values())
        if into is not item:
            item["oldkeys"] = into
    return {**item, "pk": {"pknames": ["id"], "pktypes": ["integer"]}}


def maxwell(kind, data, **more):
    return {"database": "d", "table": "t", "type": kind, "ts": 1, "xid": 5, **more, "data": data}


def canal(kind, data, old=None, **more):
    types = {"id": "int", "n": "int", "email": f"enum('{SECRET}')"}
    head = {"data": data, "database": "d", "isDdl": False, "mysqlType": types, "old": old}
    tail = {"pkNames": ["id"], "sql": "", "sqlType": dict.fromkeys(types, 4), "table": "t"}
    return {**head, **tail, "type": kind, **more}


def mongodb(op, after=None, before=None, **changes):
    if "updatedFields" in changes:
        changes["updatedFields"] = json.dumps(changes["updatedFields"])
    return {
        "before": before and json.dumps(before),
        "after": after and json.dumps(after),
        "updateDescription": changes or None,
        "source": {"connector": "mongodb", "db": "d", "collection": "t"},
        "op": op,
    }


def test_a_transaction_stays_whole_for_each_file(tailrace):
    items = [change("insert", {"id": i}, table="ab"[i % 2]) for i in range(5)]
    run(tailrace, "wal2json", [{"xid": 1, "change": items}], sink={"path": "{table}.jsonl"})
    for name, expected in (("a", items[::2]), ("b", items[1::2])):
        written = (tailrace.folder / f"public.{name}.jsonl").read_bytes()
        assert written == lines([{"xid": 1, "change": expected}])


def test_spaces_between_rows_are_kept(tailrace):
    rows = [{"id": str(i), "n": "1", "email": None} for i in range(3)]
    feed = json.dumps(canal("UPDATE", rows, [{"n": "2"}, {}, {"email": "x"}])).encode() + b"\n"
    assert run(tailrace, "canal", feed * 3).out == feed * 3


@pytest.mark.parametrize("bad", [{"kind": "upsert"}, change("insert", {"id": 3, "n": "x"})])
def test_one_bad_row_stops_its_whole_message(tailrace, bad):
    good = change("insert", {"id": 1, "n": 11})
    feed = [{"change": [good]}, {"change": [good, bad, good]}, {"change": [good]}]
    result = run(tailrace, "wal2json", feed, [KEEP_LARGE], status=FAILED)
    assert result.out == lines(feed[:1])
    result.assert_says("feed.jsonl:2", "row 2 of the message")
    skipped = run(tailrace, "wal2json", feed, [KEEP_LARGE], args=["--skip", "2"])
    assert skipped.out == lines(feed[::2])


def test_arrays_of_different_lengths_are_refused(tailrace):
    item = {**change("insert", {"id": 1, "email": SECRET}), "columnnames": ["id"]}
    result = run(tailrace, "wal2json", [{"change": [item]}], status=FAILED)
    result.assert_says("columnnames", "columnvalues")
    result.assert_hides(SECRET)
    rows = [{"id": "1"}, {"id": "2"}]
    result = run(tailrace, "canal", [canal("UPDATE", rows, [{}])], status=FAILED)
    result.assert_says("cannot be paired")


def test_canal_splits_where_the_operation_changes(tailrace):
    rows = [{"id": str(i), "n": n, "email": None} for i, n in enumerate(["11", "12", "1", "13"])]
    old = [{"n": "20"}, {"n": "21"}, {"n": "22"}, {"n": "2"}]
    result = run(tailrace, "canal", [canal("UPDATE", rows, old)], [KEEP_LARGE])
    assert parsed(result.out) == [
        canal("UPDATE", rows[:2], old[:2]),
        canal("DELETE", [{**rows[2], "n": "22"}]),
        canal("INSERT", rows[3:]),
    ]


ROW = {"id": 1, "email": SECRET}
HIDING_PLACES = {
    "wal2json 1": {
        "note": SECRET,
        "change": [
            {**change("update", ROW, ROW), "columndefaults": [None, SECRET]},
            {"kind": "message", "prefix": "p", "content": SECRET},
        ],
    },
    "wal2json 2": {
        "action": "U",
        "table": "t",
        "columns": [{"name": "email", "value": SECRET, "default": SECRET, "note": SECRET}],
        "identity": [{"name": "email", "value": SECRET}],
    },
    "maxwell": maxwell("update", ROW, old=ROW, query=SECRET, primary_key=[SECRET], note=[SECRET]),
    "canal": canal("UPDATE", [{"id": "1", "email": SECRET}], [{"email": SECRET}], sql=SECRET),
    "changeitem": [
        {
            "kind": "delete",
            "table": "t",
            "columnnames": ["id", "email"],
            "columnvalues": [1, SECRET],
            "table_schema": [
                {"name": "email", "original_type": SECRET, "properties": {"default": SECRET}}
            ],
            "oldkeys": {"keynames": ["id", "email"], "keyvalues": [1, SECRET]},
            "query": SECRET,
        },
        {"kind": "pg:DDL", "query": SECRET},
        {"kind": "", "query": SECRET, "columnvalues": [SECRET]},
    ],
    "debezium flattened": {**ROW, "__op": "u", "__table": "t", "__before_email": SECRET},
    "debezium mongodb": mongodb(
        "u", {"_id": 1, **ROW}, {"_id": 1, **ROW}, updatedFields=ROW, disambiguated=SECRET
    ),
}


@pytest.mark.parametrize("step", [MASK, {"columns": {"exclude": ["email"]}}], ids=list)
@pytest.mark.parametrize("name", HIDING_PLACES)
def test_a_value_is_hidden_wherever_it_can_be(tailrace, name, step):
    if name == "wal2json 2" and "columns" in step:
        # Nothing would be left of its identity.
        result = run(tailrace, "wal2json", [HIDING_PLACES[name]], [step], status=FAILED)
        result.assert_says("which row")
    else:
        result = run(tailrace, name.split()[0], [HIDING_PLACES[name]] * 2, [step])
        assert len(parsed(result.out)) == 2
        assert (hashed(SECRET) in result.out.decode()) == (step is MASK)
    result.assert_hides(SECRET)


@pytest.mark.parametrize(
    ("key", "expected"),
    [
        (
            {"database": "d", "table": "t", "pk.email": SECRET},
            {"database": "e", "table": "u", "pk.email": hashed(SECRET)},
        ),
        (["d", "t", [{"email": SECRET}]], ["e", "u", [{"email": hashed(SECRET)}]]),
    ],
)
def test_maxwells_keys_follow_the_steps(tailrace, key, expected):
    record = {"key": key, "value": maxwell("insert", {"Email": SECRET}, primary_key=[SECRET])}
    steps = [{"rename": {"d.t": "e.u"}}, {"mask": {"columns": ["Email"], "salt": "pepper"}}]
    [written] = parsed(run(tailrace, "maxwell", [record], steps, framing="record").out)
    assert written["key"] == expected
    assert written["value"]["primary_key"] == [hashed(SECRET)]


@pytest.mark.parametrize("chunk_bytes", [64, 300, 1 << 18])
def test_the_commit_marker_moves_to_the_last_row_that_stays(tailrace, chunk_bytes):
    feed = []
    for xid, sizes in enumerate([[11, 12, 1, 1, 1], [1, 1], [1, 13], [14, 1]]):
        for row, n in enumerate(sizes, 1):
            end = {"commit": True} if row == len(sizes) else {"xoffset": row}
            feed.append(maxwell("insert", {"n": n}, xid=xid, **end))
    limits = {"chunk_bytes": chunk_bytes}
    result = run(tailrace, "maxwell", feed, [KEEP_LARGE], limits=limits, args=["--workers", "3"])
    marks = [(message["data"]["n"], "commit" in message) for message in parsed(result.out)]
    assert marks == [(11, False), (12, True), (13, True), (14, True)]


def test_a_row_does_not_wait_for_ever_for_its_commit(tailrace):
    tailrace.prepare(b"", [KEEP_LARGE], source={"format": "maxwell", "path": "-"}, framing="value")
    process = tailrace.start("run", "pipeline.yaml", stdin=-1)
    process.stdin.write(lines([maxwell("insert", {"n": 11}, xoffset=0)]))
    assert json.loads(read_line(process.stdout))["value"]["data"] == {"n": 11}
    assert tailrace.finish(process).out == b""


TOASTED = [
    {"change": [change("insert", {"id": 1, "body": "long"})]},
    {"change": [change("update", {"id": 1}, {"id": 1})]},
]


def test_an_omitted_column_becomes_debeziums_placeholder(tailrace):
    result = run(tailrace, "wal2json", TOASTED, sink={"format": "debezium"})
    assert parsed(result.out)[1]["after"] == {"id": 1, "body": "__debezium_unavailable_value"}


@pytest.mark.parametrize("target", ["maxwell", "canal", "json"])
def test_an_omitted_column_stops_a_format_that_cannot_say_so(tailrace, target):
    result = run(tailrace, "wal2json", TOASTED, sink={"format": target}, status=FAILED)
    result.assert_says("feed.jsonl:2", "body", "REPLICA IDENTITY FULL")
    drop = {"columns": {"exclude": ["body"], "if_present": True}}
    assert len(parsed(run(tailrace, "wal2json", TOASTED, [drop], sink={"format": target}).out)) == 2


def test_a_row_that_moves_needs_its_omitted_column(tailrace):
    feed = [TOASTED[0], {"change": [change("update", {"id": 2}, {"id": 1})]}]
    assert run(tailrace, "wal2json", feed).out == lines(feed)
    result = run(tailrace, "wal2json", feed, sink={"framing": "record"}, status=FAILED)
    result.assert_says("feed.jsonl:2", "body")
    assert len(parsed(result.out)) == 1


def test_a_missing_old_column_is_null_only_if_old_rows_are_full(tailrace):
    feed = [{"change": [change("update", {"id": 1, "n": 11}, {"id": 1})]}]
    run(tailrace, "wal2json", feed, [KEEP_LARGE], status=FAILED).assert_says("old_rows")
    result = run(tailrace, "wal2json", feed, [KEEP_LARGE], tables={"t": {"old_rows": "full"}})
    assert parsed(result.out) == [{"change": [change("insert", {"id": 1, "n": 11})]}]


def test_an_ambiguous_date_is_refused_unless_it_is_declared_text(tailrace):
    column = {"name": "email", "type": "date", "value": "02-04-2013"}
    feed = [{"action": "I", "table": "t", "columns": [column]}]
    run(tailrace, "wal2json", feed, [MASK], status=FAILED).assert_says("DateStyle")
    result = run(tailrace, "wal2json", feed, [MASK], tables={"t": {"types": {"email": "text"}}})
    assert parsed(result.out)[0]["columns"][0]["value"] == hashed("02-04-2013")


TRUNCATE = {"action": "T", "schema": "public", "table": "t"}
LOGICAL = {"action": "M", "transactional": False, "prefix": "p", "content": "hello"}


@pytest.mark.parametrize(
    ("message", "option", "sink"),
    [
        (TRUNCATE, "on_truncate", {"format": "maxwell"}),
        (TRUNCATE, "on_truncate", {"version": 1}),
        (LOGICAL, "on_statement", {"format": "json"}),
    ],
)
def test_what_a_format_lacks_stops_the_run_unless_it_is_skipped(tailrace, message, option, sink):
    run(tailrace, "wal2json", [message], sink=sink, status=FAILED).assert_says(option)
    result = run(tailrace, "wal2json", [message], sink={**sink, option: "skip"})
    assert result.out == b""
    result.assert_says("left out")


def test_a_logical_message_goes_to_debezium_and_back(tailrace):
    there = run(tailrace, "wal2json", [LOGICAL], sink={"format": "debezium"}).out
    assert parsed(there)[0]["message"] == {"prefix": "p", "content": "aGVsbG8="}
    [back] = parsed(run(tailrace, "debezium", there, sink={"format": "wal2json"}).out)
    assert back.items() >= LOGICAL.items()


def test_time_transaction_and_position_are_carried(tailrace):
    stamps = {"xid": 7, "timestamp": "2024-05-06 09:08:09.5+02", "nextlsn": "1/A"}
    feed = [{**stamps, "change": [change("insert", {"id": 1})]}]
    [[item]] = parsed(run(tailrace, "wal2json", feed, sink={"format": "changeitem"}).out)
    assert (item["id"], item["nextlsn"]) == (7, (1 << 32) + 10)
    assert item["commitTime"] == 1_714_979_289_500_000_000


def test_a_truncates_sql_never_holds_a_value(tailrace):
    row = {"id": "1", "n": "1", "email": "`; DROP TABLE x; --"}
    truncate = canal("TRUNCATE", None, isDdl=True, sql=f"/* {SECRET} */ truncate t")
    feed = [canal("INSERT", [row]), truncate]
    result = run(tailrace, "canal", feed, [{"rename": {"t": "a`b"}}, MASK])
    assert parsed(result.out)[1]["sql"] == "TRUNCATE TABLE `d`.`a``b`"
    result = run(tailrace, "canal", feed, [{"split": {"columns": ["email"]}}])
    assert [(m["table"], m["sql"]) for m in parsed(result.out)] == [("t/" + row["email"], "")] * 2


def test_a_column_cannot_take_the_operations_name(tailrace):
    feed = [maxwell("insert", {"__op": 1})]
    run(tailrace, "maxwell", feed, sink={"format": "json"}, status=FAILED).assert_says("op_column")
    result = run(tailrace, "maxwell", feed, sink={"format": "json", "op_column": "op"})
    assert parsed(result.out) == [{"op": "c", "__table": "d.t", "__op": 1}]


def test_a_change_inside_a_masked_field_becomes_a_change_of_the_field(tailrace):
    document = {"_id": 1, "email": {"home": SECRET}, "n": 2}
    changes = {"updatedFields": {"email.home": SECRET, "n": 2}, "removedFields": ["email.work"]}
    [written] = parsed(run(tailrace, "debezium", [mongodb("u", document, **changes)], [MASK]).out)
    whole = hashed(f'{{"home":"{SECRET}"}}')
    assert json.loads(written["updateDescription"]["updatedFields"]) == {"n": 2, "email": whole}
    assert written["updateDescription"]["removedFields"] == []
    result = run(tailrace, "debezium", [mongodb("u", **changes)], [MASK], status=FAILED)
    result.assert_says("capture.mode")
    result.assert_hides(SECRET)


def test_flattening_needs_the_document_for_a_change_inside_a_field(tailrace):
    step = maps({"t": {"geo__cc": None}}, flattening_enabled=True, flattening_max_depth=1)
    whole = mongodb("u", updatedFields={"geo": {"cc": SECRET, "n": 1}})
    part = mongodb("u", updatedFields={"geo.cc": SECRET})
    result = run(tailrace, "debezium", [whole, part], [step], status=FAILED)
    [written] = parsed(result.out)
    assert json.loads(written["updateDescription"]["updatedFields"]) == {"geo__n": 1}
    result.assert_says("flattens", "capture.mode")
    result.assert_hides(SECRET)


def test_appending_to_a_field_needs_its_value(tailrace):
    feed = [mongodb("u", updatedFields={"n": 1})]
    run(tailrace, "debezium", feed, [put("$.m", "$.n")], status=FAILED).assert_says("overwrite")
    [written] = parsed(run(tailrace, "debezium", feed, [put("$.m", "$.n", overwrite=True)]).out)
    assert json.loads(written["updateDescription"]["updatedFields"]) == {"n": 1, "m": 1}


def test_a_documents_tombstone_cannot_show_a_masked_id(tailrace):
    def record(value):
        return {"table": "d.t", "key": {"id": json.dumps(SECRET)}, "value": value}

    steps = [{"mask": {"columns": ["_id"], "salt": "pepper"}}]
    insert, delete = record(mongodb("c", {"_id": SECRET})), record(mongodb("d"))
    masked = {"id": json.dumps(hashed(SECRET))}
    for feed, tables in [([insert, delete], {}), ([insert], {"t": {"key": ["_id"]}})]:
        feed.append(record(None))
        result = run(tailrace, "debezium", feed, steps, framing="record", tables=tables)
        assert [line["key"] for line in parsed(result.out)] == [masked] * len(feed)
    lone = run(tailrace, "debezium", [insert, record(None)], steps, framing="record", status=FAILED)
    lone.assert_says("{key: [_id]}")
    lone.assert_hides(SECRET)


def test_a_document_cannot_add_members_to_its_envelope(tailrace):
    message = {**mongodb("c"), "after": f'{{"email":"x"}},"ts_ms":"{SECRET}"'}
    result = run(tailrace, "debezium", [message], [MASK], status=FAILED)
    result.assert_says("not valid JSON")
    result.assert_hides(SECRET)


def test_rows_with_no_sign_of_being_flattened_need_the_option(tailrace):
    feed = [{"table": "t", "key": {"id": 1}, "value": row} for row in (ROW, None)]
    run(tailrace, "debezium", feed, [MASK], framing="record", status=FAILED)
    source, sink = {"flattened": True}, {"framing": "value"}
    result = run(tailrace, "debezium", feed, [MASK], framing="record", source=source, sink=sink)
    assert parsed(result.out) == [
        {"id": 1, "email": hashed(SECRET)},
        {"__deleted": "true", "__table": "t", "id": 1},
    ]


def test_a_schema_block_can_name_the_table(tailrace):
    row = {"field": "after", "name": "server.HR.PEOPLE.Value", "fields": [{"field": "email"}]}
    feed = [{"schema": {"fields": [row]}, "payload": {"after": {"email": SECRET}, "op": "c"}}]
    result = run(tailrace, "debezium", feed, [MASK], sink={"framing": "record"})
    assert parsed(result.out)[0]["table"] == "HR.PEOPLE"


def version2(action, **rows):
    types = {"u": "uuid", "email": "character varying(20)"}
    lists = {
        member: [{"name": n, "type": types.get(n, "integer"), "value": v} for n, v in row.items()]
        for member, row in rows.items()
    }
    return {"action": action, "table": "t", **lists}


@pytest.mark.parametrize(
    "step", [{"columns": {"exclude": ["email"]}}, {"mask": {"columns": ["email"], "with": None}}]
)
def test_only_a_whole_identity_may_lose_a_column(tailrace, step):
    row, index = {"id": 1, "n": 7, "email": SECRET}, {"n": 7, "email": SECRET}
    insert = version2("I", columns=row)
    for last in (version2("D", identity=index), version2("U", columns=row, identity=index)):
        result = run(tailrace, "wal2json", [insert, last], [step], status=FAILED)
        result.assert_says("feed.jsonl:2", "replica identity")
    assert len(run(tailrace, "wal2json", [insert, version2("D", identity=row)], [step]).lines) == 2


def test_an_identity_without_the_key_does_not_show_the_old_key(tailrace):
    feed = [version2("U", columns={"id": 2, "n": 7}, identity={"n": 7})]
    settings = {"tables": {"t": {"key": ["id"]}}}
    [written] = parsed(run(tailrace, "wal2json", feed, sink={"version": 1}, **settings).out)
    assert written["change"][0]["oldkeys"]["keynames"] == ["n"]
    for sink in ({"format": "debezium"}, {"framing": "record"}):
        result = run(tailrace, "wal2json", feed, sink=sink, status=FAILED, **settings)
        result.assert_says("replica identity")


def test_an_identity_that_may_be_a_filtered_row_needs_the_key(tailrace):
    item = change("update", {"id": 1, "n": 1, "email": None}, ROW)
    steps = [{"filter": {"where": "n > 10", "unknown_old_row": "delete"}}]
    run(tailrace, "wal2json", [{"change": [item]}], steps).assert_hides(SECRET)
    del item["pk"]
    result = run(tailrace, "wal2json", [{"change": [item]}], steps, status=FAILED)
    result.assert_says("{key: [id]}")
    result.assert_hides(SECRET)


@pytest.mark.parametrize(("length", "name"), [(20, "character varying(20)"), (21, "text")])
def test_a_masked_column_keeps_a_type_that_it_fits(tailrace, length, name):
    masks = {"u": "uuid", "email": {"hash": length}}
    steps = [{"mask": {"columns": [c], "with": how, "salt": "s"}} for c, how in masks.items()]
    feed = [version2("I", columns={"u": "a", "email": SECRET})]
    [written] = parsed(run(tailrace, "wal2json", feed, steps).out)
    assert [column["type"] for column in written["columns"]] == ["uuid", name]


@pytest.mark.parametrize(
    "message", [mongodb("u", {"_id": 1}), {"_id": 1, "__table": "t", "__deleted": "false"}]
)
def test_an_upsert_becomes_a_delete_and_an_insert(tailrace, message):
    settings = {"tables": {"t": {"key": ["_id"]}}, "sink": {"format": "wal2json"}}
    written = parsed(run(tailrace, "debezium", [message], **settings).out)
    assert [each["action"] for each in written] == ["D", "I"]


def test_a_conversion_names_the_flattened_members_that_it_leaves_out(tailrace):
    feed = [{"id": 1, "__v": 3, "__op": "c", "__table": "t"}]
    run(tailrace, "debezium", feed, sink={"format": "maxwell"}).assert_says("left out", "__v")


def test_a_plain_rows_tombstone_stays_one_in_debezium(tailrace):
    feed = [{"table": "a.b", "key": {"id": 1}, "value": None}]
    result = run(tailrace, "json", feed, framing="record", sink={"format": "debezium"})
    assert parsed(result.out) == feed


@pytest.mark.parametrize(
    ("kind", "original", "value", "text"),
    [
        ("string", "pg:bytea", "dGVzdA==", "test"),
        ("string", "ch:String", "test", "test"),
        ("utf8", "pg:time(6) without time zone", "04:05:06.500000", "04:05:06.5"),
        ("utf8", "pg:interval", "1 day 01:00:00", "25h0m0s"),
        ("any", "pg:character(4)", "test", "test"),
    ],
)
def test_a_change_items_original_type_decides_its_text(tailrace, kind, original, value, text):
    item = {"kind": "insert", "table": "t", "columnnames": ["email"], "columnvalues": [value]}
    item["table_schema"] = [{"name": "email", "type": kind, "original_type": original}]
    [[written]] = parsed(run(tailrace, "changeitem", [[item]], [MASK]).out)
    assert written["columnvalues"] == [hashed(text)]


def test_zerofill_is_not_part_of_a_number(tailrace):
    steps = [{"mask": {"columns": ["n"], "salt": "pepper"}}]
    [written] = parsed(run(tailrace, "canal", [canal("INSERT", [{"n": "00012"}])], steps).out)
    assert written["data"] == [{"n": hashed("12")}]


def test_a_flattened_row_is_found_in_a_wrapper_with_other_members(tailrace):
    feed = [{"note": SECRET, "payload": {**ROW, "__op": "c", "__table": "t"}}]
    [written] = parsed(run(tailrace, "debezium", feed, [MASK]).out)
    assert written == {"payload": {**feed[0]["payload"], "email": hashed(SECRET)}}
