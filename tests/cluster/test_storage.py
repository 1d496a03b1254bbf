"""A damaged checkpoint or a full disk stops the topology with the cause, and never gives a wrong result."""

import os
import resource
import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest

from workloads import counts_in, pipeline, sequence

KEYS = 60_000


def tally(rate=None):
    return pipeline(
        sequence(KEYS) | ({"rate": rate} if rate else {}),
        {"checkpoint_interval": "20ms"},
        counts={"type": "count", "by": ["n"]},
        out={"type": "file", "path": "out.jsonl"},
    )


def assert_exact(cluster):
    assert counts_in(cluster.folder / "out.jsonl", "n") == dict.fromkeys(range(KEYS), 1)


def halve(path):
    os.truncate(path, path.stat().st_size // 2)


def garble(path):
    content = path.read_bytes()
    path.write_bytes(content[:50] + bytes(byte ^ 0x55 for byte in content[50:]))


def test_damage_to_any_file_of_an_interrupted_run_is_an_error(cluster):
    # Few checkpoints: once SQLite has copied the log into the database, damage to the log is harmless.
    run = cluster.submit(tally(rate=500) | {"settings": {"checkpoint_interval": "400ms"}})
    run.until(lambda status: status["checkpoint"]["id"] > 3)
    run.kill_supervisor()
    folder, backup = cluster.home / "test", cluster.folder / "backup"
    backup.mkdir()
    names = ["checkpoint.db", "checkpoint.db-wal", "checkpoint.seal"]
    for name in names:
        shutil.copy(folder / name, backup)
    for name, damage in [
        ("checkpoint.db-wal", halve),
        ("checkpoint.db-wal", garble),
        ("checkpoint.db-wal", os.remove),
        ("checkpoint.db", lambda path: os.truncate(path, 0)),
        ("checkpoint.db", os.remove),
        ("checkpoint.seal", halve),
        ("checkpoint.seal", os.remove),
    ]:
        damage(folder / name)
        for verb in ("submit", "run"):
            assert "is damaged: " in cluster.cli(verb, tally(), expect=1).stderr, (name, damage)
        shutil.copytree(backup, folder, dirs_exist_ok=True)
    assert "resumes" in cluster.run(tally()).stderr
    assert_exact(cluster)


def change_one_byte_of_state(path):
    with closing(sqlite3.connect(path)) as database, database:
        row, chunk = database.execute("SELECT rowid, bytes FROM chunks ORDER BY length(bytes) DESC").fetchone()
        database.execute("UPDATE chunks SET bytes = ? WHERE rowid = ?", (chunk[:-1] + bytes([chunk[-1] ^ 1]), row))


@pytest.mark.parametrize(
    ("damage", "cause"), [(halve, "malformed"), (garble, "is damaged: "), (change_one_byte_of_state, "counts:0")]
)
def test_a_damaged_checkpoint_is_named_and_fresh_starts_again(cluster, damage, cause):
    run = cluster.submit(tally(rate=500))
    run.until_acked(10)
    run.stop()
    damage(cluster.home / "test/checkpoint.db")
    assert cause in cluster.submit(tally(), expect=1).stderr
    assert cause in cluster.run(tally(), "--dry-run", expect=1).stderr
    assert cluster.read("out.jsonl") == ""
    cluster.run(tally(), "--fresh")
    assert_exact(cluster)


def test_a_limit_on_file_size_fails_the_run_and_it_resumes_without_one(cluster):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000))

    run = cluster.run(tally(rate=20_000), expect=1, preexec_fn=limit_file_size)
    assert "checkpoint.db" in run.stderr
    assert "File too large" in run.status()["error"]
    assert "resumes" in cluster.run(tally()).stderr
    assert_exact(cluster)


@pytest.fixture
def small_disk(cluster):
    cluster.home.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=16m", "tmpfs", cluster.home], check=False).returncode != 0:
        pytest.skip("mounting a small disk needs root")
    yield cluster.home
    cluster.close()
    subprocess.run(["umount", "--lazy", cluster.home], check=True)


def test_a_full_disk_fails_the_run_with_the_cause_and_it_resumes_once_there_is_room(cluster, small_disk):
    run = cluster.submit(tally(rate=500))
    run.until_acked(10)
    ballast = small_disk / "ballast"
    with ballast.open("wb", buffering=0) as file, pytest.raises(OSError, match="No space"):
        while True:
            file.write(bytes(65536))
    status = run.wait(expect=1)
    assert (status["state"], "No space left" in status["error"]) == ("failed", True)
    assert "No space left" in cluster.run(tally(), expect=1).stderr

    ballast.unlink()
    assert "resumes" in cluster.run(tally()).stderr
    assert_exact(cluster)
