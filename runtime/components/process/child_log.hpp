#pragma once

#include "runtime/sdk/context.hpp"

namespace stormlite {

// Passes what a child prints to the worker's stderr, each line under its task's name, and keeps the end of it.
// A flood is reported once, and what exceeds the rate limit is left out, with a line that says how much.
class ChildLog {
 public:
  static constexpr size_t max_bytes_per_second = size_t{1} << 20;

  // Without a context, it only keeps the end.
  explicit ChildLog(Context* context);

  void add(std::string_view bytes);
  // Passes on an unfinished last line.
  void flush();
  std::string tail() const;

 private:
  bool within_rate(std::string_view bytes);
  void admit_omission();
  void end_line();
  void print();

  Context* context_;
  std::string prefix_;
  std::string line_;
  std::string ready_;
  std::string tail_;
  Instant second_began_{};
  size_t bytes_this_second_ = 0;
  size_t left_out_ = 0;
  bool flood_reported_ = false;
};

}  // namespace stormlite
