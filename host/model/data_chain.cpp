#include "model/data_chain.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "gpu_sweep/errors.hpp"
#include "gpu_sweep/limits.hpp"

namespace gpu_sweep {
namespace {

using Rows = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

Eigen::Map<const Rows> rows_of(const Tensor& matrix) {
  return {matrix.data.data(), Eigen::Index(matrix.shape[0]), Eigen::Index(matrix.shape[1])};
}

Tensor tensor_of_rows(const Rows& rows) {
  return {{std::size_t(rows.rows()), std::size_t(rows.cols())},
          {rows.data(), rows.data() + rows.size()}};
}

Eigen::Map<const Eigen::RowVectorXd> stationary_row(const DataChain& chain) {
  return {chain.stationary.data(), Eigen::Index(chain.states())};
}

/// Gaussian elimination of I - discount P in the manner of Grassmann, Taksar and Heyman: pivots
/// are sums, so tiny probabilities keep their digits. Zeros are skipped, so a banded chain is
/// cheap.
class StateReduction {
 public:
  /// `anchor` is eliminated last, and should be a likely state.
  StateReduction(const Tensor& transition, double discount, Eigen::Index anchor)
      : flow_(discount * rows_of(transition)), pivot_(flow_.rows()), anchor_(anchor) {
    flow_.row(0).swap(flow_.row(anchor));
    flow_.col(0).swap(flow_.col(anchor));
    pivot_.setConstant(1 - discount);
    for (Eigen::Index k = flow_.rows() - 1; k > 0; --k) {
      const double leak = pivot_[k];
      pivot_[k] += flow_.row(k).head(k).sum();
      for (Eigen::Index i = 0; i < k; ++i) {
        if (flow_(i, k) == 0) continue;
        flow_(i, k) /= pivot_[k];
        flow_.row(i).head(k) += flow_(i, k) * flow_.row(k).head(k);
        pivot_[i] += flow_(i, k) * leak;
      }
    }
  }

  Eigen::RowVectorXd stationary() const {
    Eigen::RowVectorXd law = Eigen::RowVectorXd::Unit(flow_.rows(), 0);
    for (Eigen::Index k = 1; k < law.size(); ++k) {
      law[k] = law.head(k).dot(flow_.col(k).head(k));
      law /= law.sum();  // as it goes, since the ratios may span more than a double does
    }
    std::swap(law[0], law[anchor_]);
    return law;
  }

  /// A solution of m (I - discount P) = u for each row u.
  Rows solve(const Rows& right) const {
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

 private:
  Rows flow_;
  Eigen::VectorXd pivot_;
  Eigen::Index anchor_;
};

/// Iterates m = source + discount m P, which beats elimination on a large chain that mixes fast.
/// Empty as soon as progress is too slow for that.
std::optional<Rows> iterate_lags(const Tensor& transition, const Rows& source, double discount,
                                 Rows m) {
  constexpr Eigen::Index kFewStates = 256;
  constexpr double kDamping = 0.875;  // below 1, so that periodic chains converge
  constexpr int kPatience = 8;
  if (m.cols() <= kFewStates) return std::nullopt;
  double earlier = INFINITY;
  for (int iteration = 0;; ++iteration) {
    const Rows change = source + discount * (m * rows_of(transition)) - m;
    m += kDamping * change;
    const double size = change.norm();
    if (size <= 1e-14 * m.norm()) return m;
    if (iteration % kPatience != 0) continue;
    if (!(size < earlier / 4)) return std::nullopt;
    earlier = size;
  }
}

/// Returns whether the row was off by more than rounding in the last digits.
bool normalise_row(Tensor& transition, std::size_t row, const std::string& place) {
  constexpr double kTypedRounding = 0.0101;  // 0.33, 0.33, 0.33
  const std::size_t n = transition.shape[1];
  double total = 0;
  for (std::size_t column = 0; column < n; ++column) {
    const double entry = transition(row, column);
    if (!(entry >= 0)) {
      throw InputError(fmt::format(
          "{}: row {} has {} in column {} (counting from 0); probabilities must not be negative",
          place, row, entry, column));
    }
    total += entry;
  }
  if (!(std::abs(total - 1) <= kTypedRounding)) {
    throw InputError(fmt::format(
        "{}: row {} (counting from 0) sums to {:.6g}, not 1; each row gives the probabilities of "
        "moving from one state, so divide it by its sum, or transpose the matrix",
        place, row, total));
  }
  for (std::size_t column = 0; column < n; ++column) transition(row, column) /= total;
  return std::abs(total - 1) > 1e-9;
}

/// The states that state 0 does not lead to or, going backwards, that do not lead to it.
std::vector<std::size_t> states_cut_off(const Tensor& transition, bool backwards) {
  std::vector<std::size_t> unseen(transition.shape[0] - 1);
  std::iota(unseen.begin(), unseen.end(), 1);
  for (std::vector<std::size_t> frontier{0}; !frontier.empty();) {
    const std::size_t from = frontier.back();
    frontier.pop_back();
    const auto met = std::stable_partition(unseen.begin(), unseen.end(), [&](std::size_t to) {
      return (backwards ? transition(to, from) : transition(from, to)) == 0;
    });
    frontier.insert(frontier.end(), met, unseen.end());
    unseen.erase(met, unseen.end());
  }
  return unseen;
}

std::string name_indices(const std::string& noun, const std::vector<std::size_t>& indices) {
  const auto shown = std::min<std::ptrdiff_t>(std::ssize(indices), 8);
  return fmt::format(
      "{}{} {}{}", noun, indices.size() > 1 ? "s" : "",
      fmt::join(indices.begin(), indices.begin() + shown, ", "),
      shown < std::ssize(indices) ? fmt::format(" and {} more", std::ssize(indices) - shown) : "");
}

void require_irreducible(const Tensor& transition, const std::string& place) {
  for (const bool backwards : {false, true}) {
    const std::vector<std::size_t> cut_off = states_cut_off(transition, backwards);
    if (cut_off.empty()) continue;
    const std::string states = name_indices("state", cut_off);
    throw InputError(fmt::format(
        "{}: the chain is reducible: {} cannot be reached from {}; add a transition between them "
        "(a restart from each terminal state, say), or leave the unused states out",
        place, backwards ? "state 0" : states, backwards ? states : "state 0"));
  }
}

std::vector<double> stationary_law(const Tensor& transition) {
  const auto n = Eigen::Index(transition.shape[0]);
  const std::optional<Rows> iterated =
      iterate_lags(transition, Rows::Zero(1, n), 1, Rows::Ones(1, n));
  const Rows law = iterated ? Rows(*iterated / iterated->sum())
                            : Rows(StateReduction(transition, 1, 0).stationary());
  return tensor_of_rows(law).data;
}

/// sum_over_lags for one discount, keeping the elimination if it comes to one.
class LagSolver {
 public:
  LagSolver(const DataChain& chain, double discount) : chain_(&chain), discount_(discount) {}

  Rows operator()(const Rows& measures) {
    const auto law = stationary_row(*chain_);
    const Rows settled = measures.rowwise().sum() * law;
    Rows sum = sum_centred(measures - settled);
    sum -= Rows(sum.rowwise().sum() * law);
    if (discount_ != 1) sum += settled / (1 - discount_);
    return sum;
  }

 private:
  Rows sum_centred(const Rows& centred) {
    if (!chain_->transition) return centred / (1 - discount_ * chain_->stay);
    if (!reduction_) {
      if (auto sum = iterate_lags(*chain_->transition, centred, discount_, centred)) return *sum;
      Eigen::Index likeliest = 0;
      stationary_row(*chain_).maxCoeff(&likeliest);
      reduction_.emplace(*chain_->transition, discount_, likeliest);
    }
    return reduction_->solve(centred);
  }

  const DataChain* chain_;
  double discount_;
  std::optional<StateReduction> reduction_;
};

}  // namespace

DataChain transition_chain(Tensor transition, const std::string& place,
                           std::vector<std::string>& notes) {
  if (transition.rank() != 2 || transition.shape[0] != transition.shape[1] ||
      transition.size() == 0) {
    throw InputError(fmt::format(
        "{}: a transition matrix must be square, but its shape is [{}]; give one row and one "
        "column for each state",
        place, fmt::join(transition.shape, ", ")));
  }
  if (transition.shape[0] > limits::kDenseStates) {
    throw InputError(
        fmt::format("{}: {} states are more than the limit of {}; merge states, or use `stay`",
                    place, transition.shape[0], limits::kDenseStates));
  }
  std::vector<std::size_t> rounded;
  for (std::size_t row = 0; row < transition.shape[0]; ++row) {
    if (normalise_row(transition, row, place)) rounded.push_back(row);
  }
  if (!rounded.empty()) {
    notes.push_back(fmt::format("{}: {} summed to nearly 1 and {} normalised", place,
                                name_indices("row", rounded), rounded.size() > 1 ? "were" : "was"));
  }
  require_irreducible(transition, place);
  DataChain chain;
  chain.stationary = stationary_law(transition);
  chain.transition = std::make_shared<const Tensor>(std::move(transition));
  return chain;
}

DataChain stay_chain(double stay, std::size_t states, const std::optional<Tensor>& weights,
                     const std::string& place) {
  if (!(stay >= 0 && stay < 1)) {
    throw InputError(fmt::format(
        "{}: stay is {}, but must be at least 0 and below 1 (at 1 the chain never moves)", place,
        stay));
  }
  if (states == 0 || states > limits::kDataRows) {
    throw InputError(fmt::format("{}: there are {} rows; give between 1 and {}", place, states,
                                 limits::kDataRows));
  }
  if (weights && (weights->rank() != 1 || weights->size() != states)) {
    throw InputError(
        fmt::format("{}: weights has {} entries for {} rows; give a list with one for each row",
                    place, weights->size(), states));
  }
  DataChain chain;
  chain.stay = stay;
  chain.stationary = weights ? weights->data : std::vector<double>(states, 1.0);
  const double total = stationary_row(chain).sum();
  if (!(stationary_row(chain).minCoeff() >= 0 && total > 0 && std::isfinite(total))) {
    throw InputError(
        fmt::format("{}: weights must be finite, not negative, and not all zero", place));
  }
  for (double& weight : chain.stationary) weight /= total;
  return chain;
}

Tensor advance(const DataChain& chain, const Tensor& measures) {
  const auto rows = rows_of(measures);
  if (chain.transition) return tensor_of_rows(rows * rows_of(*chain.transition));
  return tensor_of_rows(chain.stay * rows +
                        (1 - chain.stay) * rows.rowwise().sum() * stationary_row(chain));
}

Tensor sum_over_lags(const DataChain& chain, const Tensor& measures, double discount) {
  return tensor_of_rows(LagSolver(chain, discount)(rows_of(measures)));
}

double mixing_steps(const DataChain& chain) {
  if (chain.iid || chain.states() == 1) return 1;
  if (!chain.transition) return 1 / (1 - chain.stay);
  // Inverse iteration, from a measure with no special direction.
  constexpr int kIterations = 5;
  std::minstd_rand scatter;  // NOLINT(cert-msc32-c,cert-msc51-cpp): the result must repeat
  Rows measure = stationary_row(chain);
  for (double& mass : measure.reshaped()) mass *= double(scatter()) / std::minstd_rand::max();
  LagSolver solver(chain, 1);
  for (int i = 0; i < kIterations; ++i) measure = solver(measure.normalized());
  return std::max(1.0, measure.norm());
}

}  // namespace gpu_sweep
