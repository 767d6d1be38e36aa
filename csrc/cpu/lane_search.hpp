// The tree search for k = 1. A leaf often matters to only a few of a packet's queries. Scanning it
// for one query at a time, with the leaf's rows across the vector, spends nothing on the others.
#pragma once

#include "cpu/leaf.hpp"
#include "search/nearest.hpp"
#include "search/traverse.hpp"

namespace fnn::cpu {
namespace {

template <class Lanes>
class LaneSearch {
  using T = typename Lanes::Real;
  using V = typename Lanes::Vector;
  using Bits = typename Lanes::Bits;

 public:
  // Boxes and leaves are screened by the first `live` units alone, which never overstates a
  // distance. The prefixes from there on then share one test, against the last one's bound.
  FNN_INLINE LaneSearch(const Packet<Lanes>& packet, int live, V* loose)
      : packet_(packet),
        loose_(loose),
        strays_(packet.job.queries() < packet.job.rows),
        live_(live),
        first_(lesser(packet.prefixes.first, live - 1)) {}

  // Returns the share of brute force's work that the boxes left.
  FNN_INLINE double run() {
    const Tree<T>& tree = packet_.tree;
    const int home = tree.first_leaf + packet_.home;
    const auto test = [&](int node, int) { return int(needing<1>(node) != 0); };
    improve_all(packet_.home);
    descend(packet_, kBunchHeight + 2, test, [&](int node, int height, int) {
      if (node != home) scan_below(node, height);
    });
    return double(scans_) / Lanes::kWidth / tree.leaves;
  }

 private:
  // The leaves under a node this low are tested together, with no branch to mispredict.
  static constexpr int kBunchHeight = Lanes::kWidth > 8 ? 2 : 3;

  FNN_INLINE int bound_of(int m) const { return m + 1 < live_ ? m : packet_.prefixes.last - 1; }

  // For each of `kNodes` nodes in a row, a bit for each lane that it may improve.
  template <int kNodes>
  FNN_INLINE uint64_t needing(int node) const {
    const Tree<T>& tree = packet_.tree;
    const Interval<T>* boxes = tree.box(node);
    V distance[kNodes] = {};
    Bits needed[kNodes] = {};
    if (kNodes == 1) distance[0] = barred_by_time(packet_, node);
    for (int m = 0; m < live_; ++m) {
      FNN_UNROLL
      for (int i = 0; i < kNodes; ++i) {
        const Interval<T> range = boxes[i * tree.units + m];
        const V gap =
            gap_to<Lanes, V>(packet_.query[m], Lanes::splat(range.low), Lanes::splat(range.high));
        distance[i] += gap * gap;
      }
      if (m < first_) continue;
      FNN_UNROLL
      for (int i = 0; i < kNodes; ++i) {
        const Bits limit = packet_.limit(bound_of(m), tree.nodes[node + i].lowest_row);
        needed[i] |= Lanes::bits(distance[i]) < limit;
      }
    }
    uint64_t lanes = 0;
    FNN_UNROLL
    for (int i = 0; i < kNodes; ++i) {
      lanes |= uint64_t{Lanes::which(needed[i])} << i * Lanes::kWidth;
    }
    return lanes;
  }

  // The bunches under a node are tested together too.
  FNN_INLINE void scan_below(int node, int height) {
    const int levels = greater(height - kBunchHeight, 0);
    uint64_t wanted = levels ? needing_below(node, levels) : 1;
    for (int next = node << levels; wanted; ++next, wanted >>= Lanes::kWidth) {
      if (wanted & first_slots(Lanes::kWidth)) scan_bunch(next, height - levels);
    }
  }

  FNN_INLINE uint64_t needing_below(int node, int levels) const {
    const int first = node << levels;
    uint64_t wanted = levels == 0 ? needing<1>(first) : levels == 1 ? needing<2>(first) : 0;
    for (int i = 0; levels > 1 && i < 1 << levels; i += 4) {
      wanted |= needing<4>(first + i) << i * Lanes::kWidth;
    }
    return wanted;
  }

  FNN_INLINE void scan_bunch(int node, int height) {
    const int first = node << height;
    uint64_t wanted = needing_below(node, height);
    scans_ += __builtin_popcountll(wanted);
    if (!wanted) return;
    loosen();
    const int first_leaf = first - packet_.tree.first_leaf;
    uint64_t passed = 0;
    for (; wanted; wanted &= wanted - 1) {
      const unsigned bit = __builtin_ctzll(wanted);
      passed |= uint64_t{may_improve(first_leaf + bit / Lanes::kWidth, bit % Lanes::kWidth)} << bit;
    }
    while (passed) {
      const int i = __builtin_ctzll(passed) / Lanes::kWidth;
      const Slots lanes = passed >> i * Lanes::kWidth & first_slots(Lanes::kWidth);
      passed ^= uint64_t{lanes} << i * Lanes::kWidth;
      if (4 * __builtin_popcount(lanes) < 3 * Lanes::kWidth) {
        for_each_slot(lanes, [&](int lane) { improve(first_leaf + i, lane); });
      } else if (needing<1>(first + i)) {  // Earlier leaves may have settled it.
        improve_all(first_leaf + i);
      }
    }
  }

  // Widens the bounds by more than rough and exact distances can differ, even by flushing to zero.
  FNN_INLINE void loosen() const {
    constexpr T kUlp = sizeof(T) == 4 ? FLT_EPSILON : DBL_EPSILON;
    constexpr T kTiny = sizeof(T) == 4 ? FLT_MIN : DBL_MIN;
    for (int m = first_; m < live_; ++m) {
      const V bound = Lanes::from_bits(packet_.bound[bound_of(m)]);
      loose_[m] = bound * (1 + 4 * live_ * kUlp) + 4 * live_ * kTiny;
    }
  }

  FNN_INLINE bool may_improve(int leaf, int lane) const {
    const LeafValues<T>* coordinates = packet_.tree.leaf(leaf);
    LeafDistances<Lanes> distances;
    Bits near{};
    for (int m = 0; m < first_; ++m)
      distances.add_unit_roughly(coordinates[m], packet_.query[m][lane]);
    for (int m = first_; m < live_; ++m) {
      distances.add_unit_roughly(coordinates[m], packet_.query[m][lane]);
      near |= distances.least() <= loose_[m][lane];
    }
    return Lanes::any(near);
  }

  __attribute__((noinline)) void improve_all(int leaf) const {
    Nearest<Lanes> nearest(packet_);
    scan_leaf(packet_, nearest, leaf, packet_.prefixes.last);
  }

  FNN_INLINE void improve(int leaf, int lane) const {
    const Tree<T>& tree = packet_.tree;
    const LeafValues<T>* coordinates = tree.leaf(leaf);
    const Span prefixes = packet_.prefixes;
    const auto bounds = packet_.bound;
    const auto bound_rows = packet_.bound_row;
    const T widest = __builtin_bit_cast(T, bounds[prefixes.last - 1][lane]);
    LeafDistances<Lanes> distances;
    if (packet_.job.times || strays_) distances.keep_only(allowed(leaf, lane));
    for (int m = 0; m < prefixes.last; ++m) {
      distances.add_unit(coordinates[m], packet_.query[m][lane]);
      if (m < prefixes.first) continue;
      const V least = distances.least();
      const T bound = __builtin_bit_cast(T, bounds[m][lane]);
      if (!Lanes::any(least <= bound)) {
        if (m >= live_ - 1 && !Lanes::any(least <= widest)) return;
        continue;
      }
      const T distance = Lanes::smallest(least);
      const T row = tree.rows[leaf].value[__builtin_ctz(distances.up_to(distance))];  // The lowest.
      if (distance == bound && row > bound_rows[m][lane]) continue;
      bounds[m][lane] = __builtin_bit_cast(typename Lanes::Key, distance);
      bound_rows[m][lane] = row;
    }
  }

  FNN_INLINE Slots allowed(int leaf, int lane) const {
    const Tree<T>& tree = packet_.tree;
    const Slots others = slots_where<Lanes>(
        [&](int v) { return vectors<Lanes>(tree.rows[leaf])[v] != packet_.row[lane]; });
    if (!packet_.job.times) return others;
    return others &
           ~slots_within(tree.times[leaf], packet_.time[lane], packet_.job.request.theiler);
  }

  const Packet<Lanes>& packet_;
  V* const loose_;
  const bool strays_;  // Whether some queries may lie outside the home leaf.
  const int live_;
  const int first_;
  int scans_ = 0;
};

}  // namespace
}  // namespace fnn::cpu
