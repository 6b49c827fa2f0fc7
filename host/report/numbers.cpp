#include "report/numbers.hpp"

#include <fmt/compile.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

namespace gpu_sweep::report {
namespace {

constexpr std::size_t kListedEntries = 4;

int decade(double magnitude) { return static_cast<int>(std::floor(std::log10(magnitude))); }

}  // namespace

std::string number(double value, int digits) {
  if (!std::isfinite(value)) return {};
  if (value == 0) return "0";
  std::string text = fmt::format("{:.{}g}", value, digits);
  const std::size_t mark = text.find('e');
  if (mark == std::string::npos) return text;
  return fmt::format("{}e{}", text.substr(0, mark), std::stoi(text.substr(mark + 1)));
}

void append_exactly(std::string& text, double value) {
  std::array<char, 32> digits;
  text.append(digits.data(), fmt::format_to(digits.data(), FMT_COMPILE("{}"), value));
}

std::string with_error(double value, double error) {
  if (!std::isfinite(value)) return {};
  if (!std::isfinite(error)) return number(value, 6) + " ± unknown";
  if (error <= 1e-8 * std::abs(value) || error < 1e-300) {
    return fmt::format("{} ± {}", number(value, 9), number(error, 1));
  }
  const int magnitude = decade(std::max(std::abs(value), error));
  const int decimals = 1 - decade(error);
  if (std::abs(value) < std::pow(10.0, -decimals) / 2) value = 0;  // never "-0.000"
  if (magnitude >= -3 && magnitude < 5 && decimals <= 7) {
    return fmt::format("{0:.{2}f} ± {1:.{2}f}", value, error, std::max(decimals, 0));
  }
  const double unit = std::pow(10.0, magnitude);
  return fmt::format("({0:.{2}f} ± {1:.{2}f})e{3}", value / unit, error / unit,
                     decimals + magnitude, magnitude);
}

std::string count_text(std::uint64_t count) { return fmt::to_string(fmt::group_digits(count)); }

std::string exponent_text(double exponent) {
  for (int denominator = 1; denominator <= 12; ++denominator) {
    const double numerator = std::round(exponent * denominator);
    if (std::abs(exponent * denominator - numerator) < 1e-9) {
      return denominator == 1 ? number(numerator) : fmt::format("{}/{}", numerator, denominator);
    }
  }
  return number(exponent);
}

std::string vector_text(const Tensor& vector) {
  std::vector<std::string> entries;
  for (std::size_t i = 0; i < std::min(vector.size(), kListedEntries); ++i) {
    entries.push_back(std::isfinite(vector[i]) ? number(vector[i], 6) : "unknown");
  }
  if (vector.size() == 1) return entries.front();
  if (vector.size() > kListedEntries) {
    const auto like_first = [&](double entry) { return number(entry, 6) == entries.front(); };
    if (std::all_of(vector.data.begin(), vector.data.end(), like_first))
      return entries.front() + " throughout";
    entries.emplace_back("…");
  }
  return fmt::format("[{}]", fmt::join(entries, ", "));
}

std::string matrix_text(const Tensor& matrix) {
  if (matrix.rank() != 2 || matrix.size() == 1) return vector_text(matrix);
  const std::size_t rows = matrix.shape[0];
  const std::size_t columns = matrix.shape[1];
  if (rows > kListedEntries) {
    std::vector<double> diagonal;
    for (std::size_t i = 0; i < std::min(rows, columns); ++i) diagonal.push_back(matrix(i, i));
    return "diagonal " + vector_text(Tensor::vector(diagonal));
  }
  std::size_t width = 0;
  for (const double entry : matrix.data) width = std::max(width, number(entry, 6).size());
  std::vector<std::string> lines;
  for (std::size_t i = 0; i < rows; ++i) {
    std::string line = "[";
    for (std::size_t j = 0; j < columns; ++j) {
      line += fmt::format(" {:>{}} ", number(matrix(i, j), 6), width);
    }
    lines.push_back(line + "]");
  }
  return fmt::to_string(fmt::join(lines, "\n"));
}

}  // namespace gpu_sweep::report
