#pragma once

#include <cuda_runtime_api.h>

#include <memory>
#include <string>

#include "engine/platform.hpp"

namespace gpu_sweep {

/// Throws RunError, naming what was being done.
void check_cuda(cudaError_t error, const char* action);

std::unique_ptr<Worker> cuda_worker(int device, const std::string& cubin,
                                    const KernelSource& kernel, double leg_operations);

}  // namespace gpu_sweep
