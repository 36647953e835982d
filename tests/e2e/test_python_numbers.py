"""Python's integers, floats and decimals in expressions."""

import random

from expressions import Failed, Number, assert_like_cpython, exact, python_results

OPERATORS = ["+", "-", "*", "/", "//", "%"]
COMPARISONS = ["==", "<", ">="]
ROUNDINGS = ["HALF_EVEN", "HALF_UP", "HALF_DOWN", "UP", "DOWN", "CEILING", "FLOOR", "05UP"]


def digits(rng, most):
    alphabet = rng.choice(["0123456789", "0123456789", "0005", "9"])
    return "".join(rng.choices(alphabet, k=rng.randint(1, most)))


def an_integer(rng):
    near = rng.choice([0, 0, 2**53, 2**63, 2**64, 2**127, 10**38, int(digits(rng, 60))])
    size = rng.choice([near + rng.randint(-2, 2), int(digits(rng, 4)), int(digits(rng, 19))])
    return str(rng.choice([size, size, -size]))


def a_decimal(rng):
    most = rng.choice([2, 2, 4, 10, 30])
    exponents = [f"e{rng.randint(-40, 40)}", f"E+{rng.randint(0, 9)}"]
    exponent = rng.choice(["", "", "", *exponents])
    return f"{rng.choice(['', '', '-'])}{int(digits(rng, most))}.{digits(rng, most)}{exponent}"


def a_float(rng):
    edges = ["0", "-0", "inf", "-inf", "nan", "5e-324", "1.7976931348623157e308", "1e16", "2.5"]
    return f"float('{rng.choice([rng.choice(edges), an_integer(rng), *[a_decimal(rng)] * 3])}')"


def on(expression, a, b=0):
    return expression, f'{{"a":{a},"b":{b}}}'


def alone(*expressions):
    return [(expression, "{}") for expression in expressions]


def integer_cases(rng):
    a, b, small = an_integer(rng), an_integer(rng), rng.randint(-3, 70)
    for operator in [*OPERATORS, *COMPARISONS, "&", "|", "^"]:
        yield on(f"a {operator} b", a, b)
    for form in ["a ** b", "a << b", "a >> b", "round(a, -b)", "a.to_bytes(b, signed=True).hex()"]:
        if "to_bytes" not in form or small > 0:
            yield on(form, a, small if "<<" in form or ">>" in form else small // 3)
    yield on("[-a, +a, ~a, abs(a), float(a), hex(a), oct(a), bin(a), int(hex(a), 0)]", a)
    yield on("[a.bit_length(), a.bit_count(), a.as_integer_ratio(), divmod(a, b)]", a, b)
    yield on(f"pow(a, {small}, b)", a, b)


def float_cases(rng):
    a, b = a_float(rng), rng.choice([a_float, an_integer])(rng)
    for operator in [*OPERATORS, *COMPARISONS]:
        yield from alone(f"repr({a} {operator} {b})", f"repr({b} {operator} {a})")
    yield from alone(
        f"repr(abs({a}) ** {rng.choice([b, '2', '-0.5'])})",
        f"repr(round({a}, {rng.randint(-20, 20)}))",
        f"[round({a}), int({a}), {a}.as_integer_ratio()]",
        f"[{a}.hex(), {a}.is_integer(), repr(-{a}), bool({a})]",
    )


def decimal_cases(rng):
    a, b = a_decimal(rng), rng.choice([a_decimal, a_decimal, an_integer])(rng)
    for operator in [*OPERATORS, *COMPARISONS]:
        yield on(f"a {operator} b", a, b)
        yield on(f"b {operator} a", a, b)
    rounding = f"'ROUND_{rng.choice(ROUNDINGS)}'"
    for expression in [
        f"(a or 1) ** {rng.randint(-40, 40)}",
        f"round(a, {rng.randint(-5, 12)})",
        f"a.quantize(b, {rounding})",
        f"a.to_integral_value(rounding={rounding})",
        "[-a, +a, abs(a), int(a), round(a), float(a), bool(a), str(a), a.normalize()]",
        "[a.as_integer_ratio(), a.adjusted(), a.as_tuple(), a.scaleb(-2), a.compare(b)]",
        "[a.copy_abs(), a.copy_negate(), a.copy_sign(b), a.is_zero(), a.is_signed()]",
        "[a.sqrt(), (a + 1).ln(), (a + 1).log10(), (a % 50).exp(), (a + 1) ** (a % 3)]",
    ]:
        yield on(expression, a, b)


def spelling_cases(rng):
    pieces = [*"0011279aefxXob__.+- \t", "0x", "0b", "inf", "nan", "inity", "٣", "\u2003", "²"]
    text = ascii("".join(rng.choices(pieces, k=rng.randint(0, 5))))
    base = rng.choice([0, 0, 1, 2, 8, 16, 36, 37])
    yield from alone(f"int({text})", f"int({text}, {base})", f"repr(float({text}))")


def seeded(generate, count):
    rng = random.Random(1)
    return [case for _ in range(count) for case in generate(rng)]


def test_random_numbers_agree_with_cpython(tailrace):
    assert_like_cpython(
        tailrace,
        seeded(integer_cases, 30)
        + seeded(float_cases, 20)
        + seeded(decimal_cases, 25)
        + seeded(spelling_cases, 100),
    )


def test_edges_agree_with_cpython(tailrace):
    extremes = ["1e999999999", "-1e-999999999", "0e999999999", "9.9e999999", "1.5e-1000025", "2.50"]
    assert_like_cpython(
        tailrace,
        [on(f"a {op} b", a, b) for op in [*OPERATORS, "<"] for a in extremes for b in extremes]
        + [on("a ** b", a, b) for a in extremes for b in ["2", "3", "0", "0.5", "1e30"]]
        + [on(f"sorted(record.keys() {op} ['b', 'c', 'c'])", 0) for op in "-&|^"]
        + [on("a ** b", a, b) for a in ["1.00", "-1.0", "1e0"] for b in ["3", "-2", "0.5", "1e30"]]
        + alone(
            "[True + True, True & False, True | 2, True ^ True, -True, +True, True.real]",
            "[-2**63 // -1, -2**63 % -1, -(-2**63), abs(-2**63), -2**126 * 2, -2**127 & -2**127]",
            "[1 ** 10**30, (-1) ** (10**30 + 1), 0 ** 10**30, 0 << 2**62, -5 >> 10**30, 0 ** 0]",
            "[1 / 10**323, 3 / 2**1075, 10**400 / 10**399, 0 / -1, -1 / 10**400]",
            "[10**23 == 1e23, 2**53 + 1 > 2.0**53, 10**400 < float('inf'), 2**64 == 2.0**64]",
            "len({1, 1.0, True, 2**70, 2.0**70, 2**70 + 1, 0, -0.0, 10**23, 1e23})",
            "[round(2.5), round(-0.5), round(2.675, 2), round(25, -1), round(1.5, None)]",
            "[int(), float(), bool(), int(b' 12'), float(b'.5'), int('z', base=36), int('0_0', 0)]",
            "[float('1e999') > 1, float('-1e-999'), float('1.'), float('1_0e1_0')]",
            "int('9' * 4300)",
            "[ord('é'), ord(b'a'), chr(0x1F34C), ord(chr(0xD800)), pow(3, -1, 7), pow(2, 0.5)]",
            "[int.from_bytes(b'\\xff\\x01', 'little'), int.from_bytes(b'\\xff\\x01', signed=True)]",
            "['ab' * 3, 2 * [1], (1,) * -1, '' * 2**62, b'a' + b'b', [1] + [2], () + (1,)]",
            "[{'a': 1, 'b': 2} | {'c': 3, 'a': 4}, len('ab' * 5000000 + 'c')]",
            *[f"sorted({{1, 2, 3}} {op} {{2, 4}})" for op in "-&|^"],
            *["10**400 / 1", "float(10**400)", "10.0 ** 400", "0 ** -1", "1 << -1", "1.5 & 1"],
            *["int('9' * 4301)", "str(10**4300)", "int(None)", "int(1, 10)", "float([])"],
            *["ord('ab')", "ord('')", "chr(-1)", "hex(1.0)", "pow(2, -1, 4)", "pow(2, 2, 0)"],
            *["'a' + 1", "[1] + (1,)", "'a' * 1.0", "None + 1", "-'a'", "~1.0", "[1] - [1]"],
        ),
    )


def test_where_it_differs_from_cpython(tailrace):
    huge = "7" * 5000
    expected = {
        # A float is the decimal of its shortest digits.
        on("[a * 1.2, 0.1 + a, a / 0.5, a % 0.2]", "10.50"): "[12.600, 10.60, 21.0, 0.10]",
        on("[a == 19.99, b <= 0.3, b < 0.3]", "19.99", "0.3"): "[true, true, false]",
        on("len({a, 0.1, b, 1e23})", "0.10", "1e23"): "2",
        on("a.quantize(0.01, 'ROUND_HALF_UP')", "2.665"): "2.67",
        on("[a * float('inf'), a < float('inf')]", "1e999"): "[null, true]",
        on("[a, a > b, a - b]", huge, huge[:-1] + "0"): f"[{huge}, true, 7]",
    }
    failing = [
        *alone("9 ** 9 ** 9", "1 << 10**12", "'a' * 10**9", "[0] * 2**62", "(-8) ** 0.5"),
        *alone("pow(3, 10**50000, 10**50000 + 1)", "(1).to_bytes(2**62)"),
        *[on(each, "1e999999999") for each in ["int(a)", "round(a)", "a.as_integer_ratio()"]],
        on("a + 1", "1e99999999999999999999"),
        on("a ** -1", "0.0"),
    ]
    chance = alone("[rand() for _ in 'x' * 200]", "[randint(3) for _ in 'x' * 200]")
    *results, fractions, integers = python_results(tailrace, [*expected, *failing, *chance])
    assert results == [exact(text) for text in expected.values()] + [Failed()] * len(failing)
    assert len(set(fractions)) == 200
    assert all(0 <= float(fraction.text) < 1 for fraction in fractions)
    assert set(integers) == {Number("0"), Number("1"), Number("2")}


def test_a_failure_names_no_value(tailrace):
    expressions = ["int(a)", "float(a)", "a + b", "b / 0", "chr(b)", "format(b, a)", "a % b"]
    cases = [on(expression, '"%(secret)s"', 87654321) for expression in expressions]
    for result in python_results(tailrace, cases):
        assert "secret" not in result.cause
        assert "87654321" not in result.cause
