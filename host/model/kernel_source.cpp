#include "model/kernel_source.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>

#include "gpu_sweep/errors.hpp"
#include "kernels/layout.hpp"
#include "model/alias_table.hpp"
#include "model/function_writer.hpp"
#include "model/lowering.hpp"

namespace gpu_sweep {
namespace {

constexpr const char* kModelPattern = R"(
namespace gpu_sweep::kernel {{
struct Model {{
  using Real = {real};
  using Noise = {noise_real};
  using Value = Lanes<Real>;
  using Stream = {stream};
  using DataChain = {chain};
  using Numbers = kernel::Numbers<Real, {near}>;
  static constexpr int kDim = {dim}, kIterates = {iterates}, kSummed = {summed}, kBatch = {batch};
  static constexpr int kRoundSteps = {round}, kNoiseDim = {noise_dim}, kInputs = {inputs};
  static constexpr int kMemory = {memory}, kObservables = {observables};
  static constexpr bool kResidual = {residual}, kRestarts = {restarts};

  GS_INLINE static void draw_noise(const Numbers& numbers, Stream& stream, Value* draws) {{
{draw_noise}  }}
  GS_INLINE static void mix_noise(const Numbers& numbers, const Value* units, Value* noise) {{
{mix_noise}  }}
  GS_INLINE static void draw_inputs(const Numbers& numbers, Stream& stream, Value* draws) {{
{draw_inputs}  }}
  GS_INLINE static void read_inputs(const Numbers& numbers, const Value* draws, int slot,
                                    Value* memory, Value* inputs) {{
{read_inputs}  }}
  GS_INLINE static void drift(const Numbers& numbers, Real alpha, const Value* x,
                              const Value* inputs, const Lanes<int>& state,
                              const Lanes<int>& next_state, Value* drift, Value* residual) {{
{drift}  }}
  GS_INLINE static void project(const Numbers& numbers, Real alpha, Value* x) {{
{project}  }}
  GS_INLINE static void observe(const Numbers& numbers, Real alpha, const Value* x, Value* out) {{
{observe}  }}
}};
}}
)";

std::size_t count_inputs(const Model& model) {
  std::size_t count = 0;
  for (const Source& input : model.inputs) count += input.dim;
  for (const Coin& coin : model.coins) count += model.graph[coin.uniform].size();
  return count;
}

/// Enough steps that a round wastes no random bits, while its code and its draws stay small.
std::size_t choose_round_steps(const Model& model, const KernelVariant& variant) {
  constexpr std::size_t kMostDraws = 32;
  // xoshiro is for CPUs, whose compilers are slower.
  const double most_operations = variant.generator == Generator::philox ? 1500 : 500;
  if (model.batch > 1) return 1;
  const std::size_t draws =
      std::max({model.noise ? model.dim : 0, count_inputs(model), std::size_t{1}});
  const bool has_wide_blocks = variant.generator == Generator::philox &&
                               variant.precision != Precision::full &&
                               (model.noise || !model.inputs.empty());
  const std::size_t without_waste = has_wide_blocks ? 16 : 4;
  const double operations = operations_per_step(model);
  std::size_t steps = 1;
  while (steps * draws % without_waste != 0 && 2 * steps * draws <= kMostDraws &&
         static_cast<double>(2 * steps) * operations <= most_operations) {
    steps *= 2;
  }
  return steps;
}

class KernelWriter {
 public:
  KernelWriter(const Model& model, const KernelVariant& variant)
      : model_(model),
        variant_(variant),
        graph_(model.graph),
        kernel_{.numbers = KernelNumbers(variant.precision == Precision::single),
                .dim = model.dim,
                .round_steps = choose_round_steps(model, variant)} {}

  KernelSource write() {
    const auto [draw_noise, noise] = add_noise();
    for (const Source& input : model_.inputs) add_input(input);
    for (const Coin& coin : model_.coins) add_coin(coin);
    const std::string chain = add_chain();
    check_data_size();

    FunctionWriter writer(graph_, function_inputs(), kernel_.numbers);
    const auto function = [&](const std::vector<NodeId>& outputs,
                              const std::vector<std::string>& targets) {
      return writer.write(lower(graph_, model_, outputs), targets);
    };
    const std::string drift = function(drift_outputs(), {"drift", "residual"});
    const std::string mix_noise = noise ? function({*noise}, {"noise"}) : "";
    const std::string project = model_.projection ? function({*model_.projection}, {"x"}) : "";
    std::vector<NodeId> observables;
    for (const auto& named : model_.observables) observables.push_back(named.second);
    const std::string observe =
        observables.empty() ? "" : function({graph_.stack(observables)}, {"out"});

    const std::size_t iterates = variant_.curves ? kernel::kCurveIterates : 1;
    const bool is_philox = variant_.generator == Generator::philox;
    kernel_.calls_library |= writer.calls_library();
    kernel_.real_rows = kernel::kFirstIterate + iterates * model_.dim + model_.batch * memory_;
    kernel_.word_rows = (is_philox ? 0 : 4) + (model_.chain ? model_.batch : 0);
    kernel_.operations_per_step = static_cast<double>(iterates) * operations_per_step(model_);
    using fmt::arg;
    kernel_.text = fmt::format(
        fmt::runtime(kModelPattern), arg("real", kernel_.numbers.is_single() ? "float" : "double"),
        arg("noise_real", variant_.precision == Precision::full ? "double" : "float"),
        arg("stream", is_philox ? "Philox" : "Xoshiro"), arg("chain", chain),
        arg("near", kernel_.numbers.near_count()), arg("dim", model_.dim),
        arg("iterates", iterates), arg("summed", variant_.curves || variant_.residual_root ? 2 : 1),
        arg("batch", model_.batch), arg("round", kernel_.round_steps),
        arg("noise_dim", model_.noise ? model_.dim : 0), arg("inputs", input_count_),
        arg("memory", memory_), arg("observables", observables.size()),
        arg("residual", variant_.residual_root.has_value()), arg("restarts", restarts()),
        arg("draw_noise", draw_noise), arg("mix_noise", mix_noise),
        arg("draw_inputs", draw_inputs_), arg("read_inputs", read_inputs_), arg("drift", drift),
        arg("project", project), arg("observe", observe));
    return std::move(kernel_);
  }

 private:
  std::string draw(const Source& source, std::size_t offset, std::string arguments = "") {
    constexpr std::array kLaws{"",        "Gaussian", "Rademacher", "Uniform", "Exponential",
                               "Laplace", "StudentT"};
    if (source.law == Law::student_t) {
      kernel_.calls_library = true;
      const std::string inverse = kernel_.numbers.add(1 / source.df);
      arguments = fmt::format("Noise({}), Noise({})", inverse, kernel_.numbers.add(source.df - 2));
    }
    return fmt::format(
        "    draw<kRoundSteps * {}, Noise, Real>(stream, {}<Noise>{{{}}}, draws + kRoundSteps * "
        "{});\n",
        source.dim, kLaws.at(static_cast<std::size_t>(source.law)), arguments, offset);
  }

  /// The statement that draws the noise, and the node that mixes those draws.
  std::pair<std::string, std::optional<NodeId>> add_noise() {
    if (!model_.noise) return {};
    const Source& noise = *model_.noise;
    const double variance = noise.covariance[0];
    const bool is_isotropic = graph_[graph_[noise.value].operands.back()].shape.empty();
    const bool fits_a_float = variance > 1e-20 && variance < 1e20;
    if (noise.law != Law::gaussian || !is_isotropic || !fits_a_float) {
      return {draw(noise, 0), noise.value};
    }
    return {draw(noise, 0, fmt::format("Noise({})", kernel_.numbers.add(variance))), noise.units};
  }

  /// `update` is the start of an assignment that the fresh draw completes.
  void read_input(NodeId input, std::size_t size, const std::string& update) {
    read_inputs_ += fmt::format(
        "    repeat<{0}>([&](int i) GS_LAMBDA {{\n"
        "      inputs[{1} + i] = {2}draws[kRoundSteps * {1} + slot * {0} + i];\n    }});\n",
        size, input_count_, update);
    inputs_[input] = {"inputs", input_count_};
    input_count_ += size;
  }

  void add_input(const Source& input) {
    draw_inputs_ += draw(input, input_count_);
    std::string update;
    if (const double rho = input.correlation; rho != 0) {
      // As a decay and a gain, which keep their relative accuracy as rho nears 1.
      const std::string decay = kernel_.numbers.add(1 - rho);
      update = fmt::format("memory[{0} + i] = memory[{0} + i] - {1} * memory[{0} + i] + {2} * ",
                           memory_, decay, kernel_.numbers.add(std::sqrt(1 - rho * rho)));
      memory_ += input.dim;
    }
    read_input(input.units, input.dim, update);
  }

  void add_coin(const Coin& coin) {
    const std::size_t size = graph_[coin.uniform].size();
    draw_inputs_ += fmt::format(
        "    draw<kRoundSteps * {}, Real, Real>(stream, Coin<Real>{{}}, draws + kRoundSteps * "
        "{});\n",
        size, input_count_);
    read_input(coin.uniform, size, "");
  }

  bool restarts() const {
    return model_.chain && model_.chain->iid && model_.drift_varies_with(varies::kNextState);
  }

  std::string add_chain() {
    if (!model_.chain) return "NoChain";
    const DataChain& chain = *model_.chain;
    std::vector<std::uint32_t>& words = kernel_.words;
    const std::size_t states = chain.states();
    // Independent draws of s alone are a chain that never stays.
    const bool moves = !chain.iid || restarts();
    const bool is_even =
        !chain.transition && std::adjacent_find(chain.stationary.begin(), chain.stationary.end(),
                                                std::not_equal_to()) == chain.stationary.end();
    if (!is_even) append_alias_table(chain.stationary, words);
    const std::size_t next = words.size();
    if (moves && chain.transition) {
      for (std::size_t row = 0; row < states; ++row) {
        append_alias_table(std::span(chain.transition->data).subspan(row * states, states), words);
      }
    } else {
      words.push_back(static_cast<std::uint32_t>(std::ldexp(moves ? chain.stay : 0, 32)));
    }
    words.resize(words.size() + kernel::kShortTable);
    return fmt::format("{}<{}, {}, {}>", moves && chain.transition ? "DenseChain" : "StickyChain",
                       states, is_even ? -1 : 0, next);
  }

  /// These live on a CPU thread's stack.
  void check_data_size() const {
    constexpr std::size_t kMostDataValues = 8192;
    if (model_.batch * memory_ + input_count_ <= kMostDataValues) return;
    throw InputError(fmt::format(
        "model: a chain may hold {} random inputs, counting each correlated one for every copy in "
        "the batch; use a smaller batch or fewer inputs",
        kMostDataValues));
  }

  std::map<NodeId, FunctionWriter::Input> function_inputs() const {
    using Kind = FunctionWriter::Input::Kind;
    auto inputs = inputs_;
    inputs[model_.x] = {"x"};
    inputs[model_.alpha] = {"alpha", 0, Kind::scalar};
    inputs[model_.state] = {"state", 0, Kind::integer};
    inputs[model_.next_state] = {"next_state", 0, Kind::integer};
    if (model_.noise) inputs[model_.noise->units] = {"units"};
    return inputs;
  }

  std::vector<NodeId> drift_outputs() {
    if (!variant_.residual_root) return {model_.drift};
    if (!model_.drift_varies_with(varies::kData)) return {model_.drift, model_.drift};
    const NodeId root = graph_.table(Tensor::vector(*variant_.residual_root));
    const NodeId at_root = graph_.substitute(model_.drift, {{model_.x, root}});
    return {model_.drift, graph_.subtract(model_.drift, at_root)};
  }

  const Model& model_;
  const KernelVariant& variant_;
  Graph graph_;
  KernelSource kernel_;
  std::map<NodeId, FunctionWriter::Input> inputs_;
  std::string draw_inputs_, read_inputs_;
  std::size_t input_count_ = 0, memory_ = 0;
};

}  // namespace

KernelSource write_kernel(const Model& model, const KernelVariant& variant) {
  return KernelWriter(model, variant).write();
}

double operations_per_step(const Model& model) {
  constexpr double kPerDraw = 25;
  constexpr double kPerCoordinate = 3;
  const auto dim = static_cast<double>(model.dim);
  const auto draws = static_cast<double>(count_inputs(model) + (model.chain ? 1 : 0));
  double total = static_cast<double>(model.batch) *
                     (kPerDraw * draws + count_operations(model.graph, {model.drift})) +
                 kPerCoordinate * dim;
  if (model.noise) total += kPerDraw * dim + count_operations(model.graph, {model.noise->value});
  if (model.projection) total += count_operations(model.graph, {*model.projection});
  return total;
}

}  // namespace gpu_sweep
