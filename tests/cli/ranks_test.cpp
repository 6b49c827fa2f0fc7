#include <csignal>

#include "command_test.hpp"

namespace gpu_sweep {
namespace {

/// Open MPI 4 and 5, kept to this machine, and willing to run in a container with few cores.
const Surroundings kLoopback{
    .environment = {{"OMPI_ALLOW_RUN_AS_ROOT", "1"},
                    {"OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"},
                    {"OMPI_MCA_rmaps_base_oversubscribe", "1"},
                    {"PRTE_MCA_rmaps_default_mapping_policy", ":oversubscribe"},
                    {"OMPI_MCA_mpi_yield_when_idle", "1"},
                    {"OMPI_MCA_pml", "ob1"},
                    {"OMPI_MCA_btl", "self,tcp"},
                    {"OMPI_MCA_btl_tcp_if_include", "lo"},
                    {"OMPI_MCA_oob_tcp_if_include", "lo"},
                    {"MPIEXEC_TIMEOUT", "300"},
                    {"LSAN_OPTIONS", "detect_leaks=0"}}};

Words ranks_of(int count, const Words& words) {
  return Words{"-n", std::to_string(count), GPU_SWEEP_BINARY} + words;
}

class Ranked : public Command {
 protected:
  void SetUp() override {
    if (std::string(GPU_SWEEP_MPIEXEC).empty()) GTEST_SKIP() << "built without MPI";
  }

  Finished launch(const Words& words) const {
    return Process(Words{GPU_SWEEP_MPIEXEC} + words, folder.path(), kLoopback).wait();
  }

  void expect_one_message(const Words& words, const std::string& part) const {
    const Finished finished = launch(words);
    EXPECT_EQ(finished.status, 2);
    EXPECT_EQ(error_messages(finished), 1) << finished.err;
    EXPECT_THAT(finished.err, testing::HasSubstr(part));
  }
};

TEST_F(Ranked, AnyNumberGivesTheSameNumbers) {
  const Words sweep =
      kLinear + Words{"--alpha", "0.1,0.05", "--chains", "50001", "--steps", "256", "--json"};
  const nlohmann::json alone = numbers_of(succeed(sweep).out);
  for (const int ranks : {1, 2, 3}) {
    const std::string out = "out" + std::to_string(ranks);
    const Finished finished = launch(ranks_of(ranks, sweep + Words{"--out", out}));
    ASSERT_EQ(finished.status, 0) << finished.err;
    EXPECT_EQ(numbers_of(finished.out), alone) << ranks;
    EXPECT_EQ(numbers_of(folder.read(out + "/result.json")), alone) << ranks;
  }
}

TEST_F(Ranked, TheyResumeWhatOneProcessBegan) {
  Process first = start(kLongRun + kToFolder + Words{"--threads", "1"}, kTerminal);
  ASSERT_TRUE(first.await_error_output(kSomeProgress));
  first.send(SIGTERM);
  ASSERT_EQ(first.wait().status, 1);
  const Finished resumed = launch(ranks_of(2, kLongRun + kToFolder + Words{"--resume"}));
  ASSERT_EQ(resumed.status, 0) << resumed.err;
  EXPECT_EQ(numbers_of(resumed.out), numbers_of(succeed(kLongRun).out));
}

TEST_F(Ranked, AnErrorOnAllGivesOneMessage) {
  expect_one_message(ranks_of(3, {"run", "--drift", "2x", "--alpha", "0.1"}), "2*x");
}

TEST_F(Ranked, AnErrorOnOneEndsThemAll) {
  expect_one_message(ranks_of(2, kQuickRun) + Words{":"} + ranks_of(1, {"run", "none.toml"}),
                     "rank 2: ");
  folder.write("file", "");
  expect_one_message(ranks_of(2, kQuickRun + Words{"--out", "file/out"}), "file/out");
}

TEST_F(Command, RanksThatCannotReachEachOtherDoNotEachRunEverything) {
  Surroundings unconnected = kLoopback;
  unconnected.environment.insert({{"SLURM_PROCID", "0"}, {"SLURM_STEP_NUM_TASKS", "2"}});
  const Finished finished = finish(kQuickRun, unconnected);
  EXPECT_EQ(finished.status, 1);
  EXPECT_THAT(finished.err, testing::HasSubstr("started as 2 ranks"));
}

}  // namespace
}  // namespace gpu_sweep
