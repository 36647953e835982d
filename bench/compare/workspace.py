"""The built programs, and the feeds that they are given."""

import os
import subprocess
import sys
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from compare import postgres, process

PIPELINES = Path(__file__).resolve().parent.parent
SALT = "a salt for benchmarks"


@dataclass(frozen=True)
class Job:
    name: str  # Of its feed.
    pipeline: Path | str  # A file, or its text.
    generator_options: tuple[str, ...] = ()
    most_events: int = sys.maxsize


REFERENCE = Job("reference", PIPELINES / "orders.yaml")
SCHEMAS = Job("schemas", PIPELINES / "orders.yaml", ("--schemas",))
TABLES = Job("tables", PIPELINES / "many_tables.yaml", ("--tables", "50"))


@dataclass(frozen=True)
class Workspace:
    build: Path
    folder: Path
    events: int
    seed: int
    services: ExitStack
    running: set[str] = field(default_factory=set)

    def start_postgres(self) -> None:
        if "postgres" not in self.running:
            self.services.enter_context(postgres.server())
            self.running.add("postgres")

    @cached_property
    def last_lsn(self) -> str:
        """Fills PostgreSQL on first use."""
        self.start_postgres()
        return postgres.make_changes(self.events, self.seed)

    def feed(self, job: Job, events: int | None = None) -> Path:
        """Generates the feed on first use, and leaves it in the page cache."""
        events = events or min(self.events, job.most_events)
        path = self.folder / f"{job.name}-{events}.jsonl"
        if not path.exists():
            options = ["--events", str(events), "--seed", str(self.seed), *job.generator_options]
            command: process.Command = [self.build / "bench/generate_feed", *options]
            with path.open("wb") as file:
                result = subprocess.run(command, stdout=file, stderr=subprocess.PIPE, check=False)
                process.check(command, result.returncode, result.stderr)
                os.fsync(file.fileno())  # Or the kernel would write it out during the timing.
        # A virtual machine may give back pages that have been idle for a minute.
        subprocess.run(["cat", path], stdout=subprocess.DEVNULL, check=True)
        return path

    def tailrace(
        self, job: Job, feed: Path | str, output: str = os.devnull, workers: int = 1
    ) -> process.Command:
        options: process.Command = ["-i", feed, "-o", output, "--workers", str(workers)]
        pipeline = job.pipeline
        if isinstance(pipeline, str):
            pipeline = self.folder / "pipeline.yaml"
            pipeline.write_text(str(job.pipeline))
        return [self.build / "tailrace", "run", pipeline, *options]
