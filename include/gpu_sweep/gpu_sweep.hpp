#pragma once

#include <optional>
#include <vector>

#include "gpu_sweep/errors.hpp"
#include "gpu_sweep/options.hpp"
#include "gpu_sweep/result.hpp"
#include "gpu_sweep/spec.hpp"

namespace gpu_sweep {

/// Theory alone. With a target root-mean-square error, it includes advice on how to reach it.
Result predict(Spec spec, std::optional<double> target_error = std::nullopt);

/// Theory, simulation and verdicts.
Result run(Spec spec, const RunOptions& options = {});

/// The CPU and every GPU, each checked against the reference evaluator.
std::vector<Device> devices();

}  // namespace gpu_sweep
