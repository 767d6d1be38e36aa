// Orders rows as a k-d tree whose nodes are those of search/tree.hpp.
#pragma once

#include <algorithm>
#include <bit>
#include <numeric>

#include "search/tree.hpp"

namespace fnn::cpu {

template <class T>
class KdOrder {
 public:
  KdOrder(const Job<T>& job, const Tree<T>& tree, uint64_t* keys)
      : job_(job),
        units_(tree.units),
        order_(tree.order),
        keys_(keys),
        columns_(reinterpret_cast<T*>(tree.coordinates)) {}

  // Spawns OpenMP tasks, which the caller waits for. Groups of `grain` rows stay unordered.
  void build(int grain) const {
    std::iota(order_, order_ + job_.rows, 0);
    for (int row = 0; by_columns() && row < job_.rows; ++row) {
      for (int unit = 0; unit < units_; ++unit) column(unit)[row] = job_.at(row, unit);
    }
    split(0, job_.rows, grain, -1);
  }

 private:
  static constexpr int kTaskRows = 2048;
  static constexpr int kSampleRows = 16;

  // Each level reads one unit of scattered rows, which in a large batch would miss the caches. So
  // the units are first copied apart, into the leaves' memory, which is not yet in use.
  bool by_columns() const { return job_.rows > 1 << 14; }
  T* column(int unit) const { return columns_ + int64_t{unit} * job_.rows; }

  // `keyed_unit` is the one that these rows' keys already hold.
  void split(int begin, int end, int grain, int keyed_unit) const {
    if (end - begin <= grain) return;
    const int middle = begin + int(std::bit_floor(unsigned(end - begin - 1)));
    const Axis axis = widest_unit(begin, end);
    const int unit = axis.unit;
    // Equal values split by row number, which lets the search skip tied rows that cannot win.
    const T* values = by_columns() ? column(unit) : job_.z + unit;
    const int64_t stride = by_columns() ? 1 : job_.units;
    const bool keyed = unit == keyed_unit && sizeof(T) == 4;
    for (int i = begin; i < end && !keyed; ++i) {
      const auto bits =
          std::bit_cast<int32_t>(float((values[order_[i] * stride] - axis.origin) * axis.scale));
      keys_[i] = uint64_t(uint32_t(bits ^ ((bits >> 31) | INT32_MIN))) << 32 | uint32_t(order_[i]);
    }
    partition_at(keys_ + begin, keys_ + middle, keys_ + end);
    for (int i = begin; i < end; ++i) order_[i] = int(uint32_t(keys_[i]));

    if (end - begin >= kTaskRows) {
      const KdOrder copy = *this;
#pragma omp task firstprivate(copy)
      copy.split(begin, middle, grain, unit);
    } else {
      split(begin, middle, grain, unit);
    }
    split(middle, end, grain, unit);
  }

  struct Axis {
    int unit;
    T origin;  // With `scale`, brings a float64 unit into float32's range.
    T scale;
  };

  Axis widest_unit(int begin, int end) const {
    if (units_ == 1 && sizeof(T) == 4) return {0, 0, 1};
    const int samples = std::min(end - begin, kSampleRows);
    const T* sample[kSampleRows];
    for (int i = 0; i < samples; ++i) {
      sample[i] = job_.z + int64_t{order_[begin + i * ((end - begin) / samples)]} * job_.units;
    }
    Axis axis{0, 0, 1};
    T widest = 0;
    for (int unit = 0; unit < units_; ++unit) {
      T sum = 0, squares = 0;
      for (int i = 1; i < samples; ++i) {
        const T shifted = sample[i][unit] - sample[0][unit];
        sum += shifted;
        squares += shifted * shifted;
      }
      const T spread = squares - sum * sum / T(samples);
      if (spread > widest) {
        widest = spread;
        axis.unit = unit;
      }
    }
    if (sizeof(T) == 8 && widest > 0) {
      axis = {axis.unit, sample[0][axis.unit], 1 / std::sqrt(widest)};
    }
    return axis;
  }

  // std::nth_element for distinct keys, without its unpredictable branches.
  static void partition_at(uint64_t* begin, uint64_t* nth, uint64_t* end) {
    for (int tries = 0; begin < nth && nth < end; ++tries) {
      if (tries == 48) return std::nth_element(begin, nth, end);
      uint64_t* pivot = median_of(begin, begin + (end - begin) / 2, end - 1);
      std::iter_swap(pivot, end - 1);
      const uint64_t threshold = end[-1];
      uint64_t* boundary = begin;
      for (uint64_t* key = begin; key < end - 1; ++key) {
        const uint64_t value = *key;
        *key = *boundary;
        *boundary = value;
        boundary += value < threshold;
      }
      std::iter_swap(boundary, end - 1);
      if (boundary < nth) {
        begin = boundary + 1;
      } else {
        end = boundary;
      }
    }
  }

  static uint64_t* median_of(uint64_t* a, uint64_t* b, uint64_t* c) {
    if ((*a < *b) == (*b < *c)) return b;
    return (*a < *b) == (*a < *c) ? c : a;
  }

  const Job<T>& job_;
  int units_;
  int* order_;
  uint64_t* keys_;
  T* columns_;
};

}  // namespace fnn::cpu
