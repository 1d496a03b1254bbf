"""The .deb, whose content is that of `cmake --install`, and readiness for systemd."""

import json
import re
import shutil
import socket
import subprocess
import sys

import pytest

from harness import BINARY, PATIENCE, ROOT, Run
from workloads import coreutils_counts, counts_in, pipeline, sequence

packaged = pytest.mark.xdist_group("package")


def output_of(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    folder = tmp_path_factory.mktemp("package")
    output_of("cpack", "--config", BINARY.parent / "CPackConfig.cmake", "-B", folder)
    return next(folder.glob("stormlite_*.deb"))


@pytest.fixture(scope="module")
def usr(package):
    output_of("dpkg-deb", "--extract", package, package.parent / "root")
    return package.parent / "root/usr"


@packaged
@pytest.mark.parametrize("example", ["wordcount", "python-wordcount"])
def test_the_packaged_binary_runs_an_example(cluster, usr, example):
    for arguments in (["init", example], ["run", f"{example}/topology.json"]):
        output_of(usr / "bin/stormlite", *arguments, cwd=cluster.folder, env=cluster.env)
    folder = cluster.folder / example
    assert counts_in(folder / "counts.jsonl") == coreutils_counts(folder / "sample.txt")


@packaged
def test_it_depends_on_every_library_that_the_binary_names(package, usr):
    depends = output_of("dpkg-deb", "--field", package, "Depends")
    packages = [entry.split()[0] for entry in depends.split(",")]
    provided = {line.rpartition("/")[2] for line in output_of("dpkg-query", "--listfiles", *packages).splitlines()}
    named = {name.decode() for name in re.findall(rb"(lib[\w+-]+\.so[.\d]+)(?=\0)", BINARY.read_bytes())}
    assert "libpq.so.5" in named  # one that is loaded, not linked
    assert named - provided == set()


@packaged
def test_it_holds_the_schema_the_sdks_and_the_completions(cluster, usr):
    schema = (usr / "share/stormlite/topology.schema.json").read_text()
    assert json.loads(schema) == json.loads(cluster.cli("components", "--schema").stdout)
    output_of(
        sys.executable, "-B", "-c", "import stormlite.testing", env={"PYTHONPATH": usr / "share/stormlite/python"}
    )
    assert list(usr.glob("lib/**/cmake/stormlite/stormliteConfig.cmake"))
    for shell, path in {
        "bash": "bash-completion/completions/stormlite",
        "zsh": "zsh/vendor-completions/_stormlite",
        "fish": "fish/vendor_completions.d/stormlite.fish",
    }.items():
        assert (usr / "share" / path).read_text() == cluster.cli("completion", shell).stdout


@packaged
def test_links_among_the_installed_docs_and_examples_hold(usr):
    pages = list((usr / "share/doc/stormlite").rglob("*.md"))
    assert len(pages) == len(list(ROOT.glob("docs/*.md"))) + 2
    for page in pages:
        for link in re.findall(r"]\(((?:docs/|(?:\.\./)?topologies/|[\w-]+\.md)[^)#]*)", page.read_text()):
            assert (page.parent / link).exists(), f"{page.name} links to {link}"


def test_it_installs_again_from_and_to_folders_with_spaces(tmp_path):
    source, build, prefix = (tmp_path / name for name in ("my source", "my build", "my prefix"))
    source.symlink_to(ROOT)
    output_of("cmake", "-S", source, "-B", build, "-G", "Ninja", "-DSTORMLITE_TESTS=OFF")
    shutil.copy(BINARY, build)
    # As after `sudo cmake --install`, they can be removed but not written. Links have that effect on root too.
    for leftover in ("install_manifest.txt", "packaging/topology.schema.json"):
        (build / leftover).symlink_to("absent/file")
    output_of("cmake", "--install", build, "--prefix", prefix)
    assert "definitions" in json.loads((prefix / "share/stormlite/topology.schema.json").read_text())
    assert (prefix / "share/zsh/site-functions/_stormlite").is_file()


@pytest.fixture(params=["path", "abstract"])
def manager(cluster, request):
    """The socket of a service manager."""
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as listener:
        listener.bind(str(cluster.folder / "notify") if request.param == "path" else "")
        listener.settimeout(PATIENCE)
        name = listener.getsockname()
        cluster.env["NOTIFY_SOCKET"] = name if request.param == "path" else "@" + name[1:].decode()
        yield listener


def has_nothing_more(manager):
    manager.setblocking(False)
    with pytest.raises(BlockingIOError):
        manager.recv(100)


def test_readiness_is_announced_once_when_the_topology_runs(cluster, manager):
    cluster.write("peek.py", "import os\ndef peek(row): return {'seen': os.environ.get('NOTIFY_SOCKET')}")
    peek = {"type": "python", "function": "peek.py:peek", "outputs": ["seen"]}
    service = cluster.start("run", pipeline(sequence(rate=100), peek=peek, out={"type": "file", "path": "out.jsonl"}))
    assert manager.recv(100) == b"READY=1"
    assert Run(cluster).status()["state"] == "running"
    Run(cluster).until_acked(1)
    service.terminate()
    assert service.wait(PATIENCE) == 0
    assert cluster.rows("out.jsonl")[0] == {"seen": None}
    has_nothing_more(manager)


def test_a_topology_that_cannot_start_is_never_ready(cluster, manager):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        topology = pipeline({"type": "tcp", "port": taken.getsockname()[1]}, out={"type": "discard"})
        assert "in use" in cluster.cli("run", topology, expect=1).stderr
    has_nothing_more(manager)
