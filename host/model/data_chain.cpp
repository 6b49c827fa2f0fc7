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
#include "model/state_reduction.hpp"

namespace gpu_sweep {
namespace {

constexpr double kFullAccuracy = 1e-14;

using Rows = StateReduction::Rows;

Eigen::Map<const Rows> rows_of(const Tensor& matrix) {
  return {matrix.data.data(), Eigen::Index(matrix.shape[0]), Eigen::Index(matrix.shape[1])};
}

Eigen::Map<Rows> writable_rows(Tensor& matrix) {
  return {matrix.data.data(), Eigen::Index(matrix.shape[0]), Eigen::Index(matrix.shape[1])};
}

Eigen::Map<const Eigen::RowVectorXd> stationary_row(const DataChain& chain) {
  return {chain.stationary.data(), Eigen::Index(chain.states())};
}

/// Adds to each row the stationary law times that row's mass.
void add_stationary(const DataChain& chain, const Eigen::VectorXd& masses, Eigen::Map<Rows>& rows) {
  for (Eigen::Index i = 0; i < rows.rows(); ++i) rows.row(i) += masses[i] * stationary_row(chain);
}

/// Solves m = source + discount m P by Jacobi's iteration, which beats elimination on a large chain
/// that mixes in few jumps, however long it stays put. Empty as soon as progress is too slow.
std::optional<Rows> iterate_lags(const Tensor& transition, const Rows& source, double discount,
                                 Rows m, double tolerance) {
  constexpr Eigen::Index kFewStates = 256;
  constexpr int kPatience = 8;
  if (m.cols() <= kFewStates) return std::nullopt;
  const Eigen::VectorXd per_jump =
      (1 - discount * rows_of(transition).diagonal().array()).inverse();
  double earlier = INFINITY, last = INFINITY, damping = 1;
  for (int iteration = 0;; ++iteration) {
    const Rows residual = source + discount * (m * rows_of(transition)) - m;
    const Rows change = residual * per_jump.asDiagonal();
    const double size = change.norm();
    // Undamped, a periodic chain would never settle.
    if (size > last / 2) damping = 0.875;
    m += damping * change;
    if (!m.allFinite()) return std::nullopt;
    // Long stays magnify the rounding in the change.
    if (residual.norm() <= tolerance * m.norm() && size <= std::max(tolerance, 1e-11) * m.norm())
      return m;
    last = size;
    if (iteration % kPatience != 0) continue;
    if (!(size < earlier / 4)) return std::nullopt;
    earlier = size;
  }
}

/// Returns whether the row was off by more than rounding in the last digits.
bool normalise_row(Tensor& transition, std::size_t row, const std::string& place) {
  constexpr double kTypedRounding = 0.0101;  // 0.33, 0.33, 0.33
  Eigen::Map<Eigen::ArrayXd> entries(&transition(row, 0), Eigen::Index(transition.shape[1]));
  const double total = entries.sum();
  if (Eigen::Index column = 0; entries.minCoeff() < 0) {
    const double least = entries.minCoeff(&column);
    throw InputError(fmt::format(
        "{}: row {} has {} in column {} (counting from 0); probabilities must not be negative",
        place, row, least, column));
  }
  if (!(std::abs(total - 1) <= kTypedRounding)) {
    throw InputError(fmt::format(
        "{}: row {} (counting from 0) sums to {:.6g}, not 1; each row gives the probabilities of "
        "moving from one state, so divide it by its sum, or transpose the matrix",
        place, row, total));
  }
  entries /= total;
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
      iterate_lags(transition, Rows::Zero(1, n), 1, Rows::Ones(1, n), kFullAccuracy);
  const Rows law = iterated ? Rows(*iterated / iterated->sum())
                            : Rows(StateReduction(rows_of(transition), 1, 0).stationary());
  return {law.data(), law.data() + n};
}

/// sum_over_lags for one discount, keeping the elimination if it comes to one.
class LagSolver {
 public:
  LagSolver(const DataChain& chain, double discount, double tolerance)
      : chain_(&chain), discount_(discount), tolerance_(tolerance) {}

  /// In place, as a table may have millions of rows.
  void sum(Tensor& measures) {
    Eigen::Map<Rows> rows = writable_rows(measures);
    const Eigen::VectorXd masses = rows.rowwise().sum();
    add_stationary(*chain_, -masses, rows);
    if (chain_->transition) {
      rows = sum_centred(rows);
    } else {
      rows *= 1 / (1 - discount_ * chain_->stay);
    }
    const double settled = discount_ == 1 ? 0 : 1 / (1 - discount_);
    add_stationary(*chain_, settled * masses - rows.rowwise().sum(), rows);
  }

 private:
  Rows sum_centred(const Rows& centred) {
    if (!reduction_) {
      if (auto sum = iterate_lags(*chain_->transition, centred, discount_, centred, tolerance_))
        return *sum;
      Eigen::Index likeliest = 0;
      stationary_row(*chain_).maxCoeff(&likeliest);
      reduction_.emplace(rows_of(*chain_->transition), discount_, likeliest);
    }
    return reduction_->solve(centred);
  }

  const DataChain* chain_;
  double discount_, tolerance_;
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

Tensor advance(const DataChain& chain, Tensor measures) {
  Eigen::Map<Rows> rows = writable_rows(measures);
  if (chain.transition) {
    rows = Rows(rows) * rows_of(*chain.transition);
    return measures;
  }
  const Eigen::VectorXd moved = (1 - chain.stay) * rows.rowwise().sum();
  rows *= chain.stay;
  add_stationary(chain, moved, rows);
  return measures;
}

Tensor sum_over_lags(const DataChain& chain, Tensor measures, double discount) {
  LagSolver(chain, discount, kFullAccuracy).sum(measures);
  return measures;
}

double mixing_steps(const DataChain& chain) {
  if (chain.iid || chain.states() == 1) return 1;
  if (!chain.transition) return 1 / (1 - chain.stay);
  // Inverse iteration, from a measure with no special direction.
  constexpr int kIterations = 5;
  constexpr double kTolerance = 1e-5;
  std::minstd_rand scatter;  // NOLINT(cert-msc32-c,cert-msc51-cpp): the result must repeat
  Tensor measure{{1, chain.states()}, chain.stationary};
  for (double& mass : measure.data) mass *= double(scatter()) / std::minstd_rand::max();
  LagSolver solver(chain, 1, kTolerance);
  for (int i = 0; i < kIterations; ++i) {
    writable_rows(measure).normalize();
    solver.sum(measure);
  }
  return std::max(1.0, rows_of(measure).norm());
}

}  // namespace gpu_sweep
