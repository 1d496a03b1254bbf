"""A real Apache Kafka broker in KRaft mode, on loopback. scripts/setup --tests installs its jars."""

import contextlib
import itertools
import logging
import socket
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from confluent_kafka import (
    OFFSET_BEGINNING,
    Consumer,
    ConsumerGroupTopicPartitions,
    KafkaException,
    Producer,
    TopicPartition,
)
from confluent_kafka.admin import AdminClient
from confluent_kafka.cimpl import NewTopic

from harness import PATIENCE, ROOT, Json, free_port, wait_until

USER, PASSWORD = "tester", "staple-orange-lantern"
# A broker that lives for minutes spends more on optimising itself than it gains.
FRUGAL_JVM = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData"]

CONFIG = """
process.roles=broker,controller
node.id=1
controller.quorum.voters=1@127.0.0.1:{controller}
controller.listener.names=CONTROLLER
listeners=PLAINTEXT://127.0.0.1:{plain},SASL_SSL://127.0.0.1:{secure},CONTROLLER://127.0.0.1:{controller}
listener.security.protocol.map=PLAINTEXT:PLAINTEXT,SASL_SSL:SASL_SSL,CONTROLLER:PLAINTEXT
log.dirs={folder}/data
auto.create.topics.enable=false
broker.heartbeat.interval.ms=500
broker.session.timeout.ms=5000
group.coordinator.append.linger.ms=0
group.initial.rebalance.delay.ms=0
group.min.session.timeout.ms=1000
log.cleaner.backoff.ms=500
log.cleaner.dedupe.buffer.size=4194304
offsets.topic.num.partitions=1
offsets.topic.replication.factor=1
transaction.state.log.min.isr=1
transaction.state.log.num.partitions=1
transaction.state.log.replication.factor=1
sasl.enabled.mechanisms=PLAIN
listener.name.sasl_ssl.plain.sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required \
user_{user}="{password}";
ssl.keystore.type=PEM
ssl.keystore.location={folder}/keystore.pem
"""


class Kafka:
    def __init__(self, folder: Path, jvm_flags: list[str]) -> None:
        assert (ROOT / "build/kafka").is_dir(), "run scripts/setup --tests to install Kafka"
        self._port, secure_port = free_port(), free_port()
        self.brokers, self.secure_brokers = f"127.0.0.1:{self._port}", f"127.0.0.1:{secure_port}"
        self.certificate = folder / "certificate.pem"
        self._folder = folder
        self._java = ["java", *jvm_flags, "-Xmx768m", "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn"]
        self._java += ["-Djava.net.preferIPv4Stack=true", "-cp", f"{ROOT}/build/kafka/*"]
        self._names = (f"topic{number}" for number in itertools.count())
        self._server: subprocess.Popen[bytes] | None = None

        request = "req -x509 -nodes -newkey rsa:2048 -subj /CN=127.0.0.1 -addext subjectAltName=IP:127.0.0.1"
        self._prepare("openssl", *request.split(), "-keyout", "key.pem", "-out", self.certificate.name)
        (folder / "keystore.pem").write_text((folder / "key.pem").read_text() + self.certificate.read_text())
        ports = {"plain": self._port, "secure": secure_port, "controller": free_port()}
        (folder / "server.properties").write_text(CONFIG.format(folder=folder, user=USER, password=PASSWORD, **ports))
        self._prepare(
            *self._java, "kafka.tools.StorageTool", "format", "-t", "stormlite-test-cluster", "-c", "server.properties"
        )

    def _prepare(self, *argv: str) -> None:
        result = subprocess.run(argv, cwd=self._folder, capture_output=True, text=True, check=False)
        assert result.returncode == 0, result.stdout + result.stderr

    def start(self) -> None:
        """Returns once it serves. Does nothing if it is up."""
        if self._server:
            return
        with (self._folder / "log").open("a") as log:
            argv = [*self._java, "kafka.Kafka", "server.properties"]
            server = self._server = subprocess.Popen(argv, cwd=self._folder, stdout=log, stderr=log)

        def is_listening() -> bool:
            assert server.poll() is None, (self._folder / "log").read_text()
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", self._port)) == 0

        wait_until(is_listening, "Kafka to start", 3 * PATIENCE)
        self.admin = AdminClient(self._client())
        wait_until(lambda: self.admin.list_topics(timeout=PATIENCE).brokers, "the broker to register")
        wait_until(self._knows_its_groups, "the group coordinator to load")

    def _knows_its_groups(self) -> bool:
        """Asked through a consumer, because librdkafka's admin client crashes if it asks too early."""
        with self._reader() as reader, contextlib.suppress(KafkaException):
            return not reader.committed([TopicPartition("__consumer_offsets", 0)], PATIENCE)[0].error
        return False

    def stop(self) -> None:
        """As in a crash."""
        if self._server:
            self._server.kill()
            self._server.wait()
            self._server = None

    def _client(self, more: Json | None = None) -> Json:
        return {"bootstrap.servers": self.brokers, "logger": logging.getLogger("kafka")} | (more or {})

    def new_name(self) -> str:
        return next(self._names)

    def new_topic(self, partitions: int = 1, config: dict[str, str] | None = None, name: str = "") -> str:
        name = name or self.new_name()
        self.admin.create_topics([NewTopic(name, partitions, 1, config=config or {})])[name].result(PATIENCE)
        wait_until(lambda: len(self.partitions(name)) == partitions, "the topic to appear")
        return name

    def partitions(self, topic: str) -> list[TopicPartition]:
        numbers = self.admin.list_topics(topic, timeout=PATIENCE).topics[topic].partitions
        return [TopicPartition(topic, number, OFFSET_BEGINNING) for number in sorted(numbers)]

    def producer(self, config: Json | None = None) -> Producer:
        return Producer(self._client({"enable.idempotence": True, "queue.buffering.max.messages": 0} | (config or {})))

    def produce(self, topic: str, values: Iterable[object], **options: Any) -> None:
        """Deals the values out to the partitions in turn. Anything but bytes and None is sent as its text."""
        producer, count = self.producer(), len(self.partitions(topic))
        errors: list[object] = []
        for number, value in enumerate(values):
            content = value if value is None or isinstance(value, bytes) else str(value)
            settings: Json = {"partition": number % count} | options
            producer.produce(topic, content, on_delivery=lambda error, _: errors.append(error), **settings)
        assert producer.flush(PATIENCE) == 0
        assert not any(errors)

    def size(self, topic: str) -> int:
        """The sum of the partitions' end offsets."""
        with self._reader() as reader:
            return sum(reader.get_watermark_offsets(each, PATIENCE)[1] for each in self.partitions(topic))

    def _reader(self) -> contextlib.closing[Consumer]:
        config = {"group.id": "reader", "enable.auto.commit": False, "enable.partition.eof": True}
        return contextlib.closing(Consumer(self._client(config | {"fetch.wait.max.ms": 10})))

    def records(self, topic: str) -> list[Any]:
        """All that the topic holds, each partition in its order."""
        found: list[Any] = []
        with self._reader() as reader:
            partitions = self.partitions(topic)
            reader.assign(partitions)
            unfinished = {each.partition for each in partitions}
            while unfinished:
                record = reader.poll(PATIENCE)
                assert record is not None, "the broker does not answer"
                if error := record.error():
                    assert error.name() == "_PARTITION_EOF", error
                    unfinished -= {record.partition()}
                else:
                    found.append(record)
        return found

    def committed(self, group: str) -> dict[int, int]:
        """The group's offsets, by partition."""
        answer = self.admin.list_consumer_group_offsets([ConsumerGroupTopicPartitions(group)])[group].result(PATIENCE)
        return {each.partition: each.offset for each in answer.topic_partitions}

    def shares(self, group: str) -> list[int]:
        """How many partitions each of the group's members has, in ascending order."""
        members = self.admin.describe_consumer_groups([group])[group].result(PATIENCE).members
        return sorted(len(member.assignment.topic_partitions) for member in members)


@contextlib.contextmanager
def running_kafka(frugal: bool = True) -> Iterator[Kafka]:
    with tempfile.TemporaryDirectory(prefix="stormlite-kafka-", dir="/var/tmp") as folder:
        server = Kafka(Path(folder), FRUGAL_JVM if frugal else [])
        try:
            server.start()
            yield server
        finally:
            server.stop()
