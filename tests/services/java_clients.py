"""Real Java clients, to hold the program's output against. Their sources are in java/."""

from servers.daemon import Daemon, run
from servers.installed import java
from wire import parse_lines


def _hex(data):
    if data is None:
        return "null"
    return (data.encode() if isinstance(data, str) else data).hex()


def converter_rejections(messages):
    """What Kafka Connect's JsonConverter says of each key or value that it cannot read.

    A message is a `Message` or a (key, value) pair.
    """
    lines = "".join(f"{_hex(key)},{_hex(value)}\n" for key, value, *_ in messages)
    return run(java("ReadWithConverter"), lines).splitlines()


def java_partitions(kafka, topic, keys):
    """Produces the keys with Java's producer, and returns the partition of each."""
    lines = "".join(f"{_hex(key)}\n" for key in keys)
    return list(map(int, run(java("ProduceKeys", kafka.brokers, topic), lines).split()))


class Debezium(Daemon):
    """Embedded Debezium on a publication: a snapshot, then changes, as JSON with schemas."""

    def __init__(self, folder, database, publication, slot, config=None):
        super().__init__(folder / f"{slot}.log")
        self._output = folder / f"{slot}.jsonl"
        settings = {
            "name": slot,
            "connector.class": "io.debezium.connector.postgresql.PostgresConnector",
            "offset.storage": "org.apache.kafka.connect.storage.MemoryOffsetBackingStore",
            "database.hostname": database.server.host,
            "database.port": database.server.port,
            "database.user": database.server.user,
            "database.dbname": database.name,
            "database.sslmode": "disable",
            "plugin.name": "pgoutput",
            "publication.name": publication,
            "publication.autocreate.mode": "disabled",
            "slot.name": slot,
            "snapshot.mode": "initial",
            "topic.prefix": "debezium",
            "poll.interval.ms": 20,
            **(config or {}),
        }
        self._database = database
        self._slot = slot
        with self._output.open("wb") as output:
            command = java("RunDebezium", *(f"{k}={v}" for k, v in settings.items()))
            self.launch(command, stdout=output)

    def wait_for_streaming(self):
        """After this, the snapshot is over and a write arrives as a change."""
        sql = (
            "SELECT 1 FROM pg_replication_slots JOIN pg_stat_replication ON pid = active_pid"
            " WHERE slot_name = %s AND state IN ('catchup', 'streaming')"
        )
        self.wait_until(lambda: self._database.query(sql, [self._slot]), "Debezium to stream")

    def events(self, at_least=0):
        """The {"topic", "key", "value"} of every event so far, once there are enough."""
        if at_least:
            self.wait_until(
                lambda: self._output.read_bytes().count(b"\n") >= at_least, f"{at_least} events"
            )
        data = self._output.read_bytes()
        return parse_lines(data[: data.rfind(b"\n") + 1])

    def stop(self):
        self.end()
