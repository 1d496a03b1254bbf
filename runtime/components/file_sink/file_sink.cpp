// The `file` sink writes ahead of the commit. The file's length is in the checkpoint, and a restart cuts off the rest.
#include <fmt/core.h>
#include <sys/file.h>

#include "runtime/components/publishing/output_file.hpp"
#include "runtime/components/publishing/row_format.hpp"
#include "runtime/sdk/committing_bolt.hpp"
#include "runtime/sdk/component_type.hpp"
#include "runtime/sdk/resume_check.hpp"
#include "runtime/sdk/state_format.hpp"

namespace stormlite {
namespace {

constexpr size_t write_bytes = size_t{256} << 10;
constexpr size_t fingerprint_bytes = 4096;
constexpr std::string_view closed_mark_name = "closed";
constexpr StateFormat state_format{.version = 1};

struct SavedFile {
  uint64_t length = 0;
  uint64_t fingerprint = 0;  // of the bytes at each end
  uint64_t inode = 0;
};

IfExists if_exists_of(const Options& options) {
  const std::string choice = options.text("if_exists");
  return choice == "append" ? IfExists::append : choice == "replace" ? IfExists::replace : IfExists::refuse;
}

std::filesystem::path with_its_folder_made(const std::filesystem::path& file) {
  std::error_code error;
  create_directories(file.parent_path(), error);
  if (error) throw Error(fmt::format("cannot make the folder for {}: {}", file.string(), error.message()));
  return file;
}

uint64_t fingerprint(const File& file, uint64_t length) {
  return fatally([&] { return hash_of_ends(file, length, fingerprint_bytes); });
}

struct stat facts_of(const File& file) {
  return fatally([&] { return file.facts(); });
}

[[noreturn]] void refuse(const std::filesystem::path& file, std::string_view problem) {
  throw Fatal(fmt::format("{} {}; put it back as it was, or move it away and start again with --fresh", file.string(),
                          problem));
}

void check_unchanged(const File& file, const SavedFile& saved, const std::filesystem::path& closed_mark) {
  const struct stat facts = facts_of(file);
  const auto size = static_cast<uint64_t>(facts.st_size);
  if (size < saved.length)
    refuse(file.path(), fmt::format("has {} bytes, but {} were written to it", size, saved.length));
  if (fingerprint(file, saved.length) != saved.fingerprint || (size > saved.length && facts.st_ino != saved.inode))
    refuse(file.path(), "is not the file that was written before");
  if (size > saved.length && exists(closed_mark))
    refuse(file.path(), fmt::format("has grown from {} bytes since the topology stopped", saved.length));
}

const ResumeCheck resume_check(Section::bolts, "file", [](const Resumption& resumption) {
  const auto saved = state_format.read<SavedFile>(resumption.saved_states.front());
  const std::filesystem::path path = resumption.options.path("path");
  if (const auto file = File::open_if_present(path))
    check_unchanged(*file, saved, resumption.data_folder / closed_mark_name);
  else if (saved.length > 0)
    refuse(path, "has been removed");
});

class FileSink final : public CommittingBolt {
 public:
  explicit FileSink(Context& context)
      : context_(context),
        format_(context.info().options, context.info().inputs),
        file_(with_its_folder_made(context.info().options.path("path"))),
        closed_mark_(context.info().data_folder / closed_mark_name) {
    if (::flock(file_.fd(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
      throw Fatal(fmt::format("another program or sink is writing to {}", file_.path().string()));
    if (!context.saved_states().empty())
      resume(state_format.read<SavedFile>(context.saved_states().front()));
    else if (if_exists_of(context.info().options) == IfExists::append && file_.size() > 0)
      go_on_from_old_contents();
    else
      file_.truncate(0);
    if (file_.size() == 0) file_.append(format_.header());
    remove(closed_mark_);
  }

  // After an orderly end, whatever follows the committed length is somebody else's.
  ~FileSink() override {
    try {
      if (committed_length_ == file_.size()) const OutputFile mark(closed_mark_);
    } catch (const Fatal& error) {
      fmt::print(stderr, "{}\n", error.what());
    }
  }

  void apply(const Input& input, Origin /*origin*/, CommitOutput& /*out*/) override {
    format_.append(pending_, input.stream, input.values);
    if (pending_.size() >= write_bytes) write_pending();
  }

  void poll(CommitOutput& /*out*/) override { write_pending(); }

  std::string save(CheckpointId /*checkpoint*/) override {
    write_pending();
    const struct stat facts = facts_of(file_.file());
    if (facts.st_nlink == 0) refuse(file_.path(), "was deleted or replaced while it was being written");
    if (static_cast<uint64_t>(facts.st_size) != file_.size()) refuse(file_.path(), "was changed by another program");
    if (saved_length_ != file_.size() && context_.info().tracked) file_.sync();
    saved_length_ = file_.size();
    return state_format.write(SavedFile{
        .length = file_.size(), .fingerprint = fingerprint(file_.file(), file_.size()), .inode = facts.st_ino});
  }

  void committed(CheckpointId /*checkpoint*/) override { committed_length_ = saved_length_; }

 private:
  void resume(const SavedFile& saved) {
    check_unchanged(file_.file(), saved, closed_mark_);
    file_.truncate(saved.length);
    committed_length_ = saved_length_ = saved.length;
  }

  void go_on_from_old_contents() {
    if (std::string_view header = format_.header(); !header.empty()) {
      header.remove_suffix(1);
      constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
      std::string_view start = file_.read(0, byte_order_mark.size() + header.size() + 1, scratch_);
      if (start.starts_with(byte_order_mark)) start.remove_prefix(byte_order_mark.size());
      if (!start.starts_with(header) || start.substr(header.size(), 1).find_first_not_of("\r\n") == 0)
        throw Error(fmt::format("cannot append to {}: its first line is not {}", file_.path().string(), header));
    }
    if (file_.read(file_.size() - 1, 1, scratch_) != "\n") file_.append("\n");
  }

  void write_pending() {
    if (pending_.empty()) return;
    file_.append(pending_.view());
    pending_.clear();
    if (const std::string notice = format_.take_notice(); !notice.empty()) context_.report("notice", notice);
  }

  Context& context_;
  RowFormat format_;
  OutputFile file_;
  const std::filesystem::path closed_mark_;
  Buffer pending_;
  Buffer scratch_;
  std::optional<uint64_t> saved_length_;
  std::optional<uint64_t> committed_length_;
};

Shape describe_file_sink(const Proposal& proposal) {
  const std::filesystem::path path = proposal.options.path("path");
  if (std::error_code unreadable; exists(path, unreadable) && !is_regular_file(path, unreadable))
    proposal.mistake("path", fmt::format(R"({} is not a regular file; name one, or use the type "stdout" or "discard")",
                                         path.string()));
  return {.role = Role::committing_bolt,
          .single_task_reason = "a file has one writer",
          .identity = {{"path", path},
                       {"format", proposal.options.text("format")},
                       {"inputs", RowFormat(proposal.options, proposal.inputs).header()}},
          .writes = {{path, if_exists_of(proposal.options)}}};
}

const Registration registration({
    .name = "file",
    .section = Section::bolts,
    .summary = "Writes each tuple to a file, exactly once",
    .options = RowFormat::with_options(
        {{.name = "path", .kind = OptionKind::path, .help = "The file to write", .required = true},
         {.name = "if_exists",
          .kind = OptionKind::text,
          .help = "What a new run does with a file that is there already",
          .default_json = R"("refuse")",
          .choices = {"refuse", "append", "replace"}}}),
    .describe = describe_file_sink,
    .create = construct<FileSink>,
});

}  // namespace
}  // namespace stormlite
