"""What the tests of Kafka and of Redis have in common."""

from collections.abc import Callable

from harness import Cluster, Json, Run, wait_until
from workloads import pipeline


def to_file(spout: Json, name: str = "test", settings: Json | None = None, **bolts: Json) -> Json:
    """A topology of that name, which writes to NAME.jsonl."""
    sink = {"type": "file", "path": f"{name}.jsonl"}
    return pipeline(spout, {"checkpoint_interval": "100ms"} | (settings or {}), **bolts, out=sink) | {"name": name}


def at_full_speed(topology: Json) -> Json:
    """For the rest of an input that was read slowly, so as to outlast the kills."""
    return topology | {"spouts": {"source": topology["spouts"]["source"] | {"rate": None}}}


def until_rows(run: Run, count: int) -> list[Json]:
    wait_until(lambda: run.cluster.read(f"{run.name}.jsonl").count("\n") >= count, f"{count} rows")
    return run.cluster.rows(f"{run.name}.jsonl")


def numbers(cluster: Cluster, *names: str) -> list[int]:
    """The field `n` of all that these topologies have written."""
    return [int(row["n"]) for name in names or ["test"] for row in cluster.rows(f"{name}.jsonl")]


def until_obstacle(run: Run, component: str, words: str) -> None:
    wait_until(lambda: words in run.component(component)["obstacle"], f"{component} to say {words!r}")


def until_unhindered(run: Run, component: str) -> None:
    wait_until(lambda: not run.component(component)["obstacle"], f"{component} to have no obstacle")


def until_lag(run: Run, lag: int) -> None:
    wait_until(lambda: run.component("source")["gauges"].get("lag") == lag, f"a lag of {lag}")


def check_lag_while_paused(run: Run, fill: Callable[[int, int], object]) -> None:
    """The input has one message to begin with."""
    until_rows(run, 1)
    run.cluster.cli("pause", run.name)
    fill(1, 20_000)
    wait_until(
        lambda: 0 < run.component("source")["gauges"].get("lag", 0) == 20_000 - run.messages()["emitted"],
        "the lag to be all that has not been emitted",
    )
    run.cluster.cli("unpause", run.name)
    until_lag(run, 0)


def kill_in_turn(run: Run, *tasks: str) -> None:
    """Lets some messages through before each kill."""
    for task in tasks:
        run.until_more_acked(100)
        run.kill(task)


def assert_kept_nowhere(secret: str, *runs: Run) -> None:
    for run in runs:
        assert secret not in run.stdout + run.stderr + str(run.status())
    files = [path for path in runs[0].cluster.home.rglob("*") if path.is_file()]
    assert files
    assert [path for path in files if secret.encode() in path.read_bytes()] == []
