"""The file spout in a running topology. Its formats and rotations are explored in tests/unit/components."""

import gzip
import itertools
import json
import os
import random
import shutil
import subprocess

import psutil
import pytest

from harness import SANITIZED, wait_until
from workloads import pipeline

LOGROTATE = shutil.which("logrotate", path=os.environ["PATH"] + ":/usr/sbin")


def copy(**spout):
    return pipeline({"type": "file"} | spout, out={"type": "file", "path": "out.txt", "format": "lines"})


def until_copied(cluster, text):
    wait_until(lambda: len(cluster.read("out.txt")) >= len(text), "the lines to be copied")
    assert cluster.read("out.txt") == text


@pytest.mark.quick
def test_a_copy_is_byte_identical(cluster):
    dice = random.Random(1)
    lines = [dice.randbytes(dice.randrange(80)).translate(None, b"\r\n") for _ in range(20_000)]
    source = cluster.write("in.txt", b"\n".join([b"first", *lines, b""]))
    run = cluster.run(copy(path="in.txt"))
    assert (cluster.folder / "out.txt").read_bytes() == source.read_bytes()
    size = source.stat().st_size
    assert run.component("source")["gauges"] == {"done": size, "total": size}


def test_a_missing_file_is_a_mistake(cluster):
    assert f"there is no file {cluster.folder}/nope.txt" in cluster.run(copy(path="nope.txt"), expect=2).stderr


def test_a_100_mb_line_is_one_dead_letter_in_bounded_memory(cluster):
    with cluster.write("in.txt", "before\nx").open("ab") as file:
        file.truncate(100 << 20)
        file.write(b"\nafter\n")
    run = cluster.submit(copy(path="in.txt", follow=True))
    until_copied(cluster, "before\nafter\n")
    [letter] = wait_until(run.dead_letters, "a dead letter")
    assert letter["place"] == "in.txt:2"
    assert "limit of 16 MiB" in letter["error"]
    assert SANITIZED or psutil.Process(run.pid_of("source:0")).memory_info().rss < 80 << 20


def test_bad_records_are_dead_letters_with_their_places(cluster):
    cluster.write("a.csv", '\ufeffOrders;\r\n;\r\nid;note\r\n00123;"two\r\nlines"\r\n1;2;3\r\n')
    cluster.write("b.csv", gzip.compress(b"NOTE,ID\nZo\xeb,7\nok,9007199254740993\n"))
    source = {"type": "file", "path": "*.csv", "format": "csv"}
    run = cluster.run(pipeline(source, out={"type": "stdout"}), expect=3)
    assert list(map(json.loads, run.stdout.splitlines())) == [
        {"id": "00123", "note": "two\r\nlines"},
        {"id": "9007199254740993", "note": "ok"},
    ]
    letters = [(letter["place"], letter["record"]) for letter in run.dead_letters()]
    assert letters == [("a.csv:6", "1;2;3"), ("b.csv:2", "Zo\udceb,7")]


def test_parts_of_a_file_survive_kills_and_another_parallelism(cluster):
    lines = [f"line {number}" for number in range(100_000)]
    cluster.write("in.txt", "\n".join(lines))
    run = cluster.submit(copy(path="in.txt", parallelism=2, rate=2000))
    run.until_checkpoint()
    run.kill("source:1")
    run.until_checkpoint()
    run.kill_supervisor()
    cluster.run(copy(path="in.txt", parallelism=3))
    assert sorted(cluster.read("out.txt").splitlines()) == sorted(lines)


def test_resuming_on_a_replaced_input_is_refused(cluster):
    cluster.write("in.txt", "old\n" * 10_000)
    run = cluster.submit(copy(path="in.txt", rate=50))
    run.until_acked(1)
    run.stop()
    cluster.write("in.txt", "new\n" * 10_000)
    assert "in.txt has been replaced" in cluster.run(copy(path="in.txt"), expect=2).stderr
    cluster.run(copy(path="in.txt"), "--fresh")
    assert cluster.read("out.txt") == "new\n" * 10_000


@pytest.mark.parametrize(
    ("directives", "path"),
    [
        ("create", "app.log"),
        ("copytruncate\ncompress", "app.log"),
        ("create\ncompress\ndelaycompress", "app.log*"),
        ("create\nextension .log", "app.log"),
        ("copytruncate\ncompress\ndelaycompress\nextension .log", "*.log"),
    ],
)
def test_following_through_logrotate(cluster, directives, path):
    log = cluster.write("logs/app.log", "")
    log.parent.chmod(0o755)
    config = cluster.write("rotate.conf", f"{log} {{\nrotate 20\n{directives}\n}}\n")
    config.chmod(0o644)
    numbers = itertools.count()
    written = []

    def write_and_rotate():
        lines = [f"line {next(numbers)}\n" for _ in range(500)]
        with log.open("a") as file:
            file.writelines(lines)
        written.extend(lines)
        subprocess.run([LOGROTATE, "--force", "--state", cluster.folder / "rotate.state", config], check=True)

    topology = copy(path=f"logs/{path}", follow=True)
    run = cluster.submit(topology)
    for _ in range(3):
        write_and_rotate()
    run.kill("source:0")
    write_and_rotate()
    until_copied(cluster, "".join(written))

    run.stop()
    for _ in range(3):
        write_and_rotate()
    run = cluster.submit(topology)
    log.write_text("last\n")
    until_copied(cluster, "".join(written) + "last\n")
    assert run.events("gap") == []


def test_a_followed_file_that_is_truncated_and_rewritten_longer_gives_each_line_once(cluster):
    cluster.write("app.log", "one\ntwo\n")
    run = cluster.submit(copy(path="app.log", follow=True))
    until_copied(cluster, "one\ntwo\n")
    cluster.write("app.log", "three\nfour\nfive\n")
    until_copied(cluster, "one\ntwo\nthree\nfour\nfive\n")
    assert "app.log was truncated" in run.until_event("gap")["text"]


def test_a_new_file_on_a_deleted_ones_inode_is_read_from_its_start(cluster):
    log = cluster.write("app.log", "one\n")
    run = cluster.submit(copy(path="app.log", follow=True))
    until_copied(cluster, "one\n")
    run.stop()
    # No file system promises to reuse an inode, so the old one is given other content instead.
    with log.open("r+") as file:
        file.write("two\nthree\n")
    run = cluster.submit(copy(path="app.log", follow=True))
    until_copied(cluster, "one\ntwo\nthree\n")
    run.stop()
    # Here the new file even begins as the old one did; ext4 mostly gives it the same inode.
    log.unlink()
    log.write_text("two\nthree\nfour\n")
    cluster.submit(copy(path="app.log", follow=True))
    until_copied(cluster, "one\ntwo\nthree\ntwo\nthree\nfour\n")


def test_start_at_the_end_holds_through_a_kill(cluster):
    log = cluster.write("app.log", "old\n")
    run = cluster.submit(copy(path="app.log", follow=True, start="end"))
    run.kill_supervisor(workers_too=True)
    with log.open("a") as file:
        file.write("new\n")
    cluster.submit(copy(path="app.log", follow=True, start="end"))
    until_copied(cluster, "new\n")
