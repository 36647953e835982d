"""Paths into JSON columns, in `mask` and `columns`."""

import json

import pytest

from feeds import ORDERS, SALT, Table, encode, field, json_lines, member_schema, order, struct
from harness import FAILED, REFUSED, SMALL_CHUNKS, VALUES
from model import digest
from wire import PLACEHOLDER, dumps

SECRET = "s3cret"
HASH = digest(SECRET, SALT)
TEXT = field("string")
JSON = field("string", name="io.debezium.data.Json")
PROFILE = {
    "name": "Ann",
    "email": SECRET,
    "cards": [{"number": SECRET, "kind": "visa"}, {"number": None}, 7],
    "work": {"email": SECRET, "phones": [SECRET, SECRET]},
}


def mask(*paths, **options):
    return {"mask": {"columns": list(paths), "salt": SALT, **options}}


def exclude(*paths, **options):
    return {"columns": {"exclude": list(paths), **options}}


def include(*paths):
    return {"columns": {"include": ["id", *paths]}}


def typed(schema):
    return Table("public.t", {"id": field("int64"), "p": schema}, schemas=True)


def documents(tailrace, values, steps, **settings):
    result = tailrace.run_json([{"id": 1, "p": value} for value in values], steps, **settings)
    return [line["value"]["p"] for line in result.lines]


def edited(tailrace, raw, step):
    """The bytes that a column's bytes become."""
    result = tailrace.run_json(f'{{"p":{raw}}}\n'.encode(), [step], sink={"framing": "value"})
    return result.out.decode().removeprefix('{"p":').removesuffix("}\n")


@pytest.mark.parametrize(
    ("step", "expected"),
    [
        (mask("p.email"), PROFILE | {"email": HASH}),
        *[
            (
                mask(path),
                PROFILE | {"cards": [{"number": HASH, "kind": "visa"}, {"number": None}, 7]},
            )
            for path in ("p.cards.number", "p.cards[*].number", "p.cards[].number", r"p\.ca.*\.n.*")
        ],
        (mask("p.*.email"), PROFILE | {"email": HASH, "work": PROFILE["work"] | {"email": HASH}}),
        (mask("p.work.phones[*]"), PROFILE | {"work": PROFILE["work"] | {"phones": [HASH, HASH]}}),
        (mask("p.work"), PROFILE | {"work": digest(dumps(PROFILE["work"], sort_keys=True), SALT)}),
        (mask("p.email", **{"with": {"hash": 6}}), PROFILE | {"email": HASH[:6]}),
        (mask("p.email", **{"with": {"last": 2}}), PROFILE | {"email": "et"}),
        (mask("p.email", **{"with": {"constant": 'a"'}}), PROFILE | {"email": 'a"'}),
        (mask("p.email", **{"with": None}), PROFILE | {"email": None}),
        (
            exclude("p.name", "p.email", "p.work", "p.cards.number"),
            {"cards": [{"kind": "visa"}, {}, 7]},
        ),
        (exclude(r"p\.[nec].*", "p.work.phones"), {"work": {"email": SECRET}}),
        (include("p.name", "p.cards.kind"), {"name": "Ann", "cards": [{"kind": "visa"}, {}]}),
        (include(r"p\..*kind"), {"cards": [{"kind": "visa"}]}),
    ],
)
def test_a_path_reaches_embedded_json_and_json_in_strings(tailrace, step, expected):
    text = json.dumps(PROFILE, indent=1)
    embedded, once, twice = documents(tailrace, [PROFILE, text, json.dumps(text)], [step])
    assert embedded == json.loads(once) == json.loads(json.loads(twice)) == expected


def test_untouched_bytes_stay(tailrace):
    raw = r'{ "a" : 1.50 , "\u0065mail" : "%s" ,"email":"%s", "z":"\u00e9" }'
    assert edited(tailrace, raw % (SECRET, SECRET), mask("p.email")) == raw % (HASH, HASH)
    assert edited(tailrace, raw % (SECRET, SECRET), exclude("p.email")) == (
        r'{ "a" : 1.50, "z":"\u00e9" }'
    )
    raw = r'"{\u0022a\u0022: \"\u00e9\ud83d\ude00\u20ac\/\",\n\t\"\\u0065mail\": \"%s\"}\n"'
    assert edited(tailrace, raw % SECRET, mask("p.email")) == raw % HASH


def test_a_string_on_the_way_down_is_entered(tailrace):
    inner = dumps([{"number": SECRET}])
    values = [{"cards": inner, "bio": "[hi] {there}"}, {"cards": " " + inner}]
    for path in ("p.cards.number", "p.*.number"):
        assert documents(tailrace, values, [mask(path)]) == json.loads(
            dumps(values).replace(SECRET, HASH)
        )


def test_a_member_has_the_hash_that_it_has_as_a_column(tailrace):
    values = ['é"\n', 12.5, True, {"b": 1, "a": "<"}, [1, "x"]]
    result = tailrace.run_json([{"v": v, "p": dumps({"v": v})} for v in values], [mask("v", "p.v")])
    rows = [line["value"] for line in result.lines]
    assert [json.loads(row["p"])["v"] for row in rows] == [row["v"] for row in rows]


def test_types_give_a_member_its_type(tailrace):
    tables = {"events": {"types": {"p.born": "date"}}}
    assert documents(tailrace, [{"x": 1}, {"born": 1}], [mask("p.born")], tables=tables) == [
        {"x": 1},
        {"born": digest("1970-01-02", SALT)},
    ]


def test_steps_follow_each_other_in_one_document(tailrace):
    steps = [mask("p.a"), exclude("p.b"), mask("p.a", **{"with": {"last": 3}})]
    assert documents(tailrace, [dumps({"a": SECRET, "b": 1})], steps) == [dumps({"a": HASH[-3:]})]


def test_a_pattern_for_columns_does_not_look_inside(tailrace):
    row = {"p": {"email": SECRET}, "user": "bob", "user_name": SECRET, "q.email": SECRET}
    result = tailrace.run_json([row], [mask(".*l", "user.name", "user.*_x", "q.email")])
    assert result.lines[0]["value"] == row | {"user_name": HASH, "q.email": HASH}


def test_a_dotted_column_does_not_shield_the_member(tailrace):
    result = tailrace.run_json([{"p.email": SECRET, "p": {"email": SECRET}}], [mask("p.email")])
    assert result.lines[0]["value"] == {"p.email": HASH, "p": {"email": HASH}}


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ({"p": f"email {SECRET}"}, "not JSON"),
        ({"p": f'{{"a":{{"email":"{SECRET}"'}, "not JSON"),
        ({"p": {"a": f'{{"email":"{SECRET}"'}}, "not JSON"),
        ({"p": {"a": {"Email": SECRET}}}, "letter case"),
        ({"p": {"A": {"email": SECRET}}}, "letter case"),
        ({"P": {"a": {"email": SECRET}}}, "letter case"),
    ],
)
@pytest.mark.parametrize("step", [mask("p.a.email"), exclude(r"p\.a\.emai.")])
def test_what_could_dodge_a_rule_stops_the_run(tailrace, step, row, cause):
    result = tailrace.run_json([{"p": {"a": {"email": None}}}, row], [step], status=FAILED)
    result.assert_says("feed.jsonl:2", cause)
    result.assert_hides(SECRET)
    assert len(result.lines) == 1


def test_a_path_that_cannot_work_is_refused(tailrace):
    feed = [typed(field("int32")).insert({"id": 1, "p": 5})]
    tailrace.run(feed, [mask("p.email")], status=FAILED).assert_says("cannot hold JSON")
    tailrace.run(feed, [mask("q.email")], status=FAILED).assert_says("there is no column")
    result = tailrace.run_json([{"p": PROFILE}], [mask("p.cards[0].number")], status=FAILED)
    result.assert_says("position")


def test_a_misspelt_path_stops_the_run_at_the_first_document(tailrace):
    values = [None, {}, {"cards": []}, PROFILE]
    rows = [{"p": value} for value in values]
    result = tailrace.run_json(rows, [mask("p.cards.numbr")], status=FAILED)
    result.assert_says("feed.jsonl:4", "p.cards.numbr", "if_present")
    result.assert_hides(SECRET)
    result = tailrace.run_json(rows, [mask("p.cards.numbr", "p.email", if_present=True)])
    assert result.err.count("matched no") == 1
    result.assert_says('"p.cards.numbr" matched no')
    assert (
        "p.cards.numbr" in tailrace.call("check", "pipeline.yaml", "-i", "feed.jsonl").out.decode()
    )


@pytest.mark.parametrize("workers", [1, 4])
def test_only_the_first_document_of_each_table_is_judged(tailrace, workers):
    returns = Table("public.returns", ORDERS.columns)
    feed = [ORDERS.insert(order(1, notes={"email": SECRET}))]
    feed += [ORDERS.insert(order(2, notes={"other": 1}))] * 200
    feed += [returns.insert(order(3, notes=notes)) for notes in ({"other": 1}, {"email": SECRET})]
    result = tailrace.run(
        feed, [mask("notes.email")], args=["--workers", workers], limits=SMALL_CHUNKS, status=FAILED
    )
    result.assert_says("feed.jsonl:202", "public.returns")
    assert len(result.lines) == 201


def test_a_restart_remembers_that_the_member_was_seen(tailrace):
    rows = [{"p": {"email": SECRET}}, {"p": {"other": 1}}]
    pipeline = {
        "source": {"path": "feed.jsonl", "format": "json"},
        "transforms": [mask("p.email")],
        "sink": {"path": "out.jsonl"},
        "state": "state",
    }
    tailrace.write("pipeline.yaml", json.dumps(pipeline))
    for count in (1, 2):
        tailrace.write("feed.jsonl", json_lines(rows[:count]))
        tailrace.call("run", "pipeline.yaml")
    assert (tailrace.folder / "out.jsonl").read_bytes() == json_lines(rows).replace(
        SECRET.encode(), HASH.encode()
    )


def test_a_json_column_keeps_its_type_its_placeholder_and_no_default(tailrace):
    document = dumps({"email": SECRET})
    table = typed(JSON | {"default": document})
    feed = [
        table.insert({"id": 1, "p": document}),
        table.update(None, {"id": 1, "p": PLACEHOLDER}),
        table.delete({"id": 1, "p": f"broken {SECRET}"}),
    ]
    result = tailrace.run(feed, [mask("p.email")], tables={})
    result.assert_hides(SECRET)
    assert [(event.after or event.before)["p"] for event in result.events] == [
        dumps({"email": HASH}),
        PLACEHOLDER,
        "{}",
    ]
    assert member_schema(result.lines[0]["value"]["schema"], "after", "p") == JSON | {"field": "p"}


def test_a_struct_and_its_filler_follow_the_steps(tailrace):
    date = field("int32", name="io.debezium.time.Date")
    card = struct({"number": field("int64", default=4111), "cvc": TEXT, "until": date})
    schema = struct({"born": date, "pin": TEXT, "name": TEXT, "cards": field("array", items=card)})
    row = {"born": 1, "pin": "1", "name": "A", "cards": [{"number": 4, "cvc": "2", "until": 9}]}
    steps = [
        {"filter": {"where": "n = 1", "unknown_old_row": "delete"}},
        mask("p.born", "p.cards.number"),
        mask("p.cards.until", **{"with": {"constant": "1970-01-01"}}),
        mask("p.name", **{"with": None}),
        exclude("p.pin", "p.cards.cvc"),
    ]
    table = Table(
        "public.t", {"id": field("int64"), "n": field("int32"), "p": schema}, schemas=True
    )
    feed = [
        table.insert({"id": 1, "n": 1, "p": row}),
        table.update(None, {"id": 1, "n": 2, "p": row}),
    ]
    result = tailrace.run(feed, steps, tables={})
    assert result.events[0].after["p"] == {
        "born": digest("1970-01-02", SALT),
        "name": None,
        "cards": [{"number": digest(4, SALT), "until": 0}],
    }
    assert result.events[1].before["p"] == {"born": "", "name": None, "cards": []}
    cards = field("array", items=struct({"number": TEXT, "until": date}))
    expected = struct({"born": TEXT, "name": field("string", True), "cards": cards})
    assert member_schema(result.lines[0]["value"]["schema"], "after", "p") == expected | {
        "field": "p"
    }

    result = tailrace.run(feed[:1], [include("p.born")])
    assert result.events[0].after == {"id": 1, "p": {"born": 1}}
    block = result.lines[0]["value"]["schema"]
    assert member_schema(block, "after", "p") == struct({"born": date}) | {"field": "p"}


def test_a_map_keeps_one_type_of_value(tailrace):
    feed = [typed(field("map", keys=TEXT, values=TEXT)).insert({"id": 1, "p": {"a": "x"}})]
    result = tailrace.run(feed, [mask("p.a", **{"with": {"constant": 0}})])
    assert result.events[0].after["p"] == {"a": "0"}
    feed = [typed(field("map", keys=TEXT, values=field("int32"))).insert({"id": 1, "p": {"a": 1}})]
    tailrace.run(feed, [mask("p.a")], status=FAILED).assert_says("map")


def test_a_hashed_member_of_a_key_is_hashed_in_the_key(tailrace):
    table = Table("public.t", {}, key=("p",))
    row = {"p": {"email": SECRET, "n": 1}}
    result = tailrace.run(encode([table.delete(row), table.tombstone(row)]), [mask("p.email")])
    assert result.view("key") == [{"p": {"email": HASH, "n": 1}}] * 2


@pytest.mark.parametrize(
    ("steps", "cause"),
    [
        ([mask("k.a", **{"with": None})], "lossy"),
        ([exclude("k.a")], "part of the key"),
        ([{"split": {"columns": "p"}}, mask("p.a")], "Mask it before the split"),
        ([mask("p.a"), {"split": {"columns": "p"}}, mask("p.b")], "Mask it before the split"),
        ([mask("p.a"), {"filter": {"where": "p ~ 'x'"}}], "Filter before the mask"),
        ([exclude("p.a"), {"shard": {"columns": "p", "count": 2}}], "Drop it later"),
        ([exclude("p"), mask("p.a")], "Drop it later"),
    ],
)
def test_a_path_obeys_the_rules_of_its_column(tailrace, steps, cause):
    feed = [Table("public.t", {}, key=("k",)).insert({"k": {"a": 1}, "p": {"a": 1, "b": 2}})]
    result = tailrace.run(feed, steps, status=REFUSED)
    result.assert_says(cause)
    assert result.out == b""


def wal2json_insert(text):
    column = {"name": "p", "type": "jsonb", "value": text}
    return {"action": "I", "schema": "public", "table": "t", "columns": [column]}


def canal_insert(text):
    types = {"mysqlType": {"p": "json"}, "sqlType": {"p": 12}}
    return {"data": [{"p": text}], "database": "d", "table": "t", "type": "INSERT", **types}


@pytest.mark.parametrize(
    ("name", "insert"), [("wal2json", wal2json_insert), ("canal", canal_insert)]
)
def test_a_json_column_of_another_format_stays_one(tailrace, name, insert):
    feed = json_lines([insert(json.dumps({"a": 1, "email": SECRET}))])
    settings = {"framing": "value", "source": {"format": name}, "sink": VALUES}
    result = tailrace.run(feed, [mask("p.email")], **settings)
    assert result.lines == [insert(json.dumps({"a": 1, "email": HASH}))]


def test_a_member_of_a_mongodb_document_is_decoded_and_hidden_in_its_changes(tailrace):
    after = {"_id": 1, "p": {"n": {"$numberLong": "7"}, "email": SECRET, "x": 1}}
    value = {
        "before": None,
        "after": dumps(after),
        "updateDescription": {"updatedFields": dumps({"p.email": SECRET})},
        "source": {"connector": "mongodb", "db": "d", "collection": "t"},
        "op": "u",
    }
    result = tailrace.run(
        json_lines([value]), [mask("p.n", "p.email")], framing="value", sink=VALUES
    )
    masked = {"p": {"n": digest(7, SALT), "email": HASH, "x": 1}}
    assert json.loads(result.lines[0]["after"]) == after | masked
    assert json.loads(result.lines[0]["updateDescription"]["updatedFields"]) == masked


@pytest.mark.parametrize("mark", ["\ufeff", r"\ufeff"], ids=["raw", "escaped"])
def test_json_in_a_string_may_have_a_byte_order_mark(tailrace, mark):
    raw = rf'["{mark}{{\"e\":\"{SECRET}\"}}"]'
    assert edited(tailrace, raw, mask("p.e")) == raw.replace(SECRET, HASH)


def test_a_path_into_a_postgres_array_says_so(tailrace):
    column = {"name": "tags", "type": "text[]", "value": f"{{a,{SECRET}}}"}
    feed = json_lines([{"action": "I", "schema": "public", "table": "t", "columns": [column]}])
    settings = {"framing": "value", "tables": {}, "source": {"format": "wal2json"}}
    result = tailrace.run(feed, [mask("tags[*]")], status=FAILED, **settings)
    result.assert_says("PostgreSQL array")
    result.assert_hides(SECRET)
