"""The databases that the table sink writes, as their users read them."""

import sqlite3
from contextlib import closing

import psycopg2

OWN_TABLES = ("_tailrace_marks", "_tailrace_tables")


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


class Store:
    def name(self, table):
        """The SQL for the table with that id."""
        ((schema, name),) = self.query(
            "SELECT schema_name, table_name FROM _tailrace_tables WHERE id = %s OR id = %s",
            [table.replace("\\", "\\\\").replace('"', '\\"'), f"public.{table}"],
        )
        return f"{quoted(schema)}.{quoted(name)}" if schema else quoted(name)

    def rows(self, table, stamps=False):
        """As dictionaries, in the order of the first column."""
        with closing(self.connect()) as connection:
            cursor = connection.cursor()
            cursor.execute(f"SELECT * FROM {self.name(table)} ORDER BY 1")
            names = [column[0] for column in cursor.description]
            rows = [dict(zip(names, row, strict=True)) for row in cursor]
        return [{n: v for n, v in row.items() if stamps or n != "_timestamp"} for row in rows]

    def values(self, table):
        return [tuple(row.values()) for row in self.rows(table)]

    def last_load(self):
        try:
            return self.query("SELECT max(loaded_us) FROM _tailrace_tables")[0][0]
        except (sqlite3.OperationalError, psycopg2.Error):
            return None


class SqliteStore(Store):
    kind = "sqlite"

    def __init__(self, path):
        self.path = path
        self.address = {"path": str(path)}

    def connect(self, mode="rw"):
        return sqlite3.connect(f"{self.path.as_uri()}?mode={mode}", 60, uri=True)

    def execute(self, sql):
        with closing(self.connect("rwc")) as connection:
            connection.executescript(sql)

    def query(self, sql, params=()):
        with closing(self.connect()) as connection:
            return connection.execute(sql.replace("%s", "?"), params).fetchall()

    def tables(self):
        names = self.query("SELECT name FROM sqlite_master WHERE type = 'table'")
        return {name for (name,) in names if name not in OWN_TABLES}

    def types(self, table):
        return dict(self.query("SELECT name, type FROM pragma_table_info(%s)", [table]))

    def destroy(self):
        for path in self.path.parent.glob(f"{self.path.name}*"):
            path.unlink()


class PostgresStore(Store):
    kind = "postgres"

    def __init__(self, database):
        self.database = database
        self.address = {"dsn": database.dsn}
        self.connect, self.execute, self.query = database.connect, database.execute, database.query

    def tables(self):
        names = self.query(
            "SELECT schemaname || '.' || tablename FROM pg_tables WHERE tablename NOT IN %s"
            " AND schemaname NOT IN ('pg_catalog', 'information_schema')",
            [OWN_TABLES],
        )
        return {name for (name,) in names}

    def types(self, table):
        sql = "SELECT attname, atttypid::regtype::text FROM pg_attribute"
        return dict(self.query(sql + " WHERE attrelid = %s::regclass AND attnum > 0", [table]))

    def destroy(self):
        sql = "SELECT nspname FROM pg_namespace WHERE nspname !~ '^(pg_|information_schema$)'"
        schemas = ", ".join(quoted(name) for (name,) in self.query(sql))
        self.execute(f"DROP SCHEMA {schemas} CASCADE; CREATE SCHEMA public")
