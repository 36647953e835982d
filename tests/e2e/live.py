"""For runs that go on until they are stopped."""

import http.client
import re
import signal
import time

import yaml

from harness import PATIENCE, ROOT


def wait_for(condition, describe=lambda: ""):
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, describe()
        time.sleep(0.005)
    return value


def content(path):
    return path.read_bytes() if path.exists() else b""


def rows(numbers):
    return b"".join(b'{"id":%d}\n' % number for number in numbers)


def example_in(page):
    """The page's pipeline, on a free port."""
    (block,) = re.findall(r"(?s)```yaml\n(.*?)```", (ROOT / "docs" / page).read_text())
    return yaml.safe_load(re.sub(r"127\.0\.0\.1:\d+", "127.0.0.1:0", block))


class Live:
    """A run of plain JSON rows into out.jsonl. Its log goes to a file, to be read as it runs."""

    def __init__(self, tailrace, source, *, args=(), env=None, **settings):
        pipeline = {
            "source": {"format": "json", **source},
            "sink": {"path": "out.jsonl"},
            "state": "state",
            **settings,
        }
        pipeline = {key: value for key, value in pipeline.items() if value is not None}
        tailrace.write("pipeline.yaml", yaml.safe_dump(pipeline, sort_keys=False))
        self.tailrace = tailrace
        self._log = tailrace.folder / "log.txt"
        with self._log.open("wb") as log:
            self.process = tailrace.start("run", "pipeline.yaml", *args, stderr=log, env=env)

    @property
    def log(self):
        return self._log.read_text().replace(f"{self.tailrace.folder}/", "")

    @property
    def out(self):
        return content(self.tailrace.folder / "out.jsonl")

    def wait_for(self, condition):
        def holds():
            ended = self.process.poll() is not None
            value = condition()
            assert value or not ended, self.log
            return value

        return wait_for(holds, lambda: self.log)

    def wait_for_output(self, expected):
        self.wait_for(lambda: len(self.out) >= len(expected))
        assert self.out == expected

    def port(self, words):
        return int(self.wait_for(lambda: re.search(rf"{words} \S+:(\d+)\W", self.log))[1])

    def get(self, path, method="GET"):
        """The status, the text and the headers of a page of the metrics server."""
        port = self.port("serving metrics on")
        connection = http.client.HTTPConnection("127.0.0.1", port, timeout=PATIENCE)
        try:
            connection.request(method, path)
            reply = connection.getresponse()
            return reply.status, reply.read().decode(), reply.headers
        finally:
            connection.close()

    def metrics(self):
        lines = self.get("/metrics")[1].splitlines()
        samples = (line.rsplit(" ", 1) for line in lines if not line.startswith("#"))
        return {name: float(value) for name, value in samples}

    def finish(self, status=0):
        try:
            result = self.tailrace.finish(self.process, status=status)
        except AssertionError as error:
            raise AssertionError(self.log) from error
        result.err = self.log
        return result

    def stop(self):
        self.process.terminate()
        return self.finish()

    def kill(self):
        self.process.kill()
        self.finish(status=-signal.SIGKILL)
