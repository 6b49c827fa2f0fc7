#pragma once

#if defined(__SSE2__)
#include <xmmintrin.h>
#endif

namespace gpu_sweep::kernel {

/// Treats subnormal numbers as zero while it lives, as the GPU does: they are slow on many CPUs.
class FlushSubnormals {
#if defined(__SSE2__)
 public:
  FlushSubnormals() : saved_(_mm_getcsr()) {
    constexpr unsigned kDenormalsAreZero = 0x40;
    _mm_setcsr(saved_ | _MM_FLUSH_ZERO_ON | kDenormalsAreZero);
  }
  ~FlushSubnormals() { _mm_setcsr(saved_); }

 private:
  unsigned saved_;
#endif
};

}  // namespace gpu_sweep::kernel
