// The worker's side of a sink that publishes after the commit. It spools what it is given, names the segment in the
// checkpoint, and passes it to the Publisher when that checkpoint is durable. A segment stays in the checkpoints until
// one of them holds the dead letters that came of it.
#include <algorithm>

#include <fmt/core.h>

#include "runtime/components/publishing/publisher.hpp"
#include "runtime/sdk/committing_bolt.hpp"
#include "runtime/sdk/state_format.hpp"

namespace stormlite {
namespace {

using namespace std::chrono_literals;

constexpr Duration long_silence = 5s;
constexpr Duration silence_check_interval = 1s;
constexpr StateFormat state_format{.version = 2};

// The spool holds enough to keep the destination busy from one checkpoint to the next, and no more, as `stop` waits.
constexpr Duration spooled_work = 1s;
constexpr size_t fewest_spooled_batches = 16;
constexpr size_t most_spooled_bytes = size_t{256} << 20;

struct SavedSpool {
  std::optional<BatchId> last_spooled;
  std::vector<std::vector<std::string>> fields;  // of each input
  std::vector<Segment> segments;
};

class PublishingSink final : public CommittingBolt {
 public:
  PublishingSink(Context& context, std::unique_ptr<Destination> destination)
      : context_(context),
        task_(context.info()),
        destination_(std::move(destination)),
        traits_(destination_->traits()) {
    for (const InputStream& input : task_.inputs) state_.fields.push_back(input.fields);
    publisher_ = Publisher::start(destination_, task_.data_folder, restore(), context.waker());
    hand_over(CheckpointId{UINT64_MAX});
    if (publishing_ > 0) context_.wake_at(context_.now() + silence_check_interval);
  }
  ~PublishingSink() override { publisher_->stop(shown_obstacle_.empty() ? 2s : 100ms); }

  void check(const Input& input) override { destination_->check(input); }

  void apply(const Input& input, Origin /*origin*/, CommitOutput& out) override {
    batch_.add(input, out.place());
    if (batch_.rows() >= traits_.batch_rows || batch_.block().size() >= traits_.batch_bytes) close_batch();
  }

  void flush(CommitOutput& out) override { regulate(out); }

  void poll(CommitOutput& out) override {
    if (publisher_->has_news()) hear(publisher_->take_news(), out);
    show_obstacle();
    regulate(out);
  }

  std::string save(CheckpointId checkpoint) override {
    if (batch_.rows() > 0) close_batch();
    if (open_file_) seal_segment(checkpoint);
    asked_for_checkpoint_ = false;
    retiring_.insert(retiring_.end(), published_.begin(), published_.end());
    published_.clear();
    saving_dead_letters_ |= std::exchange(unsaved_dead_letters_, false);
    return state_format.write(state_);
  }

  void committed(CheckpointId checkpoint) override {
    hand_over(checkpoint);
    saving_dead_letters_ = false;
    for (const Segment& segment : std::exchange(retiring_, {})) {
      const SegmentFiles files(task_.data_folder, segment);
      remove(files.receipts);
      remove(files.published);
    }
    context_.wake_at(context_.now());
  }

  std::optional<CheckpointId> oldest_unpublished() const override {
    if (state_.segments.empty()) return std::nullopt;
    return state_.segments.front().checkpoint;
  }

  bool settled() const override {
    return reader_gone_ || (publishing_ == 0 && !unsaved_dead_letters_ && !saving_dead_letters_);
  }

 private:
  // After a change of parallelism the first task takes every segment, and the others wait for it: a key may have
  // moved, and its older rows must arrive first. Returns the files to wait for.
  std::vector<std::filesystem::path> restore() {
    const auto saved_states = context_.saved_states();
    std::vector<Segment> all;
    for (size_t index = 0; index < saved_states.size(); ++index) {
      const auto saved = state_format.read<SavedSpool>(saved_states[index]);
      if (index == task_.index) state_.last_spooled = saved.last_spooled;
      for (Segment segment : saved.segments) {
        if (saved.fields != state_.fields && exists(SegmentFiles(task_.data_folder, segment).rows))
          throw Error(
              fmt::format("its inputs have other fields than the output that it has yet to publish; undo the "
                          "edit until that is done, or drop that output with --reset {}",
                          task_.component));
        segment.inherited |= saved_states.size() != task_.parallelism;
        all.push_back(segment);
      }
    }
    remove_stray_files(task_, all);
    std::ranges::stable_sort(all, {}, &Segment::checkpoint);
    std::vector<std::filesystem::path> wait_for;
    for (const Segment& segment : all) {
      if ((segment.inherited ? 0 : segment.writer) == task_.index)
        state_.segments.push_back(segment);
      else if (segment.inherited)
        wait_for.push_back(SegmentFiles(task_.data_folder, segment).rows);
    }
    return wait_for;
  }

  void close_batch() {
    if (!open_file_) open_file_.emplace(open_segment_file(task_.data_folder, task_.index));
    append_block(*open_file_, batch_.block());
    batch_.clear();
    ++open_batches_;
    ++uncommitted_;
  }

  void seal_segment(CheckpointId checkpoint) {
    const Segment& segment = state_.segments.emplace_back(Segment{.writer = task_.index,
                                                                  .checkpoint = checkpoint,
                                                                  .batches = std::exchange(open_batches_, 0),
                                                                  .bytes = open_file_->size(),
                                                                  .previous = state_.last_spooled});
    state_.last_spooled = BatchId{segment.writer, checkpoint, segment.batches - 1};
    rename(open_file_->path(), SegmentFiles(task_.data_folder, segment).rows);
    if (task_.tracked) open_file_->sync();
    open_file_.reset();
  }

  void hand_over(CheckpointId committed) {
    if (publishing_ == 0) last_progress_ = context_.now();
    for (; handed_over_ < state_.segments.size(); ++handed_over_) {
      const Segment& segment = state_.segments[handed_over_];
      if (segment.checkpoint > committed) break;
      publishing_ += segment.batches - segment.reported;
      uncommitted_ -= std::min(uncommitted_, segment.batches);
      publisher_->add(segment);
    }
  }

  void hear(Publisher::News news, CommitOutput& out) {
    for (const std::vector<Rejection>& rejections : news.published) {
      for (const Rejection& row : rejections)
        out.dead_letter(row.stream, TupleView(row.values), row.error, {row.place_prefix, row.position});
      unsaved_dead_letters_ |= !rejections.empty();
      last_progress_ = context_.now();
      --publishing_;
      if (Segment& segment = state_.segments.front(); ++segment.reported == segment.batches) {
        published_.push_back(segment);
        state_.segments.erase(state_.segments.begin());
        --handed_over_;
      }
    }
    if (news.pace)
      spool_room_ = std::max<size_t>(spooled_work / std::max(*news.pace, Duration(1)), fewest_spooled_batches);
    for (const std::string& notice : news.notices) context_.report("notice", notice);
    if (outage_.empty() != news.obstacle.empty())
      context_.report(outage_.empty() ? "outage" : "outage_over", outage_.empty() ? news.obstacle : "publishing again");
    outage_ = std::move(news.obstacle);
    if (!news.failure) return;
    try {
      std::rethrow_exception(news.failure);
    } catch (const ReaderGone& gone) {
      reader_gone_ = true;
      context_.stop_topology(gone.what());
    } catch (const std::exception& failure) {
      throw Fatal(failure.what());
    }
  }

  void show_obstacle() {
    std::string obstacle = outage_;
    if (obstacle.empty() && publishing_ > 0 && !traits_.name.empty()) {
      if (destination_->take_progress()) last_progress_ = context_.now();
      if (context_.now() - last_progress_ >= long_silence) obstacle = "waiting for " + traits_.name;
      context_.wake_at(context_.now() + silence_check_interval);
    }
    if (obstacle != shown_obstacle_) context_.set_obstacle(shown_obstacle_ = obstacle);
  }

  void regulate(CommitOutput& out) {
    uint64_t bytes = open_file_ ? open_file_->size() : 0;
    for (const Segment& segment : state_.segments) bytes += segment.bytes;
    const bool accepting = outage_.empty() && uncommitted_ + publishing_ < spool_room_ && bytes < most_spooled_bytes;
    if (accepting != accepting_) out.set_accepting(accepting_ = accepting);
    // An early checkpoint helps only if the destination is about to run out of work.
    const bool starving = (batch_.rows() > 0 || open_batches_ > 0) && outage_.empty() &&
                          publishing_ <= std::max(size_t{1}, open_batches_);
    if ((starving || unsaved_dead_letters_) && !std::exchange(asked_for_checkpoint_, true))
      context_.request_checkpoint(true);
  }

  Context& context_;
  const TaskInfo& task_;
  const std::shared_ptr<Destination> destination_;
  const Destination::Traits traits_;
  std::shared_ptr<Publisher> publisher_;

  RowEncoder batch_;
  std::optional<OutputFile> open_file_;
  size_t open_batches_ = 0;

  SavedSpool state_;
  size_t handed_over_ = 0;          // of state_.segments, the first so many
  std::vector<Segment> published_;  // still named in the last checkpoint
  std::vector<Segment> retiring_;   // left out of the checkpoint under way
  size_t uncommitted_ = 0;          // batches
  size_t publishing_ = 0;           // batches
  size_t spool_room_ = fewest_spooled_batches;

  Instant last_progress_;
  std::string outage_;
  std::string shown_obstacle_;
  bool accepting_ = true;
  bool asked_for_checkpoint_ = false;
  bool unsaved_dead_letters_ = false;
  bool saving_dead_letters_ = false;
  bool reader_gone_ = false;
};

}  // namespace

std::unique_ptr<Component> publishing_sink(Context& context, std::unique_ptr<Destination> destination) {
  return std::make_unique<PublishingSink>(context, std::move(destination));
}

}  // namespace stormlite
