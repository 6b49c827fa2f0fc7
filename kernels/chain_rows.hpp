#pragma once

// Include after a lane type.

#include "kernels/basics.hpp"

namespace gpu_sweep::kernel {

/// The rows of a batch's arrays that belong to one chain, or to one in each lane.
template <class Model>
struct ChainRows {
  using Real = typename Model::Real;
  static constexpr int kFirstMemory = kFirstIterate + Model::kIterates * Model::kDim;

  const Chains& chains;
  int chain;

  GS_INLINE Real* real(int row) const {
    return row_of(static_cast<Real*>(chains.reals), chains, row, chain);
  }
  GS_INLINE Real* iterate(int copy, int i) const {
    return real(kFirstIterate + copy * Model::kDim + i);
  }
  GS_INLINE Real* memory(int i) const { return real(kFirstMemory + i); }
  GS_INLINE Word* generator(int i) const { return row_of(chains.words, chains, i, chain); }
  GS_INLINE Word* state(int copy) const { return generator(Model::Stream::kStoredWords + copy); }
  GS_INLINE double* sum(int row) const { return row_of(chains.sums, chains, row, chain); }
  GS_INLINE Real* sample(int row) const {
    return row_of(static_cast<Real*>(chains.samples), chains, row, chain);
  }
  GS_INLINE void add_to_sum(int row, const Lanes<Real>& term) const {
    store(sum(row), load(sum(row)) + convert<double>(term));
  }
};

}  // namespace gpu_sweep::kernel
