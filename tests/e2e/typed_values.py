"""Typed values, each with its text, as every format carries them."""

from base64 import b64encode
from typing import NamedTuple

from feeds import Table, field, json_lines
from formats.changeitem import column_schema, item
from formats.flat import csv_bytes
from wire import Number, dumps

BYTES = b'\x00\xff\\"\x80a'
BASE64 = b64encode(BYTES).decode()
WORDS = 'a "b" \\ <é> 🌊\n'
DOCUMENT = {"b": [1, None], "a": "x<é"}
SPACED_DOCUMENT = '{"b": [1, null], "a": "x<é"}'
WIDE = "123456789012345678901234567890.120"
LONG = 2**53 + 1
UNSIGNED = 2**64 - 1


class Value(NamedTuple):
    """Each format has a pair of its own type and its own value, or None if it has no such type."""

    text: str | bytes
    declared: str  # What `types` calls it, for a feed that does not say.
    plain: object  # In JSON with no types.
    debezium: tuple | None
    wal2json: tuple | None
    canal: tuple | None  # The MySQL type, the JDBC code and the value.
    maxwell: object
    changeitem: tuple | None  # The type, the original type and the value.
    mongodb: object


def _logical(kind, name, **more):
    return field(kind, name=f"io.debezium.{name}", version=1, **more)


def _decimal(digits):
    scale = len(digits.partition(".")[2])
    unscaled = int(digits.replace(".", ""))
    encoded = b64encode(unscaled.to_bytes(unscaled.bit_length() // 8 + 1, signed=True)).decode()
    name = "org.apache.kafka.connect.data.Decimal"
    number = Number(digits) if scale else unscaled
    return Value(
        *(digits, "decimal", number),
        debezium=(field("bytes", name=name, parameters={"scale": str(scale)}), encoded),
        wal2json=(f"numeric(40,{scale})", number),
        canal=(f"decimal(40,{scale})", 3, digits),
        maxwell=number,
        changeitem=("double", f"pg:numeric(40,{scale})", number),
        mongodb={"$numberDecimal": digits},
    )


def _integer(number, bits, name, code):
    return Value(
        *(str(number), f"int{bits}", number),
        debezium=(field(f"int{bits}"), number),
        wal2json=(name, number),
        canal=(name, code, str(number)),
        maxwell=number,
        changeitem=(f"int{bits}", f"pg:{name}", number),
        mongodb={"$numberLong": str(number)} if bits == 64 else number,
    )


def _double(text, java, postgres):
    """Each producer prints it in its own way, so it needs `types` everywhere."""
    return Value(
        *(text, "double", Number(java)),
        debezium=(field("double"), Number(java)),
        wal2json=("double precision", Number(postgres)),
        canal=("double", 8, java),
        maxwell=Number(java),
        changeitem=("double", "pg:double precision", Number(postgres)),
        mongodb=Number(java),
    )


def _boolean(value):
    return Value(
        *(dumps(value), "boolean", value),
        debezium=(field("boolean"), value),
        wal2json=("boolean", value),
        canal=("tinyint(1)", -6, str(int(value))),
        maxwell=int(value),
        changeitem=("boolean", "pg:boolean", value),
        mongodb=value,
    )


def _text(value):
    return Value(
        *(value, "text", value),
        debezium=(field("string"), value),
        wal2json=("character varying(40)", value),
        canal=("varchar(40)", 12, value),
        maxwell=value,
        changeitem=("utf8", "pg:text", value),
        mongodb=value,
    )


def _date(text, days):
    return Value(
        *(text, "date", text),
        debezium=(_logical("int32", "time.Date"), days),
        wal2json=("date", text),
        canal=("date", 91, text),
        maxwell=text,
        changeitem=("date", "pg:date", f"{text}T00:00:00Z"),
        mongodb=None,
    )


def _array(items, kind, connect, literal):
    return Value(
        *(dumps(items), "json", items),
        debezium=(field("array", items=field(connect, optional=True)), items),
        wal2json=(f"{kind}[]", literal),
        canal=("json", 12, dumps(items)),
        maxwell=items,
        changeitem=("any", f"pg:{kind}[]", items),
        mongodb=items,
    )


VALUES = {
    "small": _integer(-32768, 16, "smallint", 5),
    "whole": _integer(2147483647, 32, "integer", 4),
    "big": _integer(LONG, 64, "bigint", -5),
    "unsigned": _decimal(str(UNSIGNED))._replace(
        declared="uint64",
        canal=("bigint(20) unsigned", 3, str(UNSIGNED)),
        changeitem=("uint64", "mysql:bigint(20) unsigned", UNSIGNED),
    ),
    "price": _decimal("-123.40"),
    "wide": _decimal(WIDE),
    "large_double": _double("1.5e+20", "1.5E20", "1.5e+20"),
    "round_double": _double("100", "100.0", "100"),
    "single": _double("0.1", "0.10000000149011612", "0.1")._replace(
        declared="float", wal2json=("real", Number("0.1")), canal=("float", 7, "0.1")
    ),
    "yes": _boolean(True),
    "no": _boolean(False),
    "words": _text(WORDS),
    "digits": _text("007"),
    "blob": Value(
        *(BYTES, "bytes", BASE64),
        debezium=(field("bytes"), BASE64),
        wal2json=("bytea", BYTES.hex()),
        canal=("blob", 2004, BYTES.decode("latin-1")),
        maxwell=BASE64,
        changeitem=("string", "pg:bytea", BASE64),
        mongodb={"$binary": BASE64, "$type": "00"},
    ),
    "day": _date("2024-02-29", 19782),
    "early_day": _date("1969-12-31", -1),
    "stamp": Value(
        *("2024-02-29T12:34:56.78Z", "timestamp", "2024-02-29T12:34:56.780Z"),
        debezium=(_logical("int64", "time.MicroTimestamp"), 1709210096780000),
        wal2json=("timestamp(6) without time zone", "2024-02-29 12:34:56.78"),
        canal=("datetime(6)", 93, "2024-02-29 12:34:56.780000"),
        maxwell="2024-02-29 12:34:56.780000",
        changeitem=("timestamp", "pg:timestamp without time zone", "2024-02-29T12:34:56.78Z"),
        mongodb={"$date": 1709210096780},
    ),
    "moment": Value(
        *("2024-02-29T23:30:00Z", "timestamp", "2024-03-01T05:00:00+05:30"),
        debezium=(_logical("string", "time.ZonedTimestamp"), "2024-02-29T23:30:00.000000Z"),
        wal2json=("timestamp with time zone", "2024-03-01 02:30:00+03"),
        canal=("timestamp", 93, "2024-02-29 23:30:00"),
        maxwell="2024-02-29 23:30:00",
        changeitem=("timestamp", "pg:timestamp with time zone", "2024-03-01T02:30:00+03:00"),
        mongodb={"$date": "2024-02-29T23:30:00Z"},
    ),
    "clock": Value(
        *("04:05:06.5", "time", "04:05:06.5"),
        debezium=(_logical("int64", "time.MicroTime"), 14706500000),
        wal2json=("time without time zone", "04:05:06.5"),
        canal=("time(3)", 92, "04:05:06.500"),
        maxwell="04:05:06.500",
        changeitem=("utf8", "pg:time without time zone", "04:05:06.5"),
        mongodb=None,
    ),
    "document": Value(
        *('{"a":"x\\u003cé","b":[1,null]}', "json", DOCUMENT),
        debezium=(_logical("string", "data.Json"), SPACED_DOCUMENT),
        wal2json=("jsonb", SPACED_DOCUMENT),
        canal=("json", 12, SPACED_DOCUMENT),
        maxwell=DOCUMENT,
        changeitem=("any", "pg:jsonb", DOCUMENT),
        mongodb=DOCUMENT,
    ),
    "wholes": _array([1, None, -3], "integer", "int32", "{1,NULL,-3}"),
    "texts": _array(["a,b", 'q"', "", "NULL"], "text", "string", '{"a,b","q\\"","","NULL"}'),
}
EVERY_TYPE = {name: value.declared for name, value in VALUES.items()}
FLOATS = {name: kind for name, kind in EVERY_TYPE.items() if kind in ("float", "double")}
# MySQL's booleans are integers.
MYSQL_TYPES = FLOATS | {"yes": "boolean", "no": "boolean"}


class Feed(NamedTuple):
    """One inserted row of `shop.every`, whose key is `small`."""

    format: str
    data: bytes
    types: dict  # What its reader must be told.
    columns: tuple = tuple(VALUES)


def _carried(carrier):
    found = {name: getattr(value, carrier) for name, value in VALUES.items()}
    return {name: each for name, each in found.items() if each is not None}


def _debezium(schemas):
    carried = _carried("debezium")
    table = Table("shop.every", {n: c[0] for n, c in carried.items()}, ("small",), schemas=schemas)
    message = table.insert({name: value for name, (_, value) in carried.items()})["value"]
    encodings = {"unsigned": "decimal(20,0)", "price": "decimal(40,2)", "wide": "decimal(40,3)"}
    encodings |= {"stamp": "timestamp(us)", "clock": "time(us)"}
    return Feed("debezium", json_lines([message]), FLOATS if schemas else EVERY_TYPE | encodings)


def _mongodb():
    carried = _carried("mongodb")
    message = Table("shop.every", {}, (), "mongodb").insert({})["value"]
    message["after"] = dumps({"_id": 1} | carried)
    return Feed("debezium", json_lines([message]), FLOATS | {"blob": "bytes"}, tuple(carried))


def _wal2json(version):
    carried, named = _carried("wal2json"), {"schema": "shop", "table": "every"}
    types, values = map(list, zip(*carried.values(), strict=True))
    if version == 1:
        arrays = {"columnnames": list(carried), "columntypes": types, "columnvalues": values}
        message = {"change": [{"kind": "insert", **named, **arrays}]}
    else:
        columns = [{"name": n, "type": kind, "value": v} for n, (kind, v) in carried.items()]
        message = {"action": "I", **named, "columns": columns}
    return Feed("wal2json", json_lines([message]), FLOATS)


def _maxwell():
    message = {"database": "shop", "table": "every", "type": "insert", "ts": 1, "xid": 1}
    message |= {"commit": True, "data": _carried("maxwell")}
    return Feed("maxwell", json_lines([message]), EVERY_TYPE)


def _canal():
    carried = _carried("canal")
    types, codes, row = ({name: each[n] for name, each in carried.items()} for n in range(3))
    message = {"data": [row], "database": "shop", "es": 1, "id": 1, "isDdl": False}
    message |= {"mysqlType": types, "old": None, "pkNames": ["small"], "sql": "", "sqlType": codes}
    message |= {"table": "every", "ts": 1, "type": "INSERT"}
    return Feed("canal", json_lines([message]), MYSQL_TYPES)


def _changeitem():
    carried = _carried("changeitem")
    rows = {
        "columnnames": list(carried),
        "columnvalues": [value for _, _, value in carried.values()],
        "table_schema": [
            column_schema("shop", "every", name, kind, original, key=name == "small")
            for name, (kind, original, _) in carried.items()
        ],
    }
    return Feed("changeitem", json_lines([[item("insert", "shop", "every", **rows)]]), FLOATS)


def _csv():
    row = {name: v if isinstance(v, str) else dumps(v) for name, v in _carried("plain").items()}
    return Feed("csv", csv_bytes([row]), EVERY_TYPE)


FEEDS = {
    "debezium": _debezium(schemas=True),
    "debezium_without_schemas": _debezium(schemas=False),
    "mongodb": _mongodb(),
    "wal2json1": _wal2json(1),
    "wal2json2": _wal2json(2),
    "maxwell": _maxwell(),
    "canal": _canal(),
    "changeitem": _changeitem(),
    "json": Feed("json", json_lines([_carried("plain")]), EVERY_TYPE),
    "csv": _csv(),
}
