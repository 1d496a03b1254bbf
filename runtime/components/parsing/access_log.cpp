#include "runtime/components/parsing/access_log.hpp"

#include <algorithm>
#include <cctype>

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

// The method, path, query and protocol. A request that is not HTTP, which scanners send, has none.
std::array<std::string_view, 4> split_request(std::string_view request) {
  LineScanner scan{request};
  const std::string_view method = scan.between('A', 'Z');
  scan.expect(" ");
  LineScanner target{scan.take(scan.unescaped(' '))};
  const std::string_view path = scan.filled(target.take(target.unescaped('?')));
  const std::string_view query = target.skip('?') ? target.rest : std::string_view();
  const std::string_view protocol = scan.skip(' ') ? scan.filled(scan.rest) : std::string_view();
  if (!scan.good || std::ranges::any_of(protocol, [](char c) { return c == ' ' || c == '\\'; })) return {};
  return {method, path, query, protocol};
}

std::optional<AccessLogParts> split_from_client(std::string_view line) {
  LineScanner scan{line};
  const std::string_view client = scan.word_before(' ');
  scan.word_before(' ');
  const std::string_view user = scan.word_before(' ');
  scan.expect("[");
  if (!scan.good) return std::nullopt;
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

}  // namespace

std::optional<AccessLogParts> split_access_log(std::string_view line) {
  if (auto parts = split_from_client(line)) return parts;
  LineScanner scan{line};
  scan.word_before(' ');
  return scan.good ? split_from_client(scan.rest) : std::nullopt;
}

}  // namespace stormlite
