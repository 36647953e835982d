"""A rule that cannot be applied stops the run instead of letting data through."""

import pytest

from feeds import (
    MASK_EMAIL,
    ORDERS,
    ORDERS_WITH_SCHEMA,
    RETURNS,
    SALT,
    inserts,
    order,
    with_options,
    without,
)
from harness import FAILED, SMALL_CHUNKS, VALUES
from model import digest

SECRET = "ada@example.com"
STEPS = {
    "mask": lambda name: {"mask": {"columns": [name], "salt": SALT}},
    "columns": lambda name: {"columns": {"exclude": [name]}},
    "filter": lambda name: {"filter": {"where": f"{name} != NULL"}},
    "split": lambda name: {"split": {"columns": [name]}},
    "key": lambda name: {"key": {"columns": [name]}},
    "shard": lambda name: {"shard": {"columns": [name], "count": 4}},
}
HIDING = ["mask", "columns"]
NO_EMAIL = RETURNS.insert(without(order(2), "email"))


@pytest.mark.parametrize("table", [ORDERS, ORDERS_WITH_SCHEMA], ids=["row", "schema"])
@pytest.mark.parametrize("kind", STEPS)
def test_a_misspelt_column_stops_the_run_with_a_near_name(tailrace, kind, table):
    feed = [table.insert(order(1, email=SECRET))]
    result = tailrace.run(feed, [STEPS[kind]("emial")], status=FAILED)
    result.assert_says("feed.jsonl:1", "public.orders", "emial", "email", "tables")
    result.assert_hides(SECRET)
    assert result.out == b""


@pytest.mark.parametrize("kind", STEPS)
def test_every_selected_table_must_have_the_column(tailrace, kind):
    feed = [*inserts(1), NO_EMAIL, ORDERS.insert(order(3))]
    result = tailrace.run(feed, [STEPS[kind]("email")], status=FAILED)
    result.assert_says("feed.jsonl:2", "public.returns", "email")
    assert result.view("id") == [1]


@pytest.mark.parametrize("option", [{"if_present": True}, {"tables": ["orders"]}], ids=str)
@pytest.mark.parametrize("kind", STEPS)
def test_a_table_can_be_excused(tailrace, kind, option):
    steps = [with_options(STEPS[kind]("email"), **option)]
    assert tailrace.run([*inserts(1), NO_EMAIL], steps).lines[1:] == [NO_EMAIL]


def test_a_dropped_table_need_not_have_the_column(tailrace):
    steps = [{"tables": {"exclude": ["returns"]}}, MASK_EMAIL]
    assert tailrace.run([*inserts(1), NO_EMAIL], steps).view("id") == [1]


@pytest.mark.parametrize("kind", HIDING)
def test_a_true_pattern_may_match_nothing_but_is_reported(tailrace, kind):
    result = tailrace.run(inserts(1), [STEPS[kind]("phone_.*")])
    assert result.view("after") == [order(1)]
    result.assert_says("phone_.*")


@pytest.mark.parametrize("kind", HIDING)
def test_a_dot_does_not_make_a_true_pattern(tailrace, kind):
    tailrace.run(inserts(1), [STEPS[kind]("user.phone")], status=FAILED).assert_says("user.phone")


def test_a_table_rule_that_matches_nothing_is_reported(tailrace):
    result = tailrace.run(inserts(1), [with_options(MASK_EMAIL, tables=["public.ordrs"])])
    result.assert_says("public.ordrs")


def test_a_pattern_matches_whole_names(tailrace):
    feed = [ORDERS.insert({"id": 1, "aid": 2, "paid": 3, "aids": 4})]
    result = tailrace.run(feed, [{"columns": {"exclude": ["aid|x"]}}])
    assert result.view("after") == [{"id": 1, "paid": 3, "aids": 4}]


def renamed_column_feed(new_name):
    return [*inserts(30), ORDERS.insert(without(order(31), "email") | {new_name: SECRET})]


@pytest.mark.parametrize("workers", [1, 7])
@pytest.mark.parametrize(
    "step",
    [STEPS["mask"]("e.*l"), STEPS["columns"]("e.*l"), with_options(MASK_EMAIL, if_present=True)],
    ids=str,
)
def test_a_hidden_column_that_may_have_been_renamed_stops_the_run(tailrace, step, workers):
    feed, args = renamed_column_feed("contact"), ["--workers", workers]
    result = tailrace.run(feed, [step], args=args, limits=SMALL_CHUNKS, status=FAILED)
    result.assert_says("feed.jsonl:31", "public.orders", "email", "contact")
    result.assert_hides(SECRET)
    assert len(result.lines) == 30


def test_unless_the_step_matches_the_new_column(tailrace):
    result = tailrace.run(renamed_column_feed("email_address"), [STEPS["mask"]("email.*")])
    assert result.events[-1].after["email_address"] == digest(SECRET, SALT)


def test_or_types_lists_it(tailrace):
    tables = {"public.orders": {"types": {"contact": "text"}}}
    result = tailrace.run(renamed_column_feed("contact"), [STEPS["mask"]("e.*l")], tables=tables)
    assert result.events[-1].after["contact"] == SECRET


def test_a_matched_column_may_simply_go_and_a_new_one_may_come(tailrace):
    gone = [*inserts(1), ORDERS.insert(without(order(2), "email"))]
    assert tailrace.run(gone, [STEPS["mask"]("email.*")]).view("id") == [1, 2]
    added = [*inserts(1), ORDERS.insert(order(2, email2=SECRET, city="Oslo"))]
    row = tailrace.run(added, [STEPS["mask"]("email.*")]).events[1].after
    assert (row["email2"], row["city"]) == (digest(SECRET, SALT), "Oslo")


PARTIAL = ORDERS.delete({"id": 1})


def test_a_partial_row_cannot_vouch_for_a_column_to_hide(tailrace):
    result = tailrace.run([PARTIAL], [MASK_EMAIL], tables={}, status=FAILED)
    result.assert_says("feed.jsonl:1", "email", "types")
    assert result.out == b""


def test_types_or_a_complete_row_can(tailrace):
    tables = {"public.orders": {"types": {"email": "text"}}}
    assert tailrace.run([PARTIAL], [MASK_EMAIL], tables=tables).changes[0].before == {"id": 1}
    feed = [*inserts(30), PARTIAL]
    result = tailrace.run(feed, [MASK_EMAIL], tables={}, args=["--workers", 7], limits=SMALL_CHUNKS)
    assert result.changes[-1].before == {"id": 1}


def test_in_plain_json_an_absent_field_is_null(tailrace):
    rows = [{"id": 1, "tag": "a"}, {"id": 2}, {"id": 3, "tag": None}]
    steps = [{"filter": {"where": "tag = NULL"}}, {"split": {"columns": ["tag"]}}]
    lines = tailrace.run_json(rows, steps).lines
    assert [(line["table"], line["value"]) for line in lines] == [
        ("events/<nil>", row) for row in rows[1:]
    ]


@pytest.mark.parametrize("kind", HIDING)
def test_in_plain_json_a_field_to_hide_must_be_in_the_first_row(tailrace, kind):
    rows = [{"id": 1}, {"id": 2, "email": SECRET}]
    result = tailrace.run_json(rows, [STEPS[kind]("email")], status=FAILED)
    result.assert_says("feed.jsonl:1", "email", "if_present")
    assert result.out == b""


@pytest.mark.parametrize(
    ("first", "options", "tables"),
    [
        ({"email": None}, {}, {}),
        ({"id": 1}, {"if_present": True}, {}),
        ({"id": 1}, {}, {"events": {"types": {"email": "text"}}}),
    ],
    ids=["first row", "if_present", "types"],
)
def test_in_plain_json_a_known_field_may_come_and_go(tailrace, first, options, tables):
    rows = [first, {"id": 2, "email": SECRET}, {"id": 3}]
    steps = [with_options(MASK_EMAIL, **options)]
    result = tailrace.run_json(rows, steps, tables=tables, sink=VALUES)
    assert result.lines == [first, {"id": 2, "email": digest(SECRET, SALT)}, {"id": 3}]


@pytest.mark.parametrize("options", [{}, {"if_present": True}], ids=str)
@pytest.mark.parametrize("kind", HIDING)
def test_in_plain_json_another_letter_case_is_an_error(tailrace, kind, options):
    rows = [{"id": 1, "email": "x"}, {"id": 2, "Email": SECRET}]
    result = tailrace.run_json(rows, [with_options(STEPS[kind]("email"), **options)], status=FAILED)
    result.assert_says("feed.jsonl:2", "Email")
    result.assert_hides(SECRET)
    assert len(result.lines) == 1
