// One query's simplex estimate of every target, added to the sums behind Pearson's ρ.
#pragma once

#include "simplex/kernel.hpp"
#include "simplex/vectors.hpp"

namespace fnn::simplex {
namespace {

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
