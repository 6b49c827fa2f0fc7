#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace gpu_sweep {

/// Afterwards, even after a crash, `path` holds all of `bytes` or what it held before. Throws
/// RunError with the cause.
void write_atomically(const std::filesystem::path& path, std::string_view bytes);

/// Throws RunError with the cause.
std::string read_file(const std::filesystem::path& path);

}  // namespace gpu_sweep
