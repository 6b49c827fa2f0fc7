#pragma once

#include <chrono>
#include <string>

#include "gpu_sweep/options.hpp"

namespace gpu_sweep {

/// Progress and notes on standard error: a bar that redraws itself on a terminal, and otherwise a
/// plain line now and then, as suits a log.
class ProgressDisplay {
 public:
  ProgressDisplay();
  /// Wipes the bar.
  ~ProgressDisplay();
  ProgressDisplay(const ProgressDisplay&) = delete;
  ProgressDisplay& operator=(const ProgressDisplay&) = delete;

  void show(const Progress& progress);
  void note(const std::string& line);

 private:
  void wipe();

  bool on_terminal_;
  bool bar_shown_ = false;
  std::chrono::steady_clock::time_point last_line_ = std::chrono::steady_clock::now();
  std::chrono::seconds line_interval_{10};
};

}  // namespace gpu_sweep
