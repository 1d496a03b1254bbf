import json
import signal

import pytest

from harness import send_signal, wait_until
from queues import (
    assert_kept_nowhere,
    at_full_speed,
    check_lag_while_paused,
    kill_in_turn,
    numbers,
    to_file,
    until_lag,
    until_obstacle,
    until_rows,
    until_unhindered,
)
from redis_server import PASSWORD, running_redis
from workloads import pipeline, sequence


@pytest.fixture
def redis():
    with running_redis() as server:
        yield server


def spout(redis, **options):
    return {"type": "redis", "url": redis.url, "stream": "in", "group": "g", "outputs": ["n"]} | options


def sink(redis, **options):
    return {"type": "redis", "url": redis.url, "stream": "out"} | options


def fill(redis, start, stop):
    return redis.add("in", ({"n": n} for n in range(start, stop)))


def until_all_acknowledged(redis):
    last = redis.client.xinfo_stream("in")["last-generated-id"]

    def done():
        return [(group["pending"], group["last-delivered-id"]) for group in redis.client.xinfo_groups("in")] == [
            (0, last)
        ]

    wait_until(done, "the group to have nothing left")


def written(redis):
    return [int(entry[b"n"]) for entry in redis.entries("out")]


@pytest.mark.quick
def test_entries_are_read_and_acknowledged(cluster, redis):
    ids = redis.add("in", [{"user": "ann", "id": "007"}, {"big": 2**63 + 1}])
    run = cluster.submit(to_file(spout(redis, outputs=None)))
    assert until_rows(run, 2) == [
        {"entry_id": ids[0], "fields": {"user": "ann", "id": "007"}},
        {"entry_id": ids[1], "fields": {"big": "9223372036854775809"}},
    ]
    until_all_acknowledged(redis)


def test_outputs_are_picked_by_name_and_bytes_are_kept(cluster, redis):
    redis.add("in", [{"b": "2", "other": "x", "a": "1"}, {"a": b"caf\xe9"}])
    run = cluster.submit(to_file(spout(redis, outputs=["a", "b"], url=f"unix://{redis.socket}", password=PASSWORD)))
    assert [(row["a"], row["b"]) for row in until_rows(run, 2)] == [("1", "2"), ("caf\udce9", None)]


def test_start_at_the_end(cluster, redis):
    fill(redis, 0, 10)
    run = cluster.submit(to_file(spout(redis, start="end")))
    wait_until(lambda: redis.client.xinfo_groups("in"), "the group")
    fill(redis, 10, 20)
    until_rows(run, 10)
    assert numbers(cluster) == list(range(10, 20))


@pytest.mark.parametrize("tasks", [1, 2])
def test_kills_neither_lose_nor_repeat(cluster, redis, tasks):
    fill(redis, 0, 20_000)
    topology = to_file(spout(redis, rate=500, parallelism=tasks), flaky={"type": "fault", "fail_rate": 0.01})
    run = cluster.submit(topology)
    kill_in_turn(run, "source:0", "flaky:0", "out:0", "acker:0", f"source:{tasks - 1}")
    run.kill_supervisor(workers_too=True)
    cluster.submit(at_full_speed(topology))
    until_all_acknowledged(redis)
    assert (numbers(cluster) if tasks == 1 else sorted(numbers(cluster))) == list(range(20_000))


@pytest.mark.parametrize(("before", "after"), [(3, 1), (1, 3)])
def test_resuming_with_another_parallelism(cluster, redis, before, after):
    fill(redis, 0, 10_000)
    run = cluster.submit(to_file(spout(redis, rate=2000, parallelism=before)))
    until_rows(run, 500)
    run.kill_supervisor(workers_too=True)
    cluster.submit(to_file(spout(redis, parallelism=after)))
    until_all_acknowledged(redis)
    assert sorted(numbers(cluster)) == list(range(10_000))


def test_an_undecided_entry_is_not_acknowledged(cluster, redis):
    fill(redis, 0, 10)
    run = cluster.submit(to_file(spout(redis), stuck={"type": "fault", "drop_rate": 1}))
    run.until(lambda status: status["messages"]["pending"] == 10)
    run.stop("--now")
    assert redis.pending("in", "g") == 10


def test_the_spout_waits_out_a_restart_of_the_server(cluster, redis):
    fill(redis, 0, 10_000)
    run = cluster.submit(to_file(spout(redis, rate=5000)))
    until_rows(run, 500)
    redis.stop()
    until_obstacle(run, "source", f"waiting for Redis at 127.0.0.1:{redis.port}")
    run.kill("source:0")
    redis.start()
    until_all_acknowledged(redis)
    until_unhindered(run, "source")
    assert numbers(cluster) == list(range(10_000))


def test_lag_shows_while_paused(cluster, redis):
    fill(redis, 0, 1)
    check_lag_while_paused(cluster.submit(to_file(spout(redis))), lambda start, stop: fill(redis, start, stop))


def test_two_instances_share_the_work_and_a_stop_hands_over_exactly(cluster, redis):
    first, second = (cluster.submit(to_file(spout(redis, rate=4000, claim_after="1h"), name)) for name in "ab")
    fill(redis, 0, 20_000)
    until_rows(first, 500)
    until_rows(second, 500)
    first.stop()
    until_all_acknowledged(redis)
    assert sorted(numbers(cluster, "a", "b")) == list(range(20_000))


def test_a_dead_instance_loses_nothing(cluster, redis):
    doomed = cluster.submit(to_file(spout(redis, rate=500, claim_after="2s"), "a"))
    fill(redis, 0, 10_000)
    until_rows(doomed, 100)
    survivor = cluster.submit(to_file(spout(redis, claim_after="2s"), "b"))
    doomed.kill_supervisor(workers_too=True)
    until_all_acknowledged(redis)
    assert set(numbers(cluster, "a", "b")) == set(range(10_000))
    assert len(numbers(cluster, "b")) == len(set(numbers(cluster, "b")))
    assert "took over" in survivor.until_event("handover")["text"]


def test_a_slow_instance_keeps_its_entries_while_a_silent_one_does_not(cluster, redis):
    ids = fill(redis, 0, 100)
    cluster.submit(to_file(spout(redis, rate=0.1, claim_after="1h"), "slow"))
    wait_until(lambda: redis.client.xinfo_groups("in") and redis.pending("in", "g") == 100, "all to be fetched")
    redis.client.xclaim("in", "g", "silent", 0, ids[90:])
    thief = cluster.submit(to_file(spout(redis, claim_after="3s"), "thief"))
    until_rows(thief, 10)
    thief.stop()
    assert numbers(cluster, "thief") == list(range(90, 100))


def test_a_trial_leaves_the_rest_to_others(cluster, redis):
    fill(redis, 0, 1000)
    cluster.run(to_file(spout(redis), "a"), "--limit", 10, expect=None)
    cluster.submit(to_file(spout(redis, claim_after="1h"), "b"))
    until_all_acknowledged(redis)
    assert numbers(cluster, "a") == list(range(10))
    assert numbers(cluster, "b") == list(range(10, 1000))


def test_entries_that_have_gone_are_reported(cluster, redis):
    fill(redis, 0, 500)
    run = cluster.submit(to_file(spout(redis, rate=1)))
    until_rows(run, 1)
    run.kill_supervisor(workers_too=True)
    fill(redis, 500, 1000)
    redis.client.xtrim("in", maxlen=100, approximate=False)
    run = cluster.submit(to_file(spout(redis)))
    until_all_acknowledged(redis)
    assert numbers(cluster)[-100:] == list(range(900, 1000))
    until_lag(run, 0)
    gaps = [event["text"] for event in run.events("gap")]
    assert any("trimmed before they were read" in text for text in gaps)
    assert any("deleted while pending" in text for text in gaps)
    assert sum(int(text.split()[0]) for text in gaps) + len(numbers(cluster)) == 1000


def test_an_oversized_entry_is_one_dead_letter(cluster, redis):
    ids = redis.add("in", [{"n": 0}, {"n": "x" * (17 << 20)}, {"n": 1}])
    run = cluster.submit(to_file(spout(redis)))
    until_all_acknowledged(redis)
    assert numbers(cluster) == [0, 1]
    (letter,) = run.dead_letters()
    assert ids[1] in letter["place"]
    assert "16 MiB" in letter["error"]


def test_the_sink_writes_values_as_they_are(cluster, redis):
    cluster.write(
        "in.jsonl",
        '{"a": "x\\r\\nFLUSHALL\\r\\n", "b": 9007199254740993}\n{"a": null, "b": [1]}\n{"a": null, "b": null}\n',
    )
    source = {"type": "file", "path": "in.jsonl", "format": "jsonl", "outputs": ["a", "b"]}
    run = cluster.run(pipeline(source, out=sink(redis)), expect=3)
    assert redis.entries("out") == [{b"a": b"x\r\nFLUSHALL\r\n", b"b": b"9007199254740993"}, {b"b": b"[1]"}]
    assert ["all its fields are null" in letter["error"] for letter in run.dead_letters()] == [True]


def test_the_sink_trims(cluster, redis):
    cluster.run(pipeline(sequence(5000), out=sink(redis, max_length=1000)))
    assert 1000 <= len(written(redis)) < 1500
    assert written(redis)[-1] == 4999


def test_the_sink_is_exact_across_kills_and_a_restart_of_the_server(cluster, redis):
    run = cluster.submit(pipeline(sequence(rate=5000), {"checkpoint_interval": "50ms"}, out=sink(redis)))
    kill_in_turn(run, "out:0", "source:0", "out:0")
    redis.stop()
    until_obstacle(run, "out", "waiting for Redis")
    run.kill("out:0")
    redis.start()
    goal = redis.client.xlen("out") + 5000
    wait_until(lambda: redis.client.xlen("out") > goal, "the sink to go on")
    sent = run.stop()["messages"]["acked"]
    assert written(redis) == list(range(sent))
    assert not run.events("notice")


def test_the_sink_says_when_the_server_has_forgotten_entries(cluster):
    with running_redis(durable=False) as redis:
        run = cluster.submit(pipeline(sequence(rate=1000), out=sink(redis)))
        wait_until(lambda: redis.client.xlen("out"), "the first entries")
        redis.client.save()
        saved = redis.client.xlen("out")
        wait_until(lambda: redis.client.xlen("out") > saved, "entries that the snapshot lacks")
        redis.stop()
        run.kill("out:0")
        redis.start()
        assert "Redis has forgotten entries" in json.dumps(run.until_event("notice"))
        run.stop()
        assert len(run.events("notice")) == 1


def test_a_batch_whose_answer_was_lost_is_not_added_twice(cluster, redis):
    # The server holds the transaction back until its sender can no longer hear the answer.
    redis.client.client_pause(60_000, all=False)
    run = cluster.submit(pipeline(sequence(10), out=sink(redis)))
    wait_until(lambda: redis.client.info()["blocked_clients"] == 1, "the transaction to arrive")
    pid = run.pid_of("out:0")
    send_signal(pid, signal.SIGSTOP)
    redis.client.client_unpause()
    wait_until(lambda: redis.client.xlen("out"), "the transaction to run")
    send_signal(pid)
    run.wait()
    assert written(redis) == list(range(10))


def test_a_key_of_another_type_holds_the_sink_back(cluster, redis):
    redis.client.set("out", "taken")
    run = cluster.submit(pipeline(sequence(10), out=sink(redis)))
    until_obstacle(run, "out", "WRONGTYPE")
    redis.client.delete("out")
    run.wait()
    assert written(redis) == list(range(10))


def test_passwords_are_kept_nowhere(cluster, redis):
    fill(redis, 0, 10)
    good = cluster.submit(pipeline(spout(redis), out=sink(redis)))
    bad = cluster.submit(to_file(spout(redis, password=f"not-{PASSWORD}"), "bad"))
    until_obstacle(bad, "source", "refuses the user or the password")
    wait_until(lambda: len(written(redis)) == 10, "the copy")
    good.stop()
    bad.stop()
    assert_kept_nowhere(PASSWORD, good, bad)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"url": "localhost:6379"}, "write the URL as redis://"),
        ({"url": f"redis://:{PASSWORD}/@127.0.0.1"}, 'the option "password"'),
        ({"url": "redis://127.0.0.1:99999"}, "write the URL as redis://"),
        ({"url": "rediss://127.0.0.1"}, "TLS to Redis is not supported"),
        ({"outputs": ["entry_id"]}, "emitted twice"),
    ],
)
def test_mistakes_are_named(cluster, options, words):
    source = {"type": "redis", "stream": "in", "group": "g"} | options
    assert words in cluster.cli("validate", to_file(source), expect=2).stderr
