"""Runs the program for as long as a test needs it."""

import json
import signal

import yaml

from harness import PATIENCE, SANITIZER_REPORT, Result
from waiting import wait_until


class Service:
    """`tailrace run` on one pipeline. It writes to files, so no full pipe can block it."""

    def __init__(self, tailrace, name, pipeline, args=(), env=None):
        self.pipeline = pipeline
        self.process = None
        self._tailrace = tailrace
        self._name = name
        self._args = args
        self._env = env
        self._runs = 0

    def start(self, *args):
        """Starts a run of `self.pipeline` as it is now. `args` are for this run alone."""
        assert not self.running
        unaliased = json.loads(json.dumps(self.pipeline, default=str))
        config = f"{self._name}.yaml"
        self._tailrace.write(config, yaml.safe_dump(unaliased, sort_keys=False))
        self._runs += 1
        with self._file("out").open("wb") as out, self._file("err").open("wb") as err:
            self.process = self._tailrace.start(
                "run", config, *self._args, *args, env=self._env, stdout=out, stderr=err
            )
        return self

    @property
    def running(self):
        return self.process is not None and self.process.poll() is None

    @property
    def out(self):
        """The latest run's standard output so far."""
        return self._file("out").read_bytes()

    @property
    def log(self):
        """The latest run's standard error so far."""
        # The folder is named after the test, so it could supply words that a test looks for.
        text = self._file("err").read_text(errors="replace")
        return text.replace(f"{self._tailrace.folder}/", "")

    def wait_until(self, condition, what):
        """Fails at once if the run ends first."""

        def check():
            running = self.running
            result = condition()
            assert result or running, f"ended with {self.process.returncode}:\n{self.log}"
            return result

        return wait_until(check, what)

    def wait_for_log(self, text):
        self.wait_until(lambda: text in self.log, f"{text!r} in the log")

    def kill(self):
        """Fails if the run had already ended."""
        self.process.kill()
        return self.finish(status=-signal.SIGKILL)

    def drain(self, status=0):
        self.process.terminate()
        return self.finish(status)

    def finish(self, status=0):
        """Waits for the run to end, and checks how it did."""
        self.process.wait(PATIENCE)
        log = self.log
        assert not SANITIZER_REPORT.search(log), log
        expected = status if isinstance(status, tuple) else (status,)
        assert self.process.returncode in expected, f"ended with {self.process.returncode}:\n{log}"
        return Result(self.out, log)

    def _file(self, stream):
        return self._tailrace.folder / f"{self._name}.{self._runs}.{stream}"
