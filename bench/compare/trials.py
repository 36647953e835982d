"""The measurements. A call makes one run, and equal trials are one, whichever figures use them."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from compare import duckdb_job, lake, machine, mapper, pipes, postgres, process
from compare.workspace import REFERENCE, Job, Workspace

Readings = dict[str, float]
CORES = machine.cores()


class Trial(Protocol):
    def __call__(self, workspace: Workspace) -> Readings: ...


@dataclass(frozen=True)
class Tailrace:
    """Has a core for each worker, and no other for its source and sink threads."""

    job: Job
    workers: int = 1
    events: int | None = None

    def __call__(self, workspace: Workspace) -> Readings:
        feed = workspace.feed(self.job, self.events)
        with process.pinned(CORES[: self.workers]):
            return process.timed(workspace.tailrace(self.job, feed, workers=self.workers))


@dataclass(frozen=True)
class Simdjson:
    job: Job

    def __call__(self, workspace: Workspace) -> Readings:
        command = [workspace.build / "bench/parse_baseline", workspace.feed(self.job)]
        with process.pinned(CORES[:1]):
            report = json.loads(process.run(command).stdout)
        return {origin: report[origin]["best"] for origin in ("memory", "file")}


@dataclass(frozen=True)
class DuckDb:
    threads: int

    def __call__(self, workspace: Workspace) -> Readings:
        feed = workspace.feed(REFERENCE)
        with process.pinned(CORES[: self.threads]):
            return {"wall": duckdb_job.transform(feed, Path(os.devnull), self.threads)}


@dataclass(frozen=True)
class Lake:
    ours: bool
    cores: int

    def __call__(self, workspace: Workspace) -> Readings:
        feed = workspace.feed(REFERENCE)
        with process.pinned(CORES[: self.cores]):
            if self.ours:
                return process.timed(lake.command(workspace, feed, self.cores))
            return {"wall": lake.with_duckdb(workspace, feed, self.cores)}


@dataclass(frozen=True)
class Mapper:
    """Between two pipes, as Meltano runs it."""

    ours: bool

    def __call__(self, workspace: Workspace) -> Readings:
        command = mapper.command(workspace, self.ours)
        return process.timed_in_pipes(command, workspace.feed(mapper.JOB), CORES[:1])


@dataclass(frozen=True)
class Replication:
    """Shares all cores with the server."""

    ours: bool

    def __call__(self, workspace: Workspace) -> Readings:
        end = workspace.last_lsn
        if self.ours:
            program, folder = workspace.build / "tailrace", workspace.folder / "postgres"
            return postgres.to_file(program, folder, workspace.events)
        return postgres.discard(end)


@dataclass(frozen=True)
class Hmac:
    """Seconds for one value."""

    def __call__(self, workspace: Workspace) -> Readings:
        command: process.Command = [
            workspace.build / "bench/kernels/kernel_bench",
            "--benchmark_filter=^Hmac/(kernel|evp_mac)$",
            "--benchmark_format=json",
        ]
        with process.pinned(CORES[:1]):
            results = json.loads(process.run(command).stdout)["benchmarks"]
        return {result["name"]: 1 / result["items_per_second"] for result in results}


@dataclass(frozen=True)
class Memory:
    workers: int

    def __call__(self, workspace: Workspace) -> Readings:
        command = workspace.tailrace(REFERENCE, workspace.feed(REFERENCE), workers=self.workers)
        with process.pinned(CORES[: self.workers]):
            return {"bytes": process.peak_resident_bytes(command)}


@dataclass(frozen=True)
class Idle:
    workers: int

    def __call__(self, workspace: Workspace) -> Readings:
        events = workspace.feed(REFERENCE, events=20).read_bytes()
        command = workspace.tailrace(REFERENCE, "-", "-", self.workers)
        return {"share": pipes.idle_share_of_core(command, events)}


@dataclass(frozen=True)
class Latency:
    def __call__(self, workspace: Workspace) -> Readings:
        feed = workspace.feed(REFERENCE, pipes.LATENCY_EVENTS)
        events = feed.read_bytes().splitlines(keepends=True)
        return {"p99": pipes.p99_latency(workspace.tailrace(REFERENCE, "-", "-"), events, CORES)}
