#pragma once

// Include after a lane type. The order in which chains take their steps, which changes no path.
//
// A CPU core looks only a few dozen operations ahead, and a step is a longer chain of operations
// that wait for each other. So a CPU thread holds several packs of lanes, and runs each stage of a
// step for all of them in turn. A GPU thread holds one chain, and these loops vanish.

#include "kernels/chain.hpp"

namespace gpu_sweep::kernel {

template <class Model>
class Stepper {
 public:
  /// Takes up to kPacks packs, from the chain `first` of the batch on.
  GS_INLINE Stepper(const typename Model::Numbers& numbers, const Launch& launch, int first)
      : numbers_(numbers),
        alpha_(static_cast<Real>(launch.frame.alpha)),
        first_(first),
        packs_(at_most<kPacks>((launch.chains.count - first + kLanes - 1) / kLanes)) {
    each_chain([&](Chain<Model>& chain, int place) GS_LAMBDA { chain.restore(launch, place); });
  }

  /// Calls visit(chain, its place in the batch).
  template <class Visit>
  GS_INLINE void each_chain(Visit&& visit) {
    each_pack([&](int p) GS_LAMBDA { visit(chains_[p], first_ + p * kLanes); });
  }

  /// Takes `count` steps, all in one segment, from `step` on; their sums replace the last call's.
  GS_INLINE void advance(Count step, int count) {
    each_pack([&](int p) GS_LAMBDA {
      chains_[p].clear_sums();
      if (step % kStepsPerSegment != 0) return;
      chains_[p].randomness().begin_segment(step / kStepsPerSegment);
    });
    Count round = step / kRound;
    int first = static_cast<int>(step % kRound);
    while (count > 0) {
      const int rounds = kRound == 1 || first == 0 ? count / kRound : 0;
      if (!kOverlaps && (kRound == 1 || rounds > 0)) {
        rounds_drawn_ahead(round, rounds);
        round += rounds;
        count -= rounds * kRound;
      } else {
        const int whole = kOverlaps && rounds > 0 ? rounds - 1 : 0;
        count -= whole * kRound;
        const int last = first + count < kRound ? first + count : kRound;
        each_pack([&](int p) GS_LAMBDA { rounds_in_turn(chains_[p], round, whole, first, last); });
        round += whole + 1;
        count -= last - first;
        first = 0;
      }
    }
  }

 private:
  using Real = typename Model::Real;
  using Round = typename Chain<Model>::Round;
  static constexpr int kRound = Model::kRoundSteps;
  /// The rounds whose draws are begun together. A batch reads the stream inside its step.
  static constexpr int kAhead =
      kAtLeastOne < Model::kBatch == 1 ? kBytesAhead / kPacks / sizeof(BegunRound<Model>) : 0 > ;
  /// Whether each round's steps are instead interleaved with the next one's draws. The two use
  /// different units of a core, but a data chain or a long vector would crowd its registers.
  static constexpr bool kOverlaps = kHasRoomForTwoRounds && Model::kBatch == 1 &&
                                    Model::DataChain::kWords == 0 && Model::kDim <= 8;

  /// For a positive `count`; a constant if kMost is 1.
  template <int kMost>
  GS_INLINE static int at_most(int count) {
    return kMost == 1 || count > kMost ? kMost : count;
  }

  template <class Body>
  GS_INLINE void each_pack(Body&& body) const {
    int p = 0;
    GS_ROLLED
    do body(p);
    while (++p < at_most<kPacks>(packs_));
  }

  template <int kStage = 0, class Body>
  GS_INLINE static void each_stage(Body&& body) {
    body(Constant<kStage>{});
    if constexpr (kStage + 1 < Model::kStages) each_stage<kStage + 1>(body);
  }

  GS_INLINE void rounds_drawn_ahead(Count first, int count) {
    GS_ROLLED
    for (int done = 0; done < count; done += kAhead) {
      const int rounds = at_most<kAhead>(count - done);
      BegunRound<Model> begun[kAhead][kPacks];
      each_pack([&](int p) GS_LAMBDA {
        Randomness<Model> randomness = chains_[p].randomness();
        GS_ROLLED
        for (int r = 0; r < rounds; ++r)
          randomness.begin_round(numbers_, first + done + r, begun[r][p]);
        chains_[p].randomness() = randomness;
      });
      GS_ROLLED
      for (int r = 0; r < rounds; ++r) take_round(begun[r]);
    }
  }

  GS_INLINE void take_round(const BegunRound<Model>* begun) {
    Round rounds[kPacks];
    each_pack([&](int p) GS_LAMBDA { rounds[p].finish(begun[p]); });
    repeat<kRound, kPacks == 1 ? kUnrollDraws : 1>([&](int slot) GS_LAMBDA {
      each_stage([&](auto stage) GS_LAMBDA {
        each_pack([&](int p) GS_LAMBDA {
          chains_[p].template step<decltype(stage)::value>(numbers_, alpha_, begun[p].data,
                                                           rounds[p], slot);
        });
      });
    });
  }

  /// Takes `whole` rounds, then the steps `first` to `last` - 1 of another. An unfinished round is
  /// drawn again when it is taken up, so a path does not depend on where it was paused.
  GS_INLINE void rounds_in_turn(Chain<Model>& chain, Count number, int whole, int first, int last) {
    Randomness<Model> randomness = chain.randomness();
    BegunRound<Model> begun;
    randomness.begin_round(numbers_, number, begun);
    if constexpr (kOverlaps) {
      GS_ROLLED
      for (int r = 1; r <= whole; ++r) {
        take_round(&begun);
        randomness.begin_round(numbers_, number + r, begun);
      }
    }
    if (last == kRound) chain.randomness() = randomness;
    Round round;
    round.finish(begun);
    GS_UNROLL_ON_DEVICE
    for (int slot = 0; slot < kRound; ++slot) {
      if (slot < first || slot >= last) continue;
      each_stage([&](auto stage) GS_LAMBDA {
        chain.template step<decltype(stage)::value>(numbers_, alpha_, begun.data, round, slot);
      });
    }
  }

  const typename Model::Numbers& numbers_;
  Real alpha_;
  int first_, packs_;
  Chain<Model> chains_[kPacks];
};

}  // namespace gpu_sweep::kernel
