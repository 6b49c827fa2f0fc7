#pragma once

// Include after a lane type. The state of a chain and its step, for a generated Model.

#include "kernels/data_chain.hpp"
#include "kernels/laws.hpp"
#include "kernels/operations.hpp"
#include "kernels/streams.hpp"

namespace gpu_sweep::kernel {

/// The rows of a batch's arrays that belong to one chain, or to one in each lane.
template <class Model>
struct ChainRows {
  using Real = typename Model::Real;
  static constexpr int kFirstMemory = kFirstIterate + Model::kIterates * Model::kDim;

  const Chains& chains;
  int chain;

  GS_INLINE Real* real(int row) const {
    return row_of(static_cast<Real*>(chains.reals), chains, row, chain);
  }
  GS_INLINE Real* iterate(int copy, int i) const {
    return real(kFirstIterate + copy * Model::kDim + i);
  }
  GS_INLINE Real* memory(int i) const { return real(kFirstMemory + i); }
  GS_INLINE Word* generator(int i) const { return row_of(chains.words, chains, i, chain); }
  GS_INLINE Word* state(int copy) const { return generator(Model::Stream::kStoredWords + copy); }
  GS_INLINE double* sum(int row) const { return row_of(chains.sums, chains, row, chain); }
  GS_INLINE Real* sample(int row) const {
    return row_of(static_cast<Real*>(chains.samples), chains, row, chain);
  }
  GS_INLINE void add_to_sum(int row, const Lanes<Real>& term) const {
    store(sum(row), load(sum(row)) + convert<double>(term));
  }
};

/// x += alpha (g + w), with everything it touches in registers while the model is small.
template <class Model>
class Chain {
 public:
  using Real = typename Model::Real;
  using Value = Lanes<Real>;
  using Stream = typename Model::Stream;
  using Data = typename Model::DataChain;
  static constexpr int kDim = Model::kDim, kBatch = Model::kBatch, kRound = Model::kRoundSteps;

  GS_INLINE Chain(const typename Model::Numbers& numbers, const Launch& launch, int chain)
      : numbers_(numbers),
        alpha_(static_cast<Real>(launch.frame.alpha)),
        stream_(launch.frame.keys, ChainId(launch.chains.first + chain)) {
    each_stored({launch.chains, chain},
                [](auto& value, const auto* address) GS_LAMBDA { value = load(address); });
  }

  GS_INLINE void save(const ChainRows<Model>& rows) {
    each_stored(rows, [](const auto& value, auto* address) GS_LAMBDA { store(address, value); });
  }

  GS_INLINE const Value* iterate() const { return x_[0]; }

  /// Takes `count` steps, all in one segment, from `step` on; their sums replace the last call's.
  GS_INLINE void advance(Count step, int count) {
    repeat<kDim>([&](int i) GS_LAMBDA {
      repeat<Model::kSummed>([&](int series) GS_LAMBDA { sums_[series][i] = Real(0); });
    });
    if (step % kStepsPerSegment == 0) stream_.begin_segment(step / kStepsPerSegment);
    Count round = step / kRound;
    int first = static_cast<int>(step % kRound);
    while (count > 0) {
      if (kRound == 1 || (first == 0 && count >= kRound)) {
        GS_ROLLED
        for (; count >= kRound; count -= kRound) whole_round(round++);
      } else {
        const int last = first + count < kRound ? first + count : kRound;
        partial_round(round++, first, last);
        count -= last - first;
        first = 0;
      }
    }
  }

  GS_INLINE void flush_sums(const ChainRows<Model>& rows) const {
    repeat<Model::kSummed>([&](int series) GS_LAMBDA {
      repeat<kDim>([&](int i) GS_LAMBDA { rows.add_to_sum(series * kDim + i, sums_[series][i]); });
    });
  }

 private:
  static constexpr int kStates = Data::kWords > 0 ? kBatch : 0;
  static constexpr int kOutputs = Model::kIterates + (Model::kResidual ? 1 : 0);
  static constexpr int kChainWords =
      Data::kWords + (Model::kRestarts ? Data::Stationary::kWords : 0);

  /// The randomness of a round. With a batch a round is one step, and the data are drawn by copy.
  struct Draws {
    Value noise[kAtLeastOne<kRound * Model::kNoiseDim>];
    Value inputs[kAtLeastOne<kRound * Model::kInputs>];
    Lanes<Word> moves[kAtLeastOne<kRound * kChainWords>];
  };

  template <class Visit>
  GS_INLINE void each_stored(const ChainRows<Model>& rows, Visit&& visit) {
    repeat<Model::kIterates>([&](int copy) GS_LAMBDA {
      repeat<kDim>([&](int i) GS_LAMBDA { visit(x_[copy][i], rows.iterate(copy, i)); });
    });
    repeat<kBatch * Model::kMemory>([&](int i) GS_LAMBDA { visit(memory_[i], rows.memory(i)); });
    repeat<kStates>([&](int copy) GS_LAMBDA { visit(state_[copy], rows.state(copy)); });
    repeat<Stream::kStoredWords>([&](int i)
                                     GS_LAMBDA { visit(stream_.stored()[i], rows.generator(i)); });
  }

  GS_INLINE void draw_data(Draws& draws) {
    Model::draw_inputs(numbers_, stream_, draws.inputs);
    draw<kRound * kChainWords, Word, Word>(stream_, RawWords{}, draws.moves);
  }

  GS_INLINE void draw_round(Count round, Draws& draws) {
    stream_.begin_round(round);
    Model::draw_noise(numbers_, stream_, draws.noise);
    if constexpr (kBatch == 1) draw_data(draws);
  }

  GS_INLINE void whole_round(Count round) {
    Draws draws;
    draw_round(round, draws);
    if constexpr (kRound <= kUnrollDraws) {
      repeat<kRound>([&](int slot) GS_LAMBDA { step(draws, slot); });
    } else {
      GS_ROLLED
      for (int slot = 0; slot < kRound; ++slot) step(draws, slot);
    }
  }

  /// An unfinished round is drawn again when it is taken up, so a path does not depend on where it
  /// was paused.
  GS_INLINE void partial_round(Count round, int first, int last) {
    const Stream at_start = stream_;
    Draws draws;
    draw_round(round, draws);
    GS_UNROLL_ON_DEVICE
    for (int slot = 0; slot < kRound; ++slot) {
      if (slot >= first && slot < last) step(draws, slot);
    }
    if (last < kRound) stream_ = at_start;
  }

  GS_INLINE Real stepsize(int copy) const { return copy == 1 ? 2 * alpha_ : alpha_; }

  /// The drift of every iterate, then the residual if there is one, for one copy of the data.
  GS_INLINE void evaluate(const Draws& draws, int slot, int copy, Value (*out)[kDim]) {
    Value inputs[kAtLeastOne<Model::kInputs>];
    Model::read_inputs(numbers_, draws.inputs, slot, memory_ + copy * Model::kMemory, inputs);
    Lanes<Word> state = 0U;
    Lanes<Word> next = 0U;
    if constexpr (kStates > 0) {
      const Lanes<Word>* words = draws.moves + slot * kChainWords;
      state = state_[copy];
      if constexpr (Model::kRestarts) {
        state = Data::Stationary::draw(numbers_.words, words + Data::kWords);
      }
      state_[copy] = next = Data::move(numbers_.words, state, words);
    }
    repeat<Model::kIterates>([&](int k) GS_LAMBDA {
      Model::drift(numbers_, stepsize(k), x_[k], inputs, convert<int>(state), convert<int>(next),
                   out[k], out[kOutputs - 1]);
    });
  }

  GS_INLINE void evaluate_batch(Draws& draws, Value (*mean)[kDim]) {
    const auto each = [](auto&& body) GS_LAMBDA {
      repeat<kOutputs>([&](int k)
                           GS_LAMBDA { repeat<kDim>([&](int i) GS_LAMBDA { body(k, i); }); });
    };
    each([&](int k, int i) GS_LAMBDA { mean[k][i] = Real(0); });
    GS_ROLLED
    for (int copy = 0; copy < kBatch; ++copy) {
      draw_data(draws);
      Value one[kOutputs][kDim];
      evaluate(draws, 0, copy, one);
      each([&](int k, int i)
               GS_LAMBDA { mean[k][i] = mean[k][i] + one[k][i] * (Real(1) / kBatch); });
    }
  }

  GS_INLINE void step(Draws& draws, int slot) {
    Value drift[kOutputs][kDim];
    if constexpr (kBatch == 1) {
      evaluate(draws, slot, 0, drift);
    } else {
      evaluate_batch(draws, drift);
    }
    Value noise[kAtLeastOne<Model::kNoiseDim>];
    Model::mix_noise(numbers_, draws.noise + slot * Model::kNoiseDim, noise);
    repeat<kDim>([&](int i) GS_LAMBDA {
      sums_[0][i] = sums_[0][i] + x_[0][i];
      if constexpr (Model::kResidual) sums_[1][i] = sums_[1][i] + drift[kOutputs - 1][i];
      if constexpr (Model::kIterates > 1) sums_[1][i] = sums_[1][i] + x_[1][i];
      repeat<Model::kIterates>([&](int k) GS_LAMBDA {
        if constexpr (Model::kNoiseDim > 0) drift[k][i] = drift[k][i] + noise[i];
        x_[k][i] = x_[k][i] + stepsize(k) * drift[k][i];
      });
    });
    repeat<Model::kIterates>([&](int k)
                                 GS_LAMBDA { Model::project(numbers_, stepsize(k), x_[k]); });
  }

  const typename Model::Numbers& numbers_;
  Real alpha_;
  Stream stream_;
  Value x_[Model::kIterates][kDim];
  /// The iterate, then the residual or, for curves, the second iterate.
  Value sums_[Model::kSummed][kDim];
  Value memory_[kAtLeastOne<kBatch * Model::kMemory>];
  Lanes<Word> state_[kAtLeastOne<kStates>];
};

}  // namespace gpu_sweep::kernel
