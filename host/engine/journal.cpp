#include "engine/journal.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "engine/atomic_file.hpp"
#include "spec/text.hpp"

namespace gpu_sweep {
namespace {

using namespace std::chrono_literals;

void describe_run(archive::Writer& write, const RunPlan& run) {
  write(run.alpha, run.chains, run.burn_in, run.steps, run.thinning, run.centre, run.unit,
        run.escape_radius, run.starts, run.start_spread.value_or(Tensor()).data);
  for (const auto* axes : {&run.density_axes, &run.average_axes}) {
    for (const Axis& axis : *axes) write(axis.low, axis.high);
  }
  for (const Probe& probe : run.probes) write(probe.frequency, probe.drift, probe.diffusion);
  if (const auto& curve = run.curve) {
    write(curve->chains, curve->record, curve->starts, curve->coupling_offset,
          curve->extrapolation_weight);
  }
}

}  // namespace

void Journal::keep_in(const std::filesystem::path& file, bool resume) {
  file_ = file;
  passes_.clear();
  begun_ = 0;
  opened_ = Clock::now();
  next_save_ = opened_ + 1s;
  team_.together([&] {
    if (!team_.leads() || !resume || !std::filesystem::exists(file)) return;
    try {
      passes_ = decode_checkpoint(read_file(file));
    } catch (const InputError& error) {
      refuse(error.what());
    }
  });
  team_.share(passes_);
}

void Journal::refuse(const std::string& cause) const {
  throw InputError(
      fmt::format("{}: cannot resume from this checkpoint: {}; to start again, use "
                  "--force in place of --resume",
                  file_.value_or("").string(), cause));
}

PassProgress& Journal::next_pass(std::uint64_t fingerprint) {
  if (!is_kept()) {
    passes_.clear();
    begun_ = 0;
  }
  if (begun_ == passes_.size()) passes_.push_back({.fingerprint = fingerprint});
  if (passes_[begun_].fingerprint != fingerprint) {
    refuse("it is from another spec, data file or back end");
  }
  return passes_[begun_++];
}

bool Journal::is_save_due() const { return is_kept() && Clock::now() >= next_save_; }

// Saves are frequent at first, a minute apart in a long run, and never over a twentieth of the
// time.
void Journal::save() {
  if (!file_) return;
  const Clock::time_point before = Clock::now();
  write_atomically(*file_, encode_checkpoint(passes_));
  const Clock::time_point after = Clock::now();
  next_save_ = after + std::max(std::clamp<Clock::duration>((after - opened_) / 4, 1s, 60s),
                                20 * (after - before));
}

std::uint64_t fingerprint_of(const KernelSource& kernel, const Plan& plan,
                             const RunOptions& options, Backend backend) {
  archive::Writer write;
  write(backend, options.keep_final_states, kernel.text, kernel.numbers.near(),
        crc64(kernel.numbers.far()), kernel.words, plan.seed, plan.tile, plan.groups, plan.root,
        plan.other_roots);
  for (const RunPlan& run : plan.runs) describe_run(write, run);
  return crc64(write.take());
}

}  // namespace gpu_sweep
