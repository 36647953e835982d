"""Python's methods of strings and bytes, its json module and the hashes, beside CPython's own."""

import hashlib
import json
import random

from expressions import Failed, Number, assert_like_cpython, python_results

# Few enough that matches are common, and with each rule of case, space and numerals among them.
ALPHABETS = [
    "ab",
    "aB ,\t\n\r-+0_",
    "aé😀 \ud800",
    "ΣσaA.'ͅʰ ",
    "ßǅǆİŉﬁᾳᾲⓐ",
    "²½٣五\x1c\x85\xa0\u2028\x7f",
]
WITHOUT_ARGUMENTS = [
    *("lower", "upper", "casefold", "title", "capitalize", "swapcase", "expandtabs"),
    *("strip", "lstrip", "rstrip", "split", "rsplit", "splitlines"),
    *(name for name in dir(str) if name.startswith("is")),
]
SEARCHES = ["find", "rfind", "index", "rindex", "count", "startswith", "endswith"]
CALLS = [
    *(f"{name}()" for name in WITHOUT_ARGUMENTS),
    *(
        f"{name}({rest})"
        for name in SEARCHES
        for rest in ("{t}", "{t}, i", "{t}, i, j", "{t}, None, j")
    ),
    *(f"{name}({{t}})" for name in ("strip", "lstrip", "rstrip", "removeprefix", "removesuffix")),
    *(
        f"{name}({rest})"
        for name in ("split", "rsplit")
        for rest in ("{t}", "{t}, i", "maxsplit=i")
    ),
    *(f"{name}({rest})" for name in ("ljust", "rjust", "center") for rest in ("i", "i + 9, {t}")),
    "startswith(({t}, {u}))",
    "partition({t})",
    "rpartition({t})",
    "replace({t}, {u})",
    "replace({t}, {u}, i)",
    "splitlines(True)",
    "zfill(i + 5)",
    "expandtabs(i)",
    "join([{t}, {u}, {t}])",
]
ENCODINGS = ["utf-8", "UTF8", "utf-8-sig", "ascii", "latin-1", "iso8859_15", "utf-16", "utf-32-be"]
ERRORS = ["strict", "ignore", "replace"]


def random_row(rng):
    alphabet = rng.choice(ALPHABETS)
    s, t, u = ("".join(rng.choices(alphabet, k=rng.randint(0, most))) for most in (20, 2, 3))
    return json.dumps({"s": s, "t": t, "u": u, "i": rng.randint(-9, 9), "j": rng.randint(-9, 20)})


def random_value(rng, depth=0):
    size = rng.randrange(4)
    kind = rng.randrange(4 if depth < 3 else 2)
    if kind == 0:
        return rng.choice([None, True, False, 0, -7, 2**63, -(2**63), 10**30])
    if kind == 1:
        return "".join(rng.choices('a"\\/\n\x00\x7fé😀\ud800', k=3 * size))
    if kind == 2:
        return [random_value(rng, depth + 1) for _ in range(size)]
    return {rng.choice("zaé\n"): random_value(rng, depth + 1) for _ in range(size)}


def alone(*expressions):
    return [(expression, "{}") for expression in expressions]


def test_methods_of_strings(tailrace):
    rng = random.Random(1)
    calls = ["s." + call.format(t="t", u="u") for call in CALLS] + [
        "t.join(s)",
        "s.translate(str.maketrans(t, t[::-1], u))",
        "s.translate(str.maketrans({t: u, 97: None, 'b': 233}))",
    ]
    assert_like_cpython(tailrace, [(call, random_row(rng)) for call in calls for _ in range(10)])


def test_methods_of_bytes(tailrace):
    rng = random.Random(2)
    s, t, u = (f"{name}.encode('utf-8', 'ignore')" for name in "stu")
    calls = [call.format(t=t, u=u) for call in CALLS] + ["hex()", "hex(':', i)"]
    cases = [(f"str({s}.{call})", random_row(rng)) for call in calls for _ in range(3)]
    assert_like_cpython(tailrace, cases)


def test_corners_of_the_methods(tailrace):
    cases = alone(
        "['ΟΔΟΣ ΟΔΟΣ. Σ ΑΣ.Α'.lower(), 'ΟΔΟΣ'.title(), 'ΑΣ'.swapcase(), 'ΑΣ'.capitalize()]",
        '"they\'re ǆ ßa ﬁn x1y".title()',
        "('ΐ' * 40).upper()",
        "('0123456789-' * 3).rsplit('123456789', 2)",
        "('é' * 20 + 'x').rfind('é' * 9)",
        "'abc'.find('c', -10**30, 10**30)",
        "'abc'.find('', 4)",
        "'a\\r\\nb\\n\\rc'.splitlines(keepends=True)",
        "'abc'.translate(['x'] * 98)",
        "'abc'.translate({97: 1114112})",
        "'abc'.startswith(['a'])",
        "'abc'.split(b'b')",
        "','.join([1])",
        "bytes.fromhex('41 4a')",
        "bytes.fromhex('4 1')",
    )
    assert_like_cpython(tailrace, cases)


def test_encodings(tailrace):
    rng = random.Random(3)
    cases = []
    for encoding in ENCODINGS:
        for errors in ERRORS:
            options = f"{encoding!r}, errors={errors!r}"
            cases += [(f"s.encode({options}).hex()", random_row(rng)) for _ in range(4)]
            cases += [(f"s.encode({options}).decode({encoding!r})", random_row(rng))]
            data = bytes(rng.choices(b"\x00a\x80\xa0\xc3\xe2\xed\xf0", k=8))
            cases += alone(f"{data}.decode({options})")
    cases += alone("'é€'.encode('cp1252').hex()", "'a'.encode('../a')", "b'\\xff'")
    assert_like_cpython(tailrace, cases)


def test_json_dumps_and_loads(tailrace):
    rng = random.Random(4)
    calls = [
        "v",
        "json.dumps(v)",
        "json.dumps(v, indent=2, sort_keys=True)",
        "json.dumps(v, indent='', separators=(';', '='), ensure_ascii=False)",
        "json.loads(json.dumps(v, indent='\\t'))",
        "json.loads(json.dumps(v)[:-1])",
    ]
    cases = [(call, json.dumps({"v": random_value(rng)})) for call in calls for _ in range(25)]
    texts = ["", "-", "01", "1.", "1e", "-0", "-0.0", "1.50", "1E400", "[1,]", '{"a":1,}', "{1:2}"]
    texts += [" [NaN,\n-Infinity]\r\n", '{"a":1,"b":2,"a":3}', '"\\x"', '"\n"', '"\\', "nul", "1 2"]
    cases += [("json.dumps(json.loads(s))", json.dumps({"s": text})) for text in texts]
    cases += alone(
        "json.dumps({1: (), 2.5: {}, None: 1e16, False: float('inf')})",
        "json.dumps({10: 0, 9: 0}, sort_keys=True)",
        "json.dumps({1: 0, 'a': 0}, sort_keys=True)",
        "json.dumps(float('nan'), allow_nan=False)",
        "json.dumps({(1,): 2})",
        "json.dumps({(1,): 2, 'a': 3}, skipkeys=True)",
        "json.dumps(datetime.date(2024, 2, 29))",
        "json.dumps([datetime.datetime(2024, 2, 29), b'a', {1}], default=str)",
        "json.loads('\"a\\nb\"', strict=False)",
        "json.loads(b'[1]')",
        "{1: (2, b'a'), None: float('nan'), 2.5: datetime.date(2024, 2, 29)}",
    )
    cases += [("json.dumps([v], default=str)", '{"v":4.20}'), ("v", '{"v":{"a":1,"b":2,"a":3}}')]
    assert_like_cpython(tailrace, cases)


def test_hashes(tailrace):
    texts = ["", "é😀", "\ud800", None, 1, *("x" * size for size in (55, 56, 64, 1000))]
    cases = [(f"{name}(s)", json.dumps({"s": s})) for name in ("md5", "sha256") for s in texts]
    assert_like_cpython(tailrace, cases)


def test_what_goes_beyond_cpython(tailrace):
    cases = [("json.dumps(v)", '{"v":[4.20,1e3]}'), *alone("md5(b'\\xff')", "{1}")]
    expected = ["[4.20, 1e3]", hashlib.md5(b"\xff").hexdigest(), [Number("1")]]
    assert python_results(tailrace, cases) == expected


def test_searches_take_linear_time(tailrace):
    text, part = "('a' * 1000000)", "('a' * 100000 + 'b' + 'a' * 100000)"
    cases = alone(f"{text}.find({part})", f"{text}.rfind({part})")
    assert python_results(tailrace, cases) == [Number("-1")] * 2


def test_failures_are_bounded_and_name_no_value(tailrace):
    calls = [
        "s.center(2**62, 'é')",
        "s.zfill(2**62)",
        "(s + '\\t').expandtabs(2**62)",
        "(s * 10000).replace('', s * 10000)",
        "json.dumps([s], indent=2**62)",
        "json.loads('[' * 100000)",
        "json.loads(s)",
        "s.index('x')",
        "s.encode(s)",
        "'é'.encode('ascii', s)",
    ]
    for result in python_results(tailrace, [(call, '{"s":"secret"}') for call in calls]):
        assert isinstance(result, Failed)
        assert "secret" not in result.cause
