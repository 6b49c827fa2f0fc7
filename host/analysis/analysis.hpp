#pragma once

#include <optional>
#include <vector>

#include "engine/tally.hpp"
#include "gpu_sweep/result.hpp"
#include "plan/planner.hpp"

namespace gpu_sweep {

struct Analysis {
  /// Complete but for the back end's name.
  std::vector<Run> runs;
  Fits fits;
  std::vector<Verdict> verdicts;
};

/// Estimates, fits and verdicts. The reference stands in for a limit law that has no closed form.
Analysis analyse(const Problem& problem, const Schedule& schedule,
                 const std::vector<RunTallies>& tallies,
                 const std::optional<LimitReference>& reference = std::nullopt);

/// What the planner wants to know of a pilot's runs.
std::vector<Sighting> summarise_pilot(const Problem& problem, const Schedule& schedule,
                                      const std::vector<RunTallies>& tallies);

/// The law of the limit SDE, from a sweep over its time step. Empty if too few of the runs settled.
std::optional<LimitReference> summarise_limit_sde(const Problem& problem, const Schedule& schedule,
                                                  const std::vector<RunTallies>& tallies);

}  // namespace gpu_sweep
