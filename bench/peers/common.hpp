// The workloads' constants and the request loop that the compiled peers share; common.py describes
// the requests. PEER_REAL and PEER_THREADS come from the compiler's command line.
#pragma once

#include <chrono>
#include <cmath>
#include <iostream>
#include <map>
#include <string>
#include <vector>

#ifdef __CUDACC__
#define PEER_FUNCTION __host__ __device__
#else
#define PEER_FUNCTION
#endif

using Real = PEER_REAL;
constexpr int kThreads = PEER_THREADS;
constexpr Real kAlpha = Real(0.01);
constexpr Real kDecay = Real(1 - 0.01 * 0.1);

enum Workload { kOu, kQuartic, kSinQuartic, kLinear8, kLogistic4 };

template <Workload W>
constexpr int kDim = (W == kLinear8) ? 8 : (W == kLogistic4 ? 4 : 1);

struct Model {
  Real step_matrix[8][8];  // I + alpha A
  Real features[4][16];
  Real labels[16];
};

inline Model make_model() {
  Model model{};
  for (int i = 0; i < 8; ++i) {
    for (int j = 0; j < 8; ++j) {
      const double identity = i == j ? 1 : 0;
      const double a = -1.5 * identity + 0.3 * std::sin(1 + i + 2 * j * j);
      model.step_matrix[i][j] = Real(identity + 0.01 * a);
    }
  }
  for (int s = 0; s < 16; ++s) {
    for (int j = 0; j < 4; ++j)
      model.features[j][s] = Real(std::sin(1 + 3 * s + 7 * j * j + s * j));
    model.labels[s] = s % 3 == 0 ? 1 : 0;
  }
  return model;
}

template <Workload W>
PEER_FUNCTION inline Real scalar_drift(Real x) {
  if constexpr (W == kOu) {
    return -x;
  } else if constexpr (W == kQuartic) {
    return -x * x * x;
  } else {
    return -(x * x * x + Real(0.5) * std::sin(x + x));
  }
}

/// One step of one chain, with a standard normal in `w` for each coordinate.
template <Workload W>
PEER_FUNCTION inline void additive_step(const Model& model, Real* x, const Real* w) {
  if constexpr (W == kLinear8) {
    Real next[8];
    for (int j = 0; j < 8; ++j) {
      next[j] = kAlpha * w[j];
      for (int c = 0; c < 8; ++c) next[j] += model.step_matrix[j][c] * x[c];
    }
    for (int j = 0; j < 8; ++j) x[j] = next[j];
  } else {
    x[0] += kAlpha * (scalar_drift<W>(x[0]) + w[0]);
  }
}

/// One step of one chain, with six random bits in `draw`.
PEER_FUNCTION inline void logistic_step(const Model& model, Real* x, unsigned& row, unsigned draw) {
  row = draw < 16 ? draw : row;
  Real z = 0;
  for (int j = 0; j < 4; ++j) z += model.features[j][row] * x[j];
  const Real g = kAlpha * (model.labels[row] - 1 / (1 + std::exp(-z)));
  for (int j = 0; j < 4; ++j) x[j] = kDecay * x[j] + g * model.features[j][row];
}

inline double variance(const std::vector<Real>& values) {
  double sum = 0, squares = 0;
  for (const double value : values) {
    sum += value;
    squares += value * value;
  }
  const auto count = static_cast<double>(values.size());
  return squares / count - (sum / count) * (sum / count);
}

/// Peer<W>::run(steps) runs every chain from 0 and returns coordinate 0.
template <template <Workload> class Peer>
void serve() {
  const std::map<std::string, std::vector<Real> (*)(long)> runs = {
      {"ou", Peer<kOu>::run},
      {"quartic", Peer<kQuartic>::run},
      {"sinquartic", Peer<kSinQuartic>::run},
      {"linear8", Peer<kLinear8>::run},
      {"logistic4", Peer<kLogistic4>::run}};
  std::string workload;
  long steps = 0;
  while (std::cin >> workload >> steps) {
    const auto start = std::chrono::steady_clock::now();
    const std::vector<Real> x = runs.at(workload)(steps);
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    std::cout << x.size() << ' ' << taken.count() << ' ' << variance(x) << std::endl;
  }
}
