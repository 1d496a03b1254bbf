#include "runtime/topology/document.hpp"

#include <map>
#include <sstream>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "runtime/topology/load.hpp"
#include "runtime/tuple/json_writer.hpp"

namespace stormlite {
namespace {

// Builds the tree from nlohmann_json's events. They carry no positions, so each token is taken to start at the first
// significant byte after the one before it.
class TreeBuilder {
 public:
  TreeBuilder(std::string_view text, Mistakes& mistakes)
      : text_(text), stream_(std::string(text)), mistakes_(mistakes) {}

  Node build() {
    open_.emplace_back();
    if (!nlohmann::json::sax_parse(stream_, this, nlohmann::json::input_format_t::json, true, true))
      mistakes_.throw_if_any();
    return std::move(open_.front().node.children.front());
  }

  bool null() { return add({.place = take_token()}); }
  bool boolean(bool value) { return add({.type = Type::boolean, .place = take_token(), .number = value}); }
  bool number_integer(int64_t value) { return add_number(value, true); }
  bool number_unsigned(uint64_t value) { return add_number(value, value <= INT64_MAX); }
  bool number_float(double value, const std::string& digits) {
    return add_number(value, digits.find_first_of(".eE") != std::string::npos);
  }
  bool string(std::string& value) { return add({.type = Type::text, .place = take_token(), .text = value}); }
  static bool binary(nlohmann::json::binary_t& /*value*/) { return false; }
  bool start_object(size_t /*size*/) { return open(Type::object); }
  bool start_array(size_t /*size*/) { return open(Type::list); }
  bool end_object() { return close(); }
  bool end_array() { return close(); }

  bool key(std::string& name) {
    Open& parent = open_.back();
    parent.key = name;
    parent.key_place = take_token();
    const auto [first, is_new] = parent.keys.emplace(name, parent.key_place);
    parent.repeated = !is_new;
    if (parent.repeated)
      mistakes_.add(parent.key_place, fmt::format("the key {} appears twice, first on line {}; remove or rename one",
                                                  preview(name), mistakes_.line_of(first->second)));
    return true;
  }

  bool parse_error(size_t /*position*/, const std::string& /*token*/, const nlohmann::json::exception& error) {
    const size_t start = next_significant(token_end_, " \t\r\n");
    const size_t token = next_token();
    const std::string_view rest = text_.substr(token);
    const std::string_view library_words = error.what();
    std::string_view why = library_words.substr(library_words.find("] ") + 2);
    if (const size_t dash = why.find(" - "); dash != std::string_view::npos) why.remove_prefix(dash + 3);
    why = why.substr(0, why.find("; last read"));

    const bool after_comma = text_.substr(start).starts_with(',');
    if (after_comma && (rest.starts_with('}') || rest.starts_with(']')))
      return refuse(start, "a comma follows the last item; remove it");
    if (rest.empty() && open_.size() > 1)
      return refuse(number_of(open_.back().node.place), "this bracket is never closed; add its closing one");
    if (rest.empty()) return refuse(0, "the file is empty; a topology is an object with a name, spouts and bolts");
    if (rest.starts_with('#')) return refuse(token, "a comment starts with //, not with #");
    if (why.starts_with("invalid literal"))
      return refuse(token, "this is not JSON; put keys and text in straight double quotes, like \"this\"");
    if (start == token && rest.starts_with('"') && (why.ends_with("expected '}'") || why.ends_with("expected ']'")))
      return refuse(token, "a comma is missing before this");
    return refuse(token, fmt::format("this is not JSON: {}", why));
  }

 private:
  struct Open {
    Node node;
    std::string key;
    FilePlace key_place{};
    bool repeated = false;
    std::map<std::string, FilePlace> keys;
  };

  size_t next_significant(size_t at, std::string_view skipped) const {
    while ((at = text_.find_first_not_of(skipped, at)) != std::string_view::npos) {
      const std::string_view start = text_.substr(at, 2);
      if (start != "//" && start != "/*") return at;
      const size_t end = start == "//" ? text_.find_first_of("\r\n", at) : text_.find("*/", at + 2);
      if (end == std::string_view::npos) return start == "//" ? text_.size() : at;
      at = start == "//" ? end : end + 2;
    }
    return text_.size();
  }
  size_t next_token() const { return next_significant(token_end_, " \t\r\n,:"); }

  FilePlace take_token() {
    const size_t start = next_token();
    token_end_ = static_cast<size_t>(stream_.rdbuf()->pubseekoff(0, std::ios::cur, std::ios::in));
    return FilePlace{start};
  }

  bool add_number(Value number, bool fits) {
    // The library has read one byte past the number.
    const size_t start = next_token();
    token_end_ = std::min(text_.find_first_not_of("0123456789+-.eE", start), text_.size());
    if (!fits) mistakes_.add(FilePlace{start}, "this integer does not fit in 64 bits; write it as text");
    return add({.type = number.type(), .place = FilePlace{start}, .number = number, .broken = !fits});
  }

  bool add(Node node) {
    Open& parent = open_.back();
    node.key = std::move(parent.key);
    node.key_place = parent.key_place;
    if (!parent.repeated) parent.node.children.push_back(std::move(node));
    return true;
  }

  bool open(Type type) {
    const FilePlace place = take_token();
    if (open_.size() > max_nesting)
      return refuse(number_of(place), fmt::format("this is nested deeper than the limit of {}", max_nesting));
    open_.push_back({.node = {.type = type, .place = place}});
    return true;
  }

  bool close() {
    take_token();
    Node node = std::move(open_.back().node);
    open_.pop_back();
    return add(std::move(node));
  }

  bool refuse(size_t at, std::string message) {
    mistakes_.add(FilePlace{at}, std::move(message));
    return false;
  }

  std::string_view text_;
  std::istringstream stream_;
  Mistakes& mistakes_;
  size_t token_end_ = 0;
  std::vector<Open> open_;  // the first holds the document
};

void take_after(Node& node, const Node& like) {
  node.place = node.key_place = like.place;
  node.written = like.written;
  node.secret = like.secret;
  node.starts_outside = like.starts_outside;
  for (Node& child : node.children) take_after(child, like);
}

}  // namespace

const Node* Node::find(std::string_view member) const {
  if (!is(Type::object)) return nullptr;
  const auto found = std::ranges::find(children, member, &Node::key);
  return found == children.end() ? nullptr : &*found;
}

void Node::encode(TupleBuilder& to) const {
  if (!is(Type::list) && !is(Type::object)) return to.add(is(Type::text) ? Value(text) : number);
  is(Type::list) ? to.open_list() : to.open_object();
  for (const Node& child : children) {
    if (is(Type::object)) to.add(child.key);
    child.encode(to);
  }
  to.close();
}

std::string Node::shown() const {
  if (secret) return "the value of " + preview(written);
  if (is(Type::list) || is(Type::object)) return std::string(describe(type));
  return preview(is(Type::text) ? Value(text) : number);
}

Node parse_document(std::string_view text, Mistakes& mistakes) {
  if (text.size() > max_topology_bytes)
    mistakes.add({}, fmt::format("the file is larger than a topology's limit of {} MiB", max_topology_bytes >> 20));
  else if (text.find('\0') != std::string_view::npos)
    mistakes.add({}, "the file is not UTF-8 text (UTF-16, perhaps); save it as UTF-8");
  mistakes.throw_if_any();
  return TreeBuilder(text, mistakes).build();
}

std::optional<Node> parse_fragment(std::string_view text, const Node& like) {
  try {
    Mistakes mistakes("", text);
    Node node = parse_document(text, mistakes);
    mistakes.throw_if_any();
    take_after(node, like);
    return node;
  } catch (const InvalidTopology&) {
    return std::nullopt;
  }
}

}  // namespace stormlite
