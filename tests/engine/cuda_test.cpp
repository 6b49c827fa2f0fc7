#include <gmock/gmock.h>

#include "engine/simulation.hpp"

#if defined(GPU_SWEEP_HAS_CUDA)
#define THRUST_DEVICE_SYSTEM THRUST_DEVICE_SYSTEM_CPP
#include <thrust/execution_policy.h>
#include <thrust/tabulate.h>

#include <future>
#include <regex>

#include "engine/cuda/nvrtc.hpp"
#include "kernels/cuda/merge_slots.hpp"
#endif

namespace gpu_sweep {
namespace {

#if defined(GPU_SWEEP_HAS_CUDA)

TEST(Nvrtc, CompilesEveryExampleWithoutLocalMemory) {
  const Nvrtc nvrtc;
  const std::regex local_memory("[1-9][0-9]* bytes (stack frame|spill)");
  std::set<std::string> seen;
  for (const auto& entry : std::filesystem::recursive_directory_iterator("examples")) {
    if (entry.path().extension() != ".toml") continue;
    Spec spec = load_spec(entry.path());
    for (const auto& [name, values] : spec.sweep.params) spec.params[name] = values.back();
    const Model model = build_model(spec);
    KernelVariant variant{Precision::single, Generator::philox, !spec.sweep.record.empty()};
    if (!variant.curves) variant.residual_root = model.root_guess;
    const KernelSource kernel = write_kernel(model, variant);
    if (!seen.insert(kernel.text).second) continue;
    std::vector<std::future<Nvrtc::Compiled>> builds;
    for (const int architecture : {80, 90, 100}) {
      builds.push_back(std::async(
          std::launch::async, [&, architecture] { return nvrtc.compile(kernel, architecture); }));
    }
    for (auto& build : builds) {
      const std::string report = build.get().report;
      EXPECT_THAT(report, testing::HasSubstr("bytes stack frame"));
      EXPECT_TRUE(model.dim > 16 || !std::regex_search(report, local_memory)) << entry << report;
    }
  }
  EXPECT_GT(seen.size(), 10);
}

TEST(Nvrtc, SaysWhatToInstall) {
  const ScopedVariable home("CUDA_HOME", "/no/such/toolkit");
  EXPECT_THAT([] { Nvrtc(); },
              testing::ThrowsMessage<RunError>(testing::HasSubstr("install CUDA")));
}

TEST(Reductions, MergeSlotsIntoTheGroupsOfTheirTiles) {
  std::vector<double> slots(22);
  for (std::size_t i = 0; i < slots.size(); ++i) slots[i] = i % 2 == 0 ? 1 << (i / 2) : 1;
  const kernel::TallyJob job{
      .tile = 8, .groups = 3, .piece = 4, .slots = 11, .sum_count = 2, .sums = slots.data()};
  std::vector<double> merged(6);
  thrust::tabulate(thrust::host, merged.begin(), merged.end(), kernel::MergeSlots{job});
  EXPECT_THAT(merged, testing::ElementsAre(0b00011000011, 4, 0b01100001100, 4, 0b10000110000, 3));
}

#else

TEST(Nvrtc, CompilesEveryExampleWithoutLocalMemory) { GTEST_SKIP() << "needs the CUDA Toolkit"; }

#endif

using ManyChains = OnTarget;

// Were chain numbers cut to 32 bits, the second 2^32 chains would repeat the first.
TEST_P(ManyChains, PastTwoToThe32AreCountedAndDistinct) {
  Simulation simulation(model_of("drift", "-x"), 1, std::uint64_t{1} << 32U, 1);
  simulation.plan.tile = 1024;
  const auto histogram = [&] {
    Engine engine({.backend = GetParam().backend});
    const Tally total = total_of(engine.simulate(simulation.model, simulation.plan, {})[0].groups);
    const auto chains = static_cast<double>(simulation.run().chains);
    EXPECT_EQ(total.counts[TallyLayout::chains()], simulation.run().chains);
    EXPECT_EQ(total.sums[simulation.layout().survivors()], chains);
    EXPECT_NEAR(total.sums[simulation.layout().moment(1, std::array<std::size_t, 2>{})] / chains, 1,
                4.5 * std::sqrt(2 / chains));
    return total.counts;
  };
  const std::vector<std::uint64_t> first = histogram();
  simulation.run().chains *= 2;
  const std::vector<std::uint64_t> both = histogram();
  const std::size_t middle = simulation.layout().density(0) + TallyLayout::kBins / 2;
  EXPECT_NE(both[middle], 2 * first[middle]);
}

INSTANTIATE_TEST_SUITE_P(, ManyChains, testing::Values(kCuda), testing::PrintToStringParamName());

}  // namespace
}  // namespace gpu_sweep
