// What `stormlite run` shows on stderr while its topology runs.
#pragma once

#include <map>
#include <string>

#include "cmd/display/progress_meter.hpp"

namespace stormlite {

// One line on the terminal, rewritten in place.
class ProgressLine {
 public:
  void show(const Status& status);
  void erase() const;

 private:
  Line line_for(const Status& status) const;

  ProgressMeter progress_;
  bool is_shown_ = false;
};

// Without a progress line, a run whose server is down would wait in silence.
class ObstacleNotes {
 public:
  void show(const Status& status);

 private:
  struct Spell {
    double began = 0;
    bool is_told = false;
  };
  std::map<std::string, Spell> spells_;
};

}  // namespace stormlite
