// One query's k nearest by brute force, prefix after prefix. It keeps the distance to every row.
// The k-th smallest of the minima of a few k groups of rows is then a bound that few rows pass.
#pragma once

#include "cpu/leaf.hpp"
#include "cpu/order.hpp"

namespace fnn::cpu {
namespace {

template <class Lanes>
class DenseScan {
  using T = typename Lanes::Real;
  using V = typename Lanes::Vector;
  using Key = typename Lanes::Key;
  using Distances = LeafDistances<Lanes>;

 public:
  FNN_INLINE DenseScan(Arena& arena, int rows, int k)
      : k_(k),
        leaves_(divide_up(rows, kLeafRows)),
        groups_(lesser(divide_up(2 * k + 8, Lanes::kWidth), leaves_)),
        distances_(arena.take<Distances>(leaves_)),
        least_(arena.take<V>(leaves_)),
        group_least_(arena.take<Key>(groups_ * Lanes::kWidth)),
        list_{arena.take<Key>(rows + kLeafRows), arena.take<int>(rows + kLeafRows)},
        spare_{arena.take<Key>(rows + kLeafRows), arena.take<int>(rows + kLeafRows)} {}

  // Begins a query. The tree must hold the rows in their own order.
  FNN_INLINE void start(const Tree<T>& tree, double time, double theiler) {
    for (int leaf = 0; leaf < leaves_; ++leaf) {
      Distances zeros;
      const Slots barred = tree.has_times ? slots_within(tree.times[leaf], time, theiler) : 0;
      if (barred) zeros.keep_only(~barred);
      distances_[leaf] = zeros;
    }
    units_ = 0;
  }

  FNN_INLINE void exclude(int row) {
    distances_[row / kLeafRows].keep_only(~(Slots{1} << row % kLeafRows));
  }

  // Calls found(rank, distance, row) on each of the k nearest in the first `units` units, which
  // may not be fewer than last time, and returns their number. Ranks are arbitrary unless
  // `ordered`.
  template <class Point, class Found>
  FNN_INLINE int nearest(const Tree<T>& tree, Point point, int units, bool ordered, Found found) {
    add_units(tree, point, units);
    const int size = gather(bound());
    const Listing<Lanes> list = smallest(list_, spare_, size, k_, ordered);
    const int count = lesser(size, k_);
    for (int i = 0; i < count; ++i) found(i, __builtin_bit_cast(T, list.keys[i]), list.rows[i]);
    return count;
  }

 private:
  static constexpr int kCountedGroups = 6;

  template <class Point>
  FNN_INLINE void add_units(const Tree<T>& tree, Point point, int units) {
    const auto pass = [&, distances = distances_, least = least_](auto add) {
      const LeafValues<T>* values = tree.coordinates;
      for (int64_t leaf = 0, leaves = leaves_, stride = tree.units; leaf < leaves; ++leaf) {
        Distances sums = distances[leaf];
        add(sums, values + leaf * stride);
        distances[leaf] = sums;
        least[leaf] = sums.least();
      }
    };
    const int first = units_;
    if (units == first + 1) {
      pass([&, own = point(first)](Distances& sums, auto values) {
        sums.add_unit(values[first], own);
      });
    } else {
      pass([&](Distances& sums, auto values) {
        for (int m = first; m < units; ++m) sums.add_unit(values[m], point(m));
      });
    }
    units_ = units;
  }

  FNN_INLINE T bound() const {
    if (groups_ * Lanes::kWidth < k_) return largest<T>();
    for (int group = 0; group < groups_; ++group) {
      auto least = Lanes::bits(Lanes::splat(largest<T>()));
      for (int leaf = group; leaf < leaves_; leaf += groups_)
        least = lesser(least, Lanes::bits(least_[leaf]));
      reinterpret_cast<typename Lanes::Bits*>(group_least_)[group] = least;
    }
    const int size = groups_ * Lanes::kWidth;
    return value_of(groups_ > kCountedGroups ? find_cut(group_least_, size, k_).key
                                             : kth_by_ranks<Lanes>(group_least_, size, k_));
  }

  // Two are written even if there are fewer, since a branch would often be mispredicted.
  static FNN_INLINE int list_slots(Slots slots, int first_row, int* rows) {
    uint64_t rest = slots | uint64_t{3} << kLeafRows;
    const auto write = [&] {
      *rows++ = first_row + __builtin_ctzll(rest);
      rest &= rest - 1;
    };
    write();
    do write();
    while (Slots(rest));
    return __builtin_popcount(slots);
  }

  // Lists the rows within the bound, in order. After k of them, one that ties with it cannot win.
  FNN_INLINE int gather(T bound) const {
    const Listing<Lanes> list = list_;
    int size = 0;
    for (int start = 0; start < leaves_; start += 64) {
      uint64_t near = 0;
      for (int i = lesser(leaves_ - start, 64) - 1; i >= 0; --i) {
        near = 2 * near + Lanes::any(least_[start + i] <= bound);
      }
      Slots within[64];
      int count = 0;
      for (uint64_t rest = near; rest; rest &= rest - 1) {
        const Distances& distances = distances_[start + __builtin_ctzll(rest)];
        within[count++] = size < k_ ? distances.up_to(bound) : distances.below(bound);
      }
      for (count = 0; near; near &= near - 1) {
        size += list_slots(within[count++], (start + __builtin_ctzll(near)) * kLeafRows,
                           list.rows + size);
      }
    }
    const T* distances = reinterpret_cast<const T*>(distances_);
    for (int i = 0; i < size; ++i) list.keys[i] = __builtin_bit_cast(Key, distances[list.rows[i]]);
    return size;
  }

  int k_;
  int leaves_;
  int groups_;  // In vectors.
  Distances* distances_;
  V* least_;  // Of each lane of each leaf.
  Key* group_least_;
  Listing<Lanes> list_;
  Listing<Lanes> spare_;
  int units_ = 0;
};

}  // namespace
}  // namespace fnn::cpu
