#pragma once

// NVRTC compiles these headers too, so they use nothing of the standard library.

#include "kernels/layout.hpp"

#if defined(__CUDACC__)
#define GS_INLINE __device__ __forceinline__
#define GS_LAMBDA
#define GS_UNROLL _Pragma("unroll")
#define GS_ROLLED _Pragma("unroll 1")
// Indexing an array at run time would move it out of a GPU's registers.
#define GS_UNROLL_ON_DEVICE GS_UNROLL
#define GS_LARGE_LOCAL(name, size) Value name[size]
#else
#if defined(__clang__)
#define GS_INLINE [[gnu::always_inline]] inline
#define GS_LAMBDA __attribute__((always_inline))
#else
// GCC inlines through the entry points' `flatten`, which compiles in half the time.
#define GS_INLINE inline
#define GS_LAMBDA
#endif
#define GS_UNROLL _Pragma("GCC unroll 32")
#define GS_ROLLED _Pragma("GCC unroll 1")
#define GS_UNROLL_ON_DEVICE GS_ROLLED
// An array kept off the thread's stack. The empty statement hides where the pointer came from, or
// the compiler would look the address up again at every use.
#define GS_LARGE_LOCAL(name, size)         \
  static thread_local Value name##_[size]; \
  auto name = &name##_[0];                 \
  asm("" : "+r"(name))
#endif

namespace gpu_sweep::kernel {

#if defined(__CUDACC__)
constexpr int kUnrollLimit = 32, kUnrollDraws = 32;
#else
constexpr int kUnrollLimit = 16, kUnrollDraws = 8;
#endif

/// Calls body(0) to body(kCount - 1). Short loops unroll, so that their arrays live in registers;
/// long ones do not, so that compile time stays flat. `kLimit` can only lower the bound.
template <int kCount, int kLimit = kUnrollLimit, class Body>
GS_INLINE void repeat(Body&& body) {
  if constexpr (kCount <= kLimit && kCount <= kUnrollLimit) {
    GS_UNROLL
    for (int i = 0; i < kCount; ++i) body(i);
  } else {
    GS_ROLLED
    for (int i = 0; i < kCount; ++i) body(i);
  }
}

/// Passes a constant to a generic lambda.
template <int kValue>
struct Constant {
  static constexpr int value = kValue;
};

/// An array length for something that may be absent.
template <int kCount>
constexpr int kAtLeastOne = kCount > 0 ? kCount : 1;

template <class T>
struct FloatLayout;

template <>
struct FloatLayout<float> {
  using Bits = Word;
  static constexpr int kMantissa = 23, kBias = 127, kSignBit = 31;
};

template <>
struct FloatLayout<double> {
  using Bits = Count;
  static constexpr int kMantissa = 52, kBias = 1023, kSignBit = 63;
};

template <class T>
constexpr bool kIsSingle = sizeof(T) == sizeof(float);

/// A row of a batch's array, from the chain `chain` on.
template <class T>
GS_INLINE T* row_of(T* array, const Chains& chains, int row, int chain) {
  return array + (static_cast<long long>(row) * chains.stride + chain);
}

}  // namespace gpu_sweep::kernel
