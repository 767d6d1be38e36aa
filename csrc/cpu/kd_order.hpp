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
      : job_(job), units_(tree.units), order_(tree.order), keys_(keys) {}

  // Spawns OpenMP tasks, which the caller waits for. Groups of `grain` rows stay unordered.
  void build(int grain) const {
    std::iota(order_, order_ + job_.rows, 0);
    split(0, job_.rows, grain);
  }

 private:
  static constexpr int kTaskRows = 2048;
  static constexpr int kSampleRows = 16;

  void split(int begin, int end, int grain) const {
    if (end - begin <= grain) return;
    const int middle = begin + int(std::bit_floor(unsigned(end - begin - 1)));
    const auto [unit, origin, scale] = widest_unit(begin, end);
    // Equal values split by row number, which lets the search skip tied rows that cannot win.
    for (int i = begin; i < end; ++i) {
      const auto bits = std::bit_cast<int32_t>(float((job_.at(order_[i], unit) - origin) * scale));
      keys_[i] = uint64_t(uint32_t(bits ^ ((bits >> 31) | INT32_MIN))) << 32 | uint32_t(order_[i]);
    }
    partition_at(keys_ + begin, keys_ + middle, keys_ + end);
    for (int i = begin; i < end; ++i) order_[i] = int(uint32_t(keys_[i]));

    if (end - begin >= kTaskRows) {
      const KdOrder copy = *this;
#pragma omp task firstprivate(copy)
      copy.split(begin, middle, grain);
    } else {
      split(begin, middle, grain);
    }
    split(middle, end, grain);
  }

  struct Axis {
    int unit;
    T origin;  // With `scale`, brings a float64 unit into float32's range.
    T scale;
  };

  Axis widest_unit(int begin, int end) const {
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
        axis = {unit, sample[0][unit], 1};
      }
    }
    if (sizeof(T) == 8 && widest > 0) axis.scale = 1 / std::sqrt(widest);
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
};

}  // namespace fnn::cpu
