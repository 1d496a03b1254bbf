#include "cmd/display/screen.hpp"

#include <array>

#include <fmt/core.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <unistd.h>

namespace stormlite {
namespace {

void send_to_terminal(const std::string& sequences) {
  std::fputs(sequences.c_str(), stdout);
  std::fflush(stdout);
}

}  // namespace

Screen::Screen() {
  sigset_t heard;
  sigemptyset(&heard);
  for (const int signal : {SIGINT, SIGTERM, SIGQUIT, SIGWINCH}) sigaddset(&heard, signal);
  sigprocmask(SIG_BLOCK, &heard, &signal_mask_before_);
  signals_ = File(signalfd(-1, &heard, SFD_CLOEXEC));

  if (termios keyboard{}; tcgetpgrp(STDIN_FILENO) == getpgrp() && tcgetattr(STDIN_FILENO, &keyboard) == 0) {
    keyboard_before_ = keyboard;
    keyboard.c_lflag &= ~(ICANON | ECHO);
    keyboard.c_cc[VSUSP] = _POSIX_VDISABLE;  // Ctrl-Z would leave the shell on this screen
    tcsetattr(STDIN_FILENO, TCSANOW, &keyboard);
  }
  send_to_terminal("\x1b[?1049h\x1b[?25l");  // the alternate screen, and no cursor
}

Screen::~Screen() {
  send_to_terminal("\x1b[?25h\x1b[?1049l");
  if (keyboard_before_) tcsetattr(STDIN_FILENO, TCSANOW, &*keyboard_before_);
  sigprocmask(SIG_SETMASK, &signal_mask_before_, nullptr);
}

void Screen::draw(std::vector<Line> lines) const {
  const WindowSize size = window_size(stdout);
  if (lines.size() > size.rows)
    lines[size.rows - 1] = {{fmt::format("and {} more lines", lines.size() - size.rows + 1), Style::dim}};
  lines.resize(size.rows);
  std::string frame;
  for (size_t row = 0; row < size.rows; ++row)
    frame += fmt::format("\x1b[{}H{}\x1b[K", row + 1, render(lines[row], stdout, size.columns - 1));
  send_to_terminal(frame);
}

bool Screen::wait(std::chrono::milliseconds time) const {
  std::array<pollfd, 2> inputs = {{{signals_.fd(), POLLIN, 0}, {keyboard_before_ ? STDIN_FILENO : -1, POLLIN, 0}}};
  poll(inputs.data(), inputs.size(), static_cast<int>(time.count()));
  if (signalfd_siginfo signal{}; inputs[0].revents != 0 && read(signals_.fd(), &signal, sizeof signal) > 0)
    return signal.ssi_signo == SIGWINCH;
  char key = 0;
  return inputs[1].revents == 0 || (read(STDIN_FILENO, &key, 1) == 1 && key != 'q');
}

}  // namespace stormlite
