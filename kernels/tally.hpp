#pragma once

// Include after a lane type. What one lane, or one SIMD register of them, adds to the tallies.

#include "kernels/math.hpp"

namespace gpu_sweep::kernel {

/// The chains `first`, `first` + `step`, ... below `end`, kLanes at a time.
struct ChainRange {
  int first, end, step;
};

template <int kCount, bool kPowers, class Real>
GS_INLINE void sum_strip_of(const TallyJob& job, const Strip& strip, const ChainRange& range,
                            Lanes<double>* totals) {
  using Value = Lanes<Real>;
  const Value lane = per_lane<Real>([](int l) { return static_cast<Real>(l); });
  for (int snapshot = 0; snapshot < job.snapshots; ++snapshot) {
    const auto channel = [&](int index) GS_LAMBDA {
      return row_of(static_cast<const Real*>(job.chains.samples), job.chains,
                    snapshot * job.channels + index, 0);
    };
    const Real* factors[3] = {channel(strip.factors[0]), channel(strip.factors[1]),
                              channel(strip.factors[2])};
    const Real* first = channel(strip.first);
    // Few enough terms that working precision loses nothing that the standard errors could show.
    Value sums[kCount];
    repeat<kCount>([&](int k) GS_LAMBDA { sums[k] = Real(0); });
    for (int chain = range.first; chain < range.end; chain += range.step) {
      Value product = Real(1);
      if constexpr (!kPowers) {
        if (strip.factor_count > 0) product = load(factors[0] + chain);
        if (strip.factor_count > 1) product = product * load(factors[1] + chain);
        if (strip.factor_count > 2) product = product * load(factors[2] + chain);
      }
      if (kLanes > 1 && range.end - chain < kLanes) {
        product = if_less<Real>(lane, static_cast<Real>(range.end - chain), product, Real(0));
      }
      repeat<kCount>([&](int k) GS_LAMBDA {
        const Value term = product * load(row_of(first, job.chains, kPowers ? 0 : k, chain));
        sums[k] = sums[k] + term;
        if constexpr (kPowers) product = term;
      });
    }
    repeat<kCount>([&](int k) GS_LAMBDA { totals[k] = totals[k] + convert<double>(sums[k]); });
  }
}

/// Adds a strip's sums over every snapshot of a range of chains to `totals`.
template <class Real>
GS_INLINE void sum_strip(const TallyJob& job, const Strip& strip, const ChainRange& range,
                         Lanes<double> (&totals)[Strip::kWidest]) {
  if (strip.powers) return sum_strip_of<Strip::kWidest, true, Real>(job, strip, range, totals);
  switch (strip.count) {
    case 1: return sum_strip_of<1, false, Real>(job, strip, range, totals);
    case 2: return sum_strip_of<2, false, Real>(job, strip, range, totals);
    case 3: return sum_strip_of<3, false, Real>(job, strip, range, totals);
    default: return sum_strip_of<4, false, Real>(job, strip, range, totals);
  }
}

/// Finds the cells of a histogram that samples fall in.
template <class Real>
class CellFinder {
 public:
  GS_INLINE CellFinder(const TallyJob& job, const Histogram& histogram)
      : job_(job), is_joint_(histogram.axis_count == 2), lost_cell_(histogram.cells) {
    repeat<2>([&](int k) GS_LAMBDA {
      const HistogramAxis& axis = histogram.axes[k];
      axes_[k] = {axis.channel, axis.bins + 2, static_cast<Real>(axis.low),
                  static_cast<Real>(axis.bins_per_unit), static_cast<Real>(axis.bins + 1)};
    });
  }

  GS_INLINE Lanes<int> operator()(int snapshot, int chain) const {
    Lanes<int> cell = along(axes_[0], snapshot, chain);
    if (is_joint_) cell = cell * axes_[1].cells + along(axes_[1], snapshot, chain);
    const auto* reals = static_cast<const Real*>(job_.chains.reals);
    return if_equal<int>(convert<int>(load(row_of(reals, job_.chains, kAlive, chain))), 0,
                         lost_cell_, cell);
  }

 private:
  struct Axis {
    int channel, cells;
    Real low, scale, last;
  };

  GS_INLINE Lanes<int> along(const Axis& axis, int snapshot, int chain) const {
    const Lanes<Real> u = load(row_of(static_cast<const Real*>(job_.chains.samples), job_.chains,
                                      snapshot * job_.channels + axis.channel, chain));
    const Lanes<Real> place = (u - axis.low) * axis.scale + Real(1);
    return convert<int>(smaller<Real>(larger<Real>(Real(0), place), axis.last));
  }

  const TallyJob& job_;
  bool is_joint_;
  int lost_cell_;
  Axis axes_[2];
};

}  // namespace gpu_sweep::kernel
