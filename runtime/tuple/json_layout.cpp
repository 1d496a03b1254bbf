#include "runtime/tuple/json_layout.hpp"

#include <algorithm>

#include "runtime/tuple/json_scalars.hpp"

namespace stormlite {
namespace {

constexpr size_t most_runs = 512;
constexpr size_t most_tries = 256;  // of unexpected runs in one record; with more, parsing would be quicker
constexpr size_t most_fields = 64;

// The objects and lists that are open at some point of a record.
class Nesting {
 public:
  void pass(char sign) {
    if (sign == '{' || sign == '[') levels_.push_back({sign});
    if (sign == '}' || sign == ']') levels_.pop_back();
    if (sign == ',') ++levels_.back().position;
  }
  void name_member(std::string_view name) { levels_.back().member = name; }
  bool empty() const { return levels_.empty(); }

  // That of the value that comes next.
  std::string path() const {
    std::string path;
    for (const Level& level : levels_) path += "." + level.step();
    return path.substr(1);
  }
  // All that decides what may follow a scalar, and what it means. The scalar's own name does not.
  std::string place() const {
    std::string place;
    for (const Level& level : levels_)
      place += level.sign + (&level == &levels_.back() && level.sign == '{' ? "" : level.step()) + '"';
    return place;
  }

 private:
  struct Level {
    std::string step() const { return sign == '[' ? std::to_string(position) : std::string(member); }

    char sign;
    size_t position = 0;
    std::string_view member;
  };
  std::vector<Level> levels_;
};

struct Piece {
  std::string_view run;
  uint64_t field_bit;
  uint64_t within;
  std::string place;  // empty at the end
};

uint64_t fields_within(const std::string& path, const std::vector<std::string>& paths) {
  uint64_t fields = 0;
  for (size_t field = 0; field < paths.size(); ++field)
    if (paths[field].starts_with(path + ".")) fields |= uint64_t{1} << field;
  return fields;
}

// None if a value that is taken is not a scalar or is taken twice, or if a member's name has an escape.
std::vector<Piece> pieces_of(std::string_view text, const std::vector<std::string>& paths) {
  constexpr std::string_view punctuation = "{}[],: \t\r\n";
  std::vector<Piece> pieces;
  Nesting nesting;
  size_t run = 0;
  uint64_t within = 0;
  for (size_t at = 0, end = 0; at < text.size(); at = end) {
    const char sign = text[at];
    if (punctuation.find(sign) != std::string_view::npos) {
      if ((sign == '{' || sign == '[') && !nesting.empty() && std::ranges::count(paths, nesting.path()) > 0) return {};
      nesting.pass(sign);
      end = at + 1;
      continue;
    }
    if (sign == '"') {
      for (end = at + 1; text[end] != '"';) end += text[end] == '\\' ? 2 : 1;
      const std::string_view content = text.substr(at + 1, end - at - 1);
      if (text[text.find_first_not_of(" \t\r\n", ++end)] == ':') {
        if (content.find('\\') != std::string_view::npos) return {};
        nesting.name_member(content);
        within |= fields_within(nesting.path(), paths);
        continue;
      }
    } else {
      end = text.find_first_of(punctuation, at);
    }
    const std::string path = nesting.path();
    if (std::ranges::count(paths, path) > 1) return {};
    const size_t field = std::ranges::find(paths, path) - paths.begin();
    pieces.push_back({text.substr(run, at - run), field < paths.size() ? uint64_t{1} << field : 0,
                      std::exchange(within, 0), nesting.place()});
    run = end;
  }
  pieces.push_back({text.substr(run), 0, within});
  return pieces;
}

}  // namespace

JsonLayout::JsonLayout(std::span<const std::string> paths) : paths_(paths.begin(), paths.end()) { forget(); }

void JsonLayout::forget() {
  places_.clear();
  runs_.assign(1, {.onward = &places_[""]});
  guesses_.fill(&runs_.front());
}

bool JsonLayout::learn(std::string_view text) {
  if (paths_.size() > most_fields) return false;
  const std::vector<Piece> pieces = pieces_of(text, paths_);
  if (pieces.size() > most_runs) return false;
  const bool is_full = runs_.size() > most_runs;
  if (is_full) forget();
  const size_t known = runs_.size();
  Run* last = &runs_.front();
  for (const auto& [run, field_bit, within, place] : pieces) {
    const std::string padded = std::string(run).append(padding, '\0');
    if (const auto found = std::ranges::find(*last->onward, padded, &Run::text); found != last->onward->end()) {
      last = last->next = *found;
      continue;
    }
    runs_.push_back({padded, run.size(), field_bit, within, last->onward, place.empty() ? nullptr : &places_[place]});
    last = last->next = last->onward->emplace_back(&runs_.back());
  }
  return runs_.size() > known && !is_full;
}

// The run and the scalar after it. Returns their end, or nullptr.
[[gnu::always_inline]] inline const char* JsonLayout::read(const Run& run, const char* at, std::span<Value> fields) {
  if (!json_scalars::starts_with(at, run.text.data(), run.size)) return nullptr;
  at += run.size;
  if (run.field_bit != 0) return json_scalars::read_scalar(at, &fields[std::countr_zero(run.field_bit)]);
  return run.onward == nullptr ? at : json_scalars::read_scalar(at, nullptr);
}

// Six bytes hold the start of a member's name, and seldom any of its value.
inline JsonLayout::Run*& JsonLayout::guess_for(const char* at) {
  return guesses_[(load<uint64_t>(at) << 16) * 0x9E3779B97F4A7C15 >> 56];
}

JsonLayout::Match JsonLayout::match(const char* text, std::span<Value> fields) {
  Run* last = &runs_.front();
  if (last->next == nullptr) return {};
  Match match{text};
  for (size_t tries_left = most_tries; last->onward != nullptr;) {
    Run* run = last->next;
    const char* after = read(*run, match.end, fields);
    if (after == nullptr) [[unlikely]] {
      Run*& guess = guess_for(match.end);
      if (guess->from == last->onward) after = read(*(run = guess), match.end, fields);
      for (auto other = last->onward->begin(); after == nullptr; ++other) {
        if (other == last->onward->end() || tries_left-- == 0) return {};
        after = read(*(run = *other), match.end, fields);
      }
      last->next = guess = run;
    }
    // A repeated member takes back what was found in the earlier one.
    if ((match.found & run->within) != 0) [[unlikely]]
      return {};
    match = {after, match.found | run->field_bit};
    last = run;
  }
  return match;
}

}  // namespace stormlite
