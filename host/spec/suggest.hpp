#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace gpu_sweep {

/// "; did you mean 'x'?" for the known name nearest to a mistyped one, or "" if none is near.
std::string did_you_mean(std::string_view name, const std::vector<std::string>& known);

}  // namespace gpu_sweep
