#pragma once

#include <map>
#include <string>

#include "gpu_sweep/result.hpp"

namespace gpu_sweep::report {

/// Contents by path within the output folder.
using Files = std::map<std::string, std::string>;

/// The tidy CSV files that have any rows.
Files tidy_tables(const Result& result);

}  // namespace gpu_sweep::report
