#pragma once

#include <chrono>
#include <filesystem>
#include <optional>

#include "engine/checkpoint.hpp"
#include "engine/team.hpp"
#include "model/kernel_source.hpp"
#include "plan/plan.hpp"

namespace gpu_sweep {

/// The progress of a run's passes, and the checkpoint file that holds it, if there is one.
class Journal {
 public:
  explicit Journal(const Team& team) : team_(team) {}

  /// Called by every rank. With `resume`, passes start from what the file holds, if it exists.
  void keep_in(const std::filesystem::path& file, bool resume);
  bool is_kept() const { return file_.has_value(); }

  /// The progress of the next pass, valid until the one after. Throws InputError if the file
  /// holds a pass with another fingerprint there.
  PassProgress& next_pass(std::uint64_t fingerprint);

  bool is_save_due() const;
  /// Called by the leader.
  void save();

 private:
  using Clock = std::chrono::steady_clock;

  [[noreturn]] void refuse(const std::string& cause) const;

  const Team& team_;
  std::optional<std::filesystem::path> file_;
  Checkpoint passes_;
  std::size_t begun_ = 0;
  Clock::time_point opened_, next_save_;
};

/// Of everything that decides a plan's numbers.
std::uint64_t fingerprint_of(const KernelSource& kernel, const Plan& plan,
                             const RunOptions& options, Backend backend);

}  // namespace gpu_sweep
