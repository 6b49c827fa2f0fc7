// Stock CUDA: a thread for each chain, its state and its cuRAND generator in registers, and the
// widest normal draw that the generator has. PEER_GENERATOR names a cuRAND state type.
#include <curand_kernel.h>

#include <stdexcept>
#include <type_traits>

#include "common.hpp"

using Generator = PEER_GENERATOR;
constexpr bool kPhilox = std::is_same_v<Generator, curandStatePhilox4_32_10_t>;
constexpr int kChains = 1 << 20;
constexpr int kBlock = 256;

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

template <class State>
__device__ void four_normals(State& state, Real* w) {
  if constexpr (kPhilox && sizeof(Real) == 4) {
    const float4 v = curand_normal4(&state);
    w[0] = v.x, w[1] = v.y, w[2] = v.z, w[3] = v.w;
  } else if constexpr (sizeof(Real) == 4) {
    const float2 u = curand_normal2(&state), v = curand_normal2(&state);
    w[0] = u.x, w[1] = u.y, w[2] = v.x, w[3] = v.y;
  } else {
    const double2 u = curand_normal2_double(&state), v = curand_normal2_double(&state);
    w[0] = u.x, w[1] = u.y, w[2] = v.x, w[3] = v.y;
  }
}

template <class State>
__device__ uint4 four_words(State& state) {
  if constexpr (kPhilox) {
    return curand4(&state);
  } else {
    return {curand(&state), curand(&state), curand(&state), curand(&state)};
  }
}

__device__ int chain_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

__global__ void seed(Generator* generators) {
  curand_init(1, chain_index(), 0, &generators[chain_index()]);
}

template <Workload W>
__global__ void additive(const __grid_constant__ Model model, const Generator* generators,
                         int steps, Real* out) {
  constexpr int kDraws = W == kLinear8 ? 8 : 4;
  Generator generator = generators[chain_index()];
  Real x[kDim<W>] = {};
  for (int k = 0; k < steps; k += kDraws / kDim<W>) {
    Real w[kDraws];
#pragma unroll
    for (int j = 0; j < kDraws; j += 4) four_normals(generator, w + j);
#pragma unroll
    for (int j = 0; j < kDraws; j += kDim<W>) additive_step<W>(model, x, w + j);
  }
  out[chain_index()] = x[0];
}

__global__ void logistic(const __grid_constant__ Model model, const Generator* generators,
                         int steps, Real* out) {
  __shared__ Model tables;  // threads read different rows, which constant memory would serialise
  if (threadIdx.x == 0) tables = model;
  __syncthreads();
  Generator generator = generators[chain_index()];
  Real x[4] = {};
  unsigned row = threadIdx.x % 16;
  for (int k = 0; k < steps; k += 16) {
    const uint4 bits = four_words(generator);
    const unsigned words[] = {bits.x, bits.y, bits.z, bits.w};
#pragma unroll
    for (int j = 0; j < 16; ++j) logistic_step(tables, x, row, (words[j / 4] >> (j % 4 * 8)) & 63);
  }
  out[chain_index()] = x[0];
}

/// Set up once and outside the timing, since seeding XORWOW is slow.
Generator* generators = nullptr;
Real* first_coordinates = nullptr;

template <Workload W>
struct Stock {
  static std::vector<Real> run(long steps) {
    if constexpr (W == kLogistic4) {
      logistic<<<kChains / kBlock, kBlock>>>(make_model(), generators, steps, first_coordinates);
    } else {
      additive<W><<<kChains / kBlock, kBlock>>>(make_model(), generators, steps, first_coordinates);
    }
    check(cudaGetLastError());
    std::vector<Real> out(kChains);
    check(
        cudaMemcpy(out.data(), first_coordinates, kChains * sizeof(Real), cudaMemcpyDeviceToHost));
    return out;
  }
};

int main() {
  check(cudaMalloc(&generators, kChains * sizeof(Generator)));
  check(cudaMalloc(&first_coordinates, kChains * sizeof(Real)));
  seed<<<kChains / kBlock, kBlock>>>(generators);
  check(cudaGetLastError());
  check(cudaDeviceSynchronize());
  serve<Stock>();
}
