#pragma once

#include "runtime/sdk/types.hpp"

namespace stormlite {

// Why an attempt failed, as the task that was responsible saw it.
struct Failure {
  enum class Kind : uint8_t { failed, timed_out, crashed, rejected, retry_later };

  Kind kind = Kind::failed;
  TaskId task{};
  std::string error;
  Instant at{};
  Instant last_success{};  // when that task last acked another message; the clock's epoch if never
  Duration retry_after{};
};

}  // namespace stormlite
