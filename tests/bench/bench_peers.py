"""stormlite beside Flink, Storm and Bytewax, in turn and with the same answers."""

from bench_chain import chain_messages, time_chain
from bench_json import time_json, web_log
from bench_python import python_lines, time_python
from bench_wordcount import corpus_lines, time_word_count
from measure import Bench
from peer_programs import java_peer, python_peer, time_peer

ONLY_BY_NAME = True
# Storm would take minutes over the whole input, which it holds in memory.
STORM_SHARE = 5


def chain(bench: Bench) -> None:
    def peer(label: str, name: str, workload: str, count: int) -> dict[str, float]:
        argv = [*java_peer(name), workload, str(count)]
        return time_peer(bench, label, argv, count, "messages", {"messages": count})

    count = chain_messages(bench)
    ours = time_chain(bench, "chain over TCP: stormlite")
    bench.ratio("  stormlite / Flink", ours, peer("chain over TCP: Flink", "flink", "chain-tcp", count))
    ours = time_chain(bench, "chain in one worker: stormlite", {"workers": 1})
    bench.ratio("  stormlite / Flink", ours, peer("chain in one worker: Flink", "flink", "chain", count))
    bench.ratio("  stormlite / Storm", ours, peer("chain in one worker: Storm", "storm", "chain", count // STORM_SHARE))


def wordcount(bench: Bench) -> None:
    ours = time_word_count(bench, "word count: stormlite")
    for name, lines in [("Flink", corpus_lines(bench)), ("Storm", corpus_lines(bench) // STORM_SHARE)]:
        text, answer = bench.corpus(lines)
        argv = [*java_peer(name.lower()), "wordcount", str(text)]
        bench.ratio(
            f"  stormlite / {name}", ours, time_peer(bench, f"word count: {name}", argv, lines, "lines", answer)
        )


def json(bench: Bench) -> None:
    ours = time_json(bench, "json: stormlite")
    log, records, errors = web_log(bench)
    answer = {f"{start}{path}": count for (start, path), count in errors.items()}
    argv = [*java_peer("flink"), "json", str(log)]
    bench.ratio("  stormlite / Flink", ours, time_peer(bench, "json: Flink", argv, records, "records", answer))


def python(bench: Bench) -> None:
    ours = time_python(bench, "python: stormlite")
    lines = python_lines(bench)
    text, answer = bench.corpus(lines)
    argv = [*python_peer("bytewax"), str(text)]
    bench.ratio("  stormlite / Bytewax", ours, time_peer(bench, "python: Bytewax", argv, lines, "lines", answer))


def run(bench: Bench) -> None:
    for workload in (chain, wordcount, json, python):
        workload(bench)
