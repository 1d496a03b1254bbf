"""stormlite beside Flink, Storm and Bytewax, in turn and with the same answers."""

from functools import partial

from bench_chain import chain_messages, time_chain
from bench_json import time_json, web_log
from bench_python import python_lines, time_python
from bench_wordcount import corpus_lines, time_word_count
from measure import Bench, Entrant
from peer_programs import java_peer, python_peer, time_peer

ONLY_BY_NAME = True
# Storm would take minutes over the whole input, which it holds in memory.
STORM_SHARE = 5


def chain(bench: Bench) -> None:
    def peer(name: str, workload: str, count: int) -> Entrant:
        argv = [*java_peer(name), workload, str(count)]
        return partial(time_peer, argv=argv, items=count, unit="messages", answer={"messages": count})

    count = chain_messages(bench)
    bench.race("chain over TCP", {"stormlite": time_chain, "Flink": peer("flink", "chain-tcp", count)})
    entrants: dict[str, Entrant] = {
        "stormlite": partial(time_chain, settings={"workers": 1}),
        "Flink, steps fused": peer("flink", "chain-fused", count),
        "Flink, a thread a step": peer("flink", "chain-threads", count),
        "Storm": peer("storm", "chain", count // STORM_SHARE),
    }
    bench.race("chain in one worker", entrants)


def counting_peer(bench: Bench, command: list[str], lines: int) -> Entrant:
    text, answer = bench.corpus(lines)
    return partial(time_peer, argv=[*command, str(text)], items=lines, unit="lines", answer=answer)


def wordcount(bench: Bench) -> None:
    flink = counting_peer(bench, [*java_peer("flink"), "wordcount"], corpus_lines(bench))
    storm = counting_peer(bench, [*java_peer("storm"), "wordcount"], corpus_lines(bench) // STORM_SHARE)
    bench.race("word count", {"stormlite": time_word_count, "Flink": flink, "Storm": storm})


def json(bench: Bench) -> None:
    log, records, errors = web_log(bench)
    answer = {f"{start}{path}": count for (start, path), count in errors.items()}
    argv = [*java_peer("flink"), "json", str(log)]
    flink = partial(time_peer, argv=argv, items=records, unit="records", answer=answer)
    bench.race("json", {"stormlite": partial(time_json, tasks=2), "Flink": flink})


def python(bench: Bench) -> None:
    bytewax = counting_peer(bench, python_peer("bytewax"), python_lines(bench))
    bench.race("python", {"stormlite": time_python, "Bytewax": bytewax})


def run(bench: Bench) -> None:
    for workload in (chain, wordcount, json, python):
        workload(bench)
