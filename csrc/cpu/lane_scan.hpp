// With k = 1, a leaf often matters to only a few of a packet's queries. Scanning it for one query
// at a time, with the leaf's rows across the vector, then spends nothing on the others.
#pragma once

#include "search/traverse.hpp"

namespace fnn::cpu {

template <class Lanes>
FNN_INLINE void take_if_nearer(const Packet<Lanes>& packet, int lane, int m, int leaf, int slot,
                               typename Lanes::Real distance) {
  const auto row = packet.tree.rows[leaf].value[slot];
  const auto bound = Lanes::from_bits(packet.bound[m])[lane];
  if (distance > bound || (distance == bound && row > packet.bound_row[m][lane])) return;
  if (row == packet.row[lane]) return;
  if (packet.job.times && __builtin_fabs(packet.time[lane] - packet.tree.times[leaf].value[slot]) <=
                              packet.job.request.theiler) {
    return;
  }
  packet.bound[m][lane] = Lanes::bits(Lanes::splat(distance))[0];
  packet.bound_row[m][lane] = row;
}

template <class Lanes>
FNN_INLINE void scan_for_lane(const Packet<Lanes>& packet, int lane, int leaf, Need need) {
  using V = typename Lanes::Vector;
  using Bits = typename Lanes::Bits;
  constexpr int kVectors = kLeafRows / Lanes::kWidth;
  const auto* coordinates = packet.tree.leaf(leaf);
  const auto queries = packet.query;
  const auto bounds = packet.bound;

  V distance[kVectors] = {};
  const auto add_unit = [&](int m) {
    const V query = Lanes::splat(queries[m][lane]);
    FNN_UNROLL
    for (int v = 0; v < kVectors; ++v) {
      const V gap = query - reinterpret_cast<const V*>(coordinates[m].value)[v];
      distance[v] += gap * gap;
    }
  };
  for (int m = 0; m < need.first; ++m) add_unit(m);
  for (int m = need.first; m < need.depth; ++m) {
    add_unit(m);
    Bits least = Lanes::bits(distance[0]);
    FNN_UNROLL
    for (int v = 1; v < kVectors; ++v) least = lesser(least, Lanes::bits(distance[v]));
    const Bits bound = bounds[m][lane] + Bits{};
    if (__builtin_expect(!Lanes::any(least <= bound), true)) continue;

    V spilled[kVectors];
    uint32_t slots = 0;
    FNN_UNROLL
    for (int v = 0; v < kVectors; ++v) {
      spilled[v] = distance[v];
      const V rows = reinterpret_cast<const V*>(packet.tree.rows[leaf].value)[v];
      const Bits limit = bound + Lanes::ones(rows < packet.bound_row[m][lane]);
      slots |= Lanes::which(Lanes::bits(distance[v]) < limit) << v * Lanes::kWidth;
    }
    for (; slots; slots &= slots - 1) {
      const int slot = __builtin_ctz(slots);
      take_if_nearer(packet, lane, m, leaf, slot,
                     spilled[slot / Lanes::kWidth][slot % Lanes::kWidth]);
    }
  }
}

}  // namespace fnn::cpu
