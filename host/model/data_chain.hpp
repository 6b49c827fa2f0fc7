#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "gpu_sweep/tensor.hpp"

namespace gpu_sweep {

/// The finite chain that expressions see as s and s_next.
struct DataChain {
  /// Rows sum to one. Null for the chain that keeps its state with probability `stay` and
  /// otherwise draws one from `stationary`.
  std::shared_ptr<const Tensor> transition;
  double stay = 0;
  std::vector<double> stationary;
  /// Every step draws s afresh from `stationary`, and s_next one move on.
  bool iid = false;

  std::size_t states() const { return stationary.size(); }
};

/// Checks the matrix, normalises rows that were rounded when typed (with a note) and finds the
/// stationary law. Throws InputError, opening with `place`, for a bad row or a reducible chain.
DataChain transition_chain(Tensor transition, const std::string& place,
                           std::vector<std::string>& notes);

/// Without weights the fresh draw is uniform over `states`.
DataChain stay_chain(double stay, std::size_t states, const std::optional<Tensor>& weights,
                     const std::string& place);

/// Each row u of `measures` (a signed measure on the states) one step on: u P.
Tensor advance(const DataChain& chain, Tensor measures);

/// For each row u, the sum over j >= 0 of discount^j u P^j. With a discount of 1 the total mass of
/// u is taken out first, and a periodic chain's sum is the limit of its averages.
Tensor sum_over_lags(const DataChain& chain, Tensor measures, double discount);

/// About 1/|1 - lambda| for the eigenvalue of P nearest to 1; periodicity does not lengthen it.
double mixing_steps(const DataChain& chain);

}  // namespace gpu_sweep
