#pragma once

#include <array>
#include <string_view>

#include "gpu_sweep/result.hpp"
#include "spec/names.hpp"

namespace gpu_sweep {

/// How a result spells each value of an enum, in the enum's order.
constexpr std::array<std::string_view, 3> spellings(LimitLaw) {
  return {"unknown", "gaussian", "gibbs"};
}
constexpr std::array<std::string_view, 3> spellings(Outcome) {
  return {"undecided", "consistent", "inconsistent"};
}

}  // namespace gpu_sweep
