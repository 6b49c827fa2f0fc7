#pragma once

#include <string>
#include <vector>

#include "gpu_sweep/result.hpp"

namespace gpu_sweep::report {

/// The text of result.json, but for a caller that wants arrays: each is appended to `numbers`, with
/// NaN for null, and stands in the text as {"#": its offset, "shape": [...]}. The spec's stay as
/// they are.
std::string json_beside_numbers(const Result& result, std::vector<double>& numbers);

/// Throws InputError, opening with `name`.
Result parse_result(const std::string& json, const std::string& name);

}  // namespace gpu_sweep::report
