// Offers a collector every row that may be within a packet's bounds.
#pragma once

#include "search/packet.hpp"

namespace fnn {

// One pass over a leaf serves all prefixes below `depth`: subtract, multiply, add, minimum.
template <class Lanes, class Collector>
FNN_INLINE void scan_leaf(const Packet<Lanes>& packet, Collector& collector, int leaf, int depth) {
  using T = typename Lanes::Real;
  using V = typename Lanes::Vector;
  constexpr int kChunk = Lanes::kChunk;
  const LeafValues<T>* coordinates = packet.tree.leaf(leaf);
  const V excluded = Lanes::splat(infinity<T>());
  const int first = packet.prefixes.first;

  for (int start = 0; start < kLeafRows; start += kChunk) {
    const T* rows = packet.tree.rows[leaf].from(start);
    V distance[kChunk];
    if (packet.job.times) {
      const double* times = packet.tree.times[leaf].from(start);
      FNN_UNROLL
      for (int j = 0; j < kChunk; ++j) {
        const auto near = Lanes::within(packet.time, times[j], packet.job.request.theiler);
        distance[j] = (near | (packet.row == rows[j])) ? excluded : V{};
      }
    } else {
      FNN_UNROLL
      for (int j = 0; j < kChunk; ++j) distance[j] = packet.row == rows[j] ? excluded : V{};
    }

    for (int m = 0; m < depth; ++m) {
      const V query = packet.query[m];
      const T* values = coordinates[m].from(start);
      FNN_UNROLL
      for (int j = 0; j < kChunk; ++j) {
        const V gap = query - values[j];
        distance[j] += gap * gap;
      }
      if (m < first) continue;

      V pairs[kChunk / 2];
      FNN_UNROLL
      for (int j = 0; j < kChunk / 2; ++j) {
        pairs[j] = Lanes::min(distance[j], distance[j + kChunk / 2]);
      }
      V least = pairs[0];
      FNN_UNROLL
      for (int j = 1; j < kChunk / 2; ++j) least = Lanes::min(least, pairs[j]);

      if constexpr (Collector::kNotesAll) {
        collector.note(m, rows[0], least);
      } else if (const auto limit = packet.limit(m, rows[0]);
                 Lanes::any(Lanes::bits(least) < limit)) {
        collector.offer(m, distance, rows, least, limit);
      }
    }
  }
  collector.finish_leaf(depth);
}

// Infinite in the lanes whose Theiler window holds all of a node's rows, and zero in the others.
template <class Lanes, class V = typename Lanes::Vector>
FNN_INLINE V barred_by_time(const Packet<Lanes>& packet, int node) {
  const double theiler = packet.job.request.theiler;
  if (!packet.job.times || !packet.tree.fits_window(node, theiler)) return V{};
  const Interval<double> period = packet.tree.periods[node];
  const auto barred = Lanes::within(packet.time, period.low, theiler) &
                      Lanes::within(packet.time, period.high, theiler);
  return barred ? Lanes::splat(infinity<typename Lanes::Real>()) : V{};
}

struct Need {
  int depth;  // The units to read for every prefix that a node may improve; 0 if none.
};

template <class Lanes>
FNN_INLINE Need need_for(const Packet<Lanes>& packet, int node, int depth) {
  using V = typename Lanes::Vector;
  const auto* box = packet.tree.box(node);
  const V lowest_row = Lanes::splat(packet.tree.nodes[node].lowest_row);
  V distance = barred_by_time(packet, node);
  const auto add_unit = [&](int m) {
    const V gap =
        gap_to<Lanes, V>(packet.query[m], Lanes::splat(box[m].low), Lanes::splat(box[m].high));
    distance += gap * gap;
  };
  int needed = 0;
  for (int m = 0; m < packet.prefixes.first; ++m) add_unit(m);
  for (int m = packet.prefixes.first; m < depth; ++m) {
    add_unit(m);
    needed = Lanes::any(Lanes::bits(distance) < packet.limit(m, lowest_row)) ? m + 1 : needed;
  }
  return {Lanes::packet_max(needed)};
}

// Which leaves a search takes when several split one packet: `part` of a power of two.
struct Share {
  int part = 0;
  int parts = 1;

  FNN_INLINE bool has(int leaf) const { return (leaf & (parts - 1)) == part; }
};

// Walks the tree nearest first, down to subtrees at most `floor` high, and calls reach(node,
// height, depth) on those. test(node, the parent's depth) gives a node's depth, or 0 to skip it.
template <class Lanes, class Test, class Reach>
FNN_INLINE void descend(const Packet<Lanes>& packet, int floor, Test test, Reach reach) {
  struct Visit {
    int node;
    int height;
    int depth;
  };
  const auto& tree = packet.tree;
  const int home = tree.first_leaf + packet.home;
  Visit stack[24];  // The tree over the largest batch is 19 levels high.
  int top = 0;

  // The siblings of the home leaf's ancestors hold every other leaf.
  int height = 0;
  while (home >> height > 1) ++height;
  while (height-- > 0) stack[top++] = {(home >> height) ^ 1, height, packet.prefixes.last};
  stack[top++] = {home, 0, packet.prefixes.last};

  while (top > 0) {
    const Visit visit = stack[--top];
    const int depth = test(visit.node, visit.depth);
    if (depth == 0) continue;
    if (visit.height <= floor) {
      reach(visit.node, visit.height, depth);
      continue;
    }
    const auto node = tree.nodes[visit.node];
    const int side = Lanes::packet_max(Lanes::any(packet.query[node.split_unit] > node.split));
    stack[top++] = {2 * visit.node + 1 - side, visit.height - 1, depth};
    stack[top++] = {2 * visit.node + side, visit.height - 1, depth};
  }
}

// Calls scan(leaf, need) on the leaves that may matter.
template <class Lanes, class Scan>
FNN_FUNCTION void traverse_tree(const Packet<Lanes>& packet, Share share, Scan scan) {
  const int first_leaf = packet.tree.first_leaf;
  const auto test = [&](int node, int depth) {
    const int leaf = node - first_leaf;
    const bool for_another = leaf >= 0 && leaf != packet.home && !share.has(leaf);
    return for_another ? 0 : need_for(packet, node, depth).depth;
  };
  descend(packet, 0, test, [&](int node, int, int depth) { scan(node - first_leaf, Need{depth}); });
}

}  // namespace fnn
