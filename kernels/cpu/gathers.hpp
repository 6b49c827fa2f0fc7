#pragma once

// Reading memory at a place that differs by lane.

#include <utility>

#include "kernels/cpu/simd_lanes.hpp"

namespace gpu_sweep::kernel {

/// Plain loads: on Zen 3 they are half as fast again as the gather instruction.
template <class T>
GS_INLINE Lanes<T> gather(const T* table, const Lanes<int>& index) {
  Lanes<T> result;
  GS_EACH_PART(Lanes<T>) {
    Register<T> part;
    GS_UNROLL
    for (int i = 0; i < kWidth<T>; ++i) {
      const int lane = p * kWidth<T> + i;
      part[i] = table[static_cast<Word>(index.part[lane / kWidth<int>][lane % kWidth<int>])];
    }
    result.part[p] = part;
  }
  return result;
}

#if __has_builtin(__builtin_shufflevector)

/// Shuffles are cheap within each 16 bytes of a register.
template <class T>
constexpr int kBlockWidth = 16 / static_cast<int>(sizeof(T));

template <class Half, int... kLane>
GS_INLINE auto joined(Half low, Half high, std::integer_sequence<int, kLane...> /*lanes*/) {
  return __builtin_shufflevector(low, high, kLane...);
}

/// Block b comes from `table` at places[b * kBlockWidth].
template <int kBytes, int kCount, class T>
GS_INLINE typename VectorOf<T, kBytes>::Type load_blocks(const T* table, const Word* places) {
  if constexpr (kBytes == 16) {
    return *reinterpret_cast<const typename VectorOf<T, 16>::InMemory*>(table +
                                                                        Count{*places} * kCount);
  } else {
    constexpr int kHalf = kBytes / 2 / sizeof(T);
    return joined(load_blocks<kBytes / 2, kCount>(table, places),
                  load_blocks<kBytes / 2, kCount>(table, places + kHalf),
                  std::make_integer_sequence<int, 2 * kHalf>());
  }
}

/// In each block, runs of kRun entries in turn from `a` and `b`, out of their lower or upper
/// halves.
template <int kRun, int kUpper, class T, int... kLane>
GS_INLINE Register<T> zipped(Register<T> a, Register<T> b,
                             std::integer_sequence<int, kLane...> /*lanes*/) {
  constexpr int kBlock = kBlockWidth<T>;
  return __builtin_shufflevector(
      a, b,
      (kLane / kRun % 2 * kWidth<T> + kLane / kBlock * kBlock + kUpper * kBlock / 2 +
       kLane % kBlock / (2 * kRun) * kRun + kLane % kRun)...);
}

/// kBlockWidth neighbouring columns, for one register of chains.
template <int kCount, class T>
GS_INLINE void gather_block(const T* table, const Word* places, Register<T>* columns) {
  constexpr auto kAll = std::make_integer_sequence<int, kWidth<T>>();
  const auto row = [&](int i)
                       GS_LAMBDA { return load_blocks<kRegisterBytes, kCount>(table, places + i); };
  if constexpr (kIsSingle<T>) {
    const Register<T> lower[2] = {zipped<1, 0, T>(row(0), row(1), kAll),
                                  zipped<1, 0, T>(row(2), row(3), kAll)};
    const Register<T> upper[2] = {zipped<1, 1, T>(row(0), row(1), kAll),
                                  zipped<1, 1, T>(row(2), row(3), kAll)};
    columns[0] = zipped<2, 0, T>(lower[0], lower[1], kAll);
    columns[1] = zipped<2, 1, T>(lower[0], lower[1], kAll);
    columns[2] = zipped<2, 0, T>(upper[0], upper[1], kAll);
    columns[3] = zipped<2, 1, T>(upper[0], upper[1], kAll);
  } else {
    columns[0] = zipped<1, 0, T>(row(0), row(1), kAll);
    columns[1] = zipped<1, 1, T>(row(0), row(1), kAll);
  }
}

/// Each lane's entries are loaded 16 bytes at a time, and transposed.
template <int kCount, class T>
GS_INLINE void gather_run(const T* table, const Lanes<int>& index, Lanes<T>* out) {
  constexpr int kBlock = kBlockWidth<T>;
  // Reading the rows' numbers from memory is faster than extracting them from registers.
  const auto* places = reinterpret_cast<const Word*>(&index);
  asm("" : "+r"(places) : "m"(index));
  repeat<(kCount + kBlock - 1) / kBlock, kUnrollLimit / kBlock>([&](int block) GS_LAMBDA {
    GS_EACH_PART(Lanes<T>) {
      Register<T> columns[kBlock];
      gather_block<kCount>(table + block * kBlock, places + p * kWidth<T>, columns);
      repeat<kBlock>([&](int i) GS_LAMBDA {
        if (block * kBlock + i < kCount) out[block * kBlock + i].part[p] = columns[i];
      });
    }
  });
}

#else

template <int kCount, class T>
GS_INLINE void gather_run(const T* table, const Lanes<int>& index, Lanes<T>* out) {
  repeat<kCount>([&](int i) GS_LAMBDA { out[i] = gather(table + i, index * kCount); });
}

#endif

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

/// Tables of up to this many rows are read faster by columns than by rows.
template <class T>
constexpr int kMostRowsByColumns = kRegisterBytes == 64   ? 2 * kWidth<T>
                                   : kRegisterBytes == 32 ? kWidth<T>
                                                          : 0;

}  // namespace gpu_sweep::kernel
