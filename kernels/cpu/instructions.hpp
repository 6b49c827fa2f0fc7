#pragma once

// The lane operations that compilers do not find by themselves, by instruction set.

#include "kernels/cpu/simd_lanes.hpp"

#if defined(__SSE2__)
#include <immintrin.h>
#endif

#if defined(__AVX512F__)
#define GS_X86(name) _mm512_##name
#define GS_X86_GATHER(name, table, index, bytes) _mm512_i32gather_##name(index, table, bytes)
#elif defined(__AVX2__)
#define GS_X86(name) _mm256_##name
#define GS_X86_GATHER(name, table, index, bytes) _mm256_i32gather_##name(table, index, bytes)
#elif defined(__SSE2__)
#define GS_X86(name) _mm_##name
#endif

namespace gpu_sweep::kernel {

using IntegerRegister = Register<long long>;

template <class T>
GS_INLINE Lanes<T> sqrt(Lanes<T> value) {
  GS_EACH_PART(Lanes<T>) {
    auto& part = value.part[p];
#if defined(GS_X86)
    if constexpr (kIsSingle<T>) {
      part = GS_X86(sqrt_ps)(part);
    } else {
      part = GS_X86(sqrt_pd)(part);
    }
#else
    for (int lane = 0; lane < kWidth<T>; ++lane) part[lane] = __builtin_sqrt(part[lane]);
#endif
  }
  return value;
}

/// The products of the low words of each 64 bits.
GS_INLINE Register<Count> multiply_low_words(Register<Count> a, Register<Count> b) {
#if defined(GS_X86)
  return reinterpret_cast<Register<Count>>(GS_X86(mul_epu32)(reinterpret_cast<IntegerRegister>(a),
                                                             reinterpret_cast<IntegerRegister>(b)));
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

template <class T>
GS_INLINE Lanes<T> gather(const T* table, const Lanes<int>& index) {
#if defined(GS_X86_GATHER)
  Lanes<T> result;
  GS_EACH_PART(Lanes<T>) {
    if constexpr (kIsSingle<T>) {
      result.part[p] = reinterpret_cast<Register<T>>(
          GS_X86_GATHER(ps, reinterpret_cast<const float*>(table),
                        reinterpret_cast<IntegerRegister>(index.part[p]), 4));
    } else {
      typename VectorOf<long long, kRegisterBytes / 2>::Type halves[2];
      __builtin_memcpy(halves, &index.part[p / 2], kRegisterBytes);
      result.part[p] = GS_X86_GATHER(pd, table, halves[p % 2], 8);
    }
  }
  return result;
#else
  int indices[kLanes];
  store(indices, index);
  return per_lane<T>([&](int lane) { return table[indices[lane]]; });
#endif
}

template <int kBytes>
struct IntegerOfSize {
  using Type = int;
};

template <>
struct IntegerOfSize<8> {
  using Type = long long;
};

/// A table that fits two registers is permuted, which is several times faster than a gather.
template <int kRows, class T>
GS_INLINE Lanes<T> look_up(const T* table, const Lanes<int>& index) {
#if defined(__AVX2__) && !defined(__clang__)
  if constexpr (kRows <= 2 * kWidth<T>) {
    const auto* registers = reinterpret_cast<const typename VectorOf<T>::InMemory*>(table);
    const auto places = convert<typename IntegerOfSize<sizeof(T)>::Type>(index);
    Lanes<T> result;
    GS_EACH_PART(Lanes<T>) {
      result.part[p] = kRows <= kWidth<T>
                           ? __builtin_shuffle(registers[0], places.part[p])
                           : __builtin_shuffle(registers[0], registers[1], places.part[p]);
    }
    return result;
  }
#endif
  return gather(table, index);
}

}  // namespace gpu_sweep::kernel
