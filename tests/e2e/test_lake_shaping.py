"""Skippr's keys for reading and shaping records, on the lake."""

from feeds import SALT
from harness import MISCONFIGURED
from lakes import Lake
from model import digest
from shaped import mask

PAGE = (
    b"{'page': 1, 'data': [{'id': 1, 'contact': {u'name': 'Ada', 'email': 'e'},"
    b" 'region': 'forged'}]}\n"
)
RELAXED = {"enable_single_quote_parsing": "yes", "enable_unicode_parsing": 1}
ROW = {"id": 1, "contact.name": "Ada", "contact.email": "e", "region": "forged"}


def test_the_keys_apply_in_skipprs_order(tailrace):
    lake = Lake(tailrace)
    result = lake.write(
        PAGE,
        steps=[mask("contact.email")],
        format="json",
        record_field_path="data",
        flatten_events=True,
        inject_fields={"region": "eu-west-1", "origin": {"system": "billing"}},
        batch_partition_fields="contact.name,region",
        **RELAXED,
    )
    changed = {
        "contact.email": digest("e", SALT),
        "region": "eu-west-1",
        "origin.system": "billing",
    }
    assert lake.lines() == [ROW | changed]
    assert lake.folders() == {"events/p_name=Ada/p_region=__HIVE_DEFAULT_PARTITION__": [1]}
    result.assert_says("`inject` step")


def test_the_environment_stands_in(tailrace):
    lake = Lake(tailrace)
    variables = {"TRANSFORM_RECORD_FIELD_PATH": "data", "TRANSFORM_FLATTEN_EVENTS": "1"}
    lake.write(PAGE, env=variables, format="json", record_field_path=" ", **RELAXED)
    lake.write(PAGE, env=variables, format="json", flatten_events="no", **RELAXED)
    nested = {"id": 1, "contact": {"name": "Ada", "email": "e"}, "region": "forged"}
    assert lake.lines() == [ROW, nested]
    wrong = lake.write(PAGE, env={"TRANSFORM_FLATTEN_EVENTS": "maybe"}, status=MISCONFIGURED)
    wrong.assert_says("TRANSFORM_FLATTEN_EVENTS")
