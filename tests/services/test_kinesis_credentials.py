"""Where the Kinesis sink finds credentials, how it renews them, and how it signs."""

# Fixtures are imported.
# ruff: noqa: F811

import pytest

import sigv4
from fake_kinesis import KEY_ID, REGION, SECRET
from feeds import inserts
from harness import FAILED, MISCONFIGURED
from kinesis_fixtures import (  # noqa: F401
    Piped,
    _no_real_account,
    every,
    fake,
    histories,
    make_fake,
    run,
    versions,
)
from waiting import wait_until

ROLE = "arn:aws:iam::1:role/a+b"
WEB_IDENTITY = {"AWS_WEB_IDENTITY_TOKEN_FILE": "token", "AWS_ROLE_ARN": ROLE}

# From AWS's Signature Version 4 test suite: the method, further headers, body and signature.
VECTORS = {
    "get-vanilla": (
        ("GET", {}, b""),
        "5fa00fa31553b73ebf1942676e86291e8372ff2a2260956d9b8aae1d763fbf31",
    ),
    "get-header-value-trim": (
        ("GET", {"my-header1": " value1", "my-header2": '"a   b   c"'}, b""),
        "acc3ed3afb60bb290fc8d2dd0098b9911fcaa05412b367055dee359757a9c736",
    ),
    "post-vanilla": (
        ("POST", {}, b""),
        "5da7c1a2acd57cee7505fc6676e4e544621c30862966e37dddb68e92efbe5d6b",
    ),
    "post-x-www-form-urlencoded": (
        ("POST", {"content-type": "application/x-www-form-urlencoded"}, b"Param1=value1"),
        "ff11897932ad3f4e8b18135d722051e5ac45fc38421b1da7b9d196a0fe09473a",
    ),
}


@pytest.mark.parametrize("name", VECTORS)
def test_the_fakes_signer_matches_a_published_vector(name):
    (method, headers, body), signature = VECTORS[name]
    headers = {"host": "example.amazonaws.com", "x-amz-date": "20150830T123600Z", **headers}
    keys = ("AKIDEXAMPLE", "wJalrXUtnFEMI/K7MDENG+bPxRfiCYEXAMPLEKEY")
    assert sigv4.authorization(method, "/", headers, body, *keys, "us-east-1", "service") == (
        "AWS4-HMAC-SHA256 Credential=AKIDEXAMPLE/20150830/us-east-1/service/aws4_request, "
        f"SignedHeaders={';'.join(sorted(headers))}, Signature={signature}"
    )


def profile(fake, name, key_id):
    """Makes the fake accept a new key, and gives its part of a shared file."""
    secret, token = fake.keys[key_id] = (f"secret/{key_id}", f"token+{key_id}==")
    lines = [f"[{name}]", "# aws_access_key_id = old", f"aws_access_key_id={key_id}"]
    lines += [f"aws_secret_access_key = {secret}", f"aws_session_token = {token}", ""]
    return "\r\n".join(lines)


def give_identity(tailrace, fake, token):
    tailrace.write("token.new", token + "\n").replace(tailrace.folder / "token")
    fake.identity = token


def used(fake):
    return {key_id for _, key_id in fake.calls}


def test_the_order_of_the_sources(tailrace, fake):
    def key_for(env, **options):
        fake.calls.clear()
        run(tailrace, fake.sink(**({"keys": False} | options)), inserts(1), env=env)
        (key_id,) = used(fake)
        return key_id

    tailrace.write(".aws/credentials", profile(fake, "dev", "DEV") + profile(fake, "default", "A"))
    tailrace.write("other", profile(fake, "default", "OTHER"))
    give_identity(tailrace, fake, "a.b&c=d")
    fake.keys["ENV"] = ("secret", "token")
    env = {"AWS_ACCESS_KEY_ID": "ENV", "AWS_SECRET_ACCESS_KEY": "secret"}
    env |= {"AWS_SESSION_TOKEN": "token", **WEB_IDENTITY}

    assert key_for({}) == "A"
    assert key_for({"AWS_PROFILE": "dev"}) == "DEV"
    assert key_for({"AWS_SHARED_CREDENTIALS_FILE": "other"}) == "OTHER"
    assert key_for(WEB_IDENTITY) == "ASIA1"
    assert key_for(env) == "ENV"
    assert key_for(env, profile="dev") == "DEV"
    assert key_for(env, credentials_file="other") == "OTHER"
    assert key_for(env, keys=True) == KEY_ID
    assert [(form["RoleArn"], form["RoleSessionName"]) for form in fake.exchanges] == [
        (ROLE, "tailrace")
    ]


def test_the_region_comes_from_the_environment(tailrace, fake):
    sink = {name: value for name, value in fake.sink().items() if name != "region"}
    run(tailrace, sink, inserts(1), env={"AWS_REGION": REGION})
    assert len(fake.records) == 1


def test_without_credentials_it_says_where_it_looked(tailrace, fake):
    result = run(tailrace, fake.sink(keys=False), inserts(1), status=MISCONFIGURED)
    result.assert_says("access_key_id", "AWS_ACCESS_KEY_ID", "AWS_WEB_IDENTITY_TOKEN_FILE")
    result.assert_says('profile "default"', ".aws/credentials")
    assert not fake.calls


def test_a_wrong_secret_is_an_error_that_shows_no_secret(tailrace, fake):
    fake.keys[KEY_ID] = (SECRET, "session/token")
    sink = fake.sink(secret_access_key="hunter2", session_token="session/token")
    result = run(tailrace, sink, inserts(1), status=MISCONFIGURED)
    result.assert_says("InvalidSignatureException", "the pipeline")
    result.assert_hides("hunter2", "session/token")


def test_fixed_credentials_that_expire_stop_the_run(tailrace, fake):
    fake.faults.append((400, "ExpiredTokenException"))
    run(tailrace, fake.sink(), inserts(1), status=FAILED).assert_says("have expired")


@pytest.mark.parametrize("end", ["expired", "revoked"])
def test_the_shared_file_is_read_again(tailrace, fake, end):
    tailrace.write(".aws/credentials", profile(fake, "default", "FIRST"))
    piped = Piped(tailrace, fake.sink(keys=False))
    piped.send(versions([1], [1]))
    wait_until(lambda: fake.records, "the first record")
    as_on_windows = "\ufeff" + profile(fake, "default", "SECOND").lstrip().replace("\n", "\r\n")
    tailrace.write(".aws/credentials", as_on_windows)
    if end == "expired":
        fake.expired.add("FIRST")
    else:
        del fake.keys["FIRST"]
    piped.send(versions([1], [2]))
    piped.finish().assert_hides("secret/", "token+")
    assert histories(fake.records) == every([1], [1, 2])
    assert fake.calls[-1] == ("PutRecords", "SECOND")


def test_an_expired_role_is_assumed_again_with_the_new_token(tailrace, fake):
    give_identity(tailrace, fake, "first.identity")
    piped = Piped(tailrace, fake.sink(keys=False), env=WEB_IDENTITY)
    piped.send(versions([1], [1]))
    wait_until(lambda: fake.records, "the first record")
    give_identity(tailrace, fake, "second.identity")
    fake.expired.add("ASIA1")
    fake.sts_faults.extend([(503, "ServiceUnavailable"), (400, "IDPCommunicationError")])
    piped.send(versions([1], [2]))
    result = piped.finish()
    result.assert_says("STS answers ServiceUnavailable")
    result.assert_hides(".identity", "lent/")
    assert histories(fake.records) == every([1], [1, 2])
    assert fake.calls[-1] == ("PutRecords", "ASIA2")


def test_a_role_is_renewed_without_being_refused(tailrace, fake):
    give_identity(tailrace, fake, "identity")
    fake.lifetime = 2
    piped = Piped(tailrace, fake.sink(keys=False), env=WEB_IDENTITY)

    def renewed():
        piped.send(versions([1], [1]))
        return "ASIA2" in used(fake)

    wait_until(renewed, "new credentials")
    assert "waiting for" not in piped.finish().err


def test_a_refused_identity_is_an_error(tailrace, fake):
    tailrace.write("token", "wrong.identity")
    sink = fake.sink(keys=False)
    result = run(tailrace, sink, inserts(1), env=WEB_IDENTITY, status=MISCONFIGURED)
    result.assert_says("InvalidIdentityToken", "trust policy")
    result.assert_hides("wrong.identity")
