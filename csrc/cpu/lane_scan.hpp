// With k = 1, a leaf often matters to only a few of a packet's queries. Scanning it for one query
// at a time, with the leaf's rows across the vector, then spends nothing on the others.
#pragma once

#include "cpu/leaf.hpp"
#include "search/traverse.hpp"

namespace fnn::cpu {

template <class Lanes>
FNN_INLINE void take_if_nearer(const Packet<Lanes>& packet, int lane, int m, int leaf, int slot,
                               typename Lanes::Real distance) {
  const auto row = packet.tree.rows[leaf].value[slot];
  const auto bound = Lanes::from_bits(packet.bound[m])[lane];
  if (distance > bound || (distance == bound && row > packet.bound_row[m][lane])) return;
  if (row == packet.row[lane]) return;
  packet.bound[m][lane] = Lanes::bits(Lanes::splat(distance))[0];
  packet.bound_row[m][lane] = row;
}

template <class Lanes>
FNN_INLINE void scan_for_lane(const Packet<Lanes>& packet, int lane, int leaf, Need need) {
  using T = typename Lanes::Real;
  const auto* coordinates = packet.tree.leaf(leaf);
  const auto queries = packet.query;
  const auto bounds = packet.bound;

  LeafDistances<Lanes> distances;
  for (int m = 0; m < need.first; ++m) distances.add_unit(coordinates[m], queries[m][lane]);
  for (int m = need.first; m < need.depth; ++m) {
    distances.add_unit(coordinates[m], queries[m][lane]);
    const T bound = __builtin_bit_cast(T, bounds[m][lane]);
    if (__builtin_expect(!distances.any_up_to(bound), true)) continue;

    Slots slots = slots_where<Lanes>([&](int v) {
      const auto lower = vectors<Lanes>(packet.tree.rows[leaf])[v] < packet.bound_row[m][lane];
      return Lanes::bits(distances.part[v]) < bounds[m][lane] + Lanes::ones(lower);
    });
    if (packet.job.times) {
      slots &=
          ~slots_within(packet.tree.times[leaf], packet.time[lane], packet.job.request.theiler);
    }
    alignas(kVectorBytes) T stored[kLeafRows];
    distances.store(stored);
    for_each_slot(slots,
                  [&](int slot) { take_if_nearer(packet, lane, m, leaf, slot, stored[slot]); });
  }
}

}  // namespace fnn::cpu
