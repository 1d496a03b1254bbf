#pragma once

#include <filesystem>
#include <functional>
#include <string_view>

#include "runtime/sdk/file.hpp"

namespace stormlite {

// A bounded file of JSON lines, {"time": Unix seconds, "kind": ..., "task": ..., "text": ...}: the events or the logs.
// When FILE is full it becomes FILE.1, in place of the one before.
class LineLog {
 public:
  static constexpr size_t max_file_bytes = 4 << 20;
  static constexpr size_t max_text_bytes = 16 << 10;

  static void remove(const std::filesystem::path& file);

  explicit LineLog(std::filesystem::path file);

  // `record` is added as "record" unless it is empty. A line that the disk has no room for is lost.
  // Bytes that are not UTF-8 become U+FFFD.
  void add(std::string_view kind, std::string_view task, std::string_view text, std::string_view record = {});

 private:
  void open();
  void append(std::string line);

  std::filesystem::path path_;
  File file_;
  size_t size_ = 0;
  bool ends_mid_line_ = false;
};

struct LogLine {
  std::string json;
  double time = 0;
  std::string kind;
  std::string task;
  std::string text;
  std::string record;
};

// Follows a LineLog from its oldest line, across rotation.
class LineLogReader {
 public:
  explicit LineLogReader(std::filesystem::path file) : path_(std::move(file)) {}

  // Visits the whole lines that have come since the last call.
  void read(const std::function<void(const LogLine&)>& visit);

 private:
  void drain(const std::function<void(const LogLine&)>& visit);

  std::filesystem::path path_;
  std::optional<File> file_;
  uint64_t offset_ = 0;
};

}  // namespace stormlite
