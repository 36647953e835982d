"""Tests of the program named by $TAILRACE against real servers on loopback.

`tools/test` installs the servers in $TAILRACE_SERVERS (default: build/servers). After that,
`/usr/bin/python3 -m pytest tests/services` works too. A server starts when a test first needs it.
"""

from contextlib import closing

import pytest

pytest.register_assert_rewrite("formats", "harness", "laws", "replay", "service")

from e2e.conftest import tailrace  # noqa: F401
from harness import SANITIZER_REPORT
from java_clients import Debezium
from servers.certificates import Certificates
from servers.kafka import Kafka
from servers.kinesis import Kinesis
from servers.postgres import Postgres
from service import Service
from stores import PostgresStore, SqliteStore


def _serve(server):
    with closing(server):
        server.open()
        yield server


@pytest.fixture(scope="session")
def certificates(tmp_path_factory):
    return Certificates(tmp_path_factory.mktemp("certificates"))


@pytest.fixture(scope="session")
def postgres(tmp_path_factory, certificates):
    yield from _serve(Postgres(tmp_path_factory.mktemp("postgres"), certificates))


@pytest.fixture(scope="session")
def kafka(tmp_path_factory, certificates):
    yield from _serve(Kafka(tmp_path_factory.mktemp("kafka"), certificates))


@pytest.fixture(scope="session")
def kinesis(tmp_path_factory):
    yield from _serve(Kinesis(tmp_path_factory.mktemp("kinesis")))


@pytest.fixture(autouse=True)
def _servers_running(request):
    """An earlier test may have left one stopped."""
    for name in ("postgres", "kafka"):
        if name in request.fixturenames:
            request.getfixturevalue(name).start()


@pytest.fixture
def database(postgres):
    """An empty database."""
    created = postgres.create_database()
    yield created
    postgres.drop_database(created)


@pytest.fixture(scope="session")
def warehouse(postgres):
    return postgres.create_database()


@pytest.fixture(params=["sqlite", "postgres"])
def store(request, tmp_path):
    """An empty database of each kind that the table sink writes."""
    if request.param == "sqlite":
        return SqliteStore(tmp_path / "tables.db")
    request.getfixturevalue("postgres").start()
    emptied = PostgresStore(request.getfixturevalue("warehouse"))
    emptied.destroy()
    return emptied


@pytest.fixture
def service(tailrace):  # noqa: F811
    """Starts a `Service` from a pipeline and further arguments of `tailrace run`."""
    services = []

    def start(pipeline, *args, env=None):
        services.append(Service(tailrace, f"service{len(services) + 1}", pipeline, args, env))
        return services[-1].start()

    yield start
    tailrace.end_processes()
    for each in services:
        log = each.log
        print(log[-8000:])  # Shown if the test has failed.
        assert not SANITIZER_REPORT.search(log), log


@pytest.fixture
def debezium(database, tmp_path):
    """Starts real Debezium on a publication of `database`, and waits until it streams."""
    engines = []

    def start(publication, slot=None, config=None):
        slot = slot or f"{database.name}_debezium{len(engines) + 1}"
        engines.append(Debezium(tmp_path, database, publication, slot, config))
        engines[-1].wait_for_streaming()
        return engines[-1]

    yield start
    for engine in engines:
        engine.stop()
