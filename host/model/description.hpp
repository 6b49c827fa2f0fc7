#pragma once

#include <string>
#include <vector>

#include "model/model.hpp"

namespace gpu_sweep {

/// The recursion, the shapes and the randomness as understood, a line each.
std::vector<std::string> describe_model(const Spec& spec, const Model& model);

}  // namespace gpu_sweep
