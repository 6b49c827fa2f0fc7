#include <csignal>

#include "command_test.hpp"

namespace gpu_sweep {
namespace {

using testing::HasSubstr;

/// Hours, were it not stopped.
const Words kEndlessRun =
    kLinear + Words{"--alpha", "0.1", "--chains", "1e7", "--steps", "1e7", "--yes"};

TEST_F(Command, InterruptedAndKilledRunsResumeToTheSameNumbers) {
  const Words one_thread = kLongRun + kToFolder + Words{"--threads", "1"};
  Process first = start(one_thread, kTerminal);
  ASSERT_TRUE(first.await_error_output(kSomeProgress));
  first.send(SIGINT);
  const Finished interrupted = first.wait();
  EXPECT_EQ(interrupted.status, 1);
  EXPECT_EQ(interrupted.out, "");
  EXPECT_THAT(interrupted.err, HasSubstr("--resume"));
  EXPECT_FALSE(std::filesystem::exists(folder / "out/result.json"));
  expect_bad_input(one_thread, {"--resume", "--force"});
  expect_bad_input(one_thread + Words{"--resume", "--seed", "2"}, {"checkpoint"});

  Process second = start(one_thread + Words{"--resume"}, kTerminal);
  ASSERT_TRUE(second.await_error_output(kSomeProgress));
  second.send(SIGKILL);
  EXPECT_EQ(second.wait().status, 128 + SIGKILL);

  succeed(kLongRun + kToFolder + Words{"--resume", "--threads", "2"});
  EXPECT_EQ(numbers_of(folder.read("out/result.json")), numbers_of(succeed(kLongRun).out));
}

TEST_F(Command, TerminationSavesACheckpointAndDamageToItIsNoticed) {
  Process run = start(kEndlessRun + kToFolder, kTerminal);
  ASSERT_TRUE(run.await_error_output(kAnyProgress));
  run.send(SIGTERM);
  run.send(SIGTERM);
  EXPECT_EQ(run.wait().status, 1);

  std::string checkpoint = folder.read("out/checkpoint.gpu-sweep");
  ASSERT_FALSE(checkpoint.empty());
  checkpoint[checkpoint.size() / 2] ^= 1;
  folder.write("out/checkpoint.gpu-sweep", checkpoint);
  expect_bad_input(kEndlessRun + kToFolder + Words{"--resume"}, {"damaged"});
}

TEST_F(Command, AFolderInUseIsRefused) {
  Process run = start(kEndlessRun + kToFolder + Words{"--threads", "1"}, kTerminal);
  ASSERT_TRUE(run.await_error_output(kAnyProgress));
  const Finished second = finish(kQuickRun + kToFolder + Words{"--force"});
  EXPECT_EQ(second.status, 2);
  EXPECT_THAT(second.err, HasSubstr("another run"));
}

TEST_F(Command, AResultIsReplacedOnlyByForceAndSurvivesAFullDisk) {
  succeed(kQuickRun + kToFolder);
  const std::string first = folder.read("out/result.json");
  const Words again = kQuickRun + kToFolder + Words{"--seed", "2"};
  expect_bad_input(again, {"--force"});
  EXPECT_EQ(finish(again + Words{"--force"}, {.limits = {{RLIMIT_FSIZE, 2000}}}).status, 1);
  EXPECT_EQ(folder.read("out/result.json"), first);
  succeed(again + Words{"--force"});
  EXPECT_NE(numbers_of(folder.read("out/result.json")), numbers_of(first));
}

TEST_F(Command, AnUnwritableFolderIsFoundBeforeTheRun) {
  folder.write("file", "");
  expect_bad_input(kEndlessRun + Words{"--out", "file/out"}, {"file/out"},
                   {.limits = {{RLIMIT_CPU, 20}}});
}

}  // namespace
}  // namespace gpu_sweep
