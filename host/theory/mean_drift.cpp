#include "theory/mean_drift.hpp"

#include <cmath>

namespace gpu_sweep::theory {

MeanDrift::MeanDrift(const Integrand& integrand, DataRule rule)
    : integrand_(&integrand),
      rule_(std::move(rule)),
      few_(rule_),
      values_(integrand, {integrand.weighted}, rule_.size()),
      slopes_(integrand, {integrand.slope}, rule_.size()) {
  constexpr Index kFewPoints = 256;
  if (!integrand.switches.moving || rule_.split_points != 0) return;
  few_.cells = rule_.cells.thinned(kFewPoints);
  few_.nodes_per_cell = std::max<Index>(1, kFewPoints / few_.cells.size());
}

Vector MeanDrift::value(const Vector& x) {
  Vector mean = Vector::Zero(x.size());
  values_.over(rule_, x, [&](const Block& block) {
    mean += values_.read(integrand_->weighted).transpose() * block.weights;
  });
  return mean;
}

Vector MeanDrift::precise_change(const Vector& from, const Vector& to) {
  if (!precise_) precise_.emplace(*integrand_, std::vector{integrand_->weighted}, rule_.size());
  std::vector<long double> change(from.size());
  for (const double sign : {-1.0, 1.0}) {
    precise_->over(rule_, sign < 0 ? from : to, [&](const Block& block) {
      const auto& values = precise_->read(integrand_->weighted);
      for (Index i = 0; i < values.cols(); ++i) {
        for (Index lane = 0; lane < values.rows(); ++lane) {
          change[i] += sign * block.weights[lane] * values(lane, i);
        }
      }
    });
  }
  return to_vector({change.begin(), change.end()});
}

Matrix MeanDrift::mean_along(Pass& pass, NodeId output, const Vector& x, const Matrix& directions) {
  Matrix means = Matrix::Zero(x.size(), directions.cols());
  pass.over(rule_, x, [&](const Block& block) {
    for (Index k = 0; k < directions.cols(); ++k) {
      pass.set(integrand_->direction, directions.col(k));
      means.col(k) += pass.read(output).transpose() * block.weights;
    }
  });
  return means;
}

Matrix MeanDrift::jacobian(const Vector& x) {
  if (jacobian_at_ && (integrand_->affine || *jacobian_at_ == x)) return jacobian_;
  jacobian_ = identity(x.size());
  if (integrand_->switches.moving_jump) {
    const auto mean = [this](const Vector& at) { return value(at); };
    for (auto column : jacobian_.colwise()) column = difference(mean, x, column);
  } else {
    jacobian_ = mean_along(slopes_, integrand_->slope, x, jacobian_);
  }
  jacobian_at_ = x;
  return jacobian_;
}

Vector MeanDrift::curvature(const Vector& x, const Matrix& covariance) {
  if (integrand_->affine || covariance.isZero(0)) return Vector::Zero(x.size());
  const Matrix factor = covariance_factor(covariance);
  Pass pass(*integrand_, {integrand_->curvature}, rule_.size());
  Matrix terms = mean_along(pass, integrand_->curvature, x, factor);
  if (!integrand_->switches.moving) return terms.rowwise().sum();
  const Vector centre = value(x);
  for (Index k = 0; k < factor.cols(); ++k) {
    const std::optional<double> h = difference_step(x, factor.col(k));
    if (!h) continue;
    const auto bend = [&](double t) -> Vector {
      return (value(x + t * factor.col(k)) + value(x - t * factor.col(k)) - 2 * centre) / (t * t);
    };
    // A second difference needs a wider span than a first to stand above the errors of the mean.
    terms.col(k) = (4 * bend(2 * *h) - bend(4 * *h)) / 3;
  }
  return terms.rowwise().sum();
}

double MeanDrift::switching_share(const DataRule& rule, const Vector& x, const Vector& step) const {
  if (!integrand_->switches.in_iterate) return 0;
  const NodeId signature = integrand_->switches.signature.value();
  Pass pass(*integrand_, {signature, integrand_->weight}, rule.size());
  double share = 0;
  pass.over_points(rule, x, [&](const Block& block) {
    const auto signature_at = [&](const Vector& at) -> Eigen::ArrayXd {
      pass.set(integrand_->model.x, at);
      return pass.read(signature);
    };
    const Eigen::ArrayXd below = signature_at(x - step), above = signature_at(x + step);
    const Eigen::ArrayXd centre = signature_at(x);
    const Vector switched = (below != centre || above != centre).cast<double>();
    share +=
        switched.cwiseProduct(block.weights.cwiseAbs()).dot(pass.read(integrand_->weight).col(0));
  });
  return share;
}

std::optional<double> MeanDrift::difference_step(const Vector& x, const Vector& direction) {
  constexpr double kShare = 0.125;
  if (direction.isZero(0)) return std::nullopt;
  // Bisect, on a log scale, for the distance over which that share of the data switch.
  const double unit = (1 + x.norm()) / direction.norm();
  double low = 1e-12 * unit, high = 1e4 * unit;
  const double most = switching_share(few_, x, high * direction);
  if (most == 0) return std::nullopt;
  while (high > 1.5 * low) {
    const double middle = std::sqrt(low * high);
    (switching_share(few_, x, middle * direction) < kShare * most ? low : high) = middle;
  }
  return rule_.difference_span * high;
}

Vector MeanDrift::difference(const std::function<Vector(const Vector&)>& mean, const Vector& x,
                             const Vector& direction) {
  const double h = difference_step(x, direction).value_or(1e-4 * (1 + x.norm()));
  const auto slope = [&](double t) -> Vector {
    return (mean(x + t * direction) - mean(x - t * direction)) / (2 * t);
  };
  return (4 * slope(h) - slope(2 * h)) / 3;
}

}  // namespace gpu_sweep::theory
