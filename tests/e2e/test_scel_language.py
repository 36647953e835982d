"""ScEL's grammar and functions. The results for patterns and URLs are those of Java 17."""

import json
import time
import uuid
from pathlib import Path

import pytest

from expressions import Failed, Number, exact, refusal, scel_results

CASES = [
    case
    for line in (Path(__file__).parent / "cases" / "scel.jsonl").read_text().splitlines()
    if "context" not in (case := json.loads(line))
]
FAILS = Failed()
ROW = """{"s":"né","i":12,"d":2.50,"n":null,"b":true,"a":[1,2.0,"x",null],"o":{"p":{"q":1},"r.s":2},
"big":123456789012345678901234567890,"long":0.12345678901234567890123}""".replace("\n", "")


def is_refused(case):
    return case.get("error") == "compile" and "corrected" not in case


def check(tailrace, cases):
    """Each case is an expression, its result and, unless it is ROW, its record."""
    runs = [(text, json.dumps(row[0]) if row else ROW) for text, _, *row in cases]
    wanted = [r if isinstance(r, Failed | Number) else exact(json.dumps(r)) for _, r, *_ in cases]
    results = scel_results(tailrace, runs)
    assert [each for each in zip(runs, results, wanted, strict=True) if each[1] != each[2]] == []


def test_recorded_cases(tailrace):
    check(
        tailrace,
        [
            (case["expression"], case.get("corrected", case.get("result", FAILS)), case["value"])
            for case in CASES
            if not is_refused(case)
        ],
    )


def test_templates_and_selectors(tailrace):
    check(
        tailrace,
        [
            ("TRUE", "TRUE"),
            ("-1", "-1"),
            ("count(*)", "count(*)"),
            ("length({{ $.i }})", "length(12)"),
            ("9223372036854775808", "9223372036854775808"),
            ("{{ -1.50 }}", Number("-1.50")),
            (r"{{ 'it\'s \\' }}", r"it's \\"),
            (r"\$5 \{{ a }}", r"\$5 \{{ a }}"),
            ('{"k":{"v":{{ $.i }}}}', '{"k":{"v":12}}'),
            ("{{{ $.i }}}", "{12}"),
            ("{{ $.i }}_{{ $.b }},({{ null }})7", "12_true,(null)7"),
            ("{{ $.a }} {{ $.o }}", "[1, 2.0, x, null] {p={q=1}, r.s=2}"),
            ("{{ $.d }} {{ $.long }}", "2.5 0.12345678901234567890123"),
            ("{{ 0.0005' '12345678.9' '0.001' '1e7 }}", "5.0E-4 1.23456789E7 0.001 1.0E7"),
            ("$.o.r.s", 2),
            ("$.o.p.x", FAILS),
            ("$.s.x", FAILS),
            ("$.a.b.c", FAILS, {"a.b": {"c": 1}}),
            ("$value", {"k": 1}, {"k": 1}),
            ("is_null($.n.x)", True),
            ("nlv($.o.x, $.y)", None),
            ("nlv(uppercase($.x), 1)", FAILS),
            ("exists($value, concat('o.', 'p.q'))", True),
            ("exists($.x, 'y')", FAILS),
            ("exists($.s, 'y')", FAILS),
            ("extract_struct_field($value, 'o.p.q')", 1),
            ("extract_struct_field($value, 'a b')", None),
            ("extract_array($.a, -1)", FAILS),
            ("trim(" * 90 + "$.s" + ")" * 90, "né"),
        ],
    )


def test_conversions_and_conditions(tailrace):
    check(
        tailrace,
        [
            ("converts('3000000000', 'INTEGER')", FAILS),
            ("converts(32768, SHORT)", FAILS),
            ("converts('-32768', SHORT)", -32768),
            ("converts(' 7 ', LONG)", 7),
            ("converts(' 7 ', INTEGER)", FAILS),
            ("converts('+5', LONG)", FAILS),
            ("converts($.b, LONG)", FAILS),
            ("converts($.big, LONG)", FAILS),
            ("converts(-9.223372036854775808e18, LONG)", -(2**63)),
            ("converts(9.223372036854775808e18, LONG)", FAILS),
            ("converts(0.0129e3, LONG)", 12),
            ("converts('1,234', DOUBLE)", FAILS),
            ("converts('1e999', DOUBLE)", FAILS),
            ("converts('.5', DOUBLE)", 0.5),
            ("converts('0.123456789', FLOAT)", 0.12345679),
            ("converts(1, BOOLEAN)", FAILS),
            ("converts($.n, BOOLEAN)", None),
            ("converts($.s, ARRAY)", FAILS),
            ("{{ converts($.s, BYTES) }}!", "né!"),
            ("from_bytes(converts($.s, BYTES), 'Base64')", "bsOp"),
            ("from_bytes(converts($.s, BYTES), 'ascii')", "n\ufffd\ufffd"),
            ("from_bytes($.s, 'utf8')", FAILS),
            ("equals($.i, 12.0)", True),
            ("equals($.i, 'x')", FAILS),
            ("equals($.d, '25e-1')", True),
            ("equals('2.5', $.d)", True),
            ("equals($.b, 'yes')", True),
            ("equals($.n, null)", True),
            ("equals($.a, $.a)", FAILS),
            ("gt($.long, '0.12345678901234567890122')", True),
            ("lt($.big, 123456789012345678901234567891)", True),
            ("gt($.n, 1)", FAILS),
            ("and()", True),
            ("and(null, $.n, 'y')", True),
            ("or(null, '0', 'no')", False),
            ("or('1', $.x)", True),
            ("or($.i)", FAILS),
            ("not($.n)", True),
            ("if($.n, $.x, 'no')", "no"),
            ("contains($.a, 2)", True),
            ("contains($.a, null)", True),
            ("contains($.a, 'gift')", False, {"a": [False, 3]}),
            ("concat(null, 1)", "1"),
            ("concat_ws($.n, '', '', 1)", FAILS),
            ("hash(converts('kafka', BYTES))", -798503068),
        ],
    )


def test_regular_expressions(tailrace):
    replaced = [
        (r"\d", "1٣", "<1>٣"),
        (r"(?U)\d", "1٣", "<1><٣>"),
        (r"\w+|\s", "aé\u00a0 ", "<a>é\u00a0< >"),
        (r"\b", "aé b", "<>aé<> <>b<>"),
        ("(?i)[a-k]|é", "KÉ\u212a", "<K>É\u212a"),
        ("(?iu)é", "É", "<É>"),
        (".", "\v\r🚚", "<\v>\r<🚚>"),
        ("(?s).", "\r\n", "<\r><\n>"),
        ("$", "a\r\n", "a<>\r\n<>"),
        ("(?m)^", "a\r\nb\fc\n", "<>a\r\n<>b\fc\n"),
        (r"[[:alpha:]]|[\p{Upper}&&[^A]]", "zl:AB", "z<l><:>A<B>"),
        (r"(?<=é)(.)\1(?!c)", "éaacébb", "éaacé<bb>"),
        (r"(?x) \Q. \E \x41 # a comment", "x A. A", "x A<. A>"),
        (r"\.", "a.b", "a<.>b"),
    ]
    check(
        tailrace,
        [
            *((f"replace_all($.t, '{p}', '<$0>')", r, {"t": t}) for p, t, r in replaced),
            (r"replace_all('ab', '(?<x>a)(c)?', '${x}$2$10\$')", "aa0$b"),
            ("replace_all('ab', 'a', '$1')", FAILS),
            ("replace_all('ab', 'x', '$1')", "ab"),
            ("split('', ',')", [""]),
            ("split(',,', ',')", []),
            ("split('a,,', ',', '-1')", ["a", "", ""]),
            ("split('abc', '')", ["a", "b", "c"]),
            ("split(10203, 0)", ["1", "2", "3"]),
            (r"matches($.i, '\d+')", FAILS),
            ("matches($.t, '[a ]+.*b')", True, {"t": "a " * 200_000 + "b"}),
        ],
    )


def test_a_regular_expression_cannot_run_for_ever(tailrace):
    [result] = scel_results(tailrace, [("matches($.t, '(a|a)+b')", json.dumps({"t": "a" * 60}))])
    assert "steps" in result.cause


def test_times(tailrace):
    parsed = [
        (r"yyyy-MM-dd\'T\'HH:mm:ssX", "2025-01-31t23:59:59z", 1738367999000),
        ("yyyyMMddHHmmssSSS", "20250131235959250", 1738367999250),
        ("EEE, d MMM yy h:mm a z", "fri, 31 JAN 25 3:59 pm PST", 1738367940000),
        ("EEE, d MMM yy", "Sat, 31 Jan 25", FAILS),
        ("MMMM ppd yyyy", "January  1 2025", 1735689600000),
        ("yyyy-MM-dd", "2025-02-30", FAILS),
        ("yyyy-MM-dd", "2025-2-03", FAILS),
        ("yyyy-MM-dd", "2025-02-03 ", FAILS),
        ("yyyy-DDD", "2025-366", FAILS),
        ("YYYY-ww-e", "2025-01-1", 1735430400000),
        ("HH:mm[:ss][ O]", "01:00 GMT+1", 0),
        ("HH:mm", "24:00", 86400000),
        ("HH:mm", "24:01", FAILS),
        ("yyyy", "1969", -31536000000),
        ("yyyy-MM-dd HH:mm VV", "2025-03-30 01:30 Europe/Lisbon", 1743298200000),
        ("yyyy-MM-dd HH:mm VV", "2025-10-26 01:30 Europe/Lisbon", 1761438600000),
    ]
    check(
        tailrace,
        [
            *((f"to_timestamp($.t, '{p}', 'UTC')", r, {"t": t}) for p, t, r in parsed),
            ("to_timestamp(1970, 'yyyy', 'GMT-5')", 18000000),
            ("timestamp_diff('millis', 1750000000, 1750000001999)", 1000),
            ("timestamp_diff('micros', 1750000000, '1750000001999')", 1999000),
            ("timestamp_diff('half_days', 86400, 0)", 2),
            ("timestamp_diff('nanos', 0, 99999999999)", FAILS),
            ("timestamp_diff('days', 0, $.n)", FAILS),
        ],
    )


def test_urls(tailrace):
    parts = [
        ("ftp://me%40x:pw@[::1]:21", "userInfo", "me@x:pw"),
        ("ftp://me%40x:pw@[::1]:21", "host", "[::1]"),
        ("http://my_host:80/", "host", None),
        ("mailto:a%20b@c?x", "path", "a b@c?x"),
        ("file:///a/é%ff", "path", "/a/é\ufffd"),
        ("http://h", "parameters", None),
        ("http://h?b=&&a=1=%26&b", "parameters", {"b": ["", None], "a": ["1=&"]}),
        ("/a:b", "error", "the URL has no scheme"),
        ("http://h/a b", "error", "the URL's path is malformed"),
    ]
    check(
        tailrace,
        [
            *((f"extract_struct_field(parse_url('{u}', true), '{p}')", r) for u, p, r in parts),
            ("parse_url('http://h/%2')", FAILS),
        ],
    )


def test_uuids_and_the_clock(tailrace):
    before = time.time_ns() // 10**6
    now, *texts = scel_results(tailrace, [("unix_timestamp()", "{}"), *[("uuid()", "{}")] * 70])
    assert before <= int(now.text) <= time.time_ns() // 10**6
    assert len(set(texts)) == len(texts)
    assert all(str(uuid.UUID(text, version=4)) == text for text in texts)


def test_an_error_names_no_value(tailrace):
    calls = ["converts($.t, LONG)", "gt($.t, 1)", "parse_url($.t)", "replace_all('a', 'a', $.t)"]
    for result in scel_results(tailrace, [(call, '{"t":"${secret}"}') for call in calls]):
        assert "secret" not in result.cause


@pytest.mark.parametrize("case", filter(is_refused, CASES), ids=lambda case: case["name"])
def test_recorded_refusals(tailrace, case):
    assert "syntax error" in refusal(tailrace, case["expression"], "scel")


@pytest.mark.parametrize(
    ("expression", "column", "cause"),
    [
        ("{{ $.name + 1 }}", 11, "no operators"),
        ("042", 1, "cannot start with 0"),
        ("é $.a", 3, "needs {{ }}"),
        ("{{ $.a[0] }}", 7, "expected a selector"),
        ("{{ upercase($.a) }}", 4, 'did you mean "uppercase"'),
        ("trim($.a, 1)", 1, "at most 1 argument"),
        ("matches($.a, $.b)", 14, "must be a literal"),
        ("matches($.a, 'a(')", 14, "malformed"),
        ("converts($.a, 'long')", 15, "the type must be"),
        ("to_timestamp($.a, 'YYYY-MM')", 19, "the calendar's year is y"),
        ("to_timestamp($.a, 'yyyy', 'Mars')", 27, "expected a time zone"),
        ("$system.env.HOME", 1, "list it in the step's `env`"),
        ("$metadata.getClass", 1, "has no field"),
        ("$offset.blockStart", 1, "Avro"),
        ("$error.filter", 1, "handle a failure"),
        pytest.param("not(" * 97 + ")", 385, "nested more than 96", id="deep"),
    ],
)
def test_a_mistake_is_pointed_at(tailrace, expression, column, cause):
    message = refusal(tailrace, expression, "scel")
    assert f"column {column}:" in message
    assert cause in message
