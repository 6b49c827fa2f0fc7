#pragma once

#include <cuda_runtime_api.h>

#include "kernels/layout.hpp"

/// The GPU's reductions. They do not depend on the model, and nvcc builds them, since NVRTC cannot
/// compile Thrust. Sums are made in a fixed order; only integers are added atomically.
namespace gpu_sweep::kernel {

/// Queues a job whose samples are floats or doubles.
cudaError_t tally_on_device(const TallyJob& job, bool is_single, cudaStream_t stream);

/// Queues the merging of a job's slots into `rows` rows of sums, one for each group.
cudaError_t merge_slots_on_device(const TallyJob& job, int rows, double* merged,
                                  cudaStream_t stream);

}  // namespace gpu_sweep::kernel
