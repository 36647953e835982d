"""str(), repr(), format(), f-strings and `%` in expressions."""

from expressions import Failed, assert_like_cpython, python_results
from test_python_numbers import a_decimal, a_float, alone, an_integer, on, seeded


def sometimes(rng, chance, *choices):
    return rng.choice(choices) if rng.random() < chance else ""


def a_string(rng):
    pieces = [*"ab '\"\\\n\t\x00\x7f\x80\xa0\xadé日\u2028\ue000🍌\U000e0001"]
    return ascii("".join(rng.choices(pieces, k=rng.randint(0, 6))))


def a_spec(rng, types, *, decimal=False):
    fills = ["", "*", "é", "<", *([] if decimal else ["0"])]
    return "".join(
        [
            sometimes(rng, 0.3, *[fill + align for fill in fills for align in "<>^="]),
            sometimes(rng, 0.2, *"+- "),
            sometimes(rng, 0 if decimal else 0.1, "z"),
            sometimes(rng, 0 if decimal else 0.2, "#"),
            sometimes(
                rng, 0.5, *[f"{zero}{width}" for zero in ["", "0"] for width in range(1, 20)]
            ),
            sometimes(rng, 0.3, *",,_"),
            sometimes(rng, 0.15 if "d" in types else 0.6, ".0", ".1", ".2", ".3", ".7", ".30"),
            sometimes(rng, 0.8, *types),
        ]
    )


def format_cases(rng):
    yield from alone(
        f"format({an_integer(rng)}, '{a_spec(rng, 'dddbonxXfeg%s')}')",
        f"format({a_float(rng)}, '{a_spec(rng, 'eEfFgGn%')}')",
        f"format({a_string(rng)}, '{a_spec(rng, 's')}')",
    )
    yield on(f"format(a, '{a_spec(rng, 'eEfFgGn%', decimal=True)}')", a_decimal(rng))


def percent_cases(rng):
    flags = "".join(rng.choices("-+ #0", k=rng.randint(0, 3)))
    size = sometimes(rng, 0.6, "1", "7", "12") + sometimes(rng, 0.5, ".", ".0", ".2", ".9")
    for value, types in [
        (an_integer(rng), "diuoxXefgsr"),
        (a_float(rng), "eEfFgGds"),
        (a_string(rng), "srac"),
        ("a", "fegdsr"),
    ]:
        yield on(f"'<%{flags}{size}{rng.choice(types)}>' % {value}", a_decimal(rng))


def repr_cases(rng):
    text = a_string(rng)
    yield from alone(f"[repr({text}), ascii({text}), str({text}.encode()), str([{text}])]")


def test_random_formats_agree_with_cpython(tailrace):
    assert_like_cpython(
        tailrace, seeded(format_cases, 200) + seeded(percent_cases, 100) + seeded(repr_cases, 50)
    )


def test_edges_agree_with_cpython(tailrace):
    spellings = ["1.50", "1e3", "1.0e1", "-0.0", "0.000001", "0.0000001", "0e-9", "1e999999999"]
    assert_like_cpython(
        tailrace,
        [on("[str(a), repr(a), f'{a}', f'{a:.1e}', f'{a:g}']", a) for a in spellings]
        + [
            on("str(record)", '[1, "it\'s", null, 2.0, {"k": false}]'),
            on("f'{a:,.2f}|{a:z.0f}|{b:05d}|{b!r:>{b}}|{a!a}|{{{b:#x}}}'", "-0.25", 7),
            on("'%(a).2f/%(b)x/%(a)s' % record", "2.675", 255),
        ]
        + alone(
            "[str(), str(None), str(()), str((1,)), str(set()), str({1}), str({1: [True]})]",
            "[str(b'a'), str(b'\\xc3\\xa9', 'utf-8'), str(b'\\xff', errors='replace')]",
            "[str(1e16), str(1e15), str(1e-4), str(1e-5), str(-0.0), str(2**70), repr('\\ud800')]",
            "[f'{True}', f'{True:>5}', f'{None!s:>5}', f'{65:c}', f'{233:3c}', f'{1.0:#.0e}']",
            "[f'{1234:08,}', f'{1234:09,}', f'{255:#012_b}', f'{100.0:.3}', f'{1e16:#}']",
            "[f'{datetime.date(2031, 3, 4):%d/%m}', f'{datetime.datetime(2031, 3, 4)}']",
            "str([datetime.date(2031, 3, 4), datetime.timedelta(1)])",
            "['%%' % (), '%s' % [1], '%s' % {}, 'a' % {}, '%s %s' % (1, 2), '%ld' % 1.9]",
            "['%*d|%*d|%.*f' % (4, 1, -4, 1, 2, 1), '%c%c' % (233, 'é'), '%((a))s' % {'(a)': 1}]",
            "[b'%s %5b %d %r %c %-3.1s|' % (b'a', b'\\xc3\\xa9', 1, 'é', 65, b'xy')]",
            *["'%s %s' % 1", "'%s' % (1, 2)", "'a' % 1", "'%' % ()", "'%y' % 1", "'%d' % 'a'"],
            *["'%(a)s' % {}", "'%(a)s' % 1", "'%(a' % {}", "'%x' % 1.0", "b'%s' % 'a'"],
            *["f'{None:>5}'", "f'{[1]:s}'", "f'{1:.}'", "f'{1:,_}'", "f'{1:dd}'", "f'{-1:c}'"],
            *["format(1, 1)", "format(10**4300, ',')", "format(1, '9' * 20)"],
        ),
    )


def test_the_size_of_a_result_is_bounded(tailrace):
    cases = [
        *alone("f'{1:2000000000}'", "f'{1.5:.2000000000f}'", "f'{1:02000000000,}'"),
        *alone("'%*s' % (2**62, '')", "'%.*d' % (2**62, 1)", "'%.*g' % (2**62, 1)"),
        *[on(f"f'{{a:{spec}}}'", "1e999999999") for spec in ["f", ".2f", ".2000000000e"]],
    ]
    assert python_results(tailrace, cases) == [Failed()] * len(cases)
