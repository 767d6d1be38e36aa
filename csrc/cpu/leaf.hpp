// A leaf's rows side by side in a few vectors, and what is asked of them all at once.
#pragma once

#include "cpu/lanes.hpp"
#include "search/tree.hpp"

namespace fnn::cpu {
namespace {

using Slots = uint32_t;  // A bit for each row of a leaf.

FNN_INLINE Slots first_slots(int count) { return count >= kLeafRows ? ~0u : (1u << count) - 1; }

template <class Visitor>
FNN_INLINE void for_each_slot(Slots slots, Visitor visit) {
  for (; slots; slots &= slots - 1) visit(__builtin_ctz(slots));
}

template <class Lanes>
constexpr int kLeafVectors = kLeafRows / Lanes::kWidth;

template <class Lanes>
FNN_INLINE auto* vectors(const LeafValues<typename Lanes::Real>& values) {
  return reinterpret_cast<const typename Lanes::Vector*>(values.value);
}

// The slots where test(v) holds, for each vector v of a leaf.
template <class Lanes, class Test>
FNN_INLINE Slots slots_where(Test test) {
  Slots slots = 0;
  FNN_UNROLL
  for (int v = 0; v < kLeafVectors<Lanes>; ++v) slots |= Lanes::which(test(v)) << v * Lanes::kWidth;
  return slots;
}

FNN_INLINE Slots slots_within(const LeafValues<double>& times, double time, double window) {
  return slots_where<DoubleLanes>(
      [&](int v) { return DoubleLanes::near(vectors<DoubleLanes>(times)[v], time, window); });
}

// Squared distances, one for each row of a leaf.
template <class Lanes>
struct LeafDistances {
  using T = typename Lanes::Real;
  using V = typename Lanes::Vector;
  static constexpr int kVectors = kLeafVectors<Lanes>;

  V part[kVectors] = {};

  FNN_INLINE void add_unit(const LeafValues<T>& values, T point) {
    FNN_UNROLL
    for (int v = 0; v < kVectors; ++v) {
      const V gap = point - vectors<Lanes>(values)[v];
      part[v] += gap * gap;
    }
  }

  FNN_INLINE void add_unit_roughly(const LeafValues<T>& values, T point) {
    FNN_UNROLL
    for (int v = 0; v < kVectors; ++v) {
      part[v] = Lanes::add_square_roughly(part[v], point - vectors<Lanes>(values)[v]);
    }
  }

  FNN_INLINE void add_unit(const LeafValues<T>& values, Interval<T> range) {
    const V low = Lanes::splat(range.low), high = Lanes::splat(range.high);
    FNN_UNROLL
    for (int v = 0; v < kVectors; ++v) {
      const V gap = gap_to<Lanes>(vectors<Lanes>(values)[v], low, high);
      part[v] += gap * gap;
    }
  }

  // From the row in `slot` of the leaf `other`.
  static FNN_INLINE LeafDistances to_row(const LeafValues<T>* leaf, const LeafValues<T>* other,
                                         int slot, int units) {
    LeafDistances distances;
    distances.add_unit(leaf[0], other[0].value[slot]);
    for (int m = 1; m < units; ++m) distances.add_unit(leaf[m], other[m].value[slot]);
    return distances;
  }

  static FNN_INLINE LeafDistances to_box(const LeafValues<T>* leaf, const Interval<T>* box,
                                         int units) {
    LeafDistances distances;
    distances.add_unit(leaf[0], box[0]);
    for (int m = 1; m < units; ++m) distances.add_unit(leaf[m], box[m]);
    return distances;
  }

  FNN_INLINE V least() const {
    V pairs[kVectors / 2];
    FNN_UNROLL
    for (int v = 0; v < kVectors / 2; ++v) pairs[v] = Lanes::min(part[v], part[v + kVectors / 2]);
    V least = pairs[0];
    FNN_UNROLL
    for (int v = 1; v < kVectors / 2; ++v) least = Lanes::min(least, pairs[v]);
    return least;
  }

  FNN_INLINE Slots up_to(T bound) const {
    return slots_where<Lanes>([&](int v) { return part[v] <= bound; });
  }

  FNN_INLINE Slots below(T bound) const {
    return slots_where<Lanes>([&](int v) { return part[v] < bound; });
  }

  // The others become infinite.
  FNN_INLINE void keep_only(Slots slots) {
    const auto lane_bit = 1 << Lanes::numbers();
    FNN_UNROLL
    for (int v = 0; v < kVectors; ++v) {
      const auto kept = (lane_bit & int32_t(slots >> v * Lanes::kWidth)) != 0;
      part[v] = kept ? part[v] : Lanes::splat(infinity<T>());
    }
  }

  FNN_INLINE void store(T* out) const {
    FNN_UNROLL
    for (int v = 0; v < kVectors; ++v) reinterpret_cast<V*>(out)[v] = part[v];
  }
};

}  // namespace
}  // namespace fnn::cpu
