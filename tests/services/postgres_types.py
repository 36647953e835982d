"""A table with a column of every common type, and awkward values for each."""

STAMPS = [
    "2024-02-29 12:34:56.789012",
    "1969-12-31 23:59:59.5",
    "2000-01-01 00:00:00",
    "0044-03-15 12:00:00 BC",
    "12345-06-07 08:09:10",
    "infinity",
    "-infinity",
]
CLOCKS = ["12:34:56.789012", "00:00:00", "23:59:59.5", "24:00:00"]
FLOATS = ["1.5", "100", "-0", "1e-20", "NaN", "Infinity", "-Infinity"]
TEXTS = ['a "quoted" \\ é 😀 한', "", "tab\tline\nreturn\r\x01\b\f\v", "\\N"]

# Each column's type, and its values from the first row on. The rest are NULL.
COLUMNS = {
    "small": ("smallint", ["-32768", "0"]),
    "whole": ("integer", ["2147483647", "-1"]),
    "big": ("bigint", ["-9223372036854775808", "9007199254740993"]),
    "object": ("oid", ["4294967295"]),
    "single": ("real", [*FLOATS[1:], "0.1"]),
    "twice": ("double precision", FLOATS),
    "price": ("numeric(10,2)", ["123.45", "-123.45", "0", "1.28", "-1.28", "-1.29", "0.05"]),
    "wide": ("numeric(50,5)", ["1" * 40 + ".5", "-" + "9" * 30, f"-{2**127 // 10**5}.05728"]),
    "units": ("numeric(5)", ["12345", "-1"]),
    "free": ("numeric", ["1.50", "-0.001", "1000", "0.000", "1e30"]),
    "undefined": ("numeric", ["NaN", "Infinity", "-Infinity"]),
    "undefined_price": ("numeric(10,2)", ["NaN"]),
    "cash": ("money", ["1234567.89", "-0.05", "0"]),
    "flag": ("boolean", ["true", "false"]),
    "words": ("text", TEXTS),
    "limited": ("varchar(40)", TEXTS),
    "padded": ("char(5)", ["ab"]),
    "blob": ("bytea", ["\\x00ff5c22", "\\x"]),
    "uid": ("uuid", ["a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"]),
    "document": ("json", ['{"b": 1,\n "a": [null]}', '"text"']),
    "binary_document": ("jsonb", ['{"b": 1, "a": "\\"é"}', "null"]),
    "markup": ("xml", ['<a b="c">d</a>']),
    "day": ("date", ["2024-02-29", "1969-12-31", "0044-03-15 BC", "12345-06-07", "0001-01-01"]),
    "endless_day": ("date", ["infinity", "-infinity"]),
    "clock": ("time", CLOCKS),
    "clock0": ("time(0)", CLOCKS),
    "clock3": ("time(3)", CLOCKS),
    "zoned_clock": ("timetz", ["12:34:56.789+02", "00:30:00+05:30", "23:00:00-08", "01:02:03.5Z"]),
    "stamp": ("timestamp", STAMPS),
    "stamp0": ("timestamp(0)", STAMPS),
    "stamp3": ("timestamp(3)", STAMPS),
    "stamp4": ("timestamp(4)", STAMPS),
    "moment": ("timestamptz", STAMPS),
    "moment0": ("timestamptz(0)", STAMPS),
    "moment3": ("timestamptz(3)", STAMPS),
    "span": ("interval", ["1 year 2 mons 3 days 04:05:06.789", "-1 day +2 hours", "0", "-0.5 s"]),
    "host": ("inet", ["192.0.2.1", "2001:db8::1/64"]),
    "network": ("cidr", ["192.0.2.0/24"]),
    "hardware": ("macaddr", ["08:00:2b:01:02:03"]),
    "one_bit": ("bit(1)", ["1", "0"]),
    "bits": ("bit(10)", ["1000000011", "0000000001", "0000000000"]),
    "some_bits": ("varbit", ["101", "", "1" + "0" * 16, "0"]),
    "feeling": ("mood", ["sad", "so, so"]),
    "amount": ("positive", ["12.5"]),
    "mail": ("address", ["a@example.com"]),
    "numbers_range": ("int4range", ["[1,5)", "empty"]),
    "days_range": ("daterange", ["[2024-01-01,)"]),
    "moments_range": ("tstzrange", ["[2024-01-01 00:00Z,2024-01-02 00:00Z)"]),
    "wholes": ("integer[]", ["{1,NULL,-3}", "{}", "[0:1]={7,8}"]),
    "bigs": ("bigint[]", ["{9007199254740993}"]),
    "texts": ("text[]", ['{plain,"a,b","q\\"uote","back\\\\slash",NULL,"NULL",""," {x} "}']),
    "flags": ("boolean[]", ["{t,f,NULL}"]),
    "twices": ("double precision[]", ["{1.5,NaN}"]),
    "prices": ("numeric(10,2)[]", ["{1.50,-2,NULL}"]),
    "frees": ("numeric[]", ["{1.5,10}"]),
    "uids": ("uuid[]", ["{a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11}"]),
    "days": ("date[]", ["{2024-02-29}"]),
    "stamps": ("timestamp[]", ['{"2024-02-29 12:34:56.789"}']),
    "moments": ("timestamptz[]", ['{"2024-02-29 12:34:56.789Z"}']),
    "documents": ("jsonb[]", ['{"{\\"a\\": 1}"}']),
    "blobs": ("bytea[]", ['{"\\\\x00ff"}']),
    "feelings": ("mood[]", ["{sad,happy}"]),
    "grid": ("integer[][]", ["{{1,2},{3,NULL}}"]),
    "boxes": ("box[]", ["{(1,1),(0,0);(3,3),(2,2)}"]),
    "search": ("tsquery", ["a & b"]),
}
ROWS = 8


def create(database, table="every", names=COLUMNS, constraint=""):
    database.execute(
        """DO $$ BEGIN
             CREATE TYPE mood AS ENUM ('sad', 'so, so', 'happy');
             CREATE DOMAIN positive AS numeric(8,3) CHECK (VALUE > 0);
             CREATE DOMAIN address AS text;
           EXCEPTION WHEN duplicate_object THEN END $$"""
    )
    columns = ", ".join(f"{name} {COLUMNS[name][0]} {constraint}" for name in names)
    database.execute(f"CREATE TABLE {table} (id integer PRIMARY KEY, {columns})")


def fill(database, first_id, table="every", names=COLUMNS, rows=ROWS):
    for row in range(rows):
        values = [(COLUMNS[name][1][row:] or [None])[0] for name in names]
        marks = ", %s" * len(values)
        database.execute(f"INSERT INTO {table} VALUES (%s{marks})", [first_id + row, *values])
