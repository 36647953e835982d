"""Times tailrace beside simdjson, DuckDB, Meltano's mapper and pg_recvlogical, as a table."""

import argparse
import os
import statistics
import sys
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from compare import duckdb_job, formats, lake, machine, mapper
from compare.figures import HEADINGS, ROWS, Figure, Medians
from compare.process import BenchError
from compare.trials import CORES, Readings, Trial
from compare.workspace import SALT, Workspace


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError
    return int(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="tools/bench",
        description=__doc__,
        epilog="The feeds go in TMPDIR, and take 6.9 kB an event. Those of `formats` and "
        f"`conversions` have at most {formats.MOST_EVENTS:,} events, and then take 5 GB more.",
    )
    add = parser.add_argument
    add("--rows", nargs="+", choices=ROWS, default=list(ROWS), metavar="ROW", help=", ".join(ROWS))
    add("--events", type=positive, default=500_000, help="in each feed (default %(default)s)")
    add("--repeats", type=positive, default=5, help="for each median (default %(default)s)")
    add("--seed", type=positive, default=1, help="of the feeds (default %(default)s)")
    add("--build", type=Path, required=True, help=argparse.SUPPRESS)
    return parser.parse_args()


def choose_figures(rows: Sequence[str]) -> list[Figure]:
    figures = []
    for figure in (figure for row in rows for figure in ROWS[row]):
        if figure.cores <= len(CORES):
            figures.append(figure)
        else:
            print(f"Skipped, as it needs {figure.cores} cores: {figure.work}", file=sys.stderr)
    return figures


def measure(figures: Sequence[Figure], workspace: Workspace, repeats: int) -> Medians:
    """Each round runs every trial once, so that a slow spell falls on both sides of a ratio."""
    runs: dict[Trial, list[Readings]] = {t: [] for figure in figures for t in figure.trials()}
    for number in range(1, repeats + 1):
        print(f"Round {number} of {repeats}", file=sys.stderr)
        for trial, readings in runs.items():
            readings.append(trial(workspace))
    return {
        trial: {name: statistics.median(run[name] for run in readings) for name in readings[0]}
        for trial, readings in runs.items()
    }


def main() -> None:
    arguments = parse_arguments()
    figures = choose_figures(arguments.rows)
    os.environ["MASK_SALT"] = SALT
    with tempfile.TemporaryDirectory(prefix="tailrace-bench-") as folder, ExitStack() as services:
        workspace = Workspace(
            arguments.build, Path(folder), arguments.events, arguments.seed, services
        )
        if "duckdb" in arguments.rows:
            duckdb_job.check_agreement(workspace)
        if "lake" in arguments.rows:
            lake.check_agreement(workspace)
        if "map" in arguments.rows:
            mapper.check_agreement(workspace)
        medians = measure(figures, workspace, arguments.repeats)

    for cells in (HEADINGS, ["---"] * len(HEADINGS), *(f.cells(medians) for f in figures)):
        print(f"| {' | '.join(cells)} |")
    events = f"{arguments.events:,} events"
    if arguments.events > formats.MOST_EVENTS and {"formats", "conversions"} & {*arguments.rows}:
        events += f" ({formats.MOST_EVENTS:,} for formats and conversions)"
    print(
        f"\nMedians of {arguments.repeats} runs on {events}, "
        f"seed {arguments.seed}. DuckDB {duckdb_job.VERSION}, {mapper.NAME} {mapper.VERSION}. "
        f"{machine.describe()}."
    )


if __name__ == "__main__":
    try:
        main()
    except BenchError as error:
        sys.exit(f"tools/bench: {error}")
