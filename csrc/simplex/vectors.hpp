// Arithmetic on vectors of floats.
#pragma once

#include <cfloat>

#include "cpu/lanes.hpp"

namespace fnn::simplex {
namespace {

using Lanes = cpu::FloatLanes;
using Vector = Lanes::Vector;
using Bits = Lanes::Bits;
typedef float Unaligned __attribute__((vector_size(cpu::kVectorBytes), aligned(4), may_alias));

FNN_INLINE Vector load(const float* values) { return *reinterpret_cast<const Unaligned*>(values); }

FNN_INLINE void store(float* values, Vector vector) {
  *reinterpret_cast<Unaligned*>(values) = vector;
}

FNN_INLINE Vector root(Vector x) {
#ifdef __AVX512F__
  return _mm512_maskz_sqrt_ps(0xffff, x);
#elif defined(__AVX2__)
  return _mm256_sqrt_ps(x);
#else
  for (int lane = 0; lane < Lanes::kWidth; ++lane) x[lane] = __builtin_sqrtf(x[lane]);
  return x;
#endif
}

// exp(-x) for x from 0 to 80, to 2e-7: a power of two, times Taylor's series for the rest.
FNN_INLINE Vector decay(Vector x) {
  const Bits halvings = __builtin_convertvector(x * 1.44269504f + 0.5f, Bits);
  const Vector r = Lanes::convert(halvings) * 0.693147181f - x, r2 = r * r;
  const Vector high = (1.f / 24 + r * (1.f / 120)) + r2 * (1.f / 720);
  const Vector series = (1 + r) + r2 * ((0.5f + r * (1.f / 6)) + r2 * high);
  return Lanes::from_bits(Lanes::bits(series) - (halvings << 23));
}

}  // namespace
}  // namespace fnn::simplex
