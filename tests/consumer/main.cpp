#include <cmath>
#include <gpu_sweep/gpu_sweep.hpp>
#include <gpu_sweep/report.hpp>
#include <gpu_sweep/spec_io.hpp>
#include <iostream>

int main() {
  gpu_sweep::Spec spec = gpu_sweep::parse_spec(R"(
    model.drift = "-x"
    sweep.alpha = [0.1]
  )");
  spec.sweep.tolerance = 0.005;
  const gpu_sweep::Result result = gpu_sweep::run(spec);
  std::cout << gpu_sweep::to_text(result);

  const gpu_sweep::Estimate& variance = result.runs[0].covariance.value();
  const double exact = 1 / (2 - 0.1);
  return std::abs(variance.value[0] - exact) < 4.5 * variance.error[0] ? 0 : 1;
}
