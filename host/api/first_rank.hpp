#pragma once

#include <functional>
#include <string>

#include "gpu_sweep/options.hpp"

namespace gpu_sweep {

/// Does `work` on rank 0 alone. If it throws, every rank throws the same.
void on_first_rank(Ranks* ranks, const std::function<void()>& work);

/// The same, and every rank gets what `work` returns.
std::string from_first_rank(Ranks* ranks, const std::function<std::string()>& work);

}  // namespace gpu_sweep
