"""The Kafka sink and spout beside kcat, with 100-byte records in four partitions."""

import subprocess

from harness import Cluster
from kafka_server import running_kafka
from measure import Bench, Figures, stopwatch
from workloads import pipeline


def run(bench: Bench) -> None:
    count = bench.scale(10_000_000, quick=1_000_000)
    lines = bench.cached(f"records-{count}.txt", lambda: (f"{n:0100}\n" for n in range(count)))
    with running_kafka(frugal=False) as kafka:
        topics: list[str] = []

        def write(cluster: Cluster, ours: bool) -> Figures:
            if topics:
                kafka.admin.delete_topics([topics[-1]])[topics[-1]].result()
            topics.append(topic := kafka.new_topic(4))
            sink = {"type": "kafka", "brokers": kafka.brokers, "topic": topic, "value": "line"}
            with stopwatch(count, "records") as figures:
                if ours:
                    cluster.run(pipeline({"type": "file", "path": str(lines)}, out=sink))
                else:
                    kcat = ["kcat", "-P", "-b", kafka.brokers, "-t", topic, "-X", "enable.idempotence=true"]
                    subprocess.run([*kcat, "-l", lines], check=True)
            assert kafka.size(topic) == count
            return figures

        def read(cluster: Cluster, ours: bool) -> Figures:
            group = kafka.new_name()
            spout = {"type": "kafka", "brokers": kafka.brokers, "topic": topics[-1], "group": group}
            with stopwatch(count, "records") as figures:
                if ours:
                    cluster.run(pipeline(spout, out={"type": "discard"}), "--limit", count)
                else:
                    # With its default queue, kcat waits a second whenever that fills.
                    kcat = ["kcat", "-b", kafka.brokers, "-q", "-c", str(count), "-X", "auto.offset.reset=earliest"]
                    kcat += ["-X", "queued.min.messages=10000000", "-X", "queued.max.messages.kbytes=2000000"]
                    subprocess.run([*kcat, "-G", group, topics[-1]], check=True, stdout=subprocess.DEVNULL)
            assert sum(kafka.committed(group).values()) == count
            return figures

        bench.measure("warming the broker up", lambda cluster: write(cluster, False), repeats=1)
        bench.duel("the sink", "kcat -P, idempotent", write)
        bench.duel("the spout", "kcat -G", read)
