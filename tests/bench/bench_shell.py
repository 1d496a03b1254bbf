"""A pystorm bolt in a topology, beside the same script fed from a file; and a pystorm spout."""

import json
import subprocess
import sys
from collections.abc import Iterator

from harness import ROOT, Cluster
from measure import Bench, Figures, all_acked, stopwatch
from workloads import counts_in, pipeline, word_count

SPLIT = [sys.executable, str(ROOT / "topologies/shell/split_bolt.py")]
SPOUT = """
import itertools, pystorm
class Numbers(pystorm.Spout):
    numbers = itertools.count()
    def next_tuple(self):
        n = next(self.numbers)
        self.emit([n], tup_id=n)
Numbers().run()
"""


def run(bench: Bench) -> None:
    lines = bench.scale(100_000, quick=10_000)
    text, answer = bench.corpus(lines)

    def messages() -> Iterator[object]:
        fields = {"source": {"default": ["line"]}}
        yield {"pidDir": ".", "conf": {}, "context": {"componentid": "words", "source->stream->fields": fields}}
        for number, line in enumerate(text.read_text().splitlines(), 1):
            yield {"id": str(number), "comp": "source", "stream": "default", "task": 1, "tuple": [line]}

    recording = bench.cached(f"{text.stem}.multilang", lambda: (f"{json.dumps(each)}\nend\n" for each in messages()))

    def from_a_file(cluster: Cluster) -> Figures:
        with (
            recording.open() as source,
            (cluster.folder / "out").open("w") as out,
            stopwatch(lines, "lines") as figures,
        ):
            subprocess.run(SPLIT, stdin=source, stdout=out, cwd=cluster.folder, check=False)
        assert cluster.read("out").count('"command": "ack"') == lines
        return figures

    topology = word_count({"path": str(text)})
    topology["bolts"]["words"] = {"type": "shell", "inputs": ["source"], "command": SPLIT, "outputs": ["word"]}
    ours = bench.throughput(
        "word count with one pystorm split",
        topology,
        lines,
        "lines",
        check=lambda run: counts_in(run.cluster.folder / "counts.jsonl") == answer,
    )
    bench.ratio("in stormlite / from a file", ours, bench.measure("the same script, file to file", from_a_file))

    def from_a_spout(cluster: Cluster) -> Figures:
        spout = {"type": "shell", "command": [sys.executable, "-c", SPOUT], "outputs": ["n"]}
        with stopwatch(lines, "messages") as figures:
            run = cluster.run(pipeline(spout, sink={"type": "discard"}), "--limit", lines)
        assert all_acked(lines)(run)
        return figures

    bench.measure("a pystorm spout, one message a call", from_a_spout)
