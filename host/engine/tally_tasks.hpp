#pragma once

#include <vector>

#include "engine/tally.hpp"
#include "kernels/layout.hpp"
#include "plan/plan.hpp"

namespace gpu_sweep {

/// What a reduction kernel computes from one kind of sample.
struct TallyTasks {
  std::size_t channels = 0;
  std::vector<kernel::Strip> strips;
  std::vector<kernel::Histogram> histograms;
};

/// For the snapshots of U. The sums are those of the first half.
TallyTasks snapshot_tasks(const TallyLayout& layout, const RunPlan& run);
/// For each chain's summary of the window.
TallyTasks summary_tasks(const TallyLayout& layout, const RunPlan& run);
/// For a recorded step. The sums are those of the first record.
TallyTasks curve_tasks(std::size_t dim);

}  // namespace gpu_sweep
