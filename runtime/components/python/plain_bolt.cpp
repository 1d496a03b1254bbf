// A function or a Bolt. Each tuple is held while the child works on it.
#include <deque>

#include "runtime/components/process/tick_schedule.hpp"
#include "runtime/components/python/components.hpp"
#include "runtime/sdk/bolt.hpp"

namespace stormlite::python {
namespace {

using namespace std::chrono_literals;

// The child's queue grows while rows come back sooner than this, and shrinks otherwise. So a quick function always has
// its next batch, and a slow one leaves the rest to other tasks and does not hold up a tick or a stop.
constexpr Duration queue_target = 50ms;
constexpr size_t max_queued_rows = 8 * batch_rows;
constexpr size_t max_queued_bytes = size_t{8} << 20;

class PlainBolt final : public Bolt {
 public:
  PlainBolt(Context& context, std::unique_ptr<Interpreter> python)
      : context_(context),
        python_(std::move(python)),
        concurrency_(context.info().options.integer("concurrency")),
        rows_a_call_(python_->traits().batches ? context.info().options.integer("batch_size") : 1),
        ticks_(python_->traits().ticks ? context.info().options.duration("tick") : Duration{}) {
    python_->call("open");
  }

  void execute(const Input& input, BoltOutput& out) override {
    if (input.stream != batch_input_) send_batch();
    batch_input_ = input.stream;
    const Held held = out.hold();
    const auto bytes = static_cast<uint32_t>(input.values.encoded().size());
    jobs_.push_back({.held = held, .began = context_.now(), .bytes = bytes});
    batch_.add(context_.info().inputs[input.stream], input.values, {reinterpret_cast<const char*>(&held), sizeof held});
    ++unfinished_;
    unfinished_bytes_ += bytes;
    if (python_->traits().batches ? batch_.size() == rows_a_call_ || batch_.bytes() >= max_queued_bytes
                                  : batch_.size() == batch_rows || batch_.bytes() >= batch_bytes)
      send_batch();
    if (is_full()) out.set_accepting(false);
  }

  void poll(BoltOutput& out) override {
    ticks_.start(context_.now());
    if (batch_may_leave()) send_batch();
    python_->exchange(unfinished_ > 0, out.has_room());
    while (const std::optional<Record> record = python_->next()) obey(*record, out);
    if (batch_.size() > 0 && batch_may_leave()) context_.wake_at(context_.now());
    keep_jobs_alive(out);
    out.set_accepting(!is_full());
  }

  void tick(BoltOutput& /*out*/) override {
    if ((ticks_.is_early(context_.now()) && unfinished_ > 0) || finishing_ || python_->awaits_reply()) return;
    python_->ask("tick");
    context_.wake_at(context_.now());
  }

  bool finish(BoltOutput& /*out*/) override {
    if (unfinished_ > 0 || python_->awaits_reply()) return false;
    if (std::exchange(finishing_, true)) return true;
    python_->ask("finish");
    context_.wake_at(context_.now());
    return false;
  }

 private:
  // A tuple whose call has not returned.
  struct Job {
    Held held;
    Instant began;
    uint32_t bytes;
    bool kept = false;    // the user's code has taken it over
    bool failed = false;  // for a row that it emitted
    bool finished = false;
  };

  size_t least_window() const { return 2 * concurrency_ * rows_a_call_; }
  bool is_full() const {
    return unfinished_ >= std::max(window_, least_window()) ||
           (unfinished_bytes_ >= max_queued_bytes && unfinished_ > concurrency_);
  }

  // A batch for process_batch() grows for as long as the child could not start on it.
  bool batch_may_leave() const {
    return !python_->traits().batches || unfinished_ - batch_.size() <= (concurrency_ - 1) * rows_a_call_;
  }

  void send_batch() {
    if (batch_.size() > 0) python_->send(batch_, first_job_ + jobs_.size() - batch_.size(), batch_input_);
  }

  // What bounds a call is `timeout` or hang_timeout. Its tuple, and those queued behind it, are not to time out.
  void keep_jobs_alive(BoltOutput& out) {
    if (unfinished_ == 0) return;
    if (context_.now() >= next_extension_) {
      for (const Job& job : jobs_)
        if (!job.finished && !job.kept && !job.failed) out.extend(job.held);
      next_extension_ = context_.now() + context_.info().message_timeout / 4;
    }
    context_.wake_at(next_extension_);
  }

  // None if it has had its verdict, as when a call that timed out goes on.
  Job* job_at_cursor() {
    if (cursor_ < first_job_) return nullptr;
    if (cursor_ - first_job_ >= jobs_.size()) python_->throw_out_of_turn();
    Job& job = jobs_[cursor_ - first_job_];
    return job.finished ? nullptr : &job;
  }

  void obey(Record record, BoltOutput& out) {
    MarshalReader& reader = python_->reader();
    switch (record) {
      case Record::row: return emit_rows(1, out);
      case Record::rows: return emit_rows(reader.count(), out);
      case Record::emit: return emit(out);
      case Record::at: cursor_ = reader.integer(); return;
      case Record::reply: return reader.skip();
      case Record::hold:
        if (Job* job = job_at_cursor(); job != nullptr && !job->failed) {
          job->kept = true;
          out.extend(job->held);
        }
        return;
      case Record::on_held: {
        const auto held = Reader(reader.bytes()).get<Held>();
        return settle(held, Record{reader.byte()}, out);
      }
      default: return conclude(record, out);
    }
  }

  void emit_rows(size_t count, BoltOutput& out) {
    Job* job = job_at_cursor();
    for (; count > 0; --count) {
      if (job == nullptr || job->failed) {
        python_->reader().skip();
        continue;
      }
      try {
        out.emit_anchored({&job->held, 1}, {.values = python_->row(0)});
      } catch (const Unfit& unfit) {
        job->failed = true;
        out.fail(job->held, unfit.what());
      }
    }
  }

  void emit(BoltOutput& out) {
    std::string_view anchors;
    const Emission emission = python_->emission(anchors);
    anchors_.clear();
    for (Reader reader(anchors); !reader.done();) anchors_.push_back(reader.get<Held>());
    out.emit_anchored(anchors_, emission);
  }

  void conclude(Record verdict, BoltOutput& out) {
    Job* job = job_at_cursor();
    ++cursor_;
    const bool counts = job != nullptr && !job->failed && !(job->kept && verdict == Record::done);
    settle(counts ? std::optional(job->held) : std::nullopt, verdict, out);
    if (job == nullptr) return;

    job->finished = true;
    --unfinished_;
    unfinished_bytes_ -= job->bytes;
    const bool came_back_soon = context_.now() - job->began < queue_target;
    window_ = std::clamp<size_t>(came_back_soon ? window_ + 1 : window_ - 1, 1, max_queued_rows);
    for (; !jobs_.empty() && jobs_.front().finished; ++first_job_) jobs_.pop_front();
  }

  // Reads the rest of a verdict, and gives it to the tuple if there is one.
  void settle(std::optional<Held> held, Record verdict, BoltOutput& out) {
    MarshalReader& reader = python_->reader();
    const std::chrono::duration<double> delay(verdict == Record::retry ? reader.real() : 0);
    const std::string_view why = verdict == Record::done || verdict == Record::extend ? "" : reader.bytes();
    if (!held) return;
    switch (verdict) {
      case Record::done: return out.ack(*held);
      case Record::extend: return out.extend(*held);
      case Record::fail: return out.fail(*held, why);
      case Record::reject: return out.reject(*held, why);
      case Record::retry: return out.retry_later(*held, std::chrono::duration_cast<Duration>(delay), why);
      default: python_->throw_out_of_turn();
    }
  }

  Context& context_;
  std::unique_ptr<Interpreter> python_;
  const size_t concurrency_;
  const size_t rows_a_call_;
  TickSchedule ticks_;

  RowBatch batch_;
  size_t batch_input_ = 0;
  std::deque<Job> jobs_;  // by number, from first_job_; the last of them are still in batch_
  uint64_t first_job_ = 0;
  uint64_t cursor_ = 0;
  size_t unfinished_ = 0;
  size_t unfinished_bytes_ = 0;
  size_t window_ = 1;
  Instant next_extension_{};
  bool finishing_ = false;
  std::vector<Held> anchors_;
};

}  // namespace

std::unique_ptr<Component> make_plain_bolt(Context& context, std::unique_ptr<Interpreter> python) {
  return std::make_unique<PlainBolt>(context, std::move(python));
}

}  // namespace stormlite::python
