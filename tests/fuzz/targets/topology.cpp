#include "runtime/topology/layout.hpp"
#include "runtime/topology/load.hpp"
#include "tests/fuzz/target.hpp"

namespace stormlite::fuzz {
namespace {

void load_and_lay_out(std::string_view input) {
  const Topology topology = parse_topology(input, "/nowhere/topology.json");
  surely([&] { const Layout layout(topology); });
}

Inputs topology_seeds() {
  const std::string start = R"(// A comment
{"name": "t", "params": {"rows": 10, "key": "payload", "wait": "1m30s"}, /* another */
 "spouts": {"s": {"type": "sequence", "limit": "${rows}", "rate": 2.5, "parallelism": 2}},
 "settings": {"message_timeout": "${wait}", "max_attempts": "unlimited", "workers": 2, "ackers": 2},
 "bolts": {)";
  return {start + R"("words": {"type": "split", "field": "${key}", "inputs": [{"from": "s", "grouping": "all"}]},
                 "counts": {"type": "count", "inputs": "words", "by": ["word"], "emit_every": "1s"}}})",
          start + R"j("m": {"type": "map", "inputs": ["s"], "set": {"kb": "n / 1024", "text": "'$${x}'"}},
                 "w": {"type": "window", "inputs": ["m"], "time": "n", "time_format": "unix", "size": "1m",
                       "slide": "10s", "aggregates": {"p": "percentile(kb, 99.9)", "t": "top(n, 3)"}},
                 "d": {"type": "discard", "inputs": [{"from": "w", "stream": "late"}]}}})j",
          start + R"j("r": {"type": "regex", "inputs": ["s"], "field": "payload", "pattern": "(?P<id>\\d+)"},
                 "j": {"type": "json", "inputs": ["s"], "field": "payload", "outputs": ["id", "a.b"]},
                 "both": {"type": "join", "inputs": ["r", "j"], "by": ["id"], "within": "15m"}}})j"};
}

const Fuzzed registration({.name = "topology", .run = load_and_lay_out, .seeds = topology_seeds});

}  // namespace
}  // namespace stormlite::fuzz
