#include "engine/atomic_file.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <fstream>
#include <random>
#include <sstream>
#include <system_error>

#include "gpu_sweep/errors.hpp"

namespace gpu_sweep {
namespace {

[[noreturn]] void fail_on_file(const char* action, const std::filesystem::path& path, int error) {
  throw RunError(fmt::format("cannot {} {}: {}", action, path.string(),
                             std::generic_category().message(error)));
}

}  // namespace

void write_atomically(const std::filesystem::path& path, std::string_view bytes) {
  // Machines that share a folder may share a process id, so the name is random.
  const std::string draft = fmt::format("{}.{:08x}.tmp", path.string(), std::random_device()());
  std::FILE* file = std::fopen(draft.c_str(), "wbxe");
  if (file == nullptr) fail_on_file("write", path, errno);
  const bool written = std::fwrite(bytes.data(), 1, bytes.size(), file) == bytes.size() &&
                       std::fflush(file) == 0 && fsync(fileno(file)) == 0;
  int error = written ? 0 : errno;
  if (std::fclose(file) != 0 && error == 0) error = errno;
  if (error == 0 && std::rename(draft.c_str(), path.c_str()) != 0) error = errno;
  if (error == 0) return;
  unlink(draft.c_str());
  fail_on_file("write", path, error);
}

std::string read_file(const std::filesystem::path& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) fail_on_file("read", path, errno);
  std::ostringstream bytes;
  bytes << file.rdbuf();
  return std::move(bytes).str();
}

}  // namespace gpu_sweep
