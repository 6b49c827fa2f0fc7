#pragma once

// Elementary functions from xsimd. Only models that call one include this, as it is slow to
// compile.

#include <xsimd/xsimd.hpp>

#include "kernels/cpu/simd_lanes.hpp"

namespace gpu_sweep::kernel {

#if defined(__AVX__) && !defined(__AVX2__)
using LibraryArch = xsimd::sse4_2;
#else
using LibraryArch = xsimd::default_arch;
#endif

template <class T>
using LibraryBatch = xsimd::batch<T, LibraryArch>;

#define GS_LIBRARY_FUNCTION(name)                                                                \
  template <class T>                                                                             \
  GS_INLINE Lanes<T> name(Lanes<T> value) {                                                      \
    GS_EACH_PART(Lanes<T>) { value.part[p] = xsimd::name(LibraryBatch<T>(value.part[p])).data; } \
    return value;                                                                                \
  }

GS_LIBRARY_FUNCTION(atan)
GS_LIBRARY_FUNCTION(erf)

}  // namespace gpu_sweep::kernel
