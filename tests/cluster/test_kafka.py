import json
import signal
import subprocess

import pytest
from confluent_kafka import TopicPartition
from confluent_kafka.admin import NewPartitions

from harness import PATIENCE, send_signal, wait_until
from kafka_server import PASSWORD, USER, running_kafka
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
from workloads import pipeline, sequence

pytest_plugins = ["postgres"]
pytestmark = pytest.mark.xdist_group("kafka")

SHORT_SESSION = {"session.timeout.ms": 3000}


@pytest.fixture(scope="module")
def broker():
    with running_kafka() as server:
        yield server


@pytest.fixture
def kafka(broker):
    broker.start()
    return broker


def plain_spout(kafka, topic, **options):
    """Its group has the topic's name."""
    return {"type": "kafka", "brokers": kafka.brokers, "topic": topic, "group": topic} | options


def spout(kafka, topic, **options):
    return plain_spout(kafka, topic, format="json", outputs=["n"]) | options


def sink(kafka, topic, **options):
    return {"type": "kafka", "brokers": kafka.brokers, "topic": topic} | options


def fill(kafka, topic, start, stop, **options):
    kafka.produce(topic, (json.dumps({"n": n}) for n in range(start, stop)), **options)


def filled_topic(kafka, count, partitions=4):
    topic = kafka.new_topic(partitions)
    fill(kafka, topic, 0, count)
    return topic


def until_all_committed(kafka, topic):
    size = kafka.size(topic)
    wait_until(lambda: sum(kafka.committed(topic).values()) == size, "the group to reach the end")


def written(kafka, topic):
    return [json.loads(record.value())["n"] for record in kafka.records(topic)]


def test_records_have_storms_fields(cluster, kafka):
    topic = kafka.new_topic()
    kafka.produce(topic, ["one", "", None, b"caf\xe9"], key="k")
    run = cluster.submit(to_file(plain_spout(kafka, topic)))
    assert until_rows(run, 4) == [
        {"topic": topic, "partition": 0, "offset": offset, "key": "k", "value": value}
        for offset, value in enumerate(["one", "", None, "caf\udce9"])
    ]
    until_all_committed(kafka, topic)


def test_several_topics_with_timestamps_headers_and_bytes(cluster, kafka):
    topics = [kafka.new_topic(2), kafka.new_topic(1)]
    for topic in topics:
        kafka.produce(topic, [b"\x00\xff"] * 2, timestamp=1_700_000_000_123, headers={"h": b"\x01"})
    source = plain_spout(kafka, topics[0], format="bytes", metadata=["topic", "timestamp", "headers"])
    run = cluster.submit(to_file(source | {"topic": topics}))
    rest = {"timestamp": 1_700_000_000_123, "headers": {"h": "AQ=="}, "value": "AP8="}
    rows = sorted(until_rows(run, 4), key=lambda row: topics.index(row["topic"]))
    assert rows == [{"topic": topic} | rest for topic in topics for _ in range(2)]


def test_a_record_that_does_not_parse_is_one_dead_letter(cluster, kafka):
    topic = kafka.new_topic()
    kafka.produce(topic, ['{"n": 1}', '{"n": ', b'{"n": "\xe9"}', f'{{"n": {2**64}}}', f'{{"n": {2**53 + 1}}}'])
    run = cluster.submit(to_file(spout(kafka, topic)))
    until_all_committed(kafka, topic)
    assert numbers(cluster) == [1, 2**53 + 1]
    assert [letter["place"] for letter in run.dead_letters()] == [f"{topic}[0]@{offset}" for offset in (1, 2, 3)]


def test_it_starts_from_the_groups_offsets(cluster, kafka):
    topic = filled_topic(kafka, 100, partitions=1)
    cluster.run(to_file(spout(kafka, topic), "a"), "--limit", 30, expect=None)
    assert kafka.committed(topic) == {0: 30}
    until_rows(cluster.submit(to_file(spout(kafka, topic, start="end"), "b")), 70)
    assert numbers(cluster, "a", "b") == list(range(100))


def test_start_at_the_end_skips_nothing_that_comes_later(cluster, kafka):
    topic = filled_topic(kafka, 10, partitions=1)
    source = spout(kafka, topic, start="end", config={"topic.metadata.refresh.interval.ms": 500})
    run = cluster.submit(to_file(source))
    until_all_committed(kafka, topic)
    run.until(lambda status: status["checkpoint"]["id"] > 0)
    run.stop()
    kafka.admin.create_partitions([NewPartitions(topic, 2)])[topic].result(PATIENCE)
    wait_until(lambda: len(kafka.partitions(topic)) == 2, "the new partition")
    fill(kafka, topic, 10, 20)
    cluster.submit(to_file(source))
    until_all_committed(kafka, topic)
    assert sorted(numbers(cluster)) == list(range(10, 20))


def test_an_undecided_record_is_not_committed(cluster, kafka):
    topic = filled_topic(kafka, 10)
    run = cluster.submit(to_file(spout(kafka, topic), stuck={"type": "fault", "drop_rate": 1}))
    run.until(lambda status: status["messages"]["pending"] == 10 and status["checkpoint"]["id"] > 0)
    run.stop("--now")
    assert sum(kafka.committed(topic).values()) == 0


def test_lag_shows_while_paused(cluster, kafka):
    topic = filled_topic(kafka, 1)
    run = cluster.submit(to_file(spout(kafka, topic)))
    check_lag_while_paused(run, lambda start, stop: fill(kafka, topic, start, stop))


def test_kafka_to_postgres_gives_every_row_once(cluster, kafka, postgres):
    topic = filled_topic(kafka, 20_000)
    topology = pipeline(
        spout(kafka, topic, rate=500, parallelism=2),
        {"checkpoint_interval": "100ms"},
        flaky={"type": "fault", "fail_rate": 0.01},
        out={"type": "postgres", "url": postgres.url, "table": "copy"},
    )
    run = cluster.submit(topology)
    kill_in_turn(run, "source:0", "out:0", "flaky:0", "acker:0", "source:1")
    postgres.stop()
    until_obstacle(run, "out", "PostgreSQL")
    run.kill_supervisor(workers_too=True)
    postgres.start()
    # The group is ahead of nothing that the table lacks, so losing this machine now would lose no row.
    assert sum(kafka.committed(topic).values()) <= postgres.count("copy")
    cluster.submit(at_full_speed(topology))
    until_all_committed(kafka, topic)
    assert sorted(postgres.query("SELECT n FROM copy")) == [(n,) for n in range(20_000)]


def test_resuming_with_another_parallelism(cluster, kafka):
    topic = filled_topic(kafka, 10_000)
    for tasks in (1, 3):
        run = cluster.submit(to_file(spout(kafka, topic, rate=1000, parallelism=tasks, config=SHORT_SESSION)))
        until_rows(run, len(numbers(cluster)) + 300)
        run.kill_supervisor(workers_too=True)
    cluster.submit(to_file(spout(kafka, topic, parallelism=2, config=SHORT_SESSION)))
    until_all_committed(kafka, topic)
    assert sorted(numbers(cluster)) == list(range(10_000))


def test_a_task_that_is_expelled_hands_on_its_position(cluster, kafka):
    topic = kafka.new_topic(2)
    source = spout(kafka, topic, rate=2000, parallelism=2, config=SHORT_SESSION)
    run = cluster.submit(to_file(source, settings={"checkpoint_interval": "1s", "message_timeout": "2s"}))
    wait_until(lambda: not run.component("source")["obstacle"] and kafka.shares(topic) == [1, 1], "both tasks")
    fill(kafka, topic, 0, 6000)
    run.until_acked(500)
    pid = run.pid_of("source:0")
    send_signal(pid, signal.SIGSTOP)
    wait_until(lambda: kafka.shares(topic) == [2], "the other task to be given both partitions")
    send_signal(pid, signal.SIGCONT)
    until_all_committed(kafka, topic)
    assert sorted(numbers(cluster)) == list(range(6000))


def test_an_instance_that_joins_or_stops_mid_flight_repeats_nothing(cluster, kafka):
    topic = filled_topic(kafka, 20_000)
    history = []

    def watch(condition):
        def step():
            history.append(kafka.committed(topic))
            return condition()

        wait_until(step)

    # A session longer than the test's patience: the one that stops has to leave.
    source = spout(kafka, topic, rate=3000, config={"session.timeout.ms": 600_000, "max.poll.interval.ms": 600_000})
    first = cluster.submit(to_file(source | {"rate": 500}, "a", flaky={"type": "fault", "fail_rate": 0.05}))
    watch(lambda: len(numbers(cluster, "a")) > 200)
    cluster.submit(to_file(source, "b"))
    watch(lambda: len(numbers(cluster, "b")) > 200)
    assert kafka.shares(topic) == [2, 2]
    first.stop()
    watch(lambda: sum(history[-1].values()) == 20_000)
    assert sorted(numbers(cluster, "a", "b")) == list(range(20_000))
    for partition in range(4):
        offsets = [each.get(partition, 0) for each in history]
        assert offsets == sorted(offsets)


def test_a_dead_instance_loses_nothing(cluster, kafka):
    topic = kafka.new_topic(4)
    doomed = cluster.submit(to_file(spout(kafka, topic, rate=500, config=SHORT_SESSION), "a"))
    survivor = cluster.submit(to_file(spout(kafka, topic), "b"))
    until_unhindered(survivor, "source")
    wait_until(lambda: kafka.shares(topic) == [2, 2], "both to have partitions")
    fill(kafka, topic, 0, 10_000)
    until_rows(doomed, 200)
    doomed.kill_supervisor(workers_too=True)
    until_all_committed(kafka, topic)
    assert set(numbers(cluster, "a", "b")) == set(range(10_000))
    assert len(numbers(cluster, "b")) == len(set(numbers(cluster, "b")))


def test_deleted_offsets_are_reported_and_passed(cluster, kafka):
    topic = filled_topic(kafka, 10, partitions=1)
    stuck = cluster.submit(to_file(spout(kafka, topic), faults={"type": "fault", "drop_rate": 1}))
    stuck.until(lambda status: status["messages"]["pending"] == 10)
    stuck.stop("--now")
    fill(kafka, topic, 10, 30)
    for deletion in kafka.admin.delete_records([TopicPartition(topic, 0, 20)]).values():
        deletion.result(PATIENCE)
    run = cluster.submit(to_file(spout(kafka, topic), faults={"type": "identity"}))
    until_all_committed(kafka, topic)
    # Those that were in flight come from the checkpoint, though Kafka has them no longer.
    assert numbers(cluster) == [*range(10), *range(20, 30)]
    assert "offsets 10 to 19 were deleted" in run.until_event("gap")["text"]


def test_compacted_offsets_are_reported_and_passed(cluster, kafka):
    compacting = {"cleanup.policy": "compact", "min.cleanable.dirty.ratio": "0", "segment.ms": "1"}
    topic = kafka.new_topic(config=compacting)
    fill(kafka, topic, 0, 1, key="kept", timestamp=1000)
    fill(kafka, topic, 1, 10, key="replaced", timestamp=2000)
    fill(kafka, topic, 10, 11, key="last", timestamp=3000)
    wait_until(lambda: len(kafka.records(topic)) == 3, "the broker to compact the topic")
    run = cluster.submit(to_file(spout(kafka, topic)))
    until_all_committed(kafka, topic)
    assert numbers(cluster) == [0, 9, 10]
    assert "offsets 1 to 8 were compacted away" in run.until_event("gap")["text"]


def test_a_topic_made_anew_is_read_from_its_beginning(cluster, kafka):
    topic = filled_topic(kafka, 100, partitions=1)
    run = cluster.submit(to_file(spout(kafka, topic)))
    until_all_committed(kafka, topic)
    run.stop()
    kafka.admin.delete_topics([topic])[topic].result(PATIENCE)
    wait_until(lambda: not kafka.partitions(topic), "the topic to go")
    run = cluster.submit(to_file(spout(kafka, topic, config={"topic.metadata.refresh.interval.ms": 500})))
    until_obstacle(run, "source", "Unknown topic")
    kafka.new_topic(name=topic)
    fill(kafka, topic, 100, 110)
    until_all_committed(kafka, topic)
    assert numbers(cluster) == list(range(110))
    assert "made anew" in run.until_event("gap")["text"]


def test_aborted_transactions_are_not_read(cluster, kafka):
    topic = kafka.new_topic()
    producer = kafka.producer({"transactional.id": topic})
    producer.init_transactions(PATIENCE)
    for n, end in enumerate([producer.commit_transaction, producer.abort_transaction, producer.commit_transaction]):
        producer.begin_transaction()
        producer.produce(topic, json.dumps({"n": n}))
        producer.flush(PATIENCE)
        end(PATIENCE)
    wait_until(lambda: kafka.size(topic) == 6, "the last marker")
    run = cluster.submit(to_file(spout(kafka, topic)))
    until_all_committed(kafka, topic)
    until_lag(run, 0)
    assert numbers(cluster) == [0, 2]


def test_no_partition_makes_anothers_records_late(cluster, kafka):
    topic = kafka.new_topic(3)
    for partition in (0, 1):  # the third stays empty
        fill(kafka, topic, 0, 3001, partition=partition)
    window = {"type": "window", "time": "n", "time_format": "unix", "size": "1000s", "idle": "1s"}
    run = cluster.submit(to_file(spout(kafka, topic), window=window | {"aggregates": {"count": "count()"}}))
    assert [row["count"] for row in until_rows(run, 3)[:3]] == [2000] * 3


def test_the_sink_writes_keys_and_values(cluster, kafka):
    objects, values = kafka.new_topic(), kafka.new_topic()
    rows = [{"k": "a", "v": "text"}, {"k": 2**53 + 1, "v": {"x": [1]}}, {"k": None, "v": None}, {"k": "", "v": ""}]
    cluster.write("in.jsonl", "".join(json.dumps(row) + "\n" for row in rows))
    source = {"type": "file", "path": "in.jsonl", "format": "jsonl", "outputs": ["k", "v"]}
    by_field = sink(kafka, values, key="k", value="v", inputs=["source"])
    cluster.run(pipeline(source, objects=sink(kafka, objects), values=by_field))
    assert [json.loads(record.value()) for record in kafka.records(objects)] == rows
    assert [(record.key(), record.value()) for record in kafka.records(values)] == [
        (b"a", b"text"),
        (b"9007199254740993", b'{"x":[1]}'),
        (None, None),
        (b"", b""),
    ]


def test_a_record_that_kafka_refuses_is_one_dead_letter(cluster, kafka):
    topic = kafka.new_topic(config={"max.message.bytes": "10000"})
    lines = [str(n) for n in range(100)]
    lines[20], lines[70] = "x" * 20_000, "y" * 2_000_000  # for the broker, and for the client
    cluster.write("in.txt", "\n".join(lines))
    run = cluster.run(pipeline({"type": "file", "path": "in.txt"}, out=sink(kafka, topic, value="line")), expect=3)
    assert [int(record.value()) for record in kafka.records(topic)] == [n for n in range(100) if n not in (20, 70)]
    assert ["too large" in letter["error"] for letter in run.dead_letters()] == [True, True]


def test_the_sink_waits_for_its_topic(cluster, kafka):
    topic = kafka.new_name()
    run = cluster.submit(pipeline(sequence(100), out=sink(kafka, topic)))
    until_obstacle(run, "out", "Unknown topic")
    kafka.new_topic(name=topic)
    run.wait()
    assert written(kafka, topic) == list(range(100))


def test_the_sink_loses_nothing_to_kills(cluster, kafka):
    topic = kafka.new_topic()
    run = cluster.submit(pipeline(sequence(rate=4000), {"checkpoint_interval": "50ms"}, out=sink(kafka, topic)))
    kill_in_turn(run, "out:0", "source:0", "out:0")
    sent = run.stop()["messages"]["acked"]
    assert list(dict.fromkeys(written(kafka, topic))) == list(range(sent))


def test_tls_and_sasl_are_passed_through_and_the_password_is_kept_nowhere(cluster, kafka):
    topic, copy = filled_topic(kafka, 10), kafka.new_topic()

    def login(password):
        config = {"security.protocol": "sasl_ssl", "ssl.ca.location": str(kafka.certificate), "debug": "conf,security"}
        config |= {"sasl.mechanism": "PLAIN", "sasl.username": USER, "sasl.password": password}
        return {"brokers": kafka.secure_brokers, "config": config}

    good = cluster.submit(pipeline(spout(kafka, topic, **login(PASSWORD)), out=sink(kafka, copy, **login(PASSWORD))))
    bad = cluster.submit(to_file(spout(kafka, topic, **login(f"not-{PASSWORD}")), "bad"))
    until_obstacle(bad, "source", "Invalid username or password")
    until_all_committed(kafka, topic)
    assert sorted(written(kafka, copy)) == list(range(10))
    good.stop()
    bad.stop()
    assert_kept_nowhere(PASSWORD, good, bad)


def test_a_restart_of_the_broker_neither_loses_nor_repeats(cluster, kafka):
    topic, copy = filled_topic(kafka, 10_000), kafka.new_topic()
    reader = cluster.submit(to_file(spout(kafka, topic, rate=1000, parallelism=2, config=SHORT_SESSION)))
    until_rows(reader, 500)
    writer = cluster.submit(pipeline(sequence(rate=1000), out=sink(kafka, copy)) | {"name": "writer"})
    wait_until(lambda: kafka.size(copy), "the first records")
    kafka.stop()
    until_obstacle(reader, "source", "waiting for Kafka")
    until_obstacle(writer, "out", "waiting for Kafka")
    kafka.start()
    until_unhindered(writer, "out")
    sent = writer.stop()["messages"]["acked"]
    until_all_committed(kafka, topic)
    until_unhindered(reader, "source")
    assert sorted(numbers(cluster)) == list(range(10_000))
    assert written(kafka, copy) == list(range(sent))


def test_a_task_that_is_fenced_joins_again(cluster, kafka):
    topic = filled_topic(kafka, 3000)
    run = cluster.submit(to_file(spout(kafka, topic, rate=1000)))
    until_rows(run, 100)
    pid = run.pid_of("source:0")
    (member,) = kafka.admin.describe_consumer_groups([topic])[topic].result(PATIENCE).members
    argv = ["kcat", "-b", kafka.brokers, "-X", f"group.instance.id={member.group_instance_id}"]
    argv += ["-X", "enable.auto.commit=false", "-X", "enable.auto.offset.store=false", "-G", topic, topic]
    with subprocess.Popen(argv, stdout=subprocess.DEVNULL) as twin:
        try:
            run.until_replaced("source:0", pid)
        finally:
            twin.kill()
    until_all_committed(kafka, topic)
    assert sorted(numbers(cluster)) == list(range(3000))
    assert run.dead_letters() == []


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"config": {"sasl.pasword": "x"}}, 'No such configuration property: "sasl.pasword"'),
        ({"config": {"enable.auto.commit": True}}, 'remove "enable.auto.commit"'),
        ({"config": {"auto.offset.reset": "latest"}}, 'option "start"'),
        ({"config": {"partition.assignment.strategy": "cooperative-sticky"}}, "not supported"),
        ({"topic": "a,b"}, "not a topic's name"),
        ({"outputs": ["n"]}, 'add "format": "json"'),
        ({"format": "json", "outputs": ["key"]}, "emitted twice"),
        ({"metadata": ["time"]}, "choose from topic"),
    ],
)
def test_mistakes_are_named(cluster, options, words):
    source = {"type": "kafka", "topic": "t", "group": "g"} | options
    assert words in cluster.cli("validate", to_file(source), expect=2).stderr
