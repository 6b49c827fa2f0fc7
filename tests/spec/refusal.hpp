#pragma once

#include <gmock/gmock.h>

#include <functional>
#include <initializer_list>
#include <string>

#include "gpu_sweep/errors.hpp"

namespace gpu_sweep {

/// Expects an InputError whose message has all the `parts`.
inline void expect_refusal(const std::function<void()>& action,
                           std::initializer_list<std::string> parts) {
  try {
    action();
    ADD_FAILURE() << "accepted; expected a refusal with: " << *std::prev(parts.end());
  } catch (const InputError& error) {
    for (const std::string& part : parts) EXPECT_THAT(error.what(), testing::HasSubstr(part));
  }
}

}  // namespace gpu_sweep
