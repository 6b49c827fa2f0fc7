#pragma once

// Include after a lane type. The state of a chain and its step, for a generated Model.

#include "kernels/operations.hpp"
#include "kernels/randomness.hpp"

namespace gpu_sweep::kernel {

/// x += alpha (g + w), for one chain in each lane. A step is taken in Model::kStages stages.
template <class Model>
class Chain {
 public:
  using Real = typename Model::Real;
  using Value = Lanes<Real>;
  using Numbers = typename Model::Numbers;
  static constexpr int kDim = Model::kDim, kBatch = Model::kBatch, kRound = Model::kRoundSteps;

  /// A round's draws, and what one stage of a step leaves for the next.
  struct Round {
    Value noise[kAtLeastOne<kRound * Model::kNoiseDim>];
    Value inputs[kAtLeastOne<kRound * Model::kInputs>];
    typename Model::Drift drifts[Model::kIterates];

    GS_INLINE void finish(const BegunRound<Model>& begun) {
      begun.noise.finish(noise);
      if constexpr (kBatch == 1) begun.data.inputs.finish(inputs);
    }
  };

  GS_INLINE void restore(const Launch& launch, int chain) {
    randomness_.identify(launch.frame.keys, launch.chains.first + chain);
    each_stored({launch.chains, chain},
                [](auto& value, const auto* address) GS_LAMBDA { value = load(address); });
  }

  GS_INLINE void save(const ChainRows<Model>& rows) {
    each_stored(rows, [](const auto& value, auto* address) GS_LAMBDA { store(address, value); });
  }

  GS_INLINE const Value* iterate() const { return x_[0]; }
  GS_INLINE Randomness<Model>& randomness() { return randomness_; }

  GS_INLINE void clear_sums() {
    repeat<Model::kSummed>([&](int series) GS_LAMBDA {
      repeat<kDim>([&](int i) GS_LAMBDA { sums_[series][i] = Real(0); });
    });
  }

  GS_INLINE void flush_sums(const ChainRows<Model>& rows) const {
    repeat<Model::kSummed>([&](int series) GS_LAMBDA {
      repeat<kDim>([&](int i) GS_LAMBDA { rows.add_to_sum(series * kDim + i, sums_[series][i]); });
    });
  }

  template <int kStage>
  GS_INLINE void step(const Numbers& numbers, Real alpha, const BegunData<Model>& data,
                      Round& round, int slot) {
    Value drift[kOutputs][kDim];
    if constexpr (kBatch == 1) {
      evaluate<kStage>(numbers, alpha, data, round, slot, 0, drift);
    } else {
      evaluate_batch(numbers, alpha, round, drift);
    }
    if constexpr (kStage == Model::kStages - 1) {
      update(numbers, alpha, round.noise + slot * Model::kNoiseDim, drift);
    }
  }

 private:
  static constexpr int kOutputs = Model::kIterates + (Model::kResidual ? 1 : 0);

  template <class Visit>
  GS_INLINE void each_stored(const ChainRows<Model>& rows, Visit&& visit) {
    repeat<Model::kIterates>([&](int copy) GS_LAMBDA {
      repeat<kDim>([&](int i) GS_LAMBDA { visit(x_[copy][i], rows.iterate(copy, i)); });
    });
    repeat<kBatch * Model::kMemory>([&](int i) GS_LAMBDA { visit(memory_[i], rows.memory(i)); });
    randomness_.each_stored(rows, visit);
  }

  GS_INLINE static Real stepsize(Real alpha, int copy) { return copy == 1 ? 2 * alpha : alpha; }

  /// The last stage gives the drift of every iterate, then the residual if there is one, for one
  /// copy of the data.
  template <int kStage>
  GS_INLINE void evaluate(const Numbers& numbers, Real alpha, const BegunData<Model>& data,
                          Round& round, int slot, int copy, Value (*out)[kDim]) {
    if constexpr (kStage == 0) {
      Model::correlate(numbers, round.inputs, slot, memory_ + copy * Model::kMemory);
    }
    repeat<Model::kIterates>([&](int k) GS_LAMBDA {
      round.drifts[k].template evaluate<kStage>(numbers, stepsize(alpha, k), x_[k], round.inputs,
                                                slot, data.states[slot], data.next_states[slot],
                                                out[k], out[kOutputs - 1]);
    });
  }

  GS_INLINE void evaluate_batch(const Numbers& numbers, Real alpha, Round& round,
                                Value (*mean)[kDim]) {
    static_assert(Model::kStages == 1);
    const auto each = [](auto&& body) GS_LAMBDA {
      repeat<kOutputs>([&](int k)
                           GS_LAMBDA { repeat<kDim>([&](int i) GS_LAMBDA { body(k, i); }); });
    };
    each([&](int k, int i) GS_LAMBDA { mean[k][i] = Real(0); });
    GS_ROLLED
    for (int copy = 0; copy < kBatch; ++copy) {
      BegunData<Model> data;
      randomness_.begin_data(numbers, copy, data);
      data.inputs.finish(round.inputs);
      Value one[kOutputs][kDim];
      evaluate<0>(numbers, alpha, data, round, 0, copy, one);
      each([&](int k, int i)
               GS_LAMBDA { mean[k][i] = mean[k][i] + one[k][i] * (Real(1) / kBatch); });
    }
  }

  GS_INLINE void update(const Numbers& numbers, Real alpha, const Value* units,
                        Value (*drift)[kDim]) {
    Value noise[kAtLeastOne<Model::kNoiseDim>];
    Model::mix_noise(numbers, units, noise);
    repeat<kDim>([&](int i) GS_LAMBDA {
      sums_[0][i] = sums_[0][i] + x_[0][i];
      if constexpr (Model::kResidual) sums_[1][i] = sums_[1][i] + drift[kOutputs - 1][i];
      if constexpr (Model::kIterates > 1) sums_[1][i] = sums_[1][i] + x_[1][i];
      repeat<Model::kIterates>([&](int k) GS_LAMBDA {
        if constexpr (Model::kNoiseDim > 0) drift[k][i] = drift[k][i] + noise[i];
        x_[k][i] = x_[k][i] + stepsize(alpha, k) * drift[k][i];
      });
    });
    repeat<Model::kIterates>([&](int k)
                                 GS_LAMBDA { Model::project(numbers, stepsize(alpha, k), x_[k]); });
  }

  Randomness<Model> randomness_;
  Value x_[Model::kIterates][kDim];
  /// The iterate, then the residual or, for curves, the second iterate.
  Value sums_[Model::kSummed][kDim];
  Value memory_[kAtLeastOne<kBatch * Model::kMemory>];
};

}  // namespace gpu_sweep::kernel
