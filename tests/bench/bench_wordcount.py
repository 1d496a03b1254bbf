"""Lines of ten words -> split x2 -> count x2 -> file, beside mawk."""

from harness import Json
from measure import Bench, Figures, parse_counts
from workloads import counts_in, word_count

MAWK = "{ for (i = 1; i <= NF; i++) n[$i]++ } END { for (word in n) print word, n[word] }"


def corpus_lines(bench: Bench) -> int:
    return bench.scale(5_000_000, quick=100_000)


def time_word_count(bench: Bench, label: str, settings: Json | None = None) -> Figures:
    lines = corpus_lines(bench)
    text, answer = bench.corpus(lines)
    topology = word_count({"path": str(text)}, settings)
    return bench.throughput(
        label, topology, lines, "lines", check=lambda run: counts_in(run.cluster.folder / "counts.jsonl") == answer
    )


def run(bench: Bench) -> None:
    lines = corpus_lines(bench)
    text, answer = bench.corpus(lines)
    ours = time_word_count(bench, "stormlite")
    time_word_count(bench, "stormlite, workers: 1", {"workers": 1})
    argv = ["env", "LC_ALL=C", "mawk", MAWK, str(text)]
    mawk = bench.command("mawk", argv, lines, "lines", check=lambda output: parse_counts(output) == answer)
    bench.ratio("stormlite / mawk", ours, mawk)
