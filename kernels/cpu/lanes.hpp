#pragma once

// The lane type of a CPU kernel. With GS_SCALAR it is the one that a CUDA thread has.

#if defined(GS_SCALAR)
#include "kernels/scalar_lanes.hpp"
#else
#include "kernels/cpu/exponentials.hpp"
#include "kernels/cpu/gathers.hpp"
#include "kernels/cpu/instructions.hpp"
#include "kernels/cpu/simd_lanes.hpp"
#if defined(GS_CALLS_LIBRARY) && GS_CALLS_LIBRARY
#include "kernels/cpu/library_math.hpp"
#endif
#endif
