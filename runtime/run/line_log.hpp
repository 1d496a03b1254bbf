#pragma once

#include <filesystem>
#include <string_view>

namespace stormlite {

// A bounded file of JSON lines, {"time": Unix seconds, "kind": ..., "task": ..., "text": ...}: the events or the logs.
class LineLog {
 public:
  explicit LineLog(std::filesystem::path file);
  LineLog(const LineLog&) = delete;
  LineLog& operator=(const LineLog&) = delete;
  ~LineLog();

  // `record` is added as "record" unless it is empty. A line that the disk has no room for is lost.
  void add(std::string_view kind, std::string_view task, std::string_view text, std::string_view record = {});

 private:
  std::filesystem::path file_;
  int fd_ = -1;
  size_t size_ = 0;
};

}  // namespace stormlite
