#include "runtime/components/aggregation/event_clock.hpp"
#include "tests/catch.hpp"

using namespace stormlite;
using namespace std::chrono_literals;

namespace {

std::string as_date(Value value, const char* format = nullptr, const char* zone = nullptr) {
  Options options;
  if (format != nullptr) options.set("time_format", format);
  if (zone != nullptr) options.set("time_zone", zone);
  TupleBuilder date;
  try {
    TimeFormat::add_date(TimeFormat(options).read("t", value), date);
  } catch (const Reject&) {
    return "rejected";
  }
  return std::string(date.view()[0].text());
}

constexpr Time seconds(int64_t count) { return count * 1'000'000; }
constexpr Time noon = seconds(1'800'000'000);
constexpr Origin a{TaskId{1}};
constexpr Origin b{TaskId{2}};

struct TwoSources {
  void feed(Origin origin, std::initializer_list<int64_t> offsets) {
    for (const int64_t offset : offsets) clock.observe(origin, {"", ++message}, noon + seconds(offset), now);
  }
  void pass(Duration duration) { now = {now.instant + duration, now.wall + microseconds_in(duration)}; }
  Time watermark() const { return clock.watermark(now) - noon; }

  uint64_t message = 0;
  EventClock::Now now{Instant(), noon + seconds(10'000)};
  EventClock clock{{.lateness = seconds(1), .max_jump = seconds(100), .reach = seconds(60), .idle = 5s},
                   std::array{a.source, b.source},
                   now.instant};
};

}  // namespace

TEST_CASE("one instant in its usual spellings") {
  const std::string utc = "2024-02-29T22:30:00Z";
  for (const char* text :
       {"2024-02-29T22:30:00Z", "2024-02-29 22:30", "2024-03-01T00:30:00.000+02:00", "2024-02-29 17:30:00 -0500",
        "2024-02-29 23:30:00+01", "2024-02-29 22:30:00 UTC", "29/Feb/2024:23:30:00 +0100", "1709245800"})
    CHECK(as_date(text) == utc);
  CHECK(as_date(1709245800) == utc);
  CHECK(as_date("1709245800000", "unix_ms") == utc);
  CHECK(as_date(1709245800'000'000'999, "unix_ns") == utc);
  CHECK(as_date("29.02.2024 23:30", "%d.%m.%Y %H:%M", "Europe/Paris") == utc);
  CHECK(as_date("2024-02-29 23:30:00", "iso8601", "Europe/Paris") == utc);
  CHECK(as_date("2024-07-01 12:00:00", nullptr, "Europe/Paris") == "2024-07-01T10:00:00Z");
  CHECK(as_date("2024-02-29 22:30:00,125", "%Y-%m-%d %H:%M:%S,%f") == "2024-02-29T22:30:00.125000Z");
  CHECK(as_date(-0.25) == "1969-12-31T23:59:59.750000Z");
  CHECK(as_date("2024-02-29 22:30:00.123456", "%Y-%m-%d %H:%M:%E*S") == "2024-02-29T22:30:00.123456Z");
}

TEST_CASE("what is not a time is rejected") {
  for (const char* text : {"", "2023-02-29", "2024-13-01", "2024-02-01T24:00", "2024-02-01T10:00Zx", "03/04/2024",
                           "30/Feb/2024:23:30:00 +0100", "01/Foo/2024:23:30:00 +0100", "01/Feb/2024:23:30:00 "})
    CHECK(as_date(text) == "rejected");
  for (const Value value : {Value(), Value(true), Value(INT64_MAX), Value(INT64_MIN), Value(1e300)})
    CHECK(as_date(value) == "rejected");
  CHECK(as_date(5, "iso8601") == "rejected");
  CHECK(as_date("99999999999", "%Y") == "rejected");
  CHECK(as_date("01.03.20 10:00", "%d.%m.%Y %H:%M") == "rejected");
  CHECK(as_date("20-03-01", "%F") == "rejected");
  CHECK(as_date("20200301 %Y", "%Y%m%d %%Y") == "2020-03-01T00:00:00Z");
}

TEST_CASE_METHOD(TwoSources, "the watermark is that of the slowest source that has not ended") {
  feed(a, {0, 50});
  CHECK(watermark() < -noon);
  feed(b, {0, 20, 10});
  CHECK(watermark() == seconds(19));
  clock.set_flow(b, Flow::ended, now);
  CHECK(watermark() == seconds(49));
}

TEST_CASE_METHOD(TwoSources, "a source is waited for while it is far behind and has more to give") {
  feed(a, {0, 60});
  CHECK(clock.straggler() == b.source);
  feed(b, {-1, 0});
  CHECK(clock.straggler() == TaskId{});
  feed(a, {62});
  CHECK(clock.straggler() == b.source);
  clock.set_flow(b, Flow::idle, now);
  CHECK(clock.straggler() == TaskId{});
  clock.set_flow({b.source, 1}, Flow::active, now);
  CHECK(clock.straggler() == TaskId{});
}

TEST_CASE_METHOD(TwoSources, "a leap is believed once five records in a row agree, unless it is into the future") {
  clock.set_flow(b, Flow::ended, now);
  feed(a, {0, 1, 5000, 5001, 5002, 5003, 2, 5000, 5001, 5002, 5003});
  CHECK(watermark() == seconds(1));
  feed(a, {5004});
  CHECK(watermark() == seconds(5003));
  for (int i = 0; i < 10; ++i) feed(a, {1'000'000 + i});
  CHECK(watermark() == seconds(5003));
}

TEST_CASE_METHOD(TwoSources, "tuples of one message, or of one time, are no evidence of each other") {
  const bool of_one_message = GENERATE(false, true);
  const auto fan_out = [&](int64_t offset) {
    ++message;
    for (int i = 0; i < 9; ++i)
      clock.observe(a, {"", of_one_message ? message : ++message}, noon + seconds(offset + (of_one_message ? i : 0)),
                    now);
  };
  clock.set_flow(b, Flow::ended, now);
  fan_out(5000);
  CHECK(watermark() < -noon);
  feed(a, {0, 1});
  for (const int64_t offset : {5000, 5010, 5020, 5030}) fan_out(offset);
  CHECK(watermark() == 0);
  fan_out(5040);
  CHECK(watermark() >= seconds(5039));
}

TEST_CASE_METHOD(TwoSources, "a source is waited for only while it shows a backlog") {
  feed(a, {5000, 5001});
  feed(b, {0, 1});
  int64_t offset = 1;
  const auto is_awaited_after = [&](int records_a_second, int speed) {
    for (int second = 0; second < 11; ++second) {
      clock.review_pace(now.instant);
      pass(1s);
      offset += speed;
      for (int i = 0; i < records_a_second; ++i) feed(b, {offset});
    }
    return clock.straggler() == b.source;
  };
  CHECK(!is_awaited_after(0, 0));
  CHECK(is_awaited_after(1, 3));
  CHECK(!is_awaited_after(10, 1));
  CHECK(is_awaited_after(2000, 0));
  CHECK(!is_awaited_after(10, 0));
}

TEST_CASE_METHOD(TwoSources, "in silence time runs on, as far as the records need") {
  feed(a, {0, 10});
  feed(b, {0, 20});
  clock.set_flow(a, Flow::idle, now);
  CHECK(clock.next_change(noon + seconds(30), now) == now.instant + 5s);
  pass(6s);
  CHECK(watermark() == seconds(19));
  CHECK(clock.next_change(noon + seconds(30), now) == never);

  clock.set_flow(b, Flow::idle, now);
  CHECK(watermark() == seconds(25));
  CHECK(clock.next_change(noon + seconds(30), now) == now.instant + 5s);
  pass(1h);
  CHECK(watermark() == seconds(80));
}
