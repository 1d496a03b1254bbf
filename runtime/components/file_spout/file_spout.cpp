#include <fmt/core.h>

#include "runtime/components/file_spout/content.hpp"
#include "runtime/components/file_spout/listing.hpp"
#include "runtime/components/file_spout/spouts.hpp"

namespace stormlite::files {
namespace {

constexpr size_t sample_bytes = 128 << 10;

// The start of the first file that is not empty, or else of the last.
std::optional<records::Sample> sample_of(const std::vector<std::string>& paths, const std::string& encoding) {
  const Heartbeat none = [] {};
  for (const std::string& path : paths) {
    Content content(File::open(path, O_RDONLY), none);
    Text text(content, encoding, none);
    std::string start = read_text(text, 0, sample_bytes);
    while (start.size() < max_tuple_bytes && start.find('\n') == std::string::npos) {
      const std::string more = read_text(text, start.size(), start.size());
      if (more.empty()) break;
      start += more;
    }
    const bool whole = read_text(text, start.size(), 1).empty();
    if (!start.empty() || &path == &paths.back()) return records::Sample{path, std::move(start), whole};
  }
  return std::nullopt;
}

// A followed file need not exist yet, and its last line may be half written.
std::optional<records::Sample> followed_sample(const std::filesystem::path& path, const std::string& encoding) {
  if (matching_paths(as_glob(path.parent_path())).empty())
    throw Error("there is no folder " + path.parent_path().string());
  if (!exists(path) && matching_paths(as_glob(path)).empty()) return std::nullopt;
  auto sample = sample_of(input_files(path), encoding);
  if (!sample || sample->text.find('\n') == std::string::npos) return std::nullopt;
  sample->whole = false;
  return sample;
}

Shape describe_file_spout(const Proposal& proposal) {
  const Options& options = proposal.options;
  const std::string path = options.text("path");
  const std::string encoding = records::encoding_of(options);
  const bool follow = options.boolean("follow");
  std::optional<records::Sample> sample;
  bool readable = true;
  const auto checked = [&](std::string_view option, const auto& step) {
    try {
      if (readable) step();
    } catch (const Error& error) {
      if (options.text("format") != "lines" && !options.has("outputs")) throw;  // the fields cannot be known
      proposal.mistake(option, error.what());
      readable = false;
    }
  };
  checked("encoding", [&] { check_encoding(encoding); });
  checked("path", [&] { sample = follow ? followed_sample(path, encoding) : sample_of(input_files(path), encoding); });
  if (!follow && options.text("start") == "end")
    proposal.mistake("start", R"(there is nothing after the end of a file unless "follow" is true)");

  Shape shape = records::describe_records(proposal, sample);
  shape.finite = !follow;
  if (options.has("rate")) shape.rate = options.number("rate");
  shape.identity.insert({{"path", path}, {"encoding", encoding}, {"follow", follow ? "true" : "false"}});
  shape.reads = {path};
  return shape;
}

std::unique_ptr<Component> create_file_spout(Context& context) {
  return context.info().options.boolean("follow") ? make_follow_spout(context) : make_finite_spout(context);
}

const Registration file_spout({
    .name = "file",
    .section = Section::spouts,
    .summary = "Reads lines, JSON Lines or CSV from files, gzipped or not",
    .options = records::with_format_options(
        {
            {.name = "path", .kind = OptionKind::path, .help = "A file, or a glob like logs/*.gz", .required = true},
            {"follow", OptionKind::boolean, "Keep reading as files grow, are rotated and appear", "false"},
            {.name = "start",
             .kind = OptionKind::text,
             .help = "Where to begin in the followed files that are there at the first start",
             .default_json = "\"beginning\"",
             .choices = {"beginning", "end"}},
            {"encoding", OptionKind::text, "Any that `iconv -l` lists, such as windows-1252 or UTF-16", "\"UTF-8\""},
            {.name = "rate", .kind = OptionKind::number, .help = "At most this many records a second", .minimum = 1e-3},
        },
        true),
    .describe = describe_file_spout,
    .create = create_file_spout,
});

}  // namespace
}  // namespace stormlite::files
