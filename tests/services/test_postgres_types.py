"""How the postgres source writes values, against real Debezium and Kafka Connect."""

import pytest

import postgres_types
from harness import FAILED
from java_clients import converter_rejections
from postgres_pipeline import LONG, LONG_COLUMN, Pipeline
from postgres_types import COLUMNS, ROWS
from wire import PLACEHOLDER, Number, dumps, to_event

# Debezium writes nulls for the first two, and leaves the last out.
BEYOND_DEBEZIUM = ("grid", "boxes", "search")
SALT = "pepper"


@pytest.fixture
def pipeline(tailrace, database):
    return Pipeline(tailrace, database)


def messages(lines):
    return [
        [None if line[part] is None else dumps(line[part]) for part in ("key", "value")]
        for line in lines
    ]


def column_schemas(line):
    after = next(field for field in line["value"]["schema"]["fields"] if field["field"] == "after")
    return {field["field"]: field for field in after["fields"]}


def test_rows_and_schemas_equal_debeziums(pipeline, database, debezium):
    names = [name for name in COLUMNS if name not in BEYOND_DEBEZIUM]
    postgres_types.create(database, names=names)
    postgres_types.fill(database, 0, names=names)
    required = ["small", "twice", "price", "flag", "words", "blob", "day", "stamp", "span"]
    postgres_types.create(database, "required", required, "NOT NULL")
    database.execute(
        "ALTER TABLE every REPLICA IDENTITY FULL; CREATE PUBLICATION feed FOR ALL TABLES"
    )
    pipeline.source["topic_prefix"] = "debezium"
    pipeline.sink["schemas"] = True
    pipeline.catch_up()
    real = debezium("feed")
    postgres_types.fill(database, 100, names=names)
    postgres_types.fill(database, 0, "required", required, rows=2)
    database.execute(
        """UPDATE every SET whole = 5 WHERE id = 100; UPDATE every SET id = 200 WHERE id = 101;
           DELETE FROM every WHERE id = 102; UPDATE required SET small = 1 WHERE id = 0;
           UPDATE required SET id = 9 WHERE id = 0; DELETE FROM required WHERE id = 1"""
    )
    pipeline.catch_up()
    ours = pipeline.lines
    assert len(ours) == 2 * ROWS + 14
    for mine, theirs in zip(ours, real.events(len(ours)), strict=True):
        assert (mine["topic"], dumps(mine["key"])) == (theirs["topic"], dumps(theirs["key"]))
        if theirs["value"] is None:
            assert mine["value"] is None
            continue
        for part in ("op", "before", "after"):
            assert mine["value"]["payload"][part] == theirs["value"]["payload"][part]
        expected = column_schemas(theirs)
        if "feelings" in expected:
            expected["feelings"]["items"]["optional"] = True  # An element can be NULL.
        assert column_schemas(mine) == expected


def test_plain_values_are_the_same_in_a_snapshot_and_a_change(pipeline, database):
    postgres_types.create(database)
    postgres_types.fill(database, 0)
    database.execute("CREATE PUBLICATION feed FOR ALL TABLES")
    for setting in (
        "TimeZone = 'Asia/Tokyo'",
        "DateStyle = German",
        "bytea_output = escape",
        "IntervalStyle = sql_standard",
        "extra_float_digits = -10",
    ):
        database.execute(f"ALTER DATABASE {database.name} SET {setting}")
    copied = pipeline.catch_up()
    database.execute(f"ALTER DATABASE {database.name} RESET TimeZone")
    postgres_types.fill(database, 100)
    assert [{**e.after, "id": 0} for e in pipeline.catch_up()] == [
        {**e.after, "id": 0} for e in copied
    ]

    stamps = [
        "2024-02-29T12:34:56.789012Z",
        "1969-12-31T23:59:59.5Z",
        "2000-01-01T00:00:00Z",
        "-0043-03-15T12:00:00Z",
        "+12345-06-07T08:09:10Z",
        "infinity",
        "-infinity",
    ]
    expected = {
        "twice": [Number("1.5"), 100, 0, Number("1e-20"), "NaN", "Infinity", "-Infinity"],
        "price": ["123.45", "-123.45", "0.00"],
        "free": ["1.50", "-0.001", "1000", "0.000"],
        "undefined": ["NaN", "Infinity", "-Infinity"],
        "cash": ["1234567.89", "-0.05", "0.00"],
        "words": postgres_types.TEXTS,
        "blob": ["AP9cIg==", ""],
        "day": ["2024-02-29", "1969-12-31", "-0043-03-15", "+12345-06-07"],
        "clock": postgres_types.CLOCKS,
        "stamp": stamps,
        "moment": stamps,
        "span": ["P1Y2M3DT4H5M6.789S", "P-1DT2H", "PT0S", "PT-0.5S"],
        "amount": ["12.500"],
        "wholes": [[1, None, -3], [], [7, 8]],
        "texts": [["plain", "a,b", 'q"uote', "back\\slash", None, "NULL", "", " {x} "]],
        "prices": [["1.50", "-2.00", None]],
        "grid": [[[1, 2], [3, None]]],
        "boxes": [["(1,1),(0,0)", "(3,3),(2,2)"]],
        "search": ["'a' & 'b'", None],
    }
    assert {
        name: [e.after[name] for e in copied[: len(v)]] for name, v in expected.items()
    } == expected


def test_a_mask_gives_one_hash_with_and_without_schemas(tailrace, database):
    # Debezium has no decimal NaN, trailing zeros, months, or arrays of varying depth.
    differing = ("undefined", "undefined_price", "free", "span", "grid")
    names = [name for name in COLUMNS if name not in differing]
    postgres_types.create(database, names=names)
    postgres_types.fill(database, 0, names=names)
    database.execute("CREATE PUBLICATION feed FOR ALL TABLES")
    rows = []
    for schemas in (False, True):
        each = Pipeline(tailrace, database, str(schemas).lower())
        each.sink["schemas"] = schemas
        each.steps.append({"mask": {"columns": names, "salt": SALT}})
        rows.append([event.after for event in each.catch_up()])
    assert rows[0] == rows[1]
    assert {len(rows[0][0][name]) for name in names} == {64}


def test_connect_reads_every_message(tailrace, database):
    postgres_types.create(database, constraint="NOT NULL")
    postgres_types.create(database, "whole")
    database.execute(
        f"""ALTER TABLE whole REPLICA IDENTITY FULL;
            CREATE TABLE big (id int PRIMARY KEY, n int, body text NOT NULL, words text[],
                              numbers float8[], flags bool[], blob bytea NOT NULL,
                              amounts numeric[]);
            {LONG_COLUMN.format("big")}, ALTER words SET STORAGE EXTERNAL,
              ALTER numbers SET STORAGE EXTERNAL, ALTER flags SET STORAGE EXTERNAL,
              ALTER blob SET STORAGE EXTERNAL, ALTER amounts SET STORAGE EXTERNAL;
            CREATE PUBLICATION feed FOR ALL TABLES"""
    )
    chains = [
        [],
        [
            {
                "mask": {
                    "columns": ["id", "price", "free", "stamp", "body", "blob"],
                    "salt": SALT,
                    "if_present": True,
                }
            },
            {"columns": {"exclude": ["small"], "if_present": True}},
        ],
        [
            {"filter": {"tables": ["whole"], "where": "small < 0"}},
            {"key": {"tables": ["whole"], "columns": ["uid", "day"]}},
        ],
    ]
    pipelines = [Pipeline(tailrace, database, f"chain{n}") for n in range(len(chains))]
    for each, steps in zip(pipelines, chains, strict=True):
        each.sink["schemas"] = True
        each.steps += steps
        each.catch_up()
    postgres_types.fill(database, 0, rows=1)
    postgres_types.fill(database, 0, "whole")
    database.execute(
        """UPDATE every SET id = 1; DELETE FROM every;
           UPDATE whole SET small = 1 WHERE id = 0; UPDATE whole SET small = -1 WHERE id = 0;
           UPDATE whole SET day = day + 1 WHERE id = 0; TRUNCATE whole;
           INSERT INTO big VALUES (1, NULL, %(long)s, ARRAY[%(long)s], array_fill(1.5, '{999}'),
                                   array_fill(true, '{9999}'), %(long)s, array_fill(1.5, '{999}'));
           UPDATE big SET n = 1; UPDATE big SET flags = '{}', amounts = '{}'""",
        {"long": LONG},
    )
    database.execute("ALTER TABLE big ALTER n SET NOT NULL")
    for each in pipelines:
        each.catch_up()
    lines = [line for each in pipelines for line in each.lines]
    assert {to_event(line).op for line in lines} == {"c", "u", "d", "t", "tombstone"}
    assert converter_rejections(messages(lines)) == []
    read_back, updated = (event.after for event in pipelines[0].events[-2:])
    assert (updated["body"], updated["words"]) == (PLACEHOLDER, [PLACEHOLDER])
    assert updated["numbers"] == list(PLACEHOLDER.encode())
    assert (read_back["flags"], read_back["body"]) == ([], LONG)  # Booleans have no placeholder.


@pytest.fixture
def encoded(postgres, tailrace, request):
    database = postgres.create_database(f"TEMPLATE template0 ENCODING '{request.param}'")
    yield Pipeline(tailrace, database, "main")
    postgres.drop_database(database)


@pytest.mark.parametrize("encoded", ["WIN1251", "SQL_ASCII"], indirect=True)
def test_a_database_that_is_not_utf8(encoded):
    with encoded.database.connect(client_encoding="UTF8") as connection:
        sql = connection.cursor().execute
        sql(
            'CREATE TABLE "имена" (id int PRIMARY KEY, "имя" text);'
            " CREATE PUBLICATION feed FOR ALL TABLES"
        )
        sql("INSERT INTO имена VALUES (1, 'Ёж'); COMMIT")
        encoded.catch_up()
        sql("INSERT INTO имена VALUES (2, 'Щи')")
    connection.close()
    encoded.catch_up()
    assert [(e.table, e.after["имя"]) for e in encoded.events] == [
        ("public.имена", "Ёж"),
        ("public.имена", "Щи"),
    ]
    assert encoded.lines[0]["topic"] == f"{encoded.database.name}.public._____"


@pytest.mark.parametrize("encoded", ["SQL_ASCII"], indirect=True)
def test_bytes_that_are_not_text_are_one_bad_message(encoded):
    encoded.database.execute(
        "CREATE TABLE t (id int PRIMARY KEY, v text); CREATE PUBLICATION feed FOR ALL TABLES"
    )
    encoded.catch_up()
    encoded.database.execute(r"INSERT INTO t VALUES (1, 'a'), (2, E'\xff'), (3, 'c')")
    assert [event.id for event in encoded.catch_up(status=FAILED)] == [1]
    assert [event.id for event in encoded.catch_up("--skip", encoded.position_to_skip())] == [3]
