#pragma once

#include <chrono>
#include <csignal>
#include <optional>

#include <termios.h>

#include "cmd/display/terminal.hpp"
#include "runtime/sdk/file.hpp"

namespace stormlite {

// The terminal's alternate screen, until this is destroyed.
class Screen {
 public:
  Screen();
  Screen(const Screen&) = delete;
  Screen& operator=(const Screen&) = delete;
  ~Screen();

  // Overwrites the last frame without clearing it first, so that nothing flickers. What does not fit is left out.
  void draw(std::vector<Line> lines) const;

  // False if the user has quit, by q or a signal. It returns early when the window is resized.
  bool wait(std::chrono::milliseconds time) const;

 private:
  sigset_t signal_mask_before_{};
  File signals_;
  std::optional<termios> keyboard_before_;
};

}  // namespace stormlite
