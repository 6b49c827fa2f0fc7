#include "model/state_reduction.hpp"

#include <algorithm>
#include <vector>

namespace gpu_sweep {

StateReduction::StateReduction(const Eigen::Map<const Rows>& transition, double discount,
                               Eigen::Index anchor)
    : flow_(discount * transition), pivot_(flow_.rows()), anchor_(anchor) {
  // Taking many states at a time makes most of the work a product of matrices.
  constexpr Eigen::Index kAtATime = 64;
  flow_.row(0).swap(flow_.row(anchor));
  flow_.col(0).swap(flow_.col(anchor));
  pivot_.setConstant(1 - discount);
  for (Eigen::Index end = flow_.rows(); end > 1; end -= kAtATime) {
    const Eigen::Index first = std::max<Eigen::Index>(end - kAtATime, 1);
    eliminate(first, end);
    reroute(first, end);
  }
}

/// Takes out the states from `first` to before `end`, but leaves the moves among the earlier ones.
void StateReduction::eliminate(Eigen::Index first, Eigen::Index end) {
  Eigen::VectorXd leaks(end - first);
  for (Eigen::Index i = end - 1; i >= 0; --i) {
    const Eigen::Index from = i >= first ? 0 : first;
    for (Eigen::Index k = end - 1; k >= std::max(first, i + 1); --k) {
      if (flow_(i, k) == 0) continue;
      flow_(i, k) /= pivot_[k];
      flow_.row(i).segment(from, k - from) += flow_(i, k) * flow_.row(k).segment(from, k - from);
      pivot_[i] += flow_(i, k) * leaks[k - first];
    }
    if (i < first) continue;
    leaks[i - first] = pivot_[i];
    pivot_[i] += flow_.row(i).head(i).sum();
  }
}

/// Adds to the moves among the earlier states those that passed through the ones taken out.
void StateReduction::reroute(Eigen::Index first, Eigen::Index end) {
  constexpr Eigen::Index kTile = 256;
  const auto extent = [first](Eigen::Index start) {
    return std::min(Eigen::Index{kTile}, first - start);
  };
  std::vector<Eigen::Index> reached;
  for (Eigen::Index j = 0; j < first; j += kTile) {
    if (!flow_.block(first, j, end - first, extent(j)).isZero(0)) reached.push_back(j);
  }
  for (Eigen::Index i = 0; i < first; i += kTile) {
    const auto into = flow_.block(i, first, extent(i), end - first);
    if (into.isZero(0)) continue;
    for (const Eigen::Index j : reached) {
      flow_.block(i, j, extent(i), extent(j)).noalias() +=
          into * flow_.block(first, j, end - first, extent(j));
    }
  }
}

Eigen::RowVectorXd StateReduction::stationary() const {
  Eigen::RowVectorXd law = Eigen::RowVectorXd::Unit(flow_.rows(), 0);
  for (Eigen::Index k = 1; k < law.size(); ++k) {
    law[k] = law.head(k).dot(flow_.col(k).head(k));
    law /= law.sum();  // as it goes, since the ratios may span more than a double does
  }
  std::swap(law[0], law[anchor_]);
  return law;
}

StateReduction::Rows StateReduction::solve(const Rows& right) const {
  Eigen::MatrixXd m = right;
  const Eigen::Index n = m.cols();
  m.col(0).swap(m.col(anchor_));
  for (Eigen::Index k = n - 1; k > 0; --k) {
    m.col(k) /= pivot_[k];
    for (Eigen::Index j = 0; j < k; ++j) {
      if (flow_(k, j) != 0) m.col(j) += flow_(k, j) * m.col(k);
    }
  }
  m.col(0) *= pivot_[0] == 0 ? 0 : 1 / pivot_[0];
  for (Eigen::Index i = 0; i < n; ++i) {
    for (Eigen::Index k = i + 1; k < n; ++k) {
      if (flow_(i, k) != 0) m.col(k) += flow_(i, k) * m.col(i);
    }
  }
  m.col(0).swap(m.col(anchor_));
  return m;
}

}  // namespace gpu_sweep
