#include <array>
#include <cstdlib>
#include <utility>

#include "cli/job.hpp"

namespace gpu_sweep {

Launch launch_from_environment() {
  // Slurm comes last, as mpirun may run inside a job step. A batch script has no step size.
  constexpr std::array<std::pair<const char*, const char*>, 3> kRankAndSize = {{
      {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
      {"PMI_RANK", "PMI_SIZE"},
      {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"},
  }};
  for (const auto& [rank_variable, size_variable] : kRankAndSize) {
    const char* rank = std::getenv(rank_variable);
    const char* size = std::getenv(size_variable);
    if (rank != nullptr && size != nullptr) return {std::atoi(rank), std::atoi(size)};
  }
  return {};
}

}  // namespace gpu_sweep
