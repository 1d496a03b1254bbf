#pragma once

#include "runtime/task/core/environment.hpp"

namespace stormlite {

// For tests that carry frames themselves: there are no links, and no descriptors to wait for.
class StubEnvironment : public Environment {
 public:
  virtual ~StubEnvironment() = default;

  void flush() override {}
  void link(WorkerId /*to*/) override {}
  void unlink_all() override {}
  void wake_when_ready(int /*fd*/, bool /*for_writing*/) override {}
  void forget(int /*fd*/) override {}
  std::function<void()> waker() override { return {}; }
};

}  // namespace stormlite
