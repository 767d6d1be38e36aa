// Simplex estimates of a block of series at one lag, with the sums for ρ kept in registers.
#pragma once

#include "simplex/kernel.hpp"
#include "simplex/vectors.hpp"

namespace fnn::simplex {
namespace {

// A neighbour with a gap leaves its weight to the others, as in dynamics/local.py.
void score_lag(const LagJob& job, const float* block, double* sums) {
  constexpr Vector kZero{};
  for (int first = 0; first < kBlock; first += Lanes::kWidth) {
    Vector own[kSums] = {};
    for (int64_t query = 0; query < job.queries; ++query) {
      Vector sum{}, total{};
      for (int64_t j = query * job.k; j < (query + 1) * job.k; ++j) {
        const Vector value = load(block + job.neighbors[j] * kBlock + first);
        sum = value == value ? sum + job.weights[j] * value : sum;
        total = value == value ? total + job.weights[j] : total;
      }
      const Vector estimate = sum / total, truth = load(block + job.rows[query] * kBlock + first);
      const Vector product = estimate * truth;
      const auto counts = product == product;
      const Vector x = counts ? estimate : kZero, y = counts ? truth : kZero;
      own[kEstimate] += x;
      own[kEstimateSquared] += x * x;
      own[kTruth] += y;
      own[kTruthSquared] += y * y;
      own[kProduct] += x * y;
      own[kCount] += counts ? Lanes::splat(1) : kZero;
    }
    for (int lane = 0; lane < Lanes::kWidth; ++lane) {
      for (int sum = 0; sum < kSums; ++sum) sums[(first + lane) * kSums + sum] = own[sum][lane];
    }
  }
}

}  // namespace
}  // namespace fnn::simplex
