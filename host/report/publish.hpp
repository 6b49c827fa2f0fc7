#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "report/tables.hpp"

namespace gpu_sweep::report {

/// Puts `files` in place of those published in `folder` before. A hidden list of checksums tells
/// which those are: a file that is in the way and not on it is the user's, or holds their edits,
/// and is renamed rather than lost. Returns a note for each such file.
std::vector<std::string> publish(const std::filesystem::path& folder, const Files& files);

}  // namespace gpu_sweep::report
