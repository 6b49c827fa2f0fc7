#include "engine/checkpoint.hpp"

#include <fmt/core.h>

#include "engine/archive.hpp"

namespace gpu_sweep {
namespace {

constexpr std::string_view kCheckpointTag = "gpu-sweep checkpoint\n";
constexpr std::uint32_t kCheckpointFormat = 1;

}  // namespace

std::string encode_checkpoint(const Checkpoint& checkpoint) {
  return archive::seal(std::string(kCheckpointTag) + archive::pack(kCheckpointFormat, checkpoint));
}

Checkpoint decode_checkpoint(std::string_view bytes) {
  if (!bytes.starts_with(kCheckpointTag)) throw InputError("it is damaged, or is not a checkpoint");
  const std::string_view intact = archive::unseal(bytes);
  if (intact.size() < kCheckpointTag.size()) {
    throw InputError("it is damaged: its checksum does not match");
  }
  archive::Reader reader(intact.substr(kCheckpointTag.size()));
  std::uint32_t format = 0;
  reader(format);
  if (format != kCheckpointFormat) {
    throw InputError(fmt::format("it has format {}, which needs a newer gpu-sweep", format));
  }
  Checkpoint checkpoint;
  reader(checkpoint);
  return checkpoint;
}

}  // namespace gpu_sweep
