// A trace from the supervisor, as trees of deliveries and the values that their tasks sent to the acker.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace stormlite {

struct TraceStory {
  struct Delivery {
    uint64_t edge = 0;
    std::string to;
    std::string tuples;
    std::optional<double> received;  // seconds from the first launch
    std::optional<double> done;
    std::string failure;
    std::vector<size_t> children;  // positions in Attempt::deliveries
  };
  // One value that a task sent to the acker, and the edges of which it is the XOR.
  struct Update {
    std::string task;
    bool opens = false;
    std::vector<uint64_t> acked, emitted, held;
    uint64_t value = 0;
    std::optional<double> counted;  // when the acker added it, unless that was too late
    uint64_t ledger = 0;
  };
  struct Attempt {
    std::vector<Delivery> deliveries = std::vector<Delivery>(1);  // the first stands for the source
    std::vector<Update> updates;                                  // in the acker's order
    std::string verdict;
    double ended = 0;
  };

  static TraceStory parse(std::string_view json);

  // For teaching: gives each edge a short id, drawn from the seed, and has the acker hear each task once, from the
  // spout downwards. Timing then plays no part, so the same seed tells the same story. Throws Refused if there are
  // too few ids of that width.
  void shorten(int bits, uint64_t seed);

  std::string source;
  int64_t message = 0;
  std::string place;
  std::string record;
  std::string outcome;
  std::vector<Attempt> attempts;
};

}  // namespace stormlite
