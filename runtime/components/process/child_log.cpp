#include "runtime/components/process/child_log.hpp"

#include <algorithm>
#include <cstdio>
#include <utility>

#include <fmt/core.h>

#include "runtime/tuple/secrets.hpp"

namespace stormlite {
namespace {

constexpr size_t tail_bytes = 2000;
constexpr size_t longest_line = size_t{16} << 10;
// In the log, each line also has a time and a task, and costs as much as this many more bytes.
constexpr size_t cost_of_a_line = 64;

}  // namespace

ChildLog::ChildLog(Context* context) : context_(context) {
  if (context != nullptr) prefix_ = fmt::format("[{}:{}] ", context->info().component, context->info().index);
}

void ChildLog::add(std::string_view bytes) {
  tail_ += bytes;
  if (tail_.size() > tail_bytes) tail_ = masked_text(std::move(tail_));
  if (tail_.size() > tail_bytes) tail_.erase(0, tail_.size() - tail_bytes);
  if (context_ == nullptr || !within_rate(bytes)) return;
  for (const char byte : bytes) {
    if (byte != '\n') line_ += byte;
    if (byte == '\n') end_line();
    if (line_.size() >= longest_line) ready_.append(prefix_).append(take_masked(line_)).push_back('\n');
  }
  print();
}

void ChildLog::flush() {
  admit_omission();
  if (!line_.empty()) end_line();
  print();
}

std::string ChildLog::tail() const {
  std::string_view tail = tail_;
  tail = tail.substr(0, tail.find_last_not_of(" \r\n") + 1);
  // A full tail begins in the middle of a line.
  if (tail_.size() == tail_bytes) tail.remove_prefix(tail.find('\n') + 1);
  return std::string(tail);
}

bool ChildLog::within_rate(std::string_view bytes) {
  if (const Instant now = std::chrono::steady_clock::now(); now - second_began_ >= std::chrono::seconds(1)) {
    second_began_ = now;
    bytes_this_second_ = 0;
    admit_omission();
  }
  bytes_this_second_ += bytes.size() + cost_of_a_line * std::ranges::count(bytes, '\n');
  if (bytes_this_second_ <= max_bytes_per_second) return true;
  left_out_ += bytes.size();
  if (!std::exchange(flood_reported_, true))
    context_->report("log_flood",
                     fmt::format("{} prints more than {} MiB of log a second; the excess is left out of the log",
                                 context_->info().component, max_bytes_per_second >> 20));
  return false;
}

void ChildLog::admit_omission() {
  if (left_out_ == 0) return;
  line_ += fmt::format("... ({} bytes left out)", std::exchange(left_out_, 0));
  end_line();
}

void ChildLog::end_line() {
  ready_.append(prefix_).append(line_).push_back('\n');
  line_.clear();
}

void ChildLog::print() {
  std::fwrite(ready_.data(), 1, ready_.size(), stderr);
  ready_.clear();
}

}  // namespace stormlite
