#include "runtime/acking/isolation.hpp"

#include "tests/catch.hpp"

namespace stormlite {
namespace {

// One task, which fails or acks as it is told.
struct Court {
  Isolation isolation{5};
  Instant now{};
  Instant last_success{};

  void fail(MessageNumber number, int times = 1, bool alone = true) {
    while (times-- > 0)
      isolation.record(number, {.task = TaskId{1}, .at = now += Duration(1), .last_success = last_success}, alone);
  }
  void ack(MessageNumber number) {
    last_success = now += Duration(1);
    isolation.note_success(number, 1);
  }
};

TEST_CASE_METHOD(Court, "a message dies at its last attempt, alone, once another has been acked") {
  fail(1);
  ack(2);
  fail(1, 3);
  CHECK_FALSE(isolation.is_condemned(1));
  fail(1, 1, false);
  CHECK_FALSE(isolation.is_condemned(1));
  fail(1);
  CHECK(isolation.is_condemned(1));
}

TEST_CASE_METHOD(Court, "acks from before its first failure count only at the end of the input") {
  ack(0);
  fail(1, 20);
  CHECK_FALSE(isolation.is_condemned(1));
  CHECK(isolation.is_hopeless());
  isolation.note_end_of_input();
  CHECK(isolation.is_condemned(1));
}

TEST_CASE_METHOD(Court, "an outage condemns nothing, even one that comes back, at the end of the input") {
  ack(0);
  isolation.note_end_of_input();
  for (const MessageNumber recovers : {1, 2}) {
    for (int round = 0; round < 10; ++round)
      for (MessageNumber number = recovers; number < 50; ++number) {
        fail(number);
        REQUIRE_FALSE(isolation.is_condemned(number));
      }
    CHECK(isolation.in_outage());
    ack(recovers);
  }
}

}  // namespace
}  // namespace stormlite
