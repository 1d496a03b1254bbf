// What a source that cannot rewind has been given, kept until a checkpoint covers it. The journal is one run of bytes
// in segment files, each named for its first offset. It is divided into inputs: one pipe, or one life of a listener.
// One thread may write while another reads and trims.
#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <span>

#include "runtime/sdk/file.hpp"

namespace stormlite::journal {

// Stored at the start of each segment.
struct Input {
  uint64_t start = 0;           // its first offset in the journal
  uint64_t previous_ended = 0;  // not 0 if the input before it came to its proper end
  // For the writer to know its source by.
  uint64_t source = 0;
  uint64_t source_state = 0;
  uint64_t source_offset = 0;  // where in the source `start` is
};

// Failures throw Error.
class Journal {
 public:
  // All before `committed` is in a checkpoint.
  Journal(std::filesystem::path folder, uint64_t limit, uint64_t committed);

  std::optional<Input> last_input() const;
  // Later bytes belong to this input, whose `start` is filled in.
  void begin(Input input);
  void append(std::string_view bytes);
  // `write` adds up to `most` bytes at the position of the descriptor, and returns how many.
  size_t append_with(const std::function<size_t(int descriptor, size_t most)>& write);
  // Returns once all before `offset` would survive a power cut.
  void make_durable(uint64_t offset);

  // Returns 0 at the end of the input that starts at `input`.
  size_t read(uint64_t input, uint64_t offset, std::span<char> to) const;
  std::optional<Input> input_after(uint64_t input) const;
  void trim(uint64_t committed);

  uint64_t end() const { return end_; }
  uint64_t committed() const { return committed_; }
  uint64_t limit() const { return limit_; }
  bool is_full() const { return end_ - committed_ >= limit_; }

 private:
  struct Segment {
    File file;
    uint64_t start;
    Input input;
  };

  std::shared_ptr<Segment> last_segment() const;
  std::shared_ptr<Segment> writable_segment();
  void add_segment(const Input& input);

  const std::filesystem::path folder_;
  const uint64_t limit_;
  const uint64_t segment_bytes_;
  mutable std::mutex mutex_;  // for segments_
  std::deque<std::shared_ptr<Segment>> segments_;
  std::atomic<uint64_t> end_ = 0;
  std::atomic<uint64_t> committed_;
  // The writer's own.
  uint64_t durable_ = 0;
  bool folder_changed_ = true;
};

}  // namespace stormlite::journal
