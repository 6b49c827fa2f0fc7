#pragma once

#include "plan/outlook.hpp"
#include "plan/plan.hpp"
#include "plan/sizes.hpp"

namespace gpu_sweep {

/// Starts, frame, axes and probes for one stepsize.
RunPlan plan_run(const Problem& problem, const Outlook& outlook, const Sizes& sizes);

/// A Gaussian start somewhat narrower than the expected law, for half of the groups. Empty where
/// the user chose the starts, or where one could fall outside a constraint.
std::optional<Tensor> plan_start_spread(const Problem& problem, const Outlook& outlook);

/// Empty unless the spec has `record`.
std::optional<CurvePlan> plan_curve(const Problem& problem, const RunPlan& run, std::uint32_t tile);

}  // namespace gpu_sweep
