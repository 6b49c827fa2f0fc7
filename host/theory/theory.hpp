#pragma once

#include <optional>
#include <vector>

#include "gpu_sweep/prediction.hpp"
#include "model/model.hpp"

namespace gpu_sweep {

/// Rough values at one stepsize, to size a run by. They are no prediction, and often exist where
/// there is none: at a kink, under an active projection, with alpha in the drift.
struct Guide {
  /// Of X itself, dim by dim; positive semi-definite, and zero where no noise arrives.
  std::optional<Tensor> covariance;
  /// -log of the spectral radius of I + alpha J: the rate at which coupled chains approach.
  std::optional<double> contraction_rate;
};

struct Prediction {
  Theory theory;
  /// One for each stepsize.
  std::vector<Guide> guides;
  /// Where the limit law has no closed form: the limit SDE dY = F~(Y) dt + G^(1/2) dB as a model
  /// with root 0, whose stepsize is the time step and whose iterate is Y itself.
  std::optional<Model> limit_model;
};

/// Everything that can be said without simulating. With a target root-mean-square error, the
/// theory includes advice on how to reach it.
Prediction predict_model(const Model& model, const std::vector<double>& stepsizes,
                         std::optional<double> target_error = std::nullopt);

/// The covariance of sqrt(steps) times the average of `steps` stationary iterates, to leading
/// order in alpha. Empty unless theory has an averaged covariance and the stepsize is stable.
std::optional<Tensor> window_covariance(const Theory& theory, double alpha, double steps);

/// By coordinate, the root-mean-square difference between the drift in single and in double
/// precision, over the data and over iterates about `spread` from `centre`. The rounding of the
/// iterate and of the tables is included.
std::vector<double> single_precision_drift_error(const Model& model, double alpha,
                                                 const std::vector<double>& centre,
                                                 const std::vector<double>& spread);

}  // namespace gpu_sweep
