"""Kafka to a lake."""

import kafka_pipelines
from lakes import Lake


def test_each_row_is_there_once_after_kills(service, tailrace, kafka):
    lake, topic = Lake(tailrace), kafka.create_topic(3)
    source = kafka_pipelines.source(kafka, [topic], **kafka_pipelines.PLAIN_ROWS, table="events")
    # The group waits this long for a member that was killed.
    source["properties"] = {"session.timeout.ms": 1000, "heartbeat.interval.ms": 100}
    sink = {"type": "lake", "path": "lake", "batch_partition_fields": "k", "file_bytes": 8192}
    limits = {"checkpoint_ms": 5, "chunk_bytes": 2048}
    run = service(kafka_pipelines.pipeline(source, sink, state="state", limits=limits))
    count = 0
    for stop in (run.kill, run.kill, run.drain, run.kill):
        files = len(lake.files())
        kafka.produce(topic, kafka_pipelines.rows(range(count, count := count + 2000), keys=5))
        run.wait_until(lambda files=files: len(lake.files()) > files, "more files")
        stop()
        run.start(*["--catch-up"] * (count == 8000))
    run.finish()
    assert [row["n"] for row in lake.rows(order="n")] == list(range(count))
