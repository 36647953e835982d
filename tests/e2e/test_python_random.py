"""Random expressions give what CPython gives. TAILRACE_SEEDS scales how many."""

import json
import random
import re

from expressions import assert_like_cpython
from scenarios import SEEDS

TEXTS = ["", "a", "Ab c", " x,y,,z ", "42", "-1.5", "ßtraße", "ΟΔΟΣ", "żół 🚢", "a\tb\n", "it's"]
INTEGERS = [0, 1, 2, -1, -7, 10, 255, 2**31, 2**63 - 1, -(2**63), 2**64, -(10**25)]
DECIMALS = ["0.0", "19.99", "-0.50", "2.5", "1234567.891", "0.001", "3.000"]

LEAVES = {
    "int": ["i", "j", "record['i']", "_.get('gone', j)", "d.get('a', 0)", *map(str, INTEGERS)],
    "small": ["k", "0", "1", "2", "3", "-1", "-2", "5"],
    "float": ["float(k)", "float(p)", "0.1", "2.5", "-1e16", "1e-7", "3.0"],
    "decimal": ["p", "q"],
    "bool": ["b", "True", "False", "('s' in record)"],
    "str": ["s", "t", "_['s']", *map(repr, TEXTS)],
    "ints": ["ns", "[]", "[3, 1, 2]"],
    "strs": ["ws", "['a', 'B']"],
    "dict": ["d", "{}", "{'a': 1, '': 2}"],
    "set": ["set(ns)", "{1, 2}", "set()"],
    "date": ["datetime.date.fromisoformat(day)", "datetime.date(2032, 2, 29)"],
    "order": ["==", "!=", "<", "<=", ">", ">="],
    "pad": ["", ">8", "*^9", "<{k % 9}"],
    "name": ["s", "t", "i", "p", "b", "ns", "ws", "d", "nothing"],
}

# `$type` stands for an expression of that type, and `$$type` for one in brackets. Without them it
# binds as precedence decides, and may well get another type. Python has no arithmetic between a
# float and a decimal, and a set's order is its own, so no form shows either.
FORMS = {
    "int": """
        $int + $int ; $int - $int ; $$int * $$int ; $int // $int ; $int % $int ; $$int ** (k % 4)
        $int & $int ; $int | $int ; $int ^ $int ; ($$int << k % 70) ; $int >> $small ; -$int ; ~$int
        len($str) ; len($ints) ; len($set) ; len($dict) ; int($str) ; int($float) ; int($decimal)
        abs($int) ; sum($ints) ; min($int, $int) ; max($ints, default=$int) ; round($float)
        $$ints[$small] ; $$dict[$str] ; $$dict.get($str, $int) ; $$ints.count($int) ; +$$bool
        $$str.find($str) ; $$str.rfind($str, $small) ; $$str.count($str) ; $$ints.index($int)
        round($int, $small) ; $$int.bit_length() ; $$date.year ; ($$date - $$date).days
        ord($$str[0]) ; divmod($int, $int)[1] ; $$date.isoweekday()""",
    "float": """
        $float + $float ; $float - $int * 1.0 ; $float * $float ; $float / $float ; $$int / $$int
        $float // $float ; $float % $float ; -$float ; float($int) ; float($decimal) ; abs($float)
        round($float, $small) ; max($float, $float) ; float($str)""",
    "decimal": """
        $decimal + $decimal ; $decimal - $$int ; $decimal * $decimal ; $decimal / $decimal
        $decimal // $decimal ; $decimal % $decimal ; -$decimal ; abs($decimal) ; ($$int * $decimal)
        round($decimal, $small) ; sum([$decimal, $decimal]) ; min($decimal, $decimal)""",
    "bool": """
        $int $order $int ; $int $order $int $order $int ; $$float $order $$int ; not $bool
        $$decimal $order $$int ; $str $order $str ; $$ints $order $$ints ; $$set $order $$set
        $$dict == $$dict ; $$date $order $$date ; $bool and $bool or $bool ; $$bool & $$bool
        $int in $ints ; $str not in $str ; $str in $dict ; $int in $set ; $str in $strs
        $$any is None ; bool($any) ; not $any ; any($ints) ; all(x > $small for x in $$ints)
        $$str.startswith($str) ; $$str.endswith(($str, $str)) ; $$str.isalpha() ; $$str.isdigit()
        $$str.islower() ; $$str.istitle() ; $$set.issubset($ints) ; $$set.isdisjoint($set)
        isinstance($any, (int, list))""",
    "str": """
        $str + $str ; $$str * $small ; $$str[$small] ; $$str[$small:] ; $$str[:$int] ; str($any)
        $$str[$small:$small:$small] ; $$str[::$small] ; repr($any) ; ascii($str) ; hex($int)
        $$str.lower() ; $$str.upper() ; $$str.title() ; $$str.capitalize() ; $$str.swapcase()
        $$str.casefold() ; $$str.strip() ; $$str.lstrip($str) ; $$str.replace($str, $str)
        $$str.zfill($small) ; $$str.center(9, '.') ; $$str.removeprefix($str) ; $$strs[$small]
        $$str.join($strs) ; $$str.partition($str)[$small] ; $$str.encode().hex() ; md5($str)
        sha256($str)[:6] ; max($strs, key=len) ; json.dumps([$int, $float, $str, $dict])
        '%s|%5r|%04d' % ($any, $str, $int) ; '%.2f %e %x' % ($float, $float, $int)
        format($int, '+,d') ; format($float, '.3g') ; format($decimal, '>12,.1f')
        f'{$name}-{$name!r:$pad}' ; f'{s:$pad}{$name=}' ; f'{i:#x}{p:.1%}'
        $$date.isoformat() ; $$date.strftime('%a %d %b %j')""",
    "ints": """
        [$int, $int] ; [*$$ints, $int] ; $ints + $ints ; $$ints * $small ; $$ints[$small:$small]
        $$ints[::$small] ; sorted($set) ; sorted($ints, key=abs, reverse=$bool)
        list($$str.encode()) ; [len(s) for s in $$strs]
        list(range($small, $small, $small)) ; list(reversed($ints)) ; list($$dict.values())
        [$int for i in $$ints if $$bool] ; [u * v for u in $$ints for v in $$ints]
        [$int for i, (s, j) in enumerate(zip($strs, $ints))] ; json.loads(json.dumps($ints))""",
    "strs": """
        [$str, $str] ; $$str.split() ; $$str.split($str) ; $$str.rsplit(',', $small) ; list($str)
        $$str.splitlines() ; sorted($strs) ; sorted($strs, key=str.lower) ; list($dict)
        [$str for s in $$strs] ; [$str for s, *ns in $$dict.items() if $$bool]""",
    "dict": """
        {$str: $int, $str: $int} ; {**$$dict, $str: $int} ; $$dict | $$dict ; dict($dict, a=$int)
        dict(zip($strs, $ints)) ; dict.fromkeys($strs, $int) ; $$dict.copy()
        {$str: $int for s, i in $$dict.items()}""",
    "set": """
        {$int, $int} ; set($ints) ; $set | $set ; $set & $set ; $set - $set ; $set ^ $set
        $$set.union($ints) ; $$set.intersection($ints) ; $$set.difference($ints, $set)
        $$set.symmetric_difference($ints)""",
    "date": """
        $date + datetime.timedelta(days=$small) ; $$date.replace(month=$small)
        max($date, $date)""",
}
FOR_ANY_TYPE = ["($T if $$any else $T)", "($T or $T)", "($T and $T)", "[$T, $T][$bool]"]
SHOWN = ["int", "float", "decimal", "bool", "str", "ints", "strs", "dict", "date"]


def random_expression(rng, kind, depth):
    if kind == "any":
        return "nothing" if rng.random() < 0.1 else random_expression(rng, rng.choice(SHOWN), depth)
    if kind not in FORMS or depth == 0 or rng.random() < 0.15:
        return rng.choice(LEAVES[kind])
    if rng.random() < 0.1:
        form = rng.choice(FOR_ANY_TYPE).replace("T", kind)
    else:
        form = rng.choice(re.split(r" ; |\n +", FORMS[kind].strip()))

    def operand(match):
        text = random_expression(rng, match[2], depth - 1)
        return f"({text})" if match[1] else text

    return re.sub(r"\$(\$?)([a-z]+)", operand, form)


def random_record(rng):
    record = {
        "i": rng.choice(INTEGERS),
        "j": rng.randint(-99, 99),
        "k": rng.randint(-3, 9),
        "b": rng.random() < 0.5,
        "s": rng.choice(TEXTS) + rng.choice(TEXTS),
        "t": rng.choice(TEXTS),
        "ns": rng.choices(INTEGERS, k=rng.choice([0, 2, 4, 12])),
        "ws": rng.choices(TEXTS, k=rng.randint(0, 4)),
        "d": {key: rng.choice(INTEGERS) for key in rng.sample(TEXTS, rng.choice([0, 3, 10]))},
        "day": f"20{rng.randint(10, 40)}-0{rng.randint(1, 9)}-{rng.randint(10, 28)}",
        "nothing": None,
    }
    return f'{json.dumps(record)[:-1]}, "p": {rng.choice(DECIMALS)}, "q": {rng.choice(DECIMALS)}}}'


def random_case(seed):
    rng = random.Random(seed)
    return random_expression(rng, "any", rng.randint(1, 4)), random_record(rng)


def test_random_expressions_agree_with_cpython(tailrace):
    assert_like_cpython(tailrace, [random_case(seed) for seed in range(SEEDS * 10)])
