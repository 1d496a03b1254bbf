// Gathers what is wrong with a topology file, so that it can all be reported at once.
#pragma once

#include <string>
#include <vector>

namespace stormlite {

enum class FilePlace : size_t {};  // a byte's offset in the file

class Mistakes {
 public:
  static constexpr size_t most_reported = 100;

  // The text must outlive this object.
  Mistakes(std::string file_name, std::string_view text) : file_name_(std::move(file_name)), text_(text) {}

  // Throws InvalidTopology once there are too many to be worth reading.
  void add(FilePlace place, std::string message);
  // Throws InvalidTopology, with the mistakes in the order of the file, if there are any.
  void throw_if_any();

  // Keeps a value from the environment out of every message.
  void hide(const std::string& value);
  // What Topology::redact() is to mask, longest first.
  std::vector<std::string> secrets() const;

  size_t line_of(FilePlace place) const;

 private:
  std::string report();

  std::string file_name_;
  std::string_view text_;
  std::vector<std::pair<FilePlace, std::string>> found_;
  std::vector<std::string> hidden_;
};

// The candidate that `word` is probably a misspelling of, or nullptr.
const std::string* closest(std::string_view word, const std::vector<std::string>& candidates);

// `did you mean "x"?` if a candidate is close, and otherwise "the PLURAL are: x, y".
std::string suggest(std::string_view word, const std::vector<std::string>& candidates, std::string_view plural);

}  // namespace stormlite
