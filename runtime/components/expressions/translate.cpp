#include "runtime/components/expressions/translate.hpp"

#include <charconv>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include "runtime/sdk/fields.hpp"

namespace stormlite {
namespace {

using namespace std::string_view_literals;

struct Operator {
  std::string_view sign;
  int priority;               // Lua's
  std::string_view function;  // in the sandbox; empty if Lua's own operator will do
};
constexpr int comparing = 3;
constexpr int unary = 12;
constexpr auto operators = std::to_array<Operator>(
    {{"or", 1},         {"and", 2},          {"==", 3, "_eq"},  {"~=", 3, "_ne"},  {"!=", 3, "_ne"},  {"<", 3, "_lt"},
     {"<=", 3, "_le"},  {">", 3, "_gt"},     {">=", 3, "_ge"},  {"|", 4},          {"~", 5},          {"&", 6},
     {"<<", 7},         {">>", 7},           {"..", 9},         {"+", 10, "_add"}, {"-", 10, "_sub"}, {"*", 11, "_mul"},
     {"/", 11, "_div"}, {"//", 11, "_idiv"}, {"%", 11, "_mod"}, {"^", 14, "_pow"}});

// The habits of other languages, and what to write for each.
constexpr auto likely_fixes = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"=", "=="},
    {"===", "=="},
    {"!==", "!="},
    {"<>", "!="},
    {"&&", "and"},
    {"||", "or"},
    {"!", "not"},
    {"AND", "and"},
    {"OR", "or"},
    {"NOT", "not"},
    {"None", "null"},
    {"NULL", "null"},
    {"True", "true"},
    {"False", "false"},
    {"in", "one_of(value, 1, 2)"},
    {"is", "== null or != null"},
    {"like", "contains(text, 'part') or text:match('^start')"},
    {"between", "value >= 1 and value <= 2"},
    {"?", "condition and 'yes' or 'no'"},
    {"len", "#text"},
});

void refuse_habit(std::string_view token) {
  for (const auto& [wrong, right] : likely_fixes)
    if (token == wrong) throw Error(fmt::format("write {} in place of {}", right, wrong));
}

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_name(std::string_view token) { return !token.empty() && (std::isalpha(token[0]) != 0 || token[0] == '_'); }
bool is_string(std::string_view token) { return token.size() > 1 && (token[0] == '"' || token[0] == '\''); }
bool is_number(std::string_view token) {
  return !token.empty() && (is_digit(token[0]) || (token.size() > 1 && token[0] == '.' && is_digit(token[1])));
}

// Lua would round a decimal one, and wrap a hexadecimal one.
bool is_huge_integer(std::string_view token) {
  const bool is_hex = token.starts_with("0x") || token.starts_with("0X");
  int64_t value = 0;
  const auto [end, error] = std::from_chars(token.begin() + (is_hex ? 2 : 0), token.end(), value, is_hex ? 16 : 10);
  return error == std::errc::result_out_of_range && end == token.end();
}

// Whether Lua's own operator, which is much faster, gives the same result beside this operand. Text reaches the
// sandbox's ordering and arithmetic through its metatable, but its equality never does.
bool needs_no_call(const Operator& operation, std::string_view operand) {
  if (operation.function == "_eq" || operation.function == "_ne") {
    static const RE2 is_no_number(R"re(nil|true|false|\(("[A-Za-z/][^"]*"|'[A-Za-z/][^']*'|""|'')\))re");
    return RE2::FullMatch(re2::StringPiece(operand.data(), operand.size()), is_no_number);
  }
  const bool may_overflow =
      operation.sign == "+" || operation.sign == "-" || operation.sign == "*" || operation.sign == "//";
  return !may_overflow && is_number(operand);
}

std::vector<std::string> tokens_of(std::string_view expression) {
  static const RE2 token(R"re((?s)\s*([A-Za-z_]\w*|\.?\d(?:[eEpP][-+]|[\w.])*|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')re"
                         R"re(|[=!]==|[=~!<>]=|<<|>>|<>|//|\.\.|&&|\|\||\S))re");
  std::vector<std::string> tokens;
  re2::StringPiece rest(expression.data(), expression.size());
  for (std::string found; RE2::Consume(&rest, token, &found);) tokens.push_back(found);
  return tokens;
}

class Translator {
 public:
  Translator(std::string_view source, const Stream& input, const std::vector<std::string>& library)
      : source_(source), tokens_(tokens_of(source)), input_(input), library_(library) {}

  Translation run() {
    const std::string body = expression(0);
    if (!peek().empty()) unexpected();
    std::vector<std::string> parameters(fields_.size());
    for (size_t i = 0; i < fields_.size(); ++i) parameters[i] = fmt::format("_{}", i);
    return {fmt::format("return function({}) return {} end", fmt::join(parameters, ","), body), fields_, body == "_0"};
  }

 private:
  std::string_view peek(size_t ahead = 0) const { return at_ + ahead < tokens_.size() ? tokens_[at_ + ahead] : ""sv; }
  const std::string& take() { return tokens_[at_++]; }
  bool accept(std::string_view token) {
    if (peek() != token) return false;
    ++at_;
    return true;
  }

  [[noreturn]] void unexpected() const {
    if (peek().empty()) throw Error("it ends too early");
    if (peek() == "'" || peek() == "\"") throw Error("a quote is never closed");
    refuse_habit(peek());
    throw Error(fmt::format("{} is out of place", peek()));
  }

  // As far as operators bind more tightly than `limit`.
  std::string expression(int limit) {
    if (++depth_ > max_nesting) throw Error(fmt::format("it is nested more than {} levels deep", max_nesting));
    std::string_view joined_by = peek() == "not" ? "not" : "";  // the outermost operator of `left`
    std::string left = operand();
    for (;;) {
      const auto* found = std::ranges::find(operators, peek(), &Operator::sign);
      if (found == operators.end() || found->priority <= limit) break;
      take();
      refuse_misreading(joined_by, *found);
      const bool right_to_left = found->sign == "^" || found->sign == "..";
      const std::string right = expression(found->priority - (right_to_left ? 1 : 0));
      const bool is_list_of_cases = joined_by == "==" && found->sign == "or" && last_joined_by_ == "==";
      if (!is_list_of_cases) joined_by = found->sign;
      left = found->function.empty() || needs_no_call(*found, left) || needs_no_call(*found, right)
                 ? fmt::format("({} {} {})", left, found->sign == "!=" ? "~=" : found->sign, right)
                 : fmt::format("{}(({}), ({}))", found->function, left, right);
    }
    --depth_;
    last_joined_by_ = joined_by;
    return left;
  }

  // Lua would take these, but not as they are meant.
  void refuse_misreading(std::string_view earlier, const Operator& next) const {
    const auto* before = std::ranges::find(operators, earlier, &Operator::sign);
    if (next.priority == comparing && earlier == "not")
      throw Error(fmt::format("not applies only to what is next to it; write not (a {} b)", next.sign));
    if (next.priority == comparing && before != operators.end() && before->priority == comparing)
      throw Error("comparisons do not chain; write a < b and b < c");
    const bool is_constant =
        (is_string(peek()) || is_number(peek())) && (peek(1).empty() || peek(1) == "or" || peek(1) == ")");
    if (next.sign == "or" && earlier == "==" && is_constant)
      throw Error(fmt::format("or {} always holds; write one_of(value, a, b)", peek()));
  }

  std::string operand() {
    if (accept("-")) return fmt::format("_sub(0, ({}))", expression(unary));
    for (const std::string_view sign : {"not", "#", "~"})
      if (accept(sign)) return fmt::format("({} {})", sign, expression(unary));
    if (is_number(peek())) {
      if (is_huge_integer(peek())) throw Error(fmt::format("{} is beyond the 64-bit integers", peek()));
      return take();
    }
    if (accept("nil") || accept("null")) return "nil";
    if (peek() == "true" || peek() == "false") return take();
    return with_suffixes(is_name(peek()) ? name() : "(" + (is_string(peek()) ? take() : bracketed("({")) + ")");
  }

  std::string with_suffixes(std::string code) {
    for (;;) {
      if (peek() == "(" || peek() == "[") {
        code += bracketed("([");
      } else if (peek() == "." && is_name(peek(1))) {
        take();
        if (peek(1) == "(") throw Error(fmt::format("a method follows a colon, as in text:{}()", peek()));
        code += fmt::format("['{}']", take());
      } else if (peek() == ":" && is_name(peek(1))) {
        take();
        if (std::ranges::count(library_, fmt::format("string.{}", peek())) == 0)
          throw Error(
              fmt::format("text has no method \"{}\"; it has: {}", peek(), fmt::join(library_names("string."), ", ")));
        code += ":" + take();
      } else {
        return code;
      }
    }
  }

  // Arguments, an index, a table or a parenthesis.
  std::string bracketed(std::string_view openings) {
    if (peek().size() != 1 || openings.find(peek()) == std::string_view::npos) unexpected();
    std::string code = take();
    const std::string closing = code == "(" ? ")" : code == "[" ? "]" : "}";
    size_t items = 0;
    bool has_keys = false;
    for (; !accept(closing); ++items) {
      if (closing == "}" && (peek() == "[" || peek(1) == "=")) {
        code += peek() == "[" ? bracketed("[") : take();
        if (!accept("=")) unexpected();
        code += "=";
        has_keys = true;
      }
      code += expression(0);
      if (peek() == closing) continue;
      if (!accept(",")) unexpected();
      code += ",";
    }
    if (closing != "}") return code + closing;
    return has_keys ? fmt::format("_object({}}})", code) : fmt::format("_list({}}}, {})", code, items);
  }

  std::string name() {
    if (peek() == "field" && peek(1) == "[" && is_string(peek(2)) && peek(3) == "]") {
      const std::string_view quoted = peek(2);
      at_ += 4;
      return parameter(std::string(quoted.substr(1, quoted.size() - 2)));
    }
    const bool in_library = std::ranges::count(library_, peek()) > 0;
    if (peek(1) == "(" && in_library) return take();
    if (peek() == "function" && peek(1) == "(") throw Error("it cannot define a function");
    if (field_length() == 0) refuse_habit(peek());
    if (peek(1) == "(")
      throw Error(
          fmt::format("there is no function \"{}\"; the library has: {}", peek(), fmt::join(library_names(""), ", ")));
    if (const size_t length = field_length(); length > 0) {
      const auto first = tokens_.begin() + std::exchange(at_, at_ + length);
      return parameter(fmt::format("{}", fmt::join(first, first + length, "")));
    }
    if (!in_library || peek(1) != ".") return unknown_field();
    const std::string member = fmt::format("{}.{}", peek(), peek(2));
    if (std::ranges::count(library_, member) == 0) throw Error(fmt::format("the library has no {}", member));
    at_ += 3;
    return member;
  }

  std::vector<std::string> library_names(std::string_view prefix) const {
    std::vector<std::string> names;
    for (const std::string& name : library_)
      if (name.starts_with(prefix) && name.find('.', prefix.size()) == std::string::npos)
        names.push_back(name.substr(prefix.size()));
    return names;
  }

  // How many tokens spell the longest field name that starts here, as `user.id` may.
  size_t field_length() const {
    size_t longest = 0;
    std::string dotted;
    for (size_t i = 0; is_name(peek(i)); i += 2) {
      dotted += peek(i);
      if (std::ranges::count(input_.fields, dotted) > 0) longest = i + 1;
      if (peek(i + 1) != ".") break;
      dotted += '.';
    }
    return longest;
  }

  // Throws, with advice if there is any.
  std::string unknown_field() {
    for (const std::string& field : input_.fields)
      if (field.starts_with(peek()) && source_.find(field) != std::string_view::npos &&
          source_.find("'" + field) == std::string_view::npos && tokens_of(field).size() > 1)
        throw Error(fmt::format("write field['{0}'] in place of {0}", field));
    if (at_ > 0 && (tokens_[at_ - 1] == "==" || tokens_[at_ - 1] == "!="))
      throw Error(fmt::format("there is no field \"{0}\"; if it is text, it needs quotes, as in '{0}'", peek()));
    return parameter(take());
  }

  std::string parameter(const std::string& field) {
    input_.position_of(field);
    if (std::ranges::count(fields_, field) == 0) fields_.push_back(field);
    return fmt::format("_{}", std::ranges::find(fields_, field) - fields_.begin());
  }

  const std::string_view source_;
  const std::vector<std::string> tokens_;
  const Stream& input_;
  const std::vector<std::string>& library_;
  std::vector<std::string> fields_;
  size_t at_ = 0;
  size_t depth_ = 0;
  std::string_view last_joined_by_;  // of the expression that was read last
};

}  // namespace

Translation translate(std::string_view expression, const Stream& input, const std::vector<std::string>& library) {
  return Translator(expression, input, library).run();
}

}  // namespace stormlite
