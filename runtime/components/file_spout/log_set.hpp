// The logs that one task follows. Tasks share logs by the hash of their first line, which no rotation changes.
#pragma once

#include <list>

#include "runtime/components/file_spout/log.hpp"

namespace stormlite::files {

class LogSet {
 public:
  // Goes on from the task's saved states, or else starts as its options say.
  explicit LogSet(const Reading& reading);

  // Matches the files on disk with the logs, and adds logs for the others. Returns the files.
  std::vector<Sighting> update();
  std::string save() const;

  std::list<Log> logs;  // each family's in order of age
  std::string trouble;  // why the last update found less than it should

 private:
  struct Copy {
    uint64_t size;
    Instant doubted_until;
  };

  struct Held {
    Instant report_at;
    std::string notice;  // empty once it is reported
  };

  // Returns the files that no log has.
  std::vector<Sighting> match(const std::vector<Sighting>& files);
  void add_strays(std::map<FileId, Sighting>& files) const;
  void report_unknown_rotations(std::map<FileId, Sighting> strays) const;
  // Returns false if the file is to be left alone for now.
  bool take_in(const Sighting& file);
  // Whether it is named like a rotation, but has rotations itself, or is newer than the last one can be.
  bool is_neighbour(const Sighting& file, std::string_view head);
  // Whether the file is a copy that a log may be about to move to.
  bool awaits_original(const Sighting& file, Content& content, std::string_view head);
  // A file that is left alone for longer than copying takes is pointed out.
  void hold(const Sighting& file, const std::string& original, std::string_view outcome);
  void report_held_files();
  // Whether a log that has lost its file goes on in this one.
  bool reunite(const Sighting& file, bool shorter);
  bool is_mine(std::string_view head) const;
  std::vector<SavedLog> logs_not_to_be_read() const;

  const Reading& reading_;
  std::string glob_;
  uint32_t next_partition_ = 1;
  std::map<FileId, Sighting> left_alone_;
  std::map<FileId, Copy> copies_;  // of those, the ones whose originals are still there
  std::map<FileId, Held> held_;
  size_t open_logs_ = 0;
  bool updated_ = false;
};

}  // namespace stormlite::files
