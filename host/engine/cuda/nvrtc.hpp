#pragma once

#include <memory>
#include <string>

#include "model/kernel_source.hpp"

namespace gpu_sweep {

/// NVRTC and cuRAND's Philox header, found in a CUDA Toolkit at run time: under $CUDA_HOME if that
/// is set, else where this was built, in the conda environment, or in /usr/local/cuda.
class Nvrtc {
 public:
  /// Throws RunError, saying what to install.
  Nvrtc();
  ~Nvrtc();

  struct Compiled {
    std::string cubin;
    /// The assembler's account of registers, stack and spills.
    std::string report;
  };

  /// `architecture` is 90 for sm_90. It needs no GPU.
  Compiled compile(const KernelSource& kernel, int architecture) const;
  std::string version() const;

 private:
  struct Library;
  std::unique_ptr<const Library> library_;
};

}  // namespace gpu_sweep
