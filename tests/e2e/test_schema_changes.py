"""A table that changes must neither slip past a rule nor strand its rows."""

import pytest

from feeds import SALT, Table, field
from harness import FAILED, VALUES

KEYED = {".*": {"key": ["id"], "old_rows": "full"}}
SECRET = "ada@example.com"
# With the smallest chunks, each row is judged with no memory in its worker's chunk.
CHUNKINGS = pytest.mark.parametrize("limits", [None, {"chunk_bytes": 64}], ids=["one", "many"])


def table(*names, **fields):
    columns = {"id": field("int32"), **dict.fromkeys(names, field("string", True)), **fields}
    return Table("public.t", columns, schemas=bool(fields))


def insert(*names):
    return table(*names).insert({"id": 1, **dict.fromkeys(names, SECRET)})


@CHUNKINGS
@pytest.mark.parametrize(
    "history",
    [
        pytest.param([["email", "contact"], ["email"], ["contact"]], id="onto a dropped name"),
        pytest.param([["email"], [], ["email"], ["contact"]], id="after the column came back"),
    ],
)
def test_a_rename_is_judged_against_the_latest_schema(tailrace, history, limits):
    feed = [insert(*names) for names in history]
    mask = {"mask": {"columns": [".*email"], "salt": SALT}}
    result = tailrace.run(feed, [mask], limits=limits, args=["--workers", 3], status=FAILED)
    result.assert_says(f"feed.jsonl:{len(feed)}", "email", "contact", "renamed")
    assert len(result.lines) == len(feed) - 1


@CHUNKINGS
@pytest.mark.parametrize("history", [[[], ["region"]], [["region"], []]], ids=["added", "dropped"])
@pytest.mark.parametrize(
    "step",
    [
        {"filter": {"where": "region != NULL", "if_present": True}},
        {"filter": {"where": "region != NULL", "if_present": True, "unknown_old_row": "delete"}},
        {"split": {"columns": ["region"], "if_present": True}},
        {"shard": {"columns": [".*"], "count": 64}},
    ],
    ids=str,
)
def test_other_placing_columns_stop_the_run(tailrace, step, history, limits):
    feed = [insert(*names) for names in history]
    result = tailrace.run(feed, [step], limits=limits, status=FAILED)
    result.assert_says("feed.jsonl:2", "region", "snapshot")
    assert len(result.lines) == 1


def test_an_insert_only_table_may_change_its_placing_columns(tailrace):
    step = {"split": {"columns": ["region"], "if_present": True}}
    result = tailrace.run([insert(), insert("region")], [step], tables={"t": {"insert_only": True}})
    assert result.view("table") == ["public.t", f"public.t/{SECRET}"]


def test_a_new_scale_would_change_the_shard(tailrace):
    def priced(scale):
        decimal = "org.apache.kafka.connect.data.Decimal"
        price = field("bytes", name=decimal, parameters={"scale": str(scale)})
        return table(price=price).insert({"id": 1, "price": "MDk="})

    step = {"shard": {"columns": ["price"], "count": 64}}
    result = tailrace.run([priced(2), priced(3)], [step], status=FAILED)
    result.assert_says("feed.jsonl:2", "scale 2", "scale 3")


def test_a_keyed_insert_only_table_cannot_share_a_name(tailrace):
    other = Table("public.log", {"id": field("int32")})
    tables = {"log": {"insert_only": True}, **KEYED}
    rename = {"rename": {"log": "t"}}
    feed = [insert(), other.insert({"id": 1})]
    result = tailrace.run(feed, [rename], tables=tables, sink=VALUES, status=FAILED)
    result.assert_says("feed.jsonl:2", "public.t", "public.log", "key")


def test_a_rename_within_one_update(tailrace):
    update = table("email").update({"id": 1, "email": SECRET}, {"id": 1, "contact": SECRET})
    mask = {"mask": {"columns": [".*email"], "salt": SALT}}
    result = tailrace.run([insert("email"), update], [mask], status=FAILED)
    result.assert_says("feed.jsonl:2", "renamed")
    result.assert_hides(SECRET)


@pytest.mark.parametrize(("after", "status"), [({}, 0), ({"contact": SECRET}, FAILED)], ids=str)
def test_an_update_may_omit_a_hidden_column_but_not_replace_it(tailrace, after, status):
    feed = [insert("email"), table("email").update(None, {"id": 1, **after})]
    result = tailrace.run(feed, [{"mask": {"columns": ["email"], "salt": SALT}}], status=status)
    assert len(result.lines) == (1 if status else 2)
    result.assert_hides(SECRET)
