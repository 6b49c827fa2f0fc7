#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "engine/compile_cache.hpp"
#include "engine/cuda/nvrtc.hpp"
#include "engine/cuda/worker.hpp"
#include "gpu_sweep/errors.hpp"

namespace gpu_sweep {
namespace {

struct Gpu {
  int number;
  std::string name;
  int architecture, multiprocessors;
};

std::string cuda_version_text(int version) {
  return fmt::format("{}.{}", version / 1000, version % 1000 / 10);
}

int driver_version() {
  int version = 0;
  check_cuda(cudaDriverGetVersion(&version), "asking for the driver");
  return version;
}

/// Those asked for, or all; ranks on one machine deal them out.
std::vector<int> choose_devices(const RunOptions& options) {
  const int count = count_gpus();
  std::vector<int> numbers = options.devices;
  for (int number = 0; options.devices.empty() && number < count; ++number)
    numbers.push_back(number);
  for (const int number : numbers) {
    if (number >= 0 && number < count) continue;
    throw RunError(fmt::format("there is no GPU {}; they are numbered 0 to {}", number, count - 1));
  }
  if (options.ranks == nullptr) return numbers;
  std::vector<int> own;
  for (std::size_t i = options.ranks->local_rank() % numbers.size(); i < numbers.size();
       i += options.ranks->local_size()) {
    own.push_back(numbers[i]);
  }
  return own;
}

std::vector<Gpu> open_gpus(const RunOptions& options) {
  constexpr int kOldestArchitecture = 75;
  std::vector<Gpu> gpus;
  for (const int number : choose_devices(options)) {
    cudaDeviceProp properties{};
    check_cuda(cudaGetDeviceProperties(&properties, number), "asking about the GPU");
    const Gpu gpu{number, properties.name, 10 * properties.major + properties.minor,
                  properties.multiProcessorCount};
    if (gpu.architecture < kOldestArchitecture) {
      throw RunError(fmt::format("GPU {} ({}) has compute capability {}.{}, and 7.5 is needed",
                                 number, gpu.name, properties.major, properties.minor));
    }
    check_cuda(cudaSetDevice(number), "opening the GPU");
    gpus.push_back(gpu);
  }
  return gpus;
}

class CudaPlatform final : public Platform {
 public:
  explicit CudaPlatform(const RunOptions& options) : gpus_(open_gpus(options)) {}

  Backend backend() const override { return Backend::cuda; }
  std::string compiler() const override { return nvrtc_.version(); }

  std::string hardware() const override {
    std::map<std::string, int> counts;
    for (const Gpu& gpu : gpus_) ++counts[gpu.name];
    std::string text;
    for (const auto& [name, count] : counts) {
      text += count == 1 ? name + ", " : fmt::format("{} x {}, ", count, name);
    }
    return text + "driver for CUDA " + cuda_version_text(driver_version());
  }

  double operations_per_second() const override {
    double total = 0;
    for (const Gpu& gpu : gpus_) total += 2e11 * gpu.multiprocessors;
    return total;
  }

  Granularity granularity(const KernelSource& /*kernel*/) const override {
    return {.least_chains = 1 << 10,
            .most_chains = 1 << 21,
            .batch_bytes = 1 << 30,
            .piece = 256,
            .slot_bytes = 64 << 20,
            .snapshot_bytes = 256 << 20,
            .leg_operations = 5e11};
  }

  std::vector<std::unique_ptr<Worker>> load(const KernelSource& kernel) override {
    std::map<int, std::string> cubins;
    std::vector<std::unique_ptr<Worker>> workers;
    for (const Gpu& gpu : gpus_) {
      std::string& cubin = cubins[gpu.architecture];
      if (cubin.empty()) {
        cubin = cache_.find_or_compile(
            fmt::format("{} sm_{}\n{}", nvrtc_.version(), gpu.architecture, kernel.text),
            [&] { return nvrtc_.compile(kernel, gpu.architecture).cubin; });
      }
      workers.push_back(cuda_worker(gpu.number, cubin, kernel, granularity(kernel).leg_operations));
    }
    return workers;
  }

 private:
  std::vector<Gpu> gpus_;
  Nvrtc nvrtc_;
  CompileCache cache_;
};

}  // namespace

int count_gpus() {
  const int driver = driver_version();
  if (driver == 0) throw RunError("no NVIDIA driver is installed");
  // cudaLibraryLoadData came with 12.8, and a toolkit needs a driver of its major version.
  const int needed = std::max(12080, CUDART_VERSION / 1000 * 1000);
  if (driver < needed) {
    throw RunError(fmt::format("the NVIDIA driver supports CUDA {}; install one for {} or later",
                               cuda_version_text(driver), cuda_version_text(needed)));
  }
  int count = 0;
  check_cuda(cudaGetDeviceCount(&count), "looking for a GPU");
  return count;
}

std::unique_ptr<Platform> cuda_platform(const RunOptions& options) {
  return std::make_unique<CudaPlatform>(options);
}

}  // namespace gpu_sweep
