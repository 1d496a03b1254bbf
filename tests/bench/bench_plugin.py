"""Word count with the source of the built-in split built as a plugin, beside the built-in."""

import subprocess

from bench_wordcount import corpus_lines, time_word_count
from harness import BINARY, ROOT
from measure import Bench
from workloads import counts_in, word_count


def run(bench: Bench) -> None:
    folder = BINARY.parent / "bench-plugin"
    options = ["-GNinja", f"-Dstormlite_DIR={BINARY.parent}", "-DCMAKE_CXX_FLAGS=-O2"]
    subprocess.check_output(["cmake", "-S", str(ROOT / "tests/cluster/plugins"), "-B", str(folder), *options])
    subprocess.check_output(["cmake", "--build", str(folder), "--target", "split"])

    lines = corpus_lines(bench)
    text, answer = bench.corpus(lines)
    topology = word_count({"path": str(text)})
    topology["bolts"]["words"] |= {"type": "plugin", "library": str(folder / "libsplit.so")}
    plugin = bench.throughput(
        "plugin", topology, lines, "lines", check=lambda run: counts_in(run.cluster.folder / "counts.jsonl") == answer
    )
    bench.ratio("plugin / built-in", plugin, time_word_count(bench, "built-in"))
