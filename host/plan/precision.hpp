#pragma once

#include <vector>

#include "plan/outlook.hpp"
#include "plan/sizes.hpp"

namespace gpu_sweep {

/// How far single precision may move the mean of X, by coordinate.
std::vector<double> single_precision_shift(const Problem& problem, const Outlook& outlook);

/// The same for a state and drift in double precision.
std::vector<double> double_precision_shift(const Outlook& outlook);

/// The cheapest precision whose error is far below the standard errors of a run of these sizes.
Precision sufficient_precision(const Problem& problem, const Outlook& outlook, const Sizes& sizes,
                               const std::vector<double>& single_shift);

}  // namespace gpu_sweep
