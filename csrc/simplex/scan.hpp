// With a few thousand rows, one scan that adds a column at a time beats a tree for each prefix.
// It finds the same neighbours: sums run in the same order, and ties go to the lower row.
#pragma once

#include "simplex/score.hpp"

namespace fnn::simplex {
namespace {

constexpr int kVectors = kStripes / Lanes::kWidth;

// Adds a column to the distances. Row r lies in stripe r % kStripes, whose least goes to `minima`.
FNN_INLINE void add_column(const float* column, float query, int stride, float* distances,
                           Vector (&minima)[kVectors]) {
  for (auto& least : minima) least = Lanes::splat(infinity<float>());
  for (int first = 0; first < stride; first += kStripes) {
    FNN_UNROLL
    for (int v = 0; v < kVectors; ++v) {
      const int row = first + v * Lanes::kWidth;
      const Vector gap = query - load(column + row);
      const Vector sum = load(distances + row) + gap * gap;
      store(distances + row, sum);
      minima[v] = Lanes::from_bits(lesser(Lanes::bits(minima[v]), Lanes::bits(sum)));
    }
  }
}

// The k-th least of the stripes' minima: at least k rows lie within it, and few more.
FNN_INLINE float bound_of(const Vector (&minima)[kVectors], int k) {
  float spilled[kStripes];
  __builtin_memcpy(spilled, minima, sizeof spilled);
  Bits ranks[kVectors] = {};
  for (const float other : spilled) {
    FNN_UNROLL
    for (int v = 0; v < kVectors; ++v) ranks[v] += Lanes::ones(minima[v] >= other);
  }
  Vector bounds = Lanes::splat(FLT_MAX);
  for (int v = 0; v < kVectors; ++v) bounds = ranks[v] >= k ? lesser(bounds, minima[v]) : bounds;
  float bound = FLT_MAX;
  for (int lane = 0; lane < Lanes::kWidth; ++lane) bound = lesser(bound, bounds[lane]);
  return bound;
}

// The k least of the keys offered, in no order. A key is a distance's bits above its row.
class Shortlist {
 public:
  FNN_INLINE explicit Shortlist(int k) : k_(k) {}

  FNN_INLINE void offer(const float* distances, int row) {
    const uint64_t key = uint64_t{__builtin_bit_cast(uint32_t, distances[row])} << 32 | row;
    keys[size] = key;
    size += key < limit_;
    if (__builtin_expect(size < kCapacity, true)) return;
    limit_ = trim();  // Only ties bring so many.
  }

  // Returns the least key that it drops.
  FNN_INLINE uint64_t trim() {
    uint64_t largest = 0;
    for (; size > k_; --size) {
      largest = keys[0];
      for (int i = 1; i < size; ++i) {
        const uint64_t key = keys[i];
        keys[i - 1] = lesser(largest, key);
        largest = greater(largest, key);
      }
    }
    return largest;
  }

  static constexpr int kCapacity = 2 * kStripes;
  uint64_t keys[kCapacity];
  int size = 0;

 private:
  const int k_;
  uint64_t limit_ = UINT64_MAX;
};

// Offers every row within the bound. Each stripe first notes its rows as bits, 32 at a time, so
// that the long loop has no branch.
FNN_INLINE void collect(const float* distances, int stride, float bound, Shortlist& list) {
  typedef uint32_t Marks __attribute__((vector_size(cpu::kVectorBytes)));
  for (int begin = 0; begin < stride; begin += 32 * kStripes) {
    Marks marks[kVectors] = {};
    for (int first = lesser(stride, begin + 32 * kStripes); (first -= kStripes) >= begin;) {
      FNN_UNROLL
      for (int v = 0; v < kVectors; ++v) {
        const Bits within = load(distances + first + v * Lanes::kWidth) <= bound;
        marks[v] = marks[v] + marks[v] - (Marks)within;
      }
    }
    uint32_t stripes = 0, spilled[kStripes];
    FNN_UNROLL
    for (int v = 0; v < kVectors; ++v) {
      stripes |= Lanes::which(marks[v] != 0) << v * Lanes::kWidth;
      __builtin_memcpy(spilled + v * Lanes::kWidth, &marks[v], sizeof(Marks));
    }
    while (stripes) {
      const int stripe = __builtin_ctz(stripes);
      uint32_t& rows = spilled[stripe];
      list.offer(distances, begin + __builtin_ctz(rows) * kStripes + stripe);
      rows &= rows - 1;
      stripes &= stripes - (rows == 0);
    }
  }
}

void score_scan(const ScanJob& job, int begin, int end, float* scratch, double* sums) {
  float* distances = scratch;
  float squared[kStripes] = {};
  int rows[kStripes];
  for (int query = begin, low = 0, high = 0; query < end; ++query) {
    while (job.times[query] - job.times[low] > job.theiler) ++low;
    while (high < job.rows && job.times[high] - job.times[query] <= job.theiler) ++high;
    for (int row = 0; row < job.rows; ++row) distances[row] = 0;
    for (int row = low; row < high; ++row) distances[row] = infinity<float>();
    for (int row = job.rows; row < job.stride; ++row) distances[row] = infinity<float>();

    Vector minima[kVectors] = {};
    for (int prefix = 0, width = 0; prefix < job.prefixes; ++prefix) {
      for (; width < job.widths[prefix]; ++width) {
        const float* column = job.columns + int64_t{width} * job.stride;
        add_column(column, column[query], job.stride, distances, minima);
      }
      Shortlist list(width + 1);
      collect(distances, job.stride, bound_of(minima, width + 1), list);
      list.trim();
      float nearest = FLT_MAX;
      for (int j = 0; j < list.size; ++j) {
        rows[j] = int(list.keys[j]);
        nearest = lesser(nearest, squared[j] = distances[rows[j]]);
      }
      score(job.targets, query, nearest, squared, rows, list.size, scratch + job.stride,
            sums + int64_t{prefix} * kSums * job.targets.count);
    }
  }
}

}  // namespace
}  // namespace fnn::simplex
