#pragma once

#include "kernels/basics.hpp"

namespace gpu_sweep::kernel {

/// One entry of the rows of sums by group, added up from the slots in a fixed order.
struct MergeSlots {
  TallyJob job;

  GS_INLINE double operator()(long long entry) const {
    const int pieces_per_tile = job.tile / job.piece;
    const long long column = entry % job.sum_count;
    double total = 0;
    for (long long first = entry / job.sum_count * pieces_per_tile; first < job.slots;
         first += static_cast<long long>(job.groups) * pieces_per_tile) {
      for (long long slot = first; slot < first + pieces_per_tile && slot < job.slots; ++slot) {
        total += job.sums[slot * job.sum_count + column];
      }
    }
    return total;
  }
};

}  // namespace gpu_sweep::kernel
