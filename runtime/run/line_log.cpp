#include "runtime/run/line_log.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <span>
#include <utility>

#include <nlohmann/json.hpp>

#include "runtime/tuple/error.hpp"

namespace stormlite {
namespace {

std::filesystem::path rotated(const std::filesystem::path& file) { return file.string() + ".1"; }

std::string bounded(std::string_view text) {
  if (text.size() <= LineLog::max_text_bytes) return std::string(text);
  // Both ends are kept: a traceback has its cause last.
  constexpr size_t half = LineLog::max_text_bytes / 2;
  return std::string(text.substr(0, half)) + " [" + std::to_string(text.size() - 2 * half) + " bytes left out] " +
         std::string(text.substr(text.size() - half));
}

bool is_same_file(const std::optional<File>& one, const std::optional<File>& other) {
  return one && other && one->facts().st_ino == other->facts().st_ino;
}

// Nothing for a line that a crash has torn.
std::optional<LogLine> parse_line(std::string_view line) {
  try {
    const auto fields = nlohmann::ordered_json::parse(line);
    return LogLine{std::string(line), fields.at("time"), fields.at("kind"),
                   fields.at("task"), fields.at("text"), fields.value("record", "")};
  } catch (const nlohmann::json::exception&) {
    return std::nullopt;
  }
}

}  // namespace

void LineLog::remove(const std::filesystem::path& file) {
  std::filesystem::remove(rotated(file));
  std::filesystem::remove(file);
}

LineLog::LineLog(std::filesystem::path file) : path_(std::move(file)) { open(); }

void LineLog::add(std::string_view kind, std::string_view task, std::string_view text, std::string_view record) {
  using namespace std::chrono;
  const duration<double> now = floor<microseconds>(system_clock::now().time_since_epoch());
  nlohmann::ordered_json line = {{"time", now.count()}, {"kind", kind}, {"task", task}, {"text", bounded(text)}};
  if (!record.empty()) line["record"] = bounded(record);
  try {
    append(line.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + '\n');
  } catch (const Error&) {
    file_ = File();  // opening it again ends the line, if a part of it was written
  }
}

void LineLog::open() {
  file_ = File::open(path_, O_RDWR | O_CREAT | O_APPEND);
  size_ = file_.size();
  ends_mid_line_ = size_ > 0 && file_.read_at(size_ - 1, 1) != "\n";
}

void LineLog::append(std::string line) {
  if (!file_.is_open()) open();
  if (size_ + line.size() > max_file_bytes) {
    if (::rename(path_.c_str(), rotated(path_).c_str()) != 0) throw Error(with_errno("cannot rotate the log"));
    open();
  }
  if (std::exchange(ends_mid_line_, false)) line.insert(0, 1, '\n');
  file_.write(line);
  size_ += line.size();
}

void LineLogReader::read(const std::function<void(const LogLine&)>& visit) {
  std::optional<File> older = File::open_if_present(rotated(path_));
  std::optional<File> newer = File::open_if_present(path_);
  // A rotation between the two opens has hidden the file in the middle.
  std::optional<File> middle = File::open_if_present(rotated(path_));
  if (is_same_file(older, middle) || is_same_file(middle, newer)) middle.reset();

  const std::array in_order = {&older, &middle, &newer};
  const auto* own = std::ranges::find_if(in_order, [&](const auto* file) { return is_same_file(*file, file_); });
  drain(visit);
  for (std::optional<File>* next : std::span(own == in_order.end() ? in_order.begin() : own + 1, in_order.end())) {
    if (!next->has_value()) continue;
    file_ = std::move(*next);
    offset_ = 0;
    drain(visit);
  }
}

void LineLogReader::drain(const std::function<void(const LogLine&)>& visit) {
  if (!file_) return;
  const std::string text = file_->read_at(offset_, std::max(file_->size(), offset_) - offset_);
  size_t start = 0;
  for (size_t end = text.find('\n'); end != std::string::npos; start = end + 1, end = text.find('\n', start))
    if (const auto line = parse_line(std::string_view(text).substr(start, end - start))) visit(*line);
  offset_ += start;
}

}  // namespace stormlite
