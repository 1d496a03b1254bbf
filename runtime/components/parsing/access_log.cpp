#include "runtime/components/parsing/access_log.hpp"

#include <algorithm>
#include <cctype>
#include <utility>

namespace stormlite {
namespace {

// Walks a line. A step that finds something else spoils the whole.
struct LineScanner {
  bool skip(char sign) {
    const bool found = rest.starts_with(sign);
    rest.remove_prefix(found ? 1 : 0);
    return found;
  }
  void expect(std::string_view signs) {
    for (const char sign : signs) good &= skip(sign);
  }
  std::string_view take(size_t size) {
    const std::string_view taken = rest.substr(0, size);
    rest.remove_prefix(taken.size());
    return taken;
  }
  std::string_view filled(std::string_view part) {
    good &= !part.empty();
    return part;
  }
  std::string_view word_before(char sign) {
    const std::string_view word = filled(take(rest.find(sign)));
    good &= skip(sign);
    return word;
  }
  std::string_view between(char least, char most) {
    return filled(take(std::ranges::find_if(rest, [&](char c) { return c < least || c > most; }) - rest.begin()));
  }
  // The position of the first such sign that no backslash escapes.
  size_t unescaped(char sign) const {
    size_t at = rest.find(sign);
    while (at != std::string_view::npos && at > 0 && (at - rest.find_last_not_of('\\', at - 1)) % 2 == 0)
      at = rest.find(sign, at + 1);
    return at;
  }
  std::string_view quoted() {
    expect(" \"");
    const std::string_view content = take(unescaped('"'));
    expect("\"");
    return content;
  }
  bool ends_well() const { return good && (rest.empty() || std::isspace(static_cast<unsigned char>(rest[0])) != 0); }

  std::string_view rest;
  bool good = true;
};

std::string_view trimmed(std::string_view text) {
  while (text.starts_with(' ')) text.remove_prefix(1);
  while (text.ends_with(' ')) text.remove_suffix(1);
  return text;
}

bool is_capital(char c) { return c >= 'A' && c <= 'Z'; }

// Like "HTTP/1.1".
bool is_protocol(std::string_view word) {
  const auto* end = std::ranges::find_if_not(word, [](unsigned char c) { return std::isalpha(c) != 0; });
  return end != word.begin() && end != word.end() && *end == '/';
}

// The method, path, query and protocol. A request that is not HTTP, which scanners send, has none.
std::array<std::string_view, 4> split_request(std::string_view request) {
  LineScanner scan{request};
  const std::string_view method = scan.word_before(' ');
  const auto is_of_method = [](char c) { return is_capital(c) || c == '-' || c == '_'; };
  if (!scan.good || !is_capital(method[0]) || !std::ranges::all_of(method, is_of_method)) return {};
  LineScanner target{trimmed(scan.rest)};
  std::string_view protocol;
  if (const size_t space = target.rest.rfind(' '); space != std::string_view::npos) {
    protocol = target.rest.substr(space + 1);
    if (!is_protocol(protocol)) return {};
    target.rest = trimmed(target.rest.substr(0, space));
  }
  const std::string_view path = target.take(target.rest.find('?'));
  if (path.empty()) return {};
  return {method, path, target.skip('?') ? target.rest : std::string_view(), protocol};
}

// The client and the user, from "[HOST] CLIENT IDENTITY USER". A user's name may have spaces, so it is the identity,
// nearly always "-", that shows which word is which. What could be read in two ways is refused.
std::optional<std::array<std::string_view, 2>> split_visitor(std::string_view words) {
  LineScanner scan{words};
  std::string_view client = scan.word_before(' ');
  std::string_view identity = scan.word_before(' ');
  if (identity != "-" && scan.rest.find(' ') != std::string_view::npos) {
    client = std::exchange(identity, scan.word_before(' '));
    const bool is_address = client.find_first_of(".:") != std::string_view::npos;
    scan.good &= identity == "-" || (is_address && scan.rest.find(' ') == std::string_view::npos);
  }
  // After "-" for no user, more words are another format's, or those of a line that was cut short.
  if (!scan.good || scan.rest.empty() || scan.rest.starts_with("- ")) return std::nullopt;
  return std::array{client, scan.rest};
}

}  // namespace

std::optional<AccessLogParts> split_access_log(std::string_view line) {
  // A user's name may hold brackets, but the servers escape its quotes.
  const size_t time_end = line.find("] \"");
  const size_t visitor_end = line.rfind(" [", time_end);
  if (time_end == std::string_view::npos || visitor_end == std::string_view::npos) return std::nullopt;
  const auto visitor = split_visitor(line.substr(0, visitor_end));
  if (!visitor) return std::nullopt;
  const auto [client, user] = *visitor;
  LineScanner scan{line.substr(visitor_end + 2)};
  const std::string_view time = scan.word_before(']');
  const auto [method, path, query, protocol] = split_request(scan.quoted());
  scan.expect(" ");
  const std::string_view status = scan.between('0', '9');
  scan.expect(" ");
  const std::string_view bytes = scan.skip('-') ? std::string_view() : scan.between('0', '9');
  if (!scan.ends_well() || status.size() != 3) return std::nullopt;
  std::string_view referer = scan.quoted();
  std::string_view agent = scan.quoted();
  if (!scan.ends_well()) referer = agent = {};
  return AccessLogParts{client, user, time, method, path, query, protocol, status, bytes, referer, agent};
}

}  // namespace stormlite
