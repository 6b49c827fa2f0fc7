#pragma once

// The functions that most learning models call. Here they take one division each and no branch,
// and a model that calls no others need not compile xsimd, which takes as long as all the rest.

#include "kernels/cpu/instructions.hpp"
#include "kernels/math.hpp"

namespace gpu_sweep::kernel {

template <class T>
constexpr auto kNotANumber = static_cast<T>(__builtin_nan(""));

/// exp(x) as power * above / below, good to rounding. The power of two reaches zero and infinity
/// half a binade early.
template <class T>
struct Exponent {
  using Layout = FloatLayout<T>;
  Lanes<T> power, above, below;
  /// above - below, without the cancellation.
  Lanes<T> gap;

  GS_INLINE explicit Exponent(const Lanes<T>& value, T highest = (Layout::kBias + 1) * kLogOfTwo) {
    const Lanes<T> x =
        smaller<T>(larger<T>(value, static_cast<T>(-Layout::kBias * kLogOfTwo)), highest);
    const Lanes<T> shifted = x * static_cast<T>(1 / kLogOfTwo) + (kRounder<T> + Layout::kBias);
    const Lanes<T> twos = shifted - (kRounder<T> + Layout::kBias);
    power = reinterpret<T>(reinterpret<typename Layout::Bits>(shifted) << Layout::kMantissa);
    const Lanes<T> r = x - twos * static_cast<T>(kLogOfTwo);
    // r odd / even is tanh(r/2).
    Lanes<T> odd;
    Lanes<T> even;
    if constexpr (kIsSingle<T>) {
      odd = polynomial<T>(r * r, 0.5, 8.32260420e-3);
      even = polynomial<T>(r * r, 1, 9.99784666e-2);
    } else {
      odd = polynomial<T>(r * r, 0.5, 1.388732136862835e-2, 3.304267829867359e-5);
      even = polynomial<T>(r * r, 1, 0.11110797607058771, 9.917500293009358e-4);
    }
    above = even + r * odd;
    below = even - r * odd;
    gap = (r + r) * odd;
  }

  /// below * (exp(x) - 1).
  GS_INLINE Lanes<T> excess() const { return (power - T(1)) * above + gap; }
};

template <class T>
GS_INLINE Lanes<T> exp(const Lanes<T>& value) {
  const Exponent<T> e(value);
  return e.power * (e.above / e.below);
}

template <class T>
GS_INLINE Lanes<T> expm1(const Lanes<T>& value) {
  const Exponent<T> e(value);
  return e.excess() / e.below;
}

template <class T>
GS_INLINE Lanes<T> sigmoid(const Lanes<T>& value) {
  const Exponent<T> e(T(-1) * value);
  return e.below / (e.below + e.power * e.above);
}

template <class T>
GS_INLINE Lanes<T> tanh(const Lanes<T>& value) {
  constexpr T kSaturated = 40;
  const Exponent<T> e(value + value, kSaturated);
  return e.excess() / (e.excess() + T(2) * e.below);
}

template <class T>
GS_INLINE Lanes<T> sinh(const Lanes<T>& value) {
  const Lanes<T> excess = expm1(magnitude(value));
  return with_sign_of<T>(excess * (T(0.5) + T(0.5) / (excess + T(1))), value);
}

template <class T>
GS_INLINE Lanes<T> cosh(const Lanes<T>& value) {
  const Lanes<T> growing = exp(magnitude(value));
  return T(0.5) * growing + T(0.5) / growing;
}

/// log(offset + x), without rounding the sum. Past a third of the largest number it is infinite.
template <class T>
GS_INLINE Lanes<T> log_of_sum(T offset, const Lanes<T>& x) {
  constexpr auto kInfinity = static_cast<T>(__builtin_inf());
  const Lanes<T> sum = x + offset;
  const auto bits = nearest_power_of_two<T>(sum);
  const Lanes<T> s = (x + (offset - reinterpret<T>(bits))) / (sum + reinterpret<T>(bits));
  const Lanes<T> value =
      s * log_ratio<T>(s * s, 1) + exponent_of<T>(bits) * static_cast<T>(kLogOfTwo);
  const Lanes<T> at_most_zero = if_equal<T>(sum, T(0), -kInfinity, kNotANumber<T>);
  return if_less<T>(T(0), sum, if_less<T>(T(3) * sum, kInfinity, value, kInfinity), at_most_zero);
}

template <class T>
GS_INLINE Lanes<T> log(const Lanes<T>& value) {
  return log_of_sum<T>(0, value);
}

template <class T>
GS_INLINE Lanes<T> log1p(const Lanes<T>& value) {
  return log_of_sum<T>(1, value);
}

/// Its error grows with the logarithm of the result. A negative base needs a whole exponent.
template <class T>
GS_INLINE Lanes<T> pow(const Lanes<T>& base, const Lanes<T>& exponent) {
  const Lanes<T> size = exp(exponent * log(magnitude(base)));
  const Lanes<T> shifted = exponent + kRounder<T>;
  const Lanes<T> parity = reinterpret<T>(reinterpret<typename FloatLayout<T>::Bits>(shifted)
                                         << FloatLayout<T>::kSignBit);
  const Lanes<T> of_negative =
      if_equal<T>(shifted - kRounder<T>, exponent, with_sign_of<T>(size, parity), kNotANumber<T>);
  return if_equal<T>(exponent, T(0), T(1), if_less<T>(base, T(0), of_negative, size));
}

}  // namespace gpu_sweep::kernel
