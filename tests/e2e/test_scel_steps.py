"""The steps `set`, `drop` and `fail`, and the scopes of their expressions."""

import json
import zlib
from pathlib import Path

import pytest

from feeds import MASK_EMAIL, ORDERS, ORDERS_WITH_SCHEMA, SALT, json_lines, order, put
from harness import FAILED, MISCONFIGURED, REFUSED, SMALL_CHUNKS, VALUES
from model import digest
from replay import check_schema
from wire import PLACEHOLDER, Number

CASES_WITH_CONTEXT = [
    case
    for line in (Path(__file__).parent / "cases" / "scel.jsonl").read_text().splitlines()
    if "context" in (case := json.loads(line))
]


def rows(tailrace, given, *steps, **settings):
    return tailrace.run_json(given, steps, sink=VALUES, **settings).lines


@pytest.mark.parametrize("case", CASES_WITH_CONTEXT, ids=lambda case: case["name"])
def test_recorded_cases_with_a_context(tailrace, case):
    context = case["context"]
    line = {name: context[name] for name in ("topic", "key", "timestamp") if name in context}
    headers = [[name, v] for name, values in context.get("headers", {}).items() for v in values]
    name = context.get("metadata", {}).get("name", "in.jsonl")
    tailrace.write(name, json_lines([{**line, "headers": headers, "value": case["value"]}]))
    steps = [put(f"$variables.{n}", value) for n, value in context.get("variables", {}).items()]
    steps.append(put("$.result", case["expression"]))
    source = {"format": "json", "path": name}
    [row] = tailrace.run(b"", steps, tables={}, source=source, sink=VALUES).lines
    assert row["result"] == case["result"]


@pytest.mark.parametrize(
    ("row", "step", "result"),
    [
        ({"a": 1}, put("$.b", "{{ $.a }}"), {"a": 1, "b": 1}),
        ({"a": 1, "b": 2}, put("$.a", "x", overwrite=True), {"a": "x", "b": 2}),
        ({"a": 1}, put("$.a", 2), {"a": [1, 2]}),
        ({"a": [1], "b": [2, 3]}, put("$.a", "$.b"), {"a": [1, 2, 3], "b": [2, 3]}),
        ({"a": 1}, put("$.p.q.r", "$.a"), {"a": 1, "p": {"q": {"r": 1}}}),
        ({"p": {"x": 1}}, put("$.p.y", True), {"p": {"x": 1, "y": True}}),
        ({"p": {"x": 1}}, put("$.p.x", None, overwrite=True), {"p": {"x": None}}),
        ({"p.x": 1}, put("$.p.x", 2, overwrite=True), {"p.x": 2}),
        ({"p": {"x": 1}}, put("$value", "$.p"), {"p": {"x": 1}, "x": 1}),
        ({"n": ["k"]}, put("{{ '$.'extract_array($.n, 0) }}", 5), {"n": ["k"], "k": 5}),
        ({"a": 1}, put("$.b", 2, **{"if": "{{ gt($.a, 1) }}"}), {"a": 1}),
        ({"a": 1}, put("$.b", 2, invert=True, **{"if": "gt($.a, 1)"}), {"a": 1, "b": 2}),
        ({"a": 1}, put("$.b", 2, invert=True), {"a": 1, "b": 2}),
        ({"a": Number("1.50")}, put("$.b", "$.a"), {"a": Number("1.50"), "b": Number("1.50")}),
    ],
)
def test_set(tailrace, row, step, result):
    assert rows(tailrace, [row], step) == [result]


def test_values_of_different_types_do_not_make_an_array(tailrace):
    result = tailrace.run_json([{"a": "secret"}], [put("$.a", 2)], status=FAILED)
    result.assert_says("feed.jsonl:1", "set", "overwrite")
    result.assert_hides("secret")


def test_a_row_cannot_choose_its_scope(tailrace):
    result = tailrace.run_json([{"f": "$topic"}], [put("{{ $.f }}", "mine")], status=REFUSED)
    result.assert_hides('"topic"')


def test_a_variable_lasts_for_one_row(tailrace):
    steps = [put("$variables.v", "$.a", **{"if": "$.a"}), put("$.b", "nlv($variables.v, 'none')")]
    given = [{"a": "yes"}, {"a": "no"}]
    assert [row["b"] for row in rows(tailrace, given, *steps)] == ["yes", "none"]


def test_the_parts_of_a_message_reach_the_sink(tailrace):
    steps = [
        put("$key", "user-{{ $.id }}"),
        put("$topic", "{{ lowercase($.kind) }}"),
        put("$partition", "$.id"),
        put("$timestamp", "$.at"),
        put("$headers.trace", "$.id"),
        put("$headers.trace", "{{ $key }}@{{ $topic }}"),
    ]
    [line] = tailrace.run_json([{"id": 7, "kind": "A/b", "at": 1750000000123}], steps).lines
    assert (line["key"], line["key_encoding"], line["topic"]) == ("user-7", "text", "a/b")
    assert (line["shard"], line["timestamp"]) == (7, 1750000000123)
    assert line["headers"] == [["trace", "7"], ["trace", "user-7@a/b"]]


def test_a_topic_from_data_stays_in_its_folder(tailrace):
    given = [{"t": "../up"}, {"t": "plain"}]
    tailrace.run_json(given, [put("$topic", "$.t")], sink={"path": "out/{topic}.jsonl"})
    assert len(list((tailrace.folder / "out").iterdir())) == 2


def test_null_makes_a_tombstone(tailrace):
    steps = [put("$key", "$.id"), put("$value", None, **{"if": "$.gone"})]
    given = [{"id": 1, "gone": False}, {"id": 2, "gone": True}]
    assert [line["value"] for line in tailrace.run_json(given, steps).lines] == [given[0], None]


def test_the_file_and_the_offset(tailrace):
    fields = ["$metadata." + name for name in ("name", "path", "size", "hash")]
    fields += ["$offset." + name for name in ("rows", "startPosition", "endPosition", "size")]
    steps = [put(f"$.f{n}", field) for n, field in enumerate(fields)]
    feed = json_lines({"a": 1000 + n} for n in range(300))
    last = rows(tailrace, feed, *steps, limits=SMALL_CHUNKS)[-1]
    of_file = ["feed.jsonl", str(tailrace.folder), len(feed), zlib.crc32(feed)]
    assert list(last.values())[1:] == [*of_file, 300, len(feed) - 11, len(feed), 11]


def test_only_a_listed_variable_can_be_read(tailrace):
    step = put("$.b", "{{ $system.env.ZONE }}/{{ $system.props.tier }}", props={"tier": "gold"})
    for env, status in [({}, MISCONFIGURED), ({"env": ["ZONE"]}, 0)]:
        steps = [{"set": step["set"] | env}]
        tailrace.prepare(b"{}\n", steps, framing="value", source={"format": "json"}, sink=VALUES)
        result = tailrace.call("run", "pipeline.yaml", env={"ZONE": "north"}, status=status)
    assert result.lines == [{"b": "north/gold"}]


def test_drop(tailrace):
    given = [{"level": "DEBUG"}, {"level": "ERROR"}]
    condition = {"if": "{{ equals($.level, 'ERROR') }}"}
    assert rows(tailrace, given, {"drop": condition}) == given[:1]
    assert rows(tailrace, given, {"drop": condition | {"invert": True}}) == given[1:]


def test_fail_stops_at_its_row(tailrace):
    step = {"fail": {"if": "is_null($.user)", "message": "row {{ $.id }} has no user"}}
    given = [{"id": 1, "user": "a"}, {"id": 2}, {"id": 3, "user": "c"}]
    result = tailrace.run_json(given, [step], sink=VALUES, status=FAILED)
    assert result.lines == given[:1]
    result.assert_says("feed.jsonl:2", "row 2 has no user")


def test_a_message_does_not_show_what_a_later_step_hides(tailrace):
    steps = [{"fail": {"message": "bad address {{ $.email }}"}}, MASK_EMAIL]
    result = tailrace.run_json([{"email": "user@example.com"}], steps, status=FAILED)
    result.assert_says("bad address")
    result.assert_hides("user@example.com")


@pytest.mark.parametrize("failing", [{"value": "converts($.n, LONG)"}, {"if": "gt($.n, 1)"}])
def test_a_failed_row_still_meets_a_later_mask(tailrace, failing):
    given = [{"n": "7", "email": "a"}, {"n": "many", "email": "b"}]
    step = {"field": "$.m", "value": 7, **failing}
    chain = [put("$.why", "$error.filter"), put("$topic", "failed")]
    ignored = rows(tailrace, given, {"set": step | {"ignore_failure": True}}, MASK_EMAIL)
    handled = tailrace.run_json(given, [{"set": step | {"on_failure": chain}}, MASK_EMAIL]).lines
    good = {"n": "7", "email": digest("a", SALT), "m": 7}
    bad = {"n": "many", "email": digest("b", SALT)}
    assert ignored == [good, bad]
    assert [line["value"] for line in handled] == [good, bad | {"why": "set"}]
    assert handled[1]["topic"] == "failed" != handled[0].get("topic")


def test_a_failure_chain_may_drop_or_fail(tailrace):
    given = [{"n": "x"}, {"n": "1"}]
    step = put("$.n", "converts($.n, LONG)", overwrite=True, on_failure=[{"drop": {}}])
    assert rows(tailrace, given, step) == [{"n": 1}]
    step["set"]["on_failure"] = [{"fail": {"message": "twice: {{ $error.exceptionMessage }}"}}]
    tailrace.run_json(given, [step], status=FAILED).assert_says("twice", "whole number")


# On a change feed.

DOMAIN = put("$.domain", "extract_array(split($.email, '@'), 1)")


def test_each_image_is_evaluated(tailrace):
    feed = [ORDERS_WITH_SCHEMA.update(order(1), order(1, email="a@example.org"))]
    result = tailrace.run(feed, [DOMAIN, put("$.size", "length($.email)")])
    [event] = result.events
    assert (event.before["domain"], event.after["domain"]) == ("example.com", "example.org")
    check_schema(result.lines[0]["value"])


def test_a_key_alone_gets_no_computed_value(tailrace):
    [event] = tailrace.run([ORDERS.delete(ORDERS.key_only(order(1)))], [DOMAIN], tables={}).changes
    assert (event.op, event.before["id"], event.before["domain"]) == ("d", 1, None)


def test_what_is_made_of_an_unsent_value_is_unsent(tailrace):
    feed = [ORDERS.update(None, order(1, notes=PLACEHOLDER))]
    [event] = tailrace.run(feed, [put("$.size", "length($.notes)")], tables={}).events
    assert event.after["size"] == PLACEHOLDER
    both = put("$.text", "{{ $.notes }}{{ $.status }}")
    tailrace.run(feed, [both], tables={}, status=FAILED).assert_says("REPLICA IDENTITY FULL")


@pytest.mark.parametrize(
    ("step", "places"),
    [
        ({"drop": {"if": "equals($.status, 'paid')"}}, [("d", "srv.public.orders")]),
        (put("$topic", "$.status"), [("d", "new"), ("c", "paid")]),
    ],
)
def test_a_row_that_moves_is_deleted_where_it_was(tailrace, step, places):
    feed = [ORDERS.update(order(1, status="new"), order(1))]
    lines = [line for line in tailrace.run(feed, [step]).lines if line["value"]]
    assert [(line["value"]["op"], line["topic"]) for line in lines] == places
    unknown = tailrace.run(feed, [step], tables={}, status=FAILED)
    unknown.assert_says("status", "old_rows")


@pytest.mark.parametrize(
    ("field", "keys"),
    [("$key", ["new-1", "paid-1"]), ("$.id", [{"id": "new-1"}, {"id": "paid-1"}])],
)
def test_a_new_key_is_a_delete_and_an_insert(tailrace, field, keys):
    feed = [ORDERS.update(order(1, status="new"), order(1))]
    result = tailrace.run(feed, [put(field, "{{ $.status }}-{{ $.id }}", overwrite=True)])
    assert result.view("op", "key") == [("d", keys[0]), ("tombstone", keys[0]), ("c", keys[1])]


@pytest.mark.parametrize(
    "step", [put("$.id", "uuid()", overwrite=True), put("$key", "uuid()"), put("$topic", "uuid()")]
)
def test_chance_cannot_place_a_row_that_changes(tailrace, step):
    tailrace.run([ORDERS.insert(order(1))], [step], status=REFUSED).assert_says("insert_only")


@pytest.mark.parametrize("field", ["$key", "$topic", "$headers.to"])
def test_a_column_cannot_be_masked_after_it_is_published(tailrace, field):
    feed = [ORDERS.insert(order(1))]
    result = tailrace.run(feed, [put(field, "$.email"), MASK_EMAIL], status=REFUSED)
    result.assert_says("email")
    result.assert_hides("user1@example.com")
    tailrace.run(feed, [MASK_EMAIL, put(field, "$.email")]).assert_hides("user1@example.com")


def test_an_overwritten_value_is_hidden_everywhere(tailrace):
    query = {"query": "UPDATE orders SET email = 'user1@example.com'"}
    feed = [ORDERS.update(order(1), order(1, amount=1), source=query)]
    result = tailrace.run(feed, [put("$.email", "md5($.email)", overwrite=True)])
    result.assert_hides("user1@example.com")


def test_a_message_does_not_show_what_a_variable_took_past_a_mask(tailrace):
    steps = [put("$variables.v", "$.email"), MASK_EMAIL, {"fail": {"message": "$variables.v"}}]
    tailrace.run([ORDERS.insert(order(1))], steps, status=FAILED).assert_hides("user1@example.com")


def test_a_clear_copy_of_a_masked_column_gets_a_warning(tailrace):
    steps = [put("$.early", "$.email"), MASK_EMAIL, put("$.late", "$.email")]
    result = tailrace.run([ORDERS.insert(order(1))], steps)
    result.assert_says("warning", "early", "not masked")
    assert "late" not in result.err


def test_a_guard_does_not_silence_a_misspelt_column(tailrace):
    step = {"drop": {"if": "equals(nlv($.statos, ''), 'paid')"}}
    tailrace.run([ORDERS.insert(order(1))], [step]).assert_says("warning", "statos")


@pytest.mark.parametrize(
    "step",
    [
        {"drop": {"if": "ends_with(lowercase(nlv($.email, '')), '@example.com')"}},
        {"drop": {"if": "matches($.email, 'user.*')"}},
        put("$.notes", "", overwrite=True, **{"if": "equals($.email, 'a')"}),
    ],
)
def test_a_mask_cannot_switch_a_later_condition_off(tailrace, step):
    result = tailrace.run([ORDERS.insert(order(1))], [MASK_EMAIL, step], status=REFUSED)
    result.assert_says("email", "masked")


@pytest.mark.parametrize("framing", ["record", "kcat"])
def test_a_key_alone_keeps_its_timestamp_and_gets_no_header(tailrace, framing):
    feed = [ORDERS.insert(order(1)), ORDERS.delete(ORDERS.key_only(order(1)), timestamp=7)]
    steps = [put("$timestamp", "$.amount"), put("$headers.state", "$.status")]
    lines = tailrace.run(feed, steps, tables={}, sink={"framing": framing}).lines
    assert [line.get("timestamp", line.get("ts")) for line in lines[:2]] == [250, 7]
    assert [bool(line.get("headers")) for line in lines[:2]] == [True, False]


def test_a_row_that_changes_needs_a_key(tailrace):
    feed = [ORDERS.insert(order(1))]
    tailrace.run(feed, [put("$key", "$.notes")], status=FAILED).assert_says("$key", "null")
    unwritten = tailrace.run(
        feed, [put("$key", "$.notes", **{"if": "false"})], framing="value", tables={}
    )
    assert unwritten.view("op") == ["c"]


def test_a_new_key_takes_the_headers_that_repeat_the_old_one(tailrace):
    feed = ORDERS.key_change(order(1), order(2))
    tailrace.run(feed, [put("$key", "md5($.email)")]).assert_hides("__debezium")


def test_an_update_does_not_have_the_key_of_its_old_row(tailrace):
    feed = [ORDERS.update(order(1, amount=1), order(1)), ORDERS.update(order(1), order(2))]
    result = tailrace.run(feed, [put("$key", "a{{ $key }}")], status=FAILED)
    assert result.view("op") == ["u"]
    result.assert_says("feed.jsonl:2", "$key of the old row")


def test_a_truncate_cannot_find_the_files_of_chosen_partitions(tailrace):
    feed, steps = [ORDERS.insert(order(1)), ORDERS.truncate()], [put("$partition", "$.id")]
    sink = {"path": "out/{shard}.jsonl"}
    tailrace.run(feed, steps, sink=sink, status=FAILED).assert_says("$partition", "on_truncate")
    tailrace.run(feed, steps, sink=sink | {"on_truncate": "skip"})
    assert [path.name for path in (tailrace.folder / "out").iterdir()] == ["1.jsonl"]
