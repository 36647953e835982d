"""Finds what tools/test installed. Anything missing fails the test that needs it."""

import os
import shutil
from pathlib import Path

from harness import ROOT

DOWNLOADS = Path(os.environ.get("TAILRACE_SERVERS") or ROOT / "build" / "servers").resolve()

# Quick to start and small, at the cost of peak speed.
JVM_FLAGS = [
    "-Xms64m",
    "-Xmx768m",
    "-XX:+UseSerialGC",
    "-XX:TieredStopAtLevel=1",
    "-XX:-UsePerfData",
    "-XX:+UnlockDiagnosticVMOptions",
    "-XX:-BytecodeVerificationRemote",
    "-Djava.net.preferIPv4Stack=true",
    "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
]


def download(name):
    path = DOWNLOADS / name
    assert path.exists(), f"{path} does not exist: run tools/test, or set TAILRACE_SERVERS"
    return path


def java(main, *args):
    """The command for a program in tests/services/java."""
    classpath = f"{download('classes')}:{download('jars')}/*"
    return ["java", *JVM_FLAGS, "-cp", classpath, main, *args]


def postgres_program(name):
    """Debian keeps the server's programs off PATH, in a folder for each version."""
    found = Path("/usr/lib/postgresql").glob("*/bin/initdb")
    initdb = max(found, key=lambda path: float(path.parts[-3]), default=shutil.which("initdb"))
    assert initdb, "PostgreSQL is not installed: run tools/test"
    return Path(initdb).resolve().with_name(name)
