"""Installs Flink, Storm and Bytewax under build/peers from their released packages, and times them."""

import functools
import shutil
import subprocess
import sys
from pathlib import Path

from harness import ROOT, Cluster
from measure import Bench, Figures, parse_counts

SOURCES = Path(__file__).parent / "peers"
INSTALLED = ROOT / "build/peers"
COPY_JARS = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies"
PEER_PATIENCE = 120
JVM_OPTIONS = [
    "-XX:+UseParallelGC",
    "-Xms4g",
    "-Xmx4g",
    "-Djava.io.tmpdir=.",
    "-Djava.net.preferIPv4Stack=true",
    "--add-opens=java.base/java.util=ALL-UNNAMED",
    "--add-opens=java.base/java.lang=ALL-UNNAMED",
    "-Dlog4j2.level=OFF",
]


@functools.cache
def java_peer(name: str) -> list[str]:
    if not (shutil.which("mvn") and shutil.which("javac")):
        raise RuntimeError("the Java peers need Debian's packages maven and default-jdk-headless")
    folder = INSTALLED / name
    shutil.rmtree(folder, ignore_errors=True)
    maven = ["mvn", "--quiet", "--batch-mode", f"--file={SOURCES / name}/pom.xml"]
    subprocess.check_call([*maven, COPY_JARS, f"-DoutputDirectory={folder}"], stdout=sys.stderr)
    sources = (SOURCES / name).glob("*.java")
    subprocess.check_call(["javac", "-proc:none", "-cp", f"{folder}/*", "-d", folder, *sources])
    return ["java", *JVM_OPTIONS, "-cp", f"{folder}:{folder}/*", "Peer"]


@functools.cache
def python_peer(name: str) -> list[str]:
    folder = INSTALLED / name
    subprocess.check_call([sys.executable, "-m", "venv", folder])
    subprocess.check_call([folder / "bin/pip", "install", "--quiet", "-r", SOURCES / name / "requirements.txt"])
    return [str(folder / "bin/python"), str(SOURCES / name / "peer.py")]


def time_peer(bench: Bench, label: str, argv: list[str], items: int, unit: str, answer: dict[str, int]) -> Figures:
    """A peer times itself, so that its start-up and its warm-up do not count against it."""

    def trial(cluster: Cluster) -> Figures:
        result = subprocess.run(argv, cwd=cluster.folder, capture_output=True, text=True, timeout=PEER_PATIENCE)
        assert result.returncode == 0, result.stderr
        seconds, _, listing = result.stdout.partition("\n")
        assert parse_counts(listing) == answer, f"{label}: the answer is wrong"
        return {f"{unit}/s": items / float(seconds), "s once warm": float(seconds)}

    return bench.measure(label, trial)
