// Plain C++: std::mt19937_64 and std::normal_distribution, steps outside, chains inside.
#include <array>
#include <random>

#include "common.hpp"

template <Workload W>
struct Plain {
  static constexpr long kChainsPerThread = 1024;
  using Point = std::array<Real, kDim<W>>;

  static void run_shard(int seed, long steps, Real* out) {
    const Model model = make_model();
    std::mt19937_64 rng(seed);
    std::normal_distribution<Real> normal;
    std::vector<Point> x(kChainsPerThread);
    std::vector<unsigned> rows(kChainsPerThread);
    for (unsigned& row : rows) row = rng() % 16;
    for (long k = 0; k < steps; ++k) {
      for (long i = 0; i < kChainsPerThread; ++i) {
        if constexpr (W == kLogistic4) {
          logistic_step(model, x[i].data(), rows[i], rng() % 64);
        } else {
          Point w;
          for (Real& value : w) value = normal(rng);
          additive_step<W>(model, x[i].data(), w.data());
        }
      }
    }
    for (long i = 0; i < kChainsPerThread; ++i) out[i] = x[i][0];
  }

  static std::vector<Real> run(long steps) {
    std::vector<Real> out(kThreads * kChainsPerThread);
#pragma omp parallel for num_threads(kThreads)
    for (int t = 0; t < kThreads; ++t) run_shard(t + 1, steps, &out[t * kChainsPerThread]);
    return out;
  }
};

int main() { serve<Plain>(); }
