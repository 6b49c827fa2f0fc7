#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string_view>

#include "gpu_sweep/errors.hpp"

namespace gpu_sweep {

/// Each fuzzer defines this. Bad input may end in an InputError, and in nothing else.
void try_input(std::string_view input);

inline void require(bool property) {
  if (!property) std::abort();
}

}  // namespace gpu_sweep

// NOLINTNEXTLINE: libFuzzer chooses the name, and each program includes this once.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    gpu_sweep::try_input({reinterpret_cast<const char*>(data), size});
  } catch (const gpu_sweep::InputError&) {
  }
  return 0;
}
