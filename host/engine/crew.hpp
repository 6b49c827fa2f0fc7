#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <vector>

#include "engine/batch.hpp"
#include "engine/team.hpp"

namespace gpu_sweep {

/// The workers of one rank, and its share of a pass: the batches whose number leaves its rank as
/// the remainder. Work goes in shifts, between which no thread runs.
class Crew {
 public:
  using Clock = std::chrono::steady_clock;

  /// Leaves out what `progress` has finished, and takes up what it has paused.
  Crew(const Pass& pass, const std::vector<std::unique_ptr<Worker>>& workers, const Team& team,
       const PassProgress& progress, bool keep_final_states);

  struct Shift {
    std::map<std::uint64_t, BatchResult> finished;
    /// By the batches that are still in hand.
    double steps_taken = 0;

    static void fields(auto& self, auto& visit) { visit(self.finished, self.steps_taken); }
  };

  /// Works until the deadline, or until no batch below `batch_limit` is left.
  Shift work(Clock::time_point deadline, std::uint64_t batch_limit);
  /// Every batch that has been begun and is not finished. Work can go on afterwards.
  std::map<std::uint64_t, PausedBatch> pause() const;

 private:
  void work_as(std::size_t worker, Clock::time_point deadline, std::uint64_t batch_limit,
               Shift& shift);
  std::optional<std::uint64_t> claim(std::uint64_t batch_limit);

  const Pass& pass_;
  const std::vector<std::unique_ptr<Worker>>& workers_;
  bool keep_final_states_;
  /// Each is made when its worker first gets a batch.
  std::vector<std::unique_ptr<BatchRunner>> runners_;
  std::mutex mutex_;
  std::uint64_t ranks_, next_batch_;
  std::set<std::uint64_t> already_finished_;
  std::map<std::uint64_t, PausedBatch> paused_;
};

}  // namespace gpu_sweep
