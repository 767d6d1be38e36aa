// The tree search for k = 1. A leaf often matters to only a few of a packet's queries. Scanning it
// for one query at a time, with the leaf's rows across the vector, spends nothing on the others.
#pragma once

#include "cpu/screens.hpp"
#include "search/nearest.hpp"
#include "search/traverse.hpp"

namespace fnn::cpu {
namespace {

template <class Lanes>
class LaneSearch {
  using T = typename Lanes::Real;
  using V = typename Lanes::Vector;

 public:
  FNN_INLINE LaneSearch(const Packet<Lanes>& packet, int live, V* scratch)
      : packet_(packet),
        exact_{packet, scratch, live},
        strays_(packet.job.queries() < packet.job.rows) {}

  // Returns the share of brute force's work that the boxes left.
  FNN_INLINE double run([[maybe_unused]] const Grid<T>& grid) {
    improve_all(packet_.home);
#ifdef __AVX2__
    if (GridScreen<Lanes>::suits(exact_, grid)) return walk(GridScreen<Lanes>(exact_, grid));
#endif
    return walk(exact_);
  }

 private:
  // The leaves under a node this low are tested together, with no branch to mispredict. So are
  // four such bunches.
  static constexpr int kBunchHeight = Lanes::kWidth > 8 ? 2 : 3;

  FNN_INLINE double walk(auto&& screen) {
    const Tree<T>& tree = packet_.tree;
    const auto test = [&](int node, int) { return int(exact_.template needing<1>(node) != 0); };
    screen.follow_bounds();
    descend(packet_, kBunchHeight + 2, test, [&](int node, int height, int) {
      if (node == tree.first_leaf + packet_.home) return;
      const int levels = greater(height - kBunchHeight, 0);
      uint64_t wanted = levels ? needing_below(node, levels, screen) : 1;
      for (int next = node << levels; wanted; ++next, wanted >>= Lanes::kWidth) {
        if (wanted & first_slots(Lanes::kWidth)) scan_bunch(next, height - levels, screen);
      }
    });
    return double(scans_) / Lanes::kWidth / tree.leaves;
  }

  FNN_INLINE uint64_t needing_below(int node, int levels, const auto& screen) const {
    const int first = node << levels;
    if (levels == 0) return exact_.template needing<1>(first);
    if (levels == 1) return screen.template needing<2>(first);
    uint64_t wanted = 0;
    for (int i = 0; i < 1 << levels; i += 4) {
      wanted |= screen.template needing<4>(first + i) << i * Lanes::kWidth;
    }
    return wanted;
  }

  FNN_INLINE void scan_bunch(int node, int height, auto& screen) {
    const int first = node << height, first_leaf = first - packet_.tree.first_leaf;
    uint64_t wanted = needing_below(node, height, screen);
    // On the grid, even an empty node is within a very wide bound.
    const int real = greater(packet_.tree.leaves - first_leaf, 0) * Lanes::kWidth;
    if (real < 64) wanted &= (uint64_t{1} << real) - 1;
    scans_ += __builtin_popcountll(wanted);
    uint64_t passed = 0;
    for (; wanted; wanted &= wanted - 1) {
      const unsigned bit = __builtin_ctzll(wanted);
      const int leaf = first_leaf + bit / Lanes::kWidth;
      passed |= uint64_t{screen.may_improve(leaf, bit % Lanes::kWidth)} << bit;
    }
    if (!passed) return;
    while (passed) {
      const int i = __builtin_ctzll(passed) / Lanes::kWidth;
      const Slots lanes = passed >> i * Lanes::kWidth & first_slots(Lanes::kWidth);
      passed ^= uint64_t{lanes} << i * Lanes::kWidth;
      if (4 * __builtin_popcount(lanes) < 3 * Lanes::kWidth) {
        for_each_slot(lanes, [&](int lane) { improve(first_leaf + i, lane); });
      } else if (exact_.template needing<1>(first + i)) {  // Earlier leaves may have settled it.
        improve_all(first_leaf + i);
      }
    }
    screen.follow_bounds();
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
        if (m >= exact_.live - 1 && !Lanes::any(least <= widest)) return;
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
  const FloatScreen<Lanes> exact_;
  const bool strays_;  // Whether some queries may lie outside the home leaf.
  int scans_ = 0;
};

}  // namespace
}  // namespace fnn::cpu
