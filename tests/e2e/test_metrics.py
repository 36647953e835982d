"""/metrics, /healthz and /readyz."""

import json
import os
import re
import socket
import time

from harness import MISCONFIGURED, ROOT
from live import Live, example_in, rows

FOLLOW = {"path": "feed.jsonl", "follow": True}
METRICS = {"listen": "127.0.0.1:0"}
MANUAL = (ROOT / "docs" / "monitoring.md").read_text()


def test_the_counts_are_those_of_the_run_so_far(tailrace):
    tailrace.write("feed.jsonl", rows(range(10)))
    steps = [
        {"filter": {"where": "id > 2"}},
        {"to_string": {"columns": ["id"]}},
        {"tables": {"exclude": ["absent"]}},
    ]
    run = Live(tailrace, FOLLOW, metrics=METRICS, transforms=steps)
    text = (tailrace.folder / "pipeline.yaml").read_text().splitlines()
    filter_step = f'{{step="filter",line="{text.index("- filter:") + 1}"}}'
    text_step = f'{{step="to_string",line="{text.index("- to_string:") + 1}"}}'
    expected = {
        "events_in_total": 10,
        "events_out_total": 7,
        "in_bytes_total": 90,
        "out_bytes_total": 77,
        "moves_total": 0,
        "dead_letters_total": 0,
        "skipped_total": 0,
        "retries_total": 0,
        "ready": 1,
        "lag_bytes": 0,
        f"step_events_total{filter_step}": 10,
        f"step_dropped_total{filter_step}": 3,
        f"step_values_total{text_step}": 7,
    }
    run.wait_for(lambda: run.metrics()["tailrace_events_in_total"] == 10)
    run.wait_for(lambda: run.metrics()["tailrace_lag_bytes"] == 0)
    metrics = run.metrics()
    assert {name: metrics[f"tailrace_{name}"] for name in expected} == expected
    assert abs(metrics["tailrace_last_checkpoint_timestamp_seconds"] - time.time()) < 120
    assert "tailrace_retained_wal_bytes" not in metrics
    (rule,) = [name for name in metrics if name.startswith("tailrace_rule_unmatched")]
    assert r"\"absent\" matched no table" in rule

    _, page, headers = run.get("/metrics")
    assert headers["Content-Type"].startswith("text/plain; version=0.0.4")
    types = re.findall(r"(?m)^# TYPE (\w+) (\w+)", page)
    assert len(types) == len(dict(types))
    for name, kind in types:
        assert kind == ("counter" if name.endswith("_total") else "gauge")
        assert f"`{name}`" in MANUAL
    run.stop()


def test_lag_counts_a_line_that_is_held_back(tailrace):
    tailrace.write("feed.jsonl", rows([1]) + b'{"id"')
    run = Live(tailrace, FOLLOW, metrics=METRICS)
    run.wait_for(lambda: run.metrics().get("tailrace_lag_bytes") == 5)


def test_dead_letters_are_counted(tailrace):
    tailrace.write("feed.jsonl", b"{oops\n" + rows([1]))
    run = Live(tailrace, FOLLOW, metrics=METRICS, on_error={"dead_letter": {"path": "bad.jsonl"}})
    run.wait_for(lambda: run.metrics()["tailrace_dead_letters_total"] == 1)


def test_the_probes(tailrace):
    run = Live(tailrace, FOLLOW, metrics=METRICS)
    assert run.get("/healthz")[:2] == (200, "alive\n")
    run.wait_for(lambda: run.get("/readyz")[:2] == (200, "ready\n"))
    assert run.get("/healthz", "HEAD")[:2] == (200, "")
    assert run.get("/other")[0] == 404
    assert run.get("/metrics", "POST")[0] == 405
    run.stop()


def test_a_run_that_waits_for_its_source_is_alive_but_not_ready(tailrace):
    os.mkfifo(tailrace.folder / "pipe")
    run = Live(tailrace, {"path": "pipe"}, state=None, metrics=METRICS)
    assert run.get("/readyz")[:2] == (503, "the run is starting or stopping\n")
    assert run.get("/healthz")[0] == 200
    assert run.metrics()["tailrace_ready"] == 0
    with (tailrace.folder / "pipe").open("wb"):
        run.wait_for(lambda: run.get("/readyz")[0] == 200)
    run.finish()


def test_an_address_in_use_is_a_mistake(tailrace):
    run = Live(tailrace, FOLLOW, metrics=METRICS)
    address = f"127.0.0.1:{run.port('serving metrics on')}"
    tailrace.write("second.yaml", f"metrics: {{listen: '{address}'}}")
    result = tailrace.call("run", "second.yaml", status=MISCONFIGURED)
    result.assert_says(address, "already in use", "metrics.listen")


def test_the_example_in_the_manual(tailrace):
    tailrace.write("orders.jsonl", rows([1]))
    lines = Live(tailrace, **example_in("monitoring.md")).finish().err.splitlines()
    assert json.loads(lines[0])["message"].startswith("serving metrics on 127.0.0.1:")
    assert json.loads(lines[-1])["events_out"] == 1


def test_a_service_that_is_down_is_the_cause_of_not_being_ready(tailrace):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        endpoint = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        sink = {"type": "kinesis", "stream": "s", "region": "us-east-1", "endpoint": endpoint}
        keys = {"AWS_ACCESS_KEY_ID": "made-up", "AWS_SECRET_ACCESS_KEY": "hunter2"}
        run = Live(tailrace, FOLLOW, sink=sink, metrics=METRICS, env=keys)
        run.wait_for(lambda: run.metrics()["tailrace_retries_total"] > 0)
        status, causes, _ = run.get("/readyz")
        assert (status, causes.startswith("waiting for the sink: ")) == (503, True)
        assert "hunter2" not in causes
        assert run.metrics()['tailrace_service_down{service="the sink"}'] == 1
        assert run.get("/healthz")[0] == 200
        run.stop()


def test_lag_grows_while_the_sink_stalls(tailrace):
    tailrace.write("feed.jsonl", rows(range(100_000)))
    settings = {"sink": {"path": "-"}, "metrics": {"listen": "127.0.0.1:0"}}
    run = Live(tailrace, {"path": "feed.jsonl"}, limits={"checkpoint_ms": 1}, **settings)
    run.wait_for(lambda: run.metrics().get("tailrace_lag_seconds", 0) > 0.3)
    assert run.finish().out == rows(range(100_000))
