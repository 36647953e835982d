"""Seeded random histories of a database, in no format."""

import re
from dataclasses import dataclass, replace
from typing import NamedTuple

from feeds import Table, field
from wire import Event, Number

# Each private value holds a token of its own, so a leak can be found by searching the bytes.
TOKEN = re.compile(r"zq\d{5}qz")
AWKWARD = [
    "",
    " ",
    '"',
    "\\",
    '\\"}',
    "\n\t",
    "é🌊",
    "\x01",
    "<a&b>",
    "\u2028",
    '","id":',
    "x" * 70,
]
TENANTS = ["acme", "a/b", "Ωmega", 'say "hi"']
STATUSES = ["new", "paid", "it's", "", None]

COMMON_COLUMNS = {
    "id": field("int64"),
    "code": field("string"),  # Unique, so it can be a key.
    "tenant": field("string"),  # Never updated, so `assume_unchanged` is true of it.
    "status": field("string", optional=True),
    "amount": field("double", optional=True),
    "rush": field("boolean"),
    "email": field("string", optional=True),
    "body": field("string", optional=True),  # Large: an update may leave it unsent.
}
EXTRA_COLUMNS = {
    "public.orders": {"tags": field("array", optional=True, items=field("string"))},
    "public.items": {"line": field("int32")},
    "crm.users": {"email_backup": field("string", optional=True)},
}


def shop_tables(connector, key_only, schemas=False):
    keys = {
        "public.orders": ("id",),
        "public.items": ("line", "id"),
        # A key-only delete shows the key of a filtered row by design, so it must not be private.
        "crm.users": ("id",) if key_only else ("code",),
    }
    return [
        Table(name, COMMON_COLUMNS | EXTRA_COLUMNS[name], key, connector, schemas)
        for name, key in keys.items()
    ]


def with_keys_in_row_order(tables):
    """wal2json and Data Transfer list a key's columns in the row's order, whatever the key's is."""
    return [replace(t, key=tuple(name for name in t.columns if name in t.key)) for t in tables]


class Change(NamedTuple):
    op: str  # Debezium's letter. An update may change the key.
    table: Table
    old: dict | None = None
    new: dict | None = None
    unsent: tuple = ()  # Unchanged large columns, which the log lacks.

    @property
    def row(self):
        return self.new or self.old

    @property
    def changed(self):
        """The columns whose values an update changes. 1.5 and 1.50 differ."""
        return [name for name in self.new if repr(self.new[name]) != repr(self.old[name])]

    @property
    def changes_key(self):
        return self.op == "u" and not set(self.table.key).isdisjoint(self.changed)

    @property
    def sent(self):
        return {name: value for name, value in self.new.items() if name not in self.unsent}

    @property
    def query(self):
        """The statement as MySQL can log it, literals and all."""
        return f"CALL change('{self.row.get('code')}', '{self.row['email']}')"


@dataclass
class Transaction:
    number: int
    changes: list
    marked: bool = False  # Where markers are optional, whether it has them.
    heartbeat: bool = False  # Whether one follows.
    statement: str | None = None  # Private text for DDL or a logical message that follows.


class History:
    """Changes a database at random. `ops` and `unsent` say what a feed's log can hold."""

    def __init__(self, rng, tables, ops="cudkt", unsent=True, statements=False, length=30):
        """`ops` has Debezium's letters, and `k` for an update of the key."""
        self.rng = rng
        self._unsent = unsent
        self._serial = 0
        self._rows = {table.name: [] for table in tables}
        snapshot = [self._insert(table, op="r") for table in tables for _ in range(3)]
        self.transactions = [Transaction(1, snapshot)]
        actions = [self._insert, self._update, self._delete, self._change_key, self._truncate]
        shares = {"c": 32, "u": 45, "d": 12, "k": 10, "t": 1}
        weights = [share if op in ops else 0 for op, share in shares.items()]
        for number in range(2, length + 2):
            transaction = Transaction(number, [], marked=rng.random() < 0.3)
            for table in rng.choices(tables, k=rng.randint(1, 7)):
                (action,) = rng.choices(actions, weights)
                # One statement often changes several rows.
                for _ in range(rng.randint(2, 4) if rng.random() < 0.1 else 1):
                    act = action if self._rows[table.name] else self._insert
                    transaction.changes.append(act(table))
            transaction.heartbeat = rng.random() < 0.1
            if statements and rng.random() < 0.1:
                transaction.statement = self._private()
            self.transactions.append(transaction)

    @property
    def changes(self):
        return [change for transaction in self.transactions for change in transaction.changes]

    @property
    def events(self):
        """All that happened, with whole rows."""
        return [Event(c.op, c.table.name, None, None, c.old, c.new, None) for c in self.changes]

    def truncate(self, table):
        """Adds a transaction that empties the table and inserts a row."""
        changes = [self._truncate(table), self._insert(table)]
        self.transactions.append(Transaction(len(self.transactions) + 1, changes))

    def final_rows(self, table):
        return self._rows[table.name]

    def _private(self):
        self._serial += 1
        return f"zq{self._serial:05}qz{self.rng.choice(AWKWARD)}"

    def _value(self, table, column):
        rng = self.rng
        match column:
            case "id":
                self._serial += 1
                return self._serial + rng.choice([0, 0, 0, 2**53])
            case "_id":
                return rng.randbytes(12).hex()
            case "line":
                return rng.randint(1, 3)
            case "tenant":
                return rng.choice(TENANTS)
            case "status":
                return rng.choice(STATUSES)
            case "rush":
                return rng.random() < 0.5
        if table.columns[column]["optional"] and rng.random() < 0.2:
            return None
        if column == "amount":
            return Number(f"{rng.randint(-20, 200)}.{rng.choice(['25', '5', '50', '0'])}")
        if column == "meta":
            return self._document(depth=3)
        if column == "tags":
            return [self._private() for _ in range(rng.randint(0, 2))]
        return self._private()

    def _document(self, depth):
        kind = self.rng.choice([*("object",) * depth * 2, "list", "text", "text", "null"])
        if kind == "object":
            names = self.rng.sample(["a", "b", 'é"c'], self.rng.randint(0, 3))
            return {name: self._document(depth - 1) for name in names}
        if kind == "list" and depth > 0:
            return [self._document(depth - 1) for _ in range(self.rng.randint(0, 2))]
        return None if kind == "null" else self._private()

    def _take(self, table):
        rows = self._rows[table.name]
        return rows.pop(self.rng.randrange(len(rows)))

    def _insert(self, table, op="c"):
        row = {column: self._value(table, column) for column in table.columns}
        self._rows[table.name].append(row)
        return Change(op, table, new=row)

    def _update(self, table):
        old = self._take(table)
        changeable = [name for name in table.columns if name not in (*table.key, "tenant")]
        changed = self.rng.sample(changeable, self.rng.randint(0, 3))
        new = old | {column: self._value(table, column) for column in changed}
        self._rows[table.name].append(new)
        unsent = self._unsent and new["body"] and "body" not in changed and self.rng.random() < 0.6
        return Change("u", table, old, new, ("body",) if unsent else ())

    def _delete(self, table):
        return Change("d", table, old=self._take(table))

    def _change_key(self, table):
        old = self._take(table)
        new = old | {column: self._value(table, column) for column in table.key}
        self._rows[table.name].append(new)
        return Change("u", table, old, new)

    def _truncate(self, table):
        self._rows[table.name].clear()
        return Change("t", table)
