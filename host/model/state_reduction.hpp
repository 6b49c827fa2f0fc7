#pragma once

#include <Eigen/Core>

namespace gpu_sweep {

/// Gaussian elimination of I - discount P in the manner of Grassmann, Taksar and Heyman: pivots
/// are sums, so tiny probabilities keep their digits. Zeros are skipped, so a banded chain is
/// cheap.
class StateReduction {
 public:
  using Rows = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

  /// `anchor` is eliminated last, and should be a likely state.
  StateReduction(const Eigen::Map<const Rows>& transition, double discount, Eigen::Index anchor);

  Eigen::RowVectorXd stationary() const;
  /// A solution of m (I - discount P) = u for each row u.
  Rows solve(const Rows& right) const;

 private:
  void eliminate(Eigen::Index first, Eigen::Index end);
  void reroute(Eigen::Index first, Eigen::Index end);

  Rows flow_;
  Eigen::VectorXd pivot_;
  Eigen::Index anchor_;
};

}  // namespace gpu_sweep
