"""One Apache Kafka node in KRaft mode, and a client's view of it."""

import itertools
import logging
import shutil
import signal
import time
from contextlib import closing
from functools import cached_property
from typing import NamedTuple

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, NewTopic

from harness import PATIENCE
from ports import free_port, is_listening
from servers.daemon import Daemon
from servers.installed import java
from waiting import wait_until

PROTOCOLS = ("PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL")
SETTINGS = {
    "process.roles": "broker,controller",
    "node.id": 1,
    "controller.listener.names": "CONTROLLER",
    "listener.security.protocol.map": ",".join(
        ["CONTROLLER:PLAINTEXT", *(f"{p}:{p}" for p in PROTOCOLS)]
    ),
    "auto.create.topics.enable": "false",
    "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-256",
    "ssl.keystore.type": "PEM",
    "ssl.truststore.type": "PEM",
    "ssl.client.auth": "requested",
    # Messages with old timestamps must stay.
    "log.retention.ms": -1,
    # One node, and little to set up.
    "offsets.topic.num.partitions": 1,
    "offsets.topic.replication.factor": 1,
    "transaction.state.log.num.partitions": 1,
    "transaction.state.log.replication.factor": 1,
    "transaction.state.log.min.isr": 1,
    "num.network.threads": 1,
    "num.io.threads": 4,
    "log.cleaner.dedupe.buffer.size": 4 << 20,
    "log.index.size.max.bytes": 1 << 20,
    # Short waits.
    "group.initial.rebalance.delay.ms": 0,
    "group.min.session.timeout.ms": 100,
    "transaction.abort.timed.out.transaction.cleanup.interval.ms": 1000,
    "broker.heartbeat.interval.ms": 200,
    "broker.session.timeout.ms": 4000,
    "controller.quorum.election.timeout.ms": 200,
}


class Message(NamedTuple):
    key: bytes | str | None = None
    value: bytes | str | None = None
    headers: list | None = None  # Of (name, value)
    timestamp: int | None = None  # Milliseconds
    partition: int | None = None
    offset: int | None = None


class Kafka(Daemon):
    """`listeners` maps each security protocol to its address. Both SASL mechanisms take `user`."""

    user = "tailrace"
    password = "kafka-secret-83d2"

    def __init__(self, folder, certificates):
        super().__init__(folder / "kafka.log")
        self.certificates = certificates
        self._ports = {name: free_port() for name in (*PROTOCOLS, "CONTROLLER")}
        self.listeners = {name: f"127.0.0.1:{self._ports[name]}" for name in PROTOCOLS}
        self.brokers = self.listeners["PLAINTEXT"]
        self._folder = folder
        self._config = folder / "server.properties"
        self._data = folder / "data"
        self._numbers = itertools.count(1)

    def open(self):
        self._config.write_text("".join(f"{k}={v}\n" for k, v in self._settings().items()))
        scram = f"SCRAM-SHA-256=[name={self.user},password={self.password}]"
        cluster = "--cluster-id=dGFpbHJhY2UtdGVzdGluZw"
        self._start("format", "--config", self._config, cluster, "--add-scram", scram)

    def close(self):
        self.end()
        shutil.rmtree(self._data, ignore_errors=True)

    def start(self):
        if not self.running:
            self._start()

    def stop(self, kill=False):
        self.end(signal.SIGKILL if kill else signal.SIGTERM)

    def restart(self, kill=False):
        self.stop(kill)
        self.start()

    def unique_name(self, prefix):
        """For a topic, a group or a transactional id. No name is the start of another."""
        return f"{prefix}-{next(self._numbers):04}"

    def client_config(self, extra=None):
        """For a confluent_kafka client."""
        return {
            "bootstrap.servers": self.brokers,
            "socket.nagle.disable": True,
            "logger": logging.getLogger("kafka"),
            **(extra or {}),
        }

    def create_topic(self, partitions=1, config=None, name=None):
        """Returns the name: `name` itself, or else a new one."""
        name = name or self.unique_name("topic")
        admin = AdminClient(self.client_config())
        topic = NewTopic(name, partitions, 1, config={k: str(v) for k, v in (config or {}).items()})
        admin.create_topics([topic], operation_timeout=PATIENCE)[name].result()
        self.wait_until(lambda: name in admin.list_topics(timeout=PATIENCE).topics, name)
        return name

    def topics(self):
        """Each topic's number of partitions."""
        topics = AdminClient(self.client_config()).list_topics(timeout=PATIENCE).topics
        return {name: len(topic.partitions) for name, topic in topics.items()}

    def produce(self, topic, messages):
        """Takes each `Message` as it is, as a tuple or as a dict. Keys land as in Java."""
        producer = self._producer
        # Otherwise messages that name their partition overtake those that wait for metadata.
        producer.list_topics(topic, timeout=PATIENCE)
        reports, sent = [], 0
        for given in messages:
            message = Message(**given) if isinstance(given, dict) else Message(*given)
            fields = {k: v for k, v in message._asdict().items() if v is not None and k != "offset"}
            producer.produce(topic, on_delivery=lambda error, _: reports.append(error), **fields)
            sent += 1

        def all_reported():
            producer.poll(0)
            return len(reports) == sent

        # Not `flush`, which would wait for other threads' messages too.
        wait_until(all_reported, f"{topic} to take every message")
        assert not any(reports), next(filter(None, reports))

    def read(self, topic, committed=True):
        """Every `Message`, by partition and offset. `committed` stops at an open transaction."""
        config = {
            "enable.partition.eof": True,
            "isolation.level": "read_committed" if committed else "read_uncommitted",
            "fetch.wait.max.ms": 5,
            "fetch.error.backoff.ms": 20,
            "queued.min.messages": 10_000_000,
            "queued.max.messages.kbytes": 1 << 20,
        }
        messages = []
        with closing(self._consumer("reader", config)) as consumer:
            unfinished = set(self._partitions(consumer, topic))
            consumer.assign([TopicPartition(topic, n, OFFSET_BEGINNING) for n in unfinished])
            deadline = time.monotonic() + PATIENCE
            while unfinished:
                assert time.monotonic() < deadline, f"no end to {topic} {unfinished}"
                if (got := consumer.poll(1)) is None:
                    continue
                if got.error() is None:
                    content = got.key(), got.value(), got.headers() or [], got.timestamp()[1]
                    messages.append(Message(*content, got.partition(), got.offset()))
                else:
                    assert got.error().code() == KafkaError._PARTITION_EOF, got.error()
                    unfinished.discard(got.partition())
        return sorted(messages, key=lambda message: message.partition)

    def committed(self, group, topic):
        """The next offset to read, for each partition where the group has committed one."""
        # A committed reader would wait for open transactions.
        with closing(self._consumer(group, {"isolation.level": "read_uncommitted"})) as consumer:
            wanted = [TopicPartition(topic, n) for n in self._partitions(consumer, topic)]
            found = consumer.committed(wanted, timeout=PATIENCE)
        return {place.partition: place.offset for place in found if place.offset >= 0}

    @cached_property
    def _producer(self):
        """Kept, because a new one takes half a second to get its id."""
        config = {
            "enable.idempotence": True,
            "partitioner": "murmur2_random",
            "message.max.bytes": 100 << 20,
            "queue.buffering.max.messages": 10_000_000,
            "reconnect.backoff.max.ms": 200,
        }
        return Producer(self.client_config(config))

    def _consumer(self, group, config):
        return Consumer(
            self.client_config({"group.id": group, "enable.auto.commit": False, **config})
        )

    @staticmethod
    def _partitions(client, topic):
        found = client.list_topics(topic, timeout=PATIENCE).topics[topic]
        assert found.error is None, f"{topic}: {found.error}"
        return sorted(found.partitions)

    def _start(self, *storage_tool_args):
        self.launch(java("Broker", self._config, *storage_tool_args), cwd=self._folder)
        self.wait_until(lambda: all(map(is_listening, self._ports.values())), "Kafka to start")

    def _settings(self):
        keystore = self._folder / "keystore.pem"
        files = self.certificates.server_key, self.certificates.server
        keystore.write_text("".join(path.read_text() for path in files))
        settings = {
            **SETTINGS,
            "log.dirs": self._data,
            "listeners": ",".join(f"{k}://127.0.0.1:{v}" for k, v in self._ports.items()),
            "controller.quorum.voters": f"1@127.0.0.1:{self._ports['CONTROLLER']}",
            "ssl.keystore.location": keystore,
            "ssl.truststore.location": self.certificates.ca,
        }
        security = "org.apache.kafka.common.security"
        for listener in ("sasl_plaintext", "sasl_ssl"):
            settings[f"listener.name.{listener}.plain.sasl.jaas.config"] = (
                f'{security}.plain.PlainLoginModule required user_{self.user}="{self.password}";'
            )
            settings[f"listener.name.{listener}.scram-sha-256.sasl.jaas.config"] = (
                f"{security}.scram.ScramLoginModule required;"
            )
        return settings
