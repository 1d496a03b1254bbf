#pragma once

#include "runtime/components/file_spout/content.hpp"

namespace stormlite::files {

// What both ways of reading files take from their task.
struct Reading {
  explicit Reading(Context& task);

  Context& context;
  records::Format format;
  std::string pattern;
  std::string encoding;
  Heartbeat heartbeat;

  // Relative to the topology's folder, if it lies there.
  std::string name_of(const std::filesystem::path& path) const;
  // `file` is opened again only to find the line number of a bad record.
  records::Provenance provenance(const std::filesystem::path& path, std::function<File()> file) const;
};

}  // namespace stormlite::files
