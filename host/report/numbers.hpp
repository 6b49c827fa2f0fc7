#pragma once

#include <cstdint>
#include <string>

#include "gpu_sweep/tensor.hpp"

/// Numbers as people read them. One that does not exist gives an empty string.
namespace gpu_sweep::report {

std::string number(double value, int digits = 4);

/// Appends the fewest digits that read back as the same finite number.
void append_exactly(std::string& text, double value);

/// "0.50251 ± 0.00032": the error has two digits and the value is rounded to match.
std::string with_error(double value, double error);

/// "1,000,000"
std::string count_text(std::uint64_t count);

/// "1/4" where a small fraction fits.
std::string exponent_text(double exponent);

/// A scalar, or the first entries of a vector, on one line.
std::string vector_text(const Tensor& vector);

/// A small matrix with a line for each row; of a large one, the start of its diagonal.
std::string matrix_text(const Tensor& matrix);

}  // namespace gpu_sweep::report
