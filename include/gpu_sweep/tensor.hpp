#pragma once

#include <cstddef>
#include <utility>
#include <vector>

namespace gpu_sweep {

/// Extents, outermost first. Empty for a scalar.
using Shape = std::vector<std::size_t>;

inline std::size_t element_count(const Shape& shape) {
  std::size_t count = 1;
  for (const std::size_t extent : shape) count *= extent;
  return count;
}

/// A scalar, vector, matrix or higher array in row-major order. In a result, an entry that does not
/// exist is NaN here and null in JSON.
struct Tensor {
  Shape shape;
  std::vector<double> data{0.0};

  static Tensor scalar(double value) { return {{}, {value}}; }
  static Tensor vector(std::vector<double> values) { return {{values.size()}, std::move(values)}; }
  static Tensor filled(const Shape& shape, double value) {
    return {shape, std::vector<double>(element_count(shape), value)};
  }

  std::size_t rank() const { return shape.size(); }
  std::size_t size() const { return data.size(); }
  double& operator[](std::size_t flat) { return data[flat]; }
  double operator[](std::size_t flat) const { return data[flat]; }
  double& operator()(std::size_t row, std::size_t column) { return data[row * shape[1] + column]; }
  double operator()(std::size_t row, std::size_t column) const {
    return data[row * shape[1] + column];
  }
  bool operator==(const Tensor&) const = default;
};

}  // namespace gpu_sweep
