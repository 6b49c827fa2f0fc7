#pragma once

// The one library function that most learning models call. With it here they need not compile
// xsimd, which takes as long as all the rest.

#include "kernels/cpu/instructions.hpp"
#include "kernels/math.hpp"

namespace gpu_sweep::kernel {

/// Good to rounding. It reaches zero and infinity half a binade early.
template <class T>
GS_INLINE Lanes<T> exp(const Lanes<T>& value) {
  using Layout = FloatLayout<T>;
  constexpr T kLogOfTwoHigh = 0.693145751953125;
  constexpr T kLogOfTwoLow = 1.42860682030941723212e-6;
  // At these ends the power of two below has the bits of zero and of infinity.
  const Lanes<T> x = smaller<T>(larger<T>(value, static_cast<T>(-Layout::kBias * kLogOfTwo)),
                                static_cast<T>((Layout::kBias + 1) * kLogOfTwo));
  const Lanes<T> shifted = x * static_cast<T>(1 / kLogOfTwo) + (kRounder<T> + Layout::kBias);
  const Lanes<T> twos = shifted - (kRounder<T> + Layout::kBias);
  const Lanes<T> power =
      reinterpret<T>(reinterpret<typename Layout::Bits>(shifted) << Layout::kMantissa);
  const Lanes<T> r = x - twos * kLogOfTwoHigh - twos * kLogOfTwoLow;
  if constexpr (kIsSingle<T>) {
    return power * polynomial<T>(r, 1, 1.00000001, 0.500000001, 0.166665046, 0.0416664642,
                                 0.00836922029, 0.00139337307);
  } else {
    return power * polynomial<T>(r, 1, 1.0, 0.50000000000000057, 0.16666666666666671,
                                 0.041666666666572391, 0.0083333333333260831, 0.0013888888932751,
                                 0.00019841269875002279, 2.4801504014426905e-5,
                                 2.7557255170000887e-6, 2.7626495546432196e-7,
                                 2.5105312729622102e-8);
  }
}

}  // namespace gpu_sweep::kernel
