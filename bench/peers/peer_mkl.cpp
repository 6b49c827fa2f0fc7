// Expert C++: MKL's VSL fills a buffer of noise, and an auto-vectorised loop advances a block of
// chains that stays in the first-level cache. sin and exp come from libmvec. Needs GCC.
#include <mkl_vsl.h>

#include <algorithm>
#include <cstdint>
#include <stdexcept>
#include <type_traits>

#include "common.hpp"

constexpr int kBlock = 128;  // chains
constexpr bool kSingle = sizeof(Real) == 4;
using Index = std::conditional_t<kSingle, std::int32_t, std::int64_t>;

inline void check(int status) {
  if (status != VSL_STATUS_OK) throw std::runtime_error("VSL status " + std::to_string(status));
}
inline void fill(VSLStreamStatePtr stream, int n, float* w) {
  check(vsRngGaussian(VSL_RNG_METHOD_GAUSSIAN_ICDF, stream, n, w, 0, kAlpha));
}
inline void fill(VSLStreamStatePtr stream, int n, double* w) {
  check(vdRngGaussian(VSL_RNG_METHOD_GAUSSIAN_ICDF, stream, n, w, 0, kAlpha));
}
inline void fill(VSLStreamStatePtr stream, int n, std::uint8_t* bytes) {
  check(viRngUniformBits32(VSL_RNG_METHOD_UNIFORMBITS32_STD, stream, n / 4,
                           reinterpret_cast<unsigned*>(bytes)));
}

/// out[i] = table[index[i]] for a table of 16. With AVX-512 that is a register permute, over twice
/// as fast as indexing.
inline void lookup(const Real* __restrict table, const Index* index, Real* __restrict out) {
#ifdef __AVX512F__
  using Values [[gnu::vector_size(64), gnu::aligned(4), gnu::may_alias]] = Real;
  using Indices [[gnu::vector_size(64), gnu::may_alias]] = Index;
  constexpr int kLanes = 64 / sizeof(Real);
  const Values* halves = reinterpret_cast<const Values*>(table);
  for (int i = 0; i < kBlock; i += kLanes) {
    *reinterpret_cast<Values*>(out + i) = __builtin_shuffle(
        halves[0], halves[16 / kLanes - 1], *reinterpret_cast<const Indices*>(index + i));
  }
#else
  for (int i = 0; i < kBlock; ++i) out[i] = table[index[i]];
#endif
}

template <Workload W>
struct Expert {
  static constexpr int d = kDim<W>;
  static constexpr long kChainsPerThread = 4096;
  static constexpr int kBuffer = 4096;
  static constexpr int kDrawsPerStep = W == kLogistic4 ? kBlock : d * kBlock;
  using Draw = std::conditional_t<W == kLogistic4, std::uint8_t, Real>;

  struct alignas(64) Block {
    Real x[d][kBlock];
    Index row[kBlock];
  };

  static void step(const Model& __restrict m, Block& __restrict b, const Real* __restrict w) {
#pragma GCC ivdep
    for (int i = 0; i < kBlock; ++i) {
      if constexpr (W == kLinear8) {
        Real old[d];
        for (int j = 0; j < d; ++j) old[j] = b.x[j][i];
#pragma GCC unroll 8
        for (int j = 0; j < d; ++j) {
          Real y = w[j * kBlock + i];
          for (int c = 0; c < d; ++c) y += m.step_matrix[j][c] * old[c];
          b.x[j][i] = y;
        }
      } else {
        b.x[0][i] += kAlpha * scalar_drift<W>(b.x[0][i]) + w[i];
      }
    }
  }

  static void step(const Model& __restrict m, Block& __restrict b,
                   const std::uint8_t* __restrict bytes) {
    alignas(64) Real a[d][kBlock], y[kBlock], z[kBlock];
    for (int i = 0; i < kBlock; ++i) {
      const Index byte = bytes[i], old = b.row[i];
      b.row[i] = byte < 64 ? byte & 15 : old;
    }
    for (int j = 0; j < d; ++j) lookup(m.features[j], b.row, a[j]);
    lookup(m.labels, b.row, y);
    for (int i = 0; i < kBlock; ++i) {
      z[i] = 0;
      for (int j = 0; j < d; ++j) z[i] -= a[j][i] * b.x[j][i];
    }
    for (int i = 0; i < kBlock; ++i) z[i] = std::exp(z[i]);
    for (int i = 0; i < kBlock; ++i) {
      const Real g = kAlpha * (y[i] - 1 / (1 + z[i]));
      for (int j = 0; j < d; ++j) b.x[j][i] = kDecay * b.x[j][i] + g * a[j][i];
    }
  }

  static void run_shard(int seed, long steps, Real* out) {
    const Model model = make_model();
    VSLStreamStatePtr stream = nullptr;
    check(vslNewStream(&stream, kSingle && W != kLogistic4 ? VSL_BRNG_ARS5 : VSL_BRNG_SFMT19937,
                       seed));
    alignas(64) Draw draws[kBuffer];
    for (long first = 0; first < kChainsPerThread; first += kBlock) {
      Block block{};
      for (int i = 0; i < kBlock; ++i) block.row[i] = i % 16;
      for (long done = 0; done < steps; done += kBuffer / kDrawsPerStep) {
        fill(stream, kBuffer, draws);
        for (int k = 0; k < kBuffer; k += kDrawsPerStep) step(model, block, draws + k);
      }
      std::copy_n(block.x[0], kBlock, out + first);
    }
    check(vslDeleteStream(&stream));
  }

  static std::vector<Real> run(long steps) {
    std::vector<Real> out(kThreads * kChainsPerThread);
#pragma omp parallel for num_threads(kThreads)
    for (int t = 0; t < kThreads; ++t) run_shard(t + 1, steps, &out[t * kChainsPerThread]);
    return out;
  }
};

int main() { serve<Expert>(); }
