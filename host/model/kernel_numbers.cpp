#include "model/kernel_numbers.hpp"

#include <fmt/core.h>

#include <array>
#include <cstring>

#include "kernels/layout.hpp"

namespace gpu_sweep {

std::size_t KernelNumbers::append(std::span<const double> values, std::string& bytes) const {
  const std::size_t offset = bytes.size() / real_bytes();
  bytes.resize(bytes.size() + values.size() * real_bytes());
  for (std::size_t i = 0; i < values.size(); ++i) {
    const auto narrow = static_cast<float>(values[i]);
    char* target = &bytes[(offset + i) * real_bytes()];
    if (is_single_) {
      std::memcpy(target, &narrow, sizeof(narrow));
    } else {
      std::memcpy(target, &values[i], sizeof(double));
    }
  }
  return offset;
}

std::string KernelNumbers::add(std::span<const double> values) {
  // With kernel::Launch, this fits the 4 KB of arguments that every GPU accepts.
  constexpr std::size_t kNearBytes = 3584;
  const bool is_near = near_.size() + values.size() * real_bytes() <= kNearBytes;
  return fmt::format("numbers.{}[{}", is_near ? "near" : "far",
                     append(values, is_near ? near_ : far_));
}

std::size_t KernelNumbers::add_rows(std::span<const double> values, std::size_t rows) {
  if (rows > kernel::kShortTable) return append(values, far_);
  const std::size_t columns = values.size() / rows;
  std::vector<double> by_columns(columns * kernel::kShortTable);
  for (std::size_t i = 0; i < values.size(); ++i) {
    by_columns[i % columns * kernel::kShortTable + i / columns] = values[i];
  }
  return append(by_columns, far_);
}

std::string KernelNumbers::argument(const void* far, const void* words) const {
  const std::array pointers{far, words};
  std::string bytes(reinterpret_cast<const char*>(pointers.data()), sizeof(pointers));
  // The struct's array has at least one entry, and is padded to the pointers' alignment.
  return bytes + near_ + std::string(sizeof(double), '\0');
}

}  // namespace gpu_sweep
