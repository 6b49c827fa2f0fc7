#pragma once

// Include after a lane type. A law turns kWords random words into kValues independent draws of mean
// zero and variance one, with no rejection, so that every step takes the same number of bits.

#include "kernels/math.hpp"

namespace gpu_sweep::kernel {

constexpr double kWordScale = 1.0 / (Count{1} << 31U);

template <class T>
GS_INLINE Lanes<T> as_signed(const Lanes<Word>& word) {
  return convert<T>(convert<int>(word));
}

/// Uniform on [-1, 1], never nearer to zero than 2^-32.
template <class T>
GS_INLINE Lanes<T> signed_unit(const Lanes<Word>& word) {
  return as_signed<T>(word) * static_cast<T>(kWordScale) + static_cast<T>(kWordScale / 2);
}

/// The same, refined by the low 20 bits of a second word: never nearer to zero than 2^-52.
template <class T>
GS_INLINE Lanes<T> signed_unit(const Lanes<Word>& word, const Lanes<Word>& finer) {
  return signed_unit<T>(word) +
         as_signed<T>((finer << 12) | 0x800U) * static_cast<T>(kWordScale * kWordScale / 2);
}

/// One word in single precision, and two in double.
template <class T>
GS_INLINE Lanes<T> signed_unit_from(const Lanes<Word>* words) {
  return kIsSingle<T> ? signed_unit<T>(words[0]) : signed_unit<T>(words[0], words[1]);
}

/// The point at `radius` and an angle uniform on [-pi/2, pi/2).
template <class T>
GS_INLINE void half_circle(const Lanes<T>& radius, const Lanes<Word>& word, Lanes<T>* point) {
  const Lanes<T> angle = as_signed<T>(word) * static_cast<T>(kPi / 2 * kWordScale);
#if defined(__CUDACC__)
  if constexpr (kIsSingle<T>) {
    point[0] = radius * __sinf(angle);
    point[1] = radius * __cosf(angle);
    return;
  }
#endif
  const Lanes<T> square = angle * angle;
  if constexpr (kIsSingle<T>) {
    // A term shorter than sine_ratio(). Its error swings within 8e-7, about as a GPU's does.
    point[0] = radius * angle *
               polynomial<T>(square, 0.999999237, -0.166656765, 8.31319141e-3, -1.85225393e-4);
  } else {
    point[0] = radius * angle * sine_ratio<T>(square);
  }
  point[1] = radius * cosine_of_square<T>(square);
}

/// Box-Muller, reaching 6.6 in single precision and 8.4 in double. In single precision two pairs
/// share the word for their angles: at 16 bits an angle, all moments below order 65,536 are exact.
template <class T>
struct Gaussian {
  static constexpr int kWords = kIsSingle<T> ? 3 : 2, kValues = kIsSingle<T> ? 4 : 2;

  /// Scaling the radius is free, where scaling each draw is not.
  T variance = 1;

  GS_INLINE void pair(const Lanes<T>& v, const Lanes<Word>& angle, Lanes<T>* out) const {
    half_circle<T>(with_sign_of<T>(sqrt(minus_log<T>(magnitude(v), 2 * variance)), v), angle, out);
  }
  GS_INLINE void operator()(const Lanes<Word>* words, Lanes<T>* out) const {
    pair(signed_unit_from<T>(words), words[1], out);
    if constexpr (kIsSingle<T>) pair(signed_unit<T>(words[2]), words[1] << 16, out + 2);
  }
};

/// -1 or 1.
template <class T>
struct Rademacher {
  static constexpr int kWords = 1, kValues = 4;
  GS_INLINE void operator()(const Lanes<Word>* words, Lanes<T>* out) const {
    repeat<kValues>(
        [&](int i) GS_LAMBDA { out[i] = convert<T>((convert<int>(words[0] << i) >> 31) | 1); });
  }
};

/// On [-sqrt(3), sqrt(3)].
template <class T>
struct Uniform {
  static constexpr int kWords = 1, kValues = 1;
  GS_INLINE void operator()(const Lanes<Word>* words, Lanes<T>* out) const {
    out[0] = signed_unit<T>(words[0]) * static_cast<T>(1.7320508075688772);
  }
};

/// From -1, reaching 21 in single precision and 35 in double.
template <class T>
struct Exponential {
  static constexpr int kWords = kIsSingle<T> ? 1 : 2, kValues = 1;
  GS_INLINE void operator()(const Lanes<Word>* words, Lanes<T>* out) const {
    out[0] = minus_log<T>(magnitude(signed_unit_from<T>(words)), 1) - T(1);
  }
};

/// Reaching 15 in single precision and 25 in double.
template <class T>
struct Laplace {
  static constexpr int kWords = kIsSingle<T> ? 1 : 2, kValues = 1;
  GS_INLINE void operator()(const Lanes<Word>* words, Lanes<T>* out) const {
    const Lanes<T> v = signed_unit_from<T>(words);
    out[0] = with_sign_of<T>(minus_log<T>(magnitude(v), static_cast<T>(0.7071067811865476)), v);
  }
};

/// One coordinate of a bivariate t (Bailey's polar form); the other is not independent of it. The
/// tail is followed to a probability of 2^-52.
template <class T>
struct StudentT {
  static constexpr int kWords = 2, kValues = 1;
  T inverse_df, df_minus_two;
  GS_INLINE void operator()(const Lanes<Word>* words, Lanes<T>* out) const {
    const Lanes<T> u = smaller<T>(magnitude(signed_unit<T>(words[0], words[1])), T(1));
    Lanes<T> point[2];
    half_circle<T>(sqrt(df_minus_two * expm1(minus_log<T>(u, 2 * inverse_df))), words[1], point);
    out[0] = point[0];
  }
};

/// Not a unit law: uniform strictly between 0 and 1, for bernoulli(p) to compare with p.
template <class T>
struct Coin {
  static constexpr int kWords = 1, kValues = 1;
  GS_INLINE void operator()(const Lanes<Word>* words, Lanes<T>* out) const {
    out[0] = magnitude(signed_unit<T>(words[0])) * static_cast<T>(kIsSingle<T> ? 1 - 0x1p-24 : 1);
  }
};

/// Raw words, for the data chain.
struct RawWords {
  static constexpr int kWords = 1, kValues = 1;
  GS_INLINE void operator()(const Lanes<Word>* words, Lanes<Word>* out) const { out[0] = words[0]; }
};

/// kCount draws of a law, made in precision Drawn.
template <int kCount, class Drawn, class Kept, class Law, class Stream>
GS_INLINE void draw_few(Stream& stream, const Law& law, Lanes<Kept>* out) {
  constexpr int kGroups = (kCount + Law::kValues - 1) / Law::kValues;
  Lanes<Word> words[kGroups * Law::kWords];
  stream.fill(words);
  repeat<kGroups>([&](int group) GS_LAMBDA {
    Lanes<Drawn> values[Law::kValues];
    law(words + group * Law::kWords, values);
    repeat<Law::kValues>([&](int i) GS_LAMBDA {
      const int place = group * Law::kValues + i;
      if (place < kCount) out[place] = convert<Kept>(values[i]);
    });
  });
}

/// The same for any count, in pieces that use whole blocks of the stream.
template <int kCount, class Drawn, class Kept, class Law, class Stream>
GS_INLINE void draw(Stream& stream, const Law& law, Lanes<Kept>* out) {
  constexpr int kPiece = Law::kValues * (Stream::kStoredWords == 0 ? 4 : 1);
  const auto piece = [&](int i) GS_LAMBDA {
    draw_few<kPiece, Drawn, Kept>(stream, law, out + i * kPiece);
  };
  if constexpr (kCount <= kUnrollDraws) {
    repeat<kCount / kPiece>(piece);
  } else {
    GS_ROLLED
    for (int i = 0; i < kCount / kPiece; ++i) piece(i);
  }
  if constexpr (kCount % kPiece != 0) {
    draw_few<kCount % kPiece, Drawn, Kept>(stream, law, out + kCount / kPiece * kPiece);
  }
}

}  // namespace gpu_sweep::kernel
