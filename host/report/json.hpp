#pragma once

#include <string>

#include "gpu_sweep/result.hpp"

namespace gpu_sweep::report {

/// Throws InputError, opening with `name`.
Result parse_result(const std::string& json, const std::string& name);

}  // namespace gpu_sweep::report
