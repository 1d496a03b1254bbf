"""Lines of ten words -> split x2 -> count x2 -> file, beside mawk."""

from harness import Json
from measure import Bench, Figures, parse_counts
from workloads import counts_in, word_count

MAWK = "{ for (i = 1; i <= NF; i++) n[$i]++ } END { for (word in n) print word, n[word] }"


def corpus_lines(bench: Bench) -> int:
    return bench.scale(5_000_000, quick=100_000)


def time_word_count(bench: Bench, label: str, settings: Json | None = None, **edits: Json) -> Figures:
    """`edits` holds options to change, by bolt."""
    lines = corpus_lines(bench)
    text, answer = bench.corpus(lines)
    topology = word_count({"path": str(text)}, settings)
    for name, options in edits.items():
        topology["bolts"][name] = {key: value for key, value in (topology["bolts"][name] | options).items() if value}
    return bench.throughput(
        label, topology, lines, "lines", check=lambda run: counts_in(run.cluster.folder / "counts.jsonl") == answer
    )


def time_mawk(bench: Bench, label: str) -> Figures:
    lines = corpus_lines(bench)
    text, answer = bench.corpus(lines)
    argv = ["env", "LC_ALL=C", "mawk", MAWK, str(text)]
    return bench.command(label, argv, lines, "lines", check=lambda output: parse_counts(output) == answer)


def run(bench: Bench) -> None:
    bench.race("word count", {"stormlite": time_word_count, "mawk": time_mawk})
    time_word_count(bench, "word count: stormlite, workers: 1", {"workers": 1})
