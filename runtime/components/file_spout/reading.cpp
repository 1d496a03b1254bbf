#include "runtime/components/file_spout/reading.hpp"

namespace stormlite::files {

Reading::Reading(Context& task)
    : context(task),
      format(task.info()),
      pattern(task.info().options.text("path")),
      encoding(format.encoding),
      heartbeat([&task] { task.extend_timeout(); }) {}

std::string Reading::name_of(const std::filesystem::path& path) const {
  const std::string relative = path.lexically_relative(context.info().topology_folder);
  return relative.empty() || relative.starts_with("..") ? path.string() : relative;
}

records::Provenance Reading::provenance(const std::filesystem::path& path, std::function<File()> file) const {
  return {name_of(path), [this, open = std::move(file)](uint64_t offset) {
            Content content(open(), heartbeat);
            Text text(content, encoding, heartbeat);
            return measure(text, offset, heartbeat).lines;
          }};
}

}  // namespace stormlite::files
