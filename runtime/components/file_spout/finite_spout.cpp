#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "runtime/components/file_spout/agreement.hpp"
#include "runtime/components/file_spout/listing.hpp"
#include "runtime/components/file_spout/parts.hpp"
#include "runtime/components/file_spout/reading.hpp"
#include "runtime/components/file_spout/spouts.hpp"
#include "runtime/sdk/resume_check.hpp"

namespace stormlite::files {
namespace {

using records::RecordReader;

struct FiniteState {
  Share share;
  uint32_t next_partition = 0;
  std::map<uint32_t, Fingerprint> renewed;  // files that changed after they were listed but before they were begun
};

[[noreturn]] void refuse(const ListedFile& file, std::string_view change) {
  throw Fatal(fmt::format("{} has been {} since it was first read; put it back, or start again with --fresh", file.path,
                          change));
}

// A file that was not begun may have changed, and one that was finished may have gone.
void check_files_unchanged(const std::vector<ListedFile>& files, const Share& left, const Heartbeat& heartbeat) {
  std::map<uint32_t, bool> is_untouched;
  for (const Part& part : spelt_out(left)) is_untouched[part.file] = part.is_whole();
  for (uint32_t number = 0; number < files.size(); ++number, heartbeat()) {
    const ListedFile& listed = files[number];
    const auto unfinished = is_untouched.find(number);
    const auto file = File::open_if_present(listed.path);
    if (!file && unfinished != is_untouched.end()) refuse(listed, "removed");
    if (!file || (unfinished != is_untouched.end() && unfinished->second)) continue;
    if (const auto change = listed.fingerprint.change_in(*file); !change.empty()) refuse(listed, change);
  }
}

const ResumeCheck resume_check(Section::spouts, "file", [](const Resumption& resumption) {
  if (resumption.options.boolean("follow")) return;
  auto files = state_format.read<std::vector<ListedFile>>(
      File::open(resumption.data_folder / agreement_name, O_RDONLY).read_all());
  Share left;
  for (const std::string& bytes : resumption.saved_states) {
    const auto saved = state_format.read<FiniteState>(bytes);
    for (const auto& [file, fingerprint] : saved.renewed) files[file].fingerprint = fingerprint;
    left.insert(left.end(), saved.share.begin(), saved.share.end());
  }
  check_files_unchanged(files, left, [] {});
});

class FiniteSpout final : public Spout {
 public:
  explicit FiniteSpout(Context& context)
      : reading_(context), files_(agreed(context.info(), [this] { return list_files(); })) {
    const TaskInfo& task = context.info();
    std::vector<Share> shares;
    Share left;
    for (const std::string& bytes : context.saved_states()) {
      auto saved = state_format.read<FiniteState>(bytes);
      state_.next_partition = saved.next_partition;
      state_.renewed.merge(saved.renewed);
      left.insert(left.end(), saved.share.begin(), saved.share.end());
      shares.push_back(std::move(saved.share));
    }
    for (const auto& [file, fingerprint] : state_.renewed) files_[file].fingerprint = fingerprint;
    if (shares.empty()) {
      state_.next_partition = files_.size();
      for (uint32_t file = 0; file < files_.size(); ++file) left.push_back(Part::whole(file));
    } else if (task.index == 0) {
      check_files_unchanged(files_, left, reading_.heartbeat);
      report_new_files();
    }
    if (shares.size() != task.parallelism) shares = deal(left, files_, task.parallelism, state_.next_partition);
    state_.share = std::move(shares[task.index]);

    // The first task also answers for what was read before.
    if (task.index == 0) {
      for (const ListedFile& file : files_) done_ += file.fingerprint.size;
      done_ -= bytes_left(left, files_);
    }
    context.set_gauge("total", done_ + bytes_left(state_.share, files_));
    context.set_gauge("done", done_);
  }

  Status next(SpoutOutput& out) override {
    if (!std::exchange(announced_, true)) hand_over(out, 0);
    while (!state_.share.empty()) {
      const Part& part = state_.share.front();
      if (!open_) open(part);
      out.set_partition(part.partition);
      const bool finished = open_->reader.read(open_->text, out, true, part.end) == RecordReader::Stop::dry;
      const uint64_t size = bytes_left(part, files_[part.file]);
      reading_.context.set_gauge("done", done_ + (finished ? size : std::min(size, progress_in(part))));
      if (!finished) return Status::more;
      done_ += size;
      close(out);
      if (!state_.share.empty() && !out.has_room()) return Status::more;
    }
    return Status::ended;
  }

  std::string save(CheckpointId /*checkpoint*/) override {
    FiniteState state = state_;
    if (open_) state.share.front().cursor = open_->reader.cursor();
    return state_format.write(state);
  }

 private:
  struct OpenPart {
    OpenPart(const Reading& reading, File file, const std::string& path, const records::Cursor& cursor)
        : content(std::move(file), reading.heartbeat),
          text(content, reading.encoding, reading.heartbeat),
          reader(reading.context, reading.format, reading.provenance(path, [this] { return reopened(content.file()); }),
                 cursor) {}

    Content content;
    Text text;
    RecordReader reader;
  };

  bool is_divisible(const File& file) const {
    if (!reading_.encoding.empty()) return false;
    const std::string start = file.read_at(0, 64 << 10);
    return !is_gzip(start) && (start.find('\n') != std::string::npos || start.find('\r') == std::string::npos);
  }

  std::vector<ListedFile> list_files() const {
    std::vector<ListedFile> files;
    for (const std::string& path : input_files(reading_.pattern)) {
      const File file = File::open(path, O_RDONLY);
      files.push_back({path, Fingerprint::of(file), is_divisible(file)});
      reading_.heartbeat();
    }
    return files;
  }

  void report_new_files() const {
    std::set<std::string_view> known;
    for (const ListedFile& listed : files_) known.insert(listed.path);
    for (const std::string& path : matching_paths(as_glob(reading_.pattern)))
      if (!known.contains(path) && std::filesystem::is_regular_file(path))
        return reading_.context.report("gap", path + " is not read, nor is any other file that came after the start");
  }

  void open(const Part& part) try {
    ListedFile& listed = files_[part.file];
    File file = File::open(listed.path, O_RDONLY);
    if (const auto change = listed.fingerprint.change_in(file); !change.empty()) {
      if (!part.is_whole()) refuse(listed, change);
      listed.fingerprint = state_.renewed[part.file] = Fingerprint::of(file);
    }
    open_.emplace(reading_, std::move(file), listed.path, part.cursor);
  } catch (const Error& error) {
    throw Fatal(error.what());
  }

  uint64_t progress_in(const Part& part) const {
    if (!files_[part.file].divisible) return open_->content.progress();
    return std::max(open_->reader.cursor().offset, part.start()) - part.start();
  }

  void close(SpoutOutput& out) {
    const Part& part = state_.share.front();
    const ListedFile& listed = files_[part.file];
    if (const auto change = listed.fingerprint.change_in(open_->content.file());
        change == "shortened" || change == "replaced")
      refuse(listed, change);
    open_.reset();
    const uint32_t partition = part.partition;
    pop_part(state_.share);
    hand_over(out, partition);
  }

  // One partition that is still to be read holds event time back as well as all of them would.
  void hand_over(SpoutOutput& out, uint32_t finished) {
    Share ahead(state_.share.begin(), state_.share.begin() + std::min<size_t>(2, state_.share.size()));
    bool goes_on = false;
    for (int count = 0; count < 2 && !ahead.empty(); ++count, pop_part(ahead)) {
      out.set_flow(ahead.front().partition, Flow::active);
      goes_on |= ahead.front().partition == finished;
    }
    if (!goes_on) out.set_flow(finished, Flow::ended);
  }

  Reading reading_;
  std::vector<ListedFile> files_;
  FiniteState state_;  // the first part's cursor is as it was when the part was opened
  std::optional<OpenPart> open_;
  uint64_t done_ = 0;  // before the open part
  bool announced_ = false;
};

}  // namespace

std::unique_ptr<Spout> make_finite_spout(Context& context) { return std::make_unique<FiniteSpout>(context); }

}  // namespace stormlite::files
