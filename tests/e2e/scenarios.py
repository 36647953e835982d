"""Random valid chains of steps, and the histories to put through them."""

import os
import random
import re
from dataclasses import dataclass

from formats.debezium import debezium_records
from history import History, shop_tables

SEEDS = int(os.environ.get("TAILRACE_SEEDS", "150"))

CONDITIONS = {
    "id": ["id > 40", "id <= 300", "id NOT IN (1, 5, 6, 11)", "id < 9007199254741093"],
    "line": ["line < 3", "line IN (1, 3)"],
    "code": ["code !~ '3qz'", "code > 'zq00030'"],
    "tenant": ["tenant != 'acme'", "tenant IN ('a/b', 'Ωmega', 'say \"hi\"')", "tenant ~ 'a'"],
    "status": ["status IN ('paid', 'it\\'s', '')", "status != 'new'", "status = NULL"],
    "amount": ["amount > 50", "amount <= 120.25", "amount != NULL"],
    "rush": ["rush = TRUE", "rush != TRUE"],
    "email": ["email != NULL", "email !~ '\\n'"],
    "body": ["body !~ '7qz'", "body != NULL"],
}


class Shape:
    """What the steps so far have made of a table, which limits what may come next."""

    def __init__(self, table, all_text):
        self.source_name = table.name
        self.names = [table.name]
        self.columns = list(table.columns)
        self.used = set(table.columns)  # Names that a new column cannot take.
        self.key = list(table.key)
        self.masked = set()
        self.stringified = set(table.columns if all_text else ())
        self.in_name = set()
        self.sharded = False


class Chain:
    """Draws steps one by one. A step's method returns its options, or None if none are valid."""

    KINDS = ("rename", "tables", "key", "split", "shard", "to_string")
    KINDS += ("columns", "mask", "filter") * 2

    def __init__(self, rng, tables, key_only, stable=("tenant",), all_text=False):
        """`stable` columns never change, and every new row has them."""
        self.rng = rng
        self.key_only = key_only
        self.stable = stable
        self.steps = []
        self._shapes = [Shape(table, all_text) for table in tables]
        for kind in rng.sample(self.KINDS, rng.randint(2, 9)):
            shapes, selector = self._selection(kind)
            options = getattr(self, f"_{kind}")(shapes)
            if options is not None:
                self.steps.append({kind: selector | options})

    def _some(self, choices, most):
        return self.rng.sample(choices, self.rng.randint(1, min(most, len(choices))))

    def _spelling(self, name):
        return self.rng.choice([name, name.split(".")[1], re.escape(name)])

    def _selection(self, kind):
        draw, shape = self.rng.random(), self.rng.choice(self._shapes)
        if kind in ("rename", "tables") or draw < 0.5 or len(self._shapes) == 1:
            return self._shapes, {}
        if draw < 0.8:
            return [shape], {"tables": [self._spelling(self.rng.choice(shape.names))]}
        others = [other for other in self._shapes if other is not shape]
        return others, {"exclude_tables": [self._spelling(shape.source_name)]}

    @staticmethod
    def _common(shapes, allowed=lambda shape, name: True):
        return [
            name
            for name in shapes[0].columns
            if all(name in shape.columns and allowed(shape, name) for shape in shapes)
        ]

    def _routable(self, shapes, candidates):
        """Without old rows, only the key and the column that never changes can place a row."""
        return self._common(
            shapes,
            lambda shape, name: (
                name in candidates and (not self.key_only or name in (*shape.key, *self.stable))
            ),
        )

    def _assumption(self, columns):
        needed = self.key_only and "tenant" in columns
        return {"unknown_old_row": "assume_unchanged"} if needed else {}

    def _rename(self, shapes):
        if any(shape.in_name for shape in shapes):
            return None
        renames = {}
        for shape in self._some(shapes, 2):
            namespace, table = shape.source_name.split(".")
            new = self.rng.choice([f"lake.{table}_v2", f"{table}_v2"])
            renames[shape.source_name] = new
            shape.names.append(new if "." in new else f"{namespace}.{new}")
        return renames

    def _tables(self, shapes):
        if len(shapes) == 1:
            return None
        if self.rng.random() < 0.5:
            return {"exclude": [self._spelling(self.rng.choice(shapes).source_name)]}
        return {"include": [self._spelling(s.names[-1]) for s in self.rng.sample(shapes, 2)]}

    def _columns(self, shapes):
        droppable = self._common(shapes, lambda shape, name: name not in shape.key)
        if not droppable:
            return None
        dropped = self._some(droppable, 2)
        for shape in shapes:
            shape.columns = [name for name in shape.columns if name not in dropped]
        if len(shapes) == 1 and self.rng.random() < 0.5:
            return {"include": list(shapes[0].columns)}
        return {"exclude": dropped}

    def _mask(self, shapes):
        clear = self._common(shapes, lambda shape, name: name not in shape.masked | shape.in_name)
        if not clear:
            return None
        columns = self._some(clear, 3)
        for shape in shapes:
            shape.masked.update(columns)
        if self.rng.random() < 0.3:
            return {"columns": {name: f"salt of {name}" for name in columns}}
        return {"columns": columns, "salt": self.rng.choice(["pepper", "соль", "long" * 20])}

    def _conditions(self, shapes, name):
        if any(name in shape.masked for shape in shapes):
            return [f"{name} != NULL"]
        if all(name in shape.stringified for shape in shapes):
            return [f"{name} !~ '2'", f"{name} > '1'"]
        if any(name in shape.stringified for shape in shapes):
            return [f"{name} != NULL"]
        return CONDITIONS[name]

    def _filter(self, shapes):
        readable = self._routable(shapes, CONDITIONS)
        if not readable:
            return None
        alternatives = [self._some(readable, 2) for _ in range(self.rng.randint(1, 2))]
        where = [
            " AND ".join(self.rng.choice(self._conditions(shapes, name)) for name in columns)
            for columns in alternatives
        ]
        return {"where": where, **self._assumption(set().union(*alternatives))}

    def _split(self, shapes):
        readable = self._routable(shapes, ["tenant", "status", "rush", "line"])
        if not readable:
            return None
        columns = self._some(readable, 2)
        for shape in shapes:
            shape.in_name.update(columns)
        separator = self.rng.choice([{}, {"separator": "@"}, {"separator": "__"}])
        return {"columns": columns, **separator, **self._assumption(columns)}

    def _key(self, shapes):
        present = self._common(shapes)
        unique = [["code"], ["id"], ["tenant", "code"], ["rush", "id"], ["code", "id"]]
        keys = [key for key in unique if set(key) <= set(present)]
        if self.key_only or not keys or any(shape.sharded for shape in shapes):
            return None
        key = self.rng.choice(keys)
        for shape in shapes:
            shape.key = key
        return {"columns": key}

    def _to_string(self, shapes):
        present = self._common(shapes)
        columns = self._some(present, 3) if present and self.rng.random() < 0.7 else None
        for shape in shapes:
            shape.stringified.update(columns or shape.columns)
        return {"columns": columns} if columns else {}

    def _shard(self, shapes):
        options = {"count": self.rng.choice([1, 2, 3, 8])}
        options |= self.rng.choice([{}, {"hash": "xxh3"}, {"hash": "crc32"}, {"hash": "murmur2"}])
        readable = self._routable(shapes, CONDITIONS)
        if readable and self.rng.random() < 0.7:
            columns = self._some(readable, 3)
            return {"columns": columns, **options, **self._assumption(columns)}
        for shape in shapes:
            shape.sharded = True
        return options


class ComputingChain(Chain):
    """Also draws the steps that take expressions, which read the columns that are always text."""

    KINDS = ("rename", "columns", "mask", "filter", "shard", *("stream_maps", "set", "drop") * 2)
    TEXTS = ("code", "tenant", "status", "email", "body", "made0", "made1", "made2")

    def _texts(self, shapes):
        return self._common(shapes, lambda shape, name: name in self.TEXTS)

    def _testable(self, shapes):
        clear = self._common(shapes, lambda shape, name: name not in shape.masked)
        return [name for name in self._routable(shapes, self.TEXTS) if name in clear]

    def _inputs(self, shapes):
        """Without old rows, an unsent value cannot be combined with one that has changed."""
        texts = self._texts(shapes)
        inputs = self._some(texts, 2) if texts else []
        always_sent = self.stable and set(inputs) <= {"code", "tenant", "status", "email"}
        return inputs[:1] if self.key_only and not always_sent else inputs

    def _target(self, shapes, inputs):
        """A new column, or the first input. It must stay as unique and as stable as it was."""
        fixed = [*self.stable, *(name for shape in shapes for name in shape.key)]
        free = [n for n in self.TEXTS if n not in fixed and all(n not in s.used for s in shapes)]
        is_own = not free or (len(inputs) == 1 and self.rng.random() < 0.5)
        target = inputs[0] if is_own else free[0]
        del inputs[1 if is_own else 2 :]
        for shape in shapes:
            shape.used.add(target)
            shape.stringified.add(target)
            shape.columns += [] if target in shape.columns else [target]
        return target

    def _stream_maps(self, shapes):
        rules = {}
        if (testable := self._testable(shapes)) and self.rng.random() < 0.5:
            name = f"_.get({self.rng.choice(testable)!r})"
            tests = ["{} != 'acme'", "{} in ('paid', 'a/b', None)", "'1' in str({})", "{}"]
            rules["__filter__"] = self.rng.choice(tests).format(name)
        if inputs := self._inputs(shapes):
            target = self._target(shapes, inputs)
            first, last = (f"_.get({name!r})" for name in (inputs[0], inputs[-1]))
            forms = [first, f"{first} and md5({first})", f"str({first}) + '|' + str({last})"]
            rules[target] = self.rng.choice(forms)
        spare = self._common(shapes, lambda shape, name: name not in (*shape.key, *rules))
        removed = self._some(spare, 2) if spare and self.rng.random() < 0.5 else []
        rules |= dict.fromkeys(removed)
        if self.rng.random() < 0.2:
            rules["__else__"] = None
        for shape in shapes:
            listed = shape.columns if "__else__" not in rules else [*shape.key, *rules]
            shape.columns = [n for n in shape.columns if n in listed and n not in removed]
        return {"stream_maps": {"*": rules}, **self._assumption([rules.get("__filter__", "")])}

    def _assumption(self, columns):
        return super()._assumption(["tenant"] if "tenant" in str(columns) else [])

    def _condition(self, name):
        tests = ["equals(nlv($.{}, ''), 'acme')", "is_null($.{})", "ends_with(nlv($.{}, ''), 'z')"]
        return self.rng.choice(tests).format(name)

    def _set(self, shapes):
        if not (inputs := self._inputs(shapes)):
            return None
        existing = self._texts(shapes)
        target = self._target(shapes, inputs)
        value = "concat(" + ", '+', ".join(f"nlv($.{name}, '')" for name in inputs) + ", '!')"
        options = {"field": f"$.{target}", "value": value, "overwrite": True}
        is_key = any(target in shape.key for shape in shapes)
        if target in existing and not is_key and self.rng.random() < 0.5:
            options["if"] = f"not(is_null($.{target}))"
        return options

    def _drop(self, shapes):
        if not (testable := self._testable(shapes)):
            return None
        name = self.rng.choice(testable)
        invert = self.rng.random() < 0.5
        return {"if": self._condition(name), "invert": invert, **self._assumption([name])}


class ShapingChain(Chain):
    """Also draws `inject`, `cast` and `flatten`."""

    KINDS = ("rename", "columns", "mask", "filter", "shard", "flatten", *("inject", "cast") * 2)

    def _fresh(self, shapes, name):
        name += str(len(self.steps))
        for shape in shapes:
            shape.used.add(name)
        return name

    def _inject(self, shapes):
        free = self._common(shapes, lambda shape, name: name not in shape.key)
        own = [name for name in free if name in ("status", "email")]
        if own and self.rng.random() < 0.5:
            return {"fields": {self.rng.choice(own): "none"}, "overwrite": self.rng.random() < 0.3}
        return {"fields": {self._fresh(shapes, "tag"): self.rng.choice(['a"b', "é"])}}

    def _flatten(self, shapes):
        for shape in shapes:
            shape.columns = [name for name in shape.columns if name != "meta"]
        assumption = {"unknown_old_row": "assume_unchanged"} if self.key_only else {}
        return {"separator": self.rng.choice([".", "_"]), **assumption}

    def _cast(self, shapes):
        choices = {
            "id": {"type": self.rng.choice(["STRING", "INTEGER"])},
            "amount": {"type": "decimal(9,1)"},
            "status": {"type": "STRING", "convert_empty_values_to_null": True},
            "code": {"type": "STRING"},
            "email": {},
        }
        clear = self._common(shapes, lambda shape, name: name in choices.keys() - shape.masked)
        columns = []
        for name in self._some(clear, 3) if clear else []:
            columns.append({"source": name, **choices[name]})
            renames = name == "email" or self.rng.random() < 0.3
            new = self._fresh(shapes, name) if renames else name
            columns[-1]["destination"] = new
            for shape in shapes:
                if choices[name].get("type") == "STRING":
                    shape.stringified.add(name)
                elif name in ("id", "amount"):
                    shape.stringified.discard(name)
                shape.key = [new if part == name else part for part in shape.key]
                # A rule that hides would find a renamed column by either name.
                shape.columns = [other for other in shape.columns if other != name or not renames]
        return {"column_types": columns} if columns else None

    def _columns(self, shapes):
        droppable = self._common(shapes, lambda shape, name: name not in shape.key)
        dropped = self._some(droppable, 2) if droppable else []
        for shape in shapes:
            shape.columns = [name for name in shape.columns if name not in dropped]
        return {"exclude": dropped} if dropped else None

    def _shard(self, shapes):
        return {"count": 3}


@dataclass
class Scenario:
    records: list
    steps: list
    keys: dict
    source_tables: dict
    key_only: bool
    schemas: bool
    framing_in: str
    framing_out: str
    ascii_only: bool  # Whether the feed writes other characters as \u escapes.


def scenario(seed, chain=Chain):
    rng = random.Random(seed)
    connector, key_only = rng.choice(
        [("postgresql", False), ("postgresql", False), ("postgresql", True), ("mysql", False)]
    )
    schemas = rng.random() < 0.35
    tables = shop_tables(connector, key_only, schemas)
    keys = {table.name: table.key for table in tables}
    history = History(rng, tables, unsent=connector == "postgresql")
    framing_in = rng.choice(["record", "record", "value"])
    declared = {
        name: ({"key": list(key)} if framing_in == "value" else {})
        | ({"old_rows": "full"} if connector == "postgresql" and not key_only else {})
        for name, key in keys.items()
    }
    return Scenario(
        records=debezium_records(history, key_only),
        steps=chain(rng, tables, key_only).steps,
        keys=keys,
        source_tables={name: facts for name, facts in declared.items() if facts},
        key_only=key_only,
        schemas=schemas,
        framing_in=framing_in,
        framing_out=rng.choice(["record", "record", "value"]),
        ascii_only=rng.random() < 0.3,
    )
