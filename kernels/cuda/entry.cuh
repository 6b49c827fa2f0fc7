#pragma once

// Include after a generated Model. The kernels that the CUDA back end launches: a thread is a
// chain.

#include "kernels/start.hpp"
#include "kernels/summarise.hpp"

// Asking for just one block a multiprocessor keeps the assembler from spilling to fit more.
#define GS_ENTRY(name)                                                                      \
  extern "C" __global__ void __launch_bounds__(gpu_sweep::kernel::kThreadsPerBlock, 1)      \
      gpu_sweep_##name(const __grid_constant__ gpu_sweep::kernel::Launch launch,            \
                       const __grid_constant__ gpu_sweep::kernel::Model::Numbers numbers) { \
    using namespace gpu_sweep::kernel;                                                      \
    const int chain = blockIdx.x * kThreadsPerBlock + threadIdx.x;                          \
    if (chain < launch.chains.count) name<Model>(numbers, launch, chain);                   \
  }

GS_ENTRY(start)
GS_ENTRY(advance)
GS_ENTRY(summarise)
