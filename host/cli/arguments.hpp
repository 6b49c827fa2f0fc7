#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "gpu_sweep/options.hpp"
#include "gpu_sweep/spec_io.hpp"

namespace gpu_sweep {

enum class Command { show_text, run, predict, report, devices };

struct Arguments {
  Command command = Command::show_text;
  /// The help or the version.
  std::string text;
  SpecLayers spec;
  RunOptions options;
  bool json = false;
  bool quiet = false;
  std::optional<double> target_error;
  std::filesystem::path report_folder;
};

/// `words` are what follows the program's name. Throws InputError.
Arguments parse_arguments(const std::vector<std::string>& words);

}  // namespace gpu_sweep
