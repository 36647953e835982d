"""One Kinesis stream and STS on loopback, with the faults that the emulators lack.

It checks every signature and limit, and stores each request's records in a random order.
"""

import base64
import hashlib
import json
import random
import re
import ssl
import threading
import time
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qsl

import sigv4

REGION = "eu-west-1"
KEY_ID, SECRET = "AKIDFAKE", "fake/secret+key"
THROTTLED = "ProvisionedThroughputExceededException"
HASH_KEYS = 2**128


class Record(NamedTuple):
    shard: str
    key: str
    data: bytes


@dataclass
class Shard:
    id: str
    keys: range
    parents: list = field(default_factory=list)
    open: bool = True

    def describe(self):
        numbers = {"StartingSequenceNumber": "0"}
        return {
            "ShardId": self.id,
            "HashKeyRange": {
                "StartingHashKey": str(self.keys.start),
                "EndingHashKey": str(self.keys.stop - 1),
            },
            "SequenceNumberRange": numbers | ({} if self.open else {"EndingSequenceNumber": "9"}),
            **dict(zip(["ParentShardId", "AdjacentParentShardId"], self.parents, strict=False)),
        }


class RefusalError(Exception):
    """Its arguments are a status and an error's code."""


class FakeKinesis:
    """`faults` is used up by PutRecords, one for each request. Each is one of:

    (status, code)  The whole call fails.
    "drop"          The connection closes, and nothing is stored.
    "store, drop"   The records are stored, and the connection closes.
    "hang"          No answer ever comes.
    "garble"        A 200 with no results, and nothing is stored.
    None            No fault.
    """

    def __init__(self, shards=4, stream="changes", tls=None):
        self.stream = stream
        self.status = "ACTIVE"
        self.shards = []
        self._made = 0
        for number in range(shards):
            self._add(range(HASH_KEYS * number // shards, HASH_KEYS * (number + 1) // shards))
        self.faults = deque()
        self.failure_rate = 0  # Of single records.
        self.record_errors = [THROTTLED, "InternalFailure"]
        self.record_limit = 1 << 20
        self.gate = None  # Called before each PutRecords, outside the lock.

        self.keys = {KEY_ID: (SECRET, None)}  # To the secret and the session token.
        self.expired = set()
        self.identity = None  # The web-identity token that STS accepts.
        self.sts_faults = deque()
        self.lifetime = 3600
        self.exchanges = []

        self.records = []  # In the order of their storing.
        self.batches = []  # The number of records in each PutRecords.
        self.calls = []  # Each one's action and key ID.
        self.connections = set()  # Those that carried a PutRecords.
        self.violations = []

        self.lock = threading.Lock()
        self.closing = threading.Event()
        self._random = random.Random(1)
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.fake = self
        if tls:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(tls.server, tls.server_key)
            self._server.socket = context.wrap_socket(self._server.socket, server_side=True)
        self.endpoint = f"http{'s' if tls else ''}://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()

    def close(self):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()

    def sink(self, keys=True, **options):
        """Both endpoints are always set, so that no request can leave this machine."""
        sink = {"type": "kinesis", "stream": self.stream, "region": REGION}
        sink |= {"endpoint": self.endpoint, "sts_endpoint": self.endpoint}
        if keys:
            sink |= {"access_key_id": KEY_ID, "secret_access_key": SECRET}
        return sink | options

    def open_shards(self):
        return sorted((s for s in self.shards if s.open), key=lambda shard: shard.keys.start)

    def split(self, index):
        with self.lock:
            parent = self.open_shards()[index]
            parent.open = False
            middle = (parent.keys.start + parent.keys.stop) // 2
            self._add(range(parent.keys.start, middle), parent.id)
            self._add(range(middle, parent.keys.stop), parent.id)

    def merge(self, index):
        with self.lock:
            low, high = self.open_shards()[index : index + 2]
            low.open = high.open = False
            self._add(range(low.keys.start, high.keys.stop), low.id, high.id)

    def forget_closed_shards(self):
        self.shards = [shard for shard in self.shards if shard.open]

    def _add(self, keys, *parents):
        self.shards.append(Shard(f"shardId-{self._made:012}", keys, list(parents)))
        self._made += 1

    def require(self, condition, what):
        if not condition:
            self.violations.append(what)
            raise RefusalError(400, "ValidationException")

    def authenticate(self, path, headers, body):
        given = headers.get("Authorization", "")
        found = re.search(r"Credential=(\w+)/.*SignedHeaders=([\w;-]+)", given)
        self.require(found, "no signature")
        key_id, names = found[1], found[2].split(";")
        needed = {"host", *(name.lower() for name in headers if name.lower().startswith("x-amz"))}
        self.require(needed <= set(names), "a header is not signed")
        self.require(all(name in headers for name in names), "a signed header is not sent")
        secret, token = self.keys.get(key_id, (None, None))
        if secret is None or headers.get("X-Amz-Security-Token") != token:
            raise RefusalError(400, "UnrecognizedClientException")
        signed = {name: headers[name] for name in names}
        scope = (REGION, "kinesis")
        if given != sigv4.authorization("POST", path, signed, body, key_id, secret, *scope):
            raise RefusalError(400, "InvalidSignatureException")
        if key_id in self.expired:
            raise RefusalError(400, "ExpiredTokenException")
        return key_id

    def describe(self, request):
        after = request.get("ExclusiveStartShardId", "")
        rest = [shard.describe() for shard in self.shards if shard.id > after]
        page = {"Shards": rest[:100], "HasMoreShards": len(rest) > 100}
        return {"StreamDescription": {"StreamStatus": self.status, **page}}

    def put(self, request):
        entries = [(e, base64.b64decode(e["Data"], validate=True)) for e in request["Records"]]
        sizes = [len(data) + len(entry["PartitionKey"].encode()) for entry, data in entries]
        self.require(0 < len(entries) <= 500, "the number of records")
        self.require(max(sizes) <= self.record_limit, "a record's size")
        self.require(len(sizes) == 1 or sum(sizes) <= 5_000_000, "a request's size")
        self.batches.append(len(entries))
        results = [None] * len(entries)
        for index in self._random.sample(range(len(entries)), len(entries)):
            results[index] = self._store(*entries[index])
        return {"FailedRecordCount": sum("ErrorCode" in r for r in results), "Records": results}

    def _store(self, entry, data):
        key = entry["PartitionKey"]
        self.require(0 < len(key) <= 256, "a partition key's length")
        place = entry.get("ExplicitHashKey", str(int(hashlib.md5(key.encode()).hexdigest(), 16)))
        self.require(re.fullmatch(r"0|[1-9]\d*", place), "a hash key's form")
        if self._random.random() < self.failure_rate:
            return {"ErrorCode": self._random.choice(self.record_errors), "ErrorMessage": key}
        place = int(place)
        (shard,) = (shard for shard in self.shards if shard.open and place in shard.keys)
        self.records.append(Record(shard.id, key, data))
        return {"ShardId": shard.id, "SequenceNumber": str(len(self.records))}

    def exchange(self, form):
        self.require(form["Action"] == "AssumeRoleWithWebIdentity", "the action at STS")
        if self.sts_faults:
            raise RefusalError(*self.sts_faults.popleft())
        if form["WebIdentityToken"] != self.identity:
            raise RefusalError(400, "InvalidIdentityToken")
        self.exchanges.append(form)
        number = len(self.exchanges)
        key_id, secret, token = f"ASIA{number}", f"lent/secret{number}", f"lent/token+{number}=="
        self.keys[key_id] = (secret, token)
        end = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() + self.lifetime))
        return f"""<AssumeRoleWithWebIdentityResponse><AssumeRoleWithWebIdentityResult>
            <Credentials>
              <SessionToken>{token}</SessionToken><SecretAccessKey>{secret}</SecretAccessKey>
              <Expiration>{end}</Expiration><AccessKeyId>{key_id}</AccessKeyId>
            </Credentials>
          </AssumeRoleWithWebIdentityResult></AssumeRoleWithWebIdentityResponse>"""


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *args):
        pass

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        target = self.headers.get("X-Amz-Target")
        try:
            if target:
                self._kinesis(self.server.fake, target.removeprefix("Kinesis_20131202."), body)
            else:
                self._answer(200, self.server.fake.exchange(dict(parse_qsl(body.decode()))))
        except RefusalError as refusal:
            status, code = refusal.args
            echo = f"{self.headers} {body[:2000].decode()}"  # As a signature mismatch does.
            xml = f"<Error><Code>{code}</Code><Message>{echo}</Message></Error>"
            self._answer(status, {"__type": f"fake#{code}", "message": echo} if target else xml)

    def _kinesis(self, fake, action, body):
        fake.require(self.headers["Content-Type"] == "application/x-amz-json-1.1", "the type")
        fake.require(self.path != "/moved", "a redirect was followed")
        fake.calls.append((action, fake.authenticate(self.path, self.headers, body)))
        request = json.loads(body)
        if request["StreamARN" if fake.stream.startswith("arn:") else "StreamName"] != fake.stream:
            raise RefusalError(400, "ResourceNotFoundException")
        if action == "DescribeStream":
            with fake.lock:
                answer = fake.describe(request)
            self._answer(200, answer)
        else:
            fake.require(action == "PutRecords", f"the action {action}")
            fake.connections.add(self.client_address)
            self._put(fake, request)

    def _put(self, fake, request):
        if fake.gate:
            fake.gate()
        with fake.lock:
            fault = fake.faults.popleft() if fake.faults else None
            answer = fake.put(request) if fault in (None, "store, drop") else {"Records": []}
        if isinstance(fault, tuple):
            raise RefusalError(*fault)
        if fault in (None, "garble"):
            self._answer(200, answer)
            return
        self.close_connection = True
        if fault == "hang":
            fake.closing.wait()

    def _answer(self, status, content):
        body = (content if isinstance(content, str) else json.dumps(content)).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Location", "/moved")
        self.end_headers()
        self.wfile.write(body)
