#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "engine/simulation.hpp"
#include "model/random_formula.hpp"

namespace gpu_sweep {
namespace {

using Formulas = OnTarget;

/// Holds the end of every noiseless chain to the evaluator's.
void expect_paths(const Simulation& simulation, const Target& target, double tolerance,
                  const std::vector<std::string>& labels = {}) {
  const Tensor states = simulation.states_on(target);
  const Model& model = simulation.model;
  const RunPlan& run = simulation.plan.runs[0];
  for (std::size_t chain = 0; chain < run.chains; ++chain) {
    const std::vector<double>& start = run.starts[chain % run.starts.size()];
    std::vector<double> x = start;
    for (std::size_t step = 0; step < run.steps; ++step) {
      const std::vector<double> drift = value_at(model, model.drift, x);
      for (std::size_t i = 0; i < x.size(); ++i) x[i] += run.alpha * drift[i];
      if (model.projection) x = value_at(model, *model.projection, x);
    }
    for (std::size_t i = 0; i < x.size(); ++i) {
      EXPECT_NEAR(states(chain, i), x[i], tolerance * (1 + std::abs(x[i])))
          << (labels.empty() ? std::to_string(i) : labels[i]) << " from " << start[0] << ", "
          << start[1 % start.size()];
    }
  }
}

// A library that turned NaN or infinity into a number would hide divergence.
TEST_P(Formulas, FunctionsMatchTheEvaluatorOnOrdinaryAndSpecialValues) {
  const std::vector<std::string> calls{
      "x[0]",       "x[1]",           "exp(u)",        "log(u)",     "log1p(u)", "expm1(u)",
      "sqrt(u)",    "sin(u)",         "cos(u)",        "atan(u)",    "sinh(u)",  "cosh(u)",
      "tanh(u)",    "erf(u)",         "abs(u)",        "sign(u)",    "relu(u)",  "u^3",
      "u^-2",       "sigmoid(u)",     "softplus(u)",   "abs(u)^1.3", "u^odd",    "2^u",
      "abs(u)^0.5", "max(u, -5)^1.3", "clip(u, -1, 1)"};
  std::vector<std::string> entries{"0", "0"};
  for (std::size_t i = 2; i < calls.size(); ++i) {
    entries.push_back(fmt::format("where({0} == {0}, clip({0}, -1e30, 1e30), -77)", calls[i]));
  }
  Simulation simulation(
      model_of("drift", fmt::format("[{}]", fmt::join(entries, ",\n")),
               "[model.let]\nu = 'x[0]/x[1]'\n[params]\nodd = 3\n[noise]\nlaw = 'none'"),
      1, 0, 1);
  RunPlan& run = simulation.run();
  run.unit.assign(calls.size(), 1e30);
  run.starts.clear();
  const auto add = [&](double numerator, double denominator) {
    run.starts.emplace_back(calls.size(), 0)[0] = numerator;
    run.starts.back()[1] = denominator;
  };
  for (const double u : {0.0, 0x1p-20, 0.25, 0.625, 1.0, 1.5, 3.0, 7.5, 20.0, 200.0, 1100.0}) {
    add(u, 1);
    if (u != 0) add(-u, 1);
  }
  for (const double numerator : {-1, 0, 1}) add(numerator, 0);
  run.chains = run.starts.size();
  // Without fused multiply-add, the reduction of an angle is as good as the angle's own rounding.
  const double angle_factor = GetParam().cpu_flags.empty() ? 1 : 100;
  expect_paths(simulation, GetParam(), 3e-6 * angle_factor, calls);
  simulation.plan.precision = Precision::full;
  expect_paths(simulation, GetParam(), 1e-14 * angle_factor, calls);
}

TEST_P(Formulas, RandomGradientsMatchTheEvaluator) {
  std::vector<std::string> terms;
  for (unsigned seed = 0; seed < 40; ++seed) terms.push_back(RandomFormula(seed).scalar(2));
  Simulation simulation(model_of("objective", fmt::format("{}", fmt::join(terms, " + ")),
                                 RandomFormula::kRestOfSpec + std::string("[noise]\nlaw = 'none'")),
                        0.01, 20, 3);
  std::mt19937 random(1);
  const auto draw = [&] { return std::ldexp(static_cast<double>(random()), -31) - 1; };
  simulation.run().starts.resize(20);
  for (std::vector<double>& start : simulation.run().starts) start = {draw(), draw(), draw()};
  simulation.plan.precision = Precision::full;
  expect_paths(simulation, GetParam(), 1e-12);
}

TEST_P(Formulas, LongVectorsAndProjectionsMatchTheEvaluator) {
  Spec spec = parse_spec(
      "[model]\nobjective = 'sum((A*x - 1)^4)/7 + max(x)'\n"
      "project = 'x/max(1, norm(x))'\n[noise]\nlaw = 'none'");
  Tensor& matrix = spec.params["A"] = Tensor::filled({75, 256}, 0);
  for (std::size_t i = 0; i < matrix.size(); ++i)
    matrix[i] = std::sin(static_cast<double>(i * i)) / 8;
  Simulation simulation(build_model(spec), 0.1, 3, 5);
  simulation.plan.groups = 2;
  expect_paths(simulation, GetParam(), 1e-5);
}

INSTANTIATE_TEST_SUITE_P(, Formulas, testing::Values(kNative, kPortable, kScalar, kCuda),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace gpu_sweep
