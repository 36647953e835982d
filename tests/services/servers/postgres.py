"""A PostgreSQL cluster of the tests' own, and databases in it."""

import itertools
import os
import pwd
import shutil
import signal
import tempfile
from contextlib import closing
from pathlib import Path

import psycopg2

from ports import free_port
from servers.daemon import Daemon, run
from servers.installed import postgres_program

SETTINGS = {
    "listen_addresses": "127.0.0.1",
    "unix_socket_directories": "",
    "wal_level": "logical",
    "max_replication_slots": 64,
    "max_wal_senders": 64,
    "max_connections": 200,
    "shared_buffers": "64MB",
    "timezone": "UTC",
    "ssl": "on",
    # Tests crash the server, never the machine.
    "fsync": "off",
    "full_page_writes": "off",
}
SHUTDOWN_SIGNALS = {"fast": signal.SIGINT, "immediate": signal.SIGQUIT}


def _as_owner():
    """Options for `subprocess`: PostgreSQL refuses to run as root."""
    if os.geteuid() != 0:
        return {}
    nobody = pwd.getpwnam("nobody")
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


class Postgres(Daemon):
    """Trusts every role but `password_user`, a superuser who logs in with SCRAM. Offers TLS."""

    host = "127.0.0.1"
    user = "postgres"
    password_user = "with_password"
    password = "postgres-secret-51c7"

    def __init__(self, folder, certificates):
        super().__init__(folder / "postgres.log")
        self.port = free_port()
        self._certificates = certificates
        self._numbers = itertools.count(1)
        self._admin = Database(self, "postgres")
        # Not in `folder`, which another user cannot reach.
        self._data = Path(tempfile.mkdtemp(prefix="tailrace-postgres-"))

    def open(self):
        self._hand_over(self._data)
        options = ["--no-sync", "--no-locale", "--encoding=UTF8", f"--username={self.user}"]
        run([postgres_program("initdb"), *options, self._data], cwd=self._data, **_as_owner())
        settings = {**SETTINGS, "port": self.port}
        # Newer releases load only the plug-ins that are listed. Older ones refuse the setting.
        if "output_plugin_libraries" in (self._data / "postgresql.conf").read_text():
            settings["output_plugin_libraries"] = "pgoutput, test_decoding, wal2json"
        self._write("postgresql.conf", "".join(f"{k} = '{v}'\n" for k, v in settings.items()))
        self._write(
            "pg_hba.conf",
            f"host all {self.password_user} 127.0.0.1/32 scram-sha-256\n"
            "host all all 127.0.0.1/32 trust\n",
        )
        self._write("server.crt", self._certificates.server.read_text())
        self._write("server.key", self._certificates.server_key.read_text())
        self.start()
        self._admin.execute(
            f"CREATE ROLE {self.password_user} LOGIN SUPERUSER PASSWORD %s", [self.password]
        )

    def close(self):
        self.stop("immediate")
        shutil.rmtree(self._data)

    def start(self):
        if not self.running:
            command = [postgres_program("postgres"), "-D", self._data]
            self.launch(command, cwd=self._data, **_as_owner())
            self.wait_until(lambda: self._succeeds("SELECT 1"), "PostgreSQL to start")

    def stop(self, mode="fast"):
        """`fast` waits for replication clients to confirm what was sent. `immediate` is a crash."""
        self.end(SHUTDOWN_SIGNALS[mode])

    def restart(self, mode="fast"):
        self.stop(mode)
        self.start()

    def create_database(self, options=""):
        name = f"test_{next(self._numbers)}"
        self._admin.execute(f"CREATE DATABASE {name} {options}")
        return Database(self, name)

    def drop_database(self, database):
        """Drops its slots too, even while a client keeps reconnecting."""
        self.start()
        self._admin.execute(f"ALTER DATABASE {database.name} ALLOW_CONNECTIONS false")

        def dropped():
            # FORCE would refuse an active slot.
            self._admin.execute(
                "SELECT pg_terminate_backend(pid, 1000) FROM pg_stat_activity"
                " JOIN pg_replication_slots ON pid = active_pid WHERE datname = %s",
                [database.name],
            )
            return self._succeeds(f"DROP DATABASE {database.name} (FORCE)")

        self.wait_until(dropped, f"{database.name} to be dropped")

    def _succeeds(self, sql):
        try:
            self._admin.execute(sql)
        except psycopg2.OperationalError:
            return False
        return True

    def _write(self, name, text):
        path = self._data / name
        path.write_text(text)
        path.chmod(0o600)
        self._hand_over(path)

    @staticmethod
    def _hand_over(path):
        if owner := _as_owner():
            os.chown(path, owner["user"], owner["group"])


class Database:
    """Each call has its own connection, so it works from any thread and after a restart."""

    def __init__(self, server, name):
        self.server = server
        self.name = name  # Also a good name for a slot: the whole cluster shares those.
        address = f"host={server.host} port={server.port} dbname={name}"
        self.dsn = f"{address} user={server.user} sslmode=disable"
        self.password_dsn = f"{address} user={server.password_user} password={server.password}"

    def connect(self, autocommit=True, **options):
        connection = psycopg2.connect(self.dsn, **options)
        connection.autocommit = autocommit
        return connection

    def execute(self, sql, params=None):
        """Several statements in one call are one transaction."""
        with closing(self.connect()) as connection:
            connection.cursor().execute(sql, params)

    def query(self, sql, params=None):
        """The rows, as tuples."""
        with closing(self.connect()) as connection:
            cursor = connection.cursor()
            cursor.execute(sql, params)
            return cursor.fetchall()
