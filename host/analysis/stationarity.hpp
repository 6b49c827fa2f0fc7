#pragma once

#include "analysis/comparison.hpp"
#include "analysis/run_data.hpp"

namespace gpu_sweep {

/// Whether the chains had forgotten their start: the early half of the window against the late
/// one, and the groups that started at the root against those that started spread out.
Finding check_stationarity(const RunData& data);

}  // namespace gpu_sweep
