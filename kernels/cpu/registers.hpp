#pragma once

// The SIMD registers of the processor that is compiled for.

// Tests set this, to try both ways of stepping on any machine.
#if !defined(GS_HAS_32_REGISTERS)
#if defined(__AVX512F__)
#define GS_HAS_32_REGISTERS 1
#else
#define GS_HAS_32_REGISTERS 0
#endif
#endif

namespace gpu_sweep::kernel {

constexpr int kRegisterCount = GS_HAS_32_REGISTERS ? 32 : 16;

#if defined(__AVX512F__)
constexpr int kRegisterBytes = 64;
#elif defined(__AVX2__)
constexpr int kRegisterBytes = 32;
#else
constexpr int kRegisterBytes = 16;
#endif

}  // namespace gpu_sweep::kernel
