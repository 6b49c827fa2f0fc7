#include "engine/engine.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "engine/conductor.hpp"

namespace gpu_sweep {
namespace {

/// A kernel, compiled and on every worker.
struct LoadedKernel {
  KernelSource source;
  std::vector<std::unique_ptr<Worker>> workers;
};

/// Turns the steps of a plan's passes into a share of the progress bar and a time left.
class ProgressMeter {
 public:
  ProgressMeter(const Plan& plan, Engine::Share share) : share_(share) {
    for (const RunPlan& run : plan.runs) {
      total_ += static_cast<double>(run.chains) * static_cast<double>(run.burn_in + run.steps);
      if (!run.curve) continue;
      total_ += kernel::kCurveIterates * static_cast<double>(run.curve->chains) *
                static_cast<double>(run.curve->record.back());
    }
  }

  Progress during(const Pass& pass, double steps, double seconds) const {
    const double done = done_ + weight(pass) * steps;
    const double fraction = share_.from + (share_.to - share_.from) * done / total_;
    const double gained = fraction - share_.from;
    return {fraction, pass.run.alpha, steps / seconds,
            gained > 0 ? (seconds_ + seconds) * (1 - fraction) / gained : -1};
  }

  void finish(const Pass& pass, double seconds) {
    done_ += weight(pass) * static_cast<double>(pass.chains) * static_cast<double>(pass.steps);
    seconds_ += seconds;
  }

 private:
  static double weight(const Pass& pass) {
    return pass.curve != nullptr ? kernel::kCurveIterates : 1;
  }

  Engine::Share share_;
  double total_ = 0, done_ = 0, seconds_ = 0;
};

}  // namespace

struct Engine::State {
  explicit State(RunOptions given) : options(std::move(given)), team(options.ranks), journal(team) {
    if (options.backend != Backend::cpu) try_gpus();
    if (!platform) team.together([&] { platform = cpu_platform(options); });
  }

  /// Ranks take the GPUs only if all of them can.
  void try_gpus() {
    try {
      team.together([&] { platform = cuda_platform(options); });
    } catch (const RunError& error) {
      if (options.backend == Backend::cuda || !options.devices.empty()) {
        throw RunError(fmt::format("cannot use the CUDA back end: {}", error.what()));
      }
      platform.reset();
      why_no_gpu = error.what();
    }
  }

  std::unique_ptr<LoadedKernel> load(const Model& model, const Plan& plan, bool curves) const {
    KernelVariant variant{plan.precision, plan.generator, curves};
    if (plan.residual && !curves) variant.residual_root = plan.root;
    auto kernel = std::make_unique<LoadedKernel>(LoadedKernel{write_kernel(model, variant)});
    team.together([&] { kernel->workers = platform->load(kernel->source); });
    return kernel;
  }

  const PassProgress& run_pass(const Pass& pass, const LoadedKernel& kernel,
                               std::uint64_t fingerprint, ProgressMeter& meter) {
    PassProgress& progress = journal.next_pass(fingerprint);
    Crew crew(pass, kernel.workers, team, progress, options.keep_final_states);
    conduct(pass, crew, team, journal, progress, [&](double steps) {
      return !options.on_progress ||
             options.on_progress(meter.during(pass, steps, progress.seconds));
    });
    meter.finish(pass, progress.seconds);
    return progress;
  }

  RunOptions options;
  Team team;
  Journal journal;
  std::unique_ptr<Platform> platform;
  std::string why_no_gpu;
};

Engine::Engine(RunOptions options) : state_(std::make_unique<State>(std::move(options))) {}
Engine::~Engine() = default;

Backend Engine::backend() const { return state_->platform->backend(); }
std::string Engine::compiler() const { return state_->platform->compiler(); }

std::string Engine::hardware() const {
  const int ranks = state_->team.size();
  return state_->platform->hardware() +
         (ranks > 1 ? fmt::format(", on each of {} ranks", ranks) : "");
}

std::string Engine::choice() const {
  const std::string why = state_->options.backend != Backend::automatic ? "as asked"
                          : backend() == Backend::cuda                  ? "since a GPU is ready"
                                                       : "since " + state_->why_no_gpu;
  return fmt::format("back end: {} ({}), {}", backend() == Backend::cuda ? "cuda" : "cpu",
                     hardware(), why);
}

double Engine::expected_steps_per_second(const Model& model, Precision precision) const {
  const double slowdown = precision == Precision::full    ? 3
                          : precision == Precision::mixed ? 1.5
                                                          : 1;
  double rate = state_->platform->operations_per_second() * state_->team.size() /
                (slowdown * operations_per_step(model));
  state_->team.share(rate);
  return rate;
}

void Engine::keep_checkpoints(const std::filesystem::path& file) {
  state_->journal.keep_in(file, state_->options.resume);
}

std::vector<RunTallies> Engine::simulate(const Model& model, const Plan& plan, Share share) {
  State& state = *state_;
  const auto kernel = state.load(model, plan, false);
  const bool has_curves = std::any_of(plan.runs.begin(), plan.runs.end(),
                                      [](const RunPlan& run) { return run.curve.has_value(); });
  const auto curve_kernel = has_curves ? state.load(model, plan, true) : nullptr;
  std::uint64_t fingerprint =
      state.journal.is_kept() ? fingerprint_of(kernel->source, plan, state.options, backend()) : 0;
  state.team.share(fingerprint);

  const auto pass_of = [&](const KernelSource& source, const RunPlan& run, bool is_curve) {
    return Pass(model, source, plan, run, is_curve, state.platform->granularity(source));
  };
  ProgressMeter meter(plan, share);
  std::vector<RunTallies> measured;
  for (const RunPlan& run : plan.runs) {
    const PassProgress& window =
        state.run_pass(pass_of(kernel->source, run, false), *kernel, fingerprint, meter);
    RunTallies& tallies = measured.emplace_back(RunTallies{window.groups, {}, window.seconds});
    if (state.options.keep_final_states) {
      tallies.final_states = Tensor{{run.chains, model.dim}, window.final_states};
    }
    if (!run.curve) continue;
    const Pass curves = pass_of(curve_kernel->source, run, true);
    tallies.curve_groups = state.run_pass(curves, *curve_kernel, fingerprint, meter).groups;
  }
  return measured;
}

}  // namespace gpu_sweep
