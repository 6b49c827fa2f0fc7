#pragma once

// The lane operations that compilers do not find by themselves. They are single instructions in
// assembly, which serves every width, since <immintrin.h> would double the time to compile a model.

#include <utility>

#include "kernels/cpu/simd_lanes.hpp"

namespace gpu_sweep::kernel {

template <class T>
GS_INLINE Lanes<T> sqrt(Lanes<T> value) {
  GS_EACH_PART(Lanes<T>) {
    Register<T> part = value.part[p];
#if defined(__AVX__)
    if constexpr (kIsSingle<T>) asm("vsqrtps %0, %0" : "+v"(part));
    if constexpr (!kIsSingle<T>) asm("vsqrtpd %0, %0" : "+v"(part));
#elif defined(__SSE2__)
    if constexpr (kIsSingle<T>) asm("sqrtps %0, %0" : "+x"(part));
    if constexpr (!kIsSingle<T>) asm("sqrtpd %0, %0" : "+x"(part));
#else
    for (int lane = 0; lane < kWidth<T>; ++lane) part[lane] = __builtin_sqrt(part[lane]);
#endif
    value.part[p] = part;
  }
  return value;
}

#if defined(__AVX__)
#define GS_EXTREME(name, instruction, portable)                                         \
  template <class T>                                                                    \
  GS_INLINE Lanes<T> name(const Lanes<T>& a, const Lanes<T>& b) {                       \
    Lanes<T> result;                                                                    \
    GS_EACH_PART(Lanes<T>) {                                                            \
      Register<T> part;                                                                 \
      if constexpr (kIsSingle<T>) {                                                     \
        asm(instruction "ps %1, %2, %0" : "=v"(part) : "v"(a.part[p]), "v"(b.part[p])); \
      } else {                                                                          \
        asm(instruction "pd %1, %2, %0" : "=v"(part) : "v"(a.part[p]), "v"(b.part[p])); \
      }                                                                                 \
      result.part[p] = part;                                                            \
    }                                                                                   \
    return result;                                                                      \
  }
#else
#define GS_EXTREME(name, instruction, portable)                   \
  template <class T>                                              \
  GS_INLINE Lanes<T> name(const Lanes<T>& a, const Lanes<T>& b) { \
    return portable;                                              \
  }
#endif

GS_EXTREME(smaller, "vmin", if_less(b, a, b, a))
GS_EXTREME(larger, "vmax", if_less(a, b, b, a))

template <class T>
GS_INLINE bool any_less(const Lanes<T>& a, const Lanes<T>& b) {
#if defined(__AVX512F__)
  unsigned short any = 0;
  GS_EACH_PART(Lanes<T>) {
    unsigned short holds = 0;
    if constexpr (kIsSingle<T>) {
      asm("vcmpltps %2, %1, %0" : "=k"(holds) : "v"(a.part[p]), "v"(b.part[p]));
    } else {
      asm("vcmpltpd %2, %1, %0" : "=k"(holds) : "v"(a.part[p]), "v"(b.part[p]));
    }
    any |= holds;
  }
  return any != 0;
#else
  Register<Count> holds{};
  GS_EACH_PART(Lanes<T>) holds |= reinterpret_cast<Register<Count>>(a.part[p] < b.part[p]);
#if defined(__AVX__)
  bool any = false;
  asm("vptest %1, %1" : "=@ccnz"(any) : "x"(holds));
  return any;
#else
  Count any = 0;
  GS_UNROLL
  for (int lane = 0; lane < kWidth<Count>; ++lane) any |= holds[lane];
  return any != 0;
#endif
#endif
}

template <int... kLane>
GS_INLINE Register<Count> joined_from(int first, Register<Word> high, Register<Word> low,
                                      std::integer_sequence<int, kLane...> /*lanes*/) {
  return reinterpret_cast<Register<Count>>(
      Register<Word>{(kLane % 2 == 0 ? low[first + kLane / 2] : high[first + kLane / 2])...});
}

GS_INLINE Lanes<Count> join_words(const Lanes<Word>& high, const Lanes<Word>& low) {
  Lanes<Count> result;
  GS_EACH_PART(Lanes<Count>) {
    result.part[p] = joined_from(p % 2 * kWidth<Count>, high.part[p / 2], low.part[p / 2],
                                 std::make_integer_sequence<int, kWidth<Word>>());
  }
  return result;
}

/// The products of the low words of each 64 bits.
GS_INLINE Register<Count> multiply_low_words(Register<Count> a, Register<Count> b) {
#if defined(__AVX__)
  asm("vpmuludq %2, %1, %0" : "=v"(a) : "v"(a), "v"(b));
  return a;
#else
  return (a & 0xFFFFFFFFU) * (b & 0xFFFFFFFFU);
#endif
}

GS_INLINE Lanes<Word> multiply_wide(const Lanes<Word>& a, Word b, Lanes<Word>& low) {
  const Register<Count> factor = Count{b} - Register<Count>{};
  const auto is_odd = reinterpret_cast<Register<int>>(0xFFFFFFFF00000000ULL - Register<Count>{});
  const auto interleave = [&](Register<Count> even, Register<Count> odd) GS_LAMBDA {
    return is_odd != 0 ? reinterpret_cast<Register<Word>>(odd)
                       : reinterpret_cast<Register<Word>>(even);
  };
  Lanes<Word> high;
  GS_EACH_PART(Lanes<Word>) {
    const auto pairs = reinterpret_cast<Register<Count>>(a.part[p]);
    const Register<Count> even = multiply_low_words(pairs, factor);
    const Register<Count> odd = multiply_low_words(pairs >> 32U, factor);
    high.part[p] = interleave(even >> 32U, odd);
    low.part[p] = interleave(even, odd << 32U);
  }
  return high;
}

}  // namespace gpu_sweep::kernel
