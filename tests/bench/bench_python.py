"""Word count with the split in Python, beside the function alone; and the cost of a row for each kind of component."""

import sys

from harness import ROOT, Json
from measure import Bench, Figures, all_acked
from workloads import counts_in, pipeline, sequence, word_count

SDK = ROOT / "runtime/sdk/python"
WORDS = ROOT / "topologies/python-wordcount/words.py"

ALONE = f"""
import sys
sys.path += [{str(SDK)!r}, {str(WORDS.parent)!r}]
from words import split
print(sum(1 for line in open(sys.argv[1]) for _ in split({{"line": line}})))
"""

COMPONENTS = """
from stormlite import Bolt, KeyedBolt, Message, task

def same(row):
    return row

async def same_async(row):
    return row

class Batches(Bolt):
    def process_batch(self, rows):
        return rows

class Emitter(Bolt):
    def process(self, row):
        self.emit(row)

class Count(KeyedBolt):
    def process(self, row, state):
        state["n"] = state.get("n", 0) + 1

    def finish(self, key, state):
        return key["word"], state["n"]

def numbers(position):
    for n in range(position or 0, task().conf["count"]):
        yield Message({"n": n}, position=n + 1)
"""


def python(**options: object) -> Json:
    return {"type": "python", "interpreter": sys.executable} | options


def python_lines(bench: Bench) -> int:
    return bench.scale(2_000_000, quick=100_000)


def time_counting(bench: Bench, label: str, lines: int, **bolts: Json) -> Figures:
    text, answer = bench.corpus(lines)
    topology = word_count({"path": str(text)})
    for name, bolt in bolts.items():
        topology["bolts"][name] |= bolt
    return bench.throughput(
        label, topology, lines, "lines", check=lambda run: counts_in(run.cluster.folder / "counts.jsonl") == answer
    )


def time_python(bench: Bench, label: str) -> Figures:
    return time_counting(bench, label, python_lines(bench), words=python(function=f"{WORDS}:split", outputs=["word"]))


def run(bench: Bench) -> None:
    lines = python_lines(bench)
    text, answer = bench.corpus(lines)
    time_python(bench, "word count, split in Python")
    argv = [sys.executable, "-B", "-c", ALONE, str(text)]
    bench.command("the function alone, one core", argv, lines, "lines", lambda out: int(out) == sum(answer.values()))

    code = bench.cached(f"components_{len(COMPONENTS)}.py", lambda: [COMPONENTS])
    counter = python(outputs=["word", "count"]) | {"class": f"{code}:Count"}
    time_counting(bench, "word count, count in a KeyedBolt", lines, counts=counter)

    rows = bench.scale(3_000_000, quick=100_000)
    for label, count, bolt in [
        ("a function returns its row", rows, python(function=f"{code}:same")),
        ("process_batch() returns its rows", rows, python() | {"class": f"{code}:Batches"}),
        ("self.emit(row)", rows // 3, python() | {"class": f"{code}:Emitter"}),
        ("a function on 100 threads", rows // 10, python(function=f"{code}:same", concurrency=100)),
        ("async def, 100 at once", rows // 10, python(function=f"{code}:same_async", concurrency=100)),
    ]:
        topology = pipeline(sequence(count, payload_bytes=100), python=bolt, sink={"type": "discard"})
        bench.throughput(label, topology, count, "rows", check=all_acked(count))
    spout = python(function=f"{code}:numbers", outputs=["n"], conf={"count": rows})
    bench.throughput("a spout with positions", pipeline(spout, sink={"type": "discard"}), rows, "rows", all_acked(rows))
