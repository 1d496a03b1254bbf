// The acker's ledger for one source: eight bytes for each attempt, however large its tree.
//
// The source opens an attempt with the XOR of the edges that it made. Each bolt that acks adds its input's edge XOR
// the edges that it made in turn. Order does not matter to XOR, and updates do arrive in any order, as each task has a
// link of its own. So a value means nothing until the attempt is open; from then on, zero means that it is over.
#pragma once

#include <deque>
#include <map>

#include "runtime/acking/failure.hpp"
#include "runtime/acking/ids.hpp"
#include "runtime/acking/sliding_array.hpp"

namespace stormlite {

class Ledger {
 public:
  // Each attempt that is opened appears here once at most.
  struct Verdicts {
    std::vector<SerialRun> complete;
    std::vector<std::pair<Serial, Failure>> failed;
  };

  explicit Ledger(Serial first = 0) : values_(first), opened_below_(first) {}

  // Attempts open in order. Any that are passed over belong to another acker.
  void open(SerialRun attempts, Edges edges);
  void update(SerialRun attempts, Edges edges);
  void fail(Serial serial, Failure failure);

  // The source has given up every attempt below this one, and wants no verdict on them.
  void forget_below(Serial serial);

  // Notes that all attempts opened so far are no younger than `now`, and frees what is over.
  void mark_time(Instant now, Duration precision);
  // When the oldest pending attempt was opened, at the latest; `never` if there is none.
  Instant oldest() const { return ages_.empty() ? never : ages_.front().opened_by; }
  void fail_opened_by(Instant time, const Failure& failure);

  Verdicts& verdicts() { return verdicts_; }
  Edges value(Serial serial) const { return values_.contains(serial) ? values_[serial] : Edges::none; }
  // Whether the value that was just added for this attempt counted, rather than came after its failure.
  bool counted(Serial serial) const {
    const auto& runs = verdicts_.complete;
    return value(serial) != Edges::none || (!runs.empty() && runs.back().end() == serial + 1);
  }
  size_t footprint() const { return values_.size() + early_failures_.size(); }

 private:
  struct Age {
    Serial below;
    Instant opened_by;
  };

  bool is_pending(Serial serial) const { return serial >= values_.first() && values_[serial] != Edges::none; }
  template <class Counts>
  void add(Serial first, Serial end, Edges edges, Counts counts);
  void complete(Serial first, Serial end);
  void pass_over_below(Serial serial);

  SlidingArray<Edges> values_;
  Serial opened_below_;
  std::map<Serial, Failure> early_failures_;
  std::deque<Age> ages_;
  Verdicts verdicts_;
};

}  // namespace stormlite
