"""PostgreSQL to a lake, whose current rows must be the table's."""

import datetime as dt
from decimal import Decimal

import postgres_types
from lakes import Lake
from postgres_pipeline import LONG, LONG_COLUMN, Pipeline, rows_of

TYPES = {
    "small": "int16",
    "single": "float",
    "price": "decimal128(22, 2)",
    "blob": "binary",
    "document": "string",
    "endless_day": "date32[day]",
    "stamp": "timestamp[us]",
    "moment": "timestamp[us, tz=UTC]",
    "wholes": "list<element: int32>",
    "twices": "list<element: double>",
    "prices": "list<element: decimal128(22, 2)>",
    "stamps": "list<element: timestamp[us]>",
    "blobs": "list<element: binary>",
    "documents": "list<element: string>",
    "days": "list<element: string>",
    "bigs": "string",
    "grid": "list<element: list<element: int32>>",
}
ARRAYS = {
    "wholes": [1, None, -3],
    "prices": [Decimal("1.5"), -2, None],
    "moments": [dt.datetime(2024, 2, 29, 12, 34, 56, 789000, dt.UTC)],
    "blobs": [b"\0\xff"],
    "grid": [[1, 2], [3, None]],
}


def test_a_snapshot_and_changes_replay_to_the_table(tailrace, database):
    pipeline, lake = Pipeline(tailrace, database), Lake(tailrace)
    pipeline.config["sink"] = {"type": "lake", "path": "lake"}
    pipeline.config["transforms"] = [
        {"mask": {"tables": ["every"], "columns": ["days[]", "bigs"], "salt": "pepper"}}
    ]
    postgres_types.create(database)
    postgres_types.fill(database, 0)
    database.execute(
        f"""CREATE TABLE posts (id int PRIMARY KEY, views int, body text);
            {LONG_COLUMN.format("posts")}; CREATE PUBLICATION feed FOR ALL TABLES;
            INSERT INTO posts SELECT n, 0, '{LONG}' FROM generate_series(1, 4) n"""
    )
    pipeline.call("run", "--catch-up")
    for changes in (
        "UPDATE posts SET views = 1; DELETE FROM posts WHERE id = 2",
        "ALTER TABLE posts ADD tag text; UPDATE posts SET tag = 'a' WHERE id = 3",
        "UPDATE posts SET id = 9 WHERE id = 4",
        "TRUNCATE posts; INSERT INTO posts VALUES (7, 7, NULL, 'b')",
    ):
        database.execute(changes)
        pipeline.call("run", "--catch-up")
        assert {row["id"]: row for row in lake.current("public_posts")} == rows_of(
            database, "posts"
        )
    for table in lake.read_plainly("public_every"):
        assert len(table) == postgres_types.ROWS
        assert table.sort_by("id").select(list(ARRAYS))[:1].to_pylist() == [ARRAYS]
    assert lake.types("public_every").items() >= TYPES.items()
