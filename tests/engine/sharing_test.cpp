#include <gmock/gmock.h>

#include <barrier>
#include <future>

#include "engine/atomic_file.hpp"
#include "engine/checkpoint.hpp"
#include "engine/simulation.hpp"
#include "spec/scratch_folder.hpp"

namespace gpu_sweep {
namespace {

using Sharing = OnTarget;
using testing::HasSubstr;
using testing::ThrowsMessage;

/// Ranks that are threads of this process.
class ThreadRank final : public Ranks {
 public:
  struct Room {
    explicit Room(int size) : meeting(size), messages(size) {}
    std::barrier<> meeting;
    std::vector<std::string> messages;
  };

  ThreadRank(Room& room, int rank) : room_(room), rank_(rank) {}
  int rank() const override { return rank_; }
  int size() const override { return static_cast<int>(room_.messages.size()); }
  int local_rank() const override { return rank(); }
  int local_size() const override { return size(); }
  std::string broadcast(const std::string& bytes) override { return exchange(bytes)[0]; }
  std::vector<std::string> gather(const std::string& bytes) override {
    std::vector<std::string> all = exchange(bytes);
    return rank_ == 0 ? all : std::vector<std::string>();
  }

 private:
  std::vector<std::string> exchange(const std::string& bytes) {
    room_.messages[rank_] = bytes;
    room_.meeting.arrive_and_wait();
    std::vector<std::string> all = room_.messages;
    room_.meeting.arrive_and_wait();
    return all;
  }

  Room& room_;
  int rank_;
};

template <class Task>
void on_ranks(int size, const Task& task) {
  ThreadRank::Room room(size);
  std::vector<std::future<void>> ranks(size);
  for (int rank = 0; rank < size; ++rank) {
    ranks[rank] = std::async(std::launch::async, [&, rank] {
      ThreadRank self(room, rank);
      task(self);
    });
  }
  for (std::future<void>& rank : ranks) rank.get();
}

Simulation lossy_simulation(std::uint64_t chains, std::uint64_t steps) {
  Simulation simulation(model_of("drift", "-x^3"), 0.5, chains, steps);
  simulation.run().thinning = 16;
  return simulation;
}

std::vector<Tally> groups_with(const Simulation& simulation, const RunOptions& options,
                               const std::filesystem::path& checkpoint = {}) {
  Engine engine(options);
  if (!checkpoint.empty()) engine.keep_checkpoints(checkpoint);
  return engine.simulate(simulation.model, simulation.plan, {}).at(0).groups;
}

TEST_P(Sharing, ThreadsAndRanksGiveTheSameBits) {
  const Backend backend = GetParam().backend;
  const Simulation simulation = lossy_simulation(backend == Backend::cuda ? 7'000'001 : 7001, 100);
  const std::vector<Tally> alone = groups_with(simulation, {.backend = backend, .threads = 1});
  EXPECT_EQ(total_of(alone).counts[TallyLayout::chains()], simulation.plan.runs[0].chains);
  EXPECT_TRUE(groups_with(simulation, {.backend = backend, .threads = 5}) == alone);
  on_ranks(3, [&](Ranks& ranks) {
    EXPECT_TRUE(groups_with(simulation, {.backend = backend, .threads = 2, .ranks = &ranks}) ==
                alone);
  });
}

TEST_P(Sharing, AnInterruptedRunResumesToTheSameBits) {
  const Backend backend = GetParam().backend;
  // Few, long chains, so that batches are in hand when the run stops.
  Simulation simulation = lossy_simulation(backend == Backend::cuda ? 200'000 : 90, 1 << 24);
  simulation.run().alpha = 0.01;
  simulation.run().thinning = 4096;
  const ScratchFolder folder;
  const std::filesystem::path file = folder.path() / "checkpoint";
  RunOptions stopping{.backend = backend, .threads = 3, .resume = true};
  stopping.on_progress = [](const Progress&) { return false; };
  EXPECT_THROW(groups_with(simulation, stopping, file), Interrupted);
  const Checkpoint saved = decode_checkpoint(read_file(file));
  EXPECT_FALSE(saved.at(0).paused.empty() && saved.at(0).merged_batches == 0);

  const std::vector<Tally> unbroken = groups_with(simulation, {.backend = backend});
  on_ranks(2, [&](Ranks& ranks) {
    const RunOptions resuming{.backend = backend, .threads = 1, .resume = true, .ranks = &ranks};
    EXPECT_TRUE(groups_with(simulation, resuming, file) == unbroken);
  });

  const auto resume = [&] { groups_with(simulation, stopping, file); };
  ++simulation.plan.seed;
  EXPECT_THAT(resume, ThrowsMessage<InputError>(HasSubstr("another spec")));
  std::string bytes = read_file(file);
  bytes[bytes.size() / 2] ^= 1;
  write_atomically(file, bytes);
  EXPECT_THAT(resume, ThrowsMessage<InputError>(HasSubstr("damaged")));
}

TEST_P(Sharing, AnErrorOnOneRankEndsThemAll) {
  on_ranks(3, [&](Ranks& ranks) {
    RunOptions options{.backend = GetParam().backend, .ranks = &ranks};
    options.on_progress = [&](const Progress&) {
      if (ranks.rank() == 2) throw RunError("the disk is on fire");
      return true;
    };
    EXPECT_THAT([&] { groups_with(lossy_simulation(100, 100), options); },
                ThrowsMessage<RunError>(HasSubstr("on rank 2: the disk is on fire")));
  });
}

INSTANTIATE_TEST_SUITE_P(, Sharing, testing::Values(kNative, kCuda),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace gpu_sweep
