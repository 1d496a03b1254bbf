#include "runtime/components/journal/journal_spout.hpp"

#include <fmt/core.h>

#include "runtime/components/records/saved_state.hpp"

namespace stormlite::journal {

using records::RecordReader;

std::vector<OptionSpec> with_journal_options(std::vector<OptionSpec> own, bool with_csv) {
  own.push_back({.name = "journal_bytes",
                 .kind = OptionKind::integer,
                 .help = "How much input may wait on disk for a checkpoint before no more is taken",
                 .default_json = std::to_string(256 << 20),
                 .minimum = 64 << 10});
  return records::with_format_options(std::move(own), with_csv);
}

Shape describe_journalled(const Proposal& proposal, std::string single_task_reason) {
  Shape shape = records::describe_records(proposal);
  shape.single_task_reason = std::move(single_task_reason);
  return shape;
}

JournalSpout::JournalSpout(Context& context, std::string name, records::Cursor fresh)
    : JournalSpout(context, std::move(name), std::move(fresh), saved_position(context)) {}

JournalSpout::JournalSpout(Context& context, std::string name, records::Cursor fresh,
                           const std::optional<Position>& saved)
    : context_(context),
      journal_(context.info().data_folder, context.info().options.integer("journal_bytes"),
               saved ? saved->input + saved->cursor.offset : 0),
      format_(context.info()),
      name_(std::move(name)),
      fresh_(std::move(fresh)),
      end_at_start_(journal_.end()) {
  start_reading(saved.value_or(Position{0, fresh_}));
}

std::optional<JournalSpout::Position> JournalSpout::saved_position(const Context& context) {
  if (context.saved_states().empty()) return std::nullopt;
  return records::state_format.read<Position>(context.saved_states().front());
}

void JournalSpout::start_reading(const Position& position) {
  input_ = position.input;
  reader_.emplace(context_, format_, records::Provenance{name_}, position.cursor);
}

size_t JournalSpout::read(uint64_t offset, std::span<char> to) { return journal_.read(input_, offset, to); }

bool JournalSpout::emit_journal(SpoutOutput& out) {
  const uint64_t before = position();
  const bool more = emit_inputs(out);
  context_.set_gauge("lag", journal_.end() - position());
  if (!context_.info().tracked)
    journal_.trim(position());
  else if (position() != before)
    context_.request_checkpoint(position() - journal_.committed() >= journal_.limit() / 4 || journal_.is_full());
  return more;
}

bool JournalSpout::emit_inputs(SpoutOutput& out) {
  while (true) {
    const std::optional<Input> next = journal_.input_after(input_);
    try {
      if (reader_->read(*this, out, next && next->previous_ended != 0) == RecordReader::Stop::more) return true;
      if (!next) return false;
      reader_->reject_rest(out, "the input was cut off in the middle of this record");
      if (position() < next->start)
        context_.report("gap", fmt::format("{} bytes of the journal never reached the disk", next->start - position()));
    } catch (const records::Unreadable& error) {
      // An earlier run has failed on this input already, and it must not stand in the way of the new one.
      if (!next || next->start > end_at_start_) throw;
      out.reject("", name_, fmt::format("an earlier run's input is passed over: {}", error.what()));
    }
    start_reading({next->start, fresh_});
  }
}

std::string JournalSpout::save(CheckpointId checkpoint) {
  saved_positions_[checkpoint] = position();
  return records::state_format.write(Position{input_, reader_->cursor()});
}

// The checkpoint holds the messages that are undecided, so the journal needs none that were emitted before it.
void JournalSpout::committed(CheckpointId checkpoint, MessageNumber /*decided*/) {
  const auto later = saved_positions_.upper_bound(checkpoint);
  if (later == saved_positions_.begin()) return;
  journal_.trim(std::max(std::prev(later)->second, journal_.committed()));
  saved_positions_.erase(saved_positions_.begin(), later);
  if (journal_.is_full() && position() > journal_.committed()) context_.request_checkpoint(true);
  context_.wake_at(context_.now());
}

}  // namespace stormlite::journal
