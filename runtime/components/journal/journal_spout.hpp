#pragma once

#include "runtime/components/journal/journal.hpp"
#include "runtime/components/records/record_reader.hpp"

namespace stormlite::journal {

// `own`, and the options of the format and the journal.
std::vector<OptionSpec> with_journal_options(std::vector<OptionSpec> own, bool with_csv);
Shape describe_journalled(const Proposal& proposal, std::string single_task_reason);

// Emits the records in a journal, which a subclass fills.
class JournalSpout : public Spout, private records::Source {
 public:
  std::string save(CheckpointId checkpoint) override;
  void committed(CheckpointId checkpoint, MessageNumber decided) override;

 protected:
  // Each input is read from the cursor `fresh`. `name` is the place in dead letters.
  JournalSpout(Context& context, std::string name, records::Cursor fresh);

  // Returns true if there is more to emit right now.
  bool emit_journal(SpoutOutput& out);
  uint64_t position() const { return input_ + reader_->cursor().offset; }
  bool is_mid_record() const { return reader_->reach() > reader_->cursor().offset; }

  Context& context_;
  Journal journal_;

 private:
  struct Position {
    uint64_t input = 0;
    records::Cursor cursor;
  };

  JournalSpout(Context& context, std::string name, records::Cursor fresh, const std::optional<Position>& saved);
  static std::optional<Position> saved_position(const Context& context);
  size_t read(uint64_t offset, std::span<char> to) override;
  void start_reading(const Position& position);
  bool emit_inputs(SpoutOutput& out);

  records::Format format_;
  std::string name_;
  records::Cursor fresh_;
  uint64_t input_ = 0;
  std::optional<records::RecordReader> reader_;
  uint64_t end_at_start_;  // what lies before was written in an earlier life
  std::map<CheckpointId, uint64_t> saved_positions_;
};

}  // namespace stormlite::journal
