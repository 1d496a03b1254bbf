#pragma once

#include "runtime/task/core/tracer.hpp"

namespace stormlite {

// One spout, bolt or acker, as its worker drives it: a state machine that is handed frames and the time.
class Task {
 public:
  Task(const Site& where, const TaskPlan& what) : site(where), plan(what), board(where.board[what.id]) {}
  Task(const Task&) = delete;
  Task& operator=(const Task&) = delete;
  virtual ~Task() = default;

  // Only takes the frame in; the work is done in step(). Throws Error if it is malformed.
  virtual void receive(const FrameHeader& header, Frame frame) = 0;
  virtual void obey(const Command& /*command*/) {}
  // That worker has died, and its successor starts with no memory of this task.
  virtual void peer_replaced(WorkerId /*peer*/) {}
  virtual bool settled() const { return true; }

  // Does a slice of work, and returns when it next has something to do unless a frame comes first.
  Instant step(Instant time, Mode run_mode);

  Instant now() const { return now_; }
  Mode mode() const { return mode_; }
  void wake_at(Instant time) { wake_at_ = std::min(wake_at_, time); }
  bool should_yield() const { return *site.board.pulse != pulse_; }
  const Settings& settings() const { return site.layout.settings(); }

  void send(FrameKind kind, TaskId to, Buffer frame, size_t input = 0);
  // Events of one kind are limited to a few a second, and the next one says how many were left out.
  bool may_report(std::string_view kind);
  void report_event(std::string_view kind, std::string text, std::string record = {}, std::string_view about = {});

  const Site& site;
  const TaskPlan& plan;
  TaskBoard& board;
  Tracer tracer{site, plan.id};

 protected:
  virtual void work() = 0;

 private:
  struct EventQuota {
    Instant renewed{};
    uint32_t used = 0;
    uint64_t left_out = 0;
  };

  Instant now_ = site.environment.now();
  Instant wake_at_ = never;
  Mode mode_ = Mode::starting;
  uint32_t pulse_ = 0;
  std::map<std::string, EventQuota, std::less<>> quotas_;
};

}  // namespace stormlite
