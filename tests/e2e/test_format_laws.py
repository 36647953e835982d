"""The replay law in every format and conversion. TAILRACE_SEEDS scales the number of histories."""

import pytest

from harness import SMALL_CHUNKS
from laws import SOURCES, TARGETS, Case, check_laws, is_conversion
from scenarios import SEEDS, ComputingChain
from wire import dumps

# An update that is only a description has no row to convert.
CONVERSIONS = [
    (source, target)
    for source in SOURCES
    for target in TARGETS
    if is_conversion(source, target) and source != "mongodb_deltas"
]


def seeds(share):
    return range(max(1, SEEDS // share))


def run_and_check(tailrace, case, seed):
    print(*map(dumps, case.steps), case.source_settings, case.sink, sep="\n")  # Shown on failure.
    result, outputs = case.run(tailrace, workers=1)
    events = case.check(result, outputs)
    _, again = case.run(tailrace, workers=(2, 3, 7)[seed % 3], limits=SMALL_CHUNKS)
    assert again == outputs
    return result, events


def markers(events):
    return [event.envelope.get("status") for event in events if event.op == "marker"]


@pytest.mark.parametrize("seed", seeds(30))
@pytest.mark.parametrize("source", SOURCES)
def test_steps_within_a_format(tailrace, source, seed):
    case = Case(source, None, seed)
    _, events = run_and_check(tailrace, case, seed)
    assert markers(events) == markers(case.consuming().read(case.feed, case.framing_in))


@pytest.mark.parametrize("seed", seeds(50))
@pytest.mark.parametrize("source", dict(CONVERSIONS))
def test_expressions_within_a_format_and_across(tailrace, source, seed):
    targets = [target for other, target in CONVERSIONS if other == source]
    target = targets[seed % len(targets)] if seed % 3 == 2 else None
    run_and_check(tailrace, Case(source, target, seed, ComputingChain), seed)


@pytest.mark.parametrize("seed", seeds(150))
@pytest.mark.parametrize(("source", "target"), CONVERSIONS)
def test_steps_and_a_conversion(tailrace, source, target, seed):
    case = Case(source, target, seed)
    result, _ = run_and_check(tailrace, case, seed)
    if target not in ("csv", "json") and case.framing_out == "value":
        settings = {"source": {"format": case.sink["format"]}, "sink": {"framing": "value"}}
        assert tailrace.run(result.out, framing="value", tables={}, **settings).out == result.out


@pytest.mark.parametrize("seed", seeds(75))
@pytest.mark.parametrize("source", SOURCES)
def test_an_empty_pipeline_returns_its_input(tailrace, source, seed):
    case = Case(source, None, seed)
    settings = case.source_settings | {"sink": {"framing": case.framing_in}}
    if case.framing_in == "record" and not case.producer.has_keys:
        # These records gain their table and key, once.
        once = tailrace.run(case.feed, limits=SMALL_CHUNKS, **settings)
        consumer = case.consuming(full_old_rows=not case.producer.key_only)
        events = consumer.read(once.out, "record")
        check_laws(once, events, case.history, [], consumer, "record", case.producer)
        case.feed = once.out
    assert tailrace.run(case.feed, limits=SMALL_CHUNKS, **settings).out == case.feed


@pytest.mark.parametrize("source", SOURCES)
def test_the_consumer_replays_its_producer_and_notices_a_lost_row(source):
    case = Case(source, None, "alone")
    consumer = case.consuming(full_old_rows=not case.producer.key_only)
    consumer.table = case.tables[0].name
    events = consumer.read(case.feed, case.framing_in)
    check_laws(None, events, case.history, [], consumer, "value", case.producer)
    events.remove(next(event for event in reversed(events) if event.op == "c"))
    with pytest.raises(AssertionError):
        check_laws(None, events, case.history, [], consumer, "value", case.producer)
