#pragma once

#include <stdexcept>

namespace gpu_sweep {

/// A bad spec, flag or data file. The message gives the place, the cause and the fix.
struct InputError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Good input that could not be run here: no compiler, no GPU, a full disk.
struct RunError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The progress callback asked the run to stop.
struct Interrupted : RunError {
  using RunError::RunError;
};

}  // namespace gpu_sweep
