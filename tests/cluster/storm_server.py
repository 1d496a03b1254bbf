"""A real Apache Storm in local mode, on loopback. scripts/setup --tests installs its jars."""

import contextlib
import os
import socket
import subprocess
import zipfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

import psutil

from harness import BINARY, PATIENCE, ROOT, Cluster, Topology, free_port, wait_until
from kafka_server import FRUGAL_JVM

T = TypeVar("T")

JAVA = ["java", *FRUGAL_JVM, "-Xmx768m", "-Djava.net.preferIPv4Stack=true", "-Dlog4j2.level=INFO"]
JARS = f"{ROOT}/build/storm/*"
# The class path of Apache's flux-core, if it is to read the files in place of storm/SubmitFlux.java.
REAL_FLUX = os.environ.get("STORMLITE_TEST_FLUX")
SHADED = "org.apache.storm.shade.org.apache.zookeeper.server"
STORM_OPTIONS = "storm.local.hostname=127.0.0.1,supervisor.monitor.frequency.secs=1"


class Storm:
    def __init__(self, cluster: Cluster, process: subprocess.Popen[bytes]) -> None:
        self._cluster = cluster
        self.process = process

    def log(self) -> str:
        return (self._cluster.folder / "storm.log").read_text(errors="replace")

    def until(self, condition: Callable[[], T | None], what: str) -> T:
        """Fails at once if Storm ends, as it does when a worker would."""

        def check() -> T | None:
            assert self.process.poll() is None, f"Storm ended while we waited for {what}"
            return condition()

        return wait_until(check, what, 3 * PATIENCE)

    def listens_on(self) -> set[str]:
        sockets = psutil.Process(self.process.pid).net_connections()
        return {each.laddr[0] for each in sockets if each.laddr and each.status == psutil.CONN_LISTEN}


@contextlib.contextmanager
def java(cluster: Cluster, log: str, *arguments: str) -> Iterator[subprocess.Popen[bytes]]:
    with (cluster.folder / log).open("a") as output:
        argv = [*JAVA, f"-Djava.io.tmpdir={cluster.folder}", *arguments]
        process = subprocess.Popen(argv, cwd=cluster.folder, env=cluster.env, stdout=output, stderr=output)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


@contextlib.contextmanager
def zookeeper(cluster: Cluster) -> Iterator[str]:
    """The one that Storm would start listens on every address."""
    port = free_port()
    settings = f"dataDir=zookeeper-{port}\nclientPort={port}\nclientPortAddress=127.0.0.1\nadmin.enableServer=false\n"
    config = cluster.write("zoo.cfg", settings + "forceSync=no\n")
    with java(cluster, "zookeeper.log", "-cp", JARS, f"{SHADED}.ZooKeeperServerMain", str(config)) as server:

        def is_listening() -> bool:
            assert server.poll() is None, cluster.read("zookeeper.log")
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", port)) == 0

        wait_until(is_listening, "ZooKeeper to start")
        yield f"127.0.0.1:{port}"


@contextlib.contextmanager
def on_storm(cluster: Cluster, topology: Topology, resources: Sequence[Path], *arguments: object) -> Iterator[Storm]:
    """Exports the topology, and runs it as `storm local` does. It ends as in a crash."""
    assert (ROOT / "build/storm").is_dir(), "run scripts/setup --tests to install Storm"
    cluster.write("flux.yaml", cluster.cli("export", "storm", topology, "--binary", BINARY, *arguments).stdout)
    with zipfile.ZipFile(cluster.folder / "topology.jar", "w") as jar:
        jar.writestr("resources/", "")
        for path in resources:
            jar.write(path, f"resources/{path.name}")
    with zookeeper(cluster) as address:
        if not REAL_FLUX:
            source = ROOT / "tests/cluster/storm/SubmitFlux.java"
            subprocess.check_call(["javac", "-proc:none", "-cp", JARS, "-d", cluster.folder / "classes", source])
        options = [f"-Dstorm.local.zookeeper={address}", f"-Dstorm.options={STORM_OPTIONS}"]
        options += ["-Dstorm.local.sleeptime=600", "-Dstorm.jar=topology.jar"]
        options += ["-cp", f"topology.jar:{REAL_FLUX or 'classes'}:{JARS}"]
        launcher = "org.apache.storm.flux.Flux" if REAL_FLUX else "SubmitFlux"
        with java(cluster, "storm.log", *options, "org.apache.storm.LocalCluster", launcher, "flux.yaml") as process:
            storm = Storm(cluster, process)
            try:
                yield storm
            except BaseException:
                print(storm.log()[-20_000:])
                raise
