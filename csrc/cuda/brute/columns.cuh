// The copy of the batch that brute force reads: a column for each unit.
#pragma once

#include "cuda/problem.cuh"

namespace fnn::cuda {

// Columns are padded to a multiple of this with points at infinity, which are never neighbours.
constexpr int kTileRows = 128;

// Four values that are loaded at once.
template <class X>
struct alignas(16) Quad {
  X value[4];
};

template <class X>
FNN_INLINE Quad<X> quad_at(const X* aligned) {
  return *reinterpret_cast<const Quad<X>*>(aligned);
}

// A fixed shuffle of 0..count. Each step permutes the numbers below a power of two, so repeating
// them from a number below `count` comes back below it.
FNN_INLINE int scrambled(int position, int count) {
  const int bits = 32 - __clz(count - 1);
  const uint32_t mask = (1u << bits) - 1;
  uint32_t mixed = position;
  do {
    for (int round = 0; round < 3; ++round) {
      mixed = (mixed * 2654435769u + 1234567) & mask;
      mixed ^= mixed >> (bits + 1) / 2;
    }
  } while (mixed >= uint32_t(count));
  return int(mixed);
}

// Most GPUs are 64 times slower in float64, so times are screened in float32 first.
constexpr double kLatestRoughTime = 1e30;

FNN_INLINE float rough_time(double time, double first) {
  const double since = time - (std::fabs(first) < kLatestRoughTime ? first : 0);
  return float(std::fmin(std::fmax(since, -kLatestRoughTime), kLatestRoughTime));
}

// Wider than `theiler` by more than rounding can add to the gap between two rough times.
FNN_INLINE float rough_window(float own, float theiler) {
  return theiler + (theiler + fabsf(own)) * 4 * FLT_EPSILON + FLT_MIN;
}

template <class T>
struct Columns {
  int length;
  int units;
  T* values = nullptr;      // (models, units, length)
  double* times = nullptr;  // (models, length), if the batch has times
  float* rough_times = nullptr;
  // (length): with k > 1, the row at each position. They are scrambled, so that the rows up to any
  // position are a fair sample. With k = 1 they keep their order.
  int* rows = nullptr;

  Columns(const Problem<T>& problem, Arena& arena)
      : length(divide_up(problem.batch.rows, kTileRows) * kTileRows), units(problem.prefixes()) {
    if (!problem.tries_brute) return;
    values = arena.take<T>(problem.batch.models * units * length);
    if (problem.batch.times) {
      times = arena.take<double>(problem.batch.models * length);
      rough_times = arena.take<float>(problem.batch.models * length);
    }
    if (problem.request.k > 1) rows = arena.take<int>(length);
  }

  FNN_INLINE T* of(int64_t model) const { return values + model * units * length; }

  FNN_INLINE double* times_of(int64_t model) const {
    return times ? times + model * length : nullptr;
  }

  FNN_INLINE float* rough_times_of(int64_t model) const {
    return times ? rough_times + model * length : nullptr;
  }

  FNN_INLINE void copy(const Job<T>& job, int64_t model, int position) const {
    const bool real = position < job.rows;
    const int row = real && rows ? scrambled(position, job.rows) : position;
    if (rows && model == 0) rows[position] = row;
    if (times) {
      const double time = times_of(model)[position] = real ? job.times[row] : 0;
      rough_times_of(model)[position] = rough_time(time, job.times[0]);
    }
    T* copied = of(model) + position;
    for (int unit = 0; unit < units; ++unit, copied += length) {
      *copied = real ? job.at(row, unit) : infinity<T>();
    }
  }
};

FNN_INLINE bool in_window(double own, double time, const Request& request) {
  return std::fabs(own - time) <= request.theiler;
}

}  // namespace fnn::cuda
