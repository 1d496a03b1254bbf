#include "runtime/topology/mistakes.hpp"

#include <algorithm>
#include <numeric>
#include <sstream>

#include <boost/algorithm/string/trim.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "runtime/topology/load.hpp"
#include "runtime/tuple/json_writer.hpp"

namespace stormlite {
namespace {

// Masking every "1" or "on" would garble all messages, and the pattern of the masks would give the value away.
constexpr size_t shortest_masked_secret = 4;

// Edits of one letter, and swaps of two neighbours, in any letter case.
size_t edit_distance(std::string_view a, std::string_view b) {
  const auto same = [&](size_t i, size_t j) {
    return std::tolower(static_cast<unsigned char>(a[i])) == std::tolower(static_cast<unsigned char>(b[j]));
  };
  std::vector<size_t> older(b.size() + 1), previous(b.size() + 1), row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (size_t i = 0; i < a.size(); ++i) {
    older.swap(previous);
    previous.swap(row);
    row[0] = i + 1;
    for (size_t j = 0; j < b.size(); ++j) {
      row[j + 1] = std::min({previous[j + 1] + 1, row[j] + 1, previous[j] + (same(i, j) ? 0 : 1)});
      if (i > 0 && j > 0 && same(i, j - 1) && same(i - 1, j)) row[j + 1] = std::min(row[j + 1], older[j - 1] + 1);
    }
  }
  return row.back();
}

}  // namespace

void Mistakes::add(FilePlace place, std::string message) {
  if (found_.size() == most_reported)
    throw InvalidTopology(fmt::format("{}\n{}: stopped after {} mistakes", report(), file_name_, most_reported));
  found_.emplace_back(place, std::move(message));
}

void Mistakes::throw_if_any() {
  if (!found_.empty()) throw InvalidTopology(report());
}

void Mistakes::hide(const std::string& value) {
  const std::string quoted = to_json(value);
  for (const std::string& form : {value, quoted.substr(1, quoted.size() - 2)})
    if (!form.empty() && std::ranges::count(hidden_, form) == 0) hidden_.push_back(form);
  // Logs are kept line by line. Shorter lines are the braces of a JSON key, or the like.
  constexpr size_t shortest_masked_line = 8;
  if (value.find('\n') == std::string::npos) return;
  std::istringstream lines(value);
  for (std::string line; std::getline(lines, line);) {
    boost::trim(line);
    if (line.size() >= shortest_masked_line) hide(line);
  }
}

std::vector<std::string> Mistakes::secrets() const {
  std::vector<std::string> secrets = hidden_;
  std::erase_if(secrets, [](const std::string& value) { return value.size() < shortest_masked_secret; });
  std::ranges::sort(secrets, std::greater(), &std::string::size);
  return secrets;
}

size_t Mistakes::line_of(FilePlace place) const {
  return 1 + std::ranges::count(text_.substr(0, number_of(place)), '\n');
}

std::string Mistakes::report() {
  Topology masks{.secrets = secrets()};
  for (const std::string& value : hidden_) masks.secrets.push_back(fmt::format("\"{}\"", value));

  std::ranges::stable_sort(found_, {}, &std::pair<FilePlace, std::string>::first);
  std::vector<std::string> lines;
  for (const auto& [place, message] : found_) {
    const std::string_view before = text_.substr(0, number_of(place));
    const auto starts_a_character = [](char byte) { return (byte & 0xC0) != 0x80; };
    const auto column = 1 + std::ranges::count_if(before.substr(before.rfind('\n') + 1), starts_a_character);
    lines.push_back(fmt::format("{}:{}:{}: {}", file_name_, line_of(place), column, masks.redact(message)));
  }
  return fmt::to_string(fmt::join(lines, "\n"));
}

const std::string* closest(std::string_view word, const std::vector<std::string>& candidates) {
  constexpr size_t longest_word = 100;
  if (word.size() > longest_word) return nullptr;
  const std::string* best = nullptr;
  size_t too_far = (word.size() + 1) / 3 + 1;
  for (const std::string& candidate : candidates) {
    if (candidate.size() >= word.size() + too_far) continue;
    if (const size_t distance = edit_distance(word, candidate); distance < too_far) {
      best = &candidate;
      too_far = distance;
    }
  }
  return best;
}

std::string suggest(std::string_view word, const std::vector<std::string>& candidates, std::string_view plural) {
  constexpr size_t most_listed = 40;
  if (const std::string* match = closest(word, candidates)) return fmt::format("did you mean \"{}\"?", *match);
  if (candidates.empty()) return fmt::format("there are no {}", plural);
  const auto end = candidates.begin() + std::min(candidates.size(), most_listed);
  return fmt::format("the {} are: {}{}", plural, fmt::join(candidates.begin(), end, ", "),
                     end == candidates.end() ? "" : "...");
}

}  // namespace stormlite
