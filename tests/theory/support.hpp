#pragma once

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <optional>
#include <string>
#include <vector>

#include "gpu_sweep/spec_io.hpp"
#include "theory/theory.hpp"

namespace gpu_sweep::theory_test {

using std::numbers::pi;
using testing::HasSubstr;

inline const std::string kNoNoise = "; [noise]; law = 'none'";

/// From the lines of a spec's [model] table and what follows it, separated by semicolons.
inline Model model_of(std::string lines) {
  std::replace(lines.begin(), lines.end(), ';', '\n');
  if (lines.find("[sweep]") == std::string::npos) lines += "\n[sweep]";
  return build_model(parse_spec("[model]\n" + lines + "\nalpha = [0.1]\n"));
}

inline Theory theory_of(const std::string& lines, const std::vector<double>& stepsizes = {0.01},
                        std::optional<double> target_error = std::nullopt) {
  return predict_model(model_of(lines), stepsizes, target_error).theory;
}

inline testing::AssertionResult near(const std::optional<Tensor>& actual,
                                     const std::vector<double>& expected, double tolerance = 1e-8) {
  if (!actual) return testing::AssertionFailure() << "there is no value";
  bool close = actual->size() == expected.size();
  for (std::size_t i = 0; close && i < expected.size(); ++i) {
    close =
        std::abs((*actual)[i] - expected[i]) <= tolerance * std::max(1.0, std::abs(expected[i]));
  }
  if (close) return testing::AssertionSuccess();
  return testing::AssertionFailure()
         << testing::PrintToString(actual->data) << " is not " << testing::PrintToString(expected);
}

inline const ExactMoments& exact_of(const Theory& theory, std::size_t stepsize = 0) {
  return theory.stepsizes.at(stepsize).exact.value();
}

}  // namespace gpu_sweep::theory_test
