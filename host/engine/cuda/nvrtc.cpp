#include "engine/cuda/nvrtc.hpp"

#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <fmt/core.h>
#include <nvrtc.h>

#include <filesystem>
#include <vector>

#include "engine/compile_cache.hpp"
#include "engine/kernel_headers.hpp"
#include "gpu_sweep/errors.hpp"

namespace gpu_sweep {
namespace {

namespace fs = std::filesystem;

constexpr int kToolkitMajor = CUDART_VERSION / 1000;

/// The first of the toolkits' `folders` that holds `name`.
std::optional<fs::path> find_in_toolkit(const std::vector<std::string>& folders,
                                        const std::string& name) {
  std::vector<fs::path> toolkits{GPU_SWEEP_TOOLKIT, "/usr/local/cuda", "/usr"};
  if (const auto conda = environment_variable("CONDA_PREFIX")) {
    toolkits.insert(toolkits.begin() + 1, *conda);
  }
  if (const auto chosen = environment_variable("CUDA_HOME")) toolkits = {*chosen};
  std::error_code unreadable;
  for (const fs::path& toolkit : toolkits) {
    for (const char* target : {".", "targets/x86_64-linux", "targets/sbsa-linux"}) {
      for (const std::string& folder : folders) {
        if (fs::exists(toolkit / target / folder / name, unreadable))
          return toolkit / target / folder;
      }
    }
  }
  return std::nullopt;
}

[[noreturn]] void report_missing(const std::string& file, const char* package) {
  throw RunError(
      fmt::format("{} was not found; install CUDA Toolkit {} (its package {}), or set "
                  "CUDA_HOME to where it is",
                  file, kToolkitMajor, package));
}

std::string include_option(const std::string& header, const char* package) {
  const auto folder = find_in_toolkit({"include", "include/cccl"}, header);
  if (!folder) report_missing(header, package);
  return "-I" + folder->string();
}

/// It stays loaded, as NVRTC is slow to start again.
void* open_nvrtc() {
  const std::string name = fmt::format("libnvrtc.so.{}", kToolkitMajor);
  const fs::path folder = find_in_toolkit({"lib64", "lib"}, name).value_or("");
  void* handle = dlopen((folder / name).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) report_missing(name, "cuda-nvrtc");
  return handle;
}

}  // namespace

#define GPU_SWEEP_NVRTC(name) decltype(&::name) name = find<decltype(&::name)>(#name)

struct Nvrtc::Library {
  void* handle = open_nvrtc();
  std::string curand_folder = include_option("curand_philox4x32_x.h", "libcurand-dev");
  std::string cccl_folder = include_option("nv/target", "cuda-cccl");
  GPU_SWEEP_NVRTC(nvrtcVersion);
  GPU_SWEEP_NVRTC(nvrtcGetErrorString);
  GPU_SWEEP_NVRTC(nvrtcCreateProgram);
  GPU_SWEEP_NVRTC(nvrtcDestroyProgram);
  GPU_SWEEP_NVRTC(nvrtcCompileProgram);
  GPU_SWEEP_NVRTC(nvrtcGetProgramLogSize);
  GPU_SWEEP_NVRTC(nvrtcGetProgramLog);
  GPU_SWEEP_NVRTC(nvrtcGetCUBINSize);
  GPU_SWEEP_NVRTC(nvrtcGetCUBIN);

  template <class Function>
  Function find(const char* name) const {
    void* address = dlsym(handle, name);
    if (address == nullptr) report_missing(name, "cuda-nvrtc");
    return reinterpret_cast<Function>(address);
  }

  void check(nvrtcResult result, const std::string& log = "") const {
    if (result == NVRTC_SUCCESS) return;
    const char* advice = result == NVRTC_ERROR_INVALID_OPTION
                             ? "; install a CUDA Toolkit that supports this GPU"
                             : "";
    throw RunError(
        fmt::format("NVRTC failed with {}{}\n{}", nvrtcGetErrorString(result), advice, log));
  }

  std::string fetch(nvrtcProgram program, decltype(&::nvrtcGetCUBINSize) get_size,
                    decltype(&::nvrtcGetCUBIN) get) const {
    std::size_t size = 0;
    check(get_size(program, &size));
    std::string bytes(size, '\0');
    check(get(program, bytes.data()));
    return bytes;
  }
};

Nvrtc::Nvrtc() : library_(std::make_unique<const Library>()) {}
Nvrtc::~Nvrtc() = default;

std::string Nvrtc::version() const {
  int major = 0;
  int minor = 0;
  library_->check(library_->nvrtcVersion(&major, &minor));
  return fmt::format("NVRTC {}.{}", major, minor);
}

Nvrtc::Compiled Nvrtc::compile(const KernelSource& kernel, int architecture) const {
  const Library& nvrtc = *library_;
  std::vector<const char*> names;
  std::vector<const char*> texts;
  for (const EmbeddedHeader& header : embedded_headers()) {
    if (!std::string_view(header.name).starts_with("kernels/")) continue;
    names.push_back(header.name);
    texts.push_back(header.text);
  }
  const std::string source = fmt::format(
      "#include \"kernels/scalar_lanes.hpp\"\n#include \"kernels/chain.hpp\"\n{}"
      "#include \"kernels/cuda/entry.cuh\"\n",
      kernel.text);
  nvrtcProgram program = nullptr;
  nvrtc.check(nvrtc.nvrtcCreateProgram(&program, source.c_str(), "kernel.cu",
                                       static_cast<int>(names.size()), texts.data(), names.data()));
  const std::unique_ptr<nvrtcProgram, decltype(nvrtc.nvrtcDestroyProgram)> owner(
      &program, nvrtc.nvrtcDestroyProgram);

  const std::string target = fmt::format("--gpu-architecture=sm_{}", architecture);
  // Single-precision division and square root are then good to 2 ulp, and have no slow path.
  const std::vector<const char*> options{target.c_str(),
                                         "--std=c++17",
                                         "--device-as-default-execution-space",
                                         "--ftz=true",
                                         "--prec-div=false",
                                         "--prec-sqrt=false",
                                         "--disable-warnings",
                                         "--ptxas-options=-v",
                                         nvrtc.curand_folder.c_str(),
                                         nvrtc.cccl_folder.c_str()};
  const nvrtcResult result =
      nvrtc.nvrtcCompileProgram(program, static_cast<int>(options.size()), options.data());
  const std::string log =
      nvrtc.fetch(program, nvrtc.nvrtcGetProgramLogSize, nvrtc.nvrtcGetProgramLog);
  nvrtc.check(result, log);
  return {nvrtc.fetch(program, nvrtc.nvrtcGetCUBINSize, nvrtc.nvrtcGetCUBIN), log};
}

}  // namespace gpu_sweep
