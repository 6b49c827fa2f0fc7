#pragma once

// Include after a generated Model. The functions that the CPU back end looks up with dlsym.

#include "kernels/cpu/subnormals.hpp"
#include "kernels/start.hpp"
#include "kernels/summarise.hpp"

#define GS_ENTRY(name, chains_at_once)                                           \
  extern "C" [[gnu::flatten, gnu::visibility("default")]] void gpu_sweep_##name( \
      const gpu_sweep::kernel::Launch* launch, const void* numbers) {            \
    using namespace gpu_sweep::kernel;                                           \
    [[maybe_unused]] const FlushSubnormals flush;                                \
    const Launch copy = *launch;                                                 \
    for (int chain = 0; chain < copy.chains.count; chain += (chains_at_once)) {  \
      name<Model>(*static_cast<const Model::Numbers*>(numbers), copy, chain);    \
    }                                                                            \
  }

GS_ENTRY(start, kLanes)
GS_ENTRY(advance, kPacks* kLanes)
GS_ENTRY(summarise, kLanes)
