"""tailrace-map under real Meltano, and beside the real meltano-map-transform."""

import hashlib
import json
import os
import random
import subprocess

import pytest
import yaml

from harness import PATIENCE, PROGRAM, SANITIZER_REPORT, environment
from mapping import (
    INTEGER,
    STRING,
    as_lines,
    comparable,
    nullable,
    object_of,
    record,
    run_map,
    schema,
    spelt,
)
from servers.installed import download
from wire import Number, parse_lines

# Meltano is to call nobody.
OFFLINE = {
    "MELTANO_SEND_ANONYMOUS_USAGE_STATS": "false",
    "MELTANO_SNOWPLOW_COLLECTOR_ENDPOINTS": "[]",
    "MELTANO_CLI_DISABLE_VERSION_CHECK": "true",
    "MELTANO_AUTO_INSTALL": "false",
}
TAP = "#!/bin/sh\nexec cat feed.jsonl\n"
TARGET = "#!/bin/sh\nexec cat >loaded.jsonl\n"
MAPPINGS = {
    "scrub": {
        "stream_maps": {
            "riders": {
                "__filter__": "id % 2",
                "email": "md5(config['salt'] + email)",
                "phone": "__NULL__",
                "fax": "__NULL__",
            },
            "audit": "__NULL__",
        },
        "stream_map_config": {"salt": "$SALT"},
    },
    "flatten": {
        "stream_maps": {"riders": {"__alias__": "people"}},
        "flattening_enabled": True,
        "flattening_max_depth": 1,
    },
    "broken": {"stream_maps": {"riders": {"badge": "int(email)"}}},
}
STATE = {"type": "STATE", "value": {"bookmarks": {"riders": 2000}}}


@pytest.fixture
def meltano(tailrace):
    """Calls `meltano run` with some mappings, in a project of custom plugins, and gives its log."""
    (tailrace.folder / "tailrace-map").symlink_to(PROGRAM)
    for name, script in (("tap", TAP), ("target", TARGET)):
        tailrace.write(name, script).chmod(0o755)

    def plugin(name, **more):
        return [{"name": name, "namespace": name, "executable": f"./{name}", **more}]

    mappings = [{"name": name, "config": config} for name, config in MAPPINGS.items()]
    plugins = {
        "extractors": plugin("tap"),
        "loaders": plugin("target"),
        "mappers": plugin("tailrace-map", capabilities=["structured-logging"], mappings=mappings),
    }
    project = {"default_environment": "dev", "environments": [{"name": "dev"}], "plugins": plugins}
    tailrace.write("meltano.yml", yaml.safe_dump(project, sort_keys=False))
    riders = [
        record("riders", id=n, email=f"{n}@é", phone="1", geo={"cc": "AT"}) for n in range(2000)
    ]
    columns = {"email": STRING, "phone": STRING, "geo": object_of(cc=STRING)}
    feed = [schema("riders", **columns), schema("audit"), record("audit"), *riders, STATE]
    tailrace.write("feed.jsonl", as_lines(feed))

    def run(*names, status):
        result = subprocess.run(
            [download("meltano/bin/meltano"), "--log-format=json", "run", "tap", *names, "target"],
            cwd=tailrace.folder,
            env=environment({**OFFLINE, "HOME": os.fspath(tailrace.folder), "SALT": "pepper"}),
            capture_output=True,
            text=True,
            timeout=PATIENCE,
        )
        assert result.returncode == status, result.stderr
        assert not SANITIZER_REPORT.search(result.stderr), result.stderr
        return [json.loads(line) for line in result.stderr.splitlines() if line.startswith("{")]

    return run


def test_meltano_runs_a_tap_through_two_mappings_into_a_target(tailrace, meltano):
    log = meltano("scrub", "flatten", status=0)
    first, *rows, last = parse_lines((tailrace.folder / "loaded.jsonl").read_bytes())
    assert {message["stream"] for message in (first, *rows)} == {"people"}
    assert list(first["schema"]["properties"]) == ["id", "email", "geo__cc"]
    assert [message["record"] for message in rows] == [
        {"id": n, "email": hashlib.md5(f"pepper{n}@é".encode()).hexdigest(), "geo__cc": "AT"}
        for n in range(1, 2000, 2)
    ]
    assert last == STATE
    assert [line["level"] for line in log if "fax" in line["event"]] == ["warning"]


def test_a_failed_mapping_fails_the_run(meltano):
    log = meltano("broken", status=1)
    assert "error" in [line["level"] for line in log if "badge" in line["event"]]


def seeded_feed(seed):
    """It stays clear of the original's faults."""
    chance = random.Random(seed)

    def text():
        return "".join(chance.choices("abcXYZ 019,.@'\"\\/\t\x7féßİΣ€🚢", k=chance.randrange(20)))

    def row(number):
        values = {
            "id": number,
            "name": text(),
            "note": chance.choice([None, text()]),
            "amount": Number(f"{chance.randrange(1, 900)}.{chance.randrange(100):02}"),
            "count": chance.randrange(-(10**20), 10**20) // 10 ** chance.randrange(20),
            "at": f"2031-{chance.randint(1, 12):02}-{chance.randint(1, 28):02}T05:06:07+02:00",
            "tags": [text() for _ in range(chance.randrange(3))],
            "geo": {"city": text(), "point": {"x": chance.randrange(90), "y": None}},
            **({"undeclared": text()} if chance.random() < 0.2 else {}),
        }
        names = chance.sample(list(values), len(values)) if chance.random() < 0.1 else values
        return {name: values[name] for name in names}

    columns = {
        "name": STRING,
        "note": nullable("string"),
        "amount": {"type": "number"},
        "count": INTEGER,
        "at": {"type": "string", "format": "date-time"},
        "tags": {"type": "array", "items": STRING},
        "geo": object_of(city=STRING, point=object_of(x=INTEGER, y=nullable("integer"))),
    }
    streams = ["shop-orders", "shop-returns", "visits"]
    feed = [schema(stream, **columns) for stream in streams]
    for number in range(1500):
        stream = chance.choice(streams)
        feed.append({"type": "RECORD", "stream": stream, "record": row(number), "version": 3})
        if chance.random() < 0.02:
            version = {"type": "ACTIVATE_VERSION", "stream": stream, "version": 3}
            state = {"type": "STATE", "value": {stream: text()}}
            feed.append(chance.choice([version, state, schema(stream, **columns)]))
    return as_lines(feed)


MAPS = {
    "shop-*": {
        "__alias__": "__stream_name__.split('-')[-1]",
        "__filter__": "amount > 100 and (note is None or 'a' not in note)",
        "digest": "sha256(config['salt'] + name.lower())",
        "name": "name.strip().title()",
        "total": "amount",
        "amount": None,
        "rest": "int(count % 97)",
        "day": "datetime.datetime.fromisoformat(at).date()",
        "label": "f'{id:05d} {geo[\"city\"][:3]}'",
    },
    "tagged": {
        "__source__": "visits",
        "__filter__": "tags",
        "id": "id",
        "tags": "json.dumps([tag.upper() for tag in tags])",
        "__else__": None,
    },
}


@pytest.mark.parametrize(
    "config",
    [
        {"stream_maps": MAPS},
        {"stream_maps": MAPS, "flattening_enabled": True, "flattening_max_depth": 1},
        {"stream_maps": {}, "flattening_enabled": True, "flattening_max_depth": 3},
    ],
    ids=["maps", "both", "flattening"],
)
def test_the_original_gives_the_same_messages(tailrace, config):
    feed = seeded_feed(1)
    ours = run_map(tailrace, {**config, "stream_map_config": {"salt": "pepper"}}, feed)
    original = download("meltano/bin/meltano-map-transform")
    theirs = tailrace.call("--config", "config.json", send=feed, program=original)
    assert comparable(spelt(ours.out)) == comparable(spelt(theirs.out))
