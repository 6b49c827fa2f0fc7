#pragma once

// Include after a lane type. The entry point that steps chains and takes their snapshots.

#include "kernels/stepper.hpp"

namespace gpu_sweep::kernel {

/// Rows of Chains::sums in a stationary run.
template <class Model>
struct SumRows {
  static constexpr int kFirstObservable = Model::kSummed * Model::kDim;
  static constexpr int kFirstProbe = kFirstObservable + Model::kObservables;
};

/// U = (X - centre) / unit.
template <class T>
GS_INLINE Lanes<T> in_units(const Frame& frame, int i, const Lanes<T>& x) {
  return (x - static_cast<T>(frame.centre[i])) * static_cast<T>(frame.inverse_unit[i]);
}

/// `alive`, but 0 where `u` is outside the escape radius or not a number.
template <class T>
GS_INLINE Lanes<T> unless_escaped(const Frame& frame, const Lanes<T>& u, const Lanes<T>& alive) {
  return if_less<T>(magnitude(u), static_cast<T>(frame.escape_radius), alive, T(0));
}

/// A lost chain's numbers may be NaN, which multiplying by zero would keep.
template <class T>
GS_INLINE Lanes<T> zero_if_lost(const Lanes<T>& alive, const Lanes<T>& value) {
  return if_equal<T>(alive, T(0), T(0), value);
}

/// Adds (k^2 diffusion - 2i k drift'U) exp(i k frequency'U) for each probe and harmonic k.
template <class Model>
GS_INLINE void probe(const Frame& frame, const ChainRows<Model>& rows, int first_channel) {
  using Real = typename Model::Real;
  using Value = Lanes<Real>;
  GS_ROLLED
  for (int index = 0; index < frame.probe_count; ++index) {
    const double* numbers = frame.probes + index * (2 * Model::kDim + 1);
    Value phase = Real(0);
    Value pull = Real(0);
    GS_ROLLED
    for (int i = 0; i < Model::kDim; ++i) {
      const Value u = load(rows.sample(first_channel + i));
      phase = phase + static_cast<Real>(numbers[i]) * u;
      pull = pull + static_cast<Real>(2 * numbers[Model::kDim + i]) * u;
    }
    const Value turn[2] = {cosine<Real>(phase), sine<Real>(phase)};
    Value wave[2] = {turn[0], turn[1]};
    GS_ROLLED
    for (int k = 1; k <= kHarmonics; ++k) {
      const auto even = static_cast<Real>(k * k * numbers[2 * Model::kDim]);
      const Value odd = static_cast<Real>(k) * pull;
      const int row = SumRows<Model>::kFirstProbe + 2 * (index * kHarmonics + k - 1);
      rows.add_to_sum(row, even * wave[0] + odd * wave[1]);
      rows.add_to_sum(row + 1, even * wave[1] - odd * wave[0]);
      const Value next = wave[0] * turn[0] - wave[1] * turn[1];
      wave[1] = wave[0] * turn[1] + wave[1] * turn[0];
      wave[0] = next;
    }
  }
}

template <class Model>
GS_INLINE void snapshot(const typename Model::Numbers& numbers, const Frame& frame,
                        const ChainRows<Model>& rows, const Lanes<typename Model::Real>* x,
                        int first_channel) {
  using Real = typename Model::Real;
  Lanes<Real> alive = load(rows.real(kAlive));
  repeat<Model::kDim>([&](int i) GS_LAMBDA {
    alive = unless_escaped<Real>(frame, in_units<Real>(frame, i, x[i]), alive);
  });
  repeat<Model::kDim>([&](int i) GS_LAMBDA {
    store(rows.sample(first_channel + i),
          zero_if_lost<Real>(alive, in_units<Real>(frame, i, x[i])));
  });
  store(rows.real(kAlive), alive);
  store(rows.real(kTallied), larger<Real>(load(rows.real(kTallied)), alive));
  if constexpr (Model::kObservables > 0) {
    Lanes<Real> observed[Model::kObservables];
    Model::observe(numbers, static_cast<Real>(frame.alpha), x, observed);
    repeat<Model::kObservables>([&](int i) GS_LAMBDA {
      rows.add_to_sum(SumRows<Model>::kFirstObservable + i, observed[i]);
    });
  }
}

template <class Model>
GS_INLINE void advance(const typename Model::Numbers& numbers, const Launch& launch, int first) {
  Stepper<Model> stepper(numbers, launch, first);
  Count next_snapshot = launch.next_snapshot;
  int taken = 0;
  for (Count step = launch.from; step < launch.to;) {
    Count stop = (step + kStepsPerFlush) / Model::kRoundSteps * Model::kRoundSteps;
    const Count segment_end = (step / kStepsPerSegment + 1) * kStepsPerSegment;
    stop = stop < segment_end ? stop : segment_end;
    stop = stop < launch.to ? stop : launch.to;
    stop = stop < next_snapshot ? stop : next_snapshot;
    stepper.advance(step, static_cast<int>(stop - step));
    step = stop;
    const bool is_snapshot = Model::kIterates == 1 && step == next_snapshot;
    stepper.each_chain([&](const Chain<Model>& chain, int place) GS_LAMBDA {
      const ChainRows<Model> rows{launch.chains, place};
      if (launch.summing) chain.flush_sums(rows);
      if (!is_snapshot) return;
      snapshot<Model>(numbers, launch.frame, rows, chain.iterate(), taken * Model::kDim);
      if ((launch.snapshots_left - taken - 1) % kSnapshotsPerProbe == 0) {
        probe<Model>(launch.frame, rows, taken * Model::kDim);
      }
    });
    if (!is_snapshot) continue;
    ++taken;
    next_snapshot += launch.thinning;
  }
  stepper.each_chain([&](Chain<Model>& chain, int place) GS_LAMBDA {
    chain.save({launch.chains, place});
  });
}

}  // namespace gpu_sweep::kernel
