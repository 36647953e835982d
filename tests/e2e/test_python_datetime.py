"""Python's datetime module, compared with CPython's."""

import datetime
import random
import re
import time

import pytest

from expressions import Failed, Number, assert_like_cpython, python_results

SAMPLES = {
    "D": "date(2024, 2, 29)",
    "N": "datetime(2031, 3, 4, 5, 6, 7, 80900)",
    "A": "datetime(1969, 12, 31, 23, 59, tzinfo=timezone(timedelta(hours=-3.5)))",
    "C": "time(13, 5, 9, 1, timezone(timedelta(seconds=3661), 'Odd'), fold=1)",
    "L": "timedelta(-1, 5, 3)",
}


def spelt_out(expression):
    """Puts the samples for `$D` and the like, and the module's name before each of its classes."""
    expression = re.sub(r"\$(\w)", lambda match: SAMPLES[match[1]], expression)
    classes = r"(?<![.\w])(?=(datetime|date|time|timedelta|timezone)[.(]|UTC|M..YEAR)"
    return re.sub(classes, "datetime.", expression)


def check(tailrace, expressions):
    """Compares how each is stored, and its str() and repr()."""
    forms = '[[v, str(v), f"{{v!r}}"] for v in [{}]]'
    assert_like_cpython(tailrace, [(forms.format(spelt_out(e)), "{}") for e in expressions])


def results(tailrace, expressions, record="{}"):
    return python_results(tailrace, [(spelt_out(e), record) for e in expressions])


def each(text):
    return [part.strip() for part in re.split(r"[;\n]", text) if part.strip()]


def test_constructors_attributes_and_methods(tailrace):
    members = """year month day hour minute second microsecond fold tzinfo days seconds microseconds
        weekday() isoweekday() toordinal() isocalendar()[:] isocalendar().week timetuple()[:]
        timetuple().tm_yday utctimetuple()[:] ctime() date() time() timetz() utcoffset() tzname()
        dst() total_seconds() isoformat() isoformat('é') isoformat('ab') isoformat('hours')
        isoformat(timespec='milliseconds') isoformat(timespec='minutes') isoformat(timespec='x')
        replace(year=2023) replace(day=1) replace(tzinfo=None) replace(tzinfo=UTC,hour=0,fold=1)
        replace(hour=None)"""
    limits = [
        f"{kind}.{limit}"
        for kind in ("date", "datetime", "time", "timedelta")
        for limit in ("min", "max", "resolution")
    ]
    others = """
        $D; $N; $A; $C; $L; UTC; timezone.utc; timezone.min; timezone.max; MINYEAR; MAXYEAR
        date(2023, 2, 29); date(0, 1, 1); date(10000, 1, 1); date(2020, 257, 1); date(2020, 1, 1.0)
        date(day=1, month=True, year=3); time(); time(24); time(0, 0, 60); time(fold=2)
        time(tzinfo=1); datetime(2020, 1, 1, fold=1, tzinfo=UTC); timezone(timedelta(0), 'Z')
        timezone(timedelta(1)); timezone(timedelta.min); timezone(1); timezone(timedelta(), None)
        timezone(timedelta(microseconds=-1)); UTC.utcoffset(None); UTC.tzname(None); UTC.dst(None)
        timezone.max.fromutc($N.replace(tzinfo=timezone.max)); UTC.fromutc($N)
        timedelta(); timedelta(1e9); timedelta(float('nan')); timedelta('1'); timedelta(None)
        timedelta(microseconds=10**19); timedelta(weeks=10**40); timedelta(microseconds=2.5)
        timedelta(seconds=1e-6, microseconds=0.5); timedelta(1, 2, 3, 4, 5, 6, 7)
        date.fromordinal(1); date.fromordinal(0); datetime.fromordinal(3652059)
        date.fromordinal(2**63 - 1); date.fromisocalendar(2020, 53, 7)
        date.fromisocalendar(2021, 53, 1); datetime.fromisocalendar(9999, 52, 6)
        datetime.combine($D, $C); datetime.combine($N, $C, None); datetime.combine($C, $D)
        datetime.utcfromtimestamp(-1.0000005); datetime.utcfromtimestamp(253402300800)
        datetime.fromtimestamp(0.9999996, tz=UTC); datetime.fromtimestamp(1e300, UTC)
        datetime.fromtimestamp(10**15, UTC); datetime.fromtimestamp(float('nan'))
        datetime.fromtimestamp('1'); $A.timestamp(); $A.astimezone(UTC); $A.astimezone(1)
        datetime.max.replace(tzinfo=timezone.min).astimezone(UTC); timedelta.max.total_seconds()
        datetime(9999, 1, 1, 0, 0, 0, 1, UTC).timestamp(); bool(timedelta()); bool(time())
    """
    calls = [f"${sample}.{member}" for sample in SAMPLES for member in members.split()]
    check(tailrace, calls + limits + each(others))


def test_arithmetic_and_comparison(tailrace):
    operands = [f"${sample}" for sample in SAMPLES] + ["UTC", "-3", "0.1"]
    cases = [
        f"{left} {op} {right}"
        for left in operands[:-1]
        for right in operands
        for op in ("+", "-", "*", "/", "//", "%", "==", "<")
    ]
    others = """
        -$L; +$L; -timedelta.max; -$D; date.max + timedelta(1); datetime.min - timedelta.max
        $D - timedelta(hours=1); $D + timedelta(hours=-1); $L / 0; $L // 0; $L % timedelta()
        $L * float('inf'); $L * 1e300; $L / 5e-324; $L * 5e-324; $L / 1e300; $L // 10**40
        timedelta() * 10**40; timedelta.max // timedelta.resolution; timedelta.max / $L
        timedelta(0, 0, 5) / 2; timedelta(0, 0, -7) * 0.5; $A == $A.astimezone(UTC)
        [*{$A: 1, $A.astimezone(UTC): 2}.values()]; timezone(timedelta(), 'a') == UTC
    """
    check(tailrace, cases + each(others))


def test_random_lengths_round_as_in_cpython(tailrace):
    chance = random.Random(1)
    units = ["days", "seconds", "microseconds", "milliseconds", "minutes", "hours", "weeks"]

    def number():
        size = 10 ** chance.randint(0, 8)
        return chance.choice([chance.randint(-size, size), chance.uniform(-size, size), 2.5])

    def length():
        return f"timedelta({', '.join(f'{u}={number()}' for u in chance.sample(units, 2))})"

    operators = ["*", "/", "//", "%"]
    check(
        tailrace,
        [
            f"{length()} {chance.choice(operators)} {chance.choice([length, number])()}"
            for _ in range(200)
        ],
    )


def test_fromisoformat(tailrace):
    days = each(
        """2024-02-29; 20240229; 2020-W53-7; 2021W011; 2021-W10; 2021W10; 2023-02-29; 2021-W53
        2024-0229; 2024-2-9; 0000-01-01; 2024-060; 2024"""
    )
    times = each(
        """12; 1230; 12:30; 123045; 12:30:45.5; 12:30:45,1234567; 12:30Z; 12+01; 12:30:45-0130
        12:30:45 +01:30; 12:30+01:30:15.25; 24:00; 12:3; 12:3045; 12:30:45.; 12:30z; 12+24; 12+
        12:30Z1; 12:30:45.123x"""
    )
    cases = [f"{kind}.fromisoformat({day!r})" for kind in ("date", "datetime") for day in days]
    cases += [f"time.fromisoformat('{t}{clock}')" for t in ("", "T") for clock in times]
    cases += [f"datetime.fromisoformat('2024-02-29T{clock}')" for clock in times]
    cases += [f"datetime.fromisoformat('{day}{t}1230')" for day in days for t in " -1é"]
    check(tailrace, [*cases, "datetime.fromisoformat('')", "date.fromisoformat(20240229)"])


def test_strftime(tailrace):
    letters = "aAbBcCdDeFfgGhHIjklmMnpPrRStTuUVwWxXyYzZ%"
    patterns = [" ".join(f"%{flag}{c}" for c in letters) for flag in ("", "-", "_", "^", "7", "O")]
    patterns += ["", "é%q %%Y 100%"]
    cases = [f"${sample}.strftime({pattern!r})" for sample in "DNAC" for pattern in patterns]
    check(tailrace, [*cases, "f'{$D:%d.%m.}'"])


def test_strptime(tailrace):
    pairs = """
        2020111|%Y%m%d; 4 mARCH 31|%d %B %y; Tue Mar  4 05:06:07 2031|%c; 03/04/69 1:2:3|%x %X
        12:05 am|%I:%M %p; 12pm|%I%p; 1 PM|%I %p; 1 PM|%H %p; 7.25|%S.%f; 61|%S; 02-29|%m-%d
        2024 366|%Y %j; 2023 366|%Y %j; 2020-W53-7|%G-W%V-%u; 2020 3|%G %V
        2024 0 Sunday|%Y %U %A; 2024 0 1|%Y %W %w; 2023 10 mon|%Y %W %a; 2020 2021|%G %Y
        Z|%z; z|%z; +0530|%z; -05:30:15.5|%z; +05:3015|%z; +05|%z; +2400|%z; +010012|%z%H
        +0100 gmt|%z %Z; UTC|%Z; Mars|%Z; 5%|%d%%; 2020t1|%YT%H; 2020 x|%Y; 1|%q; 1|%d%
        1\\t\\u202f2|%d %m; 12|%d %m; / 5|/%d
    """
    texts = [pair.split("|") for pair in each(pairs)]
    check(tailrace, [f"datetime.strptime('{text}', '{form}')" for text, form in texts])


@pytest.fixture(params=["America/New_York", "AAA-10:30BBB-11,M10.1.0,M4.1.0"])
def local_zone(request):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", request.param)
        time.tzset()
        yield
    time.tzset()


@pytest.mark.usefixtures("local_zone")
def test_naive_times_are_local_even_where_the_clock_changes(tailrace):
    cases = []
    for day in ("3, 10", "11, 3", "4, 7", "10, 6"):
        for clock in ("0, 45", "1, 45", "2, 15", "3, 15"):
            for fold in (0, 1):
                moment = f"datetime(2024, {day}, {clock}, fold={fold})"
                cases += [f"{moment}.timestamp()", f"datetime.fromtimestamp({moment}.timestamp())"]
    check(tailrace, [*cases, "$A.astimezone()", "$N.astimezone(UTC)", "date.fromtimestamp(-0.5)"])


def test_the_clock(tailrace):
    before = time.time()
    *stamps, today = results(
        tailrace,
        [
            "datetime.now().timestamp()",
            "datetime.today().timestamp()",
            "datetime.now(timezone.max).timestamp()",
            "datetime.utcnow().replace(tzinfo=UTC).timestamp()",
            "date.today()",
        ],
    )
    after = time.time()
    assert all(before <= float(stamp.text) <= after for stamp in stamps)
    assert today in {str(datetime.date.fromtimestamp(moment)) for moment in (before, after)}


def test_where_cpython_3_11_is_no_guide(tailrace):
    expected = {
        "datetime.fromtimestamp(seconds, UTC)": "2023-11-14T22:13:20.123456+00:00",
        "timedelta(hours=hours)": "1:30:00",
        "timedelta(hours=1) * hours": "1:30:00",
        "timedelta(microseconds=big).days": Number("115740740"),
        "$A.strftime('%:z')": "-03:30",
        "$D.strftime('%999999999d')": Failed(),
        "datetime.strptime('1 1', '%d %d')": Failed(),
        "datetime.strptime('2021-W53-1', '%G-W%V-%u')": Failed(),
    }
    record = '{"seconds":1700000000.123456,"hours":1.50,"big":10000000000000000000}'
    assert results(tailrace, expected, record) == list(expected.values())


def test_errors_name_no_value(tailrace):
    calls = ["date.fromisoformat(s)", "datetime.strptime(s, '%Y')", "date(n, 1, 1)", "timedelta(n)"]
    for result in results(tailrace, calls, '{"s":"77777secret","n":7777777777}'):
        assert "777" not in result.cause
