#include "runtime/components/file_spout/log_set.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "runtime/components/file_spout/agreement.hpp"
#include "runtime/components/file_spout/listing.hpp"
#include "runtime/tuple/hash.hpp"

namespace stormlite::files {
namespace {

constexpr size_t most_open_logs = 256;
// Two generations can be alike, so a copy that outlasts this beside its original is a log of its own.
constexpr Duration longest_copying = std::chrono::minutes(1);
constexpr Duration usual_copying = std::chrono::seconds(5);

struct FollowState {
  std::vector<SavedLog> logs;
  uint32_t next_partition;
};

struct Newcomer {
  std::unique_ptr<Content> content;
  SavedLog log;
};

// Empty while the file has too little in it to be known by.
std::optional<Newcomer> examine(const Sighting& seen, const Heartbeat& heartbeat) {
  auto file = File::open_if_present(seen.path);
  if (!file || Sighting::of(*file).id != seen.id) return std::nullopt;
  Newcomer found{std::make_unique<Content>(std::move(*file), heartbeat), {.path = seen.path, .id = seen.id}};
  found.log.packed = found.content->is_packed();
  found.log.rotated = seen.rotated;
  found.log.marks = Marks::of(*found.content, found.log.packed ? 0 : std::min(seen.size, found.content->file().size()));
  found.log.known_since = std::chrono::system_clock::now().time_since_epoch() / std::chrono::nanoseconds(1);
  const std::string& head = found.log.marks.head;
  const bool known = head.size() == mark_bytes || head.find('\n') != std::string::npos ||
                     (!head.empty() && (seen.rotated || found.log.packed));
  return known ? std::optional(std::move(found)) : std::nullopt;
}

// As copytruncate makes one, just before it truncates the original.
bool is_copy_of_live_file(const Sighting& seen, const Newcomer& found, const Heartbeat& heartbeat) {
  if (!seen.rotated || found.log.packed) return false;
  auto live = File::open_if_present(family_of(seen.path));
  if (!live || Sighting::of(*live).id.born > seen.id.born) return false;
  Content original(std::move(*live), heartbeat);
  return found.log.marks.are_in(original);
}

// A writer that does not append leaves a hole at the start of a file that was truncated under it.
uint64_t leading_zeros(Source& content, const Heartbeat& heartbeat) {
  for (uint64_t zeros = 0;; heartbeat()) {
    const std::string block = read_text(content, zeros, 64 << 10);
    const size_t first = std::min(block.find_first_not_of('\0'), block.size());
    zeros += first;
    if (block.empty() || first < block.size()) return zeros;
  }
}

std::string without_numbers(std::string path) {
  if (path.ends_with(".gz")) path.resize(path.size() - 3);
  std::erase_if(path, [](char character) { return character >= '0' && character <= '9'; });
  return path;
}

}  // namespace

LogSet::LogSet(const Reading& reading) : reading_(reading), glob_(as_glob(reading.pattern)) {
  const TaskInfo& task = reading.context.info();
  const auto states = reading.context.saved_states();
  std::vector<SavedLog> all;
  if (states.empty()) all = agreed(task, [this] { return logs_not_to_be_read(); });
  for (const std::string& bytes : states) {
    const auto state = state_format.read<FollowState>(bytes);
    all.insert(all.end(), state.logs.begin(), state.logs.end());
    next_partition_ = std::max(next_partition_, state.next_partition);
  }
  for (SavedLog& log : all) {
    if (!is_mine(log.marks.head)) continue;
    if (states.size() != task.parallelism) log.partition = next_partition_++;
    logs.emplace_back(reading, std::move(log));
  }
}

// What was rotated away before the start, and with "start": "end" all that is there.
std::vector<SavedLog> LogSet::logs_not_to_be_read() const {
  const bool from_end = reading_.context.info().options.text("start") == "end";
  std::vector<SavedLog> passed;
  for (const Sighting& file : survey(glob_)) {
    if (file.wanted && !from_end) continue;
    auto found = examine(file, reading_.heartbeat);
    if (!found || (!from_end && is_copy_of_live_file(file, *found, reading_.heartbeat))) continue;
    SavedLog& log = passed.emplace_back(std::move(found->log));
    log.finished = file.rotated || log.packed;
    // A header alone may yet be the start of a rotation.
    log.foreign = may_be_neighbour(file) && log.marks.head.find('\n') < file.size - 1;
    log.seen = file;
    if (log.packed) continue;
    Text text(*found->content, reading_.encoding, reading_.heartbeat);
    log.cursor.first_wanted =
        reading_.encoding.empty() ? file.size : measure(text, records::no_end, reading_.heartbeat).bytes;
  }
  return passed;
}

bool LogSet::is_mine(std::string_view head) const {
  const TaskInfo& task = reading_.context.info();
  return hash_bytes(head.substr(0, head.find('\n'))) % task.parallelism == task.index;
}

std::vector<Sighting> LogSet::update() {
  trouble.clear();
  const auto lost_count = [&] { return std::ranges::count_if(logs, &Log::is_lost); };
  for (Log& log : logs) log.look_at_open_file();
  std::vector<Sighting> files;
  std::vector<Sighting> unknown;
  // A copy is made before its original is truncated, so only a survey after a loss is sure to have it.
  for (ptrdiff_t lost = -1; lost < lost_count();) {
    lost = lost_count();
    files = survey(glob_);
    unknown = match(files);
  }
  if (files.empty()) trouble = "waiting for " + reading_.name_of(reading_.pattern) + " to exist";

  auto before = std::exchange(left_alone_, {});
  std::erase_if(copies_, [&](const auto& copy) { return !before.contains(copy.first); });
  for (const auto& [id, copy] : copies_)
    if (reading_.context.now() >= copy.doubted_until) before.erase(id);
  // Sure matches come first, so that a doubtful one cannot take their place.
  const bool any_lost = lost_count() > 0;
  for (const bool sure : {true, false}) {
    std::erase_if(unknown, [&](const Sighting& file) {
      try {
        if (sure) return any_lost && reunite(file, false);
        const auto known = before.find(file.id);
        const bool unchanged =
            !any_lost && known != before.end() && known->second.is_same_as(file) && known->second.path == file.path;
        if (unchanged || !take_in(file)) left_alone_[file.id] = file;
      } catch (const Error& error) {
        trouble = error.what();
      }
      return true;
    });
  }
  report_held_files();
  return files;
}

std::vector<Sighting> LogSet::match(const std::vector<Sighting>& files) {
  std::map<FileId, Sighting> unclaimed;
  for (const Sighting& file : files) unclaimed.emplace(file.id, file);
  if (!std::exchange(updated_, true)) add_strays(unclaimed);
  open_logs_ = 0;
  for (Log& log : logs) {
    auto found = unclaimed.find(log.id());
    try {
      log.observe(found == unclaimed.end() ? std::nullopt : std::optional(found->second));
    } catch (const Error& error) {
      trouble = error.what();
    }
    if (found != unclaimed.end() && log.id() == found->first) unclaimed.erase(found);
    if (log.lacks_header())
      trouble = fmt::format("waiting for a header with {} in {}", fmt::join(reading_.format.fields, ", "),
                            reading_.name_of(log.path()));
    log.rest(open_logs_ >= most_open_logs);
    open_logs_ += log.is_open();
  }
  std::vector<Sighting> unknown;
  std::ranges::copy_if(files, back_inserter(unknown), [&](const Sighting& file) { return unclaimed.erase(file.id); });
  return unknown;
}

// While nobody was looking, a file may have been given any name in its folder.
void LogSet::add_strays(std::map<FileId, Sighting>& files) const {
  std::set<std::filesystem::path> folders;
  for (const Log& log : logs)
    if (!files.contains(log.id())) folders.insert(std::filesystem::path(log.path()).parent_path());
  std::error_code ignored;
  std::map<FileId, Sighting> strays;
  for (const auto& folder : folders)
    for (const auto& entry : std::filesystem::directory_iterator(folder, ignored))
      if (const auto file = Sighting::of(entry.path()); file && !files.contains(file->id))
        strays.emplace(file->id, *file);
  report_unknown_rotations(strays);
  files.merge(strays);
}

// If a log was rotated to a name that no survey lists, so were the generations after it.
void LogSet::report_unknown_rotations(std::map<FileId, Sighting> strays) const {
  std::map<std::string, Sighting> known;  // the newest with each form of name
  for (const Log& log : logs)
    if (const auto stray = strays.extract(log.id())) {
      Sighting& newest = known[without_numbers(stray.mapped().path)];
      if (stray.mapped().modified >= newest.modified) newest = stray.mapped();
    }
  for (const auto& [id, file] : strays) {
    const auto earlier = known.find(without_numbers(file.path));
    if (earlier != known.end() && file.modified >= earlier->second.modified && file.size > 0)
      reading_.context.report(
          "gap",
          fmt::format(R"({} looks like a rotation after {}, but is not read; give "path" a glob that matches it)",
                      reading_.name_of(file.path), reading_.name_of(earlier->second.path)));
  }
}

bool LogSet::reunite(const Sighting& file, bool shorter) {
  const bool is_live = !file.rotated && without_rotation_suffix(file.path) == file.path;
  auto found = is_live ? std::nullopt : examine(file, reading_.heartbeat);
  if (!found) return false;
  return std::ranges::any_of(logs, [&](Log& log) {
    if (log.is_over() || !log.marks().start_like(found->log.marks.head) || !are_related(log.family(), file.path))
      return false;
    log.verify();
    return log.move_to(found->content, file, shorter);
  });
}

bool LogSet::take_in(const Sighting& file) {
  reading_.heartbeat();
  auto found = examine(file, reading_.heartbeat);
  if (!found || !is_mine(found->log.marks.head)) return false;
  const std::string& head = found->log.marks.head;
  const bool is_like_live_file = is_copy_of_live_file(file, *found, reading_.heartbeat);
  if (is_like_live_file) hold(file, family_of(file.path), "is taken for a copy, and not read");
  const bool is_copy = is_like_live_file || awaits_original(file, *found->content, head);
  // After that check, since the original may have been truncated just before it.
  if (reunite(file, true)) return true;
  if (is_copy) return false;
  if (head.front() == '\0' && reading_.encoding.empty())
    found->log.cursor.offset = leading_zeros(*found->content, reading_.heartbeat);
  found->log.foreign = is_neighbour(file, head);
  if (found->log.foreign)
    reading_.context.report(
        "notice", fmt::format(R"({} is not read, as it seems to be no rotation of {}; to read it, give "path" a glob)",
                              reading_.name_of(file.path), reading_.name_of(family_of(file.path))));
  found->log.partition = next_partition_++;
  Log& log = logs.emplace_back(reading_, std::move(found->log));
  log.observe(file);
  log.rest(open_logs_++ >= most_open_logs);
  return true;
}

bool LogSet::is_neighbour(const Sighting& file, std::string_view head) {
  if (!may_be_neighbour(file)) return false;
  return file.has_rotations || std::ranges::any_of(logs, [&](Log& log) {
           if (log.path() != family_of(file.path) || log.known_since() >= file.id.born || log.marks().start_like(head))
             return false;
           log.verify();
           const auto live = Sighting::of(log.path());
           return log.is_open() && live && live->id == log.id();
         });
}

// A file that is copied or compressed is removed next. Its log goes on with the open one first, as a writer may still
// add to that, and then moves to the copy.
bool LogSet::awaits_original(const Sighting& file, Content& content, std::string_view head) {
  if (!file.rotated && !content.is_packed()) return false;
  const auto original = std::ranges::find_if(logs, [&](const Log& log) {
    return !log.is_lost() && log.marks().start_like(head) && are_related(log.family(), file.path) &&
           log.is_copied_in(content);
  });
  const auto earlier = copies_.extract(file.id);
  if (original == logs.end()) return false;
  if (!original->is_listed()) return true;
  const Instant now = reading_.context.now();
  const bool is_still = earlier && earlier.mapped().size == file.size;
  const Copy copy = is_still ? earlier.mapped() : Copy{file.size, now + longest_copying};
  if (now >= copy.doubted_until) return false;
  copies_[file.id] = copy;
  hold(file, original->path(), "may be a copy: it is read only if both are still there after a minute");
  return true;
}

void LogSet::hold(const Sighting& file, const std::string& original, std::string_view outcome) {
  held_.try_emplace(file.id, Held{reading_.context.now() + usual_copying,
                                  fmt::format("{} holds the same as {}, so it {}", reading_.name_of(file.path),
                                              reading_.name_of(original), outcome)});
}

void LogSet::report_held_files() {
  std::erase_if(held_, [&](const auto& held) { return !left_alone_.contains(held.first); });
  for (auto& [id, held] : held_)
    if (!held.notice.empty() && reading_.context.now() >= held.report_at)
      reading_.context.report("notice", std::exchange(held.notice, {}));
}

std::string LogSet::save() const {
  FollowState state{.next_partition = next_partition_};
  for (const Log& log : logs)
    if (!log.is_over()) state.logs.push_back(log.saved());
  return state_format.write(state);
}

}  // namespace stormlite::files
