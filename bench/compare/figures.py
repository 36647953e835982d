"""The figures that are reported, what they are made from, and their targets."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from compare import formats, machine, tables
from compare.trials import (
    CORES,
    DuckDb,
    Hmac,
    Idle,
    Lake,
    Latency,
    Mapper,
    Memory,
    Readings,
    Replication,
    Simdjson,
    Tailrace,
    Trial,
)
from compare.workspace import REFERENCE, SCHEMAS, TABLES, Job

Medians = Mapping[Trial, Readings]
Reading = tuple[Trial, str]
HEADINGS = ["Work", "tailrace", "Against", "Figure", "Must reach", "Goal", "Result"]
TIMES = "\N{MULTIPLICATION SIGN}"
# What a reading in seconds, bytes or shares is multiplied by.
SCALES = {"s": 1, "ms": 1e3, "ns": 1e9, "MB": 1e-6, "%": 100}


def _median(medians: Medians, reading: Reading, unit: str) -> float:
    trial, name = reading
    return medians[trial][name] * SCALES[unit]


def _show(value: float, unit: str) -> str:
    return f"{value:.{3 if unit == 's' else 2}f} {unit}"


@dataclass(frozen=True)
class Ratio:
    """How many times as fast tailrace is."""

    work: str
    ours: Reading
    theirs: Reading
    must_reach: float | None = None
    goal: float = 0
    unit: str = "s"
    cores: int = 1
    judged: bool = True

    def trials(self) -> list[Trial]:
        return [self.ours[0], self.theirs[0]]

    def cells(self, medians: Medians) -> list[str]:
        ours, theirs = (_median(medians, side, self.unit) for side in (self.ours, self.theirs))
        ratio = theirs / ours
        measured = [self.work, _show(ours, self.unit), _show(theirs, self.unit)]
        measured.append(f"{ratio:.2f}{TIMES}")
        if self.must_reach is None:
            return [*measured, "", "", ""]
        result = "goal" if ratio >= self.goal else "met" if ratio >= self.must_reach else "MISSED"
        return [
            *measured,
            f"{self.must_reach:g}{TIMES}",
            f"{self.goal:g}{TIMES}",
            result if self.judged else "does not apply",
        ]


@dataclass(frozen=True)
class Limit:
    """Something that must stay under a bound."""

    work: str
    ours: Reading
    bound: float
    unit: str
    cores: int = 1

    def trials(self) -> list[Trial]:
        return [self.ours[0]]

    def cells(self, medians: Medians) -> list[str]:
        value = _median(medians, self.ours, self.unit)
        bound = f"under {self.bound:g} {self.unit}"
        result = "met" if value < self.bound else "MISSED"
        return [self.work, "", "", _show(value, self.unit), bound, "", result]


@dataclass(frozen=True)
class Slowest:
    """The worst of several ratios to one peer."""

    work: str
    ratios: tuple[Ratio, ...]
    cores: int = 1

    def trials(self) -> list[Trial]:
        return [trial for ratio in self.ratios for trial in ratio.trials()]

    def cells(self, medians: Medians) -> list[str]:
        worst = max(self.ratios, key=lambda ratio: _median(medians, ratio.ours, ratio.unit))
        return replace(worst, work=f"{self.work}: {worst.work}").cells(medians)


Figure = Ratio | Limit | Slowest


def _against_simdjson(work: str, job: Job, must_reach: float, goal: float) -> list[Figure]:
    """tailrace's time includes reading the file in both."""
    return [
        Ratio(f"{work}, {against}", (Tailrace(job), "cpu"), (Simdjson(job), name), must_reach, goal)
        for name, against in (
            ("memory", "CPU time against simdjson's parse alone"),
            ("file", "CPU time against simdjson's read and parse"),
        )
    ]


def _against_duckdb(work: str, cores: int) -> Figure:
    ours, theirs = (Tailrace(REFERENCE, cores), "wall"), (DuckDb(cores), "wall")
    return Ratio(
        f"Reference job, wall time against DuckDB, {work}", ours, theirs, 12, 25, "s", cores
    )


def _lake(work: str, cores: int) -> Figure:
    ours, theirs = ((Lake(is_ours, cores), "wall") for is_ours in (True, False))
    work = f"Sorted, partitioned Parquet, wall time against DuckDB, {work}"
    return Ratio(work, ours, theirs, 1.3, 2, "s", cores)


def _parse_of(feed: str) -> Reading:
    return Simdjson(formats.baseline(feed)), "memory"


def _slowest_step(feed: str) -> Figure:
    ratios = tuple(
        Ratio(f"`{step}`", (Tailrace(formats.one_step(feed, step)), "cpu"), _parse_of(feed), 0.5, 1)
        for step in formats.STEPS
    )
    return Slowest(f"{formats.FEEDS[feed].title} against simdjson's parse, slowest step", ratios)


def _conversion(source: str, target: str) -> Figure:
    work = f"{formats.FEEDS[source].title} to {formats.FEEDS[target].title}"
    ours = Tailrace(formats.conversion(source, target)), "cpu"
    return Ratio(f"{work}, against simdjson's parse", ours, _parse_of(source))


_WORKERS = min(2, len(CORES))

ROWS: dict[str, list[Figure]] = {
    "reference": _against_simdjson("Reference job", REFERENCE, 1, 1.5),
    "schemas": _against_simdjson("With schema blocks", SCHEMAS, 1.5, 2.5),
    "tables": _against_simdjson("50 tables with nested values", TABLES, 0.7, 1),
    "formats": [_slowest_step(feed) for feed in formats.FEEDS],
    "conversions": [_conversion(*pair) for pair in formats.CONVERSIONS],
    "duckdb": [_against_duckdb("one core", 1), _against_duckdb("two cores", 2)],
    "lake": [_lake("one core", 1), _lake("two cores", 2)],
    "map": [
        Ratio(
            "`tailrace map`, CPU time against meltano-map-transform, one core",
            (Mapper(ours=True), "cpu"),
            (Mapper(ours=False), "cpu"),
            must_reach=30,
            goal=100,
        )
    ],
    "workers": [
        Ratio(
            "Two workers against one, wall time",
            (Tailrace(REFERENCE, workers=2), "wall"),
            (Tailrace(REFERENCE), "wall"),
            must_reach=1.6,
            goal=1.9,
            cores=2,
        )
    ],
    "postgres": [
        Ratio(
            "PostgreSQL to a file, wall time against `pg_recvlogical` discarding the stream",
            (Replication(ours=True), "wall"),
            (Replication(ours=False), "wall"),
            must_reach=0.8,
            goal=0.95,
            cores=2,
        )
    ],
    "table": [
        Ratio(
            f"The table sink, wall time against {peer}",
            (tables.Load(in_postgres, ours=True), "wall"),
            (tables.Load(in_postgres, ours=False), "wall"),
            must_reach=0.5,
            goal=1,
            cores=2,
        )
        for in_postgres, peer in ((False, "sqlite3's `.import`"), (True, "PostgreSQL's `COPY`"))
    ],
    "hmac": [
        Ratio(
            "HMAC kernel against reused `EVP_MAC` (the targets are for AVX-512)",
            (Hmac(), "Hmac/kernel"),
            (Hmac(), "Hmac/evp_mac"),
            must_reach=3.5,
            goal=5,
            unit="ns",
            judged=machine.has_avx512(),
        )
    ],
    "memory": [Limit("Peak resident memory", (Memory(_WORKERS), "bytes"), 64, "MB")],
    "start": [
        Limit("Start, one event and exit", (Tailrace(REFERENCE, events=1), "wall"), 20, "ms")
    ],
    "idle": [Limit("Share of a core when idle", (Idle(_WORKERS), "share"), 1, "%")],
    "latency": [
        Limit("p99 from pipe to pipe at 10,000 events a second", (Latency(), "p99"), 1, "ms", 2)
    ],
}
