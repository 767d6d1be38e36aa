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

      const auto limit = packet.limit(m, rows[0]);
      if (Lanes::any(Lanes::bits(least) < limit)) collector.offer(m, distance, rows, least, limit);
    }
  }
  collector.finish_leaf(depth);
}

struct Need {
  int first;       // The first prefix that it may improve in this thread's lanes.
  int depth;       // The units to read for every prefix that a node may improve; 0 if none.
  uint32_t lanes;  // A bit for each of this thread's lanes that it may improve.
};

template <class Lanes>
FNN_INLINE Need need_for(const Packet<Lanes>& packet, int node, int depth) {
  using V = typename Lanes::Vector;
  const auto* box = packet.tree.box(node);
  const V lowest_row = Lanes::splat(packet.tree.nodes[node].lowest_row);
  V distance{};
  const double theiler = packet.job.request.theiler;
  if (packet.job.times && packet.tree.fits_window(node, theiler)) {
    const Interval<double> period = packet.tree.periods[node];
    const auto excluded = Lanes::within(packet.time, period.low, theiler) &
                          Lanes::within(packet.time, period.high, theiler);
    distance = excluded ? Lanes::splat(infinity<typename Lanes::Real>()) : distance;
  }
  const auto add_unit = [&](int m) {
    const V gap =
        gap_to<Lanes, V>(packet.query[m], Lanes::splat(box[m].low), Lanes::splat(box[m].high));
    distance += gap * gap;
  };
  Need need{packet.prefixes.first, 0, 0};
  for (int m = 0; m < packet.prefixes.first; ++m) add_unit(m);
  for (int m = packet.prefixes.first; m < depth; ++m) {
    add_unit(m);
    const uint32_t lanes = Lanes::which(Lanes::bits(distance) < packet.limit(m, lowest_row));
    need.lanes |= lanes;
    need.first += !need.lanes;
    need.depth = lanes ? m + 1 : need.depth;
  }
  return {need.first, Lanes::packet_max(need.depth), need.lanes};
}

// Which leaves a search takes when several split one packet: `part` of a power of two.
struct Share {
  int part = 0;
  int parts = 1;

  FNN_INLINE bool has(int leaf) const { return (leaf & (parts - 1)) == part; }
};

// Calls scan(leaf, need) on the leaves that may matter, nearest first.
template <class Lanes, class Scan>
FNN_FUNCTION void traverse_tree(const Packet<Lanes>& packet, Share share, Scan scan) {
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
    const int leaf = visit.node - tree.first_leaf;
    if (visit.height == 0 && visit.node != home && !share.has(leaf)) continue;
    const Need need = need_for(packet, visit.node, visit.depth);
    if (need.depth == 0) continue;
    if (visit.height == 0) {
      scan(leaf, need);
      continue;
    }
    const auto node = tree.nodes[visit.node];
    const int side = Lanes::packet_max(Lanes::any(packet.query[node.split_unit] > node.split));
    stack[top++] = {2 * visit.node + 1 - side, visit.height - 1, need.depth};
    stack[top++] = {2 * visit.node + side, visit.height - 1, need.depth};
  }
}

// Brute force, from the home leaf round to it again.
template <class Lanes, class Collector>
FNN_FUNCTION void traverse_all(const Packet<Lanes>& packet, Collector& collector, Share share) {
  const int leaves = packet.tree.leaves;
  for (int step = share.part; step < leaves; step += share.parts) {
    const int leaf = packet.home + step;
    scan_leaf(packet, collector, leaf < leaves ? leaf : leaf - leaves, packet.prefixes.last);
  }
}

}  // namespace fnn
