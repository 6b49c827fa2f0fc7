#include "cli/progress_display.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <iostream>

namespace gpu_sweep {
namespace {

constexpr const char* kWipeLine = "\r\x1b[K";

bool stderr_can_redraw() {
  const char* terminal = std::getenv("TERM");
  return isatty(STDERR_FILENO) != 0 &&
         (terminal == nullptr || std::string_view(terminal) != "dumb");
}

std::size_t terminal_columns() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

std::string time_left(double seconds) {
  if (seconds < 0 || !std::isfinite(seconds)) return "estimating";
  if (seconds < 100) return fmt::format("{:.0f} s left", std::ceil(seconds));
  if (seconds < 6000) return fmt::format("{:.0f} min left", seconds / 60);
  return fmt::format("{:.1f} h left", seconds / 3600);
}

std::string progress_text(const Progress& progress) {
  return fmt::format("{:3.0f}%  {}  alpha {:.3g}  {:.2e} steps/s",
                     std::floor(100 * progress.fraction), time_left(progress.seconds_left),
                     progress.alpha, progress.steps_per_second);
}

std::string progress_bar(double fraction) {
  constexpr int kWidth = 20;
  const auto filled = static_cast<std::size_t>(std::clamp(fraction, 0.0, 1.0) * kWidth);
  return fmt::format("[{:-<{}}] ", std::string(filled, '#'), kWidth);
}

}  // namespace

ProgressDisplay::ProgressDisplay() : on_terminal_(stderr_can_redraw()) {}

ProgressDisplay::~ProgressDisplay() { wipe(); }

void ProgressDisplay::show(const Progress& progress) {
  if (on_terminal_) {
    const std::string line = progress_bar(progress.fraction) + progress_text(progress);
    std::cerr << kWipeLine + line.substr(0, terminal_columns() - 1);
    bar_shown_ = true;
    return;
  }
  const auto now = std::chrono::steady_clock::now();
  if (now - last_line_ < line_interval_) return;
  std::cerr << progress_text(progress) + "\n";
  last_line_ = now;
  line_interval_ = std::min<std::chrono::seconds>(2 * line_interval_, std::chrono::minutes(10));
}

void ProgressDisplay::note(const std::string& line) {
  wipe();
  std::cerr << line + "\n";
}

void ProgressDisplay::wipe() {
  if (bar_shown_) std::cerr << kWipeLine;
  bar_shown_ = false;
}

}  // namespace gpu_sweep
