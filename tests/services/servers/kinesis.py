"""The kinesalite emulator, and a client's view of it."""

import base64
import itertools
import json
from contextlib import closing
from http.client import HTTPConnection
from typing import NamedTuple

from harness import PATIENCE
from ports import free_port, is_listening
from servers.daemon import Daemon
from servers.installed import download

# kinesalite's own command listens on every interface.
SCRIPT = """
const [library, port] = process.argv.slice(1);
const options = {createStreamMs: 0, deleteStreamMs: 0, updateStreamMs: 0, shardLimit: 100000};
require(library)(options).listen(Number(port), "127.0.0.1");
"""
# It wants the parts of a signature, and checks none of them.
HEADERS = {
    "Content-Type": "application/x-amz-json-1.1",
    "X-Amz-Date": "20200101T000000Z",
    "Authorization": "AWS4-HMAC-SHA256 Credential=test, SignedHeaders=host, Signature=0",
}


class Record(NamedTuple):
    key: str
    data: bytes
    sequence: int


class Kinesis(Daemon):
    """Takes any credentials, and keeps its streams in memory."""

    region = "us-east-1"

    def __init__(self, folder):
        super().__init__(folder / "kinesis.log")
        self.port = free_port()
        self.endpoint = f"http://127.0.0.1:{self.port}"
        self._numbers = itertools.count(1)

    def open(self):
        library = download("kinesalite/node_modules/kinesalite")
        self.launch(["node", "-e", SCRIPT, library, self.port])
        self.wait_until(lambda: is_listening(self.port), "kinesalite to start")

    def close(self):
        self.end()

    def call(self, action, **request):
        headers = {**HEADERS, "X-Amz-Target": f"Kinesis_20131202.{action}"}
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)) as connection:
            connection.request("POST", "/", json.dumps(request), headers)
            response = connection.getresponse()
            body = response.read()
        assert response.status == 200, f"{action}: {body}"
        return json.loads(body or "{}")

    def create_stream(self, shards=1, name=None):
        name = name or f"stream-{next(self._numbers):04}"
        self.call("CreateStream", StreamName=name, ShardCount=shards)
        self._wait_until_active(name)
        return name

    def shards(self, stream):
        """Each shard's description by its id, closed ones too. Parents precede their children."""
        return {shard["ShardId"]: shard for shard in self._describe(stream)["Shards"]}

    def split(self, stream, shard):
        """Halves the shard with this id, and returns the ids of the halves."""
        keys = self.shards(stream)[shard]["HashKeyRange"]
        middle = (int(keys["StartingHashKey"]) + int(keys["EndingHashKey"]) + 1) // 2
        self.call(
            "SplitShard", StreamName=stream, ShardToSplit=shard, NewStartingHashKey=str(middle)
        )
        self._wait_until_active(stream)
        shards = self.shards(stream)
        return [name for name in shards if shards[name].get("ParentShardId") == shard]

    def read(self, stream):
        """Each shard's list of `Record` by its id, in the order of `shards`."""
        return {shard: list(self._records(stream, shard)) for shard in self.shards(stream)}

    def _records(self, stream, shard):
        iterator = self.call(
            "GetShardIterator", StreamName=stream, ShardId=shard, ShardIteratorType="TRIM_HORIZON"
        )["ShardIterator"]
        while iterator:
            page = self.call("GetRecords", ShardIterator=iterator)
            for record in page["Records"]:
                data = base64.b64decode(record["Data"])
                yield Record(record["PartitionKey"], data, int(record["SequenceNumber"]))
            iterator = page["Records"] and page.get("NextShardIterator")

    def _describe(self, stream):
        return self.call("DescribeStream", StreamName=stream)["StreamDescription"]

    def _wait_until_active(self, stream):
        self.wait_until(lambda: self._describe(stream)["StreamStatus"] == "ACTIVE", stream)
