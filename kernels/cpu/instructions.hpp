#pragma once

// The lane operations that compilers do not find by themselves. They are single instructions in
// assembly, which serves every width, since <immintrin.h> would double the time to compile a model.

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

template <class T, class Index>
GS_INLINE Register<T> gather_register(const T* table, Index index) {
  Register<T> result{};
#if defined(__AVX512F__)
  unsigned short mask = 0xFFFF;
#define GS_GATHER(instruction)                                \
  asm(instruction " (%[table], %[index], %c[size]), %0%{%1%}" \
      : "+&v"(result), "+Yk"(mask)                            \
      : [table] "r"(table), [index] "v"(index), [size] "n"(sizeof(T)))
#elif defined(__AVX2__)
  Register<int> mask = ~Register<int>{};
#define GS_GATHER(instruction)                              \
  asm(instruction " %1, (%[table], %[index], %c[size]), %0" \
      : "+&x"(result), "+&x"(mask)                          \
      : [table] "r"(table), [index] "x"(index), [size] "n"(sizeof(T)))
#else
#define GS_GATHER(instruction) \
  for (int lane = 0; lane < kWidth<T>; ++lane) result[lane] = table[index[lane]]
#endif
  if constexpr (kIsSingle<T>) {
    GS_GATHER("vgatherdps");
  } else {
    GS_GATHER("vgatherdpd");
  }
  return result;
}

/// The table must not change while a kernel runs: the compiler is not told that it is read.
template <class T>
GS_INLINE Lanes<T> gather(const T* table, const Lanes<int>& index) {
  Lanes<T> result;
  GS_EACH_PART(Lanes<T>) {
    if constexpr (kIsSingle<T>) {
      result.part[p] = gather_register(table, index.part[p]);
    } else {
      typename VectorOf<int, kRegisterBytes / 2>::Type halves[2];
      __builtin_memcpy(halves, &index.part[p / 2], kRegisterBytes);
      result.part[p] = gather_register(table, halves[p % 2]);
    }
  }
  return result;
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
