#include "runtime/components/parsing/access_log.hpp"

#include <random>

#include <re2/re2.h>

#include "tests/catch.hpp"

using namespace stormlite;

namespace {

// The parts with a bar after each, and "null" for those that are lacking.
std::string joined(const auto& parts) {
  std::string all;
  for (const auto part : parts) all += (part.data() == nullptr ? "null" : std::string(part.data(), part.size())) + "|";
  return all;
}

std::string split(const std::string& line) {
  const auto parts = split_access_log(line);
  return parts ? joined(*parts) : "unmatched";
}

std::string split_by_patterns(const std::string& line) {
  static const RE2 start(R"re((.*) \[([^\]]*))re");
  static const RE2 end(
      R"re(\] "((?:[^"\\]|\\.)*)" (\d{3}) (?:(\d+)|-)(?: "((?:[^"\\]|\\.)*)" "((?:[^"\\]|\\.)*)")?(?:\s.*)?)re");
  static const RE2 anonymous("(?:[^ ]+ )?[^ ]+ - - .*");
  static const RE2 visitors[] = {{"([^ ]+) - (.+)"},
                                 {"([^ ]+) [^ ]+ ([^ ]+)"},
                                 {"[^ ]+ ([^ ]+) - (.+)"},
                                 {"[^ ]+ ([^ ]*[.:][^ ]*) [^ ]+ ([^ ]+)"}};
  static const RE2 with_protocol(R"re(([A-Z][A-Z_-]*) +([^ ?][^?]*?)(?:\?(.*?))? +([A-Za-z]+/[^ ]*) *)re");
  static const RE2 without_protocol(R"re(([A-Z][A-Z_-]*) +([^ ?]+)(?:\?([^ ]*))? *)re");

  std::array<re2::StringPiece, access_log_fields.size()> parts;
  auto& [client, user, time, method, path, query, protocol, status, bytes, referer, agent] = parts;
  re2::StringPiece visitor, request;
  const size_t cut = std::min(line.find("] \""), line.size());
  if (!RE2::FullMatch({line.data(), cut}, start, &visitor, &time) || time.empty() ||
      RE2::FullMatch(visitor, anonymous) ||
      !RE2::FullMatch(line.c_str() + cut, end, &request, &status, &bytes, &referer, &agent))
    return "unmatched";
  if (!RE2::FullMatch(request, with_protocol, &method, &path, &query, &protocol))
    RE2::FullMatch(request, without_protocol, &method, &path, &query);
  for (const RE2& form : visitors)
    if (RE2::FullMatch(visitor, form, &client, &user)) return joined(parts);
  return "unmatched";
}

}  // namespace

TEST_CASE("a user's name may hold spaces and brackets") {
  const std::string rest = R"( [t] "GET / HTTP/1.1" 401 5)";
  for (const std::string start : {"1.2.3.4 - ", "h.com 1.2.3.4 - "})
    for (const std::string user : {"-", "john doe", "a b c", "a - b", "[b]", "a [b] c", "\"\""})
      CHECK(split(std::string(start).append(user).append(rest)) ==
            "1.2.3.4|" + user + "|t|GET|/|null|HTTP/1.1|401|5|null|null|");
  for (const std::string start :
       {"1.2.3.4 ident john doe", "Oct 10 13:55:36 web nginx: 1.2.3.4 - -", "1.2.3.4 - - [10/Oct 5.6.7.8 - -"})
    CHECK(split(start + rest) == "unmatched");
}

TEST_CASE("an unusual request keeps its method and path") {
  for (const auto& [request, parts] :
       std::initializer_list<std::pair<std::string, std::string>>{{"M-SEARCH * HTTP/1.1", "M-SEARCH|*|null|HTTP/1.1"},
                                                                  {"GET /a b?c d HTTP/1.1", "GET|/a b|c d|HTTP/1.1"},
                                                                  {"GET  /a  HTTP/1.1 ", "GET|/a|null|HTTP/1.1"},
                                                                  {"GET /", "GET|/|null|null"},
                                                                  {"SSH-2.0-Go foo", "null|null|null|null"}})
    CHECK(split("c - - [t] \"" + request + "\" 400 5") == "c|-|t|" + parts + "|400|5|null|null|");
}

TEST_CASE("damaged access log lines are split as the format's patterns would split them") {
  const std::vector<std::string> lines{R"(::1 - ann [3/Mar +1] "GET /a?b=\"1 HTTP/2" 200 12 "r\\" "Bot \"x\" 1")",
                                       R"(h:443 1.2 - - [t] "A /" 304 - "" "-" 0.003)", R"(c - - [t] "\x16" 400 1)"};
  const std::string noise = "\"\\ []?-A0x\t";
  std::mt19937 random(3);
  int matched = 0;
  for (int trial = 0; trial < 30'000; ++trial) {
    std::string line = lines[random() % lines.size()];
    for (auto edits = random() % 4; edits > 0; --edits)
      line.replace(random() % (line.size() + 1), random() % 3, random() % 3, noise[random() % noise.size()]);
    INFO(line);
    REQUIRE(split(line) == split_by_patterns(line));
    matched += split_access_log(line) ? 1 : 0;
  }
  CHECK(matched > 10'000);
}
