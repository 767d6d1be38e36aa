// The collector for k = 1: the bound is the nearest row so far.
#pragma once

#include "search/report.hpp"

namespace fnn {

template <class Lanes>
class Nearest {
  using T = typename Lanes::Real;
  using V = typename Lanes::Vector;
  using Bits = typename Lanes::Bits;

 public:
  static constexpr bool kNotesAll = false;

  FNN_INLINE explicit Nearest(const Packet<Lanes>& packet) : packet_(packet) {}

  FNN_INLINE void offer(int m, const V (&distance)[Lanes::kChunk], const T* rows, V least, Bits) {
    V row{};
    FNN_UNROLL
    for (int j = Lanes::kChunk - 1; j >= 0; --j) {  // Downwards, so the lowest tied row wins.
      row = distance[j] == least ? Lanes::splat(rows[j]) : row;
    }
    take(m, Lanes::bits(least), row);
  }

  FNN_INLINE void finish_leaf(int) {}

  // Adds what another search of the same packet found.
  FNN_INLINE void merge(const Workspace<Lanes>& other) {
    for (int m = packet_.prefixes.first; m < packet_.prefixes.last; ++m) {
      take(m, other.bound[m], other.bound_row[m]);
    }
  }

  FNN_INLINE void report() const {
    for (int m = packet_.prefixes.first; m < packet_.prefixes.last; ++m) {
      packet_.sorted[0] = packet_.bound[m];
      packet_.sorted_row[0] = packet_.bound_row[m];
      report_sorted(packet_, m);
    }
  }

 private:
  FNN_INLINE void take(int m, Bits distance, V row) {
    const auto better = distance < packet_.limit(m, row);
    packet_.bound[m] = better ? distance : packet_.bound[m];
    packet_.bound_row[m] = better ? row : packet_.bound_row[m];
  }

  const Packet<Lanes>& packet_;
};

}  // namespace fnn
