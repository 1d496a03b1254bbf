#include "runtime/components/redis/entry_ids.hpp"

#include <algorithm>
#include <charconv>

#include "runtime/tuple/error.hpp"

namespace stormlite::redis {
namespace {

// `id` is in the run, or is at most `reach` places behind its last.
bool reaches(const IdRun& run, EntryId id, uint64_t reach) {
  return id.time == run.first.time && id >= run.first && id.sequence - run.first.sequence < run.count + reach;
}

}  // namespace

EntryId EntryId::parse(std::string_view text) {
  EntryId id;
  const char* dash = std::from_chars(text.begin(), text.end(), id.time).ptr;
  if (dash == text.end() || std::from_chars(dash + 1, text.end(), id.sequence).ec != std::errc())
    throw Error("it has sent an entry without a valid id");
  return id;
}

std::string_view EntryId::format(Buffer& into) const {
  constexpr size_t digits = 20;
  into.clear();
  char* first = into.extend(2 * digits + 1);
  char* second = store(std::to_chars(first, first + digits, time).ptr, '-');
  return {first, std::to_chars(second, second + digits, sequence).ptr};
}

void extend(IdRuns& runs, EntryId id) {
  if (!runs.empty() && reaches(runs.back(), id, 1) && !reaches(runs.back(), id, 0)) {
    ++runs.back().count;
  } else {
    runs.push_back({id, 1});
  }
}

void IdQueue::push(const IdRuns& runs) {
  for (const IdRun& run : runs) {
    runs_.push_back(run);
    size_ += run.count;
  }
}

IdRuns IdQueue::front(uint64_t count) const {
  IdRuns runs;
  for (auto run = runs_.begin(); run != runs_.end() && count > 0; ++run) {
    runs.push_back({run->first, std::min(count, run->count)});
    count -= runs.back().count;
  }
  return runs;
}

void IdQueue::pop(uint64_t count) {
  invariant(count <= size_);
  size_ -= count;
  for (; count > 0 && runs_.front().count <= count; runs_.pop_front()) count -= runs_.front().count;
  if (count == 0) return;
  runs_.front().first.sequence += count;
  runs_.front().count -= count;
}

IdSet::IdSet(IdRuns runs) {
  std::ranges::sort(runs, {}, &IdRun::first);
  for (const IdRun& run : runs) {
    if (runs_.empty() || !reaches(runs_.back(), run.first, 1)) {
      runs_.push_back(run);
    } else {
      IdRun& last = runs_.back();
      last.count = std::max(last.count, run.first.sequence - last.first.sequence + run.count);
    }
  }
}

bool IdSet::contains(EntryId id) const {
  const auto after = std::ranges::upper_bound(runs_, id, {}, &IdRun::first);
  return after != runs_.begin() && reaches(*std::prev(after), id, 0);
}

}  // namespace stormlite::redis
