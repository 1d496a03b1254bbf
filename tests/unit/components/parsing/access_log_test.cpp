#include "runtime/components/parsing/access_log.hpp"

#include <random>

#include <re2/re2.h>

#include "tests/catch.hpp"

using namespace stormlite;

TEST_CASE("damaged access log lines are split as the format's pattern would split them") {
  const RE2 format(R"re(^(?:[^ ]+ )??([^ ]+) [^ ]+ ([^ ]+) \[([^\]]+)\] )re"
                   R"re("(?:([A-Z]+) ((?:[^ "?\\]|\\.)+)(?:\?((?:[^ "\\]|\\.)*))?(?: ([^ "\\]+))?|(?:[^"\\]|\\.)*)" )re"
                   R"re((\d{3}) (?:(\d+)|-)(?: "((?:[^"\\]|\\.)*)" "((?:[^"\\]|\\.)*)")?(?:\s|$))re");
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
    std::array<re2::StringPiece, access_log_fields.size() + 1> groups;
    const auto parts = split_access_log(line);
    REQUIRE(parts.has_value() == format.Match(line, 0, line.size(), RE2::UNANCHORED, groups.data(), groups.size()));
    if (!parts) continue;
    ++matched;
    for (size_t i = 0; i < parts->size(); ++i) {
      REQUIRE(((*parts)[i].data() == groups[i + 1].data()));
      REQUIRE((*parts)[i].size() == groups[i + 1].size());
    }
  }
  CHECK(matched > 10'000);
}
