// Vector types and the few operations that GCC's and Clang's vector extensions lack.
//
// Only correctly rounded operations are used, and no libm, so the results do not depend on the
// compiler, the C library or the processor. All sets with fused multiply-adds give the same bits.
#pragma once

#ifdef __FMA__
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#include "../kernels.hpp"

#define NASNOISE_INLINE inline __attribute__((always_inline))
#define NASNOISE_UNROLL _Pragma("GCC unroll 16")

namespace nasnoise::train::NASNOISE_SET {

inline constexpr bool kFused = NASNOISE_FUSED;
inline constexpr int kWideLanes = NASNOISE_LANES, kRegisters = NASNOISE_REGISTERS;
// A sum across lanes takes this many at a time, however wide the registers are.
inline constexpr int kSummedLanes = kFused ? 8 : 4;

// Channel counts are multiples of 8, so a Vec divides them all. A Wide fills a register.
inline constexpr int kLanes = kWideLanes < 8 ? kWideLanes : 8;
using Vec = float __attribute__((vector_size(4 * kLanes)));
using Ints = int __attribute__((vector_size(4 * kLanes)));
using Wide = float __attribute__((vector_size(4 * kWideLanes)));

template <bool kWide>
struct Choice {
  using Vector = Wide;
};
template <>
struct Choice<false> {
  using Vector = Vec;
};
// The widest vector that divides a count.
template <int kCount>
using VectorFor = typename Choice<kCount % kWideLanes == 0>::Vector;

template <class V>
inline constexpr int kLanesOf = sizeof(V) / sizeof(float);

template <class V = Vec>
NASNOISE_INLINE V load(const float* from) {
  typedef V Unaligned __attribute__((aligned(4)));
  return *reinterpret_cast<const Unaligned*>(from);
}

template <class V>
NASNOISE_INLINE void store(float* to, V value) {
  typedef V Unaligned __attribute__((aligned(4)));
  *reinterpret_cast<Unaligned*>(to) = value;
}

template <class V>
NASNOISE_INLINE void add_to(float* to, V value) {
  store(to, load<V>(to) + value);
}

template <class V>
NASNOISE_INLINE void store_or_add(float* to, V value, bool accumulate) {
  store(to, accumulate ? value + load<V>(to) : value);
}

// Asks for memory that will be needed soon. The address may lie outside any array.
NASNOISE_INLINE void prefetch(const float* place) { __builtin_prefetch(place); }

template <class V = Vec>
NASNOISE_INLINE V splat(float value) {
  return value - V{};
}

// Picks lanes of a and b, where b's are numbered after a's.
template <int... kFrom, class V>
NASNOISE_INLINE V shuffle(V a, V b) {
#ifdef __clang__
  return __builtin_shufflevector(a, b, kFrom...);
#else
  return __builtin_shuffle(a, b, decltype(a < b){kFrom...});
#endif
}

template <class V>
__attribute__((noinline)) V fma_by_lane(V a, V b, V c) {
  for (int i = 0; i < kLanesOf<V>; ++i) c[i] = __builtin_fmaf(a[i], b[i], c[i]);
  return c;
}

// a * b + c
template <class V>
NASNOISE_INLINE V fma(V a, V b, V c) {
  if constexpr (!kFused) return a * b + c;
#ifdef __AVX512F__
  if constexpr (sizeof(V) == 64) return _mm512_fmadd_ps(a, b, c);
#endif
#ifdef __FMA__
  if constexpr (sizeof(V) == 32) return _mm256_fmadd_ps(a, b, c);
#elif defined(__aarch64__)
  if constexpr (sizeof(V) == 16) return vfmaq_f32(c, a, b);
#endif
  return fma_by_lane(a, b, c);
}

// Returns b if either is NaN or both are zeros, as x86's instruction does and ARM's does not.
template <class V>
NASNOISE_INLINE V max(V a, V b) {
#ifdef __AVX512F__
  if constexpr (sizeof(V) == 64) return _mm512_maskz_max_ps(0xffff, a, b);
#endif
#ifdef __FMA__
  if constexpr (sizeof(V) == 32) return _mm256_max_ps(a, b);
#endif
  return a > b ? a : b;
}

// It takes this many vectors to hold kSummedLanes lanes.
inline constexpr int kParts = kSummedLanes / kLanes;

NASNOISE_INLINE double sum_of_lanes(const Vec (&parts)[kParts]) {
  double sum = 0;
  for (int lane = 0; lane < kSummedLanes; ++lane) sum += parts[lane / kLanes][lane % kLanes];
  return sum;
}

template <class V>
NASNOISE_INLINE V sum_of_samples(const V (&v)[kGroup]) {
  return ((v[0] + v[1]) + (v[2] + v[3])) + ((v[4] + v[5]) + (v[6] + v[7]));
}

// Replaces each x <= 80 by e^x, as 2^n times a polynomial of the remainder (error 1e-7). The
// vectors advance together, since each step waits for the one before.
template <int kCount, class V>
NASNOISE_INLINE void exponentiate(V* x) {
  typedef unsigned Bits __attribute__((vector_size(sizeof(V))));
  constexpr float kLog2E = 1.44269504f;
  constexpr float kRounder = 12582912.0f + 127;  // leaves the biased exponent in the low bits
  constexpr float kCoefficients[] = {0.00967151266f, 0.0555073374f, 0.240222421f, 0.693146978f,
                                     1.0f};
  V rounded[kCount], rest[kCount];
  NASNOISE_UNROLL for (int i = 0; i < kCount; ++i) {
    const V bounded = max(splat<V>(-80.0f), x[i]);
    rounded[i] = fma(bounded, splat<V>(kLog2E), splat<V>(kRounder));
    rest[i] = fma(bounded, splat<V>(kLog2E), kRounder - rounded[i]);
    x[i] = splat<V>(0.00132647269f);
  }
  NASNOISE_UNROLL for (const float coefficient : kCoefficients) {
    NASNOISE_UNROLL for (int i = 0; i < kCount; ++i) x[i] =
        fma(x[i], rest[i], splat<V>(coefficient));
  }
  NASNOISE_UNROLL for (int i = 0; i < kCount; ++i) x[i] *= (V)((Bits)rounded[i] << 23);
}

}  // namespace nasnoise::train::NASNOISE_SET
