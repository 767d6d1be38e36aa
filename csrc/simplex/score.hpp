// One query's simplex estimate of every target, added to the sums behind Pearson's ρ.
#pragma once

#include <cfloat>

#include "cpu/lanes.hpp"
#include "simplex/kernel.hpp"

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

// The k neighbours come in any order, and their squared distances, which must be readable to the
// end of a vector, become the weights of dynamics/local.py.
template <class Row>
FNN_INLINE void score(const Targets& targets, int query, float nearest, float* weights,
                      const Row* rows, int k, float* estimate, double* __restrict sums) {
  constexpr float kFaintest = 30;
  if (k == 0) return;
  nearest = greater(nearest, FLT_MIN);
  for (int j = 0; j < k; j += Lanes::kWidth) {
    store(weights + j, decay(lesser(root(load(weights + j) / nearest), Lanes::splat(kFaintest))));
  }
  float total = 0;
  for (int j = 0; j < k; ++j) total += weights[j];

  const int64_t count = targets.count;
  if (count < Lanes::kWidth) {
    for (int t = 0; t < count; ++t) {
      float sum = 0;
      for (int j = 0; j < k; ++j) sum += weights[j] * targets.known[rows[j] * count + t];
      estimate[t] = sum;
    }
  } else {
    for (int64_t next = 0; next < count; next += Lanes::kWidth) {
      const int64_t t = lesser(next, count - Lanes::kWidth);  // The last vector overlaps.
      Vector sum{};
      for (int j = 0; j < k; ++j) sum += weights[j] * load(targets.known + rows[j] * count + t);
      store(estimate + t, sum);
    }
  }

  const float scale = 1 / total;
  const float* truth = targets.truth + query * count;
#pragma GCC ivdep
  for (int t = 0; t < count; ++t) {
    const double x = estimate[t] * scale, y = truth[t];
    sums[kEstimate * count + t] += x;
    sums[kEstimateSquared * count + t] += x * x;
    sums[kTruth * count + t] += y;
    sums[kTruthSquared * count + t] += y * y;
    sums[kProduct * count + t] += x * y;
  }
  sums[kCount * count] += 1;
}

}  // namespace
}  // namespace fnn::simplex
