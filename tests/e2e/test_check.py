"""`tailrace check`. Mistakes in the pipeline file alone are in test_config.py."""

from feeds import (
    MASK_EMAIL,
    ONLY_PAID,
    ORDER_COLUMNS,
    ORDERS,
    RETURNS,
    encode,
    inserts,
    order,
    with_options,
)
from harness import FAILED, has_words

SAMPLE = ("check", "pipeline.yaml", "-i", "feed.jsonl")


def assert_reports(result, *facts):
    report = result.out.decode() + result.err
    assert [fact for fact in facts if not has_words(report, fact)] == [], report


def test_without_a_sample_no_input_is_read_and_no_output_made(tailrace):
    tailrace.prepare(b"not JSON\n", [MASK_EMAIL], sink={"path": "out/{table}.jsonl"})
    tailrace.call("check", "pipeline.yaml")
    assert not (tailrace.folder / "out").exists()


def test_a_sample_gives_each_tables_plan_and_no_value(tailrace):
    steps = [
        {"rename": {"public.orders": "shop.sales"}},
        with_options(MASK_EMAIL, tables=["orders"]),
        {"columns": {"exclude": ["notes"]}},
    ]
    tailrace.prepare([ORDERS.insert(order(1, notes="private")), RETURNS.insert(order(2))], steps)
    result = tailrace.call(*SAMPLE)
    plans = result.out.decode()
    for name in ("public.orders", "shop.sales", "public.returns", *ORDER_COLUMNS):
        assert has_words(plans, name), plans
    assert any("email" in line and "mask" in line for line in plans.splitlines()), plans
    assert any("notes" in line and "drop" in line for line in plans.splitlines()), plans
    result.assert_hides("private", "example.com")


def test_the_sample_may_come_from_a_pipe(tailrace):
    tailrace.prepare(b"", [MASK_EMAIL])
    result = tailrace.call("check", "pipeline.yaml", "-i", "-", send=encode(inserts(2)))
    assert b"public.orders" in result.out


def test_the_sink_is_left_alone(tailrace):
    output = tailrace.write("out.jsonl", b"earlier\n")
    tailrace.prepare(inserts(2), [MASK_EMAIL], sink={"path": "out.jsonl"})
    tailrace.call(*SAMPLE)
    assert output.read_bytes() == b"earlier\n"


def test_a_missing_column_is_reported_for_every_table(tailrace):
    feed = [*inserts(1), RETURNS.insert(order(2))]
    tailrace.prepare(feed, [with_options(MASK_EMAIL, columns=["emial"])])
    result = tailrace.call(*SAMPLE, status=FAILED)
    assert_reports(result, "public.orders", "public.returns", "emial", "email")


def test_a_rule_that_matches_nothing_is_shown(tailrace):
    tailrace.prepare(inserts(1), [with_options(MASK_EMAIL, columns=["email", "phone_.*"])])
    assert_reports(tailrace.call(*SAMPLE), "phone_.*")


def test_what_would_stop_a_run_later_is_shown(tailrace):
    tailrace.prepare(inserts(1), [ONLY_PAID], tables={})
    assert_reports(tailrace.call(*SAMPLE, status=(0, FAILED)), "old_rows")


def test_a_bad_line_in_the_sample_is_reported(tailrace):
    tailrace.prepare(encode(inserts(2)) + b"{oops\n", [MASK_EMAIL])
    assert_reports(tailrace.call(*SAMPLE, status=FAILED), "feed.jsonl:3")
