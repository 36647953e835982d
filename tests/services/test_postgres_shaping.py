"""The shaping steps on a live table."""

from harness import FAILED
from postgres_pipeline import Pipeline


def test_a_json_column_is_flattened_and_an_array_is_not(tailrace, database):
    pipeline = Pipeline(tailrace, database)
    mapping = {"source": "posts", "changed_since": "-1 hour"}
    pipeline.steps += [{"input_mapping": mapping}, {"flatten": {}}, {"cast": {"tags": "text"}}]
    pipeline.sink |= {"format": "wal2json", "framing": "value"}

    def last_row():
        return {column["name"]: column["value"] for column in pipeline.lines[-1]["columns"]}

    database.execute(
        """CREATE TABLE posts (id int PRIMARY KEY, tags text[]);
           CREATE PUBLICATION feed FOR ALL TABLES; INSERT INTO posts VALUES (1, '{a}')"""
    )
    pipeline.call("run", "--catch-up")
    database.execute("UPDATE posts SET tags = '{b}'")
    pipeline.call("run", "--catch-up")
    assert last_row() == {"id": 1, "tags": '["b"]'}

    database.execute(
        """ALTER TABLE posts REPLICA IDENTITY FULL, ADD meta jsonb DEFAULT '{"a": {"b": 1}}';
           UPDATE posts SET meta = '{"c": 2}'"""
    )
    pipeline.call("run", "--catch-up")
    assert last_row() == {"id": 1, "tags": '["b"]', "meta.c": 2, "meta.a.b": None}

    database.execute("ALTER TABLE posts REPLICA IDENTITY DEFAULT; UPDATE posts SET meta = NULL")
    pipeline.call("run", "--catch-up", status=FAILED).assert_says("REPLICA IDENTITY FULL")
