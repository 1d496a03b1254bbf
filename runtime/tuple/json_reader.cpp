#include "runtime/tuple/json_reader.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include <fmt/core.h>
#include <simdjson.h>

#include "runtime/tuple/json_layout.hpp"
#include "runtime/tuple/json_writer.hpp"

namespace stormlite {
namespace {

namespace dom = simdjson::dom;

// As Python's json.dumps() writes them.
bool has_non_finite_number(std::string_view text) {
  for (const std::string_view word : {"NaN", "Infinity"})
    if (const size_t at = text.find(word); at != std::string_view::npos) {
      const size_t before = text.substr(0, at).find_last_not_of(" -");
      if (before == std::string_view::npos || text[before] == ':' || text[before] == ',' || text[before] == '[')
        return true;
    }
  return false;
}

std::string_view explain(simdjson::error_code error, std::string_view text) {
  if ((error == simdjson::TAPE_ERROR || error == simdjson::NUMBER_ERROR) && has_non_finite_number(text))
    return "JSON has no NaN or Infinity; have the producer write null";
  switch (error) {
    case simdjson::EMPTY: return "it is empty";
    case simdjson::UTF8_ERROR: return "it is not UTF-8";
    case simdjson::UNCLOSED_STRING: return "a quote is never closed";
    case simdjson::UNESCAPED_CHARS: return "a string holds a raw control character, such as a tab";
    case simdjson::STRING_ERROR: return "a string holds a wrong \\ escape";
    case simdjson::NUMBER_ERROR: return "a number is malformed or out of range";
    case simdjson::T_ATOM_ERROR:
    case simdjson::F_ATOM_ERROR:
    case simdjson::N_ATOM_ERROR: return "a word other than true, false and null has no quotes";
    case simdjson::TAPE_ERROR: return "a bracket, quote, comma or colon is missing or out of place";
    default: return simdjson::error_message(error);
  }
}

// Gives each number outside the strings, each escape, and each other byte.
template <class Visit>
void for_each_token(std::string_view text, Visit visit) {
  bool in_string = false;
  for (size_t at = 0; at < text.size();) {
    const char first = text[at];
    const bool number = !in_string && (first == '-' || (first >= '0' && first <= '9'));
    const size_t escape = text.substr(at, 2) == "\\u" ? 6 : 2;
    const size_t length = number ? text.find_first_not_of("0123456789+-.eE", at) - at : first == '\\' ? escape : 1;
    const std::string_view token = text.substr(at, length);
    visit(token);
    in_string ^= first == '"';
    at += token.size();
  }
}

// simdjson refuses a whole text for one integer that overflows. This puts the largest one that it can read in the
// place of each, which is too large for a Value and so is refused only when it is taken.
std::string with_huge_integers_capped(std::string_view text) {
  std::string capped;
  for_each_token(text, [&](std::string_view token) {
    int64_t parsed = 0;
    const auto [end, error] = std::from_chars(token.begin(), token.end(), parsed);
    const bool huge = error == std::errc::result_out_of_range && end == token.end() && token[token[0] == '-'] != '0';
    capped += huge ? "18446744073709551615" : token;
  });
  return capped;
}

// These two are within JSON's grammar, but simdjson refuses them.

void refuse_huge_reals(std::string_view text) {
  for_each_token(text, [&](std::string_view token) {
    if (token.find_first_of(".eE") != std::string_view::npos &&
        std::isinf(std::strtod(std::string(token).c_str(), nullptr)))
      throw Error(fmt::format("the JSON holds a number that is too large for a double, {}: {}", token.substr(0, 40),
                              preview(text)));
  });
}

void refuse_lone_surrogates(std::string_view text) {
  std::string_view first_half;
  for_each_token(text, [&](std::string_view token) {
    unsigned unit = 0;
    if (token.starts_with("\\u")) std::from_chars(token.begin() + 2, token.end(), unit, 16);
    if (const bool is_second_half = (unit & 0xFC00) == 0xDC00; is_second_half == first_half.empty())
      throw Error(fmt::format("the JSON holds {}, half of a surrogate pair, as when an emoji is cut in two: {}",
                              is_second_half ? token : first_half, preview(text)));
    first_half = (unit & 0xFC00) == 0xD800 ? token : "";
  });
}

// The DOM parser, because it picks its vector code at run time and checks even the parts that nobody asks for.
class Document {
 public:
  Document() { invariant(parser_.allocate(1024, max_nesting + 1) == simdjson::SUCCESS); }

  dom::element parse(std::string_view text) {
    if (text.size() > max_tuple_bytes) [[unlikely]]
      throw Error(fmt::format("a JSON text of {} bytes is over the limit of {}", text.size(), max_tuple_bytes));
    dom::element root;
    const simdjson::error_code error = parser_.parse(text.empty() ? "" : text.data(), text.size()).get(root);
    return error == simdjson::SUCCESS ? root : recover(text, error);
  }

 private:
  [[gnu::cold]] dom::element recover(std::string_view text, simdjson::error_code error) {
    dom::element root;
    // Which error a huge integer gives depends on simdjson's version.
    if (error != simdjson::DEPTH_ERROR) error = parser_.parse(with_huge_integers_capped(text)).get(root);
    if (error == simdjson::SUCCESS) return root;
    if (error == simdjson::DEPTH_ERROR) throw_nested_too_deep();
    if (error == simdjson::NUMBER_ERROR) refuse_huge_reals(text);
    if (error == simdjson::STRING_ERROR) refuse_lone_surrogates(text);
    throw Error(fmt::format("not JSON, as {}: {}", explain(error, text), preview(text)));
  }

  dom::parser parser_;
};

[[noreturn]] void throw_huge_integer(std::string_view name) {
  throw Error(fmt::format("{} an integer beyond the signed 64 bits; write it in quotes to keep it as text",
                          name.empty() ? "the JSON holds" : fmt::format("\"{}\" holds", name)));
}

bool is_container(dom::element element) { return element.is_object() || element.is_array(); }

Value scalar(dom::element element, std::string_view name) {
  switch (element.type()) {
    case dom::element_type::STRING: return element.get_string().value_unsafe();
    case dom::element_type::INT64: return element.get_int64().value_unsafe();
    case dom::element_type::DOUBLE: return element.get_double().value_unsafe();
    case dom::element_type::BOOL: return element.get_bool().value_unsafe();
    case dom::element_type::NULL_VALUE: return {};
    default: throw_huge_integer(name);
  }
}

void copy(dom::element element, std::string_view name, TupleBuilder& to) {
  if (!is_container(element)) return to.add(scalar(element, name));
  if (element.is_array()) {
    to.open_list();
    for (const dom::element item : dom::array(element)) copy(item, name, to);
  } else {
    to.open_object();
    for (const auto [member, value] : dom::object(element)) {
      to.add(member);
      copy(value, member, to);
    }
  }
  to.close();
}

// The paths form a graph with a node for each of their prefixes, so that one pass over a record finds them all.
class PathSearch {
 public:
  explicit PathSearch(std::span<const std::string> paths)
      : values(paths.size()), found(paths.size()), nodes_(1), containers_(paths.size()) {
    for (size_t field = 0; field < paths.size(); ++field) nodes_[add_path(paths[field])].fields.push_back(field);
  }

  void read(std::string_view text) {
    const dom::element root = document_.parse(text);
    if (!root.is_object()) [[unlikely]]
      throw Error(fmt::format("expected a JSON object, but got {}", preview(text)));
    std::ranges::fill(values, Value());
    found.assign(found.size(), false);
    descend(nodes_.front(), root);
  }

  std::vector<Value> values;
  std::vector<bool> found;

 private:
  struct Step {
    std::string member;
    std::optional<size_t> position;  // if `member` is a number
    size_t node;
  };
  struct Node {
    std::string path;
    std::vector<size_t> fields;
    std::vector<Step> steps;
  };

  // Each prefix is one step from every shorter one: "a.b.c" is the member "c" of "a.b", and also "b.c" of "a".
  size_t add_path(const std::string& path) {
    const auto known = std::find_if(nodes_.begin() + 1, nodes_.end(), [&](auto& node) { return node.path == path; });
    if (known != nodes_.end()) return known - nodes_.begin();
    const size_t added = nodes_.size();
    nodes_.push_back({.path = path});
    add_step(0, path, added);
    for (size_t dot = path.find('.'); dot != std::string::npos; dot = path.find('.', dot + 1))
      add_step(add_path(path.substr(0, dot)), path.substr(dot + 1), added);
    return added;
  }

  void add_step(size_t from, const std::string& member, size_t to) {
    size_t position = 0;
    std::from_chars(member.data(), member.data() + member.size(), position);
    nodes_[from].steps.push_back(
        {member, std::to_string(position) == member ? std::optional(position) : std::nullopt, to});
  }

  // A later member overwrites a field by itself, but it may lack what was found inside this one.
  static bool is_repeated(dom::object::iterator member, dom::object::iterator end) {
    for (const std::string_view name = member.key(); ++member != end;)
      if (member.key_equals(name)) return true;
    return false;
  }

  void descend(const Node& node, dom::element element) {
    if (element.is_object()) {
      const dom::object object(element);
      for (auto at = object.begin(), end = object.end(); at != end; ++at) {
        const std::string_view member = at.key();
        for (const Step& step : node.steps)
          if (step.member.size() == member.size() && step.member[0] == member.data()[0] && step.member == member &&
              (nodes_[step.node].steps.empty() || !is_repeated(at, end)))
            arrive(nodes_[step.node], at.value());
      }
    } else if (element.is_array()) {
      for (const Step& step : node.steps)
        if (dom::element item; step.position && element.at(*step.position).get(item) == simdjson::SUCCESS)
          arrive(nodes_[step.node], item);
    }
  }

  void arrive(const Node& node, dom::element element) {
    for (const size_t field : node.fields) {
      values[field] = is_container(element) ? container(element, node, field) : scalar(element, node.path);
      found[field] = true;
    }
    if (!node.steps.empty()) descend(node, element);
  }

  [[gnu::noinline]] Value container(dom::element element, const Node& node, size_t field) {
    containers_[field].clear();
    copy(element, node.path, containers_[field]);
    return containers_[field].view()[0];
  }

  Document document_;
  std::vector<Node> nodes_;
  std::vector<TupleBuilder> containers_;
};

}  // namespace

struct JsonReader::Parser : Document {};

JsonReader::JsonReader() : parser_(std::make_unique<Parser>()) {}
JsonReader::~JsonReader() = default;

void JsonReader::read(std::string_view text, TupleBuilder& to) { copy(parser_->parse(text), {}, to); }

// Tries the layout of earlier records before it parses. Input that seldom fits it soon stops paying for that.
class JsonFieldReader::Search {
 public:
  explicit Search(std::span<const std::string> paths) : parser_(paths), layout_(paths) {}

  std::span<const Value> read(std::string_view text) {
    const bool may_learn = ++records_ >= next_lesson_;
    const bool has_missed = std::exchange(line_missed_, false);
    match_ = {};
    if (text.size() > longest_for_layout || (credit_ <= 0 && !may_learn)) return parse(text);

    std::string_view object = text;
    while (object.ends_with('\n') || object.ends_with('\r')) object.remove_suffix(1);
    if (!has_missed) {
      padded_.clear();
      std::memset(copy_bytes(padded_.extend(object.size() + padding), object), 0, padding);
      const JsonLayout::Match match = layout_.match(padded_.data(), parser_.values);
      if (match.end == padded_.data() + object.size()) return accept(match);
    }
    credit_ = std::max(credit_ - 1, 0);
    return may_learn ? learn(text) : parse(text);
  }

  Line read_line(std::string_view lines) {
    if (credit_ <= 0) return {};
    const JsonLayout::Match match = layout_.match(lines.begin(), parser_.values);
    const char* end = match.end == nullptr ? "" : match.end + (*match.end == '\r' ? 1 : 0);
    line_missed_ = *end != '\n';
    if (line_missed_) return {};
    ++records_;
    return {accept(match).data(), static_cast<size_t>(end + 1 - lines.begin())};
  }

  bool found(size_t path) const {
    return match_.end != nullptr ? (match_.found >> path & 1) != 0 : parser_.found[path];
  }

 private:
  static_assert(padding == JsonLayout::padding);
  static constexpr size_t longest_for_layout = 16 << 10;
  static constexpr int most_credit = 32;
  static constexpr uint64_t longest_pause = 16384;

  std::span<const Value> accept(JsonLayout::Match match) {
    match_ = match;
    credit_ = std::min(credit_ + 1, most_credit);
    const std::span<Value> values = parser_.values;
    for (uint64_t missing = ~match.found; static_cast<size_t>(std::countr_zero(missing)) < values.size();
         missing &= missing - 1)
      values[std::countr_zero(missing)] = {};
    return values;
  }

  std::span<const Value> parse(std::string_view text) {
    parser_.read(text);
    return parser_.values;
  }

  [[gnu::cold]] std::span<const Value> learn(std::string_view text) {
    const std::span<const Value> values = parse(text);
    if (layout_.learn(text.substr(0, text.rfind('}') + 1)))
      credit_ = most_credit;
    else
      next_lesson_ = records_ + std::min(records_, longest_pause);
    return values;
  }

  PathSearch parser_;
  JsonLayout layout_;
  JsonLayout::Match match_;  // of the last text
  bool line_missed_ = false;
  Buffer padded_;
  uint64_t records_ = 0;
  uint64_t next_lesson_ = 0;
  int credit_ = 0;  // matches less misses, lately
};

JsonFieldReader::JsonFieldReader(std::span<const std::string> paths) : search_(std::make_unique<Search>(paths)) {}
JsonFieldReader::~JsonFieldReader() = default;

std::span<const Value> JsonFieldReader::read(std::string_view text) { return search_->read(text); }

JsonFieldReader::Line JsonFieldReader::read_line(std::string_view lines) { return search_->read_line(lines); }

bool JsonFieldReader::found(size_t path) const { return search_->found(path); }

}  // namespace stormlite
