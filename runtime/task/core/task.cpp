#include "runtime/task/core/task.hpp"

#include <fmt/core.h>

namespace stormlite {

Instant Task::step(Instant time, Mode run_mode) {
  now_ = time;
  mode_ = run_mode;
  pulse_ = *site.board.pulse;
  if (wake_at_ <= now_) wake_at_ = never;
  tracer.begin_step();
  work();
  return wake_at_;
}

void Task::send(FrameKind kind, TaskId to, Buffer frame, size_t input) {
  store(frame.data(),
        FrameHeader{static_cast<uint32_t>(frame.size()), kind, plan.id, to, static_cast<uint16_t>(input)});
  auto owner = std::make_shared<Buffer>(std::move(frame));
  const std::string_view bytes = owner->view();
  site.post.deliver({std::move(owner), bytes});
}

bool Task::may_report(std::string_view kind) {
  constexpr uint32_t events_a_second = 20;
  auto found = quotas_.find(kind);
  if (found == quotas_.end()) found = quotas_.emplace(kind, EventQuota{}).first;
  EventQuota& quota = found->second;
  if (now_ - quota.renewed >= std::chrono::seconds(1)) quota = {now_, 0, quota.left_out};
  if (quota.used++ < events_a_second) return true;
  ++quota.left_out;
  return false;
}

void Task::report_event(std::string_view kind, std::string text, std::string record, std::string_view about) {
  if (const auto quota = quotas_.find(kind); quota != quotas_.end() && quota->second.left_out > 0)
    text += fmt::format(" ({} earlier events of this kind are left out)", std::exchange(quota->second.left_out, 0));
  site.environment.report(report::Event{std::string(kind), std::string(about.empty() ? plan.name : about),
                                        site.layout.topology().redact(std::move(text)), std::move(record)});
}

}  // namespace stormlite
