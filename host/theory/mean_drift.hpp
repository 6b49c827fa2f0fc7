#pragma once

#include <functional>
#include <optional>

#include "theory/data_pass.hpp"

namespace gpu_sweep::theory {

/// The drift averaged over the data by one rule, and its derivatives. Where kinks or jumps move
/// through the data, those are not the means of the drift's own derivatives.
class MeanDrift {
 public:
  MeanDrift(const Integrand& integrand, DataRule rule);

  const Integrand& integrand() const { return *integrand_; }
  const DataRule& rule() const { return rule_; }

  /// Whether it samples jumps, which make a fine staircase of the mean.
  bool is_staircase() const { return integrand_->switches.moving_jump && rule_.split_points == 0; }

  Vector value(const Vector& x);
  /// The change from `from` to `to`, in extended precision.
  Vector precise_change(const Vector& from, const Vector& to);
  Matrix jacobian(const Vector& x);
  /// H[S]: the sum over j and k of H_ijk S_jk.
  Vector curvature(const Vector& x, const Matrix& covariance);

  /// The probability that the drift switches between x - step and x + step.
  double switching_share(const Vector& x, const Vector& step) const {
    return switching_share(rule_, x, step);
  }
  /// The derivative along `direction` of a mean over the data, by differences wide enough to see
  /// the jumps.
  Vector difference(const std::function<Vector(const Vector&)>& mean, const Vector& x,
                    const Vector& direction);

 private:
  double switching_share(const DataRule& rule, const Vector& x, const Vector& step) const;
  /// The multiple of `direction` to take differences over; empty if nothing switches nearby.
  std::optional<double> difference_step(const Vector& x, const Vector& direction);
  /// The means of a node along each column of `directions`.
  Matrix mean_along(Pass& pass, NodeId output, const Vector& x, const Matrix& directions);

  const Integrand* integrand_;
  DataRule rule_;
  /// A few of its points, enough to tell how much switches.
  DataRule few_;
  Pass values_, slopes_;
  std::optional<BasicPass<long double>> precise_;
  /// The latest Jacobian, and where it was taken.
  Matrix jacobian_;
  std::optional<Vector> jacobian_at_;
};

}  // namespace gpu_sweep::theory
