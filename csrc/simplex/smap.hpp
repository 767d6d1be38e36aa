// The S-map's weighted sums, with a query in each lane. Weights are floats, and sums are doubles:
// a small error in a weight only reweighs a row, but one in a sum is magnified by the solve.
#pragma once

#include "simplex/kernel.hpp"
#include "simplex/vectors.hpp"

namespace fnn::simplex {
namespace {

typedef double Doubles __attribute__((vector_size(cpu::kVectorBytes), may_alias));
constexpr int kHalf = Lanes::kWidth / 2;

// Fills in each row's weight for the queries from `first`; lanes past `end` repeat the last one.
FNN_INLINE void weigh_rows(const SMapJob& job, int first, int end, Vector* query, Vector* weights) {
  constexpr float kFaintest = 80;
  Bits low{}, high{};
  for (int lane = 0; lane < Lanes::kWidth; ++lane) {
    const int64_t number = lesser(first + lane, end - 1);
    for (int m = 0; m < job.width; ++m) query[m][lane] = job.queries[number * job.width + m];
    low[lane] = job.excluded[2 * number];
    high[lane] = job.excluded[2 * number + 1];
  }
  const Vector far = Lanes::splat(infinity<float>());
  Vector nearest = far, total{}, part{};
  const float* state = job.states;
  for (int row = 0; row < job.rows; ++row) {
    Vector squared{};
    for (int m = 0; m < job.width; ++m) {
      const Vector gap = query[m] - *state++;
      squared += gap * gap;
    }
    const Bits is_out = (low <= row) & (row < high);
    const Vector distance = root(squared);
    part += is_out ? Vector{} : distance;
    if (row % 128 == 0) total += part, part = Vector{};  // Short sums keep their precision.
    weights[row] = is_out ? far : distance;
    nearest = lesser(nearest, weights[row]);
  }
  const Vector mean = (total + part) / Lanes::convert(job.rows - (high - low));
  const Vector rate = 2 * job.theta / greater(mean, Lanes::splat(1e-30f));
  for (int row = 0; row < job.rows; ++row) {
    const Vector fading = lesser((weights[row] - nearest) * rate, Lanes::splat(kFaintest));
    weights[row] = weights[row] < far ? decay(fading) : Vector{};
  }
}

// `sums` has two vectors for each term.
FNN_INLINE void add_terms(const SMapJob& job, const Vector* weights, Doubles* sums) {
  constexpr int kBlock = 64;  // Rows whose terms stay in cache from one tile to the next.
  typedef float Half __attribute__((vector_size(cpu::kVectorBytes / 2), may_alias));
  for (int first = 0; first < job.rows; first += kBlock) {
    const int rows = lesser(kBlock, job.rows - first);
    Doubles wide[2 * kBlock];
    for (int i = 0; i < 2 * rows; ++i) {
      wide[i] = __builtin_convertvector(reinterpret_cast<const Half*>(weights + first)[i], Doubles);
    }
    for (int tile = 0; tile < job.count; tile += kTermTile) {
      Doubles partial[2 * kTermTile] = {};
      const double* terms = job.terms + int64_t{first} * job.count + tile;
      for (int row = 0; row < rows; ++row, terms += job.count) {
        FNN_UNROLL
        for (int i = 0; i < 2 * kTermTile; ++i) partial[i] += wide[2 * row + i % 2] * terms[i / 2];
      }
      FNN_UNROLL
      for (int i = 0; i < 2 * kTermTile; ++i) sums[2 * tile + i] += partial[i];
    }
  }
}

void smap_sums(const SMapJob& job, int begin, int end, float* scratch, double* out) {
  Vector* query = reinterpret_cast<Vector*>(scratch);
  Vector* weights = query + job.width;
  Doubles* sums = reinterpret_cast<Doubles*>(weights + job.rows);
  for (int first = begin; first < end; first += Lanes::kWidth) {
    weigh_rows(job, first, end, query, weights);
    for (int i = 0; i < 2 * job.count; ++i) sums[i] = Doubles{};
    add_terms(job, weights, sums);
    for (int lane = 0; lane < lesser(Lanes::kWidth, end - first); ++lane) {
      for (int term = 0; term < job.count; ++term)
        *out++ = sums[2 * term + lane / kHalf][lane % kHalf];
    }
  }
}

}  // namespace
}  // namespace fnn::simplex
