"""What a chain of steps does to one row at rest. It knows nothing of events.

Values are taken as their JSON shows them: there are no logical types, `types` or time literals.
"""

import ast
import hashlib
import hmac
import operator
import re
import zlib
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal

import xxhash

from wire import Number, dumps


def text(value):
    if value is None:
        return "<nil>"
    if isinstance(value, str):
        return value
    compact = dumps(value, sort_keys=True)
    return re.sub("[<>&\u2028\u2029]", lambda match: f"\\u{ord(match[0]):04x}", compact)


def digest(value, salt):
    message = value if isinstance(value, bytes) else text(value).encode()
    return hmac.new(salt.encode(), message, hashlib.sha256).hexdigest()


def murmur2(data):
    """Kafka's murmur2, with the sign bit cleared."""
    multiplier, low32 = 0x5BD1E995, 0xFFFFFFFF
    state = 0x9747B28C ^ len(data)
    whole = len(data) - len(data) % 4
    for start in range(0, whole, 4):
        word = int.from_bytes(data[start : start + 4], "little") * multiplier & low32
        word = (word ^ word >> 24) * multiplier & low32
        state = (state * multiplier & low32) ^ word
    if whole < len(data):
        state = (state ^ int.from_bytes(data[whole:], "little")) * multiplier & low32
    state = (state ^ state >> 13) * multiplier & low32
    return (state ^ state >> 15) & 0x7FFFFFFF


HASHES = {"xxh3": xxhash.xxh3_64_intdigest, "crc32": zlib.crc32, "murmur2": murmur2}


def shard_of(values, count, algorithm="xxh3"):
    return HASHES[algorithm](".".join(map(text, values)).encode()) % count


_STRING = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
_LITERAL = rf"{_STRING}|[\w.+-]+"
_TERM = re.compile(
    rf"\s*([\w.]+)\s*(!=|<=|>=|!~|[=<>~]|NOT IN|IN)\s*"
    rf"({_LITERAL}|\((?:{_STRING}|[^)'\"])*\))\s*(?:AND\b|$)"
)
_KEYWORDS = {"NULL": None, "TRUE": True, "FALSE": False}
_TESTS = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "~": operator.contains,
    "!~": lambda value, part: part not in value,
    "IN": lambda value, choices: value in choices,
    "NOT IN": lambda value, choices: value not in choices,
}


def _literal(source):
    if source[0] == "(":
        return [_literal(item) for item in re.findall(_LITERAL, source)]
    if source[0] in "'\"":
        return ast.literal_eval(source)
    return _KEYWORDS[source] if source in _KEYWORDS else Decimal(source)


def _term_holds(value, comparison, literal):
    if literal is None:
        return (value is None) == (comparison == "=")
    # Code point order, which Python uses, is the bytewise order of UTF-8.
    return value is not None and _TESTS[comparison](value, literal)


def holds(condition, row):
    """Evaluates one filter. Keywords must be in upper case."""
    if _TERM.sub("", condition).strip():
        raise ValueError(f"the model cannot read {condition!r}")
    return all(
        _term_holds(row[column], comparison, _literal(literal))
        for column, comparison, literal in _TERM.findall(condition)
    )


def _python(expression, row):
    def md5(value):
        return hashlib.md5(value.encode()).hexdigest()

    return eval(expression, {**row, "_": row, "md5": md5})


_SCEL = {
    "and": lambda *terms: all(terms),
    "not": operator.not_,
    "is_null": lambda value: value is None,
    "nlv": lambda value, default: default if value is None else value,
    "equals": operator.eq,
    "concat": lambda *parts: "".join(part for part in parts if part is not None),
    "ends_with": str.endswith,
}


def _scel(expression, row):
    """Only calls of the functions above, on texts."""
    calls = re.sub(r"(\w+)\(", r"call['\1'](", expression.strip("{ }"))
    return eval(re.sub(r"\$\.(\w+)", r"row.get('\1')", calls), {"call": _SCEL, "row": row})


_CASTS = {
    None: lambda value: value,
    "STRING": text,
    "INTEGER": int,
    "decimal(9,1)": lambda value: Number(
        str(Decimal(value).quantize(Decimal(".1"), ROUND_HALF_UP))
    ),
}


def _leaves(path, value):
    if isinstance(value, list) and any(isinstance(item, dict | list) for item in value):
        value = {str(position): item for position, item in enumerate(value)}
    if not isinstance(value, dict):
        return [(path, value)]
    return [leaf for name, member in value.items() for leaf in _leaves([*path, name], member)]


def _matches(patterns, names):
    return any(re.fullmatch(pattern, name) for pattern in patterns for name in names)


def _select(patterns, columns, exclude=()):
    """The matching columns, in the order of the patterns."""
    found = [name for pattern in patterns for name in columns if re.fullmatch(pattern, name)]
    return [name for name in dict.fromkeys(found) if not _matches(exclude, [name])]


def _passes(options, names):
    included = _matches(options.get("include", [".*"]), names)
    return included and not _matches(options.get("exclude", []), names)


def _spellings(table):
    return {table, table.split(".", 1)[-1]}


def _renamed(renames, table):
    new = renames.get(table) or renames.get(table.split(".", 1)[-1]) or table
    return new if "." in new else f"{table.split('.', 1)[0]}.{new}"


@dataclass
class Row:
    """A row on its way through the steps, with one method for each step."""

    table: str
    key: list
    values: dict
    names: set  # What the table has been called so far.
    order: list  # The columns as crc32 reads them.
    suffix: str = ""
    shard: int | None = None
    dropped: bool = False

    @property
    def output_table(self):
        return self.table + self.suffix

    def do_rename(self, renames):
        self.table = _renamed(renames, self.table)
        self.names |= _spellings(self.table)

    def do_tables(self, options):
        self.dropped = not _passes(options, self.names)

    def do_columns(self, options):
        self.values = {name: v for name, v in self.values.items() if _passes(options, [name])}

    def do_mask(self, options):
        salts = options["columns"]
        if not isinstance(salts, dict):
            salts = dict.fromkeys(salts, options["salt"])
        chosen = {name: s for p, s in salts.items() for name in _select([p], self.values)}
        for name, salt in chosen.items():
            if self.values[name] is not None:
                self.values[name] = digest(self.values[name], salt)

    def do_filter(self, options):
        where = options["where"]
        conditions = [where] if isinstance(where, str) else where
        self.dropped = not any(holds(condition, self.values) for condition in conditions)

    def do_split(self, options):
        separator = options.get("separator", "/")
        self.suffix += "".join(separator + text(self.values[name]) for name in options["columns"])

    def do_key(self, options):
        self.key = options["columns"]
        if len(self.key) > 1:
            self.order = self.key + [name for name in self.order if name not in self.key]

    def do_to_string(self, options):
        patterns = options.get("columns", [".*"])
        for name in _select(patterns, self.values, options.get("exclude_columns", [])):
            if self.values[name] is not None:
                self.values[name] = text(self.values[name])

    def do_stream_maps(self, options):
        (rules,) = options["stream_maps"].values()
        self.dropped = not _python(rules.get("__filter__", "True"), self.values)
        self.key = rules.get("__key_properties__", self.key)
        properties = {name: rule for name, rule in rules.items() if not name.startswith("__")}
        kept = {n: v for n, v in self.values.items() if "__else__" not in rules or n in self.key}
        self.values = {name: v for name, v in kept.items() if name not in properties} | {
            name: _python(rule, self.values) for name, rule in properties.items() if rule
        }

    def do_set(self, options):
        if _scel(options.get("if", "True"), self.values):
            self.values[options["field"].removeprefix("$.")] = _scel(options["value"], self.values)

    def do_drop(self, options):
        self.dropped = _scel(options["if"], self.values) != options["invert"]

    def do_inject(self, options):
        for name, value in options["fields"].items():
            if options.get("overwrite", True) or self.values.get(name) in (None, ""):
                self.values[name] = value

    def do_cast(self, options):
        for column in options["column_types"]:
            name, value = column["source"], self.values.pop(column["source"], None)
            if value == "" and column.get("convert_empty_values_to_null"):
                value = None
            new = column.get("destination", name)
            self.values[new] = None if value is None else _CASTS[column.get("type")](value)
            self.key = [new if part == name else part for part in self.key]

    def do_flatten(self, options):
        separator = options.get("separator", ".")
        self.values = {
            separator.join(path): leaf
            for name, value in self.values.items()
            for path, leaf in _leaves([name], value)
        }

    def do_shard(self, options):
        patterns = options.get("columns", self.key)
        columns = _select(patterns, self.values, options.get("exclude_columns", []))
        algorithm = options.get("hash", "xxh3")
        if algorithm == "crc32":
            columns.sort(key=self.order.index)
        self.shard = shard_of([self.values[name] for name in columns], options["count"], algorithm)


def transform(steps, table, key, values):
    """The `Row` that `steps` (a pipeline's `transforms`) make of a source row, or None."""
    every_name, name = _spellings(table), table
    for step in steps:
        name = _renamed(step.get("rename", {}), name)
        every_name |= _spellings(name)

    row = Row(table, list(key), dict(values), _spellings(table), list(values))
    for step in steps:
        ((kind, options),) = step.items()
        selected = kind == "rename" or (
            _matches(options.get("tables", [".*"]), every_name)
            and not _matches(options.get("exclude_tables", []), _spellings(table))
        )
        if selected:
            getattr(row, f"do_{kind}")(options)
        if row.dropped:
            return None
    return row
