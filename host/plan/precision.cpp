#include "plan/precision.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "plan/drift_shape.hpp"
#include "theory/linear_algebra.hpp"

namespace gpu_sweep {
namespace {

/// "Far below" a standard error.
constexpr double kNegligibleShare = 0.2;
constexpr double kSingleEpsilon = std::numeric_limits<float>::epsilon();
/// Fourth powers and reciprocals of anything within this factor of one fit a float.
constexpr double kSingleRange = 1e12;

/// The relative error in the variance of a draw made in single precision. It comes mostly from the
/// tail beyond the last of 2^24 uniform values, which matters for Student's law.
double single_draw_error(const Source& source) {
  constexpr double kLightTailed = 2e-6;
  if (source.law != Law::student_t) return kLightTailed;
  return std::max(kLightTailed, 3 * std::exp2(-24 * (1 - 2 / source.df)));
}

double single_noise_error(const Model& model) {
  double error = model.noise ? single_draw_error(*model.noise) : 0;
  for (const Source& input : model.inputs) {
    // An AR(1) sums its rounding errors over its memory.
    const double summed = kSingleEpsilon / (1 - std::abs(input.correlation));
    error = std::max({error, single_draw_error(input), summed});
  }
  return error;
}

/// The relative error in the variance from rounding the iterate at every step. Under continuous
/// noise the roundings are merely more noise; without it, small updates are lost outright.
double single_state_error(const Model& model, const Outlook& outlook, std::size_t i) {
  const double spacing = kSingleEpsilon * (std::abs(outlook.mean[i]) + outlook.spread[i]);
  const double per_kick = spacing * std::sqrt(outlook.relaxation) / outlook.spread[i];
  const bool dithered =
      model.noise && model.noise->law != Law::rademacher && model.noise->covariance(i, i) > 0;
  return dithered ? per_kick * per_kick : per_kick * per_kick * outlook.relaxation + per_kick;
}

bool fits_single_range(const Outlook& outlook) {
  return std::all_of(outlook.unit.begin(), outlook.unit.end(),
                     [](double unit) { return unit > 1 / kSingleRange && unit < kSingleRange; });
}

/// Where there is a bias to measure, the shift must be small beside its error too.
bool spoils_bias(const Problem& problem, const Outlook& outlook, const Sizes& sizes,
                 const std::vector<double>& shift) {
  const std::optional<double> bias = expected_bias(problem, outlook);
  if (!bias || !outlook.bias_noise) return false;
  const double measured = static_cast<double>(sizes.chains) * static_cast<double>(sizes.steps);
  const double error =
      std::max(*outlook.bias_noise / std::sqrt(measured), sizes.relative_error * *bias);
  double norm = 0;
  for (const double entry : shift) norm = std::hypot(norm, entry);
  return !(norm <= kNegligibleShare * error);
}

}  // namespace

std::vector<double> single_precision_shift(const Problem& problem, const Outlook& outlook) {
  theory::Vector error = theory::to_vector(single_precision_drift_error(problem.model, outlook));
  const auto& jacobian = problem.theory().jacobian;
  if (problem.theory().hurwitz && jacobian && !problem.model.drift_varies_with(varies::kStepsize)) {
    const theory::Matrix inverse =
        theory::solve(theory::to_matrix(*jacobian), theory::identity(error.size()));
    error = (inverse.cwiseAbs2() * error.cwiseAbs2()).cwiseSqrt().eval();
  } else {
    error *= outlook.alpha * outlook.relaxation;
  }
  std::vector<double> shift(error.begin(), error.end());
  for (std::size_t i = 0; i < shift.size(); ++i) {
    shift[i] += kSingleEpsilon / 4 * (std::abs(outlook.mean[i]) + outlook.spread[i]);
  }
  return shift;
}

std::vector<double> double_precision_shift(const Outlook& outlook) {
  // Generous, since it stands in for the error of evaluating the drift too.
  constexpr double kEpsilon = 64 * std::numeric_limits<double>::epsilon();
  std::vector<double> shift;
  for (std::size_t i = 0; i < outlook.unit.size(); ++i) {
    shift.push_back(kEpsilon * (std::abs(outlook.centre[i]) + outlook.unit[i]));
  }
  return shift;
}

Precision sufficient_precision(const Problem& problem, const Outlook& outlook, const Sizes& sizes,
                               const std::vector<double>& single_shift) {
  // Capped, so that a small run does not excuse a gross error.
  const double allowed = kNegligibleShare * std::min(sizes.relative_error, 5e-3);
  if (single_noise_error(problem.model) > allowed || !fits_single_range(outlook)) {
    return Precision::full;
  }
  for (std::size_t i = 0; i < problem.model.dim; ++i) {
    const bool harmless = outlook.spread[i] > 0 && single_shift[i] <= allowed * outlook.spread[i] &&
                          single_state_error(problem.model, outlook, i) <= allowed;
    if (!harmless) return Precision::mixed;
  }
  return spoils_bias(problem, outlook, sizes, single_shift) ? Precision::mixed : Precision::single;
}

}  // namespace gpu_sweep
