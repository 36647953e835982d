"""`fake`: the shapes of its values, its seeds and its locales."""

import datetime
import ipaddress
import json
import re
import uuid
from decimal import Decimal

import pytest

from expressions import Failed, Number, python_results, refusal

LOCALES = "en_US en_GB en_CA en_AU en_IN de_DE fr_FR es_ES it_IT pt_BR nl_NL ja_JP"
NAME = r"[A-Z][a-z]+"
DOMAIN = r"([a-z-]+\.)*(example\.(com|net|org)|[a-z-]+\.example)"
EMAIL = rf"[a-z][a-z0-9._]+@{DOMAIN}"
SENTENCE = r"[A-Z][a-z]*( [a-z]+)*\."


def draws(tailrace, calls, locales=("en_US",), count=40):
    """For each call, its results as texts."""
    record = json.dumps({"seeds": list(range(count))})
    cases = [(f"[fake.seed_instance(s) or str(fake.{c}) for s in seeds]", record) for c in calls]
    return dict(zip(calls, python_results(tailrace, cases, locales=locales), strict=True))


def assert_shapes(tailrace, shapes, **options):
    """A shape is a pattern or a test. No provider may always give one value."""
    for call, texts in draws(tailrace, shapes, **options).items():
        shape = shapes[call]
        fits = re.compile(shape).fullmatch if isinstance(shape, str) else shape
        assert [text for text in texts if not fits(text)] == [], call
        assert len(set(texts)) > 1, call


def passes_luhn(digits):
    products = (int(digit) * (1 + place % 2) for place, digit in enumerate(reversed(digits)))
    return sum(sum(divmod(product, 10)) for product in products) % 10 == 0


def is_iban(text):
    return int("".join(str(int(c, 36)) for c in text[4:] + text[:4])) % 97 == 1


def within(least, most, read=Decimal):
    return lambda text: least <= read(text) <= most


def test_people_places_and_accounts(tailrace):
    assert_shapes(
        tailrace,
        {
            **dict.fromkeys(["name()", "name_male()", "name_female()"], f"{NAME} {NAME}"),
            **dict.fromkeys(["first_name()", "first_name_male()", "last_name()"], NAME),
            **dict.fromkeys(["city()", "state()", "country()", "job()"], r"[A-Z][A-Za-z ]+"),
            **dict.fromkeys(["email()", "safe_email()", "free_email()", "company_email()"], EMAIL),
            **dict.fromkeys(["postcode()", "zipcode()"], r"\d{5}"),
            **dict.fromkeys(["state_abbr()", "country_code()"], "[A-Z]{2}"),
            **dict.fromkeys(["country_code('alpha-3')", "currency_code()"], "[A-Z]{3}"),
            "prefix()": r"Mr\.|Mrs\.|Ms\.|Miss|Dr\.",
            "email(domain='a.test')": r"[\w.]+@a\.test",
            "phone_number()": r"[-+(). \d]{12,15}",
            "msisdn()": r"\d{13}",
            "ssn()": r"(?!000|666|9)\d{3}-(?!00)\d\d-(?!0000)\d{4}",
            "address()": r"\d+ .+\n.+, [A-Z]{2} \d{5}",
            "latitude()": within(-90, 90),
            "longitude()": within(-180, 180),
            "credit_card_number()": passes_luhn,
            "credit_card_number(card_type='amex')": r"3[47]\d{13}",
            "credit_card_security_code('amex')": r"\d{4}",
            "credit_card_expire()": r"(0[1-9]|1[012])/\d\d",
            "uuid4()": lambda text: uuid.UUID(text).version == 4,
            "md5()": "[0-9a-f]{32}",
            "sha256()": "[0-9a-f]{64}",
            "ipv4()": lambda text: ipaddress.IPv4Address(text).is_global,
            "ipv4(private=True)": lambda text: ipaddress.IPv4Address(text).is_private,
            "ipv4(network=True, address_class='b')": ipaddress.IPv4Network,
            "ipv6()": ipaddress.IPv6Address,
            "ipv6(network=True)": ipaddress.IPv6Network,
            "mac_address()": "[0-9a-f][02468ace](:[0-9a-f]{2}){5}",
            "url()": f"https?://{DOMAIN}/",
            "url(['ftp'])": f"ftp://{DOMAIN}/",
            "domain_name(2)": r"([a-z-]+\.){2}example",
            "hostname()": rf"[a-z]+-\d\d\.{DOMAIN}",
            "password(4)": r"(?=.*\d)(?=.*[a-z])(?=.*[A-Z])(?=.*[\W_]).{4}",
            "password(special_chars=False, upper_case=False)": "[a-z0-9]{10}",
            "hex_color()": "#[0-9a-f]{6}",
        },
    )


def test_numbers_and_texts(tailrace):
    assert_shapes(
        tailrace,
        {
            **dict.fromkeys(["boolean()", "pybool()"], "True|False"),
            **dict.fromkeys(["pyint()", "random_int()"], r"\d{1,4}"),
            "pyint(min_value=-10, max_value=11, step=10)": "-10|0|10",
            "random_int(-2**63, 2**63 - 1)": r"-?\d+",
            "random_number(digits=25, fix_len=True)": r"[1-9]\d{24}",
            "random_digit()": r"\d",
            "pydecimal(left_digits=3, right_digits=2, positive=True)": r"\d{1,3}\.\d\d",
            "pydecimal(2, 20, False)": r"-\d\d?\.\d{20}",
            "pydecimal(right_digits=2, min_value=0.07, max_value=0.08)": r"0\.0[78]",
            "pyfloat(min_value=-2, max_value=-1)": within(-2, -1),
            "pyfloat(min_value=1000)": within(1000, 10**15),
            "pystr()": "[a-zA-Z]{20}",
            "pystr(1, 3, prefix='<', suffix='>')": "<[a-zA-Z]{1,3}>",
            "random_letter()": "[a-zA-Z]",
            "random_element(elements=('x', 2))": "x|2",
            "random_sample([1, 2], 2)": r"\[1, 2]|\[2, 1]",
            "random_elements('ab', length=2)": r"\['[ab]', '[ab]']",
            "numerify('#%$!@?{|')": r"\d[1-9][2-9]\d?[1-9]?\?\{\|",
            "lexify('?#', letters='éß')": "[éß]#",
            "bothify()": r"\d\d [a-zA-Z]{2}",
            "hexify(upper=True)": "[0-9A-F]{4}",
            "word()": "[a-z]+",
            "word(ext_word_list=['a', 'b'])": "a|b",
            "words(2, part_of_speech='verb', unique=True)": r"\[('\w+'), (?!\1)'\w+']",
            "sentence(3, variable_nb_words=False)": r"[A-Z]\w+ \w+ \w+\.",
            "paragraph()": f"{SENTENCE}( {SENTENCE})+",
            "paragraphs(2)": r"\['[^']+', '[^']+']",
            "text()": f"(?=.{{150,200}}$){SENTENCE}( {SENTENCE})+",
            "text(max_nb_chars=5)": r"\w{1,4}\.",
        },
    )


def test_dates(tailrace):
    today = datetime.date.today()

    def days_away(least, most):
        """Allows for midnight to pass during the test."""
        return within(
            least, most + 1, lambda text: (datetime.date.fromisoformat(text) - today).days
        )

    assert_shapes(
        tailrace,
        {
            "date()": days_away((datetime.date(1970, 1, 1) - today).days, 0),
            "date('%Y', end_datetime=datetime.date(1972, 6, 1))": "197[012]",
            "date_of_birth(minimum_age=18, maximum_age=18)": days_away(-19 * 366, -18 * 365),
            "date_between('-1w+2d', 'today')": days_away(-5, 0),
            "date_between(end_date=datetime.timedelta(3), start_date=1)": days_away(1, 3),
            "past_date()": days_away(-30, -1),
            "future_date()": days_away(1, 30),
            "date_this_century()": r"20\d\d-\d\d-\d\d",
            "date_time(datetime.UTC)": r"[-\d]{10} [:\d]{8}\+00:00",
            "date_time_between('-1y', '+1y')": datetime.datetime.fromisoformat,
            "iso8601()": r"[-\d]{10}T[:\d]{8}",
        },
    )


def test_arguments_that_cannot_be_met(tailrace):
    calls = """pyint(2,1) pyint(step=0) pyint('1') pystr(max_chars=-1) pystr(max_chars=10**12)
        pydecimal(left_digits=1,min_value=10) pyfloat(min_value=float('nan')) random_element([])
        random_sample([1],2) lexify('?','') password(3) text(4) words(10**12) sentence(10**18)
        credit_card_number('x') ipv4(address_class='d') date_between('now','-1d') date_between('1y')
        date_between('-99999y') date_of_birth(maximum_age=10**18) date_time(end_datetime=2**62)"""
    cases = [(f"fake.{call}", "{}") for call in calls.split()]
    assert python_results(tailrace, cases) == [Failed()] * len(cases)


def test_equal_seeds_give_equal_values_in_every_run(tailrace):
    expression = "fake.seed_instance(id) or [fake.name(), fake.uuid4(), fake.date_time()]"
    groups = [
        ["1", "1.00", "true"],
        ['"ada"', '"ada"'],
        ["1.5", "15e-1"],
        ["null"],
        ["[1,2]", "[1.0,2]"],
        ["[2,1]"],
        ['{"a":1,"b":2}', '{"b":2,"a":1}'],
        ['{"a":2,"b":1}'],
    ]
    cases = [(expression, f'{{"id":{seed}}}') for group in groups for seed in group]
    found = iter(python_results(tailrace, cases, locales=["en", "fr-FR", "ja_JP"]))
    by_group = [{tuple(next(found)) for _ in group} for group in groups]
    assert [len(values) for values in by_group] == [1] * len(groups)
    assert len(set.union(*by_group)) == len(groups)


def test_a_seed_keeps_its_meaning_between_releases(tailrace):
    case = ("fake.seed_instance('ada') or [fake.name(), fake.pyint()]", "{}")
    assert python_results(tailrace, [case]) == [["Sean Ford", Number("3296")]]


def test_every_locale(tailrace):
    filled_in = r"[^{}|#%$?^]+"
    calls = ["name()", "prefix()", "address()", "company()", "phone_number()", "ssn()", "state()"]
    shapes = {**dict.fromkeys(calls, filled_in), "company_email()": EMAIL, "iban()": is_iban}
    assert_shapes(tailrace, shapes, locales=LOCALES.split(), count=300)


def test_several_locales_are_all_drawn_from(tailrace):
    ibans = draws(tailrace, ["iban()"], locales=["de_DE", "nl-NL"])["iban()"]
    assert {(iban[:2], len(iban)) for iban in ibans} == {("DE", 22), ("NL", 18)}


@pytest.mark.parametrize(("call", "named"), [("horoscope()", "horoscope"), ("name(age=1)", "age")])
def test_what_is_unsupported_is_named_at_start(tailrace, call, named):
    assert named in refusal(tailrace, f"fake.{call}")
